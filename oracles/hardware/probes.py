"""A probe applies one instruction form to boundary inputs, in every thread of a block.

The inputs are part of the record's format: a change to them needs a new FORMAT in `record`.
"""

from __future__ import annotations

import hashlib
import itertools
import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from oracles.artifact import Artifact
from oracles.emulation import ieee
from oracles.executor import Argument, Doubt, Job
from oracles.ptx import control, forms  # noqa: F401 (control fills the table of forms)
from oracles.ptx.forms import CARRY, MASKS, Words
from oracles.ptx.syntax import TYPE_BITS
from warpsmith.backends.ptxas import Ptxas
from warpsmith.case import Launch

THREADS = 1024
RESULT_BYTES = 16 * THREADS  # Two 64-bit results from each thread.
_SIDE = 32  # The first two operands go through every pair of this many values.
_COUNTS = (0, 1, 2, 3, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 256, 257)
_REALS = (0.5, 1.0, 1.5, 2.5, 1 / 3, 255.5, 65520.0, 2.0**31, 2.0**63)
_ATOMICS = ("add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas", "add.noftz")
_ATOMIC_TYPES = ("b16", "b32", "b64", "u32", "s32", "u64", "s64", "f32", "f64", "f16", "f16x2", "bf16", "bf16x2")


class Probe(NamedTuple):
    """`code` reads the registers s0, s1 and so on, writes d0 and d1, and has a cell of its own at `out`."""

    form: str
    results: tuple[str, ...]
    sources: tuple[str, ...]
    code: str


def _spellings(pattern: str) -> list[str]:
    """Every string that matches an expression made of groups, alternatives, classes and `?`."""
    tokens = re.findall(r"\(\?:|\[[^\]]*\]|\\.|.", pattern)[::-1]

    def alternatives() -> list[str]:
        found: list[str] = []
        current = [""]
        while tokens and (token := tokens.pop()) != ")":
            if token == "|":
                found, current = found + current, [""]
                continue
            options = alternatives() if token[0] == "(" else list(token[1:-1]) if token[0] == "[" else [token[-1]]
            if tokens[-1:] == ["?"]:
                tokens.pop()
                options = ["", *options]
            current = [start + option for start in current for option in options]
        return found + current

    return alternatives()


def _computing(name: str, form: forms.Form) -> Probe:
    sources = [f"s{at}" for at, type_ in enumerate(form.sources) if type_ != CARRY]
    if name.startswith("lop3"):
        sources[-1] = "0x6A"  # The truth table must be a constant.
    pair = form.results == ("pred", "pred") and not name.endswith("f16")
    code = f"{name} {'d0|d1' if pair else 'd0'}, {', '.join(sources)};"
    if CARRY in form.sources:
        code = f"add.cc.u32 scratch, s{len(sources)}, -1; {code}"
    if CARRY in form.results:
        code += " addc.u32 d1, 0, 0;"
    return Probe(name, form.results if pair or CARRY in form.results else form.results[:1], form.sources, code)


def _moving() -> list[Probe]:
    probes = []
    for space, op, type_ in itertools.product(("global", "shared"), _ATOMICS, _ATOMIC_TYPES):
        name, cell, bits = f"atom.{space}.{op}.{type_}", "out" if space == "global" else "cell", TYPE_BITS[type_]
        operands = "s1, s2" if op == "cas" else "s1"
        code = f"st.{space}.b{bits} [{cell}], s0; {name} d0, [{cell}], {operands};"
        code += f" ld.{space}.b{bits} d1, [{cell}];"
        probes.append(Probe(name, (type_, type_), (type_,) * 3, code))
    for sign, bits in itertools.product("bus", (8, 16, 32)):
        code = f"st.global.b64 [out], s0; ld.global.{sign}{bits} d0, [out];"
        probes.append(Probe(f"ld.global.{sign}{bits}", ("b64",), ("b64",), code))
    for name in _spellings(r"shfl\.sync\.(up|down|bfly|idx)\.b32"):
        probes.append(Probe(name, ("b32", "pred"), ("b32",) * 3, f"{name} d0|d1, s0, s1, s2, -1;"))
    for name in _spellings(r"vote\.sync\.((all|any|uni)\.pred|ballot\.b32)"):
        probes += [
            Probe(name, (name.rpartition(".")[2],), ("pred", "pred"), f"and.pred s0, s0, s1; {name} d0, s0, -1;")
        ]
    for name in _spellings(r"redux\.sync\.((add|min|max)\.[us]|(and|or|xor)\.b)32|match\.any\.sync\.b(32|64)"):
        probes.append(Probe(name, ("b32",), (name.rpartition(".")[2],) * 3, f"{name} d0, s2, -1;"))
    return probes


@cache
def candidates() -> dict[str, Probe]:
    """A probe for every form that the emulator's tables match. ptxas says which of them exist."""
    names = dict.fromkeys(name for pattern in forms.patterns() for name in _spellings(pattern))
    probes = [_computing(name, form) for name in names if (form := forms.lookup(name))] + _moving()
    return {probe.form: probe for probe in probes}


def _register(type_: str) -> str:
    return type_ if type_ in ("pred", "b8") else f"b{max(TYPE_BITS.get(type_, 32), 16)}"


