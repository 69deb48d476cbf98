"""What an exported issue.md says. Faults are planted in a real compiler's output, so that each has a known cause."""

import json
import re
import shutil
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pytest

from fuzz.triage import releases
from fuzz.triage.export import export
from fuzz.triage.releases import History, Opinion, history
from fuzz.triage.report import analysis
from fuzz.triage.report.excerpt import assertion_in
from oracles.subject import judge_subject
from oracles.symptom import COMPILER, Kind, Stage, Symptom
from oracles.toolchain import Setup, Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.source import subjects_in

BUGS = Path(__file__).parents[1] / "data/known-bugs"


def kernel(body, parameters, *arguments, flags="", before=""):
    listed = " ".join(f"--arg {one}" for one in arguments)
    return (
        f"; WARPSMITH: {flags} {listed}\n{before}\ndefine ptx_kernel void @k({parameters}) {{\n{body}\nret void\n}}\n"
    )


XOR = kernel(
    "%sum = add i32 %x, 7\n%r = xor i32 %sum, %y\n%twice = mul i32 %r, 3\nstore i32 %twice, ptr %out",
    "ptr %out, i32 %x, i32 %y",
    *("zeros:4", "hex:05000000", "hex:06000000"),
)


@pytest.fixture
def installed(monkeypatch):
    """The names of the compilers that a report finds installed: none, unless a test adds some."""
    names = []
    monkeypatch.setattr(releases, "installed_compilers", lambda: names)
    return names


@pytest.fixture
def report(tools, installed, monkeypatch, tmp_path):
    """Exports a kernel. `plant` replaces a pattern in the compiler's output."""

    def write(text, plant=None, tools=tools):
        real = tools.compiler.run

        def run(task):
            ended = real(task)
            return replace(ended, output=re.sub(*plant, ended.output)) if task.goal == "compile" else ended

        if plant:
            monkeypatch.setattr(tools.compiler, "run", run)
        export(tools, *judge_subject(tools, subjects_in(text)[0]), text, tmp_path)
        return json.loads((tmp_path / "finding.json").read_text()), (tmp_path / "issue.md").read_text()

    return write


def marks(facts):
    return [(one["text"].split()[0], one["mark"]) for one in facts["marked"]]


def rule_names(facts):
    return [one["name"] for one in facts["rules"]]


def test_the_operation_at_fault_is_found_in_the_middle_of_a_chain(report, tmp_path):
    facts, issue = report(XOR, (r"\txor\.", "\tor."))
    assert issue.startswith("# [NVPTX] `xor i32` gives 14 for 12 and 6, where 10 is right\n")
    assert facts["values"] == {
        "inputs": ["%x = i32 5", "%y = i32 6"],
        "expected": ["%out[0] = i32 30"],
        "actual": ["%out[0] = i32 42"],
    }
    assert marks(facts) == [("or.b32", "wrong: the IR's %r is 10")]
    assert "or.b32" in (tmp_path / "repro.ptx").read_text().splitlines()[facts["marked"][0]["line"] - 1]
    assert re.search(r"add\.s32 .*// 12 \(%sum\)", issue)
    assert (rule_names(facts), "LangRef.html#xor-instruction" in issue) == (["xor"], True)


def test_an_input_that_equals_the_wrong_result_is_not_marked(report):
    """With 0 in place of %x, the `or` would give the right result too."""
    text = kernel(
        "%r = and i32 %x, %y\nstore i32 %r, ptr %out", "ptr %out, i32 %x, i32 %y", "zeros:4", "hex:01000000", "zeros:4"
    )
    facts, _ = report(text, (r"\tand\.", "\tor."))
    assert marks(facts) == [("or.b32", "wrong: the IR's %r is 0")]


def test_the_failing_thread_is_the_one_that_is_shown(report):
    body = """%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
    %p = getelementptr i32, ptr %io, i32 %t
    %x = load i32, ptr %p
    %r = ashr i32 %x, 1
    store i32 %r, ptr %p"""
    text = kernel(body, "ptr %io", "hex:0200000004000000f8ffffff06000000", flags="--block 4")
    facts, issue = report(text, (r"shr\.s32", "shr.u32"))
    assert facts["values"]["inputs"] == ["%io[2] = i32 -8 (0xfffffff8)"]
    assert (marks(facts), "in thread 2" in issue) == ([("shr.u32", "wrong: the IR's %r is -4")], True)


