"""Chooses the few families, types and features that one kernel is made of."""

from __future__ import annotations

from typing import NamedTuple

from generators.builder import Feature
from generators.dice import Dice
from generators.features import CORE, FAMILIES, check_family, families, features_by_family, features_for
from generators.palette import Palette
from generators.recipe import ENUMERATED, MIXED, Profile, Recipe
from generators.snippets.sections import feature_for, section_of
from warpsmith.backends.targets import Target
from warpsmith.case import Launch

_GUEST_SHARE = 0.1  # How often a family is in a kernel of another family.
_FEATURE_SHARE = 0.75  # Of a chosen family's features that a kernel gets.
_FAVOURED_SHARE = 0.3  # Of each feature that a recipe favours, against all the others.
_ENTRIES_PER_FAMILY = 48
_OWN_FAMILY_WEIGHT = 3  # Of the family that a recipe names, against any other.
_ENUMERATED_BLOCK = 128


class Mix(NamedTuple):
    palette: Palette
    features: list[Feature]  # To draw from evenly, so each is repeated in proportion to its weight.
    launch: Launch | None = None  # Unless the header chooses it.


def mix_for(recipe: Recipe, profile: Profile) -> Mix:
    # The header's first half chooses the options and the launch. Starting after it lets the halves shrink apart.
    dice, target = Dice(recipe.header[len(recipe.header) // 2 :]), profile.target
    if recipe.family == ENUMERATED:
        threads = section_of(target, recipe.records[0]).threads if recipe.records else 1
        block = min(threads, _ENUMERATED_BLOCK)
        return Mix(Palette(dice, (), profile), [feature_for(target)], Launch(threads // block, block))
    favoured = [feature for feature in features_for(target) if feature.name in recipe.favoured]
    chosen = _families(dice, recipe.family, target)
    chosen += dict.fromkeys(feature.family for feature in favoured if feature.family not in (CORE, *chosen))
    palette = Palette(dice, chosen, profile)
    features: list[Feature] = []
    for family in (CORE, *chosen):
        weight = _OWN_FAMILY_WEIGHT if family == recipe.family else 1
        features += _entries(dice, family, target, weight * _ENTRIES_PER_FAMILY)
    launches = next((FAMILIES[name].launches for name in chosen if FAMILIES[name].launches), ())
    launch = Launch(*dice.choice(launches)) if launches else None
    return Mix(palette, features + favoured * round(_FAVOURED_SHARE * len(features)), launch)


def _families(dice: Dice, own: str, target: Target) -> list[str]:
    check_family(own, target)
    others = [name for name in families(target) if name not in (CORE, own)]
    if own == MIXED:
        return [name for name in others if dice.chance(FAMILIES[name].share)] or [dice.choice(others)]
    return [own, *dice.some(others, _GUEST_SHARE)]


def _entries(dice: Dice, family: str, target: Target, count: int) -> list[Feature]:
    """About `count` entries, shared out by weight among most of a family's features."""
    features = features_by_family(target)[family]
    features = [feature for feature in features if not dice.chance(1 - _FEATURE_SHARE)] or features
    per_weight = count / sum(feature.weight for feature in features)
    entries: list[Feature] = []
    for feature in features:
        entries += [feature] * round(feature.weight * per_weight)
    return entries
