"""One line of a query, such as `%sum = add|sub nuw i8, constant -> int`, and the elements that fit it."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from fuzz.queries.elements import IN_CONTEXT, NUMBERED_WORDS, OPERATIONS, WORDS, Element, Index, Key, is_named
from fuzz.queries.tokens import Tokens
from fuzz.queries.type_patterns import TypePattern, span_of, starts_a_type
from warpsmith.ir.model import Composite, Constant, Expression, Filler, Local, Value
from warpsmith.ir.types import IntType, PointerType, VectorType, scalar

Bound = Mapping[str, Key]  # What each `%name` stands for.


def _is_filled(value: Value, *kinds: str) -> bool:
    return isinstance(value, Filler) and value.kind in kinds


def _is_null(value: Value) -> bool:
    return isinstance(value.type, PointerType) and (isinstance(value, Constant) or _is_filled(value, "zeroinitializer"))


# Where an element is in its function, against that of the line before.
_PLACES: dict[str, Callable[[Element, Element], bool]] = {
    "then": lambda element, last: element.position > last.position,
    "elsewhere": lambda element, last: element.block != last.block,
}


def _has_zero(value: Value) -> bool:
    """Of any type, with no bit set. A vector has if one of its elements is."""
    if isinstance(value, Composite):
        return any(map(_has_zero, value.elements))
    return value.bits == 0 if isinstance(value, Constant) else _is_filled(value, "zeroinitializer")


_KINDS: dict[str, Callable[[Value], bool]] = {
    "constant": lambda value: not isinstance(value, Local),
    "variable": lambda value: isinstance(value, Local),
    "null": _is_null,
    "zero": _has_zero,
    "poison": lambda value: _is_filled(value, "poison", "undef"),
    "expression": lambda value: isinstance(value, Expression),
    "sum": lambda value: isinstance(value, Expression) and value.instruction.op in ("add", "sub"),
    "splat": lambda value: (
        isinstance(value, Composite) and isinstance(value.type, VectorType) and len(set(value.elements)) == 1
    ),
}


def _is_within(value: Value, low: float, high: float) -> bool:
    """Read as signed or as unsigned. A vector is if one of its elements is."""
    type_ = scalar(value.type)
    if not isinstance(type_, IntType):
        return False
    if isinstance(value, Composite):
        return any(_is_within(one, low, high) for one in value.elements)
    if isinstance(value, Constant):
        signed = value.bits - (value.bits >> (type_.bits - 1) << type_.bits)
        return low <= value.bits <= high or low <= signed <= high
    return _is_filled(value, "zeroinitializer") and low <= 0 <= high


@dataclass(frozen=True)
class Operand:
    type: TypePattern | None
    kinds: tuple[str, ...]
    spans: tuple[tuple[float, float], ...]  # Of a constant integer.
    name: str
    is_indirect: bool  # It need only be computed from the named value.

    def has_number(self, value: Value) -> bool:
        return any(_is_within(value, *span) for span in self.spans)

    def fits(self, value: Value, index: Index) -> bool:
        if self.type and not self.type.matches(value.type, index.layout):
            return False
        for kind in self.kinds:
            if _KINDS[kind](value):
                return True
        return self.has_number(value) if self.spans else not self.kinds


@dataclass(frozen=True, eq=False)
class Line:
    name: str
    place: str  # One of _PLACES, or nothing.
    operations: tuple[str, ...]
    words: tuple[frozenset[str], ...]  # One of each set is needed.
    absent: frozenset[str]
    operands: tuple[Operand, ...]  # In this order, with any others between them.
    type: TypePattern | None

    @property
    def names(self) -> set[str]:
        return {self.name, *(operand.name for operand in self.operands)} - {""}

    @cached_property
    def _asks_about_operands(self) -> bool:
        return any(one.kinds or one.spans or (one.type and not one.type.is_any) for one in self.operands)

    def has_operation(self, op: str) -> bool:
        return op in self.operations or any(is_named(op, one) for one in self.operations if "*" in one)

    def candidates(self, index: Index) -> list[Element]:
        """The elements that fit, whatever the names stand for."""
        if not (found := index.named(self.operations)):
            return found
        if pattern := self.type:
            found = pattern.select(found, index.layout)
        if found and (self.words or self.absent):
            found = [element for element in found if self._has_words(self._words_of(element, index))]
        if found and self._asks_about_operands:
            found = [element for element in found if self._has_operands(element, index)]
        return found

    @cached_property
    def _words_in_context(self) -> list[str]:
        return [word for word in IN_CONTEXT if word in self.absent or any(word in group for group in self.words)]

    def _words_of(self, element: Element, index: Index) -> set[str]:
        return element.words().union(word for word in self._words_in_context if IN_CONTEXT[word](index, element))

    def _has_words(self, words: set[str]) -> bool:
        return self.absent.isdisjoint(words) and not any(group.isdisjoint(words) for group in self.words)

    def _has_operands(self, element: Element, index: Index) -> bool:
        rest = iter(element.operands)
        for operand in self.operands:
            for value in rest:
                if operand.fits(value, index):
                    break
            else:
                return False
        return True

    def is_placed(self, element: Element, last: Element) -> bool:
        return not self.place or (element.function == last.function and _PLACES[self.place](element, last))

    def bindings(self, element: Element, bound: Bound, search: Search) -> Iterator[Bound]:
        """Each way in which a candidate agrees with the names that are bound, with those that it adds."""
        own = {**bound, self.name: element.key} if self.name else bound
        return _bindings(self.operands, element.operands, element, own, search)


@dataclass
class Search:
    index: Index
    named: Mapping[str, Mapping[Key, Element]]  # For each name that a line defines, that line's candidates.


def _keys(operand: Operand, value: Value, user: Element, bound: Bound, search: Search) -> Collection[Key]:
    """What the operand's name could stand for."""
    keys = search.index.origins(user, value) if operand.is_indirect else {user.key_of(value)} - {None}
    if operand.name in bound:
        return keys & {bound[operand.name]}
    return keys & search.named[operand.name].keys() if operand.name in search.named else keys


