"""The two ways in which the reference declines to give an answer."""

from __future__ import annotations

from oracles.reference.lanes import Array
from warpsmith.ir.model import Instruction


class Stop(Exception):
    """`instruction` and `lanes`, a mask, say where it happened, so that a generator can repair it."""

    def __init__(
        self,
        reason: str,
        lanes: Array | None = None,
        step: Instruction | None = None,
        *,
        instruction: Instruction | None = None,
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.lanes = lanes
        self.instruction = instruction or step

    @property
    def step(self) -> Instruction | None:
        """Another name for `instruction`, which the API keeps."""
        return self.instruction

    @step.setter
    def step(self, instruction: Instruction | None) -> None:
        self.instruction = instruction


class Undefined(Stop):
    """The kernel has immediate undefined behaviour on these arguments."""


class AlwaysUndefined(Undefined):
    """Undefined behaviour that no pass may introduce, not even a backend's.

    A pass may well widen an aligned access, or add a load that races, because it knows the hardware.
    """


class Misaligned(Undefined):
    """An access that is misaligned wherever its object lies."""


class Indeterminate(Stop):
    """The reference cannot tell what the kernel does."""


class OverLimit(Indeterminate):
    """The run needs more time or memory than `warpsmith.limits` allows."""


class UnmodelledIntrinsic(Indeterminate):
    """A thread gets to an intrinsic, or to a mode of one, that the reference lacks."""
