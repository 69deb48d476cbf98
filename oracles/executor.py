"""The interface to everything that runs a backend's output: emulators, readers, drivers and hardware."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import ClassVar, Self

from oracles.artifact import Artifact
from oracles.buffers import Buffers, Bytes
from oracles.printing import Printed
from oracles.setup import Setup
from oracles.symptom import Kind
from oracles.tracing import Question, Trace
from warpsmith import limits
from warpsmith.backends.targets import PtxVersion
from warpsmith.case import Launch
from warpsmith.ir.dialect import NEWEST
from warpsmith.ir.handles import byte_buffer
from warpsmith.ir.resources import Slot
from warpsmith.ir.types import HandleType


@dataclass(frozen=True)
class Argument:
    data: bytes
    is_buffer: bool  # A buffer is passed by its address and read back; anything else goes by value.
    links: tuple[tuple[int, int], ...] = ()  # Offsets in `data`, each with the argument whose address goes there.
    is_parameter: bool = True  # Buffers that only links point to come last, and the kernel has no parameter for them.
    space: str = "global"  # Of a buffer. OpenCL also has `const`, and `shared`, of which each block gets a copy.

    def linked(self, addresses: Sequence[int]) -> bytes:
        """The data with its links filled in, given each argument's address."""
        data = bytearray(self.data)
        for offset, target in self.links:
            data[offset : offset + 8] = addresses[target].to_bytes(8, "little")
        return bytes(data[: len(self.data)])


class Doubt(Enum):
    """What a model reports as unknown, at the price of running several times. Hardware has no doubts."""

    NOTHING = 0
    GUESSES = 1  # What the ISA does not pin down: NaN bits, addresses outside their window.
    EVERYTHING = 2  # Also what may vary: uninitialized data, division by zero, approximations, fusing, thread order.


@dataclass(frozen=True)
class Job:
    artifact: Artifact
    kernel: str
    launch: Launch
    arguments: tuple[Argument, ...]
    stack: int = 2 * limits.STACK_BYTES  # Bytes per thread, for dynamic allocas and recursion.
    steps: int | None = None  # No thread of a correct compilation runs more instructions than this.
    doubt: Doubt = Doubt.NOTHING
    ptxas_level: int = 3  # For an executor that has an assembler.
    slots: tuple[Slot, ...] = ()  # Where a shader's arguments are bound.
    release: int = NEWEST  # Of the LLVM that compiled it.
    device: str = ""  # The kind of device to run on, where there is a choice.
    handles: tuple[HandleType, ...] = ()  # For each slot, the kind of resource that the shader asks for.
    barriers: int = 0  # How many a group of the shader's source passes.

    @property
    def ptx(self) -> str:
        return self.artifact.text

    def bound(self, prefix: str) -> list[tuple[Slot, HandleType]]:
        plain = itertools.repeat(byte_buffer(prefix))
        return list(zip(self.slots, itertools.chain(self.handles, plain), strict=False))

    @property
    def parameter_count(self) -> int:
        return sum(one.is_parameter for one in self.arguments)


@dataclass(frozen=True)
class Execution:
    """At most one of `fault`, `rejection` and `obstacle` is set, and then there are no buffers."""

    executor: str
    buffers: Buffers = ()
    fault: str = ""  # The kernel faulted or never ended. The words are the same each time that happens.
    rejection: str = ""  # A driver or an assembler found the artifact invalid.
    obstacle: str = ""  # The executor cannot tell what the kernel does.
    forms: frozenset[str] = frozenset()  # The instruction forms that ran.
    kind: Kind | None = None  # Of the fault or the rejection, if it is a particular one.
    detail: str = ""  # Where the fault was.
    rejected_by: str = ""  # The tool, if not the executor itself.
    poison: tuple[Bytes | None, ...] = ()  # From an executor of IR: for each buffer, the bytes that are poison.
    device: str = ""  # The kind of device that it ran on.
    is_shared: bool = False  # It ran in one module with other kernels, which can change its code and addresses.
    printed: Printed | None = None  # None if it does not see what the kernel prints.
    others: tuple[Execution, ...] = ()  # Runs that hardware could give as well. Each of them must be right too.


class Executor(ABC):
    name: ClassVar[str]  # For --executor.
    oracle: ClassVar[str] = ""  # For --require, if that is another name.
    title: ClassVar[str] = ""  # In a sentence, likewise.
    is_hardware = False
    needs_witness: ClassVar[bool] = False  # Its own bugs are so common that a mismatch counts only if a model agrees.
    needs_second_sign: ClassVar[bool] = False  # No hardware has vouched for it, so alone it does not convict LLVM.
    is_only_witness: ClassVar[bool] = False  # It is asked only for a second opinion.
    follows_shapes: ClassVar[bool] = False  # It launches in three dimensions. Otherwise it gets only rows of threads.
    follows_links: ClassVar[bool] = False  # It fills in `Argument.links`. Otherwise it gets no job that has any.
    spaces: ClassVar[tuple[str, ...]] = ("global",)  # In which it can put a buffer.
    assembler = ""  # One that stands between the artifact and the run, and follows `Job.ptxas_level`.
    device = ""  # What it runs on, if that is worth telling.
    newest_version: PtxVersion | None = None  # Of the artifact's language.

    @classmethod
    def open(cls, setup: Setup) -> Self:
        """Raises Unavailable if something that it needs is not here."""
        return cls()

    @classmethod
    def is_model(cls) -> bool:
        """Whether it follows the specification itself, so that a wrong result is the compiler's."""
        return not cls.is_hardware and not cls.needs_witness

    @classmethod
    def script(cls, job: Job, expected: Buffers) -> str:
        """A program that shows the job's wrong result without Warpsmith, if it can write one."""
        return ""

    @property
    def description(self) -> str:
        return f"{self.name} ({self.device})" if self.device else self.name

    def accepts(self, job: Job) -> bool:
        """A job that it does not accept goes to the target's next executor."""
        return True

    def takes(self, job: Job) -> bool:
        """Whether it accepts the job, and follows all that the job asks for."""
        can_pass = all(one.space in self.spaces and (self.follows_links or not one.links) for one in job.arguments)
        return can_pass and (self.follows_shapes or job.launch.is_flat) and self.accepts(job)

    @abstractmethod
    def run_batch(self, jobs: Sequence[Job]) -> list[Execution]:
        """An execution for each job."""

    def run(self, job: Job) -> Execution:
        return self.run_batch([job])[0]

    def confirm(self, job: Job, run: Execution) -> Execution:
        """For a run that is wrong: the same, but with whatever the executor only guessed left unknown."""
        return run

    def trace(self, job: Job, question: Question) -> Trace | None:
        """Runs a job again for a report, and notes what one thread does. None if it cannot."""
        return None

    def close(self) -> None:  # noqa: B027 (most hold nothing)
        """Ends its processes."""
