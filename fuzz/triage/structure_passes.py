"""Passes over control flow, calls and parameters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from fuzz.triage.cases import located, with_function, with_functions, with_instruction, with_instructions
from fuzz.triage.problem import Problem, numbered
from fuzz.triage.value_passes import without_unused_arguments
from warpsmith.case import Case
from warpsmith.ir import edit
from warpsmith.ir.model import Function, Instruction, Symbol
from warpsmith.ir.types import PTR, VOID, FunctionType

_RESULT_ATTRIBUTES = ("zeroext", "signext", "noundef", "nonnull", "noalias")


def _merged(function: Function) -> Function:
    for block in function.blocks[1:]:
        function = edit.merge_into_predecessor(function, block.label)
    return function


def remove_branches(problem: Problem) -> None:
    """Makes each branch go one way, and joins the blocks that then follow one another."""
    problem.attempt(with_functions(problem.case, _merged))
    for serial in [
        instruction.serial
        for _, instruction in located(problem.case)
        if instruction.op in ("br", "switch") and instruction.operands
    ]:
        for instruction in [instruction for _, instruction in located(problem.case) if instruction.serial == serial]:
            options = [
                Instruction("br", labels=(label,), serial=serial) for label in dict.fromkeys(instruction.labels[::-1])
            ]
            if len(instruction.labels) > 2:  # A switch with one case left.
                options += [
                    instruction._replace(
                        operands=(instruction.operands[0], instruction.operands[at]),
                        labels=(instruction.labels[0], instruction.labels[at]),
                    )
                    for at in range(1, len(instruction.labels))
                ]
            for option in options:
                case = with_functions(with_instruction(problem.case, option), edit.with_consistent_phis)
                if problem.attempt_tidied(with_functions(case, _merged)) or problem.attempt_tidied(case):
                    break
    for function in problem.case.module.functions:
        for block in function.blocks[1:]:
            if any(one.name == function.name for one in problem.case.module.functions):
                current = problem.case.module.function(function.name)
                problem.attempt(with_function(problem.case, edit.merge_into_predecessor(current, block.label)))
                problem.attempt(
                    with_function(problem.case, _bypassed(problem.case.module.function(function.name), block.label)),
                    False,
                )


def _bypassed(function: Function, label: str) -> Function:
    """Without a block that only jumps, if just one block leads to it."""
    block = next((block for block in function.blocks if block.label == label), None)
    sources = [one.label for one in function.blocks if label in one.successors]
    if not block or len(block.instructions) > 1 or len(block.successors) != 1 or len(sources) != 1:
        return function
    function = edit.relabel(edit.relabel(function, {label: sources[0]}, only_phis=True), {label: block.successors[0]})
    return replace(function, blocks=tuple(one for one in function.blocks if one.label != label))


def inline_calls(problem: Problem) -> None:
    for serial in [
        instruction.serial
        for _, instruction in located(problem.case)
        if instruction.op == "call" and not instruction.callee.startswith("llvm.")
    ]:
        for function, call in [
            pair for pair in located(problem.case) if pair[1].serial == serial and pair[1].op == "call"
        ]:
            for callee in problem.case.module.functions:
                if (
                    not call.callee
                    and callee.blocks
                    and callee.type == FunctionType(call.type, [one.type for one in call.operands[1:]])
                ):
                    direct = call._replace(operands=(Symbol(PTR, callee.name), *call.operands[1:]))
                    problem.attempt_tidied(with_instruction(problem.case, direct))
                elif callee.name == call.callee != function.name and callee.blocks and not callee.variadic:
                    problem.attempt_tidied(with_function(problem.case, edit.inline(function, call, callee)), False)
    problem.case = numbered(problem.case)


def _without_parameters(case: Case, callee: Function, dropped: Sequence[int]) -> Case:
    """Indirect calls of the same type lose the arguments too, and other functions of that type the parameters."""
    kept = [at for at in range(len(callee.parameters)) if at not in dropped]
    alike = [one for one in case.module.functions if one.blocks and one.type == callee.type and one.name != case.kernel]

    def call(instruction: Instruction) -> list[Instruction]:
        if instruction.op != "call" or not _may_call(instruction, alike):
            return [instruction]
        indices = kept + list(range(len(callee.parameters), len(instruction.operands) - 1))
        attributes = instruction.attributes._replace(arguments=tuple(map(instruction.attributes.of_argument, indices)))
        subject = instruction.subject and FunctionType(
            callee.result, [callee.parameters[at].type for at in kept], variadic=True
        )
        return [
            instruction._replace(
                operands=(instruction.operands[0], *[instruction.operands[1 + at] for at in indices]),
                attributes=attributes,
                subject=subject,
            )
        ]

    for one in alike:
        case = with_function(case, replace(one, parameters=tuple(one.parameters[at] for at in kept)))
    return with_instructions(case, call)


def _may_call(instruction: Instruction, functions: list[Function]) -> bool:
    if instruction.callee:
        return any(instruction.callee == one.name for one in functions)
    return (
        instruction.subject or FunctionType(instruction.type, [one.type for one in instruction.operands[1:]])
    ) == functions[0].type


def _returning_nothing(case: Case, callee: Function) -> Case:
    prefix = tuple(word for word in callee.prefix if word not in _RESULT_ATTRIBUTES)
    body = edit.map_instructions(
        callee, lambda instruction: [instruction._replace(operands=()) if instruction.op == "ret" else instruction]
    )

    def call(instruction: Instruction) -> list[Instruction]:
        if instruction.callee != callee.name:
            return [instruction]
        result = tuple(word for word in instruction.attributes.result if word not in _RESULT_ATTRIBUTES)
        subject = instruction.subject and FunctionType(VOID, callee.type.parameters, variadic=True)
        return [
            instruction._replace(
                name="", type=VOID, subject=subject, attributes=instruction.attributes._replace(result=result)
            )
        ]

    return with_instructions(with_function(case, replace(body, result=VOID, prefix=prefix)), call)


def remove_parameters(problem: Problem) -> None:
    """The unused ones of the kernel and of each function, and results that no caller needs."""
    if not problem.attempt(without_unused_arguments(problem.case)):
        for at in reversed(range(len(problem.case.entry.parameters) * (not problem.case.target.is_shader))):
            case, entry = problem.case, problem.case.entry
            if entry.parameters[at].name not in edit.used_names(entry):
                case = with_function(
                    case, replace(entry, parameters=entry.parameters[:at] + entry.parameters[at + 1 :])
                )
                problem.attempt(replace(case, arguments=case.arguments[:at] + case.arguments[at + 1 :]), False)
    for name in [one.name for one in problem.case.module.functions if one.blocks and one.name != problem.case.kernel]:

        def current(name: str = name) -> list[Function]:
            return [one for one in problem.case.module.functions if one.name == name]

        for callee in current():
            problem.attempt_tidied(_returning_nothing(problem.case, callee), False)
        for at in reversed(range(sum(len(callee.parameters) for callee in current()))):
            for callee in current():
                if callee.parameters[at].name not in edit.used_names(callee):
                    problem.attempt_tidied(_without_parameters(problem.case, callee, [at]), False)
