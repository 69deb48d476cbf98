"""The command line and `pytest fuzz/`, as people use them."""

import importlib.util
import re
from pathlib import Path

import pytest

from warpsmith import limits

ROOT = Path(__file__).parents[2]
BUGS, NO_BUGS = ROOT / "tests/data/known-bugs", ROOT / "tests/data/no-bug"
EMULATOR = ("--executor", "emulator")
KERNEL = """; WARPSMITH: --arg zeros:4 --arg hex:05000000
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %out, i32 %x) {
  %r = mul i32 %x, 3
  store i32 %r, ptr %out, align 4
  ret void
}
"""
PTX = """.version 7.0
.target sm_75
.address_size 64
.visible .entry k(.param .u64 out, .param .u64 x) {
  .reg .b64 %rd<2>; .reg .b32 %r;
  ld.param.u64 %rd0, [out]; ld.param.u64 %rd1, [x];
  popc.b64 %r, %rd1;
  st.u32 [%rd0], %r;
  ret;
}
"""


@pytest.fixture
def save(tmp_path):
    def write(text, name="k.ll"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return name

    return write


def test_check_gives_one_line_per_kernel_and_the_worst_exit_code(warpsmith, save):
    files = [save(KERNEL), NO_BUGS / "divide-by-zero.ll", BUGS / "fptoui-i1.ll", "missing.ll"]
    runs = [warpsmith("check", "--json", *EMULATOR, *files[:count]) for count in (1, 2, 3, 4)]
    assert [ended.returncode for ended in runs] == [0, 125, 1, 2]
    fine, undefined, wrong = runs[-1].lines
    assert (fine["file"], fine["kernel"], fine["expected"], fine["actual"]) == (
        "k.ll",
        "k",
        ["0f000000", None],
        ["0f000000", None],
    )
    assert (undefined["verdict"], undefined["expected"]) == ("undefined", [None, None])
    assert (wrong["verdict"], wrong["expected"][0], wrong["actual"][0]) == ("wrong-code", "01000000", "00000000")


def test_the_command_line_overrides_the_file(warpsmith, save):
    (line,) = warpsmith("check", "--json", save(KERNEL), "-O0", "--arg", "zeros:4", "--arg", "hex:02000000").lines
    assert line["actual"][0] == "06000000"


def test_pasted_ir_is_judged_like_the_clean_file(warpsmith, save):
    no_triple = KERNEL.replace(
        'target triple = "nvptx64-nvidia-cuda"\n', "; RUN: llc < %s -mcpu=sm_20 | FileCheck %s\n"
    )
    pasted = ["\ufeff" + KERNEL.replace("\n", "\r\n"), KERNEL.replace(" ", "\xa0"), no_triple, f"```llvm\n{KERNEL}```"]
    lines = warpsmith("check", "--json", *[save(text, f"{at}.ll") for at, text in enumerate(pasted)]).lines
    assert [(line["verdict"], line["actual"][0]) for line in lines] == [("ok", "0f000000")] * len(pasted)


def test_functions_are_judged_through_a_wrapper_and_each_alone(warpsmith, save):
    text = """define i5 @twice(i5 %x) {\n%r = add i5 %x, %x\nret i5 %r\n}
    define float @crashes(i128 %x) {\n%r = sitofp i128 %x to float\nret float %r\n}
    define void @opaque() {\ncall void asm sideeffect "pmevent 0;", ""()\nret void\n}"""
    lines = warpsmith("check", "--json", save(text)).lines
    assert [(line["kernel"], line["verdict"]) for line in lines] == [
        ("twice", "ok"),
        ("crashes", "crash"),
        ("opaque", "inconclusive"),
    ]
    (line,) = warpsmith("execute", "--json", "k.ll", "--kernel", "crashes", "--arg", "hex:02" + "00" * 15).lines
    assert line["buffers"] == [None, "00000040"]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (  # With this flag the parser itself verifies, and aborts.
            "define void @k(i8 %x, i1 %y) {\n  call i8 @llvm.cttz.i8(i8 %x, i1 %y)\n  ret void\n}\n"
            '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}\n',
            [],
            "line 2: LLVM 22 rejects it: immarg operand has non-immediate parameter",
        ),
        (KERNEL.replace("mul", "mull"), [], "line 4: LLVM 22 rejects it: expected instruction opcode"),
        (
            KERNEL.replace("%x, 3", "%r, 3"),
            [],
            "line 4: LLVM 22 rejects it: Only PHI nodes may reference their own value",
        ),
        (KERNEL.replace("}", ""), [], "line 6: LLVM 22 rejects it: found end of file"),
        (KERNEL.replace("--arg zeros:4", "--compiler /bin/sh"), [], "line 1: unrecognized arguments: --compiler"),
        (KERNEL.replace("--arg zeros:4", "--passes dot-cfg"), [], "line 1: a file's --passes cannot name a path"),
        (KERNEL.encode("utf-16"), [], "not UTF-8"),
        ("", [], "defines no function"),
        (" " * (limits.FILE_BYTES + 1), [], "larger than the limit"),
        (KERNEL, ["--arg", "zeros:4"], "takes 2 arguments, but --arg gives 1"),
        (KERNEL, ["--arg", "zeros:4", "--arg", "hex:00"], "argument 2 is i32, which takes 4 bytes"),
        (KERNEL, ["--arg", "zeros:99999999999"], "larger than the limit"),
        (KERNEL, ["--compiler", "llc-0"], "--compiler llc-0 was not found"),
        (KERNEL, ["--compiler", "true"], "is not an llc"),
        (KERNEL, ["--arch", "sm_7"], "--arch sm_7 does not exist"),
        (KERNEL, ["--arch", "sm_90", "--ptx", "7.0"], "needs PTX 7.8"),
        (KERNEL, ["--passes", "instcombine"], "llvmlite takes only"),
        (KERNEL, ["--grid", "99999"], "outside the limit"),
        (KERNEL, ["--kernel", "other"], "--kernel other is not defined"),
    ],
    ids=lambda value: value if isinstance(value, str) and 0 < len(value) < 50 else "",
)
def test_bad_input_gets_one_message(text, flags, message, warpsmith, save):
    ended = warpsmith("check", save(text), *EMULATOR, *flags)
    assert (ended.returncode, ended.stdout, ended.stderr.count("\n")) == (2, "", 1)
    assert message in ended.stderr


