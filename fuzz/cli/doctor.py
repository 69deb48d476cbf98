"""`warpsmith doctor`."""

from __future__ import annotations

import json
import platform
from importlib.metadata import PackageNotFoundError, version

from fuzz.campaign.profiles import profile_for
from fuzz.cli import options
from fuzz.options import TOOLS
from fuzz.triage.known import read_list
from fuzz.triage.replay import still_failing
from oracles.targets import pipeline_for
from oracles.toolchain import Setup, Toolchain
from warpsmith import __version__
from warpsmith.backends.catalog import installed_compilers
from warpsmith.backends.targets import DEFAULT_TARGET, TARGETS, Target, spell_version
from warpsmith.errors import UserError
from warpsmith.flags import Flags

_PACKAGES = ("llvmlite", "numpy", "hypothesis", "pytest", "pytest-xdist")


@options.taking(setup=TOOLS)
def doctor(
    *,
    setup: Setup,
    as_json: options.Json = False,
) -> None:
    """Say what is installed, and what a run would test."""
    report = {
        "warpsmith": __version__,
        "python": platform.python_version(),
        "packages": ", ".join(f"{name} {_installed(name)}" for name in _PACKAGES),
        "compilers": ", ".join(installed_compilers()),
    }
    try:
        with Toolchain(setup) as tools:
            report |= tools.describe() | _would_test(tools)
    except UserError as error:
        report["problem"] = str(error)
    if as_json:
        print(json.dumps(report))
    else:
        print("\n".join(f"{name + ':':15}{value}" for name, value in report.items()))
    if "problem" in report:
        raise UserError(report["problem"])


def _installed(name: str) -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        return "missing"


def _oracles(tools: Toolchain, target: Target) -> str:
    """Those that would run, and for each of the others what it lacks."""
    oracles = tools.oracles(target)
    described = {one.name: f"{one.name} on {one.device}" for one in tools.executors(target) if one.device}
    running = ", ".join(described.get(name, name) for name, lack in oracles.items() if not lack)
    return "; ".join([running or "nothing", *(f"not {name}: {lack}" for name, lack in oracles.items() if lack)])


def _hardware(tools: Toolchain) -> str:
    """Whatever --executor says."""
    kinds = [kind for kind in pipeline_for(DEFAULT_TARGET).executors if kind.is_hardware]
    found = [tools.roster.open(kind).description for kind in kinds if not tools.roster.lack(kind)]
    return "; ".join(found) or f"none: {'; '.join(map(tools.roster.lack, kinds))}"


def _would_test(tools: Toolchain) -> dict[str, str]:
    listed = read_list()
    return {
        "identity": tools.identity,
        "gpu": _hardware(tools),
        **(_for_default_target(tools) if tools.has_backend(DEFAULT_TARGET) else {}),
        **{target.name: _oracles(tools, target) for target in TARGETS.values()},
        "known bugs": f"this compiler has {len(still_failing(tools, listed))} of the {len(listed)} listed",
    }


def _for_default_target(tools: Toolchain) -> dict[str, str]:
    profile = profile_for(tools, Flags())
    return {
        "architectures": ", ".join(profile.architectures),
        f"newest {profile.target.output}": spell_version(profile.ptx_versions[-1]),
        "pipelines": ", ".join(profile.pipelines) or "none: there is no opt",
    }
