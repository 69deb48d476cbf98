"""The rules of DXIL that a compute shader can break, under the names that the specification gives them.

Rules that the source may break itself, such as those on undefined operands, are left out.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from oracles.dxil.operations import OPERATIONS
from oracles.dxil.program import (
    ANNOTATE_HANDLE,
    CREATE_HANDLE,
    HANDLE,
    PREFIX,
    Handle,
    Malformed,
    Program,
    ResourceClass,
    Shape,
    number,
    numbers,
    opcode_of,
)
from warpsmith.backends.targets import DXIL
from warpsmith.ir.flow import undominated_use
from warpsmith.ir.model import FLOAT_BINARY, INTEGER_BINARY, NUMERIC_CASTS, Filler, Instruction, Value
from warpsmith.ir.types import (
    DOUBLE,
    I8,
    I64,
    ArrayType,
    HandleType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
    mangled,
    members,
    pointer,
    scalar,
    scalars_in,
    width,
)

NOT_VALID = "BITCODE.VALID: the module is not valid IR"
_INSTRUCTIONS = {
    *(*INTEGER_BINARY, *FLOAT_BINARY, *NUMERIC_CASTS, "bitcast", "addrspacecast", "icmp", "fcmp", "select", "phi"),
    *(
        "ret",
        "br",
        "switch",
        "call",
        "alloca",
        "load",
        "store",
        "getelementptr",
        "cmpxchg",
        "atomicrmw",
        "extractvalue",
    ),
}
_ON_VECTORS = {"extractelement", "insertelement", "shufflevector"}
_WIDTHS = (1, 8, 16, 32, 64)
_FIRST_WITH_WIDE_ACCESSES, _FIRST_WITH_BINDINGS, _FIRST_WITH_VECTORS = (6, 3), (6, 6), (6, 9)
_LOADS, _STORES, _LOAD_ROW = (68, 139), (69, 140), 59
_WIDE_COMPONENTS = (6, 7, 10)  # Of 64 bits, which are stored and accessed as pairs of u32.
# Those of a typed buffer's metadata, by the overload that may access it.
_COMPONENTS = {"i16": (2, 3), "i32": (4, 5, *_WIDE_COMPONENTS), "f16": (8, 11, 12), "f32": (9, 13, 14)}
_FLAGS = {"doubles": 1 << 2, "raw or structured buffers": 1 << 4, "wave operations": 1 << 19, "i64": 1 << 20}


class Violation(NamedTuple):
    rule: str  # Its name, and how it is broken.
    line: int = 0


def violations(program: Program) -> Iterator[Violation]:
    try:
        yield from map(Violation, _of_resources(program))
        for function in program.module.functions:
            if function.blocks and (use := undominated_use(function)):
                yield Violation(NOT_VALID, use.line)
            for earlier, later in (pair for one in function.blocks for pair in itertools.pairwise(one.instructions)):
                if later.op == "phi" != earlier.op:
                    yield Violation("BITCODE.VALID: a phi is not at the start of its block", later.line)
            handles = program.handles(function)
            for instruction in function.instructions():
                yield from (
                    Violation(rule, instruction.line) for rule in _of_instruction(program, instruction, handles)
                )
        for variable in program.module.variables:
            if variable.initializer and not variable.name.startswith("llvm.") and variable.type.text[-4:] != " i8]":
                yield from (Violation(rule, variable.line) for rule in _of_memory(program, variable.type))
        yield from map(Violation, _of_flags(program))
    except Malformed as error:
        yield Violation(str(error))


def _has_vectors(program: Program) -> bool:
    return program.is_library or program.model >= _FIRST_WITH_VECTORS


def _of_instruction(program: Program, instruction: Instruction, handles: Mapping[Value, Handle]) -> Iterator[str]:
    op, operands = instruction.op, instruction.operands
    more = {"insertvalue", "unreachable", *_ON_VECTORS} if program.is_library else _ON_VECTORS
    if op not in _INSTRUCTIONS and not (op in more and _has_vectors(program)):
        yield f"INSTR.ALLOWED: {op} is not an instruction of DXIL"
    if op == "call":
        yield from _of_call(program, instruction, handles)
        return
    types = [instruction.type, *(one.type for one in operands)]
    if any(one == HANDLE or isinstance(one, HandleType) for one in types) and not program.is_library:
        yield f"INSTR.HANDLENOTFROMCREATEHANDLE: a handle goes through a {op}"
    for type_ in types:
        yield from _of_scalar(scalar(type_))
    if op in ("alloca", "load", "store"):
        yield from _of_memory(program, instruction.subject or (operands[0].type if op == "store" else instruction.type))
    if op == "getelementptr" and instruction.subject == I8:
        yield "TYPES.I8: an address is counted in bytes"
    if instruction.type == pointer(DXIL.shared_space) and op not in ("getelementptr", "bitcast"):
        yield f"INSTR.FAILTORESLOVETGSMPOINTER: a pointer to group-shared memory comes from a {op}"
    if op in ("atomicrmw", "cmpxchg") and operands[0].type != pointer(DXIL.shared_space):
        yield "INSTR.ATOMICOPNONGROUPSHAREDORRECORD: an atomic instruction is not on group-shared memory"


def _of_scalar(type_: Type) -> Iterator[str]:
    if type_ == I8:
        yield "TYPES.I8: i8 is only for an operation's constant operands"
    elif isinstance(type_, IntType) and type_.bits not in _WIDTHS:
        yield "TYPES.INTWIDTH: an integer has a width that DXIL lacks"


def _of_memory(program: Program, type_: Type) -> Iterator[str]:
    if isinstance(type_, ArrayType) and isinstance(type_.element, ArrayType):
        yield "TYPES.NOMULTIDIM: an array has several dimensions"
    if _holds_vector(type_) and not _has_vectors(program):
        yield "TYPES.NOVECTOR: memory holds a vector"
    for part in scalars_in(type_):
        if isinstance(part, PointerType):
            yield "TYPES.NOPTRTOPTR: memory holds a pointer"
        yield from _of_scalar(part)


def _holds_vector(type_: Type) -> bool:
    parts = members(type_) if isinstance(type_, StructType) else members(type_, 1)
    return isinstance(type_, VectorType) or any(map(_holds_vector, parts))


def _of_call(program: Program, call: Instruction, handles: Mapping[Value, Handle]) -> Iterator[str]:
    callee = call.callee
    if callee.startswith("llvm.") and not callee.startswith(("llvm.dbg.", "llvm.lifetime.")):
        yield f"DECL.DXILFNEXTERN: {'.'.join(callee.split('.')[:2])} is not a function of DXIL"
    if not callee.startswith(PREFIX):
        return
    if (opcode := opcode_of(call)) is None:
        yield "INSTR.OPCONST: an opcode is not a constant"
    elif operation := OPERATIONS.get(opcode):
        function, _, overload = callee.removeprefix(PREFIX).partition(".")
        overload = overload.partition(".")[0]  # LLVM counts the fields of a row after it.
        is_overloaded = overload.startswith("v") and _has_vectors(program)
        if function != operation.function:
            yield f"INSTR.ILLEGALDXILOPFUNCTION: {PREFIX}{function} is called with the opcode of {operation.name}"
        elif overload not in (operation.overloads or ("",)) and not is_overloaded:
            yield f"INSTR.OLOAD: {operation.name} has no overload '{overload}'"
        elif program.model < (6, operation.since) or (
            opcode == CREATE_HANDLE and program.model >= _FIRST_WITH_BINDINGS
        ):
            yield f"SM.OPCODE: this shader model has no {operation.name}"
        elif call.result in handles:
            yield from _of_handle(handles[call.result], opcode)
        elif opcode in (*_LOADS, *_STORES, _LOAD_ROW) and (handle := handles.get(call.operands[2])):
            yield from _of_access(program, call, handle)


def _of_handle(handle: Handle, opcode: int) -> Iterator[str]:
    resource = handle.resource
    if (register := number(handle.register)) is not None and not resource.covers(register):
        yield "INSTR.OPCONSTRANGE: a handle's index is outside its resource's range"
    if opcode == ANNOTATE_HANDLE and handle.properties and resource.shape in tuple(Shape):
        first, second = (one or 0 for one in numbers(handle.properties, 2))
        has_size = resource.shape in (Shape.STRUCTURED, Shape.CONSTANT)
        component = resource.component if second & 0xFF in _WIDE_COMPONENTS else second & 0xFF
        stated = first & 0xFF, first >> 12 & 1, second if has_size else component
        if stated != (resource.shape, resource.kind is ResourceClass.UAV, resource.size or resource.component):
            yield "INSTR.RESOURCEMAPTOSINGLEENTRY: a handle's properties are not those of its resource"


def _of_access(program: Program, call: Instruction, handle: Handle) -> Iterator[str]:
    resource, opcode, (_, _, _, c0, *rest) = handle.resource, opcode_of(call), call.operands
    if program.model >= _FIRST_WITH_BINDINGS and not handle.properties:
        yield "INSTR.HANDLENOTFROMCREATEHANDLE: a handle is not annotated"
    if (opcode == _LOAD_ROW) != (resource.kind is ResourceClass.CBV):
        yield "INSTR.CBUFFERCLASSFORCBUFFERHANDLE: a constant buffer and its access do not match"
    elif opcode == _LOAD_ROW:
        if 16 * (number(c0) or 0) >= resource.size:
            yield "INSTR.CBUFFEROUTOFBOUND: a row is past the end of its constant buffer"
    elif opcode in _STORES and resource.kind is not ResourceClass.UAV:
        yield "INSTR.RESOURCECLASSFORUAVSTORE: a store is to a resource that is not a UAV"
    elif resource.shape not in (Shape.RAW, Shape.STRUCTURED, *([Shape.TYPED] if opcode in (68, 69) else [])):
        yield "INSTR.RESOURCEKINDFORBUFFERLOADSTORE: a resource's shape does not fit its access"
    else:
        type_ = rest[1].type if opcode in _STORES else members(call.type)[0]
        yield from _of_place(program, handle, rest[0], type_)
        if opcode in _STORES:
            yield from _of_mask(resource.shape, rest[1:5], number(rest[5]))


def _of_place(program: Program, handle: Handle, offset: Value, type_: Type) -> Iterator[str]:
    resource = handle.resource
    if resource.shape != Shape.STRUCTURED and not isinstance(offset, Filler):
        yield "INSTR.COORDINATECOUNTFORRAWTYPEDBUF: a raw or typed buffer is given an offset"
    if resource.shape == Shape.STRUCTURED and isinstance(offset, Filler):
        yield "INSTR.COORDINATECOUNTFORSTRUCTBUF: a structured buffer is given no offset"
    if resource.shape == Shape.STRUCTURED and (number(offset) or 0) + width(type_) // 8 > resource.size:
        yield "META.STRUCTBUFALIGNMENTOUTOFBOUND: an access ends past its buffer's stride"
    if resource.shape == Shape.TYPED and resource.component not in _COMPONENTS.get(mangled(type_), ()):
        yield "SM.INVALIDRESOURCECOMPTYPE: a typed buffer is accessed as another type than it has"
    if width(type_) == 64 and program.model < _FIRST_WITH_WIDE_ACCESSES:
        yield "SM.64BITRAWBUFFERLOADSTORE: this shader model has no accesses of 64 bits"


def _of_mask(shape: int, values: list[Value], mask: int | None) -> Iterator[str]:
    if shape == Shape.TYPED and mask != 15:
        yield "INSTR.WRITEMASKFORTYPEDUAVSTORE: a store to a typed buffer leaves out components"
    elif mask not in (1, 3, 7, 15):
        yield "INSTR.WRITEMASKGAPFORUAV: a store's mask has a gap"
    elif any(not isinstance(value, Filler) for value in values[mask.bit_count() :]):
        yield "INSTR.WRITEMASKMATCHVALUEFORUAVSTORE: a store has a value that its mask leaves out"


def _of_resources(program: Program) -> Iterator[str]:
    for kind in ResourceClass:
        own = [one for one in program.resources if one.kind is kind]
        if sorted(one.id for one in own) != list(range(len(own))):
            yield "META.DENSERESIDS: the ids of resources do not count from zero"
        if any(a.space == b.space and a.covers(b.lower) for a, b in itertools.permutations(own, 2)):
            yield "SM.RESOURCERANGEOVERLAP: the ranges of two resources overlap"


def _of_flags(program: Program) -> Iterator[str]:
    """A driver refuses a shader by these, if its device lacks a feature."""
    instructions = list(program.module.instructions())
    types = {
        one.type
        for instruction in instructions
        if instruction.op != "getelementptr"
        for one in (instruction, *instruction.operands)
    }
    uses = {
        "doubles": DOUBLE in types,
        "raw or structured buffers": any(one.shape in (Shape.RAW, Shape.STRUCTURED) for one in program.resources),
        "wave operations": any(one.callee.startswith(f"{PREFIX}wave") for one in instructions),
        "i64": I64 in types,
    }
    for feature, bit in _FLAGS.items():
        if uses[feature] and not program.flags & bit:
            yield f"META.FLAGSUSAGE: the shader's flags do not declare {feature}"
