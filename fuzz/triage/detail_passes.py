"""Passes over what is left when the instructions are few: options, flags, attributes, inputs and names."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from fuzz.triage.cases import is_sized, with_functions, with_instructions
from fuzz.triage.problem import OPTIONS, Problem
from oracles.comparison import job_of
from oracles.executor import Doubt
from oracles.reference import interpret
from oracles.refinement import changed_case
from oracles.symptom import Kind
from warpsmith.backends.targets import DXIL, Codegen
from warpsmith.case import Case
from warpsmith.errors import InvalidIR
from warpsmith.ir import edit
from warpsmith.ir.constant_buffers import listed_in, without_buffer
from warpsmith.ir.debug_info import has_debug_info, with_debug_nodes, without_debug_info
from warpsmith.ir.literals import spell_name
from warpsmith.ir.model import KERNEL_CONVENTIONS, Attributes, CallAttributes, Constant, Function, Instruction, Symbol
from warpsmith.ir.parser import parse_module
from warpsmith.ir.printer import print_module
from warpsmith.ir.references import only_what_is_used
from warpsmith.ir.resources import Binding, Slot, binding_of, makes_handle
from warpsmith.ir.types import I32, PTR

_ZEROED_PIECES = 8


def default_options(problem: Problem) -> None:
    default = Codegen(problem.case.target.default_arch)
    if problem.attempt(replace(problem.case, codegen=default)):
        return
    for name in OPTIONS:
        codegen = replace(problem.case.codegen, **{name: getattr(default, name)})
        problem.attempt(replace(problem.case, codegen=codegen))


def apply_pipeline(problem: Problem) -> None:
    """If the passes only set the backend up to fail, their output fails without them."""
    case = problem.case
    if case.codegen.passes and (optimized := changed_case(case, problem.result.optimized)):
        problem.attempt(replace(optimized, codegen=replace(case.codegen, passes="")), False, any_size=True)


def drop_flags(problem: Problem) -> None:
    def without(sites: Sequence[tuple[int, str]]) -> bool:
        def change(instruction: Instruction) -> list[Instruction]:
            dropped = {word for serial, word in sites if serial == instruction.serial}
            flags = tuple(word for word in instruction.flags if word not in dropped)
            metadata = tuple(word for word in instruction.metadata if word not in dropped)
            ordering = "" if "atomic" in dropped else instruction.ordering
            return [instruction._replace(flags=flags, metadata=metadata, ordering=ordering)]

        return problem.attempt(with_instructions(problem.case, change))

    instructions = problem.case.module.instructions()
    problem.sweep([(one.serial, word) for one in instructions for word in one.flags + one.metadata], without)


def natural_alignments(problem: Problem) -> None:
    """So that an alignment that stays unusual is one that the failure needs."""
    natural = {}
    for access in problem.case.module.instructions():
        if access.op in ("load", "store") and access.align:
            type_ = access.operands[0].type if access.op == "store" else access.type
            if is_sized(type_) and access.align != problem.layout.align(type_):
                natural[access.serial] = problem.layout.align(type_)

    def aligned(serials: Sequence[int]) -> bool:
        def change(access: Instruction) -> list[Instruction]:
            return [access._replace(align=natural[access.serial]) if access.serial in serials else access]

        return problem.attempt(with_instructions(problem.case, change), any_size=True)

    problem.sweep(list(natural), aligned)


def _with_attributes(case: Case, change: Callable[[Attributes], Attributes]) -> Case:
    def call(instruction: Instruction) -> list[Instruction]:
        result, arguments, function = instruction.attributes
        attributes = CallAttributes(change(result), tuple(map(change, arguments)), change(function))
        return [instruction._replace(attributes=attributes)]

    def changed(function: Function) -> Function:
        return replace(
            edit.map_instructions(function, call),
            prefix=change(function.prefix),
            attributes=change(function.attributes),
            annotations=change(function.annotations),
            parameters=tuple(replace(one, attributes=change(one.attributes)) for one in function.parameters),
        )

    module = case.module
    variables = tuple(replace(one, prefix=change(one.prefix), suffix=change(one.suffix)) for one in module.variables)
    return replace(case, module=replace(module, functions=tuple(map(changed, module.functions)), variables=variables))


def drop_attributes(problem: Problem) -> None:
    """Drops each attribute everywhere at once, since a call and its callee must agree."""
    found: list[str] = []

    def collect(attributes: Attributes) -> Attributes:
        found.extend(attributes)
        return attributes

    def without(dropped: Sequence[str]) -> bool:
        return problem.attempt(
            _with_attributes(problem.case, lambda words: tuple(word for word in words if word not in dropped)), False
        )

    _with_attributes(problem.case, collect)
    kept = ("internal", "private") if problem.case.target.is_shader else ()  # A shader exports only its entry point.
    needed = (*kept, *KERNEL_CONVENTIONS, "byval(", "extern", '!"kernel"', '"hlsl.')
    problem.sweep([word for word in dict.fromkeys(found) if not word.startswith(needed)], without)
    module = problem.case.module
    # The printer declares intrinsics itself, without attributes.
    functions = tuple(one for one in module.functions if not one.name.startswith("llvm."))
    problem.attempt(replace(problem.case, module=replace(module, functions=functions, others=())), False)


def plainest_debug_info(problem: Problem) -> None:
    """None; or else the least of its kind, which describes only the symbols that are left."""
    case = problem.case
    if has_debug_info(case.module):
        bare = only_what_is_used(without_debug_info(case.module), case.kernel)
        bare = replace(bare, others=tuple(one for one in bare.others if one[0][0] != "!"))
        modules = (bare, *(with_debug_nodes(bare, kind) for kind in ("LineTablesOnly", "FullDebug")))
        any(problem.attempt(replace(case, module=module), False) for module in modules)


def drop_constant_buffers(problem: Problem) -> None:
    """Metadata keeps their variables alive, and a backend expects the store of each one's handle."""
    for node, (holder, *_) in [pair for pair in listed_in(problem.case.module).items() if pair[1]]:
        case = replace(problem.case, module=without_buffer(problem.case.module, node))
        problem.attempt_tidied(_without_stores_to(case, Symbol(PTR, holder)))


