"""Known-bug lists: bugs that are reported as known, and that the generator mostly steers around."""

from __future__ import annotations

import itertools
import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fuzz.triage.bugs import Bug
from fuzz.triage.grouping import Fingerprint
from fuzz.triage.patterns import Listing
from fuzz.triage.problem import HANG_SECONDS
from oracles.judge import build_all, run_built, verify
from oracles.subject import with_any_arguments
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.backends.targets import DEFAULT_TARGET, Codegen, Target, target_of
from warpsmith.case import Case
from warpsmith.errors import InvalidIR, UserError
from warpsmith.files import read_text, write_whole
from warpsmith.source import subjects_in

SHIPPED = Path(__file__).parents[1] / "known_bugs" / "list.toml"
FORMAT = 1
_REQUIRED = ("name", "summary", "verdict", "message", "pattern")
_OPTIONAL = ("repro", "variant_of", "found_on", "minimized", "avoid", "note")
_PATTERNS = ("pattern", "minimized")
_LACKING = "these tools lack its options"
_TRIPLE = re.compile(r'^target triple = "(.*)"', re.MULTILINE)


def shipped_lists() -> list[Path]:
    return [SHIPPED, *sorted(SHIPPED.parent.glob("*/list.toml"))]


def read_list(path: Path = SHIPPED) -> list[Bug]:
    try:
        data = tomllib.loads(read_text(path))
        if data.get("format") != FORMAT:
            found = f"has format {data['format']!r}" if "format" in data else "has no `format` line"
            raise UserError(f"it {found}, and this release reads `format = {FORMAT}`")
        entries, terms = data.get("bug", []), data.get("terms", {})
        if unknown := set(data) - {"format", "terms", "bug"}:
            raise UserError(f"`{min(unknown)}` is not a key of a list; each entry starts with [[bug]]")
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise UserError("each entry must start with [[bug]]")
        if not isinstance(terms, dict):
            raise UserError("`terms` must be a table")
        return [_entry(entry, number, terms, path.absolute().parent) for number, entry in enumerate(entries, 1)]
    except (UserError, tomllib.TOMLDecodeError) as error:
        raise UserError(f"{path}: {error}") from None


def _entry(entry: dict[str, Any], number: int, terms: dict[str, str], folder: Path) -> Bug:
    def refuse(reason: str) -> UserError:
        return UserError(f"bug {entry.get('name', number)}: {reason}")

    if missing := [key for key in _REQUIRED if key not in entry]:
        raise refuse(f"`{missing[0]}` is missing")
    if unknown := set(entry) - {*_REQUIRED, *_OPTIONAL}:
        raise refuse(f"`{min(unknown)}` is not a key of an entry")
    if not isinstance(entry.get("avoid", True), bool):
        raise refuse("`avoid` must be true or false")
    if wrong := [
        key for key, value in entry.items() if key not in (*_PATTERNS, "avoid") and not isinstance(value, str)
    ]:
        raise refuse(f"`{wrong[0]}` must be a string")
    for key in filter(entry.__contains__, _PATTERNS):
        parts = entry[key]
        if not isinstance(parts, list) or not parts or not all(isinstance(part, str) and part for part in parts):
            raise refuse(f"`{key}` must be a list of one or more regular expressions")
    if entry["verdict"] not in (findings := [verdict.value for verdict in Verdict if verdict.is_finding]):
        raise refuse(f"`verdict` must be one of {', '.join(findings)}")
    try:
        pattern, minimized = (
            tuple(re.sub(r"\{([a-z_]+)\}", lambda match: f"(?:{terms[match[1]]})", part) for part in entry.get(key, ()))
            for key in _PATTERNS
        )
        for part in (entry["message"], *pattern, *minimized):
            re.compile(part)
    except KeyError as error:
        raise refuse(f"[terms] does not define {error}") from None
    except re.error as error:
        raise refuse(f"{error.pattern!r} is not a regular expression: {error}") from None
    name, repro = entry["name"], folder / entry.get("repro", f"{entry['name']}.ll")
    rest: dict[str, Any] = {"minimized": minimized, "is_avoided": entry.get("avoid", True)}
    rest |= {key: entry.get(key, "") for key in ("variant_of", "found_on")}
    return Bug(name, Verdict(entry["verdict"]), entry["message"], pattern, repro, entry["summary"], **rest)


def read_lists(paths: Iterable[Path]) -> list[Bug]:
    """Of two entries with one name, the later counts."""
    return list({bug.name: bug for path in paths for bug in read_list(path)}.values())


@dataclass
class Replay:
    """What the listed bugs do on a compiler. Only the active ones suppress anything."""

    active: list[Bug] = field(default_factory=list)
    fixed: list[str] = field(default_factory=list)
    unconfirmed: dict[str, str] = field(default_factory=dict)  # With what happened instead.

    def as_json(self) -> dict[str, Any]:
        return {"active": [bug.name for bug in self.active], "fixed": self.fixed, "unconfirmed": self.unconfirmed}


def replay(tools: Toolchain, bugs: Sequence[Bug], target: Target = DEFAULT_TARGET) -> Replay:
    """Runs the repros for a target. On the emulator, since every fault on a GPU costs a context."""
    found = _replay(tools, bugs, target)
    present = {bug.finding for bug in found.active}  # In some shape.
    quiet = {bug.name for bug in bugs if bug.name in present or not bug.is_claimed_for(tools.compiler)}
    unconfirmed = {name: reason for name, reason in found.unconfirmed.items() if name not in quiet}
    return Replay(found.active, [name for name in found.fixed if name not in quiet], unconfirmed)


