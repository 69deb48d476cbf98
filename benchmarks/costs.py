"""Measures CPU time: of a tree of processes, and of this process by stage."""

from __future__ import annotations

import signal
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

import psutil

OTHER = "Counting, and talking to the tools"
# A sample belongs to the first of these stages that has a module on the stack.
_STAGES = {
    "Pass oracle": ("oracles.refinement",),
    "Reference": ("oracles.reference.launch",),
    "Emulator": ("oracles.ptx.",),
    "Printing IR": ("warpsmith.ir.printer",),
    "Steering: replacing sites": ("fuzz.queries.replacing",),
    "Matching known bugs": ("fuzz.queries.",),
    "Generating": ("generators.", "fuzz.campaign.feedback"),
}


def tree_of(process: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return [process, *process.children(recursive=True)]
    return []


def cpu_seconds(processes: list[psutil.Process]) -> float:
    """With that of the children that they have waited for."""
    total = 0.0
    for process in processes:
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def resident_bytes(processes: list[psutil.Process]) -> int:
    """A page that several of them share counts for each.

    Between vfork and exec a child has no memory of its own, and reports the very figures of its parent.
    """
    spaces = set()
    for process in processes:
        with suppress(psutil.Error):
            spaces.add(process.memory_info())
    return sum(one.rss for one in spaces)


@contextmanager
def stages() -> Iterator[dict[str, float]]:
    """Afterwards it has this process's CPU seconds in each stage, from samples of the stack."""
    samples: Counter[str] = Counter()

    def sample(_: int, frame: FrameType | None) -> None:
        modules = set()
        while frame:
            modules.add(frame.f_globals.get("__name__", ""))
            frame = frame.f_back
        found = (stage for stage, names in _STAGES.items() if any(one.startswith(names) for one in modules))
        samples[next(found, OTHER)] += 1

    seconds: dict[str, float] = {}
    before, started = signal.signal(signal.SIGPROF, sample), time.process_time()
    signal.setitimer(signal.ITIMER_PROF, 0.005, 0.005)
    try:
        yield seconds
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
    spent = time.process_time() - started
    seconds.update({stage: spent * count / samples.total() for stage, count in samples.most_common()})
