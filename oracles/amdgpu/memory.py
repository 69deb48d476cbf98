"""Global memory, LDS and scratch. Each turns the addresses of an access into positions in its bytes, or faults."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from oracles.emulation.ieee import Words
from oracles.emulation.stops import Fault, Unsupported
from warpsmith import limits

SHARED_APERTURE, PRIVATE_APERTURE = 0x1_0000, 0x2_0000  # The high words of flat addresses.
LOAD, STORE, ATOMIC = "load", "store", "atomic"
_FIRST_SLOT = 0x7000  # Each object has 4 GiB of addresses to itself.
_LONGEST_ACCESS = 64
_READ_GRANULE = 16  # Reads are widened, and hardware serves them. They give junk, which matters only if it is used.
_MOST_SCRATCH = 128 << 10  # For each lane.


@lru_cache(2)
def _junk(way: int) -> Words:
    noise = np.random.default_rng(0).integers(0, 256, 4093, np.uint8)
    return ~noise if way else noise


def junk_bytes(count: int, way: int) -> Words:
    """What memory holds before it is written. The second way has the complement of the first."""
    return np.resize(_junk(way), count)


def _readable(size: int) -> int:
    return size + -size % _READ_GRANULE


def _overhang(size: int, kind: str) -> tuple[int, int]:
    """How far an access may reach before and after its object. An atomic on a byte works on the word around it."""
    return {LOAD: (3, size - 1), ATOMIC: (3, 3), STORE: (0, 0)}[kind]


class Bytes:
    """With a view of the number of each size that starts at each byte."""

    def __init__(self, data: Words) -> None:
        self.hold(data)

    def hold(self, data: Words) -> None:
        self.bytes = data
        self.numbers: dict[int, Words] = {
            size: np.ndarray(len(data) - size + 1, f"<u{size}", data, strides=(1,)) for size in (1, 2, 4, 8)
        }


@dataclass(frozen=True)
class Region:
    name: int | str  # The index of an argument, a variable's name after `@`, or a description.
    address: int
    size: int
    position: int
    is_writable: bool

    @property
    def end(self) -> int:
        return self.position + self.size


class Layout:
    """Where the objects in global memory lie. Each is as badly aligned as it may be, and a large one spans a carry."""

    def __init__(self) -> None:
        self.regions: list[Region] = []
        self.end = _READ_GRANULE

    def reserve(self, name: int | str, size: int, align: int, is_writable: bool = True) -> Region:
        if len(self.regions) >= limits.EMULATOR_VARIABLES or self.end + size > limits.EMULATOR_MEMORY_BYTES:
            raise Unsupported("its buffers and variables are more than the emulator's limit")
        if align > limits.MEMORY_BYTES:
            raise Unsupported("a variable's alignment is more than the emulator's limit")
        address = (_FIRST_SLOT + len(self.regions) << 32) - (size // 2 // align | 1) * align
        position = self.end + address % _READ_GRANULE  # Aligned as its address is.
        self.regions.append(Region(name, address, size, position, is_writable))
        self.end += _READ_GRANULE + _readable(size) + _LONGEST_ACCESS
        return self.regions[-1]

    def region_at(self, address: int) -> Region | None:
        slot = (address + (1 << 31) >> 32) - _FIRST_SLOT
        return self.regions[slot] if 0 <= slot < len(self.regions) else None


class Global(Bytes):
    def __init__(self, layout: Layout, way: int) -> None:
        super().__init__(junk_bytes(layout.end + _LONGEST_ACCESS, way))
        self.layout = layout
        rows = [(one.address, one.position, _readable(one.size), one.size * one.is_writable) for one in layout.regions]
        self._starts, self._positions, self._readable, self._writable = np.array(rows, np.int64).T

    def contents(self, region: Region) -> Words:
        return self.bytes[region.position : region.end]

    def locate(self, addresses: Words, size: int, kind: str) -> Words:
        slots = (addresses + ((1 << 31) - (_FIRST_SLOT << 32))) >> 32
        offsets = addresses - self._starts.take(slots, mode="clip")
        ends = (self._readable if kind == LOAD else self._writable).take(slots, mode="clip")
        before, after = _overhang(size, kind)
        is_outside = (offsets < -before) | (offsets > ends + (after - size))
        if is_outside.any():
            raise self._fault(int(addresses[is_outside][0]), kind)
        positions: Words = offsets + self._positions.take(slots, mode="clip")
        return positions

    def locate_one(self, address: int, size: int) -> int:
        """The same for a scalar load."""
        region = self.layout.region_at(address)
        if region is None or not -_overhang(size, LOAD)[0] <= address - region.address < _readable(region.size):
            raise self._fault(address, LOAD)
        return region.position + address - region.address

    def _fault(self, address: int, kind: str) -> Fault:
        region = self.layout.region_at(address)
        if region is None or abs(address - region.address) > limits.MEMORY_BYTES:
            return Fault(f"{kind} at an address that no object has")
        if not region.is_writable and kind != LOAD:
            return Fault(f"{kind} in read-only memory")
        return Fault(f"{kind} outside a buffer or a variable")


def _is_beyond(addresses: Words, size: int, kind: str, declared: int) -> bool:
    end = _readable(declared) if kind == LOAD else declared
    return bool(addresses.max() + size > end + _overhang(size, kind)[1])


class Lds(Bytes):
    """A block's own."""

    def __init__(self, size: int, way: int) -> None:
        super().__init__(junk_bytes(_readable(size) + _LONGEST_ACCESS, way))
        self.size = size

    def locate(self, addresses: Words, size: int, kind: str) -> Words:
        if _is_beyond(addresses, size, kind, self.size):
            raise Fault(f"{kind} beyond the LDS that the kernel declares")
        return addresses


class Scratch(Bytes):
    """A wave's own, with a row for each lane. A dynamic stack grows as it is used."""

    def __init__(self, size: int, is_dynamic: bool, lanes: int, way: int) -> None:
        if size > _MOST_SCRATCH:
            raise Unsupported(f"its stack is larger than the limit of {_MOST_SCRATCH} bytes")
        self._size, self._is_dynamic, self._lanes, self._way = size, is_dynamic, lanes, way
        self._row = _readable(size) + _LONGEST_ACCESS
        super().__init__(junk_bytes(lanes * self._row, way))

    def locate(self, addresses: Words, lanes: Words, size: int, kind: str) -> Words:
        if _is_beyond(addresses, size, kind, self._size):
            end = int(addresses.max()) + size
            if not self._is_dynamic or end > 1 << 24:
                raise Fault(f"{kind} beyond the scratch that the kernel declares")
            self._grow(end)
        positions: Words = addresses + lanes * self._row
        return positions

    def _grow(self, end: int) -> None:
        if end > _MOST_SCRATCH:
            raise Unsupported(f"its stack grows past the limit of {_MOST_SCRATCH} bytes")
        old, self._size = self.bytes.reshape(self._lanes, -1), _readable(2 * end)
        self._row = self._size + _LONGEST_ACCESS
        self.hold(junk_bytes(self._lanes * self._row, self._way))
        self.bytes.reshape(self._lanes, -1)[:, : old.shape[1]] = old
