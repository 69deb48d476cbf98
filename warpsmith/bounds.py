"""The launches that a kernel allows, by its attributes and metadata in any release's spelling."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace

from warpsmith import limits
from warpsmith.case import Launch
from warpsmith.flags import Flags
from warpsmith.ir.model import SHADER_THREADS, Function, Module, attribute
from warpsmith.shapes import AXES, SINGLE, Shape, shape_of, spell_shape

_STATES_A_BOUND = re.compile(
    r'["!]+(nvvm\.)?(reqntid|maxntid|cluster_dim|blocksareclusters|reqd_work_group_size)'
    r'|"amdgpu-(flat-work-group-size|cluster-dims|max-num-workgroups)"'
)
_ANY_CLUSTER = (1024, 1024, 1024)  # AMDGPU's spelling of a size that only the launch decides.


@dataclass(frozen=True)
class Bounds:
    """None stands for what the kernel leaves open."""

    required: Shape | None = None  # Of a block.
    largest: Shape | None = None  # Of a block. Only its product is a bound, says the PTX ISA of `.maxntid`.
    least_threads: int = 1  # In a block.
    cluster: Shape | None = None  # In blocks.
    largest_grid: Shape | None = None

    @property
    def most_threads(self) -> int:
        """In a block."""
        return min(math.prod(self.largest), limits.BLOCK_THREADS) if self.largest else limits.BLOCK_THREADS

    def refusal(self, launch: Launch) -> str:
        """Why the kernel cannot be launched so, or nothing if it can."""
        grid, block = launch.grid_shape, launch.block_shape
        refused = f"the kernel's launch bounds do not allow blocks of {spell_shape(block)} threads"
        if self.required and block != self.required:
            return f"{refused}: it requires --block {spell_shape(self.required)}"
        if not self.least_threads <= launch.block <= self.most_threads:
            return f"{refused}: it takes {self.least_threads} to {self.most_threads}"
        refused = f"the kernel's launch bounds do not allow a grid of {spell_shape(grid)} blocks"
        if launch.cluster_shape != (self.cluster or SINGLE):
            return f"{refused}: it requires whole clusters of {spell_shape(self.cluster or SINGLE)}"
        if self.largest_grid and any(size > most for size, most in zip(grid, self.largest_grid, strict=True)):
            return f"{refused}: it takes at most {spell_shape(self.largest_grid)}"
        return ""

    def allows(self, launch: Launch) -> bool:
        return not self.refusal(launch)

    def launch(self, grid: Shape | None = None, block: Shape | None = None, shared: int = 0) -> Launch:
        """In the kernel's clusters, and with the least that it allows for a shape that is left out.

        Where that least is past the limits, it is a launch that the kernel refuses.
        """
        if block is None:
            least = self.required or shape_of([self.least_threads])
            block = least if 0 < math.prod(least) <= limits.BLOCK_THREADS else SINGLE
        cluster = self.cluster or SINGLE
        if grid is None:
            grid = cluster if math.prod(cluster) * math.prod(block) <= limits.LAUNCH_THREADS else SINGLE
        return replace(Launch.of(grid, block, shared), cluster_shape=cluster)

    def launch_for(self, flags: Flags) -> Launch:
        """A plain `--block N` means the required shape if that has N threads, and likewise for one cluster."""
        grid = flags.grid_shape or _shaped(flags.grid, self.cluster)
        return self.launch(grid, flags.block_shape or _shaped(flags.block, self.required), flags.shared or 0)


def _shaped(total: int | None, shape: Shape | None) -> Shape | None:
    if total is None:
        return None
    return shape if shape and math.prod(shape) == total else (total, 1, 1)


def _numbers(text: str | None) -> list[int]:
    return [int(size) for size in re.findall(r"\d{1,20}", text or "")]


def _stated(function: Function, name: str) -> Shape | None:
    sizes = _numbers(attribute(function.attributes, name))
    return shape_of(sizes) if sizes else None


def _nvvm(function: Function, name: str, annotation: str) -> Shape | None:
    """An attribute, or before LLVM 21 an annotation for each axis."""
    sizes = dict(re.findall(rf'!"{annotation}([xyz])", i32 (\d{{1,20}})', " ".join(function.annotations)))
    return shape_of(int(sizes.get(axis, 1)) for axis in AXES) if sizes else _stated(function, f'"nvvm.{name}"')


def _attached(module: Module, function: Function, name: str) -> Shape | None:
    node = attribute(function.attributes, name)
    sizes = re.findall(r"i\d+ (\d{1,20})", dict(module.others).get(node, "")) if node else []
    return shape_of(map(int, sizes)) if sizes else None


def _flat(function: Function) -> list[int]:
    return _numbers(attribute(function.attributes, '"amdgpu-flat-work-group-size"'))


def _largest(function: Function) -> Shape | None:
    most = _flat(function)[1:]
    return _nvvm(function, "maxntid", "maxntid") or (shape_of(most) if most else None)


def is_oversized(function: Function) -> bool:
    """Whether it allows more threads than a block can have."""
    return math.prod(_largest(function) or SINGLE) > limits.BLOCK_THREADS


def without_bounds(function: Function) -> Function:
    """One annotation may have several entries, such as `!"kernel", i32 1, !"maxntidx", i32 8`."""
    entries = (entry for text in function.annotations for entry in re.split(r', (?=!")', text))
    attributes, annotations = (
        tuple(text for text in texts if not _STATES_A_BOUND.match(text)) for texts in (function.attributes, entries)
    )
    return replace(function, attributes=attributes, annotations=annotations)


def has_bounds(function: Function) -> bool:
    return any(map(_STATES_A_BOUND.search, (*function.attributes, *function.annotations)))


def bounds_of(module: Module, function: Function) -> Bounds:
    if not function.attributes and not function.annotations:
        return Bounds()
    required = (
        _nvvm(function, "reqntid", "reqntid")
        or _stated(function, SHADER_THREADS)
        or _attached(module, function, "!reqd_work_group_size")
    )
    largest, least = _largest(function), max([1, *_flat(function)[:1]])
    cluster = _nvvm(function, "cluster_dim", "cluster_dim_") or _stated(function, '"amdgpu-cluster-dims"')
    if cluster and (0 in cluster or cluster == _ANY_CLUSTER):
        cluster = None
    return Bounds(required, largest, least, cluster, _stated(function, '"amdgpu-max-num-workgroups"'))
