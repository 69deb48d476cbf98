"""The registers of inline PTX, which hold the reference's own values: with unknown bits, poison and provenance."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from oracles.emulation.table import Table
from oracles.ptx.forms import CARRY, WAYS, Options
from oracles.ptx.syntax import TYPE_BITS, Function
from oracles.ptx.threads import elements, literal
from oracles.reference import cells, pointers
from oracles.reference.lanes import Array, Datum, Lanes, ones, pick, wrap
from oracles.reference.semantics import INSTRUCTIONS, INTRINSICS
from oracles.reference.state import Frame, State
from oracles.reference.stops import Indeterminate
from oracles.reference.threads import intrinsic_for
from warpsmith.ir.model import Instruction, Local, Symbol
from warpsmith.ir.types import PTR, Type, integer

Handler = Callable[..., None]  # Takes the registers and the text of each operand.
_HANDLERS = Table[Handler | None]()  # A builder may decline.
handles = _HANDLERS.row


@cache
def own_handler(form: str) -> Handler | None:
    return next(filter(None, (build(*groups) for build, groups in _HANDLERS.matches(form))), None)


class Copy(NamedTuple):
    """A `cp.async` that has not completed. Each array has a row for every lane."""

    call: Instruction
    mask: Array
    group: Array
    target: Lanes
    cells: Array


@dataclass
class Lasting:
    """What outlasts one `asm` call."""

    commits: Array  # How many groups of copies each lane has committed.
    has_arrived: Array  # At the cluster's barrier.
    copies: list[Copy] = field(default_factory=list)
    carry: tuple[Frame, Lanes] | None = None
    declared: dict[str, int] = field(default_factory=dict)  # Registers outside any braces, with their bits.
    ways: list[Options] = field(default_factory=lambda: [Options(way, way) for way in range(WAYS)])


def type_of(name: str) -> Type:
    """The integers that hold a type of PTX."""
    return integer(1 if name == CARRY else TYPE_BITS[name])


class Registers:
    def __init__(self, state: State, call: Instruction, lasting: Lasting, body: Function) -> None:
        self.state = state
        self.call = call
        self.lasting = lasting
        self.values: dict[str, Lanes] = {}
        self._body = body
        self._bits = {CARRY: 1}

    def declare(self, name: str, bits: int) -> None:
        self._bits[name] = bits

    def bits(self, name: str) -> int:
        """A register's width, or 0 for any other operand."""
        return self._bits.get(name) or self._body.register_bits(name) or self.lasting.declared.get(name, 0)

    def _home(self, name: str) -> tuple[dict[str, Datum], str]:
        """A register outside any braces is the function's, so a later `asm` may read it."""
        if name in self.lasting.declared:
            return self.state.frame.values, f"asm {name}"
        return self.values, name  # type: ignore[return-value]

    def unknown(self, bits: int) -> Lanes:
        return self.state.full(integer(bits), 0).blurred(np.array(True), ones(bits))

    def held(self, name: str) -> Lanes:
        values, key = self._home(name)
        found = values.get(key)
        return found if isinstance(found, Lanes) else self.unknown(self.bits(name))

    def read(self, text: str, type_: str) -> Lanes:
        """A source operand, cut to a type. It may be an address."""
        if bits := self.bits(text):
            return self.resized(self.held(text), bits, TYPE_BITS.get(type_, 1))
        if text[0] == "!" and type_ == "pred" and self.bits(text[1:]) == 1:
            return self.operate("xor", type_of("pred"), self.held(text[1:]), self.read("1", "pred"))
        if text[0] != "%" and (number := literal(text, type_)) is not None:
            return self.state.full(type_of(type_), number)
        if (name := intrinsic_for(text[1:])) in INTRINSICS:
            bits = 64 if text.endswith(("64", "globaltimer")) else 1 if text == "%is_explicit_cluster" else 32
            return self.resized(self.operate(name, integer(bits)), bits, TYPE_BITS[type_])
        raise Indeterminate(f"the operand {text.partition('#')[0][:40]} in inline PTX is not modelled")

    def number(self, text: str, type_: str) -> Lanes:
        return self.state.memory.numeric(self.read(text, type_))

    def certain(self, text: str, type_: str, use: str) -> Array:
        return self.state.certain(self.read(text, type_), use)

    def write(self, name: str, value: Lanes, type_: str) -> None:
        """A register that is wider than the type gets its sign or zeros, as in `ld` and `cvt`."""
        if name == "_":
            return
        if not (bits := self.bits(name)):
            raise Indeterminate(f"the destination {name[:40]} in inline PTX is not modelled")
        value = self.resized(value, TYPE_BITS.get(type_, 1), bits, is_signed=type_[0] == "s")
        values, key = self._home(name)
        is_whole = len(self.state.running) == self.state.count
        values[key] = value if is_whole else pick(self.state.mask, value, self.held(name))

    def listed(self, text: str, count: int) -> list[str]:
        if len(found := elements(text)) != count:
            raise Indeterminate(f"an operand in inline PTX has {len(found)} elements, where {count} are modelled")
        return found

    def resized(self, value: Lanes, source: int, bits: int, is_signed: bool = False) -> Lanes:
        if source == bits:
            return value
        if bits < source and value.is_plain:
            return Lanes(wrap(value.bits, bits))
        op = "trunc" if bits < source else "sext" if is_signed else "zext"
        return self.operate(op, integer(bits), value, source=integer(source))

    def operate(
        self, op: str, type_: Type, *values: Lanes, source: Type | None = None, flags: tuple[str, ...] = ()
    ) -> Lanes:
        """An instruction or an intrinsic of the IR. Its operands have the type `source`, or else that of its result."""
        operands = (Local(source or type_, ""),) * len(values)
        like = (
            Instruction(op, type_, operands)
            if op in INSTRUCTIONS
            else Instruction("call", type_, (Symbol(PTR, op), *operands))
        )
        result: Lanes = (INSTRUCTIONS.get(op) or INTRINSICS[op])(self.state, like._replace(flags=flags), *values)
        return result

    def encoded(self, values: Sequence[Lanes], type_: Type) -> Array:
        return np.hstack([cells.encode(value, type_, self.state.layout, self.state.count) for value in values])

    def decoded(self, found: Array, type_: Type) -> list[Lanes]:
        parts = np.hsplit(found, found.shape[1] // self.state.layout.store_size(type_))
        return [cells.decode_leaf(part, type_, self.state.layout) for part in parts]

    def pointer(self, text: str, space: int, offset: int = 0) -> Lanes:
        """A register's value as an address in a space of the IR."""
        address = self.read(text, "b64")
        if offset:
            address = self.operate("add", integer(64), address, self.state.full(integer(64), offset & ones(64)))
        return pointers.as_seen_by_ptx(self.state, address, space)
