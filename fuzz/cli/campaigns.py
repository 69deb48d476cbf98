"""What the commands that run a campaign share."""

from __future__ import annotations

import signal
from collections.abc import Callable

from fuzz.campaign.runner import Campaign
from fuzz.campaign.store import Store
from warpsmith.errors import UserError

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def conduct(campaign: Campaign, is_done: Callable[[], bool] = lambda: False) -> None:
    """Runs it on display. Ctrl-C, and the signal that ends a batch job, stop it between two records."""
    from fuzz.campaign.display import display  # noqa: PLC0415 (slow to import)

    def on_progress() -> None:
        show()
        if is_done():
            campaign.stop.set()

    before = {number: signal.signal(number, lambda *_: campaign.stop.set()) for number in _STOP_SIGNALS}
    try:
        with display(campaign) as show:
            campaign.run(on_progress)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def check_silence(store: Store, remedy: str) -> None:
    """A campaign without a finding passes only if that is evidence. `remedy` is for failures that it left."""
    if not store.tally.tested_enough:
        counts = "only {executed} of {cases} cases were executed".format_map(store.report())
        raise UserError(f"{counts}, so this run tested almost nothing")
    if store.unexplained:
        raise UserError(f"it ended with failures that are not minimized yet; {remedy}")
