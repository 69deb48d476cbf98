"""From the operands of a memory instruction to the bytes that each lane reaches."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oracles.amdgpu import operands
from oracles.amdgpu.decoding import Instruction, Locate, Part
from oracles.amdgpu.memory import PRIVATE_APERTURE, SHARED_APERTURE
from oracles.amdgpu.operands import Reader
from oracles.amdgpu.registers import FLAT_SCRATCH
from oracles.amdgpu.wave import WORD, Wave
from oracles.emulation.ieee import Words
from oracles.emulation.stops import Fault, Unsupported

SCRATCH_DESCRIPTOR = 0x8000_0000, WORD, 0x00E0_0000  # After its base: swizzled, unbounded, and with the lane added.
_ADDS_LANE = 1 << 23
_CACHING = "glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "th", "scope"
_ALL = slice(None)


def _reader(one: Instruction, text: str, type_: str) -> Reader:
    one.note(one.address, text, type_)
    return operands.reader("0" if text == "off" else text, type_)


def _in_scratch(wave: Wave, which: Words | slice, addresses: Words, size: int, kind: str) -> Part:
    return Part(wave.scratch, which, wave.scratch.locate(addresses & WORD, wave.lanes[which], size, kind))


def _check_flat_scratch(wave: Wave) -> None:
    if wave.scratch_base and wave.sgprs[FLAT_SCRATCH] | wave.sgprs[FLAT_SCRATCH + 1] << 32 != wave.scratch_base:
        raise Fault("it uses flat scratch without setting it up")


def _global(one: Instruction, vector: str, scalar: str) -> Locate:
    offset = one.number("offset")
    first, base = _reader(one, vector, "u64" if scalar == "off" else "u32"), _reader(one, scalar, "u64")

    def locate(wave: Wave, size: int, kind: str) -> list[Part]:
        memory = wave.device.memory
        return [Part(memory, _ALL, memory.locate((first(wave) + base(wave))[wave.lanes] + offset, size, kind))]

    return locate


def _scratch(one: Instruction, vector: str, scalar: str) -> Locate:
    first, base, offset = _reader(one, vector, "u32"), _reader(one, scalar, "u32"), one.number("offset")

    def locate(wave: Wave, size: int, kind: str) -> list[Part]:
        _check_flat_scratch(wave)
        return [_in_scratch(wave, _ALL, (first(wave) + base(wave))[wave.lanes] + offset, size, kind)]

    return locate


def _flat(one: Instruction, vector: str) -> Locate:
    read, offset = _reader(one, vector, "u64"), one.number("offset")

    def locate(wave: Wave, size: int, kind: str) -> list[Part]:
        """The aperture is chosen before the offset is added."""
        bases, parts = read(wave)[wave.lanes], []
        apertures, addresses, memory = bases >> 32, bases + offset, wave.device.memory
        is_shared, is_private = apertures == SHARED_APERTURE, apertures == PRIVATE_APERTURE
        if is_shared.any():
            parts.append(Part(wave.lds, is_shared, wave.lds.locate(addresses[is_shared] & WORD, size, kind)))
        if is_private.any():
            _check_flat_scratch(wave)
            parts.append(_in_scratch(wave, is_private, addresses[is_private], size, kind))
        if (is_global := ~(is_shared | is_private)).any():
            parts.append(Part(memory, is_global, memory.locate(addresses[is_global], size, kind)))
        return parts

    return locate


def _buffer(one: Instruction, vector: str, descriptor: str, scalar: str) -> Locate:
    """For scratch, and for raw buffers. Lanes past the end of one are in no part: they read zero and store nothing."""
    first, offset = one.registers(descriptor, is_vector=False).first, one.number("offset")
    one.note(one.address, descriptor, "u32")
    if one.flag("offen") == (vector == "off"):
        raise Unsupported(f"{one.mnemonic} is not implemented with an index")
    own, common = _reader(one, vector, "u32"), _reader(one, scalar, "u32")

    def locate(wave: Wave, size: int, kind: str) -> list[Part]:
        low, high, length, flags = wave.sgprs[first : first + 4]
        base, offsets = (low | (high & 0xFFFF) << 32) + int(common(wave)[0]), own(wave)[wave.lanes] + offset & WORD
        if flags & _ADDS_LANE:  # The lanes' words are interleaved, so the base moves a whole wave's worth for each.
            return [_in_scratch(wave, _ALL, offsets + ((base - wave.scratch_base) & WORD) // wave.size, size, kind)]
        if high >> 16:
            raise Unsupported("buffers with a stride are not implemented")
        is_inside, memory = offsets + size <= length, wave.device.memory
        if np.any((offsets < length) & ~is_inside):
            raise Unsupported("an access across the end of a buffer's range is not implemented")
        return [Part(memory, is_inside, memory.locate(offsets[is_inside] + base, size, kind))]

    return locate


def lds_at(one: Instruction, vector: str, offset: int) -> Locate:
    read = _reader(one, vector, "u32")

    def locate(wave: Wave, size: int, kind: str) -> list[Part]:
        return [Part(wave.lds, _ALL, wave.lds.locate(read(wave)[wave.lanes] + offset & WORD, size, kind))]

    return locate


# For each segment, how many operands make the address.
ADDRESS_OPERANDS = {"ds": 1, "flat": 1, "global": 2, "scratch": 2, "buffer": 3}


def ignore_caching(one: Instruction) -> None:
    """Every access goes straight to memory."""
    for name in _CACHING:
        one.flag(name)


def locator(one: Instruction, segment: str, texts: list[str]) -> Locate:
    ignore_caching(one)
    if segment == "ds":
        return lds_at(one, texts[0], one.number("offset"))
    builders: dict[str, Callable[..., Locate]] = {
        "flat": _flat,
        "global": _global,
        "scratch": _scratch,
        "buffer": _buffer,
    }
    return builders[segment](one, *texts)
