"""The other kinds of buffer that HLSL has: typed, raw, constant, and structured with a struct for an element.

The family `resources` takes up those that are bound here, and passes their handles around too.
"""

from __future__ import annotations

import numpy as np

from generators import bindings
from generators.bindings import on_shader
from generators.buffers import Resource
from generators.builder import Builder
from generators.family import LARGE_SHARE, SHADERS, Family
from generators.shader import ShaderBuilder
from warpsmith.backends.targets import DXIL
from warpsmith.ir.constant_buffers import ROW_BYTES
from warpsmith.ir.handles import padding
from warpsmith.ir.layout import round_up
from warpsmith.ir.model import Filler, Value, Variable
from warpsmith.ir.types import (
    DOUBLE,
    FLOAT,
    HALF,
    I16,
    I32,
    I64,
    ArrayType,
    PaddingType,
    StructType,
    Type,
    VectorType,
    View,
    scalar,
    width,
)

FAMILY = Family("views", SHADERS, share=LARGE_SHARE)
_FIRST_WITH_PADDING = 22  # Before it, a constant buffer's type lists its members' offsets.


def _shaped(b: Builder, part: Type, counts: tuple[int, ...]) -> Type:
    """At most a row."""
    count = min(b.dice.choice(counts), ROW_BYTES * 8 // width(part))
    return VectorType(count, part) if count > 1 else part


def _texel(b: Builder) -> Type:
    """Vulkan has formats only for some."""
    if b.target is DXIL:
        return _shaped(b, b.dice.choice((FLOAT, I32, FLOAT, I32, HALF, I16, DOUBLE, I64)), (1, 4, 2, 3))
    return _shaped(b, b.dice.choice((FLOAT, I32)), (1, 4, 2))


def _field(b: Builder) -> Type:
    """The SPIR-V backend and LLVM's layout disagree about the size of a vector of three."""
    return _shaped(b, b.dice.choice((I32, FLOAT, I16, HALF, I64, DOUBLE)), (1, 1, 4, 2, 3 if b.target is DXIL else 1))


def _size(b: Builder) -> int:
    return b.dice.between(2, 3) if b.dice.chance(0.2) else 1


@FAMILY.feature(5)
@on_shader
def typed(b: ShaderBuilder) -> None:
    def bind() -> Resource:
        texel = _texel(b)
        is_signed = scalar(texel) in (I16, I32, I64) and b.dice.chance(0.5)
        return bindings.new(b, texel, not b.dice.chance(0.3), _size(b), View.TYPED, is_signed)

    resource = bindings.some(b, lambda one: one.view is View.TYPED, bind)
    bindings.access(b, bindings.handle(b, resource), resource)


@FAMILY.feature(3)
@on_shader
def raw(b: ShaderBuilder) -> None:
    """Vulkan has no bytes to address. There, a ByteAddressBuffer is an array of words."""

    def bind() -> Resource:
        element, view = (_field(b), View.RAW) if b.target is DXIL else (I32, View.STRUCTURED)
        return bindings.new(b, element, not b.dice.chance(0.3), _size(b), view)

    resource = bindings.some(b, lambda one: one.view is View.RAW, bind)
    bindings.access(b, bindings.handle(b, resource), resource)


@FAMILY.feature(5)
@on_shader
def field_of_struct(b: ShaderBuilder) -> None:
    def bind() -> Resource:
        """The widest come first, and the narrowest are repeated, so that every field of every element is aligned."""
        fields = sorted((_field(b) for _ in range(b.dice.between(2, 4))), key=lambda one: -width(one))
        while sum(map(b.layout.size, fields)) % (width(fields[0]) // 8):
            fields.append(scalar(fields[-1]))
        return bindings.new(b, StructType(fields, packed=True), not b.dice.chance(0.3))

    resource = bindings.some(b, lambda one: not bindings.is_plain(one), bind)
    struct = resource.element
    assert isinstance(struct, StructType)
    whole = b.pointer_into(bindings.handle(b, resource), bindings.index(b, resource))
    at = b.dice.below(len(struct.fields))
    type_, address = struct.fields[at], b.element(struct, whole, 0, at)
    if isinstance(type_, VectorType) and b.dice.chance(0.4):
        address, type_ = b.element(type_, address, 0, b.dice.below(type_.count)), type_.element
    bindings.through(b, type_, address, resource.writable)


def _in_rows(b: Builder, element: Type, count: int) -> tuple[Type, Type]:
    """An array as clang lays it out, and what steps through it. Each element starts a row, and the last ends it."""
    if not (gap := ROW_BYTES - b.layout.store_size(element)):
        return ArrayType(count, element), element
    row = StructType([element, padding(b.target.shader_prefix, gap)], packed=True)
    return StructType([ArrayType(count - 1, row), element], packed=True), row


@FAMILY.feature(4)
@on_shader
def constant(b: ShaderBuilder) -> None:
    """A `cbuffer` whose members are each read once. No member crosses a row, and an array starts one."""
    kernel, dice = b.kernel, b.dice
    if b.caller or kernel.profile.release < _FIRST_WITH_PADDING:
        typed(b)
        return
    fields: list[Type] = []
    data = np.zeros((1, 0), np.uint8)
    for _ in range(dice.between(1, 3)):
        element, count = _field(b), dice.between(2, 4) if dice.chance(0.35) else 1
        (type_, step), size = _in_rows(b, element, count) if count > 1 else (element, element), b.layout.size(element)
        start = round_up(data.shape[1], width(element) // 8 if b.target is DXIL else size)
        start = round_up(start, ROW_BYTES) if count > 1 or start % ROW_BYTES + size > ROW_BYTES else start
        fields += [padding(b.target.shader_prefix, start - data.shape[1])] if start > data.shape[1] else []
        rows = bindings.padded(kernel.data(dice, element, count), ROW_BYTES).reshape(1, -1)
        data = np.hstack([bindings.padded(data, start), rows[:, : b.layout.store_size(type_)]])
        fields.append(type_)
        member = Variable(kernel.name("c"), type_, None, b.target.constant_space, prefix=("external", "hidden"))
        kernel.variables.append(member)
        address: Value = b.element(step, member.address, b.index(count)) if count > 1 else member.address
        b.offer(b.load(element, address, b.layout.align(scalar(element))))
    _bind_constants(b, StructType(fields, packed=True), data)


def _bind_constants(b: ShaderBuilder, contents: StructType, data: np.ndarray) -> None:
    """The members are the variables that were defined last."""
    kernel = b.kernel
    resource = kernel.buffers.bind(contents, False, view=View.CONSTANT)
    resource.columns[0].append(bindings.padded(data, round_up(data.shape[1], ROW_BYTES)))
    count = sum(not isinstance(one, PaddingType) for one in contents.fields)
    holder = Variable(kernel.name("cb"), resource.type, Filler(resource.type, "poison"))
    kernel.constant_buffers.append([holder, *kernel.variables[-count:]])
    kernel.variables.append(holder)
    b.store(b.handle(resource), holder.address, b.layout.align(resource.type), early=True)
