"""Small changes to a failing kernel, and small kernels made of its parts, whose verdicts show what is at fault."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from fuzz.triage.cases import is_data, is_sized, with_argument, with_buffer, with_function, with_launch
from oracles.building import compile_case, validate_all
from oracles.judge import run_built
from oracles.toolchain import Toolchain
from oracles.values import Typed, bytes_of, read_typed
from oracles.verdict import Result, Verdict
from warpsmith.case import Case, Launch
from warpsmith.errors import UserError
from warpsmith.ir import edit
from warpsmith.ir.layout import Unsized
from warpsmith.ir.model import Block, Filler, Function, Instruction, Local, Value
from warpsmith.ir.references import only_what_is_used
from warpsmith.ir.types import I1, I32, I64, VOID, PointerType, Type, scalar, shaped

_MOST_PROBES = 20  # For one report. Each is one compile.
_SECONDS = 5.0  # For all of them, where compiles are slow.
_FILLER, _SPARE_BYTES = b"\xa5", 16  # A store that is too wide changes the spare bytes after its value.
_RETURN = Instruction("ret")


class Wrong(NamedTuple):
    """A value, as the reference and the compiled code gave it."""

    expected: Typed
    actual: Typed


def _fresh(case: Case, stem: str) -> str:
    return edit.unused_name(set(edit.local_names(case.entry)), stem)


def _in_memory(case: Case, type_: Type) -> Type:
    """A shader's buffer cannot hold an i1."""
    return shaped(type_, I32) if case.target.is_shader and scalar(type_) == I1 else type_


def _appended(case: Case, *new: Instruction) -> Case:
    """For a kernel of one block."""
    (block,) = case.entry.blocks
    instructions = (*block.instructions[:-1], *new, block.instructions[-1])
    return with_function(case, replace(case.entry, blocks=(Block(block.label, instructions),)))


