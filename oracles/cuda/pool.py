"""A bounded number of CUDA contexts, shared by any number of workers.

A context costs hundreds of MiB. Each lives in a server process behind a socket in a private folder,
and a worker holds that socket's lock file for one launch or one batch. Whoever finds no server starts one,
which lives no longer than that worker.
"""

from __future__ import annotations

import fcntl
import itertools
import json
import os
import random
import signal
import socket
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from oracles.cuda.messages import LAUNCHING, Reply, Request
from warpsmith.backends.process import Child, python_child, run_tool
from warpsmith.errors import UserError

CONTEXTS_PER_GPU = 2
DIED = -2  # In place of a CUDA error code.
_START_SECONDS = 120
_LOAD_SECONDS = 60


def _server_command() -> tuple[list[str], dict[str, str]]:
    # The driver would fill its disk cache with kernels that never run again; CuPy needs a writable cache to import.
    cache = f"{tempfile.gettempdir()}/warpsmith-cupy-{os.getuid()}"
    return python_child("oracles.cuda.server", CUDA_CACHE_DISABLE="1", CUPY_CACHE_DIR=cache)


def probe() -> dict[str, Any]:
    """Asks a child what GPUs there are, since even counting them initializes CUDA."""
    command, environment = _server_command()
    ended = run_tool(command, seconds=_START_SECONDS, environment=environment)
    if ended.status is None:
        return {"missing": f"CuPy did not answer within {_START_SECONDS} seconds"}
    if ended.status:
        return {"missing": f"CuPy fails to start ({ended.errors.strip()[-300:]})"}
    answer: dict[str, Any] = json.loads(ended.output.splitlines()[-1])
    return answer


class Pool:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._turns = itertools.count(os.getpid())  # Workers start at different places.
        self._started: list[Child] = []

    def next_gpu(self, gpus: Sequence[int]) -> int:
        return gpus[next(self._turns) % len(gpus)]

    def run(self, gpu: int, request: Request) -> Reply | None:
        """The server's reply, or None if the kernel was still running at its deadline."""
        return self.run_some(gpu, [request])[0]

    def run_some(self, gpu: int, requests: Sequence[Request]) -> list[Reply | None]:
        """The replies to the first requests, at least one. It stops after a failure, or if the server retires."""
        replies: list[Reply | None] = []
        is_busy = False
        with self._slot(gpu) as slot:
            connection, server = self._connect(slot, gpu)
            with connection:
                try:
                    for request in requests:
                        is_busy = True
                        connection.send(request)
                        if not connection.poll(_LOAD_SECONDS):
                            return [
                                *replies,
                                Reply(status=-1, message=f"loading took more than {_LOAD_SECONDS} seconds"),
                            ]
                        reply = connection.recv()
                        if reply == LAUNCHING:
                            if not connection.poll(request.seconds):
                                return [*replies, None]
                            reply = connection.recv()
                        is_busy = False
                        replies.append(reply)
                        if reply.status:
                            break
                except (EOFError, ConnectionError):
                    is_busy = not replies  # Otherwise it has retired, or else the next try will show that it died.
                    return replies or [Reply(status=DIED, message="the process that holds the CUDA context died")]
                finally:
                    if is_busy:  # No host call cancels a kernel.
                        _kill(server, slot, connection)
        return replies

    @contextmanager
    def _slot(self, gpu: int) -> Iterator[Path]:
        """Locks a free context of the GPU, or waits for one."""
        slots = [self._folder / f"gpu{gpu}-{index}" for index in range(CONTEXTS_PER_GPU)]
        attempts = [(slot, fcntl.LOCK_NB) for slot in slots] + [(random.choice(slots), 0)]
        for slot, mode in attempts:
            with slot.with_suffix(".lock").open("w") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | mode)
                except BlockingIOError:
                    continue
                yield slot
                return

    def _connect(self, slot: Path, gpu: int) -> tuple[Connection, int]:
        for is_new in (False, True):
            if is_new:
                self._start(slot, gpu)
            with suppress(OSError, EOFError), socket.socket(socket.AF_UNIX) as client:
                client.connect(str(slot))
                connection = Connection(client.detach())
                if connection.poll(_START_SECONDS):
                    return connection, connection.recv()
        cause = slot.with_suffix(".log").read_text().strip().splitlines()[-1:] or ["no answer"]
        raise UserError(f"cannot make a CUDA context on GPU {gpu}: {cause[0]}")

    def _start(self, slot: Path, gpu: int) -> None:
        for server in [server for server in self._started if not server.is_running]:
            server.close()
            self._started.remove(server)
        slot.unlink(missing_ok=True)
        command, environment = _server_command()
        with socket.socket(socket.AF_UNIX) as listener, slot.with_suffix(".log").open("w") as log:
            listener.bind(str(slot))
            listener.listen()
            command += [str(listener.fileno()), str(gpu)]
            self._started.append(Child(command, environment, pass_fds=[listener.fileno()], log=log))

    def stop_servers(self) -> None:
        """Those that this pool started. Whoever was using one starts another."""
        for server in self._started:
            server.close()


def _kill(server: int, slot: Path, connection: Connection) -> None:
    with suppress(ProcessLookupError):
        os.kill(server, signal.SIGKILL)
    slot.unlink(missing_ok=True)
    connection.poll(_START_SECONDS)  # The connection closes when the process, and so its context, is gone.
