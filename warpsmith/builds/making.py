"""Makes a build: copies its sources to a workshop, has Ninja bring that up to date, and puts the result in the cache.

Builds of one kind share a workshop, so that a patched backend costs only the files that the patch changes.
"""

from __future__ import annotations

import hashlib
import json
import shutil
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath

import ninja

from warpsmith import __version__
from warpsmith.backends.process import Child, python_child
from warpsmith.backends.targets import TARGETS, Target
from warpsmith.builds.finished import PREFIX, RECORD, Build, discard, folder_for, is_of_a_release
from warpsmith.builds.package import Package, find_package
from warpsmith.builds.patterns import GENERATED
from warpsmith.builds.rules import Design, build_files
from warpsmith.builds.sources import TOOLS, Tree, tree_of
from warpsmith.cache import cache_folder, locked
from warpsmith.errors import UserError

_BUILD_SECONDS = 12 * 3600


def target_built_as(name: str) -> Target:
    """Takes our name for it, or LLVM's."""
    for target in TARGETS.values():
        if name.lower() in (target.name, target.backend.lower()):
            return target
    raise UserError(f"there is no backend '{name}' to build; the targets are: {', '.join(TARGETS)}")


@dataclass(frozen=True)
class Order:
    target: Target
    design: Design
    package: Package
    tree: Tree
    name: str

    @staticmethod
    def place(target: Target, design: Design, source: Path | None, release: int | None, default: int) -> Order:
        """Checks the tree and the packages. With no `source`, it fetches that of the release."""
        tree = Tree.at(source) if source else None
        if tree and release not in (None, tree.version[0]):
            raise UserError(f"--source {source} is LLVM {tree.version[0]}, not {release}; leave out --release")
        package = find_package(tree.version[0] if tree else release or default, design.has_coverage)
        tree = tree or tree_of(package)
        tree.check_fits(package)
        for part in (f"{design.folder}/CMakeLists.txt", *TOOLS, *design.checkers, *design.also):
            if not tree.path(part).exists():
                raise UserError(f"the source in {tree.llvm} has no {part.removeprefix('llvm/')}")
        own = [hashlib.sha256(repr((tree.llvm, design.also)).encode()).hexdigest()[:6]] if source or design.also else []
        return Order(target, design, package, tree, "-".join([_kind(target, design, package), *own]))

    def sources(self) -> dict[str, bytes]:
        """A file that is built alone comes with the headers beside it."""
        found: dict[str, bytes] = {}
        for part in (self.design.folder, *TOOLS, *self.design.checkers, *self.design.also):
            if self.tree.path(part).is_dir():
                found |= self.tree.files(part)
            else:
                found |= self.tree.files(str(PurePosixPath(part).parent), "*.h")
                found[part] = self.tree.path(part).read_bytes()
        return found


def _kind(target: Target, design: Design, package: Package) -> str:
    traits = {"coverage": design.has_coverage, "unchecked": not design.has_assertions}
    return "-".join([target.name, str(package.release), *(name for name, has in traits.items() if has)])


def make(order: Order, jobs: int, name: str = "", sources: Mapping[str, bytes] | None = None) -> Build:
    """Does nothing if the build of that name is of these sources. Progress goes to standard error."""
    if name and is_of_a_release(PREFIX + name.removeprefix(PREFIX)):
        raise UserError(f"--name {name} is kept for a release's own source; choose another, or leave it out")
    design, package, folder = order.design, order.package, folder_for(name or order.name)
    sources = sources or order.sources()
    files = {**sources, **build_files(design, package, sources)}
    digests = {path: hashlib.sha256(text).hexdigest() for path, text in files.items()}
    digest = hashlib.sha256(json.dumps([__version__, package.version, digests], sort_keys=True).encode()).hexdigest()
    build = Build(
        folder, order.target.name, design.backend, package.version, package.tool(""), design.has_coverage, digest
    )
    workshop = cache_folder() / "workshops" / _kind(order.target, design, package)
    with locked(workshop), locked(folder):
        if Build.at(folder) != build:
            print(f"warpsmith: building {build.name}", file=sys.stderr, flush=True)
            _update(workshop, files)
            _run_ninja(workshop, design, jobs)
            _deliver(workshop, build, design, sources)
    return build


def _update(workshop: Path, files: Mapping[str, bytes]) -> None:
    """A file that is the same keeps its time, which is how Ninja knows."""
    for path in workshop.glob("llvm/**/*"):
        if path.is_file() and str(path.relative_to(workshop)) not in files:
            path.unlink()
    for name, text in files.items():
        if not (path := workshop / name).exists() or path.read_bytes() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text)


def _run_ninja(workshop: Path, design: Design, jobs: int) -> None:
    command = [str(Path(ninja.BIN_DIR) / "ninja"), f"-j{jobs}", *design.outputs]
    _, environment = python_child("", PYTHON=sys.executable, NINJA_STATUS="[%f/%t, %es] ")
    child = Child(command, environment, log=sys.stderr, memory=None, folder=workshop)
    try:
        ended = child.end(child.wait(_BUILD_SECONDS))
    finally:
        child.close()
    if ended.status != 0:
        raise UserError(f"the {design.backend} backend does not build; the compiler's errors are above")


def _deliver(workshop: Path, build: Build, design: Design, sources: Mapping[str, bytes]) -> None:
    staging = build.folder.with_suffix(".partial")
    shutil.rmtree(staging, ignore_errors=True)
    measured = [str(path.relative_to(workshop)) for path in workshop.glob(f"gen/*{GENERATED}")]
    measured += filter(design.compiles, sources)
    for name in (*design.outputs, *(measured if design.has_coverage else ())):
        (staging / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(workshop / name, staging / name)
    (staging / RECORD).write_text(json.dumps({key: one for key, one in asdict(build).items() if key != "folder"}))
    discard(build.folder)
    staging.rename(build.folder)
