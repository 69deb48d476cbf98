"""Supervises child processes. Each has limits on its time, memory and output, and dies with this process."""

from __future__ import annotations

import os
import secrets
import select
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO, Any

from warpsmith import limits
from warpsmith.errors import UserError

# glibc would otherwise give memory back after each kernel, and the next would fault it in again.
_KEPT_HEAP = {"MALLOC_TRIM_THRESHOLD_": str(32 << 20), "MALLOC_MMAP_THRESHOLD_": str(4 << 20)}
_LOOK_SECONDS = 0.5  # Between two looks at a child's memory, each of which reads all of /proc.
_TRANSFER_SECONDS = 60  # For one message to pass, so that a stopped child cannot block its parent for good.
_CHUNK = 1 << 16
_TRIES = 3
_SENT_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)  # No bug raises these.


class Limit(StrEnum):
    TIME = "time"
    MEMORY = "memory"
    OUTPUT = "output"


@dataclass(frozen=True)
class Exit:
    """How a child ended. `status` is negative for a signal, and None if it was stopped at a limit."""

    status: int | None
    output: str = ""
    errors: str = ""
    limit: Limit | None = None

    @property
    def signal(self) -> signal.Signals | None:
        status = self.status or 0
        number = -status if status < 0 else status - 128  # A wrapper script reports a signal as 128 and its number.
        return signal.Signals(number) if number in set(signal.Signals) else None

    @property
    def was_killed(self) -> bool:
        """By a user, a batch system or the kernel's out-of-memory killer. That says nothing about its input."""
        return self.signal in _SENT_FROM_OUTSIDE


def unless_killed(run: Callable[[], Exit]) -> Exit:
    """Runs it again if it is killed from outside, a few times at most."""
    for _ in range(_TRIES):
        if not (ended := run()).was_killed:
            break
    return ended


class _Reaper:
    """The parent's end of `reaper.py`, which is started with the first child."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._groups: set[int] = set()
        self._lock = threading.Lock()
        self._mark = ""

    def leave_to_parent(self) -> None:
        """In a fork, whose end must not kill its parent's children, and whose life must not keep them alive."""
        if self._process and self._process.stdin:
            self._process.stdin.close()
        self._process, self._groups, self._lock = None, set(), threading.Lock()

    def ready(self) -> dict[str, str]:
        """Gives the variable that marks the next child. Each parent has its own, so grandchildren have both."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._mark = f"WARPSMITH_CHILD_{secrets.token_hex(8)}"
                self._process = subprocess.Popen(
                    [sys.executable, "-I", "-S", str(Path(__file__).with_name("reaper.py")), self._mark],
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
                self._tell("".join(f"+{one}\n" for one in self._groups))
            return {self._mark: "1"}

    def watch(self, group: int) -> None:
        with self._lock:
            self._groups.add(group)
            self._tell(f"+{group}\n")

    def forget(self, group: int) -> None:
        with self._lock:
            self._groups.discard(group)
            self._tell(f"-{group}\n")

    def _tell(self, lines: str) -> None:
        if self._process and self._process.stdin:
            with suppress(BrokenPipeError):  # The next child gets a new reaper.
                self._process.stdin.write(lines.encode())


_reaper = _Reaper()
os.register_at_fork(after_in_child=_reaper.leave_to_parent)


class Child:
    """A process in a group of its own, so that killing it kills what it started, such as the `llc` under a script."""

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str] | None = None,
        given: bytes = b"",
        pass_fds: Sequence[int] = (),
        log: IO[Any] | None = None,
        memory: int | None = limits.COMPILE_MEMORY_BYTES,
        folder: Path | None = None,
    ) -> None:
        """`given` is its input, and `environment` is added to ours. With a `log`, what it prints goes there."""
        try:
            self._process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE if given else subprocess.DEVNULL,
                stdout=log or subprocess.PIPE,
                stderr=log or subprocess.PIPE,
                cwd=folder,
                env=os.environ | dict(environment or {}) | _reaper.ready(),
                pass_fds=pass_fds,
                start_new_session=True,
            )
        except OSError as error:
            raise UserError(f"cannot start {command[0]}: {error.strerror}") from None
        self.pid = self._process.pid
        _reaper.watch(self.pid)
        self._memory, self._unsent, self._is_stopped = memory, memoryview(given), False
        self._output, self._errors = bytearray(), bytearray()
        streams = (self._process.stdout, self._output), (self._process.stderr, self._errors)
        self._open = {stream.fileno(): received for stream, received in streams if stream}
        if self._process.stdin:
            os.set_blocking(self._process.stdin.fileno(), False)

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def wait(self, seconds: float, answer: Connection | None = None, idle_seconds: float | None = None) -> Limit | None:
        """Until it ends or has answered. Otherwise gives the limit that it passed first.

        With `idle_seconds`, it is also out of time once it has used no CPU for that long.
        """
        now = time.monotonic()
        deadline, next_look, cpu, busy_at = now + seconds, now + _LOOK_SECONDS, 0.0, now
        while now < deadline:
            is_done = self._exchange(min(deadline, next_look) - now, answer)
            if len(self._output) + len(self._errors) > limits.TOOL_OUTPUT_BYTES:
                return Limit.OUTPUT
            if is_done:
                return None
            if (now := time.monotonic()) < next_look:
                continue
            if not self.is_running:  # Something that it started still holds its pipes.
                self.kill()
            next_look, (used, resident) = now + _LOOK_SECONDS, self._usage()
            if self._memory and resident > self._memory:
                return Limit.MEMORY
            if used != cpu:
                cpu, busy_at = used, now
            elif idle_seconds and now > busy_at + idle_seconds:
                break
        return Limit.TIME

    def _exchange(self, seconds: float, answer: Connection | None) -> bool:
        """Moves some bytes. Says whether it has ended or answered, and all that it printed before is read."""
        stdin, poller = self._process.stdin, select.poll()
        for descriptor in [*self._open, answer.fileno()] if answer else self._open:
            poller.register(descriptor, select.POLLIN)
        if stdin and not stdin.closed:
            poller.register(stdin, select.POLLOUT)
        elif not self._open and not answer:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(seconds)
            return not self.is_running
        ready = [descriptor for descriptor, _ in poller.poll(1000 * seconds)]
        for descriptor in ready:
            if descriptor in self._open:
                self._read(descriptor)
            elif stdin and not stdin.closed and descriptor == stdin.fileno():
                self._write(stdin)
        return answer is not None and ready == [answer.fileno()]

    def _read(self, descriptor: int) -> None:
        if data := os.read(descriptor, _CHUNK):
            self._open[descriptor] += data
        else:
            del self._open[descriptor]

    def _write(self, stdin: IO[bytes]) -> None:
        try:
            self._unsent = self._unsent[stdin.write(self._unsent[:_CHUNK]) or 0 :]
        except BrokenPipeError:
            self._unsent = self._unsent[:0]
        if not self._unsent:
            stdin.close()

    def _usage(self) -> tuple[float, int]:
        """Its own CPU seconds, and the memory of its family. An address-space limit would stop sanitizer builds."""
        import psutil  # noqa: PLC0415 (slow to import, and most children end before the first look)

        cpu, resident = 0.0, 0
        with suppress(psutil.Error):
            root = psutil.Process(self.pid)
            cpu = sum(root.cpu_times()[:2])
            for process in [root, *root.children(recursive=True)] if self._memory else []:
                with suppress(psutil.Error):
                    resident += process.memory_info().rss
        return cpu, resident

    def take(self, status: int | None, as_hex: bool = False) -> Exit:
        """What it has printed since the last time."""
        output = self._output.hex() if as_hex else self._output.decode(errors="replace")
        ended = Exit(status, output, self._errors.decode(errors="replace"))
        self._output.clear()
        self._errors.clear()
        return ended

    def end(self, limit: Limit | None = None, as_hex: bool = False) -> Exit:
        """Stops it, and says how it ended."""
        self.close()
        if limit is Limit.TIME:  # Its log tells where it was stuck.
            return Exit(None, errors=self.take(None).errors, limit=limit)
        return Exit(None, limit=limit) if limit else self.take(self._process.returncode, as_hex)

    def kill(self) -> None:
        """Safe from any thread."""
        if not self._is_stopped:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)

    def close(self) -> None:
        if not self._is_stopped:
            self.kill()
            self._is_stopped = True
            with self._process:  # Closes the pipes, and waits.
                self._open.clear()
            _reaper.forget(self.pid)


def run_tool(
    command: Sequence[str],
    text: str | bytes = "",
    seconds: float = limits.COMPILE_SECONDS,
    symbolize: bool = False,
    as_hex: bool = False,
    environment: Mapping[str, str] | None = None,
) -> Exit:
    """`text` is the tool's input. `as_hex` is for an output that is not text."""
    given = text.encode(errors="replace") if isinstance(text, str) else text
    added = {**(environment or {})} if symbolize else {"LLVM_DISABLE_SYMBOLIZATION": "1", **(environment or {})}

    def once() -> Exit:
        child = Child(command, added, given)
        try:
            return child.end(child.wait(seconds), as_hex)
        finally:
            child.close()

    return unless_killed(once)


