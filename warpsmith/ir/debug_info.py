"""Puts debug information in a module, or takes it out. It changes no result, and its syntax changes often."""

from __future__ import annotations

import itertools
from dataclasses import replace

from warpsmith.ir import edit
from warpsmith.ir.model import Attributes, Function, Instruction, Module
from warpsmith.ir.references import only_what_is_used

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


def with_line_numbers(module: Module, kind: str) -> Module:
    """Gives each instruction a line of its own. `kind` is an emission kind, such as `LineTablesOnly`."""
    if module.others:
        return module
    nodes = [
        f"distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: {kind})",
        '!DIFile(filename: "kernel.cu", directory: "/")',
        '!{i32 2, !"Debug Info Version", i32 3}',
        "!DISubroutineType(types: !{null})",
    ]

    def located(function: Function) -> Function:
        if not function.blocks:
            return function
        scope, lines = f"!{len(nodes)}", itertools.count(100 * len(nodes))
        nodes.append(
            f'distinct !DISubprogram(name: "f{len(nodes)}", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)'
        )

        def placed(one: Instruction) -> list[Instruction]:
            return [one._replace(metadata=(*one.metadata, f"!dbg !DILocation(line: {next(lines)}, scope: {scope})"))]

        return replace(edit.map_instructions(function, placed), attributes=(*function.attributes, f"!dbg {scope}"))

    module = edit.map_functions(module, located)
    named = {"!llvm.dbg.cu": "!{!0}", "!llvm.module.flags": "!{!2}"} | {f"!{at}": text for at, text in enumerate(nodes)}
    return replace(module, others=tuple((name, f"{name} = {text}") for name, text in named.items()))
