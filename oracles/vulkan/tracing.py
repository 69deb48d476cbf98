"""Ties the IR that SPIR-V is read back into to the lines of its disassembly."""

from __future__ import annotations

import re
from functools import lru_cache

from oracles.artifact import Artifact
from oracles.read_back import Listing, Origin
from oracles.vulkan.listing import lines_of
from oracles.vulkan.reader import Unreadable, read_back
from warpsmith.ir.parser import parse_module
from warpsmith.ir.references import only_what_is_used

_INSTRUCTION = re.compile(r"\s*(?:%\S+ = )?Op(?!Line\b|NoLine\b)")


@lru_cache(4)
def listing_of(artifact: Artifact, entry: str) -> Listing:
    """Raises Unreadable or InvalidIR."""
    lines = lines_of(artifact.binary)
    ir, indices = read_back(lines)
    # The artifact's text has the same instructions, with names in place of some ids.
    texts = [(at, text) for at, text in enumerate(artifact.text.splitlines(), 1) if _INSTRUCTION.match(text)]
    if len(texts) != len(lines):
        raise Unreadable("a string with several lines")
    names = {line.result: text.split()[0] for line, (_, text) in zip(lines, texts, strict=True) if line.result}
    origins = [
        Origin(*text, names.get(line.result, ""), tuple(names[word] for word in line.words if word in names))
        for line, text in zip(lines, texts, strict=True)
    ]
    return Listing(only_what_is_used(parse_module(ir), entry), {line: origins[at] for line, at in indices.items()})
