"""The interface to whatever runs PTX: a GPU or the emulator."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Protocol

from oracles.buffers import Buffers
from warpsmith import limits
from warpsmith.backends.targets import PtxVersion
from warpsmith.case import Launch


@dataclass(frozen=True)
class Argument:
    data: bytes
    is_buffer: bool  # A buffer is passed by its address and read back; anything else goes by value.


class Doubt(Enum):
    """What the emulator reports as unknown, at the price of running several times. A GPU has no doubts."""

    NOTHING = 0
    GUESSES = 1  # What the ISA does not pin down: approximations, NaN bits, addresses outside their window.
    EVERYTHING = 2  # Also what may legally vary: uninitialized data, division by zero, fusing, thread order.


@dataclass(frozen=True)
class Job:
    ptx: str
    kernel: str
    launch: Launch
    arguments: tuple[Argument, ...]
    stack: int = 2 * limits.STACK_BYTES  # Bytes per thread, for dynamic allocas and recursion.
    steps: int | None = None  # No thread of a correct compilation runs more instructions than this.
    doubt: Doubt = Doubt.NOTHING
    ptxas_level: int = 3


@dataclass(frozen=True)
class Execution:
    """At most one of `fault`, `rejection` and `obstacle` is set, and then there are no buffers."""

    executor: str
    buffers: Buffers = ()
    fault: str = ""  # The kernel faulted or never ended.
    rejection: str = ""  # The driver or ptxas found the PTX invalid.
    obstacle: str = ""  # The executor cannot tell what the kernel does.
    forms: frozenset[str] = frozenset()  # The instruction forms that ran, where the executor knows.


class Executor(Protocol):
    name: str
    description: str
    newest_ptx: PtxVersion | None

    def run(self, job: Job) -> Execution: ...

    def close(self) -> None: ...
