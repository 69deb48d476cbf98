"""Passes that remove instructions, or put something simpler in the place of their values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from fuzz.queries.elements import holds_address
from fuzz.triage.cases import (
    is_data,
    located,
    located_at,
    with_argument,
    with_buffer,
    with_function,
    with_functions,
    with_instruction,
    with_instructions,
    with_only_parameters,
)
from fuzz.triage.problem import Problem, numbered
from generators.kernel import MOST_ALIGNMENT
from generators.numbers import UNWRITTEN
from oracles.judge import judge
from oracles.reference.trace import Sample, trace
from oracles.symptom import Kind
from warpsmith.backends.targets import GENERIC
from warpsmith.case import Case
from warpsmith.errors import InvalidIR
from warpsmith.ir import edit
from warpsmith.ir.layout import round_up
from warpsmith.ir.model import TERMINATORS, Constant, Filler, Function, Instruction, Local, Symbol, Value
from warpsmith.ir.types import I8, I32, I64, PTR, UNMODELLED, VOID, PointerType, Type

_NEARBY = 3


def _storable(function: Function) -> list[Instruction]:
    """Those that give data, and that a store can follow directly."""
    return [one for one in function.instructions() if one.name and one.op != "phi" and is_data(one.type)]


def _alignment(problem: Problem, type_: Type) -> int:
    return min(problem.layout.align(type_), MOST_ALIGNMENT)


def return_first_wrong_value(problem: Problem) -> None:
    """Stores every value of the kernel in a run of its own, and then ends the kernel at the first wrong one."""
    case = problem.case
    if problem.result.kind is not Kind.WRONG_BYTES or case.launch.threads > 1 or case.target.is_shader:
        return
    slots, end = {}, 0
    for instruction in _storable(case.entry):
        slots[instruction.serial] = end
        end = round_up(end + problem.layout.size(instruction.type), 16)
    probe, out = with_buffer(case, I8, bytes(end), writable=True)

    def stored(instruction: Instruction) -> list[Instruction]:
        if instruction.serial not in slots:
            return [instruction]
        offset = Constant(I64, slots[instruction.serial])
        slot = Instruction("getelementptr", out.type, (out, offset), f"slot.{instruction.serial}", subject=I8)
        return [instruction, slot, Instruction("store", VOID, (instruction.result, slot.result), align=1)]

    try:
        result = judge(problem.tools, with_instructions(probe, stored))
    except InvalidIR:
        return
    if not result.actual or not (expected := result.expected[-1]) or not (actual := result.actual[-1]):
        return
    wrong = expected.differs_from(actual)
    suspects = [
        one for one in _storable(case.entry) if wrong[slots[one.serial] :][: problem.layout.size(one.type)].any()
    ]
    for instruction in suspects[:_NEARBY]:
        if problem.attempt_tidied(_ending_with(problem, instruction.serial, instruction.result, keep=True)):
            problem.case = numbered(problem.case)
            return


def return_any_value(problem: Problem) -> None:
    """Ends the kernel at each value in turn.

    This finds what `return_first_wrong_value` misses: its stores give every value a second use, and many folds need
    a value to have only one.
    """
    case = problem.case
    if problem.result.kind is not Kind.WRONG_BYTES or case.launch.threads > 1 or case.target.is_shader:
        return
    for instruction in _storable(case.entry):
        if problem.attempt_tidied(_ending_with(problem, instruction.serial, instruction.result, keep=True)):
            return


def _ending_with(problem: Problem, serial: int, value: Value, keep: bool) -> Case:
    """The kernel stores `value` and returns, after the instruction at `serial` or in its place."""
    case, out = with_buffer(
        problem.case, value.type, bytes([UNWRITTEN]) * problem.layout.size(value.type), writable=True
    )
    store = Instruction("store", VOID, (value, out), align=_alignment(problem, value.type), serial=serial)
    if not keep:
        return with_instruction(case, store)
    blocks = []
    for block in case.entry.blocks:
        at = next((at for at, instruction in enumerate(block.instructions) if instruction.serial == serial), None)
        ending = (store, Instruction("ret"))
        blocks.append(block if at is None else replace(block, instructions=block.instructions[: at + 1] + ending))
    return with_function(case, edit.with_consistent_phis(replace(case.entry, blocks=tuple(blocks))))


def store_an_operand_instead(problem: Problem) -> None:
    """Moves the observation up the chain of instructions that computes a stored value."""
    for serial in [one.serial for one in problem.case.entry.instructions() if one.op == "store"]:
        while True:
            instructions = list(problem.case.entry.instructions())
            stored = next((one.operands[0] for one in instructions if one.serial == serial), None)
            source = next((one for one in instructions if one.name and one.result == stored), None)
            operands = source.operands if source and source.op != "phi" else ()
            usable = [one for one in operands if isinstance(one, Local) and is_data(one.type)]
            if not any(problem.attempt_tidied(_ending_with(problem, serial, one, keep=False)) for one in usable):
                break


def store_an_argument_instead(problem: Problem) -> None:
    """For a call that only keeps a value alive. Inlining it would let the compiler drop that value."""
    for call in [one for one in problem.case.entry.instructions() if one.op == "call" and not one.name]:
        usable = [one for one in call.operands[1:] if isinstance(one, Local) and is_data(one.type)]
        for argument in usable:
            if problem.attempt_tidied(_ending_with(problem, call.serial, argument, keep=False)):
                break


def delete_instructions(problem: Problem) -> None:
    """Those whose result, if they have one, nothing uses."""

    def without(serials: Sequence[int]) -> bool:
        case = with_instructions(problem.case, lambda one: [] if one.serial in serials else [one])
        return problem.attempt_tidied(case)

    problem.attempt(with_functions(problem.case, edit.without_dead_code))
    unused = []
    for function in problem.case.module.functions:
        used = edit.used_names(function)
        for instruction in function.instructions():
            ends_block = instruction.op in TERMINATORS or (instruction.labels and instruction.op != "phi")
            if not ends_block and instruction.name not in used:
                unused.append(instruction.serial)
    problem.sweep(unused, without)


def _samples(problem: Problem) -> dict[tuple[str, str], Sample]:
    return trace(problem.case, problem.tools.release) if problem.is_defined else {}


def replace_with_constants(problem: Problem) -> None:
    """Replaces a value with what the reference computed for it, or with zero if the reference never got there."""
    samples = _samples(problem)

    def constant(function: Function, instruction: Instruction) -> Value | None:
        sample = samples.get((function.name, instruction.name))
        if problem.case.target.is_shader and holds_address(instruction.type):  # A shader has no null.
            return None
        return sample.constant if sample else Filler(instruction.type, "zeroinitializer")

    def replaced(serials: Sequence[int]) -> bool:
        def change(function: Function) -> Function:
            chosen = [one for one in function.instructions() if one.serial in serials]
            return edit.substitute(function, {one.name: value for one in chosen if (value := constant(function, one))})

        return problem.attempt_tidied(with_functions(problem.case, change))

    sites = [(function, one) for function, one in located(problem.case) if one.name and one.type != UNMODELLED]
    problem.sweep([one.serial for function, one in sites if constant(function, one)], replaced)


def replace_with_arguments(problem: Problem) -> None:
    """A new parameter with what the reference computed, which a compiler cannot fold as it does a constant."""
    samples, kernel, spaces = _samples(problem), problem.case.kernel, (GENERIC, problem.case.target.global_space)

    def data(instruction: Instruction) -> bytes | None:
        sample = samples.get((kernel, instruction.name))
        if isinstance(instruction.type, PointerType):
            return (sample.data if sample else b"") if instruction.type.space in spaces else None
        if not is_data(instruction.type):
            return None
        return sample.data if sample else bytes(problem.layout.size(instruction.type))

    def replaced(serials: Sequence[int]) -> bool:
        case, values = problem.case, {}
        for instruction in case.entry.instructions():
            if instruction.serial in serials and (contents := data(instruction)) is not None:
                case, values[instruction.name] = with_argument(case, instruction.type, contents)
        return problem.attempt_tidied(
            without_unused_arguments(with_function(case, edit.substitute(case.entry, values)))
        )

    def replaced_by_load(instruction: Instruction, contents: bytes) -> bool:
        """For a type that cannot be a parameter without some other failure."""
        case, source = with_buffer(problem.case, instruction.type, contents, writable=False)
        align = _alignment(problem, instruction.type)
        load = Instruction(
            "load", instruction.type, (source,), instruction.name, align=align, serial=instruction.serial
        )
        return problem.attempt_tidied(with_instruction(case, load))

    if not problem.case.target.is_shader:
        for pointers in (True, False):
            sites = [one for one in problem.case.entry.instructions() if one.name and data(one) is not None]
            problem.sweep([one.serial for one in sites if isinstance(one.type, PointerType) == pointers], replaced)
    for instruction in reversed(_storable(problem.case.entry)):
        if contents := data(instruction):
            replaced_by_load(instruction, contents)


def replace_with_thread_id(problem: Problem) -> None:
    """A shader has no parameters, and its thread's id is the shortest value that a compiler cannot fold."""
    target = problem.case.target
    operands = Symbol(PTR, target.launch_thread_id), Constant(I32, 0)
    for one in list(problem.case.module.instructions()) if target.is_shader else ():
        if one.type == I32 and one.op == "load":
            call = Instruction("call", I32, operands, one.name, serial=one.serial)
            problem.attempt_tidied(with_instruction(problem.case, call))


