"""Holds what `--arg` gives against a kernel's parameters, and spells arguments so that they can be given again."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from warpsmith.errors import UserError
from warpsmith.flags import Flags, Given
from warpsmith.ir.layout import Layout, Unsized
from warpsmith.ir.model import Parameter
from warpsmith.ir.types import FloatType, IntType, Type, scalar
from warpsmith.typed import (
    check_size,
    read_bytes,
    read_elements,
    read_fields,
    spell_argument,
    spell_fields,
    spell_value,
)

Elements = Callable[[int], Type | None]  # What the kernel reads an argument's buffer as, if that is known.
_NUMBERED = re.compile(r"_+([0-9]+)")  # The model's name for LLVM's `%0`.
_PLAIN_NAME = re.compile(r"[a-zA-Z_][\w.]*", re.ASCII)


def _unknown(index: int) -> None:
    return None


def value_type(parameter: Parameter) -> Type | None:
    """The type of the bytes that an argument holds, or None for a pointer's buffer."""
    return None if parameter.is_buffer else parameter.byval or parameter.type


def names_of(parameters: Sequence[Parameter]) -> list[str]:
    """What `--arg` can call each: its name, or its position from 0 where it has no name of its own."""
    counts = Counter(one.name for one in parameters)
    return [
        one.name
        if counts[one.name] == 1 and _PLAIN_NAME.fullmatch(one.name) and not _NUMBERED.fullmatch(one.name)
        else str(at)
        for at, one in enumerate(parameters)
    ]


def position_of(name: str, parameters: Sequence[Parameter]) -> int:
    if re.fullmatch(r"[0-9]{1,9}", name):
        if int(name) >= len(parameters):
            raise UserError(f"positions count from 0, and there are only {len(parameters)} in all")
        return int(name)
    bare = name.removeprefix("%").strip('"')
    for at, parameter in enumerate(parameters):
        numbered = _NUMBERED.fullmatch(parameter.name)
        if bare == parameter.name or (numbered and bare == numbered[1]):
            return at
    raise UserError(f"no parameter has that name; it has {', '.join(names_of(parameters))[:200] or 'none'}")


def _read(text: str, parameter: Parameter, layout: Layout, element_of: Callable[[], Type | None]) -> bytes:
    type_, data = value_type(parameter), read_bytes(text)
    if type_ and data is None:
        return read_fields(text, type_, layout)
    if data is None:
        element = element_of()
        if not element or not isinstance(scalar(element), IntType | FloatType):
            raise UserError(f"the kernel does not show what this buffer holds; give a type, as in f32:{text[:20]}")
        return read_elements(text, scalar(element), layout.size(scalar(element)))
    if type_ and not layout.store_size(type_) <= len(data) <= layout.size(type_):
        size = layout.store_size(type_)
        raise UserError(f"{type_.text[:80]} takes {size} {'byte' if size == 1 else 'bytes'}, not {len(data)}")
    return data.ljust(layout.size(type_), b"\0") if type_ else data


def given_arguments(
    flags: Flags, parameters: Sequence[Parameter], layout: Layout, elements: Elements = _unknown
) -> tuple[bytes | None, ...]:
    """The bytes for each parameter, padded to its allocation size, or None where the flags give none."""
    chosen: dict[int, Given] = {}
    unnamed = [one for one in flags.given if not one.name]
    if len(unnamed) > len(parameters):
        raise UserError(f"it takes {len(parameters)} arguments, but --arg gives {len(unnamed)}")
    positions = iter(range(len(unnamed)))
    arguments: list[bytes | None] = [None] * len(parameters)
    try:
        for one in flags.given:
            at = position_of(one.name, parameters) if one.name else next(positions)
            if at in chosen and chosen[at].is_default == one.is_default:
                raise UserError(f"--arg {chosen[at]} gives the same argument")
            chosen[at] = one
        size = 0
        for at, one in chosen.items():
            arguments[at] = data = _read(one.text, parameters[at], layout, partial(elements, at))
            check_size(size := size + len(data))
    except UserError as error:
        raise UserError(f"--arg {one}: {error}") from None
    return tuple(arguments)


def spell_arguments(
    parameters: Sequence[Parameter], arguments: Sequence[bytes], layout: Layout, elements: Elements = _unknown
) -> list[str]:
    """For each argument, what follows `--arg`: `n=100`, `x=f32:1.5,2.0` or `2=zeros:16`."""

    def spelled(at: int, data: bytes) -> str:
        type_ = value_type(parameters[at])
        try:
            return spell_fields(data, type_, layout) if type_ else spell_value(data, elements(at), layout)
        except Unsized:
            return spell_argument(data)

    pairs = enumerate(zip(names_of(parameters), arguments, strict=True))
    return [f"{name}={spelled(at, data)}" for at, (name, data) in pairs]
