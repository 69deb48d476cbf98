"""Address arithmetic, casts and comparisons, with provenance."""

from __future__ import annotations

import numpy as np

from oracles.reference import integers
from oracles.reference.lanes import ALL_64, Array, Lanes, either, ones, pick, wrap
from oracles.reference.memory import SHORT_SHARED, SPACE_BITS
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate
from warpsmith.backends.targets import GENERIC
from warpsmith.ir.model import Constant, Instruction, Local
from warpsmith.ir.types import (
    PointerType,
    StructType,
    Type,
    VectorType,
    integer,
    member,
    scalar,
    shaped,
    space_of,
    width,
)

_FAR = 1 << 31  # No object is this large, and below it no offset can overflow.


def _origin(value: Lanes) -> Array:
    return np.zeros(value.bits.shape, np.int64) if value.origin is None else value.origin


def _index(bits: Array, size: int) -> Array:
    """An index, sign-extended or truncated to the 64 bits of a pointer."""
    if size >= 64:
        return wrap(bits, 64)
    return (bits ^ 1 << size - 1) - (1 << size - 1)


def _constant_distance(state: State, instruction: Instruction) -> int | None:
    """The bytes that a getelementptr adds, if it has the commonest form: one small constant index."""
    if len(instruction.operands) != 2 or type(instruction.type) is not PointerType:
        return None
    index = instruction.operands[1]
    if type(index) is not Constant or index.bits >= 1 << min(width(index.type) - 1, 31):
        return None
    assert instruction.subject is not None
    return index.bits * state.layout.size(instruction.subject)


def _element_pointer(state: State, instruction: Instruction, base: Lanes, *indices: Lanes) -> Lanes:
    memory, type_ = state.memory, instruction.subject
    assert type_ is not None
    distance = None if instruction.flags or base.unknown is not None else _constant_distance(state, instruction)
    if distance is not None:
        bits = base.bits + (distance & ALL_64) & memory.address_masks[space_of(instruction.type)]
        moved_pointer, (first, before) = Lanes(bits, None, base.poison, base.origin), base.base or (base, 0)
        moved_pointer.base = first, before + distance
        return moved_pointer
    if isinstance(instruction.type, VectorType):
        base = base.map(lambda part: np.broadcast_to(part, (instruction.type.count, state.count)))  # type: ignore[attr-defined]
    offsets, poison, vague = base.bits, base.poison, None
    mask = memory.address_masks[space_of(instruction.type)]
    checked = bool(instruction.flags)
    if checked:
        strayed, moved = ~memory.in_bounds(base, 1), np.zeros(offsets.shape, bool)
    pairs = zip(map(memory.numeric, indices), instruction.operands[1:], strict=True)
    for position, (index, operand) in enumerate(pairs):
        poison, vague = either(poison, index.poison), either(vague, index.vague)
        amount = _index(index.bits, width(operand.type))
        if position and isinstance(type_, StructType):
            field = int(amount.flat[0])
            offsets, type_ = offsets + state.layout.offsets(type_)[field] & mask, type_.fields[field]
        else:
            if position and isinstance(type_, VectorType) and state.layout.size(type_.element) * 8 != width(type_):
                raise Indeterminate("the address of an element of a vector with odd-sized elements is not defined")
            type_ = member(type_, 0) if position else type_
            offsets = offsets + amount * (state.layout.size(type_) & ALL_64) & mask
        if checked:
            moved = moved | (index.bits != 0)
            strayed = strayed | ~memory.in_bounds(Lanes(offsets, origin=base.origin), 1)
            strayed |= amount >= _FAR if "nuw" in instruction.flags else amount + _FAR >= 2 * _FAR
            if width(operand.type) > 64:
                strayed |= index.bits >> 63 != 0
    result = Lanes(offsets, None, None, base.origin).poisoned(poison).blurred(either(vague, base.vague), ALL_64)
    if not checked:
        return result
    # Outside an object, whether nuw or nusw holds depends on the object's address, so they count as broken there.
    return state.unless_flags_fail(instruction, result, either(strayed & moved, vague))


def _is_plainly(pointer: Lanes, bits: int) -> Array:
    """Where a pointer is this number, and the address of no object."""
    answer: Array = (_origin(pointer) == 0) & (pointer.bits == bits)
    return answer if pointer.unknown is None else answer & (pointer.unknown == 0)


