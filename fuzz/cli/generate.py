"""`warpsmith generate`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from fuzz.campaign.profiles import profile_for
from fuzz.cli import options
from fuzz.options import SEED, TOOLS, or_drawn
from generators.probing import probed
from generators.stream import cases_from
from oracles.toolchain import Setup, Toolchain
from warpsmith.errors import UserError
from warpsmith.files import write_whole
from warpsmith.flags import CODEGEN, Flags


@options.taking(setup=TOOLS, flags=CODEGEN, seed=SEED)
def generate(
    *,
    setup: Setup,
    flags: Flags,
    out: Annotated[Path, Option(metavar="DIR", help="Where the .ll files go.")],
    count: Annotated[int, Option(min=1, metavar="N", help="How many cases to write.")] = 10,
    seed: int | None,
    as_json: options.Json = False,
) -> None:
    """Write well-defined cases as .ll files, in the dialect of the compiler's release."""
    seed = or_drawn(seed)
    with Toolchain(setup.emulated()) as tools:
        cases = cases_from(seed, probed(profile_for(tools, flags), tools))
        for index, case in zip(range(count), cases, strict=False):
            path = out / f"case-{seed}-{index:06}.ll"
            try:
                out.mkdir(parents=True, exist_ok=True)
                write_whole(path, case.text(tools.release))
            except OSError as error:
                raise UserError(f"cannot write {path}: {error.strerror}") from None
            if as_json:
                print(json.dumps({"file": str(path), "seed": seed}))
    if not as_json:
        print(f"wrote {count} case{'' if count == 1 else 's'} from seed {seed} to {out}")
