"""The assembler's expressions, in which LLVM gives register counts, stack sizes and long branches."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable
from functools import lru_cache, reduce

from oracles.emulation.stops import Unsupported

SYMBOL = r'"(?:[^"\\]|\\.)*"|[\w.$]+'
_WORD = re.compile(rf"({SYMBOL})(\(?)")
_NUMBER = re.compile(r"\d+|0x[0-9a-fA-F]+")


def _greatest(*numbers: int) -> int:
    return max(numbers)


def _union(*numbers: int) -> int:
    return reduce(operator.or_, numbers)


def _aligned(size: int, alignment: int) -> int:
    return size + -size % alignment


_FUNCTIONS: dict[str, Callable[..., int]] = {
    "max": _greatest,
    "or": _union,
    "alignto": _aligned,
    "totalnumvgprs": lambda agprs, vgprs: _aligned(vgprs, 4) + agprs if agprs else vgprs,
    "extrasgprs": lambda *uses: 0,  # A count of SGPRs adds these, and then takes them away.
}
_OPERATORS: dict[type, Callable[..., int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.LShift: lambda number, count: number << count % 64,
    ast.RShift: operator.rshift,
    ast.USub: operator.neg,
    ast.Invert: operator.invert,
    ast.Gt: lambda a, b: -(a > b),
    ast.Or: lambda *numbers: int(any(numbers)),
    ast.And: lambda *numbers: int(all(numbers)),
}


def unquoted(symbol: str) -> str:
    if not symbol.startswith('"'):
        return symbol
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], symbol[1:-1])


def _value(node: ast.expr) -> int:
    match node:
        case ast.Constant(value=int(number)):
            return number
        case ast.UnaryOp(op, operand):
            return _OPERATORS[type(op)](_value(operand))
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            return _OPERATORS[type(op)](_value(left), _value(right))
        case ast.BoolOp(op, operands):
            return _OPERATORS[type(op)](*map(_value, operands))
        case ast.Call(ast.Name(name), arguments):
            return _FUNCTIONS[name[1:]](*map(_value, arguments))
    raise KeyError(type(node))


@lru_cache(4096)
def _computed(text: str) -> int:
    return _value(ast.parse(text.replace("||", " or ").replace("&&", " and "), mode="eval").body)


def evaluate(text: str, value_of: Callable[[str], int | None]) -> int:
    """`value_of` gives a symbol's value, or None if it has none. A symbol's name may be all digits."""

    def spelled(match: re.Match[str]) -> str:
        word = match[1]
        if match[2]:
            return f"_{word}("  # One function has the name of a keyword.
        if _NUMBER.fullmatch(word):
            return word
        if (value := value_of(unquoted(word))) is None:
            raise Unsupported(f"the symbol {word[:60]} is defined in another module")
        return f"({value})"

    try:
        return _computed(_WORD.sub(spelled, text.strip()))
    except (SyntaxError, KeyError, TypeError, ValueError, ZeroDivisionError, RecursionError, MemoryError):
        raise Unsupported(f"the expression {text[:60]} is not implemented") from None
