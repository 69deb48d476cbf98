"""Writes a finding's folder: all that a maintainer needs, none of which needs Warpsmith. It files nothing."""

from __future__ import annotations

import json
from dataclasses import asdict, replace
from importlib import resources
from pathlib import Path
from string import Template

from fuzz.triage.explain import evidence
from fuzz.triage.folders import read_facts
from fuzz.triage.passes import Blame, blame_pass
from fuzz.triage.releases import history
from fuzz.triage.report.analysis import analyse
from fuzz.triage.report.issue import Issue, input_lines, result_lines
from fuzz.triage.reproduction import CHANGED_IR, OPTIMIZED_IR, Reproduction
from fuzz.triage.witnesses import NOT_RUN, Witnesses, hear
from oracles.buffers import as_hex
from oracles.building import backend_task, task_for
from oracles.judge import judge
from oracles.targets import pipeline_for
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith import __version__
from warpsmith.backends.diagnostics import abridged
from warpsmith.backends.targets import TARGETS, spell_version, target_named
from warpsmith.case import Case
from warpsmith.errors import UserError
from warpsmith.files import write_whole
from warpsmith.typed import spell_argument

FORMAT = 1
_OUTPUTS = (CHANGED_IR, OPTIMIZED_IR, *(f"repro.{target.suffix}" for target in TARGETS.values()))
FILES = (
    "repro.ll",
    "original.ll",
    *_OUTPUTS,
    "crash.txt",
    "finding.json",
    "issue.md",
    "repro.sh",
    "run_gpu.py",
    "lit.cfg.py",
)


def export(
    tools: Toolchain,
    case: Case,
    result: Result,
    original: str,
    folder: Path,
    summary: str = "",
    blame: Blame | None = None,
) -> None:
    """Replaces an earlier export in the folder. Any other file there stays."""
    folder.mkdir(parents=True, exist_ok=True)
    earlier = _earlier_files(folder)
    write_whole(folder / "original.ll", original)
    write_whole(folder / "repro.ll", case.text(tools.release))  # At once, in case the rest is cut short.
    tools, codegen = tools.on(result.device), tools.resolve(case.codegen)
    portable = pipeline_for(case.target).language.portable(codegen)
    if portable != codegen and not case.codegen.ptx and result.verdict is not Verdict.HANG and tools.accepts(portable):
        again = judge(tools, replace(case, codegen=portable))
        if again.symptom == result.symptom:
            codegen, result = portable, again
    if result.verdict is Verdict.CRASH and not result.ir_stage:
        task = task_for(tools.compiler, case, codegen)._replace(goal="optimize")
        if tools.has_backend(case.target) and (result.optimized or not codegen.passes):
            task = backend_task(tools, replace(case, codegen=codegen), result.optimized)
        named = tools.compiler.run(task._replace(symbolize=True))
        result = replace(result, detail=abridged(named.errors) if named.status else result.detail)
    blame = blame or blame_pass(tools, case, result)
    finding = Reproduction(tools, case, result, codegen)
    shown = finding.with_one_tool()
    version = codegen.ptx if codegen == portable else case.codegen.ptx  # With none, each release takes its newest.
    releases = history(tools, replace(shown.case, codegen=replace(shown.codegen, ptx=version)), shown.result)
    witnesses = hear(tools, case, result, [one.compiler for one in releases.others if one.verdict is Verdict.OK])
    issue = Issue(shown, blame, witnesses, releases, analyse(shown, blame))
    facts = _facts(finding, summary or result.signature, blame, witnesses) | _explanation(issue)
    files = dict.fromkeys(_OUTPUTS, "") | {
        "repro.ll": finding.lit_test(),
        "lit.cfg.py": _lit_configuration(finding.programs),
        "repro.sh": finding.script(),
        "finding.json": json.dumps(facts, indent=1) + "\n",
        "issue.md": issue.markdown(),
        OPTIMIZED_IR: shown.case.text(tools.release) if shown.source == OPTIMIZED_IR else "",
        shown.output[0]: shown.output[1],
        finding.output[0]: finding.output[1],
        "crash.txt": result.detail if result.verdict in (Verdict.CRASH, Verdict.INVALID_OUTPUT) else "",
        "run_gpu.py": finding.runner,
    }
    for name, text in files.items():
        if text:
            write_whole(folder / name, text, is_program=text.startswith("#!"))
        elif name in earlier:
            (folder / name).unlink(missing_ok=True)


def _earlier_files(folder: Path) -> list[str]:
    """Those that only some findings have, and that the last export into this folder may have written."""
    try:
        facts = read_facts(folder)
        return [CHANGED_IR, OPTIMIZED_IR, f"repro.{target_named(facts['target']).suffix}", "crash.txt", "run_gpu.py"]
    except (UserError, KeyError):
        return []


def _lit_configuration(programs: dict[str, str]) -> str:
    template = resources.files(__package__).joinpath("templates/lit.cfg.py.in").read_text()
    return Template(template).substitute(tools=repr(programs))


def _facts(finding: Reproduction, summary: str, blame: Blame, witnesses: Witnesses) -> dict[str, object]:
    case, result, codegen, tools = finding.case, finding.result, finding.codegen, finding.tools
    return {
        "format": FORMAT,
        "verdict": result.verdict,
        "signature": summary,
        "instructions": case.size,
        "pass": blame.name,
        "pass_evidence": blame.how,
        "blame": witnesses.blame,
        "hardware": witnesses.gpu != NOT_RUN,
        "witnesses": asdict(witnesses),
        "versions": tools.describe(case.target) | {"compiler_identity": tools.identity, "warpsmith": __version__},
        "flags": asdict(codegen)
        | {"ptx": codegen.ptx and spell_version(codegen.ptx), "llc_args": tools.setup.llc_args},
        "launch": asdict(case.launch)
        | {
            "kernel": case.kernel,
            "arguments": list(map(spell_argument, case.arguments)),
            "links": list(map(str, case.links)),
        },
        "target": case.target.name,
        "oracles": result.oracles,
        "device": result.device or None,
        "evidence": "\n".join(evidence(result, case.parameters)),
        "command": finding.command(),
        "expected": as_hex(result.expected),
        "actual": as_hex(result.actual),
    }


def _explanation(issue: Issue) -> dict[str, object]:
    """What `issue.md` says, for programs."""
    analysis, history, shown = issue.analysis, issue.history, issue.shown
    expected, actual = result_lines(analysis.seen) if analysis.seen else ([], [])
    marked = analysis.excerpt.marked if analysis.excerpt else []
    return {
        "title": issue.title,
        "culprit": analysis.culprit.subject if analysis.culprit.is_shown else None,
        "rules": [rule._asdict() for rule in analysis.rules],
        "values": {
            "inputs": input_lines(analysis.seen) if analysis.seen else [],
            "expected": expected,
            "actual": actual,
        },
        "marked": [{"line": row.line, "text": " ".join(row.text.split()), "mark": row.mark} for row in marked],
        "releases": {one.compiler: one.verdict for one in history.others},
        "first_bad": history.first_bad,
        "last_good": history.before.release if history.before and history.before.verdict is Verdict.OK else None,
        "short_command": shown.command(source=shown.source),
    }
