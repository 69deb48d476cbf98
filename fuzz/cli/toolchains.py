"""`warpsmith toolchains`."""

from __future__ import annotations

import importlib.util
import json
from typing import Annotated

import typer

from fuzz.campaign.crew import cores
from fuzz.cli import options
from warpsmith.backends import releases
from warpsmith.backends.catalog import LLVMLITE_RELEASE, installed_compilers
from warpsmith.builds import finished
from warpsmith.builds.making import Order, make, target_built_as
from warpsmith.builds.rules import Design
from warpsmith.builds.sources import part_of_llvm

app = typer.Typer(help="List the compilers at hand, fetch LLVM releases, and build backends.", rich_markup_mode=None)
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
    found |= {one.name: str(one.folder) for one in finished.finished_builds()}
    for name, folder in found.items():
        print(json.dumps({"compiler": name, "folder": folder or None}) if as_json else f"{name} {folder}".strip())


@app.command()
def install(names: Releases) -> None:
    """Fetch releases from conda-forge."""
    for release in list(map(releases.release_in, names)):
        print(f"llvm:{release} {releases.install(release)}")


@app.command()
def build(
    target: Annotated[str, typer.Argument(metavar="TARGET", help="dxil, nvptx, spirv or amdgpu.")],
    source: options.Source = None,
    release: options.Release = None,
    coverage: Annotated[bool, typer.Option("--coverage", help="For `warpsmith coverage`, and for feedback.")] = False,
    assertions: Annotated[bool, typer.Option(help="Check the assertions of the files that are built.")] = True,
    also: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Another file or folder of llvm/lib to build. Repeat it.")
    ] = None,
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="Left out, one is chosen.")] = "",
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Build one backend against a packaged LLVM's libraries, and print the name that --compiler takes."""
    chosen = target_built_as(target)
    design = Design(chosen.backend, assertions, coverage, tuple(map(part_of_llvm, also or ())))
    made = make(Order.place(chosen, design, source, release, LLVMLITE_RELEASE), jobs or cores(), name)
    print(json.dumps({"compiler": made.name, "folder": str(made.folder)}) if as_json else made.name)


@app.command()
def remove(names: Annotated[list[str], typer.Argument(metavar="llvm:N|build:NAME...")]) -> None:
    """Delete fetched releases and builds."""
    for release in [releases.release_in(name) for name in names if not name.startswith(finished.PREFIX)]:
        releases.remove(release)
    for name in names:
        if name.startswith(finished.PREFIX):
            finished.remove(name)
