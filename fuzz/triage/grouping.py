"""Decides whether two minimized failures are one bug."""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass
from typing import Any

from fuzz.triage.symptoms import Category, Masks, SymptomClass, masked
from fuzz.triage.traits import words_of
from oracles.verdict import Result, Verdict
from warpsmith.case import Case

_SHOWS_THE_RESULT = re.compile(r"(?!volatile|atomic|unaligned).* store")
_RELEASE = re.compile(r"(?:llc-|llvm:)(\d+)")
_DOES_MUCH = re.compile(
    r"isel|select|(?<!pre)(?<!post)legaliz|instcombine|printer"
)  # In these, many bugs meet one check.
# Operations that differ only in sign or direction, and that backends therefore handle in one place.
_TWINS: Masks = (
    (r"fpto[us]i(\.sat)?", "fptoi"),
    (r"[us]itofp", "itofp"),
    (r"fsh[lr]", "fsh"),
    (r"[us](div|mul)\.fix(\.sat)?", r"\1.fix"),
    (r"[us](div|rem)", "div"),
    (r"[us](?=\w+\.with\.overflow)", ""),
    (r"vector\.(insert|extract)", r"\1element"),
)
# Cousins count as one only where more than the operation is alike.
_COUSINS = (
    (r"\b(shl|[al]shr)\b", "shift"),
    (r"\b(add|sub|or)\b", "offset"),
    (r"\bf(add|sub)\b", "sum"),
    (r"\b[us]?(min|max)\w*", "extreme"),
)


def with_twins(operation: str) -> str:
    """One name for an operation and those that differ from it only in sign or direction."""
    return masked(operation, _TWINS)


def summary_of(minimized: Case, result: Result) -> str:
    return f"{result.signature}: {', '.join(words_of(minimized))}".removesuffix(": ")


@dataclass(frozen=True)
class Fingerprint:
    symptom: SymptomClass
    blamed: str | None  # The pass.
    traits: tuple[str, ...]
    size: int  # Instructions in the minimized kernel.
    releases: tuple[tuple[str, bool], ...] = ()  # Other compilers, with whether they have it.
    changes: tuple[str, ...] = ()  # What is new against a build of the same release that is right.
    options: tuple[str, ...] = ()  # A processor or a selector that it needs, other than the default.

    @staticmethod
    def of(minimized: Case, result: Result, blamed: str | None) -> Fingerprint:
        codegen = minimized.codegen
        options = [] if codegen.arch == minimized.target.default_arch else [codegen.arch]
        options += ["global"] if codegen.global_isel else []
        return Fingerprint(SymptomClass.of(result), blamed, words_of(minimized), minimized.size, options=tuple(options))

    @property
    def _lifetime(self) -> tuple[int, int] | None:
        """The last release before it and the first after it, if both are here."""
        numbered = [(int(match[1]), has_it) for name, has_it in self.releases if (match := _RELEASE.fullmatch(name))]
        if not (bad := [number for number, has_it in numbered if has_it]):
            return None
        older = [number for number, _ in numbered if number < min(bad)]
        newer = [number for number, _ in numbered if number > max(bad)]
        return (max(older), min(newer)) if older and newer else None

    @property
    def _causes(self) -> list[str]:
        """A store beside other traits mostly just shows the result."""
        return [trait for trait in self.traits if not _SHOWS_THE_RESULT.fullmatch(trait)] or list(self.traits)

    def is_like(self, other: Fingerprint) -> bool:
        """Whether the kernels have the same operations and types, apart from some that only one needed."""
        category, twins = self.symptom.category, _TWINS
        if category is None:
            twins += ((r"odd-width|wide", "unusual"),)
        if category in (None, Category.SIGNAL):
            twins += (("padded vector", "vector"),)
        mine, theirs = ({masked(trait, twins) for trait in one._causes} for one in (self, other))
        if self.blamed or min(len(mine), len(theirs)) > 1:
            mine, theirs = ({masked(trait, _COUSINS) for trait in traits} for traits in (mine, theirs))
        if mine == theirs or (mine and theirs and (mine < theirs or theirs < mine)):
            return True
        # A trait of several words names a type or a role. With a message or a pass, sharing one is enough.
        # So is an unusual variable, since the rest of the kernel then only keeps its load from being folded.
        is_located = self.blamed or category in (None, Category.SIGNAL, Category.HARDWARE_ONLY)
        return any(" " in trait and (is_located or trait.endswith(" global")) for trait in mine & theirs)

    def is_same_bug(self, other: Fingerprint) -> bool:
        """One cause is in one pass and in the same releases, and the same operations must go to cure it."""
        mine, theirs = self.symptom, other.symptom
        if self.changes and other.changes:  # A new fault can show in any operation that is compiled to what changed.
            return not set(self.changes).isdisjoint(other.changes)
        if any((name, not has_it) in other.releases for name, has_it in self.releases):
            return False
        is_one_pass = self.blamed is not None and self.blamed == other.blamed
        if (
            _rule(mine)
            and _rule(mine) == _rule(theirs)
            and self.blamed == other.blamed
            and _types(self) & _types(other)
        ):
            return True
        if mine != theirs:  # A pass that leaves broken IR trips a check, or else whatever comes next.
            are_crashes = mine.verdict is theirs.verdict is Verdict.CRASH
            has_signal = Category.SIGNAL in (mine.category, theirs.category)
            return are_crashes and has_signal and is_one_pass and self.is_like(other)
        if mine.names_its_cause:
            return True
        if mine.category is Category.SIGNAL and self.traits == other.traits:  # Damage to memory shows in any pass.
            return True
        if is_one_pass and mine.verdict is Verdict.INVALID_OUTPUT:
            return True
        if mine.verdict is Verdict.INVALID_OUTPUT and _kinds_of_intrinsics(self) & _kinds_of_intrinsics(other):
            return True
        is_one_place = mine.is_one_check or mine.category is Category.SIGNAL
        if is_one_pass and is_one_place and not _DOES_MUCH.search(self.blamed or ""):
            return True
        came_and_went_together = self._lifetime is not None and self._lifetime == other._lifetime
        is_one_regression = came_and_went_together and bool(self.options) and self.options == other.options
        return self.blamed == other.blamed and (is_one_regression or self.is_like(other))

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"symptom": self.symptom.stored()}

    @staticmethod
    def from_json(data: dict[str, Any]) -> Fingerprint:
        return Fingerprint(
            SymptomClass.from_stored(data["symptom"]),
            data["blamed"],
            tuple(data["traits"]),
            data["size"],
            tuple((name, has_it) for name, has_it in data.get("releases", ())),
            tuple(data.get("changes", ())),
            tuple(data.get("options", ())),
        )


def _kinds_of_intrinsics(fingerprint: Fingerprint) -> set[str]:
    """Such as `nvvm.sust`. One table of a backend has all the intrinsics of a kind."""
    return {match[0] for trait in fingerprint.traits if (match := re.search(r"\b(nvvm|amdgcn)\.\w+", trait))}


def _rule(symptom: SymptomClass) -> str:
    """What a validator demands, where it then names the opcode that breaks it."""
    match = re.fullmatch(r"(.*): \w+", symptom.diagnostic) if symptom.tool else None
    return match[1] if match else ""


def _types(fingerprint: Fingerprint) -> set[str]:
    """The unusual ones that its operations need, such as `i1`."""
    return {trait.rpartition(" ")[0] for trait in fingerprint._causes} - {""}
