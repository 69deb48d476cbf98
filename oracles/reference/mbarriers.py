"""The barriers that lie in a block's shared memory (PTX ISA 9.7.13.15), without their counts of bytes."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np

from oracles.reference import access, cells
from oracles.reference.access_log import READ, WRITE, Kind
from oracles.reference.lanes import ALL_64, Array, Lanes, ones
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate, Undefined
from warpsmith.ir.model import Instruction, Local
from warpsmith.ir.types import space_of

_COUNT_BITS = 20
_TOKEN = 0x5EED << 48  # A token is unknown. Its bits have this mark, the phase, and the count that was pending.


@dataclass
class Barrier:
    expected: int
    pending: int
    phase: int = 0
    completed_in: int = -1  # The epoch of its block in which the last phase ended.


def _cells(state: State, instruction: Instruction, pointer: Lanes, kind: Kind) -> Array:
    access.require_in_space(state, pointer, state.target.shared_space, "uses an mbarrier that is not in shared memory")
    return access.reach(state, instruction, pointer, space_of(instruction.operands[1].type), 8, 8, kind)[state.running]


def _barriers(state: State, instruction: Instruction, pointer: Lanes, kind: Kind = READ) -> list[Barrier]:
    """That of each running lane."""
    places = _cells(state, instruction, pointer, kind)[:, 0].tolist()
    if not all(place in state.mbarriers for place in places):
        raise Undefined("it uses an mbarrier that is not initialized", state.mask)
    return [state.mbarriers[place] for place in places]


def _initialize(state: State, instruction: Instruction, pointer: Lanes, count: Lanes) -> None:
    counts = state.certain(count, "the count of an mbarrier")
    state.require((counts == 0) | (counts >> _COUNT_BITS != 0), "gives an mbarrier a count that is out of range")
    where = _cells(state, instruction, pointer, WRITE)
    state.memory.cells[where] = cells.UNKNOWN
    for place, number in zip(where[:, 0].tolist(), counts[state.running].tolist(), strict=True):
        if place in state.mbarriers:
            raise Undefined("it initializes an mbarrier that is in use", state.mask)
        state.mbarriers[place] = Barrier(number, number)


def _invalidate(state: State, instruction: Instruction, pointer: Lanes) -> None:
    gone = set(map(id, _barriers(state, instruction, pointer, WRITE)))
    state.mbarriers = {place: one for place, one in state.mbarriers.items() if id(one) not in gone}


def _arrive(state: State, instruction: Instruction, pointer: Lanes, *count: Lanes) -> Lanes:
    name, tokens, completed = instruction.callee, np.zeros(state.count, np.uint64), set()
    counts = state.certain(count[0], "a count of arrivals") if count else np.ones(state.count, np.uint64)
    for lane, barrier in zip(state.running.tolist(), _barriers(state, instruction, pointer), strict=True):
        number = int(counts[lane])
        if id(barrier) in completed or not 0 < number <= barrier.pending - ("noComplete" in name):
            raise Undefined("more threads arrive at an mbarrier than it waits for", state.mask)
        tokens[lane] = _TOKEN | barrier.phase << _COUNT_BITS | barrier.pending
        barrier.pending -= number
        barrier.expected -= number * (".drop" in name)
        if not barrier.pending:
            barrier.phase, barrier.pending = barrier.phase + 1, barrier.expected
            barrier.completed_in = int(state.epochs[lane])
            completed.add(id(barrier))
    if ".relaxed" not in name:
        state.order.arrive(state.running)
    return Lanes(tokens).blurred(np.array(True), ALL_64)


def _is_polled(state: State, instruction: Instruction) -> bool:
    """Whether it is the whole of a loop that goes on until it says yes."""
    for block in state.frame.function.blocks:
        if block.instructions[0] is instruction and len(block.instructions) == 2:
            branch = block.instructions[1]
            return branch.operands == (Local(instruction.type, instruction.name),) and branch.labels[1] == block.label
    return False


def _test(state: State, instruction: Instruction, pointer: Lanes, asked: Lanes, *limit: Lanes) -> Lanes:
    """Here the arrivals come first. On a GPU they may not, so only a loop or a barrier makes the answer sure."""
    barriers, is_parity = _barriers(state, instruction, pointer), ".parity" in instruction.callee
    phases = np.array([one.phase for one in barriers])
    if is_parity:
        is_over = state.certain(asked, "a phase")[state.running] == (phases - 1) % 2
    else:
        state.require(asked.bits >> 48 != _TOKEN >> 48, "tests an mbarrier with what no arrival gave it")
        is_over = (asked.bits[state.running] >> _COUNT_BITS & ones(24)) == phases - 1
    if not is_over.all():
        raise Indeterminate("it tests an mbarrier whose phase is not over", state.mask)
    is_sure = np.full(state.count, _is_polled(state, instruction))
    is_sure[state.running] |= state.epochs[state.running] > [one.completed_in for one in barriers]
    if ".relaxed" not in instruction.callee:
        state.order.wait(np.flatnonzero(is_sure & state.mask), state.blocks)
    return Lanes(np.ones(state.count, np.uint64)).blurred(~is_sure, 1)


def _table() -> dict[str, Semantics]:
    table: dict[str, Semantics] = {}
    scoped = [f"{order}.scope.{scope}.space.cta" for order in ("", ".relaxed") for scope in ("cta", "cluster")]
    for space in ("", ".shared"):
        table |= {f"init{space}": _initialize, f"inval{space}": _invalidate, f"test.wait{space}": _test}
    for op, end in itertools.product(
        ("arrive", "arrive.drop"), ("", ".shared", ".noComplete", ".noComplete.shared", *scoped)
    ):
        table[op + end] = _arrive
    for op, parity, end in itertools.product(("test.wait", "try.wait"), ("", ".parity", ".tl", ".parity.tl"), scoped):
        table[op + parity + end] = _test
    return table


INTRINSICS = {f"llvm.nvvm.mbarrier.{name}": semantics for name, semantics in _table().items()}
WAITS = [name for name in INTRINSICS if ".wait" in name]
