"""Takes debug information out of a module. Its syntax changes with every release, and it changes no result."""

from __future__ import annotations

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
