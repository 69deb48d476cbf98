"""Which lanes make up a wave, and the operations across them that AMDGPU and shaders have alike."""

from __future__ import annotations

import numpy as np

from oracles.reference.lanes import Array, Lanes, ones, wrap
from oracles.reference.state import Semantics, State
from oracles.reference.stops import UnmodelledIntrinsic
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import IntType, scalar, width

_SHADER_WAVE = 32  # A device may choose any power of two from 4 on. This is one right choice.


def default_wave_size(arch: str) -> int:
    """From gfx10 on, waves have 32 lanes unless a function asks for more."""
    return 32 if arch.startswith("gfx1") else 64


def wave_size(state: State) -> int:
    if state.target.is_shader:
        return _SHADER_WAVE
    codegen = state.case.codegen
    asks = any("+wavefrontsize64" in text for text in (*codegen.mattr, *state.frame.function.attributes))
    return 64 if asks else default_wave_size(codegen.arch)


def lanes_of_wave(state: State) -> tuple[Array, Array]:
    """For each position in each lane's wave, the lane that is there, and whether it is running."""
    size = wave_size(state)
    offset = np.arange(size)[:, None] - state.threads % size
    exists = state.threads + offset < state.case.launch.block
    lanes = np.where(exists, state.lanes + offset, 0)
    return lanes, exists & state.mask[lanes]


def varies_in_a_wave(state: State, *numbers: Array) -> bool:
    """Whether a running lane has another of these than the first lane of its wave."""
    first = state.lanes - state.threads % wave_size(state)
    return any(state.among_running(one != one[first]) is not None for one in numbers)


def note_if_split(state: State, instruction: Instruction, *uniform: Array) -> None:
    """Lanes may reconverge otherwise than here, and an operand that must be uniform is taken from any of them."""
    first = state.lanes - state.threads % wave_size(state)
    is_split = np.isin(first[~state.mask], first[state.running]).any()
    if is_split or varies_in_a_wave(state, *uniform):
        state.loose = instruction.callee


def ballot(state: State, instruction: Instruction, vote: Lanes, bits: int = 0) -> Lanes:
    note_if_split(state, instruction)
    lanes, running = lanes_of_wave(state)
    votes = (running & (state.certain(vote, "a vote")[lanes] != 0)).astype(np.uint64)
    return Lanes(
        wrap(
            np.bitwise_or.reduce(votes << np.arange(len(lanes), dtype=np.uint64)[:, None]),
            bits or width(instruction.type),
        )
    )


def read_lane(state: State, instruction: Instruction, value: Lanes, which: Lanes | None = None) -> Lanes:
    if which is None:
        note_if_split(state, instruction)
        return from_lane(state, instruction, value, lanes_of_wave(state)[1].argmax(axis=0))
    note_if_split(state, instruction, state.certain(which, "a lane"))
    return from_lane(state, instruction, value, which.bits)


def from_lane(state: State, instruction: Instruction, value: Lanes, positions: Array) -> Lanes:
    """What each lane reads at a position of its wave. That of a lane that is not running is left open."""
    lanes, running = lanes_of_wave(state)
    at = (positions % len(lanes)).astype(np.intp)
    moved = value.map(lambda part: part[..., lanes[at, state.lanes]])
    return moved.blurred(~running[at, state.lanes], ones(width(instruction.type)))


def reduction(combine: np.ufunc, is_signed: bool = False) -> Semantics:
    def semantics(state: State, instruction: Instruction, value: Lanes, *_: Lanes) -> Lanes:
        if not isinstance(scalar(instruction.type), IntType):
            raise UnmodelledIntrinsic(f"{instruction.callee} is not modelled")
        note_if_split(state, instruction)
        bits, (lanes, running) = width(instruction.type), lanes_of_wave(state)
        bias = np.uint64(is_signed << bits - 1)
        terms = (state.certain(value, "an operand of a reduction") ^ bias)[..., lanes]
        neutral = np.uint64(ones(64) if combine in (np.minimum, np.bitwise_and) else 0)
        return Lanes(wrap(combine.reduce(np.where(running, terms, neutral), axis=-2) ^ bias, bits))

    return semantics


EXTREMES = {
    f"{sign}{name}": reduction(combine, is_signed=not sign)
    for sign in ("", "u")
    for name, combine in (("min", np.minimum), ("max", np.maximum))
}
