"""A bounded number of contexts on GPUs, shared by any number of workers.

A context costs hundreds of MiB. Each lives in a server process behind a socket in a private folder,
and a worker holds that socket's lock file for one launch or one batch. Whoever finds no server starts one,
which lives no longer than that worker.
"""

from __future__ import annotations

import fcntl
import itertools
import json
import os
import signal
import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Protocol

from oracles.gpus.messages import LAUNCHING, Reply, Request
from warpsmith.backends.process import Child, python_child, run_tool
from warpsmith.errors import UserError

CONTEXTS_PER_GPU = 2
DIED, _SLOW_TO_LOAD = -2, -1  # In place of a runtime's error codes.
_UNAVAILABLE = 46  # CUDA's error for a GPU in exclusive-process mode that another process holds.
_RELEASE_SECONDS = 30  # For that process to let go: a server that has ended keeps its context a little longer.
_START_SECONDS = 120
_LOAD_SECONDS = 60
_POLL_SECONDS = 0.004


class Gpu(Protocol):
    @property
    def index(self) -> int: ...

    @property
    def is_exclusive(self) -> bool:
        """Only one process at a time can have a context on it."""


@dataclass(frozen=True)
class Runtime:
    title: str
    library: str  # The package that binds it.
    server: str  # The module that owns a context.
    environment: Mapping[str, str] = field(default_factory=dict)

    def command(self) -> tuple[list[str], dict[str, str]]:
        return python_child(self.server, **self.environment)

    def probe(self) -> dict[str, Any]:
        """Asks a child what GPUs there are, since even counting them initializes the runtime."""
        command, environment = self.command()
        ended = run_tool(command, seconds=_START_SECONDS, environment=environment)
        if ended.status is None:
            return {"missing": f"{self.library} did not answer within {_START_SECONDS} seconds"}
        if ended.status:
            return {"missing": f"{self.library} fails to start ({ended.errors.strip()[-300:]})"}
        answer: dict[str, Any] = json.loads(ended.output.splitlines()[-1])
        return answer


class Pool:
    def __init__(self, runtime: Runtime, folder: Path) -> None:
        self._runtime, self._folder = runtime, folder
        self._started: list[Child] = []

    def run(self, gpu: Gpu, request: Request) -> Reply | None:
        """The server's reply, or None if the kernel was still running at its deadline."""
        return self.run_some(gpu, [request])[0]

    def run_some(self, gpu: Gpu, requests: Sequence[Request]) -> list[Reply | None]:
        """The replies to the first requests, at least one. It stops after a failure, or if the server retires."""
        with self._slot(gpu) as slot:
            replies = _exchange(slot, *self._connect(slot, gpu), requests)
            # The worker that started the server may have ended. Holding the slot makes the next server our own.
            return replies or _exchange(slot, *self._connect(slot, gpu), requests) or [self._obituary(slot)]

    def _obituary(self, slot: Path) -> Reply:
        log = slot.with_suffix(".log").read_text(errors="replace")[-2000:]
        return Reply(status=DIED, message=f"the process that holds the {self._runtime.title} context died", log=log)

    @contextmanager
    def _slot(self, gpu: Gpu) -> Iterator[Path]:
        """Locks the first context that is free. Waiting for a particular one could be waiting behind a hang."""
        count = 1 if gpu.is_exclusive else CONTEXTS_PER_GPU
        slots = [self._folder / f"{self._runtime.title.lower()}{gpu.index}-{number}" for number in range(count)]
        for slot in itertools.cycle(slots):
            with slot.with_suffix(".lock").open("w") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    time.sleep(_POLL_SECONDS if slot == slots[-1] else 0)
                    continue
                yield slot
                return

    def _connect(self, slot: Path, gpu: Gpu) -> tuple[Connection, int]:
        """A connection to the slot's server, and its process id. Starts one if there is none."""
        answer, deadline = _greeting(slot), time.monotonic() + _RELEASE_SECONDS
        while not isinstance(answer, tuple):
            self._start(slot, gpu)
            answer = _greeting(slot)
            if answer is None:
                last_words = slot.with_suffix(".log").read_text().strip().splitlines() or ["no answer"]
                raise UserError(f"cannot make a {self._runtime.title} context on GPU {gpu.index}: {last_words[-1]}")
            if isinstance(answer, Reply) and (answer.status != _UNAVAILABLE or time.monotonic() > deadline):
                hint = "; it is in exclusive-process mode, so it must not be in use" if gpu.is_exclusive else ""
                raise UserError(
                    f"cannot make a {self._runtime.title} context on GPU {gpu.index}: {answer.message}{hint}"
                )
        return answer

    def _start(self, slot: Path, gpu: Gpu) -> None:
        for server in [server for server in self._started if not server.is_running]:
            server.close()
            self._started.remove(server)
        slot.unlink(missing_ok=True)
        command, environment = self._runtime.command()
        with socket.socket(socket.AF_UNIX) as listener, slot.with_suffix(".log").open("w") as log:
            listener.bind(str(slot))
            listener.listen()
            command += [str(listener.fileno()), str(gpu.index)]
            self._started.append(Child(command, environment, pass_fds=[listener.fileno()], log=log))

    def stop_servers(self) -> None:
        """Those that this pool started. A worker that was using one starts another, and sends its request again."""
        for server in self._started:
            server.close()


def _greeting(slot: Path) -> tuple[Connection, int] | Reply | None:
    """A connection and the server's process id, or the server's reason for having no context. None if it is silent."""
    with suppress(OSError, EOFError), socket.socket(socket.AF_UNIX) as client, ExitStack() as stack:
        client.connect(str(slot))
        connection = stack.enter_context(Connection(client.detach()))
        greeting: int | Reply | None = connection.recv() if connection.poll(_START_SECONDS) else None
        if not isinstance(greeting, int):
            return greeting
        stack.pop_all()
        return connection, greeting
    return None


def _exchange(slot: Path, connection: Connection, server: int, requests: Sequence[Request]) -> list[Reply | None]:
    """The replies up to the first failure, or up to the server's end."""
    replies: list[Reply | None] = []
    with connection:
        is_busy = True
        try:
            for request in requests:
                replies.append(reply := _reply(connection, request))
                if reply is None or reply.status:
                    break
            is_busy = reply is None or reply.status == _SLOW_TO_LOAD
        except (EOFError, ConnectionError):
            is_busy = False
            slot.unlink(missing_ok=True)
        finally:
            if is_busy:  # No host call cancels a kernel.
                _kill(server, slot, connection)
    return replies


def _reply(connection: Connection, request: Request) -> Reply | None:
    connection.send(request)
    if not connection.poll(_LOAD_SECONDS):
        return Reply(status=_SLOW_TO_LOAD, message=f"loading took more than {_LOAD_SECONDS} seconds")
    reply: Reply | str = connection.recv()
    if isinstance(reply, Reply):
        return reply
    assert reply == LAUNCHING
    return connection.recv() if connection.poll(request.seconds) else None


def _kill(server: int, slot: Path, connection: Connection) -> None:
    with suppress(ProcessLookupError):
        os.kill(server, signal.SIGKILL)
    slot.unlink(missing_ok=True)
    connection.poll(_START_SECONDS)  # The connection closes when the process, and so its context, is gone.
