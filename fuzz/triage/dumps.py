"""Reads the IR that LLVM prints around its passes, and gives each pass one name."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

ISEL = "isel"
PRINT_ALL = ("-print-before-all", "-print-after-all", "-print-module-scope")
EXECUTIONS = ("-debug-pass=Executions",)
_STEP = re.compile(r"(Executing Pass|Made Modification) '(.*?)' on ")
_NOT_IR = re.compile(
    r"^(?![\s;@%!$}]|(define|declare|target|source_filename|attributes|module) |\S+:[ \t]*(;|$)|$)", re.MULTILINE
)
_DUMP = re.compile(r"^[;# ]*\*\*\* IR Dump (Before|After) (.*?)(?: \(([\w-]+)\))?(?: on .*?)? \*\*\*.*\n", re.MULTILINE)
# Other releases' names for one pass, and class names from which the pass's own does not follow.
_ALIASES = {
    **dict.fromkeys(("expand-large-div-rem", "expand-large-fp-convert", "expand-fp"), "expand-ir-insts"),
    **dict.fromkeys(("expandmemcmp", "expand-mem-cmp"), "expand-memcmp"),
    **dict.fromkeys(("codegen-prepare", "code-gen-prepare"), "codegenprepare"),
    "gpu-load-and-store-vectorizer": "load-store-vectorizer",
    "expand-variadic-functions": "expand-variadics",
    **dict.fromkeys(("amdgpu-isel", "nvptx-isel"), ISEL),
    "inst-combine": "instcombine",
    "inst-simplify": "instsimplify",
    "aggressive-inst-combine": "aggressive-instcombine",
    "simplify-cfg": "simplifycfg",
    "mem-cpy-opt": "memcpyopt",
    "inliner": "inline",
    "global-opt": "globalopt",
    "ind-var-simplify": "indvars",
    "correlated-value-propagation": "correlated-propagation",
}


class Dump(NamedTuple):
    is_after: bool
    description: str
    name: str
    text: str
    is_machine_code: bool

    @property
    def ir(self) -> str:
        return "" if self.is_machine_code else self.text


class Step(NamedTuple):
    """A line of the backend's log: a pass starts, or has changed something."""

    is_change: bool
    description: str


def steps_in(log: str) -> list[Step]:
    return [Step(event == "Made Modification", description) for event, description in _STEP.findall(log)]


def canonical(description: str, argument: str = "") -> str:
    """One name for a pass in every release and under both pass managers: the one that `opt` takes."""
    if "Instruction Selection" in description:
        return ISEL
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])| ", "-", re.sub(r"<.*|Pass$", "", description))
    name = argument or words.lower().replace("--", "-")
    return _ALIASES.get(name, name)


def dumps_in(errors: str) -> list[Dump]:
    headers = list(_DUMP.finditer(errors))
    ends = [header.start() for header in headers[1:]] + [len(errors)]
    if headers and not headers[-1][0].startswith("#") and (message := _NOT_IR.search(errors, headers[-1].end())):
        ends[-1] = message.start()  # What the compiler said as it failed.
    return [
        Dump(
            header[1] == "After",
            header[2],
            canonical(header[2], header[3] or ""),
            errors[header.end() : end],
            header[0].startswith("#"),
        )
        for header, end in zip(headers, ends, strict=False)
    ]


def spellings(names: Iterable[str]) -> list[str]:
    """With the names that other releases have for these passes."""
    return [one for name in names for one in (name, *(other for other, own in _ALIASES.items() if own == name))]
