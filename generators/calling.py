"""Calls an intrinsic of the table, with operands of the kinds that it needs."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from generators import regions
from generators.builder import Builder
from generators.intrinsics import Call, Intrinsic, Operand, calls_of
from generators.numbers import number, real
from oracles.reference.semantics import INTRINSICS, intrinsic_name
from warpsmith.backends.targets import GENERIC
from warpsmith.ir.model import Filler, Local, Value, Variable
from warpsmith.ir.types import (
    I8,
    I64,
    VOID,
    ArrayType,
    FloatType,
    PointerType,
    Type,
    integer,
    is_aggregate,
    members,
    scalar,
)

_MEMORY = ArrayType(1024, I8)
_ALIGN = 128
_MOST_DRAWS = 4
_PARAMETER_KINDS = {"texture": "rdoimage", "surface": "wroimage", "sampler": "sampler"}


def is_modelled(intrinsic: Intrinsic) -> bool:
    """Whether it only computes on numbers, and the reference knows what."""
    has_pointer = any(isinstance(one.type, PointerType) for one in (*intrinsic.operands, Operand(intrinsic.result)))
    is_of_a_warp = "mma." in intrinsic.name
    return intrinsic.is_pure and not has_pointer and not is_of_a_warp and intrinsic_name(intrinsic.name) in INTRINSICS


def call_with(b: Builder, call: Call, operand: Callable[[int, Operand], Value]) -> Local:
    """`operand` makes those that are not immediates."""
    intrinsic, immediates = call.intrinsic, iter(call.immediates)
    operands = [
        number(one.type, next(immediates)) if one.constants else operand(at, one)
        for at, one in enumerate(intrinsic.operands)
    ]
    return b.call(intrinsic.name, intrinsic.result, *operands)


def taken_among(b: Builder, options: Sequence[Intrinsic]) -> Call | None:
    """One that this kernel's processor has, if a few draws find it."""
    drawn = (calls_of(b.dice.choice(options))[0] for _ in range(_MOST_DRAWS))
    return next(filter(b.kernel.takes, drawn), None)


def parts_of(b: Builder, value: Value) -> list[Value]:
    """The results of a call."""
    if not is_aggregate(value.type):
        return [] if value.type is VOID else [value]
    return [b.emit("extractvalue", part, value, indices=(at,)) for at, part in enumerate(members(value.type))]


def _memory(b: Builder, type_: PointerType) -> Value:
    target = b.target
    if type_.space in (GENERIC, target.global_space):
        return b.argument(type_, b.kernel.data(b.dice, _MEMORY, 1))
    if type_.space == target.shared_space:
        return regions.define(b, _MEMORY, Filler(_MEMORY, "undef"), type_.space, align=_ALIGN).address
    if type_.space == target.local_space:
        return b.to_space(b.alloca(_MEMORY, _ALIGN), type_.space)
    return b.emit("inttoptr", type_, _number(b, integer(b.layout.bits(type_)), 0, is_uniform=True))


def _named_handle(b: Builder, kind: str) -> Value:
    variable = Variable(
        b.kernel.name("g"), I64, number(I64, 0), b.target.global_space, annotations=(f'!"{kind}", i32 1',)
    )
    b.kernel.variables.append(variable)
    return b.call(f"llvm.nvvm.texsurf.handle.internal.p{variable.space}", I64, variable.address)


def _passed_handle(b: Builder, kind: str) -> Value:
    """OpenCL says which parameters are handles. To CUDA they are plain numbers."""
    handle = b.argument(I64, b.kernel.data(b.dice, I64, 1))
    if b.kernel.triple:
        b.kernel.handles[handle.name] = _PARAMETER_KINDS[kind]
    return handle


def _number(b: Builder, type_: Type, at: int, is_uniform: bool) -> Value:
    return b.once((type_, at % 4, is_uniform), lambda: b.common(type_) if is_uniform else b.fresh(type_))


def compile_only(b: Builder, call: Call) -> list[Value]:
    """Gives the results. Operands are shared between calls. With effects they are uniform, as many must be."""

    def operand(at: int, one: Operand) -> Value:
        type_ = one.type
        if one.handle and not call.loads_handle:
            make = _named_handle if at in call.fixed else _passed_handle
            return b.once((one.handle, make), lambda: make(b, one.handle))
        if at in call.fixed:
            return (real if isinstance(scalar(type_), FloatType) else number)(type_, one.example)
        if isinstance(type_, PointerType):
            return b.once(type_, lambda: _memory(b, type_))
        return _number(b, type_, at, is_uniform=not (call.intrinsic.is_pure or b.target.is_shader))

    b.kernel.triple = call.intrinsic.triple or b.kernel.triple
    parts = parts_of(b, call_with(b, call, operand))
    return [b.to_integer(part) if isinstance(part.type, PointerType) else part for part in parts]
