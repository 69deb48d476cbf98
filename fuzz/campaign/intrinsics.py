"""The intrinsics that mutants may call: those of LLVM's table that the reference models."""

from __future__ import annotations

import random
import re
from collections.abc import Callable
from functools import cache

from fuzz.campaign.snippets import Snippet
from generators.intrinsics import Intrinsic, intrinsics_of
from oracles.building import compile_case, validate_all
from oracles.reference.semantics import INTRINSICS, intrinsic_name
from oracles.toolchain import Toolchain
from oracles.verdict import Verdict
from warpsmith.backends.targets import Codegen, Target
from warpsmith.case import Case, Launch
from warpsmith.ir.model import Block, Constant, Function, Instruction, Module, Parameter, Symbol, Value
from warpsmith.ir.types import PTR, VOID, Type

_MOST_DRAWS = 6
# What ptxas says where LLVM does not check the processor.
_TOO_OLD = re.compile(r"requires (\.target|PTX ISA)|not supported on \.target")


@cache
def _modelled(target: Target) -> dict[str, Intrinsic]:
    return {one.name: one for one in intrinsics_of(target) if intrinsic_name(one.name) in INTRINSICS}


def call_of(code: Snippet, intrinsic: Intrinsic, values: Callable[[Type], Value], source: random.Random) -> Value:
    operands = [
        Constant(type_, source.choice(constants)) if constants else values(type_)
        for type_, constants in intrinsic.operands
    ]
    return code.emit("call", intrinsic.result, Symbol(PTR, intrinsic.name), *operands)


class Intrinsics:
    """Learns which processors have each. LLVM crashes on one that a processor lacks, and does not call that a bug."""

    def __init__(self, tools: Toolchain) -> None:
        self._tools = tools
        self._has: dict[tuple[str, Codegen], bool] = {}

    def _key(self, name: str, case: Case) -> tuple[str, Codegen]:
        return name, Codegen(case.codegen.arch, case.codegen.ptx)

    def draw(self, case: Case, source: random.Random) -> Intrinsic | None:
        options = list(_modelled(case.target).values())
        drawn = (source.choice(options) for _ in range(_MOST_DRAWS if options else 0))
        return next((one for one in drawn if self._has.get(self._key(one.name, case), True)), None)

    def are_all_there(self, case: Case) -> bool:
        """Each one that it calls is compiled alone, so this is asked only after a failure."""
        known = _modelled(case.target)
        keys = {self._key(one.callee, case) for one in case.module.instructions() if one.callee in known}
        for name, codegen in keys - set(self._has):
            self._has[name, codegen] = self._is_taken(_probe(known[name], case.target, codegen))
        return all(self._has[key] for key in keys)

    def _is_taken(self, probe: Case) -> bool:
        compiled = compile_case(self._tools, probe)
        if compiled.verdict is not Verdict.OK:
            return False
        (validated,) = validate_all(self._tools, [probe], [compiled])
        return not _TOO_OLD.search(validated.signature)


def _probe(intrinsic: Intrinsic, target: Target, codegen: Codegen) -> Case:
    code, buffer = Snippet(), Parameter(target.buffer_pointer, "buffer")
    result = call_of(code, intrinsic, lambda type_: code.emit("load", type_, buffer.value), random.Random(0))
    end = Instruction("store", VOID, (result, buffer.value)), Instruction("ret")
    kernel = Function("k", VOID, (buffer,), (Block("entry", (*code.take(), *end)),), (target.convention,))
    return Case(Module((kernel,)), kernel.name, Launch(), (b"",), codegen, target)
