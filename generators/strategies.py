"""Hypothesis strategies for recipes and for the cases that they build."""

from __future__ import annotations

from hypothesis import strategies as st

from generators.build import generate
from generators.features import check_family
from generators.recipe import HEADER_BYTES, MIXED, MOST_RECORDS, RECORD_BYTES, Profile, Recipe
from warpsmith.case import Case

_AVERAGE_RECORDS = 15
_ENTRY = st.binary(min_size=1 + RECORD_BYTES, max_size=1 + RECORD_BYTES)


@st.composite
def recipes(draw: st.DrawFn, family: str = MIXED) -> Recipe:
    """One choice for each record, so that the shrinker deletes and simplifies whole pieces of code."""
    check_family(family)
    header = draw(st.binary(min_size=HEADER_BYTES, max_size=HEADER_BYTES))
    records: list[bytes] = []
    # A first byte says whether to go on. `st.lists` would make most kernels five records long.
    while len(records) < MOST_RECORDS and (drawn := draw(_ENTRY))[0] * _AVERAGE_RECORDS >= 256:
        records.append(drawn[1:])
    return Recipe(header, tuple(records), family)


def cases(family: str = MIXED, profile: Profile | None = None) -> st.SearchStrategy[Case]:
    """Well-defined kernels with their launches and arguments. Raises ValueError if the target lacks the family."""
    profile = profile or Profile()
    check_family(family, profile.target)
    return recipes(family).map(lambda recipe: generate(recipe, profile).case)
