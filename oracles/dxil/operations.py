"""DXIL's operations for compute shaders, by opcode, from the DXIL specification. Each expands to plain IR.

Approximate operations give their nominal results, and subnormal floats are kept: a device may do either.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from oracles.dxil import buffers
from oracles.dxil.expansion import Expansion, NotModelled, word
from oracles.dxil.program import ANNOTATE_HANDLE, CREATE_HANDLE, CREATE_HANDLE_FROM_BINDING, number
from warpsmith.ir.model import Constant, Value
from warpsmith.ir.types import DOUBLE, FLOAT, HALF, I1, I8, I16, I32, I64, VOID, FloatType, VectorType, width

Semantics = Callable[..., Value | None]  # From an Expansion, and the operands after the opcode.
_SINGLE, _FLOATS, _INTEGERS = ("f16", "f32"), ("f16", "f32", "f64"), ("i16", "i32", "i64")
_TEXELS = (*_SINGLE, "i16", "i32")
_SYNC_GROUP = 1  # In a barrier's mode.
_NAN, _INFINITE, _NORMAL, _FINITE = 0x3, 0x204, 0x108, 0x1F8  # As llvm.is.fpclass takes them.


class Operation(NamedTuple):
    name: str
    function: str  # After `dx.op.`. Operations of one signature share it.
    overloads: tuple[str, ...]
    semantics: Semantics | None = None
    since: int = 0  # The minor version of shader model 6.


def _as(intrinsic: str) -> Semantics:
    return lambda e, *operands: e.call(intrinsic, e.type, *operands)


def _real(type_: object, value: int) -> Constant:
    """0.0 or 1.0."""
    assert isinstance(type_, FloatType)
    return Constant(type_, value * type_.bias << type_.fraction)


def _saturate(e: Expansion, x: Value) -> Value:
    return e.call("minnum", x.type, e.call("maxnum", x.type, x, _real(x.type, 0)), _real(x.type, 1))


def _is_in(classes: int) -> Semantics:
    return lambda e, x: e.call("is.fpclass", I1, x, word(classes))


def _first_bit(count: str) -> Semantics:
    """How many zeros come before the first one, or -1."""

    def semantics(e: Expansion, x: Value) -> Value:
        zeros = e.resized(e.call(count, x.type, x, Constant(I1, 0)), I32)
        return e.emit("select", I32, e.emit("icmp", I1, x, Constant(x.type, 0), predicate="eq"), word(-1), zeros)

    return semantics


def _first_signed_bit(e: Expansion, x: Value) -> Value | None:
    return _first_bit("ctlz")(e, e.binary("xor", x, e.binary("ashr", x, width(x.type) - 1)))


def _multiply_add(e: Expansion, a: Value, b: Value, c: Value) -> Value:
    return e.binary("add", e.binary("mul", a, b), c)


def _dot(e: Expansion, *parts: Value) -> Value:
    (a, b), *others = zip(parts[: len(parts) // 2], parts[len(parts) // 2 :], strict=True)
    return reduce(lambda total, pair: e.call("fmuladd", a.type, *pair, total), others, e.binary("fmul", a, b))


def _dot_of_bytes(extension: str) -> Semantics:
    def semantics(e: Expansion, total: Value, a: Value, b: Value) -> Value:
        for shift in range(0, 32, 8):
            x, y = (e.resized(e.resized(e.binary("lshr", one, shift), I8), I32, extension) for one in (a, b))
            total = _multiply_add(e, x, y, total)
        return total

    return semantics


def _make_double(e: Expansion, low: Value, high: Value) -> Value:
    return e.emit("bitcast", DOUBLE, e.binary("or", e.resized(low, I64), e.binary("shl", e.resized(high, I64), 32)))


def _split_double(e: Expansion, x: Value) -> Value:
    bits = e.emit("bitcast", I64, x)
    return e.struct([e.resized(bits, I32), e.resized(e.binary("lshr", bits, 32), I32)])


def _from_half(e: Expansion, bits: Value) -> Value:
    return e.emit("fpext", FLOAT, e.emit("bitcast", HALF, e.resized(bits, I16)))


def _barrier(e: Expansion, mode: Value) -> None:
    if not (number(mode) or 0) & _SYNC_GROUP:
        raise NotModelled("a barrier at which threads do not wait")
    e.call("dx.group.memory.barrier.with.group.sync", VOID)


def _ballot(e: Expansion, vote: Value) -> Value:
    words = e.call("dx.wave.ballot", VectorType(4, I32), vote)
    return e.struct([e.emit("extractelement", I32, words, word(at)) for at in range(4)])


def _across_wave(e: Expansion, x: Value, kind: Value, sign: Value) -> Value:
    if not (name := {0: "sum", 2: "min", 3: "max"}.get(number(kind) or 0)):
        raise NotModelled("a product across a wave")
    return e.call(f"dx.wave.reduce.{'u' if number(sign) else ''}{name}", e.type, x)


_UNARY = {
    **dict(enumerate(("Cos", "Sin", "Tan", "Acos", "Asin", "Atan"), 12)),
    18: "Cosh",
    19: "Sinh",
    20: "Tanh",
    21: "Exp2",
    23: "Log2",
    24: "Sqrt",
    **dict(enumerate(("RoundEven", "Floor", "Ceil", "Trunc"), 26)),
}
_CLASSES = {"IsNaN": _NAN, "IsInf": _INFINITE, "IsFinite": _FINITE, "IsNormal": _NORMAL}
OPERATIONS: dict[int, Operation] = {
    6: Operation("FAbs", "unary", _FLOATS, _as("fabs")),
    7: Operation("Saturate", "unary", _FLOATS, _saturate),
    **{at: Operation(name, "isSpecialFloat", _SINGLE, _is_in(_CLASSES[name])) for at, name in enumerate(_CLASSES, 8)},
    **{opcode: Operation(name, "unary", _SINGLE, _as(name.lower())) for opcode, name in _UNARY.items()},
    22: Operation("Frc", "unary", _SINGLE, lambda e, x: e.binary("fsub", x, e.call("floor", x.type, x))),
    25: Operation(
        "Rsqrt", "unary", _SINGLE, lambda e, x: e.binary("fdiv", _real(x.type, 1), e.call("sqrt", x.type, x))
    ),
    30: Operation("Bfrev", "unary", _INTEGERS, _as("bitreverse")),
    31: Operation("Countbits", "unaryBits", _INTEGERS, lambda e, x: e.resized(e.call("ctpop", x.type, x), I32)),
    32: Operation("FirstbitLo", "unaryBits", _INTEGERS, _first_bit("cttz")),
    33: Operation("FirstbitHi", "unaryBits", _INTEGERS, _first_bit("ctlz")),
    34: Operation("FirstbitSHi", "unaryBits", _INTEGERS, _first_signed_bit),
    35: Operation("FMax", "binary", _FLOATS, _as("maxnum")),
    36: Operation("FMin", "binary", _FLOATS, _as("minnum")),
    37: Operation("IMax", "binary", _INTEGERS, _as("smax")),
    38: Operation("IMin", "binary", _INTEGERS, _as("smin")),
    39: Operation("UMax", "binary", _INTEGERS, _as("umax")),
    40: Operation("UMin", "binary", _INTEGERS, _as("umin")),
    46: Operation("FMad", "tertiary", _FLOATS, _as("fmuladd")),
    47: Operation("Fma", "tertiary", ("f64",), _as("fma")),
    48: Operation("IMad", "tertiary", _INTEGERS, _multiply_add),
    49: Operation("UMad", "tertiary", _INTEGERS, _multiply_add),
    **{52 + count: Operation(f"Dot{count}", f"dot{count}", _SINGLE, _dot) for count in (2, 3, 4)},
    CREATE_HANDLE: Operation("CreateHandle", "createHandle", (), buffers.create_handle),
    59: Operation("CBufferLoadLegacy", "cbufferLoadLegacy", (*_FLOATS, *_INTEGERS), buffers.load_row),
    68: Operation("BufferLoad", "bufferLoad", _TEXELS, buffers.load),
    69: Operation("BufferStore", "bufferStore", _TEXELS, buffers.store),
    70: Operation("BufferUpdateCounter", "bufferUpdateCounter", ()),
    71: Operation("CheckAccessFullyMapped", "checkAccessFullyMapped", ("i32",), buffers.is_mapped),
    72: Operation("GetDimensions", "getDimensions", ()),
    80: Operation("Barrier", "barrier", (), _barrier),
    93: Operation("ThreadId", "threadId", ("i32",), _as("dx.thread.id")),
    94: Operation("GroupId", "groupId", ("i32",), _as("dx.group.id")),
    95: Operation("ThreadIdInGroup", "threadIdInGroup", ("i32",), _as("dx.thread.id.in.group")),
    96: Operation(
        "FlattenedThreadIdInGroup", "flattenedThreadIdInGroup", ("i32",), _as("dx.flattened.thread.id.in.group")
    ),
    101: Operation("MakeDouble", "makeDouble", ("f64",), _make_double),
    102: Operation("SplitDouble", "splitDouble", ("f64",), _split_double),
    110: Operation("WaveIsFirstLane", "waveIsFirstLane", (), _as("dx.wave.is.first.lane")),
    111: Operation("WaveGetLaneIndex", "waveGetLaneIndex", (), _as("dx.wave.getlaneindex")),
    112: Operation("WaveGetLaneCount", "waveGetLaneCount", ()),
    113: Operation("WaveAnyTrue", "waveAnyTrue", (), _as("dx.wave.any")),
    114: Operation("WaveAllTrue", "waveAllTrue", (), _as("dx.wave.all")),
    116: Operation("WaveActiveBallot", "waveActiveBallot", (), _ballot),
    117: Operation("WaveReadLaneAt", "waveReadLaneAt", (*_FLOATS, "i1", *_INTEGERS), _as("dx.wave.readlane")),
    118: Operation("WaveReadLaneFirst", "waveReadLaneFirst", (*_FLOATS, "i1", *_INTEGERS)),
    119: Operation("WaveActiveOp", "waveActiveOp", (*_FLOATS, "i1", *_INTEGERS), _across_wave),
    131: Operation("LegacyF16ToF32", "legacyF16ToF32", (), _from_half),
    135: Operation("WaveAllBitCount", "waveAllOp", (), _as("dx.wave.active.countbits")),
    139: Operation("RawBufferLoad", "rawBufferLoad", (*_FLOATS, *_INTEGERS), buffers.load, since=2),
    140: Operation("RawBufferStore", "rawBufferStore", (*_FLOATS, *_INTEGERS), buffers.store, since=2),
    163: Operation("Dot4AddI8Packed", "dot4AddPacked", ("i32",), _dot_of_bytes("sext"), since=4),
    164: Operation("Dot4AddU8Packed", "dot4AddPacked", ("i32",), _dot_of_bytes("zext"), since=4),
    ANNOTATE_HANDLE: Operation("AnnotateHandle", "annotateHandle", (), buffers.create_handle, since=6),
    CREATE_HANDLE_FROM_BINDING: Operation(
        "CreateHandleFromBinding", "createHandleFromBinding", (), buffers.create_handle, since=6
    ),
}
