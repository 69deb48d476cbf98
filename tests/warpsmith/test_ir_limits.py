"""Short IR that stands for a lot is refused, or read without being written out."""

import tracemalloc

import pytest

from warpsmith import limits
from warpsmith.backends.targets import NVPTX
from warpsmith.errors import InvalidIR
from warpsmith.ir import types
from warpsmith.ir.hlsl import foreign_instructions
from warpsmith.ir.layout import Unsized
from warpsmith.ir.literals import read_float
from warpsmith.ir.parser import parse_module, parse_type
from warpsmith.ir.printer import print_module
from warpsmith.ir.types import HALF

LARGE_TYPE = "%t0 = type { i8 }\n" + "".join(f"%t{n + 1} = type {{ %t{n}, %t{n} }}\n" for n in range(10))


def function(*lines):
    return "define void @f() {\n" + "\n".join(lines) + "\nret void\n}"


EXPANDING = {
    "a long splat": "@g = global <1000000000 x i8> splat (i8 1)",
    "many splats": function(*["add <1000 x i8> splat (i8 1), poison"] * 400),
    "nested splats": "@g = global <999 x i8> splat (<999 x i8> splat (<999 x i8> splat (i8 1)))",
    "a mask": function("shufflevector <1 x i8> poison, <1 x i8> poison, <1000000000 x i32> zeroinitializer"),
    "a named type": LARGE_TYPE + function(*["alloca [1 x %t10]"] * 200),
    "a named type in metadata": LARGE_TYPE + "!0 = !{" + ", ".join(["%t10 poison"] * 200) + "}",
    "attribute groups": "declare void @f() #0\n"
    + "".join(f'attributes #{n} = {{ "{"a" * 1000}" #{n + 1} #{n + 1} }}\n' for n in range(40)),
    "wide integers": function("add i8000000 -1, -1"),
    "numbered values": f"; {'_' * 10_000}1\n" + function(*["add i8 1, 1"] * 200),
}


@pytest.mark.parametrize("text", EXPANDING.values(), ids=EXPANDING)
def test_text_that_expands_past_the_limit_is_refused(text, monkeypatch):
    monkeypatch.setattr(limits, "EXPANDED_CHARACTERS", 1 << 20)
    with pytest.raises(InvalidIR, match="larger than the limit of 1 MiB"):
        parse_module(text)


def test_a_splat_that_is_too_long_to_model_is_carried_along():
    text = "@g = global <100000 x i8> splat(i8 1)\n"
    assert print_module(parse_module(text)) == text


def test_named_types_count_towards_nesting():
    chain = "".join(f"%t{n + 1} = type {{ %t{n} }}\n@g{n} = external global %t{n}\n" for n in range(100))
    with pytest.raises(InvalidIR, match=f"nested more than {limits.NESTING} deep"):
        parse_module("%t0 = type { i8 }\n" + chain)


def test_an_annotation_that_is_listed_many_times_is_kept_once():
    text = function() + '\n!nvvm.annotations = !{!0, !0, !0}\n!0 = !{ptr @f, !"kernel", i32 1}'
    assert parse_module(text).functions[0].annotations == ('!"kernel", i32 1',)


def test_an_integer_with_too_many_decimal_digits_is_printed():
    module = parse_module(f"@g = global i20000 u0x{'7' * 4900}")
    assert parse_module(print_module(module)) == module


@pytest.mark.parametrize(("last", "bits"), [("0", 0x3C00), ("1", 0x3C01)])
def test_the_last_of_very_many_digits_breaks_a_tie(last, bits):
    assert read_float(HALF, "1.00048828125" + "0" * 50_000 + last) == bits


def test_the_elements_of_a_long_array_are_never_listed():
    array = "[10000000 x i32]"
    module = parse_module(function(f"%a = alloca {array}", f"%p = getelementptr {array}, ptr %a, i32 0, i32 5"))
    tracemalloc.start()
    try:
        assert NVPTX.layout(22).offsets(parse_type(array))[-1] == 39_999_996
        assert not list(foreign_instructions(module))
        with pytest.raises(Unsized):
            NVPTX.layout(22).offsets(parse_type("[10000000 x {}]"))
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


def test_an_element_of_a_scalable_vector_can_be_used():
    text = "define i32 @f(<vscale x 2 x i32> %v) {\n%e = extractelement <vscale x 2 x i32> %v, i32 0\nret i32 %e\n}"
    assert "ret i32 %e" in print_module(parse_module(text))


def test_the_first_members_of_a_huge_array_cost_nothing():
    assert types.members(types.ArrayType(1 << 50, types.I8), 2) == (types.I8, types.I8)
