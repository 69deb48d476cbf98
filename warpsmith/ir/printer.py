"""Prints the model as text that a given LLVM release accepts."""

from __future__ import annotations

import re
from functools import lru_cache

from warpsmith.ir import dialect
from warpsmith.ir.dialect import NEWEST
from warpsmith.ir.literals import spell_float, spell_name
from warpsmith.ir.model import (
    CASTS,
    FLOAT_BINARY,
    INTEGER_BINARY,
    TAIL_MARKERS,
    Attributes,
    Block,
    Composite,
    Constant,
    Expression,
    Filler,
    Function,
    Instruction,
    Local,
    Module,
    Parameter,
    Symbol,
    Value,
    Variable,
)
from warpsmith.ir.types import I8, PTR, ArrayType, FloatType, IntType, StructType, Type, space_of

_TYPE_ONCE = frozenset((*INTEGER_BINARY, *FLOAT_BINARY, "icmp", "fcmp"))
_CASTS = frozenset(CASTS)
_AFTER_SPACE = "externally_initialized"
_MOST_DECIMAL_BITS = 13_000  # Python refuses to convert many more to decimal.


def print_module(module: Module, release: int = NEWEST) -> str:
    target = {"datalayout": module.datalayout, "triple": module.triple}
    header = "".join(f'target {key} = "{value}"\n' for key, value in target.items() if value)
    if module.written and module.written.model and module.written.model == print_body(module):
        return f"{header}{module.written.text}\n"
    body = print_body(module, release)
    return f"{header}\n{body}" if header and body.strip() else header or body


def print_body(module: Module, release: int = NEWEST) -> str:
    """All but the triple and the data layout."""
    declared = [function for function in module.functions if not function.blocks]
    sections = [
        [print_variable(variable, release) for variable in module.variables],
        *([print_function(function, release)] for function in module.functions if function.blocks),
        [print_header(function, release) for function in declared] + _undeclared(module, release),
        [text for _, text in module.others] + _annotations(module),
    ]
    text = "\n\n".join("\n".join(section) for section in sections if section) + "\n"
    return _numbered(text, module) if module.unnamed else text


def _numbered(text: str, module: Module) -> str:
    """LLVM wants unnamed symbols counted in the order of their definitions."""
    functions = sorted(module.functions, key=lambda function: not function.blocks)
    printed = [one.name for one in module.variables] + [one.name for one in functions]
    numbers = {name: at for at, name in enumerate(name for name in printed if name in module.unnamed)}
    return re.sub(
        r'"[^"]*"|@([-\w$.]+)', lambda match: f"@{numbers[match[1]]}" if match[1] in numbers else match[0], text
    )


def _undeclared(module: Module, release: int) -> list[str]:
    """Declarations for the intrinsics that are called without one, which older releases need."""
    known = {function.name for function in module.functions}
    missing: dict[str, set[tuple[Type, ...]]] = {}
    for call in module.instructions():
        if call.op == "call" and (name := call.callee).startswith("llvm.") and name not in known:
            missing.setdefault(name, set()).add((call.type, *[operand.type for operand in call.operands[1:]]))
    return [_declaration(name, types, release) for name, (types, *overloads) in missing.items() if not overloads]


@lru_cache(4096)
def _declaration(name: str, types: tuple[Type, ...], release: int) -> str:
    return print_header(Function(name, types[0], tuple(Parameter(type_, "") for type_ in types[1:])), release)


def _annotations(module: Module) -> list[str]:
    addresses = [(one.address, one.annotations) for one in module.variables if one.annotations]
    addresses += [(Symbol(PTR, one.name), one.annotations) for one in module.functions if one.annotations]
    entries = [(_typed((address,), NEWEST), text) for address, texts in addresses for text in texts]
    if not entries:
        return []
    first = 1 + max((int(name[1:]) for name, _ in module.others if re.fullmatch(r"!\d+", name)), default=-1)
    listed = ", ".join(f"!{first + index}" for index in range(len(entries)))
    nodes = [f"!{first + index} = !{{{symbol}, {text}}}" for index, (symbol, text) in enumerate(entries)]
    return [f"!nvvm.annotations = !{{{listed}}}", *nodes]


