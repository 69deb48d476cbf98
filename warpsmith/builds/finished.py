"""The builds in the cache. Each is a folder that gets its name in one step, when it is whole."""

from __future__ import annotations

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from warpsmith.cache import cache_folder, locked
from warpsmith.errors import UserError

PREFIX = "build:"
RECORD = "warpsmith-build.json"


@dataclass(frozen=True)
class Build:
    folder: Path  # With bin/llc, bin/opt, lib/libLLVM.so, and under llvm/ the sources as they were compiled.
    target: str
    backend: str
    version: str
    tools: str  # The folder of llvm-cov and llvm-profdata.
    has_coverage: bool
    digest: str  # Of all that went into it.

    @staticmethod
    def at(folder: Path) -> Build | None:
        record = folder / RECORD
        return Build(folder, **json.loads(record.read_text())) if record.is_file() else None

    @property
    def name(self) -> str:
        return PREFIX + self.folder.name


def is_of_a_release(name: str) -> bool:
    """Only a build of a release's own source, as it was fetched, has such a name."""
    return re.fullmatch(rf"{PREFIX}[a-z]+-\d+(-coverage)?(-unchecked)?", name) is not None


def folder_for(name: str) -> Path:
    if not re.fullmatch(r"\w[\w-]{0,99}", bare := name.removeprefix(PREFIX), re.ASCII):
        raise UserError(f"'{bare}' cannot name a build; use letters, digits, - and _")
    return cache_folder() / "builds" / bare


def finished_builds() -> list[Build]:
    folders = sorted((cache_folder() / "builds").glob("*"))
    return [build for folder in folders if not folder.suffix and (build := Build.at(folder))]


def build_named(name: str) -> Build:
    if build := Build.at(folder_for(name)):
        return build
    names = ", ".join(one.name for one in finished_builds()) or "none"
    raise UserError(f"there is no {name}; `warpsmith toolchains build` makes one, and those here are: {names}")


def discard(folder: Path) -> None:
    """It first loses its name, so that half of a build is never used."""
    doomed = folder.with_suffix(".old")
    shutil.rmtree(doomed, ignore_errors=True)
    if folder.exists():
        shutil.rmtree(folder.rename(doomed))


def remove(name: str) -> None:
    with locked(folder := build_named(name).folder):
        discard(folder)
