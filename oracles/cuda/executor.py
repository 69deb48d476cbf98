"""Runs a job on a GPU: assembles it for that GPU, launches it and reads CUDA's answer."""

from __future__ import annotations

import importlib.util
import re
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from oracles.buffers import Buffer
from oracles.cuda.messages import Reply, Request
from oracles.cuda.pool import Pool, probe
from oracles.executor import Argument, Execution, Job
from oracles.ptx.emulator import Emulator, parsed
from oracles.ptx.stops import Unsupported
from warpsmith import limits
from warpsmith.backends.diagnostics import is_declared_limit, ptxas_signature
from warpsmith.backends.ptxas import Ptxas
from warpsmith.backends.targets import PtxVersion, sm_number
from warpsmith.errors import UserError

_FAULTS = {
    700: "illegal address",
    710: "assertion",
    715: "illegal instruction",
    716: "misaligned address",
    717: "wrong address space",
    718: "bad program counter",
    719: "launch failure",
}
_INVALID_PTX, _WATCHDOG = 218, 702
_PTX_EXCEPTIONS = {(12, 6): (8, 5), (12, 8): (8, 7), (12, 9): (8, 8)}  # Otherwise CUDA 12.4 takes PTX 8.4.


class NoGpu(UserError):
    """There is nothing to run on. The message says what is missing."""


@dataclass(frozen=True)
class Gpu:
    name: str
    sm: int


def _arch_of(job: Job) -> str:
    target = re.search(r"\.target\s+(sm_\d+[af]?)", job.ptx)
    return target[1] if target else "sm_0"


