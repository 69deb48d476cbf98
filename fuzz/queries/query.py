"""A query: lines that each name an element of the IR or an option, all of which a kernel must have."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from fuzz.queries.elements import Element, Index
from fuzz.queries.lines import Bound, Line, Search, read_line
from warpsmith.errors import UserError

_OPTION = re.compile(r"--arch=[\w*?-]+|-O[0-3]|--ptx=[\d.*?]+|--isel=(global|dag)|--passes(=[\w<>,*?-]+)?")
_COMMON = {"*", "load", "store", "getelementptr"}
MOST_LINES = 12


class Site(NamedTuple):
    """An element that a bug needs, with the line that asked for it."""

    element: Element
    line: Line | None = None


class _Parsed(NamedTuple):
    options: tuple[tuple[str, ...], ...]  # One of each tuple is needed.
    groups: tuple[tuple[Line, ...], ...]  # Lines that share no name and no place are searched apart.
    by_rarity: tuple[Line, ...]  # Most kernels lack the first of these, which is quick to tell.


@dataclass(frozen=True)
class Query:
    """Raises UserError for a text that is not one. Its sites are the elements of its first line that is no option."""

    text: str

    def __post_init__(self) -> None:
        _parsed(self.text)

    @property
    def lines(self) -> tuple[Line, ...]:
        return _parsed(self.text).by_rarity

    @property
    def detail(self) -> int:
        """How much it asks for."""
        return sum(1 + len(line.words) + len(line.operands) + bool(line.type) for line in self.lines)

    def sites(self, index: Index) -> list[Site]:
        """What must be replaced for the case to lose this shape. Empty if it does not have it."""
        options, groups, by_rarity = _parsed(self.text)
        if options and not _has_options(options, index.options):
            return []
        candidates: dict[Line, list[Element]] = {}
        for line in by_rarity:
            if not candidates.setdefault(line, line.candidates(index)):
                return []
        if not _keep_linked(candidates):
            return []
        named = {line.name: {one.key: one for one in candidates[line]} for line in by_rarity if line.name}
        search, steps = Search(index, named), [[(line, candidates[line]) for line in group] for group in groups]
        if not all(_can_bind(group, {}, None, search) for group in steps[1:]):
            return []
        (first, elements), *rest = steps[0]
        return [Site(one, first) for one in elements if _can_bind([(first, [one]), *rest], {}, None, search)]


def _keep_linked(candidates: dict[Line, list[Element]]) -> bool:
    """Drops the candidates that lack a user or an operand which their line needs, so that fewer are tried in pairs."""
    definers = {line.name: line for line in candidates if line.name}
    for user in tuple(candidates):
        for operand in user.operands:
            if not operand.is_indirect and (definer := definers.get(operand.name)) and definer is not user:
                keys = {one.key for one in candidates[definer]}
                uses = [(one, key) for one in candidates[user] for key in map(one.key_of, one.operands) if key in keys]
                if not uses:
                    return False
                used = {key for _, key in uses}
                candidates[user] = list(dict.fromkeys(one for one, _ in uses))
                candidates[definer] = [one for one in candidates[definer] if one.key in used]
    return True


def _can_bind(steps: Sequence[tuple[Line, list[Element]]], bound: Bound, last: Element | None, search: Search) -> bool:
    if not steps:
        return True
    line, candidates = steps[0]
    for element in [search.named[line.name][bound[line.name]]] if line.name in bound else candidates:
        if last and not line.is_placed(element, last):
            continue
        if any(_can_bind(steps[1:], more, element, search) for more in line.bindings(element, bound, search)):
            return True
    return False


@lru_cache(4096)
def _has_options(wanted: tuple[tuple[str, ...], ...], given: tuple[str, ...]) -> bool:
    return all(any(fnmatchcase(option, one) for one in choices for option in given) for choices in wanted)


@lru_cache(4096)
def _parsed(text: str) -> _Parsed:
    options, lines = [], []
    for line in filter(None, (one.partition(";")[0].strip() for one in text.splitlines())):
        if line.startswith("-"):
            options.append(tuple(one.strip() for one in line.split("|")))
            if unknown := [one for one in options[-1] if not _OPTION.fullmatch(one)]:
                examples = "--arch=sm_9*, -O0, --ptx=8.3, --isel=global or --passes"
                raise UserError(f"`{unknown[0]}` is not an option of a query, such as {examples}")
        else:
            lines.append(read_line(line))
    if not 1 <= len(lines) <= MOST_LINES:
        raise UserError(f"a query names 1 to {MOST_LINES} elements, and this one names {len(lines)}")
    if lines[0].place:
        raise UserError(f"`{lines[0].place}` needs a line before it")
    if len(names := [line.name for line in lines if line.name]) > len(set(names)):
        raise UserError("two lines of a query define one name")
    by_rarity = sorted(lines, key=lambda line: (not _COMMON.isdisjoint(line.operations), not (line.type or line.words)))
    return _Parsed(tuple(options), _grouped(lines), tuple(by_rarity))


def _grouped(lines: list[Line]) -> tuple[tuple[Line, ...], ...]:
    """In their own order, so the first line leads the first group."""
    labels = list(range(len(lines)))
    for at, line in enumerate(lines):
        for before in range(at):
            if line.names & lines[before].names or (line.place and before == at - 1):
                joined, kept = max(labels[at], labels[before]), min(labels[at], labels[before])
                labels = [kept if label == joined else label for label in labels]
    pairs = list(zip(labels, lines, strict=True))
    return tuple(tuple(line for own, line in pairs if own == label) for label in dict.fromkeys(labels))
