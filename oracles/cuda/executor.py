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
from typing import Self

from oracles.artifact import Artifact
from oracles.buffers import Buffer, Buffers
from oracles.cuda.messages import Reply, Request
from oracles.cuda.pool import DIED, Pool, probe
from oracles.cuda.script import runner_script
from oracles.executor import Argument, Execution, Executor, Job
from oracles.ptx.emulator import parsed
from oracles.ptx.stops import Unsupported
from oracles.setup import Setup, Unavailable, open_ptxas
from oracles.symptom import Kind
from warpsmith import limits
from warpsmith.backends.diagnostics import is_declared_limit, of_ptxas
from warpsmith.backends.process import Exit
from warpsmith.backends.ptxas import Ptxas
from warpsmith.backends.targets import sm_number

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
_INVALID_PTX, _WATCHDOG = 218, 702
_PTX_EXCEPTIONS = {(12, 6): (8, 5), (12, 8): (8, 7), (12, 9): (8, 8)}  # Otherwise CUDA 12.4 takes PTX 8.4.


@dataclass(frozen=True)
class Gpu:
    name: str
    sm: int

    def __str__(self) -> str:
        return f"{self.name} (sm_{self.sm})"


def _arch_of(job: Job) -> str:
    target = re.search(r"\.target\s+(sm_\d+[af]?)", job.ptx)
    return target[1] if target else "sm_0"