def _replay(tools: Toolchain, bugs: Sequence[Bug], target: Target) -> Replay:
    try:
        return _replay_together(tools, bugs, target)
    except InvalidIR as error:
        if len(bugs) == 1:
            return Replay(unconfirmed={bugs[0].name: f"this compiler does not read its repro: {error}"})
    first, second = _replay(tools, bugs[: len(bugs) // 2], target), _replay(tools, bugs[len(bugs) // 2 :], target)
    return Replay(first.active + second.active, first.fixed + second.fixed, first.unconfirmed | second.unconfirmed)


def _nearest_options(tools: Toolchain, case: Case) -> Codegen | None:
    """The repro's own. For tools that lack them, such as NVVM, the first architecture that they have."""
    others = (replace(case.codegen, arch=arch, ptx=None) for arch in case.target.architectures)
    return next(filter(tools.accepts, itertools.chain([case.codegen], others)), None)


def _replay_together(tools: Toolchain, bugs: Sequence[Bug], target: Target) -> Replay:
    found, cases, moved = Replay(), dict[Bug, Case](), set[Bug]()
    for bug in bugs:
        if bug.needs_gpu and not tools.has_hardware(target):
            continue
        try:
            text = read_text(bug.repro)
            if (triple := _TRIPLE.search(text)) and target_of(triple[1]) is not target:
                continue
            subject = subjects_in(text)[0]
        except UserError as error:
            raise UserError(f"{bug.repro}, the repro of the known bug {bug.name}: {error}") from None
        if subject.case.target is not target:
            continue
        if codegen := _nearest_options(tools, subject.case):
            moved |= {bug} if codegen != subject.case.codegen else set()
            subject = replace(subject, case=replace(subject.case, codegen=codegen))
            if subject.flags.arguments is None:  # They are made up by running the reference, which needs valid IR.
                verify(tools.compiler, subject.case)
            cases[bug] = with_any_arguments(subject, tools.release)
        else:
            found.unconfirmed[bug.name] = _LACKING
    # A repro is small, so one that hangs need not be given the full time.
    results = dict(zip(cases, build_all(tools, list(cases.values()), HANG_SECONDS), strict=True))
    for bug, case in cases.items():
        result = results[bug]
        if result.verdict is Verdict.OK:
            result = run_built(tools if bug.needs_gpu else tools.emulated(), case, result)
        # A variant may borrow its repro, which then only says whether the compiler has the bug.
        has_pattern = bool(bug.variant_of) or Listing(case).matches(bug.pattern)
        if bug in moved and not (bug.explains(result) and has_pattern):
            found.unconfirmed[bug.name] = _LACKING
        elif bug.explains(result) and not has_pattern:
            found.unconfirmed[bug.name] = "its repro does not have its pattern"
        elif bug.explains(result):
            found.active.append(replace(bug, fingerprint=Fingerprint.of(case, result, None)))
        elif result.verdict is Verdict.OK and (not bug.needs_gpu or _ran_on_hardware(tools, target, result)):
            found.fixed.append(bug.name)
        else:
            found.unconfirmed[bug.name] = f"{result.verdict}: {result.signature or 'this GPU cannot run it'}"
    return found


def _ran_on_hardware(tools: Toolchain, target: Target, result: Result) -> bool:
    return any(executor.is_hardware and executor.name == result.executor for executor in tools.executors(target))


def still_failing(tools: Toolchain, bugs: Sequence[Bug], target: Target = DEFAULT_TARGET) -> list[Bug]:
    return replay(tools, bugs, target).active


def _repro_of(bug: Bug) -> str:
    try:
        return read_text(bug.repro)
    except UserError as error:
        raise UserError(f"{bug.repro}: {error}") from None


def add_to_list(path: Path, entries: Sequence[Bug], name: str, summary: str) -> None:
    """Appends a bug with its variants, and copies their repros beside the list. What the list has stays as typed."""
    import tomli_w  # noqa: PLC0415 (fuzzing works without it)

    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise UserError(f"a bug's name is its repro's file name, so it takes letters, digits, . and -, not '{name}'")
    names = [name, *(f"{name}-{serial}" for serial in range(2, len(entries) + 1))]
    listed = {bug.name for bug in read_list(path)} if path.exists() else set()
    if taken := [one for one in names if one in listed or path.with_name(f"{one}.ll").exists()]:
        raise UserError(f"there is already a bug or a file called {taken[0]} at {path}; choose another --name")
    text = read_text(path).rstrip() + "\n" if path.exists() else f"format = {FORMAT}\n"
    repros = list(map(_repro_of, entries))
    path.parent.mkdir(parents=True, exist_ok=True)
    for own, bug, repro in zip(names, entries, repros, strict=True):
        entry = {"name": own, "summary": summary, "verdict": bug.verdict.value, "message": bug.message}
        variant = {"variant_of": name} if own != name else {}
        text += "\n[[bug]]\n" + tomli_w.dumps(entry | variant | {"pattern": bug.pattern})
        write_whole(path.with_name(f"{own}.ll"), repro)
    write_whole(path, text)
