"""How to compile a user's file: by its flags, or else its `RUN` lines, its triple and its functions' attributes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from warpsmith.backends.targets import DEFAULT_TARGET, Codegen, Target, sm_number, target_named, target_of
from warpsmith.backends.triples import arch_in, portable_arch, portable_triple
from warpsmith.errors import UserError
from warpsmith.flags import Flags
from warpsmith.ir.model import Module, attribute
from warpsmith.run_lines import Command, commands_in

CPU, FEATURES = '"target-cpu"', '"target-features"'


class Setting(NamedTuple):
    triple: str
    target: Target
    codegen: Codegen
    is_guess: bool = False  # The file names another architecture.


def settings_for(text: str, module: Module, flags: Flags) -> list[Setting]:
    """The best first. The others are for tools that lack what the file asks for, and ask for less and less."""
    named = target_named(flags.target or DEFAULT_TARGET.name)
    commands = list(_usable(commands_in(text), module, flags)) or [
        Command(is_llc=False, triple=module.triple or named.triple)
    ]
    commands.sort(key=lambda command: _rank(command, flags))
    commands = [_with_arch(command, module, flags) for command in commands]
    commands = [one for one in commands if _kind(one) == _kind(commands[0])]
    plainer = [replace(one, ptx=None) for one in commands] + [replace(one, ptx=None, options=()) for one in commands]
    guess = replace(commands[0], cpu="", ptx=None, mattr=(), options=())
    settings = [_setting(command, flags) for command in commands + plainer]
    last = _setting(guess, flags)
    return list(dict.fromkeys(settings if last in settings else [*settings, last._replace(is_guess=True)]))


def _rank(command: Command, flags: Flags) -> tuple[bool, ...]:
    """What counts against it, the gravest first."""
    lacks_tools = not target_of(command.triple).has_tools
    return command.must_fail, not command.is_llc, lacks_tools, not _agrees(command, flags), command.is_partial


def _kind(command: Command) -> tuple[bool, str]:
    return command.must_fail, target_of(command.triple).name


def _target(triple: str) -> Target | None:
    try:
        return target_of(triple)
    except UserError:
        return None


def _usable(commands: list[Command], module: Module, flags: Flags) -> Iterator[Command]:
    """Those for a target that Warpsmith has and that the flags allow, each with its whole triple."""
    own = _target(module.triple)
    named = target_named(flags.target) if flags.target else None
    wanted = own or named if named else None  # The file's own triple wins over --target.
    for command in commands:
        triple = command.triple_over(module.triple) or (named or DEFAULT_TARGET).triple
        target = _target(triple)
        if not target or (wanted and target.name != wanted.name):
            continue
        if not flags.arch or Codegen(flags.arch).target.name == target.name:
            yield replace(command, triple=triple, cpu=portable_arch(command.cpu) or arch_in(triple) or "")


def _agrees(command: Command, flags: Flags) -> bool:
    has_selector = flags.isel is None or command.global_isel == (flags.isel == "global")
    return has_selector and flags.arch in (None, command.cpu)


def _with_arch(command: Command, module: Module, flags: Flags) -> Command:
    """Features go with the architecture that they were written for."""
    target = target_of(command.triple)
    if flags.arch:
        return command if command.cpu in ("", flags.arch) else replace(command, ptx=None, mattr=())
    if cpu := command.cpu or arch_in(command.triple):
        return replace(command, cpu=cpu)
    stated = {
        portable_arch(attribute(one.attributes, CPU) or ""): attribute(one.attributes, FEATURES) or ""
        for one in reversed(module.functions)
        if one.blocks
    }
    if not (names := [name for name in reversed(stated) if _is_arch_of(target, name)]):
        is_hsa = "amdhsa" in command.triple and target.llc_arch == portable_arch("generic")
        return (
            replace(command, cpu=portable_arch("generic-hsa") if is_hsa else target.llc_arch)
            if command.is_llc
            else command
        )
    if "ptx" not in target.own_flags:  # The backend reads each function's own features.
        return replace(command, cpu=names[0])
    newest = max(names, key=lambda name: (sm_number(name), name))  # One PTX file has one architecture.
    return replace(command, cpu=newest, ptx=command.ptx or command.with_features(stated[newest]).ptx)


def _is_arch_of(target: Target, name: str) -> bool:
    is_numbered = not name.startswith("sm_") or name[3:].rstrip("af").isdecimal()
    return bool(target.cpu_prefix) and name.startswith(target.cpu_prefix) and is_numbered and len(name) < 40


def _setting(command: Command, flags: Flags) -> Setting:
    target = target_of(command.triple)
    defaults = Flags(
        arch=command.cpu if _is_arch_of(target, command.cpu) else None,
        ptx=command.ptx if "ptx" in target.own_flags else None,
        level=command.level,
        isel="global" if command.global_isel and "isel" in target.own_flags else None,
        mattr=command.mattr,
        options=command.options,
    )
    return Setting(portable_triple(command.triple), target, flags.over(defaults).codegen(target))
