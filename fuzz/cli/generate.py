"""`warpsmith generate`."""

from __future__ import annotations

import json
import secrets
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from fuzz.campaign.profiles import profile_for
from fuzz.cli import options
from generators import build
from generators.recipe import seeded_recipe
from oracles.toolchain import Setup, Toolchain
from warpsmith.errors import UserError
from warpsmith.flags import Flags


@options.for_generating
def generate(
    *,
    setup: Setup,
    flags: Flags,
    out: Annotated[Path, Option(metavar="DIR", help="Where the .ll files go.")],
    count: Annotated[int, Option(min=1, metavar="N", help="How many cases to write.")] = 10,
    seed: options.Seed = None,
    as_json: options.Json = False,
) -> None:
    """Write well-defined cases as .ll files, in the dialect of the compiler's release."""
    seed = secrets.randbelow(1 << 31) if seed is None else seed
    with Toolchain(replace(setup, executor="emulator")) as tools:
        profile = profile_for(tools, flags)
    for index in range(count):
        path = out / f"case-{seed}-{index:06}.ll"
        text = build.generate(seeded_recipe(seed, index), profile).case.text(profile.release)
        try:
            out.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        except OSError as error:
            raise UserError(f"cannot write {path}: {error.strerror}") from None
        if as_json:
            print(json.dumps({"file": str(path), "seed": seed}))
    if not as_json:
        print(f"wrote {count} case{'s' * (count != 1)} from seed {seed} to {out}")
