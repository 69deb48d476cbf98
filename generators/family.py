"""How a module of `generators.families` declares its family and its features."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from generators.builder import Build, Feature
from warpsmith.backends.targets import TARGETS, Target

EVERY_TARGET = tuple(TARGETS.values())
KERNELS = tuple(target for target in EVERY_TARGET if not target.is_shader)
SHADERS = tuple(target for target in EVERY_TARGET if target.is_shader)
USUAL_SHARE = 0.2
LARGE_SHARE = 0.4  # For the families in which GPU backends differ most from other backends.


@dataclass(frozen=True)
class Family:
    name: str
    targets: tuple[Target, ...] = EVERY_TARGET
    share: float = USUAL_SHARE  # Of mixed kernels that have this family.
    launches: tuple[tuple[int, int], ...] = ()  # If its features need one of these: blocks, and threads in each.

    def feature(self, weight: int, targets: tuple[Target, ...] | None = None) -> Callable[[Build], Feature]:
        """Makes a function a feature. Unless it names its `targets`, it is for those of the family."""
        return lambda build: Feature(f"{self.name}.{build.__name__}", self.name, weight, targets or self.targets, build)