class Prober:
    def __init__(self, tools: Toolchain, case: Case, result: Result) -> None:
        self._tools = tools if result.is_hardware_only else tools.emulated()
        self._deadline = time.monotonic() + _SECONDS
        self._case, self._like, self._layout = case, result, case.target.layout(tools.release)
        self._left = (
            0 if result.verdict is Verdict.HANG else _MOST_PROBES
        )  # A hang would take its time again and again.

    def _judged(self, case: Case) -> Result | None:
        """By only the oracles that the finding needs. None once the probes are used up, and for IR that is invalid."""
        if not self._left or time.monotonic() > self._deadline:
            return None
        self._left -= 1
        tools, like = self._tools, self._like
        is_run = like.verdict is Verdict.WRONG_CODE or like.ir_stage
        is_driver = any(not one.is_model() for one in tools.executors(case.target)[:1])  # It needs valid input.
        try:
            result = compile_case(tools, case, _SECONDS)
            if result.verdict is Verdict.OK and (like.verdict is Verdict.INVALID_OUTPUT or (is_run and is_driver)):
                (result,) = validate_all(tools, [case], [result])
            return (
                run_built(tools, case, result, last=like.ir_stage)
                if is_run and result.verdict is Verdict.OK
                else result
            )
        except UserError:
            return None

    def fails(self, case: Case | None) -> Result | None:
        """Its result, if that is the finding's symptom."""
        result = self._judged(case) if case else None
        return result if result and result.symptom == self._like.symptom else None

    def passes(self, case: Case | None) -> bool:
        result = self._judged(case) if case else None
        return result is not None and result.verdict is Verdict.OK

    def wrong_in(self, result: Result, type_: Type) -> Wrong | None:
        """The value in a probe's last buffer, if it is wrong."""
        if not is_data(type_) or not result.actual or not result.actual[-1] or not result.expected[-1]:
            return None
        held = _in_memory(self._case, type_)
        values = [read_typed(one, 0, held, self._layout) for one in (result.expected[-1], result.actual[-1])]
        if held != type_:
            values = [Typed(type_, tuple(s._replace(type=I1, bits=s.bits & 1) for s in one.scalars)) for one in values]
        return Wrong(*values) if values[1].differences(values[0]) else None

    def _storing(self, case: Case, value: Value) -> tuple[Case, list[Instruction]]:
        """The case with one more buffer, and the instructions that put the value there."""
        held, first = _in_memory(case, value.type), []
        case, out = with_buffer(case, held, _FILLER * (self._layout.size(held) + _SPARE_BYTES), writable=True)
        if held != value.type:
            first = [Instruction("zext", held, (value,), _fresh(case, "wide"))]
        stored = first[0].result if first else value
        return case, [*first, Instruction("store", VOID, (stored, out), align=min(self._layout.align(held), 16))]

    def _distance(self, pointer: Local, base: Value) -> list[Instruction]:
        names = [_fresh(self._case, stem) for stem in ("address", "base", "distance")]
        numbers = [
            Instruction("ptrtoint", I64, (one,), name) for one, name in zip((pointer, base), names, strict=False)
        ]
        return [*numbers, Instruction("sub", I64, (numbers[0].result, numbers[1].result), names[2])]

    def value(self, value: Local, base: Value | None = None) -> Wrong | bool:
        """Stores one value of a kernel with one thread; for a pointer, its distance from `base`.

        Gives what is wrong with it, or else whether it was seen to be right. A second use can keep a fold from
        happening, and so can the loss of the first, so the kernel both goes on after the store and ends there.
        """
        before = self._distance(value, base) if base else []
        stored = before[-1].result if before else value
        case, storing = self._storing(self._case, stored)
        is_right = False
        for ending in ([], [_RETURN]):
            function = _inserted(case.entry, value.name, [*before, *storing, *ending])
            function = edit.without_dead_code(edit.with_consistent_phis(function)) if ending else function
            result = self._judged(with_function(case, function))
            if result and (wrong := self.wrong_in(result, stored.type)):
                return wrong
            expected = result.expected[-1] if result and result.actual else None
            # Any bits are right for poison, but a distance that the reference leaves open shows nothing.
            is_right |= bool(expected and not (base and expected.unknown.any()))
        return is_right

    def _empty(self) -> Case:
        entry = replace(self._case.entry, parameters=(), blocks=(Block("entry", (_RETURN,)),))
        return with_launch(replace(with_function(self._case, entry), arguments=(), slots=(), links=()), Launch())

    def _loading(self, case: Case, type_: Type, value: Typed | None) -> tuple[Case, Local]:
        held = _in_memory(case, type_)
        data = bytes_of(Typed(held, value.scalars), self._layout) if value else bytes(self._layout.size(held))
        case, source = with_buffer(case, held, data, writable=False)
        load = Instruction("load", held, (source,), _fresh(case, "in"), align=min(self._layout.align(held), 16))
        case = _appended(case, load)
        if held == type_:
            return case, load.result
        narrow = Instruction("trunc", type_, (load.result,), _fresh(case, "in"))
        return _appended(case, narrow), narrow.result

    def _finished(self, case: Case, value: Value | None) -> Case:
        if value:
            case, storing = self._storing(case, value)
            case = _appended(case, *storing)
        return replace(case, module=only_what_is_used(case.module, case.kernel))

    def copy_of(self, type_: Type, value: Typed | None = None) -> Case | None:
        """A kernel that only loads a value and stores it."""
        return self._finished(*self._loading(self._empty(), type_, value)) if is_data(type_) else None

    def alone(
        self, instruction: Instruction, values: Sequence[Typed | None] = (), loaded: Typed | None = None
    ) -> Case | None:
        """A kernel with only this instruction. It loads the operands that are not constants, and stores the result.

        `values` are those operands, and `loaded` is what the instruction finds in memory. The rest is zero.
        """
        if instruction.labels or instruction.op in ("verbatim", "ret", "unreachable"):
            return None
        case, operands = self._empty(), list(instruction.operands)
        replaced: dict[Value, Value] = {}
        try:
            for at, operand in enumerate(operands):
                if not isinstance(operand, Local) or operand in replaced:
                    continue
                if is_data(operand.type):
                    case, replaced[operand] = self._loading(case, operand.type, values[at] if values else None)
                elif (given := self._argument_for(operand)) is not None:
                    case, replaced[operand] = with_argument(case, operand.type, given)
                elif pointing := self._pointing(case, instruction, operand.type, loaded):
                    case, replaced[operand] = pointing
                else:
                    return None
            name = _fresh(case, "result") if instruction.name else ""
            instruction = instruction._replace(name=name, operands=tuple(replaced.get(one, one) for one in operands))
            is_kept = name and is_sized(instruction.type) and (is_data(instruction.type) or not case.target.is_shader)
            return self._finished(_appended(case, instruction), instruction.result if is_kept else None)
        except Unsized:
            return None

    def _argument_for(self, pointer: Local) -> bytes | None:
        """The buffer of one of the kernel's own parameters."""
        pairs = zip(self._case.entry.parameters, self._case.arguments, strict=False)
        return next((data for one, data in pairs if one.value == pointer and one.is_buffer), None)

    def _pointing(self, case: Case, user: Instruction, type_: Type, loaded: Typed | None) -> tuple[Case, Local] | None:
        data = (bytes_of(loaded, self._layout) if loaded and is_data(loaded.type) else b"") + _FILLER * 256
        if not case.target.is_shader:
            return with_argument(case, type_, data) if isinstance(type_, PointerType) else None
        element = user.operands[0].type if user.op == "store" else user.type
        is_access = user.op in ("load", "store") and type_ == case.target.buffer_pointer and is_data(element)
        return with_buffer(case, element, data, writable=user.op == "store") if is_access else None

    def with_only_parameter(self, index: int) -> Case:
        """A kernel that has one of the parameters, and stores it if it is data."""
        parameter = self._case.entry.parameters[index]
        case = self._empty()
        case = replace(
            with_function(case, replace(case.entry, parameters=(parameter,))), arguments=(self._case.arguments[index],)
        )
        return self._finished(case, parameter.value if is_data(parameter.type) else None)

    def with_only_variable(self, name: str) -> Case:
        """A kernel that does nothing, beside one of the variables and what that refers to."""
        case = self._empty()
        kept = only_what_is_used(case.module, name)
        functions = (*(one for one in kept.functions if one.name != case.kernel), case.entry)
        others = only_what_is_used(case.module, case.kernel).others
        return replace(
            case, module=replace(kept, functions=functions, others=tuple(dict(kept.others + others).items()))
        )

    def with_nothing(self) -> Case:
        case = self._empty()
        return self._finished(replace(case, module=replace(case.module, kept=())), None)

    def with_only_the_unused(self) -> Case | None:
        """A kernel that does nothing, beside the symbols that the failing one does not use either."""
        return self._finished(self._empty(), None) if self._case.module.kept else None

    def call_alone(self, call: Instruction) -> Case | None:
        """Like `alone`, but a callee that is defined here does nothing but return."""
        case = self.alone(call)
        if not case or not (callee := next((one for one in case.module.functions if one.name == call.callee), None)):
            return case
        result = () if callee.result == VOID else (Filler(callee.result, "zeroinitializer"),)
        blocks = (Block("entry", (Instruction("ret", operands=result),)),) if callee.blocks else ()
        return with_function(case, replace(callee, blocks=blocks))

    def inlined(self, call: Instruction) -> Case:
        case = self._case
        return with_function(case, edit.inline(case.entry, call, case.module.function(call.callee)))


def _inserted(function: Function, name: str, new: list[Instruction]) -> Function:
    """At the end of the block that defines a name. With a `ret`, right after the definition and any phis."""
    blocks = list(function.blocks)
    places = (
        (b, at + 1) for b, block in enumerate(blocks) for at, one in enumerate(block.instructions) if one.name == name
    )
    index, at = next(places, (0, 0))
    old = blocks[index].instructions
    at = max(at, sum(one.op == "phi" for one in old)) if new[-1] is _RETURN else len(old) - 1
    blocks[index] = Block(blocks[index].label, (*old[:at], *new, *(() if new[-1] is _RETURN else old[at:])))
    return replace(function, blocks=tuple(blocks))
