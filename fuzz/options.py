"""The flags that choose the tools and shape a run, on the command line and in pytest alike."""

from __future__ import annotations

import re
import secrets
from collections.abc import Sequence
from pathlib import Path

from oracles.setup import Setup
from warpsmith.errors import UserError
from warpsmith.options import Group, Option

DEFAULT_OUT = Path("warpsmith-out")
DEFAULT_SECONDS = 60.0
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def read_duration(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)([smhd]?)", text)
    if not match or not float(match[1]):
        raise UserError(f"a time is written like 90s, 10m or 8h, not '{text}'")
    return float(match[1]) * _SECONDS[match[2]]


def read_names(values: Sequence[str]) -> tuple[str, ...]:
    """The values of an option that may be repeated or hold a list with commas."""
    return tuple(dict.fromkeys(name for value in values for name in re.findall(r"[^,\s]+", value)))


def or_drawn(seed: int | None) -> int:
    return secrets.randbelow(1 << 31) if seed is None else seed


COMPILER = Option(
    "--compiler",
    "compiler",
    "NAME",
    "llvmlite, an llc, a build folder, a libLLVM, llvm:N, build:NAME, triton or nvvm.",
    default=Setup.compiler,
)
OPT = Option("--opt", "opt", "PATH", "The opt for --passes, if not the one beside the llc.")
LLC_ARG = Option("--llc-arg", "llc_args", "FLAG", "One more flag for llc. Repeat it.", repeats=True)
PTXAS = Option("--ptxas", "ptxas", "PATH", "Another ptxas than the wheel's.")
EXECUTOR = Option(
    "--executor",
    "executor",
    "NAME",
    "What runs the output: auto, cuda or emulator. auto takes a GPU if there is one.",
    default=Setup.executor,
)
TOOLS = Group(Setup, (COMPILER, OPT, LLC_ARG, PTXAS, EXECUTOR))

SEED = Option("--seed", "seed", "N", "The seed. Left out, one is drawn and printed.", int)
TIME = Option(
    "--time",
    "seconds",
    "90s|10m|8h",
    "How long to fuzz. The default is 1m.",
    read=lambda text: None if text is None else read_duration(text),
)
COUNT = Option("--count", "count", "N", "How many distinct kernels to judge.", int, least=1)
OUT = Option("--out", "out", "DIR", f"Where findings are saved. Left out, in a new folder in {DEFAULT_OUT}.", Path)
NO_KNOWN = Option("--no-known", "no_known", "", "Ignore the shipped known-bug lists.", bool, False)
KNOWN = Option("--known", "known", "FILE", "A known-bug list of your own. Repeat it.", Path, repeats=True)
STRICT = Option("--strict-known", "strict_known", "", "Also fail on what is only probably a known bug.", bool, False)
REQUIRE = Option(
    "--require",
    "required",
    "gpu,ptxas",
    "Refuse to run if one of these oracles is missing.",
    repeats=True,
    read=read_names,
)
