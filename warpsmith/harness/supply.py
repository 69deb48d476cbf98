"""Decides what a function or a kernel is supplied with, from what it lacks and from the arguments that were given."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from warpsmith.arguments import given_arguments, position_of
from warpsmith.backends.targets import Target
from warpsmith.bounds import bounds_of
from warpsmith.case import parameters_of
from warpsmith.errors import UserError
from warpsmith.flags import Flags, Given
from warpsmith.harness.stubs import is_plain, with_stubs
from warpsmith.harness.variables import mirror_of_log, mirrors_of, seeded_bytes, with_definitions
from warpsmith.harness.wrapper import Wrapper, is_supplied, uses_threads, with_mirrors
from warpsmith.ir.dialect import NEWEST
from warpsmith.ir.layout import Unsized
from warpsmith.ir.model import Function, Module, Parameter
from warpsmith.ir.types import VOID, space_of
from warpsmith.typed import spell_argument

_CANNOT_BE_CALLED = re.compile(r"amdgpu_([cegvhlp]s|cs_chain\w*|gfx_whole_wave)")
_TABLE_BYTES = 256


class Supplied(NamedTuple):
    module: Module
    kernel: Function
    parameters: tuple[Parameter, ...]  # The function's own, and then the buffers that were added.
    flags: Flags  # With the arguments that cannot vary, because they are compiled in.


def supplied(module: Module, function: Function, target: Target, flags: Flags) -> Supplied:
    """What can be neither launched nor called is left as it is, and only compiled."""
    if target.can_wrap and function.is_kernel:
        return _for_kernel(module, function, target, flags)
    types = [one.type for one in function.parameters] + ([] if function.result == VOID else [function.result])
    if target.can_wrap and all(map(is_plain, types)) and not any(map(_CANNOT_BE_CALLED.fullmatch, function.prefix)):
        return _for_function(module, function, target, flags)
    return Supplied(module, function, parameters_of(function), flags)


def _takes_more_buffers(flags: Flags, own: int) -> bool:
    """Not if the arguments are listed in order and end before those, or if links have buffers in their place."""
    unnamed = sum(not one.name for one in flags.given)
    return not (0 < unnamed <= own or any(link.target >= own for link in flags.links or ()))


def _for_kernel(module: Module, kernel: Function, target: Target, flags: Flags) -> Supplied:
    """One with buffers keeps its variables to itself: copying them would race unless it ran as a single thread."""
    is_called = any(one.callee == kernel.name for one in module.instructions())
    may_grow = _takes_more_buffers(flags, len(kernel.parameters)) and not is_called
    has_buffers = any(one.is_buffer for one in kernel.parameters)
    mirrors = {}
    if may_grow and not has_buffers and not bounds_of(module, kernel).required and not flags.block:
        mirrors = {name: one for name, one in mirrors_of(module, target).items() if one.is_written}
    module, log = with_stubs(with_definitions(module, target), target, may_grow)
    if mirrors := mirrors | ({log.name: mirror_of_log(log)} if log else {}):
        kernel = with_mirrors(kernel, target, mirrors)
        module = replace(
            module, functions=tuple(kernel if one.name == kernel.name else one for one in module.functions)
        )
    return Supplied(module, kernel, parameters_of(kernel), flags)


def _for_function(module: Module, function: Function, target: Target, flags: Flags) -> Supplied:
    own = function.parameters
    may_grow = _takes_more_buffers(flags, len(own) + (function.result != VOID))
    mirrors = mirrors_of(module, target) if may_grow else {}
    is_parallel = uses_threads(module) or max(flags.block or 1, flags.grid or 1) > 1
    module, log = with_stubs(with_definitions(module, target), target, may_grow)
    mirrors |= {log.name: mirror_of_log(log)} if log else {}
    contents = _given_contents(flags, own, target) if any(is_supplied(one, target) for one in own) else {}
    for at, parameter in enumerate(own):
        if is_supplied(parameter, target) and parameter.byval:
            with suppress(Unsized):
                contents[at] = bytes(target.layout(NEWEST).size(parameter.byval))
        if is_supplied(parameter, target) and space_of(parameter.type) == target.constant_space and at not in contents:
            contents[at] = seeded_bytes(parameter.name, _TABLE_BYTES)
            flags = replace(flags, arguments=None, values=(*flags.given, Given(str(at), spell_argument(contents[at]))))
    shapes = flags.grid_shape or (flags.grid or 1, 1, 1), flags.block_shape or (flags.block or 1, 1, 1)
    module, kernel = Wrapper(module, function, target, contents, mirrors, is_parallel, *shapes).wrapped()
    return Supplied(module, kernel, own + kernel.parameters[len(own) :], flags)


def _given_contents(flags: Flags, parameters: tuple[Parameter, ...], target: Target) -> dict[int, bytes]:
    """Those of supplied memory. They shape the wrapper, so they cannot wait for it to show their type."""
    positions, contents = iter(range(len(flags.given))), dict[int, bytes]()
    for one in flags.given:
        named = one._replace(name=one.name or str(next(positions)))
        try:
            at = position_of(named.name, parameters)
        except UserError:  # It may be for a buffer that the wrapper adds.
            continue
        if is_supplied(parameters[at], target):
            with suppress(Unsized):
                contents[at] = given_arguments(Flags(values=(named,)), parameters, target.layout(NEWEST))[at] or b""
    return contents
