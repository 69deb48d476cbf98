"""Straight-line code that mutants gain."""

from __future__ import annotations

import itertools
from collections.abc import Collection
from typing import Any

from warpsmith.ir.model import Instruction, Value
from warpsmith.ir.types import Type


class Snippet:
    def __init__(self, taken: Collection[str] = ()) -> None:
        self._instructions: list[Instruction] = []
        self._names = (name for at in itertools.count() if (name := f"added{at}") not in taken)

    def name(self) -> str:
        return next(self._names)

    def append(self, instruction: Instruction) -> Value:
        self._instructions.append(instruction)
        return instruction.result

    def emit(self, op: str, type_: Type, *operands: Value, **details: Any) -> Value:
        return self.append(Instruction(op, type_, operands, self.name(), **details))

    def take(self) -> tuple[Instruction, ...]:
        """What was added since the last time."""
        taken, self._instructions = tuple(self._instructions), []
        return taken
