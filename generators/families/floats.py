"""IEEE arithmetic, comparisons and conversions, with fast-math flags and denormal modes."""

from __future__ import annotations

from generators.builder import Builder
from generators.conversions import cast
from generators.dice import Dice
from generators.family import KERNELS, Family
from generators.numbers import number
from warpsmith.ir.model import Value
from warpsmith.ir.types import FLOAT, I1, I32, StructType, integer, mangled, shaped, width

FAMILY = Family("floats")
PREDICATES = (
    "oeq",
    "olt",
    "ogt",
    "ole",
    "oge",
    "one",
    "ord",
    "uno",
    "ueq",
    "ult",
    "ugt",
    "ule",
    "uge",
    "une",
    "false",
    "true",
)
CHECKABLE_FLAGS = ("nnan", "ninf", "nsz", "contract")  # These leave a result that can be compared.
_UNARY = ("fabs", "sqrt", "floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven")
MIN_MAX = ("minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum")
_MODES = (
    "preserve-sign,preserve-sign",
    "preserve-sign,preserve-sign",
    "positive-zero,positive-zero",
    "preserve-sign,ieee",
)


def fast_math(b: Builder) -> tuple[str, ...]:
    """Mostly the flags that leave a result to compare."""
    if b.careful or not b.dice.chance(0.2):
        return ()
    return b.dice.some(CHECKABLE_FLAGS, 0.4) + b.dice.some(("arcp", "afn", "reassoc"), 0.04)


@FAMILY.feature(6)
def arithmetic(b: Builder) -> None:
    op, value = b.dice.choice(("fadd", "fmul", "fsub", "fdiv", "fadd", "fmul", "fsub", "frem")), b.real()
    operands = (value, b.operand(value.type))[:: -1 if b.dice.chance(0.25) else 1]
    b.offer(b.emit(op, value.type, *operands, flags=fast_math(b)))


def _on_representation(b: Builder, value: Value) -> None:
    """ldexp, frexp and canonicalize, which PTX has no instructions for."""
    dice, type_ = b.dice, value.type
    exponents, way = shaped(type_, I32), dice.below(5)
    overloads = f"{mangled(type_)}.{mangled(exponents)}"
    if way == 4 and b.kernel.has("canonicalize"):
        b.offer(b.intrinsic("llvm.canonicalize", value))
    elif way < 2:
        reach = dice.choice((16, 64, 512, 4096))
        power = b.binary("sub", b.fresh(exponents, 2 * reach), reach) if dice.chance(0.5) else b.operand(exponents)
        b.offer(b.call(f"llvm.ldexp.{overloads}", type_, value, power, flags=fast_math(b)))
    else:
        pair = b.call(f"llvm.frexp.{overloads}", StructType([type_, exponents]), value)
        for index in dice.choice(((0, 1), (0,), (1,))):
            b.offer(b.emit("extractvalue", (type_, exponents)[index], pair, indices=(index,)))


@FAMILY.feature(4)
def unary(b: Builder) -> None:
    value = b.real()
    if not b.target.is_shader and b.kernel.has("frexp") and b.dice.chance(0.25):
        _on_representation(b, value)
    elif b.dice.chance(0.2):
        b.offer(b.emit("fneg", value.type, value, flags=fast_math(b)))
    else:
        b.offer(b.intrinsic(f"llvm.{b.dice.choice(_UNARY)}", value, flags=fast_math(b)))


@FAMILY.feature(3)
def min_max_copysign(b: Builder) -> None:
    name, value = b.dice.choice([name for name in (*MIN_MAX, "copysign") if b.kernel.has(f"llvm.{name}")]), b.real()
    result = b.intrinsic(f"llvm.{name}", value, b.operand(value.type), flags=fast_math(b))
    b.offer(b.intrinsic(f"llvm.{name}", result, b.operand(value.type)) if b.dice.chance(0.2) else result)


@FAMILY.feature(2)
def multiply_add(b: Builder) -> None:
    value, way = b.real(), b.dice.below(4)
    factor, term = b.operand(value.type), b.operand(value.type)
    if way < 3:
        result = b.intrinsic("llvm.fmuladd" if way == 2 else "llvm.fma", value, factor, term, flags=fast_math(b))
    else:
        flags = ("contract",) if b.dice.chance(0.5) else ()
        result = b.binary(b.dice.choice(("fadd", "fsub")), b.binary("fmul", value, factor, *flags), term, *flags)
    b.offer(
        b.intrinsic("llvm.maxnum", result, number(value.type, 0), flags=fast_math(b)) if b.dice.chance(0.2) else result
    )


