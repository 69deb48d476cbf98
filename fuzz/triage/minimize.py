"""Minimizes a failure: first its recipe's records, and then its IR, by a schedule of passes."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from fuzz.triage import detail_passes, structure_passes, symbol_passes, type_passes, value_passes
from fuzz.triage.problem import OutOfTime, Problem, fails_alike, numbered
from generators.build import Generated, generate
from generators.recipe import Profile, Recipe
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict

_HYPOTHESIS_SECONDS = 5.0  # By then it has deleted the records that it can; the passes go on from there.
_EVERY_ROUND: list[Callable[[Problem], None]] = [
    detail_passes.default_options,
    value_passes.keep_one_thread,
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
    value_passes.return_any_value,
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


def drop_records(
    tools: Toolchain, profile: Profile, failing: Generated, result: Result, deadline: float
) -> tuple[Generated, Result]:
    """Delta debugging: skips ever smaller runs of records while the failure stays the same."""
    size = len(failing.draft.features)
    while size > 1 and time.monotonic() < deadline:
        size = (size + 1) // 2
        live = sorted(failing.draft.features)
        for start in reversed(range(0, len(live), size)):
            skipped = failing.recipe.skipped | {record - 1 for record in live[start : start + size]}
            smaller = generate(replace(failing.recipe, skipped=skipped), profile)
            if smaller.case.size < failing.case.size and (
                same := fails_alike(tools, smaller.case, result, smaller.expectation)
            ):
                failing, result = smaller, same
    return failing, result


class _TimeIsUp(BaseException):
    """Not an Exception, which Hypothesis would take for a failure to shrink."""


def shrink_with_hypothesis(
    tools: Toolchain, profile: Profile, failing: Generated, result: Result, deadline: float
) -> tuple[Generated, Result]:
    from generators.drawing import shrink_recipe  # noqa: PLC0415 (Hypothesis is slow to import)

    deadline = min(deadline, time.monotonic() + _HYPOTHESIS_SECONDS)
    found = [(failing, result)]

    def still_fails(recipe: Recipe) -> bool:
        if recipe == failing.recipe:
            return True
        if time.monotonic() > deadline:
            raise _TimeIsUp
        smaller = generate(recipe, profile)
        same = smaller.case.size <= failing.case.size and fails_alike(tools, smaller.case, result, smaller.expectation)
        found.extend([(smaller, same)] if same else [])
        return bool(same)

    with suppress(_TimeIsUp):
        shrink_recipe(failing.recipe, still_fails)
    return min(reversed(found), key=lambda pair: pair[0].case.size)
