"""Checks the arguments that a user gives, and makes up those that are left out."""

from __future__ import annotations

import itertools
import random
from dataclasses import replace

from oracles.reference import OverLimit, Stop, interpret
from warpsmith import limits
from warpsmith.case import Case
from warpsmith.errors import UserError
from warpsmith.ir.layout import Layout, Unsized
from warpsmith.ir.model import Parameter
from warpsmith.ir.types import IntType, Type

_BUFFER_BYTES = 4096
_WARP = 32
_STYLES = ("random", "small", "boolean", "zero")
_TRIAL_SECONDS = limits.REFERENCE_SECONDS / len(_STYLES)


def value_type(parameter: Parameter) -> Type | None:
    """The type of the bytes that an argument holds, or None for a pointer's buffer."""
    return None if parameter.is_buffer else parameter.byval or parameter.type


def check_arguments(
    parameters: tuple[Parameter, ...], arguments: tuple[bytes, ...], layout: Layout
) -> tuple[bytes, ...]:
    """The arguments, with values padded to their allocation size."""
    if len(arguments) != len(parameters):
        raise UserError(f"it takes {len(parameters)} arguments, but --arg gives {len(arguments)}")
    padded = []
    for number, (parameter, data) in enumerate(zip(parameters, arguments, strict=True), 1):
        type_ = value_type(parameter)
        if type_ and not layout.store_size(type_) <= len(data) <= layout.size(type_):
            size = layout.store_size(type_)
            takes = "1 byte" if size == 1 else f"{size} bytes"
            raise UserError(f"argument {number} is {type_}, which takes {takes}, but --arg gives {len(data)}")
        padded.append(data.ljust(layout.size(type_), b"\0") if type_ else data)
    return tuple(padded)


def _made_up_size(parameter: Parameter, layout: Layout) -> int:
    type_ = value_type(parameter)
    try:
        return min(layout.size(type_), limits.ARGUMENT_BYTES) if type_ else _BUFFER_BYTES
    except Unsized:
        return 0  # The reference says what it lacks.


def _made_up(parameter: Parameter, layout: Layout, style: str, source: random.Random) -> bytes:
    type_, size = value_type(parameter), _made_up_size(parameter, layout)
    if style == "zero":
        return bytes(size)
    if isinstance(type_, IntType) and (style != "random" or type_.bits % 8):
        return min(source.randint(2, 8) if style == "small" else 1, 2**type_.bits - 1).to_bytes(size, "little")
    if style == "small":
        return bytes(source.randint(1, 8) if at % 4 == 0 else 0 for at in range(size))
    return source.randbytes(size) if style == "random" else bytes(byte & 1 for byte in source.randbytes(size))


def with_made_up_arguments(case: Case, parameters: tuple[Parameter, ...], release: int, free_launch: bool) -> Case:
    """The case with the seeded arguments under which the most output is defined and known.

    With `free_launch`, a warp of threads is tried as well as the case's own launch.
    """
    layout, source = case.target.layout(release), random.Random(0)
    if sum(_made_up_size(parameter, layout) for parameter in parameters) > limits.MADE_UP_ARGUMENT_BYTES:
        raise UserError(f"its arguments would be larger than the limit of {limits.MADE_UP_ARGUMENT_BYTES >> 20} MiB")
    launches = [replace(case.launch, block=_WARP), case.launch] if free_launch else [case.launch]
    best, best_score = None, -2
    for style, launch in itertools.product(_STYLES, launches):
        arguments = tuple(_made_up(parameter, layout, style, source) for parameter in parameters)
        candidate = replace(case, launch=launch, arguments=arguments)
        try:
            expectation = interpret(candidate, release, seconds=_TRIAL_SECONDS)
        except Stop as stop:
            best = candidate if best_score < 0 else best
            if isinstance(stop, OverLimit) and style != "random":  # Random bytes often make a loop too long.
                break
            continue
        if expectation.written and not expectation.unknown:
            return candidate
        if (score := max(expectation.written - expectation.unknown, 0)) > best_score:
            best, best_score = candidate, score
    assert best is not None
    return best
