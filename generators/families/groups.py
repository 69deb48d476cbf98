"""A shader's threads together: atomics on group-shared memory and buffers, and wave operations."""

from __future__ import annotations

from generators import bindings, regions
from generators.bindings import on_shader
from generators.builder import Builder
from generators.family import SHADERS, Family
from generators.numbers import number
from generators.shader import ShaderBuilder
from warpsmith.backends.targets import DXIL, SPIRV
from warpsmith.ir.model import Value
from warpsmith.ir.types import FLOAT, I1, I16, I32, I64, VOID, StructType, Type, VectorType, View, mangled
from warpsmith.shapes import is_flat

FAMILY = Family("groups", SHADERS)
_COMMUTING = ("add", "and", "or", "xor", "min", "max", "umin", "umax")
_LEAST_WAVE, _REFERENCE_WAVE = 4, 32
_FIRST_WITH_ALL_OF_THESE = 22


def _atomic(b: Builder, address: Value, op: str, scope: str = "workgroup") -> Value:
    """HLSL's are relaxed. DXIL has no scopes."""
    ordering = "monotonic" if b.target is DXIL else f'syncscope("{scope}") monotonic'
    if op != "cmpxchg":
        return b.emit("atomicrmw", I32, address, b.operand(I32), operation=op, ordering=ordering, align=4)
    expected = b.select(b.condition(), b.load(I32, address, 4), b.operand(I32))
    pair = StructType([I32, I1])
    both = b.emit("cmpxchg", pair, address, expected, b.operand(I32), ordering=f"{ordering} monotonic", align=4)
    return b.emit("extractvalue", I32, both, indices=(0,))


def _any_atomic(b: Builder) -> str:
    return b.dice.choice((*_COMMUTING, "xchg", "cmpxchg", "cmpxchg"))


@FAMILY.feature(3)
def shared_atomic(b: Builder) -> None:
    """On a thread's own cell; or between barriers on any, with an operation that commutes."""
    if not (variable := regions.shared_array(b, I32)):
        return
    own = b.element(variable.type, variable.address, 0, b.thread_in_block())
    b.store(b.operand(I32), own, 4)
    if b.uniform and b.dice.chance(0.5):
        b.call(b.target.barrier, VOID)
        cell = b.element(variable.type, variable.address, 0, b.fresh(I32, b.kernel.launch.block))
        _atomic(b, cell, b.dice.choice(_COMMUTING))
        b.call(b.target.barrier, VOID)
    else:
        b.offer(_atomic(b, own, _any_atomic(b)))
    b.offer(b.load(I32, own, 4))


@FAMILY.feature(2, targets=(SPIRV,))
@on_shader
def buffer_atomic(b: ShaderBuilder) -> None:
    """DirectX takes these only as an operation of DXIL, for which LLVM 22 has no intrinsic."""
    resource = bindings.some(
        b,
        lambda one: one.element == I32 and one.writable and one.view is View.STRUCTURED,
        lambda: bindings.new(b, I32, True),
    )
    address = b.pointer_into(bindings.handle(b, resource), bindings.index(b, resource))
    b.offer(_atomic(b, address, _any_atomic(b), "device"))


def _wave(b: Builder, name: str, type_: Type, *arguments: Value) -> Value:
    suffix = f".{mangled(type_)}" if name.startswith(("reduce", "readlane")) else ""
    return b.call(f"{b.target.shader_prefix}.wave.{name}{suffix}", type_, *arguments)


def _knows_its_wave(b: Builder) -> bool:
    """DXIL runs with the reference's waves. A Vulkan device has its own, but a small group is one wave on any."""
    return b.target is DXIL or b.kernel.launch.block <= _LEAST_WAVE


def _may_meet(b: Builder) -> bool:
    """Vulkan does not say which threads of a group of several rows make a wave."""
    is_ordered = b.target is DXIL or is_flat(b.kernel.launch.block_shape)
    return b.uniform and is_ordered and b.kernel.profile.release >= _FIRST_WITH_ALL_OF_THESE


def _same_in_group(b: Builder, type_: Type) -> Value:
    return b.resize(b.binary("mul", b.binary("add", b.register(b.target.block_id), 1), b.constant(I32)), type_)


def _lane(b: Builder) -> Value:
    return b.call("llvm.dx.wave.getlaneindex" if b.target is DXIL else "llvm.spv.subgroup.local.invocation.id", I32)


@FAMILY.feature(3)
def wave_reduction(b: Builder) -> None:
    if not _may_meet(b):
        return
    part, op = b.dice.choice((I32, I32, I16, I64)), b.dice.choice(("max", "umax", "min", "umin", "sum"))
    if _knows_its_wave(b):
        type_ = VectorType(b.dice.between(2, 4), part) if b.dice.chance(0.2) else part
        b.offer(_wave(b, f"reduce.{op}", type_, b.fresh(type_) if b.careful else b.variable(type_)))
    else:
        b.offer(_wave(b, f"reduce.{'max' if op == 'sum' else op}", part, _same_in_group(b, part)))


@FAMILY.feature(3)
def wave_vote(b: Builder) -> None:
    if not _may_meet(b):
        return
    way = b.dice.below(5 if _knows_its_wave(b) else 2)
    vote = b.condition() if _knows_its_wave(b) else b.resize(_same_in_group(b, I32), I1)
    if way < 2:
        b.offer(_wave(b, ("any", "all")[way], I1, vote))
    elif way == 2:
        b.offer(_wave(b, "active.countbits", I32, vote))
    elif way == 3:
        b.offer(_wave(b, "ballot", VectorType(4, I32), vote))
    else:
        b.offer(b.binary("xor", _wave(b, "is.first.lane", I1), vote))


@FAMILY.feature(3)
def wave_read(b: Builder) -> None:
    """A neighbour is in the same wave whatever its size."""
    if not _may_meet(b):
        return
    block, value = b.kernel.launch.block, b.variable(b.dice.choice((I32, FLOAT, b.palette.leaf(b.dice))))
    if _knows_its_wave(b) and b.dice.chance(0.5):
        lane = b.index(block % _REFERENCE_WAVE or _REFERENCE_WAVE)
    else:
        lane = b.binary("xor", _lane(b), number(I32, b.dice.below(min(block & -block, _LEAST_WAVE))))
    b.offer(_wave(b, "readlane", value.type, value, lane))
