"""Changes a type wherever a module has it, for the minimizer and for the mutator."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from oracles.reference import softfloat
from oracles.reference.semantics import intrinsic_name
from warpsmith.arguments import value_type
from warpsmith.case import Case, parameters_of
from warpsmith.ir import edit, types
from warpsmith.ir.handles import with_element
from warpsmith.ir.layout import Layout
from warpsmith.ir.model import (
    Attributes,
    Composite,
    Constant,
    Expression,
    Function,
    Instruction,
    Module,
    Symbol,
    Value,
)
from warpsmith.ir.types import (
    ArrayType,
    FloatType,
    FunctionType,
    HandleType,
    PaddingType,
    StructType,
    Type,
    VectorType,
)

MOST_LEAVES = 1 << 16  # A type with more scalars is too slow to take apart.


class Retyping:
    """Changes types throughout a module or a case.

    A constant that gets fewer members keeps those from `first` on, and a vector that gets more repeats its own.
    """

    def __init__(self, change: Callable[[Type], Type], first: int = 0) -> None:
        self._change, self._first = change, first

    @staticmethod
    def of_one(old: Type, new: Type, first: int = 0) -> Retyping:
        return Retyping(lambda type_: new if type_ == old else type_, first)

    @staticmethod
    def of_vectors(old_count: int, count: int, first: int = 0) -> Retyping:
        """All the vectors of one length together, as casts and comparisons need. A count of zero makes scalars."""

        def change(type_: Type) -> Type:
            if not isinstance(type_, VectorType) or type_.count != old_count:
                return type_
            return VectorType(count, type_.element) if count else type_.element

        return Retyping(change, first)

    def type(self, type_: Type) -> Type:
        if (changed := self._change(type_)) != type_:
            return changed
        if isinstance(type_, PaddingType):
            return type_
        if isinstance(type_, HandleType) and type_.element:
            return with_element(type_, self.type(type_.element))
        if isinstance(type_, StructType):
            return StructType(list(map(self.type, type_.fields)), type_.packed)
        if isinstance(type_, FunctionType):
            return FunctionType(self.type(type_.result), list(map(self.type, type_.parameters)), type_.variadic)
        if isinstance(type_, ArrayType | VectorType):
            return type(type_)(type_.count, self.type(type_.element))
        return type_

    def value(self, value: Value) -> Value:
        type_ = self.type(value.type)
        if isinstance(value, Constant):
            return _converted(value, type_)
        if isinstance(value, Expression):  # An address cut to fewer bits would be another bug, or none.
            return value if type_ != value.type else Expression(type_, self.instruction(value.instruction))
        if isinstance(value, Symbol) and value.name.startswith("llvm."):
            return value
        if not isinstance(value, Composite):
            return replace(value, type=type_)
        if self._change(value.type) == value.type:
            return Composite(type_, tuple(map(self.value, value.elements)))
        kept = value.elements[self._first :]
        if kept[0].type == type_:
            return kept[0]
        return Composite(type_, tuple(islice(cycle(kept), len(types.members(type_)))))

    def attributes(self, attributes: Attributes, known: Sequence[Type]) -> Attributes:
        """Attributes are text, so a type in one is changed only if it is among the `known`."""
        if not attributes:
            return ()
        names = {
            f"{key}({type_})": f"{key}({self.type(type_)})" for type_ in known for key in ("byval", "byref", "sret")
        }
        return tuple(names.get(text, text) for text in attributes)

    def _intrinsic(self, call: Instruction) -> str:
        """The name that the callee has for the new types."""
        if ".resource." in call.callee:  # LLVM works out the overloads itself.
            return intrinsic_name(call.callee)
        named = [*types.members(call.type, 2), call.type, *(one.type for one in call.operands)]
        overloads = {types.mangled(one): types.mangled(self.type(one)) for one in named}
        return ".".join(overloads.get(word, word) for word in call.callee.split("."))

    def instruction(self, old: Instruction, known: Sequence[Type] = ()) -> Instruction:
        operands = tuple(map(self.value, old.operands))
        if old.callee.startswith("llvm."):
            operands = (Symbol(operands[0].type, self._intrinsic(old)), *operands[1:])
        arguments = tuple(self.attributes(one, known) for one in old.attributes.arguments)
        return old._replace(
            type=self.type(old.type),
            operands=operands,
            subject=old.subject and self.type(old.subject),
            attributes=old.attributes._replace(arguments=arguments),
        )

    def _function(self, old: Function, known: Sequence[Type]) -> Function:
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
        idle = {one.name: one.operands[0] for one in new.instructions() if _is_idle(one)}
        return edit.substitute(replace(new, result=self.type(old.result), parameters=parameters), idle)

    def module(self, module: Module) -> Module:
        """Intrinsics keep their declarations, since a call for other types has another name."""
        known = types_in(module)
        functions = tuple(
            one if one.name.startswith("llvm.") else self._function(one, known) for one in module.functions
        )
        variables = tuple(
            replace(one, type=self.type(one.type), initializer=one.initializer and self.value(one.initializer))
            for one in module.variables
        )
        return replace(module, functions=functions, variables=variables)

    def _data(self, data: bytes, type_: Type, layout: Layout) -> bytes:
        """The bytes of a value of the type, with the members that it keeps moved to the front."""
        if self._change(type_) == type_ or not types.members(type_, 1):
            return data
        is_vector = isinstance(type_, VectorType)
        start = self._first * types.width(type_) if is_vector else 8 * layout.offsets(type_)[self._first]
        bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")[start:]
        return np.packbits(bits, bitorder="little").tobytes().ljust(len(data), b"\0")

    def case(self, case: Case, layout: Layout) -> Case:
        """An argument follows the type that it is passed as, or a buffer the one that is loaded from its start."""
        loads = [one for one in case.entry.instructions() if one.op == "load"]
        arguments = []
        for parameter, data in zip(case.parameters, case.arguments, strict=True):
            if passed := value_type(parameter):
                moved, size = self._data(data, passed, layout), layout.size(self.type(passed))
            else:
                loaded = [load.type for load in loads if load.operands[0] == parameter.value]
                moved = self._data(data, loaded[0], layout) if loaded else data
                size = max([len(data), *(layout.size(self.type(one)) for one in loaded)])
            arguments.append(moved[:size].ljust(size, b"\0"))
        return replace(case, module=self.module(case.module), arguments=tuple(arguments))


def _converted(constant: Constant, type_: Type) -> Constant:
    """An integer keeps its low bits, and a float the nearest value."""
    if type_ != constant.type and isinstance(type_, FloatType) and isinstance(constant.type, FloatType):
        with np.errstate(all="ignore"):
            numbers = softfloat.to_numbers(np.array([constant.bits], np.uint64), constant.type)
            return Constant(type_, int(softfloat.to_bits(numbers, type_)[0]))
    return Constant(type_, constant.bits % (1 << types.width(type_)))


def _is_idle(instruction: Instruction) -> bool:
    """A conversion or an extraction that has nothing left to do."""
    converts = instruction.op in ("trunc", "sext", "zext", "bitcast", "extractelement", "extractvalue")
    return converts and instruction.operands[0].type == instruction.type


def types_in(module: Module) -> list[Type]:
    found: list[Type | None] = [variable.type for variable in module.variables]
    for function in module.functions:
        found += [one.byval or one.type for one in parameters_of(function)]
    for instruction in module.instructions():
        found += [instruction.type, instruction.subject]
        found += [one.type for one in instruction.operands if not isinstance(one, Constant)]
    for type_ in found:  # The list grows as it is read.
        if type_ and types.leaf_count(type_) < MOST_LEAVES:
            found += dict.fromkeys(types.members(type_, 64))
    return list(dict.fromkeys(filter(None, found)))