def change_space(state: State, instruction: Instruction, pointer: Lanes) -> Lanes:
    """An addrspacecast, or an intrinsic that acts as one. Either has the pointer as its last operand."""
    origin, source, space = _origin(pointer), space_of(instruction.operands[-1].type), space_of(instruction.type)
    numbers, target = origin >> SPACE_BITS, state.target
    result = Lanes(pointer.bits, None, pointer.poison, numbers << SPACE_BITS | space)
    sound = state.memory.in_bounds(pointer, 1) & (origin & ones(SPACE_BITS) == source)
    result = result.blurred(~sound, ALL_64)  # Null too: it need not be null in another space.
    if source in target.nulls and space in target.nulls:
        null = Lanes(np.full_like(pointer.bits, target.nulls[space]), None, pointer.poison)
        result = pick(_is_plainly(pointer, target.nulls[source]), null, result)
    if space in (GENERIC, target.generic_space):
        return result
    homes = target.one_memory if space in target.one_memory else (space,)
    homes, actual = (target.shared_space,) if space == target.cluster_space else homes, state.memory.space[numbers]
    is_elsewhere = np.logical_and.reduce([actual != home for home in homes])
    if state.is_distributed and space == target.shared_space:
        is_elsewhere |= state.memory.owner[numbers] != state.blocks
    return result.poisoned((numbers != 0) & is_elsewhere)


def change_space_of_object(state: State, instruction: Instruction, pointer: Lanes) -> Lanes:
    """A cast without the test for null, which therefore does not stay null."""
    null = state.target.nulls.get(space_of(instruction.operands[-1].type), 0)
    return change_space(state, instruction, pointer).poisoned(_is_plainly(pointer, null))


def _on_integers(state: State, instruction: Instruction) -> Instruction:
    """The instruction with integers of their size in the place of pointers."""

    def sized(type_: Type) -> Type:
        return shaped(type_, integer(state.layout.bits(scalar(type_))))

    return instruction._replace(
        type=sized(instruction.type), operands=tuple(Local(sized(one.type), "") for one in instruction.operands)
    )


def _to_or_from_integer(state: State, instruction: Instruction, value: Lanes) -> Lanes:
    instruction = _on_integers(state, instruction)
    source = width(instruction.operands[0].type)
    if value.unknown is not None:  # A narrow pointer is blurred as if it had 64 bits.
        value = Lanes(value.bits, wrap(value.unknown, source), value.poison, value.origin)
    return value if width(instruction.type) == source else _resize(state, instruction, value)


def _is_tagged(value: Lanes, space: int) -> Array:
    """Where a value is an address in a space."""
    answer: Array = (_origin(value) & ones(SPACE_BITS) == space) & (_origin(value) != 0)
    return answer


def _resize(state: State, instruction: Instruction, value: Lanes) -> Lanes:
    """PTX's shared addresses fit in 32 bits, and CUDA passes them around so. Any other address loses its origin."""
    result = integers.resize(state, instruction, state.memory.numeric(value))
    if value.origin is None or instruction.flags:
        return result
    shared, sizes = state.target.shared_space, (width(instruction.operands[0].type), width(instruction.type))
    if sizes == (64, 32):
        keeps, space = _is_tagged(value, shared), SHORT_SHARED
    else:
        keeps, space = _is_tagged(value, SHORT_SHARED) & state.memory.in_bounds(value, 1) & (sizes == (32, 64)), shared
    if not np.count_nonzero(keeps):
        return result
    return pick(keeps, Lanes(result.bits, None, value.poison, value.origin >> SPACE_BITS << SPACE_BITS | space), result)


def as_seen_by_ptx(state: State, address: Lanes, space: int) -> Lanes:
    """A register as an address in a space. To PTX, a global address and its generic one are the same number."""
    target, origin = state.target, _origin(address)
    if space in (GENERIC, target.global_space):
        is_same = (_is_tagged(address, GENERIC) | _is_tagged(address, target.global_space)) & (
            state.memory.space[origin >> SPACE_BITS] == target.global_space
        )
        origin = np.where(is_same, origin >> SPACE_BITS << SPACE_BITS | space, origin)
        return Lanes(address.bits, address.unknown, address.poison, origin)
    return address.blurred(origin == 0, ALL_64)  # In the other spaces, an object may lie at any small number.


def _bitwise(state: State, instruction: Instruction, a: Lanes, b: Lanes) -> Lanes:
    """and, or and xor, which keep an address's origin if they change no bit above its object's alignment."""
    memory = state.memory
    result = integers.INSTRUCTIONS[instruction.op](state, instruction, memory.numeric(a), memory.numeric(b))
    if a.origin is None or b.origin is not None:
        return result  # type: ignore[no-any-return]
    changed = b.bits ^ ones(width(instruction.type)) if instruction.op == "and" else b.bits
    keeps = (a.origin != 0) & (changed < memory.align[a.origin >> SPACE_BITS].view(np.uint64))
    if (vague := either(a.vague, b.vague)) is not None:
        keeps &= ~vague
    return pick(keeps, Lanes(result.bits, None, result.poison, a.origin), result)


