"""A unified diff against llvm-project, or against its llvm."""

from __future__ import annotations

import difflib
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

from warpsmith.backends.process import Exit, run_tool
from warpsmith.backends.targets import DEFAULT_TARGET, TARGETS, Target
from warpsmith.builds.sources import Tree
from warpsmith.errors import UserError

Sources = Mapping[str, bytes]  # By their names from the root of llvm-project.
Lines = dict[str, dict[int, str]]  # Likewise, and then by their numbers after the patch.
_CODE = re.compile(r"((?:.*?/)?llvm/|(?:[abciw]/)?)((?:lib|include)/.*)")
_BACKENDS = "llvm/lib/Target"


def _git(folder: Path, *arguments: str, text: str = "") -> Exit:
    if not shutil.which("git"):
        raise UserError("testing a patch needs git on PATH")
    return run_tool(["git", "-C", str(folder), *arguments], text)


def uncommitted(tree: Tree) -> str:
    """The diff of a checkout against its HEAD."""
    form = ("--no-color", "--no-ext-diff", "--no-renames", "--relative", "--src-prefix=a/", "--dst-prefix=b/")
    if (new := _git(tree.llvm, "ls-files", "--others", "--exclude-standard", "lib/*.cpp", "lib/*.h")).status != 0:
        raise UserError(f"{tree.llvm} is no git checkout; name the patch's diff")
    if new.output:
        raise UserError(f"git does not know {new.output.split()[0]}; run `git add -N` on it, so that the diff has it")
    if not (diff := _git(tree.llvm, "diff", *form, "HEAD", "--", "lib", "include").output):
        raise UserError(
            f"{tree.llvm} has no uncommitted change in lib; for a commit, use `git show | warpsmith patch -`"
        )
    return diff


def _paths(file: PatchedFile) -> list[re.Match[str]]:
    """Before and after, where that is a file of LLVM's own code."""
    paths = (file.source_file, file.target_file)
    return [match for path in paths if ".." not in path.split("/") and (match := _CODE.fullmatch(path))]


def _name(file: PatchedFile) -> str:
    return f"llvm/{_paths(file)[-1][2]}"


def _backend(name: str) -> str:
    parts = PurePosixPath(name).parts
    return parts[3] if name.startswith(f"{_BACKENDS}/") and len(parts) > 4 else ""


def _changed(file: PatchedFile) -> Iterator[tuple[int, str]]:
    """Where lines were only removed, the one after them stands in."""
    for hunk in file:
        follows_removal = False
        for line in hunk:
            if line.target_line_no and (line.is_added or follows_removal):
                yield line.target_line_no, line.value.rstrip()
            follows_removal = line.is_removed


@dataclass(frozen=True)
class Diff:
    files: tuple[PatchedFile, ...]  # Without tests, documents and other projects.

    @staticmethod
    def read(text: str) -> Diff:
        try:
            files = PatchSet(text.removesuffix("\n") + "\n")
        except UnidiffParseError as error:
            raise UserError(f"it is not a whole unified diff: {str(error).strip()}") from None
        if not files:
            raise UserError("it is not a unified diff; make one with `git diff --no-color` or `git show`")
        if not (code := tuple(filter(_paths, files))):
            raise UserError("it changes nothing in llvm/lib or llvm/include")
        return Diff(code)

    @staticmethod
    def between(before: Sources, after: Sources) -> Diff:
        def lines(sources: Sources, name: str) -> list[str]:
            return [f"{line.decode(errors='replace')}\n" for line in sources.get(name, b"").splitlines()]

        names = (name for name in after if after[name] != before.get(name))
        parts = (difflib.unified_diff(lines(before, name), lines(after, name), name, name) for name in names)
        return Diff(tuple(PatchSet("".join(line for part in parts for line in part))))

    @property
    def lines(self) -> Lines:
        return {_name(file): changed for file in self.files if (changed := dict(_changed(file)))}

    def target(self) -> Target:
        """The one whose backend it changes."""
        backends = {_backend(_name(file)) for file in self.files} - {""}
        targets = [one for one in TARGETS.values() if one.backend in backends]
        if targets[1:]:
            raise UserError(f"it changes {' and '.join(one.backend for one in targets)}; choose one with --target")
        if not targets and all(_backend(_name(file)) for file in self.files):
            raise UserError(f"it changes only {' and '.join(sorted(backends))}, which Warpsmith does not fuzz")
        return targets[0] if targets else DEFAULT_TARGET

    def for_target(self, target: Target) -> Diff:
        if not (files := tuple(one for one in self.files if _backend(_name(one)) in ("", target.backend))):
            raise UserError(f"it changes nothing that {target.backend} is built from")
        return Diff(files)

    def other_parts(self) -> tuple[str, ...]:
        """What must be built besides the backend: a changed file, or the folder of a header or of a new file."""
        parts = set[str]()
        for file in self.files:
            if (name := _name(file)).startswith("llvm/include/"):
                raise UserError(
                    f"the patch changes {name}, which the packaged libraries were compiled with. Build LLVM with "
                    "CMake, with and without the patch, and pass those folders as --compiler and --baseline"
                )
            is_alone = name.endswith(".cpp") and file.is_modified_file and not file.is_rename
            if not _backend(name) and not name.endswith("CMakeLists.txt"):
                parts.add(name if is_alone else str(PurePosixPath(name).parent))
        return tuple(sorted(parts))

    def sides(self, sources: Sources) -> tuple[Sources, Sources]:
        """Without the patch and with it. `sources` may be either."""
        complaints = []
        for direction in ((), ("--reverse",)):
            with tempfile.TemporaryDirectory(prefix="warpsmith-") as scratch:
                other, complaint = self._applied(Path(scratch), sources, direction)
            if not complaint:
                return (other, sources) if direction else (sources, other)
            complaints.append(complaint)
        raise UserError(f"the patch does not apply ({complaints[0]}); pass the tree that it was made in as --source")

    def _applied(self, folder: Path, sources: Sources, direction: tuple[str, ...]) -> tuple[Sources, str]:
        files = [one for one in self.files if _name(one) in sources or not _name(one).endswith("CMakeLists.txt")]
        names = {f"llvm/{match[2]}" for file in files for match in _paths(file)}
        for name in names & set(sources):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(sources[name])
        _git(folder, "init", "-q")  # Or git would take the names from a checkout around it.
        for file in reversed(files) if direction else files:
            options = (f"-p{_paths(file)[-1][1].count('/')}", "--directory=llvm", "--ignore-whitespace", *direction)
            if (ended := _git(folder, "apply", "--whitespace=nowarn", *options, text=str(file))).status != 0:
                return {}, ended.errors.strip().partition("\n")[0].removeprefix("error: ")
        kept = {name: text for name, text in sources.items() if name not in names}
        return kept | {name: (folder / name).read_bytes() for name in names if (folder / name).exists()}, ""