@cache
def _values(type_: str) -> Words:
    if type_.endswith("x2"):
        half = _values(type_[:-2])
        answer: Words = half | np.roll(half, 5) << TYPE_BITS[type_[:-2]]
        return answer
    if type_ in ieee.FRACTION_BITS:
        top, normal = ieee.infinity(type_), 1 << ieee.FRACTION_BITS[type_]
        sizes = [
            0,
            1,
            normal - 1,
            normal,
            top - 1,
            top,
            top + normal // 2 + 1,
            *ieee.pack(np.array(_REALS), type_).tolist(),
        ]
        return np.array([*sizes, *[size | ieee.sign_bit(type_) for size in sizes]], np.uint64)
    mask = 1 if type_ in ("pred", CARRY) else MASKS[type_]
    top = mask // 2
    numbers = [*_COUNTS, -1, -2, -128, top, top - 1, top + 1, top + 2, mask // 3, 0xFFFFFF, 0x800000, 0x1000001, 0x1F07]
    return np.array([number & mask for number in [*numbers, 0x0123456789ABCDEF, 0xFEDCBA9876543210]], np.uint64)


@cache
def operand(type_: str, position: int) -> Words:
    """Each thread's value of the source operand at a position."""
    threads = np.arange(THREADS)
    noise = np.frombuffer(hashlib.shake_128(bytes([position])).digest(THREADS), np.uint8)
    return _values(type_)[(threads // _SIDE, threads % _SIDE, noise % _SIDE, noise % _SIDE)[position]]


def _module(body: list[str], arch: str, version: str) -> str:
    head = f".version {version}\n.target {arch}\n.address_size 64\n"
    head += ".visible .entry k(.param .u64 results, .param .u64 inputs) .maxntid 1024, 1, 1 {"
    start = (
        f".reg .b64 out, in, cell, wide; .reg .b32 scratch; .shared .align 16 .b8 cells[{RESULT_BYTES}];"
        " mov.u32 scratch, %tid.x; ld.param.u64 out, [results]; cvta.to.global.u64 out, out;"
        " ld.param.u64 in, [inputs]; cvta.to.global.u64 in, in; mov.u64 cell, cells;"
        " mad.wide.u32 out, scratch, 16, out; mad.wide.u32 in, scratch, 8, in; mad.wide.u32 cell, scratch, 16, cell;"
    )
    return "\n".join([f"{head} {start}", *body, "ret; }\n"])


def _line(probe: Probe, offsets: Sequence[int]) -> str:
    """One line, so that ptxas's line numbers say which probes it rejects."""
    parts = [
        f".reg .{_register(type_)} {stem}{at};"
        for stem, types in (("s", probe.sources), ("d", probe.results))
        for at, type_ in enumerate(types)
    ]
    for at, (type_, offset) in enumerate(zip(probe.sources, offsets, strict=True)):
        if type_ == "pred":
            parts.append(f"ld.global.b32 scratch, [in+{offset}]; setp.ne.u32 s{at}, scratch, 0;")
        else:
            parts.append(f"ld.global.{_register(type_)} s{at}, [in+{offset}];")
    parts.append(f"{probe.code} st.global.b64 [out], 0;")
    for at, type_ in enumerate(probe.results):
        if type_ == "pred":
            parts.append(f"selp.u32 scratch, 1, 0, d{at}; st.global.b32 [out+{8 * at}], scratch;")
        else:
            parts.append(f"st.global.{_register(type_)} [out+{8 * at}], d{at};")
    return f"{{ {' '.join(parts)} add.u64 out, out, {RESULT_BYTES}; }}"


def job_for(probes: Sequence[Probe], arch: str, version: str) -> Job:
    """One launch for several probes. Its first buffer gets RESULT_BYTES from each."""
    columns = list(dict.fromkeys((type_, at) for probe in probes for at, type_ in enumerate(probe.sources)))
    lines = [
        _line(probe, [8 * THREADS * columns.index((type_, at)) for at, type_ in enumerate(probe.sources)])
        for probe in probes
    ]
    inputs = b"".join(operand(*column).tobytes() for column in columns)
    arguments = Argument(bytes(RESULT_BYTES * len(probes)), True), Argument(inputs, True)
    return Job(Artifact(_module(lines, arch, version)), "k", Launch(1, THREADS), arguments, doubt=Doubt.EVERYTHING)


def legal(probes: Sequence[Probe], ptxas: Ptxas, arch: str, version: str) -> list[Probe]:
    """The probes that ptxas accepts for an architecture."""
    remaining = list(probes)
    while remaining:
        text = _module([_line(probe, [0] * len(probe.sources)) for probe in remaining], arch, version)
        (ended,) = ptxas.validate([text], arch)
        first = text.count("\n") - len(remaining)
        rejected = {int(number) - first for number in re.findall(r", line (\d+); (?:error|fatal)", ended.errors)}
        if ended.status == 0:
            break
        if not rejected & set(range(len(remaining))):  # It crashed, or gave no line.
            halves = (remaining[: len(remaining) // 2], remaining[len(remaining) // 2 :]) if len(remaining) > 1 else ()
            return [probe for half in halves for probe in legal(half, ptxas, arch, version)]
        remaining = [probe for at, probe in enumerate(remaining) if at not in rejected]
    return remaining
