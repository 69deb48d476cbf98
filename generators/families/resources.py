"""A shader's resources: bindings and arrays of them, and handles that are chosen at run time.

An access must lead back to one binding. All but one of these features keep that rule, and tempt passes to break it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps

import numpy as np

from generators.buffers import Resource
from generators.builder import Build, Builder
from generators.families.control import arm, diamond, loop, only_if
from generators.families.handles import either
from generators.family import SHADERS, Family
from generators.numbers import number
from generators.shader import ShaderBuilder
from warpsmith.backends.targets import DXIL
from warpsmith.ir.model import Value
from warpsmith.ir.resources import stride_of
from warpsmith.ir.types import FLOAT, HALF, I1, I16, I32, VOID, ArrayType, StructType, Type, VectorType, length, scalar

FAMILY = Family("resources", SHADERS, share=0.8)
_FIRST_WITH_TOKEN_HANDLES = 22  # From then on, the verifier rejects a phi of DirectX handles.
_MOST_BUFFERS = 12  # Of this family's, since a device binds only so many.


def _on_shader(build: Callable[[ShaderBuilder], None]) -> Build:
    @wraps(build)
    def checked(b: Builder) -> None:
        assert isinstance(b, ShaderBuilder)
        build(b)

    return checked


def _element(b: Builder) -> Type:
    part = b.dice.choice((I32, FLOAT, I32, I16, HALF))
    return VectorType(b.dice.between(2, 4), part) if b.dice.chance(0.25) else part


def _new(b: Builder, element: Type, writable: bool, size: int = 1) -> Resource:
    kernel, width = b.kernel, b.dice.between(1, 3)
    resource = kernel.buffers.bind(element, writable, size)
    for columns in resource.columns:
        for _ in range(width):
            data = kernel.data(b.dice, element, kernel.launch.threads)
            columns.append(np.pad(data, ((0, 0), (0, stride_of(resource.type, b.layout) - data.shape[1]))))
    kernel.buffers.free.append(resource)
    return resource


def _some(b: Builder, suits: Callable[[Resource], bool], make: Callable[[], Resource]) -> Resource:
    free = b.kernel.buffers.free
    found, is_full = [one for one in free if suits(one)], sum(one.size for one in free) > _MOST_BUFFERS
    return b.dice.choice(found) if found and (is_full or not b.dice.chance(0.4)) else make()


def _any(b: Builder) -> Resource:
    return _some(b, lambda one: True, lambda: _new(b, _element(b), not b.dice.chance(0.3)))


def _array(b: Builder) -> Resource:
    return _some(
        b, lambda one: one.size > 1, lambda: _new(b, _element(b), not b.dice.chance(0.3), b.dice.between(2, 3))
    )


def _another(b: Builder, *others: Resource) -> Resource:
    """Another binding with handles of the same type."""
    like = others[0]
    return _some(
        b, lambda one: one.type == like.type and one not in others, lambda: _new(b, like.element, like.writable)
    )


def _handle(b: ShaderBuilder, resource: Resource) -> Value:
    """Vulkan needs the index into an array to be the same in a whole group."""
    if resource.size == 1:
        return b.handle(resource, number(I32, 0) if b.dice.chance(0.2) else None)
    if b.target is DXIL:
        return b.handle(resource, b.index(resource.size))
    if not b.dice.chance(0.6):
        return b.handle(resource, b.constant(I32, resource.size))
    block = b.register(b.target.block_id)
    return b.handle(resource, b.binary("urem", b.binary("add", block, b.constant(I32, 3)), resource.size))


def _has_phis_of_handles(b: Builder) -> bool:
    return b.target is not DXIL or b.kernel.profile.release < _FIRST_WITH_TOKEN_HANDLES


def _either_handle(b: Builder, first: Value, second: Value) -> Value:
    condition = b.condition()
    return either(b, condition, first, second) if _has_phis_of_handles(b) else b.select(condition, first, second)


def _index(b: ShaderBuilder, *resources: Resource) -> Value:
    return b.own_index(b.index(min(one.width for one in resources)))


def _is_raw(b: Builder) -> bool:
    """DirectX also has intrinsics that take the handle itself."""
    return b.target is DXIL and b.dice.chance(0.3)


def _read(b: ShaderBuilder, element: Type, handle: Value, index: Value, raw: bool) -> Value:
    if not raw:
        return b.load(element, b.pointer_into(handle, index), b.layout.align(scalar(element)))
    pair = b.call("llvm.dx.resource.load.rawbuffer", StructType([element, I1]), handle, index, number(I32, 0))
    return b.emit("extractvalue", element, pair, indices=(0,))


def _write(b: ShaderBuilder, value: Value, handle: Value, index: Value, raw: bool) -> None:
    if raw:
        b.call("llvm.dx.resource.store.rawbuffer", VOID, handle, index, number(I32, 0), value)
    else:
        b.store(value, b.pointer_into(handle, index), b.layout.align(scalar(value.type)))


def _access(b: ShaderBuilder, handle: Value, *resources: Resource) -> None:
    element, index = resources[0].element, _index(b, *resources)
    if resources[0].writable and b.dice.chance(0.4):
        _write(b, b.operand(element), handle, index, _is_raw(b))
    else:
        b.offer(_read(b, element, handle, index, _is_raw(b)))


def _through(b: ShaderBuilder, type_: Type, address: Value, writable: bool) -> None:
    if writable and b.dice.chance(0.4):
        b.store(b.operand(type_), address, b.layout.align(scalar(type_)))
    else:
        b.offer(b.load(type_, address, b.layout.align(scalar(type_))))


@FAMILY.feature(6)
@_on_shader
def access(b: ShaderBuilder) -> None:
    resource = _any(b)
    _access(b, _handle(b, resource), resource)


@FAMILY.feature(4)
@_on_shader
def array_of_bindings(b: ShaderBuilder) -> None:
    resource = _array(b)
    _access(b, _handle(b, resource), resource)


@FAMILY.feature(2)
@_on_shader
def component(b: ShaderBuilder) -> None:
    resource = _some(
        b,
        lambda one: isinstance(one.element, VectorType),
        lambda: _new(b, VectorType(b.dice.between(2, 4), b.dice.choice((FLOAT, I32, HALF, I16))), True),
    )
    vector = resource.element
    assert isinstance(vector, VectorType)
    whole = b.pointer_into(_handle(b, resource), _index(b, resource))
    _through(b, vector.element, b.element(vector, whole, 0, b.dice.below(length(vector))), resource.writable)


@FAMILY.feature(8)
@_on_shader
def one_in_each_arm(b: ShaderBuilder) -> None:
    """The arms of a branch or a switch do the same, each to a binding of its own."""
    dice, resources = b.dice, [_any(b)]
    for _ in range(2 if dice.chance(0.25) else 1):
        resources.append(_another(b, *resources))
    element, raw, storing = resources[0].element, _is_raw(b), resources[0].writable and dice.chance(0.4)
    shared = None if dice.chance(0.3) else _index(b, *resources)
    stored = b.operand(element) if storing else None

    def work(resource: Resource) -> Callable[[], Value]:
        def make() -> Value:
            b.body(1 if dice.chance(0.3) else 0)
            place = _handle(b, resource), shared or _index(b, resource)
            if stored is None:
                return _read(b, element, *place, raw)
            _write(b, b.operand(element) if dice.chance(0.4) else stored, *place, raw)
            return stored

        return make

    if len(resources) == 2:
        result = diamond(b, b.condition(), *map(work, resources))
    else:
        labels, join = [b.new_label() for _ in resources], b.new_label()
        b.emit("switch", VOID, b.fresh(I32, 3), number(I32, 1), number(I32, 2), labels=tuple(labels))
        arms = [arm(b, label, work(resource), join) for label, resource in zip(labels, resources, strict=True)]
        b.start(join)
        result = b.phi(*arms).value
    b.offer(result)


@FAMILY.feature(2)
@_on_shader
def select_of_values(b: ShaderBuilder) -> None:
    first = _any(b)
    resources, raw = (first, _another(b, first)), _is_raw(b)
    index = _index(b, *resources)
    b.offer(either(b, b.condition(), *[_read(b, first.element, _handle(b, one), index, raw) for one in resources]))


@FAMILY.feature(2)
@_on_shader
def chosen_handle(b: ShaderBuilder) -> None:
    resource = _array(b)
    _access(b, _either_handle(b, _handle(b, resource), _handle(b, resource)), resource)


@FAMILY.feature(2)
@_on_shader
def chosen_pointer(b: ShaderBuilder) -> None:
    resource = _any(b)
    pointers = [b.pointer_into(_handle(b, resource), _index(b, resource)) for _ in range(2)]
    _through(b, resource.element, either(b, b.condition(), *pointers), resource.writable)


@FAMILY.feature(1)
@_on_shader
def swapped_in_loop(b: ShaderBuilder) -> None:
    resource = _array(b)
    pair = [_handle(b, resource), _handle(b, resource)]
    if of_pointers := not _has_phis_of_handles(b) or b.dice.chance(0.3):
        pair = [b.pointer_into(handle, _index(b, resource)) for handle in pair]

    def step(counter: Value, carried: list[Value]) -> list[Value]:
        if of_pointers:
            _through(b, resource.element, carried[0], resource.writable)
        else:
            _access(b, carried[0], resource)
        return carried[::-1]

    loop(b, pair, step)


@FAMILY.feature(3)
@_on_shader
def kept_in_alloca(b: ShaderBuilder) -> None:
    """A local variable of a resource's type, or an array of two."""
    resource, way = _any(b), b.dice.below(3)
    type_, align = resource.type, b.layout.align(resource.type)
    if way == 2:
        slots = b.alloca(ArrayType(2, type_), align)
        for at in range(2):
            b.store(_handle(b, resource), b.element(ArrayType(2, type_), slots, 0, at), align)
        slot = b.element(ArrayType(2, type_), slots, 0, b.index(2))
    else:
        slot = b.alloca(type_, align)
        b.store(_handle(b, resource), slot, align)
    if way == 1:
        with only_if(b, b.condition()):
            b.store(_handle(b, resource), slot, align)
    _access(b, b.load(type_, slot, align), resource)


@FAMILY.feature(1)
@_on_shader
def forbidden(b: ShaderBuilder) -> None:
    """Handles of two bindings meet, for which the compiler owes a diagnostic."""
    first = _any(b)
    second = _another(b, first)
    _access(b, _either_handle(b, _handle(b, first), _handle(b, second)), first, second)