def test_cuda_without_a_gpu_says_what_is_missing(warpsmith, save, stand_in):
    stand_in.configure(driver=0)
    ended = warpsmith("check", save(KERNEL), "--executor", "cuda")
    assert (ended.returncode, ended.stderr) == (
        2,
        "warpsmith: --executor cuda cannot run here: there is no NVIDIA driver\n",
    )


@pytest.mark.skipif(importlib.util.find_spec("cupy") is not None, reason="CuPy is installed")
def test_doctor_says_what_is_missing(warpsmith):
    (report,) = warpsmith("doctor", "--json").lines
    assert (report["executor"], report["gpu"][:27]) == ("emulator", "none: CuPy is not installed")


def test_execute_runs_ptx(warpsmith, save):
    arguments = ["--json", *EMULATOR, "--arg", "zeros:8", "--arg", "hex:0700000000000080"]
    assert warpsmith("execute", save(PTX, "k.ptx"), *arguments).lines[0]["buffers"] == ["0400000000000000", None]
    lacking = warpsmith("execute", save(PTX.replace("popc.b64 %r, %rd1", "brkpt"), "k.ptx"), *arguments)
    assert (lacking.returncode, lacking.lines[0]["verdict"]) == (125, "inconclusive")
    invalid = warpsmith("execute", save(PTX.replace("popc", "popcorn"), "k.ptx"), *arguments)
    assert (invalid.returncode, "line 7: ptxas rejects it" in invalid.stderr) == (2, True)


def test_generated_files_replay(warpsmith):
    files = [
        line["file"] for line in warpsmith("generate", "--count", 18, "--seed", 5, "--out", "cases", "--json").lines
    ]
    lines = warpsmith("check", "--json", *EMULATOR, *files).lines
    verdicts = [line["verdict"] for line in lines if "no thread reaches a store" not in line["signature"]]
    assert (len(lines), len(verdicts)) == (18, 17)  # One has only intrinsics that do not run.
    assert verdicts.count("ok") >= 6
    assert not {"undefined", "inconclusive"} & set(verdicts)


def test_run_finds_minimizes_and_saves_real_bugs(warpsmith):
    ended = warpsmith("run", "--no-known", "--count", 12, "--seed", 1, "--jobs", 1, "--json", *EMULATOR)
    (report,) = ended.lines
    assert (ended.returncode, report["cases"], sum(report["verdicts"].values())) == (1, 12, 12)
    assert report["ptx_instructions"] > 20 * report["executed"] > 0
    replayed = warpsmith("check", "--json", *EMULATOR, *[finding["repro"] for finding in report["findings"]]).lines
    assert [line["verdict"] for line in replayed] == [finding["verdict"] for finding in report["findings"]] != []


def test_a_run_that_executes_nothing_fails(warpsmith, python, llc, script):
    wrapper = script("llc", f"{llc(22)} \"$@\" | sed 's/^\\tret;/brkpt; ret;/'")
    ended = warpsmith("run", "--count", 3, "--seed", 3, "--jobs", 1, "--compiler", wrapper, *EMULATOR)
    assert (ended.returncode, "tested almost nothing" in ended.stderr) == (2, True)
    ended = python(
        "pytest",
        ROOT / "fuzz",
        "-k",
        "integers",
        "--target=nvptx",
        f"--compiler={wrapper}",
        "--count=1",
        "--seed=3",
        *EMULATOR,
    )
    assert (ended.returncode, "executed almost nothing" in ended.stdout) == (1, True)


def test_pytest_prints_a_small_kernel_and_a_file_that_replays(python, warpsmith, llc, script):
    wrapper = script("llc", f"set -o pipefail; {llc(22)} \"$@\" | sed 's/\\txor.b32/or.b32/'")
    flags = "--target=nvptx", f"--compiler={wrapper}", "--count=48", "--seed=1", *EMULATOR
    ended = python("pytest", "-n", 2, ROOT / "fuzz", "-k", "folds", *flags)
    assert ended.returncode == 1
    for expected in (
        "define ptx_kernel",
        "; WARPSMITH: --arg",
        "expected ",
        "actual ",
        f"compiler: {wrapper}",
        "executor: emulator",
        "verdicts: ",
    ):
        assert expected in ended.stdout
    saved = re.findall(r"^Saved as (.*)", ended.stdout, re.MULTILINE)
    assert len(saved) == len(set(saved))
    assert warpsmith("check", saved[0], "--compiler", wrapper, *EMULATOR).returncode == 1
    assert warpsmith("check", saved[0], "--compiler", llc(22), *EMULATOR).returncode == 0
    assert Path(saved[0]).read_text().count("\n  ") <= 8
