"""Splits `.ll` text into tokens and walks over them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate

from warpsmith import limits
from warpsmith.errors import InvalidIR, PastLimit

END = ""
LOOKAHEAD = 5
# `\s` takes in non-breaking spaces, and a Markdown fence counts as a comment: both come with pasted IR.
_TOKEN = re.compile(
    r"""(?P<blank>(?:\s++|;[^\n]*|(?:```|~~~)[^\n]*|/\*[\s\S]*?\*/)+)
      | (?P<token>
            [%@$!c]?"[^"]*"
          | [-+]?\d+\.\d*(?:[eE][-+]?\d+)?(?![-\w$.:])
          | [-+](?:inf|qnan|s?nan\(0x[0-9a-fA-F]+\))(?![-\w$.:])
          | [%@!\#^]?[-a-zA-Z$._0-9\\]+
          | [][(){}<>=,*:!|]
        )[ ]*
      | (?P<stray>.)""",
    re.VERBOSE,
)
_DEPTH_CHANGES = dict.fromkeys("([{<", 1) | dict.fromkeys(")]}>", -1)


class Tokens:
    def __init__(self, text: str) -> None:
        self.words: list[str] = []
        self.lines: list[int] = []
        self.at = 0
        self._depth = 0
        line = 1
        for match in _TOKEN.finditer(text):
            word = match[match.lastindex or 0]
            if match.lastgroup == "token":
                self.words.append(word)
                self.lines.append(line)
            elif match.lastgroup == "stray":
                what = "a string that is never closed" if word == '"' else f"unexpected character {_described(word)}"
                raise InvalidIR(what, line)
            if "\n" in word:
                line += word.count("\n")
        self.words += [END] * LOOKAHEAD
        self.lines += [self.lines[-1] if self.lines else 1] * LOOKAHEAD

    @property
    def line(self) -> int:
        return self.lines[self.at]

    @property
    def starts_line(self) -> bool:
        return self.peek() == END or self.lines[self.at] != self.lines[self.at - 1]

    def peek(self, ahead: int = 0) -> str:
        return self.words[self.at + ahead]

    def take(self) -> str:
        word = self.words[self.at]
        if word == END:
            raise InvalidIR("the file ends too early", self.line)
        self.at += 1
        return word

    def accept(self, word: str) -> bool:
        if self.words[self.at] != word:
            return False
        self.at += 1
        return True

    def expect(self, word: str) -> None:
        if not self.accept(word):
            raise self.expected(f"'{word}'")

    def expected(self, what: str) -> InvalidIR:
        found = f"'{self.peek()[:40]}'" if self.peek() else "the end of the file"
        return InvalidIR(f"expected {what}, found {found}", self.line)

    def number(self) -> int:
        if not re.fullmatch(r"\d{1,20}", self.peek()):
            raise self.expected("a number")
        return int(self.take())

    def items(self, closer: str) -> Iterator[None]:
        """Yields before each item of a comma-separated list, and takes the closer."""
        if not self.accept(closer):
            yield
            while self.accept(","):
                yield
            self.expect(closer)

    def group(self) -> list[str]:
        """One token, or a bracket with all that it encloses."""
        start, depth = self.at, 0
        while True:
            word = self.take()
            depth += _DEPTH_CHANGES.get(word, 0)
            if depth <= 0:
                return self.words[start : self.at]

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        self.check_nesting(self._depth)
        yield
        self._depth -= 1

    def check_nesting(self, depth: int) -> None:
        if depth > limits.NESTING:
            raise PastLimit(f"nested more than {limits.NESTING} deep, which is the limit", self.line)


def _described(character: str) -> str:
    return f"U+{ord(character):04X} ({unicodedata.name(character, 'a control character').lower()})"


def nesting_of(text: str) -> int:
    """How deep the brackets of a text go."""
    return max(accumulate(_DEPTH_CHANGES.get(character, 0) for character in text))


def join(words: list[str]) -> str:
    """Tokens as text, spaced much as LLVM spaces them."""
    parts: list[str] = []
    for before, word in zip(["(", *words], words, strict=False):
        opens_call = word == "(" and before not in ",=:"
        tight = before in ("(", "[", "<", "!", "{") or word in (")", "]", ">", "}", ",", ":", "*") or opens_call
        parts.append(word if tight else " " + word)
    return "".join(parts)
