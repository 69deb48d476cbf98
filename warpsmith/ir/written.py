"""A file's own text, for a compiler to read in place of the printed model."""

from __future__ import annotations

import re
from dataclasses import replace

from warpsmith.ir.model import Block, Function, Instruction, Module, Written
from warpsmith.ir.printer import print_body
from warpsmith.ir.types import VOID

_TARGET = re.compile(r'^[ \t]*target[ \t]+(triple|datalayout)[ \t]*=[ \t]*"([^"\n]*)"', re.MULTILINE)
_NOT_FOR_THE_COMPILER = re.compile(r"^[ \t]*(?:;|```|~~~).*", re.MULTILINE)
_PASTED_SPACE = re.compile(r'"[^"]*"|;.*|([^\S\x00-\x7f])')
_NAME = r'@("[^"\n]*"|[-\w$.]+)'
_DEFINITION = re.compile(rf"^[ \t]*define\b[^@\n]*{_NAME}", re.MULTILINE)
_CALL = re.compile(rf"\b(?:call|invoke)\b[^@\n]{{0,1000}}{_NAME}\(")


def without_header(text: str) -> str:
    """With no comment lines, fences, triple or data layout, and every other line where it was."""
    text = _TARGET.sub("", _NOT_FOR_THE_COMPILER.sub("", text))
    return text if text.isascii() else _PASTED_SPACE.sub(lambda match: " " if match[1] else match[0], text)


def as_written(module: Module, text: str) -> Module:
    """The module with all that it has, which prints as the text until it is changed."""
    whole = replace(module, kept=tuple(symbol.name for symbol in module.symbols))
    return replace(whole, written=Written(without_header(text), print_body(whole)))


def unnamed_in(text: str, module: Module) -> tuple[str, ...]:
    """The model's names for the symbols that the text only numbers, such as `_0` for `@0`."""
    numbers = set(re.findall(r"@(\d+)\b", _NOT_FOR_THE_COMPILER.sub("", text)))
    return tuple(one.name for one in module.symbols if one.name.startswith("_") and one.name.lstrip("_") in numbers)


def outline(text: str, reason: str) -> Module:
    """For text that the parser does not read: the functions that no other calls, by name alone."""
    triple = next((value for key, value in _TARGET.findall(text) if key == "triple"), "")
    body = without_header(text)
    definitions = list(_DEFINITION.finditer(body))
    ends = [match.start() for match in definitions[1:]] + [len(body)]
    called = {
        name
        for match, end in zip(definitions, ends, strict=False)
        for name in _CALL.findall(body, match.end(), end)
        if name != match[1]
    }
    names = [match[1] for match in definitions]
    blocks = (Block("entry", (Instruction("unreachable"),)),)
    functions = tuple(
        Function(name.strip('"'), VOID, (), blocks)
        for name in dict.fromkeys([name for name in names if name not in called] or names)
    )
    module = as_written(Module(functions, triple=triple), text)
    assert module.written is not None
    return replace(module, written=module.written._replace(obstacle=reason))
