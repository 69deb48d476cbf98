"""Finds the bytes that several threads reach in no fixed order.

Two accesses are ordered if one thread makes both, or if a barrier of their block lies between them.
The check keeps a few numbers for each byte of memory, however many accesses there are. If the kernel
synchronizes in other ways too, the bytes that seem to race get a second look with `order`.

Triton, and much CUDA code, lets several threads store the same value in one place. The LangRef counts that as a race,
but no order of the stores could show, so the check can be asked to allow it while nothing reads the bytes.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from oracles.orderings import Scope
from oracles.reference.access import warps_of
from oracles.reference.access_log import Access, Kind
from oracles.reference.lanes import Array
from oracles.reference.order import RACE, HappensBefore, Units
from oracles.reference.polls import polls_in
from oracles.reference.state import Contention, State
from oracles.reference.stops import Indeterminate, Undefined
from oracles.reference.waits import Waits
from warpsmith.case import Launch
from warpsmith.ir.model import Instruction

_NOBODY, _SEVERAL = 0, -1  # Any other actor is the number of a block or a lane, plus 1.
_UNWRITTEN, _UNORDERED, _EQUAL = 0, -1, -2  # Any other update stands for one kind of atomic write that commutes.
_CELLS_AT_ONCE = 1 << 20


class _Race(NamedTuple):
    epoch: int  # Or -1 for a race between blocks.
    serial: int


class _Shadow:
    """For each cell, a summary of the accesses to it that have no order among them."""

    def __init__(self, size: int) -> None:
        self.actor = np.zeros(size, np.int16)
        self.update = np.zeros(size, np.int16)
        self.plain = np.zeros(size, np.int32)  # The serial number of the last access that was not atomic, or 0.
        self.value = np.zeros(size, np.uint32)  # What every store wrote, where the update is _EQUAL.
        self.is_read = np.zeros(size, bool)

    def add(self, access: Access, actors: Array, update: int, serial: int) -> None:
        cells, own = access.cells.ravel(), (actors + 1).astype(np.int16).repeat(access.cells.shape[1])
        before = self.actor.take(cells)
        if np.count_nonzero(before != own):
            self.actor[cells] = own  # Where two lanes share a cell, only one of them is stored.
            self.actor[cells[(self.actor.take(cells) != own) | (before != _NOBODY) & (before != own)]] = _SEVERAL
        if update == _UNWRITTEN:
            self.is_read[cells] = True
        elif update == _UNORDERED:
            self.update[cells] = update
        elif update == _EQUAL and access.values is not None:
            self._add_values(cells, access.values.ravel())
        else:
            before = self.update[cells]
            self.update[cells] = np.where((before == _UNWRITTEN) | (before == update), update, _UNORDERED)
        if not access.kind.is_atomic:
            self.plain[cells] = serial

    def _add_values(self, cells: Array, values: Array) -> None:
        """The cell of an address does not fit in `value`, and so equals no other."""
        before = self.update[cells]
        is_first = before == _UNWRITTEN
        self.value[cells[is_first]] = values[is_first]
        self.update[cells] = _EQUAL
        self.update[cells[(self.value[cells] != values) | ~is_first & (before != _EQUAL)]] = _UNORDERED

    def contended(self, cells: Array | slice) -> Array:
        """Which of the cells were written, and reached by several actors in an order that matters."""
        update = self.update[cells]
        is_harmless = (update == _UNWRITTEN) | (update == _EQUAL) & ~self.is_read[cells]
        answer: Array = (self.actor[cells] == _SEVERAL) & ~is_harmless
        return answer

    def forget(self, cells: Array) -> None:
        self.actor[cells] = self.update[cells] = self.plain[cells] = self.is_read[cells] = 0


class RaceCheck:
    """Takes a run's accesses in order. `written` marks the cells that the whole run writes: no others can race."""

    def __init__(self, launch: Launch, written: Array, equal_stores: bool = False) -> None:
        size = len(written)
        self._allows_equal_stores = equal_stores
        self._block = launch.block
        self._written = written
        self._between_blocks = _Shadow(size) if launch.grid > 1 else None
        self._within_block = _Shadow(size) if launch.block > 1 else None  # Since the block's last barrier.
        self._epochs = np.zeros(size, np.int32)  # The epoch that `_within_block` describes.
        self._contention = Contention(np.zeros(size, bool), np.zeros(size, bool))
        self._updates: dict[tuple[Kind, int], int] = {}
        self._instructions: list[Instruction] = []  # By serial number, from 1.
        self._race: _Race | None = None
        self._racing = np.zeros(size, bool)

    def add(self, access: Access) -> None:
        if not _matters(access, self._written):
            return
        if access.kind.is_invariant:
            raise Undefined("an !invariant.load reads memory that the kernel writes", None, access.instruction)
        self._instructions.append(access.instruction)
        update, serial = self._update(access), len(self._instructions)
        if self._between_blocks:
            self._between_blocks.add(access, access.lanes // self._block, update, serial)
        if self._within_block:
            # A cell that two blocks reach has no one epoch, but then `_between_blocks` finds all that this could.
            if np.count_nonzero(access.epochs):
                self._start_epoch(self._within_block, access)
            self._within_block.add(access, access.lanes, update, serial)

    def conclude(self, state: State, repeat: Callable[[HappensBefore], object]) -> Contention | None:
        """Raises for a data race. Otherwise says where atomics contend, if anywhere.

        `state` is that of the finished run, and `repeat` makes the same run again under the given clocks.
        """
        for shadow in filter(None, (self._between_blocks, self._within_block)):
            for start in range(0, len(self._written), _CELLS_AT_ONCE):
                cells = start + np.flatnonzero(shadow.contended(slice(start, start + _CELLS_AT_ONCE)))
                self._settle(shadow, cells)
        has_contention = self._contention.shared.any()
        polls = (
            [poll for function in state.case.module.functions for poll in polls_in(function)] if has_contention else []
        )
        if polls or (self._race and state.order.has_other_barriers):
            waits = Waits(_units(state), self._racing, polls)
            try:
                repeat(waits)
            except Undefined as race:
                self._explain(state, repeat, race)
            self._contention.unordered[waits.settled_cells()] = False
        elif self._race:
            self._explain(state, repeat, Undefined(RACE, None, self._instructions[self._race.serial - 1]))
        return self._contention if has_contention else None

    def _explain(self, state: State, repeat: Callable[[HappensBefore], object], race: Undefined) -> NoReturn:
        """For accesses that nothing orders in every schedule. Releases and acquires may order them in this one."""
        if not state.order.has_release:
            raise race
        repeat(HappensBefore(_units(state), self._racing))
        raise Indeterminate("whether threads race depends on which write an acquire reads", None, race.instruction)

    def _update(self, access: Access) -> int:
        if not access.kind.writes:
            return _UNWRITTEN
        if self._allows_equal_stores and access.values is not None:
            return _EQUAL
        key = access.kind, access.cells.shape[1]
        if not access.kind.commutes or (key not in self._updates and len(self._updates) == np.iinfo(np.int16).max):
            return _UNORDERED
        return self._updates.setdefault(key, len(self._updates) + 1)

    def _start_epoch(self, shadow: _Shadow, access: Access) -> None:
        """Settles and forgets what happened to the access's cells before the last barrier."""
        stale = access.cells[self._epochs[access.cells] != access.epochs[:, None]]
        if len(stale):
            self._settle(shadow, stale[shadow.contended(stale)])
            shadow.forget(stale)
            self._epochs[access.cells] = access.epochs[:, None]

    def _settle(self, shadow: _Shadow, contended: Array) -> None:
        if not len(contended):
            return
        self._contention.shared[contended] = True
        self._contention.unordered[contended[shadow.update[contended] == _UNORDERED]] = True
        racing = contended[shadow.plain[contended] != 0]
        if len(racing):
            self._racing[racing] = True
            epochs = self._epochs[racing] if shadow is self._within_block else np.full(len(racing), -1)
            race = _Race(int(epochs.min()), int(shadow.plain[racing[epochs == epochs.min()]].max()))
            # The one to report is the last access of the earliest epoch that has a race.
            self._race = min(race, self._race or race, key=lambda one: (one.epoch, -one.serial))


def _units(state: State) -> Units:
    units = {Scope.WARP: warps_of(state), Scope.BLOCK: state.blocks, Scope.CLUSTER: state.clusters}
    return units | {Scope.DEVICE: np.zeros_like(state.blocks)}


def _matters(access: Access, written: Array) -> bool:
    return access.kind.writes or bool(np.count_nonzero(written[access.cells]))


def suspects(log: Sequence[Access], written: Array) -> list[Access]:
    """The accesses that need the check. There are none in the usual case, where no two lanes share a written cell."""
    accesses = [access for access in log if _matters(access, written)]
    if not accesses or any(access.kind.is_invariant for access in accesses):
        return accesses
    cells = np.concatenate([access.cells.ravel() for access in accesses])
    lanes = np.concatenate([access.lanes.repeat(access.cells.shape[1]) for access in accesses]).astype(np.int16)
    last = np.empty(len(written), np.int16)
    last[cells] = lanes
    return accesses if np.count_nonzero(last[cells] != lanes) else []
