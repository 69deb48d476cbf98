"""The flags that describe a case, as the command line and `; WARPSMITH:` comments spell them."""

from __future__ import annotations

import argparse
import math
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, NoReturn

from warpsmith import limits
from warpsmith.backends.llc_options import read_features, read_options
from warpsmith.backends.targets import TARGETS, Codegen, PtxVersion, Target
from warpsmith.errors import UserError
from warpsmith.links import MOST_ARGUMENTS, Link, read_links
from warpsmith.options import Group, Option
from warpsmith.shapes import Shape, read_sizes, shape_of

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
    grid_shape: Shape | None = None  # Only if more than a total was given.
    block_shape: Shape | None = None
    mattr: tuple[str, ...] | None = None
    options: tuple[str, ...] | None = None
    links: tuple[Link, ...] | None = None

    def __post_init__(self) -> None:
        """A total that was given decides, as in a Launch."""
        for total, name in (("grid", "grid_shape"), ("block", "block_shape")):
            if (shape := getattr(self, name)) and getattr(self, total) is None:
                object.__setattr__(self, total, math.prod(shape))
            elif shape and getattr(self, total) != math.prod(shape):
                object.__setattr__(self, name, None)

    def over(self, other: Flags) -> Flags:
        """These flags, with `other` filling in those that were left out."""
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        given = {name: value for name, value in given.items() if value is not None}
        given |= {f"{name}_shape": given.get(f"{name}_shape") for name in ("grid", "block") if name in given}
        return replace(other, **given)

    def codegen(self, target: Target) -> Codegen:
        """With the target's defaults for what was left out. Raises UserError for a flag of another target."""
        level = 2 if self.level is None else self.level
        codegen = Codegen(
            self.arch or target.default_arch,
            self.ptx,
            level,
            self.passes or "",
            self.isel == "global",
            self.mattr or (),
            self.options or (),
        )
        if codegen.target.name != target.name:
            raise UserError(
                f"--arch {self.arch} does not exist for {target.name}, whose default is {target.default_arch}"
            )
        for name in ("ptx", "isel"):
            if getattr(self, name) and name not in target.own_flags:
                owner = next(one.name for one in TARGETS.values() if name in one.own_flags)
                raise UserError(f"--{name} is for {owner}, not {target.name}")
        if self.isel not in (None, "dag", "global"):
            raise UserError(f"--isel takes dag or global, not '{self.isel}'")
        return codegen


def read_version(text: str | None) -> PtxVersion | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d\d?)\.(\d)", text)):
        raise UserError(f"--ptx takes a version such as 7.5, not '{text}'")
    return int(match[1]), int(match[2])


def _check_size(size: int) -> None:
    if size > limits.ARGUMENT_BYTES:
        raise UserError(f"the arguments are larger than the limit of {limits.ARGUMENT_BYTES} bytes")


def read_arguments(texts: Sequence[str] | None) -> tuple[bytes, ...] | None:
    if not texts:
        return None
    arguments, size = [], 0
    for text in texts:
        if not (match := re.fullmatch(r"zeros:(\d{1,30})|hex:([0-9a-fA-F]*)", text)):
            raise UserError(f"--arg takes zeros:N or hex:BYTES, not '{text[:40]}'")
        if match[2] and len(match[2]) % 2:
            raise UserError(f"--arg {text[:40]} has an odd number of hex digits")
        size += int(match[1]) if match[1] else len(match[2]) // 2
        _check_size(size)
        arguments.append(bytes(int(match[1])) if match[1] else bytes.fromhex(match[2]))
    return tuple(arguments)


def spell_argument(data: bytes) -> str:
    return f"hex:{data.hex()}" if any(data) else f"zeros:{len(data)}"


