"""The table of instructions, and what a row needs to turn one into a function of a wave."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from oracles.amdgpu import operands
from oracles.amdgpu.memory import Bytes
from oracles.amdgpu.operands import Reader, ScalarReader, ScalarWriter, Writer
from oracles.amdgpu.processors import Processor
from oracles.amdgpu.registers import BOTH, INDEXED, Registers, registers_named
from oracles.amdgpu.syntax import parse, plain_name
from oracles.amdgpu.wave import Wave
from oracles.emulation.ieee import Words
from oracles.emulation.stops import Unsupported
from oracles.emulation.table import Table


class Jump(NamedTuple):
    """To a label, or to an address."""

    target: str | int


class Pause:
    """The wave has ended, or waits at a barrier."""


PAUSE = Pause()
Run = Callable[[Wave], Jump | Pause | None]
Use = tuple[str, str]  # An operand's registers, and the type that they hold.


class Part(NamedTuple):
    """The lanes of an access that go to one memory."""

    memory: Bytes
    which: Words | slice  # Among the lanes that are on.
    positions: Words


Locate = Callable[[Wave, int, str], list[Part]]  # From the size and the kind of an access. Some lane is on.


class Access(NamedTuple):
    locate: Locate
    size: int
    kind: str


class Operation(NamedTuple):
    run: Run
    uses: int  # The set of registers that must be declared, and must not be waiting for a load.
    reads: tuple[Use, ...]
    writes: tuple[Use, ...]
    address: tuple[Use, ...]  # The registers that say where it loads or stores.
    accesses: tuple[Access, ...] = ()


class Instruction:
    """One that is being decoded. It notes the registers that its row asks for."""

    def __init__(self, text: str, processor: Processor) -> None:
        self.mnemonic, self.operands, self.modifiers = parse(text)
        self.name, self.processor = _plain_name(self.mnemonic), processor
        self.uses = INDEXED if text.startswith("v_") else 0
        self.reads: list[Use] = []
        self.writes: list[Use] = []
        self.address: list[Use] = []
        self.accesses: list[Access] = []

    @property
    def mask_type(self) -> str:
        return f"u{self.processor.lanes}"

    def take(self, *counts: int) -> list[str]:
        """Its operands, of which it must have one of these counts."""
        if len(self.operands) not in counts:
            raise Unsupported(f"{self.mnemonic} is not implemented with {len(self.operands)} operands")
        return self.operands

    def flag(self, name: str) -> bool:
        return self.modifiers.pop(name, None) is not None

    def number(self, name: str, default: int = 0) -> int:
        return operands.integer(self.modifiers.pop(name)) if name in self.modifiers else default

    def numbers(self, name: str, count: int, default: int = 0) -> list[int]:
        """A list such as `op_sel:[0,1]`, filled up to this length."""
        given = self.modifiers.pop(name, "").strip("[]")
        return [*map(operands.integer, given.split(",") if given else ()), *[default] * count][:count]

    def note(self, uses: list[Use], text: str, type_: str, halves: int = BOTH) -> Registers | None:
        if registers := registers_named(text):
            self.uses |= registers.bits(halves)
            uses.append((text, type_))
        return registers

    def scalar(self, text: str, type_: str = "u32") -> ScalarReader:
        self.note(self.reads, text, type_)
        return operands.scalar_reader(text, type_)

    def scalar_result(self, text: str, type_: str = "u32") -> ScalarWriter:
        self.note(self.writes, text, type_)
        return operands.scalar_writer(text, 2 if type_.endswith("64") else 1)

    def vector(self, text: str, type_: str = "u32") -> Reader:
        self.note(self.reads, text, type_)
        return operands.reader(text, type_)

    def vector_result(self, text: str, type_: str = "u32", halves: int = BOTH) -> Writer:
        self.note(self.writes, text, type_, halves)
        return operands.writer(text, 2 if type_.endswith("64") else 1)

    def registers(self, text: str, *, is_vector: bool) -> Registers:
        registers = registers_named(text)
        if registers is None or registers.is_vector != is_vector:
            raise Unsupported(f"{self.mnemonic} is not implemented with the operand {text[:40]}")
        return registers

    def operation(self, run: Run) -> Operation:
        """A modifier that its row did not take is never ignored."""
        if self.modifiers:
            raise Unsupported(f"{self.mnemonic} is not implemented with {next(iter(self.modifiers))[:40]}")
        return Operation(
            run, self.uses, tuple(self.reads), tuple(self.writes), tuple(self.address), tuple(self.accesses)
        )


_plain_name = lru_cache(4096)(plain_name)
# Each row gets the instruction before its groups.
INSTRUCTIONS = Table[Run]()
