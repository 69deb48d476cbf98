"""Sums up what the runs of a user's kernel checked, and says why if that is nothing."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from oracles.checked import Checked
from oracles.inputs.outline import Outline
from oracles.inputs.trial import Trial
from oracles.verdict import Result
from warpsmith.source import Subject

Run = tuple[Trial, Result]


def summed(outline: Outline, runs: Sequence[Run]) -> Checked:
    blocks = set().union(*(trial.blocks for trial, _ in runs)) & outline.blocks.keys()
    stores = outline.own(set().union(*(trial.stores for trial, _ in runs)))
    compared = changed = open_bits = 0
    for trial, result in runs:
        for (at, written), bits in zip(trial.written.items(), trial.open_bits(result.actual), strict=True):
            compared += int(np.count_nonzero(bits != 0xFF))
            changed += int(np.count_nonzero(trial.changed(at)[written] & (bits != 0xFF)))
            open_bits += int(np.bitwise_count(bits).sum())
    return Checked(
        sets=len(runs),
        blocks_reached=len(blocks),
        blocks=len(outline.blocks),
        stores_reached=len(stores),
        stores=len(stores | set(map(id, outline.stores))),
        bytes_compared=compared,
        bytes_changed=changed,
        bits_open=open_bits,
        messages_compared=sum(len(trial.expectation.printed) for trial, _ in runs if trial.expectation),
        executor=runs[-1][1].executor if runs else "",
        shares_semantics=outline.shares_semantics and bool(runs),
    )


def why_uncompared(subject: Subject, outline: Outline, runs: Sequence[Run], checked: Checked) -> str:
    """Nothing if some output was compared."""
    if checked.bytes_compared or checked.messages_compared:
        return ""
    if any(trial.written for trial, _ in runs):
        what = "result" if outline.has_result and not checked.stores_reached else "output"
        return f"nothing was compared: every bit of its {what} is poison or left open; try {_other_inputs(subject)}"
    if checked.stores_reached < checked.stores:
        missed = next(one for one in outline.stores if all(id(one) not in trial.stores for trial, _ in runs))
        where = f", such as the one at line {missed.line}" if missed.line else ""
        return f"nothing was compared: no thread reaches a store to a buffer{where}; try {_other_inputs(subject)}"
    if outline.may_print:
        return f"nothing was compared: no thread prints or stores to a buffer; try {_other_inputs(subject)}"
    if not checked.stores:
        return (
            "nothing was compared: it compiles and ends, but stores and returns nothing; "
            "try --kernel with a kernel that has output"
        )
    return (
        "nothing was compared: it stores only to variables or its stack, which are not read back; "
        "try --kernel with a kernel that copies them to a buffer"
    )


def _other_inputs(subject: Subject) -> str:
    if subject.flags.has_arguments:
        return "other values for --arg, a larger --block or --grid, or no --arg at all"
    return "--arg, --block and --grid with the values that it is launched with"
