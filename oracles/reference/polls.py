"""Recognizes loops that only wait: they read one atomic until its value passes a test, and keep nothing of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from warpsmith.ir.model import INTEGER_BINARY, Block, Constant, Function, Instruction, Local, Verbatim

_TESTING = (*INTEGER_BINARY[:3], "and", "or", "xor", "shl", "lshr", "ashr", "icmp", "select", "trunc", "zext", "sext")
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


def is_poll(function: Function, instruction: Instruction) -> bool:
    return _is_read(instruction) and any(poll.read is instruction for poll in polls_in(function))
