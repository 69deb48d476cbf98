"""Sorts failures into classes of symptoms, leaving out what varies between the failures of one bug."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from oracles.symptom import HARDWARE_ONLY, READ_OFF_THE_TEXT, Kind
from oracles.verdict import Result, Verdict

Masks = tuple[tuple[str, str], ...]


class Category(StrEnum):
    """Failures that come with no telling message. One bug shows several of a category by turns."""

    HARDWARE_ONLY = "wrong on the GPU only"
    MISALIGNED = "misaligned access"
    WRONG_SPACE = "wrong address space"
    WRONG_RESULT = "wrong result"
    SIGNAL = "signal"


_BY_KIND = {Kind.MISALIGNED: Category.MISALIGNED, Kind.WRONG_SPACE: Category.WRONG_SPACE, Kind.SIGNAL: Category.SIGNAL}
_HANG = "hang"
_ANY_CRASH = "any crash"  # For a bug that damages memory, after which any check can fail.
SYMPTOM_NAMES = (*(category.value for category in Category), _HANG, _ANY_CRASH)
# The rest are about what LLVM, ptxas and spirv-val print.
_MASKS = (
    (r"\bv\d+(?=[ifb])", ""),
    (r"(?<=\b[iusb])(?!1\b)\d+\b", "N"),
    (r"\bb?f(16|32|64)\b", "fN"),
    (r'"__(fix|float)\w*', '"__convert'),
    (r'"__u?(div|mod)\w*', '"__divide'),
    (r"(?<=['f])(min|max)|(?<=G_)[SU](MIN|MAX)", "extreme"),
)
_NAMES_ITS_CAUSE = re.compile(
    r"Cannot select|unable to legalize|(Feature|Illegal modifier|Modifier) |\[VUID"
    r"|Unexpected instruction types|Alignment must be"
    r"|.*(requires capability|loses its ordering|is moved under)"
)
_SAYS_LITTLE = re.compile(r"Parsing error|(cast|isa)<\w*>")
_ASSERTED = re.compile("Assertion|UNREACHABLE executed|instruction is not legal|register class have different sizes")
_A_CHECK = re.compile(r"Assertion|Bad machine code|\.cpp$")


def masked(text: str, masks: Masks) -> str:
    for varying, mask in masks:
        text = re.sub(varying, mask, text)
    return text


class SymptomClass(NamedTuple):
    """A category, or else a diagnostic. The running pass is left out, since the blamed one is a better witness."""

    verdict: Verdict
    category: Category | None = None
    tool: str = ""  # The one that rejects the output.
    diagnostic: str = ""

    @staticmethod
    def of(result: Result) -> SymptomClass:
        symptom = result.symptom
        if symptom is None:
            return SymptomClass(result.verdict, diagnostic=result.signature)
        if symptom.is_hardware_only:
            return SymptomClass(result.verdict, Category.HARDWARE_ONLY)
        if symptom.kind in _BY_KIND or (result.verdict is Verdict.WRONG_CODE and symptom.kind not in READ_OFF_THE_TEXT):
            return SymptomClass(result.verdict, _BY_KIND.get(symptom.kind, Category.WRONG_RESULT))
        if symptom.kind in (Kind.REJECTED, Kind.TOOL_CRASH):
            return SymptomClass(result.verdict, None, symptom.oracle, masked(symptom.diagnostic, _MASKS))
        return SymptomClass(result.verdict, diagnostic=masked(replace(symptom, place="").signature, _MASKS))

    def stored(self) -> str:
        """As format 1 has it."""
        if self.category and self != _UNASSEMBLED:
            return self.category.value
        return ": ".join(filter(None, (self.verdict, self.category, self.tool, self.diagnostic)))

    @staticmethod
    def from_stored(text: str) -> SymptomClass:
        if text == _UNASSEMBLED.stored():
            return _UNASSEMBLED
        if text in set(Category):
            return SymptomClass(Verdict.CRASH if text == Category.SIGNAL else Verdict.WRONG_CODE, Category(text))
        verdict, _, rest = text.partition(": ")
        if verdict == Verdict.INVALID_OUTPUT and (match := re.fullmatch(r"([\w-]+): (.*)", rest)):
            return SymptomClass(Verdict(verdict), None, match[1], match[2])
        return SymptomClass(Verdict(verdict), diagnostic=rest)

    @property
    def name(self) -> str:
        """As a list has it. Empty if there is a diagnostic to go by."""
        return self.category.value if self.category else _HANG if self.verdict is Verdict.HANG else ""

    @property
    def is_vague(self) -> bool:
        """Whether different bugs are likely to share it."""
        return bool(self.name or _SAYS_LITTLE.search(self.diagnostic))

    @property
    def names_its_cause(self) -> bool:
        return _NAMES_ITS_CAUSE.match(self.diagnostic) is not None

    @property
    def is_one_check(self) -> bool:
        """Whether it is one assertion in the compiler, and one that few bugs can trip."""
        return self.verdict is Verdict.CRASH and not self.is_vague and _A_CHECK.search(self.diagnostic) is not None


def is_failed_assertion(result: Result) -> bool:
    """Whether only a build with assertions makes the check that failed."""
    return result.verdict is Verdict.CRASH and _ASSERTED.search(result.detail) is not None


_UNASSEMBLED = SymptomClass(Verdict.INVALID_OUTPUT, Category.HARDWARE_ONLY)  # The assembler for a GPU fails on it.


@dataclass(frozen=True)
class Symptoms:
    """The ways in which one bug shows. What fails an assertion in one build may miscompile in another."""

    names: tuple[str, ...] = ()  # Of SYMPTOM_NAMES.
    says: tuple[str, ...] = ()  # Parts of a diagnostic.
    message: str = ""  # In format 1, a regular expression for `verdict: signature`.

    @staticmethod
    def of(result: Result) -> Symptoms:
        own = SymptomClass.of(result)
        return Symptoms((own.name,)) if own.name else Symptoms(says=(own.diagnostic,))

    @property
    def needs_gpu(self) -> bool:
        """The output is right, so no emulator can show it."""
        return Category.HARDWARE_ONLY in self.names or self.message.endswith(HARDWARE_ONLY)

    @property
    def are_erratic(self) -> bool:
        return _ANY_CRASH in self.names

    def include(self, result: Result) -> bool:
        if not result.verdict.is_finding or self.needs_gpu != result.is_hardware_only:
            return False
        if self.message:
            return re.search(self.message, f"{result.verdict}: {result.signature}") is not None
        own = SymptomClass.of(result)
        if self.are_erratic and result.verdict is Verdict.CRASH:
            return True
        if own.name:
            return own.name in self.names
        diagnostic = result.symptom.diagnostic if result.symptom else ""
        return any(part in diagnostic or part in own.diagnostic for part in self.says)
