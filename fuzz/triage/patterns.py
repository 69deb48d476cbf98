"""Patterns that say which kernels have a bug: regular expressions, each of which must match some line.

The lines are the kernel's IR as it is printed, without indentation. A function's header is repeated
for each parameter, with only that parameter in it, and once for each string attribute. The first lines
are `; --arch sm_80`, `; -O2` and, if the case has them, `; --ptx 7.5`, `; --isel global` and
`; --passes PIPELINE`. An expression that contains ` -> ` is matched against the data flow:
a line such as `icmp -> select` for each use.
"""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from fuzz.triage.searching import Matches
from oracles.reference.semantics import intrinsic_name
from warpsmith.backends.targets import spell_version
from warpsmith.case import Case
from warpsmith.ir.model import Instruction, Local
from warpsmith.ir.printer import print_header, print_instructions, print_variable

Pattern = tuple[str, ...]
FLOW = " -> "


def operation(instruction: Instruction) -> str:
    """The opcode, or an intrinsic's name without `llvm.` and its types."""
    is_intrinsic = instruction.op == "call" and instruction.callee.startswith("llvm.")
    return intrinsic_name(instruction.callee).removeprefix("llvm.") if is_intrinsic else instruction.op


def uses(case: Case) -> Iterator[tuple[Instruction, Instruction]]:
    """Each instruction with one that uses its result."""
    for function in case.module.functions:
        definitions = {instruction.name: instruction for instruction in function.instructions()}
        for instruction in function.instructions():
            for operand in instruction.operands:
                if isinstance(operand, Local) and operand.name in definitions:
                    yield definitions[operand.name], instruction


class _Text(Matches):
    """Lines, each with the record that made it, or 0."""

    def __init__(self, lines: Iterable[tuple[str, int]]) -> None:
        self._lines = list(lines)
        super().__init__("\n".join([line for line, _ in self._lines]))

    @cached_property
    def _ends(self) -> list[int]:
        return list(itertools.accumulate(len(line) + 1 for line, _ in self._lines))

    def records(self, part: str, fewer_than: float) -> set[int] | None:
        """The records that made the lines where a part matches.

        None if there are `fewer_than` or more, or if a matching line is not from a record and so cannot be dropped.
        """
        found = set()
        for at in self.starts(part) if self._lines else ():
            found.add(self._lines[bisect.bisect_right(self._ends, at)][1])
            if 0 in found or len(found) >= fewer_than:
                return None
        return found


class Listing:
    """A case as lines to match, each with the record that made it if the case is generated."""

    def __init__(self, case: Case, owners: Mapping[str, int] | None = None) -> None:
        self._case, self._code = case, _Text(_lines(case, owners or {}))
        self._found: dict[str, bool] = {}

    @cached_property
    def _flow(self) -> _Text:
        return _Text([(operation(value) + FLOW + operation(user), user.record) for value, user in uses(self._case)])

    def _text_for(self, part: str) -> _Text:
        return self._flow if FLOW in part else self._code

    def has(self, part: str) -> bool:
        if part not in self._found:
            self._found[part] = self._text_for(part).has(part)
        return self._found[part]

    def matches(self, pattern: Pattern) -> bool:
        return all(map(self.has, pattern))

    def records_to_drop(self, pattern: Pattern) -> set[int]:
        """The smallest set of records whose removal leaves some part of a matching pattern without a match."""
        fewest: set[int] = set()
        for part in pattern:
            fewest = self._text_for(part).records(part, len(fewest) or math.inf) or fewest
        return fewest


def _lines(case: Case, owners: Mapping[str, int]) -> Iterator[tuple[str, int]]:
    yield f"; --arch {case.codegen.arch}", 0
    yield f"; -O{case.codegen.level}", 0
    if case.codegen.ptx:
        yield f"; --ptx {spell_version(case.codegen.ptx)}", 0
    if case.codegen.global_isel:
        yield "; --isel global", 0
    if case.codegen.passes:
        yield f"; --passes {case.codegen.passes}", 0
    for variable in case.module.variables:
        yield print_variable(variable), variable.record
    for function in case.module.functions:
        bare = replace(
            function, parameters=(), attributes=tuple(text for text in function.attributes if text[0] != '"')
        )
        yield print_header(bare), function.record
        for parameter in function.parameters:
            yield print_header(bare, parameters=(parameter,)), owners.get(parameter.name, 0)
        for text in function.attributes:
            if text[0] == '"':
                yield print_header(replace(bare, attributes=(text,))), owners.get(text.partition("=")[0], 0)
        for block in function.blocks:
            yield from zip(print_instructions(block), [one.record for one in block.instructions], strict=True)
