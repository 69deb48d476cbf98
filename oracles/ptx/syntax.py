"""Parses PTX into variables, functions and instructions. Operands stay text until they are used."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from oracles.ptx.stops import Unsupported

NAME = r"[%$\w]+"
TYPE_BITS = {f"{kind}{bits}": bits for kind in "bus" for bits in (8, 16, 32, 64)}
TYPE_BITS |= {"pred": 1, "b128": 128, "f16": 16, "bf16": 16, "f32": 32, "f64": 64, "f32x2": 64}
TYPE_BITS |= dict.fromkeys(("f16x2", "bf16x2", "u16x2", "s16x2"), 32)

_IGNORED = re.compile(
    r"//[^\n]*|/\*.*?\*/|\.(?:loc|file)\s[^\n]*|\.pragma[^;]*;|\.section\s[^{]*\{[^}]*\}|\.attribute\([^)]*\)",
    re.DOTALL,
)
_NAME = re.compile(NAME)
_HEADER = re.compile(r"\s*\.(version|target|address_size)\s+([\w.]+)(?:\s*,\s*\w+)*")
_FUNCTION = re.compile(
    rf"\s*(?:\.(?:visible|extern|weak)\s+)*\.(entry|func)\s*(?:\(([^)]*)\))?\s*({NAME})\s*(?:\(([^)]*)\))?([^{{;]*)([{{;])"
)
_STATEMENT = re.compile(rf"\s*(?:([{{}}])|({NAME})\s*:(?!:)|(?:@(!?\s*{NAME})\s+)?([.\w:]+)\s*([^;]*);)")
_OPERAND = re.compile(r"(?:[^,{\[(]++|\{[^}]*\}|\[[^\]]*\]|\([^)]*\))+")
_DECLARATOR = re.compile(rf"\s*({NAME})\s*(?:<(\d+)>)?((?:\s*\[\s*\w*\s*\])*)\s*")
_QUALIFIERS = re.compile(r"(?:\s*\.align\s+\w+|\s*\.[\w:]+)+")
_SPACES = ("reg", "param", "local", "shared", "const", "global")


class Declaration(NamedTuple):
    space: str
    name: str
    type: str
    size: int  # In bytes; 0 for an array of no stated size.
    align: int
    initializer: str = ""
    external: bool = False
    is_pointer: bool = False
    is_array: bool = False


class Instruction(NamedTuple):
    form: str  # The opcode with its modifiers.
    operands: tuple[str, ...]
    guard: str = ""

    def __str__(self) -> str:
        return re.sub(r"#\d+", "", f"{self.form} {', '.join(self.operands)}").strip()


@dataclass
class Function:
    """Names declared in an inner scope have `#` and a number appended, to keep them apart."""

    name: str
    is_entry: bool
    parameters: list[Declaration]
    results: list[Declaration]
    directives: str
    defined: bool = False
    instructions: list[Instruction] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)
    branch_targets: dict[str, list[str]] = field(default_factory=dict)
    registers: dict[str, int] = field(default_factory=dict)  # Bits, by name or by the prefix of numbered ones.
    variables: list[Declaration] = field(default_factory=list)

    @cached_property
    def in_frame(self) -> list[Declaration]:
        """What a call puts on the stack: local variables, and the parameters whose address is taken."""
        local = [variable for variable in self.variables if variable.space == "local"]
        if self.is_entry:
            return local
        moves = [instruction for instruction in self.instructions if instruction.form.startswith(("mov", "cvta"))]
        taken = {instruction.operands[1].partition("+")[0] for instruction in moves}
        return [one for one in self.parameters if one.space == "param" and one.name in taken] + local

    @cached_property
    def has_wide_registers(self) -> bool:
        return 128 in self.registers.values()

    def register_bits(self, name: str) -> int | None:
        return self.registers.get(name) or self.registers.get(name.rstrip("0123456789") + "<>")


@dataclass
class Program:
    header: dict[str, str] = field(default_factory=dict)
    variables: list[Declaration] = field(default_factory=list)
    functions: dict[str, Function] = field(default_factory=dict)

    @property
    def entries(self) -> list[Function]:
        return [function for function in self.functions.values() if function.is_entry and function.defined]

    def entry(self, name: str) -> Function:
        """The kernel of that name, or the only one: LLVM respells a name that PTX cannot hold."""
        found = [entry for entry in self.entries if entry.name == name] or self.entries
        if len(found) != 1:
            raise Unsupported(f"the PTX has no kernel named {name}")
        return found[0]

    @cached_property
    def forms(self) -> list[str]:
        return [instruction.form for function in self.functions.values() for instruction in function.instructions]


@lru_cache(4096)
def integer(text: str) -> int | None:
    """The value of an integer literal."""
    if not (match := re.fullmatch(r"([-+]?)(0[xX][0-9a-fA-F]+|0[bB][01]+|0[0-7]*|[1-9]\d{0,30})U?", text)):
        return None
    return int(match[1] + match[2], 8 if re.fullmatch(r"0\d+", match[2]) else 0)


def _count(text: str) -> int:
    if (number := integer(text)) is None:
        raise Unsupported(f"cannot read the number '{text[:40]}'")
    return number


@lru_cache(2048)
def _plain_declarations(text: str) -> tuple[Declaration, ...]:
    """Cached, because parameters and registers are declared alike in most kernels."""
    return tuple(_declarations(text))


def _declarations(text: str) -> list[Declaration]:
    head, _, initializer = text.partition("=")
    qualifiers = _QUALIFIERS.match(head)
    words = qualifiers[0].replace(".", " ").split() if qualifiers else []
    space = next((word for word in words if word in _SPACES), None)
    type_ = next((word for word in words if word in TYPE_BITS), None)
    if not qualifiers or not space or not type_:
        raise Unsupported(f"cannot read the declaration '{text.strip()[:60]}'")
    element = TYPE_BITS[type_] // 8 * next((int(word[1]) for word in words if word in ("v2", "v4")), 1)
    own = words[: words.index("ptr")] if "ptr" in words else words  # An alignment after .ptr is the pointee's.
    align = max(_count(own[own.index("align") + 1]) if "align" in own else 1, element)
    if space == "reg" and element > TYPE_BITS[type_] // 8:
        raise Unsupported("vector registers are not implemented")
    found = []
    for declarator in head[qualifiers.end() :].split(","):
        if not (match := _DECLARATOR.fullmatch(declarator)) or (match[2] and space != "reg"):
            raise Unsupported(f"cannot read the declaration '{text.strip()[:60]}'")
        extents = [_count(extent.strip() or "0") for extent in re.findall(r"\[([^\]]*)\]", match[3])]
        size = element * math.prod(extents)
        if initializer and (len(extents) > 1 or (extents and element > TYPE_BITS[type_] // 8)):
            raise Unsupported("initializers of nested arrays are not implemented")
        if initializer and not size:
            size = element * (initializer.count(",") + 1)
        name = f"{match[1]}<>" if match[2] else match[1]
        flags = "extern" in words, "ptr" in words, bool(extents)
        found.append(Declaration(space, name, type_, size, align, initializer.strip(), *flags))
    return found


def parse_ptx(text: str) -> Program:
    text = _IGNORED.sub(" ", text).rstrip()
    program, at = Program(), 0
    while at < len(text):
        if match := _HEADER.match(text, at):
            program.header[match[1]], at = match[2], match.end()
        elif match := _FUNCTION.match(text, at):
            results, parameters = (
                [one for part in (listed or "").split(",") if part.strip() for one in _plain_declarations(part)]
                for listed in (match[2], match[4])
            )
            function = Function(match[3], match[1] == "entry", parameters, results, match[5], match[6] == "{")
            at = _parse_body(function, text, match.end()) if function.defined else match.end()
            if function.defined or function.name not in program.functions:
                program.functions[function.name] = function
        else:
            if (end := text.find(";", at)) < 0:
                end = len(text)
            program.variables += _declarations(text[at:end])
            at = end + 1
    return program


def instruction_lines(text: str) -> dict[str, list[int]]:
    """For each function of a program that parses, the line on which each of its instructions begins."""
    text = _IGNORED.sub(lambda ignored: " " + "\n" * ignored[0].count("\n"), text)
    found: dict[str, list[int]] = {}
    for function in _FUNCTION.finditer(text):
        at, depth = function.end(), int(function[6] == "{")
        while depth and (match := _STATEMENT.match(text, at)):
            at, depth = match.end(), depth + {"{": 1, "}": -1}.get(match[1], 0)
            if match[4] and match[4][0] != ".":
                found.setdefault(function[3], []).append(text.count("\n", 0, match.start(4)) + 1)
    return found


def _parse_body(function: Function, text: str, at: int) -> int:
    """Reads up to the brace that closes the function, and says where that was."""
    scopes: list[dict[str, str]] = []
    declared = function.parameters + function.results
    function.registers.update({one.name: TYPE_BITS[one.type] for one in declared if one.space == "reg"})

    def renamed(match: re.Match[str]) -> str:
        for scope in reversed(scopes):
            if match[0] in scope:
                return scope[match[0]]
        return match[0]

    label = ""
    while match := _STATEMENT.match(text, at):
        brace, new_label, guard, form, rest = match.groups()
        at = match.end()
        if brace == "{":
            scopes.append({})
        elif brace:
            if not scopes:
                return at
            scopes.pop()
        elif new_label:
            if new_label in function.labels:
                raise Unsupported(f"the label {new_label} is used in two scopes")
            label, function.labels[new_label] = new_label, len(function.instructions)
        elif form[0] != ".":
            if scopes:
                rest, guard = _NAME.sub(renamed, rest), guard and _NAME.sub(renamed, guard)
            function.instructions.append(Instruction(form, _operands(rest), guard.replace(" ", "") if guard else ""))
        elif form == ".branchtargets":
            function.branch_targets[label] = "".join(rest.split()).split(",")
        elif form in (".callprototype", ".calltargets"):
            function.labels.pop(label, None)
        else:
            _declare(function, f"{form} {rest}", scopes[-1] if scopes else None, at)
    raise Unsupported(f"cannot read the PTX at '{text[at:].strip()[:60]}'")


@lru_cache(1 << 13)
def _operands(text: str) -> tuple[str, ...]:
    return tuple(_OPERAND.findall("".join(text.split())))


def _declare(function: Function, text: str, scope: dict[str, str] | None, serial: int) -> None:
    for declaration in _plain_declarations(text):
        name, bits = declaration.name, TYPE_BITS[declaration.type]
        if name.endswith("<>"):
            if name in function.registers or name[-3].isdigit():
                raise Unsupported(f"the numbered registers {name} could clash with others")
        elif scope is not None:
            name = scope[declaration.name] = f"{name}#{serial}"
        if declaration.space == "reg":
            function.registers[name] = bits
        else:
            function.variables.append(declaration._replace(name=name))
