"""Writes the reports that are ready to file: `python -m fuzz.census.filing`."""

from __future__ import annotations

import shlex
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from fuzz.census.records import REPORTS, Reports
from fuzz.triage.bugs import Bug
from fuzz.triage.export import export
from fuzz.triage.known import SHIPPED, read_lists, shipped_lists
from oracles.judge import judge
from oracles.subject import with_any_arguments
from oracles.toolchain import Setup, Toolchain
from warpsmith.files import read_text, write_whole
from warpsmith.source import saved_subject

FOLDER = SHIPPED.parents[2] / "docs" / "reports"
_LANGUAGES = {".cu": "CUDA", ".hip": "HIP"}


@dataclass(frozen=True)
class Source:
    """A kernel that needs no SDK. Its first line has flags for `warpsmith check`, and its second the fault."""

    path: Path

    @property
    def language(self) -> str:
        return _LANGUAGES[self.path.suffix]

    @property
    def flags(self) -> list[str]:
        return shlex.split(read_text(self.path).splitlines()[0].removeprefix("//"))

    @property
    def clang_flags(self) -> list[str]:
        arch = self.flags[self.flags.index("--arch") + 1]
        return [f"--offload-arch={arch}", "--offload-device-only", "-nogpuinc", "-nogpulib", "-O3", "-S"]


def sources(folder: Path = FOLDER) -> dict[str, Source]:
    """By the name of the bug, which is that of its folder."""
    return {path.parent.name: Source(path) for path in sorted(folder.glob("*/kernel.*")) if path.suffix in _LANGUAGES}


def _write(bug: Bug, source: Source, reports: Reports) -> None:
    text, folder = read_text(bug.repro), source.path.parent
    with Toolchain(Setup(bug.found_on or Setup.compiler).emulated()) as tools, tempfile.TemporaryDirectory() as scratch:
        case = with_any_arguments(saved_subject(text), tools.release)
        if not bug.explains(result := judge(tools, case)):
            raise SystemExit(f"{bug.repro} does not show its bug on {tools.compiler.name}: it is {result.verdict}")
        export(tools, case, result, text, Path(scratch))
        shutil.copy(Path(scratch, "repro.ll"), folder)
        title, body = read_text(Path(scratch, "issue.md")).split("\n", 1)
    kernel = read_text(source.path).split("\n", 1)[1]
    command = shlex.join(["clang", *source.clang_flags, source.path.name])
    parts = [
        title,
        bug.summary,
        f"In {source.language}:",
        f"```cpp\n{kernel}```",
        f"```sh\n{command}\n```",
        f"In IR:\n{body}",
    ]
    notes = []
    if (run := reports.run_of(bug)) and run.fails:
        notes.append(f"In a separate run, `repro.ll` failed on an {run.device} too.")
    if related := reports.upstream[bug.name].related:
        notes.append(f"Related: {', '.join(f'#{number}' for number in related)}.")
    write_whole(folder / "issue.md", "\n\n".join(part.strip() for part in parts + notes) + "\n")


def main() -> None:
    bugs, reports = {bug.name: bug for bug in read_lists(shipped_lists())}, Reports.read(REPORTS)
    for name, source in sources().items():
        _write(bugs[name], source, reports)
        print(f"wrote {name}", flush=True)


if __name__ == "__main__":
    main()
