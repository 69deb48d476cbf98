"""A user's `.ll` file, and the cases in it: one for each kernel, and one for each function that no kernel calls."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from warpsmith.bounds import bounds_of
from warpsmith.case import Case, parameters_of
from warpsmith.errors import UserError
from warpsmith.files import read_text
from warpsmith.flags import Flags, header_flags
from warpsmith.harness.supply import Supplied, supplied
from warpsmith.ir.model import Function, Module, Parameter, Verbatim, attribute
from warpsmith.ir.parser import parse_module
from warpsmith.ir.references import keeping_unused, only_what_is_used, reachable
from warpsmith.ir.resources import slots_of
from warpsmith.ir.written import unnamed_in
from warpsmith.links import with_linked
from warpsmith.settings import CPU, FEATURES, Setting, settings_for


@dataclass(frozen=True)
class Subject:
    """A function to judge. Its case has no arguments yet."""

    name: str
    case: Case
    parameters: tuple[Parameter, ...]  # What the arguments are for. A wrapper adds buffers for what it observes.
    flags: Flags
    supplied: frozenset[str] = frozenset()  # The functions whose bodies are Warpsmith's own.
    complaint: str = ""  # Why the compiler turns down the whole file, if it does.

    @property
    def is_wrapped(self) -> bool:
        return self.case.kernel != self.name


@dataclass(frozen=True)
class Source:
    """A file's module, and one way to compile it."""

    module: Module
    flags: Flags
    setting: Setting
    is_narrowed: bool = False  # The user, and not the file, chose one function.

    def chosen(self) -> list[Function]:
        """The functions that get a result."""
        module, flags = self.module, self.flags
        defined = [function for function in module.functions if function.blocks]
        if not defined:
            raise UserError("it defines no function")
        if flags.kernel is not None:
            if chosen := [function for function in defined if function.name == flags.kernel]:
                return chosen
            raise UserError(f"--kernel {flags.kernel} is not defined; it has {', '.join(one.name for one in defined)}")
        kernels = [function for function in defined if function.is_kernel]
        if flags.has_arguments and kernels:
            return kernels
        used = reachable(replace(module, others=(), kept=()), [kernel.name for kernel in kernels])
        apart = [function for function in defined if function.is_kernel or "@" + function.name not in used]
        return apart + _never_called([function for function in defined if "@" + function.name in used])

    def subjects(self) -> list[Subject]:
        return [self.subject(function) for function in self.chosen()]

    def subject(self, function: Function) -> Subject:
        """With only what it uses."""
        used = only_what_is_used(self.module, function.name)
        return self._subject(function.name, supplied(used, function, self.setting.target, self.flags))

    def bare_subject(self, function: Function, module: Module) -> Subject:
        """In this module as it is, with no wrapper. It is only for compiling."""
        return self._subject(function.name, Supplied(module, function, parameters_of(function), self.flags))

    def _subject(self, name: str, made: Supplied) -> Subject:
        module, kernel, parameters, flags = made
        (triple, target, codegen, _), links = self.setting, self.flags.links or ()
        module, launch = replace(module, triple=triple), bounds_of(module, kernel).launch_for(self.flags)
        slots = slots_of(module, kernel.name) if target.is_shader else ()
        case = Case(module, kernel.name, launch, (), codegen, target, slots, not target.lowered_before, links)
        own = {function.name for function in self.module.functions if function.blocks}
        added = frozenset(function.name for function in module.functions if function.blocks) - own
        parameters = with_linked(parameters, links)
        return Subject(name, case, case.parameters if target.is_shader else parameters, flags, added)


def _never_called(used: list[Function]) -> list[Function]:
    """Those of which only the address is used."""
    calls = [one for function in used for one in function.instructions() if one.op in ("call", "verbatim")]
    if any(one.op == "call" and not one.callee and not isinstance(one.operands[0], Verbatim) for one in calls):
        return []
    called = {one.callee for one in calls}
    return [function for function in used if not function.is_kernel and function.name not in called]


def sources_in(text: str, module: Module, overrides: Flags | None = None) -> list[Source]:
    """One for each way to compile the text's module, the best first."""
    overrides = overrides or Flags()
    flags = overrides.over(header_flags(text))
    if overrides.arch:
        module = replace(module, functions=tuple(_for_arch(one, overrides.arch) for one in module.functions))
    is_narrowed = overrides.kernel is not None
    return [Source(module, flags, setting, is_narrowed) for setting in settings_for(text, module, flags)]


def _for_arch(function: Function, arch: str) -> Function:
    """In LLVM, a function's own architecture would win over the flag."""
    if attribute(function.attributes, CPU) in (None, arch):
        return function
    return replace(
        function, attributes=tuple(text for text in function.attributes if not text.startswith((CPU, FEATURES)))
    )


def read_subjects(path: Path, overrides: Flags | None = None) -> list[Subject]:
    return subjects_in(read_text(path), overrides)


def subjects_in(text: str, overrides: Flags | None = None) -> list[Subject]:
    """With no compiler to ask. `oracles.reading` has one, and also compiles the file as it was written."""
    return sources_in(text, parse_module(text), overrides)[0].subjects()


def saved_subject(text: str) -> Subject:
    """That of a case file, whose kernel is supplied with nothing.

    If the file names its kernel, the other symbols stay too, since the failure may need them.
    """
    source = sources_in(text, parse_module(text))[0]
    module, function = source.module, source.chosen()[0]
    module = replace(module, unnamed=unnamed_in(text, module))
    if source.flags.kernel:
        module = keeping_unused(module, function.name)
    if function.is_kernel:
        return source.bare_subject(function, only_what_is_used(module, function.name))
    return replace(source, module=module).subject(function)
