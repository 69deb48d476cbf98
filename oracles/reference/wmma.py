"""`wmma`, whose matrices lie in a warp's registers in a way that the PTX ISA leaves open (9.7.14.4).

So a register of a fragment is unknown. Its bits are only a random name, and a fragment that is anything but those
registers, each in its place and its thread, or one constant, is an unknown matrix.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oracles.reference import access, cells, inline, softfloat
from oracles.reference.access_log import READ, WRITE
from oracles.reference.lanes import Array, Datum, Lanes, ones, signed, wrap
from oracles.reference.memory import SPACE_BITS
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate
from oracles.reference.threads import WARP
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import (
    BFLOAT,
    DOUBLE,
    FLOAT,
    HALF,
    Type,
    integer,
    is_aggregate,
    length,
    members,
    space_of,
    width,
)

_FORMATS = {"f16": HALF, "bf16": BFLOAT, "tf32": FLOAT, "f32": FLOAT, "f64": DOUBLE}
_BITS = {"s8": 8, "u8": 8, "s32": 32} | {name: type_.bits for name, type_ in _FORMATS.items()}
_NAME = re.compile(r"llvm\.nvvm\.wmma\.m(\d+)n(\d+)k(\d+)\.(load\.[abc]|store\.d|mma\.\w+)\.(row|col)\.(.*)")
_MOVES = {"load", "freeze", "bitcast", "trunc", "zext", "extractvalue", "insertvalue", "shufflevector"}
_CHOSEN_BY = {
    "select": 0,
    "shl": 1,
    "lshr": 1,
    "extractelement": 1,
    "insertelement": 2,
}  # Which operand says what moves.
_WHOLE = np.array([ones(bits) for bits in (16, 32, 64)], np.uint64)
_REGISTERS = 8  # The most in a fragment.
_MOST_FRAGMENTS = 4096
_NAME_BITS = 0x3F3F_3F3F_3F3F_3F3F  # With these alone, no part of a name is a NaN or an infinity.
_UNIT = 0.25  # Floats that are multiples of this are exact in every format, and so are their small sums.


class Matrix(NamedTuple):
    kind: str  # Its shape, its role and its type, with the layout if it is a factor.
    bits: Array  # By warp, row and column.
    is_unknown: Array


def _leaders(state: State) -> Array:
    """The first lane of each running warp, which must be whole and together."""
    return np.unique(access.whole_warps(state)[state.running])


def _extent(shape: Sequence[int], role: str) -> tuple[int, int]:
    m, n, k = shape
    return {"a": (m, k), "b": (k, n)}.get(role, (m, n))


def _kind(shape: Sequence[int], role: str, layout: str, type_: str) -> str:
    return f"{shape} {role + layout if role in 'ab' else ''} {type_}"


def _as_fragment(state: State, type_: Type, matrix: Matrix) -> Datum:
    """Each warp's matrix is kept under its first lane."""
    if len(state.fragments) == _MOST_FRAGMENTS:
        raise Indeterminate("it makes more fragments than are modelled")
    random = np.random.default_rng(len(state.fragments))

    def register(part: Type) -> Lanes:
        shape, bits = (length(part), state.count) if length(part) > 1 else (state.count,), ones(width(part))
        return Lanes(random.integers(1 << 64, size=shape, dtype=np.uint64) & np.uint64(bits & _NAME_BITS)).blurred(
            np.array(True), bits
        )

    registers = tuple(map(register, members(type_) if is_aggregate(type_) else [type_]))
    state.fragments.append((matrix, _leaders(state), np.stack([one.bits for one in registers])))
    return registers if is_aggregate(type_) else registers[0]


def _is_wholly_unknown(register: Lanes, state: State) -> bool:
    if register.unknown is None or register.poison is not None:
        return False
    return bool(np.isin(register.unknown[..., state.running], _WHOLE).all())