def _bindings(
    operands: Sequence[Operand], values: Sequence[Value], user: Element, bound: Bound, search: Search
) -> Iterator[Bound]:
    if not operands:
        yield bound
        return
    first, rest = operands[0], operands[1:]
    for at, value in enumerate(values):
        if first.fits(value, search.index):
            if not first.name:  # The earliest leaves the most for the others.
                yield from _bindings(rest, values[at + 1 :], user, bound, search)
                return
            for key in _keys(first, value, user, bound, search):
                yield from _bindings(rest, values[at + 1 :], user, {**bound, first.name: key}, search)


def read_line(text: str) -> Line:
    tokens = Tokens(text)
    place, name = tokens.take("a place") if tokens.peek() in _PLACES else "", ""
    if tokens.peek().startswith("%"):
        name = tokens.take("a name")
        tokens.expect("=")
    operations = tokens.separated("|", lambda: _operation(tokens))
    words, absent = [], set[str]()
    while _is_word(tokens.peek().removeprefix("!")):
        if tokens.peek().startswith("!"):
            absent.add(tokens.take("a word")[1:])
        else:
            words.append(frozenset(tokens.separated("|", lambda: _word(tokens))))
    operands = tokens.separated(",", lambda: _operand(tokens)) if tokens.peek() not in ("", "->") else []
    type_ = TypePattern(tokens) if tokens.accept("->") else None
    if tokens.peek():
        raise tokens.error(f"`{tokens.peek()}` is out of place")
    return Line(name, place, tuple(operations), tuple(words), frozenset(absent), tuple(operands), type_)


def _operation(tokens: Tokens) -> str:
    token = tokens.take("an operation")
    if token not in (*OPERATIONS, "*") and not token.startswith("llvm."):
        raise tokens.error(f"`{token}` is not an instruction, an intrinsic or a declaration")
    return token


def _is_word(token: str) -> bool:
    return token in WORDS or re.fullmatch(rf"({'|'.join(NUMBERED_WORDS)})\(\d+\)", token) is not None


def _word(tokens: Tokens) -> str:
    if not _is_word(token := tokens.take("a word")):
        raise tokens.error(f"`{token}` is not a flag or another word that an element can have")
    return token


def _operand(tokens: Tokens) -> Operand:
    type_ = TypePattern(tokens) if starts_a_type(tokens.peek()) else None
    if tokens.peek() == "from" or tokens.peek().startswith("%"):
        is_indirect, name = tokens.accept("from"), tokens.take("a name")
        if not re.fullmatch(r"%\w+", name):
            raise tokens.error(f"expected a name such as %x and found `{name}`")
        return Operand(type_, (), (), name, is_indirect)
    if type_ and tokens.peek() in ("", ",", "->"):
        return Operand(type_, (), (), "", False)
    values = tokens.separated("|", lambda: tokens.take("an operand"))
    if unknown := [one for one in values if one not in _KINDS and not span_of(one)]:
        raise tokens.error(f"`{unknown[0]}` is not a flag, a type or a kind of value")
    spans = tuple(filter(None, map(span_of, values)))
    return Operand(type_, tuple(one for one in values if one in _KINDS), spans, "", False)
