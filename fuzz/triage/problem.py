"""The reduction problem: the smallest case so far, and the test that a smaller one must pass."""

from __future__ import annotations

import itertools
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from fuzz.triage.cases import sound
from oracles.bindings import is_forbidden
from oracles.judge import build_all, compile_case, is_shared, run_built, validate_all, verify
from oracles.reference import Expectation, Stop, interpret
from oracles.reference.stops import UnmodelledIntrinsic
from oracles.symptom import READ_OFF_THE_TEXT, Kind, Stage
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith import limits
from warpsmith.backends.targets import DXIL, Codegen
from warpsmith.case import Case
from warpsmith.errors import InvalidIR
from warpsmith.ir import edit
from warpsmith.ir.hlsl import foreign_instructions, idle_choices, inlines
from warpsmith.ir.references import only_what_is_used
from warpsmith.ir.types import HandleType

T = TypeVar("T")
OPTIONS = ("passes", "ptx", "global_isel", "arch", "level", "mattr", "options")
HANG_SECONDS = 2.0  # For a case that is expected to hang. A minimized one is checked again with the full time.


class OutOfTime(Exception):
    """The deadline for minimizing has passed."""


def _compiled(tools: Toolchain, case: Case, like: Result) -> Result:
    return compile_case(tools, case, HANG_SECONDS if like.verdict is Verdict.HANG else limits.COMPILE_SECONDS)


def still_hangs(tools: Toolchain, case: Case) -> Result | None:
    """A quick look, for a case that has hung before."""
    result = compile_case(tools, case, HANG_SECONDS)
    return result if result.verdict is Verdict.HANG else None


def _was_run(result: Result) -> bool:
    """That includes output that only a driver rejects, or only the assembler for the GPU at hand."""
    is_of_executor = result.symptom is not None and result.symptom.stage is Stage.RUN
    return result.verdict is Verdict.WRONG_CODE or bool(result.ir_stage) or is_of_executor


def _is_same(result: Result, like: Result) -> bool:
    """An assembler that damages its memory dies in another way each time."""
    are_unassembled = all(one.is_hardware_only and one.verdict is Verdict.INVALID_OUTPUT for one in (result, like))
    return are_unassembled or result.symptom == like.symptom


def fails_alike(
    tools: Toolchain, case: Case, like: Result, expectation: Expectation | None, compiled: Result | None = None
) -> Result | None:
    """The case's result if it is the same failure. Each tool runs only while that is still possible."""
    tools = tools.on(like.device)
    result = compiled = compiled or _compiled(tools, case, like)
    if compiled.verdict is Verdict.OK and _was_run(like):
        result = run_built(tools, case, compiled, expectation, like.ir_stage)
    elif compiled.verdict is Verdict.OK and like.verdict is Verdict.INVALID_OUTPUT:
        validators = tools.validators(case.target, Stage.OUTPUT)
        if not all(one.may_repeat(compiled.artifact, like.detail) for one in validators):
            return None
        (result,) = validate_all(tools, [case], [compiled])
    if not _is_same(result, like) or is_shared(tools, case, result):
        return None
    is_unchecked = result.verdict is Verdict.WRONG_CODE and result.ptx != like.ptx and tools.validates_wrong_code
    return None if is_unchecked and validate_all(tools, [case], [compiled])[0].verdict is not Verdict.OK else result


def order(case: Case) -> tuple[int, ...]:
    """Smaller is simpler: instructions first, then threads, axes, symbols, options, text, links and input bytes."""
    module, default = case.module, Codegen(case.target.default_arch)
    options = sum(getattr(case.codegen, name) != getattr(default, name) for name in OPTIONS)
    data = b"".join(case.arguments)
    symbols = len(module.functions) + len(module.variables)
    axes = sum(size > 1 for size in (*case.launch.grid_shape[1:], *case.launch.block_shape[1:]))
    inputs = len(case.links), len(data), len(data) - data.count(0)
    return case.size, case.launch.threads, axes, symbols, options, len(case.ir()), *inputs


def faults_of(shader: Case) -> Counter[str]:
    """What would let a maintainer turn a shader away. Minimizing must not add any."""
    if not shader.target.is_shader:
        return Counter()
    module, is_directx = shader.module, shader.target is DXIL
    called = [one for function in module.functions if not function.is_kernel for one in function.instructions()]
    handles = [one for one in module.instructions() if one.op == "load" and isinstance(one.type, HandleType)]
    stored = {one.operands[0].type for one in module.instructions() if one.op == "store"}
    faults = {
        "merges bindings": is_forbidden(module),
        "chooses in vain": sum(map(idle_choices, module.functions)),
        "loads a handle that nothing stores": any(one.type not in stored for one in handles),
        "needs inlining": not inlines(shader.codegen.passes) and any(is_directx or one in handles for one in called),
    }
    foreign = {f"has a foreign {instruction.op}": 1 for instruction in foreign_instructions(module, is_directx)}
    return +Counter(foreign | faults)


