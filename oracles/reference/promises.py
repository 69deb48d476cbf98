"""Attributes and metadata that the reference does not check, or checks only in part, as it does `noundef`.

Breaking one is undefined behaviour, so a mismatch in a kernel that has any is only believed if it is
still there without them. Whatever is not listed here as checked or harmless counts as such a promise.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace

from oracles.reference import inline
from oracles.reference.calls import CONVENTION
from oracles.reference.floats import has_flag
from warpsmith.ir.model import (
    Attributes,
    Block,
    CallAttributes,
    Function,
    Instruction,
    Local,
    Module,
    Parameter,
    Value,
    Verbatim,
)
from warpsmith.ir.types import DOUBLE, FLOAT, scalar

_HARMLESS = re.compile(
    r"""(byval|byref|sret|elementtype|alignstack|section|addrspace|comdat|personality)\b.*
      | signext|zeroext|inreg|immarg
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
_CHECKED_IF_ALIASED = re.compile(r"readonly|align \d+")
_FAST_WITHOUT_REASSOC = ("nnan", "ninf", "nsz", "arcp", "contract", "afn")
_HIGHEST_DEGREE = 4  # With more factors, another order could overflow although each term is moderate.


def _small_polynomials(function: Function) -> set[str]:
    """The results that `reassoc` arithmetic alone makes from inputs. Their intervals hold every order."""
    degrees: dict[Value, int] = {one.value: 1 for one in function.parameters}
    found = set()
    for one in function.instructions():
        if not (one.name and scalar(one.type) in (FLOAT, DOUBLE)):
            continue
        own = [degrees.get(part, _HIGHEST_DEGREE + 1) if isinstance(part, Local) else 1 for part in one.operands]
        is_fused = one.callee.startswith(("llvm.fma.", "llvm.fmuladd."))
        if one.op == "fneg":
            degrees[one.result] = own[0]
        elif one.op in ("load", "fpext", "extractelement") or one.callee.startswith("llvm.fabs."):
            degrees[one.result] = 1
        elif has_flag(one, "reassoc") and (is_fused or one.op in ("fadd", "fsub", "fmul")):
            degree = max(own[1] + own[2], own[3]) if is_fused else sum(own) if one.op == "fmul" else max(own)
            degrees[one.result] = degree
            found |= {one.name} if degree <= _HIGHEST_DEGREE else set()
    return found


def without_promises(module: Module, aliased: Collection[str] = ()) -> tuple[Module, list[str]]:
    """The module without its unchecked promises, and their names.

    `aliased` names the kernel's parameters whose `noalias` does not hold among its threads.
    """
    dropped: set[str] = set()

    def keep(attributes: Attributes, checked: re.Pattern[str] | None = None) -> Attributes:
        patterns = list(filter(None, (_HARMLESS, CONVENTION, checked)))
        kept = tuple(text for text in attributes if any(pattern.fullmatch(text) for pattern in patterns))
        dropped.update(re.split(r"[ (=]", text)[0] for text in attributes if text not in kept)
        return kept

    def alignment_if(is_checked: bool) -> re.Pattern[str] | None:
        return re.compile(r"align \d+") if is_checked else None

    def kept_flags(instruction: Instruction, bounded: Collection[str]) -> tuple[str, ...]:
        flags = [
            one
            for flag in instruction.flags
            for one in ((*_FAST_WITHOUT_REASSOC, "reassoc") if flag == "fast" else (flag,))
        ]
        # The LangRef puts no bound on reassoc. That a tail call leaves the stack alone is checked only for a function.
        is_built_in = instruction.callee.startswith("llvm.") or inline.assembly_of(instruction)
        unchecked = {"tail", "musttail"} if is_built_in else set()
        unchecked |= set() if instruction.name in bounded else {"reassoc"}
        dropped.update(unchecked.intersection(flags))
        return tuple(flag for flag in flags if flag not in unchecked)

    def pinned(call: Instruction) -> Instruction:
        """Without `sideeffect` LLVM may move or drop inline assembly, and without `convergent` it may copy it."""
        callee, attributes = call.operands[0], call.attributes
        assert isinstance(callee, Verbatim)
        if inline.has_effects(call) and not re.match(r"asm\s+sideeffect", callee.text):
            dropped.add("asm without sideeffect")
            callee = replace(callee, text=callee.text.replace("asm", "asm sideeffect", 1))
        if inline.patience_of(call) and "convergent" not in attributes.function:
            dropped.add("asm without convergent")
            attributes = attributes._replace(function=("convergent", *attributes.function))
        return call._replace(operands=(callee, *call.operands[1:]), attributes=attributes)

    def without(instruction: Instruction, bounded: Collection[str]) -> Instruction:
        instruction = pinned(instruction) if inline.assembly_of(instruction) else instruction
        result, arguments, function = instruction.attributes
        is_copy = instruction.callee.startswith("llvm.mem")
        kept = (keep(one, alignment_if(is_copy or any(text.startswith("byval") for text in one))) for one in arguments)
        return instruction._replace(
            flags=kept_flags(instruction, bounded),
            metadata=keep(instruction.metadata),
            attributes=CallAttributes(keep(result), tuple(kept), keep(function)),
        )

    def stripped_parameter(parameter: Parameter, of_kernel: bool) -> Parameter:
        on_kernel = _CHECKED_IF_ALIASED if parameter.name in aliased else _CHECKED_ON_KERNELS
        checked = on_kernel if of_kernel else alignment_if(parameter.byval is not None)
        return replace(parameter, attributes=keep(parameter.attributes, checked))

    def stripped(function: Function) -> Function:
        if function.name.startswith("llvm."):  # LLVM decides an intrinsic's attributes itself.
            return function
        parameters = tuple(stripped_parameter(one, function.is_kernel) for one in function.parameters)
        bounded = _small_polynomials(function)
        blocks = tuple(
            Block(block.label, tuple(without(one, bounded) for one in block.instructions)) for block in function.blocks
        )
        prefix, attributes = keep(function.prefix), keep(function.attributes)
        return replace(function, parameters=parameters, blocks=blocks, prefix=prefix, attributes=attributes)

    return replace(module, functions=tuple(map(stripped, module.functions))), sorted(dropped)
