"""The NVPTX fuzz targets: one for each family of features, and one that mixes them."""

from __future__ import annotations

from collections.abc import Callable

import pytest

from fuzz.campaign.plan import Plan
from fuzz.campaign.shard import Budget, failure_report, fuzz_shard
from fuzz.campaign.tally import Outcome
from fuzz.triage.triage import Triage
from generators.kernel import families
from generators.recipe import MIXED


@pytest.mark.parametrize("family", [MIXED, *families()])
def test_kernels(
    family: str, shard: int, plan: Plan, triage: Triage, budget: Budget, record: Callable[[Outcome], None]
) -> None:
    reports = []
    for outcome, hits in fuzz_shard(triage, family, f"{plan.seed} {family} {shard}", budget):
        record(outcome)
        reports += [failure_report(triage, hit) for hit in hits if hit.minimized]
    if reports:
        pytest.fail("\n\n".join(reports), pytrace=False)