def _without_stores_to(case: Case, address: Symbol) -> Case:
    return with_instructions(case, lambda one: [] if one.op == "store" and one.operands[1] == address else [one])


def usual_shader_model(problem: Problem) -> None:
    case = problem.case
    if case.target is DXIL and case.triple != DXIL.triple:
        problem.attempt(replace(case, module=replace(case.module, triple="")), any_size=True)


def simplify_bindings(problem: Problem) -> None:
    """Puts single buffers in the place of arrays of them, and numbers the bindings from zero."""
    case = problem.case
    old, given = {}, dict(zip(case.slots, case.arguments, strict=False))
    for instruction in filter(makes_handle, case.module.instructions()):
        if not (binding := binding_of(instruction)) or not isinstance(index := instruction.operands[4], Constant):
            return
        old[instruction.serial] = Slot(binding, index.bits)
    new = {slot: Slot(Binding(0, number, slot.binding.kind)) for number, slot in enumerate(dict.fromkeys(old.values()))}

    def renumbered(instruction: Instruction) -> list[Instruction]:
        if instruction.serial not in old:
            return [instruction]
        numbers = (Constant(I32, number) for number in (*new[old[instruction.serial]].binding[:2], 1, 0))
        return [instruction._replace(operands=(instruction.operands[0], *numbers, *instruction.operands[5:]))]

    if new and len({slot.binding for slot in new}) == len(new):
        arguments = tuple(given.get(slot, b"") for slot in new)
        problem.attempt(
            replace(with_instructions(case, renumbered), slots=tuple(new.values()), arguments=arguments), any_size=True
        )


