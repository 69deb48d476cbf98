"""Writes the program with which a report's reader runs a kernel on a GPU."""

from __future__ import annotations

import pprint
from importlib import resources
from string import Template

from oracles.buffers import Buffers
from oracles.cuda.launching import stack_for
from oracles.executor import Job
from oracles.gpus.messages import as_declared
from oracles.ptx.emulator import parsed


def runner_script(job: Job, expected: Buffers) -> str:
    entry = parsed(job.ptx).entry(job.kernel)
    sizes = [one.size for one in entry.parameters] + [0] * len(job.arguments)
    arguments = [
        (argument.data.hex(), buffer.data.tobytes().hex(), (~buffer.unknown).tobytes().hex())
        if buffer
        else (as_declared(argument, size).data.hex(), None, None)
        for argument, buffer, size in zip(job.arguments, expected, sizes, strict=False)
    ]
    return Template(resources.files(__package__).joinpath("run_gpu.py.in").read_text()).substitute(
        kernel=repr(entry.name),
        grid=job.launch.grid_shape,
        block=job.launch.block_shape,
        shared=job.launch.shared,
        stack=stack_for(job),
        arguments=pprint.pformat(arguments),
        parameters=job.parameter_count,
        links=[(at, *link) for at, argument in enumerate(job.arguments) for link in argument.links],
    )
