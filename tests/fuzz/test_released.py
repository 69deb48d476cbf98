"""What each release stored opens whole. A sample has a campaign, a known-bug list and case files that it wrote."""

import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from fuzz.campaign.store import read_store
from fuzz.triage.grouping import Fingerprint
from fuzz.triage.known import read_list
from fuzz.triage.replay import replay
from oracles.buffers import as_hex
from oracles.subject import as_given, judge_subject
from warpsmith.source import read_subjects

SAMPLES = sorted((Path(__file__).parents[1] / "data/released").glob("*.tar.gz"))


@pytest.fixture(params=SAMPLES, ids=lambda path: path.name)
def expected(request, tmp_path):
    """What the release itself said about the files, which are unpacked into the test's folder."""
    subprocess.run(["tar", "-xzf", request.param, "-C", tmp_path], check=True)
    return json.loads((tmp_path / "expected.json").read_text())


def test_there_is_a_sample():
    assert SAMPLES


def test_a_campaign_shows_what_it_did(expected, warpsmith):
    (report,) = warpsmith("findings", "campaign", "--json").lines
    assert set(expected["keys"]) <= set(report)
    assert (report["cases"], report["verdicts"], report["damage"]) == (expected["cases"], expected["verdicts"], [])
    assert [
        {key: now[key] for key in then} for now, then in zip(report["findings"], expected["findings"], strict=True)
    ] == expected["findings"]
    assert [Path(path).name for path in report["unminimized"]] == expected["unminimized"]
    assert warpsmith("report", "campaign").returncode == 0


def test_a_campaign_resumes_and_knows_its_findings_again(expected, warpsmith, tools, tmp_path):
    with closing(sqlite3.connect(tmp_path / "campaign/campaign.sqlite")) as database, database:
        # Another wheel of the same llvmlite is another build.
        statement = "UPDATE state SET value = json_set(value, '$.\"compiler''s build\"[0]', ?) WHERE key = 'settings'"
        database.execute(statement, [tools.identity])
    before = read_store(tmp_path / "campaign")
    flags = "--out=campaign", "--no-known", "--executor=emulator", "--jobs=1", "--count=1", "--json"
    (report,) = warpsmith("run", *flags).lines
    assert (report["cases"], report["unminimized"]) == (expected["cases"] + 1, [])
    assert {one["name"] for one in expected["findings"]} <= {one["name"] for one in report["findings"]}
    for bug in before.new_findings:
        case, result = judge_subject(tools, read_subjects(bug.repro)[0])
        assert bug.explains(result)
        assert bug.fingerprint.symptom == Fingerprint.of(case, result, None).symptom


def test_a_known_bug_list_is_active(expected, tools, tmp_path):
    bugs = read_list(tmp_path / "list/known.toml")
    assert {bug.finding for bug in replay(tools, bugs).active} == {"mine", "theirs"}


def test_case_files_get_the_same_verdicts(expected, tools, vulkan, tmp_path):
    for then in expected["checked"]:
        (subject,) = read_subjects(tmp_path / then["file"])
        _, result = judge_subject(tools, subject)
        now = {
            "verdict": result.verdict,
            "signature": result.signature,
            "expected": as_hex(as_given(subject, result.expected)),
        }
        assert now | {"file": then["file"]} == then
