"""Floats that several threads add atomically. Each order may round in its own way."""

from __future__ import annotations

import math

import numpy as np

from oracles.reference import floats, softfloat
from oracles.reference.lanes import Array, Lanes, ones
from oracles.reference.state import State
from warpsmith.ir.types import FloatType


def _unit(number: float) -> float:
    """The largest power of two that divides a finite number."""
    numerator, denominator = number.as_integer_ratio()
    return (numerator & -numerator) / denominator or math.inf


def in_any_order(state: State, type_: FloatType, cells: Array, old: Lanes, term: Lanes, new: Lanes) -> Lanes:
    """`new`, the sum in this order, for lanes whose `cells` are not 0. It stays known if no order rounds."""
    olds, terms = (softfloat.to_numbers(value.bits, type_) for value in (old, term))
    is_open, largest = np.zeros(state.count, bool), 2.0**type_.bias
    for lane in np.flatnonzero(state.mask & (cells != 0)).tolist():
        start, added = float(olds[lane]), float(terms[lane])
        if not math.isfinite(start + added):
            is_open[lane] = True
            continue
        unit, magnitude = state.sums.get(int(cells[lane]), (math.inf, 0.0))
        unit, magnitude = min(unit, _unit(start), _unit(added)), max(magnitude, abs(start)) + abs(added)
        state.sums[int(cells[lane])] = unit, magnitude
        is_open[lane] = unit < floats.smallest_normal(type_) or magnitude >= min(
            unit * 2 ** (type_.fraction + 1), largest
        )
    return new.blurred(is_open, ones(type_.bits))
