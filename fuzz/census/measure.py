"""Judges the listed repros on compilers, and keeps each answer until its repro or its compiler changes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import cache

from fuzz.census.records import Build, Census, Entry, Outcome, State
from fuzz.triage.bugs import Bug
from fuzz.triage.passes import blame_pass
from fuzz.triage.symptoms import is_failed_assertion
from fuzz.triage.witnesses import hear
from oracles.judge import judge
from oracles.refinement import changed_case
from oracles.subject import judge_subject
from oracles.symptom import Stage
from oracles.toolchain import Setup, Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.case import Case
from warpsmith.errors import UserError
from warpsmith.files import read_text
from warpsmith.source import saved_subject

_FOLDER = re.compile(r"(?<!\S)/\S*/")  # Where a tool is installed is not for publishing.


def measure(census: Census, bugs: Sequence[Bug], compilers: Sequence[str]) -> Iterator[Bug]:
    """Fills in what the census lacks, and yields each bug that it had to judge. Other compilers' answers stay."""
    census.entries = {bug.name: census.entry_for(bug) for bug in bugs}
    with ExitStack() as stack:

        @cache
        def opened(name: str) -> Toolchain:
            tools = stack.enter_context(Toolchain(Setup(name).emulated()))
            if name not in census.builds or census.builds[name].identity != tools.identity:
                census.builds[name] = Build(tools.compiler.version, tools.release, tools.has_assertions, tools.identity)
                for entry in census.entries.values():
                    entry.outcomes.pop(name, None)
            return tools

        for name in compilers:
            opened(name)
        for bug in bugs:
            entry = census.entries[bug.name]
            if bug.needs_gpu or not (missing := [name for name in compilers if name not in entry.outcomes]):
                continue
            home = opened(bug.found_on or Setup.compiler)
            subject = saved_subject(read_text(bug.repro))
            alike = (opened(name) for name, build in list(census.builds.items()) if build.release == home.release)
            if not (able := next((one for one in (home, *alike) if one.accepts(subject.case.codegen)), None)):
                raise UserError(f"{bug.repro} has options that {home.compiler.name} lacks; name an llc of its release")
            trial = _Trial(bug, able, *judge_subject(able, subject))
            if entry.home not in entry.outcomes:
                trial.describe(entry)
            for name in missing:
                if name not in entry.outcomes:
                    entry.outcomes[name] = trial.outcome_on(opened(name), census.builds[name])
            yield bug


@dataclass(frozen=True)
class _Trial:
    """A repro, with what it does on the compiler that it was found on."""

    bug: Bug
    home: Toolchain
    case: Case
    result: Result

    def describe(self, entry: Entry) -> None:
        entry.home = self.home.setup.compiler
        entry.outcomes[entry.home] = self._outcome(self.result)
        entry.culprit, entry.evidence, entry.witnesses = "", "", {}
        if self.result.verdict.is_finding:
            blame = blame_pass(self.home, self.case, self.result)
            entry.culprit, entry.evidence = blame.name or "", blame.how
            entry.witnesses = asdict(hear(self.home, self.case, self.result))

    def outcome_on(self, tools: Toolchain, build: Build) -> Outcome:
        if not tools.can_show(self.case.target, self.result) or not (
            tools.has_backend(self.case.target) or tools.compiler.takes_options
        ):
            return Outcome(State.UNTOLD, f"it is not run on {self.case.target.title}")
        outcome = self._judged(tools, self.case)
        if outcome.state is not State.SHOWS and not tools.compiler.takes_options:
            if Stage.LOWERING in self.result.oracles:
                return Outcome(State.UNTOLD, "it cannot be stopped after its IR passes")
            adapted = self._adapted(tools)
            outcome = self._judged(tools, adapted)
            if outcome.state is State.PASSES and self._judged(self.home, adapted).state is not State.SHOWS:
                return Outcome(State.UNTOLD, "it lacks the options that the bug needs")
        if outcome.state is State.PASSES and not build.has_assertions and is_failed_assertion(self.result):
            return Outcome(State.UNCHECKED)
        return outcome

    def _adapted(self, tools: Toolchain) -> Case:
        """For a compiler that takes no passes, always optimizes fully, and inlines all that it may, as NVVM does."""
        case = (self.result.optimized and changed_case(self.case, self.result.optimized)) or self.case
        functions = tuple(
            one
            if one.is_kernel or not one.blocks or {"noinline", "alwaysinline"} & set(one.attributes)
            else replace(one, attributes=(*one.attributes, "noinline"))
            for one in case.module.functions
        )
        codegen = replace(case.codegen, level=3, passes="")
        if not tools.accepts(codegen):
            others = (replace(codegen, arch=arch, ptx=None) for arch in (codegen.arch, *case.target.architectures))
            codegen = next(filter(tools.accepts, others), codegen)
        return replace(case, module=replace(case.module, functions=functions), codegen=codegen)

    def _judged(self, tools: Toolchain, case: Case) -> Outcome:
        if not tools.accepts(case.codegen):
            return Outcome(State.UNTOLD, "it lacks the repro's options")
        try:
            return self._outcome(judge(tools, case))
        except UserError:
            return Outcome(State.UNTOLD, "it does not read the repro")

    def _outcome(self, result: Result) -> Outcome:
        if result.verdict is Verdict.OK or (result.compile_only and self.bug.verdict is Verdict.CRASH):
            return Outcome(State.PASSES)
        if symptom := result.symptom:
            return Outcome.of_failure(self.bug, replace(symptom, diagnostic=_FOLDER.sub("", symptom.diagnostic)))
        return Outcome(State.UNTOLD, f"{result.verdict}: {_FOLDER.sub('', result.signature)}")
