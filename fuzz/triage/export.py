"""Writes a finding's folder: all that a maintainer needs, none of which needs Warpsmith. It files nothing."""

from __future__ import annotations

import json
import pprint
import re
import shlex
import shutil
from dataclasses import asdict, dataclass, replace
from importlib import resources
from pathlib import Path
from string import Template

from fuzz.triage.explain import evidence
from fuzz.triage.passes import Blame, blame_pass
from fuzz.triage.witnesses import NOT_RUN, Witnesses, hear
from oracles.buffers import as_hex
from oracles.judge import job_for, judge, task_for
from oracles.ptx.emulator import parsed
from oracles.reference import Stop, interpret
from oracles.toolchain import Toolchain, assembler_arch
from oracles.verdict import Result, Verdict
from warpsmith import __version__
from warpsmith.backends.llc import Llc
from warpsmith.backends.targets import Codegen, spell_version
from warpsmith.case import Case
from warpsmith.flags import spell_argument

FORMAT = 1
FILES = (
    "repro.ll",
    "original.ll",
    "repro.ptx",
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
class _Finding:
    tools: Toolchain
    case: Case
    result: Result
    summary: str
    codegen: Codegen  # With a PTX version.
    blame: Blame
    witnesses: Witnesses

    def command(self, opt: str = "opt", llc: str = "llc", source: str = "repro.ll") -> str:
        """The shell pipeline that prints the PTX."""
        codegen = self.codegen
        machine = [
            f"-mtriple={self.case.module.triple or self.case.target.triple}",
            f"-mcpu={codegen.arch}",
            f"-mattr={codegen.features}",
        ]
        backend = shlex.join([*machine, f"-O{codegen.level}", *self.tools.setup.llc_args])
        if not codegen.passes:
            return f"{llc} < {source} {backend}"
        return f"{opt} < {source} {shlex.join([*machine, f'-passes={codegen.passes}', '-S'])} | {llc} {backend}"

    @property
    def programs(self) -> dict[str, str]:
        """Those that were used, by their short names where PATH has them."""
        compiler = self.tools.compiler
        paths = (
            {"llc": compiler.path, "opt": compiler.opt or "opt"}
            if isinstance(compiler, Llc)
            else {"llc": "llc", "opt": "opt"}
        )
        short = {
            name: Path(path).name if shutil.which(Path(path).name) == path else path for name, path in paths.items()
        }
        return short | {"ptxas": "ptxas" if shutil.which("ptxas") else self.tools.ptxas.path}


def export(tools: Toolchain, case: Case, result: Result, original: str, folder: Path, summary: str = "") -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "original.ll").write_text(original)
    (folder / "repro.ll").write_text(case.text(tools.release))  # At once, in case the rest is cut short.
    codegen = tools.resolve(case.codegen)
    # The newest PTX may be too new for the reader's llc or ptxas.
    portable = replace(
        case, codegen=replace(codegen, ptx=max(_COMMON_PTX, case.target.architectures.get(codegen.arch, _COMMON_PTX)))
    )
    if not case.codegen.ptx and result.verdict is not Verdict.HANG and tools.accepts(portable.codegen):
        again = judge(tools, portable)
        if (again.verdict, again.signature) == (result.verdict, result.signature):
            codegen, result = portable.codegen, again
    if result.verdict is Verdict.CRASH:
        named = tools.compiler.run(task_for(tools.compiler, case, codegen)._replace(symbolize=True))
        result = replace(result, detail=named.errors if named.status else result.detail)
    finding = _Finding(
        tools,
        case,
        result,
        summary or result.signature,
        codegen,
        blame_pass(tools, case, result),
        hear(tools, case, result),
    )
    files = {
        "repro.ll": _lit_test(finding),
        "lit.cfg.py": _filled("lit.cfg.py", tools=repr(finding.programs)),
        "repro.sh": _script(finding),
        "finding.json": json.dumps(_facts(finding), indent=1) + "\n",
        "issue.md": _issue(finding),
        "repro.ptx": result.ptx,
        "crash.txt": result.detail if result.verdict in (Verdict.CRASH, Verdict.INVALID_OUTPUT) else "",
        "run_gpu.py": _gpu_runner(finding) if result.verdict is Verdict.WRONG_CODE else "",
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


def _lit_test(finding: _Finding) -> str:
    command = finding.command(source="\0").replace("%", "%%").replace("\0", "%s")
    verify = f"%ptxas-verify -arch={assembler_arch(finding.codegen.arch)}"
    return f"; RUN: {command}\n; RUN: %if ptxas %{{ {command} | {verify} %}}\n" + finding.case.text(
        finding.tools.release
    )


def _script(finding: _Finding) -> str:
    tools = finding.tools
    names = ("llc", "ptxas", "opt") if finding.codegen.passes else ("llc", "ptxas")
    lines = [
        "#!/usr/bin/env bash",
        f"# Fails while the bug is there. Found with LLVM {tools.compiler.version} and ptxas {tools.ptxas.version}.",
        "set -euo pipefail",
        *(f'[ -n "${{{name.upper()}:-}}" ] || {name.upper()}={shlex.quote(finding.programs[name])}' for name in names),
        'here=$(dirname "$0")',
        "work=$(mktemp -d)",
        "trap 'rm -r \"$work\"' EXIT",
        finding.command('"$OPT"', '"$LLC"', '"$here/repro.ll"') + ' > "$work/new.ptx"',
        f'"$PTXAS" -arch={assembler_arch(finding.codegen.arch)} -c "$work/new.ptx" -o /dev/null',
    ]
    if finding.result.verdict is Verdict.WRONG_CODE:
        lines += [
            "code() { sed 's,//.*,,' \"$1\" | tr -d ' \\t\\n'; }",
            'if [ "$(code "$work/new.ptx")" = "$(code "$here/repro.ptx")" ]; then',
            '  echo "This llc emits the same wrong PTX as repro.ptx. run_gpu.py shows the result." >&2',
            "  exit 1",
            "fi",
            'cat "$work/new.ptx"',
            'echo "This llc emits other PTX. Save it and pass it to run_gpu.py to see whether it is right." >&2',
        ]
    return "\n".join(lines) + "\n"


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
        "versions": tools.describe() | {"compiler_identity": tools.identity, "warpsmith": __version__},
        "flags": asdict(codegen) | {"ptx": spell_version(codegen.ptx or (0, 0)), "llc_args": tools.setup.llc_args},
        "launch": asdict(case.launch) | {"kernel": case.kernel, "arguments": list(map(spell_argument, case.arguments))},
        "command": finding.command(),
        "expected": as_hex(result.expected),
        "actual": as_hex(result.actual),
    }


