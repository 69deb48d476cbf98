"""The edges of a coverage build's control flow. Each has a flag in its library, which is set when it is taken.

A build runs this module to list where in the source they are.
"""

from __future__ import annotations

import ctypes
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from warpsmith.builds.patterns import GENERATED, patterns_in

TABLE = "edges.json"
# A block starts with code that counts it, which has no line. Its own is within these bytes.
_PAST_COUNTERS = range(16, 80, 8)


class Edge(NamedTuple):
    flag: int
    file: str  # From the root of llvm-project. A selection pattern has its place in a .td file.
    line: int
    owner: str  # Its function, or the pattern's text.


class Flags(ctypes.Structure):
    """As in flags.c."""

    _fields_ = (("first", ctypes.c_void_p), ("end", ctypes.c_void_p), ("addresses", ctypes.POINTER(ctypes.c_size_t)))

    @staticmethod
    def of(library: ctypes.CDLL) -> Flags:
        return Flags.in_dll(library, "LLVMEdges")


def read_edges(folder: Path) -> list[Edge]:
    """An edge's number is its place in this list."""
    return [Edge(*row) for row in json.loads((folder / TABLE).read_text())]


def _offsets(library: Path) -> list[int]:
    flags = Flags.of(ctypes.CDLL(str(library)))
    mappings = Path("/proc/self/maps").read_text().splitlines()
    base = min(int(line.partition("-")[0], 16) for line in mappings if line.endswith(str(library)))
    return [address - base for address in flags.addresses[: 2 * (flags.end - flags.first) : 2]]


def _places(library: Path, symbolizer: str, offsets: Iterable[int]) -> list[tuple[str, str, int]]:
    """The function, the file and the line of each."""
    command = [symbolizer, f"--obj={library}", "--no-inlines", "--no-demangle", "--relativenames"]
    answer = subprocess.run(command, input="\n".join(map(hex, offsets)), capture_output=True, text=True, check=True)
    found = re.findall(r"(?m)^(.*)\n(?:\./)?(.*):(\d+):\d+$", answer.stdout)
    return [(function, file, int(line)) for function, file, line in found]


def _locate(library: Path, symbolizer: str) -> list[Edge]:
    """Those in the sources that were built. The others are in copies of what headers define."""
    patterns = {str(path): patterns_in(path) for path in Path("gen").glob(f"*{GENERATED}")}
    offsets = _offsets(library)
    places = dict(enumerate(_places(library, symbolizer, offsets)))
    places = {flag: place for flag, place in places.items() if place[1].startswith("llvm/") or place[1] in patterns}
    for distance in _PAST_COUNTERS:
        unplaced = [flag for flag, (_, _, line) in places.items() if not line]
        later = zip(
            unplaced, _places(library, symbolizer, (offsets[flag] + distance for flag in unplaced)), strict=True
        )
        places |= {flag: place for flag, place in later if place[:2] == places[flag][:2]}
    edges = []
    for flag, (function, file, line) in places.items():
        if pattern := patterns.get(file, {}).get(line):
            edges.append(Edge(flag, pattern.file, pattern.line, pattern.text))
        elif file not in patterns:
            edges.append(Edge(flag, file, line, function))
    return edges


def main(arguments: Sequence[str]) -> None:
    library, symbolizer = arguments
    Path(TABLE).write_text(json.dumps(_locate(Path(library).resolve(), symbolizer)))


if __name__ == "__main__":
    main(sys.argv[1:])
