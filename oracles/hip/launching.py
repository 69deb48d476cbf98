"""What HIP must be given to launch a job's kernel."""

from __future__ import annotations

from oracles.amdgpu.listing import read_listing
from oracles.emulation.stops import Unsupported
from oracles.executor import Job
from oracles.gpus.messages import Request, as_declared


def request_for(job: Job, image: bytes, seconds: float) -> Request:
    """Raises Unsupported. The runtime adds the hidden arguments itself."""
    metadata = read_listing(job.artifact.text).metadata(job.kernel)
    slots, arguments = metadata.parameters, list(job.arguments)
    if len(slots) != job.parameter_count:
        raise Unsupported(f"the kernel declares {len(slots)} parameters for {job.parameter_count} arguments")
    for at, slot in enumerate(slots):
        arguments[at] = as_declared(arguments[at], slot.size)
    stack = job.stack + metadata.fixed_stack if metadata.has_dynamic_stack else 0
    return Request(image, job.kernel, job.launch, tuple(arguments), stack, seconds, tuple(one.offset for one in slots))
