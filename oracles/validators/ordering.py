"""Each atomic access and each fence of the IR must be in the PTX, at least as strong and as wide.

No run shows a lost ordering: the emulator's memory is always up to date, and a GPU's nearly always. So this reads
the text. A compiler may drop dead code, so an instruction counts only if the reference runs it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from oracles.artifact import Artifact
from oracles.emulation.stops import Unsupported
from oracles.orderings import Ordering, Scope, ordering_of
from oracles.ptx.emulator import parsed
from oracles.ptx.synchronization import StrongAccess, fences, strong_accesses
from oracles.reference.access_log import Access
from oracles.reference.lanes import Array
from oracles.reference.launch import run_kernel
from oracles.reference.order import Order
from oracles.reference.state import State
from oracles.reference.stops import Stop
from oracles.symptom import Kind, Stage, Symptom
from oracles.validator import Validator
from oracles.verdict import Result, Verdict
from warpsmith.backends.targets import sm_number
from warpsmith.case import Case
from warpsmith.ir.dialect import NEWEST
from warpsmith.ir.layout import Unsized
from warpsmith.ir.model import Instruction
from warpsmith.ir.printer import print_instruction

_FIRST_WITH_SCOPES = 60  # Before it, no access reaches beyond its GPU.
# What an atomicrmw may become, besides a loop around `cas`.
_OPERATIONS = {"xchg": "exch", "sub": "add", "fsub": "add", "uinc_wrap": "inc", "udec_wrap": "dec"}
_OPERATIONS |= {"umin": "min", "umax": "max", "fadd": "add", "fmin": "min", "fmax": "max"}


class _Need(NamedTuple):
    op: str
    operation: str
    size: int
    ordering: Ordering

    def is_like(self, access: StrongAccess) -> bool:
        form = access.form
        if self.op in ("load", "store"):
            is_plain = form.opcode == ("ld" if self.op == "load" else "st")
            is_update = form.operation == "cas" or (form.operation, self.op) == ("exch", "store")  # As for 128 bits.
            return (is_plain or is_update) and form.size * form.length == self.size
        return form.operation in ("cas", _OPERATIONS.get(self.operation, self.operation)) and form.size >= self.size


def _need(case: Case, instruction: Instruction, widest: Scope = Scope.SYSTEM) -> _Need:
    op, ordering = instruction.op, ordering_of(instruction.ordering)
    ordering = ordering._replace(
        acquires=ordering.acquires and op != "store", releases=ordering.releases and op != "load"
    )
    if op != "fence" and sm_number(case.codegen.arch) < _FIRST_WITH_SCOPES:
        widest = min(widest, Scope.DEVICE)
    if ordering.is_relaxed and op in ("atomicrmw", "cmpxchg"):
        widest = min(widest, Scope.DEVICE)  # CUDA's atomicAdd is written so, and one GPU cannot show the difference.
    value = {"store": instruction.operands[:1], "cmpxchg": instruction.operands[1:2]}.get(op)
    size = 0 if op == "fence" else case.target.layout(NEWEST).store_size(value[0].type if value else instruction.type)
    return _Need(op, instruction.operation, size, ordering._replace(scope=min(ordering.scope, widest)))


def _is_ordered(instruction: Instruction) -> bool:
    text = instruction.ordering
    return bool(text) and not text.endswith("unordered") and ordering_of(text).scope > Scope.THREAD


class _Output:
    def __init__(self, case: Case, ptx: str) -> None:
        self.program = parsed(ptx)
        self._accesses, self._fences = list(strong_accesses(self.program)), fences(self.program)
        self._is_optimized = bool(case.codegen.passes)  # Passes may turn an atomicrmw into another, a load or a store.

    def like(self, need: _Need) -> list[StrongAccess]:
        is_free = self._is_optimized and need.op == "atomicrmw"
        return [one for one in self._accesses if is_free or need.is_like(one)]

    def has(self, need: _Need, count: int) -> bool:
        if need.op == "fence":  # Neighbouring fences may be merged.
            return any(all(map(int.__ge__, fence, need.ordering)) for fence in self._fences)
        return sum(one.keeps(need.ordering) for one in self.like(need)) >= count


class _Witness(Order):
    """Notes which atomic accesses and fences a run reaches, and the widest scope that each can matter in."""

    def __init__(self, case: Case) -> None:
        super().__init__()
        self._state = state = State(case, case.target.layout(NEWEST))
        self._scopes: dict[int, Scope] = {}  # By the id of an instruction.
        self._fences: set[Ordering] = set()
        state.order, state.on_access = self, self._on_access
        with np.errstate(all="ignore"), suppress(Stop):
            run_kernel(state)

    def fence(self, lanes: Array, ordering: Ordering) -> None:
        self._fences.add(ordering)

    def _on_access(self, access: Access) -> None:
        if not access.instruction.ordering:
            return
        state, memory, scope = self._state, self._state.memory, self.scope_of(access.instruction)
        for number in np.unique(
            np.searchsorted(memory.start[: memory.count], access.cells[:, 0], "right") - 1
        ).tolist():
            # Nothing is ordered by memory that is private or read-only, and passes may remove a whole variable.
            if memory.writable[number] and (number in state.buffers or not state.case.codegen.passes):
                scopes = {state.target.global_space: Scope.SYSTEM, state.target.shared_space: Scope.BLOCK}
                scope = max(scope, scopes.get(int(memory.space[number]), Scope.THREAD))
        self._scopes[id(access.instruction)] = scope

    def scope_of(self, instruction: Instruction) -> Scope:
        if instruction.op == "fence":
            return Scope.SYSTEM if ordering_of(instruction.ordering) in self._fences else Scope.THREAD
        return self._scopes.get(id(instruction), Scope.THREAD)


def _first_lost(case: Case, output: _Output, witness: _Witness | None) -> tuple[Instruction, _Need] | None:
    """Like instructions in different blocks may be merged into one, but not those of one block."""
    for block in (block for function in case.module.functions for block in function.blocks):
        counts: Counter[_Need] = Counter()
        for instruction in filter(_is_ordered, block.instructions):
            need = _need(case, instruction, witness.scope_of(instruction) if witness else Scope.SYSTEM)
            counts[need] += 1
            if need.ordering.scope > Scope.THREAD and not output.has(need, counts[need]):
                return instruction, need
    return None


class KeptOrdering(Validator):
    name = "ordering"
    stage = Stage.RUN

    def validate(self, builds: Sequence[tuple[Case, Artifact]]) -> list[Result]:
        return [self._verdict(case, artifact.text) for case, artifact in builds]

    def _verdict(self, case: Case, ptx: str) -> Result:
        if not any(one.ordering and _is_ordered(one) for one in case.module.instructions()):
            return Result(Verdict.OK)
        try:
            output = _Output(case, ptx)
            if any(name.startswith(("__atomic_", "__sync_")) for name in output.program.functions):
                return Result(Verdict.OK)  # A library makes some of the accesses.
            lost = _first_lost(case, output, None) and _first_lost(case, output, _Witness(case))
        except (Unsupported, Unsized):
            return Result(Verdict.OK)  # Without its name among the oracles.
        if not lost:
            return Result(Verdict.OK, oracles=(self.name,))
        instruction, need = lost
        what = f"atomic {need.op}" if need.op in ("load", "store") else need.op
        symptom = Symptom(Kind.LOST_ORDERING, self.stage, self.name, f"{what} loses its ordering or its scope")
        forms = sorted({one.instruction.form for one in output.like(need)})
        found = (
            f"only {', '.join(forms)}, with no fence that makes up for it" if forms else "nothing as strong and as wide"
        )
        return Result(Verdict.OK, oracles=(self.name,)).failing(
            symptom, f"for `{print_instruction(instruction)}`, the PTX has {found}"
        )

    def expectation(self, case: Case) -> str:
        return "a qualifier or a fence that is at least as strong and as wide"

    @property
    def objection(self) -> str:
        return "the PTX orders less than the IR does"
