"""Finds the kernel parameters whose `noalias` a launch breaks.

Each thread has its own copy of a parameter, and to LLVM another thread's copy is an unrelated pointer. So the
promise fails where two threads reach the same bytes and either writes them, even with a barrier in between.
"""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from oracles.reference.access_log import Access
from oracles.reference.launch import start_kernel
from oracles.reference.state import State
from oracles.reference.stops import Stop
from warpsmith.case import Case


def aliased_parameters(case: Case, release: int) -> frozenset[str]:
    """Their names. The case is one that `interpret` takes."""
    promising = {
        at: one for at, one in enumerate(case.entry.parameters) if one.is_buffer and "noalias" in one.attributes
    }
    if not promising:
        return frozenset()
    state = State(case, case.target.layout(release))
    with np.errstate(all="ignore"):
        machine, memory = start_kernel(state), state.memory
        size = memory.used  # No buffer lies beyond, and the one cell more stands for all else.
        first, last, written = np.full(size + 1, state.count), np.full(size + 1, -1), np.zeros(size + 1, bool)

        def note(access: Access) -> None:
            cells = np.minimum(access.cells, size)
            np.minimum.at(first, cells, access.lanes[:, None])
            np.maximum.at(last, cells, access.lanes[:, None])
            written[cells] |= access.kind.writes

        state.on_access = note
        with suppress(Stop):
            machine.run()

    def is_aliased(at: int) -> bool:
        span = slice(memory.start[state.buffers[at]], memory.start[state.buffers[at]] + memory.size[state.buffers[at]])
        is_linked = any(link.target == at for link in case.links)  # Then one thread has two pointers to it.
        return bool((written[span] & ((first[span] < last[span]) | is_linked)).any())

    return frozenset(one.name for at, one in promising.items() if is_aliased(at))
