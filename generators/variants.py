"""Other options for a generated kernel, under which the reference's answer still holds."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator
from dataclasses import replace

from generators.build import Generated
from generators.families.pressure import lowest_level
from generators.recipe import Profile
from generators.tuning import TUNING
from oracles.reference.waves import default_wave_size
from warpsmith.backends.targets import NVPTX, Codegen, sm_number
from warpsmith.case import Case

# What only some processors have, or what depends on the processor. Every one can read a thread's number.
_OF_A_PROCESSOR = re.compile(
    r"@llvm\.(nvvm|amdgcn)\.(?!read\.ptx\.sreg\.n?(tid|ctaid)|work(item|group)\.id)"
    r"|__nvvm_reflect|\basm\b|addrspace\([789]\)|\"amdgpu-"
)


def variant_of(generated: Generated, profile: Profile, arch: str, source: random.Random) -> Case | None:
    """With one option changed. Another processor is always `arch`, so that ptxas takes a batch's together."""
    choices = list(_other_options(generated, profile, arch, source))
    return replace(generated.case, codegen=source.choice(choices)) if choices else None


def _other_options(generated: Generated, profile: Profile, arch: str, source: random.Random) -> Iterator[Codegen]:
    """What a shader may contain depends on its passes."""
    codegen, target = generated.case.codegen, profile.target
    if target.is_shader:
        return
    if codegen.global_isel and profile.isel is None:
        yield replace(codegen, global_isel=False)
        return
    text = generated.case.ir(profile.release)
    if profile.level is None and not lowest_level(generated.case):
        yield replace(codegen, level=0 if codegen.level else 2)
    if profile.passes is None and profile.pipelines and not codegen.passes:
        yield replace(codegen, passes=source.choice(profile.pipelines))
    if (
        profile.isel is None
        and TUNING[target].global_isel_share
        and not re.search(r"bfloat|@llvm\.amdgcn\.(?!work)", text)
    ):
        yield replace(codegen, global_isel=True)
    if _can_move(codegen.arch, arch, profile) and not _OF_A_PROCESSOR.search(text):
        yield replace(codegen, arch=arch, ptx=profile.ptx)


def _can_move(old: str, new: str, profile: Profile) -> bool:
    """An older NVIDIA GPU lacks some orderings and atomics."""
    if profile.target is NVPTX:
        return sm_number(new) > sm_number(old)
    return new != old and default_wave_size(new) == default_wave_size(old)
