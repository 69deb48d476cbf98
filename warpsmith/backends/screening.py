"""Validates a campaign's many texts with as little of ptxas's time as will do."""

from __future__ import annotations

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence

from warpsmith.backends.process import Exit
from warpsmith.backends.ptxas import Ptxas

_FORM = re.compile(r"(?m)^[ \t]*(?:@\S+\s+)?(\.?[a-z][\w.:]*)\s")  # Or a directive, such as a launch bound.
# Complaints that an instruction's surroundings and registers have no part in.
_OF_THE_FORM = re.compile(
    r"Unexpected instruction types|(Illegal|Unknown) modifier|(Feature|Modifier) '(\.|\w+ with \.)"
)
_SAMPLED = 16
_REJECTED = 255


class Screening:
    """ptxas assembles a sample, and each text with a new form. It only checks the others, in a tenth of the time.

    A text with no new form is rejected without ptxas if it has a form that ptxas has rejected for the same target.
    """

    def __init__(self, ptxas: Ptxas) -> None:
        self._ptxas = ptxas
        self._met: set[str] = set()
        self._complaints: dict[str, dict[str, str]] = defaultdict(dict)  # By the header, and by the shape.

    def validate(self, texts: Sequence[str], arch: str) -> list[Exit]:
        endings: dict[int, Exit] = {}
        tiers: dict[str, list[int]] = defaultdict(list)
        for at, text in enumerate(texts):
            new = set(_FORM.findall(text)) - self._met
            self._met |= new
            if not new and (errors := self._remembered(text)):
                endings[at] = Exit(_REJECTED, errors=errors)
            elif new or zlib.crc32(text.encode()) % _SAMPLED == 0:
                tiers[arch].append(at)
            else:
                tiers[arch.replace("sm_", "compute_")].append(at)  # For a virtual architecture, it makes no code.
        for tier, indices in tiers.items():
            for at, ended in zip(indices, self._ptxas.validate([texts[at] for at in indices], tier), strict=True):
                endings[at] = ended
                self._remember(texts[at], ended)
        return [endings[at] for at in range(len(texts))]

    def _remember(self, text: str, ended: Exit) -> None:
        first_of_each_line = dict(reversed(re.findall(r", line (\d+); error\s*: (.*)", ended.errors)))
        for number, line in enumerate(text.splitlines(), 1) if first_of_each_line else ():
            if _OF_THE_FORM.match(complaint := first_of_each_line.get(str(number), "")) and (shape := _shape(line)):
                self._complaints[_header(text)][shape] = complaint

    def _remembered(self, text: str) -> str:
        """In ptxas's own words."""
        complaints = self._complaints[_header(text)]
        shapes = enumerate(map(_shape, text.splitlines()), 1) if complaints else ()
        rejected = ((number, complaints[shape]) for number, shape in shapes if shape in complaints)
        return "".join(f"ptxas 0.ptx, line {number}; error   : {complaint}\n" for number, complaint in rejected)


def would_find(errors: str) -> bool:
    """Whether the first tier makes this complaint. One that has no line comes from making code."""
    return ", line " in errors


def _header(text: str) -> str:
    return " ".join(re.findall(r"(?m)^\.(?:version|target) .*", text))


def _shape(line: str) -> str:
    """The form and the number of operands, if the line is one whole instruction."""
    form = _FORM.match(line)
    return f"{form[1]} {line.count(',')}" if form and line.count(";") == 1 and form[1][0] != "." else ""