def _fenced(text: str, language: str = "") -> str:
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


def _issue(finding: _Finding) -> str:
    case, result, tools, witnesses = finding.case, finding.result, finding.tools, finding.witnesses
    headline = {Verdict.CRASH: "Crash", Verdict.HANG: "Hang", Verdict.INVALID_OUTPUT: "Invalid PTX"}.get(
        result.verdict, "Miscompile"
    )
    title = re.sub(r"([\\`*_<>\[\]])", r"\\\1", finding.summary)
    parts = [
        f"# [NVPTX] {headline}: {title}",
        _fenced(case.ir(tools.release), "llvm"),
        _fenced(finding.command(), "sh"),
    ]
    if result.verdict is Verdict.WRONG_CODE:
        inputs = [
            f"%{one.name}: {data.hex(' ') or 'no bytes'}"
            for one, data in zip(case.entry.parameters, case.arguments, strict=True)
        ]
        launch = f"With a grid of {case.launch.grid} and a block of {case.launch.block},"
        launch += " and these bytes as arguments (for a pointer, its buffer):"
        parts += [launch, _fenced("\n".join(inputs) or "none"), "the result is wrong:"]
        parts += [_fenced("\n".join(evidence(result, case.entry.parameters))), _fenced(_excerpt(result.ptx), "ptx")]
    else:
        wanted = (
            "PTX that ptxas accepts"
            if result.verdict is Verdict.INVALID_OUTPUT
            else "PTX, or a diagnostic if this is not supported"
        )
        parts += [f"Expected: {wanted}. Actual:", _fenced(_excerpt(result.detail) or result.signature)]
    notes = [
        f"LLVM {tools.compiler.version}"
        + ", as built into llvmlite, with assertions" * (tools.compiler.name == "llvmlite")
        + f"; ptxas {tools.ptxas.version}.",
        f"Pass: `{finding.blame.name}` ({finding.blame.how})." if finding.blame.name else f"Pass: {finding.blame.how}.",
        "By level: " + ", ".join(f"`{level}` {verdict}" for level, verdict in witnesses.levels.items()) + ".",
        f"Blame: {witnesses.blame}, because {witnesses.why}.",
        "The kernel has no undefined behaviour on the inputs in `repro.ll`."
        if _is_defined(finding)
        else "The kernel is valid IR, but was not shown to be free of undefined behaviour.",
    ]
    if result.verdict is Verdict.WRONG_CODE:
        notes.append(f"LLVM's host JIT: {witnesses.host_jit}.")
        notes.append(
            "Not run on hardware: a PTX emulator gave this result."
            if witnesses.gpu == NOT_RUN
            else f"On hardware ({tools.executor.description}): {witnesses.gpu}."
        )
    notes.append("Found or reduced by the Warpsmith fuzzer. No other LLVM version was tested for this report.")
    return "\n\n".join([*parts, "\n".join(f"- {note}" for note in notes)]) + "\n"
