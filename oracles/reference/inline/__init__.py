"""Inline assembly in the reference. Only here does the reference share semantics with the PTX emulator."""

from __future__ import annotations

from oracles.ptx.collectives import patience
from oracles.reference.inline.interpreter import Interpreter as Interpreter
from oracles.reference.inline.intrinsics import as_assembly
from oracles.reference.inline.statements import assembly_of as assembly_of
from oracles.reference.inline.statements import statement_of
from oracles.reference.stops import Indeterminate
from warpsmith.ir.model import Instruction, Module


def forms_in(call: Instruction) -> list[str]:
    """The PTX instructions of an `asm` call, or of an intrinsic that stands for one, as far as they can be read."""
    if not (assembly := assembly_of(call) or as_assembly(call)):
        return []
    try:
        return [one.form for one in statement_of(assembly, call).body.instructions]
    except Indeterminate:
        return []


def patience_of(call: Instruction) -> int:
    """How long lanes wait for others before a call, on the scale of `threads.PATIENCE`."""
    return max(map(patience, forms_in(call)), default=0)


def has_effects(call: Instruction) -> bool:
    """Whether it does more than compute its results from its operands."""
    reaching = ("ld", "st", "atom", "red", "cp.", "fence", "membar", "addc", "subc", "madc")
    return any(form.startswith(reaching) or ".cc." in form or patience(form) for form in forms_in(call))


def may_store(instruction: Instruction) -> bool:
    return any(
        form.startswith(("st.", "stmatrix", "atom.", "red.", "cp.async.ca", "cp.async.cg"))
        for form in forms_in(instruction)
    )


def shares_semantics(module: Module) -> bool:
    """Whether it has inline PTX or matrix instructions, on which the reference takes the emulator's word."""
    return any(
        assembly_of(instruction) or form.startswith(("mma", "ldmatrix", "stmatrix", "movmatrix", "redux"))
        for instruction in module.instructions()
        for form in forms_in(instruction)
    )
