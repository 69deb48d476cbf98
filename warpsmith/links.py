"""Pointers inside arguments: a struct or a buffer may hold the address of another buffer."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from warpsmith.errors import UserError
from warpsmith.ir.layout import Layout
from warpsmith.ir.model import Parameter
from warpsmith.ir.types import PTR

MOST_ARGUMENTS = 4096


class Link(NamedTuple):
    """The bytes at `offset` in one argument hold the address of another's buffer. Arguments count from 0."""

    argument: int
    offset: int
    target: int

    def __str__(self) -> str:
        return f"{self.argument}+{self.offset}={self.target}"


def read_links(texts: Sequence[str] | None) -> tuple[Link, ...] | None:
    links = []
    for text in texts or ():
        if not (match := re.fullmatch(r"(\d{1,9})(?:\+(\d{1,9}))?=(\d{1,9})", text)):
            raise UserError(f"--link takes ARGUMENT+OFFSET=BUFFER in numbers, such as 0+8=3, not '{text[:40]}'")
        links.append(Link(int(match[1]), int(match[2] or 0), int(match[3])))
        if max(links[-1].target + 1, len(links)) > MOST_ARGUMENTS:
            raise UserError(f"there are more arguments or links than the limit of {MOST_ARGUMENTS}")
    return tuple(links) or None


def with_linked(parameters: tuple[Parameter, ...], links: Sequence[Link]) -> tuple[Parameter, ...]:
    """The parameters, and one more for each buffer that only links point to, such as `buffer.3` for argument 3."""
    count = max((link.target + 1 for link in links), default=0)
    return parameters + tuple(Parameter(PTR, f"buffer.{at}") for at in range(len(parameters), count))


def link_problem(links: Sequence[Link], parameters: Sequence[Parameter], sizes: Sequence[int], layout: Layout) -> str:
    """What is wrong with the links among arguments of these sizes, if anything."""
    width, last = layout.size(PTR), None
    for link in sorted(links):
        if max(link.argument, link.target) >= len(sizes):
            return f"--link {link}: positions count from 0, and there are only {len(sizes)} in all"
        if not parameters[link.target].is_buffer:
            return f"--link {link}: argument {link.target} is passed by value, so it has no address"
        if link.offset + width > sizes[link.argument]:
            return f"--link {link}: an address takes {width} bytes, and the argument ends at {sizes[link.argument]}"
        if last and last.argument == link.argument and link.offset < last.offset + width:
            return f"--link {link} overlaps --link {last}"
        last = link
    return ""
