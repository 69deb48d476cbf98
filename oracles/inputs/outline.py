"""The blocks, branches and stores that there are to reach in a user's function and in those that it calls."""

from __future__ import annotations

import re
from collections.abc import Hashable, Set

from oracles.inputs.trial import Trial
from oracles.reference import Stop
from oracles.reference.inline import may_store, shares_semantics
from warpsmith.ir.flow import reverse_postorder
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import VOID
from warpsmith.source import Subject

Place = tuple[str, str]  # A function and one of its blocks.
_STORING = re.compile(r"llvm\.(mem(cpy|move|set)|masked\.(scatter|\w*store)|(dx\.resource|nvvm\.wmma\.\w+)\.store)")


def is_store(instruction: Instruction) -> bool:
    is_intrinsic = _STORING.match(instruction.callee) is not None
    return is_intrinsic or instruction.op in ("store", "atomicrmw", "cmpxchg") or may_store(instruction)


class Outline:
    def __init__(self, subject: Subject) -> None:
        module = subject.case.module
        own = [one for one in module.functions if one.blocks and one.name not in subject.supplied]
        self.blocks = {(function.name, block.label): block for function in own for block in reverse_postorder(function)}
        self._places = {id(one): place for place, block in self.blocks.items() for one in block.instructions}
        self.dead_ends = {place for place, block in self.blocks.items() if block.instructions[-1].op == "unreachable"}
        self.stores = [one for block in self.blocks.values() for one in block.instructions if is_store(one)]
        self.shares_semantics = shares_semantics(module)
        self.may_print = any("printf" in one.name for one in module.functions if not one.blocks)
        self.calls_a_stub = bool(subject.supplied - {subject.case.kernel})
        self.has_result = module.function(subject.name).result != VOID

    @property
    def may_show_anything(self) -> bool:
        return bool(self.stores) or self.has_result or self.may_print or self.calls_a_stub

    def own(self, instructions: Set[int]) -> set[int]:
        """Without those of the wrapper and the stubs."""
        return self._places.keys() & instructions

    def block_of(self, stop: Stop | None) -> Place | None:
        return self._places.get(id(stop.instruction)) if stop else None

    def missed(self, trial: Trial, features: Set[Hashable]) -> list[Instruction]:
        """In the blocks that a trial reached: the branches with a way not taken, and guarded stores not made."""
        reached = trial.blocks
        branches = [
            block.instructions[-1]
            for (function, label), block in self.blocks.items()
            if (function, label) in reached
            and any(
                (function, label, target) not in features and (function, target) not in self.dead_ends
                for target in block.successors
            )
        ]
        return branches + [one for one in self.stores if id(one) not in features and self._places[id(one)] in reached]