class Cuda:
    def __init__(self, ptxas: Ptxas | None, folder: Path | None = None, seconds: float = limits.GPU_SECONDS) -> None:
        """Executors that are given the same `folder` share their contexts."""
        if importlib.util.find_spec("cupy") is None:
            raise NoGpu("CuPy is not installed; install Warpsmith with the extra `cuda13` or `cuda12`")
        found = probe()
        if "missing" in found:
            raise NoGpu(found["missing"])
        self.name = "cuda"
        self.gpus = [Gpu(**gpu) for gpu in found["gpus"]]
        cuda = found["driver"] // 1000, found["driver"] % 1000 // 10
        self.newest_ptx: PtxVersion | None = _PTX_EXCEPTIONS.get(cuda, (cuda[0] - 4, cuda[1]))
        # A driver loads cubins only from its own major release or older. Otherwise it compiles the PTX itself.
        self.ptxas = ptxas if ptxas and int(ptxas.version.partition(".")[0]) <= cuda[0] else None
        assembler = f"ptxas {self.ptxas.version}" if self.ptxas else "the driver's compiler"
        names = ", ".join(f"{gpu.name} (sm_{gpu.sm})" for gpu in self.gpus)
        self.description = f"cuda on {names}, CUDA {cuda[0]}.{cuda[1]}, with {assembler}"
        self.spent: defaultdict[str, float] = defaultdict(
            float
        )  # Seconds of `run_together`: in ptxas, in CUDA, and waiting for a context.
        self._seconds = seconds
        self._own_folder = None if folder else tempfile.TemporaryDirectory(prefix="warpsmith-")
        self._pool = Pool(folder or Path(self._own_folder.name))  # type: ignore[union-attr]

    def run(self, job: Job) -> Execution:
        arch = _arch_of(job)
        able = [index for index, gpu in enumerate(self.gpus) if self._can_run(gpu, arch)]
        if not able:
            return Emulator().run(job)
        index = self._pool.next_gpu(able)
        image = job.ptx.encode()
        if self.ptxas:
            ended, image = self.ptxas.assemble(
                job.ptx, f"sm_{self.gpus[index].sm}{arch.lstrip('sm_0123456789')}", job.ptxas_level
            )
            if ended.status != 0:
                reason = ptxas_signature(ended)
                return (
                    Execution(self.name, obstacle=reason)
                    if is_declared_limit(ended)
                    else Execution(self.name, rejection=reason)
                )
        try:
            request = self._request(job, image)
        except Unsupported as gap:
            return Execution(self.name, obstacle=str(gap))
        reply = self._pool.run(index, request)
        if reply is None or reply.status == _WATCHDOG:  # Another worker's hung kernel may have starved this one.
            reply = self._pool.run(index, request)
        return self._execution(job, reply)

    def run_together(self, jobs: Sequence[Job]) -> dict[int, Execution]:
        """Runs what it can from one module, with one start of ptxas and one load. The answers are by index.

        Sharing a module can change a kernel's code and addresses, so only a run alone may show that it is wrong.
        """
        index = self._pool.next_gpu(range(len(self.gpus)))
        gpu = self.gpus[index]
        archs = [_arch_of(job) for job in jobs]
        chosen = [at for at, arch in enumerate(archs) if arch[-1].isdigit() and self._can_run(gpu, arch)]
        if not self.ptxas or len(chosen) < 2:
            return {}
        started = time.monotonic()
        texts, image = self.ptxas.assemble_together([jobs[at].ptx for at in chosen], f"sm_{gpu.sm}")
        self.spent["ptxas"] += time.monotonic() - started
        waiting: list[tuple[int, Request]] = []
        for at, text in zip(chosen, texts, strict=True) if image else ():
            with suppress(Unsupported):
                waiting.append((at, self._request(replace(jobs[at], ptx=text), b"")))
        runs = {}
        while waiting:
            first, *rest = [request for _, request in waiting]
            started = time.monotonic()
            replies = self._pool.run_some(index, [replace(first, image=image), *rest])
            in_cuda = sum(reply.seconds for reply in replies if reply)
            self.spent["CUDA"] += in_cuda
            self.spent["waiting"] += time.monotonic() - started - in_cuda
            for (at, _), reply in zip(waiting, replies, strict=False):
                if reply and (not reply.status or reply.status in _FAULTS):  # A hang may be another worker's.
                    runs[at] = self._execution(jobs[at], reply)
            del waiting[: len(replies)]
        return runs

    @staticmethod
    def _can_run(gpu: Gpu, arch: str) -> bool:
        return gpu.sm == sm_number(arch) if arch[-1] in "af" else gpu.sm >= sm_number(arch)

    def _request(self, job: Job, image: bytes) -> Request:
        program = parsed(job.ptx)
        entry = program.entry(job.kernel)
        if len(entry.parameters) != len(job.arguments):
            raise Unsupported(
                f"the kernel declares {len(entry.parameters)} parameters for {len(job.arguments)} arguments"
            )
        # The driver copies as many bytes as the kernel declares, whatever it is given.
        arguments = tuple(
            one if one.is_buffer else Argument(one.data.ljust(declared.size, b"\0")[: declared.size], False)
            for one, declared in zip(job.arguments, entry.parameters, strict=True)
        )
        grows = any(form.startswith(("alloca", "call")) for form in program.forms)
        frames = sum(one.size for function in program.functions.values() for one in function.variables)
        return Request(image, entry.name, job.launch, arguments, (job.stack + frames) * grows, self._seconds)

    def _execution(self, job: Job, reply: Reply | None) -> Execution:
        if reply is None or reply.status == _WATCHDOG:
            if job.steps is None:
                return Execution(self.name, obstacle=f"it runs longer than the limit of {self._seconds:g} seconds")
            return Execution(self.name, fault="never ends")
        if reply.status in _FAULTS:
            return Execution(self.name, fault=f"{_FAULTS[reply.status]} (CUDA error {reply.status})")
        if reply.status == _INVALID_PTX:
            return Execution(self.name, rejection="the driver rejects the PTX")
        if reply.status:  # Out of memory, stack or registers, say: not the compiler's fault.
            return Execution(self.name, obstacle=f"CUDA cannot run it: {reply.message}")
        if reply.overrun:
            return Execution(self.name, fault="store out of bounds")
        return Execution(self.name, tuple(None if data is None else Buffer.known(data) for data in reply.buffers))

    def close(self) -> None:
        if self._own_folder:
            self._pool.stop_servers()
            self._own_folder.cleanup()
