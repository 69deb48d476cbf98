"""Turns a form into an instruction, in each of its encodings: plain, SDWA, DPP, packed, mixed and scalar."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

from oracles.amdgpu import division, float_forms, operands  # noqa: F401 (the first two fill the table of forms)
from oracles.amdgpu.decoding import Instruction, Run
from oracles.amdgpu.dpp import dpp_of
from oracles.amdgpu.floats import F32
from oracles.amdgpu.forms import FORMS, MASK, Form
from oracles.amdgpu.integer_forms import extended
from oracles.amdgpu.modifiers import Field, Source, finisher, selection, source_named, typed_reader, width_of
from oracles.amdgpu.operands import Reader, Writer
from oracles.amdgpu.registers import BOTH
from oracles.amdgpu.wave import Wave, lanes_in, mask_of
from oracles.emulation.ieee import Words

_LOW_HALF, _HIGH_HALF = Field(0, 16), Field(16, 16)
# On gfx9, 16-bit instructions zero the high half, unless VOP3 is their only encoding and they can select a half.
_KEEP_HIGH_HALF = ("v_add_i16", "v_sub_i16")
_ZERO_HIGH_HALF = ("v_mac_", "v_madak_", "v_madmk_", "v_mad_legacy_", "v_div_fixup_legacy_")


@cache
def _form_named(name: str) -> Form | None:
    found = FORMS.find(name)
    return found[0](*found[1]) if found else None


def _vcc(one: Instruction) -> str:
    return "vcc" if one.processor.lanes == 64 else "vcc_lo"


def _source(one: Instruction, source: Source, type_: str, flushes: bool = False, held_as: str = "") -> Reader:
    if type_ == MASK:
        read = one.scalar(source.text, one.mask_type)
        return lambda wave: lanes_in(read(wave), wave.size).flags
    field = source.field or Field(0, width_of(type_))
    one.note(one.reads, source.text, held_as or type_, field.halves)
    return typed_reader(source, type_, held_as or type_, flushes)


def _mask_result(one: Instruction, *texts: str) -> Writer:
    """The bits of the lanes that are off become zero."""
    writers = [one.scalar_result(text, one.mask_type) for text in texts]

    def write(wave: Wave, flags: Words) -> None:
        mask = mask_of(flags & wave.active)
        for each in writers:
            each(wave, mask)

    return write


def _field_result(one: Instruction, text: str, type_: str, field: Field, rest: str) -> Writer:
    """`rest` says what becomes of the register's other bits, in SDWA's words."""
    (start, width), mask = field, field.mask
    write = one.vector_result(text, type_, field.halves if rest == "UNUSED_PRESERVE" else BOTH)
    if rest == "UNUSED_PAD":
        return lambda wave, bits: write(wave, (bits & mask) << start)
    if rest == "UNUSED_SEXT":
        return lambda wave, bits: write(wave, extended(bits, width) << start)
    old = operands.reader(text, "u32")
    return lambda wave, bits: write(wave, old(wave) & ~(mask << start) | (bits & mask) << start)


def _result(one: Instruction, form: Form, text: str, is_high: bool) -> Writer:
    is_narrow = width_of(form.result) == 16
    if "dst_sel" in one.modifiers:
        field, rest = selection(one.modifiers.pop("dst_sel")), one.modifiers.pop("dst_unused", "UNUSED_PRESERVE")
        if field:
            return _field_result(one, text, "u32", field, rest)
    if not is_narrow:
        return one.vector_result(text, form.result)
    keeps = one.processor.generation > 9 or len(form.sources) == 3 or one.name in _KEEP_HIGH_HALF
    zeroes = not keeps or one.name.startswith(_ZERO_HIGH_HALF) or not text.startswith("v")
    half = _HIGH_HALF if is_high or text.endswith(".h") else _LOW_HALF
    return _field_result(one, text, form.result, half, "UNUSED_PAD" if zeroes else "UNUSED_PRESERVE")


def _output_factor(one: Instruction) -> float:
    """Before gfx12, kernels run in IEEE mode, where hardware ignores it."""
    factor = one.number("mul", 1) / one.number("div", 1)
    return factor if one.processor.generation >= 12 else 1


def _split(one: Instruction, form: Form) -> tuple[list[str], list[str]]:
    """Its results and its sources, with those that the text leaves out."""
    is_implied = one.name.startswith("s_cmp") or (one.name.startswith("v_cmpx") and one.processor.generation > 9)
    count = form.has_carry + (not is_implied)
    takes_vcc = one.name.startswith("v_div_fmas") or one.mnemonic.startswith("v_dual_cndmask")
    texts = one.take(count + len(form.sources) - form.accumulates - takes_vcc)
    results, sources = texts[:count], texts[count:] + texts[:1] * form.accumulates + [_vcc(one)] * takes_vcc
    if one.name.startswith("v_cmpx"):
        results.append(_vcc(one).replace("vcc", "exec"))
    return results, sources


def _sources(one: Instruction, form: Form, texts: list[str], selects: list[int]) -> list[Reader]:
    readers = []
    for at, (text, type_) in enumerate(zip(texts, form.sources, strict=True)):
        source = source_named(text)
        if f"src{at}_sel" in one.modifiers:
            source = source._replace(field=selection(one.modifiers.pop(f"src{at}_sel")))
        elif selects[at] and type_.endswith("16"):
            source = source._replace(field=_HIGH_HALF)
        readers.append(_source(one, source, type_, form.flushes))
    return readers


def _set_scc(wave: Wave, flags: Words) -> None:
    wave.scc = bool(flags[0])


def _committer(one: Instruction, form: Form, texts: list[str], is_high: bool) -> Writer:
    if form.result == MASK:
        one.writes += [] if texts else [("scc", "u1")]
        return _mask_result(one, *texts) if texts else _set_scc
    finish = finisher(form.result, one.flag("clamp"), form.flushes, _output_factor(one))
    write = _result(one, form, texts[0], is_high)
    if not form.has_carry:
        return lambda wave, result: write(wave, finish(wave, result))
    write_carry = _mask_result(one, texts[1])

    def commit(wave: Wave, pair: Words) -> None:
        write(wave, finish(wave, pair[0]))
        write_carry(wave, pair[1])

    return commit


def _plain(one: Instruction, form: Form) -> Run:
    results, texts = _split(one, form)
    written_out = len(texts) - form.accumulates
    selects = one.numbers("op_sel", len(texts) + 1)
    is_high = bool(selects[-1] if not form.accumulates else selects[-1] or selects[written_out])
    sources, commit = _sources(one, form, texts, selects), _committer(one, form, results, is_high)
    options = {name: one.numbers(name, 2) if name == "neg_lo" else one.number(name) for name in form.options}
    compute = partial(form.compute, **options) if options else form.compute
    if not one.mnemonic.endswith("_dpp"):
        return lambda wave: commit(wave, compute(*[read(wave) for read in sources]))
    move = dpp_of(one)

    def run(wave: Wave) -> None:
        first, *rest = [read(wave) for read in sources]
        first, enabled = move(wave, first)
        wave.active = enabled
        commit(wave, compute(first, *rest))
        wave.follow_exec()

    return run


def _packed(one: Instruction, form: Form) -> Run:
    """The form runs once for each half of the result, on the halves of its sources that `op_sel` gives."""
    count, width = len(form.sources), width_of(form.result)
    target, *texts = one.take(1 + count - form.accumulates)
    texts += [target] * form.accumulates
    held_as = "u64" if width == 32 else form.result
    halves = []
    for selects, default, negates in (("op_sel", 0, "neg_lo"), ("op_sel_hi", 1, "neg_hi")):
        parts = zip(texts, form.sources, one.numbers(selects, count, default), one.numbers(negates, count), strict=True)
        halves.append(
            [
                _source(one, _part(text, width, select, negate), type_, held_as=held_as)
                for text, type_, select, negate in parts
            ]
        )
    finish, mask = finisher(form.result, one.flag("clamp"), form.flushes), (1 << width) - 1
    write = one.vector_result(target, f"u{2 * width}")

    def run(wave: Wave) -> None:
        low, high = (finish(wave, form.compute(*[read(wave) for read in sources])) for sources in halves)
        write(wave, low & mask | high << width)

    return run


def _part(text: str, width: int, select: int, negate: int) -> Source:
    """A constant is one word, even where the operand is a pair."""
    if width == 32 and "." in text:
        text = hex(operands.constant(text, "f32"))
    return Source(text, is_negated=bool(negate), field=Field(width * select, width))


def _move_two(one: Instruction) -> Run:
    target, *texts = one.take(3)
    parts = [_part(text, 32, select, 0) for text, select in zip(texts, one.numbers("op_sel", 2), strict=True)]
    one.numbers("op_sel_hi", 2)
    low, high = (_source(one, part, "u32", held_as="u64") for part in parts)
    write = one.vector_result(target, "u64")
    return lambda wave: write(wave, low(wave) | high(wave) << 32)


def _mixed(one: Instruction) -> Run:
    """A float's fma, on floats or halves. For a half as its result, it rounds twice."""
    (target, *texts), sources = one.take(4), []
    for text, is_high, is_half in zip(texts, one.numbers("op_sel", 3), one.numbers("op_sel_hi", 3), strict=True):
        source = source_named(text)._replace(field=_HIGH_HALF if is_high and is_half else None)
        sources.append(_source(one, source, "f16" if is_half else "f32"))
    clamps = one.flag("clamp")
    to_float, to_half = finisher("f32", clamps, False), finisher("f16", clamps, False)
    if one.name.endswith("f32"):
        write = one.vector_result(target, "f32")
        return lambda wave: write(wave, to_float(wave, F32.fma(*[read(wave) for read in sources])))
    write = _field_result(one, target, "f16", _HIGH_HALF if "mixhi" in one.name else _LOW_HALF, "UNUSED_PRESERVE")

    def run(wave: Wave) -> None:
        write(wave, to_half(wave, F32.numbers(to_float(wave, F32.fma(*[read(wave) for read in sources])))))

    return run


def builder_for(name: str) -> Callable[[Instruction], Run] | None:
    if name in ("v_fma_mix_f32", "v_fma_mixlo_f16", "v_fma_mixhi_f16"):
        return _mixed
    if name == "v_pk_mov_b32":
        return _move_two
    if name.startswith("v_pk_"):
        form = _form_named(name.replace("_pk", ""))
        return partial(_packed, form=form) if form and form.result != MASK else None
    is_scalar_float = name.startswith("s_") and ("_f16" in name or "_f32" in name)
    form = _form_named(f"v_{name[2:]}" if is_scalar_float else name)
    return partial(_plain, form=form) if form else None
