"""The flags that describe a case, as the command line and `; WARPSMITH:` comments spell them."""

from __future__ import annotations

import argparse
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import NoReturn

from warpsmith import limits
from warpsmith.backends.targets import AMDGPU, NVPTX, Codegen, PtxVersion, Target
from warpsmith.errors import UserError

MARKER = "WARPSMITH:"
_HEADER = re.compile(rf"^[^\S\n]*;+[^\S\n]*{MARKER}(.*)$", re.MULTILINE)
# Some passes take a file name, write graphs to disk or start a viewer.
_REACHES_OUTSIDE = re.compile(r"[^\w<>(),;=: -]|file|path|dot-|view-|gcov")


@dataclass(frozen=True)
class Flags:
    """None stands for a flag that was left out."""

    target: str | None = None
    arch: str | None = None
    ptx: PtxVersion | None = None
    level: int | None = None
    passes: str | None = None
    kernel: str | None = None
    grid: int | None = None
    block: int | None = None
    shared: int | None = None
    arguments: tuple[bytes, ...] | None = None
    isel: str | None = None

    def over(self, other: Flags) -> Flags:
        """These flags, with `other` filling in those that were left out."""
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(other, **{name: value for name, value in given.items() if value is not None})

    def codegen(self, target: Target) -> Codegen:
        """With the target's defaults for what was left out. Raises UserError for a flag of another target."""
        level = 2 if self.level is None else self.level
        codegen = Codegen(self.arch or target.default_arch, self.ptx, level, self.passes or "", self.isel == "global")
        if codegen.target.name != target.name:
            raise UserError(
                f"--arch {self.arch} does not exist for {target.name}, whose default is {target.default_arch}"
            )
        if self.ptx and target is not NVPTX:
            raise UserError(f"--ptx is for nvptx, not {target.name}")
        if self.isel and target is not AMDGPU:
            raise UserError(f"--isel is for amdgpu, not {target.name}")
        if self.isel not in (None, "dag", "global"):
            raise UserError(f"--isel takes dag or global, not '{self.isel}'")
        return codegen


def read_version(text: str | None) -> PtxVersion | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d\d?)\.(\d)", text)):
        raise UserError(f"--ptx takes a version such as 7.5, not '{text}'")
    return int(match[1]), int(match[2])


def read_arguments(texts: Sequence[str] | None) -> tuple[bytes, ...] | None:
    if not texts:
        return None
    arguments, room = [], limits.ARGUMENT_BYTES
    for text in texts:
        if not (match := re.fullmatch(r"zeros:(\d{1,30})|hex:([0-9a-fA-F]*)", text)):
            raise UserError(f"--arg takes zeros:N or hex:BYTES, not '{text[:40]}'")
        if match[2] and len(match[2]) % 2:
            raise UserError(f"--arg {text[:40]} has an odd number of hex digits")
        room -= int(match[1]) if match[1] else len(match[2]) // 2
        if room < 0:
            raise UserError(f"the arguments are larger than the limit of {limits.ARGUMENT_BYTES} bytes")
        arguments.append(bytes(int(match[1])) if match[1] else bytes.fromhex(match[2]))
    return tuple(arguments)


def spell_argument(data: bytes) -> str:
    return f"hex:{data.hex()}" if any(data) else f"zeros:{len(data)}"


class _HeaderParser(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__(add_help=False, allow_abbrev=False)
        for name in ("--target", "--arch", "--ptx", "--isel", "--passes", "--kernel"):
            self.add_argument(name)
        for name in ("--grid", "--block", "--shared"):
            self.add_argument(name, type=int)
        self.add_argument("-O", dest="level", type=int, choices=range(4))
        self.add_argument("--arg", action="append")

    def error(self, message: str) -> NoReturn:
        if message.startswith("unrecognized"):
            message += "; a file may set only the target, code generation, passes and launch"
        raise UserError(message[:300])


def header_flags(text: str) -> Flags:
    """The flags on a file's `; WARPSMITH:` lines."""
    flags = Flags()
    for match in _HEADER.finditer(text):
        try:
            line = _line_flags(match[1])
        except (UserError, ValueError) as error:  # shlex raises ValueError for an open quote.
            number = text.count("\n", 0, match.start()) + 1
            raise UserError(f"line {number}: {error}") from None
        flags = replace(line.over(flags), arguments=(flags.arguments or ()) + (line.arguments or ()) or None)
    return flags


def _line_flags(line: str) -> Flags:
    words = shlex.split(" ".join(line.split())) if re.search("['\"]", line) else line.split()
    given = vars(_HeaderParser().parse_args(words))
    if given["passes"] and _REACHES_OUTSIDE.search(given["passes"]):
        raise UserError("a file's --passes cannot name a path or a pass that opens one; use the command line")
    return Flags(ptx=read_version(given.pop("ptx")), arguments=read_arguments(given.pop("arg")), **given)
