"""Calls with arguments and results of any type: direct, indirect, recursive and variadic."""

from __future__ import annotations

from dataclasses import replace

from generators import functions
from generators.builder import Builder, Scope
from generators.conversions import convert
from generators.families.control import diamond
from generators.family import KERNELS, Family
from generators.kernel import MOST_PARAMETERS
from generators.numbers import number
from warpsmith.backends.targets import NVPTX
from warpsmith.ir.model import CallAttributes, Function, Symbol, Value
from warpsmith.ir.types import DOUBLE, I32, I64, PTR, VOID, PointerType, Type, scalars_in

FAMILY = Family("calls", KERNELS)
_MOST_PARAMETER_BYTES = 256


@FAMILY.feature(5)
def direct(b: Builder) -> None:
    functions.call_with(b, lambda inner: inner.offer(inner.fresh(inner.palette.any(inner.dice))))


@FAMILY.feature(3)
def kernel_parameter(b: Builder) -> None:
    type_ = b.palette.any(b.dice)
    fits = b.layout.size(type_) <= _MOST_PARAMETER_BYTES and len(b.kernel.arguments) < MOST_PARAMETERS
    b.offer(b.argument(type_, b.kernel.data(b.dice, type_, 1)) if fits else b.fresh(type_))


@FAMILY.feature(1)
def struct_return(b: Builder) -> None:
    type_ = b.palette.aggregate(b.dice)
    align, inner = b.layout.align(type_), b.callee()
    slot = b.alloca(type_, align)
    result = inner.imported(lambda caller: slot, (f"sret({type_})", f"align {align}"))
    inner.body()
    inner.store(inner.operand(type_), result, align)
    functions.invoke(b, functions.finish(inner, None), inner.arguments)
    b.offer(b.load(type_, slot, align))


def _sibling(b: Builder, function: Function) -> Function:
    """Another function of the same type, which returns something made from a parameter."""
    inner = b.callee()
    data = [
        one.value
        for one in function.parameters
        if not any(isinstance(part, PointerType) for part in scalars_in(one.type))
    ]
    result = convert(inner, b.dice, b.dice.choice(data), function.result) if data else None
    inner.emit("ret", VOID, result or inner.constant(function.result))
    sibling = replace(function, name=b.kernel.name("f"), blocks=inner.blocks())
    b.kernel.functions.append(sibling)
    return sibling


@FAMILY.feature(2)
def indirect(b: Builder) -> None:
    inner = functions.callee(b)
    inner.body()
    function = functions.finish(inner, inner.anything(), b.kernel.name("f"))
    options = function, _sibling(b, function)
    if b.dice.chance(0.4):
        target = functions.from_table(b, options)
    else:
        target = b.select(b.condition(), *(Symbol(PTR, one.name) for one in options))
    b.offer(functions.invoke(b, function, inner.arguments, target))


@FAMILY.feature(1)
def recursive(b: Builder) -> None:
    name, inner = b.kernel.name("f"), functions.callee(b)
    depth, carried = inner.fresh(I32, 4), inner.imported(lambda caller: caller.anything())
    inner.offer(carried)
    inner.body()
    # The parameters must be complete before the function can call itself, so all that needs more comes first.
    passed, own = inner.variable(carried.type), inner.variable(carried.type)
    keeps_own = inner.condition()
    inner.use(passed, own, keeps_own)
    inner.close_scope()
    inner.scopes[-1] = Scope()
    attributes = CallAttributes(
        arguments=functions.attributes_for(Function(name, VOID, tuple(inner.parameters))).arguments
    )

    def again() -> Value:
        changed = {depth: inner.binary("sub", depth, 1), carried: passed}
        arguments = [changed.get(one.value, one.value) for one in inner.parameters]
        return inner.select(keeps_own, own, inner.call(name, carried.type, *arguments, attributes=attributes))

    result = diamond(inner, inner.compare("eq", depth, 0), lambda: carried, again)
    b.offer(functions.invoke(b, functions.finish(inner, result, name), inner.arguments))


def _next_argument(b: Builder, cursor: Value, type_: Type) -> Value:
    """What clang emits in place of va_arg: align the pointer in the va_list, and step over the value."""
    position, align = b.load(PTR, cursor, 8), b.layout.align(type_)
    slot = (
        b.call("llvm.ptrmask.p0.i64", PTR, b.offset(position, align - 1), number(I64, -align))
        if align > 4
        else position
    )
    b.store(b.offset(slot, b.layout.size(type_)), cursor, 8)
    return b.load(type_, slot, align)


@FAMILY.feature(1, targets=(NVPTX,))
def variadic(b: Builder) -> None:
    if not b.kernel.has("variadic-definitions"):
        direct(b)
        return
    # Only types that C's default promotions leave: the layout of others is the front end's business.
    types: list[Type] = [b.dice.choice((I32, I64, DOUBLE)) for _ in range(b.dice.between(1, 4))]
    inner = b.callee()
    inner.offer(inner.fresh(I32))
    cursor = inner.emit("alloca", PTR, subject=PTR, align=8, early=True)
    inner.call("llvm.va_start.p0", VOID, cursor)
    if b.dice.chance(0.3):
        original, cursor = cursor, inner.emit("alloca", PTR, subject=PTR, align=8, early=True)
        inner.call("llvm.va_copy.p0", VOID, cursor, original)
        inner.call("llvm.va_end.p0", VOID, original)
    by_instruction = b.dice.chance(0.25)
    for type_ in types:
        inner.offer(inner.emit("va_arg", type_, cursor) if by_instruction else _next_argument(inner, cursor, type_))
    inner.call("llvm.va_end.p0", VOID, cursor)
    inner.body(2)
    function = functions.finish(inner, inner.anything(), variadic=True)
    extra = [b.operand(type_) for type_ in types] + [number(I32, 7)] * b.dice.below(2)
    b.offer(functions.invoke(b, function, [*inner.arguments, *extra]))
