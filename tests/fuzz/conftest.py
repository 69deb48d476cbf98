import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from fuzz.campaign.profiles import profile_for
from fuzz.campaign.store import read_store
from fuzz.queries.elements import Index
from fuzz.triage.known import read_list
from fuzz.triage.replay import replay
from fuzz.triage.steering import Steering
from generators.build import draft, generate
from generators.recipe import seeded_recipe
from oracles.judge import judge
from warpsmith.errors import UserError
from warpsmith.flags import Flags

ROOT = Path(__file__).parents[2]


@pytest.fixture
def background(tmp_path):
    """Starts `python -m ...`, and kills whatever is left of it after the test."""
    started = []

    def start(*arguments, **environment):
        process = subprocess.Popen(
            [sys.executable, "-m", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(ROOT)} | environment,
            stdout=subprocess.PIPE,
            stderr=(tmp_path / f"stderr-{len(started)}").open("w"),
            text=True,
        )
        process.log = tmp_path / f"stderr-{len(started)}"
        started.append(process)
        return process

    yield start
    for process in started:
        if process.poll() is None:
            with suppress(psutil.Error):
                for one in (
                    *psutil.Process(process.pid).children(),
                    process,
                ):  # Dask's workers have a parent of their own.
                    one.kill()
            process.kill()
        with process:
            pass


@pytest.fixture
def until():
    """Waits for a condition on a running campaign's store. The limit only keeps a broken test from hanging."""

    def wait(process, out, condition):
        for _ in range(3000):
            assert process.poll() is None, process.log.read_text()
            try:
                if condition(store := read_store(out)):
                    return store
            except UserError:
                pass
            time.sleep(0.05)
        pytest.fail("the campaign never got there")

    return wait


@pytest.fixture
def stored(tmp_path):
    """A campaign in format 1, with findings and with failures that wait to be minimized. It must always open."""
    subprocess.run(["tar", "-xzf", ROOT / "tests/data/campaigns/format-1.tar.gz", "-C", tmp_path], check=True)
    return tmp_path / "out"


@pytest.fixture(scope="session")
def profile(tools):
    return profile_for(tools, Flags())


@pytest.fixture(scope="session")
def listed(tools):
    """The shipped NVPTX bugs that the default compiler has, by name."""
    return {bug.name: bug for bug in replay(tools, read_list()).active}


@pytest.fixture(scope="session")
def failing_with(tools, profile, listed):
    """Generated kernels that fail with one listed bug, and are steered around the others."""

    def find(name):
        bug = listed[name]
        others = [(shape, one.name) for one in listed.values() if one.finding != name for shape in one.avoided]
        for index in range(3000):
            recipe = seeded_recipe(4, index)
            if bug.matching(Index(draft(recipe, profile).case, 22)):
                generated = generate(recipe, profile, Steering(others, 22))
                if generated.case.size > 40 and bug.explains(result := judge(tools, generated.case)):
                    yield generated, result

    return find
