"""The state spaces, and the checks on every access.

Each variable and buffer gets a slot of the 32-bit address range to itself, with nothing mapped around
it. Each space is a window of the generic space at a base of its own, so a missing `cvta` faults. An
object is aligned as declared and no better, so a false assumption faults too.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from oracles.ptx.forms import Words
from oracles.ptx.stops import Fault, Unsupported
from warpsmith import limits
from warpsmith.case import Launch

WINDOWS = {"global": 0, "shared": 0x7A << 40, "local": 0x7B << 40, "const": 0x7C << 40, "param": 0x7D << 40}
_GLOBAL_BASE = 0x7F << 40
_SLOT_BITS = 20
_SLOTS = 1 << 32 - _SLOT_BITS
_NOWHERE = 1 << 62
_SLACK = 64  # Bytes after each object, for an aligned load that overlaps it or the next.
_MOST_BYTES = 8 * limits.MEMORY_BYTES


class Region(NamedTuple):
    space: str
    address: int  # In its own space.
    size: int
    start: int  # Of the first copy in `Memory.bytes`. Shared memory has a copy per block, and local one per thread.
    stride: int


class Memory:
    def __init__(self, launch: Launch) -> None:
        self._copies = {"shared": launch.grid, "local": launch.threads}
        self._lanes = np.arange(launch.threads)
        self._blocks = self._lanes // launch.block
        self._slots = [Region("", _NOWHERE, 0, 0, 0)]
        self._used = _SLACK

    def reserve(self, space: str, size: int, align: int) -> Region:
        lead = align if align < 1 << _SLOT_BITS else 0
        address = (len(self._slots) << _SLOT_BITS) + lead + _GLOBAL_BASE * (space == "global")
        stride = -(-(size + _SLACK) // _SLACK) * _SLACK
        region = Region(space, address, size, self._used, stride if space in self._copies else 0)
        self._used += stride * self._copies.get(space, 1)
        if self._used > _MOST_BYTES or len(self._slots) >= _SLOTS - 256:
            raise Unsupported(f"it needs more than the limit of {_MOST_BYTES >> 20} MiB, or too many variables")
        self._slots += [region] * ((lead + size >> _SLOT_BITS) + 1)
        return region

    def seal(self, junk: int) -> None:
        """Ends the reserving."""
        self.bytes: Words = np.full(self._used, junk & 0xFF, np.uint8)
        slots = [*self._slots, self._slots[0]]
        self._sizes, self._starts = np.array([(slot.size, slot.start) for slot in slots]).T
        self._lane_strides, self._block_strides = np.array(
            [[slot.stride * (slot.space == space) for slot in slots] for space in ("local", "shared")]
        )
        self.spaces = np.array([slot.space for slot in slots])
        self._read_only = np.array([slot.space in ("const", "param") for slot in slots])
        self._bases = {
            space: np.array([slot.address if slot.space == space else _NOWHERE for slot in slots]) for space in WINDOWS
        }
        self._bases[""] = np.array([slot.address + WINDOWS.get(slot.space, 0) for slot in slots])

    def contents(self, region: Region) -> Words:
        return self.bytes[region.start : region.start + region.size]

    def slots_of(self, addresses: Words) -> Words:
        answer: Words = np.minimum(addresses.view(np.int64) >> _SLOT_BITS & _SLOTS - 1, len(self._slots))
        return answer

    def locate(self, addresses: Words, lanes: Words, space: str, size: int, kind: str, stack: Words) -> Words:
        """Indices in `bytes` for the threads `lanes`, whose stack pointers are `stack`.

        A load or an atomic need only overlap an object, because LLVM widens them up to their alignment.
        """
        slots, signed = self.slots_of(addresses), addresses.view(np.int64)
        offsets = signed - self._bases[space][slots]
        least = size if kind == "store" else 1  # Bytes that must be inside.
        wrong = (offsets < least - size) | (offsets > self._sizes[slots] - least)
        if size > 1:
            wrong |= signed & size - 1 != 0
        if kind != "load":
            wrong |= self._read_only[slots]
        indices: Words = self._starts[slots] + offsets
        if space in ("", "local"):
            strides = self._lane_strides[slots]
            wrong |= (strides != 0) & ((signed & 0xFFFFFFFF < stack[lanes].view(np.int64)) | (kind == "atomic"))
            indices += strides * lanes
        if space in ("", "shared"):
            indices += self._block_strides[slots] * self._blocks[lanes]
        if wrong.any():
            at = int(wrong.argmax())
            raise Fault(self._cause(int(addresses[at]), int(slots[at]), space, size, kind))
        return indices

    def _cause(self, address: int, slot: int, space: str, size: int, kind: str) -> str:
        actual = str(self.spaces[slot])
        if actual and not 0 <= address - int(self._bases[space][slot]) + (1 << _SLOT_BITS) < 1 << 32:
            return f"{kind} in the wrong address space"
        if address & size - 1:
            return f"misaligned {kind}"
        if (kind != "load" and self._read_only[slot]) or (kind == "atomic" and actual == "local"):
            return f"{kind} in {actual} memory"
        return f"{kind} out of bounds"
