"""Cuts an enumerated kernel down to the snippets that keep it from passing. All the others are checked on the way."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from generators.build import Generated
from generators.recipe import Recipe
from oracles.verdict import Result, Verdict

Judged = tuple[Generated, Result]


def needs_cutting(result: Result) -> bool:
    """Each half of a kernel that hangs would be waited for again."""
    return result.verdict not in (Verdict.OK, Verdict.HANG) and not result.compile_only


def culprits(whole: Judged, judged: Callable[[Sequence[Recipe]], list[Judged]]) -> Iterator[Judged]:
    """Single snippets, or a group that fails only together."""
    recipe = whole[0].recipe
    live = [at for at in range(len(recipe.records)) if at not in recipe.skipped]
    parts = (live[: len(live) // 2], live[len(live) // 2 :]) if len(live) > 1 and needs_cutting(whole[1]) else ()
    halves = judged([replace(recipe, skipped=recipe.skipped | set(part)) for part in parts])
    for half in halves:
        if half[1].verdict is not Verdict.OK:
            yield from culprits(half, judged)
    if all(result.verdict is not whole[1].verdict for _, result in halves):
        yield whole
