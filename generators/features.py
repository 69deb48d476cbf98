"""The table of features. A feature turns one record into code, and belongs to one family."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from generators.builder import Builder

Build = Callable[["Builder"], None]
CORE = "integers"


class Feature(NamedTuple):
    family: str
    weight: int  # Within its family.
    build: Build

    @property
    def name(self) -> str:
        return f"{self.family}.{self.build.__name__}"


FEATURES: list[Feature] = []


def feature(family: str, weight: int = 1) -> Callable[[Build], Build]:
    def register(build: Build) -> Build:
        FEATURES.append(Feature(family, weight, build))
        return build

    return register
