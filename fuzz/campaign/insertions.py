"""Adds code to a kernel: an intrinsic from LLVM's table, a uniform load, a reflection or inline assembly."""

from __future__ import annotations

import random
from dataclasses import replace

from fuzz.campaign.intrinsics import Intrinsics, call_of
from fuzz.campaign.snippets import Snippet
from fuzz.triage.cases import with_argument, with_function
from generators.builder import is_number
from generators.families.nvvm import load_intrinsic
from generators.numbers import expression
from generators.tuning import TUNING
from warpsmith.backends.targets import NVPTX, Target
from warpsmith.case import Case
from warpsmith.ir import edit
from warpsmith.ir.model import Constant, Instruction, Local, Symbol, Value, Variable, Verbatim
from warpsmith.ir.resources import name_variable
from warpsmith.ir.types import (
    DOUBLE,
    FLOAT,
    HALF,
    I1,
    I8,
    I16,
    I32,
    I64,
    PTR,
    VectorType,
    pointer,
    width,
)

_MOST_INSERTED = 6
_UNIFORM_SHARE, _UNIFORM_BYTES = 0.1, 16


def _through_assembly(code: Snippet, value: Value, target: Target, source: random.Random) -> Value:
    """A move, with one of the target's constraints."""
    if not (moves := TUNING[target].inline_moves):
        return value
    type_, text = source.choice(moves)
    return code.emit("call", type_, Verbatim(PTR, text), code.bits_as(value, type_))


def _name_asked(name: str, target: Target) -> Variable:
    return replace(name_variable(name), name=f"asked{name}", space=target.constant_space)


def _by_query(code: Snippet, value: Value, name: Variable, source: random.Random) -> Value:
    """As libdevice chooses its code."""
    text = expression("addrspacecast", PTR, name.address)
    answer = code.emit("call", I32, Symbol(PTR, source.choice(("__nvvm_reflect", "llvm.nvvm.reflect"))), text)
    is_above = code.emit("icmp", I1, answer, Constant(I32, source.choice((0, 800, 900))), predicate="ugt")
    return code.emit("select", value.type, is_above, value, code.bits_as(answer, value.type))


def _uniform_load(code: Snippet, address: Value, source: random.Random) -> Value:
    """For the types that PTX has `ldu` for."""
    element, count = source.choice((I8, I16, I32, I64, HALF, FLOAT, DOUBLE)), source.choice((1, 2, 4))
    type_ = VectorType(count, element) if 1 < count <= 8 * _UNIFORM_BYTES // width(element) else element
    name = load_intrinsic("ldu", type_, address)
    return code.emit("call", type_, Symbol(PTR, name), address, Constant(I32, _UNIFORM_BYTES))


def with_insertions(case: Case, intrinsics: Intrinsics, source: random.Random) -> Case:
    """The last stores are mostly of results, which nothing in the kernel depends on."""
    table = None
    if case.target is NVPTX and source.random() < _UNIFORM_SHARE:
        case, table = with_argument(case, pointer(NVPTX.global_space), source.randbytes(_UNIFORM_BYTES))
    entry = case.entry
    stores = [
        one
        for one in entry.blocks[-1].instructions
        if one.op == "store" and isinstance(one.operands[0], Local) and is_number(one.operands[0].type)
    ]
    chosen = source.sample(stores, min(len(stores), source.randint(1, _MOST_INSERTED)))
    code = Snippet(set(edit.local_names(entry)))
    queries = [_name_asked(name, case.target) for name in TUNING[case.target].queries]

    def extended(store: Instruction) -> list[Instruction]:
        if not any(store is one for one in chosen):
            return [store]
        value, address = store.operands
        earlier = [one.operands[0] for one in stores[: stores.index(store) + 1]]
        if table and source.random() < 0.5:
            result = _uniform_load(code, table, source)
        elif source.random() < 0.85 and (intrinsic := intrinsics.draw(case, source)):
            result = call_of(code, intrinsic, lambda type_: code.bits_as(source.choice(earlier), type_), source)
        elif queries and source.random() < 0.3:
            result = _by_query(code, value, source.choice(queries), source)
        else:
            result = _through_assembly(code, value, case.target, source)
        stored = code.bits_as(result, value.type)
        return [*code.take(), store._replace(operands=(stored, address))]

    names = {one.name for one in case.module.variables}
    variables = (*case.module.variables, *(one for one in queries if one.name not in names))
    case = replace(case, module=replace(case.module, variables=variables))
    return with_function(case, edit.map_instructions(entry, extended))
