"""Reads a regular expression for the plain words that every match of it contains.

The reading is conservative: it may miss a word, but never claims one that a match can do without. It gives up on
an expression with syntax that it does not know, such as a flag, a comment, a back reference or a numeric escape.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

Choice = tuple[str, ...]  # A match contains at least one of these.
_TOKEN = re.compile(
    r"""
      (?P<repeat>     [*+?] | \{ [0-9]* ,? [0-9]* \} )
    | (?P<group>      \( (?: \?: | \?P<\w+> | (?!\?) ) )
    | (?P<lookaround> \(\? <? [=!] )
    | (?P<bar>        \| )
    | (?P<close>      \) )
    | (?P<line_start> \^ )
    | (?P<other>      [.$] | \\[AZbBdDsSwWafnrtv] | \[ \^?+ \]?+ (?: \\. | [^\]\\] )* \] )
    | (?P<literal>    \\[^0-9A-Za-z] | [^\\(\[] )
    | (?P<unknown>    . )
    """,
    re.VERBOSE | re.DOTALL,
)


class _Mark(Enum):
    LINE_START = auto()
    OTHER = auto()  # Anything that promises no word.


_Piece = str | Choice | _Mark  # A string is literal text.


class Literals(NamedTuple):
    needs: list[Choice]  # The most telling first.
    lead: str = ""  # The word after a leading `^`.
    starts_with_word: bool = False


def literals_of(expression: str) -> Literals:
    """For an expression that compiles."""
    tokens = list(_TOKEN.finditer(expression))
    if any(token.lastgroup == "unknown" for token in tokens):
        return Literals([])
    pieces = _read_group(iter(tokens))
    match pieces:
        case [_Mark.LINE_START, str(lead), *_]:
            return Literals(_needs(pieces), lead)
        case [str(), *_]:
            return Literals(_needs(pieces), starts_with_word=True)
    return Literals(_needs(pieces))


def _read_group(tokens: Iterator[re.Match[str]]) -> list[_Piece]:
    """Reads up to the parenthesis that closes a group, or to the end of the expression."""
    arms: list[list[list[_Piece]]] = [[]]  # Each has the pieces of its atoms, and a repeat applies to the last atom.
    for token in tokens:
        atoms = arms[-1]
        match token.lastgroup:
            case "close":
                break
            case "bar":
                arms.append([])
            case "literal":
                atoms.append([token[0][-1]])
            case "group":
                atoms.append(_read_group(tokens))
            case "lookaround":
                _read_group(tokens)
                atoms.append([_Mark.OTHER])
            case "repeat":
                atoms[-1:] = [[_Mark.OTHER]]
            case "line_start":
                atoms.append([_Mark.LINE_START])
            case _:
                atoms.append([_Mark.OTHER])
    if len(arms) == 1:
        return _joined(arms[0])
    needs = [_needs(_joined(atoms)) for atoms in arms]
    return [tuple(word for of_arm in needs for word in of_arm[0]) if all(needs) else _Mark.OTHER]


def _joined(atoms: list[list[_Piece]]) -> list[_Piece]:
    """The atoms' pieces in a row, with neighbouring literals made one word."""
    pieces: list[_Piece] = []
    for piece in itertools.chain.from_iterable(atoms):
        if pieces and isinstance(piece, str) and isinstance(last := pieces[-1], str):
            pieces[-1] = last + piece
        else:
            pieces.append(piece)
    return pieces


def _needs(pieces: list[_Piece]) -> list[Choice]:
    """The most telling first. A word of one character is in any kernel, so it is the last resort."""
    choices = [(piece,) if isinstance(piece, str) else piece for piece in pieces if not isinstance(piece, _Mark)]
    choices.sort(key=lambda choice: -min(map(len, choice)))
    return choices[:1] + [choice for choice in choices[1:] if min(map(len, choice)) > 1]
