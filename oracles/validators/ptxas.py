"""NVIDIA's assembler, as the judge of whether PTX is valid."""

from __future__ import annotations

import re
import shutil
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from oracles.artifact import Artifact
from oracles.setup import Setup, open_ptxas
from oracles.validator import Check, Validator
from oracles.validators.live_assembly import live_assembly
from oracles.verdict import Result, Verdict
from warpsmith.backends import diagnostics
from warpsmith.backends.process import Exit
from warpsmith.backends.ptxas import Ptxas, assembler_arch
from warpsmith.case import Case

_FORM = re.compile(r"(?m)^\s*(?:@\S+\s+)?(\.?[a-z][\w.:]*)\s")  # Or a directive, such as a launch bound.
_SAMPLED = 16


class PtxasValidator(Validator):
    name = "ptxas"

    def __init__(self, ptxas: Ptxas) -> None:
        self._ptxas, self.version = ptxas, ptxas.version
        self._assembled: set[str] = set()  # The instruction forms that `screen` has had assembled.

    @classmethod
    def open(cls, setup: Setup) -> Self:
        return cls(open_ptxas(setup))

    def validate(self, builds: Sequence[tuple[Case, Artifact]]) -> list[Result]:
        return self._validated(builds, [assembler_arch(case.codegen.arch) for case, _ in builds])

    def screen(self, builds: Sequence[tuple[Case, Artifact]]) -> list[Result]:
        """For a virtual architecture, ptxas checks the text and makes no code, in a tenth of the time."""
        architectures = [
            assembler_arch(case.codegen.arch).replace("sm_", "sm_" if self._needs_assembling(artifact) else "compute_")
            for case, artifact in builds
        ]
        return self._validated(builds, architectures)

    def _needs_assembling(self, artifact: Artifact) -> bool:
        new = set(_FORM.findall(artifact.text)) - self._assembled
        self._assembled |= new
        return bool(new) or zlib.crc32(artifact.text.encode()) % _SAMPLED == 0

    def _validated(self, builds: Sequence[tuple[Case, Artifact]], architectures: Sequence[str]) -> list[Result]:
        by_arch: dict[str, list[int]] = defaultdict(list)
        for index, arch in enumerate(architectures):
            by_arch[arch].append(index)
        endings: dict[int, Exit] = {}
        for arch, indices in by_arch.items():
            texts = [_with_externs(*builds[at]) for at in indices]
            endings.update(zip(indices, self._ptxas.validate(texts, arch), strict=True))
        return [self._verdict(case, artifact, endings[index]) for index, (case, artifact) in enumerate(builds)]

    def _verdict(self, case: Case, artifact: Artifact, ended: Exit) -> Result:
        result = self.verdict_on(ended, diagnostics.of_ptxas(ended))
        if not result.verdict.is_finding:
            return result
        if name := _unspellable_export(case):
            return Result(Verdict.UNSUPPORTED, f"@{name} must keep its name, which PTX cannot spell", result.detail)
        lines = artifact.text.splitlines()
        numbers = dict.fromkeys(map(int, re.findall(r", line (\d+);", result.detail)))
        quoted = [f"line {number}: {lines[number - 1].strip()}\n" for number in numbers if number <= len(lines)]
        detail = result.detail + "".join(quoted)
        if diagnostics.is_declared_limit(ended) or _asks_too_much(case, result.detail, lines):
            return Result(Verdict.UNSUPPORTED, result.signature, detail)
        return replace(result, detail=detail)

    def rejected_lines(self, artifact: Artifact, detail: str) -> dict[int, str]:
        complaints = re.findall(r", line (\d+); (?:error|fatal)\s*: (.*)", detail)
        return {int(number): complaint for number, complaint in reversed(complaints)}

    def check(self, case: Case, compiling: str) -> Check:
        arch = assembler_arch(case.codegen.arch)
        return Check(
            f'"$PTXAS" -arch={arch} -c "$new" -o /dev/null',
            f"%if ptxas %{{ {compiling} | %ptxas-verify -arch={arch} %}}",
            programs={"ptxas": "ptxas" if shutil.which("ptxas") else self._ptxas.path},
        )


def _with_externs(case: Case, artifact: Artifact) -> str:
    """For OpenCL's driver, which links by itself, LLVM does not mark the functions that are defined elsewhere."""
    if "nvcl" not in case.triple:
        return artifact.text
    declared = {one.name for one in case.module.functions if not one.blocks}
    prototype = re.compile(r"^\.func\s*(?:\([^)]*\))?\s*([\w$]+)", re.MULTILINE)
    return prototype.sub(lambda match: f".extern {match[0]}" if match[1] in declared else match[0], artifact.text)


def _asks_too_much(case: Case, complaints: str, lines: Sequence[str]) -> bool:
    """Whether each complaint is that the case's own inline assembly needs a newer processor or version."""
    found = re.findall(r", line (\d+); error\s*: (.*)", complaints)
    rejected = [
        (lines[int(number) - 1].split() or [""])[0].rstrip(";") for number, _ in found if int(number) <= len(lines)
    ]
    if not rejected or not all(re.search(r"requires (\.target|PTX ISA)", complaint) for _, complaint in found):
        return False
    texts = " ".join(live_assembly(case))
    return all(opcode in texts for opcode in rejected)


def _unspellable_export(case: Case) -> str | None:
    """LLVM may respell only local symbols. A legal name for any other is the front end's duty."""
    for symbol in case.module.symbols:
        is_local = {"internal", "private"} & set(symbol.prefix)
        if not is_local and not re.fullmatch(case.target.symbol_pattern, symbol.name):
            return symbol.name
    return None
