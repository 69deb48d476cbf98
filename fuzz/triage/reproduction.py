"""The commands that show a finding with LLVM's tools alone: in a shell, in a script and in a lit test."""

from __future__ import annotations

import shlex
import shutil
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from oracles.building import backend_task, lowering
from oracles.refinement import stage_of
from oracles.toolchain import Toolchain, assembler_arch
from oracles.verdict import Result, Verdict
from warpsmith.backends import spirv_tools
from warpsmith.backends.llc import Llc
from warpsmith.backends.targets import DXIL, NVPTX, Codegen
from warpsmith.case import Case

CHANGED_IR = "changed.ll"
_MERGE = r"""grep -E '= (phi|select .*,) (ptr|target)'"""


@dataclass(frozen=True)
class Reproduction:
    tools: Toolchain
    case: Case
    result: Result
    codegen: Codegen  # With a PTX version.

    @property
    def breaks_binding_rule(self) -> bool:
        return self.case.target is DXIL and self.result.verdict is Verdict.INVALID_OUTPUT

    @property
    def needs_backend(self) -> bool:
        is_of_passes = stage_of(self.result) == "passes" or self.breaks_binding_rule
        return self.tools.has_backend(self.case.target) and not is_of_passes

    @property
    def shows_ir(self) -> bool:
        return not self.needs_backend or stage_of(self.result) == "lowering"

    @cached_property
    def output(self) -> tuple[str, str]:
        """The name of a file for what the command prints, and that as text."""
        if not self.shows_ir:
            return f"repro.{self.case.target.suffix}", self.result.ptx
        if not self.needs_backend:
            return CHANGED_IR, self.result.optimized
        task = backend_task(self.tools, replace(self.case, codegen=self.codegen), self.result.optimized)
        return CHANGED_IR, self.tools.compiler.run(lowering(task, self.tools.release)).output

    def command(self, opt: str = "opt", llc: str = "llc", source: str = "repro.ll") -> str:
        """The shell pipeline that prints the output."""
        codegen, target = self.codegen, self.case.target
        machine = codegen.machine(self.case.triple)
        passes = f"{opt} < {source} {shlex.join([*machine, f'-passes={codegen.passes}', '-S'])}"
        if not self.needs_backend:
            return passes
        ending = [target.stop_option(self.tools.release)] if self.shows_ir else ["-filetype=obj"] * target.is_binary
        backend = shlex.join(
            [*machine, f"-O{codegen.level}", *codegen.backend_options, *self.tools.setup.llc_args, *ending]
        )
        return f"{passes} | {llc} {backend}" if codegen.passes else f"{llc} < {source} {backend}"

    @property
    def validator(self) -> str:
        """For SPIR-V: what the command's output is piped to."""
        is_object = self.case.target.is_binary and not self.shows_ir
        return shlex.join([*spirv_tools.validate_command(self.case.triple), "-"]) * is_object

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

    @property
    def has_ptx(self) -> bool:
        return self.case.target is NVPTX and not self.shows_ir

    def lit_test(self) -> str:
        command = self.command(source="\0").replace("%", "%%").replace("\0", "%s")
        lines = [command + (" -o %t" if self.validator or self.breaks_binding_rule else "")]
        if self.breaks_binding_rule:
            lines.append(f"not {_MERGE} %t")
        if self.has_ptx:
            lines.append(f"%if ptxas %{{ {command} | %ptxas-verify -arch={assembler_arch(self.codegen.arch)} %}}")
        if self.validator:
            lines.append(f"%if spirv-tools %{{ {command} | {self.validator} %}}")
        return "".join(f"; RUN: {line}\n" for line in lines) + self.case.text(self.tools.release)

    def script(self) -> str:
        used = {"llc": self.needs_backend, "ptxas": self.has_ptx, "opt": bool(self.codegen.passes)}
        names, tools = [name for name, is_used in used.items() if is_used], self.tools
        versions = f"LLVM {tools.compiler.version}" + f" and ptxas {tools.ptxas.version}" * self.has_ptx
        lines = [
            "#!/usr/bin/env bash",
            f"# Fails while the bug is there. Found with {versions}.",
            "set -euo pipefail",
            *(f'[ -n "${{{name.upper()}:-}}" ] || {name.upper()}={shlex.quote(self.programs[name])}' for name in names),
            'here=$(dirname "$0")',
            "work=$(mktemp -d)",
            "trap 'rm -r \"$work\"' EXIT",
            f'new="$work/new.{self.output[0].partition(".")[2]}"',
            self.command('"$OPT"', '"$LLC"', '"$here/repro.ll"')
            + (' > "$work/new.spv"' if self.validator else ' > "$new"'),
        ]
        if self.has_ptx:
            lines.append(f'"$PTXAS" -arch={assembler_arch(self.codegen.arch)} -c "$new" -o /dev/null')
        if self.validator:
            lines += [f'{self.validator} < "$work/new.spv"', 'spirv-dis --no-color "$work/new.spv" > "$new"']
        if self.breaks_binding_rule:
            lines.append(f'if {_MERGE} "$new"; then exit 1; fi')
        return "\n".join(lines + (self._comparison() if self.result.verdict is Verdict.WRONG_CODE else [])) + "\n"

    def _comparison(self) -> list[str]:
        """Nothing here can run the output, so it is held to be wrong while it is the same."""
        name, what = self.output[0], "IR" if self.shows_ir else self.case.target.output
        code = "-n '/^ *define/,/^ *}/{s/;.*//;p}'" if self.shows_ir else "'s,//.*,,'" if self.has_ptx else "'s/;.*//'"
        how = "run_gpu.py shows the result" if self.has_ptx else "issue.md shows the result"
        return [
            f"code() {{ sed {code} \"$1\" | tr -d ' \\t\\n'; }}",
            f'if [ "$(code "$new")" = "$(code "$here/{name}")" ]; then',
            f'  echo "This LLVM emits the same wrong {what} as {name}. {how}." >&2',
            "  exit 1",
            "fi",
            'cat "$new"',
            f'echo "This LLVM emits other {what}, which may or may not be right." >&2',
        ]