def replace_with_one(problem: Problem) -> None:
    """In a shader, the value that an index had may make two handles the same one."""
    serials = [one.serial for one in problem.case.module.instructions() if one.type == I32]
    for serial in serials if problem.case.target.is_shader else ():
        for function, one in located_at(problem.case, serial):
            changed = edit.substitute(function, {one.name: Constant(I32, 1)})
            problem.attempt_tidied(with_function(problem.case, changed))


def without_unused_arguments(case: Case) -> Case:
    entry = case.entry
    used = edit.used_names(entry)
    if case.target.is_shader or any(instruction.op == "verbatim" for instruction in entry.instructions()):
        return case
    return with_only_parameters(case, [at for at, parameter in enumerate(entry.parameters) if parameter.name in used])


def _earlier_values(function: Function, instruction: Instruction) -> list[Value]:
    """Of the instruction's type: its operands, then a few values that were just stored or computed, or parameters."""
    operands = instruction.operands[1:] if instruction.op == "call" else instruction.operands
    own = [one for one in operands if one.type == instruction.type and one != instruction.result]
    block = next(block for block in function.blocks if instruction in block.instructions)
    before = block.instructions[: block.instructions.index(instruction)][::-1]
    nearby = [one.operands[0] if one.op == "store" else one.result for one in before if one.name or one.op == "store"]
    nearby += [parameter.value for parameter in function.parameters]
    return list(dict.fromkeys(own + [one for one in nearby if one.type == instruction.type][:_NEARBY]))


def replace_with_earlier_values(problem: Problem) -> None:
    for serial in reversed([one.serial for one in problem.case.module.instructions() if one.name]):
        for function, instruction in located_at(problem.case, serial):
            for value in _earlier_values(function, instruction):
                candidate = with_function(problem.case, edit.substitute(function, {instruction.name: value}))
                surely_valid = instruction.op != "phi" or not isinstance(value, Local)  # An arm may not dominate.
                if problem.attempt_tidied(candidate, surely_valid):
                    break
