"""The worker processes of one machine. One that dies, hangs or has done its share is replaced."""

from __future__ import annotations

import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Protocol

import psutil

from fuzz.campaign.plan import Plan, Request, Survey
from fuzz.campaign.tasks import Answer, Lost, Task
from warpsmith import limits
from warpsmith.backends.process import python_child
from warpsmith.errors import UserError

STILL_SECONDS = limits.COMPILE_SECONDS + 15  # A worker uses no CPU time while it waits for a compiler.
_TASK_SECONDS = 1200
_TASKS_PER_WORKER = 2000  # Bounds whatever its caches and libraries hold on to.

Deliver = Callable[[Answer | UserError], None]


class Crew(Protocol):
    def survey(self, request: Request) -> dict[str, Survey]:
        """The other machines that take part."""

    def size(self) -> int:
        """How many tasks can run now."""

    def submit(self, plan: Plan, task: Task, deliver: Deliver) -> None:
        """`deliver` is called once, from another thread."""

    def close(self) -> None: ...


def kill_tree(pid: int) -> None:
    """Compilers have process groups of their own, and one that hangs would outlive its worker."""
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in (*root.children(recursive=True), root):
            with suppress(psutil.Error):
                process.kill()


class _Worker:
    def __init__(self, plan: Plan, folder: Path) -> None:
        self._connection, theirs = Pipe()
        command, environment = python_child("fuzz.campaign.worker")
        with theirs:  # In a session of its own, because the parent decides what Ctrl-C stops.
            self._process = subprocess.Popen(
                [*command, str(theirs.fileno())],
                env=environment,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._greeting = [(plan, folder)]
        self._tasks, self._is_hung = 0, False
        self._cpu, self._stirred, self._started = 0.0, time.monotonic(), time.monotonic()

    @property
    def is_usable(self) -> bool:
        return self._process.poll() is None and self._tasks < _TASKS_PER_WORKER

    def take(self) -> None:
        self._tasks += 1
        self._stirred = self._started = time.monotonic()

    def ask(self, task: Task) -> Answer | UserError:
        try:
            for message in (*self._greeting, task):
                self._connection.send(message)
            self._greeting = []
            answer: Answer | UserError = self._connection.recv()
        except (EOFError, OSError):
            self.end()
            return Lost(f"a worker {'hung' if self._is_hung else 'died'} and was replaced")
        return answer

    def kill_if_hung(self, still_seconds: float) -> None:
        now = time.monotonic()
        with suppress(psutil.Error):
            if (cpu := sum(psutil.Process(self._process.pid).cpu_times()[:2])) != self._cpu:
                self._cpu, self._stirred = cpu, now
        if now > self._stirred + still_seconds or now > self._started + _TASK_SECONDS:
            self._is_hung = True
            self.kill()

    def kill(self) -> None:
        if self._process.poll() is None:
            kill_tree(self._process.pid)

    def end(self) -> None:
        self.kill()
        with self._process, self._connection:
            pass


class Workers:
    """Gives each calling thread a worker for the time of its task."""

    def __init__(self, plan: Plan, still_seconds: float = STILL_SECONDS) -> None:
        self._plan, self._still_seconds = plan, still_seconds
        self._folder = tempfile.TemporaryDirectory(prefix="warpsmith-", ignore_cleanup_errors=True)
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._lock, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while not self._closed.wait(1):
            with self._lock:
                for worker in self._busy:
                    worker.kill_if_hung(self._still_seconds)

    def perform(self, task: Task) -> Answer | UserError:
        with self._lock:
            if self._closed.is_set():
                return Lost("the run had ended")
            while self._idle and not self._idle[-1].is_usable:
                self._idle.pop().end()
            worker = self._idle.pop() if self._idle else _Worker(self._plan, Path(self._folder.name))
            worker.take()
            self._busy.add(worker)
        answer = worker.ask(task)
        with self._lock:
            self._busy.remove(worker)
            self._idle.append(worker)
        return answer

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for worker in self._busy:
                worker.kill()
            for worker in self._idle:
                worker.end()
        self._folder.cleanup()


class LocalCrew:
    def __init__(self, jobs: int) -> None:
        self._jobs, self._threads = jobs, ThreadPoolExecutor(jobs)
        self._workers: Workers | None = None

    def survey(self, request: Request) -> dict[str, Survey]:
        return {}

    def size(self) -> int:
        return self._jobs

    def submit(self, plan: Plan, task: Task, deliver: Deliver) -> None:
        def finish(done: Future[Answer | UserError]) -> None:
            deliver(Lost(f"a worker did not start: {error}") if (error := done.exception()) else done.result())

        self._workers = self._workers or Workers(plan)
        self._threads.submit(self._workers.perform, task).add_done_callback(finish)

    def close(self) -> None:
        if self._workers:
            self._workers.close()
        self._threads.shutdown()
