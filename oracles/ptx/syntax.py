"""Parses PTX into variables, functions and instructions. Operands stay text until they are used."""

from __future__ import annotations

import math
import re
import sys
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from oracles.emulation.stops import Unsupported
from oracles.ptx.expressions import folded

NAME = r"[%$\w]+"
TYPE_BITS = {f"{kind}{bits}": bits for kind in "bus" for bits in (8, 16, 32, 64)}
TYPE_BITS |= {"pred": 1, "b128": 128, "f16": 16, "bf16": 16, "f32": 32, "f64": 64, "f32x2": 64}
TYPE_BITS |= dict.fromkeys(("f16x2", "bf16x2", "u16x2", "s16x2"), 32)

_IGNORED = re.compile(
    r"//[^\n]*|/\*.*?\*/|\.(?:loc|file)\s[^\n]*|\.pragma[^;]*;|\.section\s[^{]*\{[^}]*\}|\.attribute\([^)]*\)",
    re.DOTALL,
)
_NAME = re.compile(rf"(?<![.%$\w]){NAME}")  # Not the `x` of `%tid.x`.
_HEADER = re.compile(r"\s*\.(version|target|address_size)\s+([\w.]+)(?:\s*,\s*\w+)*")
_FUNCTION = re.compile(
    rf"\s*(?:\.(?:visible|extern|weak)\s+)*\.(entry|func)\s*(?:\(([^)]*)\))?\s*({NAME})\s*(?:\(([^)]*)\))?([^{{;]*)([{{;])"
)
_ALIAS = re.compile(rf"\s*\.alias\s+({NAME})\s*,\s*({NAME})\s*;")
_STATEMENT = re.compile(rf"[\s;]*+(?:([{{}}])|({NAME})\s*:(?!:)|(?:@\s*(!?\s*{NAME})\s+)?([.\w:]++)\s*+([^;]*+);)")
_OPERAND = re.compile(r"(?:[^,{\[(]++|\{[^}]*\}|\[[^\]]*\]|\([^)]*\))+")
_PLAIN_OPERAND = r"(?:-?[%$\w.]++|\[[%$\w]++(?:\+-?\d++)?\])"  # With nothing to fold, and no comma inside.
_PLAIN_OPERANDS = re.compile(rf"{_PLAIN_OPERAND}(?:,{_PLAIN_OPERAND})*+")
_DECLARATOR = re.compile(rf"\s*({NAME})\s*(?:<(\d+)>)?((?:\s*\[\s*\w*\s*\])*)\s*")
_QUALIFIERS = re.compile(r"(?:\s*\.align\s+\w+|\s*\.[\w:]+)+")
_PROTOTYPE = re.compile(r"(?:\(([^)]*)\))?\s*_\s*(?:\(([^)]*)\))?[^()]*")
_MOST_IN_SCOPE = 1024  # Numbered registers of one inner declaration.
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
    numbered: int = 0  # How many registers `%r<9>` declares.


class Prototype(NamedTuple):
    """What an indirect call takes its callee for."""

    results: list[Declaration]
    parameters: list[Declaration]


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
    prototypes: dict[str, Prototype] = field(default_factory=dict)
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
        found.append(Declaration(space, name, type_, size, align, initializer.strip(), *flags, _count(match[2] or "0")))
    return found


def _listed(text: str | None) -> list[Declaration]:
    return [one for part in (text or "").split(",") if part.strip() for one in _plain_declarations(part)]


def parse_statements(text: str) -> Function:
    """Statements without a function around them, as inline assembly has."""
    function, body = Function("", False, [], [], "", True), _IGNORED.sub(" ", text) + "\n}"
    if _parse_body(function, body, 0) != len(body):
        raise Unsupported("a brace closes a scope that is not open")
    return function


def parse_ptx(text: str) -> Program:
    text = _IGNORED.sub(" ", text).rstrip()
    program, at, aliases = Program(), 0, {}
    while at < len(text):
        if match := _HEADER.match(text, at):
            program.header[match[1]], at = match[2], match.end()
        elif match := _ALIAS.match(text, at):
            aliases[match[1]], at = match[2], match.end()
        elif match := _FUNCTION.match(text, at):
            results, parameters = _listed(match[2]), _listed(match[4])
            function = Function(match[3], match[1] == "entry", parameters, results, match[5], match[6] == "{")
            at = _parse_body(function, text, match.end()) if function.defined else match.end()
            if function.defined or function.name not in program.functions:
                program.functions[function.name] = function
        else:
            if (end := text.find(";", at)) < 0:
                end = len(text)
            program.variables += _declarations(text[at:end])
            at = end + 1
    program.functions |= {name: program.functions[own] for name, own in aliases.items() if own in program.functions}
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


