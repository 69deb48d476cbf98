"""A failure is a known bug only with evidence, and a known bug never hides a new one."""

from dataclasses import replace

import pytest

from fuzz.queries.elements import Index
from fuzz.queries.patterns import Pattern
from fuzz.queries.query import Query
from fuzz.triage import peers
from fuzz.triage.attribution import Attributor, Failing
from fuzz.triage.folders import file_discovery
from fuzz.triage.investigation import Investigator
from fuzz.triage.known import read_lists, shipped_lists
from fuzz.triage.problem import still_hangs
from fuzz.triage.replay import replay, repro_case
from fuzz.triage.symptoms import Symptoms
from fuzz.triage.triage import Count, Triage
from generators.recipe import seeded_recipe
from oracles.judge import judge
from oracles.subject import judge_subject
from oracles.toolchain import Setup, Toolchain
from warpsmith.backends.targets import TARGETS
from warpsmith.source import subjects_in

RUN = ("run", "--jobs", 1, "--executor", "emulator", "--seed", 1)
IN_THE_REMAINDER = "s/neg.f32/abs.f32/"  # A second fault in its expansion.
REMAINDER = """; WARPSMITH: --arg zeros:8 --arg hex:0000805e --arg hex:00004040 --arg hex:05000000
define ptx_kernel void @k(ptr %out, float %x, float %y, i32 %n) {
  %r = frem float %x, %y
  store float %r, ptr %out
  ret void
}
"""
# The remainder is right for these operands, and the other bug shows only if it keeps its value.
BESIDE = """; WARPSMITH: --arg zeros:8 --arg hex:00004040 --arg hex:00004040
define ptx_kernel void @k(ptr %out, float %x, float %y) {
  %r = frem float %x, %y
  %zero = fcmp oeq float %r, 0.0
  %b = fptoui float %r to i1
  %shown = and i1 %b, %zero
  store i1 %shown, ptr %out
  ret void
}
"""
BOTH = REMAINDER.replace(
    "  ret", "  %b = fptoui float 0.25 to i1\n  %p = getelementptr i8, ptr %out, i32 4\n  store i1 %b, ptr %p\n  ret"
).replace("%b = fptoui float 0.25", "%z = fsub float %y, %y\n  %b = fptoui float %z")


def failing(tools, text):
    case, result = judge_subject(tools, subjects_in(text)[0])
    assert result.verdict.is_finding
    return case, result


def names(explanation):
    return [(hit.finding, hit.certainty) for hit in explanation.hits], len(explanation.failures)


@pytest.fixture
def planted(llc, script):
    """llc-22 with its output edited."""
    return lambda edit: script("planted-llc", f"set -o pipefail; {llc(22)} \"$@\" | sed -E '{edit}'")


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
def test_each_listed_repro_is_claimed_by_its_own_bug(target, tools, vulkan):
    assert_claimed(tools, replay(tools, read_lists(shipped_lists()), target).active, target)


def test_so_is_each_that_needs_the_directx_backend(directx):
    listed = [bug for bug in read_lists(shipped_lists()) if bug.found_on == directx]
    with Toolchain(Setup(directx)) as tools:
        active = replay(tools, listed, TARGETS["dxil"]).active
        assert_claimed(tools, active, TARGETS["dxil"])
    assert [bug.name for bug in active] == [bug.name for bug in listed]


def assert_claimed(tools, active, target):
    attributor, claims = Attributor(tools), {}
    for bug in active:
        case, _ = repro_case(tools, bug, target)
        result = still_hangs(tools, case) if bug.verdict == "hang" else judge(tools, case)
        hit = attributor.attribute(Failing(tools, case, result), active).hit
        claims[bug.name] = hit and (hit.bug.finding, hit.doubt)
    assert claims == {bug.name: (bug.finding, "") for bug in active} != {}


def test_no_other_bug_could_claim_a_repro_that_the_default_compiler_lacks(tools):
    """Those of later releases, of NVVM and of ptxas cannot be run everywhere, so this goes by shape and symptom."""
    listed = read_lists(shipped_lists())
    for bug in (one for one in listed if (one.found_on or one.needs_gpu) and one.found_on != "build:dxil-22"):
        index = Index(subjects_in(bug.repro.read_text())[0].case, 22)
        rivals = [one for one in listed if one.repro.parent == bug.repro.parent and one.finding != bug.finding]
        rivals = [one for one in rivals if (one.symptoms, one.found_on) == (bug.symptoms, bug.found_on)]
        own = max((shape in bug.avoided, shape.detail) for shape, _ in bug.matching(index))
        ranks = [(shape in one.avoided, shape.detail) for one in rivals for shape, _ in one.matching(index)]
        assert all(rank < own for rank in ranks), bug.name


