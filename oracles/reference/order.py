"""The order among threads' accesses that barriers, releases and acquires give, as vector clocks.

That is too slow for every run. So a run only notes which kinds of synchronization it meets, and is
repeated with clocks if the race check then suspects some bytes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from oracles.orderings import Ordering, Scope
from oracles.reference.access_log import Access, Kind
from oracles.reference.lanes import Array, Lanes
from oracles.reference.stops import OverLimit, Undefined
from warpsmith import limits
from warpsmith.ir.model import Instruction

if TYPE_CHECKING:
    from oracles.reference.state import State

RACE = "threads race: one writes bytes that another reads or writes"
Units = Mapping[Scope, Array]  # For each scope, the number of every lane's warp, block or cluster.
_Clocks = dict[tuple[Scope, int], Array]  # By the unit of threads that may acquire each.
_PAST = np.dtype([("cell", np.int32), ("lane", np.int16), ("writes", bool), ("is_atomic", bool), ("time", np.int32)])
_MOST_PAIRS = limits.REFERENCE_HELD_BYTES // 32


class Atomic(NamedTuple):
    """An atomic access that the running lanes have just made."""

    instruction: Instruction
    kind: Kind
    ordering: Ordering
    cells: Array  # The first of each lane.
    size: int
    seen: Lanes
    operation: str  # That of an atomicrmw, or else the opcode.
    operand: Lanes | None  # Of a store or an atomicrmw.
    update: Callable[[Lanes], Lanes]  # From the value that it finds to the one that it leaves.


class Order:
    """Hears of each synchronization. `lanes` are those that take part, and `groups` has a number for every lane."""

    def __init__(self) -> None:
        self.has_other_barriers = False  # Than those of a whole block.
        self.has_release = False
        self.idle_polls = 0  # Rounds of loops that wait, since one last ended.

    def meet_in_blocks(self, lanes: Array) -> None:
        """A barrier of whole blocks, which the first race check knows by its epochs."""

    def meet(self, lanes: Array, groups: Array) -> None:
        self.has_other_barriers = True

    def arrive(self, lanes: Array) -> None:
        """The first half of a split barrier."""

    def wait(self, lanes: Array, groups: Array) -> None:
        """The second half: what came before the arrivals of a group is before what follows."""
        self.has_other_barriers = True

    def fence(self, lanes: Array, ordering: Ordering) -> None:
        self.has_release |= ordering.releases

    def atomic(self, state: State, event: Atomic) -> None:
        self.has_release |= event.ordering.releases


def _joined(clocks: _Clocks, more: _Clocks, widest: Scope) -> _Clocks:
    """`clocks`, and those of `more` that lie within a scope."""
    return clocks | {key: np.maximum(row, clocks.get(key, 0)) for key, row in more.items() if key[0] <= widest}


class HappensBefore(Order):
    """Raises Undefined at the first access to a suspect cell that conflicts with an earlier one, in no order."""

    def __init__(self, units: Units, suspects: Array) -> None:
        super().__init__()
        count = len(units[Scope.BLOCK])
        self._units = units
        self._suspects = suspects
        self._now = 0  # Counts accesses.
        self._known = np.zeros((count, count), np.int32)  # For each lane, up to which time it follows each other lane.
        self._past = np.zeros(0, _PAST)  # Sorted by cell.
        self._arrivals: dict[int, Array] = {}
        self._released: dict[int, _Clocks] = {}  # By cell: what a read of its present value may acquire.
        self._fenced: dict[int, _Clocks] = {}  # By lane: what its next atomic writes release.
        self._observed: dict[int, _Clocks] = {}  # By lane: what its next fence may acquire.

    def _clock(self, lane: int) -> Array:
        self._known[lane, lane] = self._now
        row: Array = self._known[lane].copy()
        return row

    @staticmethod
    def _members(lanes: Array, groups: Array) -> Iterator[Array]:
        return (lanes[groups[lanes] == group] for group in np.unique(groups[lanes]))

    def meet_in_blocks(self, lanes: Array) -> None:
        blocks = self._units[Scope.BLOCK]  # With the threads that have returned, as in the first check.
        self.meet(np.flatnonzero(np.isin(blocks, blocks[lanes])), blocks)

    def meet(self, lanes: Array, groups: Array) -> None:
        self._known[lanes, lanes] = self._now
        for members in self._members(lanes, groups):
            self._known[members] = self._known[members].max(axis=0)

    def arrive(self, lanes: Array) -> None:
        self._arrivals |= {lane: self._clock(lane) for lane in lanes.tolist()}

    def wait(self, lanes: Array, groups: Array) -> None:
        for members in self._members(lanes, groups):
            rows = [row for lane, row in self._arrivals.items() if groups[lane] == groups[members[0]]]
            self._known[members] = np.maximum(self._known[members], np.max(rows, axis=0) if rows else 0)

    def _keys(self, lane: int, widest: Scope) -> list[tuple[Scope, int]]:
        return [(scope, int(numbers[lane])) for scope, numbers in self._units.items() if scope <= widest]

    def _acquire(self, lane: int, clocks: _Clocks, scope: Scope) -> None:
        """Both sides must have a scope that includes the other, so they must have a unit in common."""
        for key in self._keys(lane, scope):
            self._known[lane] = np.maximum(self._known[lane], clocks.get(key, 0))

    def _release(self, lane: int, scope: Scope) -> _Clocks:
        return dict.fromkeys(self._keys(lane, scope), self._clock(lane))

    def fence(self, lanes: Array, ordering: Ordering) -> None:
        for lane in lanes.tolist():
            if ordering.acquires:
                self._acquire(lane, self._observed.get(lane, {}), ordering.scope)
            if ordering.releases:
                self._fenced[lane] = self._fenced.get(lane, {}) | self._release(lane, ordering.scope)

    def atomic(self, state: State, event: Atomic) -> None:
        for lane, cell in zip(state.running.tolist(), event.cells[state.running].tolist(), strict=True):
            if event.operation != "store":
                self._read(lane, cell, event.ordering)
            if event.kind.writes:
                self._pass_on(lane, cell, event)

    def _read(self, lane: int, cell: int, ordering: Ordering) -> None:
        clocks = self._released.get(cell, {})
        self._observed[lane] = _joined(self._observed.get(lane, {}), clocks, ordering.scope)
        if ordering.acquires:
            self._acquire(lane, clocks, ordering.scope)

    def _pass_on(self, lane: int, cell: int, event: Atomic) -> None:
        """A read-modify-write continues a release sequence, and a store ends it."""
        clocks, ordering = {} if event.operation == "store" else self._released.get(cell, {}), event.ordering
        own = self._release(lane, ordering.scope) if ordering.releases else self._fenced.get(lane, {})
        self._released[cell] = _joined(clocks, own, ordering.scope)

    def add(self, access: Access) -> None:
        self._now += 1
        rows, columns = self._suspects[access.cells].nonzero()
        if not len(rows):
            return
        new = np.zeros(len(rows), _PAST)
        new["cell"], new["lane"], new["time"] = access.cells[rows, columns], access.lanes[rows], self._now
        new["writes"], new["is_atomic"] = access.kind.writes, access.kind.is_atomic
        is_plain_write = access.kind.writes and not access.kind.is_atomic
        if self._conflicts(new, access.kind) or (is_plain_write and len(np.unique(new["cell"])) < len(new)):
            raise Undefined(RACE, None, access.instruction)
        # A plain write follows all that came before, and so stands for it. So does a lane's last access of a kind.
        past = self._past[~np.isin(self._past["cell"], new["cell"])] if is_plain_write else self._past
        both = np.concatenate([new, past])
        keys = both["cell"].astype(np.int64) << 18 | both["lane"].astype(np.int64) << 2
        self._past = both[np.unique(keys + 2 * both["writes"] + both["is_atomic"], return_index=True)[1]]

    def _conflicts(self, new: Array, kind: Kind) -> bool:
        past = self._past[(self._past["writes"] | kind.writes) & ~(self._past["is_atomic"] & kind.is_atomic)]
        starts = np.searchsorted(past["cell"], new["cell"])
        counts = np.searchsorted(past["cell"], new["cell"], "right") - starts
        if max(counts.sum(), len(self._past)) > _MOST_PAIRS:
            raise OverLimit(f"its race check compares more than the limit of {_MOST_PAIRS} accesses at once")
        earlier = past[np.arange(counts.sum()) + (starts - counts.cumsum() + counts).repeat(counts)]
        lanes = new["lane"].repeat(counts)
        return bool(((earlier["lane"] != lanes) & (self._known[lanes, earlier["lane"]] < earlier["time"])).any())
