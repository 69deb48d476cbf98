"""What travels between the Vulkan executor and the process that holds the device."""

from __future__ import annotations

from typing import NamedTuple


class Greeting(NamedTuple):
    device: str = ""
    is_hardware: bool = False
    problem: str = ""


class Descriptor(NamedTuple):
    set: int
    binding: int
    kind: str  # As after VK_DESCRIPTOR_TYPE_.
    format: str  # Of texels, as after VK_FORMAT_.
    data: bytes


class Dispatch(NamedTuple):
    binary: bytes
    entry: str
    groups: tuple[int, int, int]
    buffers: list[Descriptor]  # An array's are in order.


class Reply(NamedTuple):
    buffers: tuple[bytes, ...] = ()
    problem: str = ""
