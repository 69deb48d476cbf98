"""An instruction that a whole warp must run together stays out of divergent branches, if the IR has it outside them.

A run shows that only if the instruction is modelled and the inputs part a warp there. So this reads the text.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from oracles.artifact import Artifact
from oracles.emulation.stops import Unsupported
from oracles.ptx import syntax
from oracles.ptx.emulator import parsed
from oracles.ptx.synchronization import edges_of
from oracles.ptx.threads import WARP
from oracles.symptom import Kind, Stage, Symptom
from oracles.validator import Validator
from oracles.verdict import Result, Verdict
from warpsmith.case import Case
from warpsmith.ir.model import Local, Verbatim

T = TypeVar("T", bound=Hashable)
# The start of the instruction's name, and that of its intrinsics.
_TOGETHER = {
    **{name: name for name in ("mma", "ldmatrix", "stmatrix", "activemask")},
    **{f"wmma.{op}": rf"wmma\.\w+\.{op}" for op in ("mma", "load", "store")},
    "bar.sync": r"barrier0$|barrier\.n|bar\.sync|barrier\.cta\.sync\.aligned",
    "bar.red": r"barrier0\.|barrier\.cta\.red\.\w+\.aligned",
}
_MAY_VARY = ("call", "phi", "alloca", "atomicrmw", "cmpxchg")
_REGISTER = re.compile(r"%[\w.#$]+")
_OF_A_THREAD = re.compile(r"%(tid|laneid|lanemask)")


def _reached(starts: Iterable[T], following: Callable[[T], Iterable[T]]) -> set[T]:
    seen, pending = set(), list(starts)
    while pending:
        if (one := pending.pop()) not in seen:
            seen.add(one)
            pending += following(one)
    return seen


def _is_one_sided(places: Iterable[T], sides: Iterable[Sequence[T]], before: Callable[[T], Iterable[T]]) -> bool:
    """Whether one of the places can be reached from some sides of a branch, and not from all."""
    reaching = [_reached([place], before) for place in places]
    return any(len({side in own for side in branch}) > 1 for branch in sides for own in reaching)


def _is_together_in_ir(case: Case, pattern: str) -> bool:
    """Whether the kernel itself makes all such calls, and no branch that might diverge decides about any."""
    entry, calls = case.entry, re.compile(rf"llvm\.nvvm\.({pattern})")
    places = {
        (function.name, block.label)
        for function in case.module.functions
        for block in function.blocks
        if any(calls.match(one.callee) for one in block.instructions)
    }
    users: dict[str, list[str]] = defaultdict(list)
    for one in entry.instructions():
        for operand in one.operands:
            users[operand.name if isinstance(operand, Local) else ""].append(one.name)
    varying = _reached(
        (one.name for one in entry.instructions() if one.op in _MAY_VARY), lambda name: filter(None, users[name])
    )
    ends = (block.instructions[-1] for block in entry.blocks)
    sides = [end.labels for end in ends if end.labels[1:] and getattr(end.operands[0], "name", None) in varying]

    def predecessors(label: str) -> list[str]:
        return [block.label for block in entry.blocks if label in block.successors]

    is_in_entry = {function for function, _ in places} == {entry.name}
    return is_in_entry and not _is_one_sided((label for _, label in places), sides, predecessors)


def _may_be_of_a_warp(instruction: syntax.Instruction) -> bool:
    """Whether it is one of the ways to get the same value in a whole warp from a thread's number."""
    form, bound = instruction.form, syntax.integer(instruction.operands[-1])
    if form.startswith(("setp.l", "setp.g")):
        return bound is not None and bound % WARP in (0, WARP - 1)
    return form.startswith(("st.", "vote", "redux", "shfl", "shr", "div", "bfe")) or (
        form.startswith("and") and bound is not None and not bound % WARP
    )


def _is_apart_in_ptx(function: syntax.Function, opcode: str) -> bool:
    """A side that ends in no `ret` is one that the compiler takes to be unreachable."""
    instructions, (forward, backward) = function.instructions, edges_of(function)
    users: dict[str, list[str]] = defaultdict(list)
    for one in instructions:
        for source in (
            _REGISTER.findall(" ".join(one.operands[1:])) if one.operands and not _may_be_of_a_warp(one) else ()
        ):
            users[source] += _REGISTER.findall(one.operands[0])
    divergent = _reached(list(filter(_OF_A_THREAD.match, users)), users.__getitem__)
    returning = _reached((at for at, one in enumerate(instructions) if one.form == "ret"), backward.__getitem__)
    branches = (at for at, one in enumerate(instructions) if one.form == "bra" and one.guard.lstrip("!") in divergent)
    sides = [[side for side in forward[at] if side in returning] for at in branches]
    places = (at for at, one in enumerate(instructions) if f"{one.form}.".startswith(f"{opcode}."))
    return _is_one_sided(places, sides, backward.__getitem__)


class KeptConvergence(Validator):
    name = "convergence"
    stage = Stage.RUN
    foresees_hangs = True

    def validate(self, builds: Sequence[tuple[Case, Artifact]]) -> list[Result]:
        return [self._verdict(case, artifact.text) for case, artifact in builds]

    def _verdict(self, case: Case, ptx: str) -> Result:
        checked = [
            opcode for opcode, pattern in _TOGETHER.items() if opcode in ptx and _is_together_in_ir(case, pattern)
        ]
        if not checked or any(
            isinstance(one.operands[0], Verbatim) for one in case.module.instructions() if one.op == "call"
        ):
            return Result(Verdict.OK)
        try:
            function = parsed(ptx).entry(case.kernel)
        except Unsupported:
            return Result(Verdict.OK)  # Without its name among the oracles.
        passed = Result(Verdict.OK, oracles=(self.name,))
        for opcode in checked:
            if _is_apart_in_ptx(function, opcode):
                symptom = Symptom(
                    Kind.LOST_CONVERGENCE, self.stage, self.name, f"{opcode} is moved under a divergent branch"
                )
                return passed.failing(symptom, "in the IR, no branch that may diverge decides which threads run it")
        return passed

    def expectation(self, case: Case) -> str:
        return "every thread of a warp runs the instruction"

    @property
    def objection(self) -> str:
        return "the PTX runs a convergent instruction in only some threads of a warp"
