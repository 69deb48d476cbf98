"""The module under construction: its launch, its symbols, and the bytes of its arguments.

Each thread reads its own row of the buffer `in` and writes its own row of the buffer `out`.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from generators import numbers
from generators.buffers import Buffers
from generators.dice import Dice
from generators.features import CORE, Feature, features_by_family, features_for
from generators.numbers import UNWRITTEN, Rows
from generators.palette import Palette
from generators.recipe import MIXED, Profile, Recipe
from warpsmith.backends.targets import AMDGPU, NVPTX, Codegen, Target, sm_number
from warpsmith.case import Launch
from warpsmith.ir.dialect import first_release
from warpsmith.ir.layout import round_up
from warpsmith.ir.model import Function, Variable
from warpsmith.ir.types import FloatType, Type, scalar

NAME = "k"
MOST_ALIGNMENT = 256
_LAUNCHES = [(1, 1)] * 3 + [
    (1, 2),
    (1, 4),
    (2, 2),
    (1, 32),
    (1, 32),
    (2, 32),
    (2, 32),
    (4, 16),
    (1, 48),
    *[(1, 64)] * 8,
]
_LEVELS = (2, 2, 3, 0, 1, 3, 0, 2)
_FAMILY_SHARE = 0.2  # How often a family is in a mixed kernel.
_FAVOURED = dict.fromkeys(("allocas", "handles", "i1", "byval"), 0.4)  # Where GPU backends differ most from others.
_FAVOURED |= {"spaces": 0.4, "promotion": 0.4, "resources": 0.8}
_GUEST_SHARE = 0.1  # And how often in a kernel of another family.
_FEATURE_SHARE = 0.75
_FAVOURED_SHARE = 0.3  # Of each feature that a recipe favours, against all the others.
_PIPELINE_SHARE = {"nvptx": 0.1, "amdgpu": 0.25, "spirv": 0.35, "dxil": 1.0}
_LOWERING_SHARE = 1 / 16  # Of NVPTX kernels, whose lowered IR the pass oracle reads. The executor sees the rest.
_GLOBAL_ISEL_SHARE = 0.25


def families(target: Target = NVPTX) -> list[str]:
    return list(features_by_family(target))


@dataclass
class Row:
    """The slots that each thread has in `in` or `out`."""

    size: int = 0
    align: int = 1
    contents: list[tuple[int, Rows]] = field(default_factory=list)

    def reserve(self, size: int, align: int) -> int:
        offset = round_up(self.size, align)
        self.size, self.align = offset + size, max(self.align, align)
        return offset

    @property
    def stride(self) -> int:
        return round_up(self.size, self.align)

    def data(self, threads: int) -> Rows:
        rows = np.full((threads, self.stride), UNWRITTEN, np.uint8)
        for offset, part in self.contents:
            rows[:, offset : offset + part.shape[1]] = part
        return rows


class Kernel:
    def __init__(self, recipe: Recipe, profile: Profile, careful: Collection[int]) -> None:
        dice = Dice(recipe.header)
        self.recipe, self.profile, self.careful = recipe, profile, careful
        self.target, self.layout = profile.target, profile.target.layout(profile.release)
        self.codegen = _codegen(dice, profile)
        self.ptx = self.codegen.ptx or profile.ptx_versions[-1]
        self.sm = sm_number(self.codegen.arch) if self.target is NVPTX else 0
        self.launch = Launch(*dice.choice(_LAUNCHES))
        self._data_seed = bytes([dice.byte()])
        self.skips_lowering = self.target is NVPTX and not dice.chance(_LOWERING_SHARE)
        self._serials: Counter[bytes] = Counter()
        self.options = Dice(recipe.header[len(recipe.header) // 2 :])  # Apart, so that the choices above shrink alone.
        favoured = [entry for entry in features_for(self.target) if entry.name in recipe.favoured]
        chosen = self._families(self.options)
        chosen += dict.fromkeys(entry.family for entry in favoured if entry.family not in (CORE, *chosen))
        self.palette = Palette(self.options, chosen, profile)
        self.features = self._features(self.options, chosen)
        self.features += favoured * round(_FAVOURED_SHARE * len(self.features))
        self.position = 0  # Of the next record.
        self.inputs, self.outputs = Row(), Row()
        self.arguments: dict[str, Rows] = {}  # By parameter. One row for each thread, or one for all.
        self.buffers = Buffers(self.target)  # What a shader has in their place.
        self.owners: dict[str, int] = {}  # The record that made each parameter, counted from 1.
        self.variables: list[Variable] = []
        self.functions: list[Function] = []
        self.attributes: dict[str, str] = {}  # Of every function.
        self.shared_bytes = 0
        self.used: dict[int, str] = {}  # The feature that each record built.
        self._names = itertools.count(1)

    def _families(self, dice: Dice) -> list[str]:
        others = [name for name in families(self.target) if name != CORE]
        if self.recipe.family not in (MIXED, CORE, *others):
            raise ValueError(f"{self.target.name} has no family '{self.recipe.family}'")
        if self.recipe.family == MIXED:
            return [name for name in others if dice.chance(_FAVOURED.get(name, _FAMILY_SHARE))] or [dice.choice(others)]
        return [self.recipe.family, *dice.some([name for name in others if name != self.recipe.family], _GUEST_SHARE)]

    def _features(self, dice: Dice, chosen: list[str]) -> list[Feature]:
        """The features to draw from, each as often as it should come. Every family gets about the same share."""
        table: list[Feature] = []
        for family in (CORE, *chosen):
            entries = features_by_family(self.target)[family]
            entries = [entry for entry in entries if not dice.chance(1 - _FEATURE_SHARE)] or entries
            share = (3 if family == self.recipe.family else 1) * 48 / sum(entry.weight for entry in entries)
            for entry in entries:
                table += [entry] * round(entry.weight * share)
        return table

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self._names)}"

    def has(self, operation: str) -> bool:
        return first_release(operation) <= self.profile.release

    def data(self, dice: Dice, type_: Type, rows: int, below: int = 0) -> Rows:
        """Input values that depend on the record that asks for them, and not on its position."""
        self._serials[dice.seed] += 1
        key = b"%b%b%d" % (self._data_seed, dice.seed, self._serials[dice.seed])
        if not self.target.is_exact and isinstance(scalar(type_), FloatType):
            return numbers.tame_inputs(key, type_, rows, below)
        return numbers.inputs(key, type_, self.layout, rows, below)


def _codegen(dice: Dice, profile: Profile) -> Codegen:
    names = sorted(profile.architectures, key=lambda name: name != profile.target.default_arch)
    arch = dice.choice(names)
    # Below PTX 7.3 there are no dynamic allocas.
    older = [version for version in profile.ptx_versions if version >= max(profile.architectures[arch], (7, 3))]
    ptx = dice.choice(older or [None]) if profile.target is NVPTX and dice.chance(0.15) else None
    level = dice.choice(_LEVELS)
    passes = dice.choice(profile.pipelines or [""]) if dice.chance(_PIPELINE_SHARE[profile.target.name]) else ""
    is_global = profile.target is AMDGPU and dice.chance(_GLOBAL_ISEL_SHARE)
    return Codegen(
        arch,
        profile.ptx or ptx,
        level if profile.level is None else profile.level,
        passes if profile.passes is None else profile.passes,
        is_global if profile.isel is None else profile.isel == "global",
    )
