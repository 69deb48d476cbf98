"""Texts that share a call of ptxas must fare as they would alone."""

import pytest

from fuzz.triage.known import SHIPPED, read_list
from oracles.artifact import Artifact
from oracles.judge import compile_case
from oracles.validators.ptxas import PtxasValidator
from warpsmith.backends import ptxas
from warpsmith.backends.screening import Screening
from warpsmith.source import read_subjects

HEAD = ".version 8.0\n.target sm_80\n.address_size 64\n"
ADDRESS = HEAD + ".visible .entry k() { .reg .b64 %a; mov.u64 %a, NAME; ret; }\n"
EMPTY = HEAD + ".visible .entry k() { ret; }\n"
EXPORTS = [
    ".visible .global .align 4 .u32 NAME;",
    "  .weak .const .align 4 .b8 NAME[4];",
    ".common .global .u32 NAME;",
    ".extern .global .u32 NAME;",
    ".extern .shared .align 4 .b8 NAME[];",
    ".visible .func (.param .b32 r) NAME() { ret; }",
    ".visible .entry NAME() { ret; }",
]


@pytest.mark.parametrize("name", ["g1", "Other$name"])
@pytest.mark.parametrize("export", EXPORTS)
def test_a_text_cannot_use_what_another_exports(tools, export, name):
    texts = [text.replace("NAME", name) for text in (f"{HEAD}{export}\n", ADDRESS, EMPTY)]
    assert [ended.status == 0 for ended in tools.ptxas.validate(texts, "sm_80")] == [True, False, True]
    assert 1 not in tools.ptxas.assemble_together(texts, "sm_80")[0]


def test_nor_under_its_new_name(tools):
    exporting = HEAD + ".visible .global .u32 g1;\n"
    renamed = tools.ptxas.assemble_together([exporting, EMPTY], "sm_80")[0][0].split()[-1].rstrip(";")
    assert renamed != "g1"
    assert tools.ptxas.validate([exporting, ADDRESS.replace("NAME", renamed)], "sm_80")[1].status != 0


def test_one_text_that_cannot_share_leaves_the_others_together(tools, monkeypatch):
    plain = ADDRESS.replace(".visible", ".visible .global .u32 g1;\n.visible").replace("NAME", "g1")
    texts = [plain, plain.replace("g1", "Odd"), plain, plain]
    assert list(tools.ptxas.assemble_together(texts, "sm_80")[0]) == [0, 2, 3]
    calls, run_tool = [], ptxas.run_tool
    monkeypatch.setattr(ptxas, "run_tool", lambda command: calls.append(command) or run_tool(command))
    assert [ended.status for ended in tools.ptxas.validate(texts, "sm_80")] == [0] * 4
    assert len(calls) == 2


def test_the_first_tier_misses_no_listed_bug_that_the_second_does_not_catch_when_it_is_new(tools):
    cases = {bug.name: read_subjects(bug.repro)[0].case for bug in read_list() if bug.verdict == "invalid-output"}
    builds = {
        name: (case, compile_case(tools, case).artifact) for name, case in cases.items() if tools.accepts(case.codegen)
    }
    rejected = {
        name: one
        for name, one in builds.items()
        if one[1].text and not is_valid(PtxasValidator(tools.ptxas).validate, one)
    }
    assert len(rejected) > 15
    missed = []
    for name, build in rejected.items():
        validator = PtxasValidator(tools.ptxas)
        assert not is_valid(validator.screen, build)
        missed += [name] * is_valid(validator.screen, build)  # Now its forms are not new.
    assert missed == ["ptxas-launch-bound-overflow"]


def is_valid(validate, build):
    return validate([build])[0].verdict == "ok"


def test_the_second_tier_gets_a_sample_of_kernels_with_nothing_new(tools):
    case = read_subjects(SHIPPED.with_name("ptxas-launch-bound-overflow.ll"))[0].case
    text = compile_case(tools, case).ptx
    results = PtxasValidator(tools.ptxas).screen([(case, Artifact(f"{text}// {at}\n")) for at in range(160)])
    assert 5 <= sum(result.verdict == "invalid-output" for result in results) <= 20


@pytest.mark.parametrize(("name", "shared"), [("g1", [0, 1, 2]), ("_$_str6", [0, 2])])
@pytest.mark.parametrize("local", [".global .align 4 .b8 NAME[4] = {1};", ".func NAME() { ret; }"])
def test_no_two_texts_in_a_cubin_have_a_local_symbol_of_one_name(tools, local, name, shared):
    text = ADDRESS.replace(HEAD, f"{HEAD}{local}\n").replace("NAME", name)
    assert list(tools.ptxas.assemble_together([text, text, EMPTY], "sm_80")[0]) == shared


def test_a_form_that_ptxas_has_rejected_for_a_target_is_not_asked_about_again(tools, monkeypatch):
    def text(target="sm_75", before=""):
        return EMPTY.replace("sm_80", target).replace(
            "{ ret; }", f"{{\n.reg .f32 %f;\n{before}max.NaN.f32 %f, %f, %f;\nret;\n}}"
        )

    screening, asked, validate = Screening(tools.ptxas), [], tools.ptxas.validate
    real = validate([text(before="\n")], "sm_80")[0]
    monkeypatch.setattr(tools.ptxas, "validate", lambda texts, arch: asked.extend(texts) or validate(texts, arch))
    _, again, newer = (screening.validate([one], "sm_80")[0] for one in (text(), text(before="\n"), text("sm_80")))
    assert asked == [text(), text("sm_80")]
    assert (again.status, again.errors.splitlines()[0], newer.status) == (real.status, real.errors.splitlines()[0], 0)


def test_texts_that_need_another_target_are_rejected_in_one_run(tools, monkeypatch):
    newer = HEAD + ".visible .entry k() {\nbarrier.cluster.arrive;\nret;\n}\n"
    runs, run = [], tools.ptxas._run
    (alone,) = tools.ptxas.validate([newer], "sm_80")
    monkeypatch.setattr(tools.ptxas, "_run", lambda texts, *rest: runs.append(len(texts)) or run(texts, *rest))
    first, valid, last = tools.ptxas.validate([newer, EMPTY, newer], "sm_80")
    assert (runs, first, first.status, valid.status) == ([3, 1], last, alone.status, 0)
    assert first.errors.splitlines() == [line for line in alone.errors.splitlines() if ", line " in line]
