"""Functions that a module only declares, and that a GPU's libraries define: libdevice, OCML and the runtime's."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from oracles import work_items
from oracles.reference import access, approximations, fast_math, floats, integers, nvvm, opencl, printing, softfloat
from oracles.reference.access_log import WRITE
from oracles.reference.approximations import FUNCTIONS, Subnormals, approximate, from_a_library, rough_error
from oracles.reference.integers import on_numbers
from oracles.reference.lanes import Array, Datum, Lanes, each, ones, strict, wrap
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate
from warpsmith.backends.targets import AMDGPU, NVPTX, sm_number
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import (
    DOUBLE,
    FLOAT,
    HALF,
    I32,
    VOID,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
    space_of,
)

# A signature has a letter for the result, then one for each parameter. In a family, `x` is the float of each member.
Row = tuple[str, str, Semantics]  # The name, the signature and the semantics.
_LETTERS: dict[Type, str] = {HALF: "h", FLOAT: "f", DOUBLE: "d", VectorType(2, HALF): "H"}
_LETTERS |= {IntType(16): "s", I32: "i", IntType(64): "l"}
_LLVM = {name.removeprefix("llvm."): one for name, one in (fast_math.INTRINSICS | integers.INTRINSICS).items()}
_NVVM = {name.removeprefix("llvm.nvvm."): one for name, one in nvvm.INTRINSICS.items()}
_MODES = {"rn": "rn", "rz": "rz", "rd": "rm", "ru": "rp"}
_IS_NAN, _IS_INFINITE, _IS_FINITE = map(floats.is_in, (floats.NAN, floats.INFINITE, floats.FINITE))


def _sign_bit(state: State, instruction: Instruction, value: Lanes) -> Lanes:
    shift = floats.format_of(instruction.operands[1].type).bits - 1
    return Lanes(value.bits >> shift, None if value.unknown is None else value.unknown >> shift, value.poison)


def _remainder(x: float, y: float) -> float:
    return math.remainder(x, y) if math.isfinite(x) and y else math.nan


def _exponent(x: Array) -> Array:
    return np.where(np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1, np.log2(abs(x)))


def _integer_exponent(state: State, instruction: Instruction, value: Lanes) -> Lanes:
    (a,) = floats.operands_of(state, instruction, [value])
    result = Lanes(wrap(np.frexp(a.numbers)[1] - 1, 32), None, a.poison)
    return result.blurred(a.opaque | ~np.isfinite(a.numbers) | (a.numbers == 0), ones(32))


def _next_after(state: State, instruction: Instruction, value: Lanes, goal: Lanes) -> Lanes:
    a, b = operands = floats.operands_of(state, instruction, (value, goal))
    type_, near = floats.format_of(instruction.type), np.nextafter(a.numbers, b.numbers)
    up, down = (softfloat.narrow(near, type_, mode) for mode in (softfloat.UP, softfloat.DOWN))
    return floats.result_of(state, instruction, np.where(b.numbers > a.numbers, up, down), operands)


def _storing(*parts: Semantics, returns_first: bool = True, stored: Type | None = None) -> Semantics:
    """A function of one float that has several results, and stores through pointers those that it does not return."""

    def semantics(state: State, instruction: Instruction, value: Lanes, *addresses: Lanes) -> Lanes | None:
        source = instruction.operands[1].type
        results = [
            part(state, instruction._replace(type=source, operands=instruction.operands[:2]), value) for part in parts
        ]
        for result, address, operand in zip(results[returns_first:], addresses, instruction.operands[2:], strict=True):
            where = access.reach_typed(state, instruction, address, operand, stored or source, WRITE)
            access.write(state, where, result, stored or source)
        return results[0] if returns_first else None

    return semantics


def _of_frexp(index: int) -> Semantics:
    def semantics(state: State, instruction: Instruction, value: Lanes) -> Lanes:
        part: Lanes = _LLVM["frexp"](state, instruction._replace(type=StructType([instruction.type, I32])), value)[
            index
        ]
        return part

    return semantics


def _rough(name: str) -> Semantics:
    return approximate(FUNCTIONS[name], rough_error(name), Subnormals.EITHER)


def _of_both_libraries() -> Iterator[Row]:
    """C's functions on floats, by the name for a double."""
    for name, function in FUNCTIONS.items():
        if name not in ("div", "rcp"):
            yield name, "x" * (1 + function.arity), from_a_library(name)
    for name in ("fabs", "floor", "ceil", "trunc", "round", "rint", "nearbyint"):
        yield name, "xx", _LLVM[name]
    for name, intrinsic in (("fmin", "minnum"), ("fmax", "maxnum"), ("copysign", "copysign")):
        yield name, "xxx", _LLVM[intrinsic]
    yield from ((name, "xxi", _LLVM["ldexp"]) for name in ("ldexp", "scalbn"))
    yield "fma", "xxxx", _LLVM["fma"]
    yield "fmod", "xxx", floats.INSTRUCTIONS["frem"]
    yield "remainder", "xxx", floats.exact(lambda x, y: each(_remainder, x, y).astype(np.float64))
    yield "fdim", "xxx", floats.exact(lambda x, y: np.where(x <= y, 0.0, x - y))
    yield "nextafter", "xxx", _next_after
    yield "logb", "xx", floats.exact(_exponent)
    yield "ilogb", "ix", _integer_exponent
    yield "frexp", "xxp", _storing(_of_frexp(0), _of_frexp(1), stored=I32)
    yield "modf", "xxp", _storing(floats.exact(lambda x: np.modf(x)[0]), _LLVM["trunc"])


