"""The part of LLVM IR that a shader's front end emits. The shader backends do not promise to take more."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache, reduce

from warpsmith.ir.constant_buffers import ROW_BYTES
from warpsmith.ir.model import (
    INTEGER_BINARY,
    Constant,
    Expression,
    Filler,
    Function,
    Instruction,
    Local,
    Module,
    Symbol,
    Value,
)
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
    IntType,
    PaddingType,
    StructType,
    Type,
    VectorType,
    View,
    is_address,
    length,
    scalar,
    space_of,
    width,
)

_SCALARS = (I1, I16, I32, I64, HALF, FLOAT, DOUBLE)
_CONSTANT_SPACES = (2, 12)  # Of DirectX and of Vulkan.
_SOURCES = ("call", "load", "phi", "atomicrmw", "cmpxchg")  # Of values that a compiler cannot foresee.
_MOVES = ("select", "phi", "ret", "extractelement", "insertelement", "shufflevector")
_ON_BOOLS = (*_MOVES, "and", "or", "xor", "zext", "uitofp", "br")  # For all else a bool is promoted.
_ON_ANY_WIDTH = (*INTEGER_BINARY, "icmp", "select", "phi", "trunc", "zext", "sext", "uitofp", "sitofp")
_INTEGER_INTRINSICS = re.compile(r"llvm\.([us]min|[us]max|abs)\.")
_INTRINSICS = re.compile(
    r"llvm\.(dx|spv|[us]min|[us]max|abs|ctpop|bitreverse|fabs|sqrt|floor|ceil|trunc|roundeven|minnum|maxnum|fmuladd)\."
)
# HLSL has these for half and float alone, and so does DXIL.
_NOT_FOR_DOUBLES = tuple(f"llvm.{name}." for name in ("sqrt", "floor", "ceil", "trunc", "roundeven"))


def inlines(passes: str) -> bool:
    """Whether a pipeline does what every one of clang's does to a shader's functions."""
    return passes.startswith(("default<", "always-inline"))


def is_plain(type_: Type) -> bool:
    """A scalar, or a vector of up to four."""
    return scalar(type_) in _SCALARS and (not isinstance(type_, VectorType) or 2 <= type_.count <= 4)


@lru_cache(maxsize=1024)
def _is_known(type_: Type) -> bool:
    if isinstance(type_, ArrayType):
        return isinstance(type_, PaddingType) or not type_.count or _is_known(type_.element)
    if isinstance(type_, StructType):
        match type_.fields:
            case (element, PaddingType(count=gap)) if length(element) * width(element) // 8 + gap != ROW_BYTES:
                return False
        return all(map(_is_known, type_.fields))
    if isinstance(type_, HandleType) and type_.element and type_.view is not View.RAW:  # A bool is stored as an i32.
        return scalar(type_.element) != I1 and _is_known(type_.element)
    return type_ == VOID or is_address(type_) or is_plain(type_)


def is_narrowed(type_: Type) -> bool:
    """An integer of a width that HLSL lacks. Passes narrow arithmetic to such, and the SPIR-V backend takes them."""
    return isinstance(type_, IntType) and type_.bits < 64 and type_ not in _SCALARS


def _is_emitted(instruction: Instruction, is_directx: bool) -> bool:
    types = [instruction.type, instruction.subject or VOID, *(operand.type for operand in instruction.operands)]
    has_any_width = not is_directx and (
        instruction.op in _ON_ANY_WIDTH or _INTEGER_INTRINSICS.match(instruction.callee)
    )
    if has_any_width:
        types = [one for one in types if not is_narrowed(one)]
    if instruction.op == "freeze" or not all(map(_is_known, types)):
        return False
    if instruction.callee.startswith("llvm.") and not _INTRINSICS.match(instruction.callee):
        return False
    if any(isinstance(operand, Filler) and is_address(operand.type) for operand in instruction.operands):
        return False
    if instruction.op in ("trunc", "fptoui", "fptosi") and scalar(instruction.type) == I1:
        return scalar(instruction.operands[0].type) == I32
    if instruction.op == "extractvalue":
        return isinstance(instruction.operands[0], Local) or not is_directx
    if instruction.op == "bitcast":
        return length(instruction.type) == length(instruction.operands[0].type)
    inputs = instruction.operands[1:] if instruction.op == "call" else instruction.operands
    takes_bool = bool(inputs) and scalar(inputs[0].type) == I1 and not (has_any_width and inputs[0].type == I1)
    is_own_call = instruction.op == "call" and (
        not instruction.callee.startswith("llvm.") or ".wave." in instruction.callee
    )
    return not takes_bool or instruction.op in _ON_BOOLS or instruction.predicate in ("eq", "ne") or is_own_call


def _indexed(type_: Type, index: Value) -> Type:
    """The member that an index selects, or `void` if there is none: a minimizer's candidate may be invalid."""
    if isinstance(type_, StructType):
        field = index.bits if isinstance(index, Constant) else 0
        return type_.fields[field] if field < len(type_.fields) else VOID
    return type_.element if isinstance(type_, ArrayType | VectorType) and type_.count else VOID


