"""Every call to CuPy. Only a child process imports this, because a CUDA context cannot be reset or forked.

Nothing here makes CuPy compile, so NVRTC need not be installed.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from oracles.gpus.arena import Arena
from oracles.gpus.messages import Reply, Request

runtime = cupy.cuda.runtime
ERRORS = (runtime.CUDARuntimeError, cupy.cuda.driver.CUDADriverError)
_DEFAULT_MODE, _PROHIBITED_MODE = 0, 2  # Of cudaComputeMode. The other two allow one context at a time.


def describe() -> dict[str, Any]:
    """The driver's CUDA version and the GPUs, or what is missing."""
    if not (driver := runtime.driverGetVersion()):
        return {"missing": "there is no NVIDIA driver"}
    try:
        found = [runtime.getDeviceProperties(index) for index in range(runtime.getDeviceCount())]
    except ERRORS as error:
        return {"missing": f"the driver offers no GPU that CuPy can use ({error})"}
    gpus = [
        {
            "index": index,
            "name": gpu["name"].decode(),
            "sm": gpu["major"] * 10 + gpu["minor"],
            "is_exclusive": gpu["computeMode"] != _DEFAULT_MODE,
        }
        for index, gpu in enumerate(found)
        if gpu["computeMode"] != _PROHIBITED_MODE
    ]
    return {"driver": driver, "gpus": gpus} if gpus else {"missing": "the driver reports no GPU that may compute"}


def _by_value(data: bytes) -> NDArray[np.void]:
    """Every CuPy passes an array of one element bit for bit. Only 14.1 and later do so for any `numpy.void`."""
    return np.frombuffer(data, f"V{len(data)}")


class Device:
    def __init__(self, index: int) -> None:
        runtime.setDevice(index)
        self._capacity = 1 << 20
        self._arena = runtime.malloc(self._capacity)
        self._stack = 0
        self._module: Any = None

    def run(self, request: Request, before_launch: Callable[[], None]) -> Reply:
        started = time.monotonic()
        try:
            reply = self._run(request, before_launch)
        except ERRORS as error:
            reply = Reply(status=error.status, message=str(error))
        return replace(reply, seconds=time.monotonic() - started)

    def _run(self, request: Request, before_launch: Callable[[], None]) -> Reply:
        arena = Arena(request.arguments)
        self._reserve(arena.size, request.stack)
        host, addresses = arena.filled(self._arena), arena.addresses(self._arena)
        # Loading is what gives variables their initial values, so no kernel runs twice from one load.
        if request.image:
            self._module = cupy.cuda.Module()
            self._module.load(request.image)
        kernel = self._module.get_function(request.kernel)
        values = tuple(
            np.uint64(address) if one.is_buffer else _by_value(one.linked(addresses))
            for address, one in zip(addresses, request.arguments, strict=True)
            if one.is_parameter
        )
        runtime.memcpy(self._arena, host.ctypes.data, arena.size, runtime.memcpyHostToDevice)
        before_launch()
        kernel(request.launch.grid_shape, request.launch.block_shape, values, shared_mem=request.launch.shared)
        runtime.deviceSynchronize()  # A fault shows only here.
        runtime.memcpy(host.ctypes.data, self._arena, arena.size, runtime.memcpyDeviceToHost)
        return arena.reply(host)

    def _reserve(self, size: int, stack: int) -> None:
        if size > self._capacity:
            larger = runtime.malloc(size)
            runtime.free(self._arena)
            self._arena, self._capacity = larger, size
        if stack > self._stack:  # Reserved for every thread that the GPU could hold, so it grows only on demand.
            runtime.deviceSetLimit(runtime.cudaLimitStackSize, stack)
            self._stack = stack
