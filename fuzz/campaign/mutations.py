"""Small changes to a user's module. Most keep it valid, and the compiler's verifier says which."""

from __future__ import annotations

import random
import re
from collections.abc import Callable

from fuzz.queries.type_patterns import parts_in
from fuzz.triage.retyping import Retyping
from generators import numbers
from generators.builder import PREDICATES, is_integer, is_number
from generators.dice import Dice
from generators.families import floats, integers
from warpsmith.ir import edit
from warpsmith.ir.model import (
    DIVISIONS,
    FLOAT_BINARY,
    INTEGER_BINARY,
    Function,
    Instruction,
    Module,
    Symbol,
    Value,
    Verbatim,
)
from warpsmith.ir.printer import print_module
from warpsmith.ir.types import DOUBLE, FLOAT, HALF, PTR, FloatType, IntType, Type, VectorType, integer, scalars_in

_ALIKE = (
    DIVISIONS,
    ("shl", "lshr", "ashr"),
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
    **integers.FLAGS_OF_EVERY_RELEASE,
    **dict.fromkeys(FLOAT_BINARY, floats.CHECKABLE_FLAGS),
    **dict.fromkeys(("load", "store"), ("volatile",)),
    "getelementptr": ("inbounds",),
}
_OF_A_TARGET = re.compile(r"llvm\.(nvvm|amdgcn|spv|dx)\.")
_ON_EVERY_ARCHITECTURE = re.compile(r"llvm\.\w+\.(read\.ptx\.sreg\.n?(tid|ctaid)|workitem\.id|thread\.id)")
_WIDTHS = (1, 4, 8, 8, 16, 16, 24, 32, 48, 64, 64, 128)
_FORMATS = (HALF, FLOAT, DOUBLE)
_LENGTHS = (1, 2, 3, 4, 8)

Site = tuple[Function, Instruction, list[Value]]  # With the values that are surely available there.


def _is_fixed(instruction: Instruction) -> bool:
    """Nothing here knows which operands and types it may have."""
    return instruction.op == "verbatim" or (
        instruction.op == "call"
        and (isinstance(instruction.operands[0], Verbatim) or _OF_A_TARGET.match(instruction.callee) is not None)
    )


def is_portable(module: Module) -> bool:
    """Whether it means the same on every architecture of its target."""
    return all(_ON_EVERY_ARCHITECTURE.match(one.callee) for one in module.instructions() if _is_fixed(one))


def is_arithmetic(instruction: Instruction) -> bool:
    """Whether it computes a number from numbers alone."""
    is_call = instruction.op == "call"
    return (
        is_number(instruction.type)
        and instruction.op != "phi"
        and (not is_call or instruction.callee.startswith("llvm."))
        and all(is_number(one.type) for one in instruction.operands[is_call:])
    )


def _other_operation(site: Site, source: random.Random) -> list[Instruction]:
    instruction = site[1]
    if instruction.op in ("icmp", "fcmp"):
        predicates = PREDICATES if instruction.op == "icmp" else floats.PREDICATES
        return [instruction._replace(predicate=source.choice(predicates))]
    name = instruction.callee.rpartition(".")[0] or instruction.op
    other = source.choice(source.choice([names for names in _ALIKE if name in names] or [(name,)]))
    if other == name:
        return [instruction]
    if instruction.op != "call":
        return [instruction._replace(op=other, flags=())]
    callee = Symbol(PTR, instruction.callee.replace(name, other))
    return [instruction._replace(operands=(callee, *instruction.operands[1:]))]


def _other_operand(site: Site, source: random.Random) -> list[Instruction]:
    _, instruction, available = site
    places = [at for at, operand in enumerate(instruction.operands) if is_number(operand.type)]
    if not places or instruction.op in ("switch", "shufflevector", "alloca"):
        return [instruction]
    at = source.choice(places)
    type_ = instruction.operands[at].type
    options = [value for value in available if value.type == type_ and instruction.op != "phi"]
    value = source.choice([*options, numbers.constant(Dice(source.randbytes(16)), type_)])
    return [instruction._replace(operands=(*instruction.operands[:at], value, *instruction.operands[at + 1 :]))]


def _swapped_operands(site: Site, source: random.Random) -> list[Instruction]:
    instruction = site[1]
    swappable = instruction.operands[1:] if instruction.op == "call" else instruction.operands
    if len(swappable) < 2 or instruction.op == "phi":
        return [instruction]
    *others, first, second = instruction.operands
    return [instruction._replace(operands=(*others, second, first)) if first.type == second.type else instruction]


def _other_flags(site: Site, source: random.Random) -> list[Instruction]:
    instruction = site[1]
    if instruction.op in ("load", "store") and not instruction.ordering and source.random() < 0.5:
        return [instruction._replace(align=source.choice((1, 2, 4, 8, 16)))]
    if instruction.op not in _FLAGS:
        return [instruction]
    flags = tuple(flag for flag in _FLAGS[instruction.op] if source.random() < 0.5)
    return [instruction._replace(flags=("atomic", *flags) if "atomic" in instruction.flags else flags)]


