"""Selection patterns are a table and not code, so coverage does not see them. This gives each a line of its own.

With -instrument-coverage, TableGen marks the end of each pattern and lists where it is defined. LLVM 22 reserves
three bytes for a mark and writes five, so its table is corrupt. A check of a predicate takes three, and calls code.
A build runs this module on the generated file.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import NamedTuple

GENERATED = "GenDAGISel.inc"
_FIRST_PREDICATE = 4096  # Above those of any backend.
_MARK = re.compile(r"OPC_Coverage, COVERAGE_IDX_VAL\((\d+)\)")
_PREDICATES = re.compile(r"COLONCOLON CheckPatternPredicate.*?switch \(PredNo\) \{\n", re.DOTALL)
_CASE = re.compile(r"  case \d+: return true; // PATTERN (\S+):(\d+) (.*)")


class Pattern(NamedTuple):
    file: str
    line: int
    text: str


def _strings(text: str, table: str) -> list[str]:
    body = text.partition(f"{table}_TABLE[] = {{\n")[2].partition("\n};")[0]
    return re.findall(r'(?m)^"(.*)",$', body)


def with_counted_patterns(text: str) -> str:
    places, patterns = _strings(text, "INCLUDE_PATH"), _strings(text, "PATTERN_MATCH")
    cases = "".join(
        f"  case {_FIRST_PREDICATE + number}: return true; // PATTERN {place} {_untyped(pattern)}\n"
        for number, (place, pattern) in enumerate(zip(places, patterns, strict=True))
    )
    check = "OPC_CheckPatternPredicateTwoByte, TARGET_VAL({})"
    text = _MARK.sub(lambda mark: check.format(_FIRST_PREDICATE + int(mark[1])), text)
    return _PREDICATES.sub(lambda start: start[0] + cases, text, count=1)


def _untyped(pattern: str) -> str:
    return re.sub(r":\{ \*:\[([^\]]*)\] \}", r":\1", pattern)


def patterns_in(generated: Path) -> dict[int, Pattern]:
    """By the line that counts each."""
    matches = enumerate(map(_CASE.match, generated.read_text().split("\n")), 1)
    return {number: Pattern(match[1], int(match[2]), match[3]) for number, match in matches if match}


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(with_counted_patterns(path.read_text()))
