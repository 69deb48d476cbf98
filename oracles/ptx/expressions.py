"""Folds integer constant expressions, which people write in inline PTX: `(0xF0 & 0xCC) | 0xAA` (PTX ISA 4.5.3)."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable

_EXPRESSION = re.compile(r"(?:0[xX][0-9a-fA-F]++|[1-9]\d*+|0(?!\w)|[-+*&|^~()]|<<)++")
_MOST_CHARACTERS = 200
# Only those whose low 64 bits are the same for signed and unsigned operands. C ranks them as Python does.
_UNARY: dict[type, Callable[[int], int]] = {ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert}
_BINARY: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.LShift: lambda a, b: a << range(64).index(b),
}


def _value(node: ast.expr) -> int:
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        return node.value
    if isinstance(node, ast.UnaryOp):
        return _UNARY[type(node.op)](_value(node.operand))
    if isinstance(node, ast.BinOp) and type(node.op) in _BINARY:
        return _BINARY[type(node.op)](_value(node.left), _value(node.right))
    raise ValueError(node)


def folded(text: str) -> str:
    """An operand without spaces, as a number if it is such an expression. So is the offset in `[name+4*8]`."""
    if text[0] == "[" and "+" in text:
        base, _, offset = text[:-1].partition("+")
        return f"{base}+{folded(offset)}]" if offset else text
    if text.lstrip("-").isalnum() or len(text) > _MOST_CHARACTERS or not _EXPRESSION.fullmatch(text):
        return text
    try:
        return str((_value(ast.parse(text, mode="eval").body) + (1 << 63)) % (1 << 64) - (1 << 63))
    except (SyntaxError, ValueError):
        return text
