"""Gives commands the flags that are declared in `fuzz.options` and `warpsmith.flags`."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from fuzz.options import TIME, TOOLS
from warpsmith.flags import CASE
from warpsmith.options import Group, Option

Command = Callable[..., None]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines, and nothing else, on standard output.")]
File = Annotated[Path, typer.Argument(metavar="FILE", help="A file, or - for standard input.", readable=False)]
Jobs = Annotated[int | None, typer.Option(min=1, max=1024, metavar="N", help="Processes. The default is one per core.")]
Source = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A checkout of llvm-project. Left out, it is fetched.")
]
Release = Annotated[int | None, typer.Option(min=15, metavar="N", help="The LLVM release to fetch. The default is 22.")]
SHRINK_TIME = replace(TIME, default="10m", help="The most time to spend shrinking.")


def _parameter(option: Option) -> inspect.Parameter:
    declared = typer.Option(
        option.name, metavar=option.metavar or None, help=option.help, min=option.least, max=option.most
    )
    type_: Any = list[option.type] if option.repeats else option.type  # type: ignore[name-defined]
    annotation = Annotated[type_ | None, declared]
    return inspect.Parameter(
        option.field, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=annotation
    )


def taking(**declared: Option | Group[Any]) -> Callable[[Command], Command]:
    """Each keyword is a parameter of the command, which gets the value of that option or group."""

    def decorate(command: Command) -> Command:
        own = {
            name: one
            for name, one in inspect.signature(command, eval_str=True).parameters.items()
            if name not in declared
        }
        options = [option for one in declared.values() for option in (one.options if isinstance(one, Group) else [one])]

        def expanded(**given: object) -> None:
            command(**{name: given[name] for name in own}, **{name: one.value(given) for name, one in declared.items()})

        parameters = [*(one.replace(kind=one.KEYWORD_ONLY) for one in own.values()), *map(_parameter, options)]
        expanded.__name__, expanded.__doc__ = command.__name__, command.__doc__
        expanded.__annotations__ = {one.name: one.annotation for one in parameters}
        expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return expanded

    return decorate


for_files = taking(setup=TOOLS, flags=CASE)
