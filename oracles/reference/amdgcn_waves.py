"""The AMDGPU intrinsics in which the lanes of a wave take part together."""

from __future__ import annotations

import numpy as np

from oracles.reference.lanes import Array, Lanes, ones, pick, strict, wrap
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate, UnmodelledIntrinsic
from oracles.reference.waves import (
    EXTREMES,
    ballot,
    from_lane,
    lanes_of_wave,
    note_if_split,
    read_lane,
    reduction,
    varies_in_a_wave,
    wave_size,
)
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import width


def _count_below(first: int) -> Semantics:
    """Adds the number of set bits that stand for lower lanes, where bit 0 stands for lane `first`."""

    def semantics(state: State, instruction: Instruction, mask: Lanes, base: Lanes) -> Lanes:
        below = np.clip(state.threads % wave_size(state) - first, 0, 32).astype(np.uint64)
        counted = np.bitwise_count(mask.bits & (np.uint64(1) << below) - 1)
        return strict(wrap(base.bits + counted, 32), 32, (mask, base))

    return semantics


def _permute(state: State, instruction: Instruction, address: Lanes, value: Lanes) -> Lanes:
    """ds_bpermute_b32. From gfx10 on, a wave of 64 lanes may do it in two halves."""
    source = (state.certain(address, "a lane") >> 2).astype(np.int64)
    in_halves = state.case.codegen.arch.startswith("gfx1") and wave_size(state) == 64
    crosses = in_halves & ((source ^ state.threads) & 32 != 0)
    return from_lane(state, instruction, value, source).blurred(crosses, ones(32))


def _swizzle(state: State, instruction: Instruction, value: Lanes, pattern: Lanes) -> Lanes:
    """ds_swizzle_b32: within fours by a table, or within 32 lanes by masks for and, or and xor."""
    bits, own = int(state.certain(pattern, "a pattern")[state.running[0]]) & 0xFFFF, state.threads
    if bits >> 8 == 0x80:
        return from_lane(state, instruction, value, own & ~3 | bits >> 2 * (own & 3) & 3)
    if bits >> 15:
        raise UnmodelledIntrinsic(f"this mode of {instruction.callee} is not modelled")
    return from_lane(state, instruction, value, own & ~31 | ((own & bits | bits >> 5) ^ bits >> 10) & 31)


def _write_lane(state: State, instruction: Instruction, value: Lanes, which: Lanes, old: Lanes) -> Lanes:
    size, lane = wave_size(state), state.certain(which, "a lane")
    varies = varies_in_a_wave(state, lane, *np.atleast_2d(value.bits))
    written = pick(lane % size == state.threads % size, value, old)
    return written.blurred(np.array(varies), ones(width(instruction.type)))  # Both must be uniform.


def _row_source(control: int, own: Array) -> Array:
    """The place in its row of 16 that each lane reads, for the controls of DPP that every processor has."""
    place, count = own % 16, control % 16
    if control < 0x100:
        source: Array = place - place % 4 + (control >> 2 * (place % 4)) % 4
    elif count and control >> 4 in (0x10, 0x11, 0x12):
        source = (place + count, place - count, (place - count) % 16)[control >> 4 & 3]
    elif control in (0x140, 0x141):
        source = 15 - place if control == 0x140 else place // 8 * 8 + 7 - place % 8
    else:
        raise Indeterminate("this control of llvm.amdgcn.update.dpp is not modelled")
    return source


def _update_dpp(state: State, instruction: Instruction, old: Lanes, value: Lanes, *options: Lanes) -> Lanes:
    """A lane with no source keeps `old`, or with the last option gets zero. So does one that the masks leave out."""
    note_if_split(state, instruction)
    control, rows, banks, gives_zero = (int(one.bits[0]) for one in options)
    own, (lanes, running) = state.threads % wave_size(state), lanes_of_wave(state)
    place = _row_source(control, own)
    source = own - own % 16 + place % 16
    moved = value.map(lambda part: part[..., lanes[source, state.lanes]])
    has_source = (place >= 0) & (place < 16) & running[source, state.lanes]
    result = pick(has_source, moved, old.map(np.zeros_like) if gives_zero else old)
    return pick((rows >> own // 16) & (banks >> own % 16 // 4) & 1 == 1, result, old)


_REDUCTIONS = {
    **{name: reduction(getattr(np, f"bitwise_{name}")) for name in ("and", "or", "xor")},
    **EXTREMES,
    "add": reduction(np.add),
}
ON_NUMBERS: dict[str, Semantics] = {
    "ballot": ballot,
    "mbcnt.lo": _count_below(0),
    "mbcnt.hi": _count_below(32),
    "update.dpp": _update_dpp,
    **{f"wave.reduce.{name}": semantics for name, semantics in _REDUCTIONS.items()},
}
ON_ADDRESSES: dict[str, Semantics] = {
    "readfirstlane": read_lane,
    "readlane": read_lane,
    "writelane": _write_lane,
    "ds.bpermute": _permute,
    "ds.swizzle": _swizzle,
}
# Those that may set `State.loose`.
ONE_OF_SEVERAL = tuple(
    f"llvm.amdgcn.{name}" for name in ("ballot", "readfirstlane", "readlane", "update.dpp", "wave.reduce")
)
