"""Gives an output back to a repro that minimizing has left with none, so that a compiler with the fix is `ok` on it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from fuzz.triage.cases import with_argument, with_function
from fuzz.triage.problem import fails_alike
from oracles.reference import Stop, interpret
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.case import Case
from warpsmith.ir.model import Block, Constant, Instruction, Value
from warpsmith.ir.types import I32, VOID, FloatType, IntType, scalar


def _has_output(case: Case, release: int) -> bool | None:
    """None if the reference cannot run it."""
    try:
        expectation = interpret(case, release)
    except Stop:
        return None
    return expectation.written > expectation.unknown or bool(expectation.printed)


def _values(case: Case) -> Iterator[Value]:
    """The last number that the first block computes, and failing that a mark that the kernel ran."""
    results = (one.result for one in reversed(case.entry.blocks[0].instructions) if one.name)
    yield from [one for one in results if isinstance(scalar(one.type), IntType | FloatType)][:1]
    yield Constant(I32, 1)


def _storing(case: Case, value: Value, release: int) -> Case:
    layout = case.target.layout(release)
    case, out = with_argument(case, case.target.buffer_pointer, bytes(layout.store_size(value.type)))
    first, *others = case.entry.blocks
    store = Instruction("store", VOID, (value, out), align=layout.align(value.type))
    block = Block(first.label, (*first.instructions[:-1], store, first.instructions[-1]))
    return with_function(case, replace(case.entry, blocks=(block, *others)))


def with_output(tools: Toolchain, case: Case, result: Result) -> tuple[Case, Result]:
    """With one more store, if it needs one and still fails in the same way. A shader would need a whole binding."""
    is_suitable = not (case.target.is_shader or result.verdict is Verdict.HANG)
    for value in _values(case) if is_suitable and _has_output(case, tools.release) is False else ():
        larger = _storing(case, value, tools.release)
        if _has_output(larger, tools.release) and (same := fails_alike(tools, larger, result, None)):
            return larger, same
    return case, result
