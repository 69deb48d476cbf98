"""Fixed-point products and quotients, after the LangRef. An inexact one may be rounded either way."""

from __future__ import annotations

import numpy as np

from oracles.reference.integers import limits_of
from oracles.reference.lanes import Lanes, either, signed, strict, unsigned, wrap
from oracles.reference.state import Semantics, State
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import width


def _fixed(sign: str, op: str, saturates: bool) -> Semantics:
    def semantics(state: State, instruction: Instruction, a: Lanes, b: Lanes, scale: Lanes) -> Lanes:
        bits, unit = width(instruction.type), 1 << int(scale.bits[0])
        if op == "div":
            state.require(state.certain(b, "a divisor") == 0, "divides by zero")
        if not saturates:
            for operand in (a, b):
                state.certain(operand, "a fixed-point operand that may overflow")
        x, y = ((signed if sign == "s" else unsigned)(one.bits, bits).astype(object) for one in (a, b))
        dividend, divisor = (x * y, unit) if op == "mul" else (x * unit, np.where(y == 0, 1, y))
        down, up, (low, high) = dividend // divisor, -(-dividend // divisor), limits_of(sign, bits)
        if not saturates:
            state.require((down < low) | (up > high), "has a fixed-point result that does not fit")
        down, up = (wrap(np.minimum(np.maximum(one, low), high), bits) for one in (down, up))
        result = strict(down, bits, (a, b))
        return Lanes(result.bits, either(result.unknown, down ^ up if (down != up).any() else None), result.poison)

    return semantics


INTRINSICS: dict[str, Semantics] = {
    f"llvm.{sign}{op}.fix{'.sat' * saturates}": _fixed(sign, op, saturates)
    for sign in "us"
    for op in ("mul", "div")
    for saturates in (False, True)
}
