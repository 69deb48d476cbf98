"""A shader's resources: bindings and arrays of them, and handles that are chosen at run time.

An access must lead back to one binding. All but one of these features keep that rule, and tempt passes to break it.
"""

from __future__ import annotations

from collections.abc import Callable

from generators import bindings, functions
from generators.bindings import on_shader
from generators.buffers import Resource
from generators.builder import Builder
from generators.families.control import arm, diamond, loop, only_if
from generators.families.handles import either
from generators.family import SHADERS, Family
from generators.numbers import number
from generators.shader import ShaderBuilder
from warpsmith.backends.targets import DXIL
from warpsmith.ir.hlsl import inlines
from warpsmith.ir.model import Filler, Value, Variable
from warpsmith.ir.types import (
    FLOAT,
    HALF,
    I16,
    I32,
    VOID,
    ArrayType,
    VectorType,
    View,
    length,
)

FAMILY = Family("resources", SHADERS, share=0.8)
_FIRST_WITH_TOKEN_HANDLES = 22  # From then on, the verifier rejects a phi of DirectX handles.


def _has_phis_of_handles(b: Builder) -> bool:
    return b.target is not DXIL or b.kernel.profile.release < _FIRST_WITH_TOKEN_HANDLES


def _either_handle(b: Builder, first: Value, second: Value) -> Value:
    condition = b.condition()
    return either(b, condition, first, second) if _has_phis_of_handles(b) else b.select(condition, first, second)


@FAMILY.feature(6)
@on_shader
def access(b: ShaderBuilder) -> None:
    resource = bindings.any_plain(b)
    bindings.access(b, bindings.handle(b, resource), resource)


@FAMILY.feature(4)
@on_shader
def array_of_bindings(b: ShaderBuilder) -> None:
    resource = bindings.array(b)
    bindings.access(b, bindings.handle(b, resource), resource)


@FAMILY.feature(2)
@on_shader
def component(b: ShaderBuilder) -> None:
    resource = bindings.some(
        b,
        lambda one: isinstance(one.element, VectorType) and (one.view is not View.TYPED or b.target is DXIL),
        lambda: bindings.new(b, VectorType(b.dice.between(2, 4), b.dice.choice((FLOAT, I32, HALF, I16))), True),
    )
    vector = resource.element
    assert isinstance(vector, VectorType)
    whole = b.pointer_into(bindings.handle(b, resource), bindings.index(b, resource))
    bindings.through(b, vector.element, b.element(vector, whole, 0, b.dice.below(length(vector))), resource.writable)


@FAMILY.feature(8)
@on_shader
def one_in_each_arm(b: ShaderBuilder) -> None:
    """The arms of a branch or a switch do the same, each to a binding of its own."""
    dice, resources = b.dice, [bindings.any_plain(b)]
    for _ in range(2 if dice.chance(0.25) else 1):
        resources.append(bindings.another(b, *resources))
    element, direct, storing = resources[0].element, bindings.is_direct(b), resources[0].writable and dice.chance(0.4)
    shared = None if dice.chance(0.3) else bindings.index(b, *resources)
    stored = b.operand(element) if storing else None

    def work(resource: Resource) -> Callable[[], Value]:
        def make() -> Value:
            b.body(1 if dice.chance(0.3) else 0)
            place = bindings.handle(b, resource), shared or bindings.index(b, resource)
            if stored is None:
                return bindings.read(b, resource, *place, direct)
            bindings.write(b, resource, b.operand(element) if dice.chance(0.4) else stored, *place, direct)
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
@on_shader
def select_of_values(b: ShaderBuilder) -> None:
    first = bindings.any_plain(b)
    resources, direct = (first, bindings.another(b, first)), bindings.is_direct(b)
    index = bindings.index(b, *resources)
    b.offer(
        either(b, b.condition(), *[bindings.read(b, one, bindings.handle(b, one), index, direct) for one in resources])
    )


@FAMILY.feature(2)
@on_shader
def chosen_handle(b: ShaderBuilder) -> None:
    resource = bindings.array(b)
    bindings.access(b, _either_handle(b, bindings.handle(b, resource), bindings.handle(b, resource)), resource)


