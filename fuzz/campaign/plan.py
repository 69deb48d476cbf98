"""What a run is to do, in a form that can be sent to its workers."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from fuzz.triage.known import read_list, still_failing
from fuzz.triage.ledger import Ledger
from fuzz.triage.triage import Triage
from generators.recipe import Profile
from oracles.toolchain import Setup, Toolchain
from warpsmith.backends.targets import Codegen, target_named
from warpsmith.errors import UserError
from warpsmith.flags import Flags

DEFAULT_OUT = Path("warpsmith-out")
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def read_duration(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)([smhd]?)", text)
    if not match or not float(match[1]):
        raise UserError(f"a time is written like 90s, 10m or 8h, not '{text}'")
    return float(match[1]) * _SECONDS[match[2]]


def profile_for(tools: Toolchain, flags: Flags) -> Profile:
    """Kernels for these tools. The options that the flags leave out vary from kernel to kernel."""
    target = target_named(flags.target or "nvptx")
    names = (
        [flags.arch]
        if flags.arch
        else [name for name in target.architectures if tools.accepts(Codegen(name, flags.ptx))]
    )
    tools.resolve(Codegen(names[0] if names else target.default_arch, flags.ptx, passes=flags.passes or ""))
    architectures = {name: target.architectures.get(name.rstrip("af"), tools.ptx_versions[-1]) for name in names}
    pipelines = tuple(one for one in Profile().pipelines if tools.accepts(Codegen(names[0], passes=one)))
    return Profile(
        tools.release, target, architectures, tuple(tools.ptx_versions), flags.ptx, flags.level, flags.passes, pipelines
    )


@dataclass(frozen=True)
class Plan:
    setup: Setup  # Its folder holds what the workers share.
    profile: Profile
    seed: int
    out: Path
    known: tuple[str, ...]  # The listed bugs that this compiler has.
    tools: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def make(setup: Setup, flags: Flags, seed: int, out: Path, use_known: bool) -> Plan:
        """Checks the set-up, so that the workers need not."""
        with Toolchain(setup) as tools:
            profile = profile_for(tools, flags)
            try:
                out.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise UserError(f"cannot make the folder {out}: {error.strerror}") from None
            known = tuple(bug.name for bug in still_failing(tools, read_list())) if use_known else ()
            return Plan(
                replace(setup, executor=tools.executor.name), profile, seed, out.absolute(), known, tools.describe()
            )

    def triage(self) -> Triage:
        """Opens a worker's own tools."""
        assert self.setup.folder is not None
        known = [bug for bug in read_list() if bug.name in self.known]
        return Triage(Toolchain(self.setup), self.profile, known, Ledger(self.setup.folder), self.out)