def python_child(module: str, **defaults: str) -> tuple[list[str], dict[str, str]]:
    """The command and environment that run one of our modules, installed or not. Users can override `defaults`."""
    root = str(Path(__file__).resolve().parents[2])
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), root]))
    environment = {name: os.environ.get(name, value) for name, value in (_KEPT_HEAP | defaults).items()}
    return [sys.executable, "-P", "-m", module], environment | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"}


class NoAnswer(Exception):
    """A server has died or passed a limit, and is closed."""

    def __init__(self, ended: Exit) -> None:
        super().__init__(ended)
        self.ended = ended


class Server(Child):
    """One of our modules, which answers messages on the connection that its first argument names."""

    def __init__(
        self, module: str, *arguments: str, memory: int | None = limits.COMPILE_MEMORY_BYTES, **defaults: str
    ) -> None:
        command, environment = python_child(module, **defaults)
        ours, theirs = socket.socketpair()
        for option in (socket.SO_SNDTIMEO, socket.SO_RCVTIMEO):
            ours.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", _TRANSFER_SECONDS, 0))
        with ours, theirs:
            descriptor = theirs.fileno()
            super().__init__([*command, str(descriptor), *arguments], environment, pass_fds=[descriptor], memory=memory)
            self._connection = Connection(ours.detach())

    def ask(self, question: object, seconds: float, idle_seconds: float | None = None) -> Any:
        """The answer, or with no question its greeting. Raises NoAnswer."""
        try:
            if question is not None:
                self._connection.send(question)
            if not (limit := self.wait(seconds, self._connection, idle_seconds)):
                return self._connection.recv()
        except BlockingIOError:
            limit = Limit.TIME
        except (EOFError, OSError):
            limit = None
            self.wait(_LOOK_SECONDS)  # For its own status and last words.
        except BaseException:  # An answer that came later would be taken for the next question's.
            self.close()
            raise
        raise NoAnswer(self.end(limit))

    def close(self) -> None:
        super().close()
        self._connection.close()
