"""Writes the program with which a report's reader runs a kernel on an AMD GPU."""

from __future__ import annotations

import pprint
from importlib import resources
from string import Template

from oracles.amdgpu.listing import processor_of
from oracles.buffers import Buffers
from oracles.emulation.stops import Unsupported
from oracles.executor import Job
from oracles.hip.launching import request_for


def runner_script(job: Job, expected: Buffers) -> str:
    """Empty if HIP cannot launch the kernel."""
    if any(one.space == "shared" for one in job.arguments):
        return ""
    try:
        request = request_for(job, b"", 0)
    except Unsupported:
        return ""
    arguments = [
        (one.data.hex(), *((right.data.tobytes().hex(), (~right.unknown).tobytes().hex()) if right else (None, None)))
        for one, right in zip(request.arguments, expected, strict=True)
    ]
    return Template(resources.files(__package__).joinpath("run_gpu.py.in").read_text()).substitute(
        kernel=repr(job.kernel),
        processor=repr(processor_of(job.artifact.text)),
        grid=job.launch.grid_shape,
        block=job.launch.block_shape,
        shared=job.launch.shared,
        stack=request.stack,
        arguments=pprint.pformat(arguments),
        offsets=list(request.offsets),
        links=[(at, *link) for at, argument in enumerate(job.arguments) for link in argument.links],
    )
