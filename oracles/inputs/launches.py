"""The launches that a kernel was probably written for, the likeliest first."""

from __future__ import annotations

import math
from collections.abc import Iterator

from oracles.inputs.flow import Index
from oracles.inputs.usage import Role, Usage
from warpsmith import limits
from warpsmith.bounds import bounds_of
from warpsmith.case import Case, Launch
from warpsmith.flags import Flags
from warpsmith.ir.types import ArrayType, Type
from warpsmith.shapes import SINGLE, Shape, shape_of

_WARP = 32
_SHARED_BYTES_A_THREAD = 16
_USUAL: dict[int, list[tuple[int, ...]]] = {  # By the number of axes.
    0: [()],
    1: [(64,), (32,), (256,), (128,), (8,), (512,), (1024,), (16,), (2,)],
    2: [(8, 8), (16, 16), (32, 8), (32, 2), (4, 4), (32, 32), (32, 4), (2, 2)],
    3: [(4, 4, 4), (8, 8, 2), (8, 8, 8), (2, 2, 2)],
}


def launches(case: Case, usage: Usage, flags: Flags) -> list[Launch]:
    """What the flags give is kept. The last is the case's own, with as few threads as it allows."""
    bounds, own = bounds_of(case.module, case.entry), case.launch
    if flags.arguments is not None:  # A plain list of arguments is meant for one launch.
        return [own]
    blocks = [own.block_shape] if flags.block is not None or bounds.required else _blocks(case, usage)
    found = []
    for block in blocks:
        for grid in [own.grid_shape] if flags.grid is not None else _grids(usage, own.grid_shape):
            threads = math.prod(block)
            if threads <= limits.BLOCK_THREADS and threads * math.prod(grid) <= limits.LAUNCH_THREADS:
                launch = bounds.launch(grid, block, _shared(case, flags, threads))
                if bounds.allows(launch):
                    found.append(launch)
                    break
    fewest = [bounds.launch(own.grid_shape, one.block_shape, one.shared) for one in found[:1]]
    fewest.append(bounds.launch(own.grid_shape, own.block_shape, _shared(case, flags, own.block)))
    return list(dict.fromkeys(found + fewest))


def extent(launch: Launch, usage: Usage) -> int:
    """The elements that a launch covers along its longest axis."""
    sizes = enumerate(zip(launch.grid_shape, launch.block_shape, strict=True))
    return max(blocks * max(threads, usage.tiles.get(axis, 1)) for axis, (blocks, threads) in sizes)


def _shared(case: Case, flags: Flags, threads: int) -> int:
    if flags.shared is not None:
        return flags.shared
    is_dynamic = any(one.space == case.target.shared_space and not one.initializer for one in case.module.variables)
    return _SHARED_BYTES_A_THREAD * max(threads, _WARP) if is_dynamic else case.launch.shared


def _grids(usage: Usage, least: Shape) -> Iterator[Shape]:
    """Twice the least along each axis that the kernel reads; then along fewer, for blocks that are too large."""
    for axes in (3, 2, 1, 0):
        is_read = [axis < axes and Index(True, axis) in usage.indices for axis in range(3)]
        yield shape_of(2 * size if read else size for size, read in zip(least, is_read, strict=True))


def _blocks(case: Case, usage: Usage) -> list[Shape]:
    axes = [axis for axis in range(3) if Index(False, axis) in usage.indices] or ([0] if usage.threads_meet else [])
    guesses = [tuple(usage.tiles[axis] for axis in axes)] if set(axes) <= set(usage.tiles) else []
    if guesses and len(axes) == 1 and guesses[0][0] < _WARP and usage.threads_meet:
        guesses = [(_WARP * guesses[0][0],), *guesses]  # A warp for each row.
    for variable in case.module.variables:
        if variable.space == case.target.shared_space and len(sizes := _dimensions(variable.type)) == len(axes):
            guesses += [sizes] if math.prod(sizes) > _WARP else []
    if (
        len(axes) == 1
        and not usage.threads_meet
        and any(one.is_size and one.roles & (Role.STRIDE | Role.COUNT) for one in usage.inputs)
    ):
        guesses.append((8,))  # Its work may grow with the square of its size.
    if largest := bounds_of(case.module, case.entry).largest:
        is_chosen = math.prod(largest) < limits.BLOCK_THREADS  # Otherwise it is only the compiler's default.
        guesses += [largest[: len(axes)]] if is_chosen else []
    shapes = [dict(zip(axes, sizes, strict=True)) for sizes in guesses + _USUAL[len(axes)]]
    return [shape_of(shape.get(axis, 1) for axis in range(3)) if shape else SINGLE for shape in shapes]


def _dimensions(type_: Type) -> tuple[int, ...]:
    """An array's, from the innermost, each rounded down to a power of two to leave out padding and halos."""
    if not isinstance(type_, ArrayType) or not type_.count:
        return ()
    return (*_dimensions(type_.element), 1 << type_.count.bit_length() - 1)
