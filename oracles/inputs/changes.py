"""What to try after a plan that was undefined, left its output open, or missed a branch."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from oracles.inputs.numbers import Fill, Style
from oracles.inputs.plans import Plan
from oracles.inputs.trial import Trial
from oracles.inputs.usage import Input, Role, Usage
from oracles.reference import Misaligned, OverLimit
from warpsmith import limits
from warpsmith.ir.model import Instruction

_MOST_CONSTANTS = 16


def grown(plan: Plan, trial: Trial, most_length: int, may_share: bool) -> Plan | None:
    """With room for the access that went past the end of a buffer or of dynamic shared memory."""
    if trial.needed_buffer and plan.length < most_length and trial.needed_buffer <= most_length:
        return replace(plan, length=min(1 << (2 * max(trial.needed_buffer, plan.length) - 1).bit_length(), most_length))
    shared, most = plan.launch.shared, limits.DYNAMIC_SHARED_BYTES
    if may_share and shared < most and shared < trial.needed_shared <= most:
        return replace(plan, launch=replace(plan.launch, shared=min(4 << trial.needed_shared.bit_length(), most)))
    return None


def repairs(plan: Plan, trial: Trial, usage: Usage) -> Iterator[Plan]:
    """The usual cures for what went wrong, which are worth trying before anything random."""
    sizes = [one for one in usage.inputs if one.is_size]
    if isinstance(trial.stop, OverLimit):
        if counts := [one for one in sizes if Role.COUNT in one.roles and one not in plan.fills]:
            yield plan.with_fills(dict.fromkeys(counts, 3))
        yield replace(plan, size=max(2, plan.size // 8))
    elif trial.stop:
        suspects = usage.behind(trial.stop.instruction) if trial.stop.instruction else []
        if isinstance(trial.stop, Misaligned) and suspects:
            yield replace(plan, is_aligned=True)
        if arrays := [one for one in suspects if one.is_array and one.is_integer]:
            yield from (plan.with_fills(dict.fromkeys(arrays, style)) for style in (Style.PERMUTATION, Style.TINY))
    elif trial.written and not trial.is_known:
        yield replace(plan, style=Style.POSITIVE)  # For roots, logarithms and arithmetic that must not wrap.
    else:  # Too few threads got past a bound.
        if divisors := [one for one in sizes if Role.DIVISOR in one.roles]:
            yield plan.with_fills(dict.fromkeys(divisors, 1))
        yield replace(plan, size=4 * plan.size + 3)


def steered(plan: Plan, usage: Usage, instruction: Instruction | None, source: random.Random) -> Plan:
    """With other values for some of the inputs behind an instruction, or else for any."""
    suspects = usage.behind(instruction) if instruction and source.random() < 0.85 else []
    suspects = [one for one in suspects or usage.inputs if not one.is_address]
    plan = replace(plan, seed=source.getrandbits(32))
    if not suspects:
        return plan
    if source.random() < 0.15:  # Numbers from a small set are often equal.
        return plan.with_fills(
            {one: Style.TINY if one.is_array else 1 for one in suspects if Role.BOUND not in one.roles}
        )
    chosen = source.sample(suspects, 1 if source.random() < 0.6 else source.randint(1, len(suspects)))
    return plan.with_fills({one: source.choice(_others(plan, one)) for one in chosen})


def constants_for(plan: Plan, usage: Usage, branch: Instruction) -> Iterator[Plan]:
    """With each number that an input of the branch is compared with, and its neighbours."""
    for one in usage.behind(branch):
        if one.is_integer and not one.is_array and Role.BOUND not in one.roles:
            yield from (plan.with_fills({one: number}) for number in _near_constants(one))


def _near_constants(one: Input) -> list[int]:
    return [number + step for step in (0, 1, -1, 2) for number in sorted(one.constants)[:_MOST_CONSTANTS]]


def _others(plan: Plan, one: Input) -> Sequence[Fill]:
    near = _near_constants(one)
    fills: list[Fill]
    if not one.is_integer:
        fills = [Style.PLAIN, Style.POSITIVE, Style.RANDOM, Style.EDGES, Style.TINY, 0]
    elif one.is_array and Role.INDEX in one.roles:
        fills = [Style.PERMUTATION, Style.RAMP, Style.TINY, Style.BOOLEAN, Style.POSITIVE, 0]
    elif one.is_array:
        fills = [Style.TINY, Style.BOOLEAN, Style.POSITIVE, Style.RANDOM, Style.EDGES, Style.RAMP, 0, *near[:6]]
    elif one.is_size:
        size = plan.size
        fills = [0, 1, 1, 2, 3, 4, size // 2, size // 2 + 1, size - 1, 2 * size + 1, 4 * size, plan.launch.block, *near]
        if not one.roles & (Role.INDEX | Role.BOUND):
            fills += [Style.PLAIN, Style.RANDOM, Style.EDGES] * 3
    else:
        fills = [0, 1, Style.POSITIVE, Style.PLAIN, Style.RANDOM, Style.EDGES, *near]
    return [fill for fill in fills if fill != plan.fill(one)]
