"""How many one-token miscompiles in LLVM's source the kernels of `warpsmith generate` catch.

A mutant is caught if a kernel that is `ok` without it is a finding with it. It is reached if its token is evaluated.
"""

from __future__ import annotations

import argparse
import itertools
import os
import random
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.mutation_sites import BOARD, FOLDS, LOWERING, Site, with_switches
from fuzz.campaign.crew import cores
from fuzz.campaign.profiles import profile_for
from generators.probing import probed
from generators.stream import cases_from
from oracles.judge import compile_case, judge, judge_compiled
from oracles.reference import interpret
from oracles.toolchain import Setup, Toolchain
from oracles.verdict import Verdict
from warpsmith.backends.catalog import LLVMLITE_RELEASE
from warpsmith.backends.targets import NVPTX
from warpsmith.builds.making import Order, make
from warpsmith.builds.rules import Design
from warpsmith.case import Case
from warpsmith.flags import Flags

_NONE = -1
_MOST_CHANGES = 100  # A mutant that so many changed outputs have not shown is given up, and survives.
_SECONDS = 3.0  # Many mutants make the combiner go round for ever.


class Trial:
    def __init__(self, tools: Toolchain, board: Path, chosen: Iterable[int]) -> None:
        self._tools, self._board = tools, np.memmap(board, np.uint8, "r+")
        self.alive = set(chosen)
        self.reached: Counter[int] = Counter()  # Kernels, by site. All sites count, chosen or not.
        self.changed: Counter[int] = Counter()  # Those whose output the mutant changed.
        self.caught: dict[int, Verdict] = {}
        self._switch(_NONE)

    def _switch(self, number: int) -> None:
        self._board[:4].view(np.int32)[0] = number

    def run(self, case: Case) -> None:
        self._board[4:] = 0
        plain = compile_case(self._tools, case)
        reached = np.flatnonzero(self._board[4:]).tolist()
        self.reached.update(reached)
        changed = {}
        tried = (number for number in self.alive.intersection(reached) if self.changed[number] < _MOST_CHANGES)
        for number in tried if plain.verdict is Verdict.OK else ():
            self._switch(number)
            if (result := compile_case(self._tools, case, _SECONDS)).ptx != plain.ptx:
                changed[number] = result
        self._switch(_NONE)
        self.changed.update(list(changed))
        if changed:
            cases = [(case, interpret(case, self._tools.release))] * (1 + len(changed))
            first, *results = judge_compiled(self._tools, cases, [plain, *changed.values()])
            for number, result in zip(changed, results, strict=True) if first.verdict is Verdict.OK else ():
                verdict = self._judged(number, case) if result.verdict is Verdict.INCONCLUSIVE else result.verdict
                if verdict.is_finding:
                    self.alive.remove(number)
                    self.caught[number] = verdict

    def _judged(self, number: int, case: Case) -> Verdict:
        """The judge may compile a kernel again, such as without its promises, and the mutant must be on for that."""
        self._switch(number)
        verdict = judge(self._tools, case).verdict
        self._switch(_NONE)
        return verdict


def _report(trial: Trial, sites: Sequence[Site], chosen: Sequence[int]) -> None:
    for number in sorted(trial.alive, key=lambda number: (not trial.reached[number], number)):
        print(f"survives: {sites[number]}; {trial.reached[number]} reach it, and it changes {trial.changed[number]}")
    for title, files in (("lowering", LOWERING), ("folds", FOLDS), ("all", LOWERING + FOLDS)):
        own, every = ([one for one in among if sites[one].file in files] for among in (chosen, range(len(sites))))
        caught, reached = (sum(one in counts for one in own) for counts in (trial.caught, trial.reached))
        print(
            f"{title}: {caught} of {len(own)} caught ({caught / len(own):.1%}), and {reached} reached "
            f"({caught / max(reached, 1):.1%} of them caught); of all {len(every)} sites, "
            f"{sum(one in trial.reached for one in every)} are reached"
        )
    print(
        "caught as:", ", ".join(f"{count} {verdict}" for verdict, count in Counter(trial.caught.values()).most_common())
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", type=int, default=3000)
    parser.add_argument("--mutants", type=int, default=240, help="half in the lowering, and half in the folds")
    parser.add_argument("--seed", type=int, default=1, help="of the mutants and the kernels")
    parser.add_argument("--unreached", action="store_true", help="also list every site that no kernel reaches")
    options = parser.parse_args()
    order = Order.place(NVPTX, Design(NVPTX.backend, has_assertions=False, also=FOLDS), None, None, LLVMLITE_RELEASE)
    sources, sites = with_switches(order.sources())
    build, source = make(order, cores(), "mutants", sources), random.Random(options.seed)
    halves = ([at for at, site in enumerate(sites) if site.file in files] for files in (LOWERING, FOLDS))
    chosen = [number for half in halves for number in source.sample(half, min(options.mutants // 2, len(half)))]
    with tempfile.NamedTemporaryFile() as board, Toolchain(Setup().emulated()) as usual:
        board.truncate(1 << 16)
        os.environ[BOARD] = board.name
        with Toolchain(Setup(str(build.folder / "lib/libLLVM.so")).emulated()) as tools:
            trial = Trial(tools, Path(board.name), chosen)
            for case in itertools.islice(
                cases_from(options.seed, probed(profile_for(usual, Flags()), usual)), options.kernels
            ):
                trial.run(case)
    for number in (at for at in range(len(sites)) if options.unreached and at not in trial.reached):
        print(f"unreached: {sites[number]}")
    _report(trial, sites, chosen)


if __name__ == "__main__":
    main()
