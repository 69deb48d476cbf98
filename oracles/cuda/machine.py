"""This machine's GPUs: what assembles for each, and which of them gets a job."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from oracles.executor import Job
from warpsmith.backends.ptxas import CudaRelease, Ptxas, newest_ptx
from warpsmith.backends.targets import PtxVersion, sm_number

_FIRST_IN_CUDA_13 = 75  # Its ptxas has no older architecture.


def _arch_of(job: Job) -> str:
    target = re.search(r"\.target\s+(sm_\d+[af]?)", job.ptx)
    return target[1] if target else "sm_0"


def _version_of(job: Job) -> PtxVersion:
    version = re.search(r"\.version\s+(\d+)\.(\d+)", job.ptx)
    return (int(version[1]), int(version[2])) if version else (0, 0)


def arch_suffix(job: Job) -> str:
    """The `a` of `sm_90a` or the `f` of `sm_100f`. Later GPUs need not run such code."""
    return _arch_of(job).lstrip("sm_0123456789")


def ptxas_level(job: Job) -> int:
    """ptxas refuses to optimize what is marked for a debugger."""
    return 0 if re.search(r"(?m)^\s*\.target\b.*\bdebug\b", job.ptx) else job.ptxas_level


@dataclass(frozen=True)
class Gpu:
    index: int
    name: str
    sm: int
    is_exclusive: bool  # Only one process at a time can have a context on it.
    ptxas: Ptxas | None  # With none, the driver compiles the PTX.
    newest_version: PtxVersion  # That its ptxas reads, or else the driver.

    @property
    def arch(self) -> str:
        return f"sm_{self.sm}"

    @property
    def kind(self) -> str:
        """GPUs of one kind are taken to give the same results."""
        return f"{self.name} ({self.arch})"

    def can_run(self, job: Job) -> bool:
        needed = sm_number(_arch_of(job))
        has_arch = self.sm == needed if arch_suffix(job) else self.sm >= needed
        return has_arch and _version_of(job) <= self.newest_version


@dataclass(frozen=True)
class Machine:
    driver: CudaRelease
    gpus: tuple[Gpu, ...]

    @staticmethod
    def of(probed: dict[str, Any], assemblers: Sequence[Ptxas]) -> Machine:
        """Each GPU gets the first assembler that has its architecture, and whose cubins the driver loads."""
        driver = probed["driver"] // 1000, probed["driver"] % 1000 // 10
        loadable = [one for one in assemblers if one.release[0] <= driver[0]]  # A newer minor release is compatible.
        gpus = []
        for facts in probed["gpus"]:
            ptxas = next((one for one in loadable if f"sm_{facts['sm']}" in one.capabilities.architectures), None)
            newest = max(ptxas.capabilities.ptx_versions) if ptxas else newest_ptx(driver)
            gpus.append(Gpu(**facts, ptxas=ptxas, newest_version=newest))
        return Machine(driver, tuple(gpus))

    @property
    def newest_version(self) -> PtxVersion:
        """That every GPU takes. The driver must read it too, because a report's script gives it the PTX."""
        return min(newest_ptx(self.driver), *(gpu.newest_version for gpu in self.gpus))

    def able(self, job: Job) -> list[Gpu]:
        """The GPUs that may run it. If the machine has the kind that the job asks for, no other kind may."""
        asked = [gpu for gpu in self.gpus if gpu.kind == job.device]
        return [gpu for gpu in asked or self.gpus if gpu.can_run(job)]

    def places(self, jobs: Sequence[Job]) -> list[Gpu]:
        """A GPU for each job. The choice depends only on the jobs, so the same command gives the same verdict.

        Batches are spread over all GPUs. A single job goes to the oldest kind that can run it, so that editing
        a kernel does not move it to another kind.
        """
        choices = [self.able(job) for job in jobs]
        if len(jobs) == 1:
            oldest = min(choices[0], key=lambda gpu: gpu.sm)
            choices = [[gpu for gpu in choices[0] if gpu.kind == oldest.kind]]
        turn = zlib.crc32("".join(job.ptx for job in jobs).encode())
        return [able[turn % len(able)] for able in choices]

    def __str__(self) -> str:
        kinds = ", ".join(gpu.kind for gpu in self.gpus)
        names = (f"ptxas {gpu.ptxas.version}" if gpu.ptxas else "the driver's compiler" for gpu in self.gpus)
        text = f"{kinds}, CUDA {self.driver[0]}.{self.driver[1]}, with {' and '.join(dict.fromkeys(names))}"
        lacking = {gpu.arch: gpu for gpu in self.gpus if not gpu.ptxas}
        return "; ".join([text, *map(self._advice, lacking.values())])

    def _advice(self, gpu: Gpu) -> str:
        if self.driver[0] == 12 or gpu.sm < _FIRST_IN_CUDA_13:
            remedy = "install the package nvidia-cuda-nvcc-cu12, or name a CUDA 12 ptxas with --ptxas"
        else:
            remedy = f"name a ptxas that has {gpu.arch} with --ptxas"
        return f"batches and reruns at ptxas -O0 are off for {gpu.arch} (to turn them on, {remedy})"
