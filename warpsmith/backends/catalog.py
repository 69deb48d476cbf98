"""From the name that `--compiler` is given to a compiler, and the names of those that are installed."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from warpsmith.backends import releases
from warpsmith.backends.built import Built
from warpsmith.backends.compiler import Compiler
from warpsmith.backends.llc import Llc
from warpsmith.backends.warm import Warm
from warpsmith.builds.finished import PREFIX, Build, build_named
from warpsmith.errors import UserError
from warpsmith.ir.dialect import OLDEST

LLVMLITE_RELEASE = 22
_BUILT_IN = ("llvmlite", "triton", "nvvm")


def open_compiler(name: str = "llvmlite", opt: str | None = None, options: Sequence[str] = ()) -> Compiler:
    path = releases.install(releases.release_in(name)) if name.startswith("llvm:") else Path(name).expanduser()
    if (build := own_build(name)) and not opt:
        return Built(name, build, options)
    path = build.folder if build else path
    if name not in _BUILT_IN and path.is_dir():  # A build or an installation.
        found = [*path.glob("bin/llc"), *path.glob("llc"), *sorted(path.glob("lib/libLLVM[.-]*so*"))]
        if not found:
            raise UserError(f"--compiler {name} is a folder with neither bin/llc nor lib/libLLVM.so")
        path = found[0].absolute()
    if name not in _BUILT_IN and not re.search(r"\.so(\.|$)", path.name):
        return Llc(name, opt, options, str(path) if path != Path(name) else name)
    if opt:
        raise UserError(f"--opt needs an llc as the --compiler; {name} runs its own passes")
    return (
        Warm(name, name, options=options) if name in _BUILT_IN else Warm(name, "library", str(path.absolute()), options)
    )


def own_build(name: str) -> Build | None:
    """The build that a name or a folder stands for, if `toolchains build` made it."""
    return build_named(name) if name.startswith(PREFIX) else Build.at(Path(name).expanduser().absolute())


def installed_compilers() -> list[str]:
    """One for each release that is on PATH as `llc-N` or was fetched, oldest first, and then llvmlite."""
    found = {release: f"llvm:{release}" for release in releases.installed()}
    for folder in os.get_exec_path():
        for path in Path(folder).glob("llc-[0-9][0-9]"):
            found[int(path.name[4:])] = path.name
    return [found[release] for release in sorted(found) if release >= OLDEST] + ["llvmlite"]


def release_named(name: str) -> int:
    """Of an installed compiler or the build of a release, without opening it."""
    return int(re.findall(r"\d+", name)[0]) if name != "llvmlite" else LLVMLITE_RELEASE
