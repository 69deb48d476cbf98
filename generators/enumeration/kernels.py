"""The kernels at each place of the enumeration."""

from __future__ import annotations

import math
import random
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from generators.build import case_of_calls
from generators.intrinsics import Call, company_of
from generators.recipe import ENUMERATED, HEADER_BYTES, RECORD_BYTES, Profile, Recipe
from generators.snippets.sections import Section, record_for, sections_of
from generators.support import Answer
from generators.tuning import TUNING
from warpsmith.backends.targets import Codegen
from warpsmith.case import Case

RUN = 4  # Kernels in a row of one section and one processor. With more, a short campaign would meet few of either.
_OTHER_SHARE = 0.12  # Of the runs, those on a processor that random kernels leave out.


class Place(NamedTuple):
    section: str
    kernel: int


class Kernels(NamedTuple):
    to_run: list[tuple[Recipe, Profile]]
    to_compile: list[Case]
    left_out: list[str]  # The intrinsics of which no processor takes some call.


def _shuffled(place: int, size: int, seed: str) -> int:
    """A permutation in which neighbours are far apart, so that any first part is an even sample."""
    source = random.Random(seed)
    stride = round(size * source.uniform(0.3, 0.7))
    while math.gcd(stride, size) != 1:
        stride += 1
    return (source.randrange(size) + stride * place) % size


def _indices(section: Section, kernel: int, seed: int) -> Sequence[int]:
    """Neighbouring intrinsics stay together, since they mostly need one processor."""
    key, count = f"{seed} {section.name}", section.per_kernel
    if section.calls:
        start = _shuffled(kernel, section.kernels, key) * count
        return range(start, min(start + count, section.size))
    return [_shuffled(at, section.size, key) for at in range(kernel * count, min((kernel + 1) * count, section.size))]


class _Home(NamedTuple):
    arch: str
    is_broken: bool = False


def _homes(calls: Sequence[Call], architectures: Sequence[str], profile: Profile) -> dict[Call, _Home]:
    """For each, the first processor that takes it, or else the first on which it is broken."""
    homes: dict[Call, _Home] = {}
    for arch in dict.fromkeys(architectures):
        answers = dict(zip(calls, profile.support.answers(calls, Codegen(arch, profile.ptx)), strict=True))
        homes = {call: _Home(arch, True) for call, one in answers.items() if one is Answer.BROKEN} | homes
        homes |= {call: _Home(arch) for call, one in answers.items() if one is Answer.TAKEN}
        calls = [call for call, one in answers.items() if one in (Answer.REFUSED, Answer.BROKEN)]
    return homes


def _groups(
    section: Section, indices: Sequence[int], arch: str, profile: Profile
) -> tuple[list[tuple[str, list[int]]], list[str]]:
    """The calls that can share a kernel, with its processor, and what is left out. A broken intrinsic is alone."""
    plain = {at: Call(section.calls[at].intrinsic, section.calls[at].immediates) for at in indices}
    usual = list(profile.architectures)[::-1]
    order = (arch, *usual, *profile.others) if section.build else (*profile.others, *usual)
    homes = _homes(list(plain.values()), order, profile)
    groups: dict[tuple[_Home, Hashable], list[int]] = defaultdict(list)
    for at, call in plain.items():
        if home := homes.get(call):
            is_alone = home.is_broken or section.calls[at].loads_handle
            groups[home, call.intrinsic.name if is_alone else company_of(call)].append(at)
    left_out = list(dict.fromkeys(call.intrinsic.name for call in plain.values() if call not in homes))
    return [(home.arch, members[:1] if home.is_broken else members) for (home, _), members in groups.items()], left_out


def kernels_at(place: Place, seed: int, profile: Profile) -> Kernels:
    """A place among the intrinsics may have several, or none."""
    section = sections_of(profile.target)[place.section]
    source = random.Random(f"{seed} {section.name} {place.kernel}")
    for_run = random.Random(f"arch {seed} {section.name} {place.kernel // RUN}")
    has_other = profile.others and for_run.random() < _OTHER_SHARE
    arch = for_run.choice(profile.others if has_other else list(profile.architectures))
    indices = _indices(section, place.kernel, seed)
    if section.calls:  # As they are probed.
        isel = profile.isel or ("dag" if TUNING[profile.target].global_isel_share and not section.build else None)
        profile = replace(profile, ptx_versions=profile.ptx_versions[-1:], isel=isel)
    groups, left_out = _groups(section, indices, arch, profile) if section.calls else ([(arch, list(indices))], [])
    found = Kernels([], [], left_out)
    for home, members in groups:
        header = source.randbytes(HEADER_BYTES)
        if section.build:
            records = (record_for(profile.target, section, at, source.randbytes(RECORD_BYTES)) for at in members)
            found.to_run.append((Recipe(header, tuple(records), ENUMERATED), profile.on(home)))
        else:
            found.to_compile.append(case_of_calls([section.calls[at] for at in members], profile.on(home), header))
    return found