def _further_operation(site: Site, source: random.Random) -> list[Instruction]:
    """The result goes through one more instruction before it is used."""
    function, instruction, available = site
    if not instruction.name or instruction.op == "phi" or not is_number(instruction.type):
        return [instruction]
    inner = instruction._replace(name=edit.unused_name(set(edit.local_names(function)), "mutated"))
    options = [value for value in available if value.type == instruction.type]
    other = source.choice([*options, numbers.constant(Dice(source.randbytes(16)), instruction.type)])
    op = source.choice(INTEGER_BINARY if is_integer(instruction.type) else FLOAT_BINARY)
    if op in DIVISIONS:  # Any other divisor is too often zero.
        other = numbers.number(instruction.type, source.choice((1, 3, 7, 255, -5)))
    return [inner, Instruction(op, instruction.type, (inner.result, other), instruction.name)]


def _twin(site: Site, source: random.Random) -> list[Instruction]:
    """Another operation on the same operands joins the result. Many folds look for work that two can share."""
    function, instruction, _ = site
    (other,) = _other_operation(site, source)
    if other is instruction or not is_number(instruction.type):
        return [instruction]
    taken = set(edit.local_names(function))
    pair = [one._replace(name=edit.unused_name(taken, stem)) for one, stem in ((instruction, "own"), (other, "twin"))]
    op = "xor" if is_integer(instruction.type) else "fadd"
    return [*pair, Instruction(op, instruction.type, tuple(one.result for one in pair), instruction.name)]


_OF_AN_INSTRUCTION: list[Callable[[Site, random.Random], list[Instruction]]] = [
    _other_operation,
    _other_operand,
    _swapped_operands,
    _other_flags,
    _further_operation,
    _further_operation,
    _twin,
    _twin,
]


def _sites(module: Module) -> list[Site]:
    sites = []
    for function in module.functions:
        from_entry: list[Value] = [parameter.value for parameter in function.parameters]
        for block in function.blocks:
            available = from_entry if block is function.blocks[0] else list(from_entry)
            for instruction in block.instructions:
                if instruction.operands and not _is_fixed(instruction):
                    sites.append((function, instruction, available[-16:]))
                if instruction.name:
                    available.append(instruction.result)
    return sites


def _with_one_change(module: Module, source: random.Random, only_arithmetic: bool = False) -> Module:
    if not (sites := [site for site in _sites(module) if not only_arithmetic or is_arithmetic(site[1])]):
        return module
    site = source.choice(sites)
    changed = source.choice(_OF_AN_INSTRUCTION)(site, source)

    def change(instruction: Instruction) -> list[Instruction]:
        return changed if instruction is site[1] else [instruction]

    return edit.map_functions(module, lambda function: edit.map_instructions(function, change))


def with_another_type(module: Module, source: random.Random) -> Module:
    """One integer width, float format or vector length for another. The commonest are the likeliest to change."""
    used = [one.type for instruction in module.instructions() for one in (instruction, *instruction.operands)]
    found: list[Type] = [type_ for type_ in used if isinstance(type_, VectorType)]
    found += [one for type_ in used for one in scalars_in(type_) if isinstance(one, IntType | FloatType)]
    fixed = {one.type for call in module.instructions() if _is_fixed(call) for one in (call, *call.operands)}
    fixed |= {part for type_ in fixed for part in parts_in(type_)}
    lengths = {one.count for one in fixed if isinstance(one, VectorType)}  # All vectors of a length change together.
    fixed |= {one for one in found if isinstance(one, VectorType) and one.count in lengths}
    if not (found := [type_ for type_ in found if type_ not in fixed]):
        return module
    old = source.choice(found)
    if isinstance(old, VectorType):
        return Retyping.of_vectors(old.count, source.choice(_LENGTHS)).module(module)
    new = source.choice(_FORMATS) if isinstance(old, FloatType) else integer(source.choice(_WIDTHS))
    return Retyping.of_one(old, new).module(module)


def with_changes(module: Module, source: random.Random) -> Module:
    """For a generated kernel, whose parameters and arguments must go on fitting."""
    for _ in range(1 + sum(1 for _ in module.instructions()) // source.choice((8, 16, 32, 64))):
        module = _with_one_change(module, source, only_arithmetic=source.random() < 0.7)
    return module


def mutated(module: Module, source: random.Random) -> str:
    """The text of the module after a few changes, or now and then none."""
    for _ in range(source.choice((0, 1, 2, 2, 3, 3, 4, 6))):
        module = _with_one_change(module, source)
    # Which types may be variadic arguments is the front end's business.
    may_retype = is_portable(module) and not any(function.variadic for function in module.functions)
    return print_module(with_another_type(module, source) if may_retype and source.random() < 0.3 else module)
