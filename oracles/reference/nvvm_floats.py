"""NVVM's exact arithmetic on floats, with its rounding modes, flushing and clamping."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from oracles.reference import cells, floats, intervals, softfloat
from oracles.reference.lanes import Array, Lanes
from oracles.reference.state import Semantics, State
from warpsmith.ir.model import Instruction, Local
from warpsmith.ir.types import BFLOAT, DOUBLE, FloatType, IntType, Type, VectorType, scalar, width

_ROUNDED: dict[str, Callable[..., Array]] = {
    "add": softfloat.add,
    "sub": lambda x, y, type_, mode: softfloat.add(x, -y, type_, mode),
    "mul": softfloat.multiply,
    "div": softfloat.divide,
    "fma": softfloat.fma,
    "sqrt": softfloat.square_root,
    "rcp": lambda x, type_, mode: softfloat.divide(np.ones_like(x), x, type_, mode),
}
_UNARY = {"floor": np.floor, "ceil": np.ceil, "trunc": np.trunc, "round": np.rint, "fabs": np.abs, "neg": np.negative}


def clamped(numbers: Array, clamp: str) -> Array:
    if clamp == ".sat":
        return np.where(numbers > 0, np.minimum(numbers, 1.0), 0.0)
    return np.where(numbers <= 0, 0.0, numbers) if clamp == ".relu" else numbers


def arithmetic(compute: Callable[..., Array], ftz: str, *options: str, clamp: str = "") -> Semantics:
    """`compute` takes the operands' numbers, the result's type and the options."""

    def semantics(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        operands = floats.operands_of(state, instruction, values)
        source, type_ = floats.format_of(instruction.operands[1].type), floats.format_of(instruction.type)
        inputs = [floats.flushed(one.numbers, source) if ftz and source != DOUBLE else one.numbers for one in operands]
        numbers = compute(*inputs, type_, *options)
        if ftz:  # The ISA does not say whether a result is tiny before rounding or after.
            operands.append(operands[0]._replace(opaque=abs(numbers) == floats.smallest_normal(type_)))
            numbers = floats.flushed(numbers, type_)
        result = floats.result_of(state, instruction, clamped(numbers, clamp), operands)
        if not clamp:
            return result
        # Nor does it say which zero clamping gives for -0.
        return intervals.either_zero(result, (numbers == 0) & np.signbit(numbers), type_)

    return intervals.monotonic(semantics)


def _min_max(x: Array, y: Array, type_: FloatType, name: str) -> Array:
    if "xorsign" not in name:
        return floats.extreme(x, y, "max" in name, "nan" in name)
    magnitude = floats.extreme(abs(x), abs(y), "max" in name, "nan" in name)
    return np.where(np.signbit(x) != np.signbit(y), -magnitude, magnitude)


def _with_signs_of_nans(semantics: Semantics) -> Semantics:
    """xorsign reads the sign of a NaN, which the conversion to doubles need not keep."""

    def blurred(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        a, b = floats.operands_of(state, instruction, values)
        result: Lanes = semantics(state, instruction, *values)
        return result.blurred(np.isnan(a.numbers) | np.isnan(b.numbers), floats.format_of(instruction.type).sign)

    return blurred


def with_floats_as_bits(semantics: Semantics, element: FloatType) -> Semantics:
    """For an intrinsic that has, or had in older releases, an i16 for a float and an i32 for a pair of them."""

    def meant(type_: Type) -> Type:
        if not isinstance(scalar(type_), IntType):
            return type_
        return element if width(type_) == element.bits else VectorType(width(type_) // element.bits, element)

    def converted(state: State, values: Sequence[Lanes], old: Sequence[Type], new: Sequence[Type]) -> list[Lanes]:
        return [
            cells.decode_leaf(cells.encode(value, before, state.layout, state.count), after, state.layout)
            for value, before, after in zip(values, old, new, strict=True)
        ]

    def on_bits(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        given = [instruction.type, *[operand.type for operand in instruction.operands[1:]]]
        if (types := list(map(meant, given))) == given:
            result: Lanes = semantics(state, instruction, *values)
            return result
        operands = (instruction.operands[0], *[Local(type_, "") for type_ in types[1:]])
        inner = instruction._replace(type=types[0], operands=operands)
        result = semantics(state, inner, *converted(state, values, given[1:], types[1:]))
        return converted(state, [result], types[:1], given[:1])[0]

    return on_bits


def _table() -> dict[str, Semantics]:
    table: dict[str, Semantics] = {}
    for ftz in ("", ".ftz"):
        table[f"saturate{ftz}"] = arithmetic(lambda x, type_: x, ftz, clamp=".sat")
        for name, unary in _UNARY.items():
            table[f"{name}{ftz}"] = arithmetic(lambda x, type_, unary=unary: unary(x), ftz)
        for end, nan in itertools.product(("fmin", "fmax"), ("", ".nan")):
            table[f"{end}{ftz}{nan}"] = arithmetic(_min_max, ftz, end + nan)
            table[f"{end}{ftz}{nan}.xorsign.abs"] = _with_signs_of_nans(
                arithmetic(_min_max, ftz, f"{end}{nan}.xorsign")
            )
        for name, mode, clamp in itertools.product(_ROUNDED, softfloat.TO_INTEGER, ("", ".sat", ".relu")):
            table[f"{name}.{mode}{ftz}{clamp}"] = arithmetic(_ROUNDED[name], ftz, mode, clamp=clamp)
    # A name ends in `.f`, in `.d`, or in a type such as `.f16x2`, which is gone by the time that it is looked up.
    typed = {name: with_floats_as_bits(one, BFLOAT) for name, one in (table | {"abs": table["fabs"]}).items()}
    return typed | {name + kind: semantics for name, semantics in table.items() for kind in (".f", ".d")}


ARITHMETIC = _table()
