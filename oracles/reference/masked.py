"""Accesses to the elements of a vector that a mask chooses. Each element is an access of its own."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from oracles.reference import access, cells
from oracles.reference.access_log import READ, WRITE
from oracles.reference.lanes import Array, Lanes, combine, pick
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate
from warpsmith.ir.layout import common_alignment
from warpsmith.ir.model import Instruction, attribute
from warpsmith.ir.types import Type, VectorType, scalar, space_of, width


def _elements(
    state: State, instruction: Instruction, type_: Type, at: int, pointer: Lanes, rest: tuple[Lanes, ...]
) -> Iterator[tuple[int, Lanes, int, int, Array]]:
    """Runs the lanes that have each element, and gives its number, address, space, alignment and lanes.

    `at` is the place of the pointer, and `rest` the mask, after the alignment where a release has that as an operand.
    """
    if width(type_) % 8:
        raise Indeterminate("a masked access to elements that are not whole bytes is not modelled")
    address_type, entered, size = instruction.operands[1 + at].type, state.mask, width(type_) // 8
    stated = attribute(instruction.attributes.of_argument(at), "align")
    align = max(int(rest[0].bits[0]) if rest[1:] else int(stated or 1), 1)
    is_dense = "expandload" in instruction.callee or "compressstore" in instruction.callee
    taken = np.zeros(state.count, np.uint64)
    for number in range(len(rest[-1].bits)):
        state.run_only(entered)
        lanes = entered & (state.certain(rest[-1].row(number), "a mask") != 0)
        if isinstance(address_type, VectorType):
            address, own = pointer.row(number), align
        else:
            offset = taken * size if is_dense else np.uint64(number * size)
            address = Lanes(pointer.bits + offset, pointer.unknown, pointer.poison, pointer.origin)
            own = common_alignment(align, size if is_dense else number * size)
        taken = taken + lanes
        if lanes.any():
            state.run_only(lanes)
            yield number, address, space_of(address_type), own, lanes
    state.run_only(entered)


def _load(state: State, instruction: Instruction, pointer: Lanes, *rest: Lanes) -> Lanes:
    type_, others = instruction.type, rest[-1]
    rows = [others.row(number) for number in range(len(others.bits))]
    for number, address, space, align, lanes in _elements(state, instruction, type_, 0, pointer, rest[:-1]):
        where = access.reach(state, instruction, address, space, width(type_) // 8, align, READ)
        loaded = access.read(state, where, scalar(type_))
        assert isinstance(loaded, Lanes)
        rows[number] = pick(lanes, loaded, rows[number])
    return combine(np.array, rows)


def _store(state: State, instruction: Instruction, value: Lanes, pointer: Lanes, *rest: Lanes) -> None:
    type_ = instruction.operands[1].type
    for number, address, space, align, _ in _elements(state, instruction, type_, 1, pointer, rest):
        encoded = cells.encode(value.row(number), scalar(type_), state.layout, state.count)
        access.reach(state, instruction, address, space, width(type_) // 8, align, WRITE, encoded)


INTRINSICS: dict[str, Semantics] = {
    **{f"llvm.masked.{name}": _load for name in ("load", "gather", "expandload")},
    **{f"llvm.masked.{name}": _store for name in ("store", "scatter", "compressstore")},
}