def test_a_listed_bug_is_known_without_being_shrunk(tools, profile, listed, failing_with):
    generated, result = next(failing_with("float-to-i1"))
    explanation = Triage(tools, profile, list(listed.values())).explain(generated.case, result)
    assert explanation == ([Count("float-to-i1")], [])


def test_a_shape_that_is_only_beside_a_bug_does_not_swallow_it(tools, profile, listed):
    triage = Triage(tools, profile, [listed["frem-inexact"]])
    hits, (failure,) = triage.explain(*failing(tools, BESIDE))
    report = Investigator(triage).investigate(failure)
    assert (hits, report.hits) == ([], [])
    assert "fptoui" in report.discovery.files["repro.ll"]


def test_a_second_bug_in_the_kernel_is_not_lost_with_the_first(tools, profile, listed):
    triage = Triage(tools, profile, [listed["frem-inexact"]])
    (failure,) = triage.explain(*failing(tools, BOTH)).failures
    assert ("frem" in failure.text, "fptoui" in failure.text) == (False, True)


def test_a_failure_in_another_pass_is_another_bug(tools, profile, listed):
    triage = Triage(tools, profile, [replace(listed["frem-inexact"], passes=("slsr",))])
    hits, (failure,) = triage.explain(*failing(tools, REMAINDER))
    assert (hits, "frem" in Investigator(triage).investigate(failure).discovery.summary) == ([], True)


def test_a_spot_check_finds_a_bug_under_a_query_that_is_too_wide(tools, profile, listed):
    too_wide = Query("and")  # The wrong value passes through it, so replacing it cures the kernel.
    triage = Triage(tools, profile, [replace(listed["frem-inexact"], shapes=(Query("frem"), too_wide), avoided=())])
    explanations = [triage.explain(*failing(tools, BESIDE)) for _ in range(4)]
    assert list(map(names, explanations)) == [([("frem-inexact", "confirmed")], count) for count in (0, 0, 0, 1)]
    assert "fpto" in Investigator(triage).investigate(explanations[3].failures[0]).discovery.summary


def test_a_telling_diagnostic_in_a_new_shape_is_probably_known(tools, profile, listed):
    bug = listed["funnel-shift-wide"]
    triage = Triage(tools, profile, [replace(bug, shapes=(Query("frem"),))])
    explanation = triage.explain(*failing(tools, bug.repro.read_text()))
    assert names(explanation) == ([(bug.name, "probable")], 1)
    assert "@llvm.fsh" in Investigator(triage).investigate(explanation.failures[0]).sample


def test_a_finding_is_avoided_and_not_shrunk_again(tools, profile, listed, failing_with, tmp_path):
    failures, naive = failing_with("kernel-parameter-odd-width"), Triage(tools, profile, [])
    generated, result = next(failures)
    report = Investigator(naive).investigate(naive.explain(generated.case, result).failures[0])
    name, bugs = file_discovery(tmp_path / "out", report.discovery, [])
    assert (len(bugs), file_discovery(tmp_path / "out", report.discovery, bugs)) == (1, (name, []))
    assert {"original.ll", "issue.md", "crash.txt"} <= {path.name for path in (tmp_path / "out" / name).iterdir()}
    informed, (generated, result) = Triage(tools, profile, bugs), next(failures)
    assert informed.explain(generated.case, result) == ([Count(name)], [])
    steered = informed.generate(generated.recipe)
    assert not listed["kernel-parameter-odd-width"].matching(Index(steered.case, 22))
    assert steered.case.size >= generated.case.size


@pytest.mark.parametrize(
    ("edit", "installed", "expected"),
    [
        ("", ["llvmlite"], ([("frem-inexact", "confirmed")], 0)),
        (IN_THE_REMAINDER, ["llvmlite"], ([], 1)),
        ("", [], ([("frem-inexact", "probable")], 1)),
    ],
    ids=["the same bytes", "other bytes", "no witness"],
)
def test_on_another_build_a_compiler_with_the_bug_decides(
    edit, installed, expected, planted, profile, listed, monkeypatch
):
    monkeypatch.setattr(peers, "installed_compilers", lambda: installed)
    monkeypatch.setattr(peers, "finished_builds", list)
    with Toolchain(Setup(planted(edit)).emulated()) as tools:
        (bug,) = replay(tools, [listed["frem-inexact"]]).active
        assert names(Triage(tools, profile, [bug]).explain(*failing(tools, REMAINDER))) == expected


