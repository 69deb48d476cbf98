"""What travels between an executor and the processes that own the GPU contexts."""

from __future__ import annotations

from dataclasses import dataclass, replace

from oracles.executor import Argument
from warpsmith.case import Launch

LAUNCHING = "launching"  # Sent once the module is loaded, so that the deadline covers the kernel alone.


def as_declared(argument: Argument, size: int) -> Argument:
    """The driver copies as many bytes as the kernel declares, whatever it is given."""
    return argument if argument.is_buffer else replace(argument, data=argument.data.ljust(size, b"\0")[:size])


@dataclass(frozen=True)
class Request:
    image: bytes  # A code object, a cubin or PTX. On CUDA, with none, the kernel is in the last request's.
    kernel: str
    launch: Launch
    arguments: tuple[Argument, ...]  # Those by value have exactly the size that the kernel declares.
    stack: int  # Bytes per thread, or 0 if the driver can work that out.
    seconds: float
    offsets: tuple[int, ...] = ()  # Of the parameters, for a runtime that takes them packed.


@dataclass(frozen=True)
class Reply:
    buffers: tuple[bytes | None, ...] = ()
    overrun: bool = False  # The kernel changed the guard bytes around a buffer.
    status: int = 0  # An error code of the runtime.
    message: str = ""
    seconds: float = 0.0  # In the runtime's calls: loading, copying and running.
    has_run: bool = False  # The error came after the launch was accepted. Only HIP needs this told.
    log: str = ""  # The end of what the process printed, if it died.
