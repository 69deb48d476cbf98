"""Gives a kernel its arguments: buffers, values, and the addresses that links put inside either."""

from __future__ import annotations

import numpy as np

from oracles.buffers import BUFFER_ALIGNMENT
from oracles.reference import cells, stack
from oracles.reference.annotations import restricted
from oracles.reference.lanes import Array, Datum
from oracles.reference.state import State
from oracles.reference.stops import Indeterminate, Undefined
from warpsmith.backends.targets import GENERIC
from warpsmith.case import referenced_type
from warpsmith.ir.model import Parameter, attribute
from warpsmith.ir.types import PTR, PointerType, pointer, scalar, scalars_in, space_of
from warpsmith.links import Link, link_problem


def pass_arguments(state: State) -> None:
    """To the current frame, which is the kernel's."""
    case = state.case
    pairs = list(zip(case.parameters, case.arguments, strict=True))
    if problem := link_problem(case.links, case.parameters, list(map(len, case.arguments)), state.layout):
        raise Indeterminate(problem)
    state.buffers = [_buffer(state, one, len(data)) if one.is_buffer else 0 for one, data in pairs]
    state.passed = [np.frombuffer(data, np.uint8) for data in case.arguments]
    for link in case.links:
        _link(state, link)
    for (parameter, _), number, contents in zip(pairs, state.buffers, state.passed, strict=True):
        value = _filled(state, parameter, number, contents) if number else _value(state, parameter, contents)
        state.arguments.append(value)
        state.frame.values.setdefault(parameter.name, restricted(state, value, parameter.type, parameter.attributes))


def _buffer(state: State, parameter: Parameter, size: int) -> int:
    target, space = state.target, space_of(parameter.type)
    home = space or target.global_space
    spaces = target.argument_spaces
    if "nvcl" in state.case.triple:  # OpenCL's driver can do more than CUDA's.
        spaces += (target.shared_space, target.constant_space)
    if space not in spaces or (home == target.local_space and state.case.launch.grid > 1):
        raise Indeterminate(f"a host cannot pass a pointer to address space {space}")
    if int(attribute(parameter.attributes, "align") or 0) > BUFFER_ALIGNMENT:
        raise Indeterminate(f"%{parameter.name} needs more alignment than a buffer's {BUFFER_ALIGNMENT} bytes")
    if (referenced := referenced_type(parameter)) and size < state.layout.size(referenced):
        raise Undefined(f"the buffer of %{parameter.name} is smaller than its byref type")
    blocks = np.arange(state.case.launch.grid)
    if home == target.shared_space and len(blocks) > 1:  # Each has a copy, and the first one's is read back.
        return int(state.memory.allocate(np.full(len(blocks), size), BUFFER_ALIGNMENT, home, blocks)[0])
    number = state.memory.allocate_one(size, BUFFER_ALIGNMENT, home)
    # A shader's buffer is constant until a handle says otherwise.
    if target.is_shader or home == target.constant_space or "readonly" in parameter.attributes:
        state.memory.writable[number] = 0
    return number


def _filled(state: State, parameter: Parameter, number: int, contents: Array) -> Datum:
    memory, space = state.memory, space_of(parameter.type)
    is_shared = space == state.target.shared_space
    for copy in range(state.case.launch.grid if is_shared else 1):
        memory.contents(number + copy)[:] = contents
    return state.address(number + state.blocks if is_shared else number, space)


def _value(state: State, parameter: Parameter, contents: Array) -> Datum:
    memory, layout = state.memory, state.layout
    if parameter.byval is None:
        row = contents[None, : layout.store_size(parameter.type)].astype(np.uint64)
        return cells.decode(row.repeat(state.count, 0), parameter.type, layout)
    space = space_of(parameter.type)
    align = int(attribute(parameter.attributes, "align") or 0) or layout.align(parameter.byval)
    is_byref = referenced_type(parameter) is not None
    if space not in ((GENERIC, *state.target.one_memory) if is_byref else state.target.argument_spaces):
        raise Indeterminate(f"a host cannot pass a pointer to address space {space}")
    if is_byref:  # It stays among the kernel's arguments, where all threads read the one copy.
        number = memory.allocate_one(len(contents), align, state.target.constant_space)
        memory.contents(number)[:] = contents
        memory.writable[number] = 0
        return state.address(number, space)
    address = stack.push(state, len(contents), align, space)
    numbers = state.frame.allocas[-1]
    memory.spans(len(contents))[memory.start[numbers]] = contents
    memory.is_byval[numbers] = 1
    if "readonly" in parameter.attributes or _is_grid_constant(state, parameter):
        memory.writable[numbers] = 0
    return address


def _is_grid_constant(state: State, parameter: Parameter) -> bool:
    """An attribute, or before LLVM 22 an annotation whose node counts the parameters from 1."""
    entry = state.case.entry
    nodes = [text.partition('!"grid_constant", ')[2].partition(",")[0] for text in entry.annotations]
    listed = [
        word for node in nodes if node for word in state.metadata.get(node, node).strip("}").replace(",", " ").split()
    ]
    return '"nvvm.grid_constant"' in parameter.attributes or str(entry.parameters.index(parameter) + 1) in listed


def _link(state: State, link: Link) -> None:
    target, number = state.case.parameters[link.target], state.buffers[link.target]
    if "noalias" in target.attributes:
        raise Indeterminate(f"a second pointer to the buffer of %{target.name}, which is noalias, is not modelled")
    space = _space_of_link(state, link)
    if space not in _global_views(state) or state.memory.space[number] not in _global_views(state):
        raise Indeterminate(f"--link {link}: a host can pass only the address of global memory")
    address = cells.encode(state.address(number, space), pointer(space), state.layout, state.count)[0]
    contents = state.passed[link.argument] = state.passed[link.argument].astype(np.uint64, copy=False)
    contents[link.offset : link.offset + len(address)] = address


def _global_views(state: State) -> tuple[int, ...]:
    """The spaces in which a buffer has the one address that a host knows."""
    return GENERIC, state.target.global_space, *state.target.one_memory


def _space_of_link(state: State, link: Link) -> int:
    """That of the field. Bytes without a type are read as the module makes pointers, generic ones first."""
    holder, layout = state.case.parameters[link.argument], state.layout
    if not holder.is_buffer and len(state.passed[link.argument]) <= 4096 * layout.size(PTR):
        for offset, leaf in layout.leaves(holder.byval or holder.type):
            if isinstance(field := scalar(leaf), PointerType) and 0 <= link.offset - offset < layout.size(leaf):
                return field.space
    made = {one.type for one in state.case.module.instructions() if one.op in ("load", "inttoptr")}
    spaces = {one.space for type_ in made for one in scalars_in(type_) if isinstance(one, PointerType)}
    return next((space for space in _global_views(state) if space in spaces), GENERIC)
