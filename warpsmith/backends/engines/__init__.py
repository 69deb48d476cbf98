"""The compilers that are libraries. Each module has an `Engine`, and only a child process imports it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import NamedTuple

from warpsmith.backends.compiler import NO_BACKEND, Capabilities, Task

ASK_AGAIN = 1000  # In place of an exit status, from a process that leaves the task to its successor.
BROKEN_INPUT = "input module is broken"  # As llc says it.
BROKEN_OUTPUT = "LLVM ERROR: lowered module is broken"  # llc verifies that as it compiles; a library does not.
BROKEN_OUTPUT_STATUS = 1001  # Likewise in place of an exit status.


class Facts(NamedTuple):
    version: str
    release: int
    library: str
    verifies: bool = True
    takes_options: bool = True
    capabilities: Capabilities | None = None  # If LLVM's own help does not give them.
    targets: tuple[str, ...] = ()  # The only ones that it can be told to compile for, if not all that it has.


class BaseEngine(ABC):
    facts: Facts

    @abstractmethod
    def run(self, task: Task) -> str:
        """The output. Raises Failure."""

    def lasting_state(self, task: Task) -> set[str]:
        """What compiling this leaves in the process for good. A task that lacks any of it needs a new process."""
        return set(task.all_backend_options)

    def take_edges(self) -> int:
        """As `Compiler.take_edges`."""
        return 0


class Failure(Exception):
    """What `llc` would print before it exits."""

    def __init__(self, complaint: str, cause: object = None) -> None:
        super().__init__(complaint if cause is None else f"{complaint}: {cause}")
        self.status = BROKEN_OUTPUT_STATUS if complaint == BROKEN_OUTPUT else 1


def check_needs_no_backend(task: Task) -> None:
    if task.goal not in ("verify", "optimize") or not task.codegen.arch:
        raise Failure(NO_BACKEND)


def features_of(task: Task) -> str:
    """A task with no architecture asks for the list of them."""
    return task.codegen.features if task.codegen.arch else "+help"
