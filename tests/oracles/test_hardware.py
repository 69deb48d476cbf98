import json
import re
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

import pytest

from fuzz.campaign.profiles import profile_for
from fuzz.selftest.kernels import varied_jobs
from fuzz.triage.triage import Triage
from generators.probing import probed
from oracles.hardware import probes
from oracles.hardware.record import Record, replay
from oracles.ptx.emulator import parsed
from warpsmith.flags import Flags

RECORDS = sorted((Path(__file__).parents[1] / "data/hardware").glob("*.json.gz"))


@pytest.mark.parametrize("path", RECORDS, ids=lambda path: path.name)
def test_the_emulator_gives_the_answers_that_hardware_gave(path):
    record = Record.read(path)
    assert "Stand-in" not in record.hardware
    assert list(replay(record)) == []


def test_ptxas_decides_which_forms_exist(tools):
    names = [
        "add.rz.ftz.f32",
        "add.rz.ftz.f64",
        "add.rn.f32x2",
        "subc.cc.u64",
        "atom.shared.inc.u32",
        "vote.sync.uni.pred",
    ]
    found = probes.legal([probes.candidates()[name] for name in names], tools.ptxas, "sm_90", "8.6")
    assert [probe.form for probe in found] == [names[0], *names[3:]]


def test_selftest_finds_where_hardware_differs_and_records_its_answers(stand_in, warpsmith, tmp_path):
    stand_in.configure(quirks=[["shr.s16 d0", "shr.u16 d0"]])
    ended = warpsmith(
        "selftest", "--out", "report", "--time", "1s", "--forms", "shr", "--no-pytest", "--ptxas", stand_in.ptxas
    )
    report = json.loads((tmp_path / "report/report.json").read_text())
    assert ended.returncode == 1
    assert [problem.split()[0] for problem in report["forms"]["problems"]] == ["shr.s16"]
    assert report["kernels"]["problems"] == []
    assert set(report["speed of one worker"]["share of time"]) == {"ptxas", "CUDA", "waiting"}
    assert report["known wrong code"]["frem-inexact"] == "wrong-code on cuda"
    assert report["known wrong code"]["atomicrmw-loses-its-ordering"] == "wrong-code by its text, which no run shows"
    record = Record.read(tmp_path / "report/hardware-record.json.gz")
    assert len(record.forms) == 9
    assert list(replay(record)) == ["shr.s16"]


def test_the_self_test_refuses_a_gpu_that_is_too_old(stand_in, warpsmith):
    stand_in.configure(gpus=[70])
    ended = warpsmith("selftest", "--ptxas", stand_in.ptxas)
    assert (ended.returncode, "needs a GPU of sm_75 or later" in ended.stderr) == (2, True)


def test_the_manual_names_only_forms_that_no_gpu_has_run():
    (sentence,) = re.findall(r"No GPU has run (.*?)\.\s", (Path(__file__).parents[2] / "docs/targets.md").read_text())
    unrun, recorded = re.findall(r"`(.*?)`", sentence), {form for path in RECORDS for form in Record.read(path).forms}
    assert len(unrun) > 3
    for pattern in unrun:
        forms = {form for form in probes.candidates() if fnmatch(form, pattern)}
        assert forms
        assert not forms & recorded


def test_a_gpu_has_run_each_opcode_that_the_self_test_comes_to(tools):
    triage = Triage(tools, probed(profile_for(tools, Flags()), tools), [])
    tested = {
        form.partition(".")[0] for job in islice(varied_jobs(triage, "sm_90", 0), 150) for form in parsed(job.ptx).forms
    }
    records = list(map(Record.read, RECORDS))
    forms = [
        form
        for one in records
        for form in (*one.forms, *(form for kernel in one.kernels for form in parsed(kernel["ptx"]).forms))
    ]
    assert {"mma", "wmma", "ldmatrix", "mbarrier", "cp"} <= tested <= {form.partition(".")[0] for form in forms}
