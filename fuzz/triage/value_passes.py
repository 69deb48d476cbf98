"""Passes that remove instructions, or put something simpler in the place of their values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from fuzz.triage.cases import (
    located,
    with_argument,
    with_buffer,
    with_function,
    with_functions,
    with_instruction,
    with_instructions,
    with_launch,
)
from fuzz.triage.problem import Problem, numbered
from oracles.judge import WRONG_BYTES, judge
from oracles.reference.trace import Sample, trace
from warpsmith.backends.targets import GENERIC
from warpsmith.case import Case, Launch
from warpsmith.errors import InvalidIR
from warpsmith.ir import edit
from warpsmith.ir.layout import round_up
from warpsmith.ir.model import TERMINATORS, Constant, Filler, Function, Instruction, Local, Value
from warpsmith.ir.types import I8, I32, I64, UNMODELLED, VOID, PointerType, Type, is_address, scalars_in

_MOST_THREADS_TRIED = 64
_NEARBY = 3


def _holds_address(type_: Type) -> bool:
    return any(map(is_address, scalars_in(type_)))


def _wrong_offsets(problem: Problem) -> list[tuple[int, int]]:
    """The first wrong byte of each buffer that has one, with the buffer's size."""
    pairs = zip(problem.result.expected, problem.result.actual, strict=False)
    wrong = [expected.differs_from(actual) for expected, actual in pairs if expected and actual]
    return [(int(marks.argmax()), len(marks)) for marks in wrong if marks.any()]


