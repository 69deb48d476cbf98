"""Address arithmetic, casts and comparisons, with provenance."""

from __future__ import annotations

import numpy as np

from oracles.reference import integers
from oracles.reference.lanes import ALL_64, Array, Lanes, either, ones, pick, wrap
from oracles.reference.memory import SPACE_BITS
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate
from warpsmith.backends.targets import GENERIC
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import PointerType, StructType, VectorType, member, scalar, space_of, width

_FAR = 1 << 31  # No object is this large, and below it no offset can overflow.


def _origin(value: Lanes) -> Array:
    return np.zeros(value.bits.shape, np.int64) if value.origin is None else value.origin


def _index(bits: Array, size: int) -> Array:
    """An index, sign-extended or truncated to the 64 bits of a pointer."""
    if size >= 64:
        return wrap(bits, 64)
    return (bits ^ 1 << size - 1) - (1 << size - 1)


def _element_pointer(state: State, step: Instruction, base: Lanes, *indices: Lanes) -> Lanes:
    memory, type_ = state.memory, step.subject
    assert type_ is not None
    if isinstance(step.type, VectorType):
        base = base.map(lambda part: np.broadcast_to(part, (step.type.count, state.count)))  # type: ignore[attr-defined]
    offsets, poison, vague = base.bits, base.poison, None
    checked = bool(step.flags)
    if checked:
        strayed, moved = ~memory.in_bounds(base, 1), np.zeros(offsets.shape, bool)
    for position, (index, operand) in enumerate(zip(map(memory.numeric, indices), step.operands[1:], strict=True)):
        poison, vague = either(poison, index.poison), either(vague, index.vague)
        amount = _index(index.bits, width(operand.type))
        if position and isinstance(type_, StructType):
            field = int(amount.flat[0])
            offsets, type_ = offsets + state.layout.offsets(type_)[field], type_.fields[field]
        else:
            if position and isinstance(type_, VectorType) and state.layout.size(type_.element) * 8 != width(type_):
                raise Indeterminate("the address of an element of a vector with odd-sized elements is not defined")
            type_ = member(type_, 0) if position else type_
            offsets = offsets + amount * (state.layout.size(type_) & ALL_64)
        if checked:
            moved = moved | (index.bits != 0)
            strayed = strayed | ~memory.in_bounds(Lanes(offsets, origin=base.origin), 1)
            strayed |= amount >= _FAR if "nuw" in step.flags else amount + _FAR >= 2 * _FAR
            if width(operand.type) > 64:
                strayed |= index.bits >> 63 != 0
    result = Lanes(offsets, None, None, base.origin).poisoned(poison).blurred(either(vague, base.vague), ALL_64)
    if not checked:
        return result
    # Whether nuw or nusw holds outside an object depends on where the object is, so it is not taken to.
    return state.unless_flags_fail(step, result, either(strayed & moved, vague))


def _change_space(state: State, step: Instruction, pointer: Lanes) -> Lanes:
    origin, space = _origin(pointer), space_of(step.type)
    numbers = origin >> SPACE_BITS
    result = Lanes(pointer.bits, None, pointer.poison, numbers << SPACE_BITS | space)
    sound = state.memory.in_bounds(pointer, 1) & (origin & ones(SPACE_BITS) == space_of(step.operands[0].type))
    result = result.blurred(~sound, ALL_64)  # Null too: it need not be null in another space.
    return result if space == GENERIC else result.poisoned((numbers != 0) & (state.memory.space[numbers] != space))


def _to_or_from_integer(state: State, step: Instruction, value: Lanes) -> Lanes:
    if width(step.type) == width(step.operands[0].type):
        return value
    return integers.resize(state, step, state.memory.numeric(value))


def _offset_arithmetic(state: State, step: Instruction, a: Lanes, b: Lanes) -> Lanes:
    """add and sub, which keep an address's origin, and cancel it in the difference of two."""
    result = integers.arithmetic(state, step, state.memory.numeric(a), state.memory.numeric(b))
    if (a.origin is None and b.origin is None) or step.flags:
        return result
    first, second = _origin(a), _origin(b)
    exact = (second == 0) | (first == 0 if step.op == "add" else first == second)
    if (vague := either(a.vague, b.vague)) is not None:
        exact &= ~vague
    return pick(exact, Lanes(result.bits, None, result.poison, first ^ second), result)


