"""Writes the bodies of the functions that Warpsmith adds to a user's module."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from warpsmith.ir.edit import unused_name
from warpsmith.ir.model import Block, Constant, Instruction, Local, Symbol, Value
from warpsmith.ir.types import I1, I32, I64, PTR, VOID, Type, VectorType, mangled

_CHUNK = VectorType(4, I32)
CHUNK_BYTES = 16


def word(number: int) -> Constant:
    return Constant(I32, number % (1 << 32))


class Code:
    def __init__(self, taken: Iterable[str] = (), label: str = "entry") -> None:
        self._taken, self._label = {*taken, label}, label
        self._done: list[Block] = []
        self._open: list[Instruction] = []

    def name(self, stem: str) -> str:
        return unused_name(self._taken, stem)

    def add(self, instruction: Instruction) -> Local:
        self._open.append(instruction)
        return instruction.result

    def emit(self, op: str, type_: Type, *operands: Value, name: str = "", **fields: Any) -> Local:
        return self.add(Instruction(op, type_, operands, "" if type_ == VOID else self.name(name or op), **fields))

    def call(self, callee: str, type_: Type, *arguments: Value) -> Local:
        return self.emit("call", type_, Symbol(PTR, callee), *arguments)

    def element(self, pointer: Value, type_: Type, index: Value) -> Local:
        return self.emit("getelementptr", pointer.type, pointer, index, name="address", subject=type_)

    def _start(self, label: str) -> None:
        self._done.append(Block(self._label, tuple(self._open)))
        self._label, self._open = label, []

    @contextmanager
    def only_if(self, condition: Value) -> Iterator[None]:
        then, after = self.name("then"), self.name("after")
        self.emit("br", VOID, condition, labels=(then, after))
        self._start(then)
        yield
        self.emit("br", VOID, labels=(after,))
        self._start(after)

    def copy(self, target: Value, source: Value, size: int, align: int) -> None:
        """A backend makes a loop over single bytes of a long memcpy, which is slow to interpret."""
        if size <= 4 * CHUNK_BYTES or size % CHUNK_BYTES or align < CHUNK_BYTES:
            memcpy = f"llvm.memcpy.{mangled(target.type)}.{mangled(source.type)}.i64"
            self.call(memcpy, VOID, target, source, Constant(I64, size), Constant(I1, 0))
            return
        before, loop, after = self._label, self.name("copy"), self.name("copied")
        following = Local(I32, self.name("next"))
        self.emit("br", VOID, labels=(loop,))
        self._start(loop)
        index = self.emit("phi", I32, word(0), following, name="index", labels=(before, loop))
        chunk = self.emit("load", _CHUNK, self.element(source, _CHUNK, index), align=CHUNK_BYTES)
        self.emit("store", VOID, chunk, self.element(target, _CHUNK, index), align=CHUNK_BYTES)
        self.add(Instruction("add", I32, (index, word(1)), following.name))
        more = self.emit("icmp", I1, following, word(size // CHUNK_BYTES), name="more", predicate="ult")
        self.emit("br", VOID, more, labels=(loop, after))
        self._start(after)

    def returning(self, *value: Value) -> tuple[Block, ...]:
        self.emit("ret", VOID, *value)
        return (*self._done, Block(self._label, tuple(self._open)))
