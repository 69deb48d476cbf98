"""Searches a text with many regular expressions quickly, by first looking for the plain words that each one needs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

Choice = tuple[str, ...]  # A match contains at least one of these.
_MAY_SPAN_LINES = re.compile(r"\\[nsWDAZxuUN0]|\[\^|\(\?[a-zA-Z]*s|[\x00-\n]|\\[ta]-|\\[1-7][0-7]")


class Search:
    def __init__(self, expression: str) -> None:
        self.compiled = re.compile(expression, re.MULTILINE)
        items = [] if self.compiled.flags & re.IGNORECASE else list(_parser.parse(expression))
        self._needs = _needs(items)
        self._is_by_line = bool(self._needs) and not _MAY_SPAN_LINES.search(expression)

    def finds(self, text: str) -> bool:
        for choice in self._needs:
            for word in choice:
                if word in text:
                    break
            else:
                return False
        if not self._is_by_line:
            return self.compiled.search(text) is not None
        needs = self._needs
        for word in min(needs, key=lambda choice: sum(map(text.count, choice))) if len(needs) > 1 else needs[0]:
            at = text.find(word)
            while at >= 0:
                end = text.find("\n", at) % (len(text) + 1)
                if self.compiled.search(text, text.rfind("\n", 0, at) + 1, end):
                    return True
                at = text.find(word, end)
        return False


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
