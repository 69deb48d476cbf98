"""Thread identity, and the intrinsics in which threads meet: barriers, shuffles and votes."""

from __future__ import annotations

import operator
from collections.abc import Callable

import numpy as np

from oracles.reference.lanes import Array, Datum, Lanes, ones, wrap
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import is_aggregate

WARP = 32
_POSITIONS = np.arange(WARP, dtype=np.uint64)[:, None]
_REGISTERS: dict[str, Callable[[State], Array | int]] = {
    "tid.x": lambda state: state.threads,
    "ctaid.x": lambda state: state.blocks,
    "ntid.x": lambda state: state.case.launch.block,
    "nctaid.x": lambda state: state.case.launch.grid,
    "laneid": lambda state: state.threads % WARP,
    "warpsize": lambda state: WARP,
    "lanemask.eq": lambda state: 1 << state.threads % WARP,
    "lanemask.lt": lambda state: (1 << state.threads % WARP) - 1,
    "lanemask.le": lambda state: (2 << state.threads % WARP) - 1,
    "lanemask.gt": lambda state: -(2 << state.threads % WARP),
    "lanemask.ge": lambda state: -(1 << state.threads % WARP),
    **{f"{name}.{axis}": lambda state: 0 for name in ("tid", "ctaid") for axis in "yz"},
    **{f"{name}.{axis}": lambda state: 1 for name in ("ntid", "nctaid") for axis in "yz"},
}


def register(read: Callable[[State], Array | int]) -> Semantics:
    return lambda state, instruction: Lanes(wrap(np.zeros(state.count, np.int64) + read(state), 32))


def barrier(state: State, instruction: Instruction, *number: Lanes) -> None:
    if number and len(np.unique(state.certain(number[0], "a barrier's number")[state.running])) > 1:
        raise Indeterminate("threads wait at different barriers")
    arrived = np.isin(state.blocks, state.blocks[state.running])
    if (arrived & state.alive & ~state.mask).any():
        raise Indeterminate("only some threads of a block reach a barrier")
    state.epochs = state.epochs + arrived


def _counting_barrier(reduce: Callable[[Array, Array], Array]) -> Semantics:
    def semantics(state: State, instruction: Instruction, *operands: Lanes) -> Lanes:
        barrier(state, instruction, *operands[:-1])
        votes = (state.certain(operands[-1], "a barrier's predicate") != 0) & state.mask
        yes, present = (np.bincount(state.blocks, part).astype(np.int64) for part in (votes, state.mask))
        return Lanes(wrap(reduce(yes, present)[state.blocks], 32))

    return semantics


def _members(state: State, mask: Lanes) -> tuple[Array, Array]:
    """For each position in each lane's warp, the lane that is there, and whether it takes part."""
    named = state.certain(mask, "a member mask")
    position = state.threads % WARP
    state.require(named >> position.astype(np.uint64) & 1 == 0, "is not in its own member mask")
    offset = _POSITIONS.astype(np.int64) - position
    exists = state.threads + offset < state.case.launch.block
    lanes = np.where(exists, state.lanes + offset, 0)
    members = exists & (named >> _POSITIONS & 1 != 0) & state.alive[lanes]
    if state.among_running(members & (~state.mask[lanes] | (named[lanes] != named))) is not None:
        raise Indeterminate("the threads in a member mask do not arrive together")
    return lanes, members


def _shuffle(mode: str) -> Semantics:
    def semantics(
        state: State, instruction: Instruction, mask: Lanes, value: Lanes, amount: Lanes, shape: Lanes
    ) -> Datum:
        lanes, members = _members(state, mask)
        own = state.threads % WARP
        b = state.certain(amount, "a shuffle's lane").astype(np.int64) % WARP
        c = state.certain(shape, "a shuffle's width").astype(np.int64)
        segment = c >> 8 & WARP - 1
        bound = own & segment | c & WARP - 1 & ~segment
        source = {"up": own - b, "down": own + b, "bfly": own ^ b, "idx": own & segment | b & ~segment}[mode]
        valid = source >= bound if mode == "up" else source <= bound
        source = np.where(valid, source, own)
        moved = value.map(lambda part: part[lanes[source, state.lanes]])
        moved = moved.blurred(~members[source, state.lanes], ones(32))
        return (moved, Lanes(wrap(valid, 1))) if is_aggregate(instruction.type) else moved

    return semantics


