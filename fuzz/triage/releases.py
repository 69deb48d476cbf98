"""Which of the installed releases of LLVM have a finding."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from fuzz.triage.problem import HANG_SECONDS
from fuzz.triage.report.markdown import listed
from oracles.building import compile_case, validate_all
from oracles.judge import run_built
from oracles.toolchain import Setup, Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.backends.catalog import installed_compilers
from warpsmith.case import Case
from warpsmith.errors import UserError

_MOST_AT_ONCE = 10  # So that compiles that hang run out of time together.


class Opinion(NamedTuple):
    release: int
    compiler: str
    verdict: Verdict
    signature: str = ""


@dataclass(frozen=True)
class History:
    own: Opinion  # Of the compiler under test.
    others: tuple[Opinion, ...] = ()  # Oldest first.
    excuse: str = ""  # Why there are no others.

    @property
    def _telling(self) -> list[Opinion]:
        """Up to the compiler under test, without those that could not tell."""
        older = [one for one in self.others if one.release <= self.own.release]
        clear = (Verdict.OK, Verdict.WRONG_CODE, Verdict.CRASH, Verdict.INVALID_OUTPUT, self.own.verdict)
        return [one for one in older if one.verdict in clear] + [self.own]

    @property
    def _bad_run(self) -> list[Opinion]:
        """Bugs come and go, so this is the unbroken run that ends at the compiler under test."""
        *_, last = (list(run) for _, run in groupby(self._telling, lambda one: one.verdict is self.own.verdict))
        return last

    @property
    def first_bad(self) -> int:
        return self._bad_run[0].release

    @property
    def before(self) -> Opinion | None:
        """The one before the first bad one. It is right, or fails in another way."""
        earlier = self._telling[: -len(self._bad_run)]
        return earlier[-1] if earlier else None

    def in_words(self) -> str:
        if not self.others:
            return f"Only LLVM {self.own.release} was tried, because {self.excuse}."
        before, first = self.before, self.first_bad
        if len(self._telling) == 1:
            summary = "No earlier release that was tried can tell."
        elif not before:
            summary = f"LLVM {first} is bad already, and is the oldest tried that can tell."
        elif before.release == first:
            summary = f"The compiler under test is bad, but the installed LLVM {first} is {self._state(before)}."
        else:
            is_back = any(one.verdict is self.own.verdict for one in self.others if one.release < before.release)
            since = "It is back since" if is_back else "The first bad one is"
            summary = f"{since} LLVM {first}; {before.release}, the one tried before it, is {self._state(before)}."
        by_state: dict[str, list[int]] = {}
        for one in self.others:
            by_state.setdefault(self._state(one), []).append(one.release)
        tried = "; ".join(f"{_ranges(releases)} {state}" for state, releases in by_state.items())
        return f"{summary} Others tried: {tried}."

    def _state(self, opinion: Opinion) -> str:
        if opinion.verdict is Verdict.HANG:
            return f"still running after {HANG_SECONDS:g} s"
        if opinion.verdict is self.own.verdict:
            return "bad" if opinion.signature == self.own.signature else "bad, with another message"
        if opinion.verdict.is_finding:
            return f"failing otherwise ({opinion.verdict})"
        return "good" if opinion.verdict is Verdict.OK else str(opinion.verdict)


def _ranges(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return listed([word for run in runs for word in ([f"{run[0]} to {run[-1]}"] if len(run) > 2 else map(str, run))])


def each_compiler(setup: Setup, names: Iterable[str] = ()) -> Iterator[tuple[str, Setup]]:
    """The named compilers, or every installed one, because bugs come and go."""
    return ((name, replace(setup, compiler=name)) for name in names or installed_compilers())


def _built(tools: Toolchain, name: str, case: Case) -> tuple[Toolchain | None, Result]:
    """Only starts tools and waits for them, so several can be under way at once."""
    try:
        other = tools.with_compiler(name, tools.setup.llc_args).quick()
    except UserError as error:
        return None, Result(Verdict.UNSUPPORTED, str(error))
    try:
        if not other.has_backend(case.target) and tools.has_backend(case.target):
            return other, Result(Verdict.UNSUPPORTED, f"it has no {case.target.title} backend")
        return other, compile_case(other, case, HANG_SECONDS)
    except UserError as error:
        return other, Result(Verdict.UNSUPPORTED, str(error))


def _ran(tools: Toolchain, case: Case, built: Result, like: Result) -> Result:
    try:
        return run_built(tools, case, built, last=like.ir_stage)
    except UserError as error:  # An executor may refuse another release's output.
        return Result(Verdict.INCONCLUSIVE, str(error))


def history(tools: Toolchain, case: Case, result: Result) -> History:
    """Gives each compile only the short time limit. A release is `ok` if it passes the oracle that saw the finding."""
    own = Opinion(tools.release, tools.compiler.name, result.verdict, _message(result))
    if result.is_hardware_only:
        return History(own, excuse=f"its {case.target.output} is right on the model of the ISA")
    tools = tools.emulated()
    names = [name for name in installed_compilers() if name != tools.compiler.name]
    # llvmlite is slow to start, and is usually a release that is there as an llc too.
    names = [name for name in names if name != Setup.compiler or len(names) == 1]
    if not names:
        return History(own, excuse="no other release is installed")
    with ThreadPoolExecutor(_MOST_AT_ONCE) as pool:
        built = list(pool.map(lambda name: _built(tools, name, case), names))
    results = [compiled for _, compiled in built]
    if result.verdict is not Verdict.HANG and tools.has_backend(case.target):
        results = validate_all(tools, [case] * len(results), results)
    if result.verdict is Verdict.WRONG_CODE or result.ir_stage:
        results = [
            _ran(other, case, one, result) if other and one.verdict is Verdict.OK else one
            for (other, _), one in zip(built, results, strict=True)
        ]
    opinions = [
        Opinion(other.release if other else _number_in(name), name, one.verdict, _message(one))
        for name, (other, _), one in zip(names, built, results, strict=True)
    ]
    opinions = [one for one in opinions if one.release]
    return History(own, tuple(opinions), "no other starts with these options")


def _number_in(name: str) -> int:
    return int(found[0]) if (found := re.search(r"\d+$", name)) else 0


def _message(result: Result) -> str:
    """Without the running pass, which releases name differently."""
    return result.symptom.diagnostic if result.symptom else result.signature
