"""Spreads a campaign over the workers of a dask.distributed scheduler.

Each thread of a Dask worker drives one of our worker processes, so threads run in parallel, a crash
takes no Dask worker with it, and the GPUs of a machine are shared as in a local run.
"""

from __future__ import annotations

import logging
import math
import secrets
import threading
import time
from contextlib import suppress
from typing import Any

from fuzz.campaign.crew import Deliver, Workers
from fuzz.campaign.plan import Plan, Request, Survey, survey
from fuzz.campaign.tasks import Answer, Lost, Task
from warpsmith.errors import UserError

_CONNECT_SECONDS = 15
_FIRST_WORKER_SECONDS = 120
_CENSUS_SECONDS = 1.0

_campaigns: dict[str, Workers] = {}  # On a Dask worker.
_lock = threading.Lock()


def _perform(campaign: str, plan: Plan, task: Task) -> Answer | UserError:
    with _lock:
        if campaign not in _campaigns:
            _campaigns[campaign] = Workers()
    return _campaigns[campaign].perform(plan, task)


def _dismiss(campaign: str) -> None:
    if campaign in _campaigns:
        _campaigns[campaign].close()


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client  # noqa: PLC0415 (optional)
        except ImportError:
            raise UserError("--scheduler needs Dask; install Warpsmith with the extra `dask`") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # What matters comes as an exception.
        self._address, self._campaign = address, secrets.token_hex(8)
        self._size, self._counted_at = 0, -math.inf
        try:
            self._client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise UserError(f"--scheduler {address}: {str(error).splitlines()[0]}") from None

    def survey(self, request: Request) -> dict[str, Survey]:
        try:
            self._client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise UserError(f"no worker joined {self._address} within {_FIRST_WORKER_SECONDS} seconds") from None
        surveys: dict[str, Survey | Exception] = self._client.run(survey, request, on_error="return")
        for address, answer in surveys.items():
            if isinstance(answer, Exception) and not isinstance(answer, OSError):  # That is one that has just left.
                raise UserError(f"the worker {address} cannot take part: {answer}")
        return {address: answer for address, answer in surveys.items() if isinstance(answer, Survey)}

    def size(self) -> int:
        if time.monotonic() > self._counted_at + _CENSUS_SECONDS:
            try:
                if self._client.status != "running":
                    raise ConnectionError
                self._size, self._counted_at = sum(self._client.nthreads().values()), time.monotonic()
            except OSError:
                raise UserError(f"the scheduler at {self._address} is gone; the same command resumes the run") from None
        return self._size

    def submit(self, plan: Plan, task: Task, deliver: Deliver) -> None:
        """Dask runs a lost worker's tasks elsewhere. A task has no effect but its answer, so that is safe."""

        def wait(future: Any) -> None:
            try:
                answer = future.result()
            except BaseException as error:  # Cancelling is not an Exception.
                answer = Lost(f"the cluster lost a task ({type(error).__name__})")
            deliver(answer)

        # Not a callback: those share one thread, and an answer on a dead worker would hold up the rest and our exit.
        future = self._client.submit(_perform, self._campaign, plan, task, pure=False)
        threading.Thread(target=wait, args=[future], daemon=True).start()

    def close(self) -> None:
        with suppress(OSError):
            if self._client.status == "running":
                self._client.run(_dismiss, self._campaign, on_error="ignore")
            self._client.close(timeout=_CONNECT_SECONDS)
