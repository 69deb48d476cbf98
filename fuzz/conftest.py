"""The options, the fixtures and the closing summary of `pytest fuzz/`."""

from __future__ import annotations

import math
import pickle
import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest

from fuzz.campaign.plan import DEFAULT_OUT, Request, read_duration, read_names
from fuzz.campaign.session import Session
from fuzz.campaign.shard import Budget, fuzz_shard, shrink_with_hypothesis
from fuzz.campaign.summary import summary_lines
from fuzz.campaign.tally import Tally
from fuzz.campaign.worker import collect_garbage_rarely
from fuzz.triage.investigation import Investigator
from fuzz.triage.known import read_lists
from oracles.toolchain import EXECUTORS, Setup
from warpsmith.errors import UserError
from warpsmith.flags import Flags, read_version

_SESSION = pytest.StashKey[Session]()
_REPORTS = pytest.StashKey[list[tuple[dict[str, Any], Tally]]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("warpsmith").addoption
    add("--compiler", default="llvmlite", help="llvmlite (default), or the name or path of an llc")
    add("--executor", default="auto", choices=EXECUTORS, help="what runs the PTX; auto takes a GPU if there is one")
    add("--seed", type=int, help="the seed; left out, one is drawn and printed")
    add("--time", default="1m", help="how long to fuzz in all, such as 90s or 10m (default 1m)")
    add("--count", type=int, help="about how many kernels to judge in all, in place of a time")
    add("--out", type=Path, default=DEFAULT_OUT, help=f"where findings are saved (default {DEFAULT_OUT})")
    add("--no-known", action="store_true", help="ignore the shipped known-bug list")
    add("--known", type=Path, action="append", default=[], help="a known-bug list of your own; repeat it")
    add("--target", action="append", help="fuzz only these targets, and fail if the tools lack one")
    add("--require", action="append", help="oracles without which the run fails, such as gpu,ptxas")
    add("--arch", help="the GPU architecture; left out, it varies")
    add("--ptx", help="the PTX ISA version; left out, it varies")
    add("--level", type=int, choices=range(4), help="the code generator's -O level; left out, it varies")
    add("--isel", choices=("dag", "global"), help="the instruction selector for AMDGPU; left out, it varies")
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
        config.stash[_SESSION] = pickle.loads(given["warpsmith"])
    elif not option.help:
        folder = tempfile.TemporaryDirectory(prefix="warpsmith-")
        config.add_cleanup(folder.cleanup)
        try:
            read_duration(option.time)
            read_lists(option.known)
            shared = Path(folder.name)
            setup = Setup(option.compiler, option.opt, option.ptxas, option.executor, shared, tuple(option.llc_arg))
            flags = Flags(
                arch=option.arch,
                ptx=read_version(option.ptx),
                level=option.level,
                passes=option.passes,
                isel=option.isel,
            )
            lists = tuple(path.absolute() for path in option.known)
            request = Request(setup, flags, None, not option.no_known, lists, (), read_names(option.require))
            seed = secrets.randbelow(1 << 31) if option.seed is None else option.seed
            config.stash[_SESSION] = Session.make(request, read_names(option.target), seed, option.out, shared)
        except UserError as error:
            pytest.exit(str(error), returncode=2)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["warpsmith"] = pickle.dumps(node.config.stash[_SESSION])


def pytest_report_header(config: pytest.Config) -> str:
    return f"warpsmith: --seed {config.stash[_SESSION].seed}"


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """One test runs on one worker, so each fuzz target has a shard for each."""
    if "shard" in metafunc.fixturenames:
        metafunc.parametrize("shard", range(_worker_input(metafunc.config).get("workercount", 1)))


def _target_of(item: pytest.Item) -> str | None:
    return getattr(getattr(item, "module", None), "TARGET", None)


@pytest.fixture(scope="session")
def budget(request: pytest.FixtureRequest) -> Budget:
    """Each test's share of `--time` or `--count`."""
    option, workers = request.config.option, _worker_input(request.config).get("workercount", 1)
    skipped = (None, *request.config.stash[_SESSION].skipped)
    tests = max(sum(_target_of(item) not in skipped for item in request.session.items), 1)
    if option.count is not None:
        return Budget(math.inf, option.count / tests)
    return Budget(read_duration(option.time) * min(1, workers / tests), math.inf)


@pytest.fixture(scope="module")
def fuzz(request: pytest.FixtureRequest, budget: Budget) -> Iterator[Callable[[str, int], None]]:
    """Fuzzes one shard of a family for the module's TARGET, and fails with each new finding."""
    session, target = request.config.stash[_SESSION], request.module.TARGET
    if target in session.skipped:
        pytest.skip(session.skipped[target])
    try:
        investigator = Investigator(session.plan(target).triage(), shrink_with_hypothesis)
    except UserError as error:
        pytest.exit(str(error), returncode=2)

    collect_garbage_rarely()

    def run(family: str, shard: int) -> None:
        reports, seed = [], f"{session.seed} {family} {shard}"
        for record in fuzz_shard(investigator, session.ledger(target), family, seed, budget):
            session.record(target, record.outcome, record.hits)
            reports += record.reports
        if reports:
            pytest.fail("\n\n".join(reports), pytrace=False)

    with investigator.triage.tools, closing(investigator):
        yield run


def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    if not _worker_input(config) and not config.option.collectonly and session.testscollected:
        reports = config.stash[_REPORTS] = config.stash[_SESSION].reports()
        is_idle = not reports or not all(tally.tested_enough for _, tally in reports)
        if is_idle and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    if (reports := config.stash.get(_REPORTS, None)) is None:
        return
    for report, tally in reports:
        terminalreporter.section(f"warpsmith: {report['target']}")
        for line in summary_lines(report):
            terminalreporter.line(line)
        if not tally.tested_enough:
            terminalreporter.line("FAILED: this run executed almost nothing.", red=True)
    for target, reason in config.stash[_SESSION].skipped.items():
        terminalreporter.line(f"{target} was not fuzzed: {reason}")
    if not reports:
        terminalreporter.line("FAILED: no target was fuzzed.", red=True)