def _ballot(members: Array) -> Array:
    bits: Array = np.bitwise_or.reduce(members.astype(np.uint64) << _POSITIONS, axis=0)
    return bits


def _vote(decide: Callable[[Array, Array], Array]) -> Semantics:
    def semantics(state: State, instruction: Instruction, mask: Lanes, predicate: Lanes) -> Lanes:
        lanes, members = _members(state, mask)
        votes = state.certain(predicate, "a vote")[lanes] != 0
        return Lanes(wrap(decide(_ballot(members & votes), _ballot(members)), 32))

    return semantics


def _match(state: State, instruction: Instruction, mask: Lanes, value: Lanes) -> Lanes:
    lanes, members = _members(state, mask)
    bits = state.certain(value, "a value to match")
    return Lanes(_ballot(members & (bits[lanes] == bits)))


def _redux(fold: np.ufunc, identity: int, bias: int = 0) -> Semantics:
    def semantics(state: State, instruction: Instruction, value: Lanes, mask: Lanes) -> Lanes:
        lanes, members = _members(state, mask)
        terms = np.where(members, state.certain(value, "a term of a warp reduction")[lanes] ^ bias, identity)
        return Lanes(wrap(fold.reduce(terms, axis=0) ^ bias, 32))

    return semantics


def _warp_barrier(state: State, instruction: Instruction, mask: Lanes) -> None:
    _members(state, mask)
    state.has_warp_barrier = True


_COUNTS: dict[str, Callable[[Array, Array], Array]] = {
    "popc": lambda yes, present: yes,
    "and": operator.eq,
    "or": lambda yes, present: yes != 0,
}
_BLOCK_WIDE: dict[str, Semantics] = {
    **dict.fromkeys(("barrier0", "bar.sync", "barrier.sync", "barrier.n"), barrier),
    **dict.fromkeys(("barrier.cta.sync.aligned.all", "barrier.cta.sync.all"), barrier),
    **{f"barrier0.{name}": _counting_barrier(reduce) for name, reduce in _COUNTS.items()},
    **{f"barrier.cta.red.{name}.aligned.all": _counting_barrier(reduce) for name, reduce in _COUNTS.items()},
}
_WARP_WIDE: dict[str, Semantics] = {
    **{f"shfl.sync.{mode}": _shuffle(mode) for mode in ("up", "down", "bfly", "idx")},
    "vote.ballot.sync": _vote(lambda yes, present: yes),
    "vote.all.sync": _vote(operator.eq),
    "vote.any.sync": _vote(lambda yes, present: yes != 0),
    "vote.uni.sync": _vote(lambda yes, present: (yes == 0) | (yes == present)),
    "match.any.sync": _match,
    "redux.sync.add": _redux(np.add, 0),
    "redux.sync.and": _redux(np.bitwise_and, ones(32)),
    "redux.sync.or": _redux(np.bitwise_or, 0),
    "redux.sync.xor": _redux(np.bitwise_xor, 0),
    "redux.sync.umin": _redux(np.minimum, ones(32)),
    "redux.sync.umax": _redux(np.maximum, 0),
    "redux.sync.min": _redux(np.minimum, ones(32), bias=1 << 31),
    "redux.sync.max": _redux(np.maximum, 0, bias=1 << 31),
    "bar.warp.sync": _warp_barrier,
}
INTRINSICS: dict[str, Semantics] = {
    **{f"llvm.nvvm.read.ptx.sreg.{name}": register(read) for name, read in _REGISTERS.items()},
    **{f"llvm.nvvm.{name}": semantics for name, semantics in (_BLOCK_WIDE | _WARP_WIDE).items()},
    **{f"llvm.nvvm.membar.{scope}": lambda state, instruction: None for scope in ("cta", "gl", "sys")},
}
# How long lanes wait for others before running an intrinsic: those with the lowest number go first.
_FOR_THE_WARP, FOR_THE_BLOCK = 1, 2
PATIENCE = {f"llvm.nvvm.{name}": _FOR_THE_WARP for name in _WARP_WIDE}
PATIENCE |= {f"llvm.nvvm.{name}": FOR_THE_BLOCK for name in _BLOCK_WIDE}