def _only_moves(instruction: Instruction, operands: Sequence[Datum]) -> bool:
    """Whether it takes its result's bits from its operands, by a choice that does not depend on an unknown value."""
    if instruction.op == "call":
        is_own = not instruction.callee.startswith("llvm.") and not inline.assembly_of(instruction)
        return is_own or ".wmma." in instruction.callee
    vague = [one.unknown if isinstance(one, Lanes) else None for one in operands]
    if instruction.op in ("and", "or"):
        return vague[0] is None or vague[1] is None or not (vague[0] & vague[1]).any()
    if instruction.op in _CHOSEN_BY:
        return (chooser := vague[_CHOSEN_BY[instruction.op]]) is None or not chooser.any()
    return instruction.op in _MOVES


def unnamed(instruction: Instruction, operands: Sequence[Datum], result: Datum) -> Datum:
    """Arithmetic may happen to give a register's name back, as a minimum does, without giving its value."""
    if _only_moves(instruction, operands):
        return result
    if not isinstance(result, Lanes):
        return tuple(unnamed(instruction, operands, member) for member in result)
    if result.unknown is None or result.spread is not None:  # With a spread, its bits are the start of an interval.
        return result
    return Lanes(result.bits & ~result.unknown, result.unknown, result.poison, result.origin)


def _matrix(state: State, registers: Sequence[Lanes], kind: str, extent: tuple[int, int], bits: int) -> Matrix:
    leaders = _leaders(state)
    held = np.stack([one.bits[..., state.running] for one in registers])
    if all(_is_wholly_unknown(one, state) for one in registers):
        for matrix, holders, names in reversed(state.fragments):
            is_named = matrix.kind == kind and np.array_equal(names[..., state.running], held)
            if is_named and np.isin(leaders, holders).all():
                rows = np.searchsorted(holders, leaders)
                return Matrix(kind, matrix.bits[rows], matrix.is_unknown[rows])
    first, shape = int(held.flat[0]), (len(leaders), *extent)
    is_filled = all(one.is_plain for one in registers) and (held == first).all() and (not first or bits >= 32)
    return Matrix(kind, np.full(shape, first, np.uint64), np.full(shape, not is_filled))


def _transfer(state: State, instruction: Instruction, pointer: Lanes, *rest: Lanes) -> Datum | None:
    """Thread t of a warp reaches the elements t, t + 32 and so on."""
    match = _NAME.fullmatch(instruction.callee)
    assert match
    shape, (op, role), layout = tuple(map(int, match.groups()[:3])), match[4].split("."), match[5]
    words, leaders, (rows, columns) = match[6].split("."), _leaders(state), _extent(shape, role)
    has_stride, type_ = words[0] == "stride", words[words[0] == "stride"]
    size, leading = _BITS[type_] // 8, columns if layout == "row" else rows
    stride = state.certain(rest[-1], "a stride").astype(np.int64) if has_stride else np.full(state.count, leading)
    for uniform in (pointer.bits, stride, *([] if pointer.origin is None else [pointer.origin])):
        access.require_uniform(state, uniform, "gives wmma another address or stride than the rest of its warp")
    is_unaligned = (stride * size % 16 != 0) & (stride != leading)
    state.require((stride < leading) | is_unaligned, "gives wmma a stride that is too short or not aligned")
    space, kind = space_of(instruction.operands[1].type), _kind(shape, role, layout, type_)
    state.memory.locate(pointer, state.mask, size, 32, space, op == "store")
    if pointer.origin is not None:
        homes = state.memory.space[pointer.origin >> SPACE_BITS]
        state.require(homes == state.target.local_space, "gives wmma an address in local memory")
    stored = _matrix(state, rest[: len(rest) - has_stride], kind, (rows, columns), 8 * size) if op == "store" else None
    bits, is_unknown = (np.zeros((len(leaders), rows * columns), one) for one in (np.uint64, bool))
    for start in range(0, rows * columns, WARP):
        row, column = np.divmod(start + state.threads % WARP, columns)
        offset = (row * stride + column if layout == "row" else column * stride + row) * size
        address = Lanes(pointer.bits + offset.astype(np.uint64), origin=pointer.origin)
        part = np.s_[:, start : start + WARP]
        if stored:
            value, vague = (np.zeros(state.count, one) for one in (np.uint64, bool))
            value[state.running], vague[state.running] = (
                one.reshape(len(leaders), -1)[part].ravel() for one in stored[1:]
            )
            encoded = cells.encode(
                Lanes(value).blurred(vague, ones(8 * size)), integer(8 * size), state.layout, state.count
            )
            access.reach(state, instruction, address, space, size, size, WRITE, encoded)
        else:
            where = access.reach(state, instruction, address, space, size, size, READ)
            found = state.memory.cells[where[state.running]]
            bits[part] = ((found & 0xFF) << 8 * np.arange(size, dtype=np.uint64)).sum(axis=1).reshape(-1, WARP)
            is_unknown[part] = (found >> 8 != 0).any(axis=1).reshape(-1, WARP)
    loaded = Matrix(kind, bits.reshape(-1, rows, columns), is_unknown.reshape(-1, rows, columns))
    return None if stored else _as_fragment(state, instruction.type, loaded)


