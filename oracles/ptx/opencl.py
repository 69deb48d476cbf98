"""OpenCL's work-item functions and barriers, which PTX only declares and a library such as libclc defines."""

from __future__ import annotations

import numpy as np

from oracles import work_items
from oracles.emulation.stops import Unsupported
from oracles.ptx.actions import action_for
from oracles.ptx.forms import MASKS, Words
from oracles.ptx.syntax import Function
from oracles.ptx.threads import Threads


def call(threads: Threads, function: Function, sources: list[Words]) -> Words | None:
    """Runs a function for which `work_items.is_built_in` holds."""
    name, query = function.name, work_items.query_named(function.name)
    if not (len(sources) == query.takes_axis if query else sources):
        raise Unsupported(f"it calls {name} with another type than its library's")
    if query:
        return query.answers(threads.geometry, *(words & MASKS["b32"] for words in sources))
    if name in work_items.SCOPED_BARRIERS and np.any(sources[0][threads.lanes] != work_items.WORKGROUP_SCOPE):
        raise Unsupported(f"{name} is implemented only for a whole workgroup")
    if work_items.is_barrier(name) and (barrier := action_for("barrier.sync")):
        barrier(threads, "0")
    return None
