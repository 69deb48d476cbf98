"""Writes a finding's folder: all that a maintainer needs, none of which needs Warpsmith. It files nothing."""

from __future__ import annotations

import json
import pprint
import re
from dataclasses import asdict, dataclass, replace
from importlib import resources
from pathlib import Path
from string import Template

from fuzz.triage.explain import evidence
from fuzz.triage.passes import Blame, blame_pass
from fuzz.triage.reproduction import CHANGED_IR, Reproduction
from fuzz.triage.witnesses import NOT_RUN, Witnesses, hear
from oracles.bindings import is_forbidden
from oracles.buffers import as_hex
from oracles.building import backend_task, task_for
from oracles.judge import job_for, judge
from oracles.ptx.emulator import parsed
from oracles.reference import Stop, interpret
from oracles.refinement import stage_of
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith import __version__
from warpsmith.backends.targets import NVPTX, TARGETS, spell_version
from warpsmith.case import Case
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
_COMMON_PTX = (7, 5)  # Every supported release has it.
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
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "original.ll").write_text(original)
    (folder / "repro.ll").write_text(case.text(tools.release))  # At once, in case the rest is cut short.
    codegen = tools.resolve(case.codegen)
    # The newest PTX may be too new for the reader's llc or ptxas.
    portable = replace(
        case, codegen=replace(codegen, ptx=max(_COMMON_PTX, case.target.architectures.get(codegen.arch, _COMMON_PTX)))
    )
    if (
        case.target is NVPTX
        and not case.codegen.ptx
        and result.verdict is not Verdict.HANG
        and tools.accepts(portable.codegen)
    ):
        again = judge(tools, portable)
        if (again.verdict, again.signature) == (result.verdict, result.signature):
            codegen, result = portable.codegen, again
    if result.verdict is Verdict.CRASH and not stage_of(result):
        task = task_for(tools.compiler, case, codegen)._replace(goal="optimize")
        if tools.has_backend(case.target) and (result.optimized or not codegen.passes):
            task = backend_task(tools, replace(case, codegen=codegen), result.optimized)
        named = tools.compiler.run(task._replace(symbolize=True))
        result = replace(result, detail=named.errors if named.status else result.detail)
    blame = blame or blame_pass(tools, case, result)
    finding = _Finding(tools, case, result, codegen, summary or result.signature, blame, hear(tools, case, result))
    files = dict.fromkeys(_OUTPUTS, "") | {
        "repro.ll": finding.lit_test(),
        "lit.cfg.py": _filled("lit.cfg.py", tools=repr(finding.programs)),
        "repro.sh": finding.script(),
        "finding.json": json.dumps(_facts(finding), indent=1) + "\n",
        "issue.md": _issue(finding),
        finding.output[0]: finding.output[1],
        "crash.txt": result.detail if result.verdict in (Verdict.CRASH, Verdict.INVALID_OUTPUT) else "",
        "run_gpu.py": _gpu_runner(finding) if result.verdict is Verdict.WRONG_CODE and finding.has_ptx else "",
    }
    for name, text in files.items():
        if not text:
            (folder / name).unlink(missing_ok=True)  # From an earlier export of another finding.
            continue
        (folder / name).write_text(text)
        if text.startswith("#!"):
            (folder / name).chmod(0o755)


def _filled(name: str, **values: object) -> str:
    return Template(resources.files(__package__).joinpath(f"templates/{name}.in").read_text()).substitute(values)


def _gpu_runner(finding: _Finding) -> str:
    case, result = finding.case, finding.result
    expectation, program = interpret(case, finding.tools.release), parsed(result.ptx)
    entry = program.entry(case.kernel)
    arguments = [
        (data.hex(), buffer.data.tobytes().hex(), (~buffer.unknown).tobytes().hex())
        if buffer
        else (data.ljust(declared.size, b"\0")[: declared.size].hex(), None, None)
        for data, buffer, declared in zip(case.arguments, expectation.buffers, entry.parameters, strict=False)
    ]
    stack = job_for(case, result.ptx, expectation).stack * any(
        form.startswith(("alloca", "call")) for form in program.forms
    )
    return _filled(
        "run_gpu.py", kernel=repr(entry.name), arguments=pprint.pformat(arguments), stack=stack, **asdict(case.launch)
    )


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
    return "\n".join(lines[:_QUOTED_LINES] + ["..."] * (len(lines) > _QUOTED_LINES))


def _is_defined(finding: _Finding) -> bool:
    try:
        interpret(finding.case, finding.tools.release)
    except Stop:
        return False
    return True


def _expected(finding: _Finding) -> str:
    output = finding.case.target.output
    if finding.case.target.is_shader and is_forbidden(finding.case.module):
        return "a diagnostic, since an access in this shader may lead back to more than one binding"
    if finding.breaks_binding_rule:
        return "that each access still leads back to one binding, as DXIL requires"
    if finding.result.verdict is Verdict.INVALID_OUTPUT:
        return f"{output} that {'ptxas' if finding.has_ptx else 'spirv-val'} accepts"
    return f"{output}, or a diagnostic if this is not supported" if finding.needs_backend else "valid IR"


def _how_it_ran(finding: _Finding) -> str:
    device = finding.tools.describe(finding.case.target)["executor"]
    if finding.shows_ir:
        return "No machine code was run: an interpreter of LLVM IR gave both results."
    if finding.witnesses.gpu != NOT_RUN:
        return f"On hardware ({device}): {finding.witnesses.gpu}."
    return f"Not run on hardware: {'a PTX emulator' if finding.has_ptx else device} gave this result."


def _issue(finding: _Finding) -> str:
    case, result, tools, witnesses = finding.case, finding.result, finding.tools, finding.witnesses
    headlines = {Verdict.CRASH: "Crash", Verdict.HANG: "Hang", Verdict.INVALID_OUTPUT: f"Invalid {case.target.output}"}
    title = re.sub(r"([\\`*_<>\[\]])", r"\\\1", finding.summary)
    parts = [
        f"# [{case.target.title}] {headlines.get(result.verdict, 'Miscompile')}: {title}",
        fenced(case.ir(tools.release), "llvm"),
        fenced(" | ".join(filter(None, (finding.command(), finding.validator))), "sh"),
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
    if result.verdict is Verdict.WRONG_CODE or finding.breaks_binding_rule:
        name, text = finding.output
        code = text[max(text.find("define "), 0) :] if finding.shows_ir else text[max(text.find("= OpFunction"), 0) :]
        parts.append(fenced(_excerpt(code), name.partition(".")[2].replace("ll", "llvm")))
    versions = tools.describe(case.target)
    notes = [
        f"LLVM {tools.compiler.version}"
        + ", as built into llvmlite, with assertions" * (tools.compiler.name == "llvmlite")
        + "".join(f"; {name} {versions[name]}" for name in ("ptxas", "spirv-val") if name in result.oracles)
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