def print_variable(variable: Variable, release: int = NEWEST) -> str:
    words = [f"@{spell_name(variable.name)} =", *(word for word in variable.prefix if word != _AFTER_SPACE)]
    if variable.space:
        words.append(f"addrspace({variable.space})")
    if _AFTER_SPACE in variable.prefix:
        words.append(_AFTER_SPACE)
    words += ["constant" if variable.constant else "global", variable.type.text]
    if variable.initializer is not None:
        words.append(print_value(variable.initializer, release))
    alignment = [f"align {variable.align}"] if variable.align else []
    return ", ".join([" ".join(words), *alignment, *variable.suffix])


def print_parameter(parameter: Parameter, release: int = NEWEST) -> str:
    if parameter.name and not parameter.attributes and parameter.byval is None:
        return f"{parameter.type.text} %{spell_name(parameter.name)}"
    words = [parameter.type.text]
    if parameter.byval is not None:
        words.append(f"byval({parameter.byval})")
    words += dialect.attributes_for(release, parameter.attributes)
    return " ".join([*words, f"%{spell_name(parameter.name)}"] if parameter.name else words)


def print_header(function: Function, release: int = NEWEST, parameters: tuple[Parameter, ...] = ()) -> str:
    """With `parameters` in place of its own, if there are any."""
    listed = [print_parameter(one, release) for one in parameters or function.parameters]
    if function.variadic:
        listed.append("...")
    return " ".join(
        [
            "define" if function.blocks else "declare",
            *dialect.attributes_for(release, function.prefix),
            function.result.text,
            f"@{spell_name(dialect.name_for(release, function.name))}({', '.join(listed)})",
            *dialect.attributes_for(release, function.attributes),
        ]
    )


def print_function(function: Function, release: int = NEWEST) -> str:
    lines = [print_header(function, release) + " {"]
    for block in function.blocks:
        if len(function.blocks) > 1:
            lines.append(f"{spell_name(block.label)}:")
        lines += ["  " + line for line in print_instructions(block, release)]
    return "\n".join([*lines, "}"])


def print_instructions(block: Block, release: int = NEWEST) -> list[str]:
    """The block caches its lines, because each kernel is printed several times."""
    release = dialect.spelling_of(release)
    if release not in block.printed:
        block.printed[release] = [print_instruction(instruction, release) for instruction in block.instructions]
    return block.printed[release]


def print_value(value: Value, release: int = NEWEST) -> str:
    """A value without its type."""
    if isinstance(value, Local):
        return "%" + spell_name(value.name)
    if isinstance(value, Constant):
        type_, bits = value.type, value.bits
        if isinstance(type_, IntType):
            if type_.bits == 1:
                return "true" if bits else "false"
            number = bits - (bits >> type_.bits - 1 << type_.bits)
            return str(number) if number.bit_length() <= _MOST_DECIMAL_BITS else f"u0x{bits:X}"
        return spell_float(type_, bits) if isinstance(type_, FloatType) else "null"
    if isinstance(value, Symbol):
        return "@" + spell_name(dialect.name_for(release, value.name))
    if isinstance(value, Filler):
        return value.kind
    if isinstance(value, Composite):
        if isinstance(value.type, ArrayType) and value.type.element == I8:
            data = bytes(one.bits if isinstance(one, Constant) else 1 for one in value.elements)
            if re.fullmatch(rb"[a-zA-Z_]\w+\0", data):  # The name of a resource.
                return f'c"{data[:-1].decode()}\\00"'
        inner = _typed(value.elements, release)
        if isinstance(value.type, StructType):
            return f"<{{ {inner} }}>" if value.type.packed else f"{{ {inner} }}"
        return f"[{inner}]" if isinstance(value.type, ArrayType) else f"<{inner}>"
    if isinstance(value, Expression):
        instruction = value.instruction
        inner = _typed(instruction.operands, release)
        if instruction.op in CASTS:
            inner += f" to {instruction.type}"
        elif instruction.subject is not None:
            inner = f"{instruction.subject}, {inner}"
        return f"{_opcode(instruction, release)} ({inner})"
    return value.text


