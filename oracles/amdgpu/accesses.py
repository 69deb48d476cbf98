"""Loads and stores. A load happens at once, but its registers may not be used before a wait."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oracles.amdgpu import operands
from oracles.amdgpu.addressing import ADDRESS_OPERANDS, ignore_caching, lds_at, locator
from oracles.amdgpu.decoding import INSTRUCTIONS, Access, Instruction, Locate, Part, Run
from oracles.amdgpu.integer_forms import extended
from oracles.amdgpu.memory import LOAD, STORE
from oracles.amdgpu.operands import signed
from oracles.amdgpu.registers import BOTH, HIGH, LOW
from oracles.amdgpu.wave import LDS_ACCESSES, SCALAR_LOADS, VECTOR_LOADS, WORD, Wave
from oracles.emulation.ieee import Words
from oracles.emulation.stops import Unsupported

row = INSTRUCTIONS.row
_SIZES = {
    **dict.fromkeys(("byte", "ubyte", "sbyte", "b8", "u8", "i8"), 1),
    **dict.fromkeys(("short", "ushort", "sshort", "b16", "u16", "i16"), 2),
    **{name: 4 * words for words in (1, 2, 3, 4, 8, 16) for name in (f"b{32 * words}", f"dwordx{words}")},
    "dword": 4,
}
_SIGNED = "sbyte", "sshort", "i8", "i16"
SEGMENT = f"({'|'.join(ADDRESS_OPERANDS)})"
_DATA = rf"(_d16|_d16_hi|)_({'|'.join(_SIZES)})(_d16|_d16_hi|)"  # RDNA moved the mark for a half to the front.
Filler = Callable[[Wave, list[Words]], None]  # It gets each register's words, for the lanes that are on.
Issue = Callable[[Wave, list[Part], int], None]


class _Data(NamedTuple):
    size: int
    is_signed: bool
    halves: int  # Of its register.

    @staticmethod
    def named(name: str, half: str) -> _Data:
        return _Data(_SIZES[name], name in _SIGNED, {"": BOTH, "_d16": LOW, "_d16_hi": HIGH}[half])


def loaded_into(one: Instruction, text: str, halves: int = BOTH) -> tuple[int, Filler]:
    """The set of a load's registers, and what fills them."""
    registers = one.registers(text, is_vector=True)
    halves = {"": halves, ".l": LOW, ".h": HIGH}[registers.half]
    one.writes.append((text, "u32"))
    start = 16 * (halves == HIGH)
    kept = 0 if halves == BOTH or one.processor.generation == 9 else 0xFFFF_0000 >> start  # ECC makes gfx9 zero it.

    def fill(wave: Wave, values: list[Words]) -> None:
        for at, words in enumerate(values, registers.first):
            new = wave.vgprs[at] = wave.vgprs[at].copy()
            new[wave.lanes] = words if halves == BOTH else new[wave.lanes] & kept | (words & 0xFFFF) << start

    return registers.bits(halves), fill


def issuer(one: Instruction, segment: str, returns: bool) -> Issue:
    """Enters an access in the queues that count it. From gfx11 on, stores have their own, which no register needs."""
    counts_as_load = returns or one.processor.generation == 9

    def issue(wave: Wave, parts: list[Part], registers: int) -> None:
        if segment in ("ds", "flat"):
            is_from_lds = segment == "ds" or any(part.memory is wave.lds for part in parts)
            is_from_elsewhere = any(part.memory is not wave.lds for part in parts)
            if segment == "flat" and counts_as_load:
                wave.issue(VECTOR_LOADS, registers * is_from_elsewhere, is_flat=True)
            wave.issue(LDS_ACCESSES, registers * is_from_lds, is_flat=segment == "flat")
        elif counts_as_load:
            wave.issue(VECTOR_LOADS, registers)

    return issue


def _gather(wave: Wave, parts: list[Part], size: int) -> list[Words]:
    values = []
    for start in range(0, size, 4):
        words = np.zeros(len(wave.lanes), np.int64)
        for memory, which, positions in parts:
            words[which] = memory.numbers[min(size, 4)][positions + start]
        values.append(words)
    return values


