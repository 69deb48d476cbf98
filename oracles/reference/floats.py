"""Floating-point instructions and intrinsics, with the latitude that the LangRef leaves a compiler."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from oracles.reference import softfloat
from oracles.reference.integers import limits_of
from oracles.reference.lanes import Array, Lanes, each, either, ones, signed, strict, wrap
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate
from warpsmith import limits
from warpsmith.ir.model import Instruction, Local
from warpsmith.ir.types import FloatType, Type, VectorType, members, scalar, width

_APPROXIMATED = ("fdiv", "frem", "call")
_ORDERS = {"eq": operator.eq, "gt": operator.gt, "ge": operator.ge, "lt": operator.lt, "le": operator.le}


class Reals(NamedTuple):
    """An operand as numbers. `opaque` marks those that are not known; a NaN is known without its payload."""

    numbers: Array
    opaque: Array
    signalling: Array
    poison: Array | None


def format_of(type_: Type) -> FloatType:
    element = scalar(type_)
    if not isinstance(element, FloatType) or element.bits > 64:
        raise Indeterminate(f"arithmetic on {element} is not modelled")
    return element


def may_flush(state: State, type_: FloatType) -> bool:
    """Whether subnormals may become zero. On purpose, NVPTX applies the f32 mode to narrower types too."""
    for text in state.frame.function.attributes:
        applies = text.startswith(('"denormal-fp-math"', "denormal_fpenv")) or (
            text.startswith('"denormal-fp-math-f32"') and type_.bits <= 32
        )
        if applies and not text.endswith(('="ieee"', '="ieee,ieee"')):
            return True
    return False


def smallest_normal(type_: FloatType) -> float:
    return 2.0 ** (1 - type_.bias)


def _is_tame(numbers: Array, type_: FloatType) -> Array:
    """Where a number is small and has few fraction bits, so that every Vulkan or DirectX driver treats it alike.

    Sums and products of such numbers are exact as doubles, so this same test finds a result that was rounded.
    """
    answer: Array = (abs(numbers) <= 2.0**15) & (numbers * 256 % 1 == 0) & (_rounded(numbers, type_) == numbers)
    return answer


def read(state: State, value: Lanes, type_: FloatType) -> Reals:
    numbers = softfloat.to_numbers(value.bits, type_)
    nan = np.isnan(numbers)
    opaque, known = np.zeros(nan.shape, bool), value.bits
    if value.unknown is not None:
        known = value.bits & ~value.unknown
        opaque = (value.unknown != 0) & (known & type_.sign - 1 <= type_.infinity)
    if may_flush(state, type_):
        opaque = opaque | (numbers != 0) & (abs(numbers) < smallest_normal(type_))
    if not state.target.is_exact:
        opaque = opaque | ~_is_tame(numbers, type_) | (value.bits == type_.sign)
    return Reals(numbers, opaque, nan & (known & type_.quiet == 0), value.poison)


def operands_of(state: State, instruction: Instruction, values: Sequence[Lanes]) -> list[Reals]:
    typed = instruction.operands[-len(values) :]
    return [read(state, value, format_of(operand.type)) for value, operand in zip(values, typed, strict=True)]


def result_of(state: State, instruction: Instruction, numbers: Array, operands: Sequence[Reals]) -> Lanes:
    """Rounds to the instruction's type, and marks what a compiler may change."""
    type_ = format_of(instruction.type)
    result = Lanes(softfloat.to_bits(numbers, type_), None, either(*[operand.poison for operand in operands]))
    nan = np.isnan(numbers)
    if nan.any():
        # A NaN's sign and payload are not fixed. It is quiet, unless a signalling one was passed through.
        result = result.blurred(nan, type_.sign | type_.quiet - 1)
        result = result.blurred(either(*[nan & operand.signalling for operand in operands]), type_.quiet)
    opaque = either(*[operand.opaque for operand in operands])
    if may_flush(state, type_):
        magnitude = result.bits & type_.sign - 1  # A result that rounds up to the smallest normal may go too.
        opaque = either(opaque, (magnitude != 0) & (magnitude <= 1 << type_.fraction))
    if not state.target.is_exact:
        is_loose = instruction.op in ("fdiv", "frem") or instruction.callee.startswith(("llvm.sqrt.", "llvm.round."))
        opaque = either(opaque, ~_is_tame(numbers, type_) | is_loose)
        result = result.blurred(numbers == 0, type_.sign)
    result = result.blurred(opaque, ones(type_.bits))
    return with_fast_math(state, instruction, result, operands) if instruction.flags else result


