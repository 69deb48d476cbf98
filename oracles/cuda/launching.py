"""What the driver must be given to launch a job's kernel."""

from __future__ import annotations

from oracles.cuda.messages import Request
from oracles.executor import Argument, Job
from oracles.ptx.emulator import parsed
from oracles.ptx.stops import Unsupported


def as_declared(argument: Argument, size: int) -> Argument:
    """The driver copies as many bytes as the kernel declares, whatever it is given."""
    return argument if argument.is_buffer else Argument(argument.data.ljust(size, b"\0")[:size], False)


def stack_for(job: Job) -> int:
    """Bytes per thread, or 0 if the driver can work that out. With calls or `alloca` it may not."""
    program = parsed(job.ptx)
    if not any(form.startswith(("alloca", "call")) for form in program.forms):
        return 0
    return job.stack + sum(one.size for function in program.functions.values() for one in function.variables)


def request_for(job: Job, image: bytes, seconds: float) -> Request:
    """Raises Unsupported."""
    entry = parsed(job.ptx).entry(job.kernel)
    if len(entry.parameters) != len(job.arguments):
        raise Unsupported(f"the kernel declares {len(entry.parameters)} parameters for {len(job.arguments)} arguments")
    arguments = tuple(map(as_declared, job.arguments, [one.size for one in entry.parameters]))
    return Request(image, entry.name, job.launch, arguments, stack_for(job), seconds)
