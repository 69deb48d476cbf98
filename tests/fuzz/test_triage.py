"""The minimizer, the known-bug list, and telling one bug from another."""

import math
from dataclasses import replace

import pytest

from fuzz.campaign.profiles import profile_for
from fuzz.triage.known import SHIPPED, read_list, still_failing
from fuzz.triage.ledger import Ledger
from fuzz.triage.minimize import minimize
from fuzz.triage.patterns import Listing, traits
from fuzz.triage.problem import Problem
from fuzz.triage.triage import Triage, without_bugs
from generators.build import draft, generate
from generators.recipe import seeded_recipe
from oracles.judge import judge
from oracles.reference import interpret
from oracles.subject import with_any_arguments
from oracles.verdict import Verdict
from warpsmith.flags import Flags
from warpsmith.source import read_subjects

BUGS = {bug.name: bug for bug in read_list()}


def repro(bug):
    return with_any_arguments(read_subjects(bug.repro)[0], 22)


@pytest.fixture(scope="module")
def profile(tools):
    return profile_for(tools, Flags())


@pytest.fixture(scope="module")
def failing_with(tools, profile):
    """Generated kernels that fail with one listed bug, and have the pattern of no other."""

    def find(name):
        others = [bug for bug in BUGS.values() if bug.name != name]
        for index in range(3000):
            recipe = seeded_recipe(4, index)
            if Listing(draft(recipe, profile).case).matches(BUGS[name].pattern):
                generated = generate(without_bugs(recipe, profile, others).recipe, profile)
                if generated.case.size > 40 and BUGS[name].explains(result := judge(tools, generated.case)):
                    yield generated, result

    return find


@pytest.mark.parametrize("bug", BUGS.values(), ids=lambda bug: bug.name)
def test_a_listed_repro_is_small_defined_and_has_its_pattern(bug):
    case = repro(bug)
    assert case.size <= 20
    assert Listing(case).matches(bug.pattern)
    assert len(interpret(case, 22).buffers) == len(case.arguments)


def test_every_repro_is_listed():
    assert {path.stem for path in SHIPPED.parent.glob("*.ll")} == set(BUGS)


def test_a_bug_that_the_compiler_lacks_suppresses_nothing(tools):
    fixed = replace(BUGS["frem-inexact"], name="fixed", repro=SHIPPED.parents[2] / "tests/data/known-bugs/ldg-i1.ll")
    assert still_failing(tools, [fixed, BUGS["frem-inexact"]]) == [BUGS["frem-inexact"]]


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
    assert Listing(problem.case).matches(tuple(traits(problem.case).values()))


def test_a_listed_bug_is_known_without_being_shrunk(tools, profile, failing_with, tmp_path):
    triage = Triage(tools, profile, [BUGS["float-to-i1"], BUGS["frem-inexact"]], Ledger(tmp_path), tmp_path / "out")
    assert [hit.bug.name for hit in triage.hits(*next(failing_with("float-to-i1")), math.inf)] == ["float-to-i1"]
    assert not (tmp_path / "out").exists()


def test_a_pattern_does_not_swallow_another_bug(tools, profile, failing_with, tmp_path):
    generated, result = next(pair for pair in failing_with("float-to-i1") if "= xor " in pair[0].case.ir())
    decoy = replace(BUGS["frem-inexact"], pattern=("= xor ",))
    (hit,) = Triage(tools, profile, [decoy], Ledger(tmp_path), tmp_path / "out").hits(generated, result, math.inf)
    assert (hit.bug.known, hit.bug.verdict) == (False, Verdict.WRONG_CODE)
    assert "fpto" in hit.bug.repro.read_text()


def test_a_bug_that_one_worker_shrank_is_not_shrunk_by_another(tools, profile, failing_with, tmp_path):
    def never(*_):
        pytest.fail("it was shrunk again")

    failures = failing_with("kernel-parameter-odd-width")
    first, second = (Triage(tools, profile, [], Ledger(tmp_path), tmp_path / "out") for _ in range(2))
    (found,) = first.hits(*next(failures), math.inf)
    (again,) = second.hits(*next(failures), math.inf, never)
    assert (again.bug, again.minimized) == (found.bug, None)
    assert {"original.ll", "issue.md", "crash.txt"} <= {path.name for path in found.bug.repro.parent.iterdir()}
