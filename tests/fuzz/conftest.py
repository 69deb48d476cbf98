import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from fuzz.campaign.store import read_store
from warpsmith.errors import UserError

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
