"""Reads a module's assembly: its instructions with their addresses, its variables, descriptors and metadata."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import yaml

from oracles.amdgpu.expressions import SYMBOL, evaluate, unquoted
from oracles.emulation.stops import Unsupported
from warpsmith import limits

CODE = 0x7FFE_FFFF_FE00  # Near the top of what a program counter holds, and so that longer code crosses a carry.
_BEFORE_COMMENT = re.compile(r'(?:[^";]|"(?:[^"\\]|\\.)*")*')
_DEFINITION = re.compile(rf"(?:\.set\s+({SYMBOL}),|({SYMBOL}) =)\s*(.+)")
_COMMON = re.compile(rf"({SYMBOL}),(\d{{1,19}}),(\d\d?)")  # The alignment is a power of two's exponent.
_TARGET = re.compile(r'\.amdgcn_target "[^"]*-amdhsa-[^"]*?(gfx\w+)[:"]')
_SIZES = {".byte": 1, ".short": 2, ".long": 4, ".quad": 8}
_DEEPEST_DEFINITION = 100


class Line(NamedTuple):
    text: str
    number: int  # Counting from 1.
    address: int


class Slot(NamedTuple):
    """Of one of a kernel's arguments."""

    offset: int
    size: int
    kind: str


class Metadata(NamedTuple):
    parameters: list[Slot]
    hidden: list[Slot]
    most_threads: int  # In a block.
    fixed_stack: int
    has_dynamic_stack: bool


@dataclass
class Variable:
    name: str
    line: int
    align: int
    is_writable: bool
    data: bytearray = field(default_factory=bytearray)
    fixups: list[tuple[int, int, str]] = field(default_factory=list)  # The offset, size and text of each expression.

    def add(self, data: bytes, count: int = 1) -> None:
        if len(self.data) + len(data) * count > limits.MEMORY_BYTES:
            raise Unsupported(f"the variable {self.name[:60]} is larger than the limit")
        self.data += data * count


@dataclass
class Listing:
    processor: str
    code: list[Line] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)  # The address of each one in the code.
    variables: list[Variable] = field(default_factory=list)
    definitions: dict[str, str] = field(default_factory=dict)
    descriptors: dict[str, dict[str, str]] = field(default_factory=dict)  # By kernel, and by name without `.amdhsa_`.
    notes: str = ""  # The metadata, in YAML.

    @cached_property
    def index_of(self) -> dict[int, int]:
        """The instruction at each address."""
        return {line.address: at for at, line in enumerate(self.code)}

    def metadata(self, kernel: str) -> Metadata:
        """Raises Unsupported."""
        try:
            notes = yaml.load(self.notes, yaml.CBaseLoader)  # This loader makes only text, lists and maps.
            (found,) = (one for one in notes["amdhsa.kernels"] if one[".name"] in (kernel, f".L{kernel}"))
            slots = [Slot(int(one[".offset"]), int(one[".size"]), one[".value_kind"]) for one in found.get(".args", ())]
            return Metadata(
                [slot for slot in slots if not slot.kind.startswith("hidden_")],
                [slot for slot in slots if slot.kind.startswith("hidden_")],
                int(found[".max_flat_workgroup_size"]),
                int(found[".private_segment_fixed_size"]),
                found.get(".uses_dynamic_stack") == "true",
            )
        except (yaml.YAMLError, KeyError, TypeError, ValueError, AttributeError):
            raise Unsupported(f"its metadata does not describe the kernel {kernel[:60]}") from None

    def value(self, text: str, addresses: dict[str, int], depth: int = 0) -> int:
        """Of an expression, given the addresses of what is not in the code."""

        def value_of(symbol: str) -> int | None:
            if symbol in self.definitions and depth < _DEEPEST_DEFINITION:
                return self.value(self.definitions[symbol], addresses, depth + 1)
            return self.labels.get(symbol, addresses.get(symbol))

        return int(text) if text.isdecimal() else evaluate(text, value_of)