@FAMILY.feature(2)
@on_shader
def chosen_pointer(b: ShaderBuilder) -> None:
    resource = bindings.any_plain(b)
    pointers = [b.pointer_into(bindings.handle(b, resource), bindings.index(b, resource)) for _ in range(2)]
    bindings.through(b, resource.element, either(b, b.condition(), *pointers), resource.writable)


@FAMILY.feature(1)
@on_shader
def swapped_in_loop(b: ShaderBuilder) -> None:
    resource = bindings.array(b)
    pair = [bindings.handle(b, resource), bindings.handle(b, resource)]
    if of_pointers := not _has_phis_of_handles(b) or b.dice.chance(0.3):
        pair = [b.pointer_into(handle, bindings.index(b, resource)) for handle in pair]

    def step(counter: Value, carried: list[Value]) -> list[Value]:
        if of_pointers:
            bindings.through(b, resource.element, carried[0], resource.writable)
        else:
            bindings.access(b, carried[0], resource)
        return carried[::-1]

    loop(b, pair, step)


@FAMILY.feature(3)
@on_shader
def kept_in_alloca(b: ShaderBuilder) -> None:
    """A local variable of a resource's type, or an array of two."""
    resource, way = bindings.any_plain(b), b.dice.below(3)
    type_, align = resource.type, b.layout.align(resource.type)
    if way == 2:
        slots = b.alloca(ArrayType(2, type_), align)
        for at in range(2):
            b.store(bindings.handle(b, resource), b.element(ArrayType(2, type_), slots, 0, at), align)
        slot = b.element(ArrayType(2, type_), slots, 0, b.index(2))
    else:
        slot = b.alloca(type_, align)
        b.store(bindings.handle(b, resource), slot, align)
    if way == 1:
        with only_if(b, b.condition()):
            b.store(bindings.handle(b, resource), slot, align)
    bindings.access(b, b.load(type_, slot, align), resource)


@FAMILY.feature(2, targets=(DXIL,))
@on_shader
def kept_in_global(b: ShaderBuilder) -> None:
    """As clang has every resource before it optimizes: the entry point stores the handle, and each use loads it."""
    resource = bindings.any_plain(b)
    if b.caller:
        bindings.access(b, bindings.handle(b, resource), resource)
        return
    type_ = resource.type
    variable = Variable(b.kernel.name("g"), type_, Filler(type_, "poison"), prefix=("internal",))
    b.kernel.variables.append(variable)
    b.store(b.handle(resource), variable.address, b.layout.align(type_), early=True)
    b.body(1)
    bindings.access(b, b.load(type_, variable.address, b.layout.align(type_)), resource)


@FAMILY.feature(2)
@on_shader
def through_call(b: ShaderBuilder) -> None:
    """A function that takes a resource, or one that returns it. clang passes both in memory, and inlines it."""
    if not inlines(b.kernel.codegen.passes):
        kept_in_alloca(b)
        return
    resource = bindings.any_plain(b)
    type_, align, handle = resource.type, b.layout.align(resource.type), bindings.handle(b, resource)
    given = b.alloca(type_, align)
    b.store(handle, given, align)

    def received(inner: Builder) -> Value:
        return inner.load(type_, inner.imported(lambda caller: given), align)

    if b.dice.chance(0.6):
        functions.call_with(b, on_shader(lambda inner: bindings.access(inner, received(inner), resource)))
        return
    inner, returned = functions.callee(b), b.alloca(type_, align)
    inner.body(1)
    inner.store(received(inner), inner.imported(lambda caller: returned), align)
    functions.invoke(b, functions.finish(inner, None), inner.arguments)
    bindings.access(b, b.load(type_, returned, align), resource)


@FAMILY.feature(1)
@on_shader
def forbidden(b: ShaderBuilder) -> None:
    """Handles of two bindings meet, for which the compiler owes a diagnostic."""
    first = bindings.any_plain(b)
    second = bindings.another(b, first)
    bindings.access(b, _either_handle(b, bindings.handle(b, first), bindings.handle(b, second)), first, second)