BRANCH = kernel(
    "%low = icmp slt i32 %x, %y\nbr i1 %low, label %done, label %write\nwrite:\nstore i32 9, ptr %out\nbr label %done\ndone:",
    "ptr %out, i32 %x, i32 %y",
    *("zeros:4", "hex:03000000", "hex:03000000"),
)


def test_a_store_that_never_runs_is_followed_to_its_condition(report):
    facts, _ = report(BRANCH, (r"setp\.lt\.", "setp.le."))
    assert facts["title"] == "[NVPTX] `icmp slt i32` gives true for 3 and 3, where false is right"
    assert marks(facts) == [("setp.le.s32", "wrong: the IR's %low is false")]


def test_no_rule_is_given_for_what_was_not_shown_to_be_at_fault(report):
    facts, issue = report(BRANCH, (r"@%p", "@!%p"))
    assert (facts["culprit"], facts["rules"], "LangRef" in issue) == (None, [], False)
    assert marks(facts) == [("@!%p1", "the other way gives the IR's result")]


def test_a_value_is_followed_through_a_call(report):
    callee = "define i32 @f(i32 %a) noinline {\n%b = xor i32 %a, 3\nret i32 %b\n}"
    text = kernel(
        "%r = call i32 @f(i32 %x)\nstore i32 %r, ptr %out", "ptr %out, i32 %x", "zeros:4", "hex:01000000", before=callee
    )
    facts, issue = report(text, (r"\txor\.", "\tor."))
    assert (rule_names(facts), marks(facts)) == (["xor"], [("or.b32", "wrong: the IR's %b is 2")])
    assert re.search(r"ld\.param\.b32 %r1, \[f_param_0\]; +// 1 \(%x\)", issue)


def test_a_call_is_not_blamed_for_a_crash_in_its_callee(report, llc):
    callee = "define void @f(i32 %n) {\n%slot = alloca i32, i32 %n\nstore volatile i32 1, ptr %slot\nret void\n}"
    with Toolchain(Setup(llc(16), executor="emulator")) as older:
        facts, _ = report(kernel("call void @f(i32 %x)", "i32 %x", "hex:01000000", before=callee), tools=older)
    assert (facts["verdict"], facts["culprit"], rule_names(facts)) == ("crash", "`alloca i32`", ["alloca"])


def test_a_call_that_passes_an_argument_wrongly_is_blamed(report):
    callee = "define void @f(ptr %to, i32 %a) noinline {\nstore i32 %a, ptr %to\nret void\n}"
    text = kernel("call void @f(ptr %out, i32 %x)", "ptr %out, i32 %x", "hex:09090909", "hex:05000000", before=callee)
    facts, _ = report(text, (r"(st\.param\.b32\s+\[param1\]), %r\d+", r"\1, 6"))
    assert (facts["culprit"], rule_names(facts)) == ("`call void (ptr, i32)`", ["argument passing"])


def test_a_store_is_marked_as_no_more_than_that_if_no_register_is_wrong(report):
    text = kernel("store i16 %x, ptr %out, align 1", "ptr %out, i16 %x", "zeros:2", "hex:0102")
    facts, issue = report(text, (r"(st\.global\.b8\s+\[%rd\d+\+1\]), %rs\d+", r"\1, 7"))
    assert marks(facts) == [("st.global.b8", "leaves the byte 07 at %out + 1, where the IR stores 02")]
    assert "No earlier line was shown to be the first that is wrong" in issue


def test_a_store_that_is_too_wide_is_marked(report):
    text = kernel("store i16 %x, ptr %out, align 4", "ptr %out, i16 %x", "hex:aabbccdd", "hex:0100")
    facts, _ = report(text, (r"st\.global\.b16 (.*), %rs1", r"st.global.b32 \1, 1"))
    assert facts["title"].endswith("overwrites `%out + 2`, which the IR leaves alone")
    assert marks(facts) == [("st.global.b32", "changes %out + 2, which the IR leaves alone")]


@pytest.mark.parametrize(
    ("plant", "is_alignment", "where"),
    [
        ((r"ld\.global\.b8", "ld.global.b16"), True, "%in + 1"),
        ((r"\+1\]", "+64]"), False, "%in + 64"),
    ],
    ids=["misaligned", "out-of-bounds"],
)
def test_a_fault_is_marked_with_its_address(plant, is_alignment, where, report):
    body = "%p = getelementptr i8, ptr %in, i64 1\n%x = load i16, ptr %p, align 1\nstore i16 %x, ptr %out"
    facts, _ = report(kernel(body, "ptr %out, ptr %in", "zeros:2", "hex:01020304"), plant)
    ((opcode, mark),) = marks(facts)
    assert (opcode[:9], mark[:7], mark.endswith(where)) == ("ld.global", "faults:", True)
    assert ("access alignment" in rule_names(facts)) == is_alignment


