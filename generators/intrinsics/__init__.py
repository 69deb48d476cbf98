"""The intrinsics of a target that only compute on numbers, as LLVM's own tables declare them.

A row has a name, a result and operands, apart by tabs. An operand that must be a constant has `=LOW..HIGH`.
"""

from __future__ import annotations

from functools import cache
from importlib import resources
from typing import NamedTuple

from warpsmith.backends.targets import Target
from warpsmith.ir.parser import parse_type
from warpsmith.ir.types import Type


class Operand(NamedTuple):
    type: Type
    constants: range = range(0)  # If there are any, it is one of them.


class Intrinsic(NamedTuple):
    name: str
    result: Type
    operands: tuple[Operand, ...]


def _operand(text: str) -> Operand:
    type_, _, span = text.partition("=")
    low, _, high = span.partition("..")
    return Operand(parse_type(type_), range(int(low), int(high) + 1) if span else range(0))


@cache
def intrinsics_of(target: Target) -> list[Intrinsic]:
    table = resources.files(__package__).joinpath(f"{target.name}.tsv")
    rows = (line.split("\t") for line in table.read_text().splitlines()) if table.is_file() else ()
    return [Intrinsic(name, parse_type(result), tuple(map(_operand, operands))) for name, result, *operands in rows]
