"""LLVM's source: a user's tree, or that of a packaged release, which is fetched into the cache."""

from __future__ import annotations

import posixpath
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from warpsmith.backends.process import run_tool
from warpsmith.builds.package import Package
from warpsmith.cache import cache_folder, locked
from warpsmith.errors import UserError

TOOLS = ("llvm/tools/llc", "llvm/tools/opt")
# The first is outside llvm/, which some trees have alone.
_VERSION_FILES = ("cmake/Modules/LLVMVersion.cmake", "llvm/utils/gn/secondary/llvm/version.gni")
_FETCH_SECONDS = 1800


@dataclass(frozen=True)
class Tree:
    llvm: Path  # The folder that has lib/Target.
    version: tuple[int, int]  # Within these two numbers, LLVM's libraries keep their interface.

    @staticmethod
    def at(path: Path) -> Tree:
        """Takes llvm-project, or its llvm."""
        path = path.expanduser().resolve()
        if not (llvm := next((one for one in (path / "llvm", path) if (one / "lib/Target").is_dir()), None)):
            raise UserError(f"--source {path} is not LLVM's source: it has neither llvm/lib/Target nor lib/Target")
        texts = (file.read_text() for name in _VERSION_FILES if (file := Tree(llvm, (0, 0)).path(name)).is_file())
        if not (numbers := re.search(r"(?is)version_major[ =]+(\d+).*?version_minor[ =]+(\d+)", "".join(texts))):
            raise UserError(f"--source {path} does not say which release it is: it has no {_VERSION_FILES[0]}")
        return Tree(llvm, (int(numbers[1]), int(numbers[2])))

    def path(self, name: str) -> Path:
        """`name` starts at the root of llvm-project."""
        return self.llvm / name.removeprefix("llvm/") if name.startswith("llvm/") else self.llvm.parent / name

    def files(self, folder: str, pattern: str = "**/*") -> dict[str, bytes]:
        """By their names from the root of llvm-project."""
        found = sorted(path for path in self.path(folder).glob(pattern) if path.is_file())
        return {f"llvm/{path.relative_to(self.llvm)}": path.read_bytes() for path in found}

    def check_fits(self, package: Package) -> None:
        own = ".".join(map(str, self.version))
        if not package.version.startswith(f"{own}."):
            raise UserError(
                f"{self.llvm} is LLVM {own}, and the packaged libraries are {package.version}. Check out "
                f"llvmorg-{package.version}, or build this tree with CMake and pass that folder as --compiler"
            )


def part_of_llvm(path: str) -> str:
    """The name from the root of llvm-project, for one from there or from llvm/."""
    name = posixpath.normpath("llvm/" + path.removeprefix("llvm/"))
    if not name.startswith("llvm/lib/"):
        raise UserError(f"only what is in llvm/lib can be built against a package, and {path} is not")
    return name


def tree_of(package: Package) -> Tree:
    """The source that the package was built from."""
    folder = cache_folder() / f"source-{package.version}"
    with locked(folder):
        if not folder.exists():
            print(f"warpsmith: fetching the source of LLVM {package.version} into {folder}", file=sys.stderr)
            staging = folder.with_name(f"{folder.name}.partial")
            shutil.rmtree(staging, ignore_errors=True)
            staging.mkdir()
            with tempfile.TemporaryDirectory(prefix="warpsmith-") as scratch:
                archive = _download(package, Path(scratch))
                parts = [f"*/{name}" for name in ("llvm/lib", *TOOLS, _VERSION_FILES[0])]
                options = ["--strip-components=1", "--wildcards", "--no-wildcards-match-slash"]
                _run("tar", "-xf", str(archive), "-C", str(staging), *options, *parts)
            staging.rename(folder)
    return Tree.at(folder)


def _download(package: Package, scratch: Path) -> Path:
    """apt checks the signatures. It gets lists of its own, so this needs no root and no deb-src line."""
    name = f"llvm-{package.release}-dev"
    origins = re.findall(r"\| (\S+) (\S+)/(\S+) \S+ Packages", _run("apt-cache", "madison", name))
    version = _run("dpkg-query", "-W", "-f", "${source:Package}=${source:Version}", name)
    (scratch / "lists/partial").mkdir(parents=True)
    (scratch / "sources.list").write_text("".join(f"deb-src {' '.join(one)}\n" for one in dict.fromkeys(origins)))
    settings = {"Etc::SourceList": scratch / "sources.list", "Etc::SourceParts": "-", "State::Lists": scratch / "lists"}
    settings |= {"Cache::pkgcache": "", "Cache::srcpkgcache": ""}
    apt = ["env", "-C", str(scratch), "apt-get", "-qq", *(f"-oDir::{key}={value}" for key, value in settings.items())]
    _run(*apt, "update")
    _run(*apt, "source", "--tar-only", version)
    return max(scratch.glob("*.orig.tar.*"), key=lambda path: path.stat().st_size)


def _run(*command: str) -> str:
    remedy = "run `apt update`, or pass a checkout of llvm-project as --source"
    if not shutil.which(command[0]):
        raise UserError(f"fetching LLVM's source needs {command[0]}; pass a checkout of llvm-project as --source")
    if (ended := run_tool(command, seconds=_FETCH_SECONDS)).status != 0:
        cause = ended.errors.strip().rpartition("\n")[2] or "it took too long"
        raise UserError(f"cannot fetch LLVM's source ({cause}); {remedy}")
    return ended.output
