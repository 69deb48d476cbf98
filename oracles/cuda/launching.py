"""What the driver must be given to launch a job's kernel."""

from __future__ import annotations

from oracles.emulation.stops import Unsupported
from oracles.executor import Job
from oracles.gpus.messages import Request, as_declared
from oracles.ptx.directives import bounds_in
from oracles.ptx.emulator import parsed
from warpsmith.shapes import SINGLE

_OF_THE_DRIVER = ("malloc", "free", "__assertfail")  # And vprintf, but only the emulator sees what that prints.


def can_launch(job: Job) -> bool:
    """Nothing links a library in. And CuPy has no way to ask for clusters, so the PTX must state their size."""
    if "cluster" not in job.ptx and ".func" not in job.ptx:
        return job.launch.cluster_shape == SINGLE
    try:
        program = parsed(job.ptx)
        entry = program.entry(job.kernel)
    except Unsupported:
        return True  # The run says what is wrong with it.
    if any(not one.defined and name not in _OF_THE_DRIVER for name, one in program.functions.items()):
        return False
    cluster = bounds_in(entry).cluster
    leaves_it_open = ".blocksareclusters" in entry.directives or (
        ".explicitcluster" in entry.directives and not cluster
    )
    return not leaves_it_open and job.launch.cluster_shape == (cluster or SINGLE)


def stack_for(job: Job) -> int:
    """Bytes per thread, or 0 if the driver can work that out. With calls or `alloca` it may not."""
    program = parsed(job.ptx)
    if not any(form.startswith(("alloca", "call")) for form in program.forms):
        return 0
    return job.stack + sum(one.size for function in program.functions.values() for one in function.variables)


def request_for(job: Job, image: bytes, seconds: float) -> Request:
    """Raises Unsupported."""
    entry = parsed(job.ptx).entry(job.kernel)
    if len(entry.parameters) != job.parameter_count:
        raise Unsupported(f"the kernel declares {len(entry.parameters)} parameters for {job.parameter_count} arguments")
    arguments = tuple(map(as_declared, job.arguments, [one.size for one in entry.parameters]))
    arguments += job.arguments[len(arguments) :]
    return Request(image, entry.name, job.launch, arguments, stack_for(job), seconds)
