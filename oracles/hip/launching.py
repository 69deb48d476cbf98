"""What HIP must be given to launch a job's kernel."""

from __future__ import annotations

from dataclasses import replace

from oracles.amdgpu.listing import read_listing
from oracles.emulation.stops import Unsupported
from oracles.executor import Job
from oracles.gpus.messages import Request


def request_for(job: Job, image: bytes, seconds: float) -> Request:
    """Raises Unsupported. The runtime adds the hidden arguments itself."""
    metadata = read_listing(job.artifact.text).kernels.get(job.kernel, {})
    slots = [one for one in metadata.get(".args", []) if not one[".value_kind"].startswith("hidden_")]
    if not metadata or len(slots) != job.parameter_count:
        raise Unsupported(f"the kernel declares {len(slots)} parameters for {job.parameter_count} arguments")
    arguments = list(job.arguments)
    for at, size in enumerate(int(one[".size"]) for one in slots):
        if not arguments[at].is_buffer:
            arguments[at] = replace(arguments[at], data=arguments[at].data.ljust(size, b"\0")[:size])
    is_dynamic = metadata.get(".uses_dynamic_stack") == "true"
    stack = (job.stack + int(metadata[".private_segment_fixed_size"])) * is_dynamic
    offsets = tuple(int(one[".offset"]) for one in slots)
    return Request(image, job.kernel, job.launch, tuple(arguments), stack, seconds, offsets)
