"""What travels between the Vulkan executor and the process that holds the device."""

from __future__ import annotations

from typing import NamedTuple


class Greeting(NamedTuple):
    device: str = ""
    is_hardware: bool = False
    problem: str = ""


class Dispatch(NamedTuple):
    binary: bytes
    entry: str
    groups: tuple[int, int, int]
    buffers: list[tuple[int, int, bytes]]  # The set, the binding and the contents. An array's are in order.


class Reply(NamedTuple):
    buffers: tuple[bytes, ...] = ()
    problem: str = ""
