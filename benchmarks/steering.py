"""Measures what steering around the shipped bugs takes from generated kernels, and what matching them costs."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Annotated, ParamSpec, TypeVar
from unittest.mock import patch

import typer

from fuzz.campaign.plan import Plan, Request
from fuzz.campaign.workbench import collect_garbage_rarely
from fuzz.queries.replacing import without
from fuzz.triage import steering
from generators.build import generate
from generators.recipe import seeded_recipe
from oracles.toolchain import Setup
from warpsmith.backends.targets import TARGETS
from warpsmith.flags import Flags

P = ParamSpec("P")
T = TypeVar("T")


class Clock:
    seconds = 0.0

    def timing(self, function: Callable[P, T]) -> Callable[P, T]:
        def timed(*arguments: P.args, **keywords: P.kwargs) -> T:
            started = time.thread_time()
            result = function(*arguments, **keywords)
            self.seconds += time.thread_time() - started
            return result

        return timed


def row(target: str, compiler: str, seed: int, count: int) -> list[str]:
    """Instructions count only if they are live. Matching is all the time in steering but that in replacing."""
    plan = Plan.make(Request(Setup(compiler).emulated(), Flags(target=target)), seed)
    triage, whole, replacing = plan.triage(), Clock(), Clock()
    before = after = changed = 0
    collect_garbage_rarely()
    with triage.tools, patch.object(steering, "without", replacing.timing(without)):
        for index in range(count):
            recipe = seeded_recipe(seed, index)
            steer = whole.timing(triage.steering)(recipe)
            before += len(steering.live_instructions(generate(recipe, plan.profile).case))
            after += len(steering.live_instructions(generate(recipe, plan.profile, whole.timing(steer)).case))
            changed += bool(steer.replaced)
    times = (f"{1000 * seconds / count:.2f}" for seconds in (whole.seconds - replacing.seconds, replacing.seconds))
    return [target, f"{changed / count:.0%}", f"{1 - after / before:.1%}", *times]


def main(
    compiler: str = Setup.compiler,
    seed: int = 1,
    count: Annotated[int, typer.Option(help="Kernels for each target.")] = 1000,
) -> None:
    print("| Target | Kernels changed | Instructions removed | Matching, ms a kernel | Replacing, ms a kernel |")
    print("| --- | --- | --- | --- | --- |")
    for target in TARGETS:
        print("|", " | ".join(row(target, compiler, seed, count)), "|", flush=True)


if __name__ == "__main__":
    typer.run(main)