def test_a_wrong_initializer_is_marked_at_its_variable(report):
    facts, _ = report((BUGS / "global-v3-struct-padding.ll").read_text())
    (marked,) = facts["marked"]
    assert "rec[32] = {10, 0" in marked["text"]
    assert marked["mark"] == "at byte 16 it has 00 00 00 00, where the IR has 63 00 00 00"
    assert rule_names(facts) == ["global initializer"]


def test_invalid_output_is_marked_where_the_validator_objects(report):
    facts, _ = report((BUGS / "odd-width-kernel-param.ll").read_text())
    assert facts["title"].startswith("[NVPTX] A kernel parameter of type `i5` gives PTX that ptxas rejects: Parsing")
    assert [one["text"] for one in facts["marked"]] == [".param .u5 k_param_2"]


def test_a_crash_names_the_operation_among_others(report):
    body = "%sum = add <2 x i32> %x, %x\n%r = call <2 x i32> @llvm.bswap.v2i32(<2 x i32> %sum)\nstore <2 x i32> %r, ptr %out"
    facts, _ = report(kernel(body, "ptr %out, <2 x i32> %x", flags="--arch sm_100"))
    assert facts["title"] == "[NVPTX] `llvm.bswap.v2i32` crashes instruction selection: Cannot select: v2i32 bswap"


def test_a_blamed_pass_is_shown_by_what_it_changes(report):
    facts, issue = report((BUGS / "gep-offset-through-trunc.ll").read_text())
    assert facts["title"].endswith("points to offset 258, where 2 is right, after `separate-const-offset-from-gep`")
    assert "\n-  %sum = add nuw nsw i32 %x, 8\n" in issue
    assert re.search(r"\n\+  %\w+ = getelementptr i8, .*, i64 8\n", issue)


def test_a_shader_is_traced_through_its_ids(report, vulkan, llc):
    handle = 'target("spirv.VulkanBuffer", [0 x i32], 12, 1)'
    text = f"""; WARPSMITH: -O0 --arg hex:00080000
    target triple = "spirv-unknown-vulkan1.3-compute"
    @name = private constant [2 x i8] c"b\\00"
    define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {{
      %h = call {handle} @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @name)
      %p = call ptr addrspace(11) @llvm.spv.resource.getpointer({handle} %h, i32 0)
      %x = load i32, ptr addrspace(11) %p
      %n = trunc i32 %x to i12
      %below = icmp slt i12 %n, 0
      %r = select i1 %below, i32 11, i32 22
      store i32 %r, ptr addrspace(11) %p
      ret void
    }}"""
    facts, _ = report(text)
    assert facts["title"] == "[SPIR-V] `icmp slt i12` gives false for -2048 and 0, where true is right"
    assert [("OpSLessThan" in one["text"], one["mark"]) for one in facts["marked"]] == [
        (True, "wrong: the IR's %below is true")
    ]


def test_a_backends_fault_behind_a_pipeline_needs_only_llc(report, llc, tmp_path):
    body = "%slot = alloca float\nstore float %x, ptr %slot\n%y = load float, ptr %slot\n%b = fptoui float %y to i1\nstore i1 %b, ptr %out"
    facts, issue = report(kernel(body, "ptr %out, float %x", "zeros:1", "zeros:4", flags="--passes 'default<O2>'"))
    assert facts["title"] == "[NVPTX] `fptoui float to i1` gives true for 0.0, where false is right"
    assert (facts["command"][:4], facts["short_command"][:19], "alloca" in issue) == (
        "opt ",
        "llc < optimized.ll ",
        False,
    )
    command = facts["short_command"].replace("llc", llc(22), 1)
    assert (
        "setp.eq"
        in subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    )
    report(XOR, (r"\txor\.", "\tor."))
    assert not (tmp_path / "optimized.ll").exists()


def test_a_pipelines_fault_needs_only_opt(report, tmp_path):
    body = "%p = getelementptr i8, ptr %in, i64 4\n%both = load { float, i64 }, ptr %p, align 2\n%x = extractvalue { float, i64 } %both, 1\nstore i64 %x, ptr %out"
    facts, issue = report(kernel(body, "ptr %out, ptr %in", "zeros:8", "zeros:32", flags="--passes 'default<O2>'"))
    assert (facts["short_command"][:4], "llc" in facts["short_command"]) == ("opt ", False)
    assert re.search(r"\n\+  %x = load i64, .*align 8\n", issue)
    assert {"changed.ll", "repro.ptx"} < {path.name for path in tmp_path.iterdir()}


