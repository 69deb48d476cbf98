"""Makes new kernels from the seeds of a campaign's corpus: by changing a recipe, or the IR that it built."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from fuzz.campaign.decorations import decorated
from fuzz.campaign.excerpts import excerpt
from fuzz.campaign.mutations import with_changes
from fuzz.campaign.seeds import Seed
from generators.recipe import HEADER_BYTES, MOST_RECORDS, RECORD_BYTES, Profile, Recipe
from oracles.subject import with_any_arguments
from oracles.toolchain import Toolchain
from warpsmith.backends.targets import NVPTX, Codegen, sm_number
from warpsmith.case import Case
from warpsmith.ir.references import only_what_is_used
from warpsmith.source import saved_subject

Records = list[bytes]
_FEATURE_BYTES = 2  # The first of a record choose its feature.


def _with_other_details(records: Records, other: Recipe, source: random.Random) -> None:
    """The same feature, with some of its choices made again."""
    at = source.randrange(len(records))
    record = bytearray(records[at])
    for place in source.sample(range(_FEATURE_BYTES, len(record)), source.randint(1, 6)):
        record[place] = source.getrandbits(8)
    records[at] = bytes(record)


def _with_sibling(records: Records, other: Recipe, source: random.Random) -> None:
    """One more of a feature that it has."""
    record = source.choice(records)[:_FEATURE_BYTES] + source.randbytes(RECORD_BYTES - _FEATURE_BYTES)
    records.insert(source.randrange(len(records) + 1), record)


def _with_new_record(records: Records, other: Recipe, source: random.Random) -> None:
    records.insert(source.randrange(len(records) + 1), source.randbytes(RECORD_BYTES))


def _spliced(records: Records, other: Recipe, source: random.Random) -> None:
    start, at = source.randrange(len(other.records)), source.randrange(len(records) + 1)
    records[at : at + source.randrange(4)] = other.records[start : start + source.randint(1, 4)]


def _shortened(records: Records, other: Recipe, source: random.Random) -> None:
    at = source.randrange(len(records))
    del records[at : at + min(source.randint(1, 4), len(records) - 1)]


_OF_RECORDS: list[Callable[[Records, Recipe, random.Random], None]] = [
    *[_with_other_details] * 3,
    *[_with_sibling] * 2,
    _with_new_record,
    _spliced,
    *[_shortened] * 2,
]


def bred_recipe(recipe: Recipe, others: Sequence[Recipe], source: random.Random) -> Recipe:
    """The header's second half chooses the features that records stand for, so only its first half changes."""
    records = [one for at, one in enumerate(recipe.records) if at not in recipe.skipped] or list(recipe.records)
    for _ in range(source.choice((2, 4, 8, 12))):
        source.choice(_OF_RECORDS)(records, source.choice(others), source)
    header = bytearray(recipe.header)
    for place in source.sample(range(HEADER_BYTES // 2), source.choice((0, 1, 2, 8))):
        header[place] = source.getrandbits(8)
    return replace(recipe, header=bytes(header), records=tuple(records[:MOST_RECORDS]), skipped=frozenset())


def halved_recipe(recipe: Recipe, source: random.Random) -> Recipe:
    """What is left of it builds as it did."""
    live = [at for at in range(len(recipe.records)) if at not in recipe.skipped]
    return replace(recipe, skipped=recipe.skipped | set(source.sample(live, len(live) // source.choice((2, 2, 4)))))


@lru_cache(16)
def _case_of(text: str, release: int) -> Case:
    return with_any_arguments(saved_subject(text), release)


class Breeder:
    def __init__(self, tools: Toolchain, profile: Profile, has_fixed_processor: bool) -> None:
        self._tools, self._profile = tools, profile
        self._has_fixed_processor = has_fixed_processor

    @cached_property
    def _processors(self) -> list[str]:
        """All of NVIDIA's that the tools take. Each has what those with lower numbers have."""
        if self._profile.target is not NVPTX or self._has_fixed_processor:
            return []
        every = filter(None, (self._tools, self._tools.baseline))
        names = frozenset.intersection(*(one.compiler.capabilities(NVPTX).architectures for one in every))
        return sorted(name for name in names if self._tools.accepts(Codegen(name)))

    def _on_later_processor(self, case: Case, source: random.Random) -> Case:
        if case.codegen.arch not in self._profile.architectures:  # It may have what no other has.
            return case
        later = [name for name in self._processors if sm_number(name) >= sm_number(case.codegen.arch)]
        return replace(case, codegen=replace(case.codegen, arch=source.choice(later), ptx=None)) if later else case

    def mutant(self, seed: Seed, source: random.Random) -> Case:
        """It may be invalid or undefined."""
        case = replace(_case_of(seed.text, self._profile.release), skips_lowering=True)
        at_aim = 4 if seed.tier else 1  # There, other operands matter more than other code.
        changes: list[Callable[[Case], Case]] = [
            *[lambda one: excerpt(one, self._profile.release, source)] * at_aim,
            *[lambda one: replace(one, module=with_changes(one.module, source))] * at_aim,
            lambda one: self._on_later_processor(one, source),
            *[lambda one: decorated(one, self._profile, source)] * 2,
        ]
        for change in sorted(set(source.choices(changes, k=source.randint(1, 3))), key=changes.index):
            case = change(case)
        return replace(case, module=only_what_is_used(case.module, case.kernel))
