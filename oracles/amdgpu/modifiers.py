"""What happens to a vector operand between its register and its form: selecting, negating, flushing and clamping."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from oracles.amdgpu import operands
from oracles.amdgpu.floats import FORMATS, Format
from oracles.amdgpu.integer_forms import extended, limits_of
from oracles.amdgpu.operands import Reader
from oracles.amdgpu.registers import BOTH, HIGH, LOW
from oracles.amdgpu.wave import Wave
from oracles.emulation.ieee import Words
from oracles.emulation.stops import Unsupported

Step = Callable[[Wave, Words], Words]
_DECORATED = re.compile(r"(-(?![\d.])|neg\()?(\||abs\(|sext\()?(.*?)\|?\)*")


class Field(NamedTuple):
    """Some bits of an operand."""

    start: int
    width: int

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1

    @property
    def halves(self) -> int:
        return BOTH if self.width > 16 else HIGH if self.start >= 16 else LOW


_SELECTIONS = {"DWORD": None, "WORD_0": Field(0, 16), "WORD_1": Field(16, 16)}
_SELECTIONS |= {f"BYTE_{at}": Field(8 * at, 8) for at in range(4)}


def selection(name: str) -> Field | None:
    """For one of SDWA's selectors."""
    if name not in _SELECTIONS:
        raise Unsupported(f"the selector {name[:40]} is not implemented")
    return _SELECTIONS[name]


class Source(NamedTuple):
    text: str
    is_negated: bool = False
    is_absolute: bool = False
    is_extended: bool = False
    field: Field | None = None


@lru_cache(8192)
def source_named(text: str) -> Source:
    match = _DECORATED.fullmatch(text)
    assert match
    field = Field(16, 16) if match[3].endswith(".h") else None
    return Source(match[3], bool(match[1]), match[2] in ("|", "abs("), match[2] == "sext(", field)


def width_of(type_: str) -> int:
    return 32 if type_ == "2F16" else int(type_[1:])


def _then(read: Reader, step: Callable[[Words], Words]) -> Reader:
    return lambda wave: step(read(wave))


def _flushing(format_: Format, keeps: int) -> Step:
    return lambda wave, bits: bits if wave.mode & keeps else format_.flushed(bits)


@lru_cache(16384)
def typed_reader(source: Source, type_: str, held_as: str, flushes: bool) -> Reader:
    """`held_as` is the type of the whole operand, which for a packed one is not that of a part."""
    read, width, field = operands.reader(source.text, held_as), width_of(type_), source.field
    if field and source.is_extended:
        read = _then(read, lambda bits: extended(bits >> field.start, field.width) & 0xFFFF_FFFF)
    elif field:
        read = _then(read, lambda bits: bits >> field.start & field.mask)
    if type_[0] == "i" and width < 64:
        read = _then(read, lambda bits: extended(bits, width))
    elif width < 32:
        read = _then(read, lambda bits: bits & (1 << width) - 1)
    if type_[0] in "iu":
        if source.is_negated or source.is_absolute:
            raise Unsupported("neg and abs are not implemented on integers")
        return read
    format_ = FORMATS[f"f{width}"]
    if source.is_absolute:
        read = _then(read, lambda bits: bits & format_.magnitude)
    if source.is_negated:
        read = _then(read, lambda bits: bits ^ format_.sign)
    if type_[0] in "bB":
        return read
    flush = _flushing(format_, 0 if flushes else format_.keeps_inputs)
    if type_[0] == "F":
        return lambda wave: flush(wave, read(wave))
    return lambda wave: format_.numbers(flush(wave, read(wave)))


def _clamped(numbers: Words) -> Words:
    """A NaN and -0 become +0."""
    return np.where(numbers > 0, np.minimum(numbers, 1.0), 0.0)


@lru_cache(256)
def finisher(type_: str, clamps: bool, flushes: bool, factor: float = 1) -> Step:
    """From a form's result to its bits. `factor` is the output modifier's."""
    if type_[0] in "iub":
        if factor != 1 or (clamps and (type_[0] == "b" or type_.endswith("64"))):
            raise Unsupported("that output modifier is not implemented on integers")
        low, high = limits_of(type_)
        return (lambda wave, numbers: numbers.clip(low, high)) if clamps else lambda wave, numbers: numbers
    if type_ == "2F16":
        half = finisher("F16", clamps, flushes, factor)
        return lambda wave, bits: half(wave, bits & 0xFFFF) | half(wave, bits >> 16) << 16
    format_ = FORMATS[type_.lower()]
    flush = _flushing(format_, 0 if flushes or factor != 1 else 2 * format_.keeps_inputs)
    if not clamps and factor == 1:
        return flush if type_[0] == "F" else lambda wave, numbers: flush(wave, format_.bits(numbers))

    def finish(wave: Wave, result: Words) -> Words:
        numbers = format_.numbers(result if type_[0] == "F" else format_.bits(result))
        if factor != 1:
            numbers = numbers * factor + 0.0
        return flush(wave, format_.bits(_clamped(numbers) if clamps else numbers))

    return finish
