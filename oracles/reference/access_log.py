"""The log of a run's memory accesses, which the race check reads."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from oracles.reference.lanes import Array
from warpsmith.ir.model import Instruction

_MOST_CELLS = 1 << 21  # In the log at once.
_ENTRY_CELLS = 64  # What an entry takes besides its arrays, in cells of 8 bytes.


class Kind(NamedTuple):
    writes: bool
    is_atomic: bool = False
    is_invariant: bool = False  # A load that promises that nothing writes its bytes.
    operation: str = ""  # Of an atomic write.
    commutes: bool = False  # Whether atomic writes that are all of this kind leave the same value in any order.


READ = Kind(writes=False)
WRITE = Kind(writes=True)
INVARIANT_READ = Kind(writes=False, is_invariant=True)
ATOMIC_READ = Kind(writes=False, is_atomic=True)


class Access(NamedTuple):
    """One instruction's access. Each array has a row for each running lane."""

    cells: Array
    lanes: Array
    epochs: Array  # How many barriers the lane has passed.
    kind: Kind
    instruction: Instruction
    values: Array | None = None  # The cells that a plain store writes.


class AccessLog:
    """Keeps every access while there are few. Past that, it only keeps track of the cells that were written."""

    def __init__(self) -> None:
        self.entries: list[Access] = []
        self.is_complete = True
        self.has_invariant_read = False
        self._cells = 0
        self._written = np.zeros(0, bool)

    def add(self, access: Access) -> None:
        self.entries.append(access)
        if access.kind.is_invariant:
            self.has_invariant_read = True
        self._cells += access.cells.size * (1 + (access.values is not None)) + 2 * len(access.lanes) + _ENTRY_CELLS
        if self._cells > _MOST_CELLS:
            self._drop_entries()

    def _drop_entries(self) -> None:
        ends = (int(access.cells.max(initial=-1)) + 1 for access in self.entries if access.kind.writes)
        self._mark_writes(max(ends, default=0))
        self.entries, self.is_complete, self._cells = [], False, 0

    def written(self, size: int) -> Array:
        """For each cell of a memory that now has `size` of them, whether any access wrote it."""
        self._mark_writes(size)
        return self._written

    def _mark_writes(self, size: int) -> None:
        if size > len(self._written):
            self._written = np.concatenate([self._written, np.zeros(size - len(self._written), bool)])
        for access in self.entries:
            if access.kind.writes:
                self._written[access.cells] = True
