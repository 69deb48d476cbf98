"""The minimizer, the known-bug list, and telling one bug from another."""

import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz.campaign.profiles import profile_for
from fuzz.triage import investigation
from fuzz.triage.folders import file_discovery
from fuzz.triage.investigation import Investigator
from fuzz.triage.known import SHIPPED, add_to_list, read_list, read_lists, replay, shipped_lists
from fuzz.triage.minimize import minimize
from fuzz.triage.passes import blame_pass
from fuzz.triage.patterns import Listing
from fuzz.triage.problem import HANG_SECONDS, Problem
from fuzz.triage.traits import pattern_of
from fuzz.triage.triage import Failure, Triage, without_bugs
from fuzz.triage.value_passes import return_any_value
from generators.build import draft, generate
from generators.recipe import seeded_recipe
from oracles.judge import judge
from oracles.reference import interpret
from oracles.subject import judge_subject, with_any_arguments
from oracles.symptom import Kind, Stage, Symptom
from oracles.verdict import Result, Verdict
from warpsmith.backends.process import Exit
from warpsmith.errors import UserError
from warpsmith.flags import Flags
from warpsmith.source import read_subjects, subjects_in

BUGS = {bug.name: bug for bug in read_list()}


def repro(bug):
    return with_any_arguments(read_subjects(bug.repro)[0], 22)


@pytest.fixture(scope="module")
def profile(tools):
    return profile_for(tools, Flags())


@pytest.fixture(scope="module")
def failing_with(tools, profile):
    """Generated kernels that fail with one listed bug, and have the pattern of no other."""

    def find(name):
        others = [bug for bug in BUGS.values() if bug.name != name]
        for index in range(3000):
            recipe = seeded_recipe(4, index)
            if Listing(draft(recipe, profile).case).matches(BUGS[name].pattern):
                generated = generate(without_bugs(recipe, profile, others).recipe, profile)
                if generated.case.size > 40 and BUGS[name].explains(result := judge(tools, generated.case)):
                    yield generated, result

    return find


@pytest.mark.parametrize("bug", BUGS.values(), ids=lambda bug: bug.name)
def test_a_listed_repro_is_small_defined_and_has_its_pattern(bug):
    case = repro(bug)
    assert case.size <= 20
    assert bug.variant_of or Listing(case).matches(bug.pattern)
    assert len(interpret(case, 22).buffers) == len(case.arguments)


def test_every_repro_is_listed():
    listed = [bug.repro for path in shipped_lists() for bug in read_list(path)]
    assert sorted(SHIPPED.parent.rglob("*.ll")) == sorted({path.resolve() for path in listed})
    assert len(read_lists(shipped_lists())) == len(listed), "two lists use one name"


def test_a_bug_that_the_compiler_lacks_is_fixed_and_suppresses_nothing(tools):
    frem = BUGS["frem-inexact"]
    fixed = replace(frem, name="fixed", repro=SHIPPED.parents[2] / "tests/data/known-bugs/ldg-i1.ll")
    other = replace(frem, name="other", repro=BUGS["funnel-shift-wide"].repro)
    mistyped = replace(frem, name="mistyped", pattern=("=\u00a0frem",))
    found = replay(tools, [fixed, other, mistyped, frem])
    assert found.unconfirmed["mistyped"] == "its repro does not have its pattern"
    assert ([bug.name for bug in found.active], found.fixed) == ([frem.name], ["fixed"])
    assert found.unconfirmed["other"].startswith("crash: ")


@pytest.mark.parametrize(
    ("found_on", "is_claimed"), [("llvm:23", False), ("triton", False), ("llvm:21", True), ("llvmlite", True)]
)
def test_only_a_compiler_that_a_bug_is_claimed_for_reports_it_as_gone(found_on, is_claimed, tools):
    frem = replace(BUGS["frem-inexact"], found_on=found_on)
    fixed = replace(frem, name="fixed", repro=SHIPPED.parents[2] / "tests/data/known-bugs/ldg-i1.ll")
    found = replay(tools, [fixed, replace(frem, name="other", repro=BUGS["funnel-shift-wide"].repro), frem])
    assert [bug.name for bug in found.active] == [frem.name]
    assert [*found.fixed, *found.unconfirmed] == (["fixed", "other"] if is_claimed else [])


