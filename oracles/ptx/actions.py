"""The table of instructions that do more than compute, and the glue for those that only do."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

import numpy as np

from oracles.emulation.stops import Unsupported
from oracles.emulation.table import Table
from oracles.ptx import forms
from oracles.ptx.forms import CARRY, MASKS, Form, words_of
from oracles.ptx.threads import Threads

Action = Callable[..., None]  # Takes the threads and the text of each operand.
_ACTIONS = Table[Action | None]()
action = _ACTIONS.row


@cache
def action_for(name: str) -> Action | None:
    if form := forms.lookup(name):
        return _computing(name, form)
    return _ACTIONS.build(name)


def _computing(name: str, form: Form) -> Action:
    converts = name.startswith("cvt")
    implicit_source = (CARRY,) if CARRY in form.sources else ()
    implicit_result = (CARRY,) if CARRY in form.results else ()
    takes_three = re.fullmatch(r"(min|max)(\.ftz)?(\.NaN)?\.f32", name)

    def run(threads: Threads, target: str, *operands: str) -> None:
        operands += implicit_source
        types = form.sources + form.sources[:1] if takes_three and len(operands) == 3 else form.sources
        if len(operands) != len(types):
            raise Unsupported(f"{name} with {len(operands) + 1} operands is not implemented")
        sources = list(map(threads.read, operands, types))
        if converts:
            sources = [words & MASKS[type_] for words, type_ in zip(sources, types, strict=True)]
        results = form.compute(threads.options, *sources)
        if len(form.results) > 1:
            registers = (*target.split("|"), *implicit_result)
            for register, words, type_ in zip(registers, results, form.results, strict=False):
                threads.write(register, words_of(words) & MASKS[type_])
        elif converts:
            threads.write_extended(target, words_of(results) & MASKS[form.results[0]], form.results[0])
        else:
            threads.write(target, words_of(results) & MASKS[form.results[0]])

    if converts or takes_three or implicit_source or implicit_result:
        return run
    return _plain(form, run)


def _plain(form: Form, general: Action) -> Action:
    """A short way for the commonest case: as many operands as the form has, and one register for the result."""
    compute, types, has_more = form.compute, form.sources, len(form.results) > 1
    mask = None if MASKS[form.results[0]] == MASKS["b64"] else np.array(MASKS[form.results[0]], np.uint64)

    def run(threads: Threads, target: str, *operands: str) -> None:
        if len(operands) != len(types) or (has_more and "|" in target):
            general(threads, target, *operands)
            return
        results = compute(threads.options, *map(threads.read, operands, types))
        words = words_of(results[0] if has_more else results)
        threads.write(target, words if mask is None else words & mask)

    return run
