"""HLSL's wave intrinsics, on DirectX and Vulkan alike. A wave is made of consecutive threads of a group."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oracles.reference import threads
from oracles.reference.lanes import Array, Lanes, wrap
from oracles.reference.state import Semantics, State
from oracles.reference.waves import EXTREMES, ballot, from_lane, lanes_of_wave, note_if_split, reduction, wave_size
from warpsmith.ir.model import Instruction


def _vote(decide: Callable[[Array, Array], Array]) -> Semantics:
    """`decide` gets how many lanes say yes, and how many are there."""

    def semantics(state: State, instruction: Instruction, vote: Lanes) -> Lanes:
        yes = np.bitwise_count(ballot(state, instruction, vote, 64).bits)
        return Lanes(wrap(decide(yes, lanes_of_wave(state)[1].sum(axis=0)), 32))

    return semantics


def _ballot(state: State, instruction: Instruction, vote: Lanes) -> Lanes:
    """Four words, for waves of up to 128 lanes."""
    first = ballot(state, instruction, vote, 32).bits
    return Lanes(np.stack([first, *[np.zeros_like(first)] * 3]))


def _is_first_lane(state: State, instruction: Instruction) -> Lanes:
    note_if_split(state, instruction)
    return Lanes(wrap(lanes_of_wave(state)[1].argmax(axis=0) == state.threads % wave_size(state), 1))


def _read_lane(state: State, instruction: Instruction, value: Lanes, which: Lanes) -> Lanes:
    note_if_split(state, instruction)
    state.require(state.certain(which, "a lane") >= wave_size(state), "reads a lane that its wave does not have")
    return from_lane(state, instruction, value, which.bits)


_ACROSS_LANES: dict[str, Semantics] = {
    **{f"reduce.{name}": semantics for name, semantics in EXTREMES.items()},
    **dict.fromkeys(("reduce.sum", "reduce.usum"), reduction(np.add)),
    "any": _vote(lambda yes, present: yes != 0),
    "all": _vote(lambda yes, present: yes == present),
    "active.countbits": _vote(lambda yes, present: yes),
    "ballot": _ballot,
    "is.first.lane": _is_first_lane,
    "readlane": _read_lane,
}
_own_lane = threads.register(lambda state: state.threads % wave_size(state))
INTRINSICS: dict[str, Semantics] = {
    **{
        f"llvm.{prefix}.wave.{name}": semantics for prefix in ("dx", "spv") for name, semantics in _ACROSS_LANES.items()
    },
    **dict.fromkeys(("llvm.dx.wave.getlaneindex", "llvm.spv.subgroup.local.invocation.id"), _own_lane),
}
ONE_OF_SEVERAL = ("llvm.dx.wave.", "llvm.spv.wave.")  # Those that may set `State.loose`.
