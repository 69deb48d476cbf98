"""Device functions. Their parameters come on demand: whatever the body needs, the caller passes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from generators import regions
from generators.builder import Builder, Handle
from generators.kernel import MOST_PARAMETERS
from warpsmith.ir.model import Attributes, CallAttributes, Composite, Function, Local, Symbol, Value
from warpsmith.ir.types import PTR, VOID, ArrayType, IntType, Type

_INDIRECT_SHARE = 0.2
_LINKAGES = ((), ("internal",), ("internal",), ("private",), ("weak_odr",), ("linkonce_odr",), ("internal", "fastcc"))
# Names that IR allows, but that PTX forbids or reserves. LLVM has to respell them, and does so only for local symbols.
_AWKWARD_NAMES = ("a.b", "with space", "0start", "$", "-", "a\\01b", "%r", "_", "param", "retval", "sm_", "$L__BB0_")


def callee(b: Builder) -> Builder:
    """A builder for a function that `b` will call, with a few of the caller's values as parameters."""
    inner = b.callee()
    for _ in range(b.dice.below(3)):
        inner.offer(
            inner.imported(
                lambda caller: caller.operand(caller.anything().type) if caller.dice.chance(0.2) else caller.anything()
            )
        )
    return inner


def lend(inner: Builder, handle: Handle) -> Handle:
    """The caller's handle as a parameter."""
    return regions.keep(inner, replace(handle, address=inner.imported(lambda caller: handle.address)))


def finish(
    inner: Builder, result: Value | None, name: str = "", variadic: bool = False, linkages: Sequence[Attributes] = ()
) -> Function:
    """Ends the function and adds it to the module."""
    dice, kernel = inner.dice, inner.kernel
    returned = [result] if result else []
    inner.use(*returned)
    inner.close_scope()
    inner.emit("ret", VOID, *returned)
    prefix: Attributes = dice.choice(linkages or (_LINKAGES[:-1] if name or variadic else _LINKAGES))
    if kernel.target.is_shader:
        prefix, name = ("internal",), kernel.name("f")
    if not name:
        is_local = prefix[:1] in (("internal",), ("private",)) and kernel.has("any-local-name")
        name = kernel.name(dice.choice(_AWKWARD_NAMES) if is_local and dice.chance(0.15) else "f")
    type_ = result.type if result else VOID
    if isinstance(type_, IntType) and type_.bits < 32 and dice.chance(0.4):
        prefix += (dice.choice(("zeroext", "signext")),)
    attributes: Attributes = ("alwaysinline",)
    if not kernel.target.is_shader:
        attributes = () if dice.chance(0.15) else ("noinline",)
    function = Function(name, type_, tuple(inner.parameters), inner.blocks(), prefix, attributes, variadic)
    kernel.functions.append(function)
    return function


def attributes_for(function: Function) -> CallAttributes:
    result = tuple(word for word in function.prefix if word in ("fastcc", "zeroext", "signext"))
    arguments = (
        (f"byval({one.byval})", *one.attributes) if one.byval else one.attributes for one in function.parameters
    )
    return CallAttributes(result, tuple(arguments))


def invoke(b: Builder, function: Function, arguments: list[Value], through: Value | None = None) -> Local:
    signature: Type | None = function.type if function.variadic else None
    target = through or Symbol(PTR, function.name)
    return b.emit("call", function.result, target, *arguments, subject=signature, attributes=attributes_for(function))


def from_table(b: Builder, options: Sequence[Function]) -> Value:
    """The address of one of them, which the compiler cannot tell."""
    type_, space = ArrayType(len(options), PTR), b.dice.choice((b.target.global_space, b.target.constant_space))
    table = regions.define(b, type_, Composite(type_, tuple(Symbol(PTR, one.name) for one in options)), space, align=8)
    return b.load(PTR, b.element(PTR, table.address, b.index(len(options))), 8)


def call_with(b: Builder, fill: Callable[[Builder], None]) -> None:
    """Calls a new function, whose body starts with what `fill` builds."""
    inner = callee(b)
    fill(inner)
    inner.body()
    result = None if not inner.unused and b.dice.chance(0.5) else inner.anything()
    is_indirect = not b.target.is_shader and b.dice.chance(_INDIRECT_SHARE)
    function = finish(inner, result, b.kernel.name("f") if is_indirect else "")
    returned = invoke(b, function, inner.arguments, from_table(b, [function] * 2) if is_indirect else None)
    if result:
        b.offer(returned)


def pass_input(b: Builder, type_: Type, kernel_share: float) -> None:
    """A new input of the type, as a parameter of the kernel or of a function."""
    if b.dice.chance(kernel_share) and len(b.kernel.arguments) < MOST_PARAMETERS:
        b.offer(b.argument(type_, b.kernel.data(b.dice, type_, 1)))
    else:
        call_with(b, lambda inner: inner.offer(inner.fresh(type_)))