def test_a_users_names_stay_text(report):
    text = XOR.replace("%r", '%"r```<b>*"').replace("%out", '%"o``` [a](b)"')
    _, issue = report(text, (r"\txor\.", "\tor."))
    tokens = pytest.importorskip("markdown_it").MarkdownIt().parse(issue)
    inline = [child for token in tokens for child in token.children or ()]
    assert [token.info for token in tokens if token.type == "fence"] == ["llvm", "sh", "", "ptx"]
    assert '%"r```<b>*"' in [child.content for child in inline if child.type == "code_inline"]
    assert [child.type for child in inline if child.type in ("html_inline", "link_open")] == ["link_open"]


def test_a_failed_analysis_keeps_the_finding(report, monkeypatch):
    monkeypatch.setattr(analysis, "observe", lambda *_: 1 // 0)
    facts, issue = report(XOR, (r"\txor\.", "\tor."))
    assert (facts["verdict"], "ZeroDivisionError" in issue, "expected 1e 00 00 00" in issue) == (
        "wrong-code",
        True,
        True,
    )


def test_the_first_bad_release_is_found_among_those_installed(report, installed, llc):
    installed += [llc(16), llc(19), llc(22), "llvmlite"]
    facts, issue = report((BUGS / "lsv-narrow-index-wrap.ll").read_text())
    assert facts["releases"] == {"llc-16": "ok", "llc-19": "wrong-code", "llc-22": "wrong-code"}
    assert (facts["first_bad"], facts["last_good"]) == (19, 16)
    assert "Others tried: 16 good; 19 and 22 bad." in issue


def test_llvmlite_is_tried_where_nothing_else_is_installed(report, installed, llc):
    installed.append("llvmlite")
    with Toolchain(Setup(llc(19), executor="emulator")) as older:
        facts, _ = report((BUGS / "stacksave.ll").read_text(), tools=older)
    assert (facts["releases"], facts["first_bad"], facts["last_good"]) == ({"llvmlite": "ok"}, 19, None)


@pytest.mark.parametrize(
    ("verdicts", "first", "words"),
    [
        ("crash crash crash", 19, "LLVM 19 is bad already"),
        ("unsupported crash crash", 20, "LLVM 20 is bad already"),
        ("crash ok crash", 21, "It is back since LLVM 21; 20, the one tried before it, is good"),
        ("ok wrong-code crash", 21, "is failing otherwise (wrong-code)"),
        ("ok ok ok ok", 22, "the installed LLVM 22 is good"),
        ("unsupported hang", 22, "No earlier release that was tried can tell"),
    ],
)
def test_a_history_says_only_what_was_seen(verdicts, first, words):
    others = tuple(Opinion(19 + at, "llc", Verdict(word)) for at, word in enumerate(verdicts.split()))
    found = History(Opinion(22, "mine", Verdict.CRASH), others)
    assert (found.first_bad, words in found.in_words()) == (first, True), found.in_words()


def test_releases_that_hang_run_out_of_time_together(installed, llc, script):
    hanging = (
        f'[[ "$*" == *-O2* ]] && exec sleep 60\n{shutil.which(llc(22))} "$@" | sed "s/version 22/version ${{0: -2}}/"'
    )
    installed += [script(f"llc-{number}", hanging) for number in range(15, 21)]
    hang = Result.of(Symptom(Kind.TIMEOUT, Stage.BACKEND, COMPILER, "the compiler runs out of time or memory"))
    with Toolchain(Setup(llc(22), executor="emulator")) as tools:
        start = time.monotonic()
        found = history(tools, subjects_in(XOR)[0].case, hang)
    assert time.monotonic() - start < 10  # One after another would take 12 seconds, and the full limit 180.
    assert "15 to 20 still running after 2 s" in found.in_words()


@pytest.mark.parametrize(
    ("condition", "said"),
    [
        ("Width > 0", "Width > 0"),
        ('Width > 0 && "no bits"', "no bits"),
        ('Width > 0 && "a type " "must have " "bits"', "a type must have bits"),
    ],
)
def test_an_assertion_is_quoted_by_its_words(condition, said):
    assert assertion_in(f"llc: Type.cpp:8: void get(): Assertion `{condition}' failed.") == said
