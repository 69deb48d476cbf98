"""Floats that several threads add atomically. Each order may round in its own way."""

from __future__ import annotations

import math

import numpy as np

from oracles.reference import floats, intervals
from oracles.reference.lanes import Array, Lanes, ones
from oracles.reference.state import State
from warpsmith.ir.types import FloatType

_NO_TERMS = math.inf, 0.0, 0, 0.0


def _unit(low: float, high: float) -> float:
    """The largest power of two that surely divides a number between two finite ends."""
    numerator, denominator = low.as_integer_ratio()
    return ((numerator & -numerator) / denominator or math.inf) if low == high else 0.0


def _error(type_: FloatType, unit: float, magnitude: float, count: int) -> float:
    """How far apart two orders of `count` additions can end. Each is within n u / (1 - n u) of the exact sum."""
    growth, tiny = count * 2.0 ** -(type_.fraction + 1), floats.smallest_normal(type_)
    if magnitude >= 2.0**type_.bias:  # Some order may overflow.
        return math.inf
    if unit >= tiny and magnitude < unit * 2 ** (type_.fraction + 1):
        return 0.0
    flushed = 4 * count * tiny  # In either order, a term and a sum at each step.
    return 2 * magnitude * growth / (1 - growth) + flushed if growth < 0.25 else math.inf


def in_any_order(state: State, type_: FloatType, cells: Array, old: Lanes, term: Lanes, new: Lanes) -> Lanes:
    """`new`, the sum in this order, widened to hold that in any other, in the lanes whose `cells` are not 0."""
    ends, errors = np.array([*intervals.ends(old, type_), *intervals.ends(term, type_)]), np.zeros(state.count)
    for lane in np.flatnonzero(state.mask & (cells != 0)).tolist():
        if not np.isfinite(ends[:, lane]).all():
            errors[lane] = math.inf
            continue
        start, added = ends[:2, lane].tolist(), ends[2:, lane].tolist()
        unit, magnitude, count, allowed = state.sums.get(int(cells[lane]), _NO_TERMS)
        unit = min(unit, _unit(*start), _unit(*added))
        magnitude = max(magnitude, *map(abs, start)) + max(map(abs, added))
        # A store may have replaced the interval that holds the earlier errors.
        error = _error(type_, unit, magnitude, count + 1)
        errors[lane] = error - allowed if start[0] != start[1] else error
        state.sums[int(cells[lane])] = unit, magnitude, count + 1, error
    is_open = ~np.isfinite(errors)
    return intervals.widened(new, type_, errors > 0, np.where(is_open, 0, errors)).blurred(is_open, ones(type_.bits))
