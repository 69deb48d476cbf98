"""Readers and writers of an instruction's operands, as plain bits."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from oracles.amdgpu.memory import PRIVATE_APERTURE, SHARED_APERTURE
from oracles.amdgpu.registers import EXEC, NULL, Registers, registers_named
from oracles.amdgpu.wave import WORD, Wave
from oracles.emulation.ieee import Words
from oracles.emulation.stops import Unsupported

Reader = Callable[[Wave], Words]
Writer = Callable[[Wave, Words], None]
ScalarReader = Callable[[Wave], int]
ScalarWriter = Callable[[Wave, int], None]

_INTEGER = re.compile(r"-?(0|[1-9]\d{0,19}|0x[0-9a-fA-F]{1,16})")
_INLINE_FLOAT = re.compile(r"-?(0\.5|[124]\.0)|0\.15915494\d*")
_INLINE_INTEGERS = range(-16, 65)
_APERTURES = {"src_shared_base": SHARED_APERTURE << 32, "src_private_base": PRIVATE_APERTURE << 32}


def integer(text: str) -> int:
    if not _INTEGER.fullmatch(text):
        raise Unsupported(f"the operand {text[:40]} is not implemented")
    return int(text, 0)


def signed(number: int, width: int) -> int:
    return (number + (1 << width - 1) & (1 << width) - 1) - (1 << width - 1)


def constant(text: str, type_: str) -> int:
    """The 32 or 64 bits that a constant stands for in an operand of this type, such as `f16` or `i64`."""
    is_wide = type_.endswith("64")
    if _INLINE_FLOAT.fullmatch(text):
        code = "<d" if is_wide else "<e" if type_ in ("f16", "F16", "B16") else "<f"
        return int.from_bytes(struct.pack(code, float(text)), "little")
    number = _APERTURES[text] if text in _APERTURES else integer(text)
    if not is_wide:
        return number & WORD
    if text in _APERTURES or number in _INLINE_INTEGERS:
        return number % (1 << 64)
    if type_[0] in "fFB":  # A literal has 32 bits, which are a double's high word.
        return (number if number >> 32 else number << 32) % (1 << 64) >> 32 << 32
    return signed(number, 32) % (1 << 64) if type_ == "i64" else number & WORD


def _sized(text: str, words: int) -> Registers | None:
    registers = registers_named(text)
    if registers and registers.length != words and text != "null":
        raise Unsupported(f"the operand {text} has another size than its instruction takes")
    return registers


@lru_cache(8192)
def scalar_reader(text: str, type_: str) -> ScalarReader:
    """It gives the bits as an unsigned number."""
    registers = _sized(text, 2 if type_.endswith("64") else 1)
    if text in ("src_scc", "scc"):
        return lambda wave: int(wave.scc)
    if registers is None:
        number = constant(text, type_)
        return lambda wave: number
    if registers.is_vector:
        raise Unsupported(f"the operand {text} is not scalar")
    first = registers.first
    if registers.length == 1:
        return lambda wave: wave.sgprs[first]
    return lambda wave: wave.sgprs[first] | wave.sgprs[first + 1] << 32


@lru_cache(4096)
def scalar_writer(text: str, words: int) -> ScalarWriter:
    """It takes any integer, and keeps the low bits."""
    registers = _sized(text, words)
    if registers is None or registers.is_vector:
        raise Unsupported(f"the result {text[:40]} is not an SGPR")
    first = registers.first

    def write(wave: Wave, number: int) -> None:
        wave.sgprs[first] = number & WORD
        if words == 2:
            wave.sgprs[first + 1] = number >> 32 & WORD
        if first in (EXEC, EXEC + 1):
            wave.follow_exec()

    return (lambda wave, number: None) if first == NULL else write


@lru_cache(8192)
def _in_every_lane(number: int, size: int) -> Words:
    return np.full(size, signed(number, 64))


@lru_cache(8192)
def reader(text: str, type_: str) -> Reader:
    """It gives each lane's whole register, or pair of registers."""
    registers = _sized(text, 2 if type_.endswith("64") else 1)
    if registers is None or not registers.is_vector:
        read = scalar_reader(text, type_)
        return lambda wave: _in_every_lane(read(wave), wave.size)
    first = registers.first
    if registers.length == 1:
        return lambda wave: wave.vgprs[first]
    return lambda wave: wave.vgprs[first] | wave.vgprs[first + 1] << 32


@lru_cache(4096)
def writer(text: str, words: int) -> Writer:
    """It keeps the low bits, in the lanes that are on. An SGPR gets those of the first lane."""
    registers = _sized(text, words)
    if registers is None or not registers.is_vector:
        write_scalar = scalar_writer(text, words)
        return lambda wave, bits: write_scalar(wave, int(bits[0]))
    first = registers.first

    def write(wave: Wave, bits: Words) -> None:
        vgprs = wave.vgprs
        vgprs[first] = np.where(wave.active, bits & WORD, vgprs[first])
        if words == 2:
            vgprs[first + 1] = np.where(wave.active, bits >> 32 & WORD, vgprs[first + 1])

    return write
