"""The state spaces, and the checks on every access.

Each variable and buffer gets a slot of the 32-bit address range to itself, with nothing mapped around
it. Each space is a window of the generic space at a base of its own, so a missing `cvta` faults. An
object is aligned as declared and no better, so a false assumption faults too.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from oracles.emulation.stops import Fault, Unsupported
from oracles.ptx.forms import Words
from oracles.symptom import Kind
from warpsmith import limits
from warpsmith.case import Launch

WINDOWS = {"global": 0, "shared": 0x7A << 40, "local": 0x7B << 40, "const": 0x7C << 40, "param": 0x7D << 40}
CLUSTER = "cluster"  # In the place of a space. Bits 32 to 39 of a shared address may name a block, counted from 1.
BLOCK_BITS = 0xFF << 32
_GLOBAL_BASE = 0x7F << 40
_SLOT_BITS = 20
_SLOTS = 1 << 32 - _SLOT_BITS
_NOWHERE = 1 << 62
_READ_ONLY = ("const", "param")
_SLACK = 64  # Bytes after each object, for an aligned load that overlaps it or the next.
UNITS = {size: np.dtype(f"<u{size}") for size in (1, 2, 4, 8)}


class Region(NamedTuple):
    space: str
    address: int  # In its own space.
    size: int
    start: int  # Of the first copy in `Memory.bytes`. Shared memory has a copy per block, and local one per thread.
    stride: int

    def base_in(self, space: str) -> int:
        """Its address in a space, or with none the generic one."""
        if not space:
            return self.address + WINDOWS.get(self.space, 0)
        return self.address if self.space == space else _NOWHERE


class Reach(NamedTuple):
    """Where a register's addresses lead, worked out once for all the accesses at constant offsets from it."""

    indices: Words  # In `Memory.bytes`.
    least: int  # Every thread's access is inside the object if it lies between these two offsets.
    most: int
    low_bits: int  # Of all the addresses.
    is_read_only: bool

    def allows(self, offset: int, size: int, kind: str) -> bool:
        is_permitted = kind == "load" or (kind == "store" and not self.is_read_only)
        return is_permitted and self.least <= offset <= self.most - size and not (self.low_bits | offset) & size - 1


NO_REACH = Reach(np.zeros(0, np.int64), 0, 0, 0, True)


def words_at_each_byte(data: Words) -> dict[int, Words]:
    """By size, a view of some bytes whose item `i` is the word that starts at byte `i`."""
    return {size: np.ndarray(len(data) - size + 1, unit, data, strides=(1,)) for size, unit in UNITS.items()}


class _Table:
    """The slots as columns, for threads that go to different objects."""

    def __init__(self, slots: list[Region]) -> None:
        self.sizes, self.starts = np.array([(slot.size, slot.start) for slot in slots]).T
        self.lane_strides, self.block_strides = np.array(
            [[slot.stride if slot.space == space else 0 for slot in slots] for space in ("local", "shared")]
        )
        self.spaces = np.array([slot.space for slot in slots])
        self.read_only = np.array([slot.space in _READ_ONLY for slot in slots])
        self.bases = {space: np.array([slot.base_in(space) for slot in slots]) for space in ("", *WINDOWS)}


