"""Passes that make types and initializers smaller."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from fuzz.triage.cases import located, with_functions, with_instruction
from fuzz.triage.problem import Problem
from oracles.arguments import value_type
from oracles.reference.semantics import intrinsic_name
from warpsmith.case import Case
from warpsmith.ir import edit, types
from warpsmith.ir.layout import Layout, Unsized
from warpsmith.ir.model import Composite, Constant, Expression, Filler, Function, Instruction, Symbol, Value, Variable
from warpsmith.ir.resources import names_of, with_element
from warpsmith.ir.types import I8, I32, I64, ArrayType, FunctionType, HandleType, IntType, StructType, Type, VectorType

_MOST_SLICES = 8


class Retyping:
    """Changes types throughout a case. Values with fewer members keep those from `first` on."""

    def __init__(self, layout: Layout, change: Callable[[Type], Type], first: int = 0) -> None:
        self._layout, self._change, self._first = layout, change, first

    def type(self, type_: Type) -> Type:
        if (changed := self._change(type_)) != type_:
            return changed
        if isinstance(type_, HandleType) and type_.element:
            return with_element(type_, self.type(type_.element))
        if isinstance(type_, StructType):
            return StructType(list(map(self.type, type_.fields)), type_.packed)
        if isinstance(type_, FunctionType):
            return FunctionType(self.type(type_.result), list(map(self.type, type_.parameters)), type_.variadic)
        return (
            type(type_)(type_.count, self.type(type_.element)) if isinstance(type_, ArrayType | VectorType) else type_
        )

    def value(self, value: Value) -> Value:
        type_ = self.type(value.type)
        if isinstance(value, Constant):
            return Constant(type_, value.bits % (1 << types.width(type_)))
        if isinstance(value, Expression):  # An address cut to fewer bits would be another bug, or none.
            return value if type_ != value.type else Expression(type_, self.instruction(value.instruction))
        if isinstance(value, Symbol) and value.name.startswith("llvm."):
            return value
        if not isinstance(value, Composite):
            return replace(value, type=type_)
        if self._change(value.type) == value.type:
            return Composite(type_, tuple(map(self.value, value.elements)))
        kept = value.elements[self._first :]
        return kept[0] if kept[0].type == type_ else Composite(type_, kept[: len(types.members(type_))])

    def attributes(self, attributes: tuple[str, ...], known: list[Type]) -> tuple[str, ...]:
        names = {f"{key}({type_})": f"{key}({self.type(type_)})" for type_ in known for key in ("byval", "sret")}
        return tuple(names.get(text, text) for text in attributes)

    def instruction(self, instruction: Instruction, known: list[Type] | None = None) -> Instruction:
        operands = tuple(map(self.value, instruction.operands))
        if ".resource." in instruction.callee:  # LLVM works out the overloads itself.
            operands = (Symbol(operands[0].type, intrinsic_name(instruction.callee)), *operands[1:])
        elif instruction.callee.startswith("llvm."):
            named = [*types.members(instruction.type)[:2], *(one.type for one in (instruction, *instruction.operands))]
            overloads = {types.mangled(one): types.mangled(self.type(one)) for one in named}
            operands = (
                Symbol(operands[0].type, ".".join(overloads.get(word, word) for word in instruction.callee.split("."))),
                *operands[1:],
            )
        attributes = instruction.attributes._replace(
            arguments=tuple(self.attributes(one, known or []) for one in instruction.attributes.arguments)
        )
        subject = instruction.subject and self.type(instruction.subject)
        return instruction._replace(
            type=self.type(instruction.type), operands=operands, subject=subject, attributes=attributes
        )

    def data(self, data: bytes, type_: Type) -> bytes:
        """The bytes of a value that is passed to the kernel or loaded from the start of a buffer."""
        if self._change(type_) != type_ and types.members(type_):
            start = (
                self._first * types.width(type_)
                if isinstance(type_, VectorType)
                else 8 * self._layout.offsets(type_)[self._first]
            )
            bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")[start:]
            return np.packbits(bits, bitorder="little").tobytes().ljust(len(data), b"\0")
        return data

    def case(self, case: Case) -> Case:
        known = types_in(case)

        def function(old: Function) -> Function:
            new = edit.map_instructions(old, lambda instruction: [self.instruction(instruction, known)])
            parameters = tuple(
                replace(
                    one,
                    type=self.type(one.type),
                    byval=one.byval and self.type(one.byval),
                    attributes=self.attributes(one.attributes, known),
                )
                for one in old.parameters
            )
            idle = {
                instruction.name: instruction.operands[0] for instruction in new.instructions() if _is_idle(instruction)
            }
            return edit.substitute(replace(new, result=self.type(old.result), parameters=parameters), idle)

        arguments = []
        for parameter, data in zip(case.parameters, case.arguments, strict=True):
            loads = [
                instruction.type
                for instruction in case.entry.instructions()
                if instruction.op == "load" and instruction.operands[0] == parameter.value
            ]
            passed = value_type(parameter)
            moved = self.data(data, passed or loads[0]) if passed or loads else data
            size = (
                self._layout.size(self.type(passed))
                if passed
                else max([len(data), *(self._layout.size(self.type(one)) for one in loads)])
            )
            arguments.append(moved[:size].ljust(size, b"\0"))
        variables = tuple(
            replace(one, type=self.type(one.type), initializer=one.initializer and self.value(one.initializer))
            for one in case.module.variables
        )
        case = with_functions(case, function)
        return replace(case, module=replace(case.module, variables=variables), arguments=tuple(arguments))


def _is_idle(instruction: Instruction) -> bool:
    """A conversion or an extraction that has nothing left to do."""
    return (
        bool(re.fullmatch(r"trunc|[sz]ext|bitcast|extract\w+", instruction.op))
        and instruction.operands[0].type == instruction.type
    )


def types_in(case: Case) -> list[Type]:
    found: list[Type | None] = [variable.type for variable in case.module.variables]
    for function in case.module.functions:
        found += [one.byval or one.type for one in function.parameters]
    for instruction in case.module.instructions():
        found += [
            instruction.type,
            instruction.subject,
            *(operand.type for operand in instruction.operands if not isinstance(operand, Constant)),
        ]
    for type_ in found:  # The list grows as it is read.
        found += dict.fromkeys(types.members(type_)[:64]) if type_ and types.leaf_count(type_) < 1 << 16 else ()
    return list(dict.fromkeys(filter(None, found)))


def _retypings(layout: Layout, type_: Type, is_initialized: bool) -> Iterator[Retyping]:
    def only(new: Type) -> Callable[[Type], Type]:
        return lambda old: new if old == type_ else old

    if isinstance(type_, VectorType):  # All vectors of this length together, as casts and comparisons need.
        for count in dict.fromkeys(
            count for count in (1, 2, type_.count // 2, type_.count - 1) if 0 < count < max(type_.count, 2)
        ):

            def shorter(old: Type, count: int = count) -> Type:
                if not isinstance(old, VectorType) or old.count != types.length(type_):
                    return old
                return VectorType(count, old.element) if count > 1 else old.element

            yield from (
                Retyping(layout, shorter, first) for first in range(0, type_.count - count + 1, count)[:_MOST_SLICES]
            )
    elif isinstance(type_, ArrayType):
        yield from (
            Retyping(layout, only(ArrayType(count, type_.element)), first)
            for count in dict.fromkeys((1, type_.count // 2))
            if 0 < count < type_.count
            for first in range(0, type_.count - count + 1, count)[: _MOST_SLICES if is_initialized else 1]
        )
    elif isinstance(type_, StructType) and len(type_.fields) > 1:
        yield Retyping(layout, only(StructType(type_.fields[:-1], type_.packed)))
        yield Retyping(layout, only(StructType(type_.fields[1:], type_.packed)), first=1)
    elif isinstance(type_, IntType) and type_.bits not in (1, 8, 32):
        yield from (
            Retyping(layout, only(new))
            for new in (I32, I8, types.I128)
            if new != type_ and (new == I32 or new.bits < type_.bits)
        )
    if types.is_aggregate(type_):
        yield from (Retyping(layout, only(inner), at) for at, inner in enumerate(types.members(type_)[:4]))


def narrow_types(problem: Problem) -> None:
    names = {one.type for one in names_of(problem.case.module)}
    for type_ in sorted(
        (one for one in types_in(problem.case) if one not in names), key=lambda type_: -len(type_.text)
    ):
        if type_ in types_in(problem.case) and types.leaf_count(type_) < 1 << 16:
            variables = [one for one in problem.case.module.variables if isinstance(one.initializer, Composite)]
            for retyping in _retypings(problem.layout, type_, any(one.type == type_ for one in variables)):
                try:
                    if problem.attempt(retyping.case(problem.case), surely_valid=False):
                        break
                except Unsized:
                    break


def flatten_addresses(problem: Problem) -> None:
    """Turns constant indices into a byte offset, so that the type that they index can change."""
    for _, instruction in located(problem.case):
        indices = [one.bits for one in instruction.operands[1:] if isinstance(one, Constant)]
        if (
            instruction.op == "getelementptr"
            and instruction.subject
            and len(indices) == len(instruction.operands) - 1 > 1
            and max(indices) < 1 << 16
        ):
            type_, offset = instruction.subject, indices[0] * problem.layout.size(instruction.subject)
            for index in indices[1:]:
                inner = types.member(type_, index)
                offset += (
                    problem.layout.offsets(type_)[index]
                    if isinstance(type_, StructType)
                    else index * problem.layout.size(inner)
                )
                type_ = inner
            problem.attempt(
                with_instruction(
                    problem.case,
                    instruction._replace(subject=I8, operands=(instruction.operands[0], Constant(I64, offset))),
                )
            )


def _simpler(value: Value) -> Iterator[Value]:
    """Constants of the same type."""
    if isinstance(value, Composite):
        yield Filler(value.type, "zeroinitializer")
        for at, element in enumerate(value.elements[:_MOST_SLICES]):
            yield from (
                replace(value, elements=(*value.elements[:at], new, *value.elements[at + 1 :]))
                for new in _simpler(element)
            )
    elif isinstance(value, Constant) and isinstance(value.type, IntType):
        yield from (Constant(value.type, bits) for bits in (0, 1) if value.bits > 99)
    elif isinstance(value, Expression):
        instruction = value.instruction
        yield from (operand for operand in instruction.operands if operand.type == value.type)
        for new in _simpler(instruction.operands[0]):
            yield Expression(value.type, instruction._replace(operands=(new, *instruction.operands[1:])))


def simplify_constants(problem: Problem) -> None:
    def with_variable(new: Variable) -> Case:
        module = problem.case.module
        return replace(
            problem.case,
            module=replace(module, variables=tuple(new if one.name == new.name else one for one in module.variables)),
        )

    names = names_of(problem.case.module)
    for variable in [one for one in problem.case.module.variables if one not in names]:
        initializer = variable.initializer
        while initializer and (
            new := next(
                (
                    one
                    for one in _simpler(initializer)
                    if problem.attempt(with_variable(replace(variable, initializer=one)))
                ),
                None,
            )
        ):
            initializer = new
    for _, original in located(problem.case):
        instruction = original
        for at, operand in enumerate(instruction.operands if instruction.op not in ("switch", "shufflevector") else ()):
            for simpler in _simpler(operand):
                changed = instruction._replace(
                    operands=(*instruction.operands[:at], simpler, *instruction.operands[at + 1 :])
                )
                if problem.attempt(with_instruction(problem.case, changed), surely_valid=instruction.op != "call"):
                    instruction = changed
                    break
