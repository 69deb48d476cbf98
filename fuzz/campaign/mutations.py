"""Small changes to a user's module. Most keep it valid, and the compiler's verifier says which."""

from __future__ import annotations

import random
import re
from collections.abc import Callable

from generators import numbers
from generators.builder import PREDICATES, is_integer, is_real
from generators.dice import Dice
from generators.families import floats
from warpsmith.ir import edit
from warpsmith.ir.model import (
    FLOAT_BINARY,
    INTEGER_BINARY,
    Function,
    Instruction,
    Local,
    Module,
    Symbol,
    Value,
    Verbatim,
)
from warpsmith.ir.printer import print_module
from warpsmith.ir.types import PTR, IntType, Type, scalar

_ALIKE = (
    INTEGER_BINARY,
    FLOAT_BINARY,
    ("zext", "sext"),
    ("fptoui", "fptosi"),
    ("uitofp", "sitofp"),
    ("llvm.umin", "llvm.umax", "llvm.smin", "llvm.smax", "llvm.uadd.sat", "llvm.sadd.sat", "llvm.usub.sat"),
    ("llvm.fshl", "llvm.fshr"),
    ("llvm.ctlz", "llvm.cttz", "llvm.abs"),
    ("llvm.minnum", "llvm.maxnum", "llvm.minimum", "llvm.maximum", "llvm.copysign"),
    ("llvm.floor", "llvm.ceil", "llvm.trunc", "llvm.rint", "llvm.round", "llvm.fabs", "llvm.sqrt"),
)
_FLAGS = {
    **dict.fromkeys(("add", "sub", "mul", "shl"), ("nuw", "nsw")),
    **dict.fromkeys(("udiv", "sdiv", "lshr", "ashr"), ("exact",)),
    **dict.fromkeys(FLOAT_BINARY, ("nnan", "ninf", "nsz", "contract")),
    **dict.fromkeys(("load", "store"), ("volatile",)),
    "getelementptr": ("inbounds",),
}
_OF_A_TARGET = re.compile(r"llvm\.(nvvm|amdgcn|spv|dx)\.(?!read\.ptx\.sreg\.n?(tid|ctaid)|workitem\.id|thread\.id)")
_WIDTHS = (1, 4, 8, 8, 16, 16, 24, 32, 48, 64, 64, 128)
_FLOAT_SUFFIXES = {"half": "f16", "float": "f32", "double": "f64"}

Site = tuple[Function, Instruction, list[Value]]  # With the values that are surely available there.


def _needs_its_target(instruction: Instruction) -> bool:
    return instruction.op == "verbatim" or (
        instruction.op == "call"
        and (isinstance(instruction.operands[0], Verbatim) or _OF_A_TARGET.match(instruction.callee) is not None)
    )


def is_portable(module: Module) -> bool:
    """Whether it means the same on every architecture of its target."""
    return not any(map(_needs_its_target, module.instructions()))


def _is_number(type_: Type) -> bool:
    return is_integer(type_) or is_real(type_)


def _other_operation(site: Site, source: random.Random) -> list[Instruction]:
    instruction = site[1]
    if instruction.op in ("icmp", "fcmp"):
        return [
            instruction._replace(predicate=source.choice(PREDICATES if instruction.op == "icmp" else floats.PREDICATES))
        ]
    name = instruction.callee.rpartition(".")[0] or instruction.op
    other = source.choice(next((names for names in _ALIKE if name in names), [name]))
    if other == name:
        return [instruction]
    if instruction.op != "call":
        return [instruction._replace(op=other, flags=())]
    return [
        instruction._replace(operands=(Symbol(PTR, instruction.callee.replace(name, other)), *instruction.operands[1:]))
    ]


def _other_operand(site: Site, source: random.Random) -> list[Instruction]:
    _, instruction, available = site
    places = [at for at, operand in enumerate(instruction.operands) if _is_number(operand.type)]
    if not places or instruction.op in ("switch", "shufflevector", "alloca"):
        return [instruction]
    at = source.choice(places)
    type_ = instruction.operands[at].type
    options = [value for value in available if value.type == type_ and instruction.op != "phi"]
    value = source.choice([*options, numbers.constant(Dice(source.randbytes(16)), type_)])
    return [instruction._replace(operands=(*instruction.operands[:at], value, *instruction.operands[at + 1 :]))]