def _gives_junk(problem: Problem) -> bool:
    """Whether the wrong bytes come from uninitialized memory or registers.

    On hardware those mostly hold zero. If the inputs were zeroed, the right result might be zero too, and the repro
    would pass there.
    """
    case, result = problem.case, problem.result
    model = problem.tools.roster.witness(case.target)
    if result.kind is not Kind.WRONG_BYTES or model is None or result.executor != model.name or result.ir_stage:
        return False
    job = job_of(case, result.artifact, interpret(case, problem.tools.release), problem.tools.release)
    pairs = zip(result.expected, model.run(replace(job, doubt=Doubt.EVERYTHING)).buffers, strict=False)
    return not any(expected.differs_from(sure).any() for expected, sure in pairs if expected and sure)


def shrink_inputs(problem: Problem) -> None:
    """Cuts each buffer to the shortest length that still fails, and zeroes what it can of each argument."""
    may_zero = not _gives_junk(problem)
    if may_zero:
        problem.attempt(replace(problem.case, arguments=tuple(bytes(len(data)) for data in problem.case.arguments)))
    for at, parameter in enumerate(problem.case.parameters):
        data = problem.case.arguments[at]
        sizes = [size for power in range(len(data).bit_length()) for size in (1 << power, 3 << power >> 1)]
        if parameter.is_buffer:
            for size in dict.fromkeys([0, *sizes]):
                if size < len(data) and _attempt_argument(problem, at, data[:size]):
                    break
        if may_zero:
            _zero_pieces(problem, at)


def _attempt_argument(problem: Problem, at: int, data: bytes) -> bool:
    arguments = problem.case.arguments
    return problem.attempt(replace(problem.case, arguments=(*arguments[:at], data, *arguments[at + 1 :])))


def _zero_pieces(problem: Problem, at: int) -> None:
    size = len(problem.case.arguments[at])
    piece = max(1, math.ceil(size / _ZEROED_PIECES))

    def zeroed(offsets: Sequence[int]) -> bool:
        data = bytearray(problem.case.arguments[at])
        for offset in offsets:
            data[offset : offset + piece] = bytes(min(piece, size - offset))
        return _attempt_argument(problem, at, bytes(data))

    problem.sweep(range(0, size, piece), zeroed)


def _well_named(function: Function) -> Function:
    """Values are named for their opcodes, and parameters for their use."""
    stored = {instruction.operands[1] for instruction in function.instructions() if instruction.op == "store"}
    taken: set[str] = set()
    names = {}
    for one in function.parameters:
        stem = "out" if one.value in stored else "in" if one.is_buffer else "arg"
        names[one.name] = edit.unused_name(taken, "byval" if one.byval else stem)
    for block in function.blocks:
        names[block.label] = edit.unused_name(taken, "bb" if block is not function.blocks[0] else "entry")
    for instruction in function.instructions():
        intrinsic = re.match(r"llvm\.(?:(?:nvvm|amdgcn|dx|spv)\.(?:resource\.)?)?([^.]+)", instruction.callee)
        stem = intrinsic[1].replace("frombinding", "") if intrinsic else instruction.op
        stem = stem.replace("getelementptr", "gep")
        names[instruction.name] = edit.unused_name(taken, stem) if instruction.name else ""
    return edit.rename(function, names)


def name_what_is_left(problem: Problem) -> None:
    if all(instruction.op != "verbatim" for instruction in problem.case.module.instructions()):
        problem.attempt(with_functions(problem.case, _well_named), surely_valid=False, any_size=True)
    module = problem.case.module
    text = print_module(module)
    functions = [one.name for one in module.functions if one.blocks and one.name != problem.case.kernel]
    variables = [one.name for one in module.variables if not one.name.startswith("llvm.")]
    for stem, names in (("f", functions), ("g", variables)):
        for serial, name in enumerate(names):
            text = re.sub(rf"@{re.escape(spell_name(name))}(?![-\w$.])", f"@\0{stem}{serial or ''}", text)
    with suppress(InvalidIR):  # A name that is taken.
        named = replace(problem.case, module=parse_module(text.replace("\0", "")))
        problem.attempt(named.whole(), surely_valid=False, any_size=True)
