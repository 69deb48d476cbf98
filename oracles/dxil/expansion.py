"""Collects the plain instructions that stand for one operation of DXIL."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from oracles.dxil.program import Handle
from warpsmith.ir.model import Constant, Filler, Instruction, Local, Symbol, Value
from warpsmith.ir.resources import Binding
from warpsmith.ir.types import I32, PTR, VOID, HandleType, Type, width


class NotModelled(Exception):
    """The message names what the reader lacks."""


def word(number: int) -> Constant:
    return Constant(I32, number % (1 << 32))


@dataclass
class Expansion:
    original: Instruction
    handles: Mapping[Value, Handle]
    bound: Mapping[Binding, HandleType]  # What the host binds.
    instructions: list[Instruction] = field(default_factory=list)

    @property
    def type(self) -> Type:
        return self.original.type

    def emit(self, op: str, type_: Type, *operands: Value, **fields: Any) -> Local:
        name = "" if type_ == VOID else f"line {self.original.line}.{len(self.instructions)}"
        self.instructions.append(Instruction(op, type_, operands, name, line=self.original.line, **fields))
        return Local(type_, name)

    def binary(self, op: str, a: Value, b: Value | int) -> Local:
        return self.emit(op, a.type, a, Constant(a.type, b % (1 << width(a.type))) if isinstance(b, int) else b)

    def call(self, name: str, type_: Type, *arguments: Value) -> Local:
        return self.emit("call", type_, Symbol(PTR, f"llvm.{name}"), *arguments)

    def resized(self, value: Value, type_: Type, extension: str = "zext") -> Value:
        if value.type == type_:
            return value
        return self.emit("trunc" if width(type_) < width(value.type) else extension, type_, value)

    def struct(self, fields: Sequence[Value | None]) -> Value:
        """Of the operation's type. Fields that are None or left out are undefined."""
        whole: Value = Filler(self.type, "undef")
        for at, one in enumerate(fields):
            whole = self.emit("insertvalue", self.type, whole, one, indices=(at,)) if one else whole
        return whole
