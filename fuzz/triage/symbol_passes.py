"""Passes that take out the unused symbols, global variables and intrinsics that a failure can do without."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fuzz.triage.cases import is_sized, with_argument, with_function, with_instruction
from fuzz.triage.problem import Problem
from oracles.verdict import Verdict
from warpsmith import limits
from warpsmith.backends.targets import GENERIC
from warpsmith.ir import edit
from warpsmith.ir.model import Block, Instruction, Value
from warpsmith.ir.references import parts_of
from warpsmith.ir.types import I8, FloatType, IntType, PointerType, scalar

_PLAINEST: dict[type, tuple[str, ...]] = {IntType: ("add", "xor"), FloatType: ("fadd", "fmul")}


def drop_unused(problem: Problem) -> None:
    """Of the symbols that the kernel does not use, only those stay that the failure needs."""

    def without(names: Sequence[str]) -> bool:
        module = problem.case.module
        kept = tuple(name for name in module.kept if name not in names)
        return problem.attempt(replace(problem.case, module=replace(module, kept=kept)))

    problem.sweep(problem.case.module.kept, without)


def replace_variables(problem: Problem) -> None:
    """Replaces each address in a variable with a new, zeroed buffer, so a variable stays only if the bug needs it."""
    spaces = () if problem.case.target.is_shader else (GENERIC, problem.case.target.global_space)
    for variable in [one for one in problem.case.module.variables if one.initializer and is_sized(one.type)]:
        case = problem.case
        operands = dict.fromkeys(operand for one in case.entry.instructions() for operand in one.operands)
        buffers: dict[Value, Value] = {}
        for address in operands:
            can_be_passed = isinstance(address.type, PointerType) and address.type.space in spaces
            if can_be_passed and variable.address in parts_of(address):
                size = min(problem.layout.size(variable.type), limits.VALUE_BYTES)
                case, buffers[address] = with_argument(case, address.type, bytes(size))

        def change(instruction: Instruction, buffers: dict[Value, Value] = buffers) -> list[Instruction]:
            return [instruction._replace(operands=tuple(buffers.get(one, one) for one in instruction.operands))]

        if buffers:
            problem.attempt(with_function(case, edit.map_instructions(case.entry, change)))


def only_read_a_variable(problem: Problem) -> None:
    """Tries a kernel that only loads a byte of a variable.

    If the variable alone makes the compiler fail, the instructions that used it would otherwise be taken for the cause.
    """
    case = problem.case
    if problem.result.verdict is Verdict.WRONG_CODE or case.target.is_shader:
        return
    for variable in case.module.variables:
        body = Block("entry", (Instruction("load", I8, (variable.address,), "load", align=1), Instruction("ret")))
        bare = replace(with_function(case, replace(case.entry, parameters=(), blocks=(body,))), arguments=(), links=())
        is_bare = case.size == bare.size and next(iter(case.entry.instructions())).op == "load"
        if not is_bare and problem.attempt(bare, any_size=bare.size <= case.size):
            return


def _plain_forms(call: Instruction) -> Iterator[Instruction]:
    """First the instruction that does the same as a saturating intrinsic on values in range."""
    operands = call.operands[1:]
    if match := re.match(r"llvm\.(?:(fpto[us]i)|[us](add|sub|shl))\.sat\.", call.callee):
        yield Instruction(match[1] or match[2], call.type, operands, call.name, serial=call.serial)
    if call.callee.startswith("llvm.") and len(operands) > 1 and all(one.type == call.type for one in operands):
        for op in _PLAINEST.get(type(scalar(call.type)), ()):
            yield Instruction(op, call.type, operands[:2], call.name, serial=call.serial)


def replace_intrinsics(problem: Problem) -> None:
    """An intrinsic that only carries a wrong value on becomes an instruction, which every release has."""
    for call in problem.case.module.instructions():
        any(problem.attempt(with_instruction(problem.case, plain)) for plain in _plain_forms(call))
