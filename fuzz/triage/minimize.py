"""Minimizes a failure: first its recipe's records, and then its IR, by a schedule of passes."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from fuzz.triage import detail_passes, launch_passes, structure_passes, symbol_passes, type_passes, value_passes
from fuzz.triage.problem import OutOfTime, Problem, numbered
from generators.build import Generated
from generators.recipe import Recipe
from oracles.verdict import Result, Verdict

_HYPOTHESIS_SECONDS = 5.0  # By then it has deleted the records that it can; the passes go on from there.
_EVERY_ROUND: list[Callable[[Problem], None]] = [
    symbol_passes.drop_unused,
    detail_passes.default_options,
    detail_passes.plainest_debug_info,
    launch_passes.keep_one_thread,
    launch_passes.shrink_launch,
    value_passes.return_first_wrong_value,
    value_passes.delete_instructions,
    structure_passes.remove_branches,
    structure_passes.inline_calls,
    value_passes.replace_with_arguments,
    value_passes.replace_with_constants,
    structure_passes.remove_parameters,
    value_passes.store_an_operand_instead,
    value_passes.replace_with_earlier_values,
]
_WHEN_STUCK: list[Callable[[Problem], None]] = [
    detail_passes.apply_pipeline,
    launch_passes.keep_any_thread,
    launch_passes.drop_links,
    value_passes.replace_with_thread_id,
    value_passes.replace_with_one,
    value_passes.return_any_value,
    value_passes.store_an_argument_instead,
    detail_passes.drop_constant_buffers,
    symbol_passes.replace_variables,
    symbol_passes.only_read_a_variable,
    symbol_passes.replace_intrinsics,
    detail_passes.drop_flags,
    detail_passes.natural_alignments,
    detail_passes.drop_attributes,
    type_passes.flatten_addresses,
    type_passes.narrow_types,
    type_passes.simplify_constants,
]
_LAST: list[Callable[[Problem], None]] = [
    detail_passes.usual_shader_model,
    detail_passes.simplify_bindings,
    detail_passes.shrink_inputs,
    detail_passes.name_what_is_left,
]


def _improves(problem: Problem, passes: list[Callable[[Problem], None]]) -> bool:
    before = problem.result
    for run in passes:
        problem.case = numbered(problem.case)
        run(problem)
    return problem.result is not before


def minimize(problem: Problem) -> None:
    """Runs the passes until none helps, or until the problem's deadline."""
    original = problem.case, problem.result
    with suppress(OutOfTime):
        while _improves(problem, _EVERY_ROUND) or _improves(problem, _WHEN_STUCK):
            pass
        _improves(problem, _LAST)
    if problem.result.verdict is Verdict.HANG and not problem.confirm_hang():
        problem.case, problem.result = original


# Builds a recipe, and gives it with its result if it is no larger than the given size and is the same failure.
Attempt = Callable[[Recipe, int], tuple[Generated, Result] | None]
Shrinker = Callable[[Attempt, Generated, Result, float], tuple[Generated, Result]]


def drop_records(attempt: Attempt, failing: Generated, result: Result, deadline: float) -> tuple[Generated, Result]:
    """Delta debugging: skips ever smaller runs of records while the failure stays the same."""
    size = len(failing.draft.features)
    while size > 1 and time.monotonic() < deadline:
        size = (size + 1) // 2
        live = sorted(failing.draft.features)
        for start in reversed(range(0, len(live), size)):
            skipped = failing.recipe.skipped | {record - 1 for record in live[start : start + size]}
            smaller = attempt(replace(failing.recipe, skipped=skipped), failing.case.size - 1)
            failing, result = smaller or (failing, result)
    return failing, result


class _TimeIsUp(BaseException):
    """Not an Exception, which Hypothesis would take for a failure to shrink."""


def shrink_with_hypothesis(
    attempt: Attempt, failing: Generated, result: Result, deadline: float
) -> tuple[Generated, Result]:
    from generators.drawing import shrink_recipe  # noqa: PLC0415 (Hypothesis is slow to import)

    deadline = min(deadline, time.monotonic() + _HYPOTHESIS_SECONDS)
    found = [(failing, result)]

    def still_fails(recipe: Recipe) -> bool:
        if recipe == failing.recipe:
            return True
        if time.monotonic() > deadline:
            raise _TimeIsUp
        if smaller := attempt(recipe, failing.case.size):
            found.append(smaller)
        return smaller is not None

    with suppress(_TimeIsUp):
        shrink_recipe(failing.recipe, still_fails)
    return min(reversed(found), key=lambda pair: pair[0].case.size)
