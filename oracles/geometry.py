"""Where each thread of a launch lies, along each axis: in its block, its cluster and the grid."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warpsmith.case import Launch
from warpsmith.shapes import AXES, coordinate

Numbers = NDArray[Any] | int  # One for each thread, or the same for all.


class Geometry:
    """Threads are numbered block by block, and both count along x first. An axis is 0, 1 or 2."""

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.blocks, self.threads = np.divmod(np.arange(launch.threads), launch.block)

    def thread(self, axis: int) -> Numbers:
        """In its block."""
        return coordinate(self.threads, self.launch.block_shape, axis)

    def block_size(self, axis: int) -> int:
        return self.launch.block_shape[axis]

    def block(self, axis: int) -> Numbers:
        return coordinate(self.blocks, self.launch.grid_shape, axis)

    def block_count(self, axis: int) -> int:
        return self.launch.grid_shape[axis]

    def thread_in_grid(self, axis: int) -> Numbers:
        return self.block(axis) * self.block_size(axis) + self.thread(axis)

    def thread_count(self, axis: int) -> int:
        """In the whole grid."""
        return self.block_count(axis) * self.block_size(axis)

    def block_in_cluster(self, axis: int) -> Numbers:
        return self.block(axis) % self.cluster_size(axis)

    def cluster_size(self, axis: int) -> int:
        return self.launch.cluster_shape[axis]

    def cluster(self, axis: int) -> Numbers:
        return self.block(axis) // self.cluster_size(axis)

    def cluster_count(self, axis: int) -> int:
        return self.block_count(axis) // self.cluster_size(axis)

    def rank_in_cluster(self) -> NDArray[Any]:
        return linear(self.block_in_cluster, self.cluster_size)

    def clusters(self) -> NDArray[Any]:
        """The number of each thread's cluster."""
        return linear(self.cluster, self.cluster_count)

    def blocks_by_rank(self) -> NDArray[Any]:
        """For each cluster, the numbers of its blocks."""
        ranks, clusters = self.rank_in_cluster(), self.clusters()
        blocks = np.zeros((clusters.max() + 1, ranks.max() + 1), np.int64)
        blocks[clusters, ranks] = self.blocks
        return blocks

    def dimensions(self) -> int:
        """The fewest with which a host can ask for this launch."""
        return max(axis + 1 for axis in range(3) if not axis or self.thread_count(axis) > 1)


def linear(place: Callable[[int], Numbers], size: Callable[[int], int]) -> NDArray[Any]:
    return np.asarray(place(0) + size(0) * (place(1) + size(1) * place(2)))


def along_each_axis(readers: dict[str, Callable[..., Numbers]]) -> dict[str, Callable[[Geometry], Numbers]]:
    """`tid.x`, `tid.y` and `tid.z` for `tid`."""
    return {f"{name}.{axis}": partial(read, axis=at) for name, read in readers.items() for at, axis in enumerate(AXES)}


_PTX_VECTORS: dict[str, Callable[..., Numbers]] = {
    "tid": Geometry.thread,
    "ntid": Geometry.block_size,
    "ctaid": Geometry.block,
    "nctaid": Geometry.block_count,
    "clusterid": Geometry.cluster,
    "nclusterid": Geometry.cluster_count,
    "cluster_ctaid": Geometry.block_in_cluster,
    "cluster_nctaid": Geometry.cluster_size,
}
# PTX's special registers that the launch fixes, without their `%`.
PTX_REGISTERS: dict[str, Callable[[Geometry], Numbers]] = {
    **along_each_axis(_PTX_VECTORS),
    **{f"{name}.w": lambda geometry: 0 for name in _PTX_VECTORS},  # "Unused and always returns zero".
    "cluster_ctarank": Geometry.rank_in_cluster,
    "cluster_nctarank": lambda geometry: math.prod(geometry.launch.cluster_shape),
    "dynamic_smem_size": lambda geometry: geometry.launch.shared,
}
# And those that the device or the moment decides.
OPEN_PTX_REGISTERS = frozenset(
    [
        *("clock", "clock_hi", "clock64", "globaltimer", "globaltimer_lo", "globaltimer_hi"),
        *("smid", "nsmid", "warpid", "nwarpid", "gridid", "total_smem_size", "aggr_smem_size"),
        *(f"pm{number}{suffix}" for number in range(8) for suffix in ("", "_64")),
        *(f"envreg{number}" for number in range(32)),
    ]
)