@pytest.mark.parametrize(
    ("name", "size"), [("float-to-i1", 4), ("kernel-parameter-odd-width", 1), ("funnel-shift-wide", 3)]
)
def test_minimizes_to_a_defined_kernel_with_the_same_failure(name, size, tools, failing_with):
    generated, result = next(failing_with(name))
    problem = Problem(tools, generated.case, result)
    minimize(problem)
    assert problem.case.size <= size
    assert problem.case.launch.threads == 1
    assert judge(tools, problem.case).signature == result.signature
    assert interpret(problem.case, 22).work
    pattern = pattern_of(problem.case, generated.case)
    assert Listing(problem.case).matches(pattern)
    assert Listing(generated.case).matches(pattern)


def test_a_listed_bug_is_known_without_being_shrunk(tools, profile, failing_with):
    triage = Triage(tools, profile, [BUGS["float-to-i1"], BUGS["frem-inexact"]])
    assert triage.explain(*next(failing_with("float-to-i1"))) == (["float-to-i1"], None)


def test_a_pattern_does_not_swallow_another_bug(tools, profile, failing_with):
    generated, result = next(pair for pair in failing_with("float-to-i1") if "= xor " in pair[0].case.ir())
    triage = Triage(tools, profile, [replace(BUGS["frem-inexact"], pattern=("= xor ",))])
    hits, failure = triage.explain(generated, result)
    report = Investigator(triage).investigate(failure)
    assert (hits, report.hits, report.discovery.verdict) == ([], [], Verdict.WRONG_CODE)
    assert "fpto" in report.discovery.files["repro.ll"]


def test_an_audit_finds_a_bug_under_a_pattern_that_is_too_wide(tools, profile, failing_with):
    (frem,) = replay(tools, [BUGS["frem-inexact"]]).active
    triage = Triage(tools, profile, [replace(frem, pattern=(r"= frem |fpto.*\n(.*\n)*?.*= (?!fpto)",))])
    failing = next(failing_with("float-to-i1"))
    explanations = [triage.explain(*failing) for _ in range(4)]
    assert explanations[:3] == [([frem.name], None)] * 3
    assert "fpto" in Investigator(triage).investigate(explanations[3].rest).discovery.summary


def test_a_finding_is_avoided_and_not_shrunk_again(tools, profile, failing_with, tmp_path):
    failures = failing_with("kernel-parameter-odd-width")
    naive = Triage(tools, profile, [])
    report = Investigator(naive).investigate(naive.explain(*next(failures)).rest)
    name, bugs = file_discovery(tmp_path / "out", report.discovery, [])
    assert (len(bugs), file_discovery(tmp_path / "out", report.discovery, bugs)) == (1, (name, []))
    assert {"original.ll", "issue.md", "crash.txt"} <= {path.name for path in (tmp_path / "out" / name).iterdir()}
    informed, (generated, result) = Triage(tools, profile, bugs), next(failures)
    assert informed.explain(generated, result) == ([name], None)
    steered = informed.generate(generated.recipe)
    assert not Listing(steered.case).matches(BUGS["kernel-parameter-odd-width"].pattern)
    assert steered.case.size > generated.case.size / 2


def test_a_case_that_does_not_fail_again_is_no_finding(tools, profile):
    text = (SHIPPED.parents[2] / "tests/data/known-bugs/ldg-i1.ll").read_text()
    report = Investigator(Triage(tools, profile, [])).investigate(Failure(text, Verdict.CRASH, "SIGKILL"))
    assert (report.is_unconfirmed, report.discovery, report.hits) == (True, None, [])


ENTRY = 'format = 1\n[[bug]]\nname = "a"\nsummary = "s"\nverdict = "crash"\nmessage = "m"\npattern = ["p"]\n'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "has format 2"),
        ("format = 1", "", "no `format` line"),
        ("[[bug]]", "[bug]", "must start with [[bug]]"),
        ("[[bug]]", "[[bugs]]", "`bugs` is not a key"),
        ('summary = "s"', "", "bug a: `summary` is missing"),
        ('"m"', '"m"\nmesage = "x"', "`mesage` is not a key"),
        ('"m"', "3", "`message` must be a string"),
        ('["p"]', '"p"', "must be a list"),
        ('["p"]', "[]", "must be a list"),
        ('["p"]', '["("]', "is not a regular expression"),
        ('["p"]', '["{odd}"]', "does not define 'odd'"),
        ('"crash"', '"ok"', "`verdict` must be one of"),
        ('"s"', "\u201cs\u201d", "line 4"),
    ],
)
def test_a_bad_list_gets_a_message(old, new, message, tmp_path):
    (tmp_path / "list.toml").write_text(ENTRY.replace(old, new))
    with pytest.raises(UserError, match=f"list.toml: .*{re.escape(message)}"):
        read_list(tmp_path / "list.toml")


