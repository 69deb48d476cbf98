"""A stand-in for the part of CuPy that the CUDA executor uses. It runs kernels on the emulator.

Like the real thing, it reports a fault only when synchronized, stays broken after one, blocks for ever
on a kernel that does not end, lets small overruns pass, and reads as many argument bytes as the kernel
declares. It refuses the arguments that any supported CuPy refuses, and the code that its driver would.

STAND_IN_CUPY holds its configuration as JSON:

    driver, gpus       The CUDA version as the driver gives it, and each GPU's architecture as a number.
    compute_mode       A cudaComputeMode for every GPU.
    most_stack         The most bytes of stack that a thread can have.
    quirks             Pairs of strings. The GPU runs the PTX with the first replaced by the second.
    linking_quirks     The same, in a cubin that was made from several files.
    optimizing_quirks  The same, unless ptxas made the cubin at -O0.
    quirky_sm          If given, only GPUs of this architecture have the quirks.
    gate               If given, a file. A kernel does not end until that exists.
"""

import ctypes
import fcntl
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
_state = SimpleNamespace(device=0, stack=1024, sticky=0, hung=False, allocations={}, claim=None)
_EXCLUSIVE_PROCESS = 3
# The first driver that reads each version of PTX since 8.0.
_FIRST_DRIVERS = {
    **{f"8.{minor}": 12000 + 10 * minor for minor in range(6)},
    "8.6": 12070,
    "8.7": 12080,
    "8.8": 12090,
    **{f"9.{minor}": 13000 + 10 * minor for minor in range(10)},
}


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
    return {"name": b"Stand-in GPU", "major": major, "minor": minor, "computeMode": _CONFIG.get("compute_mode", 0)}


def setDevice(device):
    _state.device = device
    if _CONFIG.get("compute_mode"):
        _state.claim = open(f"{_CONFIG['log']}.gpu{device}", "w")  # noqa: SIM115 (held until the process ends)
        try:
            fcntl.flock(_state.claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            _log("refusal")
            raise CUDARuntimeError(46) from None
        if _CONFIG["compute_mode"] != _EXCLUSIVE_PROCESS:
            raise CUDARuntimeError(46)
    _log("context")


def deviceSetLimit(limit, value):
    _check()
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
    while "gate" in _CONFIG and not os.path.exists(_CONFIG["gate"]):
        time.sleep(0.01)
    _check()


def _check_cubin(release, command, sm):
    if int(release.partition(".")[0]) > _CONFIG["driver"] // 1000:
        raise CUDADriverError(200)
    made_for = int(re.search(r"-arch=sm_(\d+)", command)[1])
    if made_for // 10 != sm // 10 or made_for > sm:
        raise CUDADriverError(209)


def _check_ptx(ptx, sm):
    if _FIRST_DRIVERS.get(re.search(r"\.version\s+(\S+)", ptx)[1], 0) > _CONFIG["driver"]:
        raise CUDADriverError(222)
    if int(re.search(r"\.target\s+sm_(\d+)", ptx)[1]) > sm:
        raise CUDADriverError(209)


class Module:
    def load(self, cubin):
        _check(CUDADriverError)
        if type(cubin) is not bytes:
            raise TypeError("the image must be bytes")
        made, _, source = cubin.rpartition(b"\0SOURCE")
        self._ptx, sm = source.decode(), _CONFIG["gpus"][_state.device]
        release, _, command = made.rpartition(b"\0PTXAS ")[2].decode().partition(" ")
        _log("load", cubin=cubin.startswith(b"\x7fELF"), ptxas=release, unoptimized="-O0" in command.split())
        if made:
            _check_cubin(release, command, sm)
        else:
            _check_ptx(self._ptx, sm)
        quirks = list(_CONFIG.get("quirks", []))
        if self._ptx.count(".version ") > 1:
            quirks += _CONFIG.get("linking_quirks", [])
        if "-O0" not in command.split():
            quirks += _CONFIG.get("optimizing_quirks", [])
        if _CONFIG.get("quirky_sm", sm) == sm:
            for old, new in quirks:
                self._ptx = self._ptx.replace(old, new)

    def get_function(self, name):
        files = re.split(r"(?=\.version )", self._ptx)[1:]  # ptxas may have linked several.
        own = [text for text in files if re.search(rf"\.entry {re.escape(name)}\s*\(", text)]
        if not own:
            raise CUDADriverError(500)
        return Function(own[0], name)


def check_argument(value):
    """CuPy 13 is the strictest: it takes no `numpy.void`. Python's own numbers are refused too, as a likely slip."""
    if isinstance(value, np.ndarray):
        if value.size != 1:
            raise TypeError("only an array of one element is passed by value")
    elif not isinstance(value, np.generic) or value.dtype.char not in "?bhilqBHILQefdFD":
        raise TypeError(f"Unsupported type {type(value)}")


def _pointers_in(view):
    """The offsets at which some bytes hold the address of a buffer, and those addresses."""
    words = np.ndarray(max(len(view) - 7, 0), np.uint64, view, strides=(1,))
    for start, block in _state.allocations.items():
        for offset in np.flatnonzero(words - np.uint64(start) < len(block)):
            yield int(offset), int(words[offset])


class Function:
    def __init__(self, ptx, name):
        self._ptx, self._name = ptx, name

    def __call__(self, grid, block, args, shared_mem=0, stream=None):
        _check(CUDADriverError)
        if not all(type(part) is tuple for part in (grid, block, args)):
            raise TypeError("grid, block and args must be tuples")
        for value in args:
            check_argument(value)
        declared = parse_ptx(self._ptx).functions[self._name].parameters
        assert [value.nbytes for value in args] == [one.size for one in declared], (
            "the driver would read past an argument"
        )
        assert block[2] <= 64, "no GPU has deeper blocks"
        addresses = [int(value) if type(value) is np.uint64 else None for value in args]
        views = [
            _from(address) if address else np.frombuffer(value.tobytes(), np.uint8)
            for address, value in zip(addresses, args, strict=True)
        ]
        links = []
        for view in views:  # It grows: the emulator has addresses of its own, so it must be told of each pointer.
            links.append([])
            for offset, address in _pointers_in(view):
                if address not in addresses:
                    addresses.append(address)
                    views.append(_from(address))
                links[-1].append((offset, addresses.index(address)))
        starts = sorted(filter(None, addresses))
        assert all(address % 256 == 0 for address in starts)
        # A kernel can reach everything from its buffer up to the next one.
        room = dict(zip(starts, [*np.diff(starts), 1 << 20], strict=False))
        views = [view[: room.get(address)] for view, address in zip(views, addresses, strict=True)]
        arguments = tuple(
            Argument(view.tobytes(), bool(address), tuple(link for link in own if link[0] < len(view)), at < len(args))
            for at, (view, address, own) in enumerate(zip(views, addresses, links, strict=True))
        )
        _log("launch", stack=_state.stack)
        launch = Launch.of(grid, block, shared_mem)
        run = Emulator().run(Job(Artifact(self._ptx), self._name, launch, arguments, _state.stack, 20_000))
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
