"""The table of features. A feature turns one record into code, and belongs to one family."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from warpsmith.backends.targets import AMDGPU, DXIL, NVPTX, SPIRV, Target

if TYPE_CHECKING:
    from generators.builder import Builder

Build = Callable[["Builder"], None]
CORE = "integers"
_KERNELS, _SHADERS = (NVPTX, AMDGPU), (SPIRV, DXIL)
# The families and features that are not for every target.
_ONLY_FOR: dict[str, tuple[Target, ...]] = {
    **dict.fromkeys(("nvvm", "byval", "packed", "calls.variadic"), (NVPTX,)),
    **dict.fromkeys(("threads.shuffle", "threads.vote", "threads.special_register"), (NVPTX,)),
    **dict.fromkeys(("spaces", "promotion"), (AMDGPU,)),
    **dict.fromkeys(("aggregates", "allocas", "calls", "globals", "handles", "memory", "threads", "wide"), _KERNELS),
    **dict.fromkeys(("i1.load", "i1.read_only_load", "i1.store", "i1.parameter", "i1.from_float"), _KERNELS),
    **dict.fromkeys(("control.irreducible_loop", "floats.denormal_mode"), _KERNELS),
    **dict.fromkeys(("integers.funnel_shift", "integers.overflow", "integers.freeze", "vectors.reduce"), _KERNELS),
    **dict.fromkeys(("resources", "variables"), _SHADERS),
}


class Feature(NamedTuple):
    family: str
    weight: int  # Within its family.
    build: Build
    name: str


FEATURES: list[Feature] = []


def feature(family: str, weight: int = 1) -> Callable[[Build], Build]:
    def register(build: Build) -> Build:
        FEATURES.append(Feature(family, weight, build, f"{family}.{build.__name__}"))
        return build

    return register


def features_for(target: Target) -> list[Feature]:
    return list(_features_for(target, len(FEATURES)))


def features_by_family(target: Target) -> Mapping[str, Sequence[Feature]]:
    return _by_family(target, len(FEATURES))


@cache
def _features_for(target: Target, registered: int) -> list[Feature]:
    offered = FEATURES[:registered]
    return [one for one in offered if target in _ONLY_FOR.get(one.name, _ONLY_FOR.get(one.family, (target,)))]


@cache
def _by_family(target: Target, registered: int) -> dict[str, list[Feature]]:
    found: dict[str, list[Feature]] = {}
    for one in _features_for(target, registered):
        found.setdefault(one.family, []).append(one)
    return found
