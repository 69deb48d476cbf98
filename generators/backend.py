"""Hypothesis backends for recipes: one that draws evenly, and one that hands a recipe to the shrinker.

Hypothesis's own backend makes four examples in five by changing the one before, and kernels that are
nearly alike waste the compiler's time. Whichever backend generates, Hypothesis's shrinker shrinks.
"""

from __future__ import annotations

import random
from collections.abc import Callable
from typing import Any, ClassVar, NoReturn

from hypothesis import HealthCheck, Phase, Verbosity, find, given, settings
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider

from generators.recipe import Recipe
from generators.strategies import recipes

_QUIET = settings(database=None, deadline=None, suppress_health_check=list(HealthCheck), verbosity=Verbosity.quiet)


class _RecordsOnly(PrimitiveProvider):
    """A recipe is made of bytes alone."""

    lifetime = "test_case"

    def draw_integer(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("this backend draws only recipes")

    draw_boolean = draw_float = draw_string = draw_integer


class _Even(_RecordsOnly):
    source: ClassVar[random.Random]

    def draw_bytes(self, min_size: int = 0, max_size: int = 0) -> bytes:
        return self.source.randbytes(min_size)


class _Replay(_RecordsOnly):
    recipe: ClassVar[Recipe]

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._left = [self.recipe.header, *(b"\xff" + record for record in self.recipe.records)]

    def draw_bytes(self, min_size: int = 0, max_size: int = 0) -> bytes:
        return self._left.pop(0) if self._left else bytes(min_size)


AVAILABLE_PROVIDERS["warpsmith-even"] = f"{__name__}._Even"
AVAILABLE_PROVIDERS["warpsmith-replay"] = f"{__name__}._Replay"


def draw_recipes(source: random.Random, family: str, count: int) -> list[Recipe]:
    """Runs the strategy. Short runs, because one long run grows in memory without end."""
    drawn: list[Recipe] = []

    @settings(_QUIET, backend="warpsmith-even", max_examples=count, phases=[Phase.generate])
    @given(recipes(family))
    def collect(recipe: Recipe) -> None:
        drawn.append(recipe)

    _Even.source = source
    collect()
    return drawn


def shrink_recipe(recipe: Recipe, still_fails: Callable[[Recipe], bool]) -> Recipe:
    """The simplest recipe that Hypothesis reaches from one that fails."""
    _Replay.recipe = recipe
    replaying = settings(_QUIET, backend="warpsmith-replay", max_examples=2, phases=[Phase.generate, Phase.shrink])
    return find(recipes(recipe.family), still_fails, settings=replaying, random=random.Random(0))
