"""Every call to HIP. Only a child process imports this, because a kernel's fault can abort the process."""

from __future__ import annotations

import ctypes
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from hip import hip

from oracles.gpus.arena import Arena
from oracles.gpus.messages import Reply, Request


class HipError(Exception):
    def __init__(self, error: Any) -> None:
        super().__init__(error.name)
        self.status = int(error)


ERRORS = (HipError,)


def _checked(answer: tuple[Any, ...]) -> Any:
    """Each call gives a tuple with its status first, and raises nothing."""
    if answer[0] != hip.hipError_t.hipSuccess:
        raise HipError(answer[0])
    return answer[-1]


def describe() -> dict[str, Any]:
    """The GPUs, or what is missing."""
    try:
        found = [_checked(hip.hipGetDeviceProperties(index)) for index in range(_checked(hip.hipGetDeviceCount()))]
    except RuntimeError:
        return {"missing": "ROCm's libamdhip64.so was not found"}
    except HipError as error:
        return {"missing": f"HIP offers no GPU ({error})"}
    gpus = [
        {"index": index, "name": one.name, "arch": one.gcnArchName.partition(":")[0]} for index, one in enumerate(found)
    ]
    return {"gpus": gpus} if gpus else {"missing": "HIP offers no GPU"}


def _as_structure(data: bytes) -> ctypes.Structure:
    """hip-python copies a structure into the arguments. Of a bare array it would pass the address."""
    fields = [("data", ctypes.c_ubyte * len(data))]
    structure: type[ctypes.Structure] = type("Arguments", (ctypes.Structure,), {"_fields_": fields})
    return structure.from_buffer_copy(data)


class Device:
    def __init__(self, index: int) -> None:
        _checked(hip.hipSetDevice(index))
        self._capacity = 1 << 20
        self._memory = _checked(hip.hipMalloc(self._capacity))
        self._stack = 0

    def run(self, request: Request, before_launch: Callable[[], None]) -> Reply:
        started = time.monotonic()
        try:
            arena = Arena(request.arguments)
            self._reserve(arena.size, request.stack)
            module = _checked(hip.hipModuleLoadData(request.image))
            try:
                reply = self._launch(module, request, arena, before_launch)
            finally:
                hip.hipModuleUnload(module)  # After a fault, this fails too.
        except HipError as error:
            reply = Reply(status=error.status, message=str(error))
        return replace(reply, seconds=time.monotonic() - started)

    def _launch(self, module: Any, request: Request, arena: Arena, before_launch: Callable[[], None]) -> Reply:
        kernel, base = _checked(hip.hipModuleGetFunction(module, request.kernel.encode())), int(self._memory)
        image, addresses, packed = arena.filled(base), arena.addresses(base), bytearray()
        for one, address, offset in zip(request.arguments, addresses, request.offsets, strict=False):
            packed[offset:] = bytes(max(offset - len(packed), 0))
            packed += address.to_bytes(8, "little") if one.is_buffer else one.linked(addresses)
        _checked(hip.hipMemcpy(self._memory, image, arena.size, hip.hipMemcpyKind.hipMemcpyHostToDevice))
        before_launch()
        launch, extra = request.launch, (_as_structure(bytes(packed) or b"\0"),)
        shapes = *launch.grid_shape, *launch.block_shape
        _checked(hip.hipModuleLaunchKernel(kernel, *shapes, launch.shared, None, None, extra))
        try:
            _checked(hip.hipDeviceSynchronize())
        except HipError as error:  # Only here is it the kernel's. A refused launch has some of the same codes.
            return Reply(status=error.status, message=str(error), has_run=True)
        _checked(hip.hipMemcpy(image, self._memory, arena.size, hip.hipMemcpyKind.hipMemcpyDeviceToHost))
        return arena.reply(image)

    def _reserve(self, size: int, stack: int) -> None:
        if size > self._capacity:
            larger = _checked(hip.hipMalloc(size))
            _checked(hip.hipFree(self._memory))
            self._memory, self._capacity = larger, size
        if stack > self._stack:
            _checked(hip.hipDeviceSetLimit(hip.hipLimit_t.hipLimitStackSize, stack))
            self._stack = stack
