"""Keeps the failures that are slow to minimize from using up a timed run."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

_SHARE = 1 / 6  # Of the run so far.
_LIKELY_SECONDS = 60  # For the next one.
_MOST_WAITING = 50


class SlowFailures:
    """They are known by name, and only for this run. One is minimized at a time."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._origin, self._spent = clock, clock(), 0.0
        self._names: set[str] = set()
        self._begun: dict[str, float] = {}

    def put_off(self, name: str) -> None:
        self._names.add(name)

    def due(self, waiting: Sequence[str]) -> list[str]:
        quick = [name for name in waiting if name not in self._names]
        has_time = not self._begun and self._spent + _LIKELY_SECONDS <= _SHARE * (self._clock() - self._origin)
        return list(waiting) if has_time or len(waiting) - len(quick) > _MOST_WAITING else quick

    def begins(self, name: str) -> bool:
        """Whether it is a slow one."""
        if name in self._names:
            self._begun[name] = self._clock()
        return name in self._names

    def ends(self, name: str) -> None:
        if name in self._begun:
            self._spent += self._clock() - self._begun.pop(name)
            self._names.remove(name)
