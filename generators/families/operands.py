"""Small trees over parts of words and over floats with their signs changed.

AMDGPU selects bytes and halves, negates, clamps and multiplies 24 bits as a part of one instruction, and has many
instructions of three operands. Selection must match whole trees to use them.
"""

from __future__ import annotations

from generators.builder import PREDICATES, Builder
from generators.conversions import cast
from generators.dice import Dice
from generators.families import floats
from generators.family import LARGE_SHARE, Family
from generators.numbers import number, real
from warpsmith.backends.targets import AMDGPU
from warpsmith.ir.model import DIVISIONS, Value
from warpsmith.ir.types import DOUBLE, FLOAT, HALF, I1, I8, I16, I32, I64, Type, VectorType, integer, shaped, width

FAMILY = Family("operands", (AMDGPU,), LARGE_SHARE)
_PAIR = VectorType(2, I16)
_LOGIC = ("and", "or", "xor")
_EXTREMES = ("smin", "smax", "umin", "umax")
_SATURATING = ("uadd.sat", "usub.sat", "sadd.sat", "ssub.sat")
_ON_FLOATS = ("fadd", "fsub", "fmul", "fma", "fmuladd", "minnum", "maxnum", "minimum", "maximum", "select", "fmul")
_INLINE = (0.0, 1.0, -0.0, 0.5, 2.0, 4.0, -1.0, -0.5, -2.0, -4.0)


def _integer_type(b: Builder) -> Type:
    return b.dice.choice((I32, I32, I16, I64, I32, _PAIR, I16, I8))


def with_few_bits(b: Builder, value: Value, bits: int, way: str) -> Value:
    """`way` is `and`, a shift to the right, or `in place` for the sign extension of its low bits."""
    rest = width(value.type) - bits
    if way == "and":
        return b.binary("and", value, (1 << bits) - 1)
    if way == "in place":
        return b.binary("ashr", b.binary("shl", value, rest), rest)
    return b.binary(way, value, rest)


def _narrowed(b: Builder, value: Value, bits: int) -> Value:
    """With only so many significant bits, in one of the ways that leave that known."""
    rest, way = width(value.type) - bits, b.dice.below(4)
    if rest <= 0:
        return value
    if way == 0:
        return with_few_bits(b, value, bits, "and")
    if way == 1:
        return with_few_bits(b, value, bits, b.dice.choice(("lshr", "ashr")))
    if way == 2 or bits not in (8, 16, 32):
        return with_few_bits(b, value, bits, "in place")
    narrow = b.resize(value, shaped(value.type, integer(bits)))
    return b.resize(narrow, value.type, b.dice.choice(("zext", "sext")))


