"""Functions that a module only declares, and that ROCm's device libraries define. Arguments start at v0."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np

from oracles import work_items
from oracles.amdgpu.float_forms import extreme
from oracles.amdgpu.floats import FORMATS, Format
from oracles.amdgpu.instructions import decode
from oracles.amdgpu.processors import Processor
from oracles.amdgpu.wave import WORD, Wave
from oracles.buffers import Buffer
from oracles.emulation import libm
from oracles.emulation.ieee import Words
from oracles.emulation.stops import Unsupported
from oracles.geometry import Geometry
from oracles.printing import Message

_MOST_CHARACTERS = 4096
_MOST_MESSAGES = 1 << 16
_UNARY: dict[str, Callable[..., Words]] = {
    **libm.UNARY,
    **{name: getattr(np, name) for name in ("sqrt", "fabs", "floor", "ceil", "trunc", "rint")},
    "nearbyint": np.rint,
    "recip": np.reciprocal,
    "ncdf": libm.UNARY["normcdf"],
    "ncdfinv": libm.UNARY["normcdfinv"],
}
_TESTS: dict[str, Callable[..., Words]] = {
    **{name: getattr(np, name) for name in ("isnan", "isinf", "isfinite", "signbit")},
    "ilogb": libm.UNARY["logb"],
}


def _argument(wave: Wave, first: int, width: int) -> Words:
    return wave.vgprs[first] | wave.vgprs[first + 1] << 32 if width == 64 else wave.vgprs[first] & (1 << width) - 1


def _give(wave: Wave, bits: Words, width: int) -> None:
    for at in range(-(-width // 32)):
        wave.vgprs[at] = np.where(wave.active, bits >> 32 * at & WORD, wave.vgprs[at])


def _math(wave: Wave, name: str, format_: Format) -> bool:
    """False if it is not one that is implemented."""
    words = -(-format_.width // 32)
    bits = [_argument(wave, at * words, format_.width) for at in range(3)]
    x, y, z = map(format_.numbers, bits)
    if name in _TESTS:
        _give(wave, _TESTS[name](x).astype(np.int64), 32)
        return True
    if name in ("fmin", "fmax"):
        result = extreme(format_, f"{name[1:]}_num", *bits[:2])
    elif name in _UNARY:
        result = format_.bits(_UNARY[name](x))
    elif name in libm.BINARY:
        result = format_.bits(libm.BINARY[name](x, y))
    elif function := libm.WITH_AN_INTEGER.get(name.replace("pown", "powi")):
        result = format_.bits(function(x, wave.vgprs[words].astype(np.int32)))
    elif name == "fma":
        result = format_.bits(format_.fma(x, y, z))
    else:
        return False
    _give(wave, result, format_.width)
    return True


def _string(wave: Wave, lane: int, processor: Processor) -> bytes:
    """That of v[2:3], which a load of the wave's own reads."""
    saved, text = (list(wave.vgprs), wave.active, wave.lanes), bytearray()
    if not _argument(wave, 2, 64)[lane]:
        return b"(null)"
    wave.lanes = np.array([lane])
    for offset in range(_MOST_CHARACTERS):
        decode(f"flat_load_ubyte v0, v[2:3] offset:{offset}", processor).run(wave)
        wave.wait_for_all()
        if not (character := int(wave.vgprs[0][lane])):
            wave.vgprs, wave.active, wave.lanes = saved
            return bytes(text)
        text.append(character)
    raise Unsupported(f"it prints a string that is longer than {_MOST_CHARACTERS} bytes")


def _print(wave: Wave, part: str, processor: Processor) -> None:
    """Each call takes a descriptor first, and gives one back."""
    printed = wave.device.printed
    for lane in wave.lanes.tolist():
        if part == "append_string_n":
            printed.append(Message(wave.first_thread + lane, _string(wave, lane, processor), Buffer.known(b"")))
        elif part == "append_args":
            words = [wave.vgprs[3 + at][lane] for at in range(2 * min(wave.vgprs[2][lane], 7))]
            printed.append(Message(wave.first_thread + lane, b"", Buffer.known(np.array(words, np.uint32).tobytes())))
    if len(printed) > _MOST_MESSAGES:
        raise Unsupported(f"it prints more often than the limit of {_MOST_MESSAGES} times")


def _ask(wave: Wave, query: work_items.Query, geometry: Geometry) -> None:
    threads = np.minimum(wave.first_thread + np.arange(wave.size), geometry.launch.threads - 1)
    axes = np.zeros(geometry.launch.threads, np.int64)
    axes[threads[wave.lanes]] = wave.vgprs[0][wave.lanes]
    _give(wave, query.answers(geometry, *[axes][: query.takes_axis])[threads].astype(np.int64), 64)


def call(wave: Wave, name: str, processor: Processor, geometry: Geometry) -> None:
    wave.wait_for_all()
    if query := work_items.query_named(name):
        _ask(wave, query, geometry)
    elif name in work_items.BARRIERS:
        wave.is_at_barrier = True
    elif match := re.fullmatch("__ockl_printf_(begin|append_string_n|append_args)", name):
        _print(wave, match[1], processor)
    elif name not in work_items.FENCES:
        match = re.fullmatch(r"__ocml_(?:native_)?(\w+)_(f16|f32|f64)", name)
        if not match or not _math(wave, match[1], FORMATS[match[2]]):
            raise Unsupported(f"it calls {name[:60]}, which is defined in another module")