class Cuda(Executor):
    name = "cuda"
    oracle = "gpu"
    title = "the GPU"
    is_hardware = True

    @classmethod
    def open(cls, setup: Setup) -> Self:
        return cls(open_ptxas(setup), setup.folder)

    @classmethod
    def script(cls, job: Job, expected: Buffers) -> str:
        return runner_script(job, expected)

    def __init__(self, ptxas: Ptxas | None, folder: Path | None = None, seconds: float = limits.GPU_SECONDS) -> None:
        """Executors that are given the same `folder` share their contexts."""
        if importlib.util.find_spec("cupy") is None:
            raise Unavailable("CuPy is not installed; install Warpsmith with the extra `cuda13` or `cuda12`")
        found = probe()
        if "missing" in found:
            raise Unavailable(found["missing"])
        self.gpus = [Gpu(**gpu) for gpu in found["gpus"]]
        cuda = found["driver"] // 1000, found["driver"] % 1000 // 10
        self.newest_version = _PTX_EXCEPTIONS.get(cuda, (cuda[0] - 4, cuda[1]))
        # A driver loads cubins only from its own major release or older. Otherwise it compiles the PTX itself.
        self.ptxas = ptxas if ptxas and int(ptxas.version.partition(".")[0]) <= cuda[0] else None
        self.assembler = "ptxas" if self.ptxas else ""
        assembler = f"ptxas {self.ptxas.version}" if self.ptxas else "the driver's compiler"
        names = ", ".join(map(str, self.gpus))
        self._description = f"cuda on {names}, CUDA {cuda[0]}.{cuda[1]}, with {assembler}"
        # The seconds that batches spend in ptxas, in CUDA, and waiting for a context.
        self.spent: defaultdict[str, float] = defaultdict(float)
        self._seconds = seconds
        self._own_folder = None if folder else tempfile.TemporaryDirectory(prefix="warpsmith-")
        self._pool = Pool(folder or Path(self._own_folder.name))  # type: ignore[union-attr]

    @property
    def description(self) -> str:
        return self._description

    def accepts(self, job: Job) -> bool:
        return bool(self._able(job))

    def _able(self, job: Job) -> list[int]:
        """The GPUs that can run it: those of the kind that it asks for, if this machine has one."""
        able = [index for index, gpu in enumerate(self.gpus) if self._can_run(gpu, _arch_of(job))]
        return [index for index in able if str(self.gpus[index]) == job.device] or able

    def run_batch(self, jobs: Sequence[Job]) -> list[Execution]:
        together = self._run_together(jobs)
        return [together.get(at) or self._run_alone(job) for at, job in enumerate(jobs)]

    def _run_alone(self, job: Job) -> Execution:
        index = self._pool.next_gpu(self._able(job))
        return replace(self._run_on(index, job), device=str(self.gpus[index]))

    def _run_on(self, index: int, job: Job) -> Execution:
        image = job.ptx.encode()
        if self.ptxas:
            arch = f"sm_{self.gpus[index].sm}{_arch_of(job).lstrip('sm_0123456789')}"
            ended, image = self.ptxas.assemble(job.ptx, arch, job.ptxas_level)
            if ended.status != 0:
                return self._unassembled(ended)
        try:
            request = self._request(job, image)
        except Unsupported as gap:
            return Execution(self.name, obstacle=str(gap))
        reply = self._pool.run(index, request)
        # Another worker's hung kernel may have starved this one, or the worker that started the server has ended.
        if reply is None or reply.status in (_WATCHDOG, DIED):
            reply = self._pool.run(index, request)
        return self._execution(job, reply)

    def _unassembled(self, ended: Exit) -> Execution:
        if ended.status is None or ended.was_killed:
            return Execution(self.name, obstacle="ptxas is stopped before it ends")
        message, _, is_signal = of_ptxas(ended)
        if is_declared_limit(ended):
            return Execution(self.name, obstacle=f"ptxas: {message}")
        kind = Kind.TOOL_CRASH if is_signal else Kind.REJECTED
        return Execution(self.name, rejection=message, kind=kind, detail=ended.errors, rejected_by="ptxas")

    def _run_together(self, jobs: Sequence[Job]) -> dict[int, Execution]:
        """Runs what it can from one module, with one start of ptxas and one load. The answers are by index.

        Sharing a module can change a kernel's code and addresses, so only a run alone may show that it is wrong.
        """
        if not self.ptxas or len(jobs) < 2:
            return {}
        index = self._pool.next_gpu(self._able(jobs[0]))
        gpu = self.gpus[index]
        chosen = [at for at, job in enumerate(jobs) if _arch_of(job)[-1].isdigit() and index in self._able(job)]
        if len(chosen) < 2:
            return {}
        started = time.monotonic()
        texts, image = self.ptxas.assemble_together([jobs[at].ptx for at in chosen], f"sm_{gpu.sm}")
        self.spent["ptxas"] += time.monotonic() - started
        waiting: list[tuple[int, Request]] = []
        for at, text in zip(chosen, texts, strict=True) if image else ():
            with suppress(Unsupported):
                waiting.append((at, self._request(replace(jobs[at], artifact=Artifact(text)), b"")))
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
                    runs[at] = replace(self._execution(jobs[at], reply), device=str(gpu), is_shared=True)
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
        return Request(image, entry.name, job.launch, arguments, job.stack + frames if grows else 0, self._seconds)

    def _execution(self, job: Job, reply: Reply | None) -> Execution:
        if reply is None or reply.status == _WATCHDOG:
            if job.steps is None:
                return Execution(self.name, obstacle=f"it runs longer than the limit of {self._seconds:g} seconds")
            return Execution(self.name, fault="never ends", kind=Kind.ENDLESS)
        if reply.status in _FAULTS:
            fault = f"{_FAULTS[reply.status]} (CUDA error {reply.status})"
            return Execution(self.name, fault=fault, kind=_KINDS.get(reply.status))
        if reply.status == _INVALID_PTX:
            return Execution(self.name, rejection="the driver rejects the PTX")
        if reply.status:  # Out of memory, stack or registers, say: not the compiler's fault.
            return Execution(self.name, obstacle=f"CUDA cannot run it: {reply.message}")
        if reply.overrun:
            return Execution(self.name, fault="store out of bounds")
        buffers = tuple(None if data is None else Buffer.known(data) for data in reply.buffers)
        return Execution(self.name, buffers, forms=frozenset(parsed(job.ptx).forms))  # A GPU does not say which ran.

    def close(self) -> None:
        self._pool.stop_servers()
        if self._own_folder:
            self._own_folder.cleanup()
