"""Attributes and metadata that the reference does not check, or checks only in part, as it does `noundef`.

Breaking one is undefined behaviour, so a mismatch in a kernel that has any is only believed if it is
still there without them. Whatever is not listed here as checked or harmless counts as such a promise.
"""

from __future__ import annotations

import re
from dataclasses import replace

from warpsmith.ir.model import Attributes, Block, CallAttributes, Function, Instruction, Module, Parameter

_HARMLESS = re.compile(
    r"""(byval|sret|elementtype|alignstack|section|cc|addrspace|comdat|personality)\b.*
      | signext|zeroext|inreg|immarg|\w*cc|(ptx|amdgpu|spir)_\w+
      | noinline|alwaysinline|inlinehint|optnone|optsize|minsize|cold|hot
      | nounwind|uwtable.*|convergent|noduplicate|nomerge|nobuiltin|nocallback|nofree|willreturn|mustprogress
      | private|internal|external|weak\w*|linkonce\w*|dso_\w+|hidden|protected|default|(local_)?unnamed_addr
      | "(denormal-fp-math|target-|frame-pointer|stack-protector|no-trapping-math|nvvm\.|uniform-work|hlsl\.).*
      | \["convergencectrl".*
      | nonnull|range\(.*
      | !(dbg|range|nonnull|invariant\.load|nontemporal|prof|unpredictable|llvm\.loop|annotation)\ .*""",
    re.VERBOSE,
)
_CHECKED_ON_KERNELS = re.compile(r"noalias|readonly|align \d+")  # Each buffer is an aligned object of its own.


def without_promises(module: Module) -> tuple[Module, list[str]]:
    """The module without its unchecked promises, and their names."""
    dropped: set[str] = set()

    def keep(attributes: Attributes, checked: re.Pattern[str] | None = None) -> Attributes:
        kept = tuple(text for text in attributes if _HARMLESS.fullmatch(text) or (checked and checked.fullmatch(text)))
        dropped.update(re.split(r"[ (=]", text)[0] for text in attributes if text not in kept)
        return kept

    def alignment_if(is_checked: bool) -> re.Pattern[str] | None:
        return re.compile(r"align \d+") if is_checked else None

    def without(instruction: Instruction) -> Instruction:
        result, arguments, function = instruction.attributes
        is_copy = instruction.callee.startswith("llvm.mem")
        kept = (keep(one, alignment_if(is_copy or any(text.startswith("byval") for text in one))) for one in arguments)
        if "tail" in instruction.flags:  # It promises that the callee leaves the caller's stack alone.
            dropped.add("tail")
        return instruction._replace(
            flags=tuple(flag for flag in instruction.flags if flag != "tail"),
            metadata=keep(instruction.metadata),
            attributes=CallAttributes(keep(result), tuple(kept), keep(function)),
        )

    def stripped_parameter(parameter: Parameter, of_kernel: bool) -> Parameter:
        checked = _CHECKED_ON_KERNELS if of_kernel else alignment_if(parameter.byval is not None)
        return replace(parameter, attributes=keep(parameter.attributes, checked))

    def stripped(function: Function) -> Function:
        if function.name.startswith("llvm."):  # LLVM decides an intrinsic's attributes itself.
            return function
        parameters = tuple(stripped_parameter(one, function.is_kernel) for one in function.parameters)
        blocks = tuple(Block(block.label, tuple(map(without, block.instructions))) for block in function.blocks)
        prefix, attributes = keep(function.prefix), keep(function.attributes)
        return replace(function, parameters=parameters, blocks=blocks, prefix=prefix, attributes=attributes)

    return replace(module, functions=tuple(map(stripped, module.functions))), sorted(dropped)
