"""Runs a tool in a child process, with a cap on its time and memory."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from warpsmith import limits
from warpsmith.errors import UserError

_POLL_SECONDS = 1.0  # Longer than ptxas takes for a batch, since a look at the memory reads all of /proc.


@dataclass(frozen=True)
class Exit:
    """How a tool ended. `status` is negative for a signal, and None if it ran out of time or memory."""

    status: int | None
    output: str = ""
    errors: str = ""


def run_tool(
    command: Sequence[str],
    text: str | bytes = "",
    seconds: float = limits.COMPILE_SECONDS,
    symbolize: bool = False,
    as_hex: bool = False,
) -> Exit:
    """`text` is the tool's input. `as_hex` is for an output that is not text."""
    environment = None if symbolize else os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"}
    pipe = subprocess.PIPE
    try:
        child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, start_new_session=True)
    except OSError as error:
        raise UserError(f"cannot start {command[0]}: {error.strerror}") from None
    deadline = time.monotonic() + seconds
    unsent: bytes | None = text.encode(errors="replace") if isinstance(text, str) else text
    with child:
        try:
            while time.monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    output, errors = child.communicate(unsent, _POLL_SECONDS)
                    printed = output.hex() if as_hex else output.decode(errors="replace")
                    return Exit(child.returncode, printed, errors.decode(errors="replace"))
                unsent = None
                if _resident_bytes(child.pid) > limits.COMPILE_MEMORY_BYTES:
                    break
            return Exit(None)
        finally:
            if child.returncode is None:
                kill_group(child.pid)


def kill_group(leader: int) -> None:
    """Kills a child and what it started, such as the `llc` under a wrapper script."""
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def _resident_bytes(leader: int) -> int:
    """Memory in use by a process group. An address-space limit would stop sanitizer builds of LLVM."""
    pages = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            stat = path.read_text().rpartition(")")[2].split()
            pages += int(stat[21]) if int(stat[2]) == leader else 0
    return pages * os.sysconf("SC_PAGE_SIZE")


def python_child(module: str) -> tuple[list[str], Mapping[str, str]]:
    """The command and environment that run one of our modules, installed or not."""
    root = str(Path(__file__).resolve().parents[2])
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), root]))
    return [sys.executable, "-P", "-m", module], os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"}
