"""The pass oracle blames a pass for what the LangRef forbids, and for nothing that the reference only fears."""

import pytest

from oracles.buffers import as_hex
from oracles.reference import Stop, interpret
from oracles.refinement import refine
from oracles.subject import judge_subject, with_any_arguments
from oracles.symptom import Stage
from oracles.toolchain import Setup, Toolchain
from warpsmith.flags import Flags
from warpsmith.source import subjects_in

GROUP, PRIVATE = "ptr addrspace(3)", "ptr addrspace(5)"


def kernel(body):
    return f"""; WARPSMITH: --arg zeros:8 --arg hex:ffffff7f --block 1
    target triple = "amdgcn-amd-amdhsa"
    @lds = addrspace(3) global [2 x i32] undef
    define amdgpu_kernel void @k(ptr %out, i32 %x) {{
      {body.replace("; ", chr(10))}
      ret void
    }}"""


def case_of(body):
    return with_any_arguments(subjects_in(kernel(body))[0], 22)


STORE = "store i32 %r, ptr %out"
UNKNOWN = f"%a = alloca i32, addrspace(5); %u = load i32, {PRIVATE} %a"
SUM = f"%r = add i32 %x, 1; {STORE}"


@pytest.mark.parametrize(
    ("before", "after", "verdict", "signature"),
    [
        (SUM, f"%r = sub i32 %x, -1; {STORE}", "ok", ""),
        (SUM, f"%r = sub i32 %x, 1; {STORE}", "wrong-code", "wrong bytes"),
        (SUM, "", "wrong-code", "wrong bytes"),
        (SUM, f"%r = add nsw i32 %x, 1; {STORE}", "wrong-code", "poison"),
        (f"%r = add nsw i32 %x, 1; {STORE}", "store i32 7, ptr %out", "ok", ""),
        (f"{UNKNOWN}; store i32 %u, ptr %out", "store i32 7, ptr %out", "ok", ""),
        (SUM, f"{SUM}; store i32 0, ptr null", "wrong-code", "undefined behaviour"),
        (SUM, f"{SUM}; %q = udiv i32 1, 0", "wrong-code", "undefined behaviour"),
        (SUM, f"{SUM}; %p = getelementptr i8, ptr %out, i32 64; store i8 0, ptr %p", "wrong-code", "undefined"),
        (SUM, f"{SUM}; %p = getelementptr i8, ptr %out, i32 2; %v = load i32, ptr %p", "wrong-code", "misaligned"),
        (
            SUM,
            f"{SUM}; %p = getelementptr i32, ptr addrspace(3) @lds, i32 0; store i16 0, ptr addrspace(3) %p, align 64",
            "inconclusive",
            "need not be aligned",
        ),
        (
            SUM,
            f"{SUM}; %p = getelementptr i16, ptr addrspace(3) @lds, i32 1; store i16 0, ptr addrspace(3) %p, align 4",
            "wrong-code",
            "misaligned access to shared memory",
        ),
        # A widened access, and a flag that holds although the reference cannot show it.
        (SUM, f"{SUM}; %w = load <4 x i32>, ptr %out", "inconclusive", "reads N bytes"),
        (
            SUM,
            f"{UNKNOWN}; %z = and i32 %u, 1; %n = add nuw i32 %z, 1; %m = and i32 %n, 0; %r = or i32 %m, -2147483648; {STORE}",
            "ok",
            "",
        ),
        (f"%r = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x); {STORE}", "", "wrong-code", "wrong bytes"),
        (SUM, f"%r = call i32 @llvm.amdgcn.unheard.of(); {STORE}", "inconclusive", "is not modelled"),
    ],
)
def test_refinement(before, after, verdict, signature):
    case = case_of(before)
    result = refine(case, interpret(case, 22), kernel(after), 22, Stage.PASSES)
    assert result.verdict == verdict
    assert signature in result.signature
    assert bool(result.executor) == (verdict != "inconclusive")


