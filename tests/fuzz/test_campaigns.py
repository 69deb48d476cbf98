"""Campaigns: resuming, refusing, losing workers, known bugs, and what they show afterwards."""

import json
import os
import pty
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest

from fuzz.campaign.crew import Workers
from fuzz.campaign.plan import Plan, Request
from fuzz.campaign.store import read_store
from fuzz.campaign.tasks import Batch, Lost, Results, Side
from oracles.toolchain import Setup
from warpsmith.flags import Flags

ROOT = Path(__file__).parents[2]
RUN = ("run", "--out", "out", "--jobs", 1, "--executor", "emulator", "--no-known", "--seed", 1)
FREM = ("--corpus", ROOT / "tests/data/campaigns/remainders.ll")


def workers_of(pid):
    return [one for one in psutil.Process(pid).children() if "fuzz.campaign.worker" in one.cmdline()]


def test_a_killed_campaign_resumes_with_its_failures_its_findings_and_new_seeds(background, until, warpsmith, tmp_path):
    out, command = tmp_path / "out", (*RUN, "--count", 48, "--json")
    first = background("fuzz", *command)
    until(first, out, lambda store: store.new_findings and store.failures)
    workers = workers_of(first.pid)
    refused = warpsmith(*command)
    assert (refused.returncode, "another campaign is running" in refused.stderr) == (2, True)
    until(first, out, lambda store: store.failures)
    first.kill()
    first.wait()
    before = read_store(out)
    assert [one for one in psutil.wait_procs(workers, timeout=30)[1] if one.status() != "zombie"] == []
    repros = {bug.name: bug.repro.read_text() for bug in before.new_findings}

    ended = warpsmith(*command)
    (report,), after = ended.lines, read_store(out)
    assert (ended.returncode, report["cases"], report["unminimized"]) == (1, 48, [])
    assert repros.items() <= {one["name"]: Path(one["repro"]).read_text() for one in report["findings"]}.items()
    assert after.tally.hits.total() >= before.tally.hits.total() + len(before.failures)
    assert after.progress.next_index >= before.progress.next_index + 48 - before.tally.cases
    assert warpsmith("findings", "--json", "out").lines == [report | {"out": str(out)}]


def test_a_finished_campaign_goes_on_and_another_is_refused(warpsmith, tmp_path):
    assert [warpsmith(*RUN, *FREM, "--count", 2, "--json").lines[0]["cases"] for _ in range(2)] == [2, 4]
    for flags, message in ((("--seed", 2), "its --seed is 1"), (("-O0",), "its -O is none")):
        ended = warpsmith(*RUN, *flags)
        assert (ended.returncode, "holds another campaign" in ended.stderr, message in ended.stderr) == (2, True, True)
    assert read_store(tmp_path / "out").tally.cases == 4


def test_a_newer_format_and_other_files_are_refused(stored, warpsmith):
    with closing(sqlite3.connect(stored / "campaign.sqlite")) as database:
        database.execute("PRAGMA user_version = 3")
    for command in (RUN, ("findings", "out"), ("report", "out")):
        ended = warpsmith(*command)
        assert (ended.returncode, "has format 3, and this release reads formats 1 to 2" in ended.stderr) == (2, True)
    (stored / "campaign.sqlite").write_text("text" * 100)
    assert "not a database" in warpsmith("findings", "out").stderr
    assert "not a campaign's folder" in warpsmith("findings", ".").stderr


def test_a_full_disk_ends_the_run_with_a_message_and_loses_nothing(background, until, warpsmith, tmp_path):
    campaign = background("fuzz", *RUN, *FREM, "--time", "1h")
    before = until(campaign, tmp_path / "out", lambda store: store.new_findings)
    resource.prlimit(campaign.pid, resource.RLIMIT_FSIZE, (4096, 4096))
    assert campaign.wait() == 2
    assert "the same command resumes it" in campaign.log.read_text()
    (report,) = warpsmith(*RUN, *FREM, "--count", 2, "--json").lines
    assert {bug.name for bug in before.new_findings} <= {one["name"] for one in report["findings"]}
    assert report["cases"] > before.tally.cases


def test_a_dead_worker_is_replaced_and_ctrl_c_ends_with_the_summary(background, until, tmp_path):
    campaign = background("fuzz", *RUN, *FREM, "--time", "1h", "--json")
    until(campaign, tmp_path / "out", lambda store: store.tally.cases)
    workers_of(campaign.pid)[0].kill()
    cases = until(campaign, tmp_path / "out", lambda store: store.tally.incidents).tally.cases
    until(campaign, tmp_path / "out", lambda store: store.tally.cases > cases and store.new_findings)
    campaign.send_signal(signal.SIGINT)
    assert json.loads(campaign.communicate()[0])["incidents"] == {"a worker died and was replaced": 1}
    assert campaign.returncode == 1


