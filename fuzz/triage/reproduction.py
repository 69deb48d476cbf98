"""The commands that show a finding with LLVM's tools alone: in a shell, in a script and in a lit test."""

from __future__ import annotations

import shlex
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from fuzz.triage.problem import still_hangs
from oracles.artifact import Language
from oracles.bindings import new_merge
from oracles.building import backend_task, lowering
from oracles.comparison import job_of
from oracles.judge import judge
from oracles.reference import Stop, Undefined, interpret
from oracles.refinement import changed_case, refine
from oracles.symptom import READ_OFF_THE_TEXT, Stage
from oracles.targets import pipeline_for
from oracles.toolchain import Toolchain
from oracles.validator import Check, Validator
from oracles.verdict import Result, Verdict
from warpsmith.backends.built import Built
from warpsmith.backends.llc import Llc
from warpsmith.backends.targets import Codegen
from warpsmith.case import Case
from warpsmith.errors import UserError

CHANGED_IR, OPTIMIZED_IR = "changed.ll", "optimized.ll"


def _is_undefined(case: Case, release: int) -> bool:
    try:
        interpret(case, release)
    except Stop as stop:
        return isinstance(stop, Undefined)
    return False


@dataclass(frozen=True)
class Reproduction:
    tools: Toolchain
    case: Case
    result: Result
    codegen: Codegen  # With a PTX version.
    source: str = "repro.ll"  # The file that has the case.
    stops_at_passes: bool = False  # What the passes do shows the bug, although the finding went on to the backend.

    @property
    def language(self) -> Language:
        return pipeline_for(self.case.target).language

    @property
    def is_rejected_ir(self) -> bool:
        """A validator rejects what the passes leave."""
        symptom = self.result.symptom
        return self.result.verdict is Verdict.INVALID_OUTPUT and symptom is not None and symptom.stage is Stage.PASSES

    @property
    def needs_backend(self) -> bool:
        is_of_passes = self.result.ir_stage is Stage.PASSES or self.is_rejected_ir or self.stops_at_passes
        return self.tools.has_backend(self.case.target) and not is_of_passes

    @property
    def shows_ir(self) -> bool:
        return not self.needs_backend or self.result.ir_stage is Stage.LOWERING

    @property
    def makes_object(self) -> bool:
        return self.case.target.is_binary and not self.shows_ir

    @property
    def validators(self) -> list[Validator]:
        """Those that read what the command prints."""
        if self.is_rejected_ir:
            return self.tools.validators(self.case.target, Stage.PASSES)
        return [] if self.shows_ir else self.tools.validators(self.case.target, Stage.OUTPUT)

    @property
    def shows_in_a_run(self) -> bool:
        """Wrong code does, but for a lost ordering, which is read from the output."""
        return self.result.verdict is Verdict.WRONG_CODE and self.result.kind not in READ_OFF_THE_TEXT

    @cached_property
    def checks(self) -> list[Check]:
        return [check for validator in self.validators if (check := validator.check(self.case, self._lit_command))]

    @cached_property
    def output(self) -> tuple[str, str]:
        """The name of a file for what the command prints, and that as text."""
        if not self.shows_ir:
            return f"repro.{self.case.target.suffix}", self.result.ptx
        if not self.needs_backend:
            return CHANGED_IR, self.result.optimized
        task = backend_task(self.tools, replace(self.case, codegen=self.codegen), self.result.optimized)
        return CHANGED_IR, self.tools.compiler.run(lowering(task, self.tools.release)).output

    def with_one_tool(self) -> Reproduction:
        """The same bug with only `opt` or only `llc`, if it can be shown to be the fault of one of them."""
        tools, case, result = self.tools, replace(self.case, codegen=self.codegen), self.result
        if not self.codegen.passes or not self.needs_backend or not result.symptom:
            return self
        if result.symptom.stage is Stage.PASSES:
            return replace(self, stops_at_passes=True)
        changed = changed_case(case, result.optimized)
        if changed is None or (case.target.is_shader and new_merge(case.module, changed.module)):
            return self
        with suppress(Stop, UserError):
            if result.verdict is Verdict.WRONG_CODE:
                opinion = refine(case, interpret(case, tools.release), result.optimized, tools.release, Stage.PASSES)
                if opinion.verdict is not Verdict.OK:
                    is_spoilt = opinion.verdict is Verdict.WRONG_CODE or _is_undefined(changed, tools.release)
                    return replace(self, stops_at_passes=is_spoilt)
            changed = replace(changed, codegen=replace(self.codegen, passes=""))
            again = still_hangs(tools, changed) if result.verdict is Verdict.HANG else judge(tools, changed)
            if again and again.symptom == result.symptom:
                again = replace(again, detail=result.detail) if result.verdict is Verdict.CRASH else again
                return Reproduction(tools, changed, again, changed.codegen, OPTIMIZED_IR)
        return self

    def command(self, opt: str = "opt", llc: str = "llc", source: str = "repro.ll") -> str:
        """The shell pipeline that prints the output."""
        codegen, target = self.codegen, self.case.target
        machine = codegen.machine(self.case.triple)
        passes = f"{opt} < {source} {shlex.join([*machine, f'-passes={codegen.passes}', '-S'])}"
        if not self.needs_backend:
            return passes
        ending = ["-filetype=obj"] if self.makes_object else []
        ending += [target.stop_option(self.tools.release)] if self.shows_ir else []
        backend = shlex.join(
            [*machine, f"-O{codegen.level}", *codegen.backend_options, *self.tools.setup.llc_args, *ending]
        )
        return f"{passes} | {llc} {backend}" if codegen.passes else f"{llc} < {source} {backend}"

    @property
    def programs(self) -> dict[str, str]:
        """Those that were used, by their short names where PATH has them."""
        compiler = self.tools.compiler
        paths = (
            {"llc": compiler.path, "opt": compiler.opt or "opt"}
            if isinstance(compiler, Llc | Built)
            else {"llc": "llc", "opt": "opt"}
        )
        short = {
            name: Path(path).name if shutil.which(Path(path).name) == path else path for name, path in paths.items()
        }
        return short | {name: path for check in self.checks for name, path in check.programs.items()}

    @property
    def _lit_command(self) -> str:
        return self.command(source="\0").replace("%", "%%").replace("\0", "%s")

    def lit_test(self) -> str:
        first = f"{self._lit_command} -o %t" if self.makes_object or self.is_rejected_ir else self._lit_command
        lines = [first, *(check.lit for check in self.checks)]
        return "".join(f"; RUN: {line}\n" for line in lines) + self.case.text(self.tools.release)

    def script(self) -> str:
        unused = {"llc": not self.needs_backend, "opt": not self.codegen.passes}
        programs = {name.upper(): shlex.quote(path) for name, path in self.programs.items() if not unused.get(name)}
        versions = [f"LLVM {self.tools.compiler.version}"]
        versions += [f"{one.name} {one.version}" for one in self.validators if one.version]
        lines = [
            "#!/usr/bin/env bash",
            f"# Fails while the bug is there. Found with {' and '.join(versions)}.",
            "set -euo pipefail",
            *(f'[ -n "${{{name}:-}}" ] || {name}={path}' for name, path in programs.items()),
            'here=$(dirname "$0")',
            "work=$(mktemp -d)",
            "trap 'rm -r \"$work\"' EXIT",
            f'new="$work/new.{self.output[0].partition(".")[2]}"',
        ]
        compiling = self.command('"$OPT"', '"$LLC"', '"$here/repro.ll"')
        lines += (
            ['object="$work/new.o"', f'{compiling} > "$object"'] if self.makes_object else [f'{compiling} > "$new"']
        )
        lines += [check.script for check in self.checks]
        lines += [f'{self.language.disassembler} "$object" > "$new"'] if self.makes_object else []
        return "\n".join(lines + (self._comparison() if self.result.verdict is Verdict.WRONG_CODE else [])) + "\n"

    @cached_property
    def runner(self) -> str:
        """A program that shows the wrong result on a GPU, if one of the target's executors can write that."""
        if not self.shows_in_a_run or self.shows_ir:
            return ""
        expectation = interpret(self.case, self.tools.release)
        job = job_of(self.case, self.result.artifact, expectation, self.tools.release)
        scripts = (kind.script(job, expectation.buffers) for kind in pipeline_for(self.case.target).executors)
        return next(filter(None, scripts), "")

    def _comparison(self) -> list[str]:
        """Nothing here can run the output, so it is held to be wrong while it is the same."""
        name, what = self.output[0], "IR" if self.shows_ir else self.case.target.output
        code = "-n '/^ *define/,/^ *}/{s/;.*//;p}'" if self.shows_ir else f"'s,{self.language.comment}.*,,'"
        how = "run_gpu.py shows the result" if self.runner else "issue.md shows the result"
        return [
            f"code() {{ sed {code} \"$1\" | tr -d ' \\t\\n'; }}",
            f'if [ "$(code "$new")" = "$(code "$here/{name}")" ]; then',
            f'  echo "This LLVM emits the same wrong {what} as {name}. {how}." >&2',
            "  exit 1",
            "fi",
            'cat "$new"',
            f'echo "This LLVM emits other {what}, which may or may not be right." >&2',
        ]