def _offset_arithmetic(state: State, instruction: Instruction, a: Lanes, b: Lanes) -> Lanes:
    """add and sub, which keep an address's origin, and cancel it in the difference of two."""
    result = integers.arithmetic(state, instruction, state.memory.numeric(a), state.memory.numeric(b))
    if (a.origin is None and b.origin is None) or instruction.flags:
        return result
    first, second = _origin(a), _origin(b)
    exact = (second == 0) | (first == 0 if instruction.op == "add" else first == second)
    if (vague := either(a.vague, b.vague)) is not None:
        exact &= ~vague
    return pick(exact, Lanes(result.bits, None, result.poison, first ^ second), result)


def _compare(state: State, instruction: Instruction, a: Lanes, b: Lanes) -> Lanes:
    memory = state.memory
    type_ = scalar(instruction.operands[0].type)
    instruction = _on_integers(state, instruction) if isinstance(type_, PointerType) else instruction
    result = integers.compare(state, instruction, memory.numeric(a), memory.numeric(b))
    if (a.origin is None and b.origin is None) or instruction.flags or not isinstance(type_, PointerType):
        return result
    first, second = _origin(a), _origin(b)
    by_offset = integers.compare(state, instruction, a, b)
    if instruction.predicate not in ("eq", "ne"):
        ordered = (
            (first == second) & memory.in_bounds(a, 1) & memory.in_bounds(b, 1) & (instruction.predicate[0] == "u")
        )
        return pick(ordered, by_offset, result)

    def distinct(pointer: Lanes, origin: Array) -> Array:
        """Where it points into a live object. Constants may be merged, and dead objects may share a slot."""
        answer: Array = (pointer.bits < memory.writable[origin >> SPACE_BITS].view(np.uint64)) & (
            origin & ones(SPACE_BITS) == type_.space
        )
        return answer

    apart = distinct(a, first) & distinct(b, second)
    # In other spaces, an object may be at address 0.
    nulls = state.target.nulls or {GENERIC: 0, state.target.global_space: 0}
    if (null := nulls.get(type_.space)) is not None:
        apart |= _is_plainly(a, null) & memory.in_bounds(b) | _is_plainly(b, null) & memory.in_bounds(a)
    unequal = Lanes(np.full(first.shape, instruction.predicate == "ne", np.uint64), None, result.poison)
    return pick(first == second, by_offset, pick(apart, unequal, result))


def _masked(state: State, instruction: Instruction, pointer: Lanes, mask: Lanes) -> Lanes:
    """The origin stays if only bits below the object's alignment are cleared."""
    mask = state.memory.numeric(mask)
    cleared = ~_index(mask.bits, width(instruction.operands[2].type))
    vague = (cleared >= state.memory.align[_origin(pointer) >> SPACE_BITS].view(np.uint64)) & (_origin(pointer) != 0)
    result = Lanes(pointer.bits & ~cleared, pointer.unknown, either(pointer.poison, mask.poison), pointer.origin)
    return result.blurred(either(vague, mask.vague), ALL_64)


def is_in(space: str) -> Semantics:
    def semantics(state: State, instruction: Instruction, pointer: Lanes) -> Lanes:
        numbers = _origin(pointer) >> SPACE_BITS
        spaces = state.memory.space[numbers]
        inside = Lanes((spaces == getattr(state.target, space)).astype(np.uint64), None, pointer.poison)
        # A by-value argument may be left where it was passed, and a constant may be given a global address.
        movable = (state.memory.is_byval[numbers] != 0) | (spaces == state.target.constant_space)
        if state.is_distributed:  # Another block's shared memory is not this one's.
            movable |= (spaces == state.target.shared_space) & (state.memory.owner[numbers] != state.blocks)
        return inside.blurred(~state.memory.in_bounds(pointer) | movable, 1)

    return semantics


INSTRUCTIONS: dict[str, Semantics] = {
    "getelementptr": _element_pointer,
    "addrspacecast": change_space,
    "ptrtoint": _to_or_from_integer,
    "inttoptr": _to_or_from_integer,
    "trunc": _resize,
    "zext": _resize,
    **dict.fromkeys(("and", "or", "xor"), _bitwise),
    "add": _offset_arithmetic,
    "sub": _offset_arithmetic,
    "icmp": _compare,
}
INTRINSICS: dict[str, Semantics] = {
    # How the backend casts a byval argument to its parameter space.
    "llvm.nvvm.internal.addrspace.wrap": change_space,
    "llvm.ptrmask": _masked,
    "llvm.nvvm.isspacep.global": is_in("global_space"),
    "llvm.nvvm.isspacep.shared": is_in("shared_space"),
    "llvm.nvvm.isspacep.local": is_in("local_space"),
    "llvm.nvvm.isspacep.const": is_in("constant_space"),
}
