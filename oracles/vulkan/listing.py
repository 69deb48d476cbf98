"""A SPIR-V module as a list of instructions, taken from the text that spirv-dis prints."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from warpsmith.backends import spirv_tools
from warpsmith.ir.types import FloatType

_STRING = r'"(?:\\.|[^"\\])*"'  # It may hold line breaks.
_INSTRUCTION = re.compile(rf'(?:{_STRING}|[^"\n])+', re.DOTALL)
_WORD = re.compile(rf"{_STRING}|\S+", re.DOTALL)


class Line(NamedTuple):
    result: str
    op: str  # Without `Op`.
    words: list[str]


def lines_of(binary: bytes) -> list[Line]:
    """Without line numbers, which may stand between any two instructions."""
    lines = []
    for text in _INSTRUCTION.findall(spirv_tools.disassemble(binary, "--raw-id", "--no-header")):
        words = list(map(_unquoted, _WORD.findall(text)))
        result, op, *rest = (words[0], *words[2:]) if words[0].startswith("%") else ("", *words)
        if op not in ("OpLine", "OpNoLine"):
            lines.append(Line(result, op.removeprefix("Op"), rest))
    return lines


def _unquoted(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if word.startswith('"') else word


def float_bits(type_: FloatType, text: str) -> int:
    """An infinity or a NaN has the first exponent that is out of range: `0x1.8p+128` is a quiet NaN of 32 bits."""
    significand, _, exponent = text.partition("p")
    if exponent and int(exponent) > type_.bias:
        fraction = int((abs(float.fromhex(significand)) - 1) * 2**type_.fraction)
        return (type_.sign if text.startswith("-") else 0) | type_.infinity | fraction
    number = float.fromhex(text) if exponent else float(text)
    return int(np.array(number, f"f{type_.bits // 8}").view(f"u{type_.bits // 8}"))
