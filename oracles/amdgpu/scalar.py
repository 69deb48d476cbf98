"""The scalar ALU. Values are Python's integers, signed where the type is."""

from __future__ import annotations

import operator
from collections.abc import Callable

from oracles.amdgpu.decoding import INSTRUCTIONS, Instruction, Run
from oracles.amdgpu.operands import ScalarReader, integer, signed
from oracles.amdgpu.registers import M0, VCC
from oracles.amdgpu.wave import WORD, Wave

row = INSTRUCTIONS.row
Compute = Callable[..., int]
_LOGIC: dict[str, Compute] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
    "andn1": lambda a, b: ~a & b,
    "orn1": lambda a, b: ~a | b,
    "andn2": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
}
_ANY_LOGIC = "|".join(_LOGIC)


def _source(one: Instruction, text: str, type_: str) -> ScalarReader:
    read, width = one.scalar(text, type_), int(type_[1:])
    return (lambda wave: signed(read(wave), width)) if type_[0] == "i" else read


def _plain(one: Instruction, compute: Compute, result: str, *types: str, tests: bool = False) -> Run:
    """With `tests`, SCC says whether the result is not zero. Otherwise it keeps its value."""
    target, *texts = one.take(1 + len(types))
    sources = [_source(one, text, type_) for text, type_ in zip(texts, types, strict=True)]
    write, mask = one.scalar_result(target, result), (1 << int(result[1:])) - 1
    if tests:
        one.writes.append(("scc", "u1"))

    def run(wave: Wave) -> None:
        number = compute(*[read(wave) for read in sources]) & mask
        write(wave, number)
        if tests:
            wave.scc = number != 0

    return run


def _flagging(one: Instruction, compute: Callable[[int, int, bool], tuple[int, bool]], type_: str) -> Run:
    """From two operands and SCC to a result and SCC."""
    target, left, right = one.take(3)
    a, b, write = _source(one, left, type_), _source(one, right, type_), one.scalar_result(target, type_)
    one.writes.append(("scc", "u1"))

    def run(wave: Wave) -> None:
        number, wave.scc = compute(a(wave), b(wave), wave.scc)
        write(wave, number)

    return run


def _with_overflow(number: int, type_: str) -> tuple[int, bool]:
    return number, number != (signed(number, 32) if type_ == "i32" else number & WORD)


def _spell_out(one: Instruction, type_: str, *, reuses_result: bool = False) -> None:
    """Rewrites an instruction that has a 16-bit immediate as its kin with a literal."""
    target, immediate = one.take(2)
    number = integer(immediate) & 0xFFFF
    one.operands = [target] * (1 + reuses_result) + [str(signed(number, 16) if type_ == "i32" else number)]


@row(r"s_mov_b(32|64)")
def _move(one: Instruction, width: str) -> Run:
    target, source = one.take(2)
    read, write = one.scalar(source, f"u{width}"), one.scalar_result(target, f"u{width}")
    return lambda wave: write(wave, read(wave))


@row(r"s_movk_i32")
def _move_immediate(one: Instruction) -> Run:
    _spell_out(one, "i32")
    return _move(one, "32")


@row(r"s_(cselect|cmov|cmovk)_[bi](32|64)")
def _select(one: Instruction, name: str, width: str) -> Run:
    if name == "cmovk":
        _spell_out(one, "i32")
    target, first, second = one.take(3) if name == "cselect" else [*one.take(2), one.operands[0]]
    a, b = one.scalar(first, f"u{width}"), one.scalar(second, f"u{width}")
    write = one.scalar_result(target, f"u{width}")
    one.reads.append(("scc", "u1"))
    return lambda wave: write(wave, a(wave) if wave.scc else b(wave))


@row(r"s_(add|sub)(c|b|k|)_([iu]32)")
def _add(one: Instruction, name: str, variant: str, type_: str) -> Run:
    sign, takes_carry = 1 if name == "add" else -1, variant in ("c", "b")
    if variant == "k":
        _spell_out(one, "i32", reuses_result=True)
    if takes_carry:
        one.reads.append(("scc", "u1"))
    return _flagging(one, lambda a, b, scc: _with_overflow(a + sign * (b + (scc and takes_carry)), type_), type_)


