"""The compilers that are libraries. Each module has an `Engine`, and only a child process imports it."""

from __future__ import annotations

from typing import NamedTuple

from warpsmith.backends.compiler import NO_BACKEND, Capabilities, Task

ASK_AGAIN = 1000  # In place of an exit status, from a process that leaves the task to its successor.
BROKEN_INPUT = "input module is broken"  # As llc says it.
BROKEN_OUTPUT = "LLVM ERROR: lowered module is broken"  # llc verifies that as it compiles; a library does not.


class Facts(NamedTuple):
    version: str
    release: int
    library: str
    verifies: bool = True
    takes_options: bool = True
    capabilities: Capabilities | None = None  # If LLVM's own help does not give them.
    targets: tuple[str, ...] = ()  # The only ones that it can be told to compile for, if not all that it has.
    remembers_o0: bool = False  # After a compile at -O0, the process gets other levels wrong.


class Failure(Exception):
    """What `llc` would print before it exits with 1."""


def check_needs_no_backend(task: Task) -> None:
    if task.goal not in ("verify", "optimize") or not task.codegen.arch:
        raise Failure(NO_BACKEND)


def features_of(task: Task) -> str:
    """A task with no architecture asks for the list of them."""
    return task.codegen.features if task.codegen.arch else "+help"
