"""Atomic instructions, which serve one lane after another."""

from __future__ import annotations

import operator
from collections.abc import Callable

import numpy as np

from oracles.amdgpu.accesses import SEGMENT, issuer, loaded_into
from oracles.amdgpu.addressing import ADDRESS_OPERANDS, locator
from oracles.amdgpu.decoding import INSTRUCTIONS, Access, Instruction, Part, Run
from oracles.amdgpu.float_forms import extreme
from oracles.amdgpu.floats import F32, FORMATS
from oracles.amdgpu.memory import ATOMIC
from oracles.amdgpu.operands import signed
from oracles.amdgpu.wave import WORD, Wave
from oracles.emulation import ieee
from oracles.emulation.stops import Fault, Unsupported
from oracles.symptom import Kind

row = INSTRUCTIONS.row
Update = Callable[..., int]  # From the bits in memory and those of the operands.
_ON_BITS: dict[str, Update] = {
    "swap": lambda old, new: new,
    "cmpswap": lambda old, new, expected: new if old == expected else old,
    "cmpst": lambda old, expected, new: new if old == expected else old,
    "mskor": lambda old, mask, bits: old & ~mask | bits,
    "add": operator.add,
    "sub": operator.sub,
    "rsub": lambda old, operand: operand - old,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "min": min,
    "max": max,
    "inc": lambda old, limit: 0 if old >= limit else old + 1,
    "dec": lambda old, limit: limit if old == 0 or old > limit else old - 1,
    "cond_sub": lambda old, operand: old - operand if old >= operand else old,
    "sub_clamp": lambda old, operand: max(old - operand, 0),
}
_SYNONYMS = {"storexchg": "swap", "cmpstore": "cmpswap", "csub": "sub_clamp"}
_NAME = f"([su]?)({'|'.join([*_ON_BITS, *_SYNONYMS, 'pk_add'])})(?:_num)?"
_TYPE = "(?:_([biuf]32|[biuf]64|b?f16|x2))?"


def _on_integers(name: str, is_signed: bool, width: int) -> Update:
    update = _ON_BITS[name]
    return (lambda *bits: update(*[signed(one, width) for one in bits])) if is_signed else update


def _added_in_pairs(type_: str) -> Update:
    def update(*words: int) -> int:
        old, operand = (ieee.unpack(np.array([word & 0xFFFF, word >> 16], np.uint64), type_) for word in words)
        low, high = ieee.pack(ieee.fused(old, np.ones(2), operand, type_, "rn"), type_).tolist()
        return int(low | high << 16)

    return update


def _on_floats(name: str, type_: str, mode: int) -> Update:
    if name == "pk_add":
        return _added_in_pairs(type_)
    format_ = FORMATS[type_]

    def update(*words: int) -> int:
        bits = np.array(words, np.uint64).view(np.int64)
        bits = bits if mode & format_.keeps_inputs else format_.flushed(bits)
        if name != "add":
            return int(extreme(format_, f"{name}_num", bits[:1], bits[1:])[0])
        total = format_.bits(format_.numbers(bits[:1]) + format_.numbers(bits[1:]))
        return int((total if mode & 2 * format_.keeps_inputs else format_.flushed(total))[0])

    return update


def _atomic(one: Instruction, segment: str, sign: str, name: str, type_: str, texts: list[str], target: str) -> Run:
    """`texts` has the operands of the address, and then those of the data."""
    name, count = _SYNONYMS.get(name, name), ADDRESS_OPERANDS[segment]
    width, is_float = 64 if type_.endswith(("64", "x2")) else 32, "f" in type_
    locate, issue, size = locator(one, segment, texts[:count]), issuer(one, segment, bool(target)), width // 8
    data = []
    for text in texts[count:]:
        data += [each.first for each in one.registers(text, is_vector=True).each()]
        one.note(one.reads, text, "u32")
    if (len(data) * 4 != size * (2 if name in ("cmpswap", "cmpst", "mskor") else 1)) or (
        (name not in ("add", "min", "max", "pk_add") if is_float else name == "pk_add")
        or (name == "pk_add") != type_.endswith("16")
    ):
        raise Unsupported(f"{one.mnemonic} is not implemented")
    registers, fill = loaded_into(one, target) if target else (0, None)
    one.accesses.append(Access(locate, size, ATOMIC))
    # LDS follows MODE. Elsewhere a sum of floats is flushed before gfx12, and nothing else is.
    flushes = (name, type_) == ("add", "f32") and one.processor.generation < 12
    elsewhere, is_disputed = ~(3 * F32.keeps_inputs * flushes), flushes and one.processor.name != "gfx90a"

    def serve(wave: Wave, part: Part) -> list[int]:
        mode, cells = wave.mode if part.memory is wave.lds else elsewhere, part.memory.numbers[size]
        update = _on_floats(name, type_, mode) if is_float else _on_integers(name, "i" in type_ or sign == "s", width)
        words = np.array([wave.vgprs[at][wave.lanes][part.which] for at in data], np.uint32).T.copy()
        rows, olds = list(zip(part.positions.tolist(), words.view(f"<u{size}").tolist(), strict=True)), []
        for position, operands in rows[:: -1 if wave.device.way else 1]:
            olds.append(int(cells[position]))
            cells[position] = new = update(olds[-1], *operands) % (1 << width)
            if is_disputed and mode == elsewhere and new != _on_floats(name, type_, ~0)(olds[-1], *operands):
                raise Unsupported(f"AMD's guides say that {one.mnemonic} flushes subnormals, and LLVM that it does not")
        return olds[:: -1 if wave.device.way else 1]

    def run(wave: Wave) -> None:
        parts = locate(wave, size, ATOMIC) if len(wave.lanes) else []
        olds = np.zeros(len(wave.lanes), np.uint64)
        for part in parts:
            if (part.positions % size).any():
                raise Fault("an atomic access is misaligned", Kind.MISALIGNED)
            olds[part.which] = serve(wave, part)
        if fill:
            fill(wave, [(olds >> start & WORD).astype(np.int64) for start in range(0, width, 32)])
        issue(wave, parts, registers)

    return run


@row(rf"ds_{_NAME}(_rtn|){_TYPE}")
def _in_lds(one: Instruction, sign: str, name: str, returns: str, type_: str) -> Run:
    texts = one.take(2, 3, 4)
    return _atomic(one, "ds", sign, name, type_, texts[bool(returns) :], texts[0] if returns else "")


@row(rf"{SEGMENT}_atomic_{_NAME}{_TYPE}")
def _in_memory(one: Instruction, segment: str, sign: str, name: str, type_: str) -> Run:
    count = ADDRESS_OPERANDS[segment] + 1
    if segment == "buffer":  # It returns the old value in its first registers of data.
        source, *address = one.take(count)
        returns = "glc" in one.modifiers or "sc0" in one.modifiers or "RETURN" in one.modifiers.get("th", "")
        return _atomic(one, segment, sign, name, type_, [*address, source], source if returns else "")
    *targets, vector, source = one.take(count, count + 1)[: -1 if segment == "global" else None]
    address = [vector, one.operands[-1]] if segment == "global" else [vector]
    return _atomic(one, segment, sign, name, type_, [*address, source], "".join(targets))
