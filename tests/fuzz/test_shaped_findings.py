"""Launches of several dimensions and links, from the generator through the minimizer to a report."""

import json

import pytest

from fuzz.triage.cases import with_argument, with_only_parameters
from fuzz.triage.export import export
from fuzz.triage.minimize import minimize
from fuzz.triage.problem import Problem
from generators.build import draft, generate
from generators.recipe import Profile, seeded_recipe
from oracles.judge import judge
from oracles.reference import interpret
from oracles.subject import with_any_arguments
from oracles.toolchain import Setup, Toolchain
from warpsmith.backends.targets import TARGETS
from warpsmith.case import Launch
from warpsmith.ir.types import I8
from warpsmith.links import Link
from warpsmith.source import subjects_in

ROWS = """; WARPSMITH: --grid 2,2 --block 4,3,2 --arg i64:0,0 --arg zeros:4 --arg zeros:48 --arg i32:-8*6
; WARPSMITH: --link 0+0=2 --link 0+8=3
define ptx_kernel void @k(ptr byval({ptr, ptr}) align 8 %s, ptr %unused) "nvvm.reqntid"="4,3,2" {
%y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
%z = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
%out = load ptr, ptr %s
%field = getelementptr i8, ptr %s, i64 8
%in = load ptr, ptr %field
%from = getelementptr i32, ptr %in, i32 %y
%v = load i32, ptr %from
%r = ashr i32 %v, %y
%to = getelementptr [3 x i32], ptr %out, i32 %z, i32 %y
%old = atomicrmw or ptr %to, i32 %r monotonic
ret void
}"""


def case_of(text):
    return with_any_arguments(subjects_in(text)[0], 22)


@pytest.fixture
def planted(llc, script):
    def with_edit(edit):
        body = f"set -o pipefail; {llc(22)} \"$@\" | sed -E '{edit}'"
        return Toolchain(Setup(script("llc", body), executor="emulator"))

    return with_edit


def minimized(tools, text):
    case = case_of(text)
    problem = Problem(tools, case, judge(tools, case))
    assert problem.result.verdict == "wrong-code"
    minimize(problem)
    assert judge(tools, case_of(problem.case.text(22))).verdict == "wrong-code"
    return problem


@pytest.mark.parametrize("target", TARGETS)
def test_some_generated_launches_have_shapes_and_every_thread_writes_its_own_slots(target):
    profile, recipes = Profile.of(TARGETS[target]), [seeded_recipe(3, index, "integers") for index in range(100)]
    shaped = [recipe for recipe in recipes if not draft(recipe, profile).case.launch.is_flat]
    assert 4 <= len(shaped) <= 25
    for recipe in shaped[:4]:
        generated = generate(recipe, profile)  # Threads with one number would race, and their records be skipped.
        assert generated.expectation.written >= 8 * generated.case.launch.threads


def test_a_fault_that_needs_neither_loses_its_shape_and_its_links(planted):
    with planted(r"s/shr\.s/shr.u/") as tools:
        case = minimized(tools, ROWS).case
    assert (case.launch, case.links) == (Launch(), ())


def test_a_fault_that_needs_an_axis_keeps_only_that_and_is_reported_with_it(planted, tmp_path):
    with planted(r"s/%tid\.y/%tid.z/") as tools:
        problem = minimized(tools, ROWS)
        assert problem.case.launch == Launch.of((1, 1, 1), (1, 2, 1))
        case = case_of(ROWS)
        export(tools, case, judge(tools, case), ROWS, tmp_path / "out")
    launch = json.loads((tmp_path / "out/finding.json").read_text())["launch"]
    assert (launch["block"], launch["block_shape"], launch["links"]) == (24, [4, 3, 2], ["0+0=2", "0+8=3"])
    issue = (tmp_path / "out/issue.md").read_text()
    assert "a grid of 2 x 2 and a block of 4 x 3 x 2, in thread (" in issue
    assert "{ %buffer.2, %buffer.3 }" in issue


def test_links_follow_their_arguments():
    case = case_of(ROWS)
    fewer = with_only_parameters(case, [0])
    more, _ = with_argument(fewer, I8, b"\1")
    assert (fewer.links, more.links) == ((Link(0, 0, 1), Link(0, 8, 2)), (Link(0, 0, 2), Link(0, 8, 3)))
    assert interpret(more).buffers[2].hex() == interpret(case).buffers[2].hex()
    assert with_only_parameters(case, [1]).arguments == (bytes(4),)
