"""Writes the program with which a report's reader runs a kernel on a GPU."""

from __future__ import annotations

import pprint
from dataclasses import asdict
from importlib import resources
from string import Template

from oracles.buffers import Buffers
from oracles.cuda.launching import as_declared, stack_for
from oracles.executor import Job
from oracles.ptx.emulator import parsed


def runner_script(job: Job, expected: Buffers) -> str:
    entry = parsed(job.ptx).entry(job.kernel)
    arguments = [
        (argument.data.hex(), buffer.data.tobytes().hex(), (~buffer.unknown).tobytes().hex())
        if buffer
        else (as_declared(argument, declared.size).data.hex(), None, None)
        for argument, buffer, declared in zip(job.arguments, expected, entry.parameters, strict=False)
    ]
    return Template(resources.files(__package__).joinpath("run_gpu.py.in").read_text()).substitute(
        asdict(job.launch),
        kernel=repr(entry.name),
        arguments=pprint.pformat(arguments),
        stack=stack_for(job),
    )
