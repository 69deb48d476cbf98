"""The operations that snippets are made of: LLVM's own on numbers, and the idioms that its DAG has one node for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from generators.builder import PREDICATES, Builder
from generators.conversions import shuffle
from generators.families import floats, integers
from generators.families.control import diamond
from generators.families.floats import MIN_MAX
from generators.families.vectors import INTEGER_REDUCTIONS
from generators.numbers import number
from generators.snippets.edges import Role
from warpsmith.backends.targets import Target
from warpsmith.ir.model import DIVISIONS, Filler, Value
from warpsmith.ir.types import (
    DOUBLE,
    FLOAT,
    HALF,
    I1,
    I8,
    I16,
    I32,
    I64,
    StructType,
    Type,
    VectorType,
    integer,
    length,
    mangled,
    scalar,
    shaped,
    width,
)


class Kind(Enum):
    INTEGER = auto()
    REAL = auto()
    TRUTH = auto()  # What a comparison gives.


class Use(NamedTuple):
    """What an operation is built with."""

    operands: Sequence[Value]
    flags: tuple[str, ...]
    k: int  # The snippet's place in a word.


Make = Callable[[Builder, Use], Value | None]  # None if the operation does not exist for these types.


class Operation(NamedTuple):
    name: str
    takes: Kind
    gives: Kind
    roles: tuple[Role, ...]
    make: Make
    flags: tuple[str, ...] = ()  # Those that it may have.
    commutes: bool = False
    needs: str = ""  # What the compiler must have.
    is_hlsl: bool = True

    def is_for(self, target: Target) -> bool:
        return self.is_hlsl or not target.is_shader


_ONE, _TWO, _THREE = ((Role.ANY,) * count for count in (1, 2, 3))
_SHIFT, _CHOICE = (Role.ANY, Role.AMOUNT), (Role.ANY, Role.ANY, Role.CONDITION)
_FAST_MATH = (*floats.CHECKABLE_FLAGS, "afn", "arcp")
_INTEGER, _REAL, _TRUTH = Kind


def _instruction(op: str) -> Make:
    return lambda b, use: b.emit(op, use.operands[0].type, *use.operands, flags=use.flags)


def _intrinsic(name: str, *flags: str) -> Make:
    return lambda b, use: b.intrinsic(f"llvm.{name}", *use.operands, flags=tuple(dict.fromkeys((*flags, *use.flags))))


def _comparison(op: str, predicate: str) -> Make:
    return lambda b, use: b.emit(
        op, shaped(use.operands[0].type, I1), *use.operands, predicate=predicate, flags=use.flags
    )


def _select(b: Builder, use: Use) -> Value:
    *arms, condition = use.operands
    return b.emit("select", arms[0].type, condition, *arms, flags=use.flags)


def _cast(op: str, element: Callable[[int], Type]) -> Make:
    """`element` gets the source's width."""

    def make(b: Builder, use: Use) -> Value | None:
        (value,) = use.operands
        type_ = shaped(value.type, element(width(value.type)))
        growth = width(type_) - width(value.type)
        if ("trunc" in op and growth >= 0) or ("ext" in op and growth <= 0) or width(type_) > b.kernel.profile.widest:
            return None
        if op.endswith(".sat"):
            return b.call(f"llvm.{op}.{mangled(type_)}.{mangled(value.type)}", type_, value)
        return b.emit(op, type_, value, flags=use.flags)

    return make


def _to(type_: Type) -> Callable[[int], Type]:
    return lambda bits: type_


def _counting(name: str, may_be_poison: bool) -> Make:
    return lambda b, use: b.intrinsic(f"llvm.{name}", *use.operands, number(I1, may_be_poison))


def _with_overflow(name: str, index: int) -> Make:
    def make(b: Builder, use: Use) -> Value:
        type_ = use.operands[0].type
        pair = StructType([type_, shaped(type_, I1)])
        both = b.call(f"llvm.{name}.with.overflow.{mangled(type_)}", pair, *use.operands)
        if not index:  # Or it would be the plain operation.
            b.observe(b.emit("extractvalue", pair.fields[1], both, indices=(1,)))
        return b.emit("extractvalue", pair.fields[index], both, indices=(index,))

    return make


