"""The options, the fixture and the closing summary of `pytest fuzz/`."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from fuzz import options
from fuzz.campaign.crew import cores
from fuzz.campaign.plan import Request
from fuzz.campaign.runner import Budget
from fuzz.campaign.session import Mailbox, Selection, Session
from fuzz.campaign.summary import session_lines
from fuzz.triage.known import read_lists
from oracles.verdict import BAD_USAGE
from warpsmith import flags
from warpsmith.errors import UserError
from warpsmith.options import Group

_TARGETS = replace(
    flags.TARGET, help="Fuzz only these targets, and fail if the tools lack one.", repeats=True, read=options.read_names
)
_LEVEL = replace(flags.LEVEL, name="--level")  # pytest keeps short flags for itself.
_CODEGEN = Group(flags.Flags, (flags.ARCH, flags.PTX, _LEVEL, flags.PASSES, flags.ISEL))
_OF_A_RUN = (options.SEED, options.TIME, options.COUNT, options.OUT, options.NO_KNOWN, options.KNOWN, options.REQUIRE)

_SESSION = pytest.StashKey[Session]()  # Only in the main process.
_MAILBOX = pytest.StashKey[Mailbox]()


def pytest_addoption(parser: pytest.Parser) -> None:
    for option in (*options.TOOLS.options, _TARGETS, *_CODEGEN.options, *_OF_A_RUN, options.STRICT):
        option.add_to(parser.getgroup("warpsmith").addoption)


def _session(given: dict[str, Any], mailbox: Mailbox) -> Session:
    seed, seconds, count, out, no_known, known, required = (option.value(given) for option in _OF_A_RUN)
    read_lists(known)
    lists = tuple(path.absolute() for path in known)
    request = Request(options.TOOLS.value(given), _CODEGEN.value(given), None, not no_known, lists, (), required)
    request = replace(request, is_strict=options.STRICT.value(given))
    budget = Budget(seconds or options.DEFAULT_SECONDS, None) if count is None else Budget(seconds, max(count, 1))
    return Session(request, _TARGETS.value(given), options.or_drawn(seed), budget, out or options.DEFAULT_OUT, mailbox)


def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config, "workerinput"):
        config.stash[_MAILBOX] = Mailbox(Path(config.workerinput["warpsmith"]))
    elif not config.option.help:
        folder = tempfile.TemporaryDirectory(prefix="warpsmith-")
        config.add_cleanup(folder.cleanup)
        config.stash[_MAILBOX] = Mailbox(Path(folder.name))
        try:
            config.stash[_SESSION] = _session(vars(config.option), config.stash[_MAILBOX])
        except UserError as error:
            pytest.exit(str(error), returncode=BAD_USAGE)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["warpsmith"] = str(node.config.stash[_MAILBOX].folder)


def pytest_report_header(config: pytest.Config) -> list[str]:
    return [f"warpsmith: --seed {config.stash[_SESSION].seed}"] if _SESSION in config.stash else []


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    """`-n` is the number of jobs. More of them than cores would only make each one late."""
    config = session.config
    if _SESSION in config.stash and not config.option.collectonly:
        config.stash[_SESSION].start(min(len(config.getoption("tx", None) or ()) or 1, cores()))


def pytest_collection_finish(session: pytest.Session) -> None:
    selection: Selection = {}
    for item in session.items:
        if isinstance(item, pytest.Function) and "fuzz" in item.fixturenames:
            selection.setdefault(item.module.TARGET, []).append(str(item.callspec.params["family"]))
    session.config.stash[_MAILBOX].select(selection)


@pytest.fixture
def fuzz(request: pytest.FixtureRequest) -> Callable[[str], None]:
    """Waits for the campaign on the module's TARGET, and fails with what it found in a family's kernels."""

    def check(family: str) -> None:
        verdicts = request.config.stash[_MAILBOX].verdicts(request.module.TARGET)
        if failures := verdicts.failures.get(family):
            pytest.fail("\n\n".join(failures), pytrace=False)
        if not verdicts.cases.get(family):
            pytest.skip(verdicts.skipped or "the budget ended before a kernel of this family was judged")

    return check


def pytest_sessionfinish(session: pytest.Session) -> None:
    config = session.config
    if fuzzing := config.stash.get(_SESSION, None):
        fuzzing.stop()
        is_idle = not fuzzing.stores or not all(store.tally.tested_enough for store in fuzzing.stores)
        if fuzzing.refusal:
            session.exitstatus = BAD_USAGE
        elif is_idle and session.exitstatus == pytest.ExitCode.OK and not config.option.collectonly:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    if config.option.collectonly or not (fuzzing := config.stash.get(_SESSION, None)):
        return
    terminalreporter.section("warpsmith")
    for line in session_lines([store.report() for store in fuzzing.stores]) if fuzzing.stores else ():
        terminalreporter.line(line)
    for store in fuzzing.stores:
        if not store.tally.tested_enough:
            terminalreporter.line(f"FAILED: the run on {store.facts['target']} executed almost nothing.", red=True)
    for target, reason in fuzzing.skipped.items():
        terminalreporter.line(f"{target} was not fuzzed: {reason}")
    if fuzzing.refusal:
        terminalreporter.line(f"FAILED: {fuzzing.refusal}", red=True)
    elif not fuzzing.stores:
        terminalreporter.line("FAILED: no target was fuzzed.", red=True)
