"""The `warpsmith` command."""

from __future__ import annotations

import resource
import sys

import typer

from fuzz.cli import bisect, check, doctor, execute, export, findings, generate, minimize, run, selftest, toolchains
from oracles.verdict import BAD_USAGE
from warpsmith.errors import UserError

app = typer.Typer(
    help="A differential fuzzer for LLVM's GPU backends.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    run.run,
    check.check,
    execute.execute,
    generate.generate,
    minimize.minimize,
    export.export,
    bisect.bisect,
    findings.findings,
    findings.report,
    findings.promote,
    doctor.doctor,
    selftest.selftest,
):
    app.command()(command)
app.add_typer(toolchains.app, name="toolchains")


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Compilers crash by the thousand.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="warpsmith")
    except UserError as error:
        print(f"warpsmith: {error}", file=sys.stderr)
        sys.exit(BAD_USAGE)
