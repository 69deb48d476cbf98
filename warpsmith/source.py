"""A user's `.ll` file, and the cases in it: one for each kernel, and one for each function that no kernel uses."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path

from warpsmith.backends.targets import DEFAULT_TARGET, Target, target_named, target_of
from warpsmith.backends.triples import arch_in, portable_triple
from warpsmith.case import Case, Launch
from warpsmith.errors import UserError
from warpsmith.files import read_text
from warpsmith.flags import Flags, header_flags
from warpsmith.ir.edit import unused_name
from warpsmith.ir.model import (
    Block,
    CallAttributes,
    Function,
    Instruction,
    Local,
    Module,
    Parameter,
    Symbol,
    launch_bound,
)
from warpsmith.ir.parser import parse_module
from warpsmith.ir.references import only_what_is_used, reachable
from warpsmith.ir.resources import slots_of
from warpsmith.ir.types import PTR, VOID, PointerType

_ABI = ("signext", "zeroext", "inreg", "sret", "align ")
_GRAPHICS_STAGE = re.compile(r"amdgpu_([cegvhlp]s|cs_chain\w*)")


@dataclass(frozen=True)
class Subject:
    """A function to judge. Its case has no arguments yet."""

    name: str
    case: Case
    parameters: tuple[Parameter, ...]  # What the arguments are for. A wrapper adds a buffer for the result.
    flags: Flags

    @property
    def is_wrapped(self) -> bool:
        return self.case.kernel != self.name


def read_subjects(path: Path, overrides: Flags | None = None) -> list[Subject]:
    return subjects_in(read_text(path), overrides)


def subjects_in(text: str, overrides: Flags | None = None) -> list[Subject]:
    flags = (overrides or Flags()).over(header_flags(text))
    module = parse_module(text)
    if flags.arch is None:
        flags = replace(flags, arch=arch_in(module.triple))
    module = replace(module, triple=portable_triple(module.triple))
    named = target_named(flags.target or DEFAULT_TARGET.name)
    target = target_of(module.triple) if module.triple else named
    defined = [function for function in module.functions if function.blocks]
    if not defined:
        raise UserError("it defines no function")
    kernels = [function.name for function in defined if function.is_kernel]
    used = reachable(replace(module, others=()), kernels)
    chosen = [function for function in defined if function.is_kernel or "@" + function.name not in used]
    if flags.kernel is not None:
        chosen = [function for function in defined if function.name == flags.kernel]
        if not chosen:
            raise UserError(f"--kernel {flags.kernel} is not defined; it has {', '.join(one.name for one in defined)}")
    elif flags.arguments is not None and kernels:
        chosen = [function for function in chosen if function.is_kernel]
    return [_subject(module, function, target, flags) for function in chosen]


def _subject(module: Module, function: Function, target: Target, flags: Flags) -> Subject:
    kernel, parameters = function, function.parameters
    if not function.is_kernel and _can_be_wrapped(function, target):
        kernel = wrapper_for(function, target, module)
        module = replace(module, functions=(*module.functions, kernel))
        parameters += kernel.parameters[len(parameters) :]
    block = flags.block if flags.block is not None else launch_bound(kernel, "reqntid") or 1
    launch = Launch(1 if flags.grid is None else flags.grid, block, flags.shared or 0)
    module = only_what_is_used(module, kernel.name)
    case = Case(module, kernel.name, launch, (), flags.codegen(target), target, slots_of(module))
    return Subject(function.name, case, case.parameters if target.is_shader else parameters, flags)


def _can_be_wrapped(function: Function, target: Target) -> bool:
    """Where it cannot, the function is compiled as it is."""
    return target.can_wrap and not any(map(_GRAPHICS_STAGE.fullmatch, function.prefix))


def wrapper_for(function: Function, target: Target, module: Module) -> Function:
    """A kernel that calls the function and stores its result.

    Values come from buffers, so that a bug in kernel parameters is not charged to a function that has none.
    """
    parameters, instructions, arguments, attributes = [], [], [], []
    for index, parameter in enumerate(function.parameters):
        is_pointer = isinstance(parameter.type, PointerType)
        parameters.append(Parameter(parameter.type if is_pointer else PTR, f"arg{index}"))
        if not is_pointer:
            instructions.append(Instruction("load", parameter.type, (parameters[-1].value,), f"value{index}", align=1))
        arguments.append(parameters[-1].value if is_pointer else instructions[-1].result)
        byval = (f"byval({parameter.byval})",) if parameter.byval else ()
        attributes.append(byval + tuple(text for text in parameter.attributes if text.startswith(_ABI)))
    convention = tuple(
        word for word in function.prefix if word.endswith(("cc", "_device", "_gfx")) or word.startswith("cc ")
    )
    call = Instruction(
        "call",
        function.result,
        (Symbol(PTR, function.name), *arguments),
        "" if function.result == VOID else "result",
        subject=function.type if function.variadic else None,
        attributes=CallAttributes(convention, tuple(attributes)),
        line=function.line,
    )
    instructions.append(call)
    if function.result != VOID:
        parameters.append(Parameter(PTR, "out"))
        instructions.append(Instruction("store", VOID, (call.result, Local(PTR, "out")), align=1))
    name = unused_name({symbol.name for symbol in module.symbols}, "wrapper")
    return Function(
        name, VOID, tuple(parameters), (Block("entry", (*instructions, Instruction("ret"))),), (target.convention,)
    )
