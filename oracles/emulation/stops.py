"""The two ways in which an emulated launch can end early."""

from oracles.symptom import Kind


class Stop(Exception):
    instruction: object = None  # Where it happened, once that is known.


class Fault(Stop):
    """The kernel did what the ISA forbids, or never ended."""

    def __init__(self, reason: str, kind: Kind = Kind.FAULT, detail: str = "") -> None:
        """The reason is the same each time that it happens. The detail may vary."""
        super().__init__(reason)
        self.kind, self.detail = kind, detail


class Divergence(Fault):
    """The threads of a warp differ where the kernel promises that they agree."""


class Unsupported(Stop):
    """The emulator lacks something, and does not guess."""
