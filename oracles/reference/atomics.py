"""Atomic accesses.

Lanes take their turns in order, which is one of the legal orders. What another order could change is
marked unknown, from the contention that `races` found in an earlier run.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oracles.reference import access, floats, integers, softfloat
from oracles.reference.access_log import ATOMIC_READ, Kind
from oracles.reference.lanes import Array, Datum, Lanes, either, ones, pick, strict, unsigned, wrap
from oracles.reference.memory import SPACE_BITS
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate
from warpsmith.ir.model import Constant, Instruction, Local
from warpsmith.ir.types import FLOAT, Type, width

_AS_INSTRUCTION = {
    **{op: op for op in ("add", "sub", "and", "or", "xor", "fadd", "fsub")},
    "min": "llvm.smin",
    "max": "llvm.smax",
    "umin": "llvm.umin",
    "umax": "llvm.umax",
    "usub_sat": "llvm.usub.sat",
    "fmin": "llvm.minnum",
    "fmax": "llvm.maxnum",
    "fminimum": "llvm.minimum",
    "fmaximum": "llvm.maximum",
}
_SEMANTICS = integers.INSTRUCTIONS | integers.INTRINSICS | floats.INSTRUCTIONS | floats.INTRINSICS
_ON_NUMBERS: dict[str, Callable[[Array, Array], Array]] = {
    "nand": lambda old, new: ~(old & new),
    "uinc_wrap": lambda old, new: np.where(old >= new, 0, old + 1),
    "udec_wrap": lambda old, new: np.where((old == 0) | (old > new), new, old - 1),
    "usub_cond": lambda old, new: np.where(old >= new, old - new, old),
}
_COMMUTING = ("add", "and", "or", "xor", "min", "max", "umin", "umax", "usub_sat")


def _writing(operation: str, commutes: bool = False) -> Kind:
    return Kind(writes=True, is_atomic=True, operation=operation, commutes=commutes)


def _kind(instruction: Instruction) -> Kind:
    operation = "add" if instruction.operation == "sub" else instruction.operation
    if operation in _COMMUTING:
        return _writing(operation, commutes=True)
    if isinstance(operand := instruction.operands[1], Constant):  # Order cannot matter if all do the very same.
        return _writing(f"{operation} by {operand.bits}", commutes=True)
    return _writing(operation)


def _apply(state: State, instruction: Instruction, old: Lanes, operand: Lanes) -> Lanes:
    op, bits = instruction.operation, width(instruction.type)
    if op == "xchg":
        return operand
    old, operand = state.memory.numeric(old), state.memory.numeric(operand)
    if op in _ON_NUMBERS:
        numbers = _ON_NUMBERS[op](unsigned(old.bits, bits), unsigned(operand.bits, bits))
        return strict(wrap(numbers, bits), bits, (old, operand))
    if op not in _AS_INSTRUCTION:
        raise Indeterminate(f"atomicrmw {op} is not modelled")
    plain = Instruction(_AS_INSTRUCTION[op], instruction.type, (Local(instruction.type, ""),) * 2)
    new: Lanes = _SEMANTICS[plain.op](state, plain, old, operand)
    if op in ("fadd", "fsub") and instruction.type == FLOAT:  # NVPTX lets this flush subnormals, on purpose.
        sizes = [abs(softfloat.to_numbers(value.bits, FLOAT)) for value in (old, operand, new)]
        return new.blurred(
            either(*[(size > 0) & (size <= floats.smallest_normal(FLOAT)) for size in sizes]), ones(bits)
        )
    return new


def _transact(
    state: State,
    instruction: Instruction,
    pointer: Lanes,
    type_: Type,
    kind: Kind,
    update: Callable[[Lanes], Lanes] | None,
) -> Lanes:
    """Gives each running lane its turn at the memory, and returns what each saw there."""
    operand = instruction.operands[1 if instruction.op == "store" else 0]
    where = access.reach_typed(state, instruction, pointer, operand, type_, kind)
    assert pointer.origin is not None
    spaces = state.memory.space[pointer.origin[state.running] >> SPACE_BITS]
    if instruction.op not in ("load", "store") and (spaces == state.target.local_space).any():
        raise Indeterminate("PTX has no atomic operations on local memory")
    shared: Array | None = None
    unordered: Array | None = None
    if state.contention is not None:
        shared, unordered = (marks.take(where, mode="clip").max(axis=1) for marks in state.contention)
    mask, waiting, seen = state.mask, state.running, state.full(type_, 0)
    state.work += 16 * len(waiting)
    while len(waiting):
        first = np.unique(where[waiting, 0], return_index=True)[1] if update else np.arange(len(waiting))
        turn = np.zeros(state.count, bool)
        turn[waiting[first]] = True
        state.run_only(turn)
        state.spend(1)
        old = access.read(state, where, type_)
        assert isinstance(old, Lanes)
        if update:
            access.write(state, where, update(old).blurred(unordered, ones(width(type_))), type_)
        seen, waiting = pick(turn, old, seen), np.delete(waiting, first)
    state.run_only(mask)
    return seen.blurred(shared, ones(width(type_)))


def _read_modify_write(state: State, instruction: Instruction, pointer: Lanes, operand: Lanes) -> Lanes:
    def update(old: Lanes) -> Lanes:
        return _apply(state, instruction, old, operand)

    return _transact(state, instruction, pointer, instruction.type, _kind(instruction), update)


def _compare_exchange(state: State, instruction: Instruction, pointer: Lanes, expected: Lanes, new: Lanes) -> Datum:
    type_, numeric = instruction.operands[1].type, state.memory.numeric
    test = Instruction("icmp", operands=instruction.operands[1:], predicate="eq")

    def succeeds(old: Lanes) -> Lanes:
        equal = integers.compare(state, test, numeric(old), numeric(expected))
        # A weak cmpxchg may fail even where the values are equal.
        return equal.blurred(equal.bits != 0, 1) if "weak" in instruction.flags else equal

    def update(old: Lanes) -> Lanes:
        success = succeeds(old)
        return pick(success.bits != 0, new, old).blurred(success.vague, ones(width(type_))).poisoned(success.poison)

    seen = _transact(state, instruction, pointer, type_, _writing("cmpxchg"), update)
    return seen, succeeds(seen)


def _load(state: State, instruction: Instruction, pointer: Lanes) -> Datum:
    if not instruction.ordering:
        return access.load(state, instruction, pointer)
    return _transact(state, instruction, pointer, instruction.type, ATOMIC_READ, None)


def _store(state: State, instruction: Instruction, value: Lanes, pointer: Lanes) -> None:
    if instruction.ordering:
        _transact(state, instruction, pointer, instruction.operands[0].type, _writing("xchg"), lambda old: value)
    else:
        access.store(state, instruction, value, pointer)


INSTRUCTIONS: dict[str, Semantics] = {
    "load": _load,
    "store": _store,
    "atomicrmw": _read_modify_write,
    "cmpxchg": _compare_exchange,
    "fence": lambda state, instruction: None,
}
