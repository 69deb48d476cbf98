"""What a front end adds to a kernel to state a fact: an assertion that holds, or an assumption about a pointer."""

from __future__ import annotations

import random
from dataclasses import replace

from fuzz.campaign.snippets import Snippet
from fuzz.triage.cases import with_function
from generators.tuning import TUNING
from warpsmith.case import Case
from warpsmith.ir import edit
from warpsmith.ir.model import Block, Constant, Function, Instruction, Symbol, Value
from warpsmith.ir.types import I1, I32, PTR, VOID


def _call(name: str, *operands: Value) -> Instruction:
    return Instruction("call", VOID, (Symbol(PTR, name), *operands))


def with_assertion(case: Case, source: random.Random) -> Case:
    """At its end. The path that is never taken traps, calls what does not return, or is just unreachable."""
    entry, never = case.entry, Instruction("unreachable")
    *earlier, last = entry.blocks
    if last.instructions[-1].op != "ret":
        return case
    code = Snippet(set(edit.local_names(entry)))
    name = edit.unused_name({one.name for one in case.module.symbols}, "fail")
    failing = Function(name, VOID, (), (Block("", (_call("llvm.trap"), never)),), attributes=("noinline", "noreturn"))
    thread = code.emit("call", I32, Symbol(PTR, case.target.thread_id))
    holds = code.emit("icmp", I1, thread, Constant(I32, case.launch.block), predicate="ne")
    passed = Block(code.name(), last.instructions[-1:])
    failed = Block(code.name(), (*source.choice(((), (_call("llvm.trap"),), (_call(name),))), never))
    branch = Instruction("br", VOID, (holds,), labels=(passed.label, failed.label))
    checking = replace(last, instructions=(*last.instructions[:-1], *code.take(), branch))
    case = replace(case, module=replace(case.module, functions=(*case.module.functions, failing)))
    return with_function(case, replace(entry, blocks=(*earlier, checking, failed, passed)))


def with_assumption(case: Case, source: random.Random) -> Case:
    """That one generic address is in some space. The reference says whether it is."""
    entry, tests = case.entry, TUNING[case.target].space_tests
    accesses = [one for one in entry.instructions() if one.op in ("load", "store") and one.operands[-1].type == PTR]
    if not tests or not accesses:
        return case
    code, access = Snippet(set(edit.local_names(entry))), source.choice(accesses)
    code.append(_call("llvm.assume", code.emit("call", I1, Symbol(PTR, source.choice(tests)), access.operands[-1])))
    return with_function(
        case, edit.map_instructions(entry, lambda one: [*code.take(), one] if one is access else [one])
    )
