"""Searches for a few sets of inputs that together reach a kernel's branches and show its stores.

It first looks for one sound set: defined, with known output that depends on every index that the kernel reads. From
there it steers towards the branches that are left, and at last it fills that set with random and with edge values.
"""

from __future__ import annotations

import itertools
import math
import random
from collections import deque
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from oracles.inputs import changes
from oracles.inputs.launches import extent, launches
from oracles.inputs.numbers import Style
from oracles.inputs.outline import Outline
from oracles.inputs.plans import Builder, Plan, check_total
from oracles.inputs.trial import Trial, attempt
from oracles.inputs.usage import Role, Usage
from oracles.reference import Indeterminate, OverLimit
from warpsmith.case import Launch
from warpsmith.ir.model import Instruction
from warpsmith.source import Subject

WORK = 40_000  # For one search, in steps of the reference with few threads.
_SETUP_WORK = 60  # What a trial costs before its first step.
_TRIAL_WORK = 12_000
_PATIENCE = 30  # Trials in a row that bring nothing new, before there is a sound set.
_PATIENCE_AFTER = 10
_MOST_SETS = 8  # For branches and stores.
_MOST_GROWTH = 6
_VARIATIONS = (Style.RANDOM, Style.EDGES, Style.RANDOM, Style.EDGES, Style.EDGES)


class Found(NamedTuple):
    sets: list[Trial]  # The best first. If none is defined, there is one, which says why not.
    unmodelled: Trial | None = None  # It stopped at what the reference cannot run, where no defined set goes.


class _Tried(NamedTuple):
    plan: Plan
    trial: Trial
    features: frozenset[Hashable]  # What it achieves, if it is defined.
    merit: tuple[float, ...]


def search(subject: Subject, release: int, given: Mapping[int, bytes], seed: int = 0, work: int = WORK) -> Found:
    """Only for verified IR. `given` has the arguments that are not to be searched for, by number."""
    return _Search(subject, release, given, seed, work).run()


def first_set(subject: Subject, release: int, given: Mapping[int, bytes]) -> Trial:
    """Where one set will do."""
    return _Search(subject, release, given, 0, WORK).first()


