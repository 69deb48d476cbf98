"""The NVVM intrinsics whose results are exact."""

from __future__ import annotations

from generators import regions
from generators.builder import Builder, is_integer
from generators.calling import taken_among
from generators.family import Family
from generators.intrinsics import intrinsics_named
from generators.kernel import MOST_PARAMETERS
from generators.numbers import number
from warpsmith.backends.targets import GENERIC, NVPTX
from warpsmith.ir.types import (
    DOUBLE,
    FLOAT,
    HALF,
    I1,
    I8,
    I16,
    I32,
    I64,
    VOID,
    Type,
    VectorType,
    mangled,
    pointer,
    space_of,
)

FAMILY = Family("nvvm", (NVPTX,))
_MODES = ("rn", "rz", "rm", "rp")
_INTEGERS: dict[str, Type] = {"i": I32, "ui": I32, "ll": I64, "ull": I64, "s": I16, "us": I16}
_FLOATS: dict[str, Type] = {"f": FLOAT, "d": DOUBLE}
_ARITY = {"add": 2, "mul": 2, "div": 2, "fma": 3, "sqrt": 1, "rcp": 1}
_SIGNS = ("u.u", "u.s", "s.u", "s.s")
# Name, result, operands, and the oldest PTX that has the instruction. An i1 operand must be a constant.
_INTEGER_ROWS: list[tuple[str, Type, tuple[Type, ...], tuple[int, int]]] = [
    *[("prmt", I32, (I32,) * 3, (0, 0))] * 4,
    *[(f"prmt.{mode}", I32, (I32,) * 3, (0, 0)) for mode in ("f4e", "b4e")],
    *[(f"prmt.{mode}", I32, (I32,) * 2, (0, 0)) for mode in ("rc8", "ecl", "ecr", "rc16")],
    *[(f"mul24.{suffix}", I32, (I32,) * 2, (0, 0)) for suffix in ("i", "ui")],
    *[(f"mulhi.{suffix}", type_, (type_,) * 2, (0, 0)) for suffix, type_ in _INTEGERS.items()],
    *[(f"sad.{suffix}", type_, (type_,) * 3, (0, 0)) for suffix, type_ in _INTEGERS.items()],
    *[(f"idp4a.{signs}", I32, (I32,) * 3, (0, 0)) for signs in _SIGNS],
    *[(f"idp2a.{signs}", I32, (I32, I32, I1, I32), (0, 0)) for signs in _SIGNS],
    *[(f"fsh{side}.clamp.i32", I32, (I32,) * 3, (0, 0)) for side in "lr"],
    *[(f"flo.{sign}.{type_}", I32, (type_, I1), (0, 0)) for sign in "us" for type_ in (I32, I64)],
    *[(f"{op}.{mode}", I32, (I32,) * 2, (7, 6)) for op in ("bmsk", "sext", "zext") for mode in ("clamp", "wrap")],
]


def _call(b: Builder, name: str, result: Type, *operands: Type) -> None:
    constants_only = b.dice.chance(0.08)  # LLVM folds many of these itself.
    values = [
        b.constant(type_) if type_ == I1 or constants_only else b.operand(type_) if index else b.variable(type_)
        for index, type_ in enumerate(operands)
    ]
    b.offer(b.call(f"llvm.nvvm.{name}", result, *values))


def _format(b: Builder) -> tuple[str, str]:
    """The `.ftz` part of a name, and its last letter."""
    return b.dice.choice((("", "f"), ("", "d"), (".ftz", "f")))


@FAMILY.feature(4)
def integer_operation(b: Builder) -> None:
    rows = [row for row in _INTEGER_ROWS if b.kernel.has(f"llvm.nvvm.{row[0]}") and row[3] <= b.kernel.ptx]
    name, result, operands, _ = b.dice.choice(rows)
    _call(b, name, result, *operands)


@FAMILY.feature(3)
def directed_rounding(b: Builder) -> None:
    op, (ftz, kind) = b.dice.choice(list(_ARITY)), _format(b)
    _call(b, f"{op}.{b.dice.choice(_MODES)}{ftz}.{kind}", _FLOATS[kind], *[_FLOATS[kind]] * _ARITY[op])


