"""Gives every symbol of a listing an address, as a linker and a loader do, and fills in the relocations."""

from __future__ import annotations

import re

from oracles.amdgpu.expressions import SYMBOL, unquoted
from oracles.amdgpu.listing import CODE, Line, Listing, Variable
from oracles.amdgpu.memory import Layout, Region
from oracles.amdgpu.wave import WORD

_RELOCATION = re.compile(rf"({SYMBOL})@(gotpcrel32|rel32|abs32)@(lo|hi)([-+]\d+)?$")
_LONG_BRANCH = re.compile(r"\(\.LBB\w+-\.Lpost_getpc\w+\).*")
_STUBS = CODE - (1 << 20)  # Where the functions that are only declared seem to be.


class Linker:
    def __init__(self, listing: Listing, layout: Layout) -> None:
        self._listing = listing
        self._variables = [
            (one, layout.reserve(f"@{one.name}", len(one.data), one.align, one.is_writable))
            for one in listing.variables
        ]
        self._addresses = {variable.name: region.address for variable, region in self._variables}
        relocations = [match for line in listing.code if "@" in line.text and (match := _RELOCATION.search(line.text))]
        fixups = (text for one in listing.variables for *_, text in one.fixups)
        named = [match[1] for match in relocations] + [word for text in fixups for word in re.findall(SYMBOL, text)]
        defined = listing.labels.keys() | listing.definitions.keys() | self._addresses.keys()
        declared = dict.fromkeys(name for name in map(unquoted, named) if name not in defined)
        self.stubs = {_STUBS + 256 * at: name for at, name in enumerate(declared)}
        self._addresses |= {name: address for address, name in self.stubs.items()}
        self._slots = list(dict.fromkeys(match[1] for match in relocations if match[2] == "gotpcrel32"))
        self._table = layout.reserve("the table of addresses", 8 * len(self._slots), 8, is_writable=False)

    @property
    def variables(self) -> list[tuple[Variable, Region]]:
        return self._variables

    def _address(self, symbol: str) -> int:
        return self._listing.value(symbol if symbol.startswith('"') else f'"{symbol}"', self._addresses)

    def images(self) -> list[tuple[Region, bytes]]:
        """What the loader puts in memory."""
        found = [(self._table, b"".join(self._address(one).to_bytes(8, "little") for one in self._slots))]
        for variable, region in self._variables:
            data = bytearray(variable.data)
            for offset, size, text in variable.fixups:
                number = self._listing.value(text, self._addresses) % (1 << 8 * size)
                data[offset : offset + size] = number.to_bytes(size, "little")
            found.append((region, bytes(data)))
        return found

    def linked(self, line: Line) -> str:
        """An instruction with numbers for its symbols. One that reads the program counter gets its two words."""
        text = line.text
        if "@" in text and (match := _RELOCATION.search(text)):
            symbol, kind, half, addend = match.groups("0")
            address = self._table.address + 8 * self._slots.index(symbol) if kind[0] == "g" else self._address(symbol)
            number = address + int(addend) - (0 if kind == "abs32" else line.address + 4)  # The literal's own.
            return text[: match.start()] + hex(number >> 32 * (half == "hi") & WORD)
        if text.startswith(("s_getpc", "s_swappc")):
            return f"{text}, {hex(line.address + 4 & WORD)}, {hex(line.address + 4 >> 32)}"
        if ".Lpost_getpc" in text and (match := _LONG_BRANCH.search(text)):
            return text[: match.start()] + hex(self._listing.value(match[0], self._addresses) & WORD)
        return text
