"""Operations across the lanes of a wave. They stand only where every thread is, so each has one right result."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps

from generators.builder import Build, Builder
from generators.family import Family
from generators.numbers import number
from oracles.reference.waves import default_wave_size
from warpsmith.backends.targets import AMDGPU
from warpsmith.ir.model import Value
from warpsmith.ir.types import DOUBLE, FLOAT, HALF, I1, I16, I32, I64, mangled

FAMILY = Family("waves", (AMDGPU,))
_ROW_CONTROLS = (*range(0x101, 0x110), *range(0x111, 0x120), *range(0x121, 0x130), 0x140, 0x141)


def _together(build: Callable[[Builder], Value]) -> Build:
    @wraps(build)
    def guarded(b: Builder) -> None:
        b.offer(build(b) if b.uniform else _own_lane(b))

    return guarded


def _wave_size(b: Builder) -> int:
    return default_wave_size(b.kernel.codegen.arch)


def _lanes(b: Builder) -> int:
    """How many every wave has."""
    return b.kernel.launch.block % _wave_size(b) or _wave_size(b)


def _value(b: Builder) -> Value:
    is_free = b.kernel.has("lanes-of-any-type")
    type_ = b.dice.choice((I32, I32, I64, I16, FLOAT, DOUBLE, HALF)) if is_free else I32
    return b.fresh(type_) if b.careful else b.variable(type_)


def _moved(b: Builder, name: str, *operands: Value) -> Value:
    """Older releases have these only for i32, and no suffix for it."""
    type_ = operands[0].type
    suffix = f".{mangled(type_)}" if b.kernel.has("lanes-of-any-type") else ""
    return b.call(f"llvm.amdgcn.{name}{suffix}", type_, *operands)


def _own_lane(b: Builder) -> Value:
    low = b.call("llvm.amdgcn.mbcnt.lo", I32, b.operand(I32), b.operand(I32))
    return b.call("llvm.amdgcn.mbcnt.hi", I32, b.operand(I32), low)


@FAMILY.feature(1)
def lanes_below(b: Builder) -> None:
    b.offer(_own_lane(b))


@FAMILY.feature(3)
@_together
def ballot(b: Builder) -> Value:
    type_ = I32 if _wave_size(b) == 32 and b.dice.chance(0.5) else I64
    votes = b.call(f"llvm.amdgcn.ballot.{type_}", type_, b.condition())
    return b.compare(b.dice.choice(("ne", "eq")), votes, b.dice.choice((0, 0, -1))) if b.dice.chance(0.4) else votes


@FAMILY.feature(4)
@_together
def one_lane(b: Builder) -> Value:
    value, way = _value(b), b.dice.below(3)
    if way == 0:
        return _moved(b, "readfirstlane", value)
    lane = b.common(I32, _lanes(b)) if b.dice.chance(0.5) else number(I32, b.dice.below(_lanes(b)))
    if way == 1:
        return _moved(b, "readlane", value, lane)
    return _moved(b, "writelane", b.common(value.type), lane, value)


@FAMILY.feature(2)
@_together
def through_lds(b: Builder) -> Value:
    dice, value, lanes = b.dice, b.variable(I32), min(_lanes(b), 32)
    if dice.chance(0.6) or lanes < 16:
        return b.call("llvm.amdgcn.ds.bpermute", I32, b.binary("shl", b.fresh(I32, lanes), 2), value)
    pattern = 0x8000 | dice.byte() if dice.chance(0.4) else dice.below(32) | dice.below(16) << 5 | dice.below(16) << 10
    return b.call("llvm.amdgcn.ds.swizzle", I32, value, number(I32, pattern))


@FAMILY.feature(4)
@_together
def dpp(b: Builder) -> Value:
    """The backend folds the move into the operation after it, if what the other lanes keep allows that."""
    dice, value = b.dice, _value(b) if b.dice.chance(0.3) else b.variable(I32)
    type_, control = value.type, dice.byte() if dice.chance(0.3) else dice.choice(_ROW_CONTROLS)
    rows, banks = (dice.below(16) if dice.chance(0.3) else 15 for _ in range(2))
    old = number(I32, dice.choice((0, -1, 1, 1 << 31, (1 << 31) - 1))) if type_ == I32 else b.constant(type_)
    options = *[number(I32, one) for one in (control, rows, banks)], number(I1, dice.below(2))
    moved = b.intrinsic("llvm.amdgcn.update.dpp", old if dice.chance(0.7) else b.variable(type_), value, *options)
    if type_ != I32 or dice.chance(0.2):
        return moved
    op, pair = dice.choice(("add", "sub", "and", "or", "xor", "mul", "smin", "umax")), (moved, b.variable(I32))
    left, right = pair[:: dice.choice((1, -1))]
    return b.intrinsic(f"llvm.{op}", left, right) if op in ("smin", "umax") else b.binary(op, left, right)


@FAMILY.feature(2)
@_together
def reduction(b: Builder) -> Value:
    if not b.kernel.has("wave-reductions"):
        return _own_lane(b)
    op, type_ = b.dice.choice(("umin", "umax", "min", "max", "add", "and", "or", "xor")), b.dice.choice((I32, I64))
    value = b.common(type_) if b.dice.chance(0.3) else b.fresh(type_) if b.careful else b.variable(type_)
    return b.intrinsic(f"llvm.amdgcn.wave.reduce.{op}", value, number(I32, b.dice.below(3)))
