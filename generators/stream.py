"""The seeded stream of cases where nothing gives feedback: random kernels, and the enumeration between them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from generators.build import generate
from generators.enumeration.kernels import kernels_at
from generators.enumeration.progress import Enumeration
from generators.recipe import Profile, seeded_recipe
from warpsmith.case import Case


def _enumerated(seed: int, profile: Profile) -> Iterator[Case]:
    progress = Enumeration()
    while places := progress.take(profile.target, 1):
        progress.settle(places)
        kernels = kernels_at(places[0], seed, profile)
        yield from (generate(*one).case for one in kernels.to_run)
        yield from kernels.to_compile


def cases_from(seed: int, profile: Profile) -> Iterator[Case]:
    """It does not end."""
    enumerated, indices = _enumerated(seed, profile), itertools.count()
    for turn in itertools.count():
        case = next(enumerated, None) if turn % 2 else None
        yield case or generate(seeded_recipe(seed, next(indices)), profile).case
