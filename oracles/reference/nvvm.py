"""The NVVM intrinsics that compute an exact result from their operands alone. Those on integers are here."""

from __future__ import annotations

import itertools
from collections.abc import Callable

from oracles.reference import integers, nvvm_conversions, nvvm_floats
from oracles.reference.integers import on_numbers
from oracles.reference.lanes import Array, Lanes, each, either, ones
from oracles.reference.nvvm_conversions import INTEGER_SUFFIXES
from oracles.reference.state import Semantics, State
from warpsmith.ir.model import Instruction

# For each selector, the bytes of a prmt mode's result, highest first.
_PERMUTATIONS = {
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
    "rc8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ecl": (0x3210, 0x3211, 0x3222, 0x3333),
    "ecr": (0x0000, 0x1110, 0x2210, 0x3210),
    "rc16": (0x1010, 0x3232, 0x1010, 0x3232),
}


def _scalar(compute: Callable[..., int], sign: str = "u") -> Semantics:
    return on_numbers(sign, lambda bits, *numbers: each(compute, *numbers))


def _field(number: int, start: int, bits: int, sign: str) -> int:
    value = number >> start & ones(bits)
    return value - (value >> bits - 1 << bits) if sign == "s" and bits else value


def _permute(low: int, high: int, selector: int) -> int:
    result = 0
    for index in range(4):
        nibble = selector >> 4 * index & 15
        byte = (high << 32 | low) >> 8 * (nibble & 7) & 0xFF
        result |= ((byte >> 7) * 0xFF if nibble & 8 else byte) << 8 * index
    return result


def _permute_by(table: tuple[int, ...]) -> Semantics:
    return _scalar(lambda *words: _permute(words[0], words[1] if len(words) > 2 else 0, table[words[-1] & 3]))


def _dot(a_sign: str, b_sign: str, a_bits: int) -> Semantics:
    def compute(a: int, b: int, *rest: int) -> int:
        b >>= 16 * rest[0] if a_bits == 16 else 0  # idp2a's extra operand picks the high half.
        pairs = ((_field(a, i * a_bits, a_bits, a_sign), _field(b, i * 8, 8, b_sign)) for i in range(32 // a_bits))
        return rest[-1] + sum(x * y for x, y in pairs)

    return _scalar(compute)


def _leading_one(sign: str) -> Semantics:
    def one(bits: int, number: int, as_shift: int) -> int:
        position = (~number if number < 0 else number).bit_length() - 1
        return bits - 1 - position if as_shift and position >= 0 else position

    return on_numbers(sign, lambda bits, x, as_shift: each(lambda *pair: one(bits, *pair), x, as_shift))


def _limited(mode: str, amount: int) -> int:
    return min(amount, 32) if mode == "clamp" else amount % 32


def _nth_set_bit(mask: int, base: int, offset: int) -> int:
    way = range(base % 32, 32) if offset > 0 else range(base % 32, -1, -1) if offset else [base % 32]
    found = [position for position in way if mask >> position & 1][max(abs(offset), 1) - 1 :]
    return found[0] if found else -1


def _find_nth(state: State, instruction: Instruction, mask: Lanes, base: Lanes, offset: Lanes) -> Lanes:
    result: Lanes = _scalar(_nth_set_bit, "s")(state, instruction, mask, base, offset)
    return result.blurred(either(base.bits > 31, offset.bits == 1 << 31), ones(32))


def _integers() -> dict[str, Semantics]:
    table = {
        "prmt": _scalar(_permute),
        "fns": _find_nth,
        "mul24.i": _scalar(lambda a, b: _field(a, 0, 24, "s") * _field(b, 0, 24, "s")),
        "mul24.ui": _scalar(lambda a, b: _field(a, 0, 24, "u") * _field(b, 0, 24, "u")),
        "lohi.i2d": on_numbers("u", lambda bits, low, high: high << 32 | low),
        "fshl.clamp": _scalar(lambda high, low, n: (high << 32 | low) << min(n, 32) >> 32),
        "fshr.clamp": _scalar(lambda high, low, n: (high << 32 | low) >> min(n, 32)),
        **{f"prmt.{mode}": _permute_by(selectors) for mode, selectors in _PERMUTATIONS.items()},
        **{f"flo.{sign}": _leading_one(sign) for sign in "us"},
    }
    for suffix, sign in INTEGER_SUFFIXES.items():
        table[f"mulhi.{suffix}"] = on_numbers(sign, lambda bits, a, b: a * b >> bits)
        table[f"sad.{suffix}"] = on_numbers(sign, lambda bits, a, b, c: abs(a - b) + c)
    for first, second in itertools.product("us", repeat=2):
        table[f"idp4a.{first}.{second}"] = _dot(first, second, 8)
        table[f"idp2a.{first}.{second}"] = _dot(first, second, 16)
    for mode in ("clamp", "wrap"):
        table[f"bmsk.{mode}"] = _scalar(lambda start, n, mode=mode: ones(_limited(mode, n)) << _limited(mode, start))
        table[f"zext.{mode}"] = _scalar(lambda a, n, mode=mode: _field(a, 0, _limited(mode, n), "u"))
        table[f"sext.{mode}"] = _scalar(lambda a, n, mode=mode: _field(a, 0, _limited(mode, n), "s"))
    return table


def _rotated(bits: int, x: Array, amount: Array) -> Array:
    answer: Array = x << amount % bits | x >> -amount % bits
    return answer


def _upgraded() -> dict[str, Semantics]:
    """Those that LLVM now rewrites as it reads them."""
    table = {
        **dict.fromkeys(("brev32", "brev64"), integers.INTRINSICS["llvm.bitreverse"]),
        **dict.fromkeys(("rotate.b32", "rotate.b64"), on_numbers("u", _rotated)),
        "rotate.right.b64": on_numbers("u", lambda bits, x, amount: _rotated(bits, x, -amount)),
        "swap.lo.hi.b64": on_numbers("u", lambda bits, x: x << 32 | x >> 32),
        **{f"bitcast.{name}": lambda state, instruction, value: value for name in ("f2i", "i2f", "d2ll", "ll2d")},
    }
    for suffix in ("i", "ll"):
        table[f"abs.{suffix}"] = on_numbers("s", lambda bits, x: abs(x))
        table[f"clz.{suffix}"] = on_numbers("u", lambda bits, x: bits - each(int.bit_length, x))
        table[f"popc.{suffix}"] = integers.INTRINSICS["llvm.ctpop"]
    for end, (suffix, sign) in itertools.product(("min", "max"), INTEGER_SUFFIXES.items()):
        table[f"{end}.{suffix}"] = integers.INTRINSICS[f"llvm.{sign}{end}"]
    return table


_TABLE = _integers() | _upgraded() | nvvm_floats.ARITHMETIC | nvvm_conversions.CONVERSIONS
INTRINSICS = {f"llvm.nvvm.{name}": semantics for name, semantics in _TABLE.items()} | {
    "llvm.convert.to.fp16": _TABLE["f2h.rn"],
    "llvm.convert.from.fp16": _TABLE["h2f"],
}