def _compare(state: State, step: Instruction, a: Lanes, b: Lanes) -> Lanes:
    memory = state.memory
    result = integers.compare(state, step, memory.numeric(a), memory.numeric(b))
    type_ = scalar(step.operands[0].type)
    if (a.origin is None and b.origin is None) or step.flags or not isinstance(type_, PointerType):
        return result
    first, second = _origin(a), _origin(b)
    by_offset = integers.compare(state, step, a, b)
    if step.detail not in ("eq", "ne"):
        ordered = (first == second) & memory.in_bounds(a, 1) & memory.in_bounds(b, 1) & (step.detail[0] == "u")
        return pick(ordered, by_offset, result)

    def distinct(pointer: Lanes, origin: Array) -> Array:
        """Where it points into a live object. Constants may be merged, and dead objects may share a slot."""
        answer: Array = (pointer.bits < memory.writable[origin >> SPACE_BITS].view(np.uint64)) & (
            origin & 7 == type_.space
        )
        return answer

    def null(pointer: Lanes, origin: Array) -> Array:
        """Where it is null, in a space where no object can be at address 0."""
        zero = (origin == 0) & (pointer.bits == 0) & (type_.space in (GENERIC, state.target.global_space))
        answer: Array = zero if pointer.unknown is None else zero & (pointer.unknown == 0)
        return answer

    apart = distinct(a, first) & distinct(b, second)
    apart |= null(a, first) & memory.in_bounds(b) | null(b, second) & memory.in_bounds(a)
    unequal = Lanes(np.full(first.shape, step.detail == "ne", np.uint64), None, result.poison)
    return pick(first == second, by_offset, pick(apart, unequal, result))


def _masked(state: State, step: Instruction, pointer: Lanes, mask: Lanes) -> Lanes:
    """The origin stays if only bits below the object's alignment are cleared."""
    mask = state.memory.numeric(mask)
    cleared = ~_index(mask.bits, width(step.operands[2].type))
    vague = (cleared >= state.memory.align[_origin(pointer) >> SPACE_BITS].view(np.uint64)) & (_origin(pointer) != 0)
    result = Lanes(pointer.bits & ~cleared, pointer.unknown, either(pointer.poison, mask.poison), pointer.origin)
    return result.blurred(either(vague, mask.vague), ALL_64)


def _is_in(space: str) -> Semantics:
    def semantics(state: State, step: Instruction, pointer: Lanes) -> Lanes:
        spaces = state.memory.space[_origin(pointer) >> SPACE_BITS]
        inside = Lanes((spaces == getattr(state.target, space)).astype(np.uint64), None, pointer.poison)
        # A by-value argument may be left where it was passed, and a constant may be given a global address.
        movable = np.isin(_origin(pointer) >> SPACE_BITS, state.byval_objects) | (spaces == state.target.constant_space)
        return inside.blurred(~state.memory.in_bounds(pointer) | movable, 1)

    return semantics


INSTRUCTIONS: dict[str, Semantics] = {
    "getelementptr": _element_pointer,
    "addrspacecast": _change_space,
    "ptrtoint": _to_or_from_integer,
    "inttoptr": _to_or_from_integer,
    "add": _offset_arithmetic,
    "sub": _offset_arithmetic,
    "icmp": _compare,
}
INTRINSICS: dict[str, Semantics] = {
    # How the backend casts a byval argument to its parameter space.
    "llvm.nvvm.internal.addrspace.wrap": lambda state, step, pointer: _change_space(
        state, step._replace(operands=step.operands[1:]), pointer
    ),
    "llvm.ptrmask": _masked,
    "llvm.nvvm.isspacep.global": _is_in("global_space"),
    "llvm.nvvm.isspacep.shared": _is_in("shared_space"),
    "llvm.nvvm.isspacep.local": _is_in("local_space"),
    "llvm.nvvm.isspacep.const": _is_in("constant_space"),
}