def test_what_an_entry_of_format_1_matches_is_at_least_probably_known(tools, planted, profile, listed):
    old = replace(listed["frem-inexact"], symptoms=Symptoms(message="^wrong-code"), shapes=(Pattern(("= frem ",)),))
    old = replace(old, passes=(), avoided=old.shapes, recorded_on=())
    with Toolchain(Setup(planted(IN_THE_REMAINDER)).emulated()) as other:
        found = [
            Triage(one, profile, replay(one, [old]).active).explain(*failing(one, REMAINDER)) for one in (tools, other)
        ]
    assert [names(one)[0] for one in found] == [[("frem-inexact", "confirmed")], [("frem-inexact", "probable")]]


def test_another_build_is_steered_less(tools, profile, listed):
    def unsteered(bug):
        return sum(not Triage(tools, profile, [bug]).steering(seeded_recipe(0, at)).sieves for at in range(400))

    bug = listed["frem-inexact"]
    assert unsteered(bug) < 50 < 150 < unsteered(replace(bug, is_recorded_here=False))


def test_one_fault_in_every_store_is_one_finding(planted, warpsmith):
    compiler = planted(r"s/^(\s*st\.global\.b[0-9]+\s+\[[^]]*\], )%r[sd]?[0-9]+;/\1 7;/")
    (report,) = warpsmith(*RUN, "--compiler", compiler, "--passes", "", "--count", 6, "--json").lines
    (finding,) = (one for one in report["findings"] if not one["known"])
    assert (finding["hits"] > 2, finding["certainty"]) == (True, None)


def test_what_is_probably_known_is_shown_and_fails_only_with_a_flag(warpsmith, listed, tmp_path):
    bug = listed["funnel-shift-wide"]
    (tmp_path / "wide.ll").write_text(bug.repro.read_text())
    (tmp_path / "left.ll").write_text(bug.repro.read_text().replace("fshr", "fshl"))
    (tmp_path / "known.toml").write_text(
        'format = 2\n[[bug]]\nname = "wide"\nsummary = "s"\nverdict = "crash"\nsays = "Unsupported UREM"\n'
        'pass = "isel"\nmatch = "llvm.fshr"\n'
    )
    flags = (*RUN, "--no-known", "--known", "known.toml", "--corpus", "left.ll", "--count", 8, "--out", "out", "-O2")
    ended = warpsmith(*flags, "--passes", "", "--json")
    (probable,) = (one for one in ended.lines[0]["findings"] if one["certainty"] == "probable")
    assert (probable["known"], probable["repro"] in probable["samples"], probable["hits"] > 0) == ("wide", True, True)
    assert "probably known" in warpsmith("findings", "out").stdout
    is_clean = not any(one["certainty"] is None for one in ended.lines[0]["findings"])
    assert (is_clean, ended.returncode) == (True, 0)
    assert warpsmith(*flags, "--passes", "", "--strict-known").returncode == 1


def test_a_summary_is_one_screen_with_what_is_new_first(warpsmith):
    lines = warpsmith(*RUN, "--count", 32).stdout.splitlines()
    titles = [line.partition(":")[0] for line in lines if not line.startswith(" ")]
    assert titles == ["new findings", "nvptx", "known bugs", "steering", "campaign"]
    assert (len(lines) < 24, "of instructions removed" in lines[-2]) == (True, True)


def test_check_names_the_listed_bug_and_groups_the_rest(planted, warpsmith, tmp_path):
    def kernel(op, type_):
        body = f"%r = {op} {type_} %x, %y\n  store {type_} %r, ptr %out\n  ret void"
        flags = "; WARPSMITH: --arg zeros:4 --arg hex:0f0000f0 --arg hex:03000000"
        return f"{flags}\ndefine ptx_kernel void @k(ptr %out, {type_} %x, {type_} %y) {{\n  {body}\n}}"

    files = {"a": REMAINDER, "b": kernel("xor", "i32"), "c": kernel("ashr", "i32"), "d": kernel("xor", "<2 x i16>")}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    command = ("check", *files, "--compiler", planted("s/xor.b32/or.b32/; s/shr.s32/shr.u32/"))
    lines = warpsmith(*command, "--json").lines
    assert [(one["known"], one["group"]) for one in lines] == [("frem-inexact", 1), (False, 2), (False, 3), (False, 2)]
    assert "4 failures, by cause" in warpsmith(*command).stdout
    ended = warpsmith(*command, "--baseline", "llvmlite", "--no-known", "--json")
    assert ([one["file"] for one in ended.lines], ended.returncode) == (["b", "c", "d"], 1)
    ended = warpsmith("check", "a", "--baseline", "llvmlite")
    assert (ended.returncode, ended.stdout, "left out, since llvmlite fails too: 1" in ended.stderr) == (0, "", True)


