"""A bug as triage knows it: its symptoms, its shapes and a repro. It is listed, or a run has found it."""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fuzz.queries.elements import Index
from fuzz.queries.patterns import Pattern
from fuzz.queries.query import Query, Site
from fuzz.triage.grouping import Fingerprint
from fuzz.triage.symptoms import Symptoms
from oracles.verdict import Result, Verdict
from warpsmith.backends.compiler import Compiler

Shape = Query | Pattern
_FINGERPRINT_KEY = "essence"  # In the stored formats.
_PLAIN_FIELDS = ("name", "summary", "known", "variant_of", "found_on", "every_target")


@dataclass(frozen=True)
class Bug:
    """A bug that needs several repros has one of these for each. All but the first are its variants."""

    name: str
    verdict: Verdict
    symptoms: Symptoms
    shapes: tuple[Shape, ...]
    repro: Path
    summary: str
    known: bool = True
    variant_of: str = ""
    fingerprint: Fingerprint | None = None
    found_on: str = ""  # A compiler's name, if LLVM 22 does not have it.
    avoided: tuple[Shape, ...] = ()  # The shapes that mostly fail, which the generator steers around.
    passes: tuple[str, ...] = ()  # Those that it is blamed on. None if that varies, or cannot be told.
    recorded_on: tuple[str, ...] = ()  # Compilers, by identity or by name.
    is_recorded_here: bool = False  # On the very compiler that is under test. Its replay sets this.
    every_target: bool = False  # It is in the middle end, so its one repro answers for all targets.

    @property
    def finding(self) -> str:
        return self.variant_of or self.name

    @property
    def needs_gpu(self) -> bool:
        return self.symptoms.needs_gpu

    @property
    def is_of_format_1(self) -> bool:
        return bool(self.symptoms.message)

    def is_claimed_for(self, compiler: Compiler) -> bool:
        """Whether it is news that the compiler lacks it. A release answers for the bugs of earlier ones."""
        if release := re.fullmatch(r"(?:llvm:|llc-)(\d+)", self.found_on):
            return compiler.name != "nvvm" and compiler.release >= int(release[1])
        return self.found_on in ("", compiler.name)

    def explains(self, result: Result) -> bool:
        return self.symptoms.include(result)

    def matching(self, index: Index) -> list[tuple[Shape, list[Site]]]:
        return [(shape, sites) for shape in self.shapes if (sites := shape.sites(index))]

    def sites(self, index: Index) -> list[Site]:
        return [site for _, sites in self.matching(index) for site in sites]

    def as_json(self, root: Path) -> dict[str, Any]:
        """A repro under `root` is named from there, so that the folder can move."""
        return {name: getattr(self, name) for name in _PLAIN_FIELDS} | {
            "verdict": self.verdict,
            "repro": str(self.repro if self.known else self.repro.relative_to(root)),
            "symptoms": asdict(self.symptoms),
            "shapes": list(map(_stored, self.shapes)),
            "avoided": list(map(_stored, self.avoided)),
            "passes": self.passes,
            "recorded_on": () if self.known else self.recorded_on,  # A list is read again by each run.
            _FINGERPRINT_KEY: self.fingerprint and self.fingerprint.as_json(),
        }

    @staticmethod
    def from_json(data: dict[str, Any], root: Path) -> Bug:
        data = _from_format_1(data) if "pattern" in data else data
        symptoms = data["symptoms"]
        re.compile(symptoms["message"])
        return Bug(
            verdict=Verdict(data["verdict"]),
            symptoms=Symptoms(tuple(symptoms["names"]), tuple(symptoms["says"]), symptoms["message"]),
            shapes=tuple(map(_restored, data["shapes"])),
            avoided=tuple(map(_restored, data["avoided"])),
            repro=root / data["repro"],
            passes=tuple(data["passes"]),
            recorded_on=tuple(data["recorded_on"]),
            fingerprint=Fingerprint.from_json(data[_FINGERPRINT_KEY]) if data[_FINGERPRINT_KEY] else None,
            **{name: data[name] for name in _PLAIN_FIELDS if name in data},
        )


def _stored(shape: Shape) -> str | tuple[str, ...]:
    return shape.text if isinstance(shape, Query) else shape.parts


def _restored(saved: str | list[str]) -> Shape:
    return Query(saved) if isinstance(saved, str) else Pattern(tuple(saved))


def _from_format_1(data: dict[str, Any]) -> dict[str, Any]:
    return data | {
        "symptoms": asdict(Symptoms(message=data["message"])),
        "shapes": [parts for parts in (data["pattern"], data.get("minimized")) if parts],
        "avoided": [data["pattern"]] if data.get("is_avoided", True) else [],
        "passes": (),
        "recorded_on": (),
    }


def entries_of(finding: str, bugs: list[Bug]) -> list[Bug]:
    return [bug for bug in bugs if bug.finding == finding]


def kin_of(fingerprint: Fingerprint, bugs: list[Bug]) -> list[Bug]:
    """The entries of the finding that has this fingerprint, if there is one."""
    found = (bug for bug in bugs if not bug.known and bug.fingerprint and bug.fingerprint.is_same_bug(fingerprint))
    return next((entries_of(bug.finding, bugs) for bug in found), [])