def _swapped_operands(site: Site, source: random.Random) -> list[Instruction]:
    instruction = site[1]
    if (
        len(instruction.operands) < 2 + (instruction.op == "call") or instruction.op == "phi"
    ):  # A callee is no operand to swap.
        return [instruction]
    *others, first, second = instruction.operands
    return [instruction._replace(operands=(*others, second, first)) if first.type == second.type else instruction]


def _other_flags(site: Site, source: random.Random) -> list[Instruction]:
    instruction = site[1]
    if instruction.op in ("load", "store") and not instruction.ordering and source.random() < 0.5:
        return [instruction._replace(align=source.choice((1, 2, 4, 8, 16)))]
    flags = tuple(flag for flag in _FLAGS.get(instruction.op, ()) if source.random() < 0.5)
    return [instruction._replace(flags=flags) if instruction.op in _FLAGS else instruction]


def _further_operation(site: Site, source: random.Random) -> list[Instruction]:
    """The result goes through one more instruction before it is used."""
    function, instruction, available = site
    if not instruction.name or instruction.op == "phi" or not _is_number(instruction.type):
        return [instruction]
    inner = instruction._replace(name=edit.unused_name(set(edit.local_names(function)), "mutated"))
    options = [value for value in available if value.type == instruction.type]
    other = source.choice([*options, numbers.constant(Dice(source.randbytes(16)), instruction.type)])
    op = source.choice(INTEGER_BINARY if isinstance(scalar(instruction.type), IntType) else FLOAT_BINARY)
    if op in ("udiv", "sdiv", "urem", "srem"):  # Any other divisor is too often zero.
        other = numbers.number(instruction.type, source.choice((1, 3, 7, 255, -5)))
    return [inner, Instruction(op, instruction.type, (inner.result, other), instruction.name)]


_OF_AN_INSTRUCTION: list[Callable[[Site, random.Random], list[Instruction]]] = [
    _other_operation,
    _other_operand,
    _swapped_operands,
    _other_flags,
    _further_operation,
    _further_operation,
]


def _sites(module: Module) -> list[Site]:
    sites = []
    for function in module.functions:
        from_entry: list[Value] = [parameter.value for parameter in function.parameters]
        for block in function.blocks:
            available = from_entry if block is function.blocks[0] else list(from_entry)
            for instruction in block.instructions:
                if instruction.operands and not _needs_its_target(instruction):
                    sites.append((function, instruction, available[-16:]))
                available += [Local(instruction.type, instruction.name)] * bool(instruction.name)
    return sites


def _with_one_change(module: Module, source: random.Random) -> Module:
    if not (sites := _sites(module)):
        return module
    site = source.choice(sites)
    instructions = source.choice(_OF_AN_INSTRUCTION)(site, source)
    return edit.map_functions(
        module,
        lambda function: edit.map_instructions(
            function, lambda instruction: instructions if instruction is site[1] else [instruction]
        ),
    )


def _with_another_type(text: str, source: random.Random) -> str:
    """One integer width, float format or vector length for another, in the names of intrinsics too."""
    code, mark, metadata = text.partition("\n!")  # Its numbers mean something else, such as that this is a kernel.
    if not (found := re.findall(r"\bi\d+\b|\b(?:half|float|double)\b|<\d+ x", code.partition("define ")[2])):
        return text
    old = source.choice(found)
    if old in _FLOAT_SUFFIXES:
        new = source.choice(list(_FLOAT_SUFFIXES))
        changes = {rf"\b{old}\b": new, rf"(?<=[.\d]){_FLOAT_SUFFIXES[old]}\b": _FLOAT_SUFFIXES[new]}
    elif old[0] == "<":
        count = source.choice((1, 2, 3, 4, 8))
        changes = {old: f"<{count} x", rf"\.v{old[1:-2]}(?=\D)": f".v{count}"}
    else:
        changes = {rf"(?<![%@a-z_-]){old}\b(?!:)": f"i{source.choice(_WIDTHS)}"}
    for pattern, replacement in changes.items():
        code = re.sub(pattern, replacement, code)
    return code + mark + metadata


def mutated(module: Module, source: random.Random) -> str:
    """The text of the module after a few changes, or now and then none."""
    for _ in range(source.choice((0, 1, 2, 2, 3, 3, 4, 6))):
        module = _with_one_change(module, source)
    text = print_module(module)
    # Which types may be variadic arguments is the front end's business.
    may_retype = is_portable(module) and not any(function.variadic for function in module.functions)
    return _with_another_type(text, source) if may_retype and source.random() < 0.3 else text