@row(r"s_lshl([1-4])_add_u32")
def _shift_and_add(one: Instruction, count: str) -> Run:
    return _flagging(one, lambda a, b, scc: _with_overflow((a << int(count)) + b, "u32"), "u32")


@row(r"s_(min|max)_([iu]32)")
def _extreme(one: Instruction, name: str, type_: str) -> Run:
    prefers = operator.lt if name == "min" else operator.ge
    return _flagging(one, lambda a, b, scc: (a, True) if prefers(a, b) else (b, False), type_)


@row(r"s_(add|sub|mul)_u64")
def _wide(one: Instruction, name: str) -> Run:
    return _plain(one, getattr(operator, name), "u64", "u64", "u64")


@row(r"s_mul(k|_hi|)_([iu]32)")
def _multiply(one: Instruction, variant: str, type_: str) -> Run:
    if variant == "k":
        _spell_out(one, "i32", reuses_result=True)
    shift = 32 if variant == "_hi" else 0
    return _plain(one, lambda a, b: a * b >> shift, type_, type_, type_)


@row(r"s_abs_i32")
def _absolute(one: Instruction) -> Run:
    return _plain(one, abs, "u32", "i32", tests=True)


@row(r"s_absdiff_i32")
def _distance(one: Instruction) -> Run:
    return _plain(one, lambda a, b: abs(signed(a - b, 32)), "u32", "i32", "i32", tests=True)


@row(rf"s_({_ANY_LOGIC})_b(32|64)")
def _logic(one: Instruction, name: str, width: str) -> Run:
    return _plain(one, _LOGIC[name], *[f"u{width}"] * 3, tests=True)


@row(rf"s_({_ANY_LOGIC})_(save|wr)exec_b(32|64)")
def _save_exec(one: Instruction, name: str, kept: str, width: str) -> Run:
    (target, source), type_, compute = one.take(2), f"u{width}", _LOGIC[name]
    own, mask = "exec" if width == "64" else "exec_lo", (1 << int(width)) - 1
    read, read_exec = one.scalar(source, type_), one.scalar(own, type_)
    write, write_exec = one.scalar_result(target, type_), one.scalar_result(own, type_)

    def run(wave: Wave) -> None:
        old = read_exec(wave)
        new = compute(read(wave), old) & mask
        write_exec(wave, new)
        write(wave, old if kept == "save" else new)
        wave.scc = new != 0

    return run


@row(r"s_(lshl_b|lshr_b|ashr_i)(32|64)")
def _shift(one: Instruction, name: str, width: str) -> Run:
    shift, type_, bits = operator.lshift if name == "lshl_b" else operator.rshift, name[-1] + width, int(width)
    return _plain(one, lambda a, count: shift(a, count % bits), type_, type_, "u32", tests=True)


@row(r"s_bfe_([iu])(32|64)")
def _extract(one: Instruction, sign: str, width: str) -> Run:
    def field(number: int, control: int) -> int:
        length = control >> 16 & 0x7F
        bits = number >> control % int(width) & (1 << length) - 1
        return signed(bits, length) if sign == "i" and length else bits

    return _plain(one, field, sign + width, sign + width, "u32", tests=True)


@row(r"s_bfm_b(32|64)")
def _make_mask(one: Instruction, width: str) -> Run:
    bits = int(width)
    return _plain(one, lambda length, start: (1 << length % bits) - 1 << start % bits, f"u{width}", "u32", "u32")


@row(r"s_bitset([01])_b(32|64)")
def _set_bit(one: Instruction, bit: str, width: str) -> Run:
    target, index = one.take(2)
    one.operands, type_, bits = [target, target, index], f"u{width}", int(width)
    return _plain(one, lambda old, at: old & ~(1 << at % bits) | int(bit) << at % bits, type_, type_, "u32")


def _quads(number: int, width: int) -> list[bool]:
    return [number >> at & 0xF != 0 for at in range(0, width, 4)]


