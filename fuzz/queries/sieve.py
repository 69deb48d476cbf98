"""Rules out most of many queries at once, by the operations and result types that a kernel lacks."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Generic, TypeVar

from fuzz.queries.elements import Index
from fuzz.queries.patterns import Pattern
from fuzz.queries.query import Query
from fuzz.queries.type_patterns import TypePattern
from warpsmith.ir.layout import Layout
from warpsmith.ir.types import Type

T = TypeVar("T")
_MOST_KINDS = 1 << 15


class Sieve(Generic[T]):
    """Each line of each query has a bit, which an element sets if it has that line's operation and result type."""

    def __init__(self, shapes: Sequence[tuple[Query | Pattern, T]]) -> None:
        lines = [shape.lines if isinstance(shape, Query) else () for shape, _ in shapes]
        self._bits = {line: 1 << at for at, line in enumerate({line for own in lines for line in own})}
        self._needs = [(sum(map(self._bits.__getitem__, own)), pair) for own, pair in zip(lines, shapes, strict=True)]
        self._masks: dict[Layout, dict[tuple[str, str], int]] = {}
        self._lines_for = cache(self._bits_by_type)

    def possible(self, index: Index) -> list[tuple[Query | Pattern, T]]:
        """Every shape that matches is among these."""
        masks, present = self._masks.setdefault(index.layout, {}), 0
        if len(masks) > _MOST_KINDS:
            masks.clear()
        for kind, type_ in index.kinds.items():
            if (mask := masks.get(kind)) is None:
                mask = masks[kind] = self._mask(kind[0], type_, index.layout)
            present |= mask
        return [pair for needed, pair in self._needs if needed & present == needed]

    def _bits_by_type(self, op: str) -> list[tuple[TypePattern | None, int]]:
        """The bits of the lines with an operation, for each result type that they ask for."""
        found: dict[TypePattern | None, int] = {}
        for line, bit in self._bits.items():
            if line.has_operation(op):
                found[line.type] = found.get(line.type, 0) | bit
        return list(found.items())

    def _mask(self, op: str, type_: Type, layout: Layout) -> int:
        return sum(bits for pattern, bits in self._lines_for(op) if not pattern or pattern.matches(type_, layout))