def _three_way(sign: str) -> Make:
    def make(b: Builder, use: Use) -> Value | None:
        type_ = use.operands[0].type
        return (
            b.call(f"llvm.{sign}cmp.{mangled(type_)}.{mangled(type_)}", type_, *use.operands)
            if width(type_) > 1
            else None
        )

    return make


def _bytes_swapped(b: Builder, use: Use) -> Value | None:
    return None if width(use.operands[0].type) % 16 else b.intrinsic("llvm.bswap", *use.operands)


def _extended_in_place(right: str) -> Make:
    """From its low k bits."""

    def make(b: Builder, use: Use) -> Value | None:
        (value,) = use.operands
        if not 0 < use.k < width(value.type):
            return None
        if use.k in (16, 32) or (use.k == 8 and not b.target.is_shader):
            narrow = b.resize(value, shaped(value.type, integer(use.k)))
            return b.resize(narrow, value.type, "sext" if right == "ashr" else "zext")
        return b.binary(right, b.binary("shl", value, width(value.type) - use.k), width(value.type) - use.k)

    return make


def _widened(extension: str, compute: Callable[[Builder, Value, Value], Value]) -> Make:
    """Computed in twice the width."""

    def make(b: Builder, use: Use) -> Value | None:
        type_ = use.operands[0].type
        if 2 * width(type_) > (64 if b.target.is_shader else b.kernel.profile.widest):
            return None
        left, right = (b.resize(one, shaped(type_, integer(2 * width(type_))), extension) for one in use.operands)
        return b.resize(compute(b, left, right), type_)

    return make


