"""Passes that take out the global variables and the intrinsics that a failure can do without."""

from __future__ import annotations

import re

from fuzz.triage.cases import located, with_argument, with_function, with_instruction
from fuzz.triage.problem import Problem
from warpsmith import limits
from warpsmith.backends.targets import GENERIC
from warpsmith.ir import edit
from warpsmith.ir.model import Instruction, Value
from warpsmith.ir.references import parts_of
from warpsmith.ir.types import PointerType


def replace_variables(problem: Problem) -> None:
    """Each address in a variable becomes a parameter with a zeroed buffer, so that the bug is not put down to it."""
    spaces = () if problem.case.target.is_shader else (GENERIC, problem.case.target.global_space)
    for variable in problem.case.module.variables:
        case = problem.case
        operands = dict.fromkeys(operand for step in case.entry.instructions() for operand in step.operands)
        buffers: dict[Value, Value] = {}
        for address in operands:
            can_be_passed = isinstance(address.type, PointerType) and address.type.space in spaces
            if can_be_passed and variable.initializer and variable.address in parts_of(address):
                size = min(problem.layout.size(variable.type), limits.VALUE_BYTES)
                case, buffers[address] = with_argument(case, address.type, bytes(size))

        def change(step: Instruction, buffers: dict[Value, Value] = buffers) -> list[Instruction]:
            return [step._replace(operands=tuple(buffers.get(operand, operand) for operand in step.operands))]

        if buffers:
            problem.attempt(with_function(case, edit.map_instructions(case.entry, change)))


def replace_intrinsics(problem: Problem) -> None:
    """A saturating one by the instruction that does the same on values in range."""
    for _, step in located(problem.case):
        if match := re.match(r"llvm\.(?:(fpto[us]i)|[us](add|sub|shl))\.sat\.", step.callee):
            plain = Instruction(match[1] or match[2], step.type, step.operands[1:], step.name, line=step.line)
            problem.attempt(with_instruction(problem.case, plain))
