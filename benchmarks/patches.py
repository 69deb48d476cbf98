"""How soon `warpsmith patch` catches a one-line miscompile in the NVPTX backend, with its build."""

from __future__ import annotations

import difflib
import json
import re
import subprocess
import sys
import tempfile
import time
from typing import Annotated, NamedTuple

import typer

from warpsmith.backends.catalog import LLVMLITE_RELEASE
from warpsmith.builds.package import find_package
from warpsmith.builds.sources import tree_of


class Patch(NamedTuple):
    file: str
    pattern: str  # The group of its first match is replaced.
    replacement: str

    def diff(self) -> str:
        name = f"llvm/lib/Target/NVPTX/NVPTX{self.file}"
        before = tree_of(find_package(LLVMLITE_RELEASE, True)).path(name).read_text()
        if not (match := re.search(self.pattern, before, re.DOTALL)):
            raise LookupError(f"{name} has no {self.pattern}")
        after = before[: match.start(1)] + self.replacement + before[match.end(1) :]
        return "".join(difflib.unified_diff(before.splitlines(True), after.splitlines(True), f"a/{name}", f"b/{name}"))


HARMLESS = "harmless"  # It turns a fold off.
PATCHES = {
    "round-threshold": Patch("ISelLowering.cpp", r"::LowerFROUND32.*?IsSmall.*?(0\.5)", "0.25"),
    "remainder-sign": Patch("ISelLowering.cpp", r"DivOpc = .*?(UDIV)", "SDIV"),
    "insert-width": Patch("ISelLowering.cpp", r"::LowerINSERT_VECTOR_ELT.*?Constant\(8.*?Constant\((8)", "7"),
    "wide-multiply-sign": Patch("ISelLowering.cpp", r"bool IsMulWideOperandDemotable.*?S = (Unsigned)", "Signed"),
    "funnel-shift-by-32": Patch("ISelLowering.cpp", r"SDValue expandFSH64.*?\(Amt (<) 32\)\)", "<="),
    HARMLESS: Patch("ISelLowering.cpp", r"SDValue combineMulWide.*?(!Op\.hasOneUse\(\))", "true"),
    "unordered-comparison": Patch("ISelDAGToDAG.cpp", r"return CmpMode::(GEU)", "GE"),
    "bit-field-sign": Patch("ISelDAGToDAG.cpp", r"::tryBFE.*?IsSigned = (true)", "false"),
    "initializer-padding": Patch("AsmPrinter.cpp", r"addZeros\((Bytes - AllocSize)\)", "0"),
    "frame-offset": Patch("RegisterInfo.cpp", r"getObjectOffset\(FrameIndex\) (\+)", "-"),
    "atomic-minimum-sign": Patch("Intrinsics.td", r'ATOMIC_UMIN_64 :.*?"min\.(u)64', "s"),
}


def main(
    names: Annotated[list[str] | None, typer.Argument()] = None, seed: int = 1, jobs: int = 1, out: str = ""
) -> None:
    """The unpatched backend is built first, and is not timed."""
    command = [sys.executable, "-m", "fuzz"]
    subprocess.run([*command, "toolchains", "build", "nvptx", "--coverage"], check=True, capture_output=True)
    print("| Patch | Seconds | Of them fuzzing | Finding | Its line |", "|---|---|---|---|---|", sep="\n")
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or PATCHES:
            options = [f"--seed={seed}", f"--jobs={jobs}", f"--out={out or scratch}/{name}", "--json"]
            diff, started = PATCHES[name].diff(), time.monotonic()
            ended = subprocess.run(
                [*command, "patch", "-", *options], input=diff, capture_output=True, text=True, check=False
            )
            if not ended.stdout:
                sys.exit(ended.stderr)
            report = json.loads(ended.stdout)
            verdicts = ", ".join(one["verdict"] for one in report["findings"]) or "none"
            states = ", ".join(state for state, spans in report["changed_lines"].items() if spans)
            cells = (name, round(time.monotonic() - started), round(report["seconds"]), verdicts, states)
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    typer.run(main)
