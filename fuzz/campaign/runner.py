"""Coordinates a campaign: hands out batches of seeds and failures to minimize, and records the answers."""

from __future__ import annotations

import math
import queue
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from fuzz.campaign.crew import Crew
from fuzz.campaign.feedback import FINDING_REWARD
from fuzz.campaign.plan import Plan
from fuzz.campaign.scheduling import FLOORS, FLOORS_AT_AIM, FLOORS_WITH_COVERAGE, Source, triage_work
from fuzz.campaign.slow_failures import SlowFailures
from fuzz.campaign.store import PROBABLY_KNOWN, Store
from fuzz.campaign.tally import count_reason
from fuzz.campaign.tasks import Answer, Batch, Investigation, Lost, Results, Side, Task
from fuzz.triage.folders import file_discovery, file_name, set_aside
from fuzz.triage.investigation import Report
from fuzz.triage.triage import Count, Failure
from generators.recipe import BATCH
from warpsmith.errors import UserError
from warpsmith.files import read_text

_GRACE_SECONDS = 20  # For the failures that are in hand when the time is up.
_COMMIT_SECONDS = 2.0  # Counts may be this much behind after a kill. Failures and findings never are.
_RESERVED = 64 * BATCH  # Seeds are marked as used this many at a time, before any is handed out.
_PLACES = 8  # Of one batch. An enumerated kernel is several times as large as a random one.
_PARENTS = 4  # Of one batch.
_ATTEMPTS = 3  # At a failure whose worker is lost each time.
_MOST_FRUITLESS = 50  # Whole batches in a row without a new case, beyond one for each worker.


class Budget(NamedTuple):
    seconds: float | None
    cases: int | None


