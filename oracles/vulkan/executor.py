"""Runs shaders on a Vulkan device, which lives in a child process because drivers crash and hang."""

from __future__ import annotations

import subprocess
from multiprocessing import Pipe
from typing import Any, NamedTuple

from oracles.buffers import Buffer
from oracles.executor import Execution
from warpsmith import limits
from warpsmith.backends.process import kill_group, python_child
from warpsmith.case import Case

NAME = "vulkan"
HOW_TO_INSTALL = "install a GPU's Vulkan driver, or the package mesa-vulkan-drivers for lavapipe"
_RUNS_PER_CHILD = 1000  # Drivers leak.


class Dispatch(NamedTuple):
    binary: bytes
    entry: str
    groups: int
    buffers: list[tuple[int, int, bytes]]  # The set, the binding and the contents. An array's are in order.


class Vulkan:
    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._runs = 0
        self.description, self.missing = self._start()

    def _start(self) -> tuple[str, str]:
        """The device's name, or else why there is none."""
        self._connection, theirs = Pipe()
        command, environment = python_child("oracles.vulkan.device")
        quiet = subprocess.DEVNULL
        with theirs:
            self._child = subprocess.Popen(
                [*command, str(theirs.fileno())],
                env={"MESA_SHADER_CACHE_DISABLE": "true", "LP_NUM_THREADS": "1", **environment},
                pass_fds=[theirs.fileno()],
                stdin=quiet,
                stdout=quiet,
                stderr=quiet,
                start_new_session=True,
            )
        name, problem = self._answer(None, limits.COMPILE_SECONDS)
        return name or "", problem and f"there is no Vulkan device ({problem}); {HOW_TO_INSTALL}"

    def _answer(self, question: Dispatch | None, seconds: float) -> tuple[Any, str]:
        """A result, or else what went wrong, after which the child is not trusted again."""
        answer: tuple[Any, str] = None, "the driver runs out of time"
        try:
            if question:
                self._connection.send(question)
            if self._connection.poll(seconds):
                answer = self._connection.recv()
        except (EOFError, ConnectionError):
            answer = None, "the driver crashes"
        finally:
            if answer[0] is None:
                self.close()
        return answer

    def run(self, case: Case, binary: bytes) -> Execution:
        self._runs += 1
        if self._runs % _RUNS_PER_CHILD == 0:
            self.close()
        if missing := self.missing or (self._child is None and self._start()[1]):
            return Execution(NAME, obstacle=missing)
        buffers = [(*slot.binding[:2], data) for slot, data in zip(case.slots, case.arguments, strict=True)]
        contents, problem = self._answer(Dispatch(binary, case.kernel, case.launch.grid, buffers), limits.GPU_SECONDS)
        return Execution(NAME, tuple(map(Buffer.known, contents or ())), obstacle=problem)

    def close(self) -> None:
        if self._child is not None:
            kill_group(self._child.pid)
            self._child.wait()
            self._connection.close()
            self._child = None
