"""The part of LLVM IR that a shader's front end emits. The shader backends do not promise to take more."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from warpsmith.ir.model import Constant, Expression, Filler, Instruction, Module, Value
from warpsmith.ir.types import (
    DOUBLE,
    FLOAT,
    HALF,
    I1,
    I16,
    I32,
    I64,
    VOID,
    ArrayType,
    HandleType,
    StructType,
    Type,
    VectorType,
    is_address,
    length,
    members,
    scalar,
)

_SCALARS = (I1, I16, I32, I64, HALF, FLOAT, DOUBLE)
_MOVES = ("select", "phi", "ret", "extractelement", "insertelement", "shufflevector")
_ON_BOOLS = (*_MOVES, "and", "or", "xor", "zext", "uitofp", "br")  # For all else a bool is promoted.
_INTRINSICS = re.compile(
    r"llvm\.(dx|spv|[us]min|[us]max|abs|ctpop|bitreverse|fabs|sqrt|floor|ceil|trunc|roundeven|minnum|maxnum|fmuladd)\."
)


def is_plain(type_: Type) -> bool:
    """A scalar, or a vector of up to four."""
    return scalar(type_) in _SCALARS and (not isinstance(type_, VectorType) or 2 <= type_.count <= 4)


@lru_cache(maxsize=1024)
def _is_known(type_: Type) -> bool:
    if isinstance(type_, ArrayType | StructType):
        return all(map(_is_known, set(members(type_))))
    if isinstance(type_, HandleType) and type_.element:  # A bool is stored as an i32.
        return scalar(type_.element) != I1 and _is_known(type_.element)
    return type_ == VOID or is_address(type_) or is_plain(type_)


def _is_emitted(instruction: Instruction) -> bool:
    types = [instruction.type, instruction.subject or VOID, *(operand.type for operand in instruction.operands)]
    if instruction.op == "freeze" or not all(map(_is_known, types)):
        return False
    if instruction.callee.startswith("llvm.") and not _INTRINSICS.match(instruction.callee):
        return False
    if any(isinstance(operand, Filler) and is_address(operand.type) for operand in instruction.operands):
        return False
    if instruction.op in ("trunc", "fptoui", "fptosi") and scalar(instruction.type) == I1:
        return scalar(instruction.operands[0].type) == I32
    if instruction.op == "bitcast":
        return length(instruction.type) == length(instruction.operands[0].type)
    takes_bool = any(scalar(operand.type) == I1 for operand in instruction.operands[instruction.op == "call" :][:1])
    is_own_call = instruction.op == "call" and not instruction.callee.startswith("llvm.")
    return not takes_bool or instruction.op in _ON_BOOLS or instruction.predicate in ("eq", "ne") or is_own_call


def _pointee(instruction: Instruction) -> Type | None:
    """What the pointer that an instruction makes is meant for, if the instruction says so."""
    if instruction.op == "getelementptr" and (type_ := instruction.subject):
        for index in instruction.operands[2:]:
            field = index.bits if isinstance(index, Constant) and isinstance(type_, StructType) else 0
            type_ = next(iter(members(type_)[field:]), VOID)  # A minimizer's candidate may not even be valid.
        return type_
    handle = instruction.operands[1].type if ".getpointer" in instruction.callee else None
    return (
        handle.element
        if isinstance(handle, HandleType)
        else instruction.subject
        if instruction.op == "alloca"
        else None
    )


def _is_typed(instruction: Instruction, pointees: dict[Value, Type | None]) -> bool:
    """Memory is reached only as the type that it has, and a pointer never leaves its object."""
    if instruction.op == "getelementptr":
        stays = isinstance(instruction.operands[1], Constant) and not instruction.operands[1].bits
        return stays and pointees.get(instruction.operands[0]) in (None, instruction.subject)
    if instruction.op in ("load", "store"):
        return pointees.get(instruction.operands[-1]) in (
            None,
            instruction.type if instruction.op == "load" else instruction.operands[0].type,
        )
    return True


def foreign_instructions(module: Module) -> Iterator[Instruction]:
    for function in module.functions:
        pointees: dict[Value, Type | None] = {variable.address: variable.type for variable in module.variables}
        pointees |= {
            instruction.result: _pointee(instruction) for instruction in function.instructions() if instruction.name
        }
        for instruction in function.instructions():
            computed = [operand.instruction for operand in instruction.operands if isinstance(operand, Expression)]
            if not all(_is_emitted(one) and _is_typed(one, pointees) for one in (instruction, *computed)):
                yield instruction
