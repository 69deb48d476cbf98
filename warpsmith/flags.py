"""The flags that describe a case, as the command line and `; WARPSMITH:` comments spell them."""

from __future__ import annotations

import argparse
import math
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, NamedTuple, NoReturn

from warpsmith.backends.llc_options import read_features, read_options
from warpsmith.backends.targets import TARGETS, Codegen, PtxVersion, Target
from warpsmith.errors import UserError
from warpsmith.links import MOST_ARGUMENTS, Link, read_links
from warpsmith.options import Group, Option
from warpsmith.shapes import Shape, read_sizes, shape_of
from warpsmith.typed import check_size, read_bytes, spell_argument

MARKER = "WARPSMITH:"
_HEADER = re.compile(rf"^[^\S\n]*;+[^\S\n]*{MARKER}(.*)$", re.MULTILINE)
# Some passes take a file name, write graphs to disk or start a viewer.
_REACHES_OUTSIDE = re.compile(r"[^\w<>(),;=: -]|file|path|dot-|view-|gcov")


class Given(NamedTuple):
    """One `--arg`. Those with no name go to the parameters in order."""

    name: str
    text: str
    is_default: bool = False  # It is the file's, and the command line may give another.

    def __str__(self) -> str:
        text = f"{self.name}={self.text}" if self.name else self.text
        return text if len(text) <= 40 else f"{text[:37]}..."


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
    values: tuple[Given, ...] | None = None  # In place of `arguments`, if any has a name or lacks a type.

    def __post_init__(self) -> None:
        """A total that was given decides, as in a Launch."""
        for total, name in (("grid", "grid_shape"), ("block", "block_shape")):
            if (shape := getattr(self, name)) and getattr(self, total) is None:
                object.__setattr__(self, total, math.prod(shape))
            elif shape and getattr(self, total) != math.prod(shape):
                object.__setattr__(self, name, None)

    @property
    def has_arguments(self) -> bool:
        return self.arguments is not None or self.values is not None

    @property
    def given(self) -> tuple[Given, ...]:
        """Every `--arg`, however it was written."""
        return self.values or tuple(Given("", spell_argument(data)) for data in self.arguments or ())

    def over(self, other: Flags) -> Flags:
        """These flags, with `other` filling in those that were left out. A named argument replaces just that one."""
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        given = {name: value for name, value in given.items() if value is not None}
        given |= {f"{name}_shape": given.get(f"{name}_shape") for name in ("grid", "block") if name in given}
        if self.has_arguments:
            given |= {"arguments": self.arguments, "values": self.values}
        if self.values and all(one.name for one in self.values):
            given["values"] = (*(one._replace(is_default=True) for one in other.given), *self.values)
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


def read_given(texts: Sequence[str] | None) -> tuple[Given, ...] | None:
    """Checks what can be checked without the kernel."""
    given, size = [], 0
    for text in texts or ():
        name, equals, value = text.rpartition("=")
        given.append(Given(name, value))
        try:
            if equals and not name:
                raise UserError("there is no name before the =")
            check_size(size := size + len(read_bytes(value) or b""))
        except UserError as error:
            raise UserError(f"--arg {text[:40]}: {error}") from None
    return tuple(given) or None


def _as_fields(given: Sequence[Given] | None) -> dict[str, Any]:
    """Those of Flags. Arguments that do not depend on the kernel are bytes already."""
    if given and not any(one.name or ":" not in one.text for one in given):
        return {"arguments": tuple(read_bytes(one.text) for one in given), "values": None}
    return {"arguments": None, "values": tuple(given) if given else None}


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
    return Flags(**others | _as_fields(others["values"]))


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
            "values",
            "[NAME=]VALUE",
            "A value or a buffer: n=100, x=1.5,2, x=f32:0*64, zeros:N or hex:BYTES. Without names, one per parameter.",
            repeats=True,
            read=read_given,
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
    flags, size = Flags(), 0
    given: list[Given] = []
    links: list[Link] = []
    for match in _HEADER.finditer(text):
        try:
            line = _line_flags(match[1])
            given += line.given
            links += line.links or ()
            check_size(size := size + sum(len(read_bytes(one.text) or b"") for one in line.given))
            if max(len(given), len(links)) > MOST_ARGUMENTS:
                raise UserError(f"there are more arguments than the limit of {MOST_ARGUMENTS}")
        except (UserError, ValueError) as error:  # shlex raises ValueError for an open quote.
            number = text.count("\n", 0, match.start()) + 1
            raise UserError(f"line {number}: {error}") from None
        options = tuple(dict.fromkeys((*(flags.options or ()), *(line.options or ()))))
        flags = replace(line, arguments=None, values=None, options=options or None).over(flags)
    return replace(flags, links=tuple(links) or None, **_as_fields(given))


def _line_flags(line: str) -> Flags:
    words = shlex.split(" ".join(line.split())) if re.search("['\"]", line) else line.split()
    flags = CASE.value(vars(_HEADER_PARSER.parse_args(words)))
    if flags.passes and _REACHES_OUTSIDE.search(flags.passes):
        raise UserError("a file's --passes cannot name a path or a pass that opens one; use the command line")
    return flags