def test_a_pass_that_only_ran_before_a_crash_is_not_blamed(tools):
    text = """target triple = "amdgcn-amd-amdhsa"
        define amdgpu_kernel void @k(<2 x i31> %v, i1 %c, ptr addrspace(1) %out, ptr addrspace(1) %other) {
          br i1 %c, label %a, label %b
        a:
          store <2 x i31> %v, ptr addrspace(1) %out
          ret void
        b:
          store <2 x i31> %v, ptr addrspace(1) %other
          ret void
        }"""
    one = Failing(tools, *failing(tools, text))
    assert [one.is_in([name]) for name in ("amdgpu-late-codegenprepare", "amdgpu-promote-alloca", "isel")] == [
        True,
        False,
        False,
    ]


def test_a_new_fault_in_one_listed_shape_is_not_lost_beside_another(planted, profile, listed):
    with Toolchain(Setup(planted(IN_THE_REMAINDER)).emulated()) as tools:
        bugs = replay(tools, [listed["frem-inexact"], listed["float-to-i1"]]).active
        detailed = (Query("frem _, _ -> fp"),)  # So that it is tried first.
        bugs[0] = replace(bugs[0], shapes=detailed, avoided=detailed)
        (failure,) = Triage(tools, profile, bugs).explain(*failing(tools, BOTH)).failures
    assert "frem" in failure.text


def test_a_bug_of_the_middle_end_is_known_on_every_target_only_if_its_entry_says_so(tools, listed):
    bug = listed["bfloat-arithmetic-narrowed-to-half"]
    text = bug.repro.read_text().replace("nvptx64-nvidia-cuda", "amdgcn-amd-amdhsa").replace("sm_80", "gfx90a")
    _, result = judged = judge_subject(tools, subjects_in(text.replace("ptx_kernel", "amdgpu_kernel"))[0])
    assert result.verdict == "wrong-code"
    active = replay(tools, [bug], TARGETS["amdgpu"]).active
    hit = Attributor(tools).attribute(Failing(tools, *judged), active).hit
    assert (hit.bug.name, hit.doubt) == (bug.name, "")
    assert replay(tools, [replace(bug, every_target=False)], TARGETS["amdgpu"]).active == []


def test_a_phi_is_taken_out_with_its_values_kept(tools, profile):
    """With other values, the store would be out of bounds, and the kernel could not say whether it is cured."""
    text = """; WARPSMITH: --arch gfx90a --isel global -O2 --grid 1 --block 2 --arg zeros:64 --arg hex:01000000
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
entry:
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %is_second = icmp eq i32 %thread, 1
  br i1 %is_second, label %join, label %first
first:
  %y = add i32 %x, 1
  br label %join
join:
  %offset = phi i64 [ 60, %first ], [ 20, %entry ]
  %value = phi i32 [ %y, %first ], [ %x, %entry ]
  %place = getelementptr i8, ptr addrspace(1) %out, i64 %offset
  store i32 %value, ptr addrspace(1) %place
  ret void
}
"""
    (bug,) = (one for one in read_lists(shipped_lists()) if one.name == "global-isel-uniform-phi")
    assert names(Triage(tools, profile, [bug]).explain(*failing(tools, text))) == ([(bug.name, "confirmed")], 0)


def test_a_shape_that_exists_only_just_before_the_listed_pass_is_the_listed_bug(tools):
    """Earlier passes make a shuffle of bits out of this, and later ones remove it."""
    text = """; WARPSMITH: --passes 'default<O3>' --arg hex:1400 --arg zeros:4
    define ptx_kernel void @k(ptr %in, ptr %out) {
      %bytes = load <2 x i8>, ptr %in, align 2
      %byte = extractelement <2 x i8> %bytes, i32 0
      %bit = trunc i8 %byte to i1
      %bits = bitcast i1 %bit to <1 x i1>
      %wide = zext <1 x i1> %bits to <1 x i32>
      store <1 x i32> %wide, ptr %out, align 4
      ret void
    }"""
    minimal = Failing(tools, *failing(tools, text), is_minimal=True)
    (bug,) = (bug for bug in read_lists(shipped_lists()) if bug.name == "narrowed-packed-vector-load")
    assert not bug.matching(minimal.index)
    assert Attributor(tools).attribute(minimal, [bug]).hit == (bug, "")
    assert Attributor(tools).attribute(minimal, [replace(bug, passes=("gvn",))]).hit is None
