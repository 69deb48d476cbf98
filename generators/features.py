"""The table of every family's features, and which of them each target has."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import ModuleType

from generators.builder import Build, Feature
from generators.families import (
    aggregates,
    allocas,
    asynchrony,
    booleans,
    byval,
    calls,
    control,
    descriptors,
    floats,
    folds,
    frontend,
    globals_,
    groups,
    handles,
    integers,
    intrinsics,
    matrices,
    memory,
    nvvm,
    operands,
    packed,
    pressure,
    promotion,
    resources,
    spaces,
    threads,
    uniform,
    variables,
    vectors,
    views,
    waves,
    wide,
)
from generators.family import Family
from generators.recipe import MIXED
from warpsmith.backends.targets import NVPTX, Target

# A recipe picks families and features by position, so a change of this order changes what stored recipes build.
_MODULES = (
    aggregates,
    control,
    allocas,
    integers,
    booleans,
    byval,
    calls,
    floats,
    folds,
    globals_,
    handles,
    memory,
    nvvm,
    vectors,
    packed,
    promotion,
    resources,
    spaces,
    threads,
    variables,
    wide,
    uniform,
    pressure,
    operands,
    waves,
    descriptors,
    views,
    groups,
    intrinsics,
    frontend,
    matrices,
    asynchrony,
)


def _declared_in(module: ModuleType) -> list[Feature]:
    """In the order of their definitions, and without any that the module imports from another family."""
    return [one for one in vars(module).values() if isinstance(one, Feature) and one.family == module.FAMILY.name]


FAMILIES: dict[str, Family] = {module.FAMILY.name: module.FAMILY for module in _MODULES}
FEATURES = [feature for module in _MODULES for feature in _declared_in(module)]
CORE = integers.FAMILY.name  # Every kernel has this family.


def features_for(target: Target) -> list[Feature]:
    return [feature for feature in FEATURES if target in feature.targets]


@cache
def features_by_family(target: Target) -> Mapping[str, Sequence[Feature]]:
    found: dict[str, list[Feature]] = {}
    for feature in features_for(target):
        found.setdefault(feature.family, []).append(feature)
    return found


def families(target: Target = NVPTX) -> list[str]:
    return list(features_by_family(target))


def check_family(family: str, target: Target | None = None) -> None:
    """Raises ValueError unless a recipe can name this family, for the target if one is given."""
    if family != MIXED and family not in FAMILIES:
        raise ValueError(f"there is no family '{family}'; the families are {', '.join([MIXED, *FAMILIES])}")
    if target and family not in (own := [MIXED, *families(target)]):
        raise ValueError(f"{target.name} has no family '{family}'; its families are {', '.join(own)}")


def feature(family: str, weight: int = 1) -> Callable[[Build], Build]:
    """Adds a program's own feature to the table, in this process. The API keeps it; `Family.feature` is for ours."""

    def add(build: Build) -> Build:
        FEATURES.append(FAMILIES.setdefault(family, Family(family)).feature(weight)(build))
        features_by_family.cache_clear()
        return build

    return add