class Memory:
    def __init__(self, launch: Launch) -> None:
        self._copies = {"shared": launch.grid, "local": launch.threads}
        self._lanes = np.arange(launch.threads)
        self._blocks = self._lanes // launch.block
        self._slots = [Region("", _NOWHERE, 0, 0, 0)]
        self._used = _SLACK
        self.is_distributed = False  # Some address names a block.

    def reserve(self, space: str, size: int, align: int) -> Region:
        lead = align if align < 1 << _SLOT_BITS else 0
        address = (len(self._slots) << _SLOT_BITS) + lead + (_GLOBAL_BASE if space == "global" else 0)
        stride = -(-(size + _SLACK) // _SLACK) * _SLACK
        region = Region(space, address, size, self._used, stride if space in self._copies else 0)
        self._used += stride * self._copies.get(space, 1)
        if self._used > limits.EMULATOR_MEMORY_BYTES:
            raise Unsupported(f"it needs more memory than the limit of {limits.EMULATOR_MEMORY_BYTES >> 20} MiB")
        if len(self._slots) >= limits.EMULATOR_VARIABLES:
            raise Unsupported(f"it has more variables than the limit of {limits.EMULATOR_VARIABLES}")
        self._slots += [region] * ((lead + size >> _SLOT_BITS) + 1)
        return region

    def seal(self, junk: int) -> None:
        """Ends the reserving."""
        self.bytes: Words = np.full(self._used, junk & 0xFF, np.uint8)
        self.words = words_at_each_byte(self.bytes)

    @cached_property
    def table(self) -> _Table:
        return _Table([*self._slots, self._slots[0]])

    def contents(self, region: Region) -> Words:
        return self.bytes[region.start : region.start + region.size]

    def copies(self, region: Region) -> Words:
        """A view with a row for each block's copy, or each thread's, or the only one."""
        shape = self._copies.get(region.space, 1), region.size
        return np.ndarray(shape, np.uint8, self.bytes, region.start, (region.stride, 1))

    def spans(self, size: int) -> Words:
        """A view whose row `i` is the `size` bytes from byte `i` on."""
        return np.ndarray((len(self.bytes) - size + 1, size), np.uint8, self.bytes, strides=(1, 1))

    def slots_of(self, addresses: Words) -> Words:
        answer: Words = np.minimum(addresses.view(np.int64) >> _SLOT_BITS & _SLOTS - 1, len(self._slots))
        return answer

    def region_at(self, address: int) -> Region:
        """The object whose slot has an address, in whatever space. It has no space if there is none."""
        slot = address >> _SLOT_BITS & _SLOTS - 1
        return self._slots[slot if slot < len(self._slots) else 0]

    def reach(self, addresses: Words, lanes: Words, space: str, stack: Words) -> Reach:
        """The accesses that are surely valid, if the threads `lanes` all point near one object.

        An access that the result does not allow may still be valid: `locate` decides.
        """
        low, high = addresses.item(addresses.argmin()), addresses.item(addresses.argmax())  # Quicker than min().
        slot = low >> _SLOT_BITS & _SLOTS - 1
        if slot >= len(self._slots) or high >= _NOWHERE:
            return NO_REACH
        region, signed = self._slots[slot], addresses.view(np.int64)
        base = region.base_in("shared" if space == CLUSTER else space)
        indices, least = signed + (region.start - base), base - low
        if region.space == "local":
            indices += region.stride * lanes
            below = stack[lanes].view(np.int64) - signed
            least = max(least, below.item(below.argmax()) + base - region.address)
        elif region.space == "shared":
            indices += region.stride * self._blocks[lanes]
        low_bits = low if low == high else int(np.bitwise_or.reduce(signed))
        return Reach(indices, least, base + region.size - high, low_bits, region.space in _READ_ONLY)

    def locate(self, addresses: Words, lanes: Words, space: str, size: int, kind: str, stack: Words) -> Words:
        """Indices in `bytes` for the threads `lanes`, whose stack pointers are `stack`.

        A load or an atomic need only overlap an object, because LLVM widens them up to their alignment.
        """
        table, slots, signed = self.table, self.slots_of(addresses), addresses.view(np.int64)
        blocks = self._blocks[lanes]
        if self.is_distributed and space in ("", CLUSTER):
            named = np.where(table.spaces[slots] == "shared", signed & BLOCK_BITS, 0)
            named = np.where(named >> 32 > self._copies["shared"], 0, named)
            signed, blocks = signed - named, np.where(named, (named >> 32) - 1, blocks)
        space = "shared" if space == CLUSTER else space
        offsets = signed - table.bases[space][slots]
        least = size if kind == "store" else 1  # Bytes that must be inside.
        wrong = (offsets < least - size) | (offsets > table.sizes[slots] - least)
        if size > 1:
            wrong |= signed & size - 1 != 0
        if kind != "load":
            wrong |= table.read_only[slots]
        indices: Words = table.starts[slots] + offsets
        if space in ("", "local"):
            strides = table.lane_strides[slots]
            wrong |= (strides != 0) & ((signed & 0xFFFFFFFF < stack[lanes].view(np.int64)) | (kind == "atomic"))
            indices += strides * lanes
        if space in ("", "shared"):
            indices += table.block_strides[slots] * blocks
        if wrong.any():
            at = int(wrong.argmax())
            raise self._fault(int(addresses[at]), int(slots[at]), space, size, kind)
        return indices

    def _fault(self, address: int, slot: int, space: str, size: int, kind: str) -> Fault:
        table = self.table
        actual = str(table.spaces[slot])
        if actual and not 0 <= address - int(table.bases[space][slot]) + (1 << _SLOT_BITS) < 1 << 32:
            return Fault(f"{kind} in the wrong address space", Kind.WRONG_SPACE)
        if address & size - 1:
            return Fault(f"misaligned {kind}", Kind.MISALIGNED)
        if (kind != "load" and table.read_only[slot]) or (kind == "atomic" and actual == "local"):
            return Fault(f"{kind} in {actual} memory")
        return Fault(f"{kind} out of bounds")
