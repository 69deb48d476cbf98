"""Snippets that are too deep to list: the small trees of arithmetic that random kernels have only a few of."""

from __future__ import annotations

from contextlib import nullcontext
from functools import cache

from generators.builder import Builder, Feature
from generators.families import folds, operands
from generators.features import features_by_family
from generators.snippets.chains import has_uniform_inputs
from warpsmith.backends.targets import Target

DRAWS = 1000  # Of each entry.
_NOVELTY = 0.9  # A tree whose leaves are all one value is folded away before it is selected.


@cache
def entries(target: Target) -> list[Feature]:
    """Each feature as often as it weighs. The target's own count twice."""
    families = (folds.FAMILY.name, *[operands.FAMILY.name] * 2)
    return [one for name in families for one in features_by_family(target).get(name, ()) for _ in range(one.weight)]


def build(b: Builder, index: int) -> None:
    """In a scope of its own, so that no snippet uses another."""
    b.novelty = _NOVELTY
    with b.scope(uniform=True), b.scalar_code() if has_uniform_inputs(b) else nullcontext():
        entries(b.target)[index % len(entries(b.target))](b)
