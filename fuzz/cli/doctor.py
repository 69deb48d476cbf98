"""`warpsmith doctor`."""

from __future__ import annotations

import json
import platform
from contextlib import closing
from importlib.metadata import PackageNotFoundError, version

from fuzz.campaign.profiles import profile_for
from fuzz.cli import options
from fuzz.triage.known import read_list, still_failing
from oracles.cuda.executor import Cuda, NoGpu
from oracles.toolchain import Setup, Toolchain
from warpsmith import __version__
from warpsmith.backends.catalog import installed_compilers
from warpsmith.backends.targets import NVPTX, TARGETS, Target, spell_version
from warpsmith.errors import UserError
from warpsmith.flags import Flags

_PACKAGES = ("llvmlite", "numpy", "hypothesis", "pytest", "pytest-xdist")


@options.taking(setup=options.tool_options)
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
    running = ", ".join(
        f"{name} on {tools.vulkan.description}" if name == "vulkan" else name
        for name, lack in oracles.items()
        if not lack
    )
    return "; ".join([running or "nothing", *(f"not {name}: {lack}" for name, lack in oracles.items() if lack)])


def _would_test(tools: Toolchain) -> dict[str, str]:
    listed = read_list()
    try:
        with closing(Cuda(tools.ptxas)) as cuda:
            gpu = cuda.description
    except NoGpu as missing:
        gpu = f"none: {missing}"
    return {
        "identity": tools.identity,
        "gpu": gpu,
        **(_for_nvptx(tools) if tools.has_backend(NVPTX) else {}),
        **{target.name: _oracles(tools, target) for target in TARGETS.values()},
        "known bugs": f"this compiler has {len(still_failing(tools, listed))} of the {len(listed)} listed",
    }


def _for_nvptx(tools: Toolchain) -> dict[str, str]:
    profile = profile_for(tools, Flags())
    return {
        "architectures": ", ".join(profile.architectures),
        "newest PTX": spell_version(tools.ptx_versions[-1]),
        "pipelines": ", ".join(profile.pipelines) or "none: there is no opt",
    }