def _numbers(matrix: Matrix, type_: str) -> tuple[Array, Array]:
    """With the elements that are unknown, or that rounding could change."""
    if type_ not in _FORMATS:
        whole = signed(matrix.bits, _BITS[type_]) if type_[0] == "s" else matrix.bits
        return whole.astype(np.int64), matrix.is_unknown
    reals = softfloat.to_numbers(matrix.bits, _FORMATS[type_])
    is_tame = (abs(reals) <= 256) & (reals % _UNIT == 0) & ~matrix.is_unknown
    return np.where(is_tame, reals, 0), ~is_tame


def _multiply(state: State, instruction: Instruction, *registers: Lanes) -> Datum:
    """The order and the rounding of the additions are open, so a sum is known only if it is exact."""
    match = _NAME.fullmatch(instruction.callee)
    assert match
    shape, layouts = tuple(map(int, match.groups()[:3])), (match[4].partition(".")[2], match[5], "")
    named = [word for word in match[6].split(".") if word in _BITS]
    d = named[0] if len(named) > 1 else "s32" if named[0][0] in "su" else "f64" if named == ["f64"] else "f32"
    types = ("f16", "f16", named[1]) if len(named) > 1 else (named[0], named[0], d)
    operands, rest = [], list(registers)
    for role, layout, type_ in zip("abc", layouts, types, strict=True):
        extent, bits = _extent(shape, role), _BITS[type_]
        count = _REGISTERS if type_ == "f16" and role != "c" else extent[0] * extent[1] * bits // WARP // max(bits, 32)
        operands.append(_numbers(_matrix(state, rest[:count], _kind(shape, role, layout, type_), extent, bits), type_))
        del rest[:count]
    (a, vague_a), (b, vague_b), (c, vague_c) = operands
    total, vague = a @ b + c, vague_a.any(axis=2, keepdims=True) | vague_b.any(axis=1, keepdims=True) | vague_c
    if d == "s32":
        result = wrap(np.clip(total, -(1 << 31), (1 << 31) - 1) if "satfinite" in match[6] else total, 32)
    else:
        vague |= (total == 0) | (abs(a) @ abs(b) + abs(c) >= _UNIT**2 * 2.0 ** (_FORMATS[d].fraction + 1))
        result = softfloat.to_bits(total, _FORMATS[d])
    return _as_fragment(state, instruction.type, Matrix(_kind(shape, "d", "", d), result, vague))


def _table() -> dict[str, Semantics]:
    """By name without the types that are at its end. Those of less than a byte are left out."""
    table: dict[str, Semantics] = {}
    endings = ("", ".s8", ".u8", ".s32", ".tf32")
    for shape, layout in itertools.product(("m16n16k16", "m32n8k16", "m8n32k16", "m16n16k8", "m8n8k4"), ("row", "col")):
        for op, stride, end in itertools.product(("load.a", "load.b", "load.c", "store.d"), ("", ".stride"), endings):
            table[f"llvm.nvvm.wmma.{shape}.{op}.{layout}{stride}{end}"] = _transfer
        ends = (*endings, ".s8.satfinite", ".u8.satfinite", ".rn", ".rz", ".rm", ".rp")
        for other, end in itertools.product(("row", "col"), ends):
            table[f"llvm.nvvm.wmma.{shape}.mma.{layout}.{other}{end}"] = _multiply
    return table


INTRINSICS = _table()
