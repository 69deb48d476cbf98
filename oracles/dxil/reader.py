"""Reads DXIL back into plain IR, so that the reference can run it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from oracles.dxil.expansion import Expansion, NotModelled
from oracles.dxil.operations import OPERATIONS
from oracles.dxil.program import Program, opcode_of
from warpsmith.ir import edit
from warpsmith.ir.model import SHADER_STAGE, SHADER_THREADS, Constant, Filler, Function, Instruction, Module, Value
from warpsmith.ir.references import only_what_is_used
from warpsmith.ir.resources import Binding
from warpsmith.ir.types import I1, HandleType, IntType

_SHIFTS = ("shl", "lshr", "ashr")


def read_back(program: Program, entry: str, bound: Mapping[Binding, HandleType]) -> Module:
    """Each instruction keeps the line of the DXIL that it came from. Raises Malformed, NotModelled or Unbound."""
    sizes = ",".join(map(str, program.threads(entry)))

    def plain(function: Function) -> Function:
        handles = program.handles(function)
        function = edit.map_instructions(function, lambda one: _expanded(Expansion(_defined(one), handles, bound)))
        attributes = (f'{SHADER_STAGE}="compute"', f'{SHADER_THREADS}="{sizes}"')
        return replace(function, attributes=attributes if function.name == entry else ())

    module = only_what_is_used(replace(program.module, others=()), entry)
    return only_what_is_used(edit.map_functions(module, plain), entry)


def _defined(instruction: Instruction) -> Instruction:
    """A GPU has no poison, which is why the backend may drop `freeze`. So flags promise nothing here."""

    def undefined(value: Value) -> Value:
        return Filler(value.type, "undef") if isinstance(value, Filler) and value.kind == "poison" else value

    return instruction._replace(flags=(), metadata=(), operands=tuple(map(undefined, instruction.operands)))


def _expanded(e: Expansion) -> list[Instruction]:
    instruction = e.original
    if instruction.op in _SHIFTS and isinstance(instruction.type, IntType):  # It takes the amount's low bits.
        value, amount = instruction.operands
        masked = e.binary("and", amount, instruction.type.bits - 1)
        return [*e.instructions, instruction._replace(operands=(value, masked))]
    if (opcode := opcode_of(instruction)) is None:
        return [instruction]
    if not (operation := OPERATIONS.get(opcode)) or not operation.semantics:
        raise NotModelled(f"the operation {operation.name if operation else opcode}")
    if not (result := operation.semantics(e, *instruction.operands[2:])) or not instruction.name:
        return e.instructions
    copy = Instruction("select", e.type, (Constant(I1, 1), result, result), instruction.name, line=instruction.line)
    return [*e.instructions, copy]
