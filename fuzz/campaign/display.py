"""Shows a running campaign on standard error: a live panel on a terminal, and a line now and then elsewhere."""

from __future__ import annotations

import math
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from fuzz.campaign.runner import Campaign
from fuzz.campaign.summary import counted, spell_duration

_REFRESH_SECONDS = 0.5
_RATE_SECONDS = 30
_PLAIN_LINE_SECONDS = 10.0
_PLAIN_LINE_SHARE = 0.02  # Of the time so far, so that the log of a long run stays short.


class _Display:
    def __init__(self, campaign: Campaign, console: Console, live: Live | None) -> None:
        self._campaign, self._console, self._live = campaign, console, live
        self._announced = len(campaign.store.new_findings)
        self._started = self._shown = time.monotonic()
        self._samples = deque([(self._started, campaign.store.tally.cases)])

    def _rate(self) -> float:
        now, cases = time.monotonic(), self._campaign.store.tally.cases
        self._samples.append((now, cases))
        while len(self._samples) > 2 and self._samples[1][0] < now - _RATE_SECONDS:
            self._samples.popleft()
        return (cases - self._samples[0][1]) / (now - self._samples[0][0])

    def _rows(self) -> dict[str, str]:
        campaign, store, tally, rate = self._campaign, self._campaign.store, self._campaign.store.tally, self._rate()
        left = min(campaign.seconds_left, campaign.cases_left / rate if rate else math.inf)
        known = sum(tally.hits[name] for name in {bug.finding for bug in store.known})
        return {
            "time": f"{spell_duration(store.progress.seconds)}, "
            + ("finishing" if left <= 0 else f"{spell_duration(left)} left" if left < math.inf else "starting"),
            "cases": f"{tally.cases} ({rate:.1f}/s on {campaign.crew.size()} workers), {tally.executed} executed",
            "verdicts": counted(dict(tally.verdicts.most_common())),
            "findings": f"{len(store.new_findings)} new, {len(store.failures)} to minimize, {known} known hits",
            "forms": str(len(tally.emitted)),
        }

    def _panel(self) -> Group:
        table = Table.grid(padding=(0, 2))
        for name, value in self._rows().items():
            table.add_row(Text(name, "bold"), Text(value))
        campaign, budget = self._campaign, self._campaign.budget
        pairs = (campaign.seconds_left, budget.seconds), (campaign.cases_left, budget.cases)
        return Group(ProgressBar(1, max(1 - left / whole for left, whole in pairs if whole)), Text(), table)

    def show(self) -> None:
        now, new = time.monotonic(), self._campaign.store.new_findings
        for bug in new[self._announced :]:
            self._console.print(Text.assemble((f"{bug.verdict}: ", "red"), bug.summary), soft_wrap=True)
        self._announced = len(new)
        if self._live and now > self._shown + _REFRESH_SECONDS:
            self._live.update(self._panel(), refresh=True)
            self._shown = now
        elif now > self._shown + max(_PLAIN_LINE_SECONDS, _PLAIN_LINE_SHARE * (now - self._started)):
            print("; ".join(f"{name}: {value}" for name, value in self._rows().items()), file=sys.stderr, flush=True)
            self._shown = now


@contextmanager
def display(campaign: Campaign) -> Iterator[Callable[[], None]]:
    console = Console(stderr=True, force_terminal=sys.stderr.isatty())
    live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)
    with live if console.is_interactive else nullcontext() as shown:
        yield _Display(campaign, console, shown).show