def _field(b: Builder, word: Value) -> Value:
    """A byte or a half of it, from any place. It may be taken in a narrower type, and extended."""
    if width(word.type) > 16 and b.dice.chance(0.25):
        narrow = b.resize(word, shaped(word.type, integer(width(word.type) // 2)))
        return b.resize(_field(b, narrow), word.type, b.dice.choice(("zext", "sext")))
    size = b.dice.choice((8, 16, 8))
    start = size * b.dice.below(max(width(word.type) // size, 1))
    return _narrowed(b, b.binary(b.dice.choice(("lshr", "ashr")), word, start) if start else word, size)


def _combined(b: Builder, op: str, left: Value, right: Value) -> Value:
    if op in (*_EXTREMES, *_SATURATING):
        return b.intrinsic(f"llvm.{op}", left, right)
    if op in ("shl", "lshr", "ashr"):
        bits = width(left.type)
        return b.binary(
            op, left, b.constant(left.type, bits) if b.dice.chance(0.6) else b.binary("and", right, bits - 1)
        )
    if op == "select":
        return b.select(b.compare(b.dice.choice(PREDICATES), left, right), *(left, b.operand(left.type)))
    return b.binary(op, left, right)


def _tree(b: Builder, leaves: list[Value], ops: tuple[str, ...], most: int) -> Value:
    """Each node takes the one before it, and a leaf or an earlier node."""
    terms = list(leaves)
    for _ in range(b.dice.between(2, most)):
        pair = terms[-1], b.dice.choice(terms[:-1])
        terms.append(_combined(b, b.dice.choice(ops), *pair[:: b.dice.choice((1, -1))]))
    return terms[-1]


@FAMILY.feature(4)
def fields(b: Builder) -> None:
    """Arithmetic on bytes and halves of a few words. Its result may go back into a part of one."""
    dice, type_ = b.dice, _integer_type(b)
    words = [b.variable(type_), b.variable(type_)]
    leaves = [_field(b, dice.choice(words)) if dice.chance(0.8) else b.operand(type_) for _ in range(3)]
    result = _tree(b, leaves, ("add", "sub", "mul", *_LOGIC, *_EXTREMES, "shl", "lshr", "ashr", "select"), 3)
    if dice.chance(0.4):
        size = dice.choice((8, 16))
        result = b.binary("shl", _narrowed(b, result, size), size * dice.below(max(width(type_) // size, 1)))
        result = b.binary("or", result, _field(b, dice.choice(words))) if dice.chance(0.7) else result
    b.offer(result)


@FAMILY.feature(4)
def few_bits(b: Builder) -> None:
    """Products and quotients of operands that are known to have about 16, 24 or 32 bits."""
    dice, type_ = b.dice, b.dice.choice((I32, I64, I64))
    around = dice.choice((24, 24, 32, 16))
    style, are_alike = dice.bits(24).to_bytes(3), dice.chance(0.6)  # Most folds want the same of both operands.

    def operand(own: Dice) -> Value:
        value = b.variable(type_)
        with b.rolling(own):
            return _narrowed(b, value, around + own.choice((0, 0, 0, -1, 1, -4)))

    left, right = operand(Dice(style)), operand(Dice(style) if are_alike else dice)
    op = dice.choice(("mul", "mul", "mul", *DIVISIONS))
    right = b.constant(type_, 1 << around - 1) if dice.chance(0.15) else right
    if op == "mul" and type_ == I32 and dice.chance(0.4):
        extension = dice.choice(("zext", "sext"))
        left, right = (b.resize(one, I64, extension) for one in (left, right))
    result: Value = b.binary(op, left, right if op == "mul" else b.binary("or", right, 1))
    if dice.chance(0.4):
        result = b.binary(dice.choice(("add", "sub")), result, b.operand(result.type))
    if dice.chance(0.3):
        b.offer(result)
        result = b.binary(dice.choice(("lshr", "ashr")), result, width(result.type) // 2)
    b.offer(b.resize(result, I32) if dice.chance(0.4) else result)


@FAMILY.feature(3)
def logic(b: Builder) -> None:
    """Any function of up to four words' bits, some of which may be inverted."""
    type_ = _integer_type(b)
    leaves = [b.variable(type_), *[b.operand(type_) for _ in range(b.dice.between(1, 3))]]
    leaves += [b.binary("xor", leaf, -1) for leaf in b.dice.some(leaves, 0.25)]
    b.offer(_tree(b, leaves, _LOGIC, 6))


@FAMILY.feature(3)
def three_operands(b: Builder) -> None:
    type_ = _integer_type(b)
    ops = b.dice.choice(
        (
            _EXTREMES[:2],
            _EXTREMES[2:],
            _EXTREMES,
            ("add", "shl", "or", "and", "xor", "mul", "sub"),
            ("add", *_SATURATING),
        )
    )
    leaves = [b.constant(type_) if b.dice.chance(0.3) else b.operand(type_) for _ in range(2)]
    result = _tree(b, [*leaves, b.variable(type_)], ops, 4)
    b.offer(b.resize(result, shaped(type_, b.dice.choice((I16, I8, I32)))) if b.dice.chance(0.3) else result)


@FAMILY.feature(2)
def sum_of_parts(b: Builder) -> None:
    """Dot products and sums of distances, of the parts of two words."""
    dice, size = b.dice, b.dice.choice((8, 8, 16))
    parts = VectorType(32 // size, integer(size))
    vectors = [(b.variable(parts), dice.choice(("zext", "sext"))) for _ in range(2)]
    total, op = b.operand(I32), dice.choice(("mul", "mul", "sub"))
    for at in range(dice.between(2, parts.count)):
        places = (at, dice.below(parts.count) if dice.chance(0.2) else at)
        left, right = (
            b.resize(b.emit("extractelement", parts.element, vector, number(I32, place)), I32, extension)
            for (vector, extension), place in zip(vectors, places, strict=True)
        )
        term = b.binary(op, left, right)
        total = b.binary("add", b.intrinsic("llvm.abs", term, number(I1, 0)) if op == "sub" else term, total)
    b.offer(total)


@FAMILY.feature(2)
def intrinsic(b: Builder) -> None:
    """The instructions for bytes and fields that front ends ask for by name."""
    dice, word, way = b.dice, b.variable(I32), b.dice.below(4)
    if way == 0:
        selectors = number(I32, int.from_bytes(bytes(dice.below(14) for _ in range(4))))
        b.offer(
            b.call("llvm.amdgcn.perm", I32, word, b.operand(I32), selectors if dice.chance(0.8) else b.variable(I32))
        )
    elif way == 1:
        b.offer(b.call("llvm.amdgcn.alignbyte", I32, word, b.operand(I32), b.resize(b.index(4), I32)))
    elif way == 2:
        b.offer(b.call(f"llvm.amdgcn.mul.{dice.choice('ui')}24", I32, word, b.operand(I32)))
    else:
        length = dice.between(1, 31)
        start = b.resize(b.index(33 - length), I32)
        b.offer(b.call(f"llvm.amdgcn.{dice.choice('us')}bfe.i32", I32, word, start, number(I32, length)))


def _negated(b: Builder, value: Value) -> Value:
    """In any of the ways that people write it. Only the first is a change of the sign bit and no more."""
    way = b.dice.below(6)
    if way < 3:
        return b.emit("fneg", value.type, value)
    op, constant = (("fsub", 0.0), ("fsub", -0.0), ("fmul", -1.0))[way - 3]
    return b.binary(op, real(value.type, constant), value)


def _modified(b: Builder, value: Value) -> Value:
    value = b.intrinsic("llvm.fabs", value) if b.dice.chance(0.25) else value
    return _negated(b, value) if b.dice.chance(0.3) else value


def _float_leaf(b: Builder, type_: Type) -> Value:
    if b.dice.chance(0.2):
        return real(type_, b.dice.choice(_INLINE))
    if width(type_) == 32 and b.dice.chance(0.3):
        halves = b.variable(VectorType(2, HALF))
        half = halves if type_ != FLOAT else b.emit("extractelement", HALF, halves, number(I32, b.dice.below(2)))
        return b.emit("fpext", type_, _modified(b, half))
    return b.variable(type_)


def _on_floats(b: Builder, op: str, *operands: Value) -> Value:
    flags, type_ = floats.fast_math(b), operands[0].type
    if op == "select":
        test = b.emit("fcmp", shaped(type_, I1), *operands[:2], predicate=b.dice.choice(floats.PREDICATES))
        return b.emit(op, type_, test, *b.dice.choice((operands[:2], operands[1:])), flags=flags)
    if op in ("fadd", "fsub", "fmul"):
        return b.binary(op, operands[0], operands[1], *flags)
    name = f"llvm.{op}" if b.kernel.has(f"llvm.{op}") else "llvm.maxnum"
    return b.intrinsic(name, *operands[: 3 if op in ("fma", "fmuladd") else 2], flags=flags)


@FAMILY.feature(6)
def modified_floats(b: Builder) -> None:
    """With `neg` and `abs` on any operand, and a result that may be clamped, scaled or narrowed."""
    dice = b.dice
    type_ = dice.choice((FLOAT, HALF, FLOAT, VectorType(2, HALF), DOUBLE, VectorType(2, FLOAT)))
    value = b.variable(type_) if dice.chance(0.6) else _float_leaf(b, type_)
    for _ in range(dice.between(1, 3)):
        operands = [_modified(b, one) for one in (value, _float_leaf(b, type_), _float_leaf(b, type_))]
        value = _on_floats(b, dice.choice(_ON_FLOATS), *operands[:2][:: dice.choice((1, -1))], operands[2])
    if dice.chance(0.25) and width(type_) > 16:
        value = cast(b, dice, value, shaped(type_, HALF)) or value
    if dice.chance(0.4):
        bounds = (0.0, 1.0) if dice.chance(0.6) else (dice.choice(_INLINE), dice.choice(_INLINE))
        suffix = dice.choice(("num", "num", "imum"))
        for op, bound in list(zip(("max", "min"), bounds, strict=True))[:: dice.choice((1, -1))]:
            value = _on_floats(b, op + suffix, value, real(value.type, bound))
    b.offer(_modified(b, value))
