"""Runs the campaigns of one pytest session, a target after a target, within one time limit.

They run in a thread of pytest's main process. The tests may be in other processes, so they ask for their
families and get their verdicts through a private folder.
"""

from __future__ import annotations

import json
import math
import threading
import time
import traceback
from concurrent.futures import Future, wait
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from fuzz.campaign.crew import LocalCrew
from fuzz.campaign.failures import failure_messages, link_findings
from fuzz.campaign.plan import Plan, Request, check_required
from fuzz.campaign.profiles import profile_for
from fuzz.campaign.runner import Budget, Campaign
from fuzz.campaign.store import Store, new_folder, open_store
from oracles.toolchain import Toolchain
from warpsmith.backends.targets import TARGETS, target_named
from warpsmith.errors import UserError
from warpsmith.files import write_whole

OVERTIME_SECONDS = 22  # Beyond --time, for starting, replaying the known bugs and shrinking.
SETTLING_SECONDS = 30  # At most, beyond that, for failures that alone would fail a target.
_CLOSING_SECONDS = 8  # The last of a target's time, in which it starts no batch.
_STARTING_SECONDS = 3  # Kept for each later target, beside half of its share of --time.
_BATCH = 16
_POLL_SECONDS = 0.1
_SELECTION = "selection"

Selection = dict[str, list[str]]  # The families of each target.


@dataclass
class Verdicts:
    """For the tests of one target."""

    cases: dict[str, int] = field(default_factory=dict)  # By family, as are the failures.
    failures: dict[str, list[str]] = field(default_factory=dict)
    skipped: str = ""


@dataclass(frozen=True)
class Mailbox:
    folder: Path

    def _put(self, name: str, value: object) -> None:
        write_whole(self.folder / name, json.dumps(value))

    def _get(self, name: str, stop: threading.Event) -> Any:
        while not (self.folder / name).exists():
            if stop.wait(_POLL_SECONDS) or not self.folder.exists():
                raise UserError("the session has ended")
        return json.loads((self.folder / name).read_text())

    def select(self, selection: Selection) -> None:
        self._put(_SELECTION, selection)

    def selection(self, stop: threading.Event) -> Selection:
        return dict(self._get(_SELECTION, stop))

    def publish(self, target: str, verdicts: Verdicts) -> None:
        if not (self.folder / target).exists():
            self._put(target, asdict(verdicts))

    def verdicts(self, target: str) -> Verdicts:
        """Waits for the target's campaign."""
        return Verdicts(**self._get(target, threading.Event()))


def targets_to_skip(request: Request, named: tuple[str, ...]) -> dict[str, str]:
    """Checks the set-up. A target that the tools lack is skipped, unless it was asked for by name."""
    chosen = list(map(target_named, named or TARGETS))
    skipped = {name: "--target leaves it out" for name, target in TARGETS.items() if target not in chosen}
    with Toolchain(request.setup) as tools:
        for target in chosen:
            try:
                profile_for(tools, replace(request.flags, target=target.name))
            except UserError as error:
                if named:
                    raise
                skipped[target.name] = str(error)
        if len(skipped) == len(TARGETS):
            raise UserError(skipped[chosen[0].name])
        check_required(tools, chosen, request.required)
    return skipped


class Session:
    def __init__(
        self, request: Request, targets: tuple[str, ...], seed: int, budget: Budget, out: Path, mailbox: Mailbox
    ) -> None:
        self._deadline = time.monotonic() + (budget.seconds or math.inf) + OVERTIME_SECONDS
        self._settling = float(SETTLING_SECONDS)
        self.skipped = targets_to_skip(request, targets)
        self.seed, self.mailbox = seed, mailbox
        self.stores: list[Store] = []
        self.refusal = ""  # Why it could not go on.
        self._request, self._budget, self._out = replace(request, required=()), budget, out.absolute()
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, jobs: int) -> None:
        self._thread = threading.Thread(target=self._run, args=[jobs], daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """What was found until now is saved."""
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _run(self, jobs: int) -> None:
        try:
            for target, reason in self.skipped.items():
                self.mailbox.publish(target, Verdicts(skipped=reason))
            selection = self.mailbox.selection(self._stop)
            with closing(LocalCrew(jobs)) as crew:
                self._fuzz_all({target: one for target, one in selection.items() if target not in self.skipped}, crew)
        except UserError as error:
            self.refusal = "" if self._stop.is_set() else str(error)
        except Exception:
            self.refusal = f"an error in Warpsmith:\n{traceback.format_exc()}"
        for target in TARGETS:  # So that no test waits for ever.
            self.mailbox.publish(target, Verdicts(skipped="the run ended early"))

    def _fuzz_all(self, selection: Selection, crew: LocalCrew) -> None:
        plans: dict[str, Future[Plan]] = {target: Future() for target in selection}
        # Replaying the known bugs takes seconds, so later targets do that while the first is fuzzed.
        threading.Thread(target=self._plan_all, args=[selection, plans], daemon=True).start()
        tests = sum(map(len, selection.values()))
        shares = {target: len(families) / tests for target, families in selection.items()}
        for target in selection:
            share = shares.pop(target)
            kept = sum((self._budget.seconds or 0) * later / 2 + _STARTING_SECONDS for later in shares.values())
            deadline = self._deadline - kept
            while not plans[target].done() and time.monotonic() < deadline and not self._stop.is_set():
                wait([plans[target]], _POLL_SECONDS)
            if self._stop.is_set():
                return
            if plans[target].done() and time.monotonic() < deadline:
                verdicts = self._fuzz(plans[target].result(), crew, share, deadline)
            else:
                self.skipped[target] = "--time ran out before its known bugs were replayed"
                verdicts = Verdicts(
                    failures={selection[target][0]: [f"{target} was not fuzzed: {self.skipped[target]}"]}
                )
            self.mailbox.publish(target, verdicts)

    def _plan_all(self, selection: Selection, plans: dict[str, Future[Plan]]) -> None:
        for target, families in selection.items():
            if self._stop.is_set():
                return
            request = replace(
                self._request, flags=replace(self._request.flags, target=target), families=tuple(families)
            )
            try:
                plans[target].set_result(Plan.make(request, self.seed))
            except Exception as error:
                plans[target].set_exception(error)

    def _fuzz(self, plan: Plan, crew: LocalCrew, share: float, deadline: float) -> Verdicts:
        whole, left = self._budget, deadline - time.monotonic()
        seconds = whole.seconds and min(whole.seconds * share, max(left - _CLOSING_SECONDS, left / 2))
        budget = Budget(seconds, whole.cases and math.ceil(whole.cases * share))
        with open_store(new_folder(self._out, f"-{plan.request.target.name}")) as store:
            campaign = Campaign(plan, store, crew, budget, feedback=False, batch=_BATCH, stop=self._stop)
            self.stores.append(store)
            campaign.run(deadline=deadline)
            if store.unexplained and not store.new_findings:
                self._settle(campaign)
            crew.abandon()
            link_findings(store, self._out)
        return Verdicts(dict(campaign.cases_by_family), failure_messages(campaign))

    def _settle(self, campaign: Campaign) -> None:
        """A failure that is not minimized yet would fail its test, though it may be a listed bug."""
        started = time.monotonic()
        campaign.run(deadline=started + self._settling)
        spent = time.monotonic() - started
        self._settling, self._deadline = self._settling - spent, self._deadline + spent