@FAMILY.feature(3)
def comparison(b: Builder) -> None:
    value = b.real()
    if b.dice.chance(0.15):
        name = f"llvm.is.fpclass.{mangled(value.type)}"
        b.offer(b.call(name, shaped(value.type, I1), value, number(I32, b.dice.bits(10))))
        return
    other = b.operand(value.type)
    test = b.emit("fcmp", shaped(value.type, I1), value, other, predicate=b.dice.choice(PREDICATES), flags=fast_math(b))
    arms = (value, other)[:: b.dice.choice((1, -1))]
    b.offer(b.emit("select", value.type, test, *arms, flags=fast_math(b)) if b.dice.chance(0.35) else test)


@FAMILY.feature(3)
def change_format(b: Builder) -> None:
    value = b.real()
    others = [type_ for type_ in (*b.palette.floats, FLOAT, *b.palette.all_floats) if width(type_) != width(value.type)]
    b.offer(cast(b, b.dice, value, shaped(value.type, b.dice.choice(others))) or value)


@FAMILY.feature(2)
def from_integer(b: Builder) -> None:
    value = b.integer()
    op = b.dice.choice(("sitofp", "uitofp"))
    flags = ("nneg",) if op == "uitofp" and b.dice.chance(0.15) else ()
    b.offer(b.emit(op, shaped(value.type, b.dice.choice(b.palette.floats)), value, flags=flags))


@FAMILY.feature(3)
def to_integer(b: Builder) -> None:
    dice, value = b.dice, b.real()
    type_, sign = shaped(value.type, dice.choice((*b.palette.integers, I1))), dice.choice("us")
    if dice.chance(0.35):
        b.offer(cast(b, dice, value, type_) or value)
        return
    if b.careful or not dice.chance(0.3):  # Out of range is poison, so mostly take inputs that are in range.
        value_bits = width(type_) - 1 if sign == "s" else width(type_)
        room = min(value_bits, 15 if width(value.type) == 16 else 64)
        inside: Value = b.fresh(value.type, max(2, 1 << room))
        value = b.emit("fneg", value.type, inside) if sign == "s" and (not room or dice.chance(0.5)) else inside
    b.offer(b.emit(f"fpto{sign}i", type_, value))


@FAMILY.feature(1)
def as_bits(b: Builder) -> None:
    value = b.real()
    bits = b.emit("bitcast", shaped(value.type, integer(width(value.type))), value)
    changed = b.binary(b.dice.choice(("xor", "and", "or")), bits, b.operand(bits.type))
    b.offer(b.emit("bitcast", value.type, changed) if b.dice.chance(0.5) else changed)


def _signed(b: Builder, value: Value) -> Value:
    way = b.dice.below(4)
    value = b.intrinsic("llvm.fabs", value) if way >= 2 else value
    return b.emit("fneg", value.type, value, flags=fast_math(b)) if way % 2 else value


@FAMILY.feature(3)
def reused_operands(b: Builder) -> None:
    """A small expression over two values with their signs changed, perhaps computed in another format."""
    dice, value = b.dice, b.real()
    type_, terms = value.type, [value, b.operand(value.type)]
    if dice.chance(0.3):
        type_ = shaped(value.type, dice.choice(b.palette.all_floats))
        type_ = value.type if width(type_) == width(value.type) else type_
        terms = [cast(b, dice, term, type_) or term for term in terms]

    def test(first: Value) -> Value:
        second, predicate = dice.choice((*terms, number(type_, 0), b.constant(type_))), dice.choice(PREDICATES)
        return b.emit("fcmp", shaped(type_, I1), first, second, predicate=predicate, flags=fast_math(b))

    for _ in range(dice.between(1, 3)):
        left, right = (_signed(b, term) for term in (terms[-1], dice.choice(terms))[:: dice.choice((1, -1))])
        op = dice.choice(("fadd", "fsub", "fmul", "fdiv", "select", "select", "minnum", "maxnum"))
        if op == "select":
            holds = test(terms[0])
            holds = b.binary(dice.choice(("and", "or")), holds, test(terms[1])) if dice.chance(0.3) else holds
            terms.append(b.emit(op, type_, holds, left, right, flags=fast_math(b)))
        elif op.endswith("num"):
            terms.append(b.intrinsic(f"llvm.{op}", left, right, flags=fast_math(b)))
        else:
            terms.append(b.emit(op, type_, left, right, flags=fast_math(b)))
    b.offer(cast(b, dice, _signed(b, terms[-1]), value.type) or terms[-1])


def set_denormal_mode(b: Builder, dice: Dice) -> None:
    key = dice.choice(('"denormal-fp-math-f32"', '"denormal-fp-math"'))
    b.kernel.attributes[key] = f'"{dice.choice(_MODES)}"'


@FAMILY.feature(1, targets=KERNELS)
def denormal_mode(b: Builder) -> None:
    set_denormal_mode(b, b.dice)
    b.dice.choice((arithmetic, min_max_copysign, unary, comparison, change_format, multiply_add, to_integer))(b)
