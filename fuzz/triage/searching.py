"""Searches a text with many regular expressions quickly, by first looking for the plain words that each one needs."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from functools import cache, lru_cache

from fuzz.triage.literals import literals_of

# An escape, a flag or a character class through which a match may take in a newline, or tell a line from the text.
_MAY_SPAN_LINES = re.compile(r"\\[nsWDAZzxuUN0]|\[\^|\(\?[a-zA-Z]*s|[\x00-\n]|\\[abt1-7]-|\\[1-7][0-7]")


class Text:
    """Remembers where words are, since many expressions ask for the same ones."""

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
        end = self.whole.find("\n", at)
        return end if end >= 0 else len(self.whole)

    def lines_starting(self, word: str) -> list[int]:
        if word not in self._line_starts:
            later = [at + 1 for at in self.places_of("\n" + word)]
            self._line_starts[word] = [0, *later] if self.whole.startswith(word) else later
        return self._line_starts[word]


class Search:
    """`re` skips quickly to a literal start. For any other start it tries every position, which this avoids."""

    def __init__(self, expression: str) -> None:
        self.compiled = re.compile(expression, re.MULTILINE)
        self._needs, self._lead, starts_with_word = literals_of(expression)
        self._is_by_line = self._needs and not starts_with_word and not _MAY_SPAN_LINES.search(expression)

    def may_find(self, text: Text) -> bool:
        """Whether the text has the words that a match needs. Most texts do not, and this is quick to tell."""
        for choice in self._needs:  # noqa: SIM110 (`all` with a generator is slower, and this is the hot loop)
            if not any(map(text.has, choice)):
                return False
        return True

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


_search_for = lru_cache(4096)(Search)


class Matches:
    """Where expressions match in one text. Each search goes only as far as it is asked to, and is never repeated."""

    def __init__(self, whole: str) -> None:
        self._text = Text(whole)
        self._begun: dict[str, Iterator[int]] = {}

    def has(self, expression: str) -> bool:
        return _search_for(expression).may_find(self._text) and next(self.starts(expression), None) is not None

    def starts(self, expression: str) -> Iterator[int]:
        """As `Search.starts` gives them."""
        begun = self._begun.get(expression) or _search_for(expression).starts(self._text)
        self._begun[expression], starts = itertools.tee(begun)  # The copy that is kept stays at the first match.
        return starts
