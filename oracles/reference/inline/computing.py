"""The PTX instructions that only compute. Their semantics are the emulator's.

Those only take known numbers. So an instruction that may carry an address, a product that may be fused or
an approximate value goes to its equal in the IR.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from oracles.ptx import comparison_forms, float_forms, integer_forms  # noqa: F401 (they fill the table)
from oracles.ptx.forms import CARRY, MASKS, Form, Options, lookup, words_of
from oracles.ptx.syntax import TYPE_BITS
from oracles.ptx.threads import elements
from oracles.reference.inline.registers import Handler, Registers, handles, type_of
from oracles.reference.lanes import Array, Lanes, either, strict
from oracles.reference.semantics import INTRINSICS
from oracles.reference.stops import Indeterminate
from warpsmith.ir.types import BFLOAT, DOUBLE, FLOAT, HALF, Type, VectorType, integer

FLOATS: dict[str, Type] = {"f16": HALF, "bf16": BFLOAT, "f32": FLOAT, "f64": DOUBLE}
_FLOAT = "(b?f16|f32|f64)"


def in_every_way(registers: Registers, compute: Callable[[Options], Sequence[Array]]) -> list[Lanes]:
    """Results whose bits are unknown where they depend on what the ISA leaves open."""
    results = []
    for first, *others in zip(*[map(words_of, compute(way)) for way in registers.lasting.ways], strict=True):
        varying = reduce(np.bitwise_or, [first ^ other for other in others])
        results.append(Lanes(first, varying if np.count_nonzero(varying) else None))
    return results


def computed(registers: Registers, form: Form, sources: Sequence[Lanes]) -> list[Lanes]:
    def compute(options: Options) -> list[Array]:
        results = form.compute(options, *[source.bits for source in sources])
        pairs = zip(results if len(form.results) > 1 else [results], form.results, strict=True)
        return [np.broadcast_to(words_of(words) & MASKS[type_], registers.state.count) for words, type_ in pairs]

    found = []
    for result, type_ in zip(in_every_way(registers, compute), form.results, strict=True):
        whole = strict(result.bits, MASKS[type_].bit_length(), sources)
        found.append(Lanes(whole.bits, either(whole.unknown, result.unknown), whole.poison))
    return found


def emulated(name: str) -> Handler | None:
    if not (form := lookup(name)):
        return None

    def run(registers: Registers, target: str, *operands: str) -> None:
        operands += (CARRY,) if CARRY in form.sources else ()
        takes_three = name.startswith(("min", "max")) and form.sources == ("f32", "f32") and len(operands) == 3
        types = ("f32",) * 3 if takes_three else form.sources
        if len(operands) != len(types):
            raise Indeterminate(f"{name} with {len(operands) + 1} operands in inline PTX is not modelled")
        results = computed(registers, form, list(map(registers.number, operands, types)))
        targets = (target, CARRY) if CARRY in form.results else target.split("|")
        for register, result, type_ in zip(targets, results, form.results, strict=False):
            registers.write(register, result, type_)

    return run


@handles("mov.(pred|[bus](?:16|32|64)|b128|f32|f64)")
def _move(type_: str) -> Handler:
    def run(registers: Registers, target: str, source: str) -> None:
        targets, sources = elements(target), elements(source)
        if len(targets) == len(sources) == 1:
            registers.write(targets[0], registers.read(sources[0], type_), type_)
            return
        part = f"b{TYPE_BITS[type_] // max(len(targets), len(sources), 1)}"
        if min(len(targets), len(sources)) != 1 or part not in TYPE_BITS:
            raise Indeterminate(f"mov.{type_} with these operands in inline PTX is not modelled")
        read_as, written_as = (part, type_) if len(targets) == 1 else (type_, part)
        found = registers.encoded([registers.read(text, read_as) for text in sources], type_of(read_as))
        for name, value in zip(targets, registers.decoded(found, type_of(written_as)), strict=True):
            registers.write(name, value, written_as)

    return run


@handles("(add|sub|and|or|xor).([bus](?:16|32|64))")
def _on_addresses(op: str, type_: str) -> Handler:
    def run(registers: Registers, target: str, a: str, b: str) -> None:
        result = registers.operate(op, type_of(type_), registers.read(a, type_), registers.read(b, type_))
        registers.write(target, result, type_)

    return run


@handles("mad.((?:lo|wide).[us](?:32|64))")
def _scaled_address(rest: str) -> Handler | None:
    if not (form := lookup(f"mul.{rest}")):
        return None

    def run(registers: Registers, target: str, a: str, b: str, c: str) -> None:
        (product,), (type_,) = (
            computed(registers, form, list(map(registers.number, (a, b), form.sources))),
            form.results,
        )
        registers.write(target, registers.operate("add", type_of(type_), product, registers.read(c, type_)), type_)

    return run


@handles("cvt.(u32|u64).(u32|u64)")
def _resize(result: str, source: str) -> Handler:
    def run(registers: Registers, target: str, a: str) -> None:
        registers.write(
            target, registers.resized(registers.read(a, source), TYPE_BITS[source], TYPE_BITS[result]), result
        )

    return run


@handles("selp.([bus](?:16|32|64)|f32|f64)")
def _select(type_: str) -> Handler:
    def run(registers: Registers, target: str, a: str, b: str, c: str) -> None:
        values = registers.number(c, "pred"), registers.read(a, type_), registers.read(b, type_)
        registers.write(target, registers.operate("select", type_of(type_), *values), type_)

    return run


def _as_in_ir(op: str, count: int, result: str, source: str, twice: str = "", flags: tuple[str, ...] = ()) -> Handler:
    """An operation of the IR on `count` floats, or on pairs of them."""
    type_ = VectorType(2, FLOATS[result]) if twice else FLOATS[result]

    def run(registers: Registers, target: str, *operands: str) -> None:
        if len(operands) != count:
            raise Indeterminate(f"an instruction for {op} with {len(operands) + 1} operands is not modelled")
        values = [registers.number(text, source + twice) for text in operands]
        if twice:
            whole = integer(2 * TYPE_BITS[result])
            pairs = [registers.operate("bitcast", type_, value, source=whole) for value in values]
            value = registers.operate("bitcast", whole, registers.operate(op, type_, *pairs, flags=flags), source=type_)
        else:
            value = registers.operate(op, type_, *values, source=FLOATS[source], flags=flags)
        registers.write(target, value, result + twice)

    return run


@handles(f"(add|sub|mul)(.rn)?.{_FLOAT}((?<!64)x2)?")
def _arithmetic(op: str, rounding: str, type_: str, twice: str) -> Handler:
    """Without a rounding modifier, ptxas may fuse it."""
    return _as_in_ir(f"f{op}", 2, type_, type_, twice, () if rounding else ("contract",))


@handles(f"fma.rn.{_FLOAT}((?<!64)x2)?")
def _fma(type_: str, twice: str) -> Handler:
    return _as_in_ir("llvm.fma", 3, type_, type_, twice)


@handles(f"cvt(.rn)?.{_FLOAT}.{_FLOAT}")
def _reformat(rounding: str, result: str, source: str) -> Handler | None:
    if TYPE_BITS[result] == TYPE_BITS[source]:
        return None
    return _as_in_ir("fpext" if TYPE_BITS[result] > TYPE_BITS[source] else "fptrunc", 1, result, source)


@handles(r"(\w+.(?:approx|full)(?:.ftz)?).(f32|f64|b?f16)(x2)?")
def _approximate(stem: str, type_: str, twice: str) -> Handler | None:
    """NVVM's intrinsic of the same name knows the bound on its error."""
    name = f"llvm.nvvm.{stem}"
    if name not in INTRINSICS or not lookup(f"{stem}.{type_}{twice}"):
        return None
    return _as_in_ir(name, 2 if stem.startswith("div") else 1, type_, type_, twice)
