"""Puts a user's names and a tool's messages into Markdown, so that they stay text."""

from __future__ import annotations

import re
from collections.abc import Sequence

_MARKUP = re.compile(r"[\\`*<>\[\]&~|$#]|(?<![^\W_])_|_(?![^\W_])")  # An underscore inside a word is none.


def _ticks(text: str, least: int) -> str:
    return "`" * max(least, 1 + max(map(len, re.findall("`+", text)), default=0))


def fenced(text: str, language: str = "") -> str:
    fence = _ticks(text, 3)
    return f"{fence}{language}\n{text.strip(chr(10)).rstrip()}\n{fence}"


def code(text: str) -> str:
    text = " ".join(text.split())
    ticks, gap = _ticks(text, 1), " " if "`" in text else ""
    return f"{ticks}{gap}{text}{gap}{ticks}"


def plain(text: str) -> str:
    """One line in which nothing is markup. What GitHub would take for a mention or a link is put in a code span."""
    words = (
        code(word) if re.search(r"@\w|#\d|://|www\.", word) else _MARKUP.sub(r"\\\g<0>", word) for word in text.split()
    )
    return " ".join(words)


def with_spans(text: str) -> str:
    """Plain text in which backticks stand around code."""
    words = re.split(r"(?<!\S)`([^`]+)`", text)
    return " ".join(filter(None, (code(word) if at % 2 else plain(word) for at, word in enumerate(words))))


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3].rstrip() + "..."


def listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)
