"""NVIDIA's assembler, as the judge of whether PTX is valid."""

from __future__ import annotations

import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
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
from warpsmith.backends.screening import Screening
from warpsmith.case import Case


class PtxasValidator(Validator):
    name = "ptxas"

    def __init__(self, ptxas: Ptxas) -> None:
        self._ptxas, self.version = ptxas, ptxas.version
        self._screening = Screening(ptxas)

    @classmethod
    def open(cls, setup: Setup) -> Self:
        return cls(open_ptxas(setup))

    def validate(self, builds: Sequence[tuple[Case, Artifact]]) -> list[Result]:
        return self._validated(builds, self._ptxas.validate)

    def screen(self, builds: Sequence[tuple[Case, Artifact]]) -> list[Result]:
        return self._validated(builds, self._screening.validate)

    def may_repeat(self, artifact: Artifact, detail: str) -> bool:
        quoted = re.search(r"(?m)^line \d+: (?:@\S+\s+)?([a-z]\w*\.)", detail)
        return not quoted or quoted[1] in artifact.text

    def _validated(
        self, builds: Sequence[tuple[Case, Artifact]], validate: Callable[[Sequence[str], str], list[Exit]]
    ) -> list[Result]:
        by_arch: dict[str, list[int]] = defaultdict(list)
        for index, (case, _) in enumerate(builds):
            by_arch[assembler_arch(case.codegen.arch)].append(index)
        endings: dict[int, Exit] = {}
        for arch, indices in by_arch.items():
            endings.update(zip(indices, validate([_with_externs(*builds[at]) for at in indices], arch), strict=True))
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
