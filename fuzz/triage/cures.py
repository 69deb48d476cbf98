"""Replaces the instructions that a bug's queries match, and nothing else, to see whether a failure goes with them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fuzz.queries.elements import Index
from fuzz.queries.query import Site
from fuzz.queries.replacing import can_loosen, without
from fuzz.triage.bugs import Bug
from fuzz.triage.cases import is_data, numbering, with_buffer, with_function
from fuzz.triage.peers import judged_quickly
from fuzz.triage.problem import faults_of
from fuzz.triage.symptoms import SymptomClass
from generators.build import without_flags
from oracles.judge import build_all, judge
from oracles.reference import Expectation, Stop, interpret
from oracles.reference.trace import first_values
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.case import Case
from warpsmith.errors import InvalidIR
from warpsmith.ir import edit
from warpsmith.ir.layout import round_up
from warpsmith.ir.model import Block, Constant, Instruction, Value
from warpsmith.ir.types import I8, I32, ArrayType, Type, integer, is_aggregate

_MOST_STEPS = 5000  # Without a branch, a loop may never end.
_ROUNDS = 3
_SLOT_ALIGNMENT = 16


class Trial(NamedTuple):
    """A case without a bug's sites."""

    case: Case
    result: Result
    is_sound: bool  # Defined, and within its language. Only then does another failure of it matter.
    is_cured: bool


def without_bug(tools: Toolchain, bug: Bug, case: Case, result: Result) -> Trial | None:
    """The first replacement that cures the failure, or else the last one. None if none of them can tell."""
    trial = None
    for replaced in _replacements(tools, bug, case, result):
        changed, expectation = _with_expectation(replaced, tools.release)
        if not expectation and (result.verdict is Verdict.WRONG_CODE or result.ir_stage):
            continue
        try:
            if result.verdict is Verdict.HANG:
                again = judged_quickly(tools, changed)
            else:
                again = judge(tools, changed, expectation) if expectation else build_all(tools, [changed])[0]
        except InvalidIR:
            continue
        if result.verdict is Verdict.WRONG_CODE and not (again.verdict is Verdict.OK or again.verdict.is_finding):
            continue
        is_sound = expectation is not None and faults_of(changed) <= faults_of(case)
        trial = Trial(changed, again, is_sound, SymptomClass.of(again) != SymptomClass.of(result))
        if trial.is_cured:
            break
    return trial


def _with_expectation(case: Case, release: int) -> tuple[Case, Expectation | None]:
    """A flag that the new values break is dropped."""
    try:
        expectation = interpret(case, release, lenient=True, most_steps=_MOST_STEPS)
    except Stop:
        return case, None
    return without_flags(case, expectation.broken_flags), expectation


def _replacements(tools: Toolchain, bug: Bug, case: Case, result: Result) -> Iterator[Case]:
    """The least change first. In wrong code a value stays what it was, or a bug further on might hide with it."""
    last = case
    for thorough in (False, True):
        changed = case
        for _ in range(_ROUNDS):
            index = Index(changed, tools.release)
            counters = index.loop_control if result.verdict is Verdict.WRONG_CODE else set()
            if not (
                sites := list(
                    {one.element: one for one in bug.sites(index) if one.element.key not in counters}.values()
                )
            ):
                break
            kept = [site for site in sites if _can_look_up(changed, site) and (thorough or not can_loosen(site))]
            if result.verdict is Verdict.WRONG_CODE and kept:
                changed = _looked_up(changed, kept, tools.release)
            else:
                changed = without(changed, index.layout, sites, thorough)
        if changed.module not in (case.module, last.module):
            yield (last := changed)


def _can_look_up(case: Case, site: Site) -> bool:
    instruction = site.element.source
    has_numbers = not case.target.is_shader and (case.target.thread_id or case.launch.threads == 1)
    if not has_numbers or site.element.function != case.kernel or not isinstance(instruction, Instruction):
        return False
    return bool(instruction.name) and is_data(instruction.type)


def _looked_up(case: Case, sites: Sequence[Site], release: int) -> Case:
    """Each of these instructions becomes a load from a table, which has its first value in each thread."""
    layout = case.target.layout(release)
    types = {site.element.source.name: site.element.type for site in sites}
    values, offsets, stride = first_values(case, release, types), {}, 0
    for name, type_ in types.items():
        offsets[name], stride = stride, round_up(stride + 2 * layout.store_size(type_), _SLOT_ALIGNMENT)
    table = np.zeros((case.launch.threads, stride), np.uint8)
    for name, rows in values.items():
        table[:, offsets[name] : offsets[name] + rows.shape[1]] = rows
    case, buffer = with_buffer(case, I8, table.tobytes(), writable=False)
    taken = set(edit.local_names(case.entry))

    def emit(op: str, type_: Type, *operands: Value, subject: Type | None = None, align: int = 0) -> Instruction:
        return Instruction(op, type_, operands, edit.unused_name(taken, "table"), subject=subject, align=align)

    *counting, number = numbering(case, emit)
    row = emit("getelementptr", buffer.type, buffer, number.result, subject=ArrayType(stride, I8))

    def change(one: Instruction) -> list[Instruction]:
        if one.name not in types:
            return [one]
        slot = emit("getelementptr", buffer.type, row.result, Constant(I32, offsets[one.name]), subject=I8)
        # Loads of unusual or narrow types have bugs of their own, so a scalar or a vector is loaded as whole words.
        bits = 0 if is_aggregate(one.type) else layout.bits(one.type)
        loaded = integer(max(32, 1 << (bits - 1).bit_length())) if bits else one.type
        made = [slot, emit("load", loaded, slot.result, align=_SLOT_ALIGNMENT)]
        for op, type_ in (("trunc", integer(bits)), ("bitcast", one.type)) if bits else ():
            made += [emit(op, type_, made[-1].result)] if type_ != made[-1].type else []
        return [*made[:-1], made[-1]._replace(name=one.name)]

    entry = edit.map_instructions(case.entry, change)
    first = replace(entry.blocks[0], instructions=(*counting, number, row, *entry.blocks[0].instructions))
    return with_function(case, replace(entry, blocks=(first, *map(_with_phis_first, entry.blocks[1:]))))


def _with_phis_first(block: Block) -> Block:
    return replace(block, instructions=tuple(sorted(block.instructions, key=lambda one: one.op != "phi")))
