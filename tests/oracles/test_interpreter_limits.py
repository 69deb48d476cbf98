"""A short kernel that asks for a lot runs in bounded memory, or stops at a stated limit."""

import tracemalloc
from contextlib import contextmanager

import pytest

from oracles.artifact import Artifact
from oracles.executor import Argument, Job
from oracles.ptx.emulator import Emulator
from oracles.reference import OverLimit, Undefined, access_log, interpret
from oracles.reference.trace import trace
from oracles.subject import with_any_arguments
from warpsmith import limits
from warpsmith.case import Case, Launch
from warpsmith.errors import UserError
from warpsmith.flags import Flags
from warpsmith.ir.parser import parse_module
from warpsmith.source import Subject

ONE, FULL = Launch(), Launch(4, 1024)
BARRIER = "call void @llvm.nvvm.barrier0()"


@contextmanager
def within_mib(most):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < most << 20
    finally:
        tracemalloc.stop()


def kernel(body, before="", launch=FULL, size=64, parameters="ptr %out"):
    """`body` has its lines separated by `;`. %t is the thread's number in its block, and %own its word of %out."""
    start = "%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(); %own = getelementptr i32, ptr %out, i32 %t"
    lines = f"{start}; {body}; ret void".replace(";", "\n")
    text = f"{before}\ndefine ptx_kernel void @k({parameters}) {{\nentry:\n{lines}\n}}"
    return Case(parse_module(text), "k", launch, (bytes(size),))


def loop(body, times, source="entry"):
    return f"""br label %loop; loop:; %i = phi i32 [0, %{source}], [%next, %loop]; {body}
        %next = add i32 %i, 1; %more = icmp ult i32 %next, {times}; br i1 %more, label %loop, label %end; end:"""


def in_thread_0(body):
    return f"%first = icmp eq i32 %t, 0; br i1 %first, label %alone, label %end; alone:; {body}"


MOVE = "call void @llvm.memmove.p0.p0.i64(ptr %out, ptr %out, i64 500000, i1 false)"
BOUNDED = {
    "loads": kernel(loop("%x = load volatile i32, ptr %out", 1000)),
    "stores": kernel(loop("store i32 1, ptr %own", 2000), "", Launch(1, 1024), 4096),
    "block copies": kernel(loop(MOVE, 20), launch=ONE, size=500_000),
    "allocas": kernel(in_thread_0(loop("%a = alloca i8", 3000, "alone"))),
    "a byval copy": kernel(
        in_thread_0("call void @f(ptr byval([16000 x i8]) %out); br label %end; end:"),
        "define void @f(ptr byval([16000 x i8]) %p) {\nret void\n}",
        size=16_000,
    ),
    "a vector's initializer": kernel("", "@g = global <4096 x i8> splat (i8 1)"),
    "constants": kernel(f"switch i32 %t, label %end [{' '.join(f'i32 {n}, label %end' for n in range(3000))}]; end:"),
    "choices": kernel(
        loop("%x = call half @llvm.fmuladd.f16(half 0xH3C01, half 0xH3C01, half 0xHBC02)", 4000), launch=ONE
    ),
}


@pytest.mark.parametrize("case", BOUNDED.values(), ids=BOUNDED)
def test_memory_does_not_grow_with_the_work(case):
    with within_mib(48):
        assert interpret(case).unknown == 0


RECURSIVE = "define void @f(ptr %p) {\n%x = add <512 x i8> poison, poison\ncall void @f(ptr %p)\nret void\n}"
TOO_LARGE = {
    "a value": (kernel("%x = load <32768 x i1>, ptr %out"), "in 4096 threads is larger"),
    "an initializer": (kernel("", "@g = global <8192 x i1> splat (i1 1)"), "in 4096 threads is larger"),
    "an operand's operand": (
        kernel("store i8 extractelement (<4096 x i8> splat (i8 1), i32 0), ptr %out"),
        "in 4096 threads is larger",
    ),
    "many values": (kernel("load <512 x i8>, ptr %out;" * 20), "the values of its threads"),
    "many members": (kernel("load [32768 x {}], ptr %out;" * 20, launch=ONE), "the values of its threads"),
    "many arguments": (
        kernel(f"call void (...) @f({', '.join(['<512 x i8> poison'] * 20)})", "define void @f(...) {\nret void\n}"),
        "the values of its threads",
    ),
}


@pytest.mark.parametrize(("case", "reason"), TOO_LARGE.values(), ids=TOO_LARGE)
def test_values_are_measured_before_they_are_made(case, reason):
    with within_mib(16):
        with pytest.raises(OverLimit, match=reason):
            interpret(case)
        assert set(trace(case, 22)) <= {("k", "t"), ("k", "own")}