def test_a_list_from_windows_reads_like_a_clean_one(tmp_path):
    (tmp_path / "clean.toml").write_text(ENTRY)
    (tmp_path / "saved.toml").write_bytes(ENTRY.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_list(tmp_path / "saved.toml") == read_list(tmp_path / "clean.toml") != []


@given(st.text(), st.lists(st.text(min_size=1).map(re.escape), min_size=1, max_size=3))
def test_any_promoted_text_reads_back(tmp_path_factory, summary, pattern):
    path = tmp_path_factory.mktemp("list") / "known.toml"
    path.write_text("# Mine.\nformat = 1")
    add_to_list(path, [replace(BUGS["frem-inexact"], pattern=tuple(pattern))] * 2, "mine", summary)
    read = [(bug.name, bug.finding, bug.summary, list(bug.pattern)) for bug in read_list(path)]
    assert read == [("mine", "mine", summary, pattern), ("mine-2", "mine", summary, pattern)]
    assert path.read_text().startswith("# Mine.\n")


def minimized(tools, text):
    case, result = judge_subject(tools, subjects_in(text)[0])
    problem = Problem(tools, case, result)
    minimize(problem)
    return problem


def test_a_repro_does_not_expect_the_zeros_that_uninitialized_memory_has_on_hardware(tools):
    problem = minimized(tools, BUGS["call-byval-padding"].repro.read_text())
    assert "66" in [buffer.hex() for buffer in problem.result.expected if buffer]


def test_needless_alignments_variables_and_intrinsics_go(tools):
    text = """; WARPSMITH: --arg zeros:4 --arg zeros:4
        define ptx_kernel void @k(ptr %out, float %x) {
          %r = call i1 @llvm.fptoui.sat.i1.f32(float %x)
          store i1 %r, ptr %out, align 16
          ret void
        }"""
    assert re.search(r"= fptoui .*\n.*store i1 .*align 1\n", minimized(tools, text).case.ir())
    text = """@g = addrspace(1) global i129 0
        define ptx_kernel void @k(i129 %x) {
          store i129 %x, ptr addrspace(1) @g
          ret void
        }"""
    assert minimized(tools, text).case.module.variables == ()


def test_a_bug_of_ptxas_is_replayed_only_on_a_gpu_and_explains_nothing_of_llvms(tools):
    bug, plain = BUGS["ptxas-narrow-store-of-float"], Symptom(Kind.WRONG_BYTES, Stage.RUN, "gpu", "wrong bytes")
    assert replay(tools, [bug]).as_json() == {"active": [], "fixed": [], "unconfirmed": {}}
    results = [Result.of(replace(plain, is_hardware_only=True, assembler="ptxas")), Result.of(plain)]
    assert [[one.explains(result) for result in results] for one in (bug, BUGS["frem-inexact"])] == [
        [True, False],
        [False, True],
    ]


def test_a_bug_in_an_initializer_keeps_only_the_variable(tools):
    text = """; WARPSMITH: --arg zeros:0 --arg zeros:1
        @g = global [4 x [1 x fp128]] [[1 x fp128] zeroinitializer, [1 x fp128] zeroinitializer,
            [1 x fp128] [fp128 0xL00000000000000003FFF000000000000], [1 x fp128] zeroinitializer]
        define ptx_kernel void @k(ptr %in, i1 %c) {
          %p = select i1 %c, ptr @g, ptr %in
          ret void
        }"""
    case = minimized(tools, text).case
    assert [instruction.op for instruction in case.entry.instructions()] == ["load", "ret"]
    assert [variable.type.text for variable in case.module.variables] == ["[1 x fp128]"]


def test_a_bug_with_an_active_variant_is_not_fixed(tools):
    frem = BUGS["frem-inexact"]
    gone = replace(frem, name="gone", repro=SHIPPED.parents[2] / "tests/data/known-bugs/ldg-i1.ll")
    found = replay(tools, [gone, replace(frem, variant_of="gone")])
    assert found.as_json() == {"active": [frem.name], "fixed": [], "unconfirmed": {}}


def test_a_repro_is_tried_on_an_architecture_that_the_tools_have(tools, monkeypatch):
    monkeypatch.setattr(tools, "accepts", lambda codegen: codegen.arch == "sm_100")
    found = replay(tools, [BUGS["frem-inexact"], BUGS["bfloat-fma-rounds-twice"]])
    assert ([bug.name for bug in found.active], found.fixed) == (["frem-inexact"], [])
    assert found.unconfirmed == {"bfloat-fma-rounds-twice": "these tools lack its options"}


def test_a_pattern_for_minimized_kernels_recognizes_without_steering(tools, profile, failing_with):
    listed = BUGS["float-to-i1"]
    triage = Triage(tools, profile, [replace(listed, pattern=("nothing",), minimized=listed.pattern)])
    generated, result = next(failing_with("float-to-i1"))
    assert Listing(triage.generate(generated.recipe).case).matches(listed.pattern)
    hits, failure = triage.explain(generated, result)
    assert (hits, Investigator(triage).investigate(failure).hits) == ([], [listed.name])


def test_an_intrinsic_that_returns_a_pair_is_renamed_with_its_types(tools):
    text = BUGS["frexp-vector-split"].repro.read_text().replace("<2 x", "<8 x").replace(".v2", ".v8")
    text = re.sub(r"; WARPSMITH: --arg .*\n", "", text)
    assert "@llvm.frexp.v2bf16.v2i32(" in minimized(tools, text).case.ir()


def test_a_failure_that_stops_while_it_is_minimized_is_no_finding(tools, profile, monkeypatch):
    case = next(one.case for index in range(99) if (one := generate(seeded_recipe(4, index), profile)).case.size > 40)
    crash = Result.of(Symptom(Kind.ERROR, Stage.BACKEND, "backend", "only once"))
    results = iter([crash])
    monkeypatch.setattr(investigation, "judge", lambda *_: next(results, Result(Verdict.OK, "")))
    monkeypatch.setattr(investigation, "minimize", lambda problem: None)
    triage = Triage(tools, profile, [])
    report = Investigator(triage).investigate(triage.failure(case, crash))
    assert (report.is_unconfirmed, report.discovery) == (True, None)


def test_a_wrong_value_that_only_picks_an_address_is_stored_itself(tools):
    text = """; WARPSMITH: --arg hex:0102 --arg hex:ff7fa4b800805555fb431000...
        define ptx_kernel void @k(ptr %out, ptr %in) {
          %words = load <33 x i16>, ptr %in, align 128
          %packed = bitcast <33 x i16> %words to <44 x i12>
          %one = extractelement <44 x i12> %packed, i32 7
          %odd = icmp ult i12 %one, 1024
          %index = zext i1 %odd to i64
          %place = getelementptr i8, ptr %out, i64 %index
          store i8 7, ptr %place
          ret void
        }""".replace("...", "00" * 116)
    problem = Problem(tools, *judge_subject(tools, subjects_in(text)[0]))
    return_any_value(problem)
    assert [instruction.op for instruction in problem.case.entry.instructions()][2:] == [
        "extractelement",
        "store",
        "ret",
    ]


@pytest.mark.parametrize(
    ("name", "blamed"), [("dxil/handle-in-alloca", "sroa"), ("narrowed-packed-vector-load", "vector-combine")]
)
def test_a_pass_is_blamed_for_invalid_ir_and_for_a_result_that_it_leaves_open(name, blamed, tools):
    case, result = judge_subject(tools, read_subjects(SHIPPED.parent / f"{name}.ll")[0])
    assert blame_pass(tools, case, result).name == blamed


def test_a_repro_that_hangs_is_replayed_without_the_full_time(tools, monkeypatch):
    limits = []
    monkeypatch.setattr(tools.compiler, "run", lambda task: limits.append(task.seconds) or Exit(None, "", ""))
    assert len(replay(tools, [replace(BUGS["frem-inexact"], message="^hang")]).active) == 1
    assert replay(tools, [BUGS["frem-inexact"]]).unconfirmed["frem-inexact"].startswith("hang")
    assert limits == [HANG_SECONDS] * 2
