"""Edits of a case that its passes share, where the arguments must follow the kernel's parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from warpsmith.case import Case
from warpsmith.ir import edit
from warpsmith.ir.model import Function, Instruction, Local, Parameter
from warpsmith.ir.types import Type


def with_function(case: Case, function: Function) -> Case:
    functions = tuple(function if one.name == function.name else one for one in case.module.functions)
    return replace(case, module=replace(case.module, functions=functions))


def with_functions(case: Case, change: Callable[[Function], Function]) -> Case:
    return replace(case, module=edit.map_functions(case.module, change))


def with_instructions(case: Case, change: Callable[[Instruction], Iterable[Instruction]]) -> Case:
    return with_functions(case, lambda function: edit.map_instructions(function, change))


def with_instruction(case: Case, new: Instruction) -> Case:
    """Replaces the instruction that has the same `line`."""
    return with_instructions(case, lambda step: [new if step.line == new.line else step])


def with_argument(case: Case, type_: Type, data: bytes) -> tuple[Case, Local]:
    """Adds a parameter to the kernel."""
    entry = case.entry
    parameter = Parameter(type_, edit.unused_name(set(edit.local_names(entry)), "p"))
    case = with_function(case, replace(entry, parameters=(*entry.parameters, parameter)))
    return replace(case, arguments=(*case.arguments, data)), parameter.value


def located(case: Case) -> list[tuple[Function, Instruction]]:
    return [(function, step) for function in case.module.functions for step in function.instructions()]
