"""Writes the program with which a report's reader runs a kernel on a GPU."""

from __future__ import annotations

import pprint
from dataclasses import asdict
from importlib import resources
from string import Template

from oracles.buffers import Buffers
from oracles.executor import Job
from oracles.ptx.emulator import parsed


def runner_script(job: Job, expected: Buffers) -> str:
    program = parsed(job.ptx)
    entry = program.entry(job.kernel)
    arguments = [
        (argument.data.hex(), buffer.data.tobytes().hex(), (~buffer.unknown).tobytes().hex())
        if buffer
        else (argument.data.ljust(declared.size, b"\0")[: declared.size].hex(), None, None)
        for argument, buffer, declared in zip(job.arguments, expected, entry.parameters, strict=False)
    ]
    grows = any(form.startswith(("alloca", "call")) for form in program.forms)
    return Template(resources.files(__package__).joinpath("run_gpu.py.in").read_text()).substitute(
        asdict(job.launch),
        kernel=repr(entry.name),
        arguments=pprint.pformat(arguments),
        stack=job.stack if grows else 0,
    )
