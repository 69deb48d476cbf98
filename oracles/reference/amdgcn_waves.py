"""The AMDGPU intrinsics in which the lanes of a wave take part together."""

from __future__ import annotations

import numpy as np

from oracles.reference.lanes import Array, Lanes, ones, pick, strict, wrap
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import width


def wave_size(state: State) -> int:
    """From gfx10 on, waves have 32 lanes unless a function asks for more."""
    codegen = state.case.codegen
    asks = any("+wavefrontsize64" in text for text in (*codegen.mattr, *state.frame.function.attributes))
    return 64 if asks or not codegen.arch.startswith("gfx1") else 32


def _wave(state: State) -> tuple[Array, Array]:
    """For each position in each lane's wave, the lane that is there, and whether it is running."""
    size = wave_size(state)
    offset = np.arange(size)[:, None] - state.threads % size
    exists = state.threads + offset < state.case.launch.block
    lanes = np.where(exists, state.lanes + offset, 0)
    return lanes, exists & state.mask[lanes]


def _note_if_split(state: State, instruction: Instruction, *uniform: Array) -> None:
    """Lanes may reconverge otherwise than here, and an operand that must be uniform is taken from any of them."""
    first = state.lanes - state.threads % wave_size(state)
    is_split = np.isin(first[~state.mask], first[state.running]).any()
    if is_split or any(state.among_running(one != one[first]) is not None for one in uniform):
        state.loose = instruction.callee


def _ballot(state: State, instruction: Instruction, vote: Lanes) -> Lanes:
    _note_if_split(state, instruction)
    lanes, running = _wave(state)
    votes = (running & (state.certain(vote, "a vote")[lanes] != 0)).astype(np.uint64)
    return Lanes(
        wrap(np.bitwise_or.reduce(votes << np.arange(len(lanes), dtype=np.uint64)[:, None]), width(instruction.type))
    )


def _count_below(first: int) -> Semantics:
    """Adds the number of set bits that stand for lower lanes, where bit 0 stands for lane `first`."""

    def semantics(state: State, instruction: Instruction, mask: Lanes, base: Lanes) -> Lanes:
        below = np.clip(state.threads % wave_size(state) - first, 0, 32).astype(np.uint64)
        counted = np.bitwise_count(mask.bits & (np.uint64(1) << below) - 1)
        return strict(wrap(base.bits + counted, 32), 32, (mask, base))

    return semantics


def _read_lane(state: State, instruction: Instruction, value: Lanes, which: Lanes | None = None) -> Lanes:
    if which is None:
        _note_if_split(state, instruction)
        return _from_lane(state, instruction, value, _wave(state)[1].argmax(axis=0))
    _note_if_split(state, instruction, state.certain(which, "a lane"))
    return _from_lane(state, instruction, value, which.bits)


def _from_lane(state: State, instruction: Instruction, value: Lanes, positions: Array) -> Lanes:
    """What each lane reads at a position of its wave. That of a lane that is not running is left open."""
    lanes, running = _wave(state)
    at = (positions % len(lanes)).astype(np.intp)
    moved = value.map(lambda part: part[..., lanes[at, state.lanes]])
    return moved.blurred(~running[at, state.lanes], ones(width(instruction.type)))


def _permute(state: State, instruction: Instruction, address: Lanes, value: Lanes) -> Lanes:
    """ds_bpermute_b32. From gfx10 on, a wave of 64 lanes may do it in two halves."""
    source = (state.certain(address, "a lane") >> 2).astype(np.int64)
    in_halves = state.case.codegen.arch.startswith("gfx1") and wave_size(state) == 64
    crosses = in_halves & ((source ^ state.threads) & 32 != 0)
    return _from_lane(state, instruction, value, source).blurred(crosses, ones(32))


def _swizzle(state: State, instruction: Instruction, value: Lanes, pattern: Lanes) -> Lanes:
    """ds_swizzle_b32: within fours by a table, or within 32 lanes by masks for and, or and xor."""
    bits, own = int(state.certain(pattern, "a pattern")[state.running[0]]) & 0xFFFF, state.threads
    if bits >> 8 == 0x80:
        return _from_lane(state, instruction, value, own & ~3 | bits >> 2 * (own & 3) & 3)
    if bits >> 15:
        raise Indeterminate(f"this mode of {instruction.callee} is not modelled")
    return _from_lane(state, instruction, value, own & ~31 | ((own & bits | bits >> 5) ^ bits >> 10) & 31)


def _write_lane(state: State, instruction: Instruction, value: Lanes, which: Lanes, old: Lanes) -> Lanes:
    size = wave_size(state)
    return pick(state.certain(which, "a lane") % size == state.threads % size, value, old)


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
    _note_if_split(state, instruction)
    control, rows, banks, gives_zero = (int(one.bits[0]) for one in options)
    own, (lanes, running) = state.threads % wave_size(state), _wave(state)
    place = _row_source(control, own)
    source = own - own % 16 + place % 16
    moved = value.map(lambda part: part[..., lanes[source, state.lanes]])
    has_source = (place >= 0) & (place < 16) & running[source, state.lanes]
    result = pick(has_source, moved, old.map(np.zeros_like) if gives_zero else old)
    return pick((rows >> own // 16) & (banks >> own % 16 // 4) & 1 == 1, result, old)


def _reduction(combine: np.ufunc, is_signed: bool = False) -> Semantics:
    def semantics(state: State, instruction: Instruction, value: Lanes, strategy: Lanes) -> Lanes:
        _note_if_split(state, instruction)
        bits, (lanes, running) = width(instruction.type), _wave(state)
        bias = np.uint64(is_signed << bits - 1)
        numbers = (state.certain(value, "an operand of a reduction") ^ bias)[lanes]
        totals = [combine.reduce(row[on]) if on.any() else 0 for row, on in zip(numbers.T, running.T, strict=True)]
        return Lanes(wrap(np.array(totals, np.uint64) ^ bias, bits))

    return semantics


_REDUCTIONS = {
    **{name: _reduction(getattr(np, f"bitwise_{name}")) for name in ("and", "or", "xor")},
    **{f"u{name}": _reduction(getattr(np, f"{name}imum")) for name in ("min", "max")},
    **{name: _reduction(getattr(np, f"{name}imum"), is_signed=True) for name in ("min", "max")},
    "add": _reduction(np.add),
}
ON_NUMBERS: dict[str, Semantics] = {
    "ballot": _ballot,
    "mbcnt.lo": _count_below(0),
    "mbcnt.hi": _count_below(32),
    "update.dpp": _update_dpp,
    **{f"wave.reduce.{name}": semantics for name, semantics in _REDUCTIONS.items()},
}
ON_ADDRESSES: dict[str, Semantics] = {
    "readfirstlane": _read_lane,
    "readlane": _read_lane,
    "writelane": _write_lane,
    "ds.bpermute": _permute,
    "ds.swizzle": _swizzle,
}
# Those that may set `State.loose`.
ONE_OF_SEVERAL = tuple(
    f"llvm.amdgcn.{name}" for name in ("ballot", "readfirstlane", "readlane", "update.dpp", "wave.reduce")
)
