"""Puts a result into words: what was checked, what a tool printed, and the values that differ."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from oracles.buffers import Buffer
from oracles.checked import Checked
from oracles.refinement import EXECUTOR as ON_THE_REFERENCE
from oracles.verdict import Result
from warpsmith.ir.model import Parameter

_ROW = 16
_MOST_ROWS = 4
_MOST_LINES = 12


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def extent(checked: Checked) -> list[str]:
    """What a verdict rests on."""
    reached = f"{checked.blocks_reached} of {_counted(checked.blocks, 'block')}"
    reached += f" and {checked.stores_reached} of {_counted(checked.stores, 'store')}"
    compared = (
        f"{_counted(checked.bytes_compared, 'stored byte')} compared, {_counted(checked.bits_open, 'bit')} left open"
    )
    if checked.messages_compared:
        compared += f", {_counted(checked.messages_compared, 'printed message')} compared"
    lines = [f"{_counted(checked.sets, 'set')} of inputs reached {reached}; {compared}; executor: {checked.executor}."]
    if checked.executor == ON_THE_REFERENCE:
        lines.append("Only the IR after the passes was run. Nothing ran the backend's output.")
    if checked.shares_semantics:
        lines.append(
            "The reference ran the inline PTX with the emulator's semantics, so an error in those cannot show."
        )
    if checked.bytes_compared and not checked.bytes_changed:
        lines.append("Every stored byte may equal the one that it replaces, so a missing store would not show.")
    return lines


def evidence(result: Result, parameters: Sequence[Parameter]) -> list[str]:
    lines = [line[:200] for line in result.detail.partition("PLEASE submit")[0].strip().splitlines()[:_MOST_LINES]]
    for parameter, expected, actual in zip(parameters, result.expected, result.actual, strict=False):
        if expected and actual:
            lines += _differences(parameter.name, expected, actual)
    return lines


def _differences(name: str, expected: Buffer, actual: Buffer) -> list[str]:
    wrong = expected.differs_from(actual)
    rows = np.unique(np.flatnonzero(wrong) // _ROW)
    lines = []
    for start in rows[:_MOST_ROWS] * _ROW:
        span = slice(start, start + _ROW)
        wanted, got = (_spaced(Buffer(one.data[span], one.unknown[span]).hex()) for one in (expected, actual))
        marks = " ".join("^^" if mark else "  " for mark in wrong[span])
        lines += [
            f"%{name}, from byte {start}:",
            f"  expected {wanted}",
            f"  actual   {got}",
            f"           {marks}".rstrip(),
        ]
    for at in np.flatnonzero(wrong & (expected.unknown != 0))[:_MOST_ROWS]:
        pairs = zip(f"{expected.data[at]:08b}", f"{expected.unknown[at]:08b}", strict=True)
        bits = "".join("?" if unknown == "1" else bit for bit, unknown in pairs)
        lines.append(f"  byte {at} in binary: expected {bits}, actual {actual.data[at]:08b}")
    if len(rows) > _MOST_ROWS:
        lines.append(f"%{name} has {np.count_nonzero(wrong)} wrong bytes in all.")
    return lines


def _spaced(digits: str) -> str:
    return " ".join(digits[at : at + 2] for at in range(0, len(digits), 2))
