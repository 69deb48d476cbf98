"""Patterns for types, such as `i65..127`, `<n x half|bfloat>` or `with odd`."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from fuzz.queries.elements import Element
from fuzz.queries.tokens import Tokens
from warpsmith.ir.layout import Layout, Unsized
from warpsmith.ir.types import (
    FLOATS,
    ArrayType,
    FloatType,
    HandleType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
    View,
    is_aggregate,
)

Test = Callable[[Type, Layout], bool]
_RANGE = r"(-?\d{1,80})(\.\.(-?\d{1,80})?)?"
_MOST_REMEMBERED = 4096


def span_of(text: str) -> tuple[float, float] | None:
    """The bounds that `3`, `3..7` or `3..` stands for."""
    if not (match := re.fullmatch(_RANGE, text)):
        return None
    low = int(match[1])
    return low, (int(match[3]) if match[3] else math.inf) if match[2] else low


def _is_power_of_two(number: int) -> bool:
    return number & (number - 1) == 0


def is_odd(type_: Type) -> bool:
    """An integer that is neither i1 nor a power of two of bytes."""
    return isinstance(type_, IntType) and (type_.bits in (2, 4) or not _is_power_of_two(type_.bits))


@lru_cache(_MOST_REMEMBERED)
def parts_in(type_: Type) -> tuple[Type, ...]:
    """A type and every type inside it, each once."""
    fields = type_.fields if isinstance(type_, StructType) else ()
    inner = (type_.element,) if isinstance(type_, ArrayType | VectorType) else fields
    return tuple(dict.fromkeys((type_, *(part for one in inner for part in parts_in(one)))))


def _bits_in(type_: Type, layout: Layout) -> int:
    if isinstance(type_, ArrayType):
        return type_.count * _bits_in(type_.element, layout)
    if isinstance(type_, StructType):
        return sum(_bits_in(field, layout) for field in type_.fields)
    return layout.bits(type_)


_NAMED: dict[str, Test] = {
    "_": lambda type_, _: True,
    "int": lambda type_, _: isinstance(type_, IntType),
    "odd": lambda type_, _: is_odd(type_),
    "fp": lambda type_, _: isinstance(type_, FloatType),
    "ptr": lambda type_, _: isinstance(type_, PointerType),
    "handle": lambda type_, _: isinstance(type_, HandleType),
    "padded": lambda type_, layout: _bits_in(type_, layout) < 8 * layout.size(type_),
}
_VIEWS = {"typed": View.TYPED, "cbuffer": View.CONSTANT}


def starts_a_type(token: str) -> bool:
    return token in (*_NAMED, *FLOATS, *_VIEWS, "with", "<", "[", "{") or bool(re.match(r"i\d|ptr\(|bytes\(", token))


class TypePattern:
    """Remembers its answers, since a few types come again and again."""

    def __init__(self, tokens: Tokens) -> None:
        self._test = _alternatives(tokens)
        self.is_any = self._test is _NAMED["_"]
        self._answers: dict[Layout, dict[str, bool]] = {}

    def matches(self, type_: Type, layout: Layout) -> bool:
        answers = self._answers.get(layout) or self._answers.setdefault(layout, {})
        answer = answers.get(type_.text)
        if answer is None:
            answer = False
            with suppress(Unsized):
                answer = self._test(type_, layout)
            if len(answers) < _MOST_REMEMBERED:
                answers[type_.text] = answer
        return answer

    def select(self, elements: list[Element], layout: Layout) -> list[Element]:
        answers = self._answers.get(layout, {})
        return [one for one in elements if answers.get(one.type.text, True) and self.matches(one.type, layout)]


def _alternatives(tokens: Tokens) -> Test:
    """`&` binds more tightly than `|`."""
    groups = tokens.separated("|", lambda: tokens.separated("&", lambda: _single(tokens)))
    if not groups[1:] and not groups[0][1:]:
        return groups[0][0]
    return lambda type_, layout: any(all(test(type_, layout) for test in group) for group in groups)


def _single(tokens: Tokens) -> Test:
    token = tokens.take("a type")
    if token in _NAMED:
        return _NAMED[token]
    if token in FLOATS:
        return lambda type_, _: type_.text == token
    if token in _VIEWS:
        held, view = _alternatives(tokens), _VIEWS[token]
        return lambda type_, layout: (
            isinstance(type_, HandleType) and type_.view is view and held(type_.element or type_, layout)
        )
    if token in ("with", "{"):
        inner = _alternatives(tokens)
        if token == "with":
            return lambda type_, layout: any(inner(part, layout) for part in parts_in(type_))
        tokens.expect("}")
        return lambda type_, layout: is_aggregate(type_) and any(inner(part, layout) for part in parts_in(type_))
    if token in ("<", "["):
        return _sequence(tokens, VectorType if token == "<" else ArrayType)
    return _with_number(tokens, token)


def _with_number(tokens: Tokens, token: str) -> Test:
    match = re.fullmatch(r"(i)(.*)|(ptr|bytes)\((.*)\)", token)
    if not match or not (span := span_of(match[2] or match[4] or "")):
        raise tokens.error(f"`{token}` is not a type")
    low, high = span
    if match[1]:
        return lambda type_, _: isinstance(type_, IntType) and low <= type_.bits <= high
    if match[3] == "ptr":
        return lambda type_, _: isinstance(type_, PointerType) and low <= type_.space <= high
    return lambda type_, layout: low <= layout.size(type_) <= high


def _sequence(tokens: Tokens, kind: type[VectorType | ArrayType]) -> Test:
    counts = tokens.separated("|", lambda: _count(tokens))
    tokens.expect("x")
    element = _alternatives(tokens)
    tokens.expect(">" if kind is VectorType else "]")
    return lambda type_, layout: (
        isinstance(type_, kind) and any(fits(type_.count) for fits in counts) and element(type_.element, layout)
    )


def _count(tokens: Tokens) -> Callable[[int], bool]:
    token = tokens.take("a length")
    if token == "n":
        return lambda _: True
    if token == "npot":
        return lambda count: not _is_power_of_two(count)
    if not (span := span_of(token)):
        raise tokens.error(f"`{token}` is not a length; write a number, a range such as 2..4, `n` or `npot`")
    return lambda count: span[0] <= count <= span[1]
