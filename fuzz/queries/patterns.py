"""The patterns of format 1: regular expressions, each of which must match the printed IR. See docs/known-bugs.md."""

from __future__ import annotations

import bisect
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from fuzz.queries.elements import FUNCTION, FUNCTION_RESULT, Element, Index
from fuzz.queries.query import Site
from warpsmith.backends.targets import spell_version
from warpsmith.ir.model import Function, Instruction, Parameter, Variable
from warpsmith.ir.printer import print_header, print_instructions, print_variable

_FLOW = " -> "


@dataclass(frozen=True)
class Pattern:
    parts: tuple[str, ...]

    def __post_init__(self) -> None:
        for part in self.parts:
            re.compile(part)

    @property
    def detail(self) -> int:
        return len(self.parts)

    def sites(self, index: Index) -> list[Site]:
        """Those of the expression that matches the fewest, so that the least is taken out."""
        found = []
        for part in self.parts:
            if not (elements := (_flow(index) if _FLOW in part else _code(index)).elements(part)):
                return []
            found.append(elements)
        fewest = min(found, key=lambda elements: (any(one.op == FUNCTION for one in elements), len(elements)))
        return [Site(element) for element in fewest]


class _Text:
    """Lines, each with the element that it prints."""

    def __init__(self, lines: Iterable[tuple[str, Element]]) -> None:
        self._lines = list(lines)
        self._whole = "\n".join(line for line, _ in self._lines)
        self._ends = list(itertools.accumulate(len(line) + 1 for line, _ in self._lines))

    def elements(self, part: str) -> list[Element]:
        """Those of the lines where a match begins, even inside another match."""
        expression, found, at = re.compile(part, re.MULTILINE), [], 0
        while self._lines and at <= len(self._whole) and (match := expression.search(self._whole, at)):
            line = bisect.bisect_right(self._ends, match.start())
            found.append(self._lines[line][1])
            at = self._ends[line]
        return list(dict.fromkeys(found))


@lru_cache(1)
def _flow(index: Index) -> _Text:
    def name(element: Element) -> str:
        return element.op.removeprefix("llvm.")

    users = (one for one in index.elements if isinstance(one.source, Instruction))
    uses = ((index.definitions.get(user.key_of(operand)), user) for user in users for operand in user.operands)
    return _Text(
        (name(value) + _FLOW + name(user), user)
        for value, user in uses
        if value and isinstance(value.source, Instruction)
    )


@lru_cache(1)
def _code(index: Index) -> _Text:
    return _Text(_lines(index))


def _lines(index: Index) -> Iterator[tuple[str, Element]]:
    case, codegen = index.case, index.case.codegen
    options = [f"--arch {codegen.arch}", f"-O{codegen.level}"]
    options += [f"--ptx {spell_version(codegen.ptx)}"] if codegen.ptx else []
    options += ["--isel global"] if codegen.global_isel else []
    options += [f"--passes {codegen.passes}"] if codegen.passes else []
    yield from ((f"; {option}", index.definitions["", case.kernel]) for option in options)
    yield from ((print_variable(one.source), one) for one in index.elements if isinstance(one.source, Variable))
    for function in case.module.functions:
        yield from _lines_of(function, [one for one in index.elements if one.function == function.name], index)


def _lines_of(function: Function, own: list[Element], index: Index) -> Iterator[tuple[str, Element]]:
    quoted = [text for text in function.attributes if text[0] == '"']
    bare = replace(function, parameters=(), attributes=tuple(one for one in function.attributes if one not in quoted))
    itself = own[0] if own else index.definitions["", index.case.kernel]
    yield print_header(bare), next((one for one in own if one.op == FUNCTION_RESULT), itself)
    yield from ((print_header(bare, parameters=(one.source,)), one) for one in own if isinstance(one.source, Parameter))
    yield from ((print_header(replace(bare, attributes=(text,))), itself) for text in quoted)
    printed = (line for block in function.blocks for line in print_instructions(block))
    yield from zip(printed, (one for one in own if isinstance(one.source, Instruction)), strict=True)
