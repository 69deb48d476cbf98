"""What the commands read and write: standard input, links, pipes, and files that are not theirs."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz.campaign.junit import junit_report
from warpsmith import limits
from warpsmith.errors import UserError
from warpsmith.files import read_text, write_whole
from warpsmith.flags import header_flags

ROOT = Path(__file__).parents[2]
BUG = ROOT / "tests/data/known-bugs/fptoui-i1.ll"


@pytest.mark.parametrize(
    ("words", "status", "key", "value"),
    [
        (["check"], 1, "verdict", "wrong-code"),
        (["execute"], 0, "verdict", "ok"),
        (["bisect", "--compiler=llvmlite", "--compiler=llvmlite"], 1, "verdicts", {"llvmlite": "wrong-code"}),
        (["export", "-o", "repro", "--no-minimize"], 0, "verdict", "wrong-code"),
    ],
)
def test_a_dash_is_standard_input(words, status, key, value, tmp_path):
    command = [sys.executable, "-m", "fuzz", *words, "-", "--json", "--executor=emulator"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    ended = subprocess.run(
        command, input=BUG.read_bytes(), cwd=tmp_path, env=environment, capture_output=True, check=False
    )
    assert (ended.returncode, json.loads(ended.stdout)[key]) == (status, value)
    assert words[0] != "export" or (tmp_path / "repro/original.ll").read_text() == BUG.read_text()


def test_the_limit_on_a_file_counts_bytes(tmp_path):
    path = tmp_path / "k.ll"
    path.write_text("€" * (limits.FILE_BYTES // 3))
    assert len(read_text(path)) == limits.FILE_BYTES // 3
    path.write_text("€" * (limits.FILE_BYTES // 3 + 1))
    with pytest.raises(UserError, match="limit of 8 MiB"):
        read_text(path)


@pytest.mark.parametrize("argument", ["zeros:1000000", "zeros:0"])
def test_the_limits_on_arguments_hold_over_all_the_lines_of_a_header(argument):
    with pytest.raises(UserError, match=r"line \d+: .* the limit of"):
        header_flags(f"; WARPSMITH: --arg {argument}\n" * 100_000)


def test_writing_keeps_links_and_permissions_and_leaves_nothing_else(tmp_path):
    (tmp_path / "real").touch(0o640)
    for link, real in (("link", "real"), ("dangling", "new")):
        (tmp_path / link).symlink_to(real)
        write_whole(tmp_path / link, "text")
        assert ((tmp_path / link).is_symlink(), (tmp_path / real).read_text()) == (True, "text")
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o640
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dangling", "link", "new", "real"]


def test_a_pipe_gets_the_minimized_case_once(warpsmith, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor() as threads:
        received = threads.submit((tmp_path / "pipe").read_text)
        (facts,) = warpsmith("minimize", BUG, "-o", "pipe", "--json").lines
    assert (tmp_path / "pipe").is_fifo()
    assert (received.result().count("define "), received.result().count("\n  ")) == (1, facts["after"])


@pytest.mark.parametrize(("command", "output"), [("minimize", "."), ("minimize", "no/such.ll"), ("export", "file")])
def test_an_output_that_cannot_be_written_is_named(command, output, warpsmith, tmp_path):
    (tmp_path / "file").write_text("mine")
    ended = warpsmith(command, BUG, "-o", output)
    assert (ended.returncode, f" {output}" in ended.stderr, (tmp_path / "file").read_text()) == (2, True, "mine")


def test_export_deletes_only_what_an_earlier_export_wrote(warpsmith, tmp_path):
    (tmp_path / "repro.s").write_text("mine")
    crash = "define ptx_kernel void @k(i72 %x) {\nret void\n}"
    (tmp_path / "crash.ll").write_text(crash)
    assert warpsmith("export", "crash.ll", "-o", ".", "--no-minimize").returncode == 0
    assert (tmp_path / "crash.txt").exists()
    assert warpsmith("export", BUG, "-o", ".", "--no-minimize").returncode == 0
    assert ((tmp_path / "crash.txt").exists(), (tmp_path / "repro.s").read_text()) == (False, "mine")


@given(st.text(st.characters() | st.sampled_from("\0\x1b\ud800\udfff\ufffe\uffff<&"), min_size=1))
def test_a_junit_file_parses_whatever_the_message(tmp_path_factory, message):
    path = tmp_path_factory.getbasetemp() / "junit.xml"
    with pytest.raises(UserError), junit_report(path):
        raise UserError(message)
    assert len(ElementTree.parse(path).getroot().find("*/error").get("message")) == len(message)
