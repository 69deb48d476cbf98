"""The options and the closing summary of `pytest fuzz/`.

The controlling process makes the plan. Workers get it, and leave their outcomes, in a folder that they share.
"""

from __future__ import annotations

import math
import os
import pickle
import secrets
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from fuzz.campaign.plan import DEFAULT_OUT, Plan, read_duration
from fuzz.campaign.shard import Budget
from fuzz.campaign.summary import summary_lines
from fuzz.campaign.tally import Outcome, Tally
from fuzz.triage.triage import Triage
from oracles.toolchain import EXECUTORS, Setup
from warpsmith.errors import UserError
from warpsmith.flags import Flags, read_version

_PLAN = pytest.StashKey[Plan]()
_TALLY = pytest.StashKey[Tally]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("warpsmith").addoption
    add("--compiler", default="llvmlite", help="llvmlite (default), or the name or path of an llc")
    add("--executor", default="auto", choices=EXECUTORS, help="what runs the PTX; auto takes a GPU if there is one")
    add("--seed", type=int, help="the seed; left out, one is drawn and printed")
    add("--time", default="1m", help="how long to fuzz in all, such as 90s or 10m (default 1m)")
    add("--count", type=int, help="about how many kernels to judge in all, in place of a time")
    add("--out", type=Path, default=DEFAULT_OUT, help=f"where findings are saved (default {DEFAULT_OUT})")
    add("--no-known", action="store_true", help="ignore the shipped known-bug list")
    add("--arch", help="the GPU architecture; left out, it varies")
    add("--ptx", help="the PTX ISA version; left out, it varies")
    add("--level", type=int, choices=range(4), help="the code generator's -O level; left out, it varies")
    add("--passes", help="middle-end passes to run first, in opt's syntax")
    add("--opt", help="the opt for --passes, if not the one beside the llc")
    add("--llc-arg", action="append", default=[], help="one more flag for llc; repeat it")
    add("--ptxas", help="another ptxas than the wheel's")


def _worker_input(config: pytest.Config) -> dict[str, Any]:
    """Empty in the controlling process."""
    return getattr(config, "workerinput", {})


def pytest_configure(config: pytest.Config) -> None:
    option = config.option
    if given := _worker_input(config):
        config.stash[_PLAN] = pickle.loads(given["warpsmith"])
    elif not option.help:
        folder = tempfile.TemporaryDirectory(prefix="warpsmith-")
        config.add_cleanup(folder.cleanup)
        try:
            read_duration(option.time)
            setup = Setup(
                option.compiler, option.opt, option.ptxas, option.executor, Path(folder.name), tuple(option.llc_arg)
            )
            flags = Flags(arch=option.arch, ptx=read_version(option.ptx), level=option.level, passes=option.passes)
            seed = secrets.randbelow(1 << 31) if option.seed is None else option.seed
            config.stash[_PLAN] = Plan.make(setup, flags, seed, option.out, not option.no_known)
        except UserError as error:
            pytest.exit(str(error), returncode=2)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["warpsmith"] = pickle.dumps(node.config.stash[_PLAN])


def pytest_report_header(config: pytest.Config) -> str:
    return f"warpsmith: --seed {config.stash[_PLAN].seed}"


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """One test runs on one worker, so each target has a shard for each."""
    if "shard" in metafunc.fixturenames:
        metafunc.parametrize("shard", range(_worker_input(metafunc.config).get("workercount", 1)))


@pytest.fixture(scope="session")
def plan(pytestconfig: pytest.Config) -> Plan:
    return pytestconfig.stash[_PLAN]


@pytest.fixture(scope="session")
def triage(plan: Plan) -> Iterator[Triage]:
    opened = plan.triage()
    with opened.tools:
        yield opened


@pytest.fixture(scope="session")
def budget(request: pytest.FixtureRequest) -> Budget:
    """Each test's share of `--time` or `--count`."""
    option, workers = request.config.option, _worker_input(request.config).get("workercount", 1)
    tests = sum("shard" in getattr(item, "fixturenames", ()) for item in request.session.items)
    if option.count is not None:
        return Budget(math.inf, option.count / tests)
    return Budget(read_duration(option.time) * min(1, workers / tests), math.inf)


@pytest.fixture
def record(plan: Plan) -> Iterator[Callable[[Outcome], None]]:
    with Path(str(plan.setup.folder), f"{os.getpid()}.outcomes").open("ab", buffering=0) as file:
        yield lambda outcome: pickle.dump(outcome, file)


def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    if _worker_input(config) or config.option.collectonly or not session.testscollected:
        return
    tally = config.stash[_TALLY] = Tally()
    for path in Path(str(config.stash[_PLAN].setup.folder)).glob("*.outcomes"):
        with path.open("rb") as file:
            while file.peek(1):
                tally.add(pickle.load(file))
    if not tally.tested_enough and session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    if (tally := config.stash.get(_TALLY, None)) is None:
        return
    plan = config.stash[_PLAN]
    terminalreporter.section("warpsmith")
    for line in summary_lines(plan.tools | {"seed": plan.seed} | tally.as_json()):
        terminalreporter.line(line)
    if not tally.tested_enough:
        terminalreporter.line("FAILED: this run executed almost nothing.", red=True)
