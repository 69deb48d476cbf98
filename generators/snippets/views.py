"""Snippets of an alloca of one type that is written and read as another. Passes that promote it must convert."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from generators.builder import Builder
from generators.families.promotion import data_of, offer_load
from warpsmith.backends.targets import GENERIC, Target
from warpsmith.ir.types import DOUBLE, FLOAT, HALF, I8, I16, I32, I64, ArrayType, Type, VectorType, pointer

_BYTES = 16


class View(NamedTuple):
    element: Type
    other: Type
    is_whole: bool  # The other type is in a vector that fills the alloca.


def views(target: Target) -> Iterator[View]:
    pointers = map(pointer, (GENERIC, target.global_space, target.shared_space))
    scalars = (I8, I16, I32, I64, HALF, FLOAT, DOUBLE, *pointers)
    return (View(*pair, is_whole) for pair in itertools.permutations(scalars, 2) for is_whole in (False, True))


def build(b: Builder, view: View) -> None:
    own, filling = (VectorType(_BYTES // b.layout.size(one), one) for one in (view.element, view.other))
    address = b.alloca(ArrayType(own.count, view.element), _BYTES)
    other = filling if view.is_whole else view.other
    b.store(data_of(b, own), address, _BYTES)
    offer_load(b, other, address, _BYTES)
    b.store(data_of(b, other), address, _BYTES)
    offer_load(b, own, address, _BYTES)
