"""Whole kernels on the AMDGPU emulator: its start-up state, what it checks, and what reports make of it."""

import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz.triage.known import read_lists, shipped_lists
from fuzz.triage.steering import Steering
from fuzz.triage.witnesses import hear
from generators.build import generate
from generators.recipe import Profile, seeded_recipe
from oracles.amdgpu.emulator import AmdgpuEmulator
from oracles.amdgpu.expressions import evaluate
from oracles.artifact import Artifact
from oracles.comparison import job_of
from oracles.judge import build_all, judge
from oracles.reference import interpret
from oracles.running import Trial
from oracles.subject import with_any_arguments
from oracles.toolchain import Setup, Toolchain
from warpsmith.backends.targets import AMDGPU
from warpsmith.source import saved_subject

DATA = Path(__file__).parents[1] / "data"
KERNEL = """; WARPSMITH: --grid 2 --block 48,2 --arg zeros:768 --arg i32:7
target triple = "amdgcn-amd-amdhsa"
@shared = internal addrspace(3) global [96 x i32] undef, align 4
@table = internal addrspace(1) global [2 x i32] zeroinitializer, align 4
define internal i32 @f(ptr %p, i32 %x) noinline norecurse {
  %v = load i32, ptr %p
  %r = mul i32 %v, %x
  ret i32 %r
}
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %slot = alloca i32, addrspace(5)
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %block = call i32 @llvm.amdgcn.workgroup.id.x()
  %row = mul i32 %y, 48
  %own = add i32 %row, %x
  %mine = getelementptr i32, ptr addrspace(3) @shared, i32 %own
  store i32 %own, ptr addrspace(3) %mine
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %mirror = sub i32 95, %own
  %theirs = getelementptr i32, ptr addrspace(3) @shared, i32 %mirror
  %other = load i32, ptr addrspace(3) %theirs
  store i32 %other, ptr addrspace(5) %slot
  %flat = addrspacecast ptr addrspace(5) %slot to ptr
  %factor = load i32, ptr addrspace(1) %in
  %product = call i32 @f(ptr %flat, i32 %factor)
  %zero = load volatile i32, ptr addrspace(1) @table
  %sum = add i32 %product, %zero
  %at = getelementptr [96 x i32], ptr addrspace(1) %out, i32 %block, i32 %own
  store i32 %sum, ptr addrspace(1) %at
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workitem.id.y()
declare i32 @llvm.amdgcn.workgroup.id.x()
declare void @llvm.amdgcn.s.barrier()
"""


def case_for(arch="gfx90a", text=KERNEL, **options):
    case = with_any_arguments(saved_subject(text), 22)
    return replace(case, codegen=replace(case.codegen, arch=arch, **options))


@pytest.fixture(scope="module")
def trial(tools):
    case = case_for()
    expectation = interpret(case, 22)
    return Trial(case, job_of(case, build_all(tools, [case])[0].artifact, expectation, terminator="\n"), expectation)


def with_text(trial, text):
    return trial._replace(job=replace(trial.job, artifact=Artifact(text))).on(AmdgpuEmulator())


@pytest.mark.parametrize("arch", AMDGPU.architectures)
@pytest.mark.parametrize("level", [0, 3])
def test_ids_lds_barriers_scratch_calls_and_variables_on_each_processor(arch, level, tools):
    result = judge(tools, case_for(arch, level=level))
    assert (result.verdict, result.executor) == ("ok", "emulator")
    assert result.actual[0].hex().startswith((95 * 7).to_bytes(4, "little").hex())


@pytest.mark.parametrize(("release", "arch"), [(16, "gfx90a"), (16, "gfx1100"), (19, "gfx942"), (19, "gfx1200")])
def test_older_releases_print_other_directives(release, arch, llc):
    with Toolchain(Setup(llc(release), executor="emulator")) as older:
        result = judge(older, case_for(arch))
    assert (result.verdict, result.executor) == ("ok", "emulator")


@pytest.mark.parametrize(
    ("pattern", "replacement", "signature"),
    [
        (r"\ts_waitcnt vmcnt\(0\) lgkmcnt\(0\)\n(?=\tv_mul)", "", "a register is used before the wait for its load"),
        (r"\ts_waitcnt lgkmcnt\(0\)", "\ts_waitcnt lgkmcnt(1)", "a register is used before the wait for its load"),
        (r"(amdhsa_next_free_vgpr) .*", r"\1 2", "a register is beyond those that the kernel declares"),
        (r"(amdhsa_next_free_sgpr) .*", r"\1 20", "a register is beyond those that the kernel declares"),
        (r"(amdhsa_group_segment_fixed_size) .*", r"\1 380", "store beyond the LDS that the kernel declares"),
        (r"(amdhsa_private_segment_fixed_size) .*", r"\1 2", "store beyond the scratch that the kernel declares"),
        (r"\ts_add_u32 flat_scratch_lo.*", "", "it uses flat scratch without setting it up"),
        (r"\ts_add_u32 s0, s0, s\d+", "", "store beyond the scratch that the kernel declares"),
        (r"\ts_barrier", "", "wrong bytes"),
        (r"(amdhsa_system_vgpr_workitem_id) .*", r"\1 0", "wrong bytes"),
        (r"\ts_endpgm", ".Lagain:\n\ts_branch .Lagain", "it never ends"),
    ],
)
def test_what_hardware_would_forgive_only_by_luck_is_a_finding(pattern, replacement, signature, trial):
    text, count = re.subn(pattern, replacement, trial.job.artifact.text)
    result = with_text(trial, text)
    assert count
    assert (result.verdict, result.signature) == ("wrong-code", signature)


