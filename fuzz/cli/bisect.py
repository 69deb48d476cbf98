"""`warpsmith bisect`."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

import typer

from fuzz.cli import options
from fuzz.cli.inputs import most_telling
from fuzz.options import COMPILER, TOOLS
from fuzz.triage.passes import Blame, blame_pass
from fuzz.triage.releases import each_compiler
from oracles.toolchain import Setup, Toolchain
from oracles.verdict import Verdict, worst
from warpsmith.errors import UserError
from warpsmith.flags import CASE, Flags
from warpsmith.options import Group

_OTHER_TOOLS = Group(Setup, tuple(option for option in TOOLS.options if option is not COMPILER))
_COMPILERS = replace(
    COMPILER, field="compilers", help="Repeat it. The default is every installed release.", default=None, repeats=True
)


@options.taking(setup=_OTHER_TOOLS, flags=CASE, compilers=_COMPILERS)
def bisect(
    file: options.File,
    *,
    setup: Setup,
    flags: Flags,
    compilers: tuple[str, ...],
    as_json: options.Json = False,
) -> None:
    """Give the verdict on each of several compilers, and the pass to blame."""
    verdicts, blames = {}, {}
    for name, its_setup in each_compiler(setup, compilers):
        with Toolchain(its_setup) as tools:
            verdicts[name], reason, blame = _opinion(tools, file, flags)
        if blame:
            blames[name] = tools.release, blame
        if not as_json:
            print(f"{name}: {verdicts[name]}" + (f": {reason}" if reason else ""), flush=True)
    # Of the failing compilers, the newest on which a pass can be named.
    ranked = sorted(blames.values(), key=lambda pair: (pair[1].name is not None, pair[0]))
    culprit = ranked[-1][1] if ranked else Blame(None, "no compiler fails")
    if as_json:
        passes = {name: blame.name for name, (_, blame) in blames.items()}
        print(json.dumps({"verdicts": verdicts, "pass": culprit.name, "pass_evidence": culprit.how, "passes": passes}))
    else:
        print(f"pass: {culprit.name} ({culprit.how})" if culprit.name else f"pass: none; {culprit.how}")
    raise typer.Exit(worst(verdict.exit_code for verdict in verdicts.values()))


def _opinion(tools: Toolchain, file: Path, flags: Flags) -> tuple[Verdict, str, Blame | None]:
    """A release may lack the file's options or syntax. If LLVM 22 does too, the file is at fault."""
    try:
        case, result = most_telling(tools, file, flags)
    except UserError as error:
        with Toolchain(Setup(ptxas=tools.setup.ptxas).emulated()) as newest:
            most_telling(newest, file, replace(flags, passes=""))
        return Verdict.UNSUPPORTED, str(error).removeprefix(f"{file}: "), None
    return result.verdict, result.signature, blame_pass(tools, case, result) if result.verdict.is_finding else None
