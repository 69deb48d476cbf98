"""OpenCL's work-item functions and barriers, under the names that clang, SPIR-V and ROCm's library give them."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oracles.geometry import Geometry, Numbers, linear
from warpsmith.shapes import AXES


class Query(NamedTuple):
    read: Callable[..., Numbers]  # From the geometry, and from an axis if it takes one.
    past_z: int | None = None  # The answer for an axis that no launch has, or None if it takes no axis.

    @property
    def takes_axis(self) -> bool:
        return self.past_z is not None

    def answers(self, geometry: Geometry, *axes: NDArray[Any]) -> NDArray[np.uint64]:
        """For each thread, which may each ask about another axis."""
        if not axes:
            return np.full(geometry.launch.threads, self.read(geometry)).astype(np.uint64)
        along = [np.asarray(self.read(geometry, axis)) for axis in range(len(AXES))] + [np.asarray(self.past_z)]
        return np.asarray(np.choose(np.minimum(axes[0], len(AXES)).astype(np.intp), along), np.uint64)


# OpenCL C's name, SPIR-V's, and the answer. Every group is whole, and the launch has no offset.
_ROWS = (
    ("get_global_id", "GlobalInvocationId", Query(Geometry.thread_in_grid, 0)),
    ("get_local_id", "LocalInvocationId", Query(Geometry.thread, 0)),
    ("get_group_id", "WorkgroupId", Query(Geometry.block, 0)),
    ("get_global_offset", "GlobalOffset", Query(lambda geometry, axis: 0, 0)),
    ("get_global_size", "GlobalSize", Query(Geometry.thread_count, 1)),
    ("get_local_size", "WorkgroupSize", Query(Geometry.block_size, 1)),
    ("get_enqueued_local_size", "EnqueuedWorkgroupSize", Query(Geometry.block_size, 1)),
    ("get_num_groups", "NumWorkgroups", Query(Geometry.block_count, 1)),
    ("get_work_dim", "WorkDim", Query(Geometry.dimensions)),
    ("get_local_linear_id", "LocalInvocationIndex", Query(lambda geometry: geometry.threads)),
    ("get_global_linear_id", "GlobalLinearId", Query(lambda one: linear(one.thread_in_grid, one.thread_count))),
)
_QUERIES = {
    **{name: query for c, spirv, query in _ROWS for name in (c, f"__ockl_{c}", f"__spirv_BuiltIn{spirv}")},
    **{  # As SYCL spells them.
        f"__spirv_{spirv}_{name}": Query(partial(query.read, axis=axis))
        for _, spirv, query in _ROWS
        if query.takes_axis
        for axis, name in enumerate(AXES)
    },
}
BARRIERS = frozenset(("_Z7barrierj", "_Z7barrieri", "_Z18work_group_barrierj", "_Z18work_group_barrierj12memory_scope"))
# The first operand of these is the scope that meets.
SCOPED_BARRIERS = frozenset(
    ("__spirv_ControlBarrier", "_Z22__spirv_ControlBarrieriii", "_Z22__spirv_ControlBarrierjjj")
)
WORKGROUP_SCOPE = 2
# A fence of OpenCL 1 orders one thread's accesses, and promises nothing to any other thread.
FENCES = frozenset(("_Z9mem_fencej", "_Z14read_mem_fencej", "_Z15write_mem_fencej"))


@lru_cache(1024)
def query_named(symbol: str) -> Query | None:
    """For a function or a variable, whose name may be mangled."""
    if match := re.fullmatch(r"_Z([0-9]{1,2})(\w+?)[ijv]", symbol):
        return _QUERIES.get(match[2]) if int(match[1]) == len(match[2]) else None
    return _QUERIES.get(symbol)


def is_barrier(symbol: str) -> bool:
    return symbol in BARRIERS or symbol in SCOPED_BARRIERS


def is_built_in(symbol: str) -> bool:
    return is_barrier(symbol) or symbol in FENCES or query_named(symbol) is not None
