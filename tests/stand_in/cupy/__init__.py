"""A stand-in for the part of CuPy that the CUDA executor uses. It runs kernels on the emulator.

Like the real thing, it reports a fault only when synchronized, stays broken after one, blocks for ever
on a kernel that does not end, lets small overruns pass, and reads as many argument bytes as the kernel
declares. STAND_IN_CUPY holds its configuration as JSON.
"""

import ctypes
import json
import os
import re
import time
from types import SimpleNamespace

import numpy as np

from oracles.artifact import Artifact
from oracles.executor import Argument, Job
from oracles.ptx.emulator import Emulator
from oracles.ptx.syntax import parse_ptx
from warpsmith.case import Launch

IS_STAND_IN = True
_CONFIG = json.loads(os.environ.get("STAND_IN_CUPY", '{"gpus": [], "driver": 0}'))
_state = SimpleNamespace(device=0, stack=1024, sticky=0, hung=False, allocations={})


class _Error(RuntimeError):
    def __init__(self, status):
        super().__init__(f"CUDA error {status}")
        self.status = status


class CUDARuntimeError(_Error):
    pass


class CUDADriverError(_Error):
    pass


def _log(kind, **facts):
    with open(_CONFIG["log"], "a") as log:
        log.write(json.dumps({"kind": kind, "pid": os.getpid(), "device": _state.device} | facts) + "\n")


def _check(error=CUDARuntimeError):
    if _state.sticky:
        raise error(_state.sticky)


def driverGetVersion():
    return _CONFIG["driver"]


def getDeviceCount():
    if not _CONFIG["gpus"]:
        raise CUDARuntimeError(100)
    return len(_CONFIG["gpus"])


def getDeviceProperties(device):
    major, minor = divmod(_CONFIG["gpus"][device], 10)
    return {"name": b"Stand-in GPU", "major": major, "minor": minor}


def setDevice(device):
    _state.device = device
    _log("context")


def deviceSetLimit(limit, value):
    assert limit == cuda.runtime.cudaLimitStackSize
    if value > _CONFIG.get("most_stack", 512 << 10):
        raise CUDARuntimeError(2)
    _state.stack = value


def malloc(size):
    _check()
    block = np.zeros(size + 256, np.uint8)
    start = -block.ctypes.data % 256
    _state.allocations[block.ctypes.data + start] = block[start : start + size]
    return block.ctypes.data + start


def free(ptr):
    del _state.allocations[ptr]


def _from(address):
    return next(
        (block[address - start :] for start, block in _state.allocations.items() if 0 <= address - start < len(block)),
        None,
    )


def memcpy(dst, src, size, kind):
    _check()
    assert len(_from(dst if kind == cuda.runtime.memcpyHostToDevice else src)) >= size
    ctypes.memmove(dst, src, size)


def deviceSynchronize():
    while _state.hung:
        time.sleep(1)
    _check()


class Module:
    def load(self, cubin):
        _check(CUDADriverError)
        if type(cubin) is not bytes:
            raise TypeError("the image must be bytes")
        self._ptx = cubin.rpartition(b"\0SOURCE")[2].decode()
        _log("load", cubin=cubin.startswith(b"\x7fELF"))
        if int(re.search(r"\.target\s+sm_(\d+)", self._ptx)[1]) > _CONFIG["gpus"][_state.device]:
            raise CUDADriverError(209)
        for old, new in _CONFIG.get("quirks", []):  # Hardware that does not do what the emulator does.
            self._ptx = self._ptx.replace(old, new)
        for old, new in _CONFIG.get("linking_quirks", []) * (self._ptx.count(".version ") > 1):
            self._ptx = self._ptx.replace(old, new)

    def get_function(self, name):
        files = re.split(r"(?=\.version )", self._ptx)[1:]  # ptxas may have linked several.
        own = [text for text in files if re.search(rf"\.entry {re.escape(name)}\s*\(", text)]
        if not own:
            raise CUDADriverError(500)
        return Function(own[0], name)


class Function:
    def __init__(self, ptx, name):
        self._ptx, self._name = ptx, name

    def __call__(self, grid, block, args, shared_mem=0, stream=None):
        _check(CUDADriverError)
        if not all(type(part) is tuple for part in (grid, block, args)):
            raise TypeError("grid, block and args must be tuples")
        declared = parse_ptx(self._ptx).functions[self._name].parameters
        assert [value.nbytes for value in args] == [one.size for one in declared], (
            "the driver would read past an argument"
        )
        addresses = sorted(int(value) for value in args if type(value) is np.uint64)
        assert all(address % 256 == 0 for address in addresses)
        # A kernel can reach everything from its buffer up to the next one.
        room = dict(zip(addresses, [*np.diff(addresses), 1 << 20], strict=False))
        views = [_from(int(value))[: room[int(value)]] if type(value) is np.uint64 else None for value in args]
        arguments = tuple(
            Argument((value if view is None else view).tobytes(), view is not None)
            for value, view in zip(args, views, strict=True)
        )
        _log("launch", stack=_state.stack)
        run = Emulator().run(
            Job(Artifact(self._ptx), self._name, Launch(*grid, *block, shared_mem), arguments, _state.stack, 20_000)
        )
        _state.hung = run.fault == "never ends"
        _state.sticky = 716 if "misaligned" in run.fault else 700 if run.fault or run.obstacle else 0
        for view, buffer in zip(views, run.buffers, strict=False):
            if buffer:
                view[:] = buffer.data


_RUNTIME = (
    driverGetVersion,
    getDeviceCount,
    getDeviceProperties,
    setDevice,
    deviceSetLimit,
    malloc,
    free,
    memcpy,
    deviceSynchronize,
)
cuda = SimpleNamespace(
    Module=Module,
    driver=SimpleNamespace(CUDADriverError=CUDADriverError),
    runtime=SimpleNamespace(
        **{function.__name__: function for function in _RUNTIME},
        CUDARuntimeError=CUDARuntimeError,
        memcpyHostToDevice=1,
        memcpyDeviceToHost=2,
        cudaLimitStackSize=0,
    ),
)
