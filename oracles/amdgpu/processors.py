"""The processors that are emulated, and how they differ."""

from __future__ import annotations

import re
from typing import NamedTuple

_GENERATIONS = {9: "gfx90a|gfx94[0-2]|gfx950", 11: "gfx110[0-3]|gfx115[0-3]", 12: "gfx120[01]"}


def generation_of(name: str) -> int | None:
    """None if it is not emulated."""
    return next((number for number, names in _GENERATIONS.items() if re.fullmatch(names, name)), None)


class Processor(NamedTuple):
    name: str
    generation: int  # 9 is CDNA 2 to 4, 11 is RDNA 3, and 12 is RDNA 4.
    lanes: int  # In a wave.

    @property
    def sets_up_scratch(self) -> bool:
        """Whether the kernel must add its wave's offset to the addresses of scratch. Later ones have it done."""
        return self.name == "gfx90a"
