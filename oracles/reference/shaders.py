"""The intrinsics of DirectX and Vulkan compute shaders: thread ids, barriers, and buffers behind handles.

A handle is the address of its buffer.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oracles.geometry import Geometry
from oracles.reference import access, threads
from oracles.reference.access_log import READ, WRITE, Kind
from oracles.reference.lanes import ALL_64, Array, Datum, Lanes, either, wrap
from oracles.reference.memory import SPACE_BITS
from oracles.reference.state import Semantics, State
from oracles.reference.stops import AlwaysUndefined, Indeterminate
from warpsmith.backends.targets import GENERIC, SPIRV
from warpsmith.ir.constant_buffers import field_offsets
from warpsmith.ir.handles import stride_of
from warpsmith.ir.model import Instruction
from warpsmith.ir.resources import binding_of, makes_handle
from warpsmith.ir.types import I1, HandleType, Type, View, members, space_of, width
from warpsmith.shapes import AXES

_LARGEST_BUFFER = 1 << 31


def _buffer_type(type_: Type) -> HandleType:
    if not isinstance(type_, HandleType) or type_.element is None:
        raise Indeterminate(f"a resource of type {type_} is not modelled")
    return type_


def _handle(
    state: State, instruction: Instruction, space: Lanes, number: Lanes, size: Lanes, index: Lanes, *_: Lanes
) -> Lanes:
    writable = _buffer_type(instruction.type).writable
    binding = binding_of(instruction) if makes_handle(instruction) else None
    pairs = zip(state.case.slots, state.buffers, strict=True)
    buffers = np.array([buffer for slot, buffer in pairs if slot.binding == binding], np.int64)
    elements = state.certain(index, "an index into an array of bindings")
    state.require(
        (elements >= size.bits) & (size.bits != 0), "indexes past the end of an array of bindings", AlwaysUndefined
    )
    if not len(buffers) or state.among_running(elements >= len(buffers)) is not None:
        raise Indeterminate("a binding is not a constant, or its array is longer than the limit")
    chosen = {*zip(state.blocks[state.running], elements[state.running], strict=True)}
    if state.target is SPIRV and len(chosen) > len(dict(chosen)):
        raise Indeterminate(
            "an index into an array of bindings differs within a group, which a device need not support"
        )
    if writable:
        state.memory.writable[buffers] = state.memory.size[buffers]
    return state.address(buffers[np.where(state.mask, elements, 0).astype(np.intp)], GENERIC)


def _address(state: State, instruction: Instruction, space: int, handle: Lanes, index: Lanes, *within: Lanes) -> Lanes:
    type_ = _buffer_type(instruction.operands[1].type)
    place = (index, *within) if type_.view is View.STRUCTURED else (index,)  # No other has an offset in an element.
    parts = [state.memory.numeric(part) for part in place]
    offsets = parts[0].bits * stride_of(type_, state.layout) + sum(part.bits for part in parts[1:])
    origin = None if handle.origin is None else handle.origin >> SPACE_BITS << SPACE_BITS | space
    is_far = offsets >= _LARGEST_BUFFER  # It must not wrap around into the buffer.
    pointer = Lanes(offsets, None, either(*[part.poison for part in (handle, *parts)]), origin).poisoned(is_far)
    return pointer.blurred(either(*[part.vague for part in (handle, *parts)]), ALL_64)


def _get_pointer(state: State, instruction: Instruction, handle: Lanes, index: Lanes) -> Lanes:
    type_ = _buffer_type(instruction.operands[1].type)
    if type_.view is View.CONSTANT and state.target is SPIRV:  # There it takes a field's number, and not an offset.
        offsets, fields = field_offsets(type_, state.layout), state.certain(index, "a field of a constant buffer")
        state.require(fields >= len(offsets), "takes a field that a constant buffer does not have")
        index = Lanes(np.array(offsets, np.uint64).take(fields.astype(np.intp), mode="clip"))
    return _address(state, instruction, space_of(instruction.type), handle, index)


def _cells(state: State, instruction: Instruction, type_: Type, kind: Kind, *place: Lanes) -> Array:
    pointer = _address(state, instruction, GENERIC, *place)
    return access.reach(state, instruction, pointer, GENERIC, state.layout.store_size(type_), 1, kind)


def _load(state: State, instruction: Instruction, *place: Lanes) -> Datum:
    """The second result says whether a tiled resource was mapped."""
    type_ = members(instruction.type)[0]
    return access.read(state, _cells(state, instruction, type_, READ, *place), type_), state.filler(I1, "undef")


def _store(state: State, instruction: Instruction, *operands: Lanes) -> None:
    (*place, value), type_ = operands, instruction.operands[-1].type
    access.write(state, _cells(state, instruction, type_, WRITE, *place), value, type_)


def _identity(read: Callable[[Geometry, int], Array | int]) -> Semantics:
    def semantics(state: State, instruction: Instruction, axis: Lanes) -> Lanes:
        axes = state.certain(axis, "an axis")
        if state.among_running(axes >= len(AXES)) is not None:
            raise Indeterminate(f"a launch has no axis {axes[state.running].max()}")
        along = [np.asarray(read(state.geometry, at)) for at in range(len(AXES))]
        return Lanes(wrap(np.choose(axes.astype(np.intp), along, mode="clip"), width(instruction.type)))

    return semantics


_IDS: dict[str, Callable[[Geometry, int], Array | int]] = {
    "thread.id": Geometry.thread_in_grid,
    "thread.id.in.group": Geometry.thread,
    "group.id": Geometry.block,
}
ALONG_AN_AXIS = {f"llvm.{prefix}.{name}": read for prefix in ("dx", "spv") for name, read in _IDS.items()} | {
    "llvm.spv.workgroup.size": Geometry.block_size,
    "llvm.spv.num.workgroups": Geometry.block_count,
    "llvm.spv.global.size": Geometry.thread_count,
    "llvm.spv.global.offset": lambda geometry, axis: 0,
}
_SHARED: dict[str, Semantics] = {
    "flattened.thread.id.in.group": threads.register(lambda state: state.threads),
    "group.memory.barrier.with.group.sync": threads.barrier,
    "resource.handlefrombinding": _handle,
    "resource.nonuniformindex": lambda state, instruction, index: index,
    "resource.getpointer": _get_pointer,
}
INTRINSICS: dict[str, Semantics] = {
    **{f"llvm.{prefix}.{name}": semantics for prefix in ("dx", "spv") for name, semantics in _SHARED.items()},
    **{name: _identity(read) for name, read in ALONG_AN_AXIS.items()},
    **{f"llvm.dx.resource.load.{kind}buffer": _load for kind in ("raw", "typed")},
    **{f"llvm.dx.resource.store.{kind}buffer": _store for kind in ("raw", "typed")},
    **{
        f"llvm.experimental.convergence.{name}": lambda state, instruction: state.full(I1, 0)
        for name in ("entry", "loop", "anchor")
    },
}
BARRIERS = {name for name, semantics in INTRINSICS.items() if semantics is threads.barrier}
