"""The module under construction: its launch, its symbols, and the bytes of its arguments.

Each thread reads its own row of the buffer `in` and writes its own row of the buffer `out`. All read the one
row of the buffer `same`.
"""

from __future__ import annotations

import itertools
import random
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from generators import numbers
from generators.buffers import Buffers
from generators.dice import Dice
from generators.dressing import Change
from generators.intrinsics import Call
from generators.numbers import UNWRITTEN, Rows
from generators.palette import Palette
from generators.recipe import Profile, Recipe
from generators.tuning import TUNING, Tuning
from warpsmith.backends.targets import NVPTX, Codegen, sm_number
from warpsmith.case import Launch
from warpsmith.ir.layout import round_up
from warpsmith.ir.model import Function, Parameter, Variable
from warpsmith.ir.types import BFLOAT, FloatType, Type, scalar
from warpsmith.shapes import Shape, spell_shape

NAME = "k"
MOST_ALIGNMENT = 256
MOST_PARAMETERS = 12  # A kernel's parameters have 4 KiB in all, so features stop adding large ones about here.
# Blocks and threads in each. Repeating one makes it more likely.
_LAUNCHES = [(1, 1)] * 3 + [(1, 2), (1, 4), (2, 2)] + [(1, 32)] * 2 + [(2, 32)] * 2 + [(4, 16), (1, 48)] + [(1, 64)] * 8
_SHAPED_SHARE = 0.15  # Of the launches with several threads, those that are folded along y and z too.
_LEVELS = (2, 2, 3, 0, 1, 3, 0, 2)
_FIRST_PTX_WITH_ALLOCA = (7, 3)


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
    def __init__(
        self, recipe: Recipe, profile: Profile, palette: Palette, careful: Collection[int], launch: Launch | None = None
    ) -> None:
        dice = Dice(recipe.header)
        self.recipe, self.profile, self.palette, self.careful = recipe, profile, palette, careful
        self.target, self.layout = profile.target, profile.target.layout(profile.release)
        self.tuning = TUNING[self.target]
        self.codegen = _codegen(dice, profile, self.tuning)
        self.ptx = self.codegen.ptx or profile.ptx_versions[-1]
        self.sm = sm_number(self.codegen.arch) if self.target is NVPTX else 0
        drawn = Launch(*dice.choice(_LAUNCHES))
        self.launch = launch or drawn
        self._data_seed = bytes([dice.byte()])
        self.skips_lowering = not dice.chance(self.tuning.lowering_share)
        self.bounds: tuple[str, ...] = ()  # Attributes of the entry point.
        if self.launch.threads > 1 and not launch and dice.chance(_SHAPED_SHARE):
            self.launch = Launch.of(dice.choice(_shapes(self.launch.grid)), dice.choice(_shapes(self.launch.block)))
            bound = dice.choice(("", "", "reqntid", "maxntid")) if self.target is NVPTX else ""
            self.bounds = (f'"nvvm.{bound}"="{spell_shape(self.launch.block_shape)}"',) if bound else ()
        self.triple = dice.choice(self.tuning.triples) if self.tuning.triples else ""
        self._serials: Counter[bytes] = Counter()
        self.position = 0  # Of the next record.
        self.inputs, self.outputs, self.common = Row(), Row(), Row()
        self.arguments: dict[str, Rows] = {}  # By parameter. One row for each thread, or one for all.
        self.buffers = Buffers(self.target)  # A shader has these in place of arguments.
        self.variables: list[Variable] = []
        self.constant_buffers: list[list[Variable]] = []  # The variable that holds the handle, and the members.
        self.functions: list[Function] = []
        self.attributes: dict[str, str] = {}  # Of every function.
        self.annotations: list[str] = []  # Of the entry point.
        self.others: list[tuple[str, str]] = []  # Aliases.
        self.dressings: dict[Change, random.Random] = {}  # For the finished case.
        self.handles: dict[str, str] = {}  # The parameters that are images or samplers, with their kinds.
        self.shared_bytes = 0
        self.has_pressure = False  # Some code in it already needs more registers than there are.
        self.used: dict[int, str] = {}  # The feature that each record built.
        self._names = itertools.count(1)

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self._names)}"

    def has(self, operation: str) -> bool:
        return self.profile.support.has(operation)

    @property
    def floats(self) -> Sequence[Type]:
        """Those that enumerated snippets may use. GlobalISel cannot tell bfloat from half, and refuses it."""
        return [one for one in self.palette.all_floats if one != BFLOAT or not self.codegen.global_isel]

    @property
    def orders_accesses(self) -> bool:
        """Whether loads and stores may have orderings, and whether there are fences and scopes."""
        return self.has("ordered-accesses") and (self.target is not NVPTX or self.sm >= 70)

    @property
    def has_wide_atomics(self) -> bool:
        return self.sm >= 90 and self.ptx >= (8, 3) and self.has("wide-atomics")

    @property
    def has_clusters(self) -> bool:
        return self.sm >= 90

    def takes(self, call: Call) -> bool:
        return self.profile.support.takes(call, self.codegen)

    def data(self, dice: Dice, type_: Type, rows: int, below: int = 0) -> Rows:
        """Input values that depend on the record that asks for them, and not on its position."""
        if not self.target.is_exact and isinstance(scalar(type_), FloatType):
            return self.tame_data(dice, type_, rows, below)
        return numbers.inputs(self._key(dice), type_, self.layout, rows, below)

    def tame_data(self, dice: Dice, type_: Type, rows: int, below: int = 0) -> Rows:
        return numbers.tame_inputs(self._key(dice), type_, rows, below)

    def _key(self, dice: Dice) -> bytes:
        self._serials[dice.seed] += 1
        return b"%b%b%d" % (self._data_seed, dice.seed, self._serials[dice.seed])

    def declare(self, name: str, result: Type, *parameters: Type) -> None:
        if all(one.name != name for one in self.functions):
            self.functions.append(Function(name, result, tuple(Parameter(one, "") for one in parameters)))


@cache
def _shapes(total: int) -> list[Shape]:
    """Every way to lay out that many, the row first."""
    sizes = [size for size in range(1, total + 1) if total % size == 0]
    return [(total // (y * z), y, z) for z in sizes for y in sizes if total % (y * z) == 0]


def _codegen(dice: Dice, profile: Profile, tuning: Tuning) -> Codegen:
    """The dice are thrown even for an option that the profile fixes, so that fixing one leaves the others alone."""

    def sometimes(share: float) -> bool:
        return share > 0 and dice.chance(share)  # An option that the target lacks takes no byte of the header.

    arch = dice.choice(sorted(profile.architectures, key=lambda name: name != profile.target.default_arch))
    oldest = max(profile.architectures[arch], _FIRST_PTX_WITH_ALLOCA)
    versions = [version for version in profile.ptx_versions if version >= oldest]
    ptx = dice.choice(versions or [None]) if sometimes(tuning.older_ptx_share) else None
    level = dice.choice(_LEVELS)
    passes = dice.choice(profile.pipelines or [""]) if sometimes(tuning.pipeline_share) else ""
    is_global = sometimes(tuning.global_isel_share)
    return Codegen(
        arch,
        profile.ptx or ptx,
        level if profile.level is None else profile.level,
        passes if profile.passes is None else profile.passes,
        is_global if profile.isel is None else profile.isel == "global",
    )