@pytest.mark.parametrize(
    ("layout", "verdict"), [("e-p3:32:32-i64:64-p77:32:32-A5", "wrong-code"), ("e-i64:32-A5", "inconclusive")]
)
def test_an_unknown_data_layout_matters_only_if_it_moves_something(layout, verdict):
    case = case_of("%a = alloca { i32, i64 }, addrspace(5); store i32 1, ptr %out")
    changed = kernel("").replace("target triple", f'target datalayout = "{layout}"\ntarget triple')
    assert refine(case, interpret(case, 22), changed, 22, Stage.PASSES).verdict == verdict


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"%p = addrspacecast ptr null to {GROUP}; store {GROUP} %p, ptr %out", "ffffffff00000000"),
        (
            f"%p = inttoptr i32 -1 to {PRIVATE}; %q = addrspacecast {PRIVATE} %p to ptr; store ptr %q, ptr %out",
            "00" * 8,
        ),
        (f"%q = addrspacecast {GROUP} null to ptr; store ptr %q, ptr %out", "??" * 8),
        (
            f"%r = ptrtoint {GROUP} getelementptr (i8, {GROUP} null, i64 -2) to i64; store i64 %r, ptr %out",
            "feffffff00000000",
        ),
        (f"%c = icmp eq {GROUP} @lds, addrspacecast (ptr null to {GROUP}); %r = sext i1 %c to i32; {STORE}", "00" * 8),
        (f"%c = icmp eq {GROUP} @lds, null; %r = sext i1 %c to i32; {STORE}", "????????00000000"),
        (
            f"%i = ptrtoint {GROUP} @lds to i32; %j = add i32 %i, 4; %p = inttoptr i32 %j to {GROUP}; store i32 9, {GROUP} %p; %r = load i32, {GROUP} getelementptr (i32, {GROUP} @lds, i32 1); {STORE}",
            "0900000000000000",
        ),
        (
            f"%a = alloca {GROUP}, addrspace(5); store {GROUP} @lds, {PRIVATE} %a; %p = load {GROUP}, {PRIVATE} %a; store i32 5, {GROUP} %p; %r = load i32, {GROUP} @lds; {STORE}",
            "0500000000000000",
        ),
        (
            f"%a = alloca ptr, addrspace(5); store ptr %out, {PRIVATE} %a; %p = load {GROUP}, {PRIVATE} %a; store i32 5, {GROUP} %p",
            "not fixed",
        ),
        (
            f"%s = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr(); %p = getelementptr i8, ptr addrspace(4) %s, i64 8; %r = load i32, ptr addrspace(4) %p; {STORE}",
            "ffffff7f00000000",
        ),
        (f"%r = call i32 @llvm.amdgcn.mul.i24.i32(i32 %x, i32 3); {STORE}", "fdffffff00000000"),
        (f"%r = call i32 @llvm.amdgcn.mul.u24.i32(i32 %x, i32 2); {STORE}", "feffff0100000000"),
    ],
)
def test_amdgpu_semantics(body, expected):
    try:
        found = as_hex(interpret(case_of(body), 22).buffers)[0]
    except Stop as stop:
        found = stop.reason
    assert expected in found


SELECT = f"""define amdgpu_kernel void @k(i1 %c, {GROUP} %a, {GROUP} %b) {{
  %x = addrspacecast {GROUP} %a to ptr
  %y = addrspacecast {GROUP} %b to ptr
  %p = select i1 %c, ptr %x, ptr %y
  store i32 -1, ptr %p
  ret void
}}"""
SWAP = r"sed -E 's/(select i1 [^,]+), ([^,]+), ([^,]+)$/\1, \3, \2/'"


UNEMULATED = "gfx1030"  # So the pass oracle alone decides.


def judged(setup, passes="infer-address-spaces"):
    with Toolchain(setup) as tools:
        return judge_subject(tools, subjects_in(SELECT, Flags(target="amdgpu", arch=UNEMULATED, passes=passes))[0])[1]


def test_both_stages_are_compared(llc):
    result = judged(Setup(llc(16), executor="emulator"))
    assert (result.verdict, result.executor) == ("ok", "passes")
    assert result.oracles == ("backend", "machine-verifier", "passes", "lowering")


@pytest.mark.parametrize(
    ("edit", "verdict", "signature"),
    [
        (SWAP, "wrong-code", "wrong bytes after the passes"),
        ("sed 's/store i32 -1,/store i32 %nothing,/'", "crash", "the passes leave IR that is not valid"),
    ],
)
def test_an_opt_that_goes_wrong(edit, verdict, signature, llc, script):
    result = judged(Setup(llc(16), script("opt", f'opt-16 "$@" | {edit}'), executor="emulator"))
    assert (result.verdict, result.signature) == (verdict, signature)


def test_a_backend_that_goes_wrong_before_instruction_selection(llc, script):
    result = judged(Setup(script("llc", f'{SWAP} | {llc(19)} "$@"'), executor="emulator"), passes="")
    assert (result.verdict, result.signature) == ("wrong-code", "wrong bytes after the backend's IR passes")


@pytest.mark.parametrize(("bit", "verdict"), [("and i32 %u, 1", "ok"), ("and i32 %x, 2", "wrong-code")])
def test_a_parameter_s_range_is_broken_only_by_a_value_that_is_known(bit, verdict):
    def text(attribute):
        body = f"{UNKNOWN}; %r = {bit}; call void @f(i32 %r, ptr %out)"
        return f"{kernel(body)}\ndefine void @f(i32 {attribute} %r, ptr %out) {{\n{STORE}\nret void\n}}"

    case = with_any_arguments(subjects_in(text(""))[0], 22)
    result = refine(case, interpret(case, 22), text("range(i32 0, 2)"), 22, Stage.PASSES)
    assert result.verdict.is_finding == (verdict == "wrong-code")
