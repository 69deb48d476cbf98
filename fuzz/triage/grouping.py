"""Decides whether two minimized failures are one bug."""

from __future__ import annotations

import re
from dataclasses import dataclass

from fuzz.triage.traits import words_of
from oracles.verdict import Result
from warpsmith.case import Case

# Symptoms that one bug shows by turns, each with the signatures that count as it. The first that matches decides.
_CLASSES = {
    "wrong on the GPU only": "^wrong-code: .*on the GPU only",
    "misaligned access": "^wrong-code: (?!.*GPU only).*misaligned",
    "wrong address space": "^wrong-code: (?!.*GPU only).*wrong address space",
    "wrong result": "^wrong-code: (?!.*(GPU only|misaligned|wrong address space))",
    "signal": "^crash: (SIG|exit status|heap corruption)",
}
_MASKS = (
    (r" \[[^\[\]]*\]$", ""),  # The running pass. The blamed one is a better witness.
    (r"\bv\d+(?=[ifb])", ""),
    (r"(?<=\b[iusb])(?!1\b)\d+\b", "N"),
    (r"\bb?f(16|32|64)\b", "fN"),
    (r'"__(fix|float)\w*', '"__convert'),
    (r'"__u?(div|mod)\w*', '"__divide'),
    (r"(?<=['f])(min|max)", "extreme"),
)
_NAMES_ITS_CAUSE = re.compile(
    r"crash: Cannot select"
    r"|invalid-output: (ptxas: (Feature|Illegal modifier|Modifier) |spirv-val: (\[VUID|.*requires capability))"
)
_SHOWS_THE_RESULT = re.compile(r"(?!volatile|atomic|unaligned).* store")
_SAYS_LITTLE = re.compile(r"^hang|Parsing error|(cast|isa)<\w*>")
_A_CHECK = re.compile(r"^crash: .*(Assertion|\.cpp$)")
_DOES_MUCH = re.compile(r"isel|select|legaliz|instcombine|printer")  # In these, many bugs meet one check.
# Operations that differ only in sign or direction, and that backends therefore handle in one place.
_TWINS = (
    (r"fpto[us]i(\.sat)?", "fptoi"),
    (r"[us]itofp", "itofp"),
    (r"fsh[lr]", "fsh"),
    (r"[us](div|rem)", "div"),
    (r"[us](?=\w+\.with\.overflow)", ""),
    (r"vector\.(insert|extract)", r"\1element"),
)
# Cousins count as one only where more than the operation is alike.
_COUSINS = (
    (r"\b(shl|[al]shr)\b", "shift"),
    (r"\b(add|sub|or)\b", "offset"),
    (r"\b[us]?(min|max)\w*", "extreme"),
)


def _masked(text: str, masks: tuple[tuple[str, str], ...]) -> str:
    for varying, mask in masks:
        text = re.sub(varying, mask, text)
    return text


def _line(result: Result) -> str:
    return f"{result.verdict}: {result.signature}"


def symptom_of(result: Result) -> str:
    """The signature without what varies between the failures of one bug."""
    line = _line(result)
    return next((name for name, message in _CLASSES.items() if re.search(message, line)), _masked(line, _MASKS))


def message_of(result: Result) -> str:
    """A regular expression for the signatures with this symptom."""
    unblamed = re.escape(_masked(_line(result), _MASKS[:1])).replace(r"\ ", " ")
    return _CLASSES.get(symptom_of(result)) or "^" + re.sub(r"\d+", r"\\d+", unblamed)


def is_vague(result: Result) -> bool:
    """Whether different bugs are likely to share this signature."""
    return symptom_of(result) in _CLASSES or _SAYS_LITTLE.search(_line(result)) is not None


def summary_of(minimized: Case, result: Result) -> str:
    return f"{result.signature}: {', '.join(words_of(minimized))}".removesuffix(": ")


@dataclass(frozen=True)
class Fingerprint:
    symptom: str
    blamed: str | None  # The pass.
    traits: tuple[str, ...]
    size: int  # Instructions in the minimized kernel.

    @staticmethod
    def of(minimized: Case, result: Result, blamed: str | None) -> Fingerprint:
        return Fingerprint(symptom_of(result), blamed, words_of(minimized), minimized.size)

    @property
    def _causes(self) -> list[str]:
        """A store beside other traits mostly just shows the result."""
        return [trait for trait in self.traits if not _SHOWS_THE_RESULT.fullmatch(trait)] or list(self.traits)

    def is_like(self, other: Fingerprint) -> bool:
        """Whether the kernels have the same operations and types, apart from some that only one needed."""
        has_message = self.symptom not in _CLASSES
        twins = (*_TWINS, *[(r"odd-width|wide", "unusual")] * has_message)
        twins += (("padded vector", "vector"),) * (has_message or self.symptom == "signal")
        mine, theirs = ({_masked(trait, twins) for trait in one._causes} for one in (self, other))
        if self.blamed or min(len(mine), len(theirs)) > 1:
            mine, theirs = ({_masked(trait, _COUSINS) for trait in traits} for traits in (mine, theirs))
        if mine == theirs or (mine and theirs and (mine < theirs or theirs < mine)):
            return True
        # A trait of several words names a type or a role. With a message or a pass, sharing one is enough.
        # So is an unusual variable, since the rest of the kernel then only keeps its load from being folded.
        is_located = self.blamed or has_message or self.symptom in ("signal", "wrong on the GPU only")
        return any(" " in trait and (is_located or trait.endswith(" global")) for trait in mine & theirs)

    def is_same_bug(self, other: Fingerprint) -> bool:
        if self.symptom != other.symptom:  # A pass that leaves broken IR trips a check, or else whatever comes next.
            are_crashes = all(one.symptom.startswith(("signal", "crash")) for one in (self, other))
            is_one_pass = self.blamed is not None and self.blamed == other.blamed
            return are_crashes and "signal" in (self.symptom, other.symptom) and is_one_pass and self.is_like(other)
        if _NAMES_ITS_CAUSE.match(self.symptom):
            return True
        if self.symptom == "signal" and self.traits == other.traits:  # Damage to memory shows in any later pass.
            return True
        breaks_one_rule = self.symptom.startswith("invalid-output") and self.blamed is not None
        trips_one_check = _A_CHECK.search(self.symptom) and not _SAYS_LITTLE.search(self.symptom)
        trips_one_check = trips_one_check and self.blamed is not None and not _DOES_MUCH.search(self.blamed)
        return self.blamed == other.blamed and bool(breaks_one_rule or trips_one_check or self.is_like(other))
