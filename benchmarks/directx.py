"""How soon the reader of DXIL catches a miscompile."""

from __future__ import annotations

import typer

from benchmarks.plants import time_plants
from fuzz.campaign.plan import Plan, Request
from oracles.dxil.model import DxilModel
from oracles.toolchain import Setup
from warpsmith.flags import Flags

PLANTS = {
    "signed maximum": (r"(dx\.op\.binary\.i\d+\(i32) 39,", r"\1 37,"),
    "constant buffer's row": (r"(dx\.op\.cbufferLoadLegacy.*, i32) 1\)", r"\1 0)"),
    "lost barrier": (r".*call void @dx\.op\.barrier.*", ""),
    "thread in the grid": (r"(threadIdInGroup\.i32\(i32) 95", r"\1 93"),
    "all lanes for any": (r"(waveAnyTrue\(i32) 113", r"\1 114"),
}


def main(compiler: str = "build:dxil-22", seed: int = 1, seconds: float = 180) -> None:
    time_plants(PLANTS, Plan.make(Request(Setup(compiler), Flags(target="dxil")), seed), DxilModel(), seconds)


if __name__ == "__main__":
    typer.run(main)
