"""Names that the API keeps for programs that already use them. Nothing new should."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace

from oracles.artifact import Artifact
from oracles.comparison import compared, job_of
from oracles.executor import Execution, Executor, Job
from oracles.ptx.emulator import Emulator
from oracles.reference import Expectation
from oracles.roster import Roster
from oracles.symptom import Kind, Stage
from oracles.verdict import Result
from oracles.vulkan.executor import Vulkan
from warpsmith.backends.targets import NVPTX, PtxVersion, Target
from warpsmith.case import Case

NOTHING_RUNS = "nothing runs"  # How the signature begins of a result that is `compile_only`.
WRONG_BYTES = Kind.WRONG_BYTES.value
UNUSED_TOOLS = {"ptxas": "not used"}  # The JSON has this key for every target.


def job_for(case: Case, ptx: str, expectation: Expectation) -> Job:
    return job_of(case, Artifact(ptx), expectation)


def compare(expectation: Expectation, job: Job, run: Execution) -> Result:
    confirm = (lambda: Emulator().confirm(job, run)) if run.executor == Emulator.name else None
    return replace(
        compared(expectation, run, Stage.RUN, run.executor, confirm=confirm and (lambda _: confirm())), ptx=job.ptx
    )


class ToolchainAliases(ABC):
    roster: Roster

    @abstractmethod
    def executors(self, target: Target) -> list[Executor]: ...

    @abstractmethod
    def versions(self, target: Target) -> list[PtxVersion]: ...

    @property
    def executor(self) -> Executor:
        return self.executors(NVPTX)[0]

    @property
    def ptx_versions(self) -> list[PtxVersion]:
        return self.versions(NVPTX)

    @property
    def vulkan(self) -> Vulkan:
        return self.roster.open(Vulkan)
