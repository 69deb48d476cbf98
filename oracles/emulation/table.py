"""Finds an instruction's semantics by its name."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Generic, TypeVar

T = TypeVar("T")


class Table(Generic[T]):
    """In a row's pattern, which must match a whole name, a dot is a dot."""

    def __init__(self, rows: Mapping[str, Callable[..., T]] | None = None) -> None:
        self._rows: list[tuple[re.Pattern[str], Callable[..., T]]] = []
        for pattern, build in (rows or {}).items():
            self.row(pattern)(build)

    def row(self, pattern: str) -> Callable[[Callable[..., T]], Callable[..., T]]:
        """Registers a builder, which gets the pattern's groups, with "" for one that did not match."""

        def register(build: Callable[..., T]) -> Callable[..., T]:
            self._rows.append((re.compile(pattern.replace(".", r"\.")), build))
            return build

        return register

    def patterns(self) -> list[str]:
        return [pattern.pattern for pattern, _ in self._rows]

    def matches(self, name: str) -> Iterator[tuple[Callable[..., T], tuple[str, ...]]]:
        return ((build, match.groups("")) for pattern, build in self._rows if (match := pattern.fullmatch(name)))

    def find(self, name: str) -> tuple[Callable[..., T], tuple[str, ...]] | None:
        return next(self.matches(name), None)

    def build(self, name: str) -> T | None:
        """What the first row for the name builds."""
        return next((build(*groups) for build, groups in self.matches(name)), None)
