"""What one thread did in a backend's output, instruction by instruction. An executor can give this for a report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from oracles.buffers import Buffers
from oracles.values import Place, Scalar, Span

MOST_STEPS = 20_000


class Register(NamedTuple):
    name: str  # As the output spells it.
    value: Scalar
    frame: int = 0  # Keeps the registers of different calls apart.


class Step(NamedTuple):
    """One executed instruction."""

    line: int  # In the artifact's text, counting from 1.
    text: str
    reads: tuple[Register, ...] = ()  # Data. A store of several registers lists them in the order of their bytes.
    writes: tuple[Register, ...] = ()
    address: tuple[Register, ...] = ()  # Those that say where it loads or stores.
    loads: Span | None = None
    stores: Span | None = None
    is_branch: bool = False  # What it reads decides where the thread goes on.


class Patch(NamedTuple):
    """Right after a step, a register that it wrote is given other bits."""

    step: int
    register: str
    bits: int


class Question(NamedTuple):
    """The thread to trace is the one that faults; or else the last to store to `place`; or else `thread`."""

    place: Place | None = None
    thread: int = 0
    patch: Patch | None = None  # Of a step in the trace that the same question gave without it.


class Initializer(NamedTuple):
    line: int
    data: bytes


@dataclass(frozen=True)
class Trace:
    thread: int
    steps: tuple[Step, ...]
    buffers: Buffers = ()  # After the run, unless it faults.
    fault: str = ""  # Of the last step.
    initializers: Mapping[str, Initializer] = field(default_factory=dict)  # By `@` and the name in the output.
