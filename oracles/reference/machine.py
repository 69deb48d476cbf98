"""Control flow and calls.

Lanes wait at the start of segments, and the earliest segment with any runs next, which makes them
reconverge. A segment that starts with a barrier or a shuffle goes last, so that everyone can arrive.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oracles.reference import calls, inline, library, selection, stack, wmma
from oracles.reference.annotations import restricted
from oracles.reference.constants import Constants
from oracles.reference.lanes import Array, Datum, Lanes, merge
from oracles.reference.polls import polls_in
from oracles.reference.semantics import INSTRUCTIONS, INTRINSICS, PATIENCE, intrinsic_name, is_annotation
from oracles.reference.sizes import footprint
from oracles.reference.state import Frame, State
from oracles.reference.stops import AlwaysUndefined, Indeterminate, Misaligned, OverLimit, Stop, Undefined
from warpsmith import limits
from warpsmith.ir.flow import reverse_postorder
from warpsmith.ir.model import (
    TERMINATORS,
    Composite,
    Expression,
    Filler,
    Function,
    Instruction,
    Local,
    Parameter,
    Value,
    attribute,
)
from warpsmith.ir.types import space_of

_LAST = max(PATIENCE.values())
_BUILT_AT_EACH_USE = (Composite, Expression, Filler)


@dataclass
class _Segment:
    label: str
    rank: tuple[int, int]
    instructions: list[Instruction]  # The last is a terminator, unless the block goes on in the next segment.
    visits: int = 0


@dataclass
class _Body:
    segments: list[_Segment]
    starts: dict[str, int]
    phis: dict[str, list[Instruction]]
    footprint: int  # Of all the values that one call of it holds.


class Machine:
    def __init__(self, state: State) -> None:
        self.state = state
        self.constants = Constants(state)
        self._functions = {function.name: function for function in state.case.module.functions}
        self._bodies: dict[str, _Body] = {}
        self._assembly = inline.Interpreter(state)
        self._depth = 0
        self._held = 0
        self._threads_meet = any(
            intrinsic_name(instruction.callee) in PATIENCE or inline.patience_of(instruction)
            for instruction in state.case.module.instructions()
            if instruction.op == "call"
        )

    def _body(self, function: Function) -> _Body:
        if function.name not in self._bodies:
            body = self._bodies[function.name] = _Body([], {}, {}, self._footprint(function))
            polling = {poll.label for poll in polls_in(function)}  # These wait for others, and so go after them.
            self._threads_meet |= bool(polling)
            for block in reverse_postorder(function):
                body.starts[block.label] = len(body.segments)
                body.phis[block.label] = [instruction for instruction in block.instructions if instruction.op == "phi"]
                rank = (_LAST, -1) if block.label in polling else (0, len(body.segments))
                body.segments.append(_Segment(block.label, rank, []))
                for instruction in block.instructions[len(body.phis[block.label]) :]:
                    if self._threads_meet and instruction.op == "call":
                        name = intrinsic_name(instruction.callee)
                        is_call = not name.startswith("llvm.") and not inline.assembly_of(instruction)
                        if patience := PATIENCE.get(name, _LAST - 1 if is_call else inline.patience_of(instruction)):
                            body.segments.append(_Segment(block.label, (patience, len(body.segments)), []))
                    body.segments[-1].instructions.append(instruction)
        return self._bodies[function.name]

    def _footprint(self, function: Function) -> int:
        values: list[Parameter | Instruction | Value] = [*function.parameters]
        for instruction in function.instructions():
            values.append(instruction)
            if instruction.op == "call":  # It may have any number of constant arguments, and holds them all at once.
                values += [one for one in instruction.operands if isinstance(one, _BUILT_AT_EACH_USE)]
        types = {value.type.text: value.type for value in values}
        sizes = {text: footprint(type_, self.state.count) for text, type_ in types.items()}
        return sum([sizes[value.type.text] for value in values])

    def open_frame(self, function: Function) -> None:
        """Makes a new frame the current one, if there is room for its values."""
        self._held += self._body(function).footprint
        if self._held > limits.REFERENCE_HELD_BYTES:
            limit = f"the limit of {limits.REFERENCE_HELD_BYTES >> 20} MiB"
            raise OverLimit(f"the values of its threads take more than {limit}")
        self.state.frame = Frame(function, {})

    def _value(self, value: Value) -> Datum:
        return self.state.frame.values[value.name] if type(value) is Local else self.constants.value(value)

    def _bits(self, value: Value, use: str) -> Array:
        lanes = self._value(value)
        assert isinstance(lanes, Lanes)
        return self.state.certain(lanes, use)

    def _define(self, name: str, value: Datum) -> None:
        """Other lanes may have been here before, and still need what they computed."""
        state, values = self.state, self.state.frame.values
        keep = name in values and len(state.running) < state.count
        values[name] = merge(state.mask, value, values[name]) if keep else value

    def run(self) -> Datum | None:
        """Runs the current frame in the running lanes until all of them have returned."""
        state = self.state
        body, entered = self._body(state.frame.function), state.mask
        waiting = {0: entered}
        state.edges.add((state.frame.function.name, "", body.segments[0].label))
        while waiting:
            index = min(waiting, key=lambda index: body.segments[index].rank) if self._threads_meet else min(waiting)
            state.run_only(waiting.pop(index))
            for target, mask in self._run_segment(body, index):
                waiting[target] = waiting[target] | mask if target in waiting else mask
        state.run_only(entered)
        stack.pop(state)
        self._held -= body.footprint
        return state.frame.values.get("")

    def _run_segment(self, body: _Body, index: int) -> list[tuple[int, Array]]:
        state, segment = self.state, body.segments[index]
        state.spend(len(segment.instructions))
        segment.visits += 1
        state.visits = max(state.visits, segment.visits)
        for instruction in segment.instructions:
            try:
                state.check_time()
                if instruction.op in TERMINATORS:
                    return [self._cross(body, segment.label, *edge) for edge in self._edges(instruction)]
                result = self._execute(instruction)
                if result is not None and (instruction.metadata or instruction.attributes.result):
                    annotations = instruction.metadata + instruction.attributes.result
                    result = restricted(state, result, instruction.type, annotations)
            except Stop as stop:
                stop.instruction = stop.instruction or instruction
                raise
            if instruction.name:
                assert result is not None
                self._define(instruction.name, result)
                if state.watcher:
                    state.watcher(state, instruction, result)
        return [(index + 1, state.mask)]

    def _execute(self, instruction: Instruction) -> Datum | None:
        result: Datum | None
        operands: list[Datum] = []
        if semantics := INSTRUCTIONS.get(instruction.op):
            values, constant = self.state.frame.values, self.constants.value
            operands = [values[one.name] if type(one) is Local else constant(one) for one in instruction.operands]
            result = semantics(self.state, instruction, *operands)
        elif is_annotation(instruction):
            result = None
        elif instruction.op != "call":
            op = instruction.text.partition(" ")[0] or instruction.op
            raise Indeterminate(f"the instruction '{op}' is not modelled")
        elif not instruction.callee.startswith("llvm.") and not inline.assembly_of(instruction):
            result = self._call(instruction)
        elif semantics := INTRINSICS.get(intrinsic_name(instruction.callee)):
            result = semantics(self.state, instruction, *self._arguments(instruction))
        else:
            result = self._assembly.run(instruction, self._arguments(instruction))
        return wmma.unnamed(instruction, operands, result) if self.state.fragments and result is not None else result

    def _edges(self, instruction: Instruction) -> list[tuple[str, Array]]:
        state, mask = self.state, self.state.mask
        if instruction.op == "unreachable":
            raise AlwaysUndefined(f"thread {mask.argmax()} reaches 'unreachable'", mask)
        if instruction.op == "ret":
            if instruction.operands:
                (operand,), function = instruction.operands, state.frame.function
                returned = restricted(state, self._value(operand), function.result, function.prefix, operand)
                self._define("", returned)  # No value has the empty name.
            if not self._depth:
                state.alive = state.alive & ~mask
            return []
        if not instruction.operands:
            return [(instruction.labels[0], mask)]
        bits = self._bits(instruction.operands[0], "a branch's condition")
        if instruction.op == "br":
            edges = [(instruction.labels[0], mask & (bits != 0)), (instruction.labels[1], mask & (bits == 0))]
        else:
            edges, unmatched = [], mask
            for label, case in zip(instruction.labels[1:], instruction.operands[1:], strict=True):
                if np.count_nonzero(taken := mask & (bits == self._bits(case, "a case"))):
                    edges.append((label, taken))
                    unmatched = unmatched & ~taken
            edges.append((instruction.labels[0], unmatched))
        return [edge for edge in edges if np.count_nonzero(edge[1])]

    def _cross(self, body: _Body, source: str, target: str, mask: Array) -> tuple[int, Array]:
        self.state.edges.add((self.state.frame.function.name, source, target))
        if phis := body.phis[target]:
            self.state.run_only(mask)
            self.state.spend(len(phis))
            incoming = [self._value(phi.operands[phi.labels.index(source)]) for phi in phis]
            for phi, value in zip(phis, incoming, strict=True):
                self._define(phi.name, selection.with_flags(self.state, phi, value))
                if self.state.watcher:
                    self.state.watcher(self.state, phi, value)
        return body.starts[target], mask

    def _arguments(self, call: Instruction) -> list[Datum]:
        return [
            restricted(self.state, self._value(operand), operand.type, call.attributes.of_argument(index), operand)
            for index, operand in enumerate(call.operands[1:])
        ]

    def _call(self, instruction: Instruction) -> Datum | None:
        state, mask = self.state, self.state.mask
        arguments = self._arguments(instruction)
        known = self._functions.get(instruction.callee)
        if known and not known.blocks and library.has(state, known.name):
            return library.call(state, instruction, arguments)
        if known:
            return self._enter(instruction, known, arguments)
        pointer = self._value(instruction.operands[0])
        assert isinstance(pointer, Lanes)
        if pointer.origin is None or pointer.poison is not None or pointer.unknown is not None:
            state.certain(Lanes(pointer.bits, pointer.unknown, pointer.poison), "a callee")
        origins = np.where(pointer.bits == 0, 0 if pointer.origin is None else pointer.origin, 0)
        result = None
        for origin in np.unique(origins[mask]):
            state.run_only(mask & (origins == origin))
            if (callee := self.constants.function_at(int(origin))) is None:
                raise Undefined(f"thread {state.mask.argmax()} calls a pointer to no function", state.mask)
            returned = self._enter(instruction, callee, arguments)
            result = returned if result is None or returned is None else merge(state.mask, returned, result)
        state.run_only(mask)
        return result

    def _enter(self, instruction: Instruction, callee: Function, arguments: list[Datum]) -> Datum | None:
        state, fixed = self.state, len(callee.parameters)
        calls.check_call(instruction, callee)
        if self._depth >= limits.CALL_DEPTH:
            raise OverLimit(f"calls nest deeper than the limit of {limits.CALL_DEPTH}")
        caller = state.frame
        self.open_frame(callee)
        self._depth += 1
        state.call_depth = max(state.call_depth, self._depth)
        for index, (parameter, argument) in enumerate(zip(callee.parameters, arguments, strict=False)):
            state.frame.values[parameter.name] = restricted(
                state, argument, parameter.type, parameter.attributes, instruction.operands[1 + index]
            )
            if parameter.byval is not None:
                assert isinstance(argument, Lanes)
                state.frame.values[parameter.name] = self._copied(instruction, index, parameter, argument)
        if callee.variadic:
            types = [operand.type for operand in instruction.operands[1 + fixed :]]
            state.frame.variadic = stack.pack_variadic(state, instruction, arguments[fixed:], types)
        with calls.tail_call(state, instruction, caller):
            result = self.run()
        self._depth -= 1
        state.frame = caller
        return result

    def _copied(self, call: Instruction, index: int, parameter: Parameter, source: Lanes) -> Lanes:
        assert parameter.byval is not None
        stated = [attribute(where, "align") for where in (parameter.attributes, call.attributes.of_argument(index))]
        align = max([int(text) for text in stated if text], default=self.state.layout.align(parameter.byval))
        try:
            return stack.copy_to_stack(self.state, call, source, space_of(parameter.type), parameter.byval, align)
        except Misaligned as stop:
            if stated[1] == str(align):
                raise
            # NVPTX raises only the callee's alignment. That is the copy's: the source is read with the call's.
            raise Undefined(stop.reason, stop.lanes) from None
