"""What the executors of all vendors' GPUs do alike: own a pool of contexts, and read a launch's reply."""

from __future__ import annotations

import tempfile
from abc import abstractmethod
from contextlib import ExitStack
from pathlib import Path

from oracles.buffers import Buffer
from oracles.executor import Execution, Executor, Job
from oracles.gpus.messages import Reply
from oracles.gpus.pool import Pool, Runtime
from oracles.symptom import Kind

_WATCHDOG = 702  # In CUDA and in HIP.
_LEAST_SECONDS, _STEP_SECONDS = 2.0, 1e-5


def has_timed_out(reply: Reply | None) -> bool:
    return reply is None or reply.status == _WATCHDOG


class GpuExecutor(Executor):
    oracle = "gpu"
    title = "the GPU"
    is_hardware = True
    follows_shapes = follows_links = True

    def __init__(self, runtime: Runtime, folder: Path | None, seconds: float) -> None:
        self._seconds, self._cleanup = seconds, ExitStack()
        folder = folder or Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="warpsmith-")))
        self._pool = Pool(runtime, folder)

    @abstractmethod
    def _error(self, reply: Reply) -> Execution:
        """What an error code of this runtime means."""

    @abstractmethod
    def _forms(self, job: Job) -> frozenset[str]:
        """All of the job's instruction forms, since a GPU does not say which ran."""

    def _seconds_for(self, job: Job) -> float:
        """A hang holds a context, so a kernel whose steps are bounded gets no more than those could take."""
        return self._seconds if job.steps is None else min(self._seconds, _LEAST_SECONDS + job.steps * _STEP_SECONDS)

    def _execution(self, job: Job, reply: Reply | None) -> Execution:
        if reply is None or has_timed_out(reply):
            if job.steps is None:
                return Execution(self.name, obstacle=f"it runs longer than the limit of {self._seconds:g} seconds")
            return Execution(self.name, fault="never ends", kind=Kind.ENDLESS)
        if reply.status:
            return self._error(reply)
        if reply.overrun:
            return Execution(self.name, fault="store out of bounds")
        buffers = tuple(None if data is None else Buffer.known(data) for data in reply.buffers)
        return Execution(self.name, buffers, forms=self._forms(job))

    def close(self) -> None:
        self._pool.stop_servers()
        self._cleanup.close()
