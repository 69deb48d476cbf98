"""Defines the variables that a module only declares, and gives buffers to those that hold inputs or results."""

from __future__ import annotations

import random
from dataclasses import replace
from typing import NamedTuple

from warpsmith.backends.targets import GENERIC, Target
from warpsmith.harness.code import CHUNK_BYTES, Code, word
from warpsmith.harness.stubs import is_plain
from warpsmith.ir.dialect import NEWEST
from warpsmith.ir.layout import Unsized
from warpsmith.ir.model import Composite, Constant, Filler, Module, Parameter, Symbol, Value, Variable
from warpsmith.ir.references import parts_of
from warpsmith.ir.types import I8, I32, VOID, ArrayType, PointerType, scalars_in

MIRRORED_BYTES = 1024  # Of one variable.
_MOST_MIRRORS = 8
_MOST_SEEDED_BYTES = 4096
_DECLARING = ("external", "extern_weak", "dllimport", "externally_initialized")


class Mirror(NamedTuple):
    """A buffer that a variable is filled from before the run, copied to after it, or both."""

    address: Value
    size: int
    align: int
    is_read: bool
    is_written: bool
    is_log: bool = False  # Threads may still add to it while it is copied.

    def parameter(self, name: str, type_: PointerType) -> Parameter:
        return Parameter(type_, name, (f"dereferenceable({self.size})",))

    def fill(self, code: Code, buffer: Value) -> None:
        if self.is_read:
            code.copy(self.address, buffer, self.size, self.align)

    def save(self, code: Code, buffer: Value) -> None:
        if self.is_log:
            atomic = {"flags": ("atomic",), "ordering": "monotonic", "align": 4}
            for at in map(word, range(self.size // 4)):
                value = code.emit("load", I32, code.element(self.address, I32, at), name="logged", **atomic)
                code.emit("store", VOID, value, code.element(buffer, I32, at), name="", **atomic)
        elif self.is_written:
            code.copy(buffer, self.address, self.size, self.align)


def seeded_bytes(name: str, size: int) -> bytes:
    """They are finite and of moderate size when read as floats of any format."""
    source = random.Random(name)
    return bytes(source.randrange(0x38, 0x48) if at % 2 else source.randrange(256) for at in range(size))


def of_bytes(data: bytes) -> Composite:
    return Composite(ArrayType(len(data), I8), tuple(Constant(I8, byte) for byte in data))


def _size(variable: Variable, target: Target) -> int:
    """0 for one that is left alone, such as a texture or the array that stands for dynamic shared memory."""
    spaces = (GENERIC, target.global_space, target.shared_space, target.constant_space)
    if variable.space not in spaces or variable.annotations or variable.name.startswith(("llvm.", "__oclc_")):
        return 0
    try:
        return target.layout(NEWEST).size(variable.type) if is_plain(variable.type) else 0
    except Unsized:
        return 0


def with_definitions(module: Module, target: Target) -> Module:
    def defined(variable: Variable) -> Variable:
        if variable.initializer is not None or not (size := _size(variable, target)):
            return variable
        prefix = tuple(text for text in variable.prefix if text not in _DECLARING)
        if variable.space == target.shared_space:
            return replace(variable, initializer=Filler(variable.type, "undef"), prefix=prefix)
        value: Value = Filler(variable.type, "zeroinitializer")
        if size <= _MOST_SEEDED_BYTES and not any(isinstance(one, PointerType) for one in scalars_in(variable.type)):
            value = of_bytes(seeded_bytes(variable.name, size))
        align = variable.align or target.layout(NEWEST).align(variable.type)
        prefix += ("externally_initialized",)  # So that no load is folded.
        return replace(variable, type=value.type, initializer=value, align=align, prefix=prefix)

    return replace(module, variables=tuple(map(defined, module.variables)))


def mirrors_of(module: Module, target: Target) -> dict[str, Mirror]:
    """By the variable's name, for a module as its file has it. Shared and external variables are inputs."""
    loaded: set[str] = set()
    stored: set[str] = set()
    for instruction in module.instructions():
        for at, operand in enumerate(instruction.operands):
            names = {part.name for part in parts_of(operand) if isinstance(part, Symbol)}
            loaded |= set() if (instruction.op, at) == ("store", 1) else names
            stored |= set() if instruction.op == "load" else names
    found: dict[str, Mirror] = {}
    for variable in module.variables:
        if variable.constant or variable.space == target.constant_space or not (size := _size(variable, target)):
            continue
        is_input = variable.initializer is None or variable.space == target.shared_space
        align = min(variable.align or target.layout(NEWEST).align(variable.type), CHUNK_BYTES)
        is_read, is_written = is_input and variable.name in loaded, variable.name in stored
        if (is_read or is_written) and len(found) < _MOST_MIRRORS:
            found[variable.name] = Mirror(variable.address, min(size, MIRRORED_BYTES), align, is_read, is_written)
    return found


def mirror_of_log(log: Variable) -> Mirror:
    assert isinstance(log.type, ArrayType)
    return Mirror(log.address, 4 * log.type.count, 4, False, True, True)
