"""The `warpsmith` command."""

from __future__ import annotations

import importlib
import resource
import signal
import sys

import typer

from oracles.verdict import BAD_USAGE
from warpsmith.errors import UserError

# Each command is the function of its name in this module of the package.
_MODULES = {
    **{name: name for name in ("run", "check", "execute", "generate", "minimize", "export", "bisect")},
    **{name: name for name in ("patch", "coverage")},
    **dict.fromkeys(("findings", "report", "promote"), "findings"),
    **{name: name for name in ("doctor", "selftest", "toolchains")},
}


def _app(wanted: str) -> typer.Typer:
    """With the wanted command alone if there is one, since importing them all takes longer than a `check`."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(help="A differential fuzzer for LLVM's GPU backends.")(lambda: None)
    for name in [wanted] if wanted in _MODULES else _MODULES:
        module = importlib.import_module(f"{__name__}.{_MODULES[name]}")
        if name == "toolchains":
            app.add_typer(module.app, name=name)
        else:
            app.command()(getattr(module, name))
    return app


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Compilers crash by the thousand.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    for number in (signal.SIGTERM, signal.SIGHUP):  # So that temporary files are removed.
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        _app("".join(sys.argv[1:2]))(prog_name="warpsmith")
    except UserError as error:
        print(f"warpsmith: {error}", file=sys.stderr)
        sys.exit(BAD_USAGE)
