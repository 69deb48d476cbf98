"""DPP, which takes an instruction's first source from another lane."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oracles.amdgpu.decoding import Instruction
from oracles.amdgpu.wave import Wave
from oracles.emulation.ieee import Words
from oracles.emulation.stops import Unsupported

_NONE = -1


def _in_row(lane: Words, place: Words) -> Words:
    return np.where((place >= 0) & (place < 16), lane & ~15 | place, _NONE)


def _broadcast(lane: Words, last: int) -> Words:
    return (lane & (0x30 if last == 15 else 0x20)) - 1


# The lane that each lane reads, from the control's number.
_CONTROLS: dict[str, Callable[[Words, int], Words]] = {
    "row_shl": lambda lane, count: _in_row(lane, lane % 16 + count),
    "row_shr": lambda lane, count: _in_row(lane, lane % 16 - count),
    "row_ror": lambda lane, count: _in_row(lane, (lane - count) % 16),
    "row_share": lambda lane, place: _in_row(lane, lane & 0 | place),
    "row_newbcast": lambda lane, place: _in_row(lane, lane & 0 | place),
    "row_xmask": lambda lane, mask: lane ^ mask & 15,
    "row_bcast": _broadcast,
    "wave_shl": lambda lane, _: np.where(lane + 1 < len(lane), lane + 1, _NONE),
    "wave_shr": lambda lane, _: lane - 1,
    "wave_rol": lambda lane, _: (lane + 1) % len(lane),
    "wave_ror": lambda lane, _: (lane - 1) % len(lane),
}


def _sources(one: Instruction, lane: Words) -> Words:
    for name, group in (("quad_perm", 4), ("dpp8", 8)):
        if name in one.modifiers:
            places: Words = np.resize([place % group for place in one.numbers(name, group)], len(lane))
            places |= lane & -group
            return places
    for name, mask in (("row_mirror", 15), ("row_half_mirror", 7)):
        if one.flag(name):
            return lane ^ mask
    for name, control in _CONTROLS.items():
        if name in one.modifiers:
            return control(lane, one.number(name) % 32)
    raise Unsupported(f"{one.mnemonic} is not implemented with that control")


def dpp_of(one: Instruction) -> Callable[[Wave, Words], tuple[Words, Words]]:
    """From a source to what each lane gets of it, and the lanes that write their result."""
    lane, is_by_eights = np.arange(one.processor.lanes), "dpp8" in one.modifiers
    sources = _sources(one, lane)
    rows, banks = one.number("row_mask", 0xF) & 0xF, one.number("bank_mask", 0xF) & 0xF
    is_enabled = (rows >> lane // 16) & (banks >> lane // 4 % 4) & 1 != 0
    reads_zero = one.flag("bound_ctrl") or is_by_eights  # LLVM has printed the set bit as both 0 and 1.
    reads_inactive = bool(one.number("fi"))

    def move(wave: Wave, values: Words) -> tuple[Words, Words]:
        is_valid = (sources != _NONE) & (wave.active[sources] | reads_inactive)
        return np.where(is_valid, values[sources], 0), wave.active & is_enabled & (is_valid | reads_zero)

    return move