class Campaign:
    """The one engine. pytest, the command line and Dask differ only in the plan and the crew that they give it."""

    def __init__(
        self,
        plan: Plan,
        store: Store,
        crew: Crew,
        budget: Budget,
        corpus: Sequence[Path] = (),
        feedback: bool = True,
        batch: int = BATCH,
        stop: threading.Event | None = None,
    ) -> None:
        self.plan, self.store, self.crew, self.budget = plan, store, crew, budget
        self.stop = stop or threading.Event()
        self.cases_by_family: Counter[str] = Counter()  # These three are of this run alone.
        self.family_of: dict[str, str] = {}  # By finding.
        self.errors: dict[str, str] = {}  # Warpsmith's own, with the details of the first of each kind.
        self._corpus, self._has_feedback, self._batch = corpus, feedback, batch
        self._answers: queue.SimpleQueue[tuple[str | range, Answer | UserError]] = queue.SimpleQueue()
        self._batches: dict[range, Batch] = {}  # In flight.
        self._investigated: set[str] = set()  # Likewise, by the failure's name.
        self._attempts: Counter[str] = Counter()
        self._slow = SlowFailures()
        self._fruitless, self._is_urgent = 0, False
        request, progress = plan.request, store.progress
        flags = asdict(request.flags) | {"target": request.target.name, "llc-arg": request.setup.llc_args}
        settings = {"-O" if name == "level" else f"--{name}": value for name, value in flags.items()}
        store.begin(settings | {"--seed": plan.seed, "compiler's build": plan.identities}, plan.facts, list(plan.known))
        if progress.budget != list(budget):  # Otherwise this is the rest of a run that was cut short.
            progress.budget, progress.began_at = list(budget), [progress.seconds, store.tally.cases]
        self._next_index = progress.next_index

    @property
    def seconds_left(self) -> float:
        progress = self.store.progress
        return progress.began_at[0] + (self.budget.seconds or math.inf) - progress.seconds

    @property
    def cases_left(self) -> float:
        return self.store.progress.began_at[1] + (self.budget.cases or math.inf) - self.store.tally.cases

    def run(self, on_progress: Callable[[], None] = lambda: None, deadline: float = math.inf) -> None:
        """Until the budget is spent or `stop` is set. At the deadline it ends with whatever is in hand."""
        progress = self.store.progress
        origin, committed = time.monotonic() - progress.seconds, time.monotonic()
        try:
            while not self.stop.is_set() and time.monotonic() < deadline:
                self._hand_out()
                if self._is_over():
                    progress.budget = None
                    break
                try:
                    key, answer = self._answers.get(timeout=0.25)
                except queue.Empty:
                    pass
                else:
                    self._record(key, answer)
                progress.seconds = time.monotonic() - origin
                if self._is_urgent or time.monotonic() > committed + _COMMIT_SECONDS:
                    self.store.commit()
                    committed, self._is_urgent = time.monotonic(), False
                on_progress()
        except UserError:
            self.store.commit()
            raise
        progress.next_index = self._next_index
        self.store.commit()

    def _waiting(self) -> list[str]:
        names = self.store.failures
        return [name for name in names if name not in self._investigated and self._attempts[name] < _ATTEMPTS]

    def _is_out_of_grace(self) -> bool:
        """Not before there is a finding, so that a run with a failure in hand never passes."""
        return self.seconds_left < -_GRACE_SECONDS and (bool(self.store.new_findings) or not self.crew.size())

    def _is_over(self) -> bool:
        if self._is_out_of_grace():
            return not self._batches or not self.crew.size()
        is_spent = self.seconds_left <= 0 or self.cases_left <= 0
        return is_spent and not (self._batches or self._investigated or self._waiting())

    def _hand_out(self) -> None:
        """Failures come first, since each may teach the generator what to avoid."""
        store = self.store
        while len(self._batches) + len(self._investigated) < self.crew.size() and not self._is_out_of_grace():
            room = min(self._batch - self._next_index % self._batch, self.cases_left - sum(map(len, self._batches)))
            can_fuzz = room > 0 and self.seconds_left > 0
            is_pressed = can_fuzz and bool(self.budget.seconds)
            busy = {store.failures[name][1].signature for name in self._investigated}
            waiting = self._slow.due(self._waiting()) if is_pressed else self._waiting()
            # One that is like a failure in hand is probably explained once that is minimized.
            unlike = [name for name in waiting if store.failures[name][1].signature not in busy]
            can_wait = can_fuzz and len(waiting) <= self.crew.size()
            if names := unlike or ([] if can_wait else waiting):
                self._investigated.add(names[0])
                is_hurried = not self._slow.begins(names[0]) and is_pressed
                self._submit(names[0], Investigation(*store.failures[names[0]], dict(store.findings), is_hurried))
            elif can_fuzz:
                self._submit_batch(int(room))
            else:
                return

    def _submit(self, key: str | range, task: Task) -> None:
        self.crew.submit(self.plan, task, lambda answer: self._answers.put((key, answer)))

    def _submit_batch(self, size: int) -> None:
        store, indices = self.store, range(self._next_index, self._next_index + size)
        self._next_index = indices.stop
        if indices.stop > store.progress.next_index:
            store.progress.next_index = indices.stop - indices.stop % BATCH + _RESERVED
            store.commit()
        weights = store.feedback.weights() if self._has_feedback else {}
        self._batches[indices] = self._filled(Batch(indices, weights, dict(store.findings), reach=store.corpus.reach))
        self._submit(indices, self._batches[indices])

    def _filled(self, batch: Batch) -> Batch:
        """With what its source of kernels needs."""
        store, request, start = self.store, self.plan.request, batch.indices.start
        if self._corpus and not (request.focus and start // BATCH % 2):
            path = random.Random(f"corpus {self.plan.seed} {start}").choice(self._corpus)
            try:
                return replace(batch, source=read_text(path))
            except UserError as error:
                raise UserError(f"{path}: {error}") from None
        dice = random.Random(f"source {self.plan.seed} {start}")
        source = store.scheduler.choose(self._floors(), dice)
        if source is Source.MUTATION:
            return replace(batch, parents=store.corpus.parents(dice, _PARENTS))
        if source is Source.ENUMERATION:
            count = min(len(batch.indices), _PLACES)
            return replace(batch, places=tuple(store.enumeration.take(request.target, count, by_cost=True)))
        return batch

    def _floors(self) -> dict[Source, float]:
        """Of the sources that this run may use, and that have something to give."""
        store, request = self.store, self.plan.request
        floors = FLOORS if self.plan.guide == "forms" else FLOORS_WITH_COVERAGE
        floors = FLOORS_AT_AIM if any(one.tier for one in store.corpus.seeds) else floors
        wanted = set(map(Source.of, request.families)) or {
            Source.RANDOM,
            Source.ENUMERATION,
            *[Source.MUTATION] * self._has_feedback,
        }
        can_give = {
            Source.RANDOM: True,
            Source.ENUMERATION: not request.focus and store.enumeration.has_more(request.target),
            Source.MUTATION: bool(store.corpus.seeds),
        }
        return {one: floor for one, floor in floors.items() if one in wanted and can_give[one]} or {Source.RANDOM: 1}

    def _record(self, key: str | range, answer: Answer | UserError) -> None:
        store, cases = self.store, self.store.tally.cases
        if isinstance(answer, UserError):
            raise answer
        if isinstance(answer, Lost):
            count_reason(store.tally.incidents, answer.reason)
            if answer.details:
                set_aside(store.out, "errors", answer.details, ".txt")
            if answer.is_our_fault:
                self.errors.setdefault(answer.reason, f"{answer.reason}\n{answer.details}")
        if isinstance(key, str):
            self._investigated.remove(key)
            self._slow.ends(key)
            if isinstance(answer, Report) and answer.size:
                store.scheduler.observe(Source.of(store.failures[key][1].family), 0, work=triage_work(answer.size))
            if isinstance(answer, Report) and answer.is_put_off:
                self._slow.put_off(key)
            elif isinstance(answer, Report):
                self._record_report(key, answer)
            else:
                self._attempts[key] += 1
            return
        batch = self._batches.pop(key)
        if isinstance(answer, Results):
            self._record_results(batch, answer)
        has_worked = store.tally.cases > cases or (isinstance(answer, Results) and (answer.screened or batch.places))
        self._fruitless = 0 if has_worked else self._fruitless + len(key)
        if self._fruitless > BATCH * (_MOST_FRUITLESS + self.crew.size()):
            cause = f"{answer.reason} (see {store.out})" if isinstance(answer, Lost) else "the corpus gives no more"
            raise UserError(f"{self._fruitless} tries in a row gave no new case: {cause}")

    def _record_results(self, batch: Batch, results: Results) -> None:
        store, novel = self.store, 0
        for outcome in results.outcomes:
            if self.cases_left <= 0 and not outcome.is_variant:  # A place of the enumeration may have several kernels.
                continue
            is_novel = any(form not in store.tally.emitted for form in outcome.emitted)
            novel += is_novel and not outcome.compile_only
            store.feedback.observe((*outcome.features, *outcome.settings), is_novel)
            store.tally.add(outcome)
            self.cases_by_family[outcome.family] += not outcome.is_variant
        for side, (hits, failures) in results.explanations:
            self._count(side, hits, failures)
        kept = sum(store.offer_seed(seed, edges) and bool(seed.gain) for seed, edges in results.seeds)
        source = Source.ENUMERATION if batch.places else Source.MUTATION if batch.parents else Source.RANDOM
        store.scheduler.observe(source, max(novel, kept), len(batch.indices), results.work)
        store.enumeration.settle(batch.places)
        store.tally.left_out.update(results.left_out)
        store.tally.totals["screened"] += results.screened
        for text in results.doubtful:
            set_aside(store.out, "inconclusive", text)

    def _record_report(self, name: str, report: Report) -> None:
        store, hits = self.store, report.hits
        side, failure = store.failures[name]
        if failure.counted and side is Side.FOUND:
            store.tally.retract(*failure.counted)
        elif failure.counted:
            store.tally.fixed[failure.counted[0]] -= 1
        if report.sample:
            set_aside(store.out, f"{PROBABLY_KNOWN}/{file_name(hits[0].finding)}", report.sample)
        if report.is_unconfirmed:
            count_reason(store.tally.incidents, "a case failed once but not again, and is in unconfirmed/")
            set_aside(store.out, "unconfirmed", f"; Once {failure.verdict}: {failure.signature}\n{failure.text}")
        if report.discovery:
            finding, changed = file_discovery(store.folder_of(side), report.discovery, store.findings[side])
            if all(bug.name != finding for bug in store.findings[side]):
                store.feedback.observe(report.arms, FINDING_REWARD, kernels=0)
                store.scheduler.observe(Source.of(failure.family), FINDING_REWARD)
                self.family_of[finding] = failure.family
            store.add_bugs(side, changed)
            hits = [*hits, Count(finding)]
        store.remove_failure(name)
        self._attempts.pop(name, None)
        self._count(side, hits, report.failures)
        self._is_urgent = True

    def _count(self, side: Side, hits: list[Count], failures: list[Failure]) -> None:
        for hit in hits:
            if side is Side.FOUND:
                self.store.tally.count(hit)
            else:
                self.store.tally.fixed[hit.finding] += 1
        for failure in failures:
            self.store.add_failure(side, failure)
            self._is_urgent = True
