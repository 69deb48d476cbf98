"""Arguments by name and as typed values, shapes and links, as flags spell them."""

import re
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warpsmith.arguments import given_arguments, spell_arguments
from warpsmith.backends.targets import NVPTX
from warpsmith.errors import UserError
from warpsmith.flags import Flags, header_flags
from warpsmith.ir.model import Parameter
from warpsmith.ir.parser import parse_module, parse_type
from warpsmith.ir.types import FLOAT, PTR
from warpsmith.links import Link

LAYOUT = NVPTX.layout(22)
KERNEL = "define void @k(i32 %n, ptr %x, ptr byval({ptr, i8, half}) %s, ptr %0) {\nret void\n}"
PARAMETERS = parse_module(KERNEL).functions[0].parameters
QUICK = settings(max_examples=150, derandomize=True, deadline=None, database=None)
TYPES = ["i1", "i8", "i24", "i32", "i64", "i128", "i200", "half", "bfloat", "float", "double", "fp128", "ptr"]
TYPES += ["<3 x i5>", "<2 x half>", "{i8, float, ptr}", "[2 x {i16, i1}]", "<{i8, double}>", "{}"]


def flags(*lines):
    return header_flags("".join(f"; WARPSMITH: {line}\n" for line in lines))


def read(given):
    return given_arguments(given, PARAMETERS, LAYOUT, {1: FLOAT}.get)


@pytest.mark.parametrize(
    ("text", "index", "data"),
    [
        ("n=100", 0, struct.pack("<i", 100)),
        ("%n=-1", 0, b"\xff" * 4),
        ("0=0xfffffffe", 0, struct.pack("<i", -2)),
        ("010", 0, struct.pack("<i", 10)),
        ("x=1.5,2,-0.0,.5,1e3,-inf", 1, struct.pack("<6f", 1.5, 2, -0.0, 0.5, 1000, -float("inf"))),
        ("x=nan,0x7f800001", 1, struct.pack("<2I", 0x7FC00000, 0x7F800001)),
        ("x=1.00000005960464477539062500001", 1, struct.pack("<I", 0x3F800001)),  # Rounding twice gives 1.0.
        ("x=u8:255*3,1", 1, b"\xff\xff\xff\1"),
        ("x=bf16:1", 1, b"\x80\x3f"),
        ("s=null,-2,1.0", 2, struct.pack("<Qbxe4x", 0, -2, 1)),
        ("%0=f64:0.1", 3, struct.pack("<d", 0.1)),
        ("3=zeros:2", 3, bytes(2)),
    ],
)
def test_one_argument_is_read_and_the_others_are_left(text, index, data):
    assert read(flags(f"--arg {text}")) == tuple(data if at == index else None for at in range(4))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--arg m=1", "--arg m=1: no parameter has that name; it has n, x, s, 3"),
        ("--arg 4=1", "there are only 4 in all"),
        ("--arg n=1.5", "'1.5' is not an integer, which i32 takes"),
        ("--arg n=4294967296", "does not fit in i32"),
        ("--arg n=1,2", "i32 takes 1 number, not 2"),
        ("--arg n=i64:1", "i32 takes 4 bytes, not 8"),
        ("--arg n=1 --arg 0=2", "--arg n=1 gives the same argument"),
        ("--arg x=1e39", "too large for float"),
        ("--arg x=0x10", "take 8 hex digits"),
        ("--arg x=1,,2", "'' is not a number"),
        ("--arg x=f31:1", "numbers of a type"),
        ("--arg x=1*999999999999", "larger than the limit"),
        ("--arg 3=1,2", "give a type, as in f32:1,2"),
        ("--arg s=1,2,3", "--link puts an address there"),
        ("--arg =1", "no name"),
        ("--arg 1 " * 5, "it takes 4 arguments, but --arg gives 5"),
        ("--grid 2,3,4,5", "--grid takes a number, or sizes along up to three axes"),
        ("--block 2,-2", "--block takes a number"),
        ("--link s=x", "--link takes ARGUMENT+OFFSET=BUFFER"),
        ("--link 0=999999", "than the limit"),
    ],
)
def test_refusals_name_the_cause(line, message):
    with pytest.raises(UserError, match=re.escape(message)):
        read(flags(line))


def test_unnamed_arguments_with_types_are_still_bytes():
    assert flags("--arg zeros:1", "--arg hex:02 --arg i16:3") == Flags(arguments=(b"\0", b"\2", b"\3\0"))


def test_a_name_replaces_one_of_a_files_arguments_and_a_list_all_of_them():
    file = flags("--arg i32:1", "--arg f32:2", "--link 2+0=3", "--link 1=3")
    assert read(flags("--arg n=5").over(file)) == (b"\5\0\0\0", struct.pack("<f", 2), None, None)
    assert read(flags("--arg 5").over(file)) == (b"\5\0\0\0", None, None, None)
    assert Flags(arguments=(b"",)).over(flags("--arg n=1")) == Flags(arguments=(b"",))
    assert file.links == (Link(2, 0, 3), Link(1, 0, 3))


def test_a_total_replaces_a_files_shape():
    file = flags("--grid 2,3 --block 8,4,2")
    assert (file.grid, file.grid_shape, file.block, file.block_shape) == (6, (2, 3, 1), 64, (8, 4, 2))
    assert Flags(grid=6).over(file) == Flags(grid=6, block_shape=(8, 4, 2))


def test_arguments_are_spelled_as_numbers():
    arguments = b"d\0\0\0", struct.pack("<5f", 0.1, 2, 2, 2, -0.0), struct.pack("<Qbxe4x", 0, -2, 1), b"\1"
    spelled = spell_arguments(PARAMETERS, arguments, LAYOUT, {1: FLOAT}.get)
    assert spelled == ["n=100", "x=f32:0.1,2.0*3,-0.0", "s=null,-2,1.0", "3=hex:01"]


@QUICK
@given(st.sampled_from(TYPES), st.booleans(), st.data())
def test_what_is_spelled_reads_back_exactly(text, is_buffer, drawn):
    type_ = parse_type(text)
    size = LAYOUT.size(type_) * (drawn.draw(st.integers(0, 3)) if is_buffer else 1)
    data = bytes(drawn.draw(st.lists(st.sampled_from(b"\0\0\1\x7f\x80\xf0\xff=3"), min_size=size, max_size=size)))
    parameters = (Parameter(PTR, "a", byval=None if is_buffer else type_),)
    (spelled,) = spell_arguments(parameters, [data], LAYOUT, lambda at: type_)
    assert given_arguments(flags(f"--arg {spelled}"), parameters, LAYOUT) == (data,)


@QUICK
@given(
    st.sampled_from(["--arg=", "--arg=n=", "--arg=x=", "--arg=s=", "--grid=", "--link="]),
    st.lists(st.sampled_from([*"019,*.e-+=:_x%²٣", "0x", "f16:", "i8:", "hex:", "zeros:", "nan", "null"]), max_size=7),
)
def test_any_text_is_read_or_refused(flag, parts):
    try:
        assert len(read(flags(flag + "".join(parts)))) == len(PARAMETERS)
    except UserError as error:
        assert flag.split("=")[0] in str(error)  # noqa: PT017
