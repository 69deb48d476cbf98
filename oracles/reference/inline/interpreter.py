"""Runs one `asm` call: passes its operands in and out, and follows its guards and branches."""

from __future__ import annotations

import inspect
from functools import cache, cached_property

import numpy as np

from oracles.emulation.stops import Unsupported
from oracles.ptx import syntax
from oracles.ptx.collectives import patience
from oracles.ptx.forms import CARRY
from oracles.reference import access
from oracles.reference.inline import collectives, matrices, memory  # noqa: F401 (they fill the table)
from oracles.reference.inline.computing import emulated
from oracles.reference.inline.intrinsics import as_assembly
from oracles.reference.inline.registers import Handler, Lasting, Registers, own_handler
from oracles.reference.inline.statements import Assembly, assembly_of, statement_of
from oracles.reference.lanes import Array, Datum, Lanes, ones
from oracles.reference.state import State
from oracles.reference.stops import Indeterminate, UnmodelledIntrinsic
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import VOID, IntType, PointerType, StructType, Type, VectorType, integer, is_aggregate, scalar


@cache
def _handler(form: str, operands: int) -> Handler:
    if not (handler := own_handler(form) or emulated(form)):
        raise Indeterminate(f"the PTX instruction {form[:80]} is not modelled")
    try:
        inspect.signature(handler).bind(*range(1 + operands))
    except TypeError:
        raise Indeterminate(f"the PTX instruction {form} with {operands} operands is not modelled") from None
    return handler


def _result_types(call: Instruction) -> tuple[Type, ...]:
    return call.type.fields if isinstance(call.type, StructType) else () if call.type == VOID else (call.type,)


def _packed(call: Instruction, results: list[Datum]) -> Datum | None:
    return tuple(results) if isinstance(call.type, StructType) else next(iter(results), None)


class Interpreter:
    def __init__(self, state: State) -> None:
        self._state = state

    @cached_property
    def _lasting(self) -> Lasting:
        return Lasting(np.zeros(self._state.count, np.int64), np.zeros(self._state.count, bool))

    @cached_property
    def _keeps_carry(self) -> bool:
        """Whether the carry flag lasts from one `asm` to the next. LLVM's own code for wide integers sets it."""
        types = (scalar(one.type) for one in self._state.case.module.instructions() if not assembly_of(one))
        return not any(isinstance(type_, IntType) and type_.bits > 64 for type_ in types)

    def run(self, call: Instruction, arguments: list[Datum]) -> Datum | None:
        """For an `asm` call, or an intrinsic that stands for one."""
        if not (assembly := assembly_of(call) or as_assembly(call)):
            raise UnmodelledIntrinsic(f"the intrinsic {call.callee} is not modelled")
        if sum(one.is_result for one in assembly.constraints) != len(_result_types(call)):
            raise Indeterminate(f"the constraints of the inline assembly `{assembly.excerpt}` do not fit its result")
        is_ptx = access.is_ptx(self._state)
        if assembly.is_blank(is_ptx):
            return self._unchanged(assembly, call, arguments)
        if not is_ptx:
            raise Indeterminate(f"the inline assembly `{assembly.excerpt}` is not modelled")
        try:
            return self._run_ptx(assembly, call, arguments)
        except Unsupported as gap:
            raise Indeterminate(f"the inline assembly `{assembly.excerpt}` is not modelled: {gap}") from None

    def _unchanged(self, assembly: Assembly, call: Instruction, arguments: list[Datum]) -> Datum | None:
        """With no instruction, an output is the input that is tied to it, or else unknown."""
        taking = (one.code for one in assembly.constraints if not one.is_result)
        tied = {code: (one.type, value) for code, one, value in zip(taking, call.operands[1:], arguments, strict=False)}
        numbers = (str(at) for at, one in enumerate(assembly.constraints) if one.is_result)
        results = []
        for number, type_ in zip(numbers, _result_types(call), strict=True):
            source, value = tied.get(number, (VOID, ()))
            results.append(value if source == type_ else self._state.filler(type_, "undef"))
        return _packed(call, results)

    def _run_ptx(self, assembly: Assembly, call: Instruction, arguments: list[Datum]) -> Datum | None:
        state, lasting, (body, inputs, outputs) = self._state, self._lasting, statement_of(assembly, call)
        lasting.declared |= {name: bits for name, bits in body.registers.items() if "#" not in name}
        registers = Registers(state, call, lasting, body)
        for name, bits in inputs + outputs:
            registers.declare(name, bits)
        for (name, bits), operand, value in zip(inputs, call.operands[1:], arguments, strict=True):
            if name:
                registers.values[name] = _passed_in(registers, value, operand.type, bits)
        # Only statements with side effects keep their order.
        if lasting.carry and lasting.carry[0] is state.frame and assembly.has_side_effects:
            registers.values[CARRY] = lasting.carry[1]
        _run_body(registers, body)
        if CARRY in registers.values:
            lasts = assembly.has_side_effects and self._keeps_carry
            lasting.carry = (state.frame, registers.values[CARRY]) if lasts else None
        pairs = zip(outputs, _result_types(call), strict=True)
        return _packed(
            call, [_passed_out(registers, registers.held(name), bits, type_) for (name, bits), type_ in pairs]
        )


