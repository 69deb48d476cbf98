"""Builds a recipe into a defined case: freely first, then repairing what the reference finds undefined."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from generators.builder import Builder, Feature
from generators.calling import compile_only
from generators.dice import Dice
from generators.families.control import only_if
from generators.intrinsics import Call
from generators.kernel import NAME, Kernel
from generators.mix import mix_for
from generators.numbers import Rows
from generators.palette import Palette
from generators.recipe import ENUMERATED, HEADER_BYTES, Profile, Recipe
from generators.shader import ShaderBuilder
from oracles.reference import Expectation, Stop, interpret
from oracles.reference.lanes import Array
from warpsmith.backends.targets import DXIL, Codegen
from warpsmith.case import Case
from warpsmith.ir import edit
from warpsmith.ir.constant_buffers import metadata_for
from warpsmith.ir.hlsl import foreign_instructions
from warpsmith.ir.model import SHADER_STAGE, SHADER_THREADS, Function, Instruction, Local, Module, Parameter
from warpsmith.ir.types import I1, I8, I32, VOID, ArrayType

Steer = Callable[[Case], Case]  # Changes a draft's code, and keeps its list of arguments.
_MOST_SINGLE_REPAIRS = 3  # Of an enumerated kernel. After that, its snippets are tried one by one.
_MOST_REPAIRS = 2  # Of any other. All its later records are then guarded, since each repair costs a whole run.
_MOST_LOANS = 3  # How often threads may borrow another's inputs before the code is changed instead.


@dataclass(frozen=True)
class Draft:
    """A case that is valid but may be undefined.

    Records are counted from 1. Each instruction has the one that made it in `record`.
    """

    recipe: Recipe
    case: Case
    rows: tuple[Rows, ...]  # The arguments, with one row for each thread if they have their own.
    features: Mapping[int, str]  # The feature that each record built.


class _Loan(NamedTuple):
    """Threads that are undefined in a record take the inputs of others."""

    record: int
    donors: Array


@dataclass(frozen=True)
class Generated:
    recipe: Recipe
    case: Case
    expectation: Expectation
    draft: Draft

    def with_codegen(self, codegen: Codegen) -> Generated:
        """For a variant, whose options are not the recipe's."""
        return replace(self, case=replace(self.case, codegen=codegen))


def draft(recipe: Recipe, profile: Profile, careful: Collection[int] = (), steer: Steer | None = None) -> Draft:
    """Builds a recipe. In a shader, a record is skipped if it makes an instruction that HLSL cannot express."""
    built = _build(recipe, profile, careful)
    while profile.target.is_shader and (
        foreign := {one.record for one in foreign_instructions(built.case.module, profile.target is DXIL)}
    ):
        # A later one may be foreign only for using the first one's value. Snippets do not use each other's.
        skipped = foreign if recipe.family == ENUMERATED else [min(foreign)]
        built = _build(reduce(_without_record, skipped, built.recipe), profile, careful)
    return replace(built, case=steer(built.case)) if steer else built


def _without_record(recipe: Recipe, record: int) -> Recipe:
    return replace(recipe, skipped=recipe.skipped | {record - 1})


def _build(recipe: Recipe, profile: Profile, careful: Collection[int]) -> Draft:
    palette, features, launch = mix_for(recipe, profile)
    kernel = Kernel(recipe, profile, palette, careful, launch)
    b = _builder(kernel, features)
    b.build(len(recipe.records))
    case, arguments = _finished(b)
    return Draft(recipe, case, tuple(arguments), kernel.used)


def case_of_calls(calls: Sequence[Call], profile: Profile, header: bytes = bytes(HEADER_BYTES)) -> Case:
    """A kernel that is only to be compiled. No thread reaches the calls, so it is defined whatever they do.

    The header chooses its options and its launch.
    """
    kernel = Kernel(Recipe(header, ()), profile, Palette(Dice(header), (), profile), ())
    b = _builder(kernel, ())
    with only_if(b, b.compare("ne", (b.fresh if b.target.is_shader else b.common)(I32, below=1), 0)):
        results = [part for call in calls for part in compile_only(b, call)]
        with only_if(b, b.fresh(I1)) if header[-1] % 2 else nullcontext():  # The compiler may move the calls there.
            for part in results:
                b.observe(part)
    return _finished(b)[0]


def _builder(kernel: Kernel, features: Sequence[Feature]) -> Builder:
    return ShaderBuilder(kernel, features) if kernel.target.is_shader else Builder(kernel, features)


def _finished(b: Builder) -> tuple[Case, list[Rows]]:
    kernel = b.kernel
    b.close_scope()
    b.record = 0
    b.emit("ret", VOID)
    entry, arguments = _shader_entry(b) if kernel.target.is_shader else _kernel_entry(b)
    shared = tuple(f"{key}={value}" for key, value in kernel.attributes.items())
    functions = tuple(
        replace(one, attributes=one.attributes + shared) if shared else one for one in (*kernel.functions, entry)
    )
    variables = (*kernel.variables, *(resource.name for resource in kernel.buffers.resources))
    module = Module(
        functions, variables, kernel.triple, others=(*kernel.others, *metadata_for(kernel.constant_buffers))
    )
    slots = tuple(sorted(kernel.buffers.contents()))
    data = tuple(map(_as_bytes, arguments))
    case = Case(module, NAME, kernel.launch, data, kernel.codegen, kernel.target, slots, kernel.skips_lowering)
    for change, source in kernel.dressings.items():
        case = change(case, kernel.profile, source)
    return case, arguments


