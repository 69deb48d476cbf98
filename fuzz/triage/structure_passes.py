"""Passes over control flow, calls and parameters."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from fuzz.queries.declarations import for_no_result
from fuzz.triage.cases import (
    located_at,
    with_function,
    with_functions,
    with_instruction,
    with_instructions,
    with_only_parameters,
)
from fuzz.triage.problem import Problem, numbered
from fuzz.triage.value_passes import without_unused_arguments
from warpsmith.case import Case
from warpsmith.ir import edit
from warpsmith.ir.model import Function, Instruction, Symbol
from warpsmith.ir.types import PTR, VOID, FunctionType

T = TypeVar("T")


def _merged(function: Function) -> Function:
    for block in function.blocks[1:]:
        function = edit.merge_into_predecessor(function, block.label)
    return function


def _simpler_branches(branch: Instruction) -> Iterator[Instruction]:
    """A jump to each of its targets, and for a switch also one that has a single case left."""
    for label in dict.fromkeys(branch.labels[::-1]):
        yield Instruction("br", labels=(label,), serial=branch.serial)
    if len(branch.labels) > 2:
        for case, label in zip(branch.operands[1:], branch.labels[1:], strict=True):
            yield branch._replace(operands=(branch.operands[0], case), labels=(branch.labels[0], label))


def remove_branches(problem: Problem) -> None:
    """Makes each branch go one way, and joins the blocks that then follow one another."""
    problem.attempt(with_functions(problem.case, _merged))
    serials = [one.serial for one in problem.case.module.instructions() if one.op in ("br", "switch") and one.operands]
    for serial in serials:
        for _, branch in located_at(problem.case, serial):
            for simpler in _simpler_branches(branch):
                case = with_functions(with_instruction(problem.case, simpler), edit.with_consistent_phis)
                if problem.attempt_tidied(with_functions(case, _merged)) or problem.attempt_tidied(case):
                    break
    for function in problem.case.module.functions:
        for block in function.blocks[1:]:
            if current := _function_named(problem.case, function.name):
                problem.attempt(with_function(problem.case, edit.merge_into_predecessor(current, block.label)))
            if current := _function_named(problem.case, function.name):
                problem.attempt(with_function(problem.case, _bypassed(current, block.label)), False)


def _function_named(case: Case, name: str) -> Function | None:
    """None if a change has left the function unused, which removes it."""
    return next((one for one in case.module.functions if one.name == name), None)


def _bypassed(function: Function, label: str) -> Function:
    """Without a block that only jumps, if just one block leads to it."""
    block = next((block for block in function.blocks if block.label == label), None)
    sources = [one.label for one in function.blocks if label in one.successors]
    if not block or len(block.instructions) > 1 or len(block.successors) != 1 or len(sources) != 1:
        return function
    function = edit.relabel(edit.relabel(function, {label: sources[0]}, only_phis=True), {label: block.successors[0]})
    return replace(function, blocks=tuple(one for one in function.blocks if one.label != label))


def _type_called(call: Instruction) -> FunctionType:
    """As the call's result and arguments show it."""
    return FunctionType(call.type, [one.type for one in call.operands[1:]])


def inline_calls(problem: Problem) -> None:
    """Inlines a direct call, and makes an indirect one direct."""
    calls = [one for one in problem.case.module.instructions() if one.op == "call"]
    for serial in [call.serial for call in calls if not call.callee.startswith("llvm.")]:
        for function, call in located_at(problem.case, serial):
            if call.op != "call":
                continue
            for callee in [one for one in problem.case.module.functions if one.blocks]:
                if not call.callee and callee.type == _type_called(call):
                    direct = call._replace(operands=(Symbol(PTR, callee.name), *call.operands[1:]))
                    problem.attempt_tidied(with_instruction(problem.case, direct))
                elif callee.name == call.callee != function.name and not callee.variadic:
                    problem.attempt_tidied(with_function(problem.case, edit.inline(function, call, callee)), False)
    problem.case = numbered(problem.case)


def _without_parameter(case: Case, callee: Function, dropped: int) -> Case:
    """If an indirect call may reach the function, every function of its type loses the parameter too."""

    def is_indirect(call: Instruction) -> bool:
        return call.op == "call" and not call.callee and (call.subject or _type_called(call)) == callee.type

    def kept(items: tuple[T, ...]) -> tuple[T, ...]:
        return items[:dropped] + items[dropped + 1 :]

    changed = {callee.name: callee}
    if any(map(is_indirect, case.module.instructions())):
        alike = (one for one in case.module.functions if one.blocks and one.type == callee.type)
        changed = {one.name: one for one in alike if one.name != case.kernel}

    def shortened(call: Instruction) -> list[Instruction]:
        if call.callee not in changed and not is_indirect(call):
            return [call]
        target, arguments = call.operands[0], call.operands[1:]
        of_arguments = tuple(map(call.attributes.of_argument, range(len(arguments))))
        attributes = call.attributes._replace(arguments=kept(of_arguments))
        subject = call.subject and FunctionType(callee.result, kept(callee.type.parameters), variadic=True)
        return [call._replace(operands=(target, *kept(arguments)), attributes=attributes, subject=subject)]

    for one in changed.values():
        case = with_function(case, replace(one, parameters=kept(one.parameters)))
    return with_instructions(case, shortened)


def _returning_nothing(case: Case, callee: Function) -> Case:
    prefix = for_no_result(callee.prefix)
    body = edit.map_instructions(callee, lambda one: [one._replace(operands=()) if one.op == "ret" else one])

    def without_result(call: Instruction) -> list[Instruction]:
        if call.callee != callee.name:
            return [call]
        result = for_no_result(call.attributes.result)
        subject = call.subject and FunctionType(VOID, callee.type.parameters, variadic=True)
        return [call._replace(name="", type=VOID, subject=subject, attributes=call.attributes._replace(result=result))]

    return with_instructions(with_function(case, replace(body, result=VOID, prefix=prefix)), without_result)


def remove_parameters(problem: Problem) -> None:
    """The unused ones of the kernel and of each function, and results that no caller needs."""
    if not problem.attempt(without_unused_arguments(problem.case)) and not problem.case.target.is_shader:
        for at in reversed(range(len(problem.case.entry.parameters))):
            case, entry = problem.case, problem.case.entry
            if entry.parameters[at].name not in edit.used_names(entry):
                others = [other for other in range(len(entry.parameters)) if other != at]
                problem.attempt(with_only_parameters(case, others), False)
    for name in [one.name for one in problem.case.module.functions if one.blocks and one.name != problem.case.kernel]:
        if not (callee := _function_named(problem.case, name)):
            continue
        problem.attempt_tidied(_returning_nothing(problem.case, callee), False)
        for at in reversed(range(len(callee.parameters))):
            current = _function_named(problem.case, name)
            if current and current.parameters[at].name not in edit.used_names(current):
                problem.attempt_tidied(_without_parameter(problem.case, current, at), False)