# From the bits and their count. These set SCC.
_TESTED: dict[str, Compute] = {
    "not": lambda a, width: ~a,
    "bcnt1_i32": lambda a, width: a.bit_count(),
    "bcnt0_i32": lambda a, width: width - a.bit_count(),
    "wqm": lambda a, width: sum(0xF * is_on << 4 * at for at, is_on in enumerate(_quads(a, width))),
    "quadmask": lambda a, width: sum(is_on << at for at, is_on in enumerate(_quads(a, width))),
}
_UNTESTED: dict[str, Compute] = {
    "brev": lambda a, width: int(f"{a:0{width}b}"[::-1], 2),
    "ff1_i32": lambda a, width: (a & -a).bit_length() - 1,
    "ff0_i32": lambda a, width: (~a & a + 1 & (1 << width) - 1).bit_length() - 1,
    "flbit_i32": lambda a, width: width - a.bit_length() if a else -1,
}


@row(rf"s_({'|'.join(_TESTED | _UNTESTED)})_b(32|64)")
def _on_bits(one: Instruction, name: str, width: str) -> Run:
    compute, result = (_TESTED | _UNTESTED)[name], "u32" if name.endswith("_i32") else f"u{width}"
    return _plain(one, lambda a: compute(a, int(width)), result, f"u{width}", tests=name in _TESTED)


@row(r"s_flbit_i32(_i64|)")
def _leading_sign_bits(one: Instruction, wide: str) -> Run:
    width = 64 if wide else 32
    return _plain(one, lambda a: _UNTESTED["flbit_i32"](max(a, ~a), width), "u32", f"i{width}")


@row(r"s_sext_i32_i(8|16)")
def _extend(one: Instruction, width: str) -> Run:
    return _plain(one, lambda a: signed(a, int(width)), "u32", "u32")


@row(r"s_bitreplicate_b64_b32")
def _replicate(one: Instruction) -> Run:
    return _plain(one, lambda a: 3 * int(f"{a:b}", 4), "u64", "u32")


@row(r"s_pack_([lh])([lh])_b32_b16")
def _pack(one: Instruction, first: str, second: str) -> Run:
    low, high = (16 * (half == "h") for half in (first, second))
    return _plain(one, lambda a, b: a >> low & 0xFFFF | b >> high << 16, "u32", "u32", "u32")


def _test(one: Instruction, holds: Callable[[int, int], bool], *types: str) -> Run:
    a, b = (_source(one, text, type_) for text, type_ in zip(one.take(2), types, strict=True))
    one.writes.append(("scc", "u1"))

    def run(wave: Wave) -> None:
        wave.scc = holds(a(wave), b(wave))

    return run


@row(r"s_cmp(k?)_(eq|lg|gt|ge|lt|le)_([iu]32|u64)")
def _compare(one: Instruction, immediate: str, relation: str, type_: str) -> Run:
    if immediate:
        _spell_out(one, type_)
    return _test(one, getattr(operator, relation.replace("lg", "ne")), type_, type_)


@row(r"s_bitcmp([01])_b(32|64)")
def _compare_bit(one: Instruction, bit: str, width: str) -> Run:
    return _test(one, lambda a, at: a >> at % int(width) & 1 == int(bit), f"u{width}", "u32")


@row(r"s_movrel([sd])_b(32|64)")
def _move_relative(one: Instruction, indexed: str, width: str) -> Run:
    """A source past the SGPRs is s0, and such a result is dropped."""
    target, source = one.take(2)
    words, type_ = int(width) // 32, f"u{width}"
    base = one.registers(source if indexed == "s" else target, is_vector=False).first
    one.note(one.reads, "m0", "u32")
    if indexed == "s":
        write = one.scalar_result(target, type_)

        def gather(wave: Wave) -> None:
            at = base + wave.sgprs[M0] & WORD
            at = at if at + words <= VCC else 0
            write(wave, wave.sgprs[at] | wave.sgprs[at + 1] << 32)

        return gather
    read = one.scalar(source, type_)

    def scatter(wave: Wave) -> None:
        at, number = base + wave.sgprs[M0] & WORD, read(wave)
        if at + words <= VCC:
            wave.sgprs[at : at + words] = [number & WORD, number >> 32][:words]

    return scatter