class _Reader:
    def __init__(self, processor: str) -> None:
        self.listing = Listing(processor)
        self._address, self._section, self._align = CODE, ".text", 1
        self._descriptor: dict[str, str] = {}
        self._variable: Variable | None = None

    def read(self, text: str) -> None:
        code = self.listing.code
        for number, whole in enumerate(text.split("\n"), 1):
            line = (_without_comment(whole) if ";" in whole else whole).strip()
            if not line:
                continue
            if line[-1] == ":":
                self._label(unquoted(line[:-1]), number)
            elif (line[0] == "." or " = " in line) and (match := _DEFINITION.fullmatch(line)):
                self.listing.definitions[unquoted(match[1] or match[2])] = match[3]
            elif line[0] == ".":
                self._directive(*[*line.split(None, 1), ""][:2], number=number)
            else:
                # Only the distance from s_getpc to the relocations after it depends on real sizes.
                code.append(Line(line, number, self._address))
                self._address += 8 if "@" in line else 4

    def _label(self, name: str, number: int) -> None:
        if self._section == ".text":
            self.listing.labels[name] = self._address
        elif self._section:
            if self._variable and not self._variable.data and name.endswith("$local"):
                self.listing.definitions[name] = f'"{self._variable.name}"'
                return
            is_writable = self._section != ".rodata"
            self._variable = Variable(name, number, self._align, is_writable)
            self.listing.variables.append(self._variable)
            self._align = 1

    def _directive(self, name: str, rest: str, *, number: int) -> None:
        if name == ".amdhsa_kernel":
            self._descriptor = self.listing.descriptors[unquoted(rest)] = {}
        elif name.startswith(".amdhsa_"):
            self._descriptor[name.removeprefix(".amdhsa_")] = rest
        elif name in (".text", ".data", ".bss", ".section"):
            self._section, self._variable, self._align = _kind_of_section(rest) if rest else name, None, 1
        elif name == ".p2align" and (power := re.match(r"\d{1,2}\b", rest)):
            self._align = 1 << int(power[0])
            self._address += -self._address % self._align if self._section == ".text" else 0
        elif name == ".comm" and (match := _COMMON.fullmatch(rest)):
            self.listing.variables.append(Variable(unquoted(match[1]), number, 1 << int(match[3]), True))
            self.listing.variables[-1].add(b"\0", int(match[2]))
        elif self._variable:
            _add_data(self._variable, name, rest)


def _without_comment(line: str) -> str:
    match = _BEFORE_COMMENT.match(line)
    return match[0] if match else line


def _kind_of_section(header: str) -> str:
    """A section that is loaded goes by the name of the usual one with its flags."""
    match = re.search(r',"(\w*)"', header)
    flags = match[1] if match else ""
    if "x" in flags or header.startswith(".text"):
        return ".text"
    if "w" in flags or "#write" in header:
        return ".data"
    return ".rodata" if "a" in flags or "#alloc" in header else ""


def _add_data(variable: Variable, directive: str, rest: str) -> None:
    if size := _SIZES.get(directive):
        if re.fullmatch(r"-?(0|[1-9]\d{0,19})|0x[0-9a-fA-F]+", rest):
            variable.add((int(rest, 0) % (1 << 8 * size)).to_bytes(size, "little"))
        else:
            variable.fixups.append((len(variable.data), size, rest))
            variable.add(bytes(size))
    elif directive in (".ascii", ".asciz"):
        try:
            data = codecs.decode(rest[1:-1], "unicode_escape").encode("latin-1")
        except UnicodeError:
            raise Unsupported(f"the string {rest[:60]} is not implemented") from None
        variable.add(data + b"\0" * (directive == ".asciz"))
    elif directive == ".zero" and (match := re.fullmatch(r"(\d{1,19})(?:,(\d{1,3}))?", rest)):
        variable.add(bytes([int(match[2] or 0) % 256]), int(match[1]))
    elif directive in (".fill", ".space", ".base64", ".zero", ".incbin"):
        raise Unsupported(f"the directive {directive} is not implemented")


def processor_of(text: str) -> str:
    """Empty unless the assembly is for HSA."""
    match = _TARGET.search(text)
    return match[1] if match else ""


def read_listing(text: str) -> Listing:
    """Raises Unsupported."""
    code, *rest = re.split(r"(?m)^\s*\.(?:end_)?amdgpu_metadata$", text)
    reader = _Reader(processor_of(text))
    reader.read(code)
    reader.listing.notes = rest[0] if rest else ""
    return reader.listing