def test_values_count_only_while_their_call_is_in_progress(monkeypatch):
    monkeypatch.setattr(limits, "REFERENCE_HELD_BYTES", 1 << 20)
    returning = RECURSIVE.replace("call void @f(ptr %p)", "")
    assert interpret(kernel(loop("call void @f(ptr %out)", 40), returning, Launch(1, 32))).call_depth == 1
    with pytest.raises(OverLimit, match="the values of its threads"):
        interpret(kernel("call void @f(ptr %out)", RECURSIVE, Launch(1, 32)))


def test_the_reference_stops_when_its_time_is_up():
    with pytest.raises(OverLimit, match="limit of 0 seconds"):
        interpret(kernel(""), seconds=0)


OTHER = "%u = xor i32 %t, 1; %other = getelementptr i32, ptr %out, i32 %u"


@pytest.mark.parametrize(
    ("body", "grid", "expected"),
    [
        (f"store i32 %t, ptr %own; {BARRIER}; %x = load i32, ptr %other", 1, "0000000001000000"),
        (f"%x = load i32, ptr %other; store i32 %t, ptr %own; {BARRIER}; store i32 1, ptr %own", 1, "race at store"),
        (f"{BARRIER}; store i32 %t, ptr %own; %x = load i32, ptr %other", 1, "race at load"),
        (f"store i32 %t, ptr %own; {BARRIER}; %x = load i32, ptr %own", 2, "race at load"),
        (f"%x = load i32, ptr %own, !invariant.load !{{}}; {BARRIER}; store i32 1, ptr %own", 1, "invariant at load"),
        ("%x = atomicrmw add ptr %out, i32 3 monotonic; %y = atomicrmw sub ptr %out, i32 1 monotonic", 2, "0800000000000000"),
        ("%x = atomicrmw add ptr %out, i32 3 monotonic; %y = atomicrmw or ptr %out, i32 1 monotonic", 1, "????????00000000"),
        (f"%x = atomicrmw add ptr %out, i32 3 monotonic; {BARRIER}; %y = atomicrmw or ptr %out, i32 1 monotonic", 1, "0700000000000000"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("log_cells", [0, 1 << 20])
def test_races_are_found_whether_or_not_the_log_holds_the_run(body, grid, expected, log_cells, monkeypatch):
    monkeypatch.setattr(access_log, "_MOST_CELLS", log_cells)
    try:
        found = interpret(kernel(f"{OTHER}; {body}", launch=Launch(grid, 2), size=8)).buffers[0].hex()
    except Undefined as stop:
        found = f"{'race' if 'race' in stop.reason else 'invariant'} at {stop.instruction.op}"
    assert found == expected


def test_too_many_bytes_of_arguments_are_not_made_up():
    case = kernel("", parameters=", ".join(["ptr %out", *["[1000000 x i8]"] * 50]))
    with within_mib(1), pytest.raises(UserError, match="limit of 4 MiB"):
        with_any_arguments(Subject(case.kernel, case, case.parameters, Flags()), 22)


def emulate(body, before=""):
    ptx = f""".version 8.0\n.target sm_80\n.address_size 64\n{before}
    .visible .entry k(.param .u64 out) {{ .reg .b32 %r<2000>; {body} ret; }}"""
    return Emulator().run(Job(Artifact(ptx), "k", FULL, (Argument(bytes(4), True),)))


def additions(count):
    return "".join(f"add.u32 %r{number}, %tid.x, 1;" for number in range(count))


@pytest.mark.parametrize(
    ("body", "before"),
    [
        (additions(2000), ""),
        ("call f;", f".func f() {{ .reg .b32 %r<20>; {additions(20)} call f; ret; }}"),
        ("{ .param .b8 a[100000]; call f, (a); }", ".func f(.param .b8 x[100000]) { ret; }"),
    ],
    ids=["registers", "recursion", "a parameter"],
)
def test_the_emulator_bounds_what_its_frames_hold(body, before, monkeypatch):
    monkeypatch.setattr(limits, "EMULATOR_HELD_BYTES", 4 << 20)
    with within_mib(12):
        assert "take more than the limit of 4 MiB" in emulate(body, before).obstacle


def test_the_emulator_stops_when_its_time_is_up(monkeypatch):
    monkeypatch.setattr(limits, "EMULATOR_SECONDS", 0)
    assert emulate("again: bra again;").obstacle == "it runs longer than the limit of 0 seconds"
