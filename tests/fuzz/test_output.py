"""A repro of a crash has an output, so that a compiler with the fix is checked on it."""

import pytest

from fuzz.triage.output import with_output
from oracles.judge import judge
from oracles.toolchain import Setup, Toolchain
from oracles.verdict import Verdict
from warpsmith.case import Case, Launch
from warpsmith.ir.parser import parse_module


@pytest.mark.parametrize(
    ("body", "added"),
    [
        ("%r = udiv i32 7, 2", "store i32 %r, ptr %p"),
        ("%r = add i32 poison, 2", "store i32 1, ptr %p"),
        ("store i8 3, ptr %out", ""),
    ],
)
def test_one_store_is_added_where_nothing_would_be_compared(body, added, llc, tools):
    text = f"define ptx_kernel void @k(ptr %out) {{\nfence seq_cst\n{body}\nret void\n}}"
    case = Case(parse_module(text), "k", Launch(), (bytes(1),))
    with Toolchain(Setup(llc(16), executor="emulator")) as older:
        repro, result = with_output(older, case, judge(older, case))
    assert (result.verdict, repro.size - case.size) == (Verdict.CRASH, bool(added))
    assert added in repro.ir()
    assert judge(tools, repro).verdict is Verdict.OK
