"""What the processes of one pytest run share through a folder: a plan, a ledger and a tally for each target."""

from __future__ import annotations

import os
import pickle
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fuzz.campaign.plan import Plan, Request
from fuzz.campaign.profiles import profile_for
from fuzz.campaign.tally import Outcome, Tally
from fuzz.triage.ledger import Ledger
from oracles.toolchain import Toolchain
from warpsmith.backends.targets import TARGETS, target_named
from warpsmith.errors import UserError


@dataclass(frozen=True)
class Session:
    request: Request  # For any target.
    seed: int
    out: Path
    folder: Path
    skipped: dict[str, str]  # Targets, with the reason.

    @staticmethod
    def make(request: Request, targets: tuple[str, ...], seed: int, out: Path, folder: Path) -> Session:
        """Checks the set-up. A target that the tools lack is skipped, unless it was asked for by name."""
        chosen = list(map(target_named, targets or TARGETS))
        skipped = {name: "--target leaves it out" for name, target in TARGETS.items() if target not in chosen}
        with Toolchain(request.setup) as tools:
            for target in chosen:
                try:
                    profile_for(tools, replace(request.flags, target=target.name))
                except UserError as error:
                    if targets:
                        raise
                    skipped[target.name] = str(error)
            if len(skipped) == len(TARGETS):
                raise UserError(skipped[chosen[0].name])
            for name in request.required:
                lacks = [oracles[name] for oracles in map(tools.oracles, chosen) if name in oracles]
                if not lacks or any(lacks):
                    raise UserError(f"--require {name}: {max(lacks, default='no target has such an oracle')}")
        return Session(replace(request, required=()), seed, out.absolute(), folder, skipped)

    def ledger(self, target: str) -> Ledger:
        return Ledger(self.folder / target, self.out)

    def plan(self, target: str) -> Plan:
        """Made by the first worker that needs it, since replaying the known bugs takes seconds."""
        path = self.folder / target / "plan"
        with self.ledger(target).claim("the plan"):
            if not path.exists():
                request = replace(self.request, flags=replace(self.request.flags, target=target))
                path.write_bytes(pickle.dumps(Plan.make(request, self.seed)))
        plan: Plan = pickle.loads(path.read_bytes())
        return plan

    def record(self, target: str, outcome: Outcome, hits: list[str]) -> None:
        with (self.folder / target / f"{os.getpid()}.outcomes").open("ab") as file:
            pickle.dump((outcome, hits), file)

    def reports(self) -> list[tuple[dict[str, Any], Tally]]:
        """One for each target that was fuzzed."""
        return [self._report(target) for target in TARGETS if (self.folder / target / "plan").exists()]

    def _report(self, target: str) -> tuple[dict[str, Any], Tally]:
        plan, tally = self.plan(target), Tally()
        for path in (self.folder / target).glob("*.outcomes"):
            with path.open("rb") as file:
                while file.peek(1):
                    outcome, hits = pickle.load(file)
                    tally.add(outcome)
                    tally.hits.update(hits)
        return plan.facts | tally.as_json(plan.request.target, [*self.ledger(target).bugs(), *plan.known]), tally
