"""`pytest fuzz/` on the campaign engine: its time limit, and what it says about what it could not finish."""

import re
import shlex
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from fuzz.campaign import runner, session
from fuzz.campaign.crew import LocalCrew
from fuzz.campaign.plan import Plan, Request
from fuzz.campaign.runner import Budget
from fuzz.campaign.session import Mailbox, Session
from fuzz.campaign.tasks import Investigation, Lost
from generators.drawing import drawn_recipe
from oracles.setup import Setup
from warpsmith.flags import Flags

ROOT = Path(__file__).parents[2]
FUZZ = ("pytest", ROOT / "fuzz", "--executor=emulator", "--seed=1")


@pytest.fixture
def verdicts_of(tmp_path):
    def run(families, budget, setup=None):
        request = Request(setup or Setup().emulated(), Flags(), use_shipped=False)
        started = Session(request, ("nvptx",), 1, budget, tmp_path / "out", Mailbox(tmp_path))
        started.start(1)
        started.mailbox.select({"nvptx": families})
        verdicts = started.mailbox.verdicts("nvptx")
        started.stop()
        assert started.refusal == ""
        return verdicts

    return run


def test_a_failure_that_is_not_shrunk_in_time_is_saved_with_its_command(
    verdicts_of, monkeypatch, warpsmith, llc, script, tmp_path
):
    late = []

    class NeverShrinks(LocalCrew):
        def submit(self, plan, task, deliver):
            if isinstance(task, Investigation):
                late.append(3600)
            else:
                super().submit(plan, task, deliver)

    monkeypatch.setattr(session, "LocalCrew", NeverShrinks)
    monkeypatch.setattr(runner, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + sum(late)))
    wrapper = script("my llc", f"set -o pipefail; {llc(22)} \"$@\" | sed 's/\\tret;/\\treturn;/'")
    (message, *_) = verdicts_of(["integers"], Budget(600, 3), Setup(wrapper).emulated()).failures["integers"]
    assert "not shrunk in time" in message
    saved = Path(re.search("Saved as (.*)", message)[1])
    assert saved.read_text() in [path.read_text() for path in (tmp_path / "out").glob("unminimized-*.ll")]
    (facts,) = warpsmith(*shlex.split(re.search("Shrink with: warpsmith (.*)", message)[1]), "--json").lines
    assert (facts["verdict"], facts["after"], facts["before"] > 1) == ("invalid-output", 1, True)


def test_a_failure_that_alone_would_fail_the_run_is_shrunk_past_the_deadline(verdicts_of, monkeypatch, llc, script):
    late = []

    class ShrinksLate(LocalCrew):
        def submit(self, plan, task, deliver):
            late.extend([3600] * (isinstance(task, Investigation) and not late))
            super().submit(plan, task, deliver)

    monkeypatch.setattr(session, "LocalCrew", ShrinksLate)
    monkeypatch.setattr(session, "SETTLING_SECONDS", 600)
    for module in (runner, session):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + sum(late)))
    wrapper = script("llc", f"set -o pipefail; {llc(22)} \"$@\" | sed 's/\\tret;/\\treturn;/'")
    (message,) = verdicts_of(["integers"], Budget(600, 1), Setup(wrapper).emulated()).failures["integers"]
    assert (late, "not shrunk in time" in message) == ([3600], False)


def test_a_replay_that_never_ends_fails_at_the_time_limit(verdicts_of, monkeypatch):
    monkeypatch.setattr(session, "OVERTIME_SECONDS", 0)
    monkeypatch.setattr(Plan, "make", lambda *_: time.sleep(3600))
    (message,) = verdicts_of(["mixed", "i1"], Budget(0.1, None)).failures["mixed"]
    assert "--time ran out" in message


def test_an_error_in_warpsmith_fails_a_test(verdicts_of, monkeypatch):
    errors = [Lost("an error in Warpsmith: KeyError", "the traceback", is_our_fault=True)]

    class Erring(LocalCrew):
        def submit(self, plan, task, deliver):
            deliver(errors.pop()) if errors else super().submit(plan, task, deliver)

    monkeypatch.setattr(session, "LocalCrew", Erring)
    assert "KeyError\nthe traceback" in verdicts_of(["integers"], Budget(None, 1)).failures["integers"][-1]


def test_a_family_without_a_kernel_is_skipped_and_the_campaign_is_an_ordinary_one(python, warpsmith, tmp_path):
    ended = python(*FUZZ, "-n", 3, "--target=dxil", "-k", "dxil", "--count=3", "--out=out", "-rs")
    assert (ended.returncode, "3 passed" in ended.stdout, "the budget ended before" in ended.stdout) == (0, True, True)
    (folder,) = (tmp_path / "out").iterdir()
    assert warpsmith("findings", folder, "--json").lines[0]["cases"] == 3
    resumed = warpsmith("run", "--target=dxil", "--out", folder, "--count=2", "--jobs=1", "--json")
    assert resumed.lines[0]["cases"] == 5


def test_a_run_that_cannot_save_exits_2_with_the_cause(python, tmp_path):
    (tmp_path / "file").touch()
    ended = python(*FUZZ, "-n", 2, "--target=dxil", "--count=1", "--out=file")
    assert (ended.returncode, "cannot make a folder in" in ended.stdout) == (2, True)


def test_drawn_recipes_are_seeded_and_unlike_each_other():
    recipes = [drawn_recipe(1, index, "i1") for index in range(200)]
    assert (
        recipes[:5]
        == [drawn_recipe(1, index, "i1") for index in range(5)]
        != [drawn_recipe(2, index, "i1") for index in range(5)]
    )
    records = [record for recipe in recipes for record in recipe.records]
    assert len(set(records)) == len(records) > 10 * len(recipes)
    assert len({record[0] for record in records}) == 256