def _libdevice_floats() -> Iterator[Row]:
    family = [
        *_of_both_libraries(),
        *[(name, "lx", _LLVM[name]) for name in ("llrint", "llround")],
        ("powi", "xxi", approximations.whole_power),
        *[
            (
                f"sincos{pi}",
                "vxpp",
                _storing(from_a_library(f"sin{pi}"), from_a_library(f"cos{pi}"), returns_first=False),
            )
            for pi in ("", "pi")
        ],
    ]
    for name, signature, semantics in family:
        yield name, signature.replace("x", "d"), semantics
        yield f"{name}f", signature.replace("x", "f"), semantics
    for name in ("sin", "cos", "tan", "tanh", "exp", "exp10", "log", "log2", "log10", "pow"):
        yield f"fast_{name}f", "f" * (1 + FUNCTIONS[name].arity), _rough(name)
    yield "fast_sincosf", "vfpp", _storing(_rough("sin"), _rough("cos"), returns_first=False)
    yield "fast_fdividef", "fff", approximations.INTRINSICS["llvm.nvvm.div.approx"]
    yield "frsqrt_rn", "ff", from_a_library("rsqrt")
    yield "saturatef", "ff", _NVVM["saturate.f"]
    yield from (("finitef", "if", _IS_FINITE), ("isfinited", "id", _IS_FINITE))
    for kind in "fd":
        yield from ((f"isnan{kind}", f"i{kind}", _IS_NAN), (f"isinf{kind}", f"i{kind}", _IS_INFINITE))
        yield f"signbit{kind}", f"i{kind}", _sign_bit
    for (kind, fma), (suffix, mode) in itertools.product((("f", "fmaf"), ("d", "fma")), _MODES.items()):
        for name, arity in (("add", 2), ("sub", 2), ("mul", 2), ("div", 2), ("rcp", 1), ("sqrt", 1)):
            yield f"{kind}{name}_{suffix}", kind * (1 + arity), _NVVM[f"{name}.{mode}.{kind}"]
        yield f"{fma}_{suffix}", kind * 4, _NVVM[f"fma.{mode}.{kind}"]
    yield from ((f"fmaf_ieee_{suffix}", "ffff", _NVVM[f"fma.{mode}.f"]) for suffix, mode in _MODES.items())


def _libdevice_conversions() -> Iterator[Row]:
    whole = {"int": ("i", "i"), "uint": ("ui", "i"), "ll": ("ll", "l"), "ull": ("ull", "l")}
    for real, (suffix, mode) in itertools.product(("float", "double"), _MODES.items()):
        for name, (short, letter) in whole.items():
            yield f"{real}2{name}_{suffix}", letter + real[0], _NVVM[f"{real[0]}2{short}.{mode}"]
            yield f"{name}2{real}_{suffix}", real[0] + letter, _NVVM[f"{short}2{real[0]}.{mode}"]
        yield f"double2float_{suffix}", "fd", _NVVM[f"d2f.{mode}"]
    for real, name, letter in (("float", "int", "i"), ("float", "uint", "i"), ("double", "longlong", "l")):
        yield f"{real}_as_{name}", letter + real[0], _NVVM["bitcast.f2i"]
        yield f"{name}_as_{real}", real[0] + letter, _NVVM["bitcast.i2f"]
    yield from (("float2half_rn", "sf", _NVVM["f2h.rn"]), ("half2float", "fs", _NVVM["h2f"]))
    yield from ((f"double2{word}int", "id", _NVVM[f"d2i.{word}"]) for word in ("lo", "hi"))
    yield "hiloint2double", "dii", on_numbers("u", lambda bits, high, low: high << 32 | low)


def _libdevice_integers() -> Iterator[Row]:
    for ll, letter, suffix in (("", "i", "i"), ("ll", "l", "ll")):
        yield from ((name + ll, f"i{letter}", _NVVM[f"{name}.{suffix}"]) for name in ("clz", "popc"))
        yield f"ffs{ll}", f"i{letter}", on_numbers("u", lambda bits, x: each(int.bit_length, x & -x))
        yield f"brev{ll}", letter * 2, _LLVM["bitreverse"]
        yield f"{ll}abs", letter * 2, _NVVM[f"abs.{suffix}"]
        for u in ("", "u"):
            yield from ((u + ll + end, letter * 3, _NVVM[f"{end}.{u}{suffix}"]) for end in ("min", "max"))
            yield f"{u}mul64hi" if ll else f"{u}mulhi", letter * 3, _NVVM[f"mulhi.{u}{suffix}"]
    for u in ("", "u"):
        yield from ((f"{u}mul24", "iii", _NVVM[f"mul24.{u}i"]), (f"{u}sad", "iiii", _NVVM[f"sad.{u}i"]))
        yield f"{u}hadd", "iii", on_numbers(u or "s", lambda bits, x, y: x + y >> 1)
        yield f"{u}rhadd", "iii", on_numbers(u or "s", lambda bits, x, y: x + y + 1 >> 1)
    yield "byte_perm", "iiii", _byte_permutation


