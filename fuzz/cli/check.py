"""`warpsmith check`."""

from __future__ import annotations

import json
import shlex
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any

import typer

from fuzz.cli import options
from fuzz.cli.showing import replay_flags, wrong_values
from fuzz.options import KNOWN, NO_KNOWN, TOOLS
from fuzz.triage.attribution import Hit
from fuzz.triage.explain import evidence, extent
from fuzz.triage.known import read_lists, shipped_lists
from fuzz.triage.sorting import Group, Sorter
from oracles.buffers import as_hex
from oracles.checked import Checked
from oracles.judge import judge
from oracles.reading import subjects_for
from oracles.subject import as_given, judge_subject
from oracles.toolchain import Setup, Toolchain
from oracles.verdict import BAD_USAGE, Result, Verdict, worst
from warpsmith.case import Case
from warpsmith.errors import UserError
from warpsmith.files import read_input
from warpsmith.flags import CASE, Flags
from warpsmith.source import Subject
from warpsmith.typed import spell_argument


@options.taking(setup=TOOLS, flags=CASE, no_known=NO_KNOWN, known=KNOWN)
def check(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Files, or - for standard input.", readable=False)
    ],
    *,
    setup: Setup,
    flags: Flags,
    no_known: bool,
    known: tuple[Path, ...],
    baseline: Annotated[
        str | None, typer.Option(metavar="NAME", help="Another compiler: leave out the failures that it has too.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Judge every kernel in each .ll file."""
    codes, listed = [], read_lists(known if no_known else [*shipped_lists(), *known])
    with Toolchain(setup) as tools:
        checker = _Checker(tools, Sorter(tools, listed), tools.with_compiler(baseline) if baseline else None, as_json)
        for path in files:
            try:
                subjects = subjects_for(tools, read_input(path), flags)
            except UserError as error:
                codes.append(_refuse(path, error))
                continue
            codes += [checker.check(path, subject) for subject in subjects]
        checker.close()
    raise typer.Exit(worst(codes))


def _refuse(path: Path, error: UserError) -> int:
    print(f"warpsmith: {path}: {error}", file=sys.stderr)
    return BAD_USAGE


@dataclass
class _Checker:
    tools: Toolchain
    sorter: Sorter
    baseline: Toolchain | None
    as_json: bool
    left_out: list[str] = field(default_factory=list)

    def check(self, path: Path, subject: Subject) -> int:
        """Prints one kernel's result, and gives its exit code."""
        name = f"{path}: @{subject.name}"
        try:
            case, result = judge_subject(self.tools, subject)
            theirs = self._on_baseline(case, result) if result.verdict.is_finding else None
            if theirs and theirs.is_finding:
                self.left_out.append(f"{name}: {result.verdict} here, and {theirs} there")
                return 0
            group, hits = self.sorter.add(name, case, result) if result.verdict.is_finding else (None, [])
        except UserError as error:
            return _refuse(path, error)
        if self.as_json:
            line = {"file": str(path)} | _facts(self.tools, subject, case, result) | _sorted_as(group, hits)
            print(json.dumps(line | ({"baseline_verdict": theirs} if self.baseline else {})), flush=True)
            return result.verdict.exit_code
        ran = f" ({', '.join(result.oracles)})" if result.oracles else ""
        lines = evidence(result, case.parameters) if result.verdict is not Verdict.OK else []
        lines += wrong_values(subject, case, result, self.tools.release)
        lines += extent(result.checked) if result.checked and result.checked.sets else []
        if result.verdict in (Verdict.WRONG_CODE, Verdict.UNDEFINED) and subject.flags.arguments is None:
            lines.append(f"To replay it: {shlex.join(replay_flags(subject, case, self.tools.release))}")
        if result.verdict is Verdict.OK and subject.complaint:
            lines.append(f"That is without the rest of the file, which does not compile: {subject.complaint}")
        lines += map(self._named, hits)
        if group and hits and not group.hit:
            lines.append(
                "It also has a failure that is not listed, and that stays when those instructions are replaced."
            )
        reason = f": {result.signature}" if result.signature else ""
        print(f"{name}: {result.verdict}{ran}{reason}", *(f"    {line}" for line in lines), sep="\n", flush=True)
        return result.verdict.exit_code

    def _on_baseline(self, case: Case, result: Result) -> Verdict | None:
        if not self.baseline:
            return None
        with suppress(UserError):  # It lacks the case's options or syntax.
            return judge(self.baseline.on(result.device), case).verdict
        return Verdict.UNSUPPORTED

    def close(self) -> None:
        if self.baseline and self.left_out:
            lines = [f"left out, since {self.baseline.compiler.name} fails too: {len(self.left_out)}", *self.left_out]
            print("\n  ".join(lines), file=sys.stderr)
        groups = sorted(self.sorter.groups, key=lambda group: (group.hit is not None, -len(group.members)))
        failures = sum(len(group.members) for group in groups)
        if failures > 1 and not self.as_json:
            print(f"\n{failures} failures, by cause:")
            for group in groups:
                result = group.failing.result
                title = self._named(group.hit) if group.hit else f"Not listed: {result.verdict}: {result.signature}"
                print(f"  {title}", *(f"    {name}" for name in group.members), sep="\n")

    def _named(self, hit: Hit) -> str:
        """A variant's own summary only says how it differs."""
        if hit.doubt:
            return f"Probably the known bug {hit.bug.finding}, but {hit.doubt}."
        main = next((bug for bug in self.sorter.listed if bug.name == hit.bug.finding), hit.bug)
        return f"The known bug {main.name}: {main.summary}"


def _sorted_as(group: Group | None, hits: list[Hit]) -> dict[str, Any]:
    hit = hits[0] if group and group.hit else None
    return {
        "known": hit.bug.finding if hit else False,
        "certainty": hit.certainty if hit else None,
        "group": group.number if group else None,
    }


def _facts(tools: Toolchain, subject: Subject, case: Case, result: Result) -> dict[str, Any]:
    return {
        "kernel": subject.name,
        "verdict": result.verdict,
        "signature": result.signature,
        "expected": as_hex(as_given(subject, result.expected)),
        "actual": as_hex(as_given(subject, result.actual)),
        "grid": case.launch.grid,
        "block": case.launch.block,
        "arguments": list(map(spell_argument, case.arguments)),
        **tools.describe(case.target),
        "ran_on": result.executor or None,
        "oracles": result.oracles,
        "detail": result.detail,
        "arch": case.codegen.arch,
        "grid_shape": case.launch.grid_shape,
        "block_shape": case.launch.block_shape,
        "cluster_shape": case.launch.cluster_shape,
        "shared": case.launch.shared,
        "links": list(map(str, case.links)),
        "replay": replay_flags(subject, case, tools.release),
        "checked": asdict(result.checked or Checked()),
        "file_complaint": subject.complaint or None,
    }