def numbered(case: Case) -> Case:
    """Gives every instruction its own `serial`, by which passes name it."""
    serials = itertools.count(1)
    module = edit.map_functions(
        case.module,
        lambda one: edit.map_instructions(one, lambda instruction: [instruction._replace(serial=next(serials))]),
    )
    return replace(case, module=module)


class Problem:
    def __init__(
        self,
        tools: Toolchain,
        case: Case,
        result: Result,
        deadline: float = float("inf"),
        allowed: Callable[[Case], bool] = lambda case: True,
        on_progress: Callable[[Case], None] = lambda case: None,
        stays_new: Callable[[Case, Result], bool] = lambda case, result: True,
    ) -> None:
        self.tools, self.case, self.result = tools.on(result.device), numbered(case), result
        self.layout = case.target.layout(tools.release)
        self._deadline, self._allowed, self._on_progress = deadline, allowed, on_progress
        self._stays_new, self._order = stays_new, order(case)
        self._faults = faults_of(case)
        self._tried: set[int] = set()
        self._most_steps = limits.REFERENCE_STEPS
        self._equal_stores = False  # A candidate may have that race only if the original does.
        if (original := self._expectation(case)) is None and case.launch.threads > 1:
            self._equal_stores = True
            original = self._expectation(case)
        self.is_defined = original is not None
        if original:  # Many candidates loop forever.
            self._most_steps = min(self._most_steps, 200 + 2 * original.work)

    def _expectation(self, case: Case) -> Expectation | None:
        try:
            return interpret(case, self.tools.release, most_steps=self._most_steps, equal_stores=self._equal_stores)
        except Stop:
            return None

    def _needs_no_run(self, case: Case) -> bool:
        """A failure that no run shows may get to a call of an intrinsic that the reference does not model."""
        if (
            self.result.verdict is Verdict.WRONG_CODE and self.result.kind not in READ_OFF_THE_TEXT
        ) or self.result.ir_stage:
            return False
        try:
            interpret(case, self.tools.release, most_steps=self._most_steps)
        except Stop as stop:
            return isinstance(stop, UnmodelledIntrinsic)
        return False

    def attempt(self, case: Case, surely_valid: bool = True, any_size: bool = False) -> bool:
        """Takes a candidate if it is smaller, is the same failure and, if the original was, is defined."""
        if time.monotonic() > self._deadline:
            raise OutOfTime
        case = replace(case, module=only_what_is_used(case.module, case.kernel)).with_own_slots()
        case = sound(case, self.layout)
        size, key = order(case), hash(case.text())
        if (size >= self._order and not any_size) or key in self._tried or not self._allowed(case):
            return False
        self._tried.add(key)
        if (faults := faults_of(case)) - self._faults:
            return False
        try:
            if not self.tools.accepts(case.codegen):
                return False
            compiled = None
            if (case.module, case.codegen) == (self.case.module, self.case.codegen):  # Only the inputs are new.
                passing = replace(self.result, verdict=Verdict.OK, symptom=None, oracles=())
                compiled = passing if _was_run(self.result) else self.result
            elif not surely_valid:  # The reference takes verified IR only.
                compiled = _compiled(self.tools, case, self.result)
                if self.is_defined and compiled.verdict is Verdict.CRASH:  # Perhaps before it had read the IR.
                    verify(self.tools.compiler, case)
            expectation = self._expectation(case) if self.is_defined else None
            if self.is_defined and expectation is None and not self._needs_no_run(case):
                return False
            result = fails_alike(self.tools, case, self.result, expectation, compiled)
        except InvalidIR:
            return False
        if result is None or not self._stays_new(case, result):
            return False
        self.case, self.result, self._order, self._faults = case, result, size, faults
        self._on_progress(case)
        return True

    def attempt_tidied(self, case: Case, surely_valid: bool = True) -> bool:
        """Without the code that the change left dead; or with it, since dead code can crash a compiler or fault."""
        tidy = replace(case, module=edit.map_functions(case.module, edit.without_dead_code))
        is_in_the_output = self.result.kind in (Kind.WRONG_BYTES, Kind.POISON)
        return self.attempt(tidy, surely_valid) or (not is_in_the_output and self.attempt(case, surely_valid))

    def sweep(self, sites: Sequence[T], attempt: Callable[[Sequence[T]], bool]) -> None:
        """Tries a change at all the sites together, then at each half, and so on down."""
        if sites and not attempt(sites) and len(sites) > 1:
            self.sweep(sites[len(sites) // 2 :], attempt)
            self.sweep(sites[: len(sites) // 2], attempt)

    def confirm_hang(self) -> bool:
        return build_all(self.tools, [self.case])[0].verdict is Verdict.HANG
