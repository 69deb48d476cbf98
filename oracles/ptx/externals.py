"""Functions that PTX only declares, and that libdevice or the driver defines."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

import numpy as np

from oracles import work_items
from oracles.buffers import Buffer
from oracles.emulation import ieee, libm
from oracles.emulation.stops import Unsupported
from oracles.printing import Message, conversions
from oracles.ptx import opencl
from oracles.ptx.float_forms import finished
from oracles.ptx.forms import MASKS, Form, Options, Words, lookup, same, value_of, words_of
from oracles.ptx.syntax import TYPE_BITS, Function
from oracles.ptx.threads import Threads

_MOST_CHARACTERS = 4096
_MOST_MESSAGES = 1 << 16
_MODES = {"rn": "rn", "rz": "rz", "rd": "rm", "ru": "rp"}
_TYPES = {"f": "f32", "d": "f64", "float": "f32", "double": "f64", "half": "f16"}
_TYPES |= {"int": "s32", "uint": "u32", "ll": "s64", "ull": "u64"}
# Those that are one instruction. In the first table, `{}` is f32 if the name ends in `f`, and f64 if not.
_FOR_EITHER_FLOAT = {
    "fabs": "abs.{0}",
    "fmin": "min.{0}",
    "fmax": "max.{0}",
    "fma": "fma.rn.{0}",
    "sqrt": "sqrt.rn.{0}",
    **{name: f"cvt.{mode}.{{0}}.{{0}}" for name, mode in (("floor", "rmi"), ("ceil", "rpi"), ("trunc", "rzi"))},
    "rint": "cvt.rni.{0}.{0}",
    "nearbyint": "cvt.rni.{0}.{0}",
    "llrint": "cvt.rni.s64.{0}",
}
_INSTRUCTIONS = {
    "clz": "clz.b32",
    "clzll": "clz.b64",
    "popc": "popc.b32",
    "popcll": "popc.b64",
    "brev": "brev.b32",
    "brevll": "brev.b64",
    "abs": "abs.s32",
    "llabs": "abs.s64",
    "mulhi": "mul.hi.s32",
    "umulhi": "mul.hi.u32",
    "mul64hi": "mul.hi.s64",
    "umul64hi": "mul.hi.u64",
    "mul24": "mul24.lo.s32",
    "umul24": "mul24.lo.u32",
    "sad": "sad.s32",
    "usad": "sad.u32",
    **{
        start + end: f"{end}.{type_}"
        for start, type_ in (("", "s32"), ("u", "u32"), ("ll", "s64"), ("ull", "u64"))
        for end in ("min", "max")
    },
    **{
        f"{test}{kind}": f"testp.{name}.{_TYPES[kind]}"
        for test, name in (("isnan", "notanumber"), ("isinf", "infinite"))
        for kind in "fd"
    },
    "finitef": "testp.finite.f32",
    "isfinited": "testp.finite.f64",
    "saturatef": "cvt.sat.f32.f32",
    "half2float": "cvt.f32.f16",
    "fast_fdividef": "div.approx.f32",
    "frsqrt_rn": "rsqrt.approx.f32",
}


def _on_numbers(function: Callable[..., Words], result: str, *sources: str) -> Form:
    def compute(options: Options, *words: Words) -> Words:
        pairs = zip(words, sources, strict=True)
        numbers = function(
            *[ieee.unpack(one, type_) if type_[0] == "f" else value_of(one, type_) for one, type_ in pairs]
        )
        return finished(options, numbers, result) if result[0] == "f" else numbers.astype(np.int64)

    return Form((result,), sources, compute)


def _next_after(x: Words, goal: Words, type_: str) -> Words:
    native = np.float32 if type_ == "f32" else np.float64
    answer: Words = np.nextafter(x.astype(native), goal.astype(native)).astype(np.float64)
    return answer


def _for_a_float(name: str, type_: str) -> Form | None:
    if name in _FOR_EITHER_FLOAT:
        return lookup(_FOR_EITHER_FLOAT[name].format(type_))
    rows: list[tuple[dict[str, Callable[..., Words]], tuple[str, ...]]] = [
        (libm.UNARY, (type_, type_)),
        (libm.BINARY | {"nextafter": lambda x, goal: _next_after(x, goal, type_)}, (type_, type_, type_)),
        (libm.WITH_AN_INTEGER, (type_, type_, "s32")),
        ({"llround": libm.UNARY["round"]}, ("s64", type_)),
        ({"ilogb": libm.UNARY["logb"]}, ("s32", type_)),
    ]
    return next((_on_numbers(table[name], *types) for table, types in rows if name in table), None)


def _on_bits(name: str) -> Form | None:
    if match := re.fullmatch("(u?)(r?)hadd", name):
        type_, half = "u32" if match[1] else "s32", len(match[2])
        return same(type_, 2, lambda a, b: value_of(a, type_) + value_of(b, type_) + half >> 1)
    if re.fullmatch("(float|double|u?int|longlong)_as_(float|double|u?int|longlong)", name):
        return same("b64" if "double" in name else "b32", 1, lambda a: a)
    prmt = lookup("prmt.b32")
    assert prmt
    return {
        "ffs": Form(("b32",), ("b32",), lambda options, a: np.bitwise_count(a ^ a - 1) * (a != 0)),
        "ffsll": Form(("b32",), ("b64",), lambda options, a: np.bitwise_count(a ^ a - 1) * (a != 0)),
        "byte_perm": prmt._replace(compute=lambda options, a, b, c: prmt.compute(options, a, b, c & 0x7777)),
        "signbitf": same("b32", 1, lambda a: a >> 31),
        "signbitd": Form(("b32",), ("b64",), lambda options, a: a >> 63),
        "double2loint": Form(("b32",), ("b64",), lambda options, a: a),
        "double2hiint": Form(("b32",), ("b64",), lambda options, a: a >> 32),
        "hiloint2double": Form(("b64",), ("b32", "b32"), lambda options, high, low: high << 32 | low),
    }.get(name)


@cache
def _form_for(name: str) -> Form | None:
    """For a function of libdevice, without its prefix, that only computes."""
    if name in _INSTRUCTIONS:
        return lookup(_INSTRUCTIONS[name])
    if match := re.fullmatch("([fd])(add|sub|mul|div|rcp|sqrt)_(r[nzdu])", name):
        return lookup(f"{match[2]}.{_MODES[match[3]]}.{_TYPES[match[1]]}")
    if match := re.fullmatch("fma(f?)(?:_ieee)?_(r[nzdu])", name):
        return lookup(f"fma.{_MODES[match[2]]}.{_TYPES[match[1] or 'd']}")
    if (match := re.fullmatch(r"(\w+)2(\w+)_(r[nzdu])", name)) and {match[1], match[2]} <= _TYPES.keys():
        source, result = _TYPES[match[1]], _TYPES[match[2]]
        return lookup(f"cvt.{_MODES[match[3]]}{'' if result[0] == 'f' else 'i'}.{result}.{source}")
    name = name.removeprefix("fast_")
    return _on_bits(name) or _for_a_float(name, "f64") or _for_a_float(name.removesuffix("f"), "f32")


def _locate(threads: Threads, addresses: Words, lanes: Words, size: int, kind: str) -> Words:
    return threads.memory.locate(addresses, lanes, "", size, kind, threads.stack)


def _several(threads: Threads, name: str, type_: str, sources: list[Words]) -> Words | None:
    def packed(numbers: Words) -> tuple[Words, int]:
        if numbers.dtype.kind == "i":
            return words_of(numbers), 4
        return finished(threads.options, numbers, type_), TYPE_BITS[type_] // 8

    returned, *stored = libm.SEVERAL[name](ieee.unpack(sources[0] & MASKS[type_], type_))
    if len(stored) != len(sources) - 1:
        raise Unsupported(f"it calls __nv_{name} with another type than libdevice's")
    for numbers, addresses in zip(stored, sources[1:], strict=True):
        assert numbers is not None
        (words, size), lanes = packed(numbers), threads.lanes
        threads.memory.words[size][_locate(threads, addresses[lanes], lanes, size, "store")] = words[lanes]
    return None if returned is None else packed(returned)[0]


def _strings(threads: Threads, addresses: Words, lanes: Words) -> list[bytes]:
    found = [bytearray(b"" if address else b"(null)") for address in addresses]
    going = np.flatnonzero(addresses)
    for offset in range(_MOST_CHARACTERS):
        characters = threads.memory.bytes[_locate(threads, addresses[going] + offset, lanes[going], 1, "load")]
        going, characters = going[characters != 0], characters[characters != 0]
        if not len(going):
            return list(map(bytes, found))
        for at, character in zip(going.tolist(), characters.tolist(), strict=True):
            found[at].append(character)
    raise Unsupported(f"it prints a string that is longer than {_MOST_CHARACTERS} bytes")


def _vprintf(threads: Threads, addresses: Words, values: Words) -> Words:
    formats, counts = _strings(threads, addresses[threads.lanes], threads.lanes), np.zeros(threads.count, np.uint64)
    for format_ in dict.fromkeys(formats):
        if (wanted := conversions(format_)) is None:
            raise Unsupported("a format of printf has a conversion that is not implemented")
        lanes, columns = threads.lanes[[one == format_ for one in formats]], []
        for offset, size, letter in wanted:
            words = threads.memory.words[size][_locate(threads, values[lanes] + offset, lanes, size, "load")]
            if letter == "s":
                columns.append([text + b"\0" for text in _strings(threads, words, lanes)])
            elif letter != "p":
                columns.append([word.tobytes() for word in words])
        for lane, *parts in zip(lanes.tolist(), *columns, strict=True):
            threads.printed.append(Message(lane, format_, Buffer.known(b"".join(parts))))
        counts[lanes] = len(wanted)
    if len(threads.printed) > _MOST_MESSAGES:
        raise Unsupported(f"it prints more often than the limit of {_MOST_MESSAGES} times")
    return counts


def _result(threads: Threads, function: Function, sources: list[Words]) -> Words | None:
    if work_items.is_built_in(function.name):
        return opencl.call(threads, function, sources)
    name, sizes = function.name.removeprefix("__nv_"), [8 * one.size for one in function.parameters]
    if function.name == "vprintf" and sizes == [64, 64]:
        return _vprintf(threads, *sources)
    if name != function.name:
        for stem, type_ in ((name, "f64"), (name.removeprefix("fast_").removesuffix("f"), "f32")):
            if stem in libm.SEVERAL and sources:
                return _several(threads, stem, type_, sources)
        if (form := _form_for(name)) and sizes == [max(TYPE_BITS[type_], 32) for type_ in form.sources]:
            masked = [words & MASKS[type_] for words, type_ in zip(sources, form.sources, strict=True)]
            return words_of(form.compute(threads.options, *masked)) & MASKS[form.results[0]]
    raise Unsupported(f"it calls {function.name}, which is defined in another module")


def call(threads: Threads, function: Function, inputs: list[Words]) -> list[Words]:
    """Runs a function that has no body. Its parameters and its result are rows of bytes, or a register's words."""
    is_plain = all(one.size in (4, 8) and not one.is_array for one in function.parameters + function.results)
    if not is_plain or any(value.ndim == 2 and value.shape[1] not in (4, 8) for value in inputs):
        raise Unsupported(f"it calls {function.name}, which is defined in another module")
    sources = [
        value.view(f"<u{value.shape[1]}")[:, 0].astype(np.uint64) if value.ndim == 2 else value for value in inputs
    ]
    words = _result(threads, function, sources)
    if (words is None) == bool(function.results):
        raise Unsupported(f"it calls {function.name} with another type than its library's")
    return [] if words is None else [words]
