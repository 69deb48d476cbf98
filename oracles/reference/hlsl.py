"""The intrinsics of HLSL's functions that have an exact result, for DirectX and for Vulkan."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oracles.reference import floats
from oracles.reference.integers import on_numbers
from oracles.reference.lanes import Array, Lanes, each, either, ones, signed, strict, unsigned, wrap
from oracles.reference.state import Semantics, State
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import FloatType, scalar, width


def _over_elements(result: Lanes, fold: Callable[..., Array], bits: int) -> Lanes:
    """One scalar from the elements of a vector."""
    vague, poison = (
        None if one is None else np.logical_or.reduce(np.atleast_2d(one)) for one in (result.vague, result.poison)
    )
    return Lanes(wrap(fold(np.atleast_2d(result.bits), axis=0), bits), None, poison).blurred(vague, ones(bits))


def _numbers(state: State, instruction: Instruction, value: Lanes) -> tuple[Array, Array | None]:
    """Those of an integer or a float, and where a device is free to read them otherwise."""
    type_ = instruction.operands[1].type
    if not isinstance(scalar(type_), FloatType):
        return signed(value.bits, width(type_)), None
    (own,) = floats.operands_of(state, instruction._replace(operands=instruction.operands[:2]), [value])
    is_tiny = (own.numbers != 0) & (abs(own.numbers) < floats.smallest_normal(floats.format_of(type_)))
    return own.numbers, either(own.opaque, np.isnan(own.numbers), is_tiny)


def _truth(fold: Callable[..., Array]) -> Semantics:
    def semantics(state: State, instruction: Instruction, value: Lanes) -> Lanes:
        numbers, is_open = _numbers(state, instruction, value)
        return _over_elements(strict(wrap(numbers != 0, 1), 1, [value]).blurred(is_open, 1), fold, 1)

    return semantics


def _sign(state: State, instruction: Instruction, value: Lanes) -> Lanes:
    numbers, is_open = _numbers(state, instruction, value)
    return strict(wrap((numbers > 0).astype(np.int64) - (numbers < 0), 32), 32, [value]).blurred(is_open, ones(32))


def _clamp(sign: str) -> Semantics:
    """With bounds that cross, SPIR-V's is undefined."""
    plain = on_numbers(sign, lambda bits, x, low, high: np.minimum(np.maximum(x, low), high))

    def semantics(state: State, instruction: Instruction, x: Lanes, low: Lanes, high: Lanes) -> Lanes:
        bits, read = width(instruction.type), signed if sign == "s" else unsigned
        result: Lanes = plain(state, instruction, x, low, high)
        return result.blurred((read(low.bits, bits) > read(high.bits, bits)).astype(bool), ones(bits))

    return semantics


def _on_reals(compute: Callable[..., Array], is_open: Callable[..., Array]) -> Semantics:
    """A device may flush subnormals, and do as it likes with a NaN and with the sign of a zero."""

    def semantics(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        operands, type_ = floats.operands_of(state, instruction, values), floats.format_of(instruction.type)
        numbers = [one.numbers for one in operands]
        result = compute(*numbers)
        is_odd = [~np.isfinite(one) | ((one != 0) & (abs(one) < floats.smallest_normal(type_))) for one in numbers]
        known = floats.result_of(state, instruction, result, operands).blurred(result == 0, type_.sign)
        return known.blurred(either(is_open(*numbers), *is_odd), ones(type_.bits))

    return semantics


def _dot(state: State, instruction: Instruction, a: Lanes, b: Lanes) -> Lanes:
    bits = width(instruction.type)
    return _over_elements(
        strict(wrap(unsigned(a.bits, bits) * unsigned(b.bits, bits), bits), bits, [a, b]), np.sum, bits
    )


def _dot_of_bytes(is_signed: bool) -> Semantics:
    def compute(total: int, a: int, b: int) -> int:
        left, right = (np.frombuffer(one.to_bytes(4, "little"), np.int8 if is_signed else np.uint8) for one in (a, b))
        return total + int(left.astype(int) @ right.astype(int))

    return on_numbers("u", lambda bits, *operands: each(compute, *operands))


def _highest(sign: str, is_from_the_top: bool) -> Semantics:
    def one(bits: int, number: int) -> int:
        place = (~number if number < 0 else number).bit_length() - 1
        return bits - 1 - place if is_from_the_top and place >= 0 else place

    return on_numbers(sign, lambda bits, x: each(lambda number: one(bits, int(number)), x))


def _split_double(state: State, instruction: Instruction, value: Lanes) -> tuple[Lanes, ...]:
    return tuple(strict(wrap(value.bits >> at, 32), 32, [value]) for at in (0, 32))


_OF_BOTH: dict[str, Semantics] = {
    "all": _truth(np.all),
    "any": _truth(np.any),
    "sign": _sign,
    "sclamp": _clamp("s"),
    "uclamp": _clamp("u"),
    "nclamp": _on_reals(lambda x, low, high: np.minimum(np.maximum(x, low), high), lambda x, low, high: low > high),
    "saturate": _on_reals(lambda x: np.clip(x, 0, 1), np.isnan),
    "step": _on_reals(lambda edge, x: (x >= edge).astype(float), lambda edge, x: np.isnan(x)),
    "frac": _on_reals(lambda x: x - np.floor(x), lambda x: (x < 0) & (x % 2**-10 != 0)),
    "sdot": _dot,
    "udot": _dot,
    "dot4add.i8packed": _dot_of_bytes(is_signed=True),
    "dot4add.u8packed": _dot_of_bytes(is_signed=False),
    "firstbitlow": on_numbers("u", lambda bits, x: each(lambda one: (int(one) & -int(one)).bit_length() - 1, x)),
    "isnan": floats.is_in(floats.NAN),
    "isinf": floats.is_in(floats.INFINITE),
}
INTRINSICS: dict[str, Semantics] = {
    **{f"llvm.{prefix}.{name}": semantics for prefix in ("dx", "spv") for name, semantics in _OF_BOTH.items()},
    # Each counts as its target's instruction does, and clang makes up the difference.
    **{
        f"llvm.{prefix}.firstbit{sign}high": _highest(sign, prefix == "dx") for prefix in ("dx", "spv") for sign in "su"
    },
    **{f"llvm.dx.{sign}mad": on_numbers("u", lambda bits, a, b, c: a * b + c) for sign in "iu"},
    "llvm.dx.asdouble": on_numbers("u", lambda bits, low, high: high << 32 | low),
    "llvm.dx.splitdouble": _split_double,
}
