"""Minimizing a failure, and blaming a pass for it."""

import re
from dataclasses import replace
from itertools import islice

import pytest

from fuzz.queries.elements import Index
from fuzz.triage import investigation
from fuzz.triage.generalizing import query_of
from fuzz.triage.investigation import Investigator
from fuzz.triage.known import SHIPPED, read_list, read_lists, shipped_lists
from fuzz.triage.minimize import minimize
from fuzz.triage.pass_checks import PassCheck
from fuzz.triage.passes import blame_pass
from fuzz.triage.problem import Problem
from fuzz.triage.triage import Failure, Triage
from fuzz.triage.value_passes import return_any_value
from generators.build import generate
from generators.recipe import Profile, seeded_recipe
from oracles.judge import judge
from oracles.reading import subjects_for
from oracles.reference import interpret
from oracles.subject import judge_subject, with_any_arguments
from oracles.symptom import Kind, Stage, Symptom
from oracles.toolchain import Setup, Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.backends.targets import TARGETS
from warpsmith.ir.parser import parse_module
from warpsmith.source import read_subjects, saved_subject, subjects_in

BUGS = {bug.name: bug for bug in read_list()}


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
    query = query_of(problem.case, generated.case, 22)
    assert query.sites(Index(problem.case, 22))
    assert query.sites(Index(generated.case, 22))


def test_a_case_that_does_not_fail_again_is_no_finding(tools, profile):
    text = (SHIPPED.parents[2] / "tests/data/known-bugs/ldg-i1.ll").read_text()
    report = Investigator(Triage(tools, profile, [])).investigate(Failure(text, Verdict.CRASH, "SIGKILL"))
    assert (report.is_unconfirmed, report.discovery, report.hits) == (True, None, [])


UNUSED = """
@table = addrspace(1) global i32 7
@llvm.used = appending global [1 x ptr] [ptr @marked], section "llvm.metadata"
define internal void @marked() { ret void }
define internal i32 @uncalled(i32 %x) {
  %y = call i32 @llvm.bswap.i32(i32 %x)
  ret i32 %y
}"""


@pytest.mark.parametrize(
    ("trigger", "left", "blamed"),
    [
        ("call.*bswap", "f", "An unused function"),
        ("@llvm.used", "llvm.used", "`@llvm.used`"),
        ("global i32", "g", "An unused global variable"),
    ],
)
def test_a_failure_that_needs_what_the_kernel_does_not_use_is_a_finding(trigger, left, blamed, llc, script, profile):
    crash = 'echo "LLVM ERROR: planted" >&2; kill -ABRT $$'
    passing = f'case " $* " in *--version* | *help* | *-filetype=null*) exec {llc(22)} "$@" ;; esac'
    compiler = script("llc", f'{passing}\nir=$(cat); grep -q "{trigger}" <<<"$ir" && {{ {crash}; }}\n{llc(22)} "$@" <<<"$ir"')  # fmt: skip
    kernel = "define ptx_kernel void @k(ptr %out) {\nstore i32 1, ptr %out\nret void\n}"
    case = with_any_arguments(saved_subject(kernel), 22)
    case = replace(case, module=parse_module(kernel + UNUSED))
    with Toolchain(Setup(compiler).emulated()) as tools:
        triage = Triage(tools, profile, [])
        (failure,) = triage.explain(case, judge(tools, case)).failures
        files = Investigator(triage).investigate(failure).discovery.files
        repro = files["repro.ll"]
        assert [judge_subject(tools, one)[1].verdict for one in subjects_for(tools, repro)] == ["crash"]
    assert {one.name for one in parse_module(repro).symbols} - {"k", "llvm.bswap.i32"} == {left}
    assert files["issue.md"].startswith(f"# [NVPTX] {blamed}")


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
def test_a_saved_failure_has_every_symbol_that_was_compiled(target, tools):
    triage = Triage(tools, Profile(target=target), read_lists(shipped_lists()))
    drawn = (triage.generate(seeded_recipe(1, index)).case for index in range(300))
    cases = list(islice((case for case in drawn if case.whole().module.kept), 3))
    assert cases
    for case in cases:
        saved = with_any_arguments(saved_subject(triage.failure(case, Result(Verdict.CRASH)).text), 22)
        assert {one.name for one in case.module.symbols} <= {one.name for one in saved.module.symbols}


def minimized(tools, text):
    case, result = judge_subject(tools, subjects_in(text)[0])
    problem = Problem(tools, case, result)
    minimize(problem)
    return problem


def test_a_repro_does_not_expect_the_zeros_that_uninitialized_memory_has_on_hardware(tools):
    problem = minimized(tools, BUGS["call-byval-padding"].repro.read_text())
    assert "66" in [buffer.hex() for buffer in problem.result.expected if buffer]


def test_a_fault_in_dead_code_is_minimized(tools):
    """The load is never used, but a pass gives it an address outside its buffer."""
    stores = "\n".join(f"store volatile i8 {number}, ptr %in" for number in range(12))
    text = f"""; WARPSMITH: --target amdgpu -O3 --arg zeros:128 --arg zeros:1 --arg zeros:1 --arg zeros:2
    define amdgpu_kernel void @k(ptr %in, i1 %c, i8 %n, i16 %other) {{
      {stores}
      %base = getelementptr i8, ptr %in, i64 262
      %near = sub i8 %n, -83
      %first = sext i8 %near to i64
      %unused = getelementptr i16, ptr %base, i64 %first
      %far = add i8 %n, -82
      %second = sext i8 %far to i64
      %address = getelementptr i16, ptr %base, i64 %second
      %load = load i16, ptr %address
      %frozen = freeze i16 %load
      %dead = select i1 %c, i16 %frozen, i16 %other
      ret void
    }}"""
    problem = minimized(tools, text)
    assert (problem.result.kind, "store" in problem.case.ir()) == (Kind.FAULT, False)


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
    ("name", "blamed"),
    [
        ("dxil/handle-in-alloca", "sroa"),
        ("narrowed-packed-vector-load", "vector-combine"),
        ("amdgpu/structurizer-hoists-phi-value", "structurizecfg"),
    ],
)
def test_a_pass_is_blamed_for_invalid_ir_and_for_a_result_that_it_leaves_open(name, blamed, tools):
    case, result = judge_subject(tools, read_subjects(SHIPPED.parent / f"{name}.ll")[0])
    assert blame_pass(tools, case, result).name == blamed


def test_a_pass_that_prints_no_dump_is_blamed_and_not_the_next(tools, llc):
    other = tools.with_compiler(llc(22))
    case, result = judge_subject(other, read_subjects(BUGS["variadic-call-of-another-type"].repro)[0])
    assert blame_pass(other, case, result).name == "expand-variadics"
    check = PassCheck(other, case, result)
    assert (check.is_in(["expand-variadics"]), check.is_in(["nvptx-lower-ctor-dtor"])) == (True, False)
