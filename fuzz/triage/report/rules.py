"""The LangRef's rule for an operation, and an operation's name for people."""

from __future__ import annotations

import tomllib
from functools import cache
from importlib import resources
from typing import NamedTuple

from fuzz.queries.elements import operation
from warpsmith.ir.model import CASTS, Instruction, Verbatim
from warpsmith.ir.types import VOID

LANGREF = "https://llvm.org/docs/LangRef.html"
BYVAL, INITIALIZER, VECTOR_LAYOUT = "byval argument", "global initializer", "vector layout"
ALIGNMENT, ARGUMENTS = "access alignment", "argument passing"
ASSEMBLY = "inline assembly"


class Rule(NamedTuple):
    name: str
    text: str  # Markdown.
    link: str


@cache
def rules() -> dict[str, Rule]:
    table = tomllib.loads(resources.files(__package__).joinpath("rules.toml").read_text())
    return {name: Rule(name, entry["rule"], f"{LANGREF}#{entry['anchor']}") for name, entry in table.items()}


def is_assembly(instruction: Instruction) -> bool:
    return instruction.op == "call" and isinstance(instruction.operands[0], Verbatim)


def operation_of(instruction: Instruction) -> str:
    """An opcode, or an intrinsic without its types. It is the name of its rule, if the LangRef has one."""
    return ASSEMBLY if is_assembly(instruction) else operation(instruction)


def in_brief(instruction: Instruction) -> str:
    """An instruction without its operands, such as `icmp slt i1` or `llvm.bswap.v2i32`."""
    op, operands = instruction.op, instruction.operands
    if instruction.callee.startswith("llvm."):
        return instruction.callee
    if is_assembly(instruction):
        return "call asm"
    if op == "call":
        return f"call {instruction.type} ({', '.join(one.type.text for one in operands[1:])})"
    if op == "verbatim":
        return instruction.text.partition(" ")[0]
    if op in CASTS:
        types = f"{operands[0].type} to {instruction.type}"
    elif op in ("store", "icmp", "fcmp", "extractelement", "extractvalue", "switch"):
        types = operands[0].type.text
    else:
        types = "" if instruction.type == VOID else (instruction.subject or instruction.type).text
    atomic = "atomic" if instruction.ordering and op in ("load", "store") else ""
    volatile = "volatile" if "volatile" in instruction.flags else ""
    return " ".join(filter(None, (op, atomic, volatile, instruction.predicate, instruction.operation, types)))
