"""Integer arithmetic, comparisons, casts and intrinsics, on scalars and vectors. Every kernel has these."""

from __future__ import annotations

from generators.builder import PREDICATES, Builder
from generators.family import KERNELS, Family
from generators.numbers import number
from warpsmith.ir.model import DIVISIONS, Value
from warpsmith.ir.types import I1, StructType, VectorType, mangled, shaped, width

FAMILY = Family("integers")
FLAGS_OF_EVERY_RELEASE = {
    **dict.fromkeys(("add", "sub", "mul", "shl"), ("nuw", "nsw")),
    **dict.fromkeys(("udiv", "sdiv", "lshr", "ashr"), ("exact",)),
}
FLAGS = {**FLAGS_OF_EVERY_RELEASE, "trunc": ("nuw", "nsw"), "or": ("disjoint",), "zext": ("nneg",)}
_BINARY = ("umin", "umax", "smin", "smax", "uadd.sat", "sadd.sat", "usub.sat", "ssub.sat")


def flags_for(b: Builder, op: str) -> tuple[str, ...]:
    """Flags at random. The reference drops those that fail in most threads."""
    return b.dice.some(FLAGS.get(op, ()), 0.2) if not b.careful else ()


def shift_amount(b: Builder, value: Value) -> Value:
    type_, bits, way = value.type, width(value.type), b.dice.below(8)
    if way < 4:
        return b.constant(type_, bits)
    if way < 6 or b.careful:
        return b.fresh(type_, bits if b.careful else min(bits + bits // 8, 1 << bits))
    return b.bounded(b.variable(type_), bits)


def divide(b: Builder, value: Value) -> Value:
    op, type_ = b.dice.choice(DIVISIONS), value.type
    divisor = b.fresh(type_) if b.careful else b.operand(type_)
    if b.careful or isinstance(type_, VectorType) or width(type_) < 8:
        if op[0] == "s" and width(type_) > 1:  # Only 0 and -1 are below 2 once 1 is added.
            divisor = b.select(b.compare("ult", b.binary("add", divisor, 1), 2), number(type_, 1), divisor)
        else:
            op, divisor = "u" + op[1:], b.binary("or", divisor, 1)
    return b.binary(op, value, divisor, *flags_for(b, op))


@FAMILY.feature(8)
def arithmetic(b: Builder) -> None:
    op, value = b.dice.choice(("add", "sub", "mul", "and", "or", "xor")), b.integer()
    other = b.operand(value.type)
    operands = (other, value) if b.dice.chance(0.2) else (value, other)
    b.offer(b.binary(op, *operands, *flags_for(b, op)))


@FAMILY.feature(3)
def shift(b: Builder) -> None:
    op, value = b.dice.choice(("shl", "lshr", "ashr")), b.integer()
    shifted = b.constant(value.type) if b.dice.chance(0.1) else value
    b.offer(b.binary(op, shifted, shift_amount(b, value), *flags_for(b, op)))


@FAMILY.feature(2)
def division(b: Builder) -> None:
    b.offer(divide(b, b.integer()))


@FAMILY.feature(3)
def comparison(b: Builder) -> None:
    value, flags = b.integer(), b.dice.some(("samesign",), 0.1)
    b.offer(
        b.emit(
            "icmp",
            shaped(value.type, I1),
            value,
            b.operand(value.type),
            predicate=b.dice.choice(PREDICATES),
            flags=flags,
        )
    )


@FAMILY.feature(3)
def selection(b: Builder) -> None:
    value = b.anything()
    by_element = isinstance(value.type, VectorType) and b.dice.chance(0.6)
    condition = b.variable(shaped(value.type, I1)) if by_element else b.condition()
    arms = (b.operand(value.type), value)
    b.offer(b.select(condition, *arms[:: b.dice.choice((1, -1))]))


@FAMILY.feature(4)
def resize(b: Builder) -> None:
    value = b.integer()
    widths = [type_ for type_ in (*b.palette.integers, I1) if width(type_) != width(value.type)]
    type_ = shaped(value.type, b.dice.choice(widths))
    op = "trunc" if width(type_) < width(value.type) else b.dice.choice(("zext", "sext"))
    b.offer(b.emit(op, type_, value, flags=flags_for(b, op)))


@FAMILY.feature(1, targets=KERNELS)
def freeze(b: Builder) -> None:
    value = b.anything()
    b.offer(b.emit("freeze", value.type, value))


@FAMILY.feature(2)
def min_max_saturate(b: Builder) -> None:
    value = b.integer()
    if b.dice.chance(0.15):
        b.offer(b.intrinsic(f"llvm.{b.dice.choice('us')}shl.sat", value, shift_amount(b, value)))
    elif b.dice.chance(0.15) and b.kernel.has("llvm.scmp"):
        type_ = shaped(value.type, b.dice.choice([type_ for type_ in b.palette.integers if type_ != I1]))
        name = f"llvm.{b.dice.choice('us')}cmp.{mangled(type_)}.{mangled(value.type)}"
        b.offer(b.call(name, type_, value, b.operand(value.type)))
    else:
        b.offer(b.intrinsic(f"llvm.{b.dice.choice(_BINARY)}", value, b.operand(value.type)))


@FAMILY.feature(2)
def bit_counts(b: Builder) -> None:
    value = b.integer()
    name = b.dice.choice(
        ("ctpop", "ctlz", "cttz", "abs", "bitreverse", "bswap" if width(value.type) % 16 == 0 else "ctpop")
    )
    may_be_poison = number(I1, b.dice.chance(0.3) and not b.careful)  # For zero, or for the least integer in abs.
    operands = (value, may_be_poison) if name in ("ctlz", "cttz", "abs") else (value,)
    b.offer(b.intrinsic(f"llvm.{name}", *operands))


@FAMILY.feature(2, targets=KERNELS)
def funnel_shift(b: Builder) -> None:
    value = b.integer()
    other = b.operand(value.type) if b.dice.chance(0.5) else value
    b.offer(b.intrinsic(b.dice.choice(("llvm.fshl", "llvm.fshr")), value, other, b.operand(value.type)))


@FAMILY.feature(1, targets=KERNELS)
def overflow(b: Builder) -> None:
    value = b.integer()
    name = f"llvm.{b.dice.choice('us')}{b.dice.choice(('add', 'sub', 'mul'))}.with.overflow.{mangled(value.type)}"
    type_ = StructType([value.type, shaped(value.type, I1)])
    pair = b.call(name, type_, value, b.operand(value.type))
    for index in b.dice.choice(((1,), (0, 1))):
        b.offer(b.emit("extractvalue", type_.fields[index], pair, indices=(index,)))
