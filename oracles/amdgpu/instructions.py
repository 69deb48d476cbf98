"""Decodes the text of an instruction, with the rows of all the families."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from oracles.amdgpu import accesses, atomics, control, scalar  # noqa: F401 (they fill the table)
from oracles.amdgpu.decoding import INSTRUCTIONS, Instruction, Operation, Run
from oracles.amdgpu.lanes import move_relative
from oracles.amdgpu.processors import Processor
from oracles.amdgpu.registers import registers_named
from oracles.amdgpu.syntax import plain_name
from oracles.amdgpu.vector import builder_for
from oracles.amdgpu.wave import Wave
from oracles.emulation.stops import Unsupported

PAIRED = " :: "


@lru_cache(4096)
def _builder(name: str) -> Callable[[Instruction], Run] | None:
    if found := INSTRUCTIONS.find(name):
        build, groups = found
        return lambda one: build(one, *groups)
    return builder_for(name)


def is_implemented(mnemonic: str) -> bool:
    return _builder(plain_name(mnemonic)) is not None


@lru_cache(1 << 15)
def decode(text: str, processor: Processor) -> Operation:
    """Raises Unsupported."""
    if PAIRED in text:
        first, _, second = text.partition(PAIRED)
        return _paired(decode(first, processor), decode(second, processor))
    one = Instruction(text, processor)
    if not (build := _builder(one.name)):
        raise Unsupported(f"{one.mnemonic[:60]} is not implemented")
    return one.operation(build(one))


def _paired(first: Operation, second: Operation) -> Operation:
    """Both halves of a VOPD pair read before either writes."""
    target = registers_named(first.writes[0][0]) if first.writes else None
    if target is None or not target.is_vector:
        raise Unsupported("that pair of instructions is not implemented")

    def run(wave: Wave) -> None:
        old = wave.vgprs[target.first]
        first.run(wave)
        new, wave.vgprs[target.first] = wave.vgprs[target.first], old
        second.run(wave)
        wave.vgprs[target.first] = new

    return Operation(run, first.uses | second.uses, first.reads + second.reads, first.writes + second.writes, ())


@lru_cache(1024)
def decode_indexed(text: str, processor: Processor, indexed: str) -> Operation:
    """For a vector instruction after s_set_gpr_idx_on."""
    one = Instruction(text, processor)
    if one.name != "v_mov_b32":
        raise Unsupported(f"{one.mnemonic} is not implemented with indexed registers")
    return one.operation(move_relative(one, "s" if indexed == "SRC0" else "d", 0xFF))
