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
from warpsmith.ir.types import I1, FloatType, HandleType, IntType

_SHIFTS = ("shl", "lshr", "ashr")


def read_back(
    program: Program, entry: str, bound: Mapping[Binding, HandleType], undefined: int | None = None
) -> Module:
    """Each instruction keeps the line of the DXIL that it came from. Raises Malformed, NotModelled or Unbound.

    `undefined` is 0 or 1, to take for each operand that is `undef`.
    """
    sizes = ",".join(map(str, program.threads(entry)))

    def plain(function: Function) -> Function:
        handles = program.handles(function)
        function = edit.map_instructions(
            function, lambda one: _settled(Expansion(_defined(one), handles, bound), undefined)
        )
        attributes = (f'{SHADER_STAGE}="compute"', f'{SHADER_THREADS}="{sizes}"')
        return replace(function, attributes=attributes if function.name == entry else ())

    module = only_what_is_used(replace(program.module, others=()), entry)
    return only_what_is_used(edit.map_functions(module, plain), entry)


def _defined(instruction: Instruction) -> Instruction:
    """A GPU has no poison, which is why the backend may drop `freeze`. So flags promise nothing here."""

    def undefined(value: Value) -> Value:
        return Filler(value.type, "undef") if isinstance(value, Filler) and value.kind == "poison" else value

    return instruction._replace(flags=(), metadata=(), operands=tuple(map(undefined, instruction.operands)))


def _settled(e: Expansion, undefined: int | None) -> list[Instruction]:
    """What an operation itself leaves undefined stays so."""

    def settled(value: Value) -> Value:
        is_own = (
            isinstance(value, Filler) and value.kind == "undef" and any(value is one for one in e.original.operands)
        )
        if not is_own or undefined is None or not isinstance(type_ := value.type, IntType | FloatType):
            return value
        return Constant(
            type_, undefined * (type_.bias << type_.fraction) if isinstance(type_, FloatType) else undefined
        )

    return [one._replace(operands=tuple(map(settled, one.operands))) for one in _expanded(e)]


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
