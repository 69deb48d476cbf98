"""Has Hypothesis draw recipes evenly, and shrink one that failed in another process."""

from __future__ import annotations

import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache

from hypothesis import HealthCheck, Phase, Verbosity, find, given, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

from generators.recipe import HEADER_BYTES, MOST_RECORDS, RECORD_BYTES, Recipe, seeded_recipe
from generators.strategies import recipes

_QUIET = settings(database=None, deadline=None, suppress_health_check=list(HealthCheck), verbosity=Verbosity.quiet)
_ENTROPY_BYTES = 4 * (HEADER_BYTES + MOST_RECORDS * (1 + RECORD_BYTES))  # Several times what the longest recipe has.
_CUTS = st.integers(0, (1 << 16) - 1)  # Most are too large to cut anything, so the first example is mostly whole.
_TRIES = 200


@cache
def _drawing(family: str) -> Callable[[bytes], list[Recipe]]:
    drawn: list[Recipe] = []

    @settings(_QUIET)
    @given(recipes(family))
    def collect(recipe: Recipe) -> None:
        drawn.append(recipe)

    def draw(entropy: bytes) -> list[Recipe]:
        drawn.clear()
        collect.hypothesis.fuzz_one_input(entropy)  # type: ignore[attr-defined]
        return drawn

    return draw


def drawn_recipe(seed: int, index: int, family: str) -> Recipe:
    """What the strategy draws at a place in a seeded stream.

    Left to itself, Hypothesis makes four examples in five by changing the one before, and kernels that are nearly
    alike waste the compiler's time. So it is given the bytes to draw from.
    """
    (recipe,) = _drawing(family)(random.Random(f"drawn {seed} {index}").randbytes(_ENTROPY_BYTES))
    architecture = seeded_recipe(seed, index).header[:1]  # One for a whole batch.
    return replace(recipe, header=architecture + recipe.header[1:])


def _cut(original: Recipe, header: int, cuts: tuple[int, ...]) -> Recipe:
    """A cut of 0 deletes its record. Another keeps that many bytes less one, and zeroes the rest to simplify it."""
    kept = [at for at, cut in enumerate(cuts) if cut]
    return replace(
        original,
        header=original.header[:header].ljust(HEADER_BYTES, b"\0"),
        records=tuple(original.records[at][: cuts[at] - 1].ljust(RECORD_BYTES, b"\0") for at in kept),
        skipped=frozenset(new for new, old in enumerate(kept) if old in original.skipped),
    )


def shrink_recipe(recipe: Recipe, still_fails: Callable[[Recipe], bool]) -> Recipe:
    """The simplest recipe that Hypothesis reaches from one that fails.

    It shrinks only what it has generated itself, so it is given a strategy for the parts of this recipe.
    """
    parts = st.builds(_cut, st.just(recipe), _CUTS, st.tuples(*[_CUTS] * len(recipe.records)))
    searching = settings(_QUIET, max_examples=_TRIES, phases=[Phase.generate, Phase.shrink])
    with suppress(NoSuchExample):
        return find(parts, cache(still_fails), settings=searching, random=random.Random(0))
    return recipe
