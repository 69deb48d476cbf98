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
from oracles.reference.stops import AlwaysUndefined, Indeterminate, Misaligned, OverLimit, Undefined
from warpsmith import limits
from warpsmith.backends.targets import GENERIC
from warpsmith.ir.layout import Layout
from warpsmith.ir.types import pointer as pointer_type

SPACE_BITS = 4
SHORT_SHARED = 15  # In place of a space: the low 32 bits of a shared address, which PTX takes for the whole.
EVERYONE = -1
_WORD = 4
_MOST_REACHES = 256
_COLUMNS = ("start", "size", "readable", "writable", "align", "space", "owner", "is_byval", "is_save")


class _Reach(NamedTuple):
    """What a pointer allows in all lanes, worked out once for all the accesses at constant distances from it."""

    starts: Array
    space: int
    least: int  # The distances between which every lane stays inside its object.
    most: int
    low_bits: int  # Of all the offsets, and of the alignments of all the objects.


@cache
def _address_masks(layout: Layout) -> Array:
    widths = (32 if space == SHORT_SHARED else layout.bits(pointer_type(space)) for space in range(1 << SPACE_BITS))
    return np.array([ones(min(bits, 64)) for bits in widths], np.uint64)


class Memory:
    start: Array  # In `cells`.
    size: Array
    readable: Array  # Bytes that may be read: the size, or none when the object is dead.
    writable: Array
    align: Array
    space: Array
    owner: Array  # The lane of a local object, or the block of a shared one.
    is_byval: Array  # 1 for the copy of an argument that is passed by value.
    is_save: Array  # 1 for the empty object that `stacksave` points to.

    def __init__(self, layout: Layout, as_generic: tuple[int, ...] = ()) -> None:
        """An address in one of the spaces `as_generic` has the bits of its generic one. clang puns it so for HIP."""
        self._as_generic = as_generic
        self.address_masks = _address_masks(layout)  # By space: the bits that a pointer has.
        self.used = limits.VALUE_BYTES  # Lanes that are not running read from here.
        self.cells: Array = np.empty(16 * self.used, np.uint64)
        self.cells[: self.used] = 0
        self.count = 1
        self._set_table(np.zeros((len(_COLUMNS), 512), np.int64))
        self.align[0] = 1
        self._reaches: dict[tuple[Lanes, bool], _Reach | None] = {}  # For reading or for writing.

    def _set_table(self, table: Array) -> None:
        self._table = table
        for name, column in zip(_COLUMNS, table, strict=True):
            setattr(self, name, column)

    def allocate(self, sizes: Array, align: int, space: int, owners: Array | int = EVERYONE) -> Array:
        """Makes an uninitialized object of each size, and gives their numbers."""
        ends = self.used + sizes.cumsum()
        new = self._make_room(len(sizes), int(ends[-1]))
        self.start[new] = ends - sizes
        self.size[new] = self.readable[new] = self.writable[new] = sizes
        self.align[new], self.space[new], self.owner[new] = align, space, owners
        return np.arange(new.start, new.stop)

    def allocate_one(self, size: int, align: int, space: int) -> int:
        start, size = self.used, min(size, limits.MEMORY_BYTES)
        number: int = self._make_room(1, start + size).start
        self._table[:, number] = start, size, size, size, align, space, EVERYONE, 0, 0
        return number

    def _make_room(self, objects: int, end: int) -> slice:
        first, self.count = self.count, self.count + objects
        if end + self.count * 8 > limits.MEMORY_BYTES:
            raise OverLimit(f"it needs more memory than the limit of {limits.MEMORY_BYTES >> 20} MiB")
        if end > len(self.cells):
            old, self.cells = self.cells, np.empty(2 * end, np.uint64)
            self.cells[: self.used] = old[: self.used]
        if self.count > len(self.start):
            table = np.zeros((len(_COLUMNS), 2 * self.count), np.int64)
            table[:, :first] = self._table[:, :first]
            self._set_table(table)
        self.cells[self.used : end], self.used = UNKNOWN, end
        return slice(first, self.count)

    def contents(self, number: int) -> Array:
        return self.cells[self.start[number] : self.start[number] + self.size[number]]

    def spans(self, size: int) -> Array:
        """A view whose row `i` is the `size` cells from cell `i` on. It spares a block copy an index for each cell."""
        return np.ndarray((len(self.cells) - size + 1, size), np.uint64, self.cells, strides=(8, 8))

    def revoke(self, numbers: Array | int) -> None:
        self.readable[numbers] = self.writable[numbers] = 0
        self._reaches.clear()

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
        base, distance = pointer.base or (pointer, 0)
        if (base, write) not in self._reaches:
            if len(self._reaches) > _MOST_REACHES:  # A long loop makes new pointers without end.
                self._reaches.clear()
            self._reaches[base, write] = self._reach(base, write)
        if (reach := self._reaches[base, write]) and isinstance(size, int):
            is_inside = reach.space == space and reach.least <= distance <= reach.most - size
            if is_inside and not (reach.low_bits | distance) & align - 1:
                return reach.starts + distance if distance else reach.starts
        origin = np.zeros(len(mask), np.int64) if pointer.origin is None else pointer.origin
        numbers, offsets = origin >> SPACE_BITS, pointer.bits.view(np.int64)
        if space == GENERIC and self._as_generic:
            origin = np.where(np.isin(origin & ones(SPACE_BITS), self._as_generic), numbers << SPACE_BITS, origin)
        room = (self.writable if write else self.readable)[numbers] - size
        wrong = (offsets < 0) | (offsets > room) | (origin & ones(SPACE_BITS) != space)
        if align > 1:
            wrong |= (offsets | self.align[numbers]) & align - 1 != 0
        if pointer.poison is not None:
            wrong |= pointer.poison
        wrong &= mask
        if np.count_nonzero(wrong):
            raise self._complaint(pointer, origin, wrong, size, align, space, write)
        starts: Array = (self.start[numbers] + offsets) * mask
        return starts

    def _reach(self, pointer: Lanes, write: bool) -> _Reach | None:
        if pointer.origin is None or pointer.poison is not None:
            return None
        origin, offsets = pointer.origin, pointer.bits.view(np.int64)
        numbers, space = origin >> SPACE_BITS, origin.item(0) & ones(SPACE_BITS)
        room = (self.writable if write else self.readable)[numbers] - offsets
        lowest, most = offsets.item(offsets.argmin()), room.item(room.argmin())  # Quicker than min().
        if lowest < 0 or most <= 0 or np.count_nonzero((origin ^ space) & ones(SPACE_BITS)):
            return None
        low_bits = int(np.bitwise_or.reduce(offsets | self.align[numbers]))
        return _Reach(self.start[numbers] + offsets, space, -lowest, most, low_bits)

    def _complaint(
        self, pointer: Lanes, origin: Array, wrong: Array, sizes: int | Array, align: int, space: int, write: bool
    ) -> Exception:
        lane = int(wrong.argmax())
        number, offset = int(origin[lane]) >> SPACE_BITS, int(pointer.bits.view(np.int64)[lane])
        size = int(np.broadcast_to(sizes, wrong.shape)[lane])
        access = f"thread {lane} {'writes' if write else 'reads'} {size} {'byte' if size == 1 else 'bytes'}"
        if pointer.poison is not None and pointer.poison[lane]:
            return AlwaysUndefined(f"{access} through a poison pointer", wrong)
        if not number and pointer.unknown is not None and pointer.unknown[lane]:
            return Indeterminate(f"{access} through a pointer whose value is not fixed", wrong)
        if not number:
            through = "a pointer to no object" if offset else "a null pointer"
            return AlwaysUndefined(f"{access} through {through}", wrong)
        if origin[lane] & ones(SPACE_BITS) != space:
            return Indeterminate(f"{access} through an address from another address space", wrong)
        if not 0 <= offset <= self.size[number] - size:
            kind = Undefined if -size < offset < self.size[number] + _WORD else AlwaysUndefined
            return kind(f"{access} at offset {offset} of an object of {self.size[number]} bytes", wrong)
        if (offset | self.align[number]) & align - 1:
            kind = Misaligned if offset & min(align, self.align[number]) - 1 else Undefined
            return kind(f"{access} at an address that need not be aligned to {align}", wrong)
        return Undefined(f"{access} in an object that is {'read-only' if self.readable[number] else 'dead'}", wrong)
