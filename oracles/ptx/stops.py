"""The two ways in which an emulated launch can end early."""


class Stop(Exception):
    instruction: object = None  # Where it happened, once that is known.


class Fault(Stop):
    """The kernel did what the ISA forbids, or never ended."""


class Unsupported(Stop):
    """The emulator lacks something, and does not guess."""
