"""Passes that make types and initializers smaller."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from fuzz.triage.cases import is_sized, with_instruction
from fuzz.triage.problem import Problem
from fuzz.triage.retyping import MOST_LEAVES, Retyping, types_in
from warpsmith.ir import types
from warpsmith.ir.layout import Layout, Unsized
from warpsmith.ir.model import (
    Composite,
    Constant,
    Expression,
    Filler,
    Instruction,
    Value,
    Variable,
)
from warpsmith.ir.resources import names_of
from warpsmith.ir.types import (
    I8,
    I32,
    I64,
    ArrayType,
    IntType,
    StructType,
    Type,
    VectorType,
)

_MOST_SLICES = 8
_LARGEST_PLAIN = 99  # A constant up to this is as easy to read as 0 or 1.


def _retypings(type_: Type, is_initialized: bool) -> Iterator[Retyping]:
    """Ways to make a type smaller. Which slice of an array is kept matters only if a variable gives it values."""
    if isinstance(type_, VectorType):
        for count in dict.fromkeys((1, 2, type_.count // 2, type_.count - 1)):
            if 0 < count < max(type_.count, 2):
                for first in range(0, type_.count - count + 1, count)[:_MOST_SLICES]:
                    yield Retyping.of_vectors(type_.count, count if count > 1 else 0, first)
    elif isinstance(type_, ArrayType):
        for count in dict.fromkeys((1, type_.count // 2)):
            if 0 < count < type_.count:
                for first in range(0, type_.count - count + 1, count)[: _MOST_SLICES if is_initialized else 1]:
                    yield Retyping.of_one(type_, ArrayType(count, type_.element), first)
    elif isinstance(type_, StructType) and len(type_.fields) > 1:
        yield Retyping.of_one(type_, StructType(type_.fields[:-1], type_.packed))
        yield Retyping.of_one(type_, StructType(type_.fields[1:], type_.packed), first=1)
    elif isinstance(type_, IntType) and type_.bits not in (1, 8, 32):
        yield Retyping.of_one(type_, I32)
        yield from (Retyping.of_one(type_, new) for new in (I8, types.I128) if new.bits < type_.bits)
    if types.is_aggregate(type_):
        yield from (Retyping.of_one(type_, inner, at) for at, inner in enumerate(types.members(type_, 4)))


def narrow_types(problem: Problem) -> None:
    names = {one.type for one in names_of(problem.case.module)}
    case, present, initialized = None, set[Type](), set[Type]()
    for type_ in sorted(types_in(problem.case.module), key=lambda type_: -len(type_.text)):
        if case is not problem.case:
            case, present = problem.case, set(types_in(problem.case.module))
            initialized = {one.type for one in case.module.variables if isinstance(one.initializer, Composite)}
        if type_ in present and type_ not in names and types.leaf_count(type_) < MOST_LEAVES:
            with suppress(Unsized):
                for retyping in _retypings(type_, type_ in initialized):
                    if problem.attempt(retyping.case(case, problem.layout), surely_valid=False):
                        break


def _byte_offset(layout: Layout, address: Instruction) -> int | None:
    """What a `getelementptr` adds to its base, if it has several indices and all are small constants."""
    constants = [one for one in address.operands[1:] if isinstance(one, Constant)]
    if not address.subject or not is_sized(address.subject) or not len(constants) == len(address.operands) - 1 > 1:
        return None
    first, *rest = indices = list(map(_signed, constants))
    if max(map(abs, indices)) >= MOST_LEAVES:
        return None
    type_, offset = address.subject, first * layout.size(address.subject)
    for index in rest:
        inner = types.member(type_, index)
        offset += layout.offsets(type_)[index] if isinstance(type_, StructType) else index * layout.size(inner)
        type_ = inner
    return offset


def _signed(index: Constant) -> int:
    values = 1 << types.width(index.type)
    return index.bits - values if index.bits >= values // 2 else index.bits


def flatten_addresses(problem: Problem) -> None:
    """Turns constant indices into a byte offset, so that the type that they index can change."""
    for address in problem.case.module.instructions():
        if address.op == "getelementptr" and (offset := _byte_offset(problem.layout, address)) is not None:
            flat = address._replace(subject=I8, operands=(address.operands[0], Constant(I64, offset % (1 << 64))))
            problem.attempt(with_instruction(problem.case, flat))


def _simpler(value: Value) -> Iterator[Value]:
    """Constants of the same type."""
    if isinstance(value, Composite):
        yield Filler(value.type, "zeroinitializer")
        for at, element in enumerate(value.elements[:_MOST_SLICES]):
            yield from (
                replace(value, elements=(*value.elements[:at], new, *value.elements[at + 1 :]))
                for new in _simpler(element)
            )
    elif isinstance(value, Constant) and isinstance(value.type, IntType):
        yield from (Constant(value.type, bits) for bits in (0, 1) if value.bits > _LARGEST_PLAIN)
    elif isinstance(value, Filler) and value.kind == "undef" and isinstance(value.type, IntType | types.PointerType):
        yield Constant(value.type, 0)  # LLVM takes no new tests that use undef without need.
    elif isinstance(value, Expression):
        instruction = value.instruction
        yield from (operand for operand in instruction.operands if operand.type == value.type)
        for new in _simpler(instruction.operands[0]):
            yield Expression(value.type, instruction._replace(operands=(new, *instruction.operands[1:])))


def _simplify_initializer(problem: Problem, variable: Variable) -> None:
    def takes(initializer: Value) -> bool:
        module, new = problem.case.module, replace(variable, initializer=initializer)
        variables = tuple(new if one.name == new.name else one for one in module.variables)
        return problem.attempt(replace(problem.case, module=replace(module, variables=variables)))

    initializer = variable.initializer
    while initializer:
        initializer = next(filter(takes, _simpler(initializer)), None)


def _simplify_operands(problem: Problem, instruction: Instruction) -> None:
    for at, operand in enumerate(instruction.operands):
        for simpler in _simpler(operand):
            operands = (*instruction.operands[:at], simpler, *instruction.operands[at + 1 :])
            changed = instruction._replace(operands=operands)
            if problem.attempt(with_instruction(problem.case, changed), surely_valid=instruction.op != "call"):
                instruction = changed
                break


def simplify_constants(problem: Problem) -> None:
    names = names_of(problem.case.module)
    for variable in problem.case.module.variables:
        if variable not in names:
            _simplify_initializer(problem, variable)
    for instruction in problem.case.module.instructions():
        if instruction.op not in ("switch", "shufflevector"):
            _simplify_operands(problem, instruction)
