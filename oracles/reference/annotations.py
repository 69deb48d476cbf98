"""The attributes and metadata that restrict a value: `range`, `nonnull` and `noundef`."""

from __future__ import annotations

import re

import numpy as np

from oracles.reference.lanes import Array, Datum, Lanes, either, ones, zip_data
from oracles.reference.state import State
from warpsmith.ir.model import Attributes, Filler, Value
from warpsmith.ir.types import Type, width


def _outside(state: State, value: Lanes, text: str, bits: int) -> Array | None:
    """Where a value is in none of the half-open ranges, which may wrap, that the numbers in the text give."""
    words = re.findall(r"(?<![\w!])(?:-?\d+|true|false)\b", text)
    bounds = [int({"true": "1", "false": "0"}.get(word, word)) & ones(bits) for word in words]
    inside = None
    for low, high in zip(bounds[::2], bounds[1::2], strict=False):
        state.check_time()
        inside = either(inside, value.bits - low & ones(bits) < high - low & ones(bits))
    state.has_feared_poison |= inside is not None and state.among_running(value.vague) is not None
    return None if inside is None else either(~inside, value.vague)


def restricted(state: State, value: Datum, type_: Type, annotations: Attributes, operand: Value | None = None) -> Datum:
    """A value that breaks `range` or `nonnull` is poison, and one that breaks `noundef` is undefined behaviour."""
    if not annotations:
        return value
    for text in annotations:
        name, rest = re.split(r"[ (]|$", text.removeprefix("!"), maxsplit=1)
        if name == "range" and isinstance(value, Lanes):
            node = state.metadata.get(rest, rest)
            value = value.poisoned(_outside(state, state.memory.numeric(value), node, width(type_)))
        elif name == "nonnull" and isinstance(value, Lanes):
            value = value.poisoned((value.bits == 0) & (True if value.origin is None else value.origin == 0))

    def defined(part: Lanes) -> Lanes:
        is_undef = np.full(state.count, isinstance(operand, Filler) and operand.kind == "undef")
        state.require(is_undef if part.poison is None else is_undef | part.poison, "breaks noundef")
        return part

    is_noundef = any(text.removeprefix("!").startswith("noundef") for text in annotations)
    return zip_data(defined, value) if is_noundef else value
