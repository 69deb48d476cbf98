"""Instructions that move values without computing: select, freeze, bitcast, and vector and aggregate access."""

from __future__ import annotations

import numpy as np

from oracles.reference import cells, fast_math, floats, integers, intervals
from oracles.reference.lanes import Datum, Lanes, combine, either, ones, pick, zip_data
from oracles.reference.state import Semantics, State
from warpsmith.ir.model import Instruction, Local
from warpsmith.ir.types import FloatType, Type, length, members, scalar, width


def with_flags(state: State, instruction: Instruction, value: Datum) -> Datum:
    """A select's or a phi's result under its fast-math flags."""
    if instruction.flags and isinstance(value, Lanes) and isinstance(scalar(instruction.type), FloatType):
        return floats.with_fast_math(state, instruction, value)
    return value


def _select(state: State, instruction: Instruction, condition: Lanes, a: Datum, b: Datum) -> Datum:
    def choose(first: Lanes, second: Lanes) -> Lanes:
        result = pick(condition.bits != 0, first, second)
        if condition.unknown is not None:
            x, y = state.memory.numeric(first), state.memory.numeric(second)
            blend = Lanes(x.bits, either(x.bits ^ y.bits, x.unknown, y.unknown), either(x.poison, y.poison))
            if isinstance(scalar(instruction.type), FloatType):
                both = intervals.hull((x, y), instruction.type)
                unknown = either(blend.unknown, both.bits ^ x.bits)
                blend = pick(
                    intervals.is_bounded(both), Lanes(both.bits, unknown, both.poison, None, both.spread), blend
                )
            result = pick(condition.unknown != 0, blend, result)
        return result.poisoned(condition.poison)

    return with_flags(state, instruction, zip_data(choose, a, b))


def _frozen(value: Datum, type_: Type) -> Datum:
    if isinstance(value, tuple):
        return tuple(map(_frozen, value, members(type_)))
    return Lanes(value.bits, value.unknown, None, value.origin, value.spread).blurred(value.poison, ones(width(type_)))


def _bitcast(state: State, instruction: Instruction, value: Lanes) -> Lanes:
    source = instruction.operands[0].type
    if isinstance(scalar(instruction.type), FloatType) or width(source) != width(instruction.type):
        value = state.memory.numeric(value)
    if width(source) == width(instruction.type) and type(source) is type(instruction.type):
        return value
    return cells.decode_leaf(cells.encode(value, source, state.layout, state.count), instruction.type, state.layout)


def _position(state: State, index: Lanes, count: int) -> Lanes:
    """An element index, which is poison unless it is surely in range."""
    index = state.memory.numeric(index)
    outside = (index.bits if index.unknown is None else index.bits | index.unknown) >= count
    return Lanes(np.where(outside, 0, index.bits).astype(np.intp), index.unknown, index.poison).poisoned(outside)


def _extract_element(state: State, instruction: Instruction, vector: Lanes, index: Lanes) -> Lanes:
    at = _position(state, index, len(vector.bits))
    element = vector.map(lambda part: part[at.bits, state.lanes])
    return element.poisoned(either(at.poison, at.vague))


def _insert_element(state: State, instruction: Instruction, vector: Lanes, element: Lanes, index: Lanes) -> Lanes:
    at = _position(state, index, len(vector.bits))
    return pick(np.arange(len(vector.bits))[:, None] == at.bits, element, vector).poisoned(either(at.poison, at.vague))


def _shuffle(state: State, instruction: Instruction, a: Lanes, b: Lanes, mask: Lanes) -> Lanes:
    rows = mask.bits[:, 0].astype(np.intp)
    return combine(lambda parts: np.concatenate(parts)[rows], (a, b)).poisoned(either(mask.poison, mask.vague))


def _insert_vector(state: State, instruction: Instruction, whole: Lanes, part: Lanes, index: Lanes) -> Lanes:
    start, end = int(index.bits[0]), int(index.bits[0]) + len(part.bits)
    return combine(lambda parts: np.concatenate([parts[0][:start], parts[1], parts[0][end:]]), (whole, part))


def _extract_vector(state: State, instruction: Instruction, whole: Lanes, index: Lanes) -> Lanes:
    return whole.map(lambda part: part[int(index.bits[0]) :][: length(instruction.type)].copy())


def _extract_value(state: State, instruction: Instruction, aggregate: Datum) -> Datum:
    for index in instruction.indices:
        assert isinstance(aggregate, tuple)
        aggregate = aggregate[index]
    return aggregate


def _inserted(aggregate: Datum, value: Datum, path: tuple[int, ...]) -> Datum:
    if not path:
        return value
    assert isinstance(aggregate, tuple)
    return (*aggregate[: path[0]], _inserted(aggregate[path[0]], value, path[1:]), *aggregate[path[0] + 1 :])


def _reduction(op: str) -> Semantics:
    """Folds from the left, which is the order of a float reduction without `reassoc`."""
    semantics = (integers.INSTRUCTIONS | fast_math.INSTRUCTIONS | integers.INTRINSICS | fast_math.INTRINSICS)[op]

    def reduce(state: State, instruction: Instruction, *operands: Lanes) -> Lanes:
        vector = state.memory.numeric(operands[-1])
        total, *rest = [*operands[:-1], *map(vector.row, range(length(instruction.operands[-1].type)))]
        one = instruction._replace(op="call" if "." in op else op, operands=(Local(instruction.type, ""),) * 2)
        for element in rest:
            state.check_time()
            total = semantics(state, one, total, element)
        return total

    return reduce


INSTRUCTIONS: dict[str, Semantics] = {
    "select": _select,
    "freeze": lambda state, instruction, value: _frozen(value, instruction.type),
    "bitcast": _bitcast,
    "extractelement": _extract_element,
    "insertelement": _insert_element,
    "shufflevector": _shuffle,
    "extractvalue": _extract_value,
    "insertvalue": lambda state, instruction, aggregate, value: _inserted(aggregate, value, instruction.indices),
}
_REDUCTIONS = {
    **{op: op for op in ("add", "mul", "and", "or", "xor", "fadd", "fmul")},
    **{op: f"llvm.{op}" for op in ("smin", "smax", "umin", "umax")},
    "fmin": "llvm.minnum",
    "fmax": "llvm.maxnum",
    "fminimum": "llvm.minimum",
    "fmaximum": "llvm.maximum",
}
INTRINSICS: dict[str, Semantics] = {
    **{f"llvm.vector.reduce.{name}": _reduction(op) for name, op in _REDUCTIONS.items()},
    "llvm.vector.reverse": lambda state, instruction, vector: vector.map(lambda part: part[::-1]),
    "llvm.vector.insert": _insert_vector,
    "llvm.vector.extract": _extract_vector,
    "llvm.expect": lambda state, instruction, value, likely: value,
}
