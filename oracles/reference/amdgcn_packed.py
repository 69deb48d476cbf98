"""The AMDGPU intrinsics that compute on the parts of words, from their descriptions in the ISA manuals."""

from __future__ import annotations

from collections.abc import Callable

from oracles.reference import selection
from oracles.reference.integers import on_numbers
from oracles.reference.lanes import Lanes, each, ones
from oracles.reference.state import Semantics, State
from warpsmith.ir.model import Instruction, Local
from warpsmith.ir.types import I32, Type, VectorType, width


def _recast(state: State, value: Lanes, source: Type, type_: Type) -> Lanes:
    answer: Lanes = selection.INSTRUCTIONS["bitcast"](state, Instruction("bitcast", type_, (Local(source, ""),)), value)
    return answer


def _on_words(compute: Callable[..., int]) -> Semantics:
    """A vector is taken and given as one word."""
    plain = on_numbers("u", lambda bits, *words: each(compute, *words))

    def semantics(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        pairs = zip(instruction.operands[1:], values, strict=True)
        words = [
            _recast(state, value, one.type, I32) if isinstance(one.type, VectorType) else value for one, value in pairs
        ]
        like = instruction._replace(type=I32, operands=(instruction.operands[0], Local(I32, "")))
        return _recast(state, plain(state, like, *words), I32, instruction.type)

    return semantics


def _parts(word: int, bits: int, is_signed: bool = False) -> list[int]:
    parts = [word >> start & ones(bits) for start in range(0, 32, bits)]
    return [part - (part >> bits - 1 << bits) * is_signed for part in parts]


def _joined(parts: list[int], bits: int) -> int:
    return sum((part & ones(bits)) << at * bits for at, part in enumerate(parts))


def _clamped(number: int, bits: int, is_signed: bool) -> int:
    least = -(1 << bits - 1) * is_signed
    return min(max(number, least), least + ones(bits))


def _distance(a: int, b: int, bits: int, skips_zeros: bool = False) -> int:
    return sum(abs(x - y) for x, y in zip(_parts(a, bits), _parts(b, bits), strict=True) if y or not skips_zeros)


def _dot(bits: int, a: int, b: int, c: int, clamps: int, signs: tuple[int, int, bool]) -> int:
    products = (x * y for x, y in zip(_parts(a, bits, bool(signs[0])), _parts(b, bits, bool(signs[1])), strict=True))
    total = sum(products) + _parts(c, 32, signs[2])[0]
    return _clamped(total, 32, signs[2]) if clamps else total


def _dots() -> dict[str, Semantics]:
    def plain(bits: int, is_signed: bool) -> Semantics:
        return _on_words(lambda a, b, c, clamps: _dot(bits, a, b, c, clamps, (is_signed, is_signed, is_signed)))

    def mixed(bits: int) -> Semantics:
        return _on_words(lambda first, a, second, b, c, clamps: _dot(bits, a, b, c, clamps, (first, second, True)))

    table = {f"{sign}dot{32 // bits}": plain(bits, sign == "s") for sign in "su" for bits in (16, 8, 4)}
    return table | {f"sudot{32 // bits}": mixed(bits) for bits in (8, 4)}


def _averaged(a: int, b: int, c: int) -> int:
    return _joined([x + y + z % 2 >> 1 for x, y, z in zip(*(_parts(one, 8) for one in (a, b, c)), strict=True)], 8)


def _leading_sign_bits(word: int) -> int:
    rest = (word ^ ones(32) * (word >> 31)).bit_length()
    return 32 - rest if rest else -1


def _packing(is_signed: bool) -> Semantics:
    return _on_words(
        lambda *words: _joined([_clamped(_parts(one, 32, is_signed)[0], 16, is_signed) for one in words], 16)
    )


def _by_truth_table(state: State, instruction: Instruction, *operands: Lanes) -> Lanes:
    def compute(a: int, b: int, c: int, table: int) -> int:
        rows = ((a >> at & 1) << 2 | (b >> at & 1) << 1 | c >> at & 1 for at in range(width(instruction.type)))
        return _joined([table >> row for row in rows], 1)

    result: Lanes = on_numbers("u", lambda bits, *words: each(compute, *words))(state, instruction, *operands)
    return result


ON_NUMBERS: dict[str, Semantics] = {
    "sad.u8": _on_words(lambda a, b, c: _distance(a, b, 8) + c),
    "sad.hi.u8": _on_words(lambda a, b, c: (_distance(a, b, 8) << 16) + c),
    "sad.u16": _on_words(lambda a, b, c: _distance(a, b, 16) + c),
    "msad.u8": _on_words(lambda a, b, c: _distance(a, b, 8, skips_zeros=True) + c),
    "lerp": _on_words(_averaged),
    "sffbh": _on_words(_leading_sign_bits),
    "cvt.pk": _packing(is_signed=True),  # Its `.i16` reads as a type.
    "cvt.pk.u16": _packing(is_signed=False),
    "bitop3": _by_truth_table,
    **_dots(),
}
