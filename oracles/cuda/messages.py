"""What travels between the CUDA executor and the processes that own the GPU contexts."""

from __future__ import annotations

from dataclasses import dataclass

from oracles.executor import Argument
from warpsmith.case import Launch

LAUNCHING = "launching"  # Sent once the module is loaded, so that the deadline covers the kernel alone.


@dataclass(frozen=True)
class Request:
    image: bytes  # A cubin, or PTX for the driver to compile. With none, the kernel is in the last request's.
    kernel: str
    launch: Launch
    arguments: tuple[Argument, ...]  # Those by value have exactly the size that the kernel declares.
    stack: int  # Bytes per thread, or 0 if the driver can work that out.
    seconds: float


@dataclass(frozen=True)
class Reply:
    buffers: tuple[bytes | None, ...] = ()
    overrun: bool = False  # The kernel changed the guard bytes around a buffer.
    status: int = 0  # A CUDA error code.
    message: str = ""
    seconds: float = 0.0  # In CUDA's calls: loading, copying and running.