def keep_one_thread(problem: Problem) -> None:
    """Launches one thread and tells it that it is the one that failed; or at least launches fewer."""
    case, target, launch = problem.case, problem.case.target, problem.case.launch
    if launch.threads == 1:
        return
    likely = [offset * launch.threads // size for offset, size in _wrong_offsets(problem)]
    if target.is_shader:  # Its buffers have the threads' elements side by side.
        likely = [offset // size % launch.threads for offset, _ in _wrong_offsets(problem)[:1] for size in (4, 2, 8)]
    tries = (
        _MOST_THREADS_TRIED if problem.result.executor and not problem.result.signature.startswith(WRONG_BYTES) else 4
    )
    for thread in dict.fromkeys([*likely, *range(min(launch.threads, tries))]):
        block, index = divmod(thread, launch.block)
        registers = {target.thread_id: index, target.block_id: block, target.block_size: launch.block}
        registers[target.launch_thread_id] = thread

        def fixed(function: Function, registers: dict[str, int] = registers) -> Function:
            calls = [
                instruction
                for instruction in function.instructions()
                if instruction.callee and instruction.callee in registers
            ]
            return edit.substitute(
                function, {instruction.name: Constant(I32, registers[instruction.callee]) for instruction in calls}
            )

        if problem.attempt(with_launch(with_functions(case, fixed), Launch(shared=launch.shared))):
            return
    problem.attempt(replace(case, launch=replace(launch, grid=1)))
    for block in (1, 2, 4, 32):
        if block < launch.block and problem.attempt(
            with_launch(problem.case, replace(problem.case.launch, block=block))
        ):
            return


def return_first_wrong_value(problem: Problem) -> None:
    """Stores every value of the kernel in a run of its own, and then ends the kernel at the first wrong one."""
    case = problem.case
    if not problem.result.signature.startswith(WRONG_BYTES) or case.launch.threads > 1 or case.target.is_shader:
        return
    slots, end = {}, 0
    for instruction in case.entry.instructions():
        if instruction.name and instruction.op != "phi" and not _holds_address(instruction.type):
            slots[instruction.serial] = end
            end = round_up(end + problem.layout.size(instruction.type), 16)
    probe, out = with_buffer(case, I8, bytes(end), writable=True)

    def stored(instruction: Instruction) -> list[Instruction]:
        if instruction.serial not in slots:
            return [instruction]
        slot = Instruction(
            "getelementptr",
            out.type,
            (out, Constant(I64, slots[instruction.serial])),
            f"slot.{instruction.serial}",
            subject=I8,
        )
        return [instruction, slot, Instruction("store", VOID, (instruction.result, slot.result), align=1)]

    try:
        result = judge(problem.tools, with_instructions(probe, stored))
    except InvalidIR:
        return
    if not result.actual or not (expected := result.expected[-1]) or not (actual := result.actual[-1]):
        return
    wrong = expected.differs_from(actual)
    instructions = [instruction for instruction in case.entry.instructions() if instruction.serial in slots]
    for instruction in [
        instruction
        for instruction in instructions
        if wrong[slots[instruction.serial] :][: problem.layout.size(instruction.type)].any()
    ][:_NEARBY]:
        if problem.attempt_tidied(_ending_with(problem, instruction.serial, instruction.result, keep=True)):
            problem.case = numbered(problem.case)
            return


def return_any_value(problem: Problem) -> None:
    """Ends the kernel at each value in turn. Storing them all at once cures a fold that needs a single use."""
    case = problem.case
    if not problem.result.signature.startswith(WRONG_BYTES) or case.launch.threads > 1 or case.target.is_shader:
        return
    for instruction in case.entry.instructions():
        is_data = (
            instruction.name
            and instruction.op != "phi"
            and type(instruction.type) is not Type
            and not _holds_address(instruction.type)
        )
        if is_data and problem.attempt_tidied(_ending_with(problem, instruction.serial, instruction.result, keep=True)):
            return


def _ending_with(problem: Problem, serial: int, value: Value, keep: bool) -> Case:
    """The kernel stores `value` and returns, after the instruction at `serial` or in its place."""
    case, out = with_buffer(problem.case, value.type, b"\x5c" * problem.layout.size(value.type), writable=True)
    store = Instruction("store", VOID, (value, out), align=min(problem.layout.align(value.type), 256), serial=serial)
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
    for serial in [
        instruction.serial for instruction in problem.case.entry.instructions() if instruction.op == "store"
    ]:
        while True:
            instructions = list(problem.case.entry.instructions())
            store = next((instruction for instruction in instructions if instruction.serial == serial), None)
            source = next(
                (
                    instruction
                    for instruction in instructions
                    if store and instruction.name and instruction.result == store.operands[0]
                ),
                None,
            )
            operands = source.operands if source and source.op != "phi" else ()
            usable = [one for one in operands if isinstance(one, Local) and not _holds_address(one.type)]
            if not any(problem.attempt_tidied(_ending_with(problem, serial, one, keep=False)) for one in usable):
                break


def delete_instructions(problem: Problem) -> None:
    """Those whose result, if they have one, nothing uses."""

    def without(serials: Sequence[int]) -> bool:
        return problem.attempt_tidied(
            with_instructions(problem.case, lambda instruction: [instruction] * (instruction.serial not in serials))
        )

    problem.attempt(with_functions(problem.case, edit.without_dead_code))
    used = {function.name: edit.used_names(function) for function in problem.case.module.functions}
    sites = [
        (function, instruction)
        for function, instruction in located(problem.case)
        if not instruction.labels or instruction.op == "phi"
    ]
    problem.sweep(
        [
            instruction.serial
            for function, instruction in sites
            if instruction.op not in TERMINATORS and instruction.name not in used[function.name]
        ],
        without,
    )


def _samples(problem: Problem) -> dict[tuple[str, str], Sample]:
    return trace(problem.case, problem.tools.release) if problem.is_defined else {}


def replace_with_constants(problem: Problem) -> None:
    """What the reference computed; zero for what it never ran."""
    samples = _samples(problem)

    def constant(function: Function, instruction: Instruction) -> Value | None:
        sample = samples.get((function.name, instruction.name))
        if problem.case.target.is_shader and _holds_address(instruction.type):  # A shader has no null.
            return None
        return sample.constant if sample else Filler(instruction.type, "zeroinitializer")

    def replaced(serials: Sequence[int]) -> bool:
        def change(function: Function) -> Function:
            chosen = [instruction for instruction in function.instructions() if instruction.serial in serials]
            return edit.substitute(
                function,
                {instruction.name: value for instruction in chosen if (value := constant(function, instruction))},
            )

        return problem.attempt_tidied(with_functions(problem.case, change))

    sites = [
        (function, instruction)
        for function, instruction in located(problem.case)
        if instruction.name and instruction.type != UNMODELLED
    ]
    problem.sweep([instruction.serial for function, instruction in sites if constant(function, instruction)], replaced)


def replace_with_arguments(problem: Problem) -> None:
    """A new parameter with what the reference computed, which a compiler cannot fold as it does a constant."""
    samples, kernel, spaces = _samples(problem), problem.case.kernel, (GENERIC, problem.case.target.global_space)

    def data(instruction: Instruction) -> bytes | None:
        sample = samples.get((kernel, instruction.name))
        if isinstance(instruction.type, PointerType):
            return (sample.data if sample else b"") if instruction.type.space in spaces else None
        if type(instruction.type) is Type or _holds_address(
            instruction.type
        ):  # A token, or a type that is not modelled.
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
        load = Instruction(
            "load",
            instruction.type,
            (source,),
            instruction.name,
            align=min(problem.layout.align(instruction.type), 256),
            serial=instruction.serial,
        )
        return problem.attempt_tidied(with_instruction(case, load))

    for wanted in () if problem.case.target.is_shader else (True, False):
        instructions = [
            instruction
            for instruction in problem.case.entry.instructions()
            if instruction.name and data(instruction) is not None
        ]
        problem.sweep(
            [instruction.serial for instruction in instructions if isinstance(instruction.type, PointerType) == wanted],
            replaced,
        )
    for instruction in reversed(list(problem.case.entry.instructions())):
        if (
            instruction.name
            and instruction.op != "phi"
            and not _holds_address(instruction.type)
            and (contents := data(instruction))
        ):
            replaced_by_load(instruction, contents)


def without_unused_arguments(case: Case) -> Case:
    entry = case.entry
    used = edit.used_names(entry)
    if case.target.is_shader or any(instruction.op == "verbatim" for instruction in entry.instructions()):
        return case
    kept = [at for at, parameter in enumerate(entry.parameters) if parameter.name in used]
    case = with_function(case, replace(entry, parameters=tuple(entry.parameters[at] for at in kept)))
    return replace(case, arguments=tuple(case.arguments[at] for at in kept))


def replace_with_earlier_values(problem: Problem) -> None:
    """An operand, a value that was just stored or computed, or a parameter."""
    for _, original in reversed(located(problem.case)):
        for function, instruction in [
            pair for pair in located(problem.case) if pair[1].serial == original.serial and original.name
        ]:
            block = next(block for block in function.blocks if instruction in block.instructions)
            before = block.instructions[: block.instructions.index(instruction)][::-1]
            nearby = [
                one.operands[0] if one.op == "store" else one.result for one in before if one.name or one.op == "store"
            ]
            nearby += [parameter.value for parameter in function.parameters]
            own = [
                one
                for one in instruction.operands[instruction.op == "call" :]
                if one.type == instruction.type and one != instruction.result
            ]
            for value in dict.fromkeys(own + [one for one in nearby if one.type == instruction.type][:_NEARBY]):
                candidate = with_function(problem.case, edit.substitute(function, {instruction.name: value}))
                if problem.attempt_tidied(
                    candidate, surely_valid=instruction.op != "phi" or not isinstance(value, Local)
                ):
                    break