def _typed(values: tuple[Value, ...], release: int) -> str:
    if len(values) == 1:
        return f"{values[0].type.text} {print_value(values[0], release)}"
    if len(values) == 2:
        a, b = values
        return f"{a.type.text} {print_value(a, release)}, {b.type.text} {print_value(b, release)}"
    return ", ".join([f"{value.type.text} {print_value(value, release)}" for value in values])


def _opcode(instruction: Instruction, release: int) -> str:
    flags = dialect.flags_for(release, instruction.op, instruction.flags) if instruction.flags else ()
    return " ".join(filter(None, (instruction.op, *flags, instruction.predicate, instruction.operation)))


def print_instruction(instruction: Instruction, release: int = NEWEST) -> str:
    text = _body(instruction, release)
    if instruction.ordering:
        text += " " + instruction.ordering
    if instruction.align:
        text += f", align {instruction.align}"
    if instruction.op == "alloca" and space_of(instruction.type):
        text += f", addrspace({space_of(instruction.type)})"
    if instruction.metadata:
        text = ", ".join((text, *instruction.metadata))
    return f"%{spell_name(instruction.name)} = {text}" if instruction.name else text


def _body(instruction: Instruction, release: int) -> str:
    op, operands = instruction.op, instruction.operands
    if op == "call":
        return _call(instruction, release)
    if op == "verbatim":
        return instruction.text
    has_modifiers = instruction.flags or instruction.predicate or instruction.operation
    opcode = _opcode(instruction, release) if has_modifiers else op
    if op == "load":
        return f"{opcode} {instruction.type.text}, {_typed(operands, release)}"
    if op == "store":
        return f"{opcode} {_typed(operands, release)}"
    if op in _CASTS:
        return f"{opcode} {_typed(operands, release)} to {instruction.type.text}"
    if instruction.subject is not None:
        head = f"{opcode} {instruction.subject.text}"
        return f"{head}, {_typed(operands, release)}" if operands else head
    if op in _TYPE_ONCE:
        left, right = operands
        return f"{opcode} {left.type.text} {print_value(left, release)}, {print_value(right, release)}"
    labels = ["%" + spell_name(label) for label in instruction.labels]
    if op == "phi":
        arms = (f"[ {print_value(value, release)}, {label} ]" for value, label in zip(operands, labels, strict=True))
        return f"{opcode} {instruction.type} {', '.join(arms)}"
    if op == "switch":
        cases = (
            f"{_typed((case,), release)}, label {label} " for case, label in zip(operands[1:], labels[1:], strict=True)
        )
        return f"switch {_typed(operands[:1], release)}, label {labels[0]} [ {''.join(cases)}]"
    parts = [_typed(operands, release)] if operands else []
    if op == "va_arg":
        parts.append(instruction.type.text)
    elif op == "ret" and not operands:
        parts.append("void")
    parts += ["label " + label for label in labels]
    parts += map(str, instruction.indices)
    return f"{opcode} {', '.join(parts)}" if parts else opcode


def _call(instruction: Instruction, release: int) -> str:
    def argument(value: Value, attributes: Attributes) -> str:
        return " ".join([value.type.text, *dialect.attributes_for(release, attributes), print_value(value, release)])

    listed = [
        argument(value, instruction.attributes.of_argument(index))
        for index, value in enumerate(instruction.operands[1:])
    ]
    return " ".join(
        [
            *(flag for flag in instruction.flags if flag in TAIL_MARKERS),
            "call",
            *(flag for flag in instruction.flags if flag not in TAIL_MARKERS),
            *dialect.attributes_for(release, instruction.attributes.result),
            (instruction.subject or instruction.type).text,
            f"{print_value(instruction.operands[0], release)}({', '.join(listed)})",
            *dialect.attributes_for(release, instruction.attributes.function),
        ]
    )
