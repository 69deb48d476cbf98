"""The order that waiting for a flag gives, whichever thread runs first.

An acquire orders accesses only after the release that it happens to read. That is the same in every schedule if it is
in a loop that waits, the flag takes the same values in every schedule, and only the last of them ends the loop.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from oracles.reference.lanes import Array, Lanes
from oracles.reference.order import Atomic, HappensBefore, Units
from oracles.reference.polls import Poll, is_known, leaving
from oracles.reference.state import State
from oracles.reference.stops import Indeterminate

_Moments = dict[int, int]  # A time for each of some lanes.


@dataclass
class _Flag:
    """The past of one atomic variable."""

    values: list[tuple[int, int, int | None]] = field(default_factory=list)  # A writer, its time, what it replaced.
    change: object = None  # The last write, as its operation and its operand.
    alike: _Moments = field(
        default_factory=dict
    )  # The last writes that are all the same, and so may come in any order.
    earlier: _Moments = field(default_factory=dict)  # What the next write must follow: other writes, and ended waits.
    is_updated: bool = False  # Some write depends on the value that it replaces.
    is_settled: bool = True  # Its values are the same in every schedule.
    polls: set[int] = field(default_factory=set)  # By the id of each one's read.
    is_marked: bool = False  # Some poll changes it.


class Waits(HappensBefore):
    """Follows only the acquires that end a wait. Raises Indeterminate if another schedule could end one otherwise."""

    def __init__(self, units: Units, suspects: Array, polls: list[Poll]) -> None:
        super().__init__(units, suspects)
        self._polls = {id(poll.read): poll for poll in polls}
        self._flags: dict[tuple[int, int], _Flag] = defaultdict(_Flag)  # By first cell and size.

    def settled_cells(self) -> list[int]:
        """At the end of the run: those of the flags, whose last values are then the same in every schedule."""
        awaited = {place: flag for place, flag in self._flags.items() if flag.polls}
        cells = [cell for first, size in awaited for cell in range(first, first + size)]
        others = {cell for first, size in self._flags.keys() - awaited.keys() for cell in range(first, first + size)}
        is_mixed = len({*cells} - others) < len(cells)  # Atomics of different sizes overlap.
        for flag in awaited.values():
            if is_mixed or not flag.is_settled or (flag.is_marked and (flag.is_updated or len(flag.polls) > 1)):
                raise self._doubt(self._polls[min(flag.polls)])
        return cells

    @staticmethod
    def _doubt(poll: Poll) -> Indeterminate:
        return Indeterminate("when a loop that waits for a flag ends depends on the order of threads", None, poll.read)

    def atomic(self, state: State, event: Atomic) -> None:
        if poll := self._polls.get(id(event.instruction)):
            self._poll(state, event, poll)
            return
        if event.kind.writes:
            for lane, cell, old in self._olds(state, event):
                self._write(self._flags[cell, event.size], event, lane, old)
                self._pass_on(lane, cell, event)

    @staticmethod
    def _olds(state: State, event: Atomic) -> list[tuple[int, int, int | None]]:
        known = is_known(event.seen) if event.seen.bits.ndim == 1 else np.zeros(state.count, bool)
        lanes = state.running.tolist()
        return [(at, int(event.cells[at]), int(event.seen.bits[at]) if known[at] else None) for at in lanes]

    def _follows(self, lane: int, moments: _Moments) -> bool:
        return bool((self._clock(lane)[list(moments)] >= list(moments.values())).all())

    def _write(self, flag: _Flag, event: Atomic, lane: int, old: int | None) -> None:
        operand = event.operand
        change = operand and operand.bits.ndim == 1 and (event.operation, int(operand.bits[lane]))
        if not change or change != flag.change:
            flag.change, flag.alike, flag.earlier = change, {}, flag.earlier | flag.alike
        flag.is_settled &= self._follows(lane, flag.earlier)
        flag.is_updated |= event.operation not in ("store", "xchg")
        flag.alike[lane] = self._now
        flag.values.append((lane, self._now, old))

    def _poll(self, state: State, event: Atomic, poll: Poll) -> None:
        leaves, after = leaving(state, poll, event.seen) & state.mask, event.update(event.seen)
        if (leaves & ~(leaving(state, poll, after) & (event.update(after).bits == after.bits))).any():
            raise self._doubt(poll)  # Such as a lock, which the first to come takes from the others.
        for lane, cell, old in self._olds(state, event):
            flag = self._flags[cell, event.size]
            flag.polls.add(id(poll.read))
            if old != after.bits[lane]:
                flag.is_marked = True
                flag.values += [] if leaves[lane] else [(lane, self._now, old)]
            if leaves[lane]:
                flag.earlier[lane] = self._now
        for cell in np.unique(event.cells[leaves]).tolist():
            self._check_earlier_values(
                state, event, poll, self._flags[cell, event.size], leaves & (event.cells == cell)
            )
        for lane in np.flatnonzero(leaves).tolist():
            self._read(lane, int(event.cells[lane]), event.ordering)

    def _check_earlier_values(self, state: State, event: Atomic, poll: Poll, flag: _Flag, lanes: Array) -> None:
        """No value that these lanes might have read instead may end their loop."""
        may_read = np.zeros(state.count, bool)
        for writer, time, old in flag.values:
            state.check_time()
            may_read |= lanes & (self._known[:, writer] < time) & (state.lanes != writer)
            if not may_read.any():
                continue
            value = Lanes(np.full_like(event.seen.bits, old or 0))
            after = event.update(value)
            ends = leaving(state, poll, value) | leaving(state, poll, after) | (event.update(after).bits != after.bits)
            if old is None or (may_read & ends).any():
                raise self._doubt(poll)
            flag.is_marked |= bool((may_read & (after.bits != value.bits)).any())
