"""Runs a plan on worker processes, a batch of seeds at a time."""

from __future__ import annotations

import multiprocessing
import os
import re
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from functools import cache

from fuzz.campaign.plan import Plan
from fuzz.campaign.tally import Outcome, Tally
from fuzz.triage.triage import Hit, Triage
from generators.build import Generated
from generators.recipe import BATCH, seeded_recipe
from oracles.judge import compile_case, judge, judge_all
from oracles.verdict import Result, Verdict
from warpsmith.errors import UserError

_GRACE_SECONDS = 15  # For minimizing the failures that are in hand when the time is up.
_plan: Plan


def _start_worker(plan: Plan) -> None:
    global _plan  # noqa: PLW0603 (how a process pool hands state to its tasks)
    _plan = plan
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C stops.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


@cache
def _triages() -> tuple[Triage, Triage | None]:
    triage = _plan.triage()
    return triage, _plan.triage_of_fixes(triage)


def _code(result: Result) -> str:
    """What a compiler made of a kernel, without its comments and the PTX version that it chose."""
    return re.sub(r"//.*|\.version.*|\s", "", result.ptx) or result.verdict


def _against_baseline(fixes: Triage, generated: Generated, result: Result, deadline: float) -> tuple[bool, list[Hit]]:
    """Whether the baseline compiles a kernel differently, and its bugs that the compiler does not have."""
    if _code(compile_case(fixes.tools, generated.case)) == _code(result):
        return False, []
    older = judge(fixes.tools, generated.case, generated.expectation)
    return True, fixes.hits(generated, older, deadline) if result.verdict is Verdict.OK else []


def _run_batch(indices: range, deadline: float) -> list[Outcome]:
    triage, fixes = _triages()
    cases = [triage.generate(seeded_recipe(_plan.seed, index)) for index in indices]
    results = judge_all(triage.tools, [(one.case, one.expectation) for one in cases])
    outcomes = []
    for generated, result in zip(cases, results, strict=True):
        if time.monotonic() > deadline and (result.verdict.is_finding or fixes):
            continue  # Left out, not reported half-minimized.
        outcome = Outcome.of(generated, result, triage.hits(generated, result, deadline + _GRACE_SECONDS))
        if fixes:
            differs, fixed = _against_baseline(fixes, generated, result, deadline + _GRACE_SECONDS)
            outcome = replace(outcome, differs=differs, fixed=tuple(hit.bug for hit in fixed))
        outcomes.append(outcome)
    return outcomes


def _run_in_worker(indices: range, deadline: float) -> list[Outcome]:
    try:
        return _run_batch(indices, deadline)
    except Exception as error:
        error.add_note(f"This happened in cases {indices.start} to {indices.stop - 1} of --seed {_plan.seed}.")
        raise


def run_plan(
    plan: Plan, tally: Tally, jobs: int, seconds: float, count: int | None, on_progress: Callable[[], None]
) -> None:
    """Fills the tally until the time is up or `count` distinct cases are in it."""
    deadline, start = time.monotonic() + seconds, 0
    pending: dict[Future[list[Outcome]], int] = {}
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker, (plan,))
    try:
        while True:
            while len(pending) < jobs and time.monotonic() < deadline:
                size = BATCH if count is None else min(BATCH, count - tally.cases - sum(pending.values()))
                if size <= 0:
                    break
                pending[pool.submit(_run_in_worker, range(start, start + size), deadline)] = size
                start += size
            if not pending:
                return
            for future in wait(pending, timeout=0.5, return_when=FIRST_COMPLETED).done:
                del pending[future]
                for outcome in future.result():
                    tally.add(outcome)
            on_progress()
            for contents in plan.contents:
                contents.check()
    except BrokenProcessPool:
        raise UserError(f"a worker was killed; the findings so far are in {plan.out}") from None
    finally:
        for worker in multiprocessing.active_children():
            worker.kill()
        pool.shutdown(cancel_futures=True)
        for bug in plan.ledger().bugs():  # Those of a batch that did not finish.
            tally.hits[bug] = tally.hits[bug] or 1