def _pointee(instruction: Instruction) -> Type | None:
    """What the pointer that an instruction makes is meant for, if the instruction says so."""
    if instruction.op == "getelementptr" and instruction.subject:
        return (
            None
            if _is_member(instruction.operands[0])
            else reduce(_indexed, instruction.operands[2:], instruction.subject)
        )
    if ".getpointer" in instruction.callee and isinstance(handle := instruction.operands[1].type, HandleType):
        return (
            None
            if handle.view is View.RAW
            or ("spirv." in handle.text and handle.view is View.TYPED and not handle.writable)
            else handle.element
        )
    return instruction.subject if instruction.op == "alloca" else None


def _is_member(address: Value) -> bool:
    return isinstance(address, Symbol) and space_of(address.type) in _CONSTANT_SPACES


def _is_typed(instruction: Instruction, pointees: dict[Value, Type | None]) -> bool:
    """Memory is reached only as the type that it has, and a pointer never leaves its object."""
    if instruction.op != "store" and instruction.operands and _is_member(instruction.operands[0]):
        return True  # clang steps through an array of a constant buffer row by row.
    if instruction.op == "getelementptr":
        stays = isinstance(instruction.operands[1], Constant) and not instruction.operands[1].bits
        return stays and pointees.get(instruction.operands[0]) in (None, instruction.subject)
    if instruction.op in ("load", "store"):
        accessed = instruction.type if instruction.op == "load" else instruction.operands[0].type
        return pointees.get(instruction.operands[-1]) in (None, accessed)
    return True


def foreign_instructions(module: Module, is_directx: bool = False) -> Iterator[Instruction]:
    unbound: set[Value] = {one.address for one in module.variables if isinstance(one.type, HandleType)}
    if unbound:
        unbound -= {one.operands[1] for one in module.instructions() if one.op == "store"}
    for function in module.functions:
        pointees: dict[Value, Type | None] = {variable.address: variable.type for variable in module.variables}
        pointees |= {one.result: _pointee(one) for one in function.instructions() if one.name}
        for instruction in function.instructions():
            computed = [operand.instruction for operand in instruction.operands if isinstance(operand, Expression)]
            lacks_overload = instruction.callee.startswith(_NOT_FOR_DOUBLES) and scalar(instruction.type) == DOUBLE
            is_native = all(
                _is_emitted(one, is_directx) and _is_typed(one, pointees) for one in (instruction, *computed)
            )
            is_unbound = instruction.op == "load" and instruction.operands[0] in unbound
            if not is_native or is_unbound or (is_directx and lacks_overload):
                yield instruction


def idle_choices(function: Function) -> int:
    """How often it chooses between handles or pointers in a way that any front end would have folded."""
    varying = {parameter.name for parameter in function.parameters}
    for one in function.instructions():
        is_source = one.op in _SOURCES and ".nonuniformindex" not in one.callee  # That gives back its operand.
        if is_source or any(_is_among(operand, varying) for operand in one.operands):
            varying.add(one.name)
    choices = [one for one in function.instructions() if one.op in ("select", "phi") and is_address(one.type)]
    deciding = [one for one in choices if one.op == "select"]
    if any(one.op == "phi" for one in choices):
        deciding += [one for one in function.instructions() if len(one.labels) > 1 and one.op != "phi"]
    calls: dict[Value, object] = {
        one.result: one.operands for one in function.instructions() if one.callee.startswith("llvm.")
    }
    arms = (
        {calls.get(arm, arm) for arm in one.operands if is_address(arm.type) and arm != one.result} for one in choices
    )
    return sum(len(distinct) < 2 for distinct in arms) + sum(
        not _is_among(one.operands[0], varying) for one in deciding
    )


def _is_among(value: Value, names: set[str]) -> bool:
    return isinstance(value, Local) and value.name in names
