"""Addresses in the shared memory of the other blocks of a cluster (PTX ISA 9.7.9.23)."""

from __future__ import annotations

import numpy as np

from oracles.reference import access
from oracles.reference.lanes import Array, Lanes, wrap
from oracles.reference.memory import SPACE_BITS
from oracles.reference.state import Semantics, State
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import space_of


def _objects(state: State, pointer: Lanes) -> Array:
    access.require_in_space(
        state, pointer, state.target.shared_space, "takes the block of an address that is not shared"
    )
    assert pointer.origin is not None
    return np.where(state.mask, pointer.origin >> SPACE_BITS, 0)


def _map(state: State, instruction: Instruction, pointer: Lanes, rank: Lanes) -> Lanes:
    """The copies of a shared variable are numbered as their blocks are."""
    numbers, ranks = _objects(state, pointer), state.certain(rank, "a block's rank").astype(np.int64)
    blocks = state.geometry.blocks_by_rank()
    state.require(ranks >= blocks.shape[1], "names a block that its cluster lacks")
    numbers = numbers - state.memory.owner[numbers] + blocks[state.clusters, np.where(state.mask, ranks, 0)]
    state.is_distributed = True
    return Lanes(
        pointer.bits, pointer.unknown, pointer.poison, numbers * state.mask << SPACE_BITS | space_of(instruction.type)
    )


def _rank(state: State, instruction: Instruction, pointer: Lanes) -> Lanes:
    owners = np.maximum(state.memory.owner[_objects(state, pointer)], 0)
    return Lanes(wrap(state.geometry.rank_in_cluster()[owners * state.case.launch.block], 32), None, pointer.poison)


INTRINSICS: dict[str, Semantics] = {
    **{f"llvm.nvvm.mapa{space}": _map for space in ("", ".shared.cluster")},
    **{f"llvm.nvvm.getctarank{space}": _rank for space in ("", ".shared.cluster")},
}
