"""`warpsmith toolchains`."""

from __future__ import annotations

import importlib.util
import json
from typing import Annotated

import typer

from fuzz.cli import options
from warpsmith.backends import releases
from warpsmith.backends.catalog import installed_compilers

app = typer.Typer(help="List the compilers at hand, and fetch or remove LLVM releases.", rich_markup_mode=None)
Releases = Annotated[list[str], typer.Argument(metavar="llvm:N...")]


@app.callback(invoke_without_command=True)
def main(context: typer.Context, as_json: options.Json = False) -> None:
    if context.invoked_subcommand is None:
        show(as_json)


@app.command("list")
def show(as_json: options.Json = False) -> None:
    """List the names that --compiler takes on this machine."""
    found = dict.fromkeys(installed_compilers(), "") | {
        f"llvm:{number}": str(path) for number, path in releases.installed().items()
    }
    found |= {
        name: "" for name, module in (("triton", "triton"), ("nvvm", "nvidia")) if importlib.util.find_spec(module)
    }
    for name, folder in found.items():
        print(json.dumps({"compiler": name, "folder": folder or None}) if as_json else f"{name} {folder}".strip())


@app.command()
def install(names: Releases) -> None:
    """Fetch releases from conda-forge."""
    for release in list(map(releases.release_in, names)):
        print(f"llvm:{release} {releases.install(release)}")


@app.command()
def remove(names: Releases) -> None:
    """Delete fetched releases."""
    for release in list(map(releases.release_in, names)):
        releases.remove(release)
