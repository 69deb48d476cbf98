"""How a campaign divides its work between its sources, and cuts an enumerated kernel down."""

import random
from collections import Counter
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz.campaign.cutting import culprits
from fuzz.campaign.drawing import Drawn
from fuzz.campaign.plan import Plan, Request
from fuzz.campaign.scheduling import FLOORS, Scheduler, Source, triage_work
from fuzz.campaign.slow_failures import SlowFailures
from fuzz.campaign.store import read_store
from fuzz.campaign.tasks import Batch, Side
from fuzz.campaign.workbench import Workbench
from fuzz.triage.investigation import Investigator, Report
from fuzz.triage.triage import Failure, Triage
from generators.build import generate
from generators.enumeration.kernels import Place, kernels_at
from generators.recipe import Profile, Recipe
from oracles.setup import Setup
from oracles.symptom import Kind, Stage, Symptom
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.flags import Flags
from warpsmith.source import saved_subject


@given(st.lists(st.tuples(st.sampled_from(Source), st.floats(0, 99), st.integers(0, 32), st.integers(0, 10**6))))
def test_no_source_falls_below_its_floor(history):
    scheduler = Scheduler()
    for one in history:
        scheduler.observe(*one)
    shares = scheduler.shares(FLOORS)
    assert sum(shares.values()) == pytest.approx(1)
    assert all(shares[one] >= floor for one, floor in FLOORS.items())


def test_work_follows_what_has_lately_paid_whatever_a_kernel_costs():
    scheduler, dice, costs = Scheduler(), random.Random(1), dict(zip(Source, (100, 700, 50), strict=True))
    for paying in (Source.MUTATION, Source.ENUMERATION):
        work = Counter()
        for turn in range(6000):
            source = scheduler.choose(FLOORS, dice)
            scheduler.observe(source, costs[source] * (source is paying), 32, 32 * costs[source])
            work[source] += costs[source] * (turn > 3000)
        assert work[paying] / work.total() == pytest.approx(FLOORS[paying] + 1 - sum(FLOORS.values()), abs=0.06)


def cut(verdict_of):
    def judged(recipes):
        return [(SimpleNamespace(recipe=one), Result(verdict_of(set(range(16)) - one.skipped))) for one in recipes]

    found = culprits(judged([Recipe(b"", (b"",) * 16)])[0], judged)
    return [(set(range(16)) - one.recipe.skipped, result.verdict) for one, result in found]


@given(st.sets(st.integers(0, 15), min_size=1), st.sets(st.integers(0, 15)))
def test_a_crash_in_one_snippet_hides_no_wrong_code_in_another(crashing, wrong):
    found = cut(lambda live: Verdict.CRASH if live & crashing else Verdict.WRONG_CODE if live & wrong else Verdict.OK)
    expected = dict.fromkeys(wrong, Verdict.WRONG_CODE) | dict.fromkeys(crashing, Verdict.CRASH)
    assert {live.pop(): verdict for live, verdict in found if len(live) == 1} == expected


def test_snippets_that_fail_only_together_stay_together():
    assert cut(lambda live: Verdict.CRASH if {8, 11} <= live else Verdict.OK) == [({8, 9, 10, 11}, Verdict.CRASH)]


def test_a_campaign_uses_every_source_and_goes_on_with_its_enumeration(warpsmith):
    command = ("run", "--out=out", "--jobs=1", "--executor=emulator", "--seed=1", "--json")
    first, second = (warpsmith(*command, f"--count={count}").lines[-1] for count in (100, 200))
    assert set(first["sources"]) == set(Source)
    before, after = (sum(one["done"] for one in report["enumeration"].values()) for report in (first, second))
    assert 0 < before < after


def test_slow_failures_get_their_share_of_the_time_and_do_not_pile_up():
    now = [0.0]
    slow = SlowFailures(lambda: now[0])
    assert not slow.begins("first")
    for name in ("first", "second"):
        slow.put_off(name)
    assert slow.due(["first", "quick"]) == ["quick"]
    now[0] = 400
    assert slow.due(["first", "quick"]) == ["first", "quick"]
    assert slow.begins("first")
    assert slow.due(["second", "quick"]) == ["quick"]
    now[0] = 460
    slow.ends("first")
    assert slow.due(["second", "quick"]) == ["quick"]
    many = list(map(str, range(60)))
    for name in many:
        slow.put_off(name)
    assert slow.due(many) == many
    now[0] = 800
    assert slow.due(["second", "quick"]) == ["second", "quick"]


