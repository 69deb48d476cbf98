"""Any `llc`, or a script that wraps one, with the `opt` beside it."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from warpsmith.backends.compiler import Capabilities
from warpsmith.backends.process import Exit, run_tool
from warpsmith.backends.targets import NVPTX, Codegen
from warpsmith.errors import UserError
from warpsmith.ir.dialect import OLDEST


class Llc:
    def __init__(self, name: str, opt: str | None = None) -> None:
        self.name = name
        self._llc = _program(name, "--compiler")
        self._opt = _program(opt, "--opt") if opt else _opt_beside(Path(self._llc))
        self._checked_passes = {""}
        answer = run_tool([self._llc, "--version"])
        if not (match := re.search(r"LLVM version ((\d+)\S*)", answer.output + answer.errors)):
            raise UserError(f"--compiler {name} is not an llc: its --version names no LLVM version")
        self.version, self.release = match[1], int(match[2])
        if self.release < OLDEST:
            raise UserError(f"--compiler {name} is LLVM {self.version}; the oldest supported release is {OLDEST}")
        answer = run_tool([self._llc, f"-mtriple={NVPTX.triple}", "-mattr=help", "-o", "-"])
        self.capabilities = Capabilities.from_help(answer.output + answer.errors)
        if not self.capabilities.architectures:
            raise UserError(f"--compiler {name} was built without the NVPTX backend")

    def check_passes(self, passes: str) -> None:
        if passes in self._checked_passes:
            return
        if not self._opt:
            raise UserError(f"--passes needs an opt, and there is none beside {self._llc}; name one with --opt")
        answer = run_tool([self._opt, f"-mtriple={NVPTX.triple}", f"-passes={passes}", "-disable-output"])
        if answer.status != 0:
            raise UserError(f"--passes {passes}: {answer.errors.strip()}")
        self._checked_passes.add(passes)

    def verify(self, ir: str, triple: str) -> Exit:
        return run_tool([self._llc, f"-mtriple={triple}", "-O0", "-filetype=null"], ir)

    def compile(self, ir: str, triple: str, codegen: Codegen, seconds: float) -> Exit:
        machine = [f"-mtriple={triple}", f"-mcpu={codegen.arch}", f"-mattr={codegen.features}"]
        if codegen.passes:
            self.check_passes(codegen.passes)
            optimized = run_tool([str(self._opt), *machine, f"-passes={codegen.passes}", "-S", "-o", "-"], ir, seconds)
            if optimized.status != 0:
                return optimized
            ir = optimized.output
        return run_tool([self._llc, *machine, f"-O{codegen.level}", "-o", "-"], ir, seconds)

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
