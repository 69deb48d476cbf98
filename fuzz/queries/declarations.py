"""Takes out the sites of a bug that are no instructions: variables, functions, parameters and results."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from fuzz.queries.elements import ATTRIBUTES, FUNCTION, FUNCTION_PARAMETER, FUNCTION_RESULT, GLOBAL, KERNEL_PARAMETER
from fuzz.queries.query import Site
from generators.kernel import MOST_ALIGNMENT
from generators.numbers import number
from warpsmith.bounds import without_bounds
from warpsmith.case import Case
from warpsmith.ir import edit
from warpsmith.ir.debug_info import has_debug_info, without_debug_info, without_stale_values
from warpsmith.ir.layout import Layout
from warpsmith.ir.model import (
    Block,
    Composite,
    Constant,
    Expression,
    Filler,
    Function,
    Instruction,
    Parameter,
    Symbol,
    Value,
    Variable,
)
from warpsmith.ir.types import (
    I8,
    VOID,
    ArrayType,
    FunctionType,
    IntType,
    StructType,
    Type,
    VectorType,
    is_address,
    scalar,
)
from warpsmith.shapes import SINGLE

_OF_A_VALUE = (
    "zeroext",
    "signext",
    "noundef",
    "range(",
    "nonnull",
    "nofpclass(",
    "align ",
    "dereferenceable",
    "noalias",
)


def some_constant(type_: Type) -> Value:
    """An integer is 1, so that it can be divided by."""
    if isinstance(scalar(type_), IntType):
        return number(type_, 1)
    return Filler(type_, "poison" if is_address(type_) else "zeroinitializer")


def without(case: Case, layout: Layout, sites: Sequence[Site], thorough: bool) -> Case:
    def sources(op: str) -> list[Site]:
        return [site for site in sites if site.element.op == op]

    names = {site.element.source.name for site in sources(GLOBAL) if not case.target.is_shader}
    variables = tuple(_as_bytes(one, layout) if one.name in names else one for one in case.module.variables)
    case = replace(case, module=replace(case.module, variables=variables))
    dropped = {site.element.type for site in sources(FUNCTION_RESULT)}
    for site in sources(KERNEL_PARAMETER) + sources(FUNCTION_PARAMETER):
        parameter, function = site.element.source, case.module.function(site.element.function)
        assert isinstance(parameter, Parameter)
        asked = {word for words in (site.line.words if site.line else ()) for word in words if word in ATTRIBUTES}
        if asked or parameter.byval:
            case = _with_parameter(case, function, _plainer(parameter, asked, layout), asked)
        elif site.element.op == FUNCTION_PARAMETER:
            dropped.add(parameter.type)
        elif not parameter.is_buffer:
            case = _passed_in_memory(case, parameter, layout, thorough)
    if dropped:
        case = _without_passing(case, dropped)
    for site in sources(FUNCTION):
        asked = {word for words in (site.line.words if site.line else ()) for word in words}
        if "debug" in asked:
            case = replace(case, module=without_debug_info(case.module))
        elif asked & {"bounded", "oversized"} and case.launch.cluster_shape == SINGLE:
            case = replace(case, module=edit.map_functions(case.module, without_bounds))
        else:
            case = _with_plain_function(case, site.element.function)
    if has_debug_info(case.module):
        case = replace(case, module=edit.map_functions(case.module, without_stale_values))
    return case


def _leaves(value: Value, offset: int, layout: Layout) -> Iterator[tuple[int, Value]]:
    """Each scalar of a constant, with its offset in bits."""
    if not isinstance(value, Composite):
        yield offset, value
    elif isinstance(value.type, VectorType):
        yield from ((offset + at * layout.bits(one.type), one) for at, one in enumerate(value.elements))
    else:
        for start, one in zip(layout.offsets(value.type), value.elements, strict=True):
            yield from _leaves(one, offset + 8 * start, layout)


def _byte_array(data: bytes) -> Value:
    return Composite(ArrayType(len(data), I8), tuple(Constant(I8, byte) for byte in data))


def _as_bytes(variable: Variable, layout: Layout) -> Variable:
    """The same memory, as arrays of bytes around its addresses. An address loses what was added to it."""
    size, align = layout.size(variable.type), variable.align or layout.align(variable.type)
    initializer = variable.initializer
    if initializer is None or isinstance(initializer, Filler):
        type_ = ArrayType(size, I8)
        return replace(variable, type=type_, align=align, initializer=initializer and replace(initializer, type=type_))
    leaves = list(_leaves(initializer, 0, layout))
    data = sum(one.bits << offset for offset, one in leaves if isinstance(one, Constant)).to_bytes(size, "little")
    fields, end = list[Value](), 0
    for offset, one in leaves:
        if isinstance(one, Symbol | Expression):
            is_sum = isinstance(one, Expression) and one.instruction.op in ("add", "sub")
            address = one.instruction.operands[0] if isinstance(one, Expression) and is_sum else one
            fields += [_byte_array(data[end : offset // 8])] if end < offset // 8 else []
            fields.append(address)
            end = offset // 8 + layout.size(one.type)
    fields += [_byte_array(data[end:])] if end < size else []
    whole = Composite(StructType([one.type for one in fields], packed=True), tuple(fields))
    value = fields[0] if len(fields) == 1 else whole
    return replace(variable, type=value.type, align=align, initializer=value)


def _plainer(parameter: Parameter, attributes: Collection[str], layout: Layout) -> Parameter:
    """Without these attributes. If there are none, what it passes by value becomes bytes with a stated alignment."""
    kept = tuple(text for text in parameter.attributes if text not in attributes)
    if attributes or not parameter.byval:
        return replace(parameter, attributes=kept)
    if not any(text.startswith("align ") for text in kept):
        kept += (f"align {layout.align(parameter.byval)}",)
    return replace(parameter, attributes=kept, byval=ArrayType(layout.size(parameter.byval), I8))


def _with_parameter(case: Case, function: Function, new: Parameter, lost: Collection[str]) -> Case:
    """Its calls change with it."""
    at = [one.name for one in function.parameters].index(new.name)
    stated = (f"byval({new.byval})", *(text for text in new.attributes if text.startswith("align ")))

    def call(one: Instruction) -> list[Instruction]:
        if one.callee != function.name or not (old := one.attributes.of_argument(at)):
            return [one]
        own = tuple(text for text in old if text not in lost) if lost else stated
        arguments = (*one.attributes.arguments[:at], own, *one.attributes.arguments[at + 1 :])
        return [one._replace(attributes=one.attributes._replace(arguments=arguments))]

    def change(one: Function) -> Function:
        if one.name == function.name:
            one = replace(one, parameters=(*one.parameters[:at], new, *one.parameters[at + 1 :]))
        return edit.map_instructions(one, call)

    return replace(case, module=edit.map_functions(case.module, change))


def _passed_in_memory(case: Case, parameter: Parameter, layout: Layout, thorough: bool) -> Case:
    """The argument's bytes become a buffer, which the kernel loads from. If `thorough`, it uses a constant."""
    entry = case.entry
    address = Parameter(case.target.buffer_pointer, edit.unused_name(set(edit.local_names(entry)), "passed"))
    entry = replace(entry, parameters=tuple(address if one.name == parameter.name else one for one in entry.parameters))
    if thorough:
        entry = edit.substitute(entry, {parameter.name: some_constant(parameter.type)})
    else:
        align = min(layout.align(parameter.type), MOST_ALIGNMENT)
        load = Instruction("load", parameter.type, (address.value,), parameter.name, align=align)
        first = Block(entry.blocks[0].label, (load, *entry.blocks[0].instructions))
        entry = replace(entry, blocks=(first, *entry.blocks[1:]))
    return replace(case, module=edit.map_functions(case.module, lambda one: entry if one.name == entry.name else one))


