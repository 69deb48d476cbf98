"""Diffs as people make and paste them, and `warpsmith patch` on the DirectX backend."""

import difflib
import re
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzz.patches.diffs import Diff, uncommitted
from fuzz.patches.reach import Reached, Record, State
from warpsmith.backends.targets import AMDGPU, NVPTX
from warpsmith.builds.package import find_package
from warpsmith.builds.sources import Tree, tree_of
from warpsmith.errors import UserError
from warpsmith.files import read_text

NAME = "llvm/lib/Target/NVPTX/Lowering.cpp"
BEFORE, AFTER = "one\n\ntwo\nthree\nfour\n", "one\n\n2\nthree\nfour\n"


def diff_of(name=NAME, before=BEFORE, after=AFTER, old="a/", new="b/"):
    return "".join(difflib.unified_diff(before.splitlines(True), after.splitlines(True), old + name, new + name))


FORMS = {
    "git": f"diff --git a/{NAME} b/{NAME}\nindex 1111111..2222222 100644\n{diff_of()}",
    "mail": f"From 1 Mon Sep 17 00:00:00 2001\nSubject: [PATCH] x\n\n---\n a | 2 +-\n\n{diff_of()}-- \n2.39.5\n",
    "no prefix": diff_of(old="", new=""),
    "from llvm/": diff_of(NAME.removeprefix("llvm/")),
    "two trees": diff_of(old="/src/old/", new="/src/new/"),
    "with a test and clang": diff_of("llvm/test/CodeGen/a.ll") + diff_of() + diff_of("clang/lib/Sema/Sema.cpp"),
    "windows": "\ufeff" + diff_of().replace("\n", "\r\n"),
    "trimmed": re.sub(r" +\n", "\n", diff_of()).rstrip(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_diff_is_the_same_patch(form, tmp_path):
    (tmp_path / "x.diff").write_bytes(FORMS[form].encode())
    diff, sides = Diff.read(read_text(tmp_path / "x.diff")), ({NAME: BEFORE.encode()}, {NAME: AFTER.encode()})
    assert (diff.lines, diff.target(), diff.other_parts()) == ({NAME: {3: "2"}}, NVPTX, ())
    assert diff.sides(sides[0]) == diff.sides(sides[1]) == sides


def test_lines_are_numbered_as_the_tree_has_them():
    old, new = (f"a\nb\nc\n{text}5\n6\n7\n" for text in (BEFORE, AFTER))
    before, after = Diff.read(diff_of(before=old, after=new)).sides({NAME: ("\n" * 9 + old).encode()})
    assert Diff.between(before, after).lines == {NAME: {15: "2"}}


def test_a_removed_line_is_stood_for_by_the_next():
    assert Diff.read(diff_of(after="one\n\nthree\nfour\n")).lines == {NAME: {3: "three"}}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("hello", "not a unified diff"),
        (diff_of().removesuffix(" three\n four\n"), "not a whole unified diff"),
        (diff_of("llvm/docs/a.rst"), "nothing in llvm/lib"),
        (diff_of("llvm/lib/../../../etc/x"), "nothing in llvm/lib"),
        (diff_of("llvm/lib/Target/X86/a.cpp"), "only X86"),
        (diff_of() + diff_of("llvm/lib/Target/AMDGPU/a.cpp"), "choose one with --target"),
        (diff_of("llvm/include/llvm/IR/Value.h"), "--compiler and --baseline"),
        (diff_of(before="other\n"), "does not apply"),
    ],
)
def test_a_refusal_names_its_cause(text, words):
    def use():
        diff = Diff.read(text)
        diff.for_target(diff.target()).other_parts()
        diff.sides({NAME: BEFORE.encode()})

    with pytest.raises(UserError, match=words):
        use()


def test_code_outside_the_backend_is_built_too():
    names = ("CodeGen/SelectionDAG/DAGCombiner.cpp", "Transforms/InstCombine/Internal.h", "Target/NVPTX/a.td")
    diff = Diff.read("".join(diff_of(f"llvm/lib/{name}") for name in names)).for_target(AMDGPU)
    assert diff.other_parts() == (f"llvm/lib/{names[0]}", "llvm/lib/Transforms/InstCombine")
    assert len(diff.files) == 2


@settings(max_examples=25)
@given(*[st.lists(st.sampled_from(["a\n", "b\n", "\n", "-- c\n", "+d\n"]), min_size=1, max_size=12).map("".join)] * 2)
def test_a_diff_leads_from_one_text_to_the_other(before, after):
    if before != after:
        sides = Diff.read(diff_of(before=before, after=after)).sides({NAME: before.encode()})
        assert sides == ({NAME: before.encode()}, {NAME: after.encode()})