def with_fast_math(state: State, instruction: Instruction, result: Lanes, operands: Sequence[Reals] = ()) -> Lanes:
    flags, type_ = set(instruction.flags), scalar(instruction.type)
    if "fast" in flags:
        flags |= {"nnan", "ninf", "nsz", "reassoc"}
    involved = list(operands)
    if isinstance(type_, FloatType):
        loose = "reassoc" in flags or (instruction.op in _APPROXIMATED and flags & {"afn", "arcp"})
        result = result.blurred(np.array(bool(loose and operands)), ones(type_.bits))
        involved.append(read(state, result, format_of(type_)))
        if "nsz" in flags:
            signed_by_zero = involved if instruction.op in ("fdiv", "call") else involved[-1:]
            zero = either(*[(reals.numbers == 0) | reals.opaque for reals in signed_by_zero])
            result = result.blurred(zero, type_.sign)
    tests = [test for flag, test in (("nnan", np.isnan), ("ninf", np.isinf)) if flag in flags]
    failed = either(*[test(reals.numbers) | reals.opaque for test in tests for reals in involved])
    return state.unless_flags_fail(instruction, result, failed)


def exact(compute: Callable[..., Array]) -> Semantics:
    """An operation on doubles. For +, -, *, / and sqrt, rounding that again to a narrower type is harmless."""

    def semantics(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        operands = operands_of(state, instruction, values)
        return result_of(state, instruction, compute(*[operand.numbers for operand in operands]), operands)

    return semantics


def _remainder(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
    a, b = operands = operands_of(state, instruction, values)
    state.work += 256 * len(np.atleast_2d(a.numbers))  # An exact remainder takes a loop over the exponents.
    return result_of(state, instruction, np.fmod(a.numbers, b.numbers), operands)


def _rounded(numbers: Array, type_: FloatType) -> Array:
    return softfloat.to_numbers(softfloat.to_bits(numbers, type_), type_)


def _may_contract(instruction: Instruction) -> bool:
    return "contract" in instruction.flags or "fast" in instruction.flags


def _multiply(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
    a, b = operands = operands_of(state, instruction, values)
    if _may_contract(instruction):
        type_ = format_of(instruction.type)
        rows = [np.atleast_2d(part) for part in (a.numbers, b.numbers, _rounded(a.numbers * b.numbers, type_))]
        state.products += [(type_, x, y, product) for x, y, product in zip(*rows, strict=True)]
        if len(state.products) > limits.FUSABLE_MULTIPLIES:
            raise Indeterminate(f"it has more than {limits.FUSABLE_MULTIPLIES} multiplies that may be fused")
    return result_of(state, instruction, a.numbers * b.numbers, operands)


def _fusions(state: State, type_: FloatType, term: Array, other: Array, unfused: Array) -> Iterator[Array]:
    """The sums that fusing could give, where `term` has the value of an earlier `fmul contract`.

    Matching by value follows a product through negation, memory, selects and calls, as an optimizer can.
    """
    for kind, x, y, product in state.products:
        matches = (abs(term) == abs(product)) & state.mask
        if kind == type_ and matches.any():
            factor = np.where(np.signbit(term) == np.signbit(product), x, -x)
            yield np.where(matches, softfloat.fma(factor, np.broadcast_to(y, term.shape), other, type_), unfused)
            state.check_time()


def _one_of(
    state: State, instruction: Instruction, first: Array, others: Iterable[Array], operands: Sequence[Reals]
) -> Lanes:
    """A result that the compiler may choose. A run with a plan takes one; any other blurs where they differ."""
    type_ = format_of(instruction.type)
    is_one_choice = not isinstance(instruction.type, VectorType)  # Each element of a vector could go its own way.
    candidates, differ = [first], None
    for numbers in others:
        differ = either(differ, (softfloat.to_bits(numbers, type_) != softfloat.to_bits(first, type_)) & state.mask)
        if is_one_choice:
            candidates.append(numbers)
    if differ is None or not differ.any():
        return result_of(state, instruction, first, operands)
    if is_one_choice:
        index = len(state.choices)
        state.choices.append(len(candidates))
        if state.plan is not None:
            way = state.plan[index] if index < len(state.plan) else 0
            return result_of(state, instruction, candidates[way], operands)
    return result_of(state, instruction, first, [*operands, operands[0]._replace(opaque=differ)])


def _add(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
    a, b = operands = operands_of(state, instruction, values)
    x, y = a.numbers, -b.numbers if instruction.op == "fsub" else b.numbers
    total = x + y
    if not _may_contract(instruction):
        return result_of(state, instruction, total, operands)
    fused = [
        _fusions(state, format_of(instruction.type), term, other, total)
        for operand, term, other in zip(instruction.operands, (x, y), (y, x), strict=True)
        if isinstance(operand, Local)
    ]
    return _one_of(state, instruction, total, chain(*fused), operands)


def _fma(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
    if not state.target.is_exact:
        return _fmuladd(state, instruction, *values)
    a, b, c = operands = operands_of(state, instruction, values)
    fused = softfloat.fma(a.numbers, b.numbers, c.numbers, format_of(instruction.type))
    return result_of(state, instruction, fused, operands)


def _fmuladd(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
    a, b, c = operands = operands_of(state, instruction, values)
    type_ = format_of(instruction.type)
    product = _rounded(a.numbers * b.numbers, type_)
    fused, unfused = softfloat.fma(a.numbers, b.numbers, c.numbers, type_), product + c.numbers
    with_addend = _fusions(state, type_, c.numbers, product, unfused) if _may_contract(instruction) else ()
    if may_flush(state, type_):
        operands.append(a._replace(opaque=(product != 0) & (abs(product) <= smallest_normal(type_))))
    if not state.target.is_exact:
        operands.append(a._replace(opaque=~_is_tame(a.numbers * b.numbers, type_)))
    return _one_of(state, instruction, fused, chain([unfused], with_addend), operands)


def _copysign(state: State, instruction: Instruction, magnitude: Lanes, sign: Lanes) -> Lanes:
    type_ = format_of(instruction.type)
    a, b = operands_of(state, instruction, (magnitude, sign))
    result = result_of(state, instruction, np.where(sign.bits & type_.sign, -1.0, 1.0) * abs(a.numbers), (a, b))
    return result.blurred(None if sign.unknown is None else sign.unknown & type_.sign != 0, type_.sign)


def extreme(x: Array, y: Array, greater: bool, keeps_nan: bool) -> Array:
    """The least or the greatest, with -0 below +0."""
    first = (x > y if greater else x < y) | (x == y) & (np.signbit(x) != greater)
    return np.where(first | np.isnan(x if keeps_nan else y), x, y)


def _min_max(name: str) -> Semantics:
    def semantics(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        a, b = operands_of(state, instruction, values)
        if name.endswith("imum"):
            return result_of(state, instruction, extreme(a.numbers, b.numbers, "max" in name, True), (a, b))
        chosen = extreme(a.numbers, b.numbers, "max" in name, False)
        if name.endswith("imumnum"):
            return result_of(state, instruction, chosen, (a, b))
        # Releases disagree on what minnum and maxnum make of signalling NaNs and of zeros of two signs.
        result = result_of(state, instruction, chosen, (a._replace(opaque=a.opaque | a.signalling | b.signalling), b))
        two_zeros = (a.numbers == b.numbers) & (np.signbit(a.numbers) != np.signbit(b.numbers))
        return result.blurred(two_zeros, format_of(instruction.type).sign)

    return semantics


def _round_half_away(x: Array) -> Array:
    whole = np.trunc(x)
    return np.where(abs(x - whole) >= 0.5, whole + np.copysign(1.0, x), whole)


def _compare(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
    a, b = operands = operands_of(state, instruction, values)
    x, y, predicate = a.numbers, b.numbers, instruction.predicate
    unordered = np.isnan(x) | np.isnan(y)
    if predicate in ("true", "false"):
        holds = np.full(x.shape, predicate == "true")
    elif predicate in ("ord", "uno"):
        holds = unordered == (predicate == "uno")
    else:
        holds = np.where(unordered, predicate[0] == "u", _ORDERS.get(predicate[1:], operator.ne)(x, y))
    result = Lanes(holds.astype(np.uint64), None, either(a.poison, b.poison)).blurred(a.opaque | b.opaque, 1)
    return with_fast_math(state, instruction, result, operands) if instruction.flags else result


def saturate(whole: Array, sign: str, bits: int) -> Array:
    """Whole numbers as Python integers, clamped to a type's range, with 0 for NaN."""
    low, high = limits_of(sign, bits)
    return each(lambda x: int(min(max(x, low), high)), np.where(np.isnan(whole), 0.0, whole))


def _to_integer(sign: str, saturating: bool) -> Semantics:
    def semantics(state: State, instruction: Instruction, value: Lanes) -> Lanes:
        (a,), bits = operands_of(state, instruction, [value]), width(instruction.type)
        whole = np.trunc(a.numbers)
        numbers = saturate(whole, sign, bits)
        result = Lanes(wrap(numbers, bits), None, a.poison).blurred(a.opaque, ones(bits))
        return result if saturating else result.poisoned((numbers != whole.astype(object)) | a.opaque)

    return semantics


def _rounded_to_integer(whole: Callable[[Array], Array]) -> Semantics:
    """lround and lrint, whose result is unspecified if it does not fit."""

    def semantics(state: State, instruction: Instruction, value: Lanes) -> Lanes:
        (a,), bits = operands_of(state, instruction, [value]), width(instruction.type)
        numbers = saturate(whole(a.numbers), "s", bits)
        unspecified = a.opaque | (numbers != whole(a.numbers).astype(object))
        return Lanes(wrap(numbers, bits), None, a.poison).blurred(unspecified, ones(bits))

    return semantics


def _scale(state: State, instruction: Instruction, value: Lanes, exponent: Lanes) -> Lanes:
    type_ = format_of(instruction.type)
    a, reach = read(state, value, type_), 2 * type_.bias + type_.fraction + 2
    powers = np.clip(signed(exponent.bits, width(instruction.operands[2].type)), -reach, reach).astype(np.int32)
    result = result_of(state, instruction, np.ldexp(a.numbers, powers), [a])
    return result.blurred(exponent.vague, ones(type_.bits)).poisoned(exponent.poison)


def _split(state: State, instruction: Instruction, value: Lanes) -> tuple[Lanes, Lanes]:
    (a,), (fraction_type, exponent_type) = operands_of(state, instruction, [value]), members(instruction.type)
    fraction, exponent = np.frexp(a.numbers)
    power = Lanes(wrap(exponent, width(exponent_type)), None, a.poison)
    power = power.blurred(a.opaque | ~np.isfinite(a.numbers), ones(width(exponent_type)))
    return result_of(state, instruction._replace(type=fraction_type), fraction, [a]), power


def from_integer(state: State, instruction: Instruction, value: Lanes, sign: str, mode: str) -> Lanes:
    source, type_ = width(instruction.operands[-1].type), format_of(instruction.type)
    numbers = softfloat.from_integers(signed(value.bits, source) if sign == "s" else value.bits, type_, mode)
    result = strict(softfloat.to_bits(numbers, type_), type_.bits, [value])
    if not state.target.is_exact:
        result = result.blurred(abs(numbers) >= 1 << type_.fraction + 1, ones(type_.bits))
    failed = either(value.bits >> source - 1 != 0, value.vague) if "nneg" in instruction.flags else None
    return state.unless_flags_fail(instruction, result, failed)


def is_class(state: State, instruction: Instruction, value: Lanes, test: Lanes) -> Lanes:
    type_ = format_of(instruction.operands[1].type)
    magnitude = value.bits & type_.sign - 1
    rank = (magnitude != 0).astype(np.int64) + (magnitude >= 1 << type_.fraction) + (magnitude == type_.infinity)
    position = np.where(value.bits & type_.sign, 5 - rank, 6 + rank)  # From -inf at bit 2 to +inf at bit 9.
    position = np.where(magnitude > type_.infinity, magnitude & type_.quiet != 0, position)
    return strict(wrap(int(test.bits[0]) >> position, 1), 1, [value])


# PTX's neg and abs return an unspecified NaN, and LLVM uses them for fneg, fabs and copysign. So these
# three count as arithmetic here, although the LangRef defines them on bits.
INSTRUCTIONS: dict[str, Semantics] = {
    "fadd": _add,
    "fsub": _add,
    "fmul": _multiply,
    "fdiv": exact(operator.truediv),
    "frem": _remainder,
    "fneg": exact(operator.neg),
    "fpext": exact(operator.pos),
    "fptrunc": exact(operator.pos),
    "fcmp": _compare,
    "fptoui": _to_integer("u", saturating=False),
    "fptosi": _to_integer("s", saturating=False),
    "uitofp": lambda state, instruction, value: from_integer(state, instruction, value, "u", softfloat.NEAREST),
    "sitofp": lambda state, instruction, value: from_integer(state, instruction, value, "s", softfloat.NEAREST),
}
INTRINSICS: dict[str, Semantics] = {
    "llvm.fabs": exact(np.abs),
    "llvm.copysign": _copysign,
    "llvm.sqrt": exact(np.sqrt),
    "llvm.fma": _fma,
    "llvm.fmuladd": _fmuladd,
    "llvm.floor": exact(np.floor),
    "llvm.ceil": exact(np.ceil),
    "llvm.trunc": exact(np.trunc),
    "llvm.round": exact(_round_half_away),
    **{f"llvm.{name}": exact(np.rint) for name in ("rint", "nearbyint", "roundeven")},
    **{f"llvm.{end}{kind}": _min_max(end + kind) for end in ("min", "max") for kind in ("num", "imum", "imumnum")},
    "llvm.canonicalize": exact(operator.pos),
    "llvm.fptoui.sat": _to_integer("u", saturating=True),
    "llvm.fptosi.sat": _to_integer("s", saturating=True),
    **dict.fromkeys(("llvm.lround", "llvm.llround"), _rounded_to_integer(_round_half_away)),
    **dict.fromkeys(("llvm.lrint", "llvm.llrint"), _rounded_to_integer(np.rint)),
    "llvm.frexp": _split,
    "llvm.ldexp": _scale,
    "llvm.is.fpclass": is_class,
}