def test_a_compile_that_is_only_slow_is_no_finding(tools, monkeypatch):
    monkeypatch.setattr("fuzz.triage.problem.HANG_SECONDS", 0)
    text = "define ptx_kernel void @k(ptr %out) {\nstore i32 1, ptr %out\nret void\n}"
    investigator, failure = Investigator(Triage(tools, Profile(), [])), Failure(text, Verdict.HANG, "")
    assert investigator.investigate(failure, is_hurried=True) == Report(is_put_off=True)
    assert investigator.investigate(failure) == Report(is_unconfirmed=True)


def test_minimizing_counts_against_the_source_of_the_failure(warpsmith, tmp_path):
    command = ("run", "--out=out", "--jobs=1", "--executor=emulator", "--seed=1", "--json", "--no-known")
    report = warpsmith(*command, "--count=6").lines[-1]
    assert report["findings"]
    assert read_store(tmp_path / "out").scheduler.work[Source.RANDOM] > len(report["findings"]) * triage_work(0)


def test_other_releases_are_let_go_after_batches_that_no_investigation_interrupts(monkeypatch, tmp_path):
    rests, findings = [], {Side.FOUND: []}
    monkeypatch.setattr(Toolchain, "rest_others", lambda _: rests.append(done))
    monkeypatch.setattr(Workbench, "_batch", lambda *_: None)
    monkeypatch.setattr(Investigator, "investigate", lambda *_: None)
    batch, other = Mock(Batch, findings=findings), Mock(findings=findings, side=Side.FOUND)
    with closing(Workbench(Plan.make(Request(Setup().emulated(), Flags(), use_shipped=False), 1), tmp_path)) as bench:
        for done, task in enumerate([*[batch] * 15, other, *[batch] * 25], 1):  # noqa: B007
            bench.perform(task)
    assert rests == [16 + 20]


def failures_of(drawn, result, monkeypatch, tmp_path, **patches):
    with closing(Workbench(Plan.make(Request(Setup().emulated(), Flags(), use_shipped=False), 1), tmp_path)) as bench:
        for name, patch in patches.items():
            monkeypatch.setattr(Triage, name, patch)
        return [one.text for found in bench._explained(drawn, Side.FOUND, drawn.case, result) for one in found.failures]


@pytest.mark.parametrize("patches", [{}, {"explain": lambda *_: 1 / 0}], ids=["does not come again", "breaks triage"])
def test_no_crash_of_an_enumerated_kernel_is_dropped(patches, monkeypatch, tmp_path):
    ((recipe, profile),) = kernels_at(Place("triples of logic", 0), 1, Profile()).to_run
    generated = generate(replace(recipe, records=recipe.records[:4]), profile)
    drawn = Drawn(generated.case, generated.expectation, generated, profile=profile)
    crash = Result.of(Symptom(Kind.SIGNAL, Stage.BACKEND, "backend", "SIGSEGV"))
    assert failures_of(drawn, crash, monkeypatch, tmp_path, **patches) == [generated.case.text(22)]


@pytest.mark.parametrize(("times", "is_kept"), [(1000, True), (10_000, False)])
def test_a_mutant_that_runs_far_longer_than_any_generated_kernel_is_dropped(times, is_kept, tmp_path):
    case = saved_subject(
        "define ptx_kernel void @k() {\nentry:\nbr label %loop\nloop:\n%i = phi i32 [0, %entry], [%next, %loop]\n"
        f"%next = add i32 %i, 1\n%more = icmp ult i32 %next, {times}\nbr i1 %more, label %loop, label %end\n"
        "end:\nret void\n}"
    ).case
    with closing(Workbench(Plan.make(Request(Setup().emulated(), Flags(), use_shipped=False), 1), tmp_path)) as bench:
        assert bool(bench._if_defined(bench._compiled(Drawn(case, None, is_mutant=True)))) is is_kept
