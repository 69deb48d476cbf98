"""The names of registers, and sets of them as the bits of an integer."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

VCC, TTMP, M0, NULL, EXEC, FLAT_SCRATCH, SGPRS = 106, 108, 124, 125, 126, 128, 130
AGPR, VGPRS = 256, 512  # The accumulation registers are kept after the others.
LOW, HIGH, BOTH = 1, 2, 3  # The halves of a VGPR.
INDEXED = 1 << SGPRS + 2 * VGPRS  # In the set of every vector instruction, which indexing may change.
_PAIRS = {"vcc": VCC, "exec": EXEC, "flat_scratch": FLAT_SCRATCH}
_FILES = {"s": (False, 0, VCC), "ttmp": (False, TTMP, 16), "v": (True, 0, AGPR), "a": (True, AGPR, AGPR)}
_NUMBERED = re.compile(r"(s|v|a|ttmp)(?:(\d{1,3})(\.[lh])?|\[(\d{1,3}):(\d{1,3})\])")


class Registers(NamedTuple):
    """One register, or several in a row."""

    is_vector: bool
    first: int
    length: int = 1
    half: str = ""  # `.l` or `.h`, if its name has that.

    def bits(self, halves: int = BOTH) -> int:
        """An SGPR has one bit in a set, and a VGPR one for each half."""
        if not self.is_vector:
            return (1 << self.length) - 1 << self.first
        return (halves if self.length == 1 else (1 << 2 * self.length) - 1) << SGPRS + 2 * self.first

    def each(self) -> list[Registers]:
        return [Registers(self.is_vector, self.first + at) for at in range(self.length)]


_SPECIAL = {"m0": Registers(False, M0), "null": Registers(False, NULL)}
for _name, _first in _PAIRS.items():
    _SPECIAL[_name] = Registers(False, _first, 2)
    _SPECIAL[f"{_name}_lo"], _SPECIAL[f"{_name}_hi"] = _SPECIAL[_name].each()


@lru_cache(8192)
def registers_named(text: str) -> Registers | None:
    if not (match := _NUMBERED.fullmatch(text)):
        return _SPECIAL.get(text)
    is_vector, base, size = _FILES[match[1]]
    first, last = int(match[2] or match[4]), int(match[2] or match[5])
    return Registers(is_vector, base + first, last - first + 1, match[3] or "") if first <= last < size else None


def name_of(register: Registers) -> str:
    """Of a single one."""
    for prefix, (is_vector, base, size) in _FILES.items():
        if is_vector == register.is_vector and base <= register.first < base + size:
            return f"{prefix}{register.first - base}"
    return next(name for name, special in _SPECIAL.items() if special == register)


def first_in(bits: int) -> Registers:
    at = (bits & -bits).bit_length() - 1
    return Registers(False, at) if at < SGPRS else Registers(True, (at - SGPRS) // 2)
