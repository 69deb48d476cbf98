"""The values of constants, and the memory that global variables start with."""

from __future__ import annotations

import numpy as np

from oracles.reference import cells
from oracles.reference.lanes import Array, Datum, Lanes, combine
from oracles.reference.memory import EVERYONE, SPACE_BITS
from oracles.reference.semantics import INSTRUCTIONS
from oracles.reference.state import State
from oracles.reference.stops import Indeterminate
from warpsmith import limits
from warpsmith.backends.targets import GENERIC
from warpsmith.ir.model import Composite, Constant, Expression, Filler, Function, Symbol, Value, Variable, attribute
from warpsmith.ir.printer import print_value
from warpsmith.ir.types import VectorType, is_aggregate, space_of


class Constants:
    def __init__(self, state: State) -> None:
        self._state = state
        self._scalars: dict[tuple[str, int], Lanes] = {}
        self._addresses: dict[tuple[str, int], Lanes] = {}
        self._objects: dict[str, Array | int] = {}
        self.functions: dict[int, Function] = {}  # By object number.
        self._dynamic_shared: Array | None = None

    def place_globals(self) -> None:
        state, module = self._state, self._state.case.module
        for function in module.functions:
            if not function.name.startswith("llvm."):
                number = self._objects[function.name] = state.memory.allocate_one(1, 1, GENERIC)
                state.memory.revoke(number)
                self.functions[number] = function
        for variable in module.variables:
            self._objects[variable.name] = self._allocate(variable)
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

    def _allocate(self, variable: Variable) -> Array | int:
        state, target, launch = self._state, self._state.target, self._state.case.launch
        size = min(state.layout.size(variable.type), limits.MEMORY_BYTES)
        align = variable.align or state.layout.align(variable.type)
        if variable.space == target.shared_space:
            node = dict(state.case.module.others).get(attribute(variable.suffix, "!absolute_symbol") or "", "")
            if "{i32 0, i32 1}" in node:  # AMDGPU's lowering has placed it at 0, and relies on that.
                align = 1 << 31
            if variable.initializer is not None:
                return self._per_block(size, align)
            if self._dynamic_shared is None:  # Every external shared variable starts at the same address.
                self._dynamic_shared = self._per_block(launch.shared, align)
            return self._dynamic_shared
        if variable.initializer is None:
            raise Indeterminate(f"@{variable.name} is defined in another module")
        if target.is_shader and variable.space in (GENERIC, target.private_space):
            owners = EVERYONE if variable.constant else state.lanes
            return state.memory.allocate(np.full(np.size(owners), size), align, target.local_space, owners)
        if variable.space not in (GENERIC, target.global_space, target.constant_space):
            raise Indeterminate(f"a variable in address space {variable.space} is not modelled")
        return state.memory.allocate_one(size, align, variable.space or target.global_space)

    def _per_block(self, size: int, align: int) -> Array:
        state, grid = self._state, self._state.case.launch.grid
        return state.memory.allocate(np.full(grid, size), align, state.target.shared_space, np.arange(grid))[
            state.blocks
        ]

    def _initialize(self, contents: Array, value: Value) -> None:
        state = self._state
        size = state.layout.store_size(value.type)
        if isinstance(value, Filler):
            contents[:size] = {"zeroinitializer": 0, "undef": cells.UNKNOWN, "poison": cells.POISON}[value.kind]
        elif isinstance(value, Composite) and is_aggregate(value.type):
            for offset, element in zip(state.layout.offsets(value.type), value.elements, strict=True):
                self._initialize(contents[offset:], element)
        elif isinstance(value, Constant) and state.layout.bits(value.type) % 8 == 0:
            contents[:size] = list(value.bits.to_bytes(size, "little"))
        else:
            contents[:size] = cells.encode(self.value(value), value.type, state.layout, state.count)[0]

    def function_at(self, origin: int) -> Function | None:
        return self.functions.get(origin >> SPACE_BITS)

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
                self._addresses[key] = state.address(self._objects[value.name], key[1])
            return self._addresses[key]
        if isinstance(value, Filler):
            return state.filler(value.type, value.kind)
        if isinstance(value, Composite):
            elements = tuple(map(self.value, value.elements))
            return combine(np.array, elements) if isinstance(value.type, VectorType) else elements  # type: ignore[arg-type]
        if isinstance(value, Expression) and value.instruction.op in INSTRUCTIONS:
            instruction = value.instruction
            result: Datum = INSTRUCTIONS[instruction.op](state, instruction, *map(self.value, instruction.operands))
            return result
        raise Indeterminate(f"the operand {print_value(value)[:60]} is not modelled")
