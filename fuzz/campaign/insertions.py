"""Adds code to a kernel: an intrinsic from LLVM's table, inline assembly, or a load of boundary values."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from fuzz.campaign.mutations import is_arithmetic
from generators import numbers
from generators.builder import is_number
from generators.intrinsics import Intrinsic, intrinsics_of
from generators.tuning import TUNING
from oracles.building import compile_case
from oracles.reference.semantics import INTRINSICS, intrinsic_name
from oracles.toolchain import Toolchain
from oracles.verdict import Verdict
from warpsmith.backends.targets import Codegen, Target
from warpsmith.case import Case, Launch
from warpsmith.ir import edit
from warpsmith.ir.model import Block, Constant, Function, Instruction, Local, Module, Parameter, Symbol, Value, Verbatim
from warpsmith.ir.types import I32, PTR, VOID, Type, integer, length, width

_MOST_INSERTED, _MOST_EDGE_OPERANDS = 6, 3


@cache
def _modelled(target: Target) -> dict[str, Intrinsic]:
    return {one.name: one for one in intrinsics_of(target) if intrinsic_name(one.name) in INTRINSICS}


class _Code:
    def __init__(self, names: Iterator[str]) -> None:
        self.instructions: list[Instruction] = []
        self._names = names

    def emit(self, op: str, type_: Type, *operands: Value, **details: Any) -> Value:
        self.instructions.append(Instruction(op, type_, operands, next(self._names), **details))
        return self.instructions[-1].result

    def bits_as(self, value: Value, type_: Type) -> Value:
        """As many of its low bits as fit."""
        own, wanted = (integer(length(one) * width(one)) for one in (value.type, type_))
        for op, step in (("bitcast", own), ("trunc" if wanted.bits < own.bits else "zext", wanted), ("bitcast", type_)):
            value = value if value.type == step or value.type == type_ else self.emit(op, step, value)
        return value

    def call(self, intrinsic: Intrinsic, values: Callable[[Type], Value], source: random.Random) -> Value:
        operands = [
            Constant(type_, source.choice(constants)) if constants else values(type_)
            for type_, constants in intrinsic.operands
        ]
        return self.emit("call", intrinsic.result, Symbol(PTR, intrinsic.name), *operands)


class Intrinsics:
    """Learns which processors have each. LLVM crashes on one that a processor lacks, and does not call that a bug."""

    def __init__(self, tools: Toolchain) -> None:
        self._tools = tools
        self._has: dict[tuple[str, Codegen], bool] = {}

    def _key(self, name: str, case: Case) -> tuple[str, Codegen]:
        return name, Codegen(case.codegen.arch, case.codegen.ptx)

    def draw(self, case: Case, source: random.Random) -> Intrinsic | None:
        options = list(_modelled(case.target).values())
        drawn = (source.choice(options) for _ in range(_MOST_INSERTED if options else 0))
        return next((one for one in drawn if self._has.get(self._key(one.name, case), True)), None)

    def are_all_there(self, case: Case) -> bool:
        """Whether each one that it calls compiles alone. That costs a compile, so it is asked only after a failure."""
        known = _modelled(case.target)
        keys = {self._key(one.callee, case) for one in case.module.instructions() if one.callee in known}
        for name, codegen in keys - set(self._has):
            alone = _probe(known[name], case.target, codegen)
            self._has[name, codegen] = compile_case(self._tools, alone).verdict is Verdict.OK
        return all(self._has[key] for key in keys)


def _probe(intrinsic: Intrinsic, target: Target, codegen: Codegen) -> Case:
    code, buffer = _Code(f"v{at}" for at in itertools.count()), Parameter(target.buffer_pointer, "buffer")
    result = code.call(intrinsic, lambda type_: code.emit("load", type_, buffer.value), random.Random(0))
    end = Instruction("store", VOID, (result, buffer.value)), Instruction("ret")
    kernel = Function("k", VOID, (buffer,), (Block("entry", (*code.instructions, *end)),), (target.convention,))
    return Case(Module((kernel,)), kernel.name, Launch(), (b"",), codegen, target)


def _through_assembly(code: _Code, value: Value, target: Target, source: random.Random) -> Value:
    """A move, with one of the target's constraints."""
    if not (moves := TUNING[target].inline_moves):
        return value
    type_, text = source.choice(moves)
    return code.emit("call", type_, Verbatim(PTR, text), code.bits_as(value, type_))


def with_insertions(case: Case, intrinsics: Intrinsics, source: random.Random) -> Case:
    """The last stores are mostly of results, which nothing in the kernel depends on."""
    entry = case.entry
    stores = [
        one
        for one in entry.blocks[-1].instructions
        if one.op == "store" and isinstance(one.operands[0], Local) and is_number(one.operands[0].type)
    ]
    chosen = source.sample(stores, min(len(stores), source.randint(1, _MOST_INSERTED)))
    taken = set(edit.local_names(entry))
    names = (name for at in itertools.count() if (name := f"inserted{at}") not in taken)

    def extended(store: Instruction) -> list[Instruction]:
        if not any(store is one for one in chosen):
            return [store]
        code, (value, address) = _Code(names), store.operands
        earlier = [one.operands[0] for one in stores[: stores.index(store) + 1]]
        if source.random() < 0.85 and (intrinsic := intrinsics.draw(case, source)):
            result = code.call(intrinsic, lambda type_: code.bits_as(source.choice(earlier), type_), source)
        else:
            result = _through_assembly(code, value, case.target, source)
        stored = code.bits_as(result, value.type)
        return [*code.instructions, store._replace(operands=(stored, address))]

    changed = edit.map_instructions(entry, extended)
    return replace(case, module=edit.map_functions(case.module, lambda one: changed if one is entry else one))


def with_edge_operands(case: Case, release: int, source: random.Random) -> Case:
    """A few operands come from new buffers. One that was computed, or a constant, seldom lies at a boundary."""
    entry, target, rows = case.entry, case.target, case.launch.block_shape[0]
    layout, taken = target.layout(release), set(edit.local_names(entry))
    names = (name for at in itertools.count() if (name := f"edge{at}") not in taken)
    places = [(one, at) for one in entry.instructions() if is_arithmetic(one) for at in range(len(one.operands))]
    places = [(one, at) for one, at in places if isinstance(own := one.operands[at], Local) and is_number(own.type)]
    code, parameters, arguments, changed = _Code(names), list(entry.parameters), list(case.arguments), {}
    thread = code.emit("call", I32, Symbol(PTR, target.thread_id))
    for instruction, at in source.sample(places, min(len(places), source.randint(1, _MOST_EDGE_OPERANDS))):
        type_ = instruction.operands[at].type
        values = numbers.inputs(source.randbytes(8), type_, layout, rows)
        arguments.append(b"".join(row.tobytes().ljust(layout.size(type_), b"\0") for row in values))
        parameters.append(Parameter(target.buffer_pointer, next(names)))
        address = code.emit("getelementptr", target.buffer_pointer, parameters[-1].value, thread, subject=type_)
        changed[instruction.name, at] = code.emit("load", type_, address, align=layout.align(type_))
    first = entry.blocks[0].instructions[0]

    def rewired(one: Instruction) -> list[Instruction]:
        operands = tuple(changed.get((one.name, at), operand) for at, operand in enumerate(one.operands))
        return [*(code.instructions if one is first else ()), one._replace(operands=operands)]

    new = replace(edit.map_instructions(entry, rewired), parameters=tuple(parameters))
    module = edit.map_functions(case.module, lambda one: new if one is entry else one)
    return replace(case, module=module, arguments=tuple(arguments))
