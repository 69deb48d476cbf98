"""Where a campaign's effort goes: feedback, --focus and --corpus."""

import random
from collections import Counter
from pathlib import Path

import pytest

from fuzz.campaign.corpus import mutants, read_corpus
from fuzz.campaign.feedback import Feedback, choose
from fuzz.campaign.mutations import mutated
from generators.build import draft
from generators.features import features_for
from generators.recipe import Profile
from oracles.judge import verify
from warpsmith.backends.targets import NVPTX
from warpsmith.errors import InvalidIR, UserError
from warpsmith.source import read_subjects, subjects_in

DATA = Path(__file__).parents[1] / "data"
RUN = ("run", "--jobs", 1, "--executor", "emulator", "--seed", 1, "--json")
LIT_TEST = """; RUN: llc < %s -mtriple=nvptx64 -mcpu=sm_80 | FileCheck %s
; CHECK-LABEL: mix(
define i32 @mix(i32 %a, i32 %b) {
  %s = lshr i32 %a, 3
  %r = and i32 %s, %b
  ret i32 %r
}
define i32 @sum(i32 %a) {
  %r = call i32 @llvm.nvvm.redux.sync.add(i32 %a, i32 -1)
  ret i32 %r
}
declare i32 @llvm.nvvm.redux.sync.add(i32, i32)
"""


def shares(weights, focus=(), count=240):
    drafts = [draft(*choose(Profile(), 0, index, weights, focus)) for index in range(count)]
    features = Counter(name for one in drafts for name in one.features.values())
    return {name: count / features.total() for name, count in features.items()}, Counter(
        one.case.codegen.level for one in drafts
    )


def test_effort_moves_to_what_pays_and_away_when_that_stops():
    feedback, paying = Feedback(), ("vectors.reduce", "level=1")
    for kernel in range(1000):
        feedback.observe(paying if kernel % 10 == 0 else ("calls.direct", "level=2"), kernel % 20 < 2)
    before, levels_before = shares({}, count=800)
    after, levels_after = shares({one.name: 1.0 for one in features_for(NVPTX)} | feedback.weights(), count=800)
    assert after["vectors.reduce"] > 2 * before["vectors.reduce"]
    assert levels_after[1] > 2 * levels_before[1]
    for kernel in range(30_000):
        feedback.observe(paying if kernel % 10 == 0 else ("calls.direct",), kernel % 10 == 1)
    assert feedback.weights()["vectors.reduce"] < 1


def test_focus_aims_at_a_family_or_a_feature(warpsmith):
    assert sum(share for name, share in shares({}, ["byval"])[0].items() if name.startswith("byval.")) > 0.4
    assert shares({}, ["vectors.reduce"])[0]["vectors.reduce"] > 0.25
    ended = warpsmith(*RUN, "--focus", "byvalue")
    assert (ended.returncode, "byval, calls" in ended.stderr) == (2, True)


def test_mutants_are_mostly_valid_and_different(tools):
    subjects = [read_subjects(path)[0] for path in sorted((DATA / "known-bugs").glob("*.ll"))]
    subjects, source, valid = [one for one in subjects if one.case.target is NVPTX] * 6, random.Random(0), set()
    for subject in subjects:
        try:
            (mutant,) = subjects_in(mutated(subject.case.module, source))
            verify(tools.compiler, mutant.case)
        except InvalidIR:
            continue
        valid |= {mutant.case.ir()} - {subject.case.ir()}
    assert len(valid) > 0.6 * len(subjects)


def test_a_mutant_of_a_passing_test_meets_a_bug_and_a_missing_intrinsic_is_none(warpsmith, llc, script, tmp_path):
    (tmp_path / "lit.ll").write_text(LIT_TEST)
    wrapper = script("llc", f"set -o pipefail; {llc(22)} \"$@\" | sed -E 's/\\t(xor.b|sub.s|mul.lo.s|or.b)32/and.b32/'")
    flags = "--compiler", wrapper, "--corpus", "lit.ll", "--arch", "sm_75", "--no-known"
    (report,) = warpsmith(*RUN, *flags, "--count", 24).lines
    assert report["executed"] > 15
    assert {one["verdict"] for one in report["findings"]} == {"wrong-code"}


def test_files_that_cannot_be_mutated_are_named(tmp_path):
    files = {
        "good": LIT_TEST,
        "negative": LIT_TEST.replace("RUN: llc", "RUN: not llc"),
        "other": LIT_TEST.replace("nvptx64", "amdgcn"),
        "broken": "define",
    }
    for name, text in files.items():
        (tmp_path / f"{name}.ll").write_text(text)
    usable, skipped = read_corpus([tmp_path], NVPTX)
    assert ([path.stem for path in usable], len(skipped)) == (["good"], 3)
    with pytest.raises(UserError, match=r"nothing to mutate.*it is for amdgpu"):
        read_corpus([tmp_path / "other.ll"], NVPTX)


def test_a_kernel_by_annotation_stays_one():
    text = 'define void @f(ptr %p, i32 %x) {\n  store i32 %x, ptr %p\n  ret void\n}\n!nvvm.annotations = !{!0}\n!0 = !{ptr @f, !"kernel", i32 1}'
    texts = [mutated(subjects_in(text)[0].case.module, random.Random(seed)) for seed in range(40)]
    assert any("i32 %x" not in one for one in texts)
    assert all('!"kernel", i32 1' in one for one in texts)


def test_a_mutant_is_run_on_several_sets_of_arguments(tools):
    chosen = [choose(Profile(), 0, index, {}) for index in range(8)]
    made = list(mutants(tools, LIT_TEST.partition("define i32 @sum")[0], chosen))
    assert made
    assert all(len({case.ir() for case, _ in sets}) == 1 for sets in made)
    assert sum(map(len, made)) > 4 * len(made)