TARGET = Option(
    "--target", "target", "NAME", "nvptx (default), amdgpu, spirv or dxil. A file's own triple decides if it has one."
)
ARCH = Option("--arch", "arch", "sm_80", "The GPU architecture, such as sm_90 or gfx942.")
PTX = Option("--ptx", "ptx", "7.5", "The PTX ISA version.", read=read_version)
LEVEL = Option("-O", "level", "0..3", "The code generator's optimization level.", int, least=0, most=3)
PASSES = Option("--passes", "passes", "PIPELINE", "Middle-end passes to run first, in opt's syntax.")
ISEL = Option("--isel", "isel", "dag|global", "For amdgpu: SelectionDAG or GlobalISel.")
CODEGEN = Group(Flags, (TARGET, ARCH, PTX, LEVEL, PASSES, ISEL))


def _case_flags(grid: tuple[int, ...] | None, block: tuple[int, ...] | None, **others: Any) -> Flags:
    for name, sizes in (("grid", grid), ("block", block)):
        others |= {name: sizes and math.prod(sizes), f"{name}_shape": shape_of(sizes) if sizes and sizes[1:] else None}
    return Flags(**others)


CASE = Group(
    _case_flags,
    (
        *CODEGEN.options,
        Option("--mattr", "mattr", "+FEATURE,...", "The target's features, as llc takes them.", read=read_features),
        Option(
            "--backend-option",
            "options",
            "-OPTION",
            "One of the options of LLVM that a file may set.",
            repeats=True,
            read=read_options,
        ),
        Option("--kernel", "kernel", "NAME", "The kernel or function to run."),
        Option("--grid", "grid", "N|X,Y,Z", "Blocks in the launch.", read=partial(read_sizes, "--grid")),
        Option("--block", "block", "N|X,Y,Z", "Threads in a block.", read=partial(read_sizes, "--block")),
        Option("--shared", "shared", "BYTES", "Dynamic shared memory.", int),
        Option(
            "--arg",
            "arguments",
            "zeros:N|hex:BYTES",
            "One per parameter: a pointer's buffer, or a value's bytes. Or one per binding.",
            repeats=True,
            read=read_arguments,
        ),
        Option(
            "--link",
            "links",
            "ARGUMENT+OFFSET=BUFFER",
            "Puts a buffer's address inside an argument. Both count from 0.",
            repeats=True,
            read=read_links,
        ),
    ),
)


class _HeaderParser(argparse.ArgumentParser):
    def __init__(self) -> None:
        super().__init__(add_help=False, allow_abbrev=False)
        for option in CASE.options:
            option.add_to(self.add_argument)

    def error(self, message: str) -> NoReturn:
        if message.startswith("unrecognized"):
            message += "; a file may set only the target, code generation, passes and launch"
        raise UserError(message[:300])


_HEADER_PARSER = _HeaderParser()


def header_flags(text: str) -> Flags:
    """The flags on a file's `; WARPSMITH:` lines."""
    flags = Flags()
    for match in _HEADER.finditer(text):
        try:
            line = _line_flags(match[1])
            arguments, links = (
                (flags.arguments or ()) + (line.arguments or ()),
                (flags.links or ()) + (line.links or ()),
            )
            _check_size(sum(map(len, arguments)))
            if max(len(arguments), len(links)) > MOST_ARGUMENTS:
                raise UserError(f"there are more arguments than the limit of {MOST_ARGUMENTS}")
        except (UserError, ValueError) as error:  # shlex raises ValueError for an open quote.
            number = text.count("\n", 0, match.start()) + 1
            raise UserError(f"line {number}: {error}") from None
        flags = replace(line.over(flags), arguments=arguments or None, links=links or None)
    return flags


def _line_flags(line: str) -> Flags:
    words = shlex.split(" ".join(line.split())) if re.search("['\"]", line) else line.split()
    flags = CASE.value(vars(_HEADER_PARSER.parse_args(words)))
    if flags.passes and _REACHES_OUTSIDE.search(flags.passes):
        raise UserError("a file's --passes cannot name a path or a pass that opens one; use the command line")
    return flags
