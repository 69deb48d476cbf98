"""Edits and queries that the minimizer's passes share. An edit keeps a case's arguments in step with its kernel."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from fuzz.queries.elements import holds_address
from generators.buffers import register_class
from warpsmith.bounds import bounds_of, without_bounds
from warpsmith.case import Case, Launch
from warpsmith.ir import edit
from warpsmith.ir.handles import buffer_type
from warpsmith.ir.layout import Layout
from warpsmith.ir.model import SHADER_THREADS, Constant, Function, Instruction, Local, Parameter, Symbol
from warpsmith.ir.resources import Binding, Slot, binding_operands, name_variable
from warpsmith.ir.types import I32, PTR, VOID, Type, scalars_in
from warpsmith.links import Link, link_problem
from warpsmith.shapes import SINGLE, along


def with_function(case: Case, function: Function) -> Case:
    functions = tuple(function if one.name == function.name else one for one in case.module.functions)
    return replace(case, module=replace(case.module, functions=functions))


def with_functions(case: Case, change: Callable[[Function], Function]) -> Case:
    return replace(case, module=edit.map_functions(case.module, change))


def with_instructions(case: Case, change: Callable[[Instruction], Iterable[Instruction]]) -> Case:
    return with_functions(case, lambda function: edit.map_instructions(function, change))


def with_instruction(case: Case, new: Instruction) -> Case:
    """Replaces the instruction that has the same `serial`."""
    return with_instructions(case, lambda old: [new if old.serial == new.serial else old])


def with_argument(case: Case, type_: Type, data: bytes) -> tuple[Case, Local]:
    """Adds a parameter to the kernel."""
    entry = case.entry
    parameter = Parameter(type_, edit.unused_name(set(edit.local_names(entry)), "p"))
    case = with_function(case, replace(entry, parameters=(*entry.parameters, parameter)))
    count, end = len(entry.parameters), len(case.arguments)
    case = replace(case, arguments=(*case.arguments, data))
    return _reordered(case, [*range(count), end, *range(count, end)]), parameter.value


def _reordered(case: Case, order: Sequence[int]) -> Case:
    """With these of its arguments, and then the buffers that their links lead to."""
    kept = list(order)
    for at in kept:  # The list grows as it is read.
        kept += dict.fromkeys(link.target for link in case.links if link.argument == at and link.target not in kept)
    places = {old: new for new, old in enumerate(kept)}
    links = (Link(places[one.argument], one.offset, places[one.target]) for one in case.links if one.argument in places)
    return replace(case, arguments=tuple(case.arguments[at] for at in kept), links=tuple(links))


def with_only_parameters(case: Case, kept: Sequence[int]) -> Case:
    entry = replace(case.entry, parameters=tuple(case.entry.parameters[at] for at in kept))
    return _reordered(with_function(case, entry), kept)


def with_links(case: Case, links: Iterable[Link]) -> Case:
    """Some of its own. Buffers that they do not lead to are dropped."""
    return _reordered(replace(case, links=tuple(links)), range(len(case.entry.parameters)))


def with_buffer(case: Case, element: Type, data: bytes, writable: bool) -> tuple[Case, Local]:
    """Adds a buffer to the kernel or the shader, and gives its address."""
    target, entry, module = case.target, case.entry, case.module
    if not target.is_shader:
        return with_argument(case, target.buffer_pointer, data)
    number = max((slot.binding.number + slot.element + 1 for slot in case.slots), default=0)
    binding, taken = Binding(0, number, register_class(target, writable)), set(edit.local_names(entry))
    name, zero = name_variable(edit.unused_name({one.name for one in module.symbols}, f"b{number}")), Constant(I32, 0)
    operands = binding_operands(target.shader_prefix, binding, 1, zero, name)
    handle = Instruction(
        "call", buffer_type(target.shader_prefix, element, writable), operands, edit.unused_name(taken, "handle")
    )
    operands = Symbol(PTR, f"{target.shader_prefix}.resource.getpointer"), handle.result, zero
    address = Instruction("call", target.buffer_pointer, operands, edit.unused_name(taken, "address"))
    first = replace(entry.blocks[0], instructions=(handle, address, *entry.blocks[0].instructions))
    case = replace(case, module=replace(module, variables=(*module.variables, name)))
    case = with_function(case, replace(entry, blocks=(first, *entry.blocks[1:])))
    return replace(case, slots=(*case.slots, Slot(binding)), arguments=(*case.arguments, data)), address.result


def with_launch(case: Case, launch: Launch) -> Case:
    """A shader states the size of its groups itself, and a kernel loses launch bounds that would refuse it."""
    stated, entry = f'{SHADER_THREADS}="{",".join(map(str, launch.block_shape))}"', case.entry
    entry = replace(
        entry, attributes=tuple(stated if one.startswith(SHADER_THREADS) else one for one in entry.attributes)
    )
    bounds = bounds_of(case.module, entry)
    launch = replace(launch, cluster_shape=bounds.cluster or SINGLE)
    if not bounds.allows(launch):
        entry, launch = without_bounds(entry), replace(launch, cluster_shape=SINGLE)
    return replace(with_function(case, entry), launch=launch)


def sound(case: Case, layout: Layout) -> Case:
    """Without the links that no longer fit their arguments, and the clusters that the kernel no longer asks for."""
    if case.launch.cluster_shape != SINGLE and not bounds_of(case.module, case.entry).cluster:
        case = replace(case, launch=replace(case.launch, cluster_shape=SINGLE))
    if not case.links:
        return case
    parameters, sizes = case.parameters, list(map(len, case.arguments))
    return with_links(case, [one for one in case.links if not link_problem([one], parameters, sizes, layout)])


def numbering(case: Case, emit: Callable[..., Instruction]) -> list[Instruction]:
    """Instructions whose last gives the thread's number in the launch. `emit` takes an opcode, a type and operands."""
    launch, target = case.launch, case.target
    made = [emit("add", I32, Constant(I32, 0), Constant(I32, 0))]
    for name, shape in ((target.block_id, launch.grid_shape), (target.thread_id, launch.block_shape)):
        for axis in (axis for axis in (2, 1, 0) if shape[axis] > 1):
            before = emit("mul", I32, made[-1].result, Constant(I32, shape[axis]))
            place = emit("call", I32, Symbol(PTR, along(name, axis)))
            made += [before, place, emit("add", I32, before.result, place.result)]
    return made


def located(case: Case) -> list[tuple[Function, Instruction]]:
    return [(function, instruction) for function in case.module.functions for instruction in function.instructions()]


def located_at(case: Case, serial: int) -> list[tuple[Function, Instruction]]:
    """What is left of an instruction after other changes: nothing, itself, or the copies that inlining made."""
    return [(function, instruction) for function, instruction in located(case) if instruction.serial == serial]


def is_sized(type_: Type) -> bool:
    """False for a token, and for a type that the model only carries along, such as a scalable vector."""
    return all(type(one) is not Type for one in scalars_in(type_))


def is_data(type_: Type) -> bool:
    """Whether a value of the type can be stored in a buffer and compared."""
    return type_ != VOID and is_sized(type_) and not holds_address(type_)
