"""Writes a finding's folder: all that a maintainer needs, none of which needs Warpsmith. It files nothing."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass, replace
from importlib import resources
from pathlib import Path
from string import Template

from fuzz.triage.explain import evidence
from fuzz.triage.folders import read_facts
from fuzz.triage.passes import Blame, blame_pass
from fuzz.triage.reproduction import CHANGED_IR, Reproduction
from fuzz.triage.witnesses import NOT_RUN, Witnesses, hear
from oracles.bindings import is_forbidden
from oracles.buffers import as_hex
from oracles.building import backend_task, task_for
from oracles.judge import judge
from oracles.reference import Stop, interpret
from oracles.targets import pipeline_for
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith import __version__
from warpsmith.backends.diagnostics import abridged
from warpsmith.backends.targets import TARGETS, spell_version, target_named
from warpsmith.case import Case
from warpsmith.errors import UserError
from warpsmith.files import write_whole
from warpsmith.flags import spell_argument

FORMAT = 1
_OUTPUTS = (CHANGED_IR, *(f"repro.{target.suffix}" for target in TARGETS.values()))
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
_QUOTED_LINES = 40


@dataclass(frozen=True)
class _Finding(Reproduction):
    summary: str
    blame: Blame
    witnesses: Witnesses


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
    finding = _Finding(tools, case, result, codegen, summary or result.signature, blame, hear(tools, case, result))
    files = dict.fromkeys(_OUTPUTS, "") | {
        "repro.ll": finding.lit_test(),
        "lit.cfg.py": _lit_configuration(finding.programs),
        "repro.sh": finding.script(),
        "finding.json": json.dumps(_facts(finding), indent=1) + "\n",
        "issue.md": _issue(finding),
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
        return [CHANGED_IR, f"repro.{target_named(facts['target']).suffix}", "crash.txt", "run_gpu.py"]
    except (UserError, KeyError):
        return []


def _lit_configuration(programs: dict[str, str]) -> str:
    template = resources.files(__package__).joinpath("templates/lit.cfg.py.in").read_text()
    return Template(template).substitute(tools=repr(programs))


def _facts(finding: _Finding) -> dict[str, object]:
    case, result, codegen, tools = finding.case, finding.result, finding.codegen, finding.tools
    return {
        "format": FORMAT,
        "verdict": result.verdict,
        "signature": finding.summary,
        "instructions": case.size,
        "pass": finding.blame.name,
        "pass_evidence": finding.blame.how,
        "blame": finding.witnesses.blame,
        "hardware": finding.witnesses.gpu != NOT_RUN,
        "witnesses": asdict(finding.witnesses),
        "versions": tools.describe(case.target) | {"compiler_identity": tools.identity, "warpsmith": __version__},
        "flags": asdict(codegen)
        | {"ptx": codegen.ptx and spell_version(codegen.ptx), "llc_args": tools.setup.llc_args},
        "launch": asdict(case.launch) | {"kernel": case.kernel, "arguments": list(map(spell_argument, case.arguments))},
        "target": case.target.name,
        "oracles": result.oracles,
        "device": result.device or None,
        "evidence": "\n".join(evidence(result, case.parameters)),
        "command": finding.command(),
        "expected": as_hex(result.expected),
        "actual": as_hex(result.actual),
    }


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text.strip()}\n{fence}"


def _excerpt(text: str) -> str:
    lines = [line for line in text.splitlines() if line.strip() and not line.lstrip().startswith("//")]
    return "\n".join([*lines[:_QUOTED_LINES], "..."] if len(lines) > _QUOTED_LINES else lines)


def _is_defined(finding: _Finding) -> bool:
    try:
        interpret(finding.case, finding.tools.release)
    except Stop:
        return False
    return True


def _expected(finding: _Finding) -> str:
    output = finding.case.target.output
    if is_forbidden(finding.case.module):
        return "a diagnostic, since an access in this shader may lead back to more than one binding"
    if finding.result.verdict is Verdict.INVALID_OUTPUT and (symptom := finding.result.symptom):
        validators = (one for one in finding.validators if one.name == symptom.oracle)
        return next((one.expectation(finding.case) for one in validators), f"{output} that {symptom.oracle} accepts")
    return f"{output}, or a diagnostic if this is not supported" if finding.needs_backend else "valid IR"


def _how_it_ran(finding: _Finding) -> str:
    if finding.shows_ir:
        return "No machine code was run: an interpreter of LLVM IR gave both results."
    ran = [one for one in finding.tools.executors(finding.case.target) if one.name in finding.witnesses.executors]
    if hardware := next((one for one in ran if one.is_hardware), None):
        return f"On hardware ({hardware.description}): {finding.witnesses.gpu}."
    names = ", ".join(one.description for one in ran) or finding.result.executor
    return f"Not run on hardware: the {finding.case.target.output} was run on {names}."


def _issue(finding: _Finding) -> str:
    case, result, tools, witnesses = finding.case, finding.result, finding.tools, finding.witnesses
    headlines = {Verdict.CRASH: "Crash", Verdict.HANG: "Hang", Verdict.INVALID_OUTPUT: f"Invalid {case.target.output}"}
    title = re.sub(r"([\\`*_<>\[\]])", r"\\\1", finding.summary)
    parts = [
        f"# [{case.target.title}] {headlines.get(result.verdict, 'Miscompile')}: {title}",
        fenced(case.ir(tools.release), "llvm"),
        fenced(" | ".join([finding.command(), *(check.pipe for check in finding.checks if check.pipe)]), "sh"),
    ]
    if result.verdict is Verdict.WRONG_CODE:
        pairs = zip(case.parameters, case.arguments, strict=True)
        inputs = [f"%{one.name}: {data.hex(' ') or 'no bytes'}" for one, data in pairs]
        launch = f"With a grid of {case.launch.grid} and a block of {case.launch.block},"
        launch += " and these bytes as arguments (for a pointer or a binding, its buffer):"
        parts += [launch, fenced("\n".join(inputs) or "none"), "the result is wrong:"]
        parts.append(fenced("\n".join(evidence(result, case.parameters))))
    else:
        parts += [f"Expected: {_expected(finding)}. Actual:", fenced(_excerpt(result.detail) or result.signature)]
    if result.verdict is Verdict.WRONG_CODE or finding.is_rejected_ir:
        name, text = finding.output
        code = text[max(text.find("define " if finding.shows_ir else finding.language.code_start), 0) :]
        parts.append(fenced(_excerpt(code), name.partition(".")[2].replace("ll", "llvm")))
    versions = tools.describe(case.target)
    notes = [
        f"LLVM {tools.compiler.version}"
        + (", as built into llvmlite, with assertions" if tools.compiler.name == "llvmlite" else "")
        + "".join(f"; {name} {versions[name]}" for name in result.oracles if name in versions)
        + ".",
        f"Pass: `{finding.blame.name}` ({finding.blame.how})." if finding.blame.name else f"Pass: {finding.blame.how}.",
        "By level: " + ", ".join(f"`{level}` {verdict}" for level, verdict in witnesses.levels.items()) + "."
        if tools.has_backend(case.target)
        else f"This LLVM has no {case.target.title} backend, so only the passes ran.",
        f"Blame: {witnesses.blame}, because {witnesses.why}.",
        "The kernel has no undefined behaviour on the inputs in `repro.ll`."
        if _is_defined(finding)
        else "The kernel is valid IR, but was not shown to be free of undefined behaviour.",
    ]
    if result.verdict is Verdict.WRONG_CODE:
        notes += [f"LLVM's host JIT: {witnesses.host_jit}.", _how_it_ran(finding)]
    notes.append("Found or reduced by the Warpsmith fuzzer. No other LLVM version was tested for this report.")
    return "\n\n".join([*parts, "\n".join(f"- {note}" for note in notes)]) + "\n"