@dataclass
class _Scope:
    start: int  # Its first instruction.
    labels: dict[str, int] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)


def _parse_body(function: Function, text: str, at: int) -> int:
    """Reads up to the brace that closes the function, and says where that was."""
    scopes: list[_Scope] = []
    declared = function.parameters + function.results
    function.registers.update({one.name: TYPE_BITS[one.type] for one in declared if one.space == "reg"})

    def renamed(match: re.Match[str]) -> str:
        for scope in reversed(scopes):
            if match[0] in scope.names:
                return scope.names[match[0]]
        return match[0]

    label, labels = "", function.labels
    while match := _STATEMENT.match(text, at):
        brace, new_label, guard, form, rest = match.groups()
        at = match.end()
        if brace == "{":
            scopes.append(_Scope(len(function.instructions)))
        elif brace:
            if not scopes:
                return at
            _close(function, scopes.pop(), at)
        elif new_label:
            label, labels = new_label, scopes[-1].labels if scopes else function.labels
            if label in labels:
                raise Unsupported(f"the label {label} is defined twice")
            labels[label] = len(function.instructions)
        elif form[0] != ".":
            if scopes:
                rest, guard = _NAME.sub(renamed, rest), guard and _NAME.sub(renamed, guard)
            operands = _operands(rest, form.startswith("call"))
            function.instructions.append(Instruction(sys.intern(form), operands, (guard or "").replace(" ", "")))
        elif form in (".branchtargets", ".callprototype", ".calltargets"):
            labels.pop(label, None)
            _declare_targets(function, form, _scoped(label, scopes[-1] if scopes else None, at), rest)
        else:
            _declare(function, f"{form} {rest}", scopes[-1] if scopes else None, at)
    raise Unsupported(f"cannot read the PTX at '{text[at:].strip()[:60]}'")


def _scoped(name: str, scope: _Scope | None, serial: int) -> str:
    """Declares a name, and gives its spelling from here on."""
    if scope is None:
        return name
    scope.names[name] = f"{name}#{serial}"
    return scope.names[name]


def _close(function: Function, scope: _Scope, serial: int) -> None:
    """A label may be used before it is defined, so those of an inner scope are renamed at its end."""
    if not scope.labels:
        return
    names = {label: f"{label}#{serial}" for label in scope.labels}
    function.labels |= {names[label]: place for label, place in scope.labels.items()}
    for at, one in enumerate(function.instructions[scope.start :], scope.start):
        if one.form.startswith("bra"):
            function.instructions[at] = one._replace(operands=tuple(names.get(text, text) for text in one.operands))
    for table in function.branch_targets.keys() & scope.names.values():
        function.branch_targets[table] = [names.get(label, label) for label in function.branch_targets[table]]


def _operands(text: str, of_call: bool) -> tuple[str, ...]:
    text = "".join(text.split())
    if _PLAIN_OPERANDS.fullmatch(text):
        return tuple(map(sys.intern, text.split(",")))
    operands = _OPERAND.findall(text)
    return tuple(operands if of_call else map(folded, operands))  # In a call, parentheses make a list.


def _declare_targets(function: Function, directive: str, name: str, text: str) -> None:
    if directive == ".branchtargets":
        function.branch_targets[name] = "".join(text.split()).split(",")
    elif directive == ".callprototype":
        if not (match := _PROTOTYPE.fullmatch(text)):
            raise Unsupported(f"cannot read the prototype '{text.strip()[:60]}'")
        function.prototypes[name] = Prototype(_listed(match[1]), _listed(match[2]))


def _declare(function: Function, text: str, scope: _Scope | None, serial: int) -> None:
    for declaration in _plain_declarations(text):
        names = [declaration.name]
        if declaration.name.endswith("<>") and scope and declaration.numbered <= _MOST_IN_SCOPE:
            names = [f"{declaration.name[:-2]}{number}" for number in range(declaration.numbered)]
        elif names[0].endswith("<>") and (scope or names[0] in function.registers or names[0][-3].isdigit()):
            raise Unsupported(f"the numbered registers {declaration.name} could clash with others")
        for name in names:
            if declaration.space == "reg":
                function.registers[_scoped(name, scope, serial)] = TYPE_BITS[declaration.type]
            else:
                function.variables.append(declaration._replace(name=_scoped(name, scope, serial)))
