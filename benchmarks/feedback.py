"""The branches of the NVPTX backend that campaigns of equal time reach, with feedback and without."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from typing import Annotated, Any

import typer


def _warpsmith(*arguments: str) -> Any:
    command = [sys.executable, "-m", "fuzz", *arguments, "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)


def _reached(compiler: str, seed: int, time: str, choice: str) -> tuple[int, int]:
    """By all kernels, and by compared ones."""
    with tempfile.TemporaryDirectory() as scratch:
        options = (f"--compiler={compiler}", f"--seed={seed}", f"--time={time}", "--jobs=1", f"--out={scratch}/run")
        _warpsmith("run", choice, *options)
        report = _warpsmith("coverage", f"{scratch}/run", f"--out={scratch}")
    return report["reached"]["branches"]["reached"], report["compared"]["branches"]["reached"]


def main(
    seeds: Annotated[list[int] | None, typer.Argument()] = None,
    time: str = "3m",
    compiler: str = "build:nvptx-22-coverage",
) -> None:
    """Everything runs on one core, so that equal time is equal CPU time."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("| Seed | Without | With | Gain | By compared kernels |", "|---" * 5 + "|", sep="\n")
    for seed in seeds or (1, 2, 3):
        plain, fed = (_reached(compiler, seed, time, choice) for choice in ("--no-feedback", "--feedback"))
        gains = [f"{fed[at] / plain[at] - 1:.1%}" for at in (0, 1)]
        print("|", " | ".join(map(str, (seed, plain[0], fed[0], *gains))), "|", flush=True)


if __name__ == "__main__":
    typer.run(main)