def _bits_in_register(state: State, type_: Type, bits: int) -> int:
    """The bits of a type. An integer or a pointer is cut or extended to its register; anything else must fit."""
    own = 0 if is_aggregate(type_) else state.layout.bits(type_)
    if own != bits and not isinstance(type_, IntType | PointerType):
        raise Indeterminate(f"an operand of type {type_} in a register of {bits} bits is not modelled")
    return own


def _fitted(registers: Registers, value: Lanes, source: int, bits: int) -> Lanes:
    """LLVM extends a value with any bits."""
    return registers.resized(value, source, bits).blurred(np.array(bits > source), ones(bits) & ~ones(source))


def _passed_in(registers: Registers, value: Datum, type_: Type, bits: int) -> Lanes:
    own = _bits_in_register(registers.state, type_, bits)
    assert isinstance(value, Lanes)
    if isinstance(type_, VectorType):
        return registers.operate("bitcast", integer(bits), value, source=type_)
    return _fitted(registers, value, own, bits)


def _passed_out(registers: Registers, value: Lanes, bits: int, type_: Type) -> Lanes:
    own = _bits_in_register(registers.state, type_, bits)
    if isinstance(type_, IntType):
        return _fitted(registers, value, bits, own)
    if isinstance(type_, PointerType):
        return registers.operate("inttoptr", type_, value, source=integer(bits))
    return registers.operate("bitcast", type_, value, source=integer(bits))


def _run_body(registers: Registers, body: syntax.Function) -> None:
    """As in a function of the IR, the lanes at the earliest instruction run first, and those that meet others wait."""
    state, instructions, entered = registers.state, body.instructions, registers.state.mask
    waiting = {0: entered}
    while places := [at for at in waiting if at < len(instructions)]:
        at = min(places, key=lambda at: (patience(instructions[at].form), at))
        for target, mask in _step(registers, body, at, waiting.pop(at)):
            if np.count_nonzero(mask):
                waiting[target] = waiting[target] | mask if target in waiting else mask
    state.run_only(entered)


def _step(registers: Registers, body: syntax.Function, at: int, mask: Array) -> list[tuple[int, Array]]:
    """Runs one instruction, and says where its lanes go on."""
    state, (form, operands, guard) = registers.state, body.instructions[at]
    state.run_only(mask)
    state.spend(1)
    if guard:
        holds = registers.certain(guard, "pred", "a guard") != 0
        if form == "bra.uni":
            access.require_uniform(state, holds, "differs from its warp at bra.uni")
        state.run_only(mask & holds)
    if not len(state.running):
        return [(at + 1, mask)]
    if form in ("bra", "bra.uni"):
        if len(operands) != 1 or operands[0] not in body.labels:
            raise Indeterminate("a branch out of its inline assembly is not modelled")
        return [(body.labels[operands[0]], state.mask), (at + 1, mask & ~state.mask)]
    if form == "trap":
        raise Indeterminate("the kernel traps", state.mask)
    _handler(form, len(operands))(registers, *operands)
    return [(at + 1, mask)]
