"""Puts debug information in a module, or takes it out. It changes no result, and its syntax changes often."""

from __future__ import annotations

import itertools
from dataclasses import replace

from warpsmith.ir import edit
from warpsmith.ir.literals import spell_name
from warpsmith.ir.model import Attributes, Block, Function, Instruction, Module, Parameter, Symbol, Variable, Verbatim
from warpsmith.ir.references import only_what_is_used
from warpsmith.ir.types import METADATA, PTR, VOID

_ATTACHMENTS = ("!dbg ", "!DIAssignID ", "!heapallocsite ")
_ON_INSTRUCTIONS = (*_ATTACHMENTS, "!llvm.loop ")  # A loop's hints hold its locations.


def _without(attributes: Attributes, names: tuple[str, ...] = _ATTACHMENTS) -> Attributes:
    return tuple(text for text in attributes if not text.startswith(names))


def _stripped(function: Function) -> Function:
    def change(instruction: Instruction) -> list[Instruction]:
        if instruction.text.startswith("#dbg_") or instruction.callee.startswith("llvm.dbg."):
            return []
        return [instruction._replace(metadata=_without(instruction.metadata, _ON_INSTRUCTIONS))]

    return replace(edit.map_instructions(function, change), attributes=_without(function.attributes))


def has_debug_info(module: Module) -> bool:
    return any(name == "!llvm.dbg.cu" for name, _ in module.others)


def without_debug_info(module: Module) -> Module:
    stripped = replace(
        module,
        functions=tuple(map(_stripped, module.functions)),
        variables=tuple(replace(one, suffix=_without(one.suffix)) for one in module.variables),
        others=tuple(entry for entry in module.others if entry[0] != "!llvm.dbg.cu"),
    )
    return only_what_is_used(stripped, *(symbol.name for symbol in module.symbols))


def without_stale_values(function: Function) -> Function:
    """A description names its value in text that edits do not follow, so it goes when the value has gone."""
    defined = {f"%{spell_name(name)}" for name in edit.local_names(function) if name}

    def is_stale(one: Instruction) -> bool:
        name = one.callee == "llvm.dbg.value" and getattr(one.operands[1], "text", "").rpartition(" ")[2]
        return bool(name and name.startswith("%") and name not in defined)

    return edit.map_instructions(function, lambda one: [] if is_stale(one) else [one])


class _Nodes:
    """The numbered metadata of a module's debug information."""

    UNIT, FILE, VERSION, SIGNATURE, TYPE = (f"!{at}" for at in range(5))

    def __init__(self) -> None:
        self.texts = [
            "",
            '!DIFile(filename: "kernel.cu", directory: "/")',
            '!{i32 2, !"Debug Info Version", i32 3}',
            "!DISubroutineType(types: !{null})",
            '!DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)',
        ]

    def add(self, text: str) -> str:
        self.texts.append(text)
        return f"!{len(self.texts) - 1}"

    def subprogram(self) -> str:
        fields = f"file: {self.FILE}, type: {self.SIGNATURE}, spFlags: DISPFlagDefinition, unit: {self.UNIT}"
        return self.add(f'distinct !DISubprogram(name: "f{len(self.texts)}", {fields})')

    def variable(self, kind: str, scope: str, more: str = "") -> str:
        return self.add(
            f'{kind}(name: "v{len(self.texts)}", scope: {scope}, file: {self.FILE}, type: {self.TYPE}{more})'
        )


def _located(function: Function, nodes: _Nodes, has_variables: bool, has_inlined: bool) -> Function:
    scope, lines = nodes.subprogram(), itertools.count(100 * len(nodes.texts))
    inlined = f"{nodes.subprogram()}, inlinedAt: !DILocation(line: 1, scope: {scope})" if has_inlined else scope

    def placed(one: Instruction, own: str = "") -> list[Instruction]:
        line = next(lines)
        place = f"!dbg !DILocation(line: {line}, scope: {own or (inlined if line % 4 > 1 else scope)})"
        return [one._replace(metadata=(*one.metadata, place))]

    def described(parameter: Parameter) -> Instruction:
        words = (
            f"{parameter.type} %{spell_name(parameter.name)}",
            nodes.variable("!DILocalVariable", scope),
            "!DIExpression()",
        )
        return Instruction("call", VOID, (Symbol(PTR, "llvm.dbg.value"), *(Verbatim(METADATA, one) for one in words)))

    entry, *rest = edit.map_instructions(function, placed).blocks
    values = [placed(described(one), scope)[0] for one in function.parameters[:2] if has_variables]
    blocks = Block(entry.label, (*values, *entry.instructions)), *rest
    return replace(function, blocks=blocks, attributes=(*function.attributes, f"!dbg {scope}"))


def with_debug_nodes(module: Module, kind: str, has_inlined: bool = False) -> Module:
    """Gives each instruction a line of its own. `kind` is an emission kind, and `FullDebug` describes variables too."""
    if any(name.startswith("!") for name, _ in module.others):
        return module
    nodes, is_full, listed = _Nodes(), kind == "FullDebug", []

    def described(variable: Variable) -> Variable:
        if not is_full or variable.name.startswith("llvm."):
            return variable
        own = nodes.variable("distinct !DIGlobalVariable", nodes.UNIT, ", isLocal: true, isDefinition: true")
        listed.append(nodes.add(f"!DIGlobalVariableExpression(var: {own}, expr: !DIExpression())"))
        return replace(variable, suffix=(*variable.suffix, f"!dbg {listed[-1]}"))

    module = replace(module, variables=tuple(map(described, module.variables)))
    module = edit.map_functions(module, lambda one: _located(one, nodes, is_full, has_inlined) if one.blocks else one)
    fields = f"file: {nodes.FILE}, emissionKind: {kind}, globals: !{{{', '.join(listed)}}}"
    nodes.texts[0] = f"distinct !DICompileUnit(language: DW_LANG_C_plus_plus, {fields})"
    named = {"!llvm.dbg.cu": f"!{{{nodes.UNIT}}}", "!llvm.module.flags": f"!{{{nodes.VERSION}}}"}
    named |= {f"!{at}": text for at, text in enumerate(nodes.texts)}
    return replace(module, others=module.others + tuple((name, f"{name} = {text}") for name, text in named.items()))
