import time
from contextlib import suppress

import psutil
import pytest

from oracles.building import compile_case, lowering
from oracles.toolchain import Setup, Toolchain
from oracles.verdict import Verdict
from warpsmith.backends import diagnostics
from warpsmith.backends.compiler import Task
from warpsmith.backends.process import Exit
from warpsmith.backends.targets import AMDGPU, NVPTX, Codegen
from warpsmith.source import subjects_in

FINE = "define ptx_kernel void @k(ptr %out) {\nstore i32 1, ptr %out\nret void\n}"
ABORTS = "define ptx_kernel void @k(i72 %x) {\nret void\n}"
ISEL = "2.\tRunning pass 'NVPTX DAG->DAG Pattern Instruction Selection' on function '@k'"


def compiled(tools, text, **options):
    return compile_case(tools, subjects_in(text)[0].case, **options)


def test_llvmlite_goes_on_after_aborts_and_after_a_timeout(tools):
    assert [compiled(tools, text).verdict for text in (ABORTS, FINE, ABORTS, ABORTS, FINE)] == [
        "crash",
        "ok",
        "crash",
        "crash",
        "ok",
    ]
    slow = "define ptx_kernel void @k(ptr %p) {\n%a = load <256 x i256>, ptr %p\n%b = udiv <256 x i256> %a, %a\nstore <256 x i256> %b, ptr %p\nret void\n}"
    assert compiled(tools, slow, seconds=0).verdict is Verdict.HANG
    assert "st.global" in compiled(tools, FINE).ptx


def test_llvmlite_outlasts_its_forks(tools):
    assert {tools.compiler.run(Task("", NVPTX.triple, Codegen(), "verify")).status for _ in range(450)} == {0}


def test_a_hung_wrapper_is_killed_with_its_children(llc, script, tmp_path):
    wrapper = script("llc", f'[[ "$*" == *-O2* ]] || exec {llc(22)} "$@"\nsleep 600 & echo $! > {tmp_path}/pid; wait')
    with Toolchain(Setup(wrapper, executor="emulator")) as tools:
        assert compiled(tools, FINE, seconds=1).verdict is Verdict.HANG
    with suppress(psutil.NoSuchProcess):
        child, deadline = psutil.Process(int((tmp_path / "pid").read_text())), time.monotonic() + 20
        while child.status() != psutil.STATUS_ZOMBIE:  # A killed process lives until it is next scheduled.
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_ptxas_rejects_only_the_bad_texts_of_a_batch(tools):
    good = compiled(tools, FINE).ptx
    texts = [good, good.replace("st.global", "st.nowhere"), good, good.replace("ret;", "ret"), good]
    assert [ended.status == 0 for ended in tools.ptxas.validate(texts, "sm_80")] == [True, False, True, False, True]


def test_options_reach_the_compiler(tools):
    ptx = tools.compiler.run(Task(FINE, NVPTX.triple, Codegen("sm_86", (7, 4)))).output
    assert ".version 7.4\n.target sm_86" in ptx


@pytest.mark.parametrize(
    ("status", "errors", "signature", "declared"),
    [
        (-6, f"LLVM ERROR: Cannot select: 0x55d0: i1 = setcc 0x55e0, t7\n{ISEL}", "Cannot select: i1 setcc [NVPTX DAG->DAG Pattern Instruction Selection]", False),
        (139, ISEL, "SIGSEGV [NVPTX DAG->DAG Pattern Instruction Selection]", False),
        (
            -6,
            "llc: C.h:5: decltype(auto) llvm::cast(From*) [with To = llvm::GICmp; From = X]: Assertion `isa' failed.",
            "cast GICmp Assertion `isa' failed",
            False,
        ),
        (-6, "llc: /src/A.cpp:12: void llvm::f(int): Assertion `x < 4' failed.", "f Assertion `x < N' failed", False),
        (1, "error: <unknown>:0:0: in function k void (i32): dynamic alloca unsupported by NVPTX backend", "dynamic alloca unsupported by NVPTX backend", True),
        (-6, 'LLVM ERROR: Undefined external symbol "powf"', 'Undefined external symbol "powf"', True),
        (-6, 'LLVM ERROR: Undefined external symbol "__floattisf"', 'Undefined external symbol "__float', False),
    ],
)  # fmt: skip
def test_signatures_and_declared_limits(status, errors, signature, declared):
    ended = Exit(status, errors=errors)
    message, place, is_signal = diagnostics.of_compiler(ended)
    assert (f"{message} [{place}]" if place else message, is_signal) == (signature, signature.startswith("SIG"))
    assert diagnostics.is_declared_limit(ended) == declared


def test_a_library_s_options_do_not_reach_the_next_task(tools):
    ir = f'target triple = "{AMDGPU.triple}"\ndefine i32 @f(i32 %x) {{\n%r = mul i32 %x, 7\nret i32 %r\n}}'
    dag = Task(ir, AMDGPU.triple, Codegen("gfx90a", level=0))
    others = [dag._replace(codegen=Codegen("gfx90a", level=0, global_isel=True)), lowering(dag, tools.release)]
    answers = [tools.compiler.run(task) for task in [dag, *others] * 2 + [dag, dag, others[0], others[0]]]
    first = answers[:3]
    assert len({answer.output for answer in first}) == 3
    assert answers == first * 2 + [first[0], first[0], first[1], first[1]]


@pytest.mark.parametrize(("flags", "declared"), [("", True), (" nnan reassoc", True), (" nnan afn reassoc", False)])
def test_a_sine_must_compile_only_with_afn(flags, declared):
    ended = Exit(1, errors=f"LLVM ERROR: Cannot select: t8: f32 = fsin{flags} t4")
    assert diagnostics.is_declared_limit(ended) == declared


@pytest.mark.parametrize(("ir", "declared"), [("fadd fp128 %a, %b", True), ("udiv i128 %a, %b", False)])
def test_a_missing_library_call_is_no_excuse_for_integers(ir, declared):
    ended = Exit(1, errors="LLVM ERROR: unsupported libcall legalization")
    assert diagnostics.is_declared_limit(ended, "amdgpu", ir) == declared
