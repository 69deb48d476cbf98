"""The latitude that fast-math flags and `!fpmath` leave in operations that are otherwise exact, beyond fusing."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from oracles.reference import floats, fusion, intervals
from oracles.reference.approximations import is_moderate, ulp
from oracles.reference.floats import has_flag
from oracles.reference.lanes import Array, Lanes, ones
from oracles.reference.state import Semantics, State
from warpsmith.ir.model import Instruction, Value
from warpsmith.ir.types import FloatType, scalar

# The LangRef bounds none of these flags. A rewritten operation gets this many ulps of its largest term, and
# an approximated one at least the relative error of hardware that works from the upper word of a double.
_REWRITTEN_ULPS = 4
_APPROXIMATED = 2.0**-16


def _stated_ulps(state: State, instruction: Instruction) -> float:
    for text in instruction.metadata:
        name, _, node = text.partition(" ")
        if name == "!fpmath" and (match := re.search(r"float ([-+.\w]+)", state.metadata.get(node, node))):
            digits = match[1].removeprefix("0x")
            return float(digits) if digits == match[1] else float(struct.unpack(">d", int(digits, 16).to_bytes(8))[0])
    return 0.0


def _allowed_ulps(state: State, instruction: Instruction, type_: FloatType) -> float:
    is_quotient = instruction.op in ("fdiv", "frem")
    allowed = _stated_ulps(state, instruction)
    if has_flag(instruction, "reassoc") or (has_flag(instruction, "arcp") and (is_quotient or instruction.callee)):
        allowed = max(allowed, _REWRITTEN_ULPS)
    if has_flag(instruction, "afn") and instruction.op not in ("fadd", "fsub", "fmul"):
        is_estimated = is_quotient or instruction.callee.startswith("llvm.sqrt.")
        allowed = max(allowed, _REWRITTEN_ULPS, _APPROXIMATED * 2**type_.fraction if is_estimated else 0)
    return allowed


def _relaxed(semantics: Semantics, terms: Callable[..., Array] | None = None) -> Semantics:
    """`terms` gives, from the operands' sizes, the size that the error is relative to, if that is not the result's."""

    def relaxed(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        result: Lanes = semantics(state, instruction, *values)
        if not (instruction.flags or instruction.metadata):
            return result
        type_ = floats.format_of(instruction.type)
        if not (allowed := _allowed_ulps(state, instruction, type_)):
            return result
        types = [floats.format_of(operand.type) for operand in instruction.operands[-len(values) :]]
        sizes, own = list(map(intervals.size, values, types)), intervals.size(result, type_)
        scale = terms(*sizes) if terms else own
        # Another order could overflow or underflow near the ends of the range.
        is_safe = np.all([is_moderate(size, type_) for size in (*sizes, own, scale)], axis=0) & state.target.is_exact
        if has_flag(instruction, "reassoc") and type_.bits > 16:  # So that no product of three leaves the range.
            is_safe &= np.all([abs(np.frexp(size)[1]) <= type_.bias // 4 for size in sizes], axis=0)
        if not terms:
            is_safe &= (own != 0) | np.any([size == 0 for size in sizes], axis=0)
        result = intervals.widened(result, type_, is_safe, np.where(scale == 0, 0, allowed * ulp(type_, scale)))
        result = result.blurred(~is_safe, ones(type_.bits))
        return floats.with_fast_math(state, instruction, result) if instruction.flags else result

    return relaxed


def _unrounded(state: State, instruction: Instruction, operand: Value, value: Lanes) -> Lanes:
    """A 16-bit operation is done in float, and so extends its operands too."""
    type_, is_contracted = (
        scalar(operand.type),
        (state.frame.function.name, getattr(operand, "name", "")) in state.contracted,
    )
    if not (is_contracted and isinstance(type_, FloatType) and (type_.bits == 16 or instruction.op == "fpext")):
        return value
    return intervals.widened(value, type_, np.ones(value.bits.shape, bool), ulp(type_, intervals.size(value, type_)))


def _contracting(semantics: Semantics) -> Semantics:
    """With these three flags, an extension may undo the rounding of a result that has `contract`."""

    def contracting(state: State, instruction: Instruction, *values: Lanes) -> Any:
        if instruction.flags and all(has_flag(instruction, flag) for flag in ("contract", "nnan", "ninf")):
            pairs = zip(instruction.operands[-len(values) :], values, strict=True)
            values = tuple(_unrounded(state, instruction, *pair) for pair in pairs)
        return semantics(state, instruction, *values)

    return contracting


_INSTRUCTIONS, _INTRINSICS = (
    {name: _contracting(semantics) for name, semantics in table.items()}
    for table in (floats.INSTRUCTIONS | fusion.INSTRUCTIONS, floats.INTRINSICS | fusion.INTRINSICS)
)
INSTRUCTIONS: dict[str, Semantics] = _INSTRUCTIONS | {
    **{op: _relaxed(_INSTRUCTIONS[op], np.add) for op in ("fadd", "fsub")},
    **{op: _relaxed(_INSTRUCTIONS[op]) for op in ("fmul", "fdiv", "fptrunc")},
    "frem": _relaxed(_INSTRUCTIONS["frem"], lambda x, y: x * np.nan),  # An error in the quotient can change it wholly.
}
INTRINSICS: dict[str, Semantics] = _INTRINSICS | {
    **{name: _relaxed(_INTRINSICS[name], lambda x, y, z: x * y + z) for name in ("llvm.fma", "llvm.fmuladd")},
    "llvm.sqrt": _relaxed(_INTRINSICS["llvm.sqrt"]),
}
