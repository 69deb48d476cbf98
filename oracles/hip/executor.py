"""Runs a job on an AMD GPU: links it, launches it and reads HIP's answer."""

from __future__ import annotations

import importlib.util
import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from oracles.amdgpu.language import Assembly
from oracles.amdgpu.listing import processor_of
from oracles.buffers import Buffers
from oracles.emulation.stops import Unsupported
from oracles.executor import Execution, Job
from oracles.gpus.executor import GpuExecutor, has_timed_out
from oracles.gpus.messages import Reply, Request
from oracles.gpus.pool import DIED, Runtime
from oracles.hip.launching import request_for
from oracles.hip.linking import code_object, require_tools
from oracles.hip.script import runner_script
from oracles.setup import Setup, Unavailable
from warpsmith import limits

HIP = Runtime("HIP", "hip-python", "oracles.hip.server")
_FAULTS = {700: "illegal address", 710: "assertion", 719: "launch failure"}
# What the runtime prints before it aborts the process.
_LAST_WORDS = re.compile(r"Memory access fault|HSA_STATUS_ERROR_(MEMORY_\w+|ILLEGAL_INSTRUCTION|EXCEPTION)")
_code_object = lru_cache(64)(code_object)  # More than a batch, all of which is accepted before any of it runs.


@dataclass(frozen=True)
class Gpu:
    index: int
    name: str
    arch: str
    is_exclusive: bool = False

    @property
    def kind(self) -> str:
        return f"{self.name} ({self.arch})"


class Hip(GpuExecutor):
    name = "hip"

    @classmethod
    def open(cls, setup: Setup) -> Self:
        return cls(setup.folder)

    @classmethod
    def script(cls, job: Job, expected: Buffers) -> str:
        return runner_script(job, expected)

    def __init__(self, folder: Path | None = None, seconds: float = limits.GPU_SECONDS) -> None:
        """Executors with the same `folder` share the processes that own the GPUs."""
        if importlib.util.find_spec("hip") is None:
            raise Unavailable("hip-python is not installed; install Warpsmith with the extra `hip`")
        found = HIP.probe()
        if "missing" in found:
            raise Unavailable(found["missing"])
        require_tools()
        self.gpus = [Gpu(**one) for one in found["gpus"]]
        super().__init__(HIP, folder, seconds)

    @property
    def description(self) -> str:
        return f"{self.name} on {', '.join(dict.fromkeys(gpu.kind for gpu in self.gpus))}"

    def _able(self, job: Job) -> list[Gpu]:
        """Machine code runs only on the processor that it was compiled for."""
        processor = processor_of(job.artifact.text)
        return [gpu for gpu in self.gpus if gpu.arch == processor and job.device in ("", gpu.kind)]

    def _request(self, job: Job) -> Request | None:
        if image := _code_object(job.artifact.text, processor_of(job.artifact.text), job.release):
            with suppress(Unsupported):
                return request_for(job, image, self._seconds_for(job))
        return None

    def accepts(self, job: Job) -> bool:
        return bool(self._able(job) and self._request(job))

    def run_batch(self, jobs: Sequence[Job]) -> list[Execution]:
        runs = [Execution(self.name, obstacle="it cannot be linked for a GPU that is here")] * len(jobs)
        queues: dict[Gpu, list[tuple[int, Request]]] = {}
        for at, job in enumerate(jobs):
            if (able := self._able(job)) and (request := self._request(job)):
                queues.setdefault(able[zlib.crc32(request.image) % len(able)], []).append((at, request))
        for gpu, waiting in queues.items():
            while waiting:  # One turn on the GPU serves all up to the first failure.
                replies = self._pool.run_some(gpu, [request for _, request in waiting])
                for (at, request), reply in zip(waiting, replies, strict=False):
                    # Another worker's hung kernel may have starved this one.
                    last = self._pool.run(gpu, request) if has_timed_out(reply) else reply
                    runs[at] = replace(self._execution(jobs[at], last), device=gpu.kind)
                del waiting[: len(replies)]
        return runs

    def _error(self, reply: Reply) -> Execution:
        if reply.has_run and reply.status in _FAULTS:
            return Execution(self.name, fault=f"{_FAULTS[reply.status]} (HIP error {reply.status})")
        if reply.status == DIED and (words := _LAST_WORDS.search(reply.log)):
            return Execution(self.name, fault=f"the runtime aborts with {words[0]}")
        return Execution(self.name, obstacle=f"HIP cannot run it: {reply.message}")

    def _forms(self, job: Job) -> frozenset[str]:
        return frozenset(Assembly().forms(job.artifact))
