"""The shapes that instruction selection looks for, each with its constants and types left free."""

from __future__ import annotations

from generators.builder import PREDICATES, Builder
from generators.families.integers import flags_for
from generators.family import Family
from generators.numbers import number
from warpsmith.ir.model import Value
from warpsmith.ir.types import I1, I8, I16, I32, I64, integer, shaped, width

FAMILY = Family("folds")


def _word(b: Builder) -> Value:
    """Mostly a value of a width that the hardware has."""
    return b.integer() if b.dice.chance(0.3) else b.variable(b.dice.choice((I32, I64, I16, I64)))


def _extension(b: Builder) -> str:
    return b.dice.choice(("zext", "sext"))


@FAMILY.feature(3)
def guarded_shift(b: Builder) -> None:
    """A shift that a select protects from large amounts."""
    dice, value = b.dice, _word(b)
    bits = width(value.type)
    amount = b.variable(shaped(value.type, dice.choice((integer(bits), integer(bits), I32))))
    op = dice.choice(("shl", "lshr", "ashr"))
    shifted = b.binary(op, value, b.resize(amount, value.type))
    beyond = b.binary("ashr", value, bits - 1) if op == "ashr" and dice.chance(0.5) else number(value.type, 0)
    predicate, bound = dice.choice((("ult", bits), ("ugt", bits - 1), ("ule", bits - 1), ("uge", bits)))
    test = b.compare(predicate, amount, bound - 1 if dice.chance(0.15) else bound)
    b.offer(b.select(test, *(shifted, beyond)[:: 1 if predicate[1] == "l" else -1]))


@FAMILY.feature(3)
def widening_multiply(b: Builder) -> None:
    dice, value = b.dice, _word(b)
    bits = width(value.type)
    wide, extension = shaped(value.type, integer(min(2 * bits, 256))), _extension(b)
    first, way = b.resize(value, wide, extension), dice.below(4)
    if way == 3:
        product = b.binary("shl", first, dice.below(width(wide)), *flags_for(b, "shl"))
    else:
        other = (
            b.constant(wide)
            if way == 2
            else b.resize(b.variable(value.type), wide, _extension(b) if way else extension)
        )
        product = b.binary("mul", first, other, *flags_for(b, "mul"))
    if dice.chance(0.4):
        b.offer(b.resize(b.binary(dice.choice(("lshr", "ashr")), product, min(bits, width(wide) - 1)), value.type))
    else:
        b.offer(b.binary("add", product, b.operand(wide)) if dice.chance(0.4) else product)


