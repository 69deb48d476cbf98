"""Compiles cases with a build that counts, and has llvm-cov say what ran."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from fuzz.coverage.records import FileCoverage, Part, read_lcov
from oracles.building import compile_case
from oracles.toolchain import Setup, Toolchain
from warpsmith.backends.catalog import own_build
from warpsmith.backends.process import Child, run_tool
from warpsmith.backends.targets import Target
from warpsmith.builds.patterns import GENERATED, patterns_in
from warpsmith.case import Case
from warpsmith.errors import UserError

_PROFILE = "LLVM_PROFILE_FILE"
_TOOL_SECONDS = 600


class NoCoverage(UserError):
    def __init__(self, compiler: str, target: Target) -> None:
        super().__init__(
            f"{compiler} does not count what it runs; `warpsmith toolchains build {target.name} --coverage` makes a "
            "build that does, and so does CMake with -DLLVM_BUILD_INSTRUMENTED_COVERAGE=ON"
        )


@contextmanager
def _profiling(pattern: str) -> Iterator[None]:
    before = os.environ.get(_PROFILE)
    os.environ[_PROFILE] = pattern
    try:
        yield
    finally:
        del os.environ[_PROFILE]
        os.environ.update({} if before is None else {_PROFILE: before})


class Meter:
    """Its counts add up over all that it has compiled."""

    def __init__(self, setup: Setup, target: Target) -> None:
        self._setup, self._target, self._build = setup.emulated(), target, own_build(setup.compiler)
        if self._build and not self._build.has_coverage:
            raise NoCoverage(setup.compiler, target)
        self._scratch = tempfile.TemporaryDirectory(prefix="warpsmith-")
        self._folder, self._objects, self._release = Path(self._scratch.name), list[Path](), 0
        self.compiled = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def compile(self, cases: Iterable[Case]) -> None:
        """Our builds write each count as they make it. Any other merges its counts into a file when it exits."""
        with _profiling(f"{self._folder}/{'%p%c' if self._build else '%m'}.profraw"), Toolchain(self._setup) as tools:
            self._objects, self._release = tools.compiler.files(), tools.release
            if not any(self._folder.iterdir()):
                raise NoCoverage(self._setup.compiler, self._target)
            if not tools.has_backend(self._target):
                raise UserError(f"{self._setup.compiler} has no {self._target.title} backend; choose one with --target")
            for case in cases:
                with suppress(UserError):  # It is not valid, or has options that this build lacks.
                    compile_case(tools, case)
                    self.compiled += 1

    def _tool(self, name: str) -> str:
        names = [f"{self._build.tools}/{name}"] if self._build else [name, f"{name}-{self._release}"]
        if not (path := next(filter(None, map(shutil.which, names)), None)):
            raise UserError(f"coverage needs {name} on PATH, from the clang that built {self._setup.compiler}")
        return path

    def _run(self, name: str, *arguments: str | Path) -> str:
        """What it prints can be far more than a compiler may."""
        with (log := self._folder / "log").open("w") as file:
            child = Child([self._tool(name), *map(str, arguments)], log=file, memory=None)
            try:
                ended = child.end(child.wait(_TOOL_SECONDS))
            finally:
                child.close()
        if ended.status != 0:
            raise UserError(f"{name} fails: {log.read_text()[-300:].strip()}")
        return log.read_text()

    def files(self, others: Sequence[str] = ()) -> list[FileCoverage]:
        """All that one of our builds measures. Of another, the backend and the files whose paths end in `others`."""
        profile, (first, *more) = self._folder / "merged.profdata", self._objects
        self._run("llvm-profdata", "merge", "-sparse", *self._folder.glob("*.profraw"), "-o", profile)
        options = [f"-compilation-dir={self._build.folder}"] if self._build else [f"-object={one}" for one in more]
        files = read_lcov(self._run("llvm-cov", "export", "-format=lcov", f"-instr-profile={profile}", first, *options))
        if self._build:
            root = self._build.folder
            tables = [one for one in files if one.path.name.endswith(GENERATED)]
            files = [one for one in files if one.path.is_relative_to(root / "llvm")]
            files += [file for table in tables for file in _with_patterns(table, root)]
        else:
            own = f"/lib/Target/{self._target.backend}/"
            files = [
                one
                for one in files
                if one.path.suffix != ".inc" and (own in str(one.path) or str(one.path).endswith(tuple(others)))
            ]
        names = [part.name for file in files for part in file.functions]
        plain = dict(
            zip(names, run_tool([self._tool("llvm-cxxfilt"), "-p"], "\n".join(names)).output.split("\n"), strict=False)
        )
        for file in files:
            file.functions = [part._replace(name=plain[part.name].removeprefix("llvm::")) for part in file.functions]
        return sorted(files, key=lambda one: one.path)


def _with_patterns(table: FileCoverage, root: Path) -> Iterator[FileCoverage]:
    by_file: dict[str, list[Part]] = defaultdict(list)
    for line, pattern in patterns_in(table.path).items():
        by_file[pattern.file].append(Part(pattern.line, pattern.text, table.lines[line]))
    return (FileCoverage(root / name, patterns=sorted(parts)) for name, parts in by_file.items())