def _without_passing(case: Case, types: Collection[Type]) -> Case:
    """No function takes or returns these types. Going by type keeps indirect calls in step with their callees."""
    own = {one.name for one in case.module.functions if one.blocks and one.name != case.kernel}

    def is_call(one: Instruction) -> bool:
        return one.op == "call" and (one.callee in own or not one.callee)

    def instruction(one: Instruction) -> list[Instruction]:
        if one.op == "ret" and one.operands and one.operands[0].type in types:
            return [one._replace(operands=())]
        return [_call_without(one, types) if is_call(one) else one]

    def change(function: Function) -> Function:
        values = {one.name: some_constant(one.type) for one in function.instructions() if is_call(one)}
        values = {name: value for name, value in values.items() if value.type in types}
        if function.name in own:
            values |= {one.name: some_constant(one.type) for one in function.parameters if one.type in types}
            function = replace(function, parameters=tuple(one for one in function.parameters if one.type not in types))
        if function.result in types:
            function = replace(function, result=VOID, prefix=for_no_result(function.prefix))
        return edit.substitute(edit.map_instructions(function, instruction), values)

    return replace(case, module=edit.map_functions(case.module, change))


def for_no_result(words: tuple[str, ...]) -> tuple[str, ...]:
    """Without the attributes that describe a value."""
    return tuple(word for word in words if not word.startswith(_OF_A_VALUE))


def _call_without(call: Instruction, types: Collection[Type]) -> Instruction:
    callee, *arguments = call.operands
    signature = call.subject if isinstance(call.subject, FunctionType) else None
    fixed = len(signature.parameters) if signature else len(arguments)
    kept = [at for at, one in enumerate(arguments) if at >= fixed or one.type not in types]
    attributes = call.attributes._replace(arguments=tuple(map(call.attributes.of_argument, kept)))
    call = call._replace(operands=(callee, *(arguments[at] for at in kept)), attributes=attributes)
    if call.type in types:
        attributes = attributes._replace(result=for_no_result(attributes.result))
        call = call._replace(type=VOID, name="", flags=(), attributes=attributes)
    if signature:
        parameters = [one for one in signature.parameters if one not in types]
        call = call._replace(subject=FunctionType(call.type, parameters, signature.variadic))
    return call


def _with_plain_function(case: Case, old: str) -> Case:
    """Without a mode for denormals, and with a name that starts with a letter."""
    is_numbered = old[:1].isdigit() and old != case.kernel
    new = edit.unused_name({one.name for one in case.module.symbols}, "f") if is_numbered else old

    def renamed(value: Value) -> Value:
        if isinstance(value, Composite):
            return replace(value, elements=tuple(map(renamed, value.elements)))
        if isinstance(value, Expression):
            return replace(value, instruction=instruction(value.instruction)[0])
        return replace(value, name=new) if isinstance(value, Symbol) and value.name == old else value

    def instruction(one: Instruction) -> list[Instruction]:
        return [one._replace(operands=tuple(map(renamed, one.operands)))]

    def change(function: Function) -> Function:
        if function.name == old:
            attributes = tuple(text for text in function.attributes if "denormal" not in text)
            function = replace(function, name=new, attributes=attributes)
        return edit.map_instructions(function, instruction)

    module = edit.map_functions(case.module, change)
    variables = tuple(
        replace(one, initializer=one.initializer and renamed(one.initializer)) for one in module.variables
    )
    return replace(case, module=replace(module, variables=variables))
