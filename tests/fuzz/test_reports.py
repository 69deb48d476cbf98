"""From a failure to a report: minimize, bisect, export, and a run against a baseline."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.burying import buried
from fuzz.triage.known import SHIPPED
from fuzz.triage.passes import blame_pass, canonical
from fuzz.triage.witnesses import hear
from oracles.subject import judge_subject
from oracles.toolchain import Setup, Toolchain
from warpsmith.source import read_subjects

BUGS = Path(__file__).parents[1] / "data/known-bugs"
EMULATOR = ("--executor", "emulator")


def alone(*command, **variables):
    """Runs a command that cannot import Warpsmith."""
    environment = {"PATH": "/usr/bin:/bin", **variables}
    return subprocess.run(
        list(map(str, command)), env=environment, cwd="/", capture_output=True, text=True, check=False
    )


def test_minimize_digs_a_bug_out_and_leaves_the_input(warpsmith, tmp_path):
    text = buried(BUGS / "guarded-shift-i64-amount.ll", 100).text()
    (tmp_path / "big.ll").write_text(text)
    (line,) = warpsmith("minimize", "big.ll", "-o", "small.ll", "--json", *EMULATOR).lines
    assert line["before"] > 100
    assert (line["after"], line["defined"]) == (5, True)
    assert warpsmith("check", "small.ll", "--json", *EMULATOR).lines[0]["verdict"] == "wrong-code"
    (tmp_path / "link.ll").symlink_to("big.ll")
    refused = warpsmith("minimize", "big.ll", "-o", "link.ll")
    assert (refused.returncode, "never overwritten" in refused.stderr) == (2, True)
    assert (tmp_path / "big.ll").read_text() == text


def test_minimize_refuses_a_case_that_does_not_fail(warpsmith, tmp_path):
    ended = warpsmith("minimize", BUGS / "ldg-i1.ll", "-o", "small.ll", *EMULATOR)
    assert (ended.returncode, "the verdict is ok" in ended.stderr, (tmp_path / "small.ll").exists()) == (2, True, False)


def test_bisect_names_one_pass_across_releases(warpsmith, llc):
    compilers = [word for release in (16, 19, 22) for word in ("--compiler", llc(release))]
    (line,) = warpsmith("bisect", BUGS / "lsv-narrow-index-wrap.ll", "--json", *compilers, *EMULATOR).lines
    assert line["verdicts"] == {"llc-16": "ok", "llc-19": "wrong-code", "llc-22": "wrong-code"}
    assert {line["pass"], *line["passes"].values()} == {"load-store-vectorizer"}


@pytest.mark.parametrize(
    ("bug", "name", "how"),
    [
        ("gep-offset-through-trunc", "separate-const-offset-from-gep", "wrong after it"),
        ("aggregate-copy-overlap", "nvptx-lower-aggr-copies", "after it"),
        ("extractvalue-drops-alignment", "instcombine", "-opt-bisect-limit"),
        ("null-phi-address-space", "infer-address-spaces", "not valid"),
        ("byval-unconvertible-use", "nvptx-lower-args", "running"),
        ("frem-inexact", None, "instruction selection"),
        ("store-one-bit-over", None, "instruction selection"),
    ],
)
def test_the_pass_to_blame(bug, name, how, tools):
    blame = blame_pass(tools, *judge_subject(tools, read_subjects(SHIPPED.with_name(f"{bug}.ll"))[0]))
    assert (blame.name, how in blame.how) == (name, True), blame


def test_blame_follows_a_byval_argument_into_the_parameter_space(warpsmith, llc):
    (line,) = warpsmith("bisect", BUGS / "byval-padding-copy.ll", "--json", "--compiler", llc(19), *EMULATOR).lines
    assert line["pass"] == "nvptx-lower-args"


@pytest.mark.parametrize(
    ("spellings", "name"),
    [
        ([("EarlyCSEPass",), ("Early CSE", "early-cse")], "early-cse"),
        ([("SROAPass",), ("SROA", "sroa")], "sroa"),
        ([("InstCombinePass",), ("instcombine",)], "instcombine"),
    ],
)
def test_a_pass_has_one_name(spellings, name):
    assert {canonical(*spelling) for spelling in spellings} == {name}


@pytest.mark.parametrize(("bug", "bad"), [("stacksave", 19), ("dynamic-alloca-align-zero", 19)])
def test_an_export_reproduces_without_warpsmith(bug, bad, warpsmith, llc, tools, tmp_path):
    folder, fixed = tmp_path / "a folder", shutil.which(llc(22))
    (facts,) = warpsmith("export", BUGS / f"{bug}.ll", "-o", folder, "--compiler", llc(bad), "--json", *EMULATOR).lines
    assert (facts["blame"], facts["witnesses"]["flaky"], facts["versions"]["ptxas"]) == (
        "llvm",
        False,
        tools.ptxas.version,
    )
    assert (folder / "original.ll").read_text() == (BUGS / f"{bug}.ll").read_text()
    broken = {"LLC": shutil.which(llc(bad)), "PTXAS": tools.ptxas.path}
    ended = alone(folder / "repro.sh", **broken)
    assert ended.returncode != 0
    assert ("Cannot select" if facts["verdict"] == "crash" else "Alignment must be") in ended.stderr
    assert alone(folder / "repro.sh", **broken | {"LLC": fixed}).returncode == 0
    assert warpsmith("check", folder / "repro.ll", "--compiler", llc(bad)).returncode == 1
    pytest.importorskip("lit")
    folder = folder.rename(tmp_path / "moved")  # lit does not quote %s.
    lit = [sys.executable, "-c", "import lit.main; lit.main.main()", folder / "repro.ll"]
    assert "FAIL: repro :: repro.ll" in alone(*lit, **broken).stdout
    assert "PASS: repro :: repro.ll" in alone(*lit, **broken | {"LLC": fixed}).stdout


def test_exported_wrong_code_runs_on_a_gpu(warpsmith, stand_in, tmp_path):
    (facts,) = warpsmith("export", BUGS / "fptoui-i1.ll", "-o", "out", "--json", "--ptxas", stand_in.ptxas).lines
    witnesses = facts["witnesses"]
    assert (facts["hardware"], witnesses["emulator"], witnesses["gpu"], witnesses["host_jit"]) == (
        True,
        "wrong-code",
        "wrong-code",
        "agrees with the reference",
    )
    assert "fptoui" in (tmp_path / "out/issue.md").read_text()
    runner = [sys.executable, tmp_path / "out/run_gpu.py"]
    environment = os.environ | {"PYTHONPATH": f"{os.environ['PYTHONPATH']}:{SHIPPED.parents[2]}"}  # For the stand-in.
    wrong = subprocess.run(runner, env=environment, capture_output=True, text=True, check=False)
    assert (wrong.returncode, wrong.stdout.split()) == (1, ["argument", "1", "expected", "00", "actual", "01", "WRONG"])
    (tmp_path / "fixed.ptx").write_text((tmp_path / "out/repro.ptx").read_text().replace("setp.eq", "setp.ne"))
    assert (
        subprocess.run([*runner, tmp_path / "fixed.ptx"], env=environment, capture_output=True, check=False).returncode
        == 0
    )


def test_a_result_that_comes_and_goes_blames_nobody(llc, script, tmp_path):
    flip = f'[[ "$*" == *-O2* ]] && {{ rm {tmp_path}/flag 2>/dev/null || {{ touch {tmp_path}/flag; edit=s/add.s32/sub.s32/; }}; }}'
    with Toolchain(Setup(script("llc", f'{flip}\n{llc(22)} "$@" | sed "$edit"'), executor="emulator")) as tools:
        (tmp_path / "k.ll").write_text(
            "define ptx_kernel void @k(ptr %p, i32 %x) {\n%r = add i32 %x, 5\nstore i32 %r, ptr %p\nret void\n}"
        )
        witnesses = hear(tools, *judge_subject(tools, read_subjects(tmp_path / "k.ll")[0]))
    assert (witnesses.flaky, witnesses.blame, witnesses.levels["-O0"]) == (True, "unknown", "ok")


def test_a_baseline_leaves_what_is_new_and_what_is_fixed(warpsmith, llc, script, tmp_path):
    for op, type_ in (("xor", "i32"), ("ashr", "i32"), ("frem", "float")):
        vector, second = f"<4 x {type_}>", "%b" if op != "ashr" else "<i32 3, i32 5, i32 7, i32 9>"
        body = f"define {vector} @{op}({vector} %a, {vector} %b) {{\n%r = {op} {vector} %a, {second}\nret {vector} %r\n}}\n"
        with (tmp_path / "corpus.ll").open("a") as corpus:
            corpus.write(body)
    new, old = (
        script(name, f"set -o pipefail; {llc(22)} \"$@\" | sed 's/{edit}/'")
        for name, edit in (("new", r"\txor.b32/or.b32"), ("old", r"\tshr.s32/shr.u32"))
    )
    flags = ["--corpus", "corpus.ll", "--count", 16, "--seed", 2, "--jobs", 1, "--no-known", "--json", *EMULATOR]
    (same,) = warpsmith("run", "--compiler", llc(22), "--baseline", llc(22), *flags).lines
    assert same["verdicts"].get("wrong-code"), "the seed should meet bugs that both have"
    assert (same["compiled_differently"], same["findings"], same["fixed"]) == (0, [], [])
    (report,) = warpsmith("run", "--compiler", new, "--baseline", old, *flags).lines
    assert 0 < report["compiled_differently"] < 16
    for key, instruction in (("findings", "xor.b32"), ("fixed", "shr.s32")):
        assert report[key]
        for finding in report[key]:
            assert (
                instruction
                in alone(
                    shutil.which(llc(22)),
                    finding["repro"],
                    "-o",
                    "-",
                    *json.loads(Path(finding["repro"]).with_name("finding.json").read_text())["command"].split()[3:],
                ).stdout
            )
