"""Appends instructions and blocks to one function."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from generators.kernel import Kernel
from generators.numbers import number
from warpsmith.ir.model import Attributes, Block, CallAttributes, Instruction, Local, Symbol, Value
from warpsmith.ir.types import I1, I8, I32, I64, PTR, VOID, Type, integer, mangled, pointer, shaped, space_of, width


@dataclass(frozen=True)
class OpenPhi:
    """A phi whose later arms are not known yet."""

    value: Local
    block: list[Instruction]
    position: int

    def add(self, value: Value, label: str) -> None:
        phi = self.block[self.position]
        self.block[self.position] = phi._replace(operands=(*phi.operands, value), labels=(*phi.labels, label))


class Code:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.record = 0  # The record being built, counted from 1.
        self.prologue: list[Instruction] = []  # Goes first in the entry block.
        self.label = "entry"
        self._blocks: dict[str, list[Instruction]] = {self.label: []}
        self._current = self._blocks[self.label]
        self.unused: dict[str, tuple[Local, int]] = {}  # Values that nothing reads yet, with their records.

    def blocks(self) -> tuple[Block, ...]:
        blocks = self._blocks | {"entry": self.prologue + self._blocks["entry"]}
        return tuple(Block(label, tuple(instructions)) for label, instructions in blocks.items())

    def new_label(self) -> str:
        return self.kernel.name("bb")

    def start(self, label: str) -> None:
        self.label, self._current = label, self._blocks.setdefault(label, [])

    def use(self, *values: Value) -> None:
        for value in values:
            if type(value) is Local:
                self.unused.pop(value.name, None)

    def emit(self, op: str, type_: Type, *operands: Value, early: bool = False, **fields: Any) -> Local:
        """Appends to the current block, or if `early` to the prologue."""
        for value in operands:
            if type(value) is Local and value.name in self.unused:
                del self.unused[value.name]
        name = "" if type_ is VOID else self.kernel.name("v")
        (self.prologue if early else self._current).append(
            Instruction(op, type_, operands, name, record=self.record, **fields)
        )
        return Local(type_, name)

    def binary(self, op: str, a: Value, b: Value | int, *flags: str) -> Local:
        return self.emit(op, a.type, a, number(a.type, b) if isinstance(b, int) else b, flags=flags)

    def compare(self, predicate: str, a: Value, b: Value | int) -> Local:
        return self.emit(
            "icmp", shaped(a.type, I1), a, number(a.type, b) if isinstance(b, int) else b, predicate=predicate
        )

    def select(self, condition: Value, a: Value, b: Value) -> Local:
        return self.emit("select", a.type, condition, a, b)

    def resize(self, value: Value, type_: Type, extension: str = "zext") -> Value:
        if value.type == type_:
            return value
        return self.emit("trunc" if width(type_) < width(value.type) else extension, type_, value)

    def alloca(self, type_: Type, align: int, *count: Value, early: bool = True) -> Local:
        space = self.kernel.target.alloca_space
        return self.emit("alloca", pointer(space), *count, subject=type_, align=align, early=early)

    def to_integer(self, address: Value) -> Local:
        """The address as an integer of its own width."""
        return self.emit("ptrtoint", integer(self.kernel.layout.bits(address.type)), address)

    def to_space(self, address: Value, space: int) -> Value:
        return address if space_of(address.type) == space else self.emit("addrspacecast", pointer(space), address)

    def call(self, name: str, type_: Type, *arguments: Value, **fields: Any) -> Local:
        return self.emit("call", type_, Symbol(PTR, name), *arguments, **fields)

    def intrinsic(self, name: str, *arguments: Value, flags: Attributes = ()) -> Local:
        """An intrinsic that is overloaded on its first argument's type, which it also returns."""
        return self.call(f"{name}.{mangled(arguments[0].type)}", arguments[0].type, *arguments, flags=flags)

    def element(self, type_: Type, base: Value, *indices: Value | int, flags: Attributes = ()) -> Local:
        operands = [number(I32, index) if isinstance(index, int) else index for index in indices]
        return self.emit("getelementptr", base.type, base, *operands, subject=type_, flags=flags)

    def offset(self, base: Value, bytes_: int) -> Value:
        return self.element(I8, base, number(I64, bytes_)) if bytes_ else base

    def load(self, type_: Type, address: Value, align: int, **fields: Any) -> Local:
        return self.emit("load", type_, address, align=align, **fields)

    def store(self, value: Value, address: Value, align: int, **fields: Any) -> None:
        self.emit("store", VOID, value, address, align=align, **fields)

    def move(
        self, op: str, target: Value, source: Value, size: Value, aligns: tuple[int, ...], volatile: bool = False
    ) -> None:
        """memcpy, memmove or memset."""
        overloads = [mangled(value.type) for value in ((target, size) if op == "memset" else (target, source, size))]
        attributes = CallAttributes(arguments=tuple((f"align {align}",) if align > 1 else () for align in aligns))
        name = ".".join(["llvm", op, *overloads])
        self.call(name, VOID, target, source, size, number(I1, volatile), attributes=attributes)

    def jump(self, label: str) -> str:
        """Ends the block, and returns its label for the phis that follow."""
        self.emit("br", VOID, labels=(label,))
        return self.label

    def branch(self, condition: Value, taken: str, otherwise: str) -> str:
        self.emit("br", VOID, condition, labels=(taken, otherwise))
        return self.label

    def phi(self, *arms: tuple[Value, str]) -> OpenPhi:
        values, labels = zip(*arms, strict=True)
        return OpenPhi(self.emit("phi", values[0].type, *values, labels=labels), self._current, len(self._current) - 1)
