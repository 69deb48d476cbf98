"""Sizes along x, y and z: those of a grid, a block or a cluster."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import Any, TypeVar

from warpsmith.errors import UserError

Shape = tuple[int, int, int]
SINGLE: Shape = (1, 1, 1)
AXES = "xyz"
Index = TypeVar("Index", bound=Any)  # A number, or an array of them.


def shape_of(sizes: Iterable[int]) -> Shape:
    """With a size of 1 along each axis that is left out."""
    x, y, z = (*sizes, 1, 1, 1)[:3]
    return x, y, z


def is_flat(shape: Shape) -> bool:
    return shape[1:] == (1, 1)


def with_total(shape: Shape, total: int) -> Shape:
    """The shape if it holds that many, and otherwise a row of them."""
    return shape_of(shape) if math.prod(shape) == total and min(shape) > 0 else (total, 1, 1)


def coordinate(index: Index, shape: Shape, axis: int) -> Index:
    """Where a linear index lies along one axis. It counts along x first, as warps do."""
    found: Index = index // math.prod(shape[:axis]) % shape[axis]
    return found


def along(intrinsic: str, axis: int) -> str:
    """The name of an intrinsic that ends in `.x`, for another axis."""
    return intrinsic.removesuffix("x") + AXES[axis]


def read_sizes(flag: str, text: str | None) -> tuple[int, ...] | None:
    """As many numbers as were typed."""
    if text is None:
        return None
    if not re.fullmatch(r"\s*[-+]?\d{1,30}\s*|\d{1,9}(,\d{1,9}){1,2}", text):
        raise UserError(f"{flag} takes a number, or sizes along up to three axes such as 8,4,2, not '{text[:40]}'")
    return tuple(map(int, text.split(",")))


def spell_shape(shape: Shape) -> str:
    """As `--grid` and `--block` take it."""
    return ",".join(map(str, shape[: 1 if is_flat(shape) else 2 if shape[2] == 1 else 3]))
