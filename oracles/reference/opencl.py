"""OpenCL's work-item built-ins, which a module only declares: as functions, or for SPIR-V as variables."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from oracles import work_items
from oracles.reference import cells, threads
from oracles.reference.lanes import Array, Datum, Lanes, wrap
from oracles.reference.state import State
from oracles.reference.stops import Indeterminate
from warpsmith.ir.model import Instruction, Variable
from warpsmith.ir.types import VOID, IntType, VectorType, length, scalar, width


def call(state: State, instruction: Instruction, arguments: Sequence[Datum]) -> Lanes | None:
    """Runs a call of a function for which `work_items.is_built_in` holds."""
    name, query = instruction.callee, work_items.query_named(instruction.callee)
    fits = isinstance(instruction.type, IntType) if query else instruction.type == VOID
    fits &= len(arguments) == query.takes_axis if query else bool(arguments)
    if not fits or not all(isinstance(one.type, IntType) for one in instruction.operands[1:]):
        raise Indeterminate(f"a call does not have the type that @{name} has in OpenCL")
    operands = [state.certain(one, f"an operand of @{name}") for one in arguments if isinstance(one, Lanes)]
    if query:
        return Lanes(wrap(query.answers(state.geometry, *operands), width(instruction.type)))
    if (
        name in work_items.SCOPED_BARRIERS
        and state.among_running(operands[0] != work_items.WORKGROUP_SCOPE) is not None
    ):
        raise Indeterminate(f"@{name} is modelled only for a whole workgroup")
    if work_items.is_barrier(name):
        threads.barrier(state, instruction)
    return None


def built_in_variable(state: State, variable: Variable) -> Array | None:
    """Makes each thread's copy, and gives their numbers. None for any other variable."""
    query, type_ = work_items.query_named(variable.name), variable.type
    if not query or not variable.name.startswith("__spirv_BuiltIn") or not isinstance(scalar(type_), IntType):
        return None
    if length(type_) != (3 if query.takes_axis else 1) or width(type_) > 64:
        return None
    axes = [(np.full(state.count, axis),) for axis in range(3)] if query.takes_axis else [()]
    rows = wrap(np.array([query.answers(state.geometry, *axis) for axis in axes]), width(type_))
    contents = cells.encode(Lanes(rows if isinstance(type_, VectorType) else rows[0]), type_, state.layout, state.count)
    memory, size = state.memory, state.layout.size(type_)
    align = variable.align or state.layout.align(type_)
    numbers = memory.allocate(np.full(state.count, size), align, variable.space or state.target.global_space)
    memory.spans(contents.shape[1])[memory.start[numbers]] = contents
    memory.writable[numbers] = 0
    return numbers