@settings(max_examples=300)
@given(st.sampled_from(list(FORMS.values())), st.data())
def test_a_mangled_diff_is_read_or_refused(text, data):
    parts = re.findall(r"\w+|\W", text)
    parts[data.draw(st.integers(0, len(parts) - 1))] = data.draw(st.sampled_from(["", "\n", "0", "/", "..", "@@"]))
    with suppress(UserError):
        assert all(name.startswith("llvm/") and ".." not in name.split("/") for name in Diff.read("".join(parts)).lines)


def test_a_checkout_gives_its_uncommitted_changes(tmp_path):
    tree, file = Tree(tmp_path / "llvm", (22, 1)), tmp_path / NAME
    file.parent.mkdir(parents=True)
    file.write_text(BEFORE)
    with pytest.raises(UserError, match="no git checkout"):
        uncommitted(tree)
    subprocess.run(
        "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a",
        shell=True,
        cwd=tmp_path,
        check=True,
    )
    with pytest.raises(UserError, match="no uncommitted change"):
        uncommitted(tree)
    file.write_text(AFTER)
    assert Diff.read(uncommitted(tree)).lines == {NAME: {3: "2"}}
    file.with_name("New.cpp").touch()
    with pytest.raises(UserError, match="git add -N"):
        uncommitted(tree)


def test_a_tablegen_line_belongs_to_its_records_patterns(tmp_path):
    (tmp_path / "a.td").write_text('class I<string s> {\n  int x;\n}\ndefm ADD :\n  I<"add">;\n')
    record = Record.around(tmp_path, "a.td", 5)
    assert Record.around(tmp_path, "a.td", 2) is None
    assert record.has("b.td", 9, "(add $a) -> (ADD32rr $a)")
    assert not record.has("b.td", 9, "(addc $a) -> (ADDCC32rr $a)")


def test_neighbouring_lines_are_one_range():
    reached = Reached([("a", line, State.REACHED if line == 4 else State.UNREACHED) for line in (1, 2, 3, 4, 5, 9)])
    assert reached.in_state(State.UNREACHED) == ["a:1-3", "a:5", "a:9"]


@pytest.fixture
def expansion_patch(counting_directx, tmp_path):
    """Changes how `abs` is expanded, and harmlessly the expansion of `radians`, which is never generated."""
    name = "llvm/lib/Target/DirectX/DXILIntrinsicExpansion.cpp"
    before = tree_of(find_package(22)).path(name).read_text()

    def write(old, new):
        after = re.sub(rf"(?s)(\*expandAbs\(.*?){re.escape(old)}", rf"\1{new}", before, count=1)
        after = after.replace("(X, PiOver180)", "(PiOver180, X)", 1)
        (tmp_path / "x.diff").write_text(diff_of(name, before, after))
        return [f"{name}:{line}" for line in Diff.read(diff_of(name, before, after)).lines[name]]

    return write


def test_a_wrong_patch_is_caught(expansion_patch, warpsmith, tmp_path):
    changed, never_run = expansion_patch("smax", "smin")
    ended = warpsmith("patch", "x.diff", "--seed=1", "--jobs=1", "--count=1500", "--json")
    (report,) = ended.lines
    assert ended.returncode == 1
    assert [one["verdict"] for one in report["findings"]] == ["wrong-code"]
    assert "llvm.abs" in (tmp_path / report["findings"][0]["repro"]).read_text()
    assert report["changed_lines"] == {"reached": [changed], "unreached": [never_run], "unknown": []}


def test_a_harmless_patch_passes_although_the_backend_has_bugs(expansion_patch, warpsmith):
    _, never_run = expansion_patch("{X, V}", "{V, X}")
    ended = warpsmith("patch", "x.diff", "--seed=1", "--jobs=1", "--count=60")
    assert ended.returncode == 0, ended.stderr
    assert re.search(r"new findings: 0\n.*verdicts: [^\n]*crash", ended.stdout, re.DOTALL)
    assert f"no compared kernel reached: {never_run}" in ended.stdout


def test_two_builds_of_ones_own_take_the_place_of_building(warpsmith, script, llc, tmp_path):
    wrong = script("llc", f"set -o pipefail; sed 's/ = xor i32/ = or i32/' | {llc(22)} \"$@\"")
    (tmp_path / "x.diff").write_text(diff_of())
    ended = warpsmith(
        "patch", "x.diff", "--compiler", wrong, "--opt=opt-22", "--baseline=llc-22", "--seed=1", "--jobs=1"
    )
    assert ended.returncode == 1
    assert "changed lines: not counted" in ended.stdout
    same = warpsmith("patch", "--compiler=llc-22", "--baseline=llc-22")
    assert (same.returncode, "the same build" in same.stderr) == (2, True)
