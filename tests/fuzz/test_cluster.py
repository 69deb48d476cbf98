"""A real Dask scheduler with two workers, all on loopback; and the campaign scripts."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from distributed import Client

from fuzz.triage.known import read_list

ROOT = Path(__file__).parents[2]
LOOPBACK = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")
FLAGS = ("--executor", "emulator", "--no-known", "--seed", 1, "--corpus", ROOT / "tests/data/campaigns/remainders.ll")


@pytest.fixture
def scheduler(background, tmp_path):
    contact = tmp_path / "scheduler.json"
    process = background("dask", "scheduler", "--port", 0, "--scheduler-file", contact, *LOOPBACK)
    while not contact.exists() or not contact.stat().st_size:
        assert process.poll() is None, process.log.read_text()
        time.sleep(0.1)
    process.address = json.loads(contact.read_text())["address"]
    return process


@pytest.fixture
def two_workers(scheduler, background):
    def start(*environments):
        command = ("dask", "worker", scheduler.address, "--nthreads", 1, "--no-nanny", *LOOPBACK)
        workers = [background(*command, **environment) for environment in environments]
        with Client(scheduler.address) as client:
            client.wait_for_workers(2, timeout=120)
        listening = [one for process in (scheduler, *workers) for one in psutil.Process(process.pid).net_connections()]
        assert {one.laddr.ip for one in listening} == {"127.0.0.1"}
        return workers

    return start


def test_a_campaign_uses_both_workers_and_survives_losing_one(scheduler, two_workers, background, until, tmp_path):
    workers, out = two_workers({}, {}), tmp_path / "out"
    campaign = background(
        "fuzz", "run", "--scheduler", scheduler.address, "--out", out, "--time", "1h", "--json", *FLAGS
    )
    before = until(
        campaign, out, lambda store: store.new_findings and all(psutil.Process(one.pid).children() for one in workers)
    )
    workers[0].kill()
    until(campaign, out, lambda store: store.tally.hits.total() > before.tally.hits.total() + 3)
    campaign.send_signal(signal.SIGTERM)
    report = json.loads(campaign.communicate()[0])
    assert campaign.returncode == 1
    assert {bug.name for bug in before.new_findings} <= {one["name"] for one in report["findings"]}
    assert all(Path(one["repro"]).with_name("issue.md").exists() for one in report["findings"])

    resumed = background("fuzz", "run", "--scheduler", scheduler.address, "--out", out, "--time", "1h", *FLAGS)
    until(resumed, out, lambda store: store.progress.seconds > report["seconds"] + 1)
    scheduler.kill()
    assert resumed.wait() == 2
    assert "is gone; the same command resumes" in resumed.log.read_text()


def test_workers_grow_one_corpus_and_mutate_it(scheduler, two_workers, counting_directx, background, until, tmp_path):
    workers, out = two_workers({}, {}), tmp_path / "out"
    flags = ("--target=dxil", "--compiler", counting_directx, "--seed=1", "--time=1h", "--out", out)
    campaign = background("fuzz", "run", "--scheduler", scheduler.address, *flags)
    store = until(
        campaign, out, lambda store: len({one.founder for one in store.corpus.seeds}) < len(store.corpus.seeds)
    )
    assert all(psutil.Process(one.pid).children() for one in workers)
    assert any(one.tries for one in store.corpus.seeds)


def test_a_worker_with_another_compiler_is_refused(
    scheduler, two_workers, warpsmith, llc, script, tmp_path, monkeypatch
):
    paths = []
    for name in ("ours", "theirs"):
        (tmp_path / name).mkdir()
        script(f"{name}/my-llc", f'exec {llc(22)} "$@" # {name}')
        paths.append({"PATH": f"{tmp_path / name}:{os.environ['PATH']}"})
    two_workers(*paths)
    monkeypatch.setenv("PATH", paths[0]["PATH"])
    ended = warpsmith("run", "--scheduler", scheduler.address, "--compiler", "my-llc", *FLAGS)
    assert (ended.returncode, "has another build of my-llc" in ended.stderr) == (2, True)


def test_a_local_run_does_not_import_dask(python):
    ended = python("fuzz", "run", "--jobs", 1, "--count", 1, *FLAGS, PYTHONPROFILEIMPORTTIME="1")
    assert ("fuzz.campaign.runner" in ended.stderr, "distributed" in ended.stderr) == (True, False)


@pytest.fixture
def shell(script, tmp_path):
    """Runs one of the campaign scripts, with the test's own scripts first on PATH."""
    script("warpsmith", f'exec {sys.executable} -m fuzz "$@"')
    script("dask", f'exec {sys.executable} -m dask "$@"')

    def run(name, *arguments, **environment):
        environment |= {"PATH": f"{tmp_path}:{os.environ['PATH']}", "PYTHONPATH": str(ROOT)}
        command = [ROOT / "campaigns" / name, *map(str, arguments)]
        return subprocess.run(
            command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True, check=False
        )

    return run


def test_the_nightly_script_reports_a_bug_on_one_night_only(shell, script, llc, tmp_path):
    script("cmake", f"mkdir -p 'my out/build/bin' && ln -sf {shutil.which(llc(22))} 'my out/build/bin/llc'")
    statuses = []
    for revision in ("first", "second"):
        script("git", f"echo {revision}")
        statuses.append(shell("nightly.sh", "checkout", "my out", *FLAGS, "--count", 2, "--jobs", 1).returncode)
        assert (tmp_path / "my out" / revision / "report.html").exists()
    assert statuses == [1, 0]
    assert "frem" in read_list(tmp_path / "my out/known.toml")[0].summary
    script("cmake", "exit 1")
    assert shell("nightly.sh", "checkout", "my out").returncode == 2


def test_the_sweep_tries_each_finding_on_each_release(shell, llc, tmp_path):
    names = [llc(19), llc(22)]
    assert shell("sweep.sh", "out", *FLAGS, "--count", 2, "--jobs", 1, RELEASES="19 22").returncode == 1
    table = (tmp_path / "out/releases.txt").read_text()
    assert all(table.count(f"{name}: ") == table.count("repro.ll") >= 2 for name in names)
    assert all(f"{name}: wrong-code" in table for name in names)


def test_the_slurm_job_starts_a_cluster_and_leaves_a_report(shell, script, tmp_path):
    script("srun", 'while [[ $1 == -* ]]; do echo "$1" >> srun-options; shift; done; exec "$@"')
    ended = shell("slurm.sbatch", "out", *FLAGS, "--count", 2, SLURM_CPUS_PER_TASK="2", INTERFACE="lo")
    assert ended.returncode == 1, ended.stderr
    assert "frem" in (tmp_path / "out/report.html").read_text()
    assert "--cpus-per-task=2" in (tmp_path / "srun-options").read_text().split()
