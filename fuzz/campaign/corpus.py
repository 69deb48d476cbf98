"""Users' own `.ll` files as the source of cases."""

from __future__ import annotations

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from fuzz.campaign.mutations import is_portable, mutated
from generators import numbers
from generators.build import draft
from generators.recipe import Profile, Recipe
from oracles.arguments import given_by_number
from oracles.inputs.search import WORK, search
from oracles.judge import build_all, run_each, verify
from oracles.reference import Expectation, Stop, interpret
from oracles.subject import with_given_arguments
from oracles.symptom import Stage
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.arguments import value_type
from warpsmith.backends.targets import Target, target_of
from warpsmith.case import Case
from warpsmith.errors import UserError
from warpsmith.files import read_text
from warpsmith.flags import Flags
from warpsmith.ir.layout import Unsized
from warpsmith.ir.references import only_what_is_used
from warpsmith.ir.types import PointerType, scalars_in
from warpsmith.source import Subject, subjects_in

Inputs = tuple[Case, Expectation | None]
_INPUT_SETS = 8
_VARIED = 0.2  # A file's own arguments were chosen for a reason.
_SEARCH_WORK = WORK // 4  # The next mutant is a fresh chance.
_EXPECTED_TO_FAIL = re.compile(r"^;\s*(RUN:\s*not\b|XFAIL:)", re.MULTILINE)
_TRIPLE = re.compile(r"^;\s*RUN:.*?-mtriple[= ]([\w-]+)", re.MULTILINE)


@lru_cache(maxsize=4)
def _subjects(text: str, target: str) -> list[Subject]:
    return subjects_in(text, Flags(target=target))


def _check(text: str, target: Target) -> None:
    if _EXPECTED_TO_FAIL.search(text):
        raise UserError("it is a test that is expected to fail")
    triples = _TRIPLE.findall(text)  # A lit test often has its triple only on its RUN lines.
    if triples and not any(re.fullmatch(target.triple_pattern, triple) for triple in triples):
        raise UserError(f"it is for {target_of(triples[0]).name}")
    if (other := _subjects(text, target.name)[0].case.target) != target:
        raise UserError(f"it is for {other.name}")


def read_corpus(paths: Sequence[Path], target: Target) -> tuple[list[Path], dict[str, str]]:
    """The files that can be mutated, and why each of the others cannot."""
    usable, skipped = [], {}
    for path in paths:
        if not path.exists():
            raise UserError(f"--corpus {path} does not exist")
        for file in sorted(path.rglob("*.ll")) if path.is_dir() else [path]:
            try:
                _check(read_text(file), target)
                usable.append(file)
            except UserError as error:
                skipped[str(file)] = str(error)
    if paths and not usable:
        cause = next((f"{name}: {reason}" for name, reason in skipped.items()), "there is no .ll file in it")
        raise UserError(f"--corpus has nothing to mutate; {cause}")
    return usable, skipped


def mutants(tools: Toolchain, text: str, chosen: Iterable[tuple[Recipe, Profile]]) -> Iterator[list[Inputs]]:
    """At most one for each recipe, which gives the randomness and the options for code generation.

    Each comes with several sets of arguments. They are not steered: a file's shapes are what its user wants tested.
    """
    for recipe, profile in chosen:
        source = random.Random(recipe.header)
        subject = source.choice(_subjects(text, profile.target.name))
        codegen = draft(replace(recipe, records=()), profile).case.codegen
        with suppress(UserError):  # The mutant is not valid IR, or the file's arguments no longer fit it.
            # An intrinsic that the architecture lacks, or a test's made-up assembly, is not the compiler's bug.
            if not is_portable(subject.case.module):
                (built,) = build_all(tools, [replace(subject.case, codegen=codegen)])
                if built.verdict is not Verdict.OK:
                    continue
            changed = mutated(only_what_is_used(subject.case.module, subject.name), source)
            (mutant,) = subjects_in(changed, replace(subject.flags, kernel=subject.name))
            mutant = replace(mutant, case=replace(mutant.case, codegen=codegen))
            verify(tools.compiler, mutant.case)
            yield _inputs(mutant, tools.release, source)


def first_failing(tools: Toolchain, passed: Result, others: Iterable[Inputs]) -> tuple[Case, Result] | None:
    """Runs the output of a mutant that has passed on its other arguments."""
    if not (defined := [(case, expectation) for case, expectation in others if expectation]):
        return None
    last = None if tools.executors(defined[0][0].target) else Stage.LOWERING
    for (case, _), result in zip(defined, run_each(tools, defined, passed, last), strict=True):
        if result.verdict.is_finding:
            return case, replace(result, oracles=passed.oracles)
    return None


def _inputs(subject: Subject, release: int, source: random.Random) -> list[Inputs]:
    if given := with_given_arguments(subject, release):
        drawn = (_varied(subject, given, release, source) for _ in range(_INPUT_SETS))
        return list({case.arguments: (case, expectation) for case, expectation in drawn}.values())
    found = search(subject, release, given_by_number(subject, release), seed=source.getrandbits(32), work=_SEARCH_WORK)
    return [(trial.case, trial.expectation) for trial in found.sets]


def _varied(subject: Subject, case: Case, release: int, source: random.Random) -> Inputs:
    """Boundary values for a few of a file's own arguments, if the case stays defined with them."""
    layout, arguments = case.target.layout(release), list(case.arguments)
    for at, parameter in enumerate(subject.parameters):
        type_ = value_type(parameter)
        with suppress(Unsized):
            if (
                type_
                and source.random() < _VARIED
                and not any(isinstance(one, PointerType) for one in scalars_in(type_))
            ):
                data = numbers.inputs(source.randbytes(8), type_, layout, 1).tobytes()
                arguments[at] = data + arguments[at][len(data) :]
    for candidate in (replace(case, arguments=tuple(arguments)), case):
        with suppress(Stop):
            return candidate, interpret(candidate, release)
    return case, None
