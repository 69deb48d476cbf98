"""A damaged campaign folder gets a message that names the file, and loses nothing that could be saved."""

import sqlite3
from contextlib import closing

import pytest

from fuzz.campaign.damage import damage_in
from fuzz.campaign.report import render
from fuzz.campaign.store import read_store
from warpsmith.errors import UserError

RUN = ("run", "--out", "out", "--jobs", 1, "--executor", "emulator", "--no-known", "--seed", 1, "--focus", "integers")


def with_sql(statement):
    def damage(path):
        with closing(sqlite3.connect(path)) as database, database:
            database.execute(statement)

    return damage


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_text(""),
        lambda path: path.unlink(),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: path.write_bytes(path.read_bytes()[:4096] + bytes(path.stat().st_size - 4096)),
        with_sql("DROP TABLE bugs"),
        with_sql("DELETE FROM state"),
        with_sql("UPDATE bugs SET entry = '{}'"),
        with_sql("UPDATE bugs SET entry = json_set(entry, '$.message', '(')"),
        with_sql("UPDATE failures SET failure = 'null'"),
        with_sql("UPDATE state SET value = '[' WHERE key = 'progress'"),
        with_sql("UPDATE state SET value = '{\"verdicts\": 1}' WHERE key = 'tally'"),
        with_sql("UPDATE state SET value = '{\"target\": \"nvptx\"}' WHERE key = 'facts'"),
    ],
)
def test_a_damaged_database_is_named_with_the_way_out(stored, damage):
    (stored / ".lock").touch()
    damage(stored / "campaign.sqlite")
    with pytest.raises(UserError, match=r"campaign\.sqlite.*warpsmith run --out"):
        read_store(stored)


@pytest.mark.parametrize("name", ["finding.json", "patterns.json", "repro.ll"])
@pytest.mark.parametrize("contents", [b"", b"\xff\xfe", None, b"[]"])
def test_a_damaged_file_of_a_finding_is_named_and_the_rest_is_shown(stored, name, contents):
    store = read_store(stored)
    assert damage_in(store) == []
    path = store.new_findings[0].repro.with_name(name)
    if contents is None or (contents, name) == (b"[]", "repro.ll"):
        path.unlink()
    else:
        path.write_bytes(contents)
    (message,) = damage_in(store)
    page = render(store, [message])
    assert (message.startswith(str(path)), str(path) in page) == (True, True)
    assert page.count("<article") == len(store.new_findings)


def test_a_finding_that_the_database_has_lost_is_not_passed_over(stored, warpsmith):
    name = read_store(stored).new_findings[0].name
    with_sql(f"DELETE FROM bugs WHERE name LIKE '{name}%'")(stored / "campaign.sqlite")
    assert f"{name} is not in campaign.sqlite" in warpsmith("findings", "out").stdout


def test_a_lost_database_is_rebuilt_and_users_files_stay(stored, warpsmith):
    before = read_store(stored)
    edited = stored / "unminimized" / next(iter(before.failures))
    edited.write_text(edited.read_text() + "; my note\n")
    mine = [stored / "unminimized/notes.txt", stored / "unminimized/crash-00000000.ll", stored / ".staging-mine/x"]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    (stored / "campaign.sqlite").write_text("")
    ended = warpsmith(*RUN, "--count", 1, "--json")
    (report,) = ended.lines
    assert {bug.name for bug in before.new_findings} <= {one["name"] for one in report["findings"]}
    assert ended.stderr.count("campaign.sqlite lacked") == len(before.new_findings) + len(before.failures) - 1
    assert (ended.returncode, report["unminimized"], report["damage"]) == (1, [], [])
    assert {path.read_text() for path in mine} == {"mine"}
    assert edited.read_text().endswith("; my note\n")
    assert len(list(stored.glob("unminimized/*"))) == 3
