"""Real LLVM bugs must get their verdict on the releases that have them, and look-alikes never a finding."""

import re
from pathlib import Path

import pytest

from oracles.buffers import as_hex
from oracles.subject import judge_subject
from oracles.toolchain import Setup, Toolchain
from warpsmith.source import read_subjects, subjects_in

DATA = Path(__file__).parents[1] / "data"


def header(path):
    return dict(re.findall(r"^; (\w+): (.*)$", path.read_text(), re.MULTILINE))


def has(releases, release):
    return any(int(first) <= release <= int(last or first) for first, last in re.findall(r"(\d+)(?:-(\d+))?", releases))


@pytest.mark.parametrize("release", [16, 19, 22])
def test_known_bugs(release, llc, vulkan):
    wrong = []
    with Toolchain(Setup(llc(release), executor="emulator")) as tools:
        for path in sorted([*DATA.glob("known-bugs/*.ll"), *DATA.glob("handles/*.ll")]):
            facts = {"good": "", "bad": "22"} | header(path)
            allowed = ["ok"] if has(facts["good"], release) else facts["verdict"].split() * has(facts["bad"], release)
            if not allowed:
                continue
            _, result = judge_subject(tools, read_subjects(path)[0])
            if result.verdict not in allowed or facts.get("expect") not in (None, *as_hex(result.expected)[:1]):
                wrong.append((path.name, result.verdict))
    assert wrong == []


@pytest.mark.parametrize(
    "path", sorted([*DATA.glob("no-bug/*.ll"), *DATA.glob("traps/*.ll")]), ids=lambda path: path.stem
)
def test_no_false_alarm(path, tools):
    assert judge_subject(tools, read_subjects(path)[0])[1].verdict in header(path)["verdict"].split()


def test_a_broken_promise_is_not_a_miscompile(tools):
    text = """; WARPSMITH: --passes default<O2> --arg zeros:4 --arg hex:0000c07f
    define ptx_kernel void @k(ptr %out, ptr %in) {
      %x = load float, ptr %in
      %y = call nofpclass(nan) float @llvm.fabs.f32(float %x)
      %c = fcmp uno float %y, 0.0
      %r = zext i1 %c to i32
      store i32 %r, ptr %out
      ret void
    }"""
    _, result = judge_subject(tools, subjects_in(text)[0])
    assert result.verdict == "inconclusive"
    assert result.signature.endswith("nofpclass")


@pytest.mark.parametrize(
    ("edit", "verdict"),
    [
        ("s/fma.rn/fma.rn/", "ok"),
        (r"s/fma.rn.f32\(.*\),\(.*\);/mul.rn.f32\1; add.rn.f32 %r4, %r4,\2;/", "ok"),
        ("s/fma.rn.f32/fma.rn.sat.f32/; s/st.global/add.rn.f32 %r4, %r4, %r4; &/", "wrong-code"),
    ],
)
def test_fused_or_not_is_right_and_a_third_answer_is_wrong(edit, verdict, llc, script):
    (subject,) = read_subjects(DATA / "no-bug/fmuladd-either-way.ll")
    with Toolchain(
        Setup(
            script(
                "llc",
                f"{llc(22)} \"$@\" | sed -E 's/%r<[0-9]+>/%r<9>/; s/(fma.rn.f32\\s+)%r[0-9]+/\\1%r4/; s/(st.global.*)%r[0-9]+;/\\1%r4;/' | sed '{edit}'",
            ),
            executor="emulator",
        )
    ) as tools:
        assert judge_subject(tools, subject)[1].verdict == verdict