class _Search:
    def __init__(self, subject: Subject, release: int, given: Mapping[int, bytes], seed: int, work: int) -> None:
        case, layout = subject.case, subject.case.target.layout(release)
        check_total(subject.parameters, layout)
        self._subject, self._release, self._given, self._seed = subject, release, given, seed
        self._usage, self._outline = Usage(case, layout), Outline(subject)
        self._builder = Builder(case, subject.parameters, given, self._usage, layout)
        self._launches = launches(case, self._usage, subject.flags)
        self._source, self._work, self._left = random.Random(seed), work, work
        self._seen: set[Hashable] = set()
        self._tried: list[_Tried] = []
        self._features: set[Hashable] = set()
        self._listed: dict[int, Iterator[Plan]] = {}  # By branch: the plans that are yet to be tried for it.
        self._stale = 0

    def first(self) -> Trial:
        self._find_sound()
        if not self._best.trial.expectation:
            self._allow_long_run()
        return self._best.trial if self._best.trial.expectation else self._telling_failure()

    def run(self) -> Found:
        if (first := self.first()).stop:
            return Found([first])
        self._cover()
        sets = self._chosen()
        sets += self._variations(sets[0])
        reached = set().union(*(one.trial.blocks for one in sets))
        stuck = (one.trial for one in self._tried if self._is_unmodelled(one.trial))
        unmodelled = next((one for one in stuck if self._outline.block_of(one.stop) not in reached), None)
        return Found([one.trial for one in sets], unmodelled)

    @property
    def _best(self) -> _Tried:
        return max(self._tried, key=lambda one: one.merit)

    def _try(self, plan: Plan, most_work: float = _TRIAL_WORK) -> _Tried | None:
        """Gives it as much memory as it turns out to need. None if an earlier plan gave the same case."""
        self._stale += 1
        for _ in range(_MOST_GROWTH):
            case = self._builder.case(plan)
            if (key := (case.launch, case.arguments, most_work)) in self._seen:
                return None
            self._seen.add(key)
            trial = attempt(case, self._release, most_work)
            self._left -= _cost(trial)
            larger = changes.grown(plan, trial, self._builder.most_length, self._subject.flags.shared is None)
            if larger is None:
                break
            plan = larger
        tried = self._weighed(plan, trial)
        if not self._tried or tried.features - self._features or tried.merit[:3] > self._best.merit[:3]:
            self._stale = 0
        self._tried.append(tried)
        self._features |= tried.features
        return tried

    def _weighed(self, plan: Plan, trial: Trial) -> _Tried:
        if not trial.expectation:
            return _Tried(plan, trial, frozenset(), (0, len(trial.accesses), len(trial.edges)))
        indices = self._usage.indices
        features: set[Hashable] = {*trial.edges, *trial.stores, *(("shown", store) for store in trial.shown)}
        if trial.shown:
            features |= {("reads", index) for index in trial.reading & indices}
            features |= {("writes", index) for index in trial.writing & indices}
        spread = len(trial.reading & indices) + len(trial.writing & indices) if trial.shown else 0
        merit = (1 + bool(trial.known_share) + bool(trial.shown), spread + trial.is_known, len(trial.shown))
        return _Tried(
            plan, trial, frozenset(features | ({"known"} if trial.is_known else set())), (*merit, len(features))
        )

    def _is_sound(self, trial: Trial) -> bool:
        if not trial.expectation:
            return False
        if not self._outline.may_show_anything:
            return True
        possible = {index for index in self._usage.indices if any(_has(one, *index) for one in self._launches)}
        return bool(trial.shown) and trial.is_known and possible <= trial.reading

    def _is_unmodelled(self, trial: Trial) -> bool:
        """A stop that depends on the inputs says in which threads. A failed assertion need not be followed."""
        stop = trial.stop
        if not isinstance(stop, Indeterminate) or isinstance(stop, OverLimit) or stop.lanes is not None:
            return False
        return self._outline.block_of(stop) not in self._outline.dead_ends

    def _find_sound(self) -> None:
        """Takes turns between a fresh start and a change to the best so far, after the usual cures for each."""
        starts, cures = self._starts(), deque[Plan]()
        for turn in itertools.count():
            if cures:
                plan = cures.popleft()
            elif (turn < 4 or turn % 2) and (start := next(starts, None)):
                plan = start
            else:
                plan = self._towards(self._obstacle(self._best), self._best)
            tried = self._try(plan)
            if tried and self._is_sound(tried.trial):
                return
            if tried and self._is_unmodelled(tried.trial):
                self._stale += _PATIENCE // 4
            elif tried and (not self._stale or isinstance(tried.trial.stop, OverLimit)):
                cures.extend(changes.repairs(tried.plan, tried.trial, self._usage))
            if self._left <= 0 or self._stale >= _PATIENCE:
                break
        if not self._best.trial.shown:  # Threads may race however they are launched, and one cannot.
            self._try(self._start(self._launches[-1], 3))

    def _starts(self) -> Iterator[Plan]:
        """Each launch with each size, the likelier of both first."""
        ranked = (
            (1.5 * first + second, first, launch, size)
            for first, launch in enumerate(self._launches)
            for second, size in enumerate(self._sizes(launch))
        )
        return (self._start(launch, size) for *_, launch, size in sorted(ranked, key=lambda one: one[:2]))

    def _sizes(self, launch: Launch) -> list[int]:
        """The first leaves the last threads idle, and the next none."""
        if not any(one.is_size and one.region not in self._given for one in self._usage.inputs):
            return [1]
        covered = extent(launch, self._usage)
        sizes = [5, 2, 16, 1] if covered < 4 else [covered - 1, covered, 4, 2 * covered, launch.block_shape[0]]
        return list(dict.fromkeys(sorted(self._given_lengths())[:1] + sizes))

    def _given_lengths(self) -> Iterator[int]:
        """The elements in each array that the user gave."""
        for one in self._usage.inputs:
            if one.is_array and isinstance(one.region, int) and one.region in self._given:
                yield len(self._given[one.region]) // max(stride for _, stride in one.places)

    def _start(self, launch: Launch, size: int) -> Plan:
        is_square = size <= 64 and any(Role.STRIDE in one.roles for one in self._usage.inputs)
        elements = max(launch.threads, size * size if is_square else size, 32)
        return Plan(launch, size, 8 << (elements - 1).bit_length(), seed=self._seed)

    def _obstacle(self, tried: _Tried) -> Instruction | None:
        """The instruction that stopped it, or a branch or a guarded store that it has not been through."""
        if tried.trial.stop:
            return tried.trial.stop.instruction
        missed = self._outline.missed(tried.trial, tried.features)
        return self._source.choice(missed) if missed else None

    def _allow_long_run(self) -> None:
        """A loop with a fixed count may need all the steps that the reference allows."""
        if long := [one.plan for one in self._tried if isinstance(one.trial.stop, OverLimit)]:
            self._try(min(long, key=lambda plan: (plan.size, plan.launch.threads)), math.inf)

    def _telling_failure(self) -> Trial:
        """Never one that only the search's own bound has stopped."""
        unmodelled = [one for one in self._tried if self._is_unmodelled(one.trial)]
        if not unmodelled and isinstance(self._tried[-1].trial.stop, OverLimit):
            return self._tried[-1].trial
        ended = [one for one in self._tried if not isinstance(one.trial.stop, OverLimit)]
        return max(unmodelled or ended, key=lambda one: one.merit).trial

    def _cover(self) -> None:
        """Steers from the best set that has got as far as a branch or a store that is still missed."""
        self._stale, self._left = 0, min(self._left, self._work // 3)
        while self._left > 0 and self._stale < _PATIENCE_AFTER:
            defined = sorted((one for one in self._tried if one.features), key=lambda one: one.merit)
            goals = {
                id(goal): (goal, one) for one in defined for goal in self._outline.missed(one.trial, self._features)
            }
            if not goals:
                return
            goal, parent = self._source.choice(list(goals.values()))
            self._try(self._towards(goal, parent), _work_like(parent.trial))

    def _towards(self, goal: Instruction | None, parent: _Tried) -> Plan:
        if goal and goal.labels:
            listed = self._listed.setdefault(id(goal), changes.constants_for(parent.plan, self._usage, goal))
            if plan := next(listed, None):
                return plan
        return changes.steered(parent.plan, self._usage, goal, self._source)

    def _chosen(self) -> list[_Tried]:
        sets = [self._best]
        missing = self._features - sets[0].features
        while missing and len(sets) < _MOST_SETS:
            sets.append(max(self._tried, key=lambda one: (len(one.features & missing), one.merit)))
            missing -= sets[-1].features
        return sets

    def _variations(self, base: _Tried) -> list[_Tried]:
        """Other numbers, and where it stays defined other sizes. At least one of each style is tried."""
        found, plan, most = [], base.plan, _work_like(base.trial)
        exact = extent(plan.launch, self._usage)
        sizes = [exact if exact > 1 else 8, plan.size, 2 * plan.size + 3, 1, plan.size]
        self._left = min(self._left, self._work // 4)
        for number, (style, size) in enumerate(zip(_VARIATIONS, sizes, strict=True)):
            if (number >= 2 and self._left < 2 * _cost(base.trial)) or _cost(base.trial) > self._work:
                break
            varied = replace(plan, style=style, size=size, seed=self._source.getrandbits(32))
            tried = self._try(varied, most)
            if tried and not tried.trial.expectation and size != plan.size:
                tried = self._try(replace(varied, size=plan.size), most)
            if tried and tried.trial.known_share and tried.trial.case != base.trial.case:
                found.append(tried)
        return found


def _has(launch: Launch, of_block: bool, axis: int) -> bool:
    return (launch.grid_shape if of_block else launch.block_shape)[axis] > 1


def _work_like(trial: Trial) -> int:
    """Enough for other inputs, but not for a loop that a random bound makes endless."""
    return min(12 * trial.work + 500, max(_TRIAL_WORK, 2 * trial.work))


def _cost(trial: Trial) -> int:
    return _SETUP_WORK + sum(map(len, trial.case.arguments)) // 1024 + trial.work