@FAMILY.feature(2)
def extended_result(b: Builder) -> None:
    """Narrow arithmetic whose flags may let it be done wide."""
    op, value = b.dice.choice(("mul", "shl", "add", "sub")), _word(b)
    small = b.fresh(value.type, 1 << width(value.type) // 2) if b.dice.chance(0.5) else value
    other = b.constant(value.type, width(value.type)) if op == "shl" else b.operand(value.type)
    result = b.binary(op, small, other, *b.dice.some(("nuw", "nsw"), 0 if b.careful else 0.6))
    b.offer(b.resize(result, shaped(value.type, integer(min(2 * width(value.type), 256))), _extension(b)))


@FAMILY.feature(3)
def bit_field(b: Builder) -> None:
    dice, value = b.dice, _word(b)
    bits = width(value.type)
    start, size, right = dice.below(bits), dice.between(1, bits), dice.choice(("lshr", "ashr"))
    mask, way = (1 << size) - 1, dice.below(5)
    if way == 0:
        result: Value = b.binary("and", b.binary(right, value, start), mask)
    elif way == 1:
        result = b.binary(right, b.binary("and", value, mask << dice.choice((start, dice.below(bits)))), start)
    elif way == 2:
        result = b.binary(right, b.binary("shl", value, start), dice.below(bits))
    elif way == 3:
        field = b.binary("and", b.binary("shl", b.variable(value.type), start), mask << start)
        result = b.binary("or", b.binary("and", value, ~(mask << start)), field)
    else:
        piece = b.resize(b.binary(right, value, start & ~7), shaped(value.type, dice.choice((integer(8), I16))))
        result = b.resize(piece, value.type, _extension(b))
    b.offer(result)


@FAMILY.feature(2)
def compare_and_select(b: Builder) -> None:
    """min, max, abs, clamps and saturation, written out."""
    dice, value = b.dice, _word(b)
    other = b.operand(value.type)
    for _ in range(dice.between(1, 2)):
        test = b.compare(dice.choice(PREDICATES), value, other)
        arms = [b.binary("sub", *pair) if dice.chance(0.25) else pair[0] for pair in ((value, other), (other, value))]
        value, other = b.select(test, *arms[:: dice.choice((1, -1))]), b.constant(value.type)
    b.offer(value)


@FAMILY.feature(2)
def rotate(b: Builder) -> None:
    value = _word(b)
    bits = width(value.type)
    amount = b.constant(value.type, bits) if b.dice.chance(0.5) else b.bounded(b.variable(value.type), bits)
    rest = b.binary("urem", b.binary("sub", number(value.type, bits), amount), bits) if bits > 2 else amount
    other = b.variable(value.type) if b.dice.chance(0.3) else value
    b.offer(
        b.binary(b.dice.choice(("or", "add", "xor")), b.binary("shl", value, amount), b.binary("lshr", other, rest))
    )


@FAMILY.feature(2)
def reused_operands(b: Builder) -> None:
    """A small expression over only two values, in which terms cancel and absorb."""
    dice, value = b.dice, _word(b)
    terms = [value, b.operand(value.type)]
    for _ in range(dice.between(2, 4)):
        op = dice.choice(("add", "sub", "xor", "and", "or", "mul"))
        second = number(value.type, dice.choice((-1, 1))) if dice.chance(0.2) else dice.choice(terms)
        left, right = (terms[-1], second)[:: dice.choice((1, -1))]
        terms.append(b.binary(op, left, right, *flags_for(b, op)))
    b.offer(terms[-1])


@FAMILY.feature(1)
def quotient_and_remainder(b: Builder) -> None:
    value, sign = _word(b), b.dice.choice("us")
    divisor = b.binary("add", b.fresh(value.type, 1 << max(width(value.type) - 2, 0)), 1)
    for op in ("div", "rem") if width(value.type) > 1 else ():
        b.offer(b.binary(sign + op, value, divisor))


@FAMILY.feature(1)
def conditional_term(b: Builder) -> None:
    """A multiply-add whose term or factor is selected, or is an extended comparison."""
    value = _word(b)
    test = b.variable(shaped(value.type, I1))
    chosen = b.select(test, number(value.type, b.dice.below(2)), b.operand(value.type))
    factor = b.resize(test, value.type, _extension(b)) if b.dice.chance(0.3) else chosen
    product = b.binary("mul", value, b.binary("add", factor, 1) if b.dice.chance(0.3) else factor)
    b.offer(b.binary(b.dice.choice(("add", "sub")), product, b.operand(value.type)))


@FAMILY.feature(3)
def moved_bytes(b: Builder) -> None:
    """A word that is put together from bytes of one or two others, as permutations and swaps are written out."""
    dice, value = b.dice, _word(b)
    sources, count = (value, b.operand(value.type)), max(width(value.type) // 8, 1)
    result: Value | None = None
    for _ in range(dice.between(2, 4)):
        source, start, end = dice.choice(sources), 8 * dice.below(count), 8 * dice.below(count)
        mask = dice.choice((0xFF, 0xFF, 0xFFFF, 0xFF00FF))
        if dice.chance(0.3) and not b.target.is_shader:
            byte = b.resize(b.binary("lshr", source, start), shaped(value.type, I8))
            piece = b.binary("shl", b.resize(byte, value.type, _extension(b)), end)
        else:
            op = "shl" if end > start else dice.choice(("lshr", "ashr"))
            piece = b.binary("and", b.binary(op, source, abs(end - start)), mask << end)
        result = b.binary(dice.choice(("or", "or", "xor", "add")), result, piece) if result else piece
    b.offer(result or value)


@FAMILY.feature(2)
def wide_and_back(b: Builder) -> None:
    """Averages, absolute differences, carries and saturation, computed in a wider type."""
    dice, value = b.dice, _word(b)
    bits, extension = width(value.type), _extension(b)
    wide = shaped(value.type, integer(min(2 * bits, 256)))
    first, second = (b.resize(one, wide, extension) for one in (value, b.operand(value.type)))
    total: Value = b.binary(dice.choice(("add", "sub", "add", "mul")), first, second)
    way = dice.below(4)
    if way < 2:
        total = b.binary("add", total, 1) if dice.chance(0.4) else total
        total = b.binary(dice.choice(("lshr", "ashr")), total, min((1, bits)[way], width(wide) - 1))
    elif way == 2:
        total = b.intrinsic("llvm.abs", total, number(I1, 0))
    else:
        low, high = dice.choice(((0, (1 << bits) - 1), (-(1 << bits - 1), (1 << bits - 1) - 1)))
        limits = [("smax", low), (dice.choice(("smin", "smin", "umin")), high)][:: dice.choice((1, -1))]
        for op, limit in limits[1:] if dice.chance(0.2) else limits:
            total = b.intrinsic(f"llvm.{op}", total, number(wide, limit))
    b.offer(b.resize(total, value.type))


@FAMILY.feature(3)
def tested_result(b: Builder) -> None:
    """Comparisons of what one operation makes of a value: bit tests, ranges, divisibility and overflow checks."""
    dice, value = b.dice, _word(b)
    bits = width(value.type)

    def test() -> Value:
        op = dice.choice(("and", "add", "urem", "srem", "shl", "lshr", "ashr", "xor", "sub", "or", "mul"))
        if op in ("shl", "lshr", "ashr"):
            other = b.constant(value.type, bits)
        elif op in ("urem", "srem"):
            other = b.constant(value.type) if not b.careful else number(value.type, 1)
        else:
            other = b.operand(value.type) if dice.chance(0.4) else b.constant(value.type)
        result = b.binary(op, value, other, *flags_for(b, op)) if dice.chance(0.8) else value
        small = number(value.type, dice.choice((0, 0, 1, 2)))
        against = dice.choice((small, small, b.constant(value.type), other, value))
        return b.compare(dice.choice((*PREDICATES, "eq", "ne", "eq")), result, against)

    holds = b.binary(dice.choice(("and", "or", "xor")), test(), test()) if dice.chance(0.4) else test()
    if dice.chance(0.5):
        holds = b.select(holds, *[dice.choice((value, b.constant(value.type), b.constant(value.type))) for _ in "ab"])
    b.offer(holds)
