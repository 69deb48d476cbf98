"""Instructions that move values between lanes, or between registers that they name indirectly."""

from __future__ import annotations

import re

import numpy as np

from oracles.amdgpu.accesses import loaded_into
from oracles.amdgpu.decoding import INSTRUCTIONS, Instruction, Run
from oracles.amdgpu.operands import integer
from oracles.amdgpu.registers import AGPR, M0, Registers
from oracles.amdgpu.wave import LDS_ACCESSES, WORD, Wave
from oracles.emulation.ieee import Words
from oracles.emulation.stops import Unsupported

row = INSTRUCTIONS.row


@row(r"v_readfirstlane_b32")
def _read_first(one: Instruction) -> Run:
    target, source = one.take(2)
    read, write = one.vector(source), one.scalar_result(target)
    return lambda wave: write(wave, int(read(wave)[wave.lanes[0] if len(wave.lanes) else 0]))


@row(r"v_readlane_b32")
def _read_lane(one: Instruction) -> Run:
    target, source, which = one.take(3)
    read, lane, write = one.vector(source), one.scalar(which), one.scalar_result(target)
    return lambda wave: write(wave, int(read(wave)[lane(wave) % wave.size]))


@row(r"v_writelane_b32")
def _write_lane(one: Instruction) -> Run:
    target, source, which = one.take(3)
    read, lane, index = one.scalar(source), one.scalar(which), one.registers(target, is_vector=True).first
    one.note(one.writes, target, "u32")

    def run(wave: Wave) -> None:
        words = wave.vgprs[index] = wave.vgprs[index].copy()
        words[lane(wave) % wave.size] = read(wave)

    return run


@row(r"v_swap_b(16|32)")
def _swap(one: Instruction, width: str) -> Run:
    mask = (1 << int(width)) - 1
    places = [(one.vector(text), one.vector_result(text), 16 * text.endswith(".h")) for text in one.take(2)]

    def run(wave: Wave) -> None:
        values = [read(wave) >> start & mask for read, _, start in places]
        for (read, write, start), value in zip(places, reversed(values), strict=True):
            write(wave, read(wave) & ~(mask << start) | value << start)

    return run


@row(r"v_permlane(x?)16(_var|)_b32")
def _permute_rows(one: Instruction, crosses: str, per_lane: str) -> Run:
    target, source, *selectors = one.take(3 if per_lane else 4)
    read, write, lane = one.vector(source), one.vector_result(target), np.arange(one.processor.lanes)
    low, high = one.vector(selectors[0]), one.vector(selectors[-1])
    reads_inactive, reads_zero = map(bool, one.numbers("op_sel", 2))
    rows = (lane ^ 16 if crosses else lane) & ~15

    def run(wave: Wave) -> None:
        sources = rows | (low(wave) if per_lane else (low(wave) | high(wave) << 32) >> 4 * (lane % 16)) & 15
        is_valid, values = wave.active[sources] | reads_inactive, read(wave)[sources]
        wave.active = wave.active & (is_valid | reads_zero)
        write(wave, np.where(is_valid, values, 0))
        wave.follow_exec()

    return run


@row(r"v_permlane64_b32")
def _swap_halves(one: Instruction) -> Run:
    target, source = one.take(2)
    read, write = one.vector(source), one.vector_result(target)
    return lambda wave: write(wave, np.roll(read(wave), 32)) if wave.size == 64 else None


def _swizzled(pattern: str, lane: Words) -> Words:
    """The lane that each lane reads."""
    if not (match := re.fullmatch(r'swizzle\((\w+),"?([^"]*)"?\)', pattern)):
        bits = integer(pattern)
        if bits >> 15:
            raise Unsupported("that mode of ds_swizzle_b32 is not implemented")
        return lane & ~31 | ((lane & bits | bits >> 5) ^ bits >> 10) & 31
    if match[1] == "BITMASK_PERM":
        kept, ones, flips = (
            int("".join(str(int(c in chars)) for c in match[2][:5]) or "0", 2) for chars in ("pi", "1", "i")
        )
        return lane & ~31 | (lane & kept | ones) ^ flips
    numbers = [integer(text) % 64 for text in match[2].split(",")]
    match match[1], numbers:
        case "QUAD_PERM", [_, _, _, _]:
            places: Words = np.resize(numbers, len(lane))
            return lane & ~3 | places & 3
        case "SWAP", [size]:
            return lane ^ size & 31
        case "REVERSE", [size]:
            return lane ^ size - 1 & 31
        case "BROADCAST", [size, place]:
            return lane & ~(size - 1 & 31) | place & 31
    raise Unsupported("that mode of ds_swizzle_b32 is not implemented")


@row(r"ds_swizzle_b32")
def _swizzle(one: Instruction) -> Run:
    target, source = one.take(2)
    sources = _swizzled(one.modifiers.pop("offset", "0"), np.arange(one.processor.lanes))
    read, (registers, write) = one.vector(source), loaded_into(one, target)

    def run(wave: Wave) -> None:
        write(wave, [(read(wave) * wave.active)[sources[wave.lanes]]])
        wave.issue(LDS_ACCESSES, registers)

    return run


@row(r"ds_(b?)permute_b32")
def _permute(one: Instruction, backward: str) -> Run:
    """A lane that is off gives zero. From gfx11 on, a wave of 64 lanes does it in two halves."""
    target, address, source = one.take(3)
    where, read, (registers, write) = one.vector(address), one.vector(source), loaded_into(one, target)
    offset, span = one.number("offset"), 64 if one.processor.generation == 9 else 32

    def run(wave: Wave) -> None:
        others = wave.lanes & -span | (where(wave)[wave.lanes] + offset >> 2) % span
        values = read(wave) * wave.active
        if backward:
            write(wave, [values[others]])
        else:
            received = np.zeros_like(values)
            received[others] = values[wave.lanes]
            write(wave, [received[wave.lanes]])
        wave.issue(LDS_ACCESSES, registers)

    return run


@row(r"v_movrel([sd])_b32")
def move_relative(one: Instruction, indexed: str, mask: int = WORD) -> Run:
    """M0 indexes the source or the result. A source beyond the wave's registers is v0, and such a result is dropped."""
    target, source = one.take(2)
    base = one.registers(source if indexed == "s" else target, is_vector=True).first
    one.note(one.reads, "m0", "u32")

    def index(wave: Wave) -> int | None:
        at = base + (wave.sgprs[M0] & mask) & WORD
        return at if at < AGPR and not Registers(True, at).bits() & wave.undeclared else None

    if indexed == "s":
        write = one.vector_result(target)
        return lambda wave: write(wave, wave.vgprs[index(wave) or 0])
    read = one.vector(source)

    def scatter(wave: Wave) -> None:
        if (at := index(wave)) is not None:
            wave.vgprs[at] = np.where(wave.active, read(wave), wave.vgprs[at])

    return scatter
