"""Comparison and selection (PTX ISA 9.7.6 and 9.7.7)."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from oracles.emulation import ieee
from oracles.ptx import narrow_forms  # noqa: F401 (narrow_forms fills the table)
from oracles.ptx.float_forms import FLOAT, numbers_of
from oracles.ptx.forms import MASKS, Form, Options, Words, row, value_of

_ANY = f"[bus](?:16|32|64)|{FLOAT}"
_TEST = "(eq|ne|[lg][te]|lo|ls|hi|hs|(?:eq|ne|[lg][te])u|num|nan)(?:.(and|or|xor))?(.ftz)?"
_UNSIGNED = {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}


def _test(name: str, ftz: str, type_: str) -> Callable[[Words, Words], Words]:
    def holds(a: Words, b: Words) -> Any:
        if type_ not in ieee.FRACTION_BITS:
            return getattr(operator, _UNSIGNED.get(name, name))(value_of(a, type_), value_of(b, type_))
        x, y = numbers_of(a, type_, ftz), numbers_of(b, type_, ftz)
        unordered = np.isnan(x) | np.isnan(y)
        if name in ("num", "nan"):
            return unordered if name == "nan" else ~unordered
        result = getattr(operator, name[:2])(x, y)
        return result | unordered if name.endswith("u") else result & ~unordered

    return holds


def _outcomes(name: str, logic: str, ftz: str, type_: str, twice: str) -> Callable[..., tuple[Words, Words]]:
    """The test and its complement, or the tests of both halves, each combined with a predicate."""
    holds = _test(name, ftz, type_)

    def compute(options: Options, a: Words, b: Words, c: Words | None = None) -> tuple[Words, Words]:
        first = holds(a & MASKS[type_], b & MASKS[type_]) if twice else holds(a, b)
        second = holds(a >> 16, b >> 16) if twice else ~first
        if c is None:
            return first, second
        combine = getattr(np, f"logical_{logic}")
        return combine(first, c), combine(second, c)

    return compute


def _sources(type_: str, logic: str) -> tuple[str, ...]:
    return (type_, type_, "pred") if logic else (type_, type_)


@row(f"setp.{_TEST}.({_ANY})(x2)?")
def _set_predicate(name: str, logic: str, ftz: str, type_: str, twice: str) -> Form:
    return Form(("pred", "pred"), _sources(type_ + twice, logic), _outcomes(name, logic, ftz, type_, twice))


@row(f"set.{_TEST}.([us](?:16|32)|f32|b?f16(?:x2)?).({_ANY})(x2)?")
def _set(name: str, logic: str, ftz: str, result: str, type_: str, twice: str) -> Form:
    outcomes, element = _outcomes(name, logic, ftz, type_, twice), result.removesuffix("x2")
    true = (
        ieee.pack(np.ones(1), element)[0]
        if element in ieee.FRACTION_BITS
        else np.uint64(MASKS["b16" if twice else result])
    )

    def compute(options: Options, *sources: Words) -> Words:
        first, second = outcomes(options, *sources)
        words: Words = first * true | second * true << 16 if twice else first * true
        return words

    return Form((result,), _sources(type_ + twice, logic), compute)


@row(f"selp.({_ANY})")
def _select(type_: str) -> Form:
    return Form((type_,), (type_, type_, "pred"), lambda options, a, b, c: np.where(c, a, b))


@row(f"slct(.ftz)?.({_ANY}).(s32|f32)")
def _select_by_sign(ftz: str, type_: str, tested: str) -> Form:
    holds = _test("ge", ftz, tested)
    return Form((type_,), (type_, type_, tested), lambda options, a, b, c: np.where(holds(c, np.zeros_like(c)), a, b))
