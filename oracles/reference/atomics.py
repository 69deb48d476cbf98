"""Atomic accesses.

Lanes take their turns in order, which is one of the legal orders. What another order could change is
marked unknown, from the contention that `races` found in an earlier run.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oracles.orderings import ordering_of
from oracles.reference import access, floats, integers, softfloat, sums
from oracles.reference.access_log import ATOMIC_READ, Kind
from oracles.reference.lanes import Array, Datum, Lanes, either, ones, pick, strict, unsigned, wrap
from oracles.reference.memory import SPACE_BITS
from oracles.reference.order import Atomic
from oracles.reference.polls import check_progress, poll_of
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate
from warpsmith.ir.model import Constant, Instruction, Local
from warpsmith.ir.types import FLOAT, FloatType, Type, space_of, width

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
_COMMUTING = (
    "add",
    "and",
    "or",
    "xor",
    "min",
    "max",
    "umin",
    "umax",
    "usub_sat",
    "fmin",
    "fmax",
    "fminimum",
    "fmaximum",
)


def _writing(operation: str, commutes: bool = False) -> Kind:
    return Kind(writes=True, is_atomic=True, operation=operation, commutes=commutes)


def _kind(instruction: Instruction) -> Kind:
    operation = {"sub": "add", "fsub": "fadd"}.get(instruction.operation, instruction.operation)
    if operation in _COMMUTING:
        return _writing(operation, commutes=True)
    if isinstance(operand := instruction.operands[1], Constant):  # Order cannot matter if all do the very same.
        return _writing(f"{instruction.operation} by {operand.bits}", commutes=True)
    if operation == "fadd" and isinstance(instruction.type, FloatType):  # `sums` allows for the rounding in any order.
        return _writing(f"fadd {instruction.type}", commutes=True)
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
    if op in ("fadd", "fsub") and instruction.type == FLOAT and access.is_ptx(state):  # It may flush, on purpose.
        sizes = [abs(softfloat.to_numbers(value.bits, FLOAT)) for value in (old, operand, new)]
        return new.blurred(
            either(*[(size > 0) & (size <= floats.smallest_normal(FLOAT)) for size in sizes]), ones(bits)
        )
    return new


def _transact(
    state: State,
    instruction: Instruction,
    site: Instruction | None,
    pointer: Lanes,
    type_: Type,
    kind: Kind,
    update: Callable[[Lanes, Array | None], Lanes] | None,
    value: Lanes | None = None,
) -> Lanes:
    """Gives each running lane its turn at the memory, and returns what each saw there.

    `update` gets the old values, and for each lane the first of its cells if others contend for them, or else 0.
    `value` is the one operand of that update, if it has only one.
    """
    operand, size = instruction.operands[1 if instruction.op == "store" else 0], state.layout.store_size(type_)
    where = access.reach(
        state, site or instruction, pointer, space_of(operand.type), size, instruction.align or size, kind
    )
    assert pointer.origin is not None
    spaces = state.memory.space[pointer.origin[state.running] >> SPACE_BITS]
    if instruction.op not in ("load", "store") and access.is_ptx(state) and (spaces == state.target.local_space).any():
        raise Indeterminate("PTX has no atomic operations on local memory")
    shared: Array | None = None
    unordered: Array | None = None
    if state.contention is not None:
        shared, unordered = (marks.take(where, mode="clip").max(axis=1) for marks in state.contention)
    mask, waiting, seen = state.mask, state.running, state.full(type_, 0)
    contended = None if shared is None else where[:, 0] * shared
    state.work += size // 4 + 16 * len(waiting)
    while len(waiting):
        first = np.unique(where[waiting, 0], return_index=True)[1] if update else np.arange(len(waiting))
        turn = np.zeros(state.count, bool)
        turn[waiting[first]] = True
        state.run_only(turn)
        state.spend(1)
        old = access.read(state, where, type_)
        assert isinstance(old, Lanes)
        if update:
            access.write(state, where, update(old, contended).blurred(unordered, ones(width(type_))), type_)
        seen, waiting = pick(turn, old, seen), np.delete(waiting, first)
    state.run_only(mask)
    site, operation = site or instruction, instruction.operation or instruction.op
    leaving = (lambda old: update(old, None)) if update else lambda old: old
    event = Atomic(site, kind, ordering_of(instruction.ordering), where[:, 0], size, seen, operation, value, leaving)
    state.order.atomic(state, event)
    check_progress(state, site, seen)
    # The race check has seen to it that a loop which only waits ends in the same way, whatever it reads before.
    return seen if shared is None or poll_of(state.frame.function, site) else seen.blurred(shared, ones(width(type_)))


# `site` is the `asm` call that an instruction stands for, if it is made up for one.
def read_modify_write(
    state: State, instruction: Instruction, pointer: Lanes, operand: Lanes, site: Instruction | None = None
) -> Lanes:
    kind, type_ = _kind(instruction), instruction.type

    def update(old: Lanes, contended: Array | None) -> Lanes:
        new = _apply(state, instruction, old, operand)
        if contended is not None and isinstance(type_, FloatType) and kind.operation == f"fadd {type_}":
            return sums.in_any_order(state, type_, contended, old, operand, new)
        return new

    return _transact(state, instruction, site, pointer, type_, kind, update, operand)


def compare_exchange(
    state: State, instruction: Instruction, pointer: Lanes, expected: Lanes, new: Lanes, site: Instruction | None = None
) -> tuple[Lanes, Lanes]:
    type_, numeric = instruction.operands[1].type, state.memory.numeric
    test = Instruction("icmp", operands=instruction.operands[1:], predicate="eq")

    def succeeds(old: Lanes) -> Lanes:
        equal = integers.compare(state, test, numeric(old), numeric(expected))
        # A weak cmpxchg may fail even where the values are equal.
        return equal.blurred(equal.bits != 0, 1) if "weak" in instruction.flags else equal

    def update(old: Lanes, contended: Array | None) -> Lanes:
        success = succeeds(old)
        return pick(success.bits != 0, new, old).blurred(success.vague, ones(width(type_))).poisoned(success.poison)

    seen = _transact(state, instruction, site, pointer, type_, _writing("cmpxchg"), update)
    return seen, succeeds(seen)


def load(state: State, instruction: Instruction, pointer: Lanes, site: Instruction | None = None) -> Datum:
    if not instruction.ordering:
        return access.load(state, instruction, pointer)
    return _transact(state, instruction, site, pointer, instruction.type, ATOMIC_READ, None)


def store(
    state: State, instruction: Instruction, value: Lanes, pointer: Lanes, site: Instruction | None = None
) -> None:
    if instruction.ordering:
        type_ = instruction.operands[0].type
        _transact(state, instruction, site, pointer, type_, _writing("store"), lambda old, contended: value, value)
    else:
        access.store(state, instruction, value, pointer)


INSTRUCTIONS: dict[str, Semantics] = {
    "load": load,
    "store": store,
    "atomicrmw": read_modify_write,
    "cmpxchg": compare_exchange,
    "fence": lambda state, instruction: state.order.fence(state.running, ordering_of(instruction.ordering)),
}
# NVVM's older spelling, by the operation that it stands for. Its `min` and `max` do not say whether they are signed.
SCOPED = {
    **{op: f"{op}.gen.i" for op in ("add", "and", "or", "xor")},
    "xchg": "exch.gen.i",
    "uinc_wrap": "inc.gen.i",
    "udec_wrap": "dec.gen.i",
    "fadd": "add.gen.f",
    "cmpxchg": "cas.gen.i",
}


def _scoped(operation: str, scope: str) -> Semantics:
    def run(state: State, call: Instruction, *operands: Lanes) -> Lanes:
        like = Instruction("atomicrmw", call.type, call.operands[1:], ordering=f'syncscope("{scope}") monotonic')
        if operation == "cmpxchg":
            return compare_exchange(state, like._replace(op=operation), operands[0], operands[1], operands[2], call)[0]
        return read_modify_write(state, like._replace(operation=operation), operands[0], operands[1], call)

    return run


INTRINSICS = {
    f"llvm.nvvm.atomic.{name}.{scope}": _scoped(op, scope) for op, name in SCOPED.items() for scope in ("cta", "sys")
}
