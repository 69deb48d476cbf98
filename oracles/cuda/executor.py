"""Runs a job on a GPU: assembles it for that GPU, launches it and reads CUDA's answer."""

from __future__ import annotations

import importlib.util
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from oracles.artifact import Artifact
from oracles.buffers import Buffers
from oracles.cuda.launching import can_launch, request_for
from oracles.cuda.machine import Gpu, Machine, arch_suffix, ptxas_level
from oracles.cuda.script import runner_script
from oracles.emulation.stops import Unsupported
from oracles.executor import Execution, Job
from oracles.gpus.executor import GpuExecutor, has_timed_out
from oracles.gpus.messages import Reply, Request
from oracles.gpus.pool import Runtime
from oracles.ptx.emulator import parsed
from oracles.setup import Setup, Unavailable, open_ptxas, spare_ptxas
from oracles.symptom import Kind
from warpsmith import limits
from warpsmith.backends.diagnostics import is_declared_limit, of_ptxas
from warpsmith.backends.process import Exit
from warpsmith.backends.ptxas import Ptxas

# The driver would fill its disk cache with kernels that never run again; CuPy needs a writable cache to import.
_CACHES = {"CUDA_CACHE_DISABLE": "1", "CUPY_CACHE_DIR": f"{tempfile.gettempdir()}/warpsmith-cupy-{os.getuid()}"}
CUDA = Runtime("CUDA", "CuPy", "oracles.cuda.server", _CACHES)
_FAULTS = {
    700: "illegal address",
    710: "assertion",
    715: "illegal instruction",
    716: "misaligned address",
    717: "wrong address space",
    718: "bad program counter",
    719: "launch failure",
}
_KINDS = {716: Kind.MISALIGNED, 717: Kind.WRONG_SPACE}
_INVALID_PTX = 218
_OPTIMIZED = 3  # The default level of ptxas.


class Cuda(GpuExecutor):
    name = "cuda"

    @classmethod
    def open(cls, setup: Setup) -> Self:
        return cls(open_ptxas(setup), setup.folder, spares=spare_ptxas(setup))

    @classmethod
    def script(cls, job: Job, expected: Buffers) -> str:
        return runner_script(job, expected)

    def __init__(
        self,
        ptxas: Ptxas,
        folder: Path | None = None,
        seconds: float = limits.GPU_SECONDS,
        spares: Iterable[Ptxas] = (),
    ) -> None:
        """Executors with the same `folder` share their contexts. `spares` are for GPUs that `ptxas` cannot serve."""
        if importlib.util.find_spec("cupy") is None:
            raise Unavailable("CuPy is not installed; install Warpsmith with the extra `cuda13` or `cuda12`")
        found = CUDA.probe()
        if "missing" in found:
            raise Unavailable(found["missing"])
        self._machine = Machine.of(found, [ptxas, *spares])
        self.gpus = self._machine.gpus
        self.newest_version = self._machine.newest_version
        self.assembler = "ptxas" if any(gpu.ptxas for gpu in self.gpus) else ""
        # The seconds that batches spend in ptxas, in CUDA, and waiting for a context.
        self.spent: defaultdict[str, float] = defaultdict(float)
        super().__init__(CUDA, folder, seconds)

    @property
    def description(self) -> str:
        return f"{self.name} on {self._machine}"

    def accepts(self, job: Job) -> bool:
        return bool(self._machine.able(job)) and can_launch(job)

    def run_batch(self, jobs: Sequence[Job]) -> list[Execution]:
        places = self._machine.places(jobs)
        runs: dict[int, Execution] = {}
        for gpu in dict.fromkeys(places):
            indices = [at for at, place in enumerate(places) if place == gpu]
            together = self._run_together(gpu, [jobs[at] for at in indices])
            for number, at in enumerate(indices):
                runs[at] = replace(together.get(number) or self._run_alone(gpu, jobs[at]), device=gpu.kind)
        return [runs[at] for at in range(len(jobs))]

    def _run_alone(self, gpu: Gpu, job: Job) -> Execution:
        image = job.ptx.encode()
        if gpu.ptxas:
            ended, image = gpu.ptxas.assemble(job.ptx, gpu.arch + arch_suffix(job), ptxas_level(job))
            if ended.status != 0:
                return self._unassembled(ended)
        elif job.ptxas_level != _OPTIMIZED:  # CuPy passes no options to the driver's compiler.
            return Execution(self.name, obstacle=f"no ptxas here assembles for {gpu.kind}")
        try:
            request = request_for(job, image, self._seconds_for(job))
        except Unsupported as gap:
            return Execution(self.name, obstacle=str(gap))
        reply = self._pool.run(gpu, request)
        if has_timed_out(reply):  # Another worker's hung kernel may have starved this one.
            reply = self._pool.run(gpu, request)
        return self._execution(job, reply)

    def _unassembled(self, ended: Exit) -> Execution:
        if ended.status is None or ended.was_killed:
            return Execution(self.name, obstacle="ptxas is stopped before it ends")
        message, _, is_signal = of_ptxas(ended)
        if is_declared_limit(ended):
            return Execution(self.name, obstacle=f"ptxas: {message}")
        kind = Kind.TOOL_CRASH if is_signal else Kind.REJECTED
        return Execution(self.name, rejection=message, kind=kind, detail=ended.errors, rejected_by="ptxas")

    def _run_together(self, gpu: Gpu, jobs: Sequence[Job]) -> dict[int, Execution]:
        """Runs what it can from one module, with one start of ptxas and one load. The answers are by index.

        Sharing a module can change a kernel's code and addresses, so only a run alone may show that it is wrong.
        """
        chosen = [at for at, job in enumerate(jobs) if not arch_suffix(job) and ptxas_level(job) == _OPTIMIZED]
        if not gpu.ptxas or len(chosen) < 2:
            return {}
        started = time.monotonic()
        texts, image = gpu.ptxas.assemble_together([jobs[at].ptx for at in chosen], gpu.arch, _OPTIMIZED)
        self.spent["ptxas"] += time.monotonic() - started
        waiting: list[tuple[int, Request]] = []
        for number, text in texts.items():
            at = chosen[number]
            renamed = replace(jobs[at], artifact=Artifact(text))
            with suppress(Unsupported):
                waiting.append((at, request_for(renamed, b"", self._seconds_for(renamed))))
        runs = {}
        while waiting:
            first, *rest = [request for _, request in waiting]
            started = time.monotonic()
            replies = self._pool.run_some(gpu, [replace(first, image=image), *rest])
            in_cuda = sum(reply.seconds for reply in replies if reply)
            self.spent["CUDA"] += in_cuda
            self.spent["waiting"] += time.monotonic() - started - in_cuda
            for (at, _), reply in zip(waiting, replies, strict=False):
                if reply and (not reply.status or reply.status in _FAULTS):  # A hang may be another worker's.
                    runs[at] = replace(self._execution(jobs[at], reply), is_shared=True)
            del waiting[: len(replies)]
        return runs

    def _error(self, reply: Reply) -> Execution:
        if reply.status in _FAULTS:
            fault = f"{_FAULTS[reply.status]} (CUDA error {reply.status})"
            return Execution(self.name, fault=fault, kind=_KINDS.get(reply.status))
        if reply.status == _INVALID_PTX:
            return Execution(self.name, rejection="the driver rejects the PTX")
        # Out of memory, stack or registers, say: not the compiler's fault.
        return Execution(self.name, obstacle=f"CUDA cannot run it: {reply.message}")

    def _forms(self, job: Job) -> frozenset[str]:
        return frozenset(parsed(job.ptx).forms)
