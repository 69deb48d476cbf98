"""Memory objects and the rules for reaching them.

Each object has a number, and a pointer's origin is that number times sixteen plus the address space
that the pointer is in. Number 0 is no object. Every lane's alloca is an object of its own.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from oracles.reference.cells import UNKNOWN
from oracles.reference.lanes import Array, Lanes, ones
from oracles.reference.stops import Blunder, Indeterminate, Undefined
from warpsmith import limits
from warpsmith.ir.layout import Layout
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import pointer as pointer_type

SPACE_BITS = 4
EVERYONE = -1
_WORD = 4
_COLUMNS = ("start", "size", "readable", "writable", "align", "space", "owner")


class Access(NamedTuple):
    """`size` bytes at each of `starts`, by the lane at the same index, since its `epochs`th barrier."""

    starts: Array
    size: int
    lanes: Array
    epochs: Array
    kind: str  # read, invariant or write; or `atomic` and the operation.
    step: Instruction


@cache
def _address_masks(layout: Layout) -> Array:
    return np.array([ones(min(layout.bits(pointer_type(space)), 64)) for space in range(1 << SPACE_BITS)], np.uint64)


class Memory:
    start: Array  # In `cells`.
    size: Array
    readable: Array  # Bytes that may be read: the size, or none when the object is dead.
    writable: Array
    align: Array
    space: Array
    owner: Array  # The lane of a local object, or the block of a shared one.

    def __init__(self, layout: Layout) -> None:
        self.address_masks = _address_masks(layout)  # By space: the bits that a pointer has.
        self.used = limits.VALUE_BYTES  # Lanes that are not running read from here.
        self.cells: Array = np.zeros(4 * self.used, np.uint64)
        self.count = 1
        self._set_table(np.zeros((len(_COLUMNS), 512), np.int64))
        self.align[0] = 1

    def _set_table(self, table: Array) -> None:
        self._table = table
        for name, column in zip(_COLUMNS, table, strict=True):
            setattr(self, name, column)

    def allocate(self, sizes: Array, align: int, space: int, owners: Array | int = EVERYONE) -> Array:
        """Makes an uninitialized object of each size, and gives their numbers."""
        first, self.count = self.count, self.count + len(sizes)
        ends = self.used + np.cumsum(sizes)
        if ends[-1] + self.count * 8 > limits.MEMORY_BYTES:
            raise Indeterminate(f"it needs more memory than the limit of {limits.MEMORY_BYTES >> 20} MiB")
        if ends[-1] > len(self.cells):
            self.cells = np.concatenate([self.cells[: self.used], np.empty(2 * ends[-1] - self.used, np.uint64)])
        if self.count > len(self.start):
            self._set_table(np.concatenate([self._table, np.zeros((len(_COLUMNS), self.count), np.int64)], axis=1))
        self.cells[self.used : ends[-1]] = UNKNOWN
        self.used = int(ends[-1])
        new = slice(first, self.count)
        self.start[new] = ends - sizes
        self.size[new] = self.readable[new] = self.writable[new] = sizes
        self.align[new], self.space[new], self.owner[new] = align, space, owners
        return np.arange(first, self.count)

    def allocate_one(self, size: int, align: int, space: int) -> int:
        return int(self.allocate(np.array([min(size, limits.MEMORY_BYTES)]), align, space)[0])

    def contents(self, number: int) -> Array:
        return self.cells[self.start[number] : self.start[number] + self.size[number]]

    def revoke(self, numbers: Array | int) -> None:
        self.readable[numbers] = self.writable[numbers] = 0

    def in_bounds(self, pointer: Lanes, slack: int = 0) -> Array:
        """Where a pointer is inside its object, or with a slack of 1 just past its end."""
        if pointer.origin is None:
            return np.zeros(pointer.bits.shape, bool)
        room = (self.size[pointer.origin >> SPACE_BITS] + slack).view(np.uint64)
        inside: Array = (pointer.origin != 0) & (pointer.bits < room)
        return inside

    def numeric(self, value: Lanes) -> Lanes:
        """An address as a plain number, of which only the bits below its object's alignment are known."""
        if value.origin is None:
            return value
        high = np.where(value.origin != 0, -self.align[value.origin >> SPACE_BITS], 0).view(np.uint64)
        high &= self.address_masks[value.origin & ones(SPACE_BITS)]
        return Lanes(value.bits, high if value.unknown is None else high | value.unknown, value.poison)

    def locate(self, pointer: Lanes, mask: Array, size: int | Array, align: int, space: int, write: bool) -> Array:
        """The index in `cells` of each running lane's access, after checking that it is defined."""
        origin = np.zeros(len(mask), np.int64) if pointer.origin is None else pointer.origin
        numbers, offsets = origin >> SPACE_BITS, pointer.bits.view(np.int64)
        room = (self.writable if write else self.readable)[numbers] - size
        wrong = (offsets < 0) | (offsets > room) | (origin & ones(SPACE_BITS) != space)
        if align > 1:
            wrong |= (offsets | self.align[numbers]) & align - 1 != 0
        if pointer.poison is not None:
            wrong |= pointer.poison
        wrong &= mask
        if wrong.any():
            raise self._complaint(pointer, origin, wrong, size, align, space, write)
        starts: Array = (self.start[numbers] + offsets) * mask
        return starts

    def _complaint(
        self, pointer: Lanes, origin: Array, wrong: Array, sizes: int | Array, align: int, space: int, write: bool
    ) -> Exception:
        lane = int(wrong.argmax())
        number, offset = int(origin[lane]) >> SPACE_BITS, int(pointer.bits.view(np.int64)[lane])
        size = int(np.broadcast_to(sizes, wrong.shape)[lane])
        access = f"thread {lane} {'writes' if write else 'reads'} {size} byte{'s' * (size != 1)}"
        if pointer.poison is not None and pointer.poison[lane]:
            return Blunder(f"{access} through a poison pointer", wrong)
        if not number and pointer.unknown is not None and pointer.unknown[lane]:
            return Indeterminate(f"{access} through a pointer whose value is not fixed", wrong)
        if not number:
            return Blunder(f"{access} through {'a pointer to no object' if offset else 'a null pointer'}", wrong)
        if origin[lane] & ones(SPACE_BITS) != space:
            return Indeterminate(f"{access} through an address from another address space", wrong)
        if not 0 <= offset <= self.size[number] - size:
            kind = Undefined if -size < offset < self.size[number] + _WORD else Blunder
            return kind(f"{access} at offset {offset} of an object of {self.size[number]} bytes", wrong)
        if (offset | self.align[number]) & align - 1:
            return Undefined(f"{access} at an address that need not be aligned to {align}", wrong)
        return Undefined(f"{access} in an object that is {'read-only' if self.readable[number] else 'dead'}", wrong)