_WIDENED: dict[str, Callable[[Builder, Value, Value], Value]] = {
    "high product": lambda b, x, y: b.binary("lshr", b.binary("mul", x, y), width(x.type) // 2),
    "average": lambda b, x, y: b.binary("lshr", b.binary("add", x, y), 1),
    "average up": lambda b, x, y: b.binary("lshr", b.binary("add", b.binary("add", x, y), 1), 1),
    "distance": lambda b, x, y: b.intrinsic("llvm.abs", b.binary("sub", x, y), number(I1, 0)),
}


def _rotate(name: str) -> Make:
    return lambda b, use: b.intrinsic(f"llvm.{name}", use.operands[0], *use.operands)


def _as(b: Builder, value: Value, type_: Type | None) -> Value | None:
    fits = type_ and type_ != value.type and width(type_) * length(type_) == width(value.type) * length(value.type)
    return b.emit("bitcast", type_, value) if type_ and fits else None


def _split(part: Type) -> Make:
    def make(b: Builder, use: Use) -> Value | None:
        (value,) = use.operands
        count = width(value.type) * length(value.type) // width(part)
        return _as(b, value, VectorType(count, part) if count > 1 else part)

    return make


def _joined(b: Builder, use: Use) -> Value | None:
    (value,) = use.operands
    bits = width(value.type) * length(value.type)
    return _as(b, value, integer(bits) if bits <= 128 else None)


def _bits_as_real(b: Builder, use: Use) -> Value | None:
    (value,) = use.operands
    options = [one for one in b.kernel.floats if width(one) == width(value.type)]
    return _as(b, value, shaped(value.type, b.dice.choice(options)) if options else None)


def _real_as_bits(b: Builder, use: Use) -> Value | None:
    (value,) = use.operands
    return _as(b, value, shaped(value.type, integer(width(value.type))))


def _extracted(b: Builder, use: Use) -> Value | None:
    (value,) = use.operands
    if not isinstance(value.type, VectorType):
        return None
    return b.emit("extractelement", value.type.element, value, b.index(value.type.count))


def _inserted(b: Builder, use: Use) -> Value:
    """Two scalars make a vector, and a vector gets an element of another."""
    first, second = use.operands
    if isinstance(first.type, VectorType):
        element = b.emit("extractelement", first.type.element, second, number(I32, b.dice.below(first.type.count)))
        return b.emit("insertelement", first.type, first, element, b.index(first.type.count))
    type_ = VectorType(4 if width(first.type) == 8 else 2, first.type)
    vector: Value = Filler(type_, "poison")
    for at in range(type_.count):
        vector = b.emit("insertelement", type_, vector, use.operands[at % 2], number(I32, at))
    return vector


def _shuffled(b: Builder, use: Use) -> Value | None:
    first, second = use.operands
    count = length(first.type)
    size = b.dice.choice((count, count, max(count // 2, 2), min(2 * count, 16)))
    return shuffle(b, first, second, [b.dice.below(2 * count) for _ in range(size)]) if count > 1 else None


def _reduced(op: str) -> Make:
    def make(b: Builder, use: Use) -> Value | None:
        type_ = use.operands[0].type
        start = [b.constant(scalar(type_))] if op in ("fadd", "fmul") else []
        name = f"llvm.vector.reduce.{op}.{mangled(type_)}"
        return b.call(name, scalar(type_), *start, *use.operands, flags=use.flags) if length(type_) > 1 else None

    return make


def _on_lanes(kind: Kind) -> list[Operation]:
    reductions = INTEGER_REDUCTIONS if kind is _INTEGER else ("fadd", "fmul", "fmin", "fmax")
    return [
        Operation("extractelement", kind, kind, _ONE, _extracted),
        Operation("insertelement", kind, kind, _TWO, _inserted),
        Operation("shufflevector", kind, kind, _TWO, _shuffled),
        Operation("freeze", kind, kind, _ONE, _instruction("freeze"), is_hlsl=False),
        Operation("as one integer", kind, _INTEGER, _ONE, _joined, is_hlsl=False),
        *(Operation(f"as {part}", kind, _INTEGER, _ONE, _split(part), is_hlsl=False) for part in (I8, I16)),
        *(Operation(f"reduce {op}", kind, kind, _ONE, _reduced(op), is_hlsl=False) for op in reductions),
    ]


def _integer(name: str, roles: tuple[Role, ...], make: Make, *, commutes: bool = False, hlsl: bool = True) -> Operation:
    flags = integers.FLAGS.get(name.partition(" ")[0], ())
    return Operation(name, _INTEGER, _INTEGER, roles, make, flags, commutes, is_hlsl=hlsl)


def _real(name: str, roles: tuple[Role, ...], make: Make, *, commutes: bool = False, hlsl: bool = True) -> Operation:
    return Operation(name, _REAL, _REAL, roles, make, _FAST_MATH, commutes, f"llvm.{name}", hlsl)


def _classified(classes: int) -> Make:
    """Or the other classes. With none, the dice choose."""

    def make(b: Builder, use: Use) -> Value:
        type_, mask = use.operands[0].type, (classes or b.dice.bits(10)) ^ 0x3FF * b.dice.below(2)
        return b.call(f"llvm.is.fpclass.{mangled(type_)}", shaped(type_, I1), *use.operands, number(I32, mask))

    return make


def _approximate(name: str) -> Make:
    """Only float has an instruction on every target."""
    return lambda b, use: _intrinsic(name, "afn")(b, use) if scalar(use.operands[0].type) == FLOAT else None


def _to_other_half(b: Builder, use: Use) -> Value | None:
    return _cast("fptrunc", _to(b.dice.choice([one for one in b.kernel.floats if width(one) == 16])))(b, use)


def _from_integer(op: str) -> Make:
    return lambda b, use: _cast(op, _to(b.dice.choice(b.kernel.floats)))(b, use)


def _chosen(b: Builder, use: Use) -> Value:
    return b.select(*use.operands)


def _branched(b: Builder, use: Use) -> Value | None:
    """One arm stores, so that the branch stays."""
    condition, first, second = use.operands

    def storing() -> Value:
        b.observe(number(I32, 1))
        return first

    return diamond(b, condition, storing, lambda: second) if condition.type == I1 else None


_WIDTHS: dict[str, Callable[[int], Type]] = {type_.text: _to(type_) for type_ in (I8, I16, I32, I64)}
_NARROWER = {"half": lambda bits: integer(max(bits // 2, 1)), **{name: _WIDTHS[name] for name in ("i8", "i16", "i32")}}
_WIDER = {"double": lambda bits: integer(2 * bits), **{name: _WIDTHS[name] for name in ("i32", "i64")}}
POLYNOMIAL = ("fadd", "fsub", "fmul", "fma", "fmuladd")
_ROUNDINGS = ("floor", "ceil", "trunc", "roundeven", "rint", "nearbyint", "round")
_CLASSES = (3, 0x204, 0x1F8, 0x60, 0x90, 0x108, 0x3C, 0x3C0, 0xF0, 0, 0, 0)
_ARMS = (Role.ANY, Role.ARM, Role.ARM)

OPERATIONS: list[Operation] = [
    *(_integer(op, _TWO, _instruction(op), commutes=op != "sub") for op in ("add", "sub", "mul", "and", "or", "xor")),
    *(_integer(op, _SHIFT, _instruction(op)) for op in ("shl", "lshr", "ashr")),
    *(_integer(op, (Role.ANY, Role.DIVISOR), _instruction(op)) for op in DIVISIONS),
    _integer("not", _ONE, lambda b, use: b.binary("xor", use.operands[0], -1)),
    _integer("negate", _ONE, lambda b, use: b.binary("sub", number(use.operands[0].type, 0), use.operands[0])),
    _integer("select", _CHOICE, _select),
    *(_integer(f"in place {op}", _ONE, _extended_in_place(op)) for op in ("lshr", "ashr")),
    *(_integer(f"trunc {name}", _ONE, _cast("trunc", to)) for name, to in _NARROWER.items()),
    *(_integer(f"{op} {name}", _ONE, _cast(op, to)) for op in ("zext", "sext") for name, to in _WIDER.items()),
    *(_integer(name, _TWO, _intrinsic(name), commutes=True) for name in ("smin", "smax", "umin", "umax")),
    *(_integer(name, _ONE, _intrinsic(name)) for name in ("ctpop", "bitreverse")),
    *(_integer(f"abs {poison}", _ONE, _counting("abs", poison)) for poison in (False, True)),
    *(
        _integer(f"{name} {poison}", _ONE, _counting(name, poison), hlsl=False)
        for name in ("ctlz", "cttz")
        for poison in (False, True)
    ),
    _integer("bswap", _ONE, _bytes_swapped, hlsl=False),
    *(
        _integer(f"{sign}{op}.sat", _TWO, _intrinsic(f"{sign}{op}.sat"), commutes=op == "add", hlsl=False)
        for sign in "us"
        for op in ("add", "sub")
    ),
    *(_integer(f"{sign}shl.sat", _SHIFT, _intrinsic(f"{sign}shl.sat"), hlsl=False) for sign in "us"),
    *(_integer(name, _THREE, _intrinsic(name), hlsl=False) for name in ("fshl", "fshr")),
    *(_integer(f"rotate {name}", _TWO, _rotate(name), hlsl=False) for name in ("fshl", "fshr")),
    *(_integer(f"{sign}cmp", _TWO, _three_way(sign), hlsl=False)._replace(needs=f"llvm.{sign}cmp") for sign in "us"),
    *(
        _integer(f"{name} {op}", _TWO, _widened(op, compute), commutes=True)
        for name, compute in _WIDENED.items()
        for op in ("zext", "sext")
    ),
    *(
        Operation(
            f"{sign}{op} {gives.name}",
            _INTEGER,
            gives,
            _TWO,
            _with_overflow(sign + op, index),
            (),
            op != "sub",
            is_hlsl=False,
        )
        for sign in "us"
        for op in ("add", "sub", "mul")
        for index, gives in enumerate((_INTEGER, _TRUTH))
    ),
    *(
        Operation(f"icmp {one}", _INTEGER, _TRUTH, _TWO, _comparison("icmp", one), ("samesign",), True)
        for one in PREDICATES
    ),
    Operation("low bit", _INTEGER, _TRUTH, _ONE, _cast("trunc", _to(I1)), is_hlsl=False),
    *(Operation(op, _INTEGER, _REAL, _ONE, _from_integer(op)) for op in ("uitofp", "sitofp")),
    Operation("as real", _INTEGER, _REAL, _ONE, _bits_as_real),
    *_on_lanes(_INTEGER),
    *(
        _real(op, _TWO, _instruction(op), commutes=op in ("fadd", "fmul"))
        for op in ("fadd", "fsub", "fmul", "fdiv", "frem")
    ),
    _real("fneg", _ONE, _instruction("fneg")),
    _real("select", _CHOICE, _select),
    *(_real(name, _ONE, _intrinsic(name), hlsl=name not in _ROUNDINGS[4:]) for name in ("fabs", "sqrt", *_ROUNDINGS)),
    *(_real(name, _ONE, _approximate(name), hlsl=False)._replace(flags=()) for name in ("sin", "cos", "exp2")),
    _real("canonicalize", _ONE, _intrinsic("canonicalize"), hlsl=False)._replace(needs="canonicalize"),
    *(_real(name, _TWO, _intrinsic(name), commutes=True, hlsl=name in MIN_MAX[:2]) for name in MIN_MAX),
    _real("copysign", _TWO, _intrinsic("copysign"), hlsl=False),
    *(_real(name, _THREE, _intrinsic(name), hlsl=name != "fma") for name in ("fma", "fmuladd")),
    *(_real(f"fpext {type_}", _ONE, _cast("fpext", _to(type_))) for type_ in (FLOAT, DOUBLE)),
    *(_real(f"fptrunc {type_}", _ONE, _cast("fptrunc", _to(type_))) for type_ in (FLOAT, HALF)),
    _real("fptrunc 16", _ONE, _to_other_half),
    *(
        Operation(f"fcmp {one}", _REAL, _TRUTH, _TWO, _comparison("fcmp", one), _FAST_MATH[:3], True)
        for one in floats.PREDICATES[:-2]
    ),
    *(Operation(f"is.fpclass {one}", _REAL, _TRUTH, _ONE, _classified(one), is_hlsl=False) for one in _CLASSES),
    *(
        Operation(f"{op} {name}", _REAL, _INTEGER, _ONE, _cast(op, to), is_hlsl="sat" not in op)
        for op in ("fptoui", "fptosi", "fptoui.sat", "fptosi.sat")
        for name, to in _WIDTHS.items()
    ),
    Operation("as bits", _REAL, _INTEGER, _ONE, _real_as_bits),
    *_on_lanes(_REAL),
    *(Operation(op, _TRUTH, _TRUTH, (Role.ANY, Role.CONDITION), _instruction(op)) for op in ("and", "or", "xor")),
    Operation("not", _TRUTH, _TRUTH, _ONE, lambda b, use: b.binary("xor", use.operands[0], -1)),
    *(
        Operation(f"{op} {name}", _TRUTH, _INTEGER, _ONE, _cast(op, _WIDTHS[name]), is_hlsl=op == "zext")
        for op in ("zext", "sext")
        for name in ("i16", "i32", "i64")
    ),
    *(Operation(op, _TRUTH, _REAL, _ONE, _from_integer(op), is_hlsl=op == "uitofp") for op in ("uitofp", "sitofp")),
    *(
        Operation(name, _TRUTH, kind, _ARMS, make)
        for name, make in (("select", _chosen), ("branch", _branched))
        for kind in (_INTEGER, _REAL)
    ),
]

# Operations on the same operands that one instruction or one expansion can give together.
_RELATIVES = [("udiv", "urem"), ("sdiv", "srem"), ("mul", "high product zext"), ("sub", "icmp ult"), ("smin", "smax")]


@cache
def _relatives() -> dict[str, Operation]:
    named = {one.name: one for one in OPERATIONS if one.takes is _INTEGER}
    return {name: named[other] for pair in _RELATIVES for name, other in (pair, pair[::-1])}


def relative_of(operation: Operation) -> Operation | None:
    return _relatives().get(operation.name)
