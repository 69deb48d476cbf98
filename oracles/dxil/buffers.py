"""DXIL's operations on buffers, as accesses to their bytes. The shape and the stride are those of the metadata."""

from __future__ import annotations

from oracles.dxil.expansion import Expansion, NotModelled, word
from oracles.dxil.program import UNBOUNDED, Handle, ResourceClass, Shape, number
from warpsmith.backends.targets import DXIL
from warpsmith.ir.constant_buffers import ROW_BYTES
from warpsmith.ir.handles import buffer_type
from warpsmith.ir.model import Constant, Filler, Value
from warpsmith.ir.resources import Binding
from warpsmith.ir.types import I1, I8, PTR, VOID, FloatType, StructType, Type, View, length, members, pointer, width

_REGISTERS = {ResourceClass.SRV: "t", ResourceClass.UAV: "u", ResourceClass.CBV: "b", ResourceClass.SAMPLER: "s"}
_EVERY_COMPONENT = Constant(I8, 15)


class Unbound(Exception):
    """The DXIL names a register at which the shader's source has no buffer of that kind."""


def create_handle(e: Expansion, *_: Value) -> Value:
    """Each access looks up its handle's resource itself."""
    return Filler(e.type, "zeroinitializer")


def _handle(e: Expansion, value: Value) -> tuple[Handle, Binding]:
    if not (handle := e.handles.get(value)):
        raise NotModelled("a handle that is chosen at run time")
    resource = handle.resource
    if resource.shape not in tuple(Shape):
        raise NotModelled("a resource that is not a buffer")
    if (binding := Binding(resource.space, resource.lower, _REGISTERS[resource.kind])) not in e.bound:
        raise Unbound
    return handle, binding


def _start(e: Expansion, value: Value) -> Value:
    """The address of a buffer's first byte."""
    (resource, register, _), binding = _handle(e, value)
    if resource.kind is ResourceClass.CBV:
        type_, space = buffer_type(DXIL.shader_prefix, StructType([]), False, View.CONSTANT), DXIL.constant_space
    else:
        type_, space = buffer_type(DXIL.shader_prefix, I8, resource.kind is ResourceClass.UAV, View.RAW), 0
    size = word(0 if resource.count == UNBOUNDED else resource.count)
    place = word(binding.space), word(binding.number), size, e.binary("sub", register, resource.lower)
    made = e.call("dx.resource.handlefrombinding", type_, *place, Constant(PTR, 0))
    return e.call("dx.resource.getpointer", pointer(space), made, word(0))


def _components(e: Expansion, value: Value, c0: Value, c1: Value, mask: Value, type_: Type) -> list[Value | None]:
    """The address of each of the four, unless the mask leaves it out or a typed buffer's format lacks it."""
    (handle, binding), size, count = _handle(e, value), width(type_) // 8, 4
    if handle.resource.shape == Shape.STRUCTURED:
        offset: Value = e.binary("add", e.binary("mul", c0, handle.resource.size), c1)
    elif handle.resource.shape == Shape.TYPED:
        texel = e.bound[binding].element or type_
        offset, count = (
            e.binary("mul", c0, length(texel) * width(texel) // 8),
            length(texel) * width(texel) // (8 * size),
        )
    else:
        offset = c0
    first, chosen = e.emit("getelementptr", PTR, _start(e, value), offset, subject=I8), number(mask) or 0
    return [
        e.emit("getelementptr", PTR, first, word(at * size), subject=I8) if chosen >> at & 1 and at < count else None
        for at in range(4)
    ]


def load(e: Expansion, handle: Value, c0: Value, c1: Value, mask: Value = _EVERY_COMPONENT, *_: Value) -> Value:
    """A texel's missing components read as 0, 0, 0 and 1. The fifth field is a status, which is opaque."""
    type_ = members(e.type)[0]
    one = Constant(type_, type_.bias << type_.fraction if isinstance(type_, FloatType) else 1)
    is_typed = _handle(e, handle)[0].resource.shape == Shape.TYPED
    missing: list[Value | None] = [*[Constant(type_, 0)] * 3, one] if is_typed else [None] * 4
    addresses = zip(_components(e, handle, c0, c1, mask, type_), missing, strict=True)
    return e.struct([e.emit("load", type_, address, align=1) if address else other for address, other in addresses])


def store(e: Expansion, handle: Value, c0: Value, c1: Value, *rest: Value) -> None:
    values, mask = rest[:4], rest[4]
    for address, value in zip(_components(e, handle, c0, c1, mask, values[0].type), values, strict=True):
        if address:
            e.emit("store", VOID, value, address, align=1)


def load_row(e: Expansion, handle: Value, row: Value) -> Value:
    start, fields = _start(e, handle), members(e.type)
    first = e.emit("getelementptr", start.type, start, e.binary("mul", row, ROW_BYTES), subject=I8)
    addresses = [e.emit("getelementptr", start.type, first, word(at), subject=fields[0]) for at in range(len(fields))]
    return e.struct([e.emit("load", fields[0], address, align=1) for address in addresses])


def is_mapped(e: Expansion, status: Value) -> Value:
    """No buffer here is tiled."""
    return Constant(I1, 1)
