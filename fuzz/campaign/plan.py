"""What a run is to do, in a form that can be sent to its workers."""

from __future__ import annotations

import secrets
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

from fuzz.campaign.profiles import for_both, profile_for
from fuzz.campaign.seeds import Aim
from fuzz.triage.bugs import Bug
from fuzz.triage.known import read_lists, shipped_lists
from fuzz.triage.replay import replay
from fuzz.triage.triage import Triage
from generators.features import features_for
from generators.probing import Trusting
from generators.recipe import Profile
from oracles.toolchain import Setup, Toolchain
from warpsmith import __version__
from warpsmith.backends.catalog import own_build
from warpsmith.backends.compiler import identity
from warpsmith.backends.targets import DEFAULT_TARGET, Target, target_named
from warpsmith.errors import UserError
from warpsmith.flags import Flags


def check_required(tools: Toolchain, targets: Sequence[Target], required: Sequence[str]) -> None:
    """Each of these oracles must be one of some target's, and here for every target that has it."""
    oracles = [tools.oracles(target) for target in targets if required]
    for name in required:
        if not (lacks := [one[name] for one in oracles if name in one]):
            names = ", ".join(dict.fromkeys(name for one in oracles for name in one))
            raise UserError(f"--require takes {names} for {', '.join(one.name for one in targets)}, not '{name}'")
        if any(lacks):
            raise UserError(f"--require {name}: {max(lacks)}")


@dataclass(frozen=True)
class Request:
    """A run as its user asks for it."""

    setup: Setup
    flags: Flags
    baseline: str | None = None
    use_shipped: bool = True
    lists: tuple[Path, ...] = ()  # The user's own known bugs.
    focus: tuple[str, ...] = ()
    required: tuple[str, ...] = ()  # Oracles.
    families: tuple[str, ...] = ()  # If there are any, Hypothesis draws their kernels by turns, and shrinks.
    is_strict: bool = False  # What is only probably known fails a test.
    aim: Aim | None = None  # At a patch, which the baseline lacks.

    @property
    def target(self) -> Target:
        return target_named(self.flags.target or DEFAULT_TARGET.name)

    @property
    def has_coverage(self) -> bool:
        build = own_build(self.setup.compiler)
        return build is not None and build.has_coverage

    def open(self, folder: Path | None = None) -> Toolchain:
        """This machine's tools, with the baseline's as their `baseline`."""
        with ExitStack() as stack:
            tools = stack.enter_context(
                Toolchain(replace(self.setup, folder=folder or self.setup.folder, is_warm=True))
            )
            check_required(tools, [self.target], self.required)
            if self.baseline:
                tools.baseline = Toolchain(replace(tools.setup, compiler=self.baseline, opt=None, llc_args=()))
                tools.baseline.baseline = tools
                tools.needs_right_baseline = tools.baseline.needs_right_baseline = self.aim is not None
            stack.pop_all()
        return tools


def with_baseline(tools: Toolchain) -> list[Toolchain]:
    return [tools, tools.baseline] if tools.baseline else [tools]


@dataclass
class Contents:
    """A compiler's files, and the identity that the run expects them to have."""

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
            where = f"{self.name} on {socket.gethostname()}"
            raise UserError(f"{where} was rebuilt, or is another build than the run's, which ends here")
        self.changed_at = times


class Survey(NamedTuple):
    """What one machine would run."""

    host: str
    version: str  # Of Warpsmith.
    identities: tuple[str, ...]  # Of the compiler and the baseline.
    profile: Profile
    executor: str

    @staticmethod
    def of(tools: Toolchain, request: Request) -> Survey:
        both = with_baseline(tools)
        profile = reduce(for_both, [profile_for(one, request.flags) for one in both])
        executor = tools.describe(request.target)["executor"]
        return Survey(socket.gethostname(), __version__, tuple(one.identity for one in both), profile, executor)


@contextmanager
def _opened(request: Request) -> Iterator[Toolchain]:
    with ExitStack() as stack:
        tools = request.open()
        for one in with_baseline(tools):
            stack.enter_context(one)
        yield tools


def survey(request: Request) -> Survey:
    with _opened(request) as tools:
        return Survey.of(tools, request)


@dataclass(frozen=True)
class Plan:
    request: Request
    profile: Profile
    seed: int
    known: tuple[Bug, ...]  # The listed bugs that this compiler has.
    identities: tuple[str, ...]
    facts: dict[str, Any]  # For the summary.
    token: str = field(default_factory=secrets.token_hex)  # By which a worker knows it again.

    @staticmethod
    def make(request: Request, seed: int, others: Callable[[Request], dict[str, Survey]] = lambda _: {}) -> Plan:
        """Checks the set-up. `others` surveys the workers of a cluster, by their addresses."""
        target = request.target
        names = [name for one in features_for(target) for name in (one.family, one.name)]
        if unknown := [name for name in request.focus if name not in names]:
            families = ", ".join(dict.fromkeys(names[::2]))
            raise UserError(f"--focus takes a family ({families}) or one of its features, not '{unknown[0]}'")
        listed = read_lists([*shipped_lists(), *request.lists] if request.use_shipped else request.lists)
        workers = others(request)
        with _opened(replace(request, required=(), setup=request.setup.emulated()) if workers else request) as tools:
            own = Survey.of(tools, request)
            for address, theirs in workers.items():
                _refuse_another(own, theirs, address, request)
            known = replay(tools, listed, target)
            active = replay(tools.baseline, known.active, target).active if tools.baseline else known.active
            facts: dict[str, Any] = tools.describe(target) | {"compiler_identity": tools.identity, "seed": seed}
            facts |= {"target": target.name, "known_bugs": known.as_json()}
            facts["guide"] = "edges" if request.has_coverage else "differences" if request.aim else "forms"
            executors = [executor.name for executor in tools.executors(target)]
            facts |= {"baseline": tools.baseline.describe(target)["compiler"]} if tools.baseline else {}
        if workers:
            facts["executor"] = "; ".join(sorted({theirs.executor for theirs in workers.values()}))
        elif executors:  # So that each worker need not look for a GPU that is not there.
            request = replace(request, setup=replace(request.setup, executor=executors[0]))
            facts["fallbacks"] = executors[1:]
        profile = reduce(for_both, [theirs.profile for theirs in workers.values()], own.profile)
        return Plan(request, profile, seed, tuple(active), own.identities, facts)

    @property
    def guide(self) -> str:
        """What makes a kernel worth mutating: new `edges` or `forms`, or `differences` from the baseline."""
        return str(self.facts["guide"])

    def triage(self, folder: Path | None = None) -> Triage:
        """Opens a worker's own tools. Workers that are given the same folder share the GPUs."""
        tools = self.request.open(folder)
        return Triage(tools, replace(self.profile, support=Trusting(tools, self.profile)), list(self.known))


def _refuse_another(own: Survey, theirs: Survey, address: str, request: Request) -> None:
    worker = f"the worker {address} on {theirs.host}"
    if theirs.version != own.version:
        raise UserError(f"{worker} has Warpsmith {theirs.version}, and this machine has {own.version}")
    for name, mine, other in zip(
        (request.setup.compiler, request.baseline), own.identities, theirs.identities, strict=False
    ):
        if mine != other:
            raise UserError(f"{worker} has another build of {name} ({other}) than this machine ({mine})")
