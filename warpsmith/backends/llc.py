"""Any `llc`, or a script that wraps one, with the `opt` beside it."""

from __future__ import annotations

import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from warpsmith.backends.compiler import Capabilities, Task
from warpsmith.backends.diagnostics import rejects_options
from warpsmith.backends.process import Exit, run_tool
from warpsmith.backends.targets import Codegen, Target
from warpsmith.errors import UserError
from warpsmith.ir.dialect import OLDEST

_FIRST_PASS = "pre-isel-intrinsic-lowering"


class Llc:
    def __init__(self, name: str, opt: str | None = None, options: Sequence[str] = (), path: str = "") -> None:
        self.name = name
        self.takes_options = True
        self._options = options
        self.path = _program(path or name, "--compiler")
        self.opt = _program(opt, "--opt") if opt else _opt_beside(Path(self.path))
        self._checked_passes: set[tuple[str, str]] = set()
        self._capabilities: dict[Target, Capabilities] = {}
        answer = run_tool([self.path, "--version"])
        if not (match := re.search(r"LLVM version ((\d+)\S*)", answer.output + answer.errors)):
            raise UserError(f"--compiler {name} is not an llc: its --version names no LLVM version")
        self.version, self.release = match[1], int(match[2])
        if self.release < OLDEST:
            raise UserError(f"--compiler {name} is LLVM {self.version}; the oldest supported release is {OLDEST}")
        theirs = re.search(r"LLVM version (\d+)", run_tool([str(self.opt), "--version"]).output) if opt else None
        if theirs and int(theirs[1]) != self.release:  # Neither need read what the other does.
            raise UserError(f"--opt {opt} is of LLVM {theirs[1]}, and --compiler {name} of LLVM {self.release}")
        answer = run_tool([self.path, *options, "-filetype=null"]) if options else Exit(0)
        if rejects_options(answer):
            raise UserError(f"--llc-arg: {answer.errors.strip().splitlines()[0]}")

    def capabilities(self, target: Target) -> Capabilities:
        if target not in self._capabilities:
            answer = run_tool([self.path, f"-mtriple={target.triple}", "-mattr=help", "-o", "-"])
            self._capabilities[target] = Capabilities.from_help(answer.output + answer.errors)
        return self._capabilities[target]

    def check_passes(self, codegen: Codegen) -> None:
        passes, triple = codegen.passes, codegen.target.triple
        if not passes or (passes, triple) in self._checked_passes:
            return
        answer = run_tool([self._opt("--passes"), f"-mtriple={triple}", f"-passes={passes}", "-disable-output"])
        if answer.status != 0:
            raise UserError(f"--passes {passes}: " + answer.errors.strip().rpartition("\n")[2])
        self._checked_passes.add((passes, triple))

    def _opt(self, user: str) -> str:
        if not self.opt:
            raise UserError(f"{user} needs an opt, and there is none beside {self.path}; name one with --opt")
        return self.opt

    def files(self) -> list[Path]:
        real = str(Path(self.path).resolve())  # Through a link, ldd looks for $ORIGIN in the wrong place.
        linked = run_tool(["ldd", real]).output if shutil.which("ldd") else ""
        return [Path(self.path), *map(Path, re.findall(r"=> (/.*/libLLVM.*) \(", linked))]

    def run(self, task: Task) -> Exit:
        ir, codegen = task.ir, task.codegen
        machine = codegen.machine(task.triple)
        if task.goal == "verify":
            if not self.capabilities(codegen.target).has_backend:
                return run_tool([self._opt(codegen.target.name), "-passes=verify", "-disable-output"], ir)
            # It stops after its first pass, since IR that a later one breaks is rejected in the same words.
            return run_tool([self.path, *machine, "-O0", "-filetype=null", f"-stop-after={_FIRST_PASS}"], ir)
        optimized = Exit(0, ir)
        if codegen.passes:
            self.check_passes(codegen)
            command = [
                self._opt("--passes"),
                *machine,
                f"-passes={codegen.passes}",
                *task.pass_options,
                "-S",
                "-o",
                "-",
            ]
            optimized = run_tool(command, ir, task.seconds, task.symbolize)
        if optimized.status != 0 or task.goal == "optimize":
            return optimized
        command = [self.path, *machine, f"-O{codegen.level}", *self._options, *task.all_backend_options]
        command += ["-filetype=obj", "-o", "-"] if task.makes_object else ["-o", "-"]
        ended = run_tool(command, optimized.output, task.seconds, task.symbolize, task.makes_object)
        output = _module_in(ended.output) if task.goal == "lower" else ended.output
        return replace(ended, output=output, errors=optimized.errors + ended.errors)

    def take_edges(self) -> int:
        return 0

    def close(self) -> None:
        """Nothing outlives a compile."""


def _module_in(mir: str) -> str:
    """A backend that is stopped early prints YAML, whose first document is the IR."""
    return mir.partition("--- |")[2].partition("\n...")[0]


def _program(name: str, flag: str) -> str:
    if not (path := shutil.which(name)):
        cause = "is not an executable file" if Path(name).exists() else "was not found, as a path or on PATH"
        raise UserError(f"{flag} {name} {cause}")
    return str(Path(path).absolute())


def _opt_beside(llc: Path) -> str | None:
    siblings = (path.with_name(path.name.replace("llc", "opt")) for path in (llc, llc.resolve()) if "llc" in path.name)
    return next((str(path) for path in siblings if shutil.which(path)), None)
