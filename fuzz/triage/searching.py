"""Searches a text with many regular expressions quickly, by first looking for the plain words that each one needs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

Choice = tuple[str, ...]  # A match contains at least one of these.
_MAY_SPAN_LINES = re.compile(r"\\[nsWDAZxuUN0]|\[\^|\(\?[a-zA-Z]*s|[\x00-\n]|\\[ta]-|\\[1-7][0-7]")


class Text:
    """Many expressions need the same words, and begin with the same ones."""

    def __init__(self, whole: str) -> None:
        self.whole = whole
        self.has = cache(whole.__contains__)
        self._line_starts: dict[str, list[int]] = {}

    def places_of(self, word: str) -> Iterator[int]:
        at = self.whole.find(word)
        while at >= 0:
            yield at
            at = self.whole.find(word, at + 1)

    def end_of_line(self, at: int) -> int:
        return self.whole.find("\n", at) % (len(self.whole) + 1)

    def lines_starting(self, word: str) -> list[int]:
        if word not in self._line_starts:
            self._line_starts[word] = [0] * self.whole.startswith(word) + [at + 1 for at in self.places_of("\n" + word)]
        return self._line_starts[word]


class Search:
    """`re` skips quickly to a literal start. For any other start it tries every position, which this avoids."""

    def __init__(self, expression: str) -> None:
        self.compiled = re.compile(expression, re.MULTILINE)
        items = [] if self.compiled.flags & re.IGNORECASE else list(_parser.parse(expression))
        kinds = [kind for kind, _ in items]
        self._needs = _needs(items)
        is_anchored = items[:1] == [(_parser.AT, _parser.AT_BEGINNING)] and kinds[1:2] == [_parser.LITERAL]
        self._lead = next(_choices(items[1:]))[0] if is_anchored else ""
        self._is_by_line = self._needs and kinds[0] is not _parser.LITERAL and not _MAY_SPAN_LINES.search(expression)

    def finds(self, text: Text) -> bool:
        for choice in self._needs:
            if not any(map(text.has, choice)):
                return False
        return next(self.starts(text), None) is not None

    def starts(self, text: Text) -> Iterator[int]:
        """A position in each line where a match begins, even inside another match. A line may come more than once."""
        whole = text.whole
        if self._lead:
            yield from (at for at in text.lines_starting(self._lead) if self.compiled.match(whole, at))
        elif self._is_by_line:
            for word in min(self._needs, key=lambda choice: sum(map(whole.count, choice))):
                for at in text.places_of(word):
                    if self.compiled.search(whole, whole.rfind("\n", 0, at) + 1, text.end_of_line(at)):
                        yield at
        else:
            at = 0
            while at <= len(whole) and (match := self.compiled.search(whole, at)):
                yield match.start()
                at = text.end_of_line(match.start()) + 1


search_for = lru_cache(4096)(Search)


def _needs(items: list[Any]) -> list[Choice]:
    """The most telling first. A word of one character is in any kernel, so it is the last resort."""
    choices = sorted(_choices(items), key=lambda choice: -min(map(len, choice)))
    return choices[:1] + [choice for choice in choices[1:] if min(map(len, choice)) > 1]


def _choices(items: list[Any]) -> Iterator[Choice]:
    word = ""
    for kind, argument in items:
        if kind is _parser.LITERAL:
            word += chr(argument)
            continue
        if word:
            yield (word,)
        word = ""
        if kind is _parser.SUBPATTERN and not argument[1] & re.IGNORECASE:
            yield from _choices(list(argument[3]))
        elif kind is _parser.BRANCH and all(arms := [_needs(list(arm)) for arm in argument[1]]):
            yield tuple(word for needs in arms for word in needs[0])
    if word:
        yield (word,)
