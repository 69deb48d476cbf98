"""Recognizes loops that only wait: they read one atomic until its value passes a test, and keep nothing of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oracles.reference import integers, pointers, selection
from oracles.reference.lanes import Array, Lanes
from oracles.reference.state import State
from oracles.reference.stops import Indeterminate
from warpsmith.ir.model import INTEGER_BINARY, Block, Constant, Function, Instruction, Local, Verbatim

_TESTING = (*INTEGER_BINARY[:3], "and", "or", "xor", "shl", "lshr", "ashr", "icmp", "select", "trunc", "zext", "sext")
_SEMANTICS = integers.INSTRUCTIONS | pointers.INSTRUCTIONS | selection.INSTRUCTIONS
_MOST_IDLE_POLLS = 32
_ONE_LOAD = re.compile(r'asm sideeffect "\s*ld\.[^;"]*;(?:\s|\\0A|\\09)*", "=\w,\w(?:,~\{memory\})?"')


class Poll(NamedTuple):
    label: str
    read: Instruction
    test: list[Instruction]  # What follows the read, and gives the branch its condition.
    condition: str
    leaves_if: bool


def _is_idle(instruction: Instruction) -> bool:
    callee = instruction.callee
    return instruction.text.startswith("#dbg_") or callee.startswith(("llvm.nvvm.nanosleep", "llvm.amdgcn.s.sleep"))


def _is_read(instruction: Instruction) -> bool:
    if instruction.op == "call":
        return isinstance(callee := instruction.operands[0], Verbatim) and bool(_ONE_LOAD.fullmatch(callee.text))
    return instruction.op in ("load", "atomicrmw") and bool(instruction.ordering)


def _poll(function: Function, block: Block, returning: set[tuple[str, str]]) -> Poll | None:
    branch = block.instructions[-1]
    stays = [label == block.label or (label, block.label) in returning for label in branch.labels]
    if branch.op != "br" or sorted(stays) != [False, True] or not isinstance(condition := branch.operands[0], Local):
        return None
    read, *test = [one for one in block.instructions if not _is_idle(one) and one.op != "fence"][:-1] or [branch]
    is_plain = all(one.op in _TESTING and all(isinstance(x, Local | Constant) for x in one.operands) for one in test)
    if not (_is_read(read) and is_plain):
        return None
    names = {one.name for one in (read, *test)}
    elsewhere = (one for other in function.blocks if other is not block for one in other.instructions)
    if any(isinstance(operand, Local) and operand.name in names for one in elsewhere for operand in one.operands):
        return None
    return Poll(block.label, read, test, condition.name, stays[1])


def polls_in(function: Function) -> Iterator[Poll]:
    """A loop of one block, or of two if the second only sleeps."""
    returning = {
        (block.label, block.successors[0])
        for block in function.blocks
        if len(block.successors) == 1 and all(map(_is_idle, block.instructions[:-1]))
    }
    return filter(None, (_poll(function, block, returning) for block in function.blocks))


def poll_of(function: Function, instruction: Instruction) -> Poll | None:
    return next((one for one in polls_in(function) if one.read is instruction), None) if _is_read(instruction) else None


def leaving(state: State, poll: Poll, value: Lanes) -> Array:
    """Where a value ends the loop."""
    own = {poll.read.name: value}

    def operand(one: object) -> object:
        if isinstance(one, Local):
            return own[one.name] if one.name in own else state.frame.values[one.name]
        assert isinstance(one, Constant)
        return state.full(one.type, one.bits)

    for instruction in poll.test:
        own[instruction.name] = _SEMANTICS[instruction.op](state, instruction, *map(operand, instruction.operands))
    condition = operand(Local(poll.read.type, poll.condition))
    if not isinstance(condition, Lanes) or not is_known(condition)[state.running].all():
        raise Indeterminate("a loop waits for a value that is not fixed", None, poll.read)
    answer: Array = (condition.bits != 0) == poll.leaves_if
    return answer


def is_known(value: Lanes) -> Array:
    known = np.ones(value.bits.shape, bool)
    for part in (value.unknown, value.poison, value.origin):
        known &= True if part is None else part == 0
    return known


def check_progress(state: State, instruction: Instruction, seen: Lanes) -> None:
    """Stops a wait that nothing ends, long before the limit on steps would. All that could go on has gone first."""
    if state.visits > _MOST_IDLE_POLLS and (poll := poll_of(state.frame.function, instruction)):
        state.order.idle_polls = 0 if leaving(state, poll, seen)[state.running].any() else state.order.idle_polls + 1
        if state.order.idle_polls > _MOST_IDLE_POLLS:
            reason = f"thread {state.running[0]} waits in a loop for a value that no thread which can go on stores"
            raise Indeterminate(reason, state.mask)
