"""What a worker is asked to do, and what it answers."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

from fuzz.campaign.seeds import Reach, Seed
from fuzz.campaign.tally import Outcome
from fuzz.triage.bugs import Bug
from fuzz.triage.investigation import Report
from fuzz.triage.triage import Explanation, Failure
from generators.enumeration.kernels import Place


class Side(StrEnum):
    FOUND = "found"
    FIXED = "fixed"  # What the baseline gets wrong and the compiler does not.


Findings = dict[Side, list[Bug]]


@dataclass(frozen=True)
class Batch:
    indices: range  # Places in the seeded stream.
    weights: dict[str, float]
    findings: Findings
    source: str | None = None  # A file of the corpus, to mutate in place of generating.
    reach: Reach = field(default_factory=Reach)
    parents: tuple[Seed, ...] = ()  # Likewise, the seeds to breed from.
    places: tuple[Place, ...] = ()  # Likewise, those of the enumeration.


@dataclass(frozen=True)
class Investigation:
    side: Side
    failure: Failure
    findings: Findings
    is_hurried: bool = False  # It is put off if each step of minimizing would be slow.


@dataclass
class Results:
    outcomes: list[Outcome] = field(default_factory=list)
    explanations: list[tuple[Side, Explanation]] = field(default_factory=list)
    doubtful: list[str] = field(default_factory=list)  # Mismatches that are not surely bugs.
    seeds: list[tuple[Seed, int]] = field(default_factory=list)  # Worth keeping, each with its edges.
    screened: int = 0  # Kernels that were only compiled, since they reached nothing of interest.
    work: int = 0  # For the scheduler.
    left_out: list[str] = field(default_factory=list)  # What probes have shown the compiler to lack.


@dataclass(frozen=True)
class Lost:
    """In place of a task's answer."""

    reason: str
    details: str = ""
    is_our_fault: bool = False


Task = Batch | Investigation
Answer = Results | Report | Lost
