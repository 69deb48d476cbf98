"""The two ways in which an emulated launch can end early."""

from oracles.symptom import Kind


class Stop(Exception):
    instruction: object = None  # Where it happened, once that is known.


class Fault(Stop):
    """The kernel did what the ISA forbids, or never ended."""

    def __init__(self, reason: str, kind: Kind = Kind.FAULT) -> None:
        super().__init__(reason)
        self.kind = kind


class Divergence(Fault):
    """The threads of a warp differ where the kernel promises that they agree."""


class Unsupported(Stop):
    """The emulator lacks something, and does not guess."""
