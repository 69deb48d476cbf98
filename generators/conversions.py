"""Turns a value of one type into one of another, so that data flows between any two features."""

from __future__ import annotations

from generators import numbers
from generators.code import Code
from generators.dice import Dice
from generators.numbers import number
from warpsmith.ir.model import Composite, Filler, Value
from warpsmith.ir.types import (
    FP128,
    I32,
    IntType,
    Type,
    VectorType,
    is_aggregate,
    length,
    mangled,
    members,
    scalar,
    width,
)


def convert(code: Code, dice: Dice, value: Value, type_: Type) -> Value | None:
    """None if there is no way that every release supports."""
    if value.type == type_:
        return value
    if is_aggregate(value.type):
        index = dice.below(len(members(value.type)))
        inner = code.emit("extractvalue", members(value.type)[index], value, indices=(index,))
        return convert(code, dice, inner, type_)
    if is_aggregate(type_):
        index = dice.below(len(members(type_)))
        part = convert(code, dice, value, members(type_)[index])
        return part and code.emit("insertvalue", type_, numbers.constant(dice, type_), part, indices=(index,))
    if length(value.type) * width(value.type) == length(type_) * width(type_) and dice.chance(0.6):
        return code.emit("bitcast", type_, value)
    if isinstance(value.type, VectorType) and (not isinstance(type_, VectorType) or type_.count != value.type.count):
        element = code.emit("extractelement", value.type.element, value, number(I32, dice.below(value.type.count)))
        return convert(code, dice, element, type_)
    if isinstance(type_, VectorType) and not isinstance(value.type, VectorType):
        return (part := convert(code, dice, value, type_.element)) and _broadcast(code, dice, part, type_)
    return cast(code, dice, value, type_)


def _broadcast(code: Code, dice: Dice, element: Value, type_: VectorType) -> Value:
    if not dice.chance(0.5):
        return code.emit(
            "insertelement", type_, numbers.constant(dice, type_), element, number(I32, dice.below(type_.count))
        )
    first = code.emit("insertelement", type_, Filler(type_, "poison"), element, number(I32, 0))
    return shuffle(code, first, Filler(type_, "poison"), [0] * type_.count)


def shuffle(code: Code, a: Value, b: Value, picks: list[int]) -> Value:
    mask = Composite(VectorType(len(picks), I32), tuple(number(I32, pick) for pick in picks))
    return code.emit("shufflevector", VectorType(len(picks), scalar(a.type)), a, b, mask)


def cast(code: Code, dice: Dice, value: Value, type_: Type) -> Value | None:
    """Converts each element in a way that is never poison."""
    source, result = scalar(value.type), scalar(type_)
    sign = dice.choice("us")
    if source == result:
        return value
    if FP128 in (source, result):
        return None
    if isinstance(source, IntType):
        if isinstance(result, IntType):
            return code.resize(value, type_, "zext" if sign == "u" else "sext")
        return code.emit(f"{sign}itofp", type_, value)
    if isinstance(result, IntType):
        return code.call(f"llvm.fpto{sign}i.sat.{mangled(type_)}.{mangled(value.type)}", type_, value)
    if width(source) == width(result):
        return None
    return code.emit("fpext" if width(source) < width(result) else "fptrunc", type_, value)
