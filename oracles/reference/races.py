"""Finds, after a run, the bytes that several threads reach in no fixed order.

Two accesses are ordered if one thread makes both, or if a barrier of their block lies between them.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from oracles.reference.atomics import commutes
from oracles.reference.lanes import Array
from oracles.reference.memory import Access
from oracles.reference.state import Contention, State
from oracles.reference.stops import Indeterminate, Undefined

_READS = ("read", "invariant", "atomic load")


def written_cells(state: State) -> Array:
    written = np.zeros(state.memory.used, bool)
    for access in state.accesses:
        if access.kind not in _READS:
            written[access.cells] = True
    return written


def check_accesses(state: State, written: Array) -> Contention | None:
    """Raises for a data race or a broken `!invariant.load`, and says where atomics contend."""
    log = state.accesses
    if state.count == 1 and all(access.kind != "invariant" for access in log):
        return None
    pairs = [(one, one.cells) for one in log if one.kind not in _READS or np.count_nonzero(written[one.cells])]
    for access, _ in pairs:
        if access.kind == "invariant":
            raise Undefined("an !invariant.load reads memory that the kernel writes", None, access.instruction)
    if not pairs or _each_keeps_to_itself(state, pairs):
        return None
    contention = Contention(np.zeros_like(written), np.zeros_like(written))
    for group in _concurrent(state, pairs):
        _check_group(state, group, contention)
    return contention if contention.shared.any() else None


def _each_keeps_to_itself(state: State, pairs: list[tuple[Access, Array]]) -> bool:
    """The usual case, in which no cell is reached by two lanes."""
    cells = np.concatenate([where.ravel() for _, where in pairs])
    lanes = np.concatenate([access.lanes.repeat(access.size) for access, _ in pairs]).astype(np.int16)
    last = np.empty(state.memory.used, np.int16)
    last[cells] = lanes
    return not np.count_nonzero(last[cells] != lanes)


Group = list[tuple[Access, Array, Array]]  # With the cells and who reaches them: a lane, or a block.


def _concurrent(state: State, pairs: list[tuple[Access, Array]]) -> Iterator[Group]:
    if state.case.launch.grid > 1:
        yield [(access, where, state.blocks[access.lanes]) for access, where in pairs]
    if not state.epochs.any():
        yield [(access, where, access.lanes) for access, where in pairs]
        return
    by_epoch: dict[int, Group] = {}
    for access, where in pairs:
        for epoch in set(access.epochs.tolist()):
            now = access.epochs == epoch
            by_epoch.setdefault(epoch, []).append((access, where[now], access.lanes[now]))
    yield from by_epoch.values()


def _check_group(state: State, group: Group, contention: Contention) -> None:
    size = state.memory.used
    last, crowded, written = np.empty(size, np.int16), np.zeros(size, bool), np.zeros(size, bool)
    for access, where, actors in group:
        last[where] = actors[:, None]
        if access.kind not in _READS:
            written[where] = True
    for _, where, actors in group:
        crowded[where[last[where] != actors[:, None]]] = True
    crowded &= written
    if not crowded.any():
        return
    kinds: dict[tuple[str, int], Array] = {}
    for access, where, _ in reversed(group):
        hit = where[crowded[where]]
        if len(hit) and not access.kind.startswith("atomic"):
            if state.has_warp_barrier:
                raise Indeterminate(
                    "the order that a warp barrier gives to memory is not modelled", None, access.instruction
                )
            raise Undefined("threads race: one writes bytes that another reads or writes", None, access.instruction)
        if len(hit) and access.kind != "atomic load":
            kinds.setdefault((access.kind, access.size), np.zeros(size, bool))[hit] = True
    contention.shared[crowded] = True
    weights = sum(marks * (1 if commutes(kind) else 2) for (kind, _), marks in kinds.items())
    contention.unordered[weights > 1] = True