@FAMILY.feature(3)
def conversion(b: Builder) -> None:
    mode, (ftz, kind), suffix = b.dice.choice(_MODES), _format(b), b.dice.choice(("i", "ui", "ll", "ull"))
    way = b.dice.below(5)
    if way < 2:
        _call(b, f"{kind}2{suffix}.{mode}{ftz}", _INTEGERS[suffix], _FLOATS[kind])
    elif way < 4:
        _call(b, f"{suffix}2{kind}.{mode}", _FLOATS[kind], _INTEGERS[suffix])
    else:
        _call(b, f"d2f.{mode}{ftz}", FLOAT, DOUBLE)


@FAMILY.feature(1)
def min_max_saturate(b: Builder) -> None:
    (ftz, kind), op = _format(b), b.dice.choice(("fmin", "fmax", "saturate"))
    if op == "saturate":
        _call(b, f"{op}{ftz}.{kind}", _FLOATS[kind], _FLOATS[kind])
        return
    has_nan = kind == "f" and b.kernel.sm >= 80
    has_xorsign = kind == "f" and b.kernel.sm >= 86 and b.kernel.ptx >= (7, 2)
    nan = ".nan" if has_nan and b.dice.chance(0.5) else ""
    xorsign = ".xorsign.abs" if has_xorsign and b.dice.chance(0.5) else ""
    _call(b, f"{op}{ftz}{nan}{xorsign}.{kind}", _FLOATS[kind], _FLOATS[kind], _FLOATS[kind])


@FAMILY.feature(1)
def whole_numbers_and_halves(b: Builder) -> None:
    (ftz, kind), way = _format(b), b.dice.below(4)
    if way < 2:
        _call(b, f"{b.dice.choice(('floor', 'ceil', 'trunc', 'fabs'))}{ftz}.{kind}", _FLOATS[kind], _FLOATS[kind])
    elif way == 2:
        _call(b, f"d2i.{b.dice.choice(('lo', 'hi'))}", I32, DOUBLE)
    else:
        _call(b, "lohi.i2d", DOUBLE, I32, I32)


@FAMILY.feature(1)
def read_only_load(b: Builder) -> None:
    """What `__ldg` becomes, for the types that CUDA has it for."""
    element, count = b.dice.choice((I32, I8, I16, I64, FLOAT, DOUBLE, HALF)), b.dice.choice((1, 1, 2, 4))
    type_ = VectorType(count, element) if 1 < count <= 16 // b.layout.size(element) else element
    address, align = regions.place(b, regions.buffer(b, type_, 2, writable=False))
    name = f"llvm.nvvm.ldg.global.{'i' if is_integer(type_) else 'f'}.{mangled(type_)}.p{space_of(address.type)}"
    b.offer(b.call(name, type_, address, number(I32, min(align, b.layout.align(type_)))))


@FAMILY.feature(1)
def uniform_load(b: Builder) -> None:
    if len(b.kernel.arguments) >= MOST_PARAMETERS or not (
        call := taken_among(b, intrinsics_named(NVPTX, r".*\.ldu\.global\.[if]\..*"))
    ):
        read_only_load(b)
        return
    type_, align = call.intrinsic.result, number(I32, 16)
    address = b.argument(pointer(b.target.global_space), b.kernel.data(b.dice, type_, 1))
    b.offer(b.call(call.intrinsic.name, type_, address, align))


@FAMILY.feature(1)
def space_test(b: Builder) -> None:
    """Of which the passes may know the answer, or be told it."""
    handle = regions.in_space(b, regions.some_handle(b), GENERIC)
    spaces = {"global": b.target.global_space, "shared": b.target.shared_space, "local": b.target.local_space}
    name = b.dice.choice((*spaces, "const"))
    holds = b.call(f"llvm.nvvm.isspacep.{name}", I1, handle.address)
    if handle.spaces == {spaces.get(name)} and not handle.movable and b.dice.chance(0.5):
        b.call("llvm.assume", VOID, holds)
    else:
        b.offer(holds)
    regions.access(b, handle)