def test_a_hung_worker_is_replaced():
    plan = Plan.make(Request(Setup(executor="emulator"), Flags(), use_shipped=False), 1)
    batch = Batch(range(1), {}, {side: [] for side in Side})
    with closing(Workers(still_seconds=4)) as workers:
        assert isinstance(workers.perform(plan, batch), Results)
        workers_of(os.getpid())[0].suspend()
        assert workers.perform(plan, batch) == Lost("a worker hung and was replaced")
        assert len(workers.perform(plan, batch).outcomes) == 1


def test_a_promoted_finding_is_known_until_it_is_fixed(warpsmith, tmp_path):
    (report,) = warpsmith(*RUN, *FREM, "--count", 3, "--json").lines
    (finding,) = report["findings"]
    assert warpsmith("promote", finding["repro"], "--known", "mine/known.toml", "--name", "remainder").returncode == 0
    assert (
        "already" in warpsmith("promote", finding["repro"], "--known", "mine/known.toml", "--name", "remainder").stderr
    )
    again = (*RUN[:1], *RUN[3:], *FREM, "--known", "mine/known.toml", "--json")
    ended = warpsmith(*again, "--count", 2)
    assert ended.returncode == 0
    assert [(one["known"], one["certainty"], one["hits"] > 0) for one in ended.lines[0]["findings"]] == [
        ("remainder", "confirmed", True)
    ]
    for repro in (tmp_path / "mine").glob("*.ll"):
        repro.write_text(repro.read_text().replace("= frem", "= fadd"))
    ended = warpsmith(*again, "--count", 3)
    assert (ended.returncode, "remainder" in ended.lines[0]["known_bugs"]["fixed"]) == (1, True)


def test_a_missing_oracle_fails_the_run_and_its_junit_file(warpsmith, python, tmp_path):
    ended = warpsmith(*RUN, "--require", "gpu,ptxas", "--junit", "junit.xml")
    suite = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert (ended.returncode, suite.get("errors"), suite.find("*/error").get("message")[:13]) == (
        2,
        "1",
        "--require gpu",
    )
    assert python("pytest", ROOT / "fuzz", "--require=gpu", "--executor=emulator").returncode == 2
    assert "not 'gpus'" in warpsmith(*RUN, "--require", "gpus").stderr
    assert warpsmith(*RUN, *FREM, "--count", 3, "--require", "ptxas", "--junit", "junit.xml").returncode == 1
    suite = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert (suite.get("errors"), suite.get("failures"), "= frem" in suite.find("*/failure").text) == ("0", "1", True)


def test_a_terminal_gets_a_live_display(tmp_path):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "fuzz", *map(str, (*RUN, *FREM, "--count", 17))]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.DEVNULL, stderr=theirs):
        os.close(theirs)
        shown = b""
        with pytest.raises(OSError, match="Input/output"), open(ours, "rb", buffering=0) as terminal:  # noqa: PT012
            while True:
                shown += terminal.read(4096)
    assert b"\x1b[2K" in shown
    assert re.search(rb"/s on 1 worker.*verdicts.*wrong-code.*findings", shown, re.DOTALL)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def test_a_stored_campaign_opens_whole_wherever_it_is_moved(stored, warpsmith, tmp_path):
    shutil.move(stored, tmp_path / "moved")
    (report,) = warpsmith("findings", "--json", "moved").lines
    saved = json.loads((tmp_path / "moved/expected.json").read_text())
    assert (report["cases"], report["verdicts"]) == (saved["cases"], saved["verdicts"])
    assert report["coverage"]["forms_emitted"] == saved["coverage"]["forms_emitted"]
    assert [(one["name"], one["hits"]) for one in report["findings"]] == [
        (one["name"], one["hits"]) for one in saved["findings"]
    ]
    files = [one["repro"] for one in report["findings"]] + report["unminimized"]
    assert report["unminimized"]
    assert all(Path(file).is_file() and Path(file).is_relative_to(tmp_path / "moved") for file in files)


def test_the_report_is_one_page_on_which_output_stays_text(stored, warpsmith, tmp_path):
    markup = '</pre><script src="x.js">alert("é")</script>'
    for path in (*stored.glob("*/crash.txt"), *stored.glob("*/repro.ll"), *stored.glob("*/repro.ptx")):
        path.write_text(path.read_text() + markup)
    assert warpsmith("report", "out").stdout.strip() == "out/report.html"
    page, findings = Page((stored / "report.html").read_text()), read_store(stored).new_findings
    assert "script" not in page.tags
    assert all(link.startswith("#") for link in page.links)
    assert (page.tags.count("article"), page.tags.count("polyline")) == (len(findings), 3)
    assert page.text.count(markup) > len(findings)
    assert all(bug.summary in page.text and bug.repro.read_text() in page.text for bug in findings)
    assert re.search(r"expected \S+\s+actual +\w+", page.text)
    assert ".visible .entry" in page.text