def _kernel_entry(b: Builder) -> tuple[Function, list[Rows]]:
    kernel, type_ = b.kernel, b.target.buffer_pointer
    parameters, arguments = [], []
    for name, row in (("out", kernel.outputs), ("in", kernel.inputs)):
        if name in b.rows:
            parameters.append(Parameter(type_, name))
            arguments.append(row.data(kernel.launch.threads))
            if b.rows[name].name != name:
                operands = (Local(type_, name), b.thread())
                b.prologue.append(
                    Instruction("getelementptr", type_, operands, b.rows[name].name, subject=ArrayType(row.stride, I8))
                )
    if "same" in b.rows:  # With these promises, its loads can be scalar even after a store.
        parameters.append(Parameter(type_, "same", ("noalias", "readonly")))
        arguments.append(kernel.common.data(1))
    for parameter in b.parameters:
        data = kernel.arguments[parameter.name]
        padding = 0 if parameter.is_buffer else kernel.layout.size(parameter.byval or parameter.type) - data.shape[1]
        arguments.append(np.pad(data, ((0, 0), (0, padding))) if padding else data)
    parameters += b.parameters
    entry = Function(NAME, VOID, tuple(parameters), b.blocks(), (kernel.target.convention,), kernel.bounds)
    handles = ((at, kernel.handles[one.name]) for at, one in enumerate(parameters) if one.name in kernel.handles)
    return replace(
        entry, annotations=(*kernel.annotations, *(f'!"{kind}", i32 {at}' for at, kind in handles))
    ), arguments


def _shader_entry(b: Builder) -> tuple[Function, list[Rows]]:
    sizes = ",".join(map(str, b.kernel.launch.block_shape))
    attributes = (f'{SHADER_STAGE}="compute"', f'{SHADER_THREADS}="{sizes}"')
    contents = b.kernel.buffers.contents()
    return Function(NAME, VOID, (), b.blocks(), attributes=attributes), [contents[slot] for slot in sorted(contents)]


def _as_bytes(rows: Rows) -> bytes:
    """A kernel's argument is laid out thread by thread, and a shader's buffer column by column."""
    return (rows.swapaxes(0, 1) if rows.ndim == 3 else rows).tobytes()


def generate(recipe: Recipe, profile: Profile | None = None, steer: Steer | None = None) -> Generated:
    """The defined case for a recipe."""
    profile = profile or Profile()
    careful: set[int] = set()
    most_loans = 0 if recipe.family == ENUMERATED else _MOST_LOANS  # Other snippets need every thread's edge inputs.
    built, loans = draft(recipe, profile, steer=steer), list[_Loan]()
    while True:
        current = reduce(_with_loan, loans, built)
        try:
            expectation = interpret(current.case, profile.release, lenient=True, equal_stores=False)
        except Stop as stop:
            record = stop.instruction.record if stop.instruction else 0
            if len(loans) < most_loans and (donors := _donors(stop.lanes)) is not None:
                loans.append(_Loan(record, donors))
                continue
            if record and record not in careful:
                careful.add(record)
                if recipe.family == ENUMERATED and len(careful) == _MOST_SINGLE_REPAIRS:
                    careful |= _undefined_snippets(recipe, profile, steer, range(record + 1, len(recipe.records) + 1))
                    hopeless = _undefined_snippets(recipe, profile, steer, careful, careful)
                    recipe = reduce(_without_record, hopeless, recipe)
                elif recipe.family != ENUMERATED and len(careful) == _MOST_REPAIRS:
                    careful.update(range(record, len(recipe.records) + 1))
            else:  # Guarding did not help, or nothing in particular is to blame.
                recipe = _without_record(recipe, record or max(current.features))
            built = draft(recipe, profile, careful, steer)
            loans = [one for one in loans if one.record < record]  # The earlier records would ask for theirs again.
        else:
            case = without_flags(current.case, expectation.broken_flags)
            return Generated(current.recipe, case, expectation, current)


def _undefined_snippets(
    recipe: Recipe, profile: Profile, steer: Steer | None, records: Iterable[int], careful: Collection[int] = ()
) -> set[int]:
    """Those of the records that are undefined alone. A run of the whole kernel would show only the first."""
    everything, found = frozenset(range(len(recipe.records))), set()
    for record in (one for one in records if one - 1 not in recipe.skipped):
        alone = draft(replace(recipe, skipped=everything - {record - 1}), profile, careful, copy.copy(steer))
        try:
            interpret(alone.case, profile.release, lenient=True, equal_stores=False)
        except Stop:
            found.add(record)
    return found


def _donors(failing: Array | None) -> Array | None:
    """For each thread, whose inputs it is to have. None if too few threads pass."""
    if failing is None or np.count_nonzero(~failing) * 4 < len(failing):
        return None
    donors = np.arange(len(failing))
    donors[failing] = np.resize(donors[~failing], np.count_nonzero(failing))
    return donors


def _with_loan(current: Draft, loan: _Loan) -> Draft:
    rows = tuple(data[loan.donors] if len(data) == len(loan.donors) else data for data in current.rows)
    return replace(current, rows=rows, case=replace(current.case, arguments=tuple(map(_as_bytes, rows))))


def without_flags(case: Case, broken: Collection[tuple[str, str]]) -> Case:
    """Drops the flags of the instructions that `broken` names, each by its function and its result."""

    def repaired(function: Function) -> Function:
        return edit.map_instructions(
            function, lambda one: [one._replace(flags=()) if (function.name, one.name) in broken else one]
        )

    return replace(case, module=edit.map_functions(case.module, repaired)) if broken else case
