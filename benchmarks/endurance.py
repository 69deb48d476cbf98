"""Whether a campaign survives being killed, and what it costs in memory and disk as it goes on."""

from __future__ import annotations

import json
import random
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Any

import psutil
import typer

from fuzz.campaign.store import read_store
from fuzz.triage.folders import read_entries
from warpsmith.errors import UserError

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
Flags = Annotated[list[str] | None, typer.Argument(help="Flags for `warpsmith run`, after `--`.")]
_LOOPBACK = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")


def _start(stack: ExitStack, *arguments: object) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", *map(str, arguments)]
    process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
    stack.callback(process.kill)
    return process


class _Witness:
    """Fails if a campaign has lost or damaged anything since the last look."""

    def __init__(self, out: Path) -> None:
        self._out, self._cases, self._index = out, 0, 0
        self._repros: dict[str, str] = {}

    def look(self, has_stopped: bool = False) -> str:
        """A campaign that stops by itself gives back the seeds that it had reserved and not used."""
        try:
            store = read_store(self._out)
        except UserError:
            assert not self._index, "the campaign no longer opens"
            return "not started"
        now = {bug.name: bug.repro for bug in store.new_findings}
        assert store.tally.cases >= self._cases
        assert store.progress.next_index >= (store.tally.cases if has_stopped else self._index)
        for name, text in self._repros.items():  # A smaller repro moves the old one to a variant.
            assert text in [bug.repro.read_text() for bug in read_entries(now[name].parent)], name
        for repro in now.values():
            assert json.loads(repro.with_name("finding.json").read_text())["verdict"]
            assert all(repro.with_name(name).stat().st_size for name in ("original.ll", "issue.md", "repro.sh"))
        self._repros = {name: repro.read_text() for name, repro in now.items()}
        self._cases, self._index = store.tally.cases, store.progress.next_index
        return f"{self._cases} cases, {len(now)} findings intact, {len(store.failures)} failures saved"


@app.command()
def kills(out: Path, flags: Flags = None, times: int = 20, seed: int = 0, longest: float = 10) -> None:
    """Kills a campaign with SIGKILL at random moments, and resumes it each time."""
    source, witness = random.Random(seed), _Witness(out)
    for number in range(1, times + 1):
        with ExitStack() as stack:
            campaign = _start(stack, "fuzz", "run", "--out", out, "--time", "1d", *flags or ())
            time.sleep(delay := source.uniform(0.5, longest))
            assert campaign.poll() is None, "it did not resume"
            workers = psutil.Process(campaign.pid).children(recursive=True)
            campaign.kill()
        _, alive = psutil.wait_procs(workers, timeout=5)
        left = sum(one.status() != psutil.STATUS_ZOMBIE for one in alive)
        print(f"kill {number} after {delay:.1f} s: {witness.look()}; {left} processes left", flush=True)


@app.command()
def dask_kills(out: Path, flags: Flags = None, times: int = 20, seed: int = 0, longest: float = 12) -> None:
    """Kills one of two Dask workers at random moments, and starts another in its place."""
    source, witness, contact = random.Random(seed), _Witness(out), out / "scheduler.json"
    out.mkdir(parents=True)
    with ExitStack() as stack:
        _start(stack, "dask", "scheduler", "--port", 0, "--scheduler-file", contact, *_LOOPBACK)
        while not contact.exists() or not contact.stat().st_size:
            time.sleep(0.2)
        address = json.loads(contact.read_text())["address"]
        worker = ("dask", "worker", address, "--nthreads", 1, "--no-nanny", *_LOOPBACK)
        workers = [_start(stack, *worker) for _ in range(2)]
        campaign = _start(stack, "fuzz", "run", "--out", out, "--time", "1d", "--scheduler", address, *flags or ())
        for number in range(1, times + 1):
            time.sleep(delay := source.uniform(2, longest))
            workers.pop(source.randrange(2)).kill()
            workers.append(_start(stack, *worker))
            assert campaign.poll() is None, "the campaign ended"
            print(f"kill {number} after {delay:.1f} s: {witness.look()}", flush=True)
        campaign.terminate()
        print(f"exit status {campaign.wait(timeout=60)}: {witness.look(has_stopped=True)}")
        print(f"incidents: {dict(read_store(out).tally.incidents)}")


def _resident(root: int) -> float:
    """MiB in a process and its descendants, with shared pages divided among their users."""
    total = 0
    for process in (psutil.Process(root), *psutil.Process(root).children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**20


@app.command()
def footprint(out: Path, flags: Flags = None, minutes: int = 30, every: int = 3) -> None:
    """Prints the memory of all of a campaign's processes, as the median of half a minute, and its folder's size."""
    print("| Minutes | Cases | Findings | Memory, MiB | Database, KiB | Folder, KiB |\n" + "| --- " * 6 + "|")
    with ExitStack() as stack:
        started, campaign = time.monotonic(), _start(stack, "fuzz", "run", "--out", out, "--time", "1d", *flags or ())
        for minute in range(every, minutes + 1, every):
            time.sleep(max(started + 60 * minute - 15 - time.monotonic(), 0))
            samples = []
            for _ in range(15):
                samples.append(_resident(campaign.pid))
                time.sleep(2)
            sizes = {}
            for path in out.rglob("*"):
                with suppress(FileNotFoundError):
                    sizes[path.name if path.parent == out else path] = path.stat().st_size * path.is_file()
            now = read_store(out).now
            row: list[Any] = [minute, now.cases, now.findings, round(sorted(samples)[7])]
            row += [sizes["campaign.sqlite"] >> 10, sum(sizes.values()) >> 10]
            print("| " + " | ".join(map(str, row)) + " |", flush=True)
        campaign.terminate()
        campaign.wait()


if __name__ == "__main__":
    app()
