"""Reads an `asm` call: which register each operand is in, and the PTX that its template becomes."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from oracles.emulation.stops import Unsupported
from oracles.ptx.syntax import Function, parse_statements
from oracles.reference.stops import Indeterminate
from warpsmith.ir.literals import read_string
from warpsmith.ir.model import Constant, Instruction, Verbatim
from warpsmith.ir.types import IntType

_ASM = re.compile(r'asm\b([^"]*)("[^"]*")\s*,\s*("[^"]*")')
_ESCAPE = re.compile(r"\$(?:(\$)|(\d+)|\{(\d*)(?::(\w+))?\}|([(|)]))")
_REGISTER_BITS = {"b": 1, "c": 16, "h": 16, "r": 32, "f": 32, "l": 64, "N": 64, "d": 64, "q": 128}
_BLANK = re.compile(r"(?:\s|//[^\n]*+|/\*.*?\*/|\$\{:comment\}[^\n]*+|;)*+", re.DOTALL)
_BLANK_ELSEWHERE = re.compile(r"(?:\s|(?://|;|\$\{:comment\})[^\n]*+|/\*.*?\*/)*+", re.DOTALL)


class Constraint(NamedTuple):
    code: str  # Without its prefixes: a letter, or the number of the output that an input is tied to.
    is_output: bool
    is_indirect: bool  # The operand is in memory, and the call passes its address.

    @property
    def is_result(self) -> bool:
        """Otherwise it takes one of the call's arguments."""
        return self.is_output and not self.is_indirect


class Assembly(NamedTuple):
    template: str
    constraints: tuple[Constraint, ...]  # Without the clobbers, so that `$N` is number N.
    has_side_effects: bool = True

    def is_blank(self, is_ptx: bool) -> bool:
        """Whether it has only comments. Outside PTX, a semicolon starts one."""
        return (_BLANK if is_ptx else _BLANK_ELSEWHERE).fullmatch(self.template) is not None

    @property
    def excerpt(self) -> str:
        return " ".join(self.template.split())[:60]


class Statement(NamedTuple):
    body: Function
    inputs: tuple[tuple[str, int], ...]  # Each argument's register and its bits. An immediate has no name.
    outputs: tuple[tuple[str, int], ...]


def assembly_of(instruction: Instruction) -> Assembly | None:
    callee = instruction.operands[0] if instruction.op == "call" else None
    return _assembly(callee.text) if isinstance(callee, Verbatim) else None


@lru_cache(1024)
def _assembly(text: str) -> Assembly | None:
    if not (match := _ASM.match(text)):
        return None
    template, listed = (read_string(quoted).decode(errors="replace") for quoted in (match[2], match[3]))
    return Assembly(template, constraints_of(listed), "sideeffect" in match[1])


def constraints_of(listed: str) -> tuple[Constraint, ...]:
    codes = [code for code in listed.split(",") if code and code[0] not in "~!"]
    return tuple(Constraint(code.lstrip("=*&%").partition("|")[0], code[0] == "=", "*" in code[:3]) for code in codes)


def statement_of(assembly: Assembly, call: Instruction) -> Statement:
    numbers = tuple(
        one.bits - (one.bits >> one.type.bits - 1 << one.type.bits if one.type.bits > 1 else 0)
        if isinstance(one, Constant) and isinstance(one.type, IntType)
        else None
        for one in call.operands[1:]
    )
    taking = [one for one in assembly.constraints if not one.is_result]
    if len(taking) != len(numbers):
        raise Indeterminate(f"the constraints of the inline assembly `{assembly.excerpt}` do not fit its arguments")
    pairs = zip(taking, numbers, strict=True)
    return _statement(assembly, tuple(number if {*one.code} & {*"in"} else None for one, number in pairs))


@lru_cache(1024)
def _statement(assembly: Assembly, immediates: tuple[int | None, ...]) -> Statement:
    spellings: list[str] = []
    inputs: list[tuple[str, int]] = []
    outputs: list[tuple[str, int]] = []
    for index, constraint in enumerate(assembly.constraints):
        name, code = f"%operand{index}", constraint.code
        bits = next((_REGISTER_BITS[letter] for letter in code if letter in _REGISTER_BITS and code.isalpha()), 0)
        if constraint.is_result and bits:
            outputs.append((name, bits))
            spellings.append(name)
        elif constraint.is_indirect and code == "m":
            inputs.append((name, 64))
            spellings.append(f"[{name}]")
        elif constraint.is_output or constraint.is_indirect:
            raise Indeterminate(f"the constraint '{code}' of an output or of memory is not modelled")
        elif (number := immediates[len(inputs)]) is not None:
            inputs.append(("", 0))
            spellings.append(str(number))
        elif tied := next((one for one in outputs if one[0] == f"%operand{code}"), (name, bits) if bits else None):
            inputs.append(tied)
            spellings.append(tied[0])
        else:
            raise Indeterminate(f"the constraint '{code}' is not modelled for this operand")
    try:
        body = parse_statements(_ESCAPE.sub(lambda match: _spelled(match, spellings), assembly.template))
    except Unsupported as gap:
        raise Indeterminate(f"the inline assembly `{assembly.excerpt}` is not modelled: {gap}") from None
    return Statement(body, tuple(inputs), tuple(outputs))


def _spelled(escape: re.Match[str], operands: list[str]) -> str:
    dollar, bare, braced, modifier, variant = escape.groups()
    digits = bare or braced
    if dollar or (not digits and modifier in ("uid", "comment", "private")):
        return dollar or {"uid": "0", "comment": "//", "private": "$L__"}[modifier]
    text = operands[int(digits)] if digits and len(digits) < 6 and int(digits) < len(operands) else ""
    if variant or not text or modifier not in (None, "r", "c", "n"):
        raise Unsupported(f"cannot read {escape[0][:20]}")
    return f"-({text})" if modifier == "n" else text
