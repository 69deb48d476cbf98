"""Finds or binds a shader's buffers, and reads and writes their elements in the ways that each kind allows."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps

import numpy as np

from generators.buffers import Resource
from generators.builder import Build, Builder
from generators.numbers import Rows, number
from generators.shader import ShaderBuilder
from warpsmith.backends.targets import DXIL
from warpsmith.ir.handles import has_signed_texels, stride_of
from warpsmith.ir.model import Filler, Value
from warpsmith.ir.resources import FIRST_WITH_BUFFERS
from warpsmith.ir.types import FLOAT, HALF, I1, I16, I32, VOID, StructType, Type, VectorType, View, scalar

_MOST_BUFFERS = 12  # Beyond inputs and outputs, since a device binds only so many.


def on_shader(build: Callable[[ShaderBuilder], None]) -> Build:
    @wraps(build)
    def checked(b: Builder) -> None:
        assert isinstance(b, ShaderBuilder)
        build(b)

    return checked


def plain_element(b: Builder) -> Type:
    part = b.dice.choice((I32, FLOAT, I32, I16, HALF))
    return VectorType(b.dice.between(2, 4), part) if b.dice.chance(0.25) else part


def padded(data: Rows, size: int) -> Rows:
    return np.pad(data, ((0, 0), (0, size - data.shape[1])))


def new(
    b: Builder, element: Type, writable: bool, size: int = 1, view: View = View.STRUCTURED, is_signed: bool = False
) -> Resource:
    kernel, width = b.kernel, b.dice.between(1, 3)
    resource = kernel.buffers.bind(element, writable, size, view, is_signed)
    stride = b.layout.size(element) if view is View.RAW else stride_of(resource.type, b.layout)
    for columns in resource.columns:
        for _ in range(width):
            parts = [padded(kernel.data(b.dice, one, kernel.launch.threads), room) for one, room in _parts(b, element)]
            columns.append(padded(np.hstack(parts)[:, :stride], stride))
    return resource


def _parts(b: Builder, element: Type) -> list[tuple[Type, int]]:
    """HLSL's structs are packed."""
    return [(one, b.layout.size(one)) for one in (element.fields if isinstance(element, StructType) else [element])]


def some(b: Builder, suits: Callable[[Resource], bool], make: Callable[[], Resource]) -> Resource:
    free = b.kernel.buffers.free
    found, is_full = [one for one in free if suits(one)], sum(one.size for one in free) > _MOST_BUFFERS
    if found and (is_full or not b.dice.chance(0.4)):
        return b.dice.choice(found)
    free.append(make())
    return free[-1]


def is_plain(resource: Resource) -> bool:
    """Its elements are read and written whole."""
    return not isinstance(resource.element, StructType)


def any_plain(b: Builder) -> Resource:
    return some(b, is_plain, lambda: new(b, plain_element(b), not b.dice.chance(0.3)))


def array(b: Builder) -> Resource:
    return some(
        b, lambda one: one.size > 1, lambda: new(b, plain_element(b), not b.dice.chance(0.3), b.dice.between(2, 3))
    )


def another(b: Builder, *others: Resource) -> Resource:
    """Another binding with handles and elements of the same types."""
    like = others[0]
    return some(
        b,
        lambda one: (one.type, one.element) == (like.type, like.element) and one not in others,
        lambda: new(b, like.element, like.writable, 1, like.view, has_signed_texels(like.type)),
    )


def handle(b: ShaderBuilder, resource: Resource) -> Value:
    """Vulkan needs the index into an array to be the same in a whole group."""
    if resource.size == 1:
        return b.handle(resource, number(I32, 0) if b.dice.chance(0.2) else None)
    if b.target is DXIL:
        index = b.index(resource.size)
        is_marked = b.dice.chance(0.5) and b.kernel.profile.release > FIRST_WITH_BUFFERS
        return b.handle(resource, b.call("llvm.dx.resource.nonuniformindex", I32, index) if is_marked else index)
    if not b.dice.chance(0.6):
        return b.handle(resource, b.constant(I32, resource.size))
    block = b.register(b.target.block_id)
    return b.handle(resource, b.binary("urem", b.binary("add", block, b.constant(I32, 3)), resource.size))


def index(b: ShaderBuilder, *resources: Resource) -> Value:
    """Of one of this thread's elements. A raw buffer counts bytes."""
    own = b.own_index(b.index(min(one.width for one in resources)))
    return b.binary("mul", own, b.layout.size(resources[0].element)) if resources[0].view is View.RAW else own


def is_direct(b: Builder) -> bool:
    """DirectX also has intrinsics that take the handle itself."""
    return b.target is DXIL and b.dice.chance(0.3)


def _intrinsic(resource: Resource, action: str) -> tuple[str, tuple[Value, ...]]:
    """With what it takes after the index."""
    if resource.view is View.TYPED:
        return f"llvm.dx.resource.{action}.typedbuffer", ()
    offset = Filler(I32, "poison") if resource.view is View.RAW else number(I32, 0)
    return f"llvm.dx.resource.{action}.rawbuffer", (offset,)


def read(b: ShaderBuilder, resource: Resource, handle: Value, index: Value, direct: bool) -> Value:
    element = resource.element
    if not direct:
        return b.load(element, b.pointer_into(handle, index), b.layout.align(scalar(element)))
    name, more = _intrinsic(resource, "load")
    return b.emit("extractvalue", element, b.call(name, StructType([element, I1]), handle, index, *more), indices=(0,))


def write(b: ShaderBuilder, resource: Resource, value: Value, handle: Value, index: Value, direct: bool) -> None:
    if direct:
        name, more = _intrinsic(resource, "store")
        b.call(name, VOID, handle, index, *more, value)
    else:
        b.store(value, b.pointer_into(handle, index), b.layout.align(scalar(value.type)))


def access(b: ShaderBuilder, handle: Value, *resources: Resource) -> None:
    """Through a handle of any of them."""
    first, place = resources[0], index(b, *resources)
    if first.writable and b.dice.chance(0.4):
        write(b, first, b.operand(first.element), handle, place, is_direct(b))
    else:
        b.offer(read(b, first, handle, place, is_direct(b)))


def through(b: ShaderBuilder, type_: Type, address: Value, writable: bool) -> None:
    if writable and b.dice.chance(0.4):
        b.store(b.operand(type_), address, b.layout.align(scalar(type_)))
    else:
        b.offer(b.load(type_, address, b.layout.align(scalar(type_))))