def _byte_permutation(state: State, instruction: Instruction, low: Lanes, high: Lanes, selector: Lanes) -> Lanes:
    """prmt, but only three bits of each selector count."""
    result: Lanes = _NVVM["prmt"](state, instruction, low, high, strict(selector.bits & 0x7777, 32, [selector]))
    return result


def _ocml() -> Iterator[Row]:
    family: list[Row] = [
        *[(name.replace("normcdf", "ncdf"), signature, one) for name, signature, one in _of_both_libraries()],
        *[("isnan", "ix", _IS_NAN), ("isinf", "ix", _IS_INFINITE), ("isfinite", "ix", _IS_FINITE)],
        *[
            (f"sincos{pi}", "xxp", _storing(from_a_library(f"sin{pi}"), from_a_library(f"cos{pi}")))
            for pi in ("", "pi")
        ],
        *[(f"native_{name}", "xx", _rough(name)) for name in ("sin", "cos", "sqrt", "rsqrt")],
        *[(f"native_{name}{base}", "xx", _rough(name + base)) for name in ("exp", "log") for base in ("", "2", "10")],
        ("native_recip", "xx", _rough("rcp")),
        ("signbit", "ix", _sign_bit),
        ("pown", "xxi", approximations.whole_power),
    ]
    for (name, signature, semantics), (suffix, letter) in itertools.product(
        family, zip(("f16", "f32", "f64", "2f16"), "hfdH", strict=True)
    ):
        yield f"{name}_{suffix}", signature.replace("x", letter), semantics


def reflect(state: State, instruction: Instruction, address: Lanes) -> Lanes:
    """What NVPTX's pass puts in place of the call. It knows two names, and gives 0 for any other."""
    name = next(iter(printing.strings(state, address, space_of(instruction.operands[1].type)).values()))
    flags = (re.search(r'!"nvvm-reflect-ftz", i32 (\d+)', text) for text in state.metadata.values())
    if name == b"__CUDA_FTZ":
        return state.full(I32, next((int(match[1]) for match in flags if match), 0))
    return state.full(I32, 10 * sm_number(state.case.codegen.arch) if name == b"__CUDA_ARCH" else 0)


@cache
def _table(target: str) -> dict[str, tuple[str, Semantics]]:
    rows: list[Row] = []
    if target == NVPTX.name:
        libdevice = itertools.chain(_libdevice_floats(), _libdevice_conversions(), _libdevice_integers())
        rows += [(f"__nv_{name}", signature, semantics) for name, signature, semantics in libdevice]
        rows += [("vprintf", "ipp", printing.vprintf), ("__nvvm_reflect", "ip", reflect)]
        rows += [("__nvvm_reflect_ocl", "ip", reflect)]
    if target == AMDGPU.name:
        rows += [(f"__ocml_{name}", signature, semantics) for name, signature, semantics in _ocml()]
        rows += [("__ockl_printf_begin", "ll", printing.opaque)]
        rows += [(f"__ockl_fprintf_{stream}_begin", "l", printing.opaque) for stream in ("stdout", "stderr")]
        for name in ("printf", "fprintf"):
            rows += [(f"__ockl_{name}_append_string_n", "llpli", printing.append_string)]
            rows += [(f"__ockl_{name}_append_args", "llillllllli", printing.append_values)]
    return {name: (signature, semantics) for name, signature, semantics in rows}


def _letter(type_: Type) -> str:
    return "p" if isinstance(type_, PointerType) else "v" if type_ == VOID else _LETTERS.get(type_, "?")


def call(state: State, instruction: Instruction, arguments: Sequence[Datum]) -> Lanes | None:
    """Runs a call for which `has` holds."""
    if work_items.is_built_in(instruction.callee):
        return opencl.call(state, instruction, arguments)
    signature, semantics = _table(state.target.name)[instruction.callee]
    if "".join(_letter(one.type) for one in (instruction, *instruction.operands[1:])) != signature:
        raise Indeterminate(f"a call does not have the type that @{instruction.callee} has in its library")
    values = [
        state.memory.numeric(value) if letter != "p" and isinstance(value, Lanes) else value
        for letter, value in zip(signature[1:], arguments, strict=True)
    ]
    result: Lanes | None = semantics(state, instruction, *values)
    return result


def has(state: State, name: str) -> bool:
    return name in _table(state.target.name) or work_items.is_built_in(name)
