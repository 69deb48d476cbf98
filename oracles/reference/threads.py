"""Thread identity, and the intrinsics in which threads meet: barriers, shuffles and votes."""

from __future__ import annotations

import operator
from collections.abc import Callable

import numpy as np

from oracles import work_items
from oracles.geometry import OPEN_PTX_REGISTERS, PTX_REGISTERS, Geometry
from oracles.reference.lanes import Array, Datum, Lanes, ones, wrap
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import is_aggregate, width
from warpsmith.shapes import SINGLE

WARP = 32
_POSITIONS = np.arange(WARP, dtype=np.uint64)[:, None]
_REGISTERS: dict[str, Callable[[State], Array | int]] = {
    "laneid": lambda state: state.threads % WARP,
    "warpsize": lambda state: WARP,
    "lanemask.eq": lambda state: 1 << state.threads % WARP,
    "lanemask.lt": lambda state: (1 << state.threads % WARP) - 1,
    "lanemask.le": lambda state: (2 << state.threads % WARP) - 1,
    "lanemask.gt": lambda state: -(2 << state.threads % WARP),
    "lanemask.ge": lambda state: -(1 << state.threads % WARP),
}


def register(read: Callable[[State], Array | int]) -> Semantics:
    return lambda state, instruction: Lanes(wrap(np.zeros(state.count, np.int64) + read(state), 32))


def of_launch(read: Callable[[Geometry], Array | int]) -> Semantics:
    return register(lambda state: read(state.geometry))


def _open_register(state: State, instruction: Instruction) -> Lanes:
    """Its value is not fixed, but neither is it undef."""
    return state.full(instruction.type, 0).blurred(np.array(True), ones(width(instruction.type)))


def _is_explicit_cluster(state: State, instruction: Instruction) -> Lanes:
    """A kernel that asks for clusters of one block, or of any size, leaves the answer to its host."""
    entry, is_clustered = state.case.entry, state.case.launch.cluster_shape != SINGLE
    asks = any("cluster_dim" in text for text in (*entry.attributes, *entry.annotations))
    return state.full(instruction.type, is_clustered).blurred(np.array(asks and not is_clustered), 1)


def intrinsic_for(name: str) -> str:
    """LLVM spells most underscores in a register's name as dots."""
    if name == "is_explicit_cluster":
        return f"llvm.nvvm.{name}"
    return "llvm.nvvm.read.ptx.sreg." + (name if name.endswith("_size") else name.replace("_", "."))


def barrier(state: State, instruction: Instruction, *number: Lanes) -> None:
    if number and len(np.unique(state.certain(number[0], "a barrier's number")[state.running])) > 1:
        raise Indeterminate("threads wait at different barriers")
    arrived = np.isin(state.blocks, state.blocks[state.running])
    if (arrived & state.alive & ~state.mask).any():
        raise Indeterminate("only some threads of a block reach a barrier")
    state.epochs = state.epochs + arrived
    state.order.meet_in_blocks(state.running)


def _counting_barrier(reduce: Callable[[Array, Array], Array]) -> Semantics:
    def semantics(state: State, instruction: Instruction, *operands: Lanes) -> Lanes:
        barrier(state, instruction, *operands[:-1])
        votes = (state.certain(operands[-1], "a barrier's predicate") != 0) & state.mask
        yes, present = (np.bincount(state.blocks, part).astype(np.int64) for part in (votes, state.mask))
        return Lanes(wrap(reduce(yes, present)[state.blocks], 32))

    return semantics


def members_of(state: State, mask: Lanes) -> tuple[Array, Array]:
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
        lanes, members = members_of(state, mask)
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
        lanes, members = members_of(state, mask)
        votes = state.certain(predicate, "a vote")[lanes] != 0
        return Lanes(wrap(decide(_ballot(members & votes), _ballot(members)), 32))

    return semantics


def _match(state: State, instruction: Instruction, mask: Lanes, value: Lanes) -> Lanes:
    lanes, members = members_of(state, mask)
    bits = state.certain(value, "a value to match")
    return Lanes(_ballot(members & (bits[lanes] == bits)))


def _redux(fold: np.ufunc, identity: int, bias: int = 0) -> Semantics:
    def semantics(state: State, instruction: Instruction, value: Lanes, mask: Lanes) -> Lanes:
        lanes, members = members_of(state, mask)
        terms = np.where(members, state.certain(value, "a term of a warp reduction")[lanes] ^ bias, identity)
        return Lanes(wrap(fold.reduce(terms, axis=0) ^ bias, 32))

    return semantics


def _warp_barrier(state: State, instruction: Instruction, mask: Lanes) -> None:
    lanes, members = members_of(state, mask)
    state.order.meet(state.running, np.where(members, lanes, state.count).min(axis=0))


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
OF_THE_LAUNCH = {intrinsic_for(name): read for name, read in PTX_REGISTERS.items()}
INTRINSICS: dict[str, Semantics] = {
    **{f"llvm.nvvm.read.ptx.sreg.{name}": register(read) for name, read in _REGISTERS.items()},
    **{name: of_launch(read) for name, read in OF_THE_LAUNCH.items()},
    **dict.fromkeys(map(intrinsic_for, sorted(OPEN_PTX_REGISTERS)), _open_register),
    "llvm.nvvm.is_explicit_cluster": _is_explicit_cluster,
    **{f"llvm.nvvm.{name}": semantics for name, semantics in (_BLOCK_WIDE | _WARP_WIDE).items()},
}
# How long lanes wait for others before running an intrinsic: those with the lowest number go first.
FOR_THE_WARP, FOR_THE_BLOCK = 1, 2
PATIENCE = {f"llvm.nvvm.{name}": FOR_THE_WARP for name in _WARP_WIDE}
PATIENCE |= {f"llvm.nvvm.{name}": FOR_THE_BLOCK for name in _BLOCK_WIDE}
PATIENCE |= dict.fromkeys(work_items.BARRIERS | work_items.SCOPED_BARRIERS, FOR_THE_BLOCK)
