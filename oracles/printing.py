"""What a kernel gives to printf. The text is never made: a format and its values are compared as they are."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

from oracles.buffers import Buffer

_CONVERSION = re.compile(rb"%[-+ #0]*(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|[jzt])?(.?)", re.DOTALL)


class Message(NamedTuple):
    thread: int
    format: bytes
    values: Buffer  # One after another, with the characters of a string and its zero, and nothing for an address.

    def __str__(self) -> str:
        values = f" with {self.values.hex()}" if len(self.values.data) else ""
        return f"{self.format.decode(errors='replace')[:80]!r}{values[:120]}"

    def differs_from(self, other: Message) -> bool:
        if (self.thread, self.format, len(self.values.data)) != (other.thread, other.format, len(other.values.data)):
            return True
        return bool(self.values.differs_from(other.values).any())


Printed = tuple[Message, ...]


class Conversion(NamedTuple):
    offset: int  # Of its value, where each is at its natural alignment.
    size: int
    letter: str


def conversions(format_: bytes) -> list[Conversion] | None:
    """The values that a format takes. None if it has a conversion that CUDA lacks."""
    found, end = [], 0
    for width, precision, length, letter in _CONVERSION.findall(format_):
        if letter == b"%":
            continue
        if not letter or letter not in b"cdiouxXpseEfFgGaA":
            return None
        is_wide = letter in b"pseEfFgGaA" or (letter != b"c" and length not in (b"", b"h", b"hh"))
        for size, kind in [(4, "d")] * [width, precision].count(b"*") + [(8 if is_wide else 4, letter.decode())]:
            found.append(Conversion(end + -end % size, size, kind))
            end = found[-1].offset + size
    return found


def in_order(messages: Iterable[Message]) -> Printed:
    """Threads print in no fixed order, but each in its own."""
    return tuple(sorted(messages, key=lambda message: message.thread))


def misprint(expected: Printed, actual: Printed) -> str:
    """The first difference in words, or nothing."""
    for right, found in zip_longest(expected, actual):
        if right is None or (found is not None and found.thread < right.thread):
            return f"Thread {found.thread} prints {found}, which it should not."
        if found is None or found.thread > right.thread:
            return f"Thread {right.thread} does not print {right}."
        if right.differs_from(found):
            return f"Thread {right.thread} prints {found}, and should print {right}."
    return ""
