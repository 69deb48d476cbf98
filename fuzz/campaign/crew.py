"""The worker processes of one machine. One that dies, hangs or has done its share is replaced."""

from __future__ import annotations

import os
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

from fuzz.campaign.plan import Plan, Request, Survey
from fuzz.campaign.tasks import Answer, Lost, Task
from warpsmith import limits
from warpsmith.backends.diagnostics import abridged
from warpsmith.backends.process import NoAnswer, Server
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


def cores() -> int:
    return len(os.sched_getaffinity(0))


class _Worker:
    def __init__(self, folder: str) -> None:
        self.server = Server("fuzz.campaign.worker", folder, memory=None)  # It limits its compilers itself.
        self._plan: str | None = None
        self._tasks = 0

    @property
    def is_usable(self) -> bool:
        return self.server.is_running and self._tasks < _TASKS_PER_WORKER

    def ask(self, plan: Plan, task: Task, still_seconds: float) -> Answer | UserError:
        news, self._plan = None if plan.token == self._plan else plan, plan.token
        self._tasks += 1
        try:
            answer: Answer | UserError = self.server.ask((news, task), _TASK_SECONDS, still_seconds)
        except NoAnswer as silence:
            fate = "hung" if silence.ended.limit else "died"
            return Lost(f"a worker {fate} and was replaced", abridged(silence.ended.errors))
        self.server.take(0)  # What it prints would add up to the limit.
        if isinstance(answer, UserError):  # It is ending.
            self.server.close()
        return answer


class Workers:
    """Gives each calling thread a worker for the time of its task."""

    def __init__(self, still_seconds: float = STILL_SECONDS) -> None:
        self._still_seconds = still_seconds
        self._folder = tempfile.TemporaryDirectory(prefix="warpsmith-", ignore_cleanup_errors=True)
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._lock, self._is_closed = threading.Lock(), False

    def perform(self, plan: Plan, task: Task) -> Answer | UserError:
        with self._lock:
            if self._is_closed:
                return Lost("the run had ended")
            while self._idle and not self._idle[-1].is_usable:
                self._idle.pop().server.close()
            worker = self._idle.pop() if self._idle else _Worker(self._folder.name)
            self._busy.add(worker)
        answer = worker.ask(plan, task, self._still_seconds)
        with self._lock:
            if worker in self._busy:
                self._busy.remove(worker)
                self._idle.append(worker)
            else:
                worker.server.close()
        return answer

    def abandon(self) -> None:
        """Kills those that are at work."""
        with self._lock:
            while self._busy:
                self._busy.pop().server.kill()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        self.abandon()
        while self._idle:
            self._idle.pop().server.close()
        self._folder.cleanup()


class LocalCrew:
    def __init__(self, jobs: int) -> None:
        self._jobs, self._threads, self._workers = jobs, ThreadPoolExecutor(jobs), Workers()

    def survey(self, request: Request) -> dict[str, Survey]:
        return {}

    def size(self) -> int:
        return self._jobs

    def submit(self, plan: Plan, task: Task, deliver: Deliver) -> None:
        def finish(done: Future[Answer | UserError]) -> None:
            deliver(Lost(f"a worker did not start: {error}") if (error := done.exception()) else done.result())

        self._threads.submit(self._workers.perform, plan, task).add_done_callback(finish)

    def abandon(self) -> None:
        """Drops the tasks in hand, to be free for another campaign."""
        self._workers.abandon()

    def close(self) -> None:
        self._workers.close()
        self._threads.shutdown()
