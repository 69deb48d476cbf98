"""Known-bug lists: reading them, adding to them, and replaying their repros."""

import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz.queries.elements import Index
from fuzz.queries.patterns import Pattern
from fuzz.queries.query import Query
from fuzz.triage.known import SHIPPED, add_to_list, read_list, read_lists, shipped_lists
from fuzz.triage.problem import HANG_SECONDS
from fuzz.triage.replay import replay
from fuzz.triage.symptoms import Symptoms
from oracles.judge import judge
from oracles.reference import Indeterminate, interpret
from oracles.subject import with_any_arguments
from oracles.symptom import Kind, Stage, Symptom
from oracles.toolchain import Setup, Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.backends.process import Exit
from warpsmith.errors import UserError
from warpsmith.source import read_subjects, saved_subject

ONLY_COMPILED = ("llvm.nvvm.st.bulk", "llvm.nvvm.sust")
BUGS = {bug.name: bug for bug in read_list()}


def repro(bug):
    return with_any_arguments(saved_subject(bug.repro.read_text()), 22)


@pytest.mark.parametrize("bug", BUGS.values(), ids=lambda bug: bug.name)
def test_a_listed_repro_is_small_defined_and_has_its_shape(bug):
    case = repro(bug)
    assert case.size <= 20
    assert bug.matching(Index(case, 22))
    supplied = with_any_arguments(read_subjects(bug.repro)[0], 22)  # With a value for what it only declares.
    unmodelled = [one.callee for one in case.module.instructions() if one.callee.startswith(ONLY_COMPILED)]
    if unmodelled and bug.verdict is not Verdict.WRONG_CODE:
        with pytest.raises(Indeterminate, match=f"the intrinsic {unmodelled[0]} is not modelled"):
            interpret(supplied, 22)
    else:
        assert len(interpret(supplied, 22).buffers) == len(supplied.arguments)


def test_every_repro_is_listed():
    listed = [bug.repro for path in shipped_lists() for bug in read_list(path)]
    assert sorted(SHIPPED.parent.rglob("*.ll")) == sorted({path.resolve() for path in listed})
    assert len(read_lists(shipped_lists())) == len(listed), "two lists use one name"


def test_a_bug_that_the_compiler_lacks_is_fixed_and_suppresses_nothing(tools):
    frem = BUGS["frem-inexact"]
    fixed = replace(frem, name="fixed", repro=SHIPPED.parents[2] / "tests/data/known-bugs/ldg-i1.ll")
    other = replace(frem, name="other", repro=BUGS["funnel-shift-wide"].repro)
    mistyped = replace(frem, name="mistyped", shapes=(Query("fdiv"),))
    found = replay(tools, [fixed, other, mistyped, frem])
    assert found.unconfirmed["mistyped"] == "its repro does not match it"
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


def test_a_bug_of_ptxas_is_replayed_only_on_a_gpu_and_explains_nothing_of_llvms(tools):
    bug, plain = BUGS["ptxas-narrow-store-of-float"], Symptom(Kind.WRONG_BYTES, Stage.RUN, "gpu", "wrong bytes")
    assert replay(tools, [bug]).as_json() == {"active": [], "fixed": [], "unconfirmed": {}}
    results = [Result.of(replace(plain, is_hardware_only=True, assembler="ptxas")), Result.of(plain)]
    assert [[one.explains(result) for result in results] for one in (bug, BUGS["frem-inexact"])] == [
        [True, False],
        [False, True],
    ]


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


def test_a_repro_that_hangs_is_replayed_without_the_full_time(tools, monkeypatch):
    limits = []
    monkeypatch.setattr(tools.compiler, "run", lambda task: limits.append(task.seconds) or Exit(None, "", ""))
    assert len(replay(tools, [replace(BUGS["frem-inexact"], symptoms=Symptoms(("hang",)))]).active) == 1
    assert replay(tools, [BUGS["frem-inexact"]]).unconfirmed["frem-inexact"].startswith("hang")
    assert limits == [HANG_SECONDS] * 2


ENTRY = 'format = 1\n[[bug]]\nname = "a"\nsummary = "s"\nverdict = "crash"\nmessage = "m"\npattern = ["p"]\n'
QUERY_ENTRY = 'format = 2\n[[bug]]\nname = "a"\nsummary = "s"\nverdict = "crash"\nsays = "m"\nmatch = "frem"\n'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 3", "has format 3"),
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
    add_to_list(
        path,
        [replace(BUGS["frem-inexact"], symptoms=Symptoms(message="m"), shapes=(Pattern(tuple(pattern)),))] * 2,
        "mine",
        summary,
    )
    read = [(bug.name, bug.finding, bug.summary, list(bug.shapes[0].parts)) for bug in read_list(path)]
    assert read == [("mine", "mine", summary, pattern), ("mine-2", "mine", summary, pattern)]
    assert path.read_text().startswith("# Mine.\n")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 2", "format = 1", "`match` needs `format = 2`"),
        ('says = "m"', "", "`symptoms` or `says` is missing"),
        ('says = "m"', 'symptoms = "wrong bytes"', "`symptoms` takes"),
        ('"m"', '[""]', "`says` must be a string that is not empty"),
        ('"frem"', "[]", "has no query"),
        ('"frem"', '"fren"', "bug a: `fren` is not an instruction"),
        ('"frem"', '"frem"\navoid = 3', "`avoid` must be a string"),
        ('"frem"', '"frem"\nmessage = "m"', "`message` is not a key of an entry with `match`"),
    ],
)
def test_a_bad_entry_with_queries_gets_a_message(old, new, message, tmp_path):
    (tmp_path / "list.toml").write_text(QUERY_ENTRY.replace(old, new))
    with pytest.raises(UserError, match=f"list.toml: .*{re.escape(message)}"):
        read_list(tmp_path / "list.toml")


def test_promoting_to_a_list_of_format_1_keeps_its_entries(tmp_path):
    (path := tmp_path / "list.toml").write_text(ENTRY)
    (before,), bug = read_list(path), replace(BUGS["guarded-shift-wide-amount"], recorded_on=("0123",))
    add_to_list(path, [bug], "mine", "s")
    after, added = read_list(path)
    assert after == before
    assert (added.symptoms, added.passes, added.recorded_on) == (bug.symptoms, bug.passes, ("0123",))
    assert [shape.text.split() for shape in added.shapes] == [shape.text.split() for shape in bug.shapes]


def test_an_entry_whose_symptom_says_little_names_its_pass():
    """Apart from one that overruns a buffer, one that crashes in no pass, and those that only NVVM or a GPU shows."""
    vague = [bug for bug in read_lists(shipped_lists()) if bug.symptoms.names and not bug.needs_gpu]
    assert {bug.name for bug in vague if not bug.passes and bug.found_on not in ("nvvm", "triton")} == {
        "global-packed-vector",
        "vector-member-at-offset-zero",
    }


@pytest.mark.parametrize(
    "name", ["global-packed-vector", "masked-load-drops-its-last-operand", "subvector-insert-packed"]
)
def test_a_repro_that_asserts_has_inputs_that_show_the_wrong_code_without_assertions(name, llc):
    with Toolchain(Setup(llc(22), executor="emulator")) as tools:
        assert judge(tools, repro(BUGS[name])).verdict is Verdict.WRONG_CODE
