"""The values of constants, and the memory that global variables start with."""

from __future__ import annotations

import re

import numpy as np

from oracles.reference import cells, opencl
from oracles.reference.lanes import Array, Datum, Lanes, combine
from oracles.reference.memory import EVERYONE, SPACE_BITS
from oracles.reference.semantics import INSTRUCTIONS
from oracles.reference.sizes import check_size
from oracles.reference.state import State
from oracles.reference.stops import Indeterminate, Undefined
from warpsmith import limits
from warpsmith.backends.targets import GENERIC
from warpsmith.ir.constant_buffers import Member, members_of
from warpsmith.ir.model import Composite, Constant, Expression, Filler, Function, Symbol, Value, Variable, attribute
from warpsmith.ir.printer import print_value
from warpsmith.ir.resources import Slot
from warpsmith.ir.types import Type, VectorType, is_aggregate, scalar, space_of

_MOST_ADDRESSES = 256  # Each takes a word for every lane.
_ALIAS = re.compile(r"@([\w.$]+) = (?:\w+ )*alias .*, ptr @([\w.$]+)")  # Only those of functions are modelled.


class Constants:
    def __init__(self, state: State) -> None:
        self._state = state
        self._scalars: dict[tuple[str, int], Lanes] = {}
        self._addresses: dict[tuple[str, int], Lanes] = {}
        self._objects: dict[str, Array | int] = {}  # One object number, or one for each block or lane.
        self._shared: set[str] = set()  # Those with one for each block.
        self._functions: dict[int, Function] = {}  # By object number.
        self._dynamic_shared: Array | None = None

    def place_globals(self) -> None:
        state, module = self._state, self._state.case.module
        for function in module.functions:
            if not function.name.startswith("llvm."):
                number = self._objects[function.name] = state.memory.allocate_one(1, 1, GENERIC)
                state.memory.revoke(number)
                self._functions[number] = function
        members = members_of(module, state.layout) if state.case.slots else {}
        for variable in module.variables:
            member = members.get(variable.name)
            self._objects[variable.name] = self._member(variable, member) if member else self._allocate(variable)
        aliases = (match for _, text in module.others if (match := _ALIAS.fullmatch(text)))
        self._objects |= {
            one[1]: self._objects[one[2]]
            for one in aliases
            if one[2] in {function.name for function in self._functions.values()}
        }
        for variable in module.variables:
            place = self._objects[variable.name]
            # Shared memory starts out unknown even with an initializer: LLVM drops a zero one, and rejects others.
            if variable.initializer is not None and variable.space != state.target.shared_space:
                first, *copies = map(state.memory.contents, np.atleast_1d(place))
                self._initialize(first, variable.initializer)
                for copy in copies:
                    copy[:] = first
                if variable.constant or variable.space == state.target.constant_space:
                    state.memory.writable[place] = 0

    def _member(self, variable: Variable, member: Member) -> int:
        """A copy of its part of a constant buffer. To LLVM it is a variable of its own, with that one's alignment."""
        state, memory, size = self._state, self._state.memory, self._state.layout.store_size(variable.type)
        buffer = state.buffers[state.case.slots.index(Slot(member.binding))]
        if len(part := memory.contents(buffer)[member.offset :][:size].copy()) < size:
            raise Undefined(f"the constant buffer at {member.binding} is too short for @{variable.name}")
        number = memory.allocate_one(size, max(variable.align, state.layout.align(variable.type)), variable.space)
        memory.contents(number)[:], memory.writable[number] = part, 0
        return number

    def _allocate(self, variable: Variable) -> Array | int:
        state, target, launch = self._state, self._state.target, self._state.case.launch
        size = min(state.layout.size(variable.type), limits.MEMORY_BYTES)
        align = variable.align or state.layout.align(variable.type)
        if variable.space == target.shared_space:
            self._shared.add(variable.name)
            node = state.metadata.get(attribute(variable.suffix, "!absolute_symbol") or "", "")
            if "{i32 0, i32 1}" in node:  # AMDGPU's lowering has placed it at 0, and relies on that.
                align = 1 << 31
            if variable.initializer is not None:
                return self._per_block(size, align)
            if self._dynamic_shared is None:  # Every external shared variable starts at the same address.
                self._dynamic_shared = self._per_block(launch.shared, align)
            return self._dynamic_shared
        if variable.initializer is None:
            if (copies := opencl.built_in_variable(state, variable)) is not None:
                return copies
            raise Indeterminate(f"@{variable.name} is defined in another module")
        if target.is_shader and variable.space in (GENERIC, target.private_space):
            owners = EVERYONE if variable.constant else state.lanes
            return state.memory.allocate(np.full(np.size(owners), size), align, target.local_space, owners)
        if variable.space not in (GENERIC, target.global_space, target.constant_space):
            raise Indeterminate(f"a variable in address space {variable.space} is not modelled")
        return state.memory.allocate_one(size, align, variable.space or target.global_space)

    def _per_block(self, size: int, align: int) -> Array:
        state, grid = self._state, self._state.case.launch.grid
        return state.memory.allocate(np.full(grid, size), align, state.target.shared_space, np.arange(grid))

    def _initialize(self, contents: Array, value: Value) -> None:
        state = self._state
        state.check_time()
        size = state.layout.store_size(value.type)
        if isinstance(value, Filler):
            contents[:size] = {"zeroinitializer": 0, "undef": cells.UNKNOWN, "poison": cells.POISON}[value.kind]
        elif isinstance(value, Composite) and (is_aggregate(value.type) or self._is_like_array(value.type)):
            for offset, element in zip(state.layout.offsets(value.type), value.elements, strict=True):
                self._initialize(contents[offset:], element)
        elif isinstance(value, Constant) and state.layout.bits(value.type) % 8 == 0:
            contents[:size] = list(value.bits.to_bytes(size, "little"))
        else:
            contents[:size] = cells.encode(self._checked_value(value), value.type, state.layout, state.count)[0]

    def _is_like_array(self, vector: Type) -> bool:
        """Whether a vector's elements lie where an array's would."""
        return self._state.layout.bits(scalar(vector)) == 8 * self._state.layout.size(scalar(vector))

    def _checked_value(self, value: Value) -> Datum:
        """For a value that is no instruction's own operand, so that its size has not been checked yet."""
        check_size(value.type, self._state.layout, self._state.count)
        return self.value(value)

    def function_at(self, origin: int) -> Function | None:
        return self._functions.get(origin >> SPACE_BITS)

    def value(self, value: Value) -> Datum:
        state = self._state
        if isinstance(value, Constant):
            key = value.type.text, value.bits
            if key not in self._scalars:
                self._scalars[key] = state.full(value.type, value.bits)
            return self._scalars[key]
        if isinstance(value, Symbol) and value.name in self._objects:
            key = value.name, space_of(value.type)
            if key not in self._addresses:
                if len(self._addresses) > _MOST_ADDRESSES:
                    self._addresses.clear()
                place = self._objects[value.name]
                by_lane = np.take(place, state.blocks) if value.name in self._shared else place
                self._addresses[key] = state.address(by_lane, key[1])
            return self._addresses[key]
        if isinstance(value, Filler):
            return state.filler(value.type, value.kind)
        if isinstance(value, Composite):
            elements = tuple(map(self.value, value.elements))
            return combine(np.array, elements) if isinstance(value.type, VectorType) else elements  # type: ignore[arg-type]
        if isinstance(value, Expression) and value.instruction.op in INSTRUCTIONS:
            instruction = value.instruction
            state.check_time()
            operands = map(self._checked_value, instruction.operands)
            result: Datum = INSTRUCTIONS[instruction.op](state, instruction, *operands)
            return result
        raise Indeterminate(f"the operand {print_value(value)[:60]} is not modelled")