def _loading(one: Instruction, segment: str, target: str, data: _Data, *locators: Locate) -> Run:
    (registers, fill), issue = loaded_into(one, target, data.halves), issuer(one, segment, returns=True)
    if one.registers(target, is_vector=True).length != -(-data.size // 4) * len(locators):
        raise Unsupported(f"the operand {target} has another size than its instruction takes")

    one.accesses += [Access(locate, data.size, LOAD) for locate in locators]

    def run(wave: Wave) -> None:
        parts: list[Part] = []
        if len(wave.lanes):
            values = []
            for locate in locators:
                parts = locate(wave, data.size, LOAD)
                values += _gather(wave, parts, data.size)
            fill(wave, [extended(values[0], 8 * data.size) & WORD] if data.is_signed else values)
        issue(wave, parts, registers)

    return run


def _storing(one: Instruction, segment: str, data: _Data, *pairs: tuple[str, Locate]) -> Run:
    issue, size, stores = issuer(one, segment, returns=False), data.size, []
    for source, locate in pairs:
        registers = one.registers(source, is_vector=True)
        if registers.length != -(-size // 4):
            raise Unsupported(f"the operand {source} has another size than its instruction takes")
        is_high = data.halves == HIGH or registers.half == ".h"
        one.note(one.reads, source, "u32", HIGH if is_high else LOW if size < 4 else BOTH)
        stores.append((locate, registers.first, 16 * is_high))
        one.accesses.append(Access(locate, size, STORE))

    def run(wave: Wave) -> None:
        for locate, first, shift in stores if len(wave.lanes) else ():
            for memory, which, positions in locate(wave, size, STORE):
                for start in range(0, size, 4):
                    words = wave.vgprs[first + start // 4][wave.lanes][which]
                    memory.numbers[min(size, 4)][positions + start] = words >> shift
        issue(wave, [], 0)

    return run


@row(rf"{SEGMENT}_load{_DATA}")
def _load(one: Instruction, segment: str, before: str, name: str, after: str) -> Run:
    target, *address = one.take(1 + ADDRESS_OPERANDS[segment])
    return _loading(one, segment, target, _Data.named(name, before or after), locator(one, segment, address))


@row(rf"{SEGMENT}_store{_DATA}")
def _store(one: Instruction, segment: str, before: str, name: str, after: str) -> Run:
    address = list(one.take(1 + ADDRESS_OPERANDS[segment]))
    source = address.pop(0 if segment == "buffer" else 1)
    return _storing(one, segment, _Data.named(name, before or after), (source, locator(one, segment, address)))


@row(r"ds_(load|store)2(st64|)_(b32|b64)")
def _two_places(one: Instruction, kind: str, strided: str, name: str) -> Run:
    data = _Data.named(name, "")
    texts, unit = one.take(2 if kind == LOAD else 3), data.size * (64 if strided else 1)
    locators = [lds_at(one, texts[kind == LOAD], unit * one.number(f"offset{at}")) for at in range(2)]
    if kind == LOAD:
        return _loading(one, "ds", texts[0], data, *locators)
    return _storing(one, "ds", data, *zip(texts[1:], locators, strict=True))


@row(rf"s_load_({'|'.join(_SIZES)})")
def _load_scalars(one: Instruction, name: str) -> Run:
    """It ignores the address bits below its size, or below a word."""
    (target, pointer, added), size, offset = one.take(3), _SIZES[name], one.number("offset")
    registers, code = one.registers(target, is_vector=False), {1: "B", 2: "H"}.get(size, f"{size // 4}I")
    if registers.length != -(-size // 4):
        raise Unsupported(f"the operand {target} has another size than its instruction takes")
    ignore_caching(one)
    one.writes.append((target, "u32"))
    one.note(one.address, pointer, "u64")
    base, more, unpack = (
        operands.scalar_reader(pointer, "u64"),
        operands.scalar_reader("0", "u32"),
        struct.Struct(f"<{code}"),
    )
    if one.note(one.address, added, "u32"):
        more = operands.scalar_reader(added, "u32")
    else:
        offset += operands.integer(added)

    def position(wave: Wave) -> int:
        return wave.device.memory.locate_one(base(wave) + more(wave) + offset & -min(size, 4) & (1 << 64) - 1, size)

    def locate(wave: Wave, size: int, kind: str) -> list[Part]:
        return [Part(wave.device.memory, slice(None), np.array([position(wave)]))]

    one.accesses.append(Access(locate, size, LOAD))

    def run(wave: Wave) -> None:
        words = unpack.unpack_from(wave.device.scalar_cache.bytes.data, position(wave))
        wave.sgprs[registers.first : registers.first + len(words)] = (
            [signed(words[0], 8 * size) & WORD] if name in _SIGNED else words
        )
        wave.issue(SCALAR_LOADS, registers.bits())

    return run


@row(r"buffer_(?:wbinvl1(?:_vol)?|wbl2|invl2|inv|gl[01]_inv)|global_(?:inv|wb|wbinv)")
def _cache_control(one: Instruction) -> Run:
    """It only takes its place in a queue."""
    ignore_caching(one)
    issue = issuer(one, "global", returns=one.name == "global_inv")
    return lambda wave: issue(wave, [], 0)
