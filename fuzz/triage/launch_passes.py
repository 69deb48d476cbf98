"""Passes that launch fewer threads in fewer dimensions, and that pass fewer pointers inside arguments."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from fuzz.triage.cases import with_functions, with_launch, with_links
from fuzz.triage.problem import Problem
from oracles.geometry import Geometry
from oracles.reference.queries import query_of
from oracles.symptom import Kind
from warpsmith.case import Case, Launch
from warpsmith.ir import edit
from warpsmith.ir.model import Constant, Function, Value
from warpsmith.links import Link
from warpsmith.shapes import AXES, Shape, is_flat, shape_of

_FIRST_TRIED, _MOST_THREADS_TRIED = 4, 64
_SIZES = (1, 2, 4, 32)


def _wrong_offsets(problem: Problem) -> list[tuple[int, int]]:
    """The first wrong byte of each buffer that has one, with the buffer's size."""
    pairs = zip(problem.result.expected, problem.result.actual, strict=False)
    wrong = [expected.differs_from(actual) for expected, actual in pairs if expected and actual]
    return [(int(marks.argmax()), len(marks)) for marks in wrong if marks.any()]


def _as_thread(case: Case, thread: int) -> Case:
    """One thread, with constants for all that it asked about its place in the launch."""
    geometry = Geometry(case.launch)

    def fixed(function: Function) -> Function:
        answers: dict[str, Value] = {
            call.name: Constant(call.type, int(np.broadcast_to(read(geometry), case.launch.threads)[thread]))
            for call in function.instructions()
            if call.name and (read := query_of(call))
        }
        return edit.substitute(function, answers)

    return with_launch(with_functions(case, fixed), Launch(shared=case.launch.shared))


def keep_one_thread(problem: Problem) -> None:
    """Launches one thread and tells it that it is the one that failed."""
    case, threads = problem.case, problem.case.launch.threads
    if threads == 1:
        return
    likely = [offset * threads // size for offset, size in _wrong_offsets(problem)]
    if case.target.is_shader:  # Its buffers have the threads' elements side by side.
        likely = [offset // size % threads for offset, _ in _wrong_offsets(problem)[:1] for size in (4, 2, 8)]
    any(problem.attempt(_as_thread(case, one)) for one in dict.fromkeys([*likely, *range(min(threads, _FIRST_TRIED))]))


def keep_any_thread(problem: Problem) -> None:
    """A fault does not say whose it is. Trying each thread is slow, so it waits until the kernel is small."""
    case, result = problem.case, problem.result
    if case.launch.threads > 1 and result.executor and result.kind is not Kind.WRONG_BYTES:
        any(problem.attempt(_as_thread(case, one)) for one in range(min(case.launch.threads, _MOST_THREADS_TRIED)))


def _resized(shape: Shape, axis: int, size: int) -> Shape:
    return shape_of(size if at == axis else old for at, old in enumerate(shape))


def shrink_launch(problem: Problem) -> None:
    """Puts the blocks, and then a block's threads, in a row; and shortens each axis that is left."""
    for name in ("grid_shape", "block_shape"):

        def attempt(shape: Shape, name: str = name) -> bool:
            launch = problem.case.launch
            grid, block = (shape, launch.block_shape) if name == "grid_shape" else (launch.grid_shape, shape)
            return problem.attempt(with_launch(problem.case, Launch.of(grid, block, launch.shared)))

        shape: Shape = getattr(problem.case.launch, name)
        if not is_flat(shape):
            attempt(shape_of([math.prod(shape)]))
        for axis in reversed(range(len(AXES))):
            shape = getattr(problem.case.launch, name)
            any(attempt(_resized(shape, axis, size)) for size in _SIZES if size < shape[axis])


def drop_links(problem: Problem) -> None:
    """With the buffers that only they point to."""

    def without(dropped: Sequence[Link]) -> bool:
        return problem.attempt(with_links(problem.case, [one for one in problem.case.links if one not in dropped]))

    problem.sweep(problem.case.links, without)
