"""Guard bytes after a shader's buffers, which show a store that strays past the end.

They lie inside the descriptor's range, because a robust driver drops a store beyond that without a trace.
"""

from __future__ import annotations

from dataclasses import replace

from oracles.buffers import Buffer
from oracles.executor import Execution, Job

_GUARD = b"\xd7" * 4096


def _guard_for(job: Job) -> bytes:
    """A shader that asks for a buffer's length would count the guard, so it gets none."""
    return b"" if "OpArrayLength" in job.artifact.text else _GUARD


def guarded(job: Job) -> tuple[bytes, ...]:
    """The contents of each of its buffers."""
    guard = _guard_for(job)
    return tuple(one.data + guard for one in job.arguments)


def unguarded(job: Job, run: Execution) -> Execution:
    """A run on guarded buffers, with the guards taken off. It is a fault if one has changed."""
    guard, sizes = _guard_for(job), [len(one.data) for one in job.arguments]
    buffers = []
    for buffer, size in zip(run.buffers, sizes, strict=False):
        assert buffer
        if buffer.data[size:].tobytes() != guard or buffer.unknown[size:].any():
            return Execution(run.executor, fault="store out of bounds")
        buffers.append(Buffer(buffer.data[:size], buffer.unknown[:size]))
    poison = (None if one is None else one[:size] for one, size in zip(run.poison, sizes, strict=False))
    return replace(run, buffers=tuple(buffers), poison=tuple(poison))
