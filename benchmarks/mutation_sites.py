"""The one-token miscompiles of the mutation benchmark: where a rule applies in LLVM's source, and a switch for each."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

LOWERING = tuple(f"llvm/lib/Target/NVPTX/NVPTXISel{name}.cpp" for name in ("Lowering", "DAGToDAG"))
FOLDS = tuple(f"llvm/lib/CodeGen/SelectionDAG/{name}.cpp" for name in ("DAGCombiner", "TargetLowering"))
BOARD = (
    "WARPSMITH_MUTANTS"  # Names a file: four bytes with the mutant that is on, and then one for each that was reached.
)
_SWITCH = f"""
#include <cstdlib>
#include <fcntl.h>
#include <sys/mman.h>
static bool mutated(int Number) {{
  static auto *Board = (unsigned char *)mmap(0, 1 << 16, PROT_READ | PROT_WRITE, MAP_SHARED,
                                             open(getenv("{BOARD}"), O_RDWR), 0);
  Board[4 + Number] = 1;
  return *(int *)Board == Number;
}}
"""


def _both_ways(pairs: str) -> dict[str, str]:
    split = [pair.split("/") for pair in pairs.split()]
    return {new: old for old, new in split} | dict(split)


_OPCODES = _both_ways(
    "ADD/SUB AND/OR SRL/SRA ZERO_EXTEND/SIGN_EXTEND SMIN/SMAX UMIN/UMAX UDIV/SDIV UREM/SREM MULHU/MULHS FADD/FSUB "
    "FMINNUM/FMAXNUM FP_TO_SINT/FP_TO_UINT SINT_TO_FP/UINT_TO_FP ROTL/ROTR FSHL/FSHR FNEG/FABS FTRUNC/FFLOOR"
) | {"XOR": "OR", "SHL": "SRL", "MUL": "ADD", "FMUL": "FADD", "FDIV": "FMUL"}
_CONDITIONS = _both_ways("EQ/NE LT/LE GT/GE ULT/ULE UGT/UGE OLT/OLE OGT/OGE OEQ/ONE O/UO")
_COMPARISONS = _both_ways("EQ/NE LT/LE GT/GE EQU/NEU LTU/LEU GTU/GEU NUM/NotANumber")
# The token is the last group, and the one before it is what it must be prefixed with.
_RULES: list[tuple[str, Mapping[str, str]]] = [
    (r"getNode\(\s*(ISD::)(\w+),", _OPCODES),
    (r"[^=\s],\s+(ISD::SET)(\w+)\)", _CONDITIONS),
    (r"return (CmpMode::)(\w+);", _COMPARISONS),
    (r"get(?:Target|Signed|ShiftAmount)?Constant\(()(\d+),", {str(number): str(number + 1) for number in range(65)}),
]


class Site(NamedTuple):
    file: str
    start: int
    end: int
    line: int
    old: str
    new: str

    def __str__(self) -> str:
        return f"{self.file.rpartition('/')[2]}:{self.line} {self.old} to {self.new}"


def sites_in(file: str, text: str) -> Iterator[Site]:
    code = re.sub(r"//.*", lambda comment: " " * len(comment[0]), text)
    for pattern, others in _RULES:
        for match in re.finditer(pattern, code):
            if new := others.get(match[2]):
                line = code.count("\n", 0, match.start(1)) + 1
                yield Site(file, match.start(1), match.end(2), line, match[1] + match[2], match[1] + new)


def with_switches(sources: Mapping[str, bytes]) -> tuple[dict[str, bytes], list[Site]]:
    """A site's number is its place in the list."""
    texts = {file: sources[file].decode() for file in (*LOWERING, *FOLDS)}
    sites = sorted(site for file, text in texts.items() for site in sites_in(file, text))
    for number, site in reversed(list(enumerate(sites))):
        text = texts[site.file]
        texts[site.file] = f"{text[: site.start]}(mutated({number}) ? {site.new} : {site.old}){text[site.end :]}"
    return {**sources, **{file: (_SWITCH + text).encode() for file, text in texts.items()}}, sites