@pytest.mark.parametrize(("count", "verdict"), [(14, "wrong-code"), (15, "ok")])
def test_a_full_counter_retires_the_oldest_access(count, verdict, trial):
    fillers = "\tds_swizzle_b32 v30, v29\n" * count
    pattern = r"(\tds_read_b32 (v\d+),.*\n)"
    text, edits = re.subn(
        pattern, rf"\1{fillers}\tv_mov_b32_e32 \2, \2\n\ts_waitcnt lgkmcnt(0)\n", trial.job.artifact.text
    )
    assert edits
    assert with_text(trial, re.sub(r"(amdhsa_(next_free_vgpr|accum_offset)) .*", r"\1 64", text)).verdict == verdict


@pytest.mark.parametrize("bit", range(8))
def test_one_unwritten_bit_in_a_result_is_always_seen(bit, tools):
    text = '; WARPSMITH: --block 1 --arg i32:1\ntarget triple = "amdgcn-amd-amdhsa"\n'
    case = case_for(
        text=text + "define amdgpu_kernel void @k(ptr addrspace(1) %p) {\nstore i32 0, ptr addrspace(1) %p\nret void\n}"
    )
    expectation, right = interpret(case, 22), build_all(tools, [case])[0].ptx
    wrong = re.sub(
        r"global_store_dword v0, v0", f"v_and_b32_e32 v1, {1 << bit}, v1\n\tglobal_store_dword v0, v1", right
    )
    wrong = re.sub(r"(next_free_vgpr) .*", r"\1 2", wrong)
    trial = Trial(case, job_of(case, Artifact(right), expectation), expectation)
    assert [with_text(trial, one).signature for one in (right, wrong)] == ["", "wrong bytes"]


def test_an_instruction_that_it_lacks_is_inconclusive_and_named(trial):
    result = with_text(trial, trial.job.artifact.text.replace("v_mul_lo_u32", "v_cubeid_f32"))
    assert (result.verdict, result.signature) == ("inconclusive", "v_cubeid_f32 is not implemented")


def test_a_damaged_listing_gets_a_verdict(trial):
    lines = trial.job.artifact.text.split("\n")
    places = st.integers(0, len(lines) - 1)

    @given(places, places | st.none(), st.integers(0, 80))
    def damaged(at, other, end):
        text = "\n".join([*lines[:at], lines[at if other is None else other][:end], *lines[at + 1 :]])
        assert with_text(trial, text).verdict in ("ok", "wrong-code", "inconclusive")

    damaged()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('max(totalnumvgprs("a b.x", 5), 1, 0)', 11),
        ("((((((alignto(max(1, k.x), 4))/4)-1)&(~65536))&63)+1)*4", 4),
        ("or(0, 3x)&1", 1),
        ("((k.x>0)||0)|4", 5),
    ],
)
def test_expressions(text, value):
    assert evaluate(text, {"a b.x": 3, "k.x": 3, "3x": 1}.get) == value


def test_generated_kernels_are_executed_and_right(tools):
    listed = [bug for bug in read_lists(shipped_lists()) if bug.repro.parent.name == "amdgpu"]
    shapes = [(shape, bug.name) for bug in listed for shape in bug.avoided]
    verdicts, forms = Counter(), set()
    for index in range(0, 150 * 33, 33):
        generated = generate(seeded_recipe(1, index), Profile(22, AMDGPU, isel="dag", passes=""), Steering(shapes, 22))
        result = judge(tools, replace(generated.case, skips_lowering=True), generated.expectation)
        verdicts[result.verdict] += result.executor == "emulator"
        forms |= result.forms
    assert verdicts["ok"] >= 140
    assert len(forms) > 450


@pytest.mark.parametrize(
    ("edit", "blame", "sign"),
    [
        ("/gfx90a/,$ s/v_mul_lo_u32/v_mul_hi_u32/", "llvm", "from the code for gfx942"),
        ("s/v_mul_lo_u32/v_mul_hi_u32/", "unknown", "no other level, selector, processor or release"),
    ],
)
def test_llvm_is_blamed_only_with_a_second_sign(edit, blame, sign, llc, script):
    with Toolchain(Setup(script("llc", f"set -o pipefail; {llc(22)} \"$@\" | sed '{edit}'"))) as planted:
        case = case_for()
        witnesses = hear(planted, case, judge(planted, case))
    assert (witnesses.emulator, witnesses.blame) == ("wrong-code", blame)
    assert sign in witnesses.why


def test_a_report_marks_the_instruction_that_is_wrong(warpsmith, llc, script, tmp_path):
    (tmp_path / "k.ll").write_text(KERNEL)
    planted = script("llc", f"set -o pipefail; {llc(22)} \"$@\" | sed 's/v_mul_lo_u32/v_mul_hi_u32/'")
    warpsmith("export", "k.ll", "-o", "repro", "--compiler", planted)
    facts = json.loads((tmp_path / "repro/finding.json").read_text())
    assert [row["text"].split()[0] for row in facts["marked"]] == ["v_mul_hi_u32"]
    assert (tmp_path / "repro/run_gpu.py").exists()


def test_a_wave_operation_that_passes_move_past_a_divergent_loop_is_no_finding(tools):
    case = with_any_arguments(saved_subject((DATA / "no-bug/amdgpu/sunk-readfirstlane.ll").read_text()), 22)
    assert (judge(tools, case).verdict, judge(tools, case).executor) == ("ok", "emulator")
