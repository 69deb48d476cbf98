"""What a run is to do, in a form that can be sent to its workers."""

from __future__ import annotations

import re
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path

from fuzz.campaign.profiles import for_both, profile_for
from fuzz.triage.known import read_list, still_failing
from fuzz.triage.ledger import Ledger
from fuzz.triage.triage import Triage
from generators.recipe import Profile
from oracles.toolchain import Setup, Toolchain
from warpsmith.backends.compiler import identity
from warpsmith.errors import UserError
from warpsmith.flags import Flags

DEFAULT_OUT = Path("warpsmith-out")
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def read_duration(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)([smhd]?)", text)
    if not match or not float(match[1]):
        raise UserError(f"a time is written like 90s, 10m or 8h, not '{text}'")
    return float(match[1]) * _SECONDS[match[2]]


@dataclass
class Contents:
    """A compiler's files as a run found them."""

    name: str
    files: list[Path]
    identity: str
    changed_at: list[float] = field(default_factory=list)

    def check(self) -> None:
        """Findings from two builds must not pass for one's."""
        try:
            times = [path.stat().st_ctime for path in self.files]
            is_same = times == self.changed_at or identity(self.files) == self.identity
        except OSError:
            is_same = False
        if not is_same:
            raise UserError(f"{self.name} was rebuilt during the run, which ends here")
        self.changed_at = times


@dataclass(frozen=True)
class Plan:
    setup: Setup  # Its folder holds what the workers share.
    profile: Profile
    seed: int
    out: Path
    known: tuple[str, ...]  # The listed bugs that this compiler has.
    tools: dict[str, str]
    contents: tuple[Contents, ...]
    baseline: Setup | None = None

    @staticmethod
    def make(setup: Setup, flags: Flags, seed: int, out: Path, use_known: bool, baseline: str | None = None) -> Plan:
        """Checks the set-up, so that the workers need not."""
        with ExitStack() as stack:
            tools = stack.enter_context(Toolchain(setup))
            setup = replace(setup, executor=tools.executor.name)
            older = replace(setup, compiler=baseline, opt=None, llc_args=()) if baseline else None
            both = [tools, *([stack.enter_context(Toolchain(older))] if older else [])]
            profile = reduce(for_both, [profile_for(one, flags) for one in both])
            try:
                out.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise UserError(f"cannot make the folder {out}: {error.strerror}") from None
            known = read_list() if use_known else []
            for one in both:
                known = still_failing(one, known)
            facts = tools.describe() | {"compiler_identity": tools.identity}
            facts |= {"baseline": both[1].describe()["compiler"]} if older else {}
            contents = tuple(Contents(one.compiler.name, one.compiler.files(), one.identity) for one in both)
            return Plan(setup, profile, seed, out.absolute(), tuple(bug.name for bug in known), facts, contents, older)

    def ledger(self, fixed: bool = False) -> Ledger:
        folder = Path(str(self.setup.folder), "fixed" if fixed else "found")
        folder.mkdir(exist_ok=True)
        return Ledger(folder)

    def triage(self) -> Triage:
        """Opens a worker's own tools."""
        tools = Toolchain(self.setup)
        if self.baseline:
            tools.baseline = Toolchain(self.baseline)
            tools.baseline.baseline = tools
        return Triage(
            tools, self.profile, [bug for bug in read_list() if bug.name in self.known], self.ledger(), self.out
        )

    def triage_of_fixes(self, triage: Triage) -> Triage | None:
        """What the compiler fixes is what the baseline gets wrong with the compiler as its baseline."""
        older = triage.tools.baseline
        return Triage(older, self.profile, [], self.ledger(fixed=True), self.out / "fixed") if older else None
