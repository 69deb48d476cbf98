"""Orders the bugs by what a maintainer of LLVM would fix first."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum

from fuzz.census.causes import Cause, Effect, Fate


class Tier(StrEnum):
    """The parts of the index, most urgent first."""

    FIRST = "Wrong code from ordinary IR, still present, with no report found"
    ORDINARY = "Other wrong code from ordinary IR"
    UNUSUAL = "Wrong code from unusual IR"
    WRONG_IR = "Wrong in the IR alone"
    INVALID_OUTPUT = "Invalid output"
    CRASH = "Crashes and hangs"
    GONE = "Gone from the newest release that can tell"
    UNSEEN = "Not seen on a recent release"
    OUTSIDE_LLVM = "In NVIDIA's tools"


_BY_EFFECT = {
    Effect.WRONG_IR: Tier.WRONG_IR,
    Effect.INVALID_OUTPUT: Tier.INVALID_OUTPUT,
    Effect.CRASH: Tier.CRASH,
    Effect.HANG: Tier.CRASH,
}


def tier_of(cause: Cause) -> Tier:
    if cause.is_outside_llvm:
        return Tier.OUTSIDE_LLVM
    if not cause.is_counted:
        return Tier.UNSEEN
    if cause.latest_fate is Fate.GONE:
        return Tier.GONE
    if cause.latest_effect is not Effect.WRONG_CODE:
        return _BY_EFFECT[cause.latest_effect]
    if not cause.is_ordinary:
        return Tier.UNUSUAL
    is_unreported = cause.lookup is not None and not cause.is_reported  # Only a search finds no report.
    return Tier.FIRST if cause.latest_fate is Fate.REMAINS and is_unreported else Tier.ORDINARY


def _within_tier(cause: Cause) -> tuple[int, bool, bool, bool, bool, str]:
    return (
        cause.latest_effect.rank,
        not cause.is_ordinary,
        cause.latest_fate is not Fate.REMAINS,
        cause.is_reported,
        not cause.fails_on_hardware,
        cause.main.bug.name,
    )


def ranked(causes: Sequence[Cause]) -> dict[Tier, list[Cause]]:
    """Only the tiers that have a bug."""
    tiers: dict[Tier, list[Cause]] = {tier: [] for tier in Tier}
    for cause in sorted(causes, key=_within_tier):
        tiers[tier_of(cause)].append(cause)
    return {tier: members for tier, members in tiers.items() if members}
