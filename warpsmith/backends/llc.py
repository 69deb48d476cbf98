"""Any `llc`, or a script that wraps one, with the `opt` beside it."""

from __future__ import annotations

import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from warpsmith.backends.compiler import Capabilities, Task
from warpsmith.backends.process import Exit, run_tool
from warpsmith.backends.targets import NVPTX
from warpsmith.errors import UserError
from warpsmith.ir.dialect import OLDEST


class Llc:
    def __init__(self, name: str, opt: str | None = None, options: Sequence[str] = (), path: str = "") -> None:
        self.name = name
        self.takes_options = True
        self._options = options
        self.path = _program(path or name, "--compiler")
        self.opt = _program(opt, "--opt") if opt else _opt_beside(Path(self.path))
        self._checked_passes = {""}
        answer = run_tool([self.path, "--version"])
        if not (match := re.search(r"LLVM version ((\d+)\S*)", answer.output + answer.errors)):
            raise UserError(f"--compiler {name} is not an llc: its --version names no LLVM version")
        self.version, self.release = match[1], int(match[2])
        if self.release < OLDEST:
            raise UserError(f"--compiler {name} is LLVM {self.version}; the oldest supported release is {OLDEST}")
        answer = run_tool([self.path, f"-mtriple={NVPTX.triple}", "-mattr=help", "-o", "-"])
        self.capabilities = Capabilities.from_help(answer.output + answer.errors)
        if not self.capabilities.architectures:
            raise UserError(f"--compiler {name} was built without the NVPTX backend")
        if options and (answer := run_tool([self.path, f"-mtriple={NVPTX.triple}", *options, "-o", "-"])).status != 0:
            raise UserError(f"--llc-arg: {answer.errors.strip().splitlines()[0]}")

    def check_passes(self, passes: str) -> None:
        if passes in self._checked_passes:
            return
        if not self.opt:
            raise UserError(f"--passes needs an opt, and there is none beside {self.path}; name one with --opt")
        answer = run_tool([self.opt, f"-mtriple={NVPTX.triple}", f"-passes={passes}", "-disable-output"])
        if answer.status != 0:
            raise UserError(f"--passes {passes}: {answer.errors.strip()}")
        self._checked_passes.add(passes)

    def files(self) -> list[Path]:
        linked = run_tool(["ldd", self.path]).output if shutil.which("ldd") else ""
        return [Path(self.path), *map(Path, re.findall(r"=> (/.*/libLLVM.*) \(", linked))]

    def run(self, task: Task) -> Exit:
        ir, codegen = task.ir, task.codegen
        if task.goal == "verify":  # llc cannot stop after that, but what follows is ignored.
            return run_tool([self.path, f"-mtriple={task.triple}", "-O0", "-filetype=null"], ir)
        machine = [f"-mtriple={task.triple}", f"-mcpu={codegen.arch}", f"-mattr={codegen.features}"]
        optimized = Exit(0, ir)
        if codegen.passes:
            self.check_passes(codegen.passes)
            command = [str(self.opt), *machine, f"-passes={codegen.passes}", *task.pass_options, "-S", "-o", "-"]
            optimized = run_tool(command, ir, task.seconds, task.symbolize)
        if optimized.status != 0 or task.goal == "optimize":
            return optimized
        command = [self.path, *machine, f"-O{codegen.level}", *self._options, *task.backend_options, "-o", "-"]
        ended = run_tool(command, optimized.output, task.seconds, task.symbolize)
        return replace(ended, errors=optimized.errors + ended.errors)

    def close(self) -> None:
        """Nothing outlives a compile."""


def _program(name: str, flag: str) -> str:
    if not (path := shutil.which(name)):
        cause = "is not an executable file" if Path(name).exists() else "was not found, as a path or on PATH"
        raise UserError(f"{flag} {name} {cause}")
    return str(Path(path).absolute())


def _opt_beside(llc: Path) -> str | None:
    siblings = (path.with_name(path.name.replace("llc", "opt")) for path in (llc, llc.resolve()) if "llc" in path.name)
    return next((str(path) for path in siblings if shutil.which(path)), None)
