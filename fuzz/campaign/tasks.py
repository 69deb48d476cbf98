"""What a worker is asked to do, and what it answers."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

from fuzz.campaign.tally import Outcome
from fuzz.triage.bugs import Bug
from fuzz.triage.investigation import Report
from fuzz.triage.triage import Explanation, Failure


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


@dataclass(frozen=True)
class Investigation:
    side: Side
    failure: Failure
    findings: Findings


@dataclass
class Results:
    outcomes: list[Outcome] = field(default_factory=list)
    explanations: list[tuple[Side, Explanation]] = field(default_factory=list)
    doubtful: list[str] = field(default_factory=list)  # Mismatches that are not surely bugs.


@dataclass(frozen=True)
class Lost:
    """In place of a task's answer."""

    reason: str
    details: str = ""
    is_our_fault: bool = False


Task = Batch | Investigation
Answer = Results | Report | Lost
