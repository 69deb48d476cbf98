"""The words and signs of one line of a query."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from warpsmith.errors import UserError

T = TypeVar("T")
_TOKEN = re.compile(r"->|%\w+|(?:[\w.*!$]|-(?!>))+(?:\([\d.]*\))?|\S")
_LONGEST_LINE = 400  # Characters.
_MOST_NESTING = 32


class Tokens:
    def __init__(self, line: str) -> None:
        if len(line) > _LONGEST_LINE:
            raise UserError(f"a line of a query has at most {_LONGEST_LINE} characters, and one has {len(line)}")
        self._line, self._left = line, _TOKEN.findall(line)[::-1]
        if sum(token in ("with", "<", "[", "{") for token in self._left) > _MOST_NESTING:
            raise self.error(f"a line has at most {_MOST_NESTING} types with others inside them")

    def error(self, reason: str) -> UserError:
        return UserError(f"{reason}, in the query's line `{self._line}`")

    def peek(self) -> str:
        """Empty at the end."""
        return self._left[-1] if self._left else ""

    def take(self, what: str) -> str:
        if not self._left:
            raise self.error(f"{what} is missing at the end")
        return str(self._left.pop())

    def accept(self, token: str) -> bool:
        is_next = self.peek() == token
        if is_next:
            self._left.pop()
        return is_next

    def expect(self, token: str) -> None:
        if (found := self.take(f"`{token}`")) != token:
            raise self.error(f"expected `{token}` and found `{found}`")

    def separated(self, separator: str, read: Callable[[], T]) -> list[T]:
        items = [read()]
        while self.accept(separator):
            items.append(read())
        return items
