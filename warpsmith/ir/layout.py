"""Sizes, alignments and field offsets under a `target datalayout`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from warpsmith.ir.types import (
    ArrayType,
    FloatType,
    HandleType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
    members,
)

# The LangRef's defaults, which a datalayout string overrides entry by entry.
_DEFAULTS = "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128"
_MOST_EMPTY_ELEMENTS = 1 << 16


class Unsized(Exception):
    """A type whose size the model does not know."""


def round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def common_alignment(alignment: int, offset: int) -> int:
    """The alignment of an address that is `offset` bytes from one aligned to `alignment`."""
    return min(alignment, offset & -offset) if offset else alignment


class Layout:
    def __init__(self, text: str) -> None:
        self.text = text
        self._alignments: dict[tuple[str, int], int] = {}
        self._pointer_bits: dict[int, int] = {}
        for entry in f"{_DEFAULTS}-{text}".split("-"):
            kind, (first, *rest) = entry[0], entry[1:].split(":")
            if kind == "p":
                self._pointer_bits[int(first.lstrip("eu") or 0)] = int(rest[0])
            elif kind in "ifv" and first.isdigit():
                self._alignments[kind, int(first)] = int(rest[0]) // 8
        self._vectors_align_as_elements = "ve" in text.split("-")
        self.align = lru_cache(4096)(self._align)
        self.size = lru_cache(4096)(self._size)
        self.store_size = lru_cache(4096)(self._store_size)
        self.offsets = lru_cache(4096)(self._offsets)

    def bits(self, type_: Type) -> int:
        """Bits in a scalar, a handle or a vector, whose elements are packed with no padding."""
        if isinstance(type_, (IntType, FloatType)):
            return type_.bits
        if isinstance(type_, PointerType):
            return self._pointer_bits.get(type_.space, self._pointer_bits[0])
        if isinstance(type_, HandleType):
            return self._pointer_bits[0]
        if isinstance(type_, VectorType):
            return type_.count * self.bits(type_.element)
        raise Unsized(f"the type {type_}")

    def leaves(self, type_: Type, offset: int = 0) -> Iterator[tuple[int, Type]]:
        """The offset and type of each scalar or vector inside a type."""
        if isinstance(type_, ArrayType | StructType):
            for start, inner in zip(self.offsets(type_), members(type_), strict=True):
                yield from self.leaves(inner, offset + start)
        else:
            yield offset, type_

    def _store_size(self, type_: Type) -> int:
        if isinstance(type_, ArrayType):
            return type_.count * self.size(type_.element)
        if isinstance(type_, StructType):
            end = self.offsets(type_)[-1] + self.size(type_.fields[-1]) if type_.fields else 0
            return round_up(end, self.align(type_))
        return (self.bits(type_) + 7) // 8

    def _size(self, type_: Type) -> int:
        return round_up(self.store_size(type_), self.align(type_))

    def _align(self, type_: Type) -> int:
        if isinstance(type_, ArrayType):
            return self.align(type_.element)
        if isinstance(type_, StructType):
            return 1 if type_.packed else max(map(self.align, type_.fields), default=1)
        bits = self.bits(type_)
        if isinstance(type_, IntType):
            # An unlisted width takes the next wider entry, or else the widest.
            listed = sorted(size for kind, size in self._alignments if kind == "i")
            return self._alignments["i", next((size for size in listed if size >= bits), listed[-1])]
        if isinstance(type_, VectorType) and self._vectors_align_as_elements:
            return self._alignments.get(("v", bits)) or self.align(type_.element)
        natural = 1 << ((bits + 7) // 8 - 1).bit_length()
        return self._alignments.get(("v" if isinstance(type_, VectorType) else "f", bits), natural)

    def _offsets(self, type_: Type) -> Sequence[int]:
        if isinstance(type_, ArrayType | VectorType):  # It may have far too many elements to list.
            if stride := self.size(type_.element):
                return range(0, type_.count * stride, stride)
            if type_.count > _MOST_EMPTY_ELEMENTS:
                raise Unsized(f"the type {type_}")
        packed = isinstance(type_, StructType) and type_.packed
        offsets, end = [], 0
        for inner in members(type_):
            offsets.append(end if packed else round_up(end, self.align(inner)))
            end = offsets[-1] + self.size(inner)
        return tuple(offsets)


@cache
def layout_for(text: str) -> Layout:
    return Layout(text)
