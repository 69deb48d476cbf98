"""Values and users' text in a report: what is printed reads back as what was meant."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzz.triage.report.markdown import code, fenced, plain, with_spans
from fuzz.triage.report.spelling import spell, spell_scalar, spell_typed
from oracles.buffers import Buffer
from oracles.reference import cells
from oracles.reference.trace import constant_of
from oracles.values import Scalar, Typed, bytes_of, paths_in, read_typed
from warpsmith.backends.targets import NVPTX
from warpsmith.ir.literals import read_float
from warpsmith.ir.model import Constant
from warpsmith.ir.references import parts_of
from warpsmith.ir.types import (
    BFLOAT,
    DOUBLE,
    FLOAT,
    FLOATS,
    HALF,
    I1,
    I8,
    I16,
    I32,
    ArrayType,
    StructType,
    VectorType,
    integer,
)

LAYOUT = NVPTX.layout(22)
floats = st.sampled_from(list(FLOATS.values()))
integers = st.integers(2, 200).map(integer)
elements = floats | integers | st.just(I1)
types = st.recursive(
    elements | st.builds(VectorType, st.integers(1, 5), elements),
    lambda inner: (
        st.builds(ArrayType, st.integers(1, 3), inner)
        | st.builds(StructType, st.lists(inner, min_size=1, max_size=3), st.booleans())
    ),
    max_leaves=4,
)


def bits_of(type_):
    top = 1 << type_.bits
    return st.integers(0, top - 1) | st.randoms(use_true_random=False).map(lambda random: random.randrange(top))


@settings(max_examples=400)
@given(floats, st.booleans(), st.data())
def test_a_float_reads_back_as_its_bits(type_, is_brief, data):
    bits = data.draw(bits_of(type_))
    number, _, rest = spell_scalar(Scalar(type_, bits), is_brief=is_brief).partition(" ")
    if "nan" in number:
        assert (int(rest.strip("()"), 16), "snan" in number) == (bits, not bits & type_.quiet)
    else:
        assert read_float(type_, "+inf" if number == "inf" else number) == bits
        assert not rest or int(rest.strip("()"), 16) == bits


@settings(max_examples=200)
@given(integers, st.booleans(), st.data())
def test_every_reading_of_an_integer_is_its_bits(type_, is_brief, data):
    bits = data.draw(bits_of(type_))
    readings = re.findall(r"-?\d\w*", spell_scalar(Scalar(type_, bits), is_brief=is_brief))
    assert {int(one, 0) % (1 << type_.bits) for one in readings} == {bits}


@given(integers, st.data())
def test_open_bits_hide_no_known_bit(type_, data):
    bits, unknown = (
        data.draw(bits_of(type_)),
        data.draw(bits_of(type_).filter(lambda mask: 0 < mask < 2**type_.bits - 1)),
    )
    text = spell_scalar(Scalar(type_, bits, unknown))
    low, high = int(text.replace("?", "0"), 0), int(text.replace("?", "f" if text[1] == "x" else "1"), 0)
    assert (low, high) == (bits & ~unknown, bits | unknown)


@given(types, st.data())
def test_bytes_are_read_as_the_reference_reads_them(type_, data):
    raw = data.draw(st.binary(min_size=LAYOUT.size(type_), max_size=LAYOUT.size(type_)))
    value = read_typed(Buffer.known(raw), 0, type_, LAYOUT)
    decoded = cells.decode(np.frombuffer(raw, np.uint8)[None].astype(np.uint64), type_, LAYOUT)
    constants = [one for one in parts_of(constant_of(decoded, type_, 0)) if isinstance(one, Constant)]
    assert [one[:2] for one in value.scalars] == [(one.type, one.bits) for one in constants]
    assert len(set(paths_in(type_))) == len(constants)
    assert read_typed(Buffer.known(bytes_of(value, LAYOUT)), 0, type_, LAYOUT) == value


@pytest.mark.parametrize(
    ("type_", "digits", "text"),
    [
        (FLOAT, "00000080", "float -0.0"),
        (FLOAT, "cdcccc3d", "float 0.1 (0x3dcccccd)"),
        (HALF, "ff7b", "half 65504.0"),
        (BFLOAT, "c1ff", "bfloat -nan (0xffc1)"),
        (DOUBLE, "0100000000000000", "double 5.0e-324 (0x0000000000000001)"),
        (I8, "fa", "i8 -6 (unsigned 250)"),
        (integer(24), "000080", "i24 -8388608 (0x800000)"),
        (VectorType(4, integer(4)), "21f3", "<4 x i4> <1, 2, 3, -1>"),
        (StructType([I1, ArrayType(2, I16)]), "01ff02000300", "{ i1, [2 x i16] } { true, [2, 3] }"),
    ],
)
def test_typed_values(type_, digits, text):
    assert spell_typed(read_typed(Buffer.known(bytes.fromhex(digits)), 0, type_, LAYOUT)) == text


def test_a_long_value_is_cut_to_the_elements_that_matter():
    value = Typed(ArrayType(100, I32), tuple(Scalar(I32, 2 * at) for at in range(100)))
    assert spell(value, focus=[70, 41]) == "with [41] = 82, [70] = 140, ..."


@given(st.text("ab_*`[]()<>!#@&|~\\\n -", min_size=1).filter(str.strip))
def test_a_users_text_stays_text(text):
    markdown = pytest.importorskip("markdown_it").MarkdownIt("commonmark").enable("strikethrough")

    def rendered(source):
        _, inline, _ = markdown.parse(f"# x {source}")
        assert {token.type for token in inline.children} <= {"text", "code_inline"}
        return "".join(token.content for token in inline.children)[2:]

    assert rendered(plain(text)) == rendered(code(text)) == " ".join(text.split())
    assert set(rendered(with_spans(text))) - {" ", "`"} == set(text) - {" ", "`", "\n"}
    (block,) = markdown.parse(fenced(text))
    assert (block.type, block.content.split()) == ("fence", text.split())


def test_a_symbol_is_no_mention():
    assert plain("in @octocat, see #12") == "in `@octocat,` see `#12`"
