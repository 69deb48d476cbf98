"""A strict stand-in for HIP's runtime, under the real hip-python. It runs kernels on the emulator.

Its rules for a launch are those of `ihipLaunchKernel_validate` and `ihipLaunchKernelCommand` in HIP's source. The test's
assembler leaves each kernel's text in its object, between two marks.
"""

import ctypes
import json
import os
import struct
import sys
import time
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint, c_void_p

START, END = b"<SOURCE>", b"</SOURCE>"
INVALID_VALUE, INVALID_CONFIGURATION, NO_DEVICE, INVALID_DEVICE, INVALID_IMAGE = 1, 9, 100, 101, 200
NO_BINARY, INVALID_HANDLE, NOT_FOUND, ILLEGAL_ADDRESS, LAUNCH_FAILURE = 209, 400, 500, 700, 719
SIGNATURES = {
    "hipGetDeviceCount": [POINTER(c_int)],
    "hipGetDevicePropertiesR0600": [c_void_p, c_int],
    "hipSetDevice": [c_int],
    "hipMalloc": [POINTER(c_void_p), c_size_t],
    "hipFree": [c_void_p],
    "hipMemcpy": [c_void_p, c_void_p, c_size_t, c_int],
    "hipDeviceSetLimit": [c_int, c_size_t],
    "hipModuleLoadData": [POINTER(c_void_p), c_void_p],
    "hipModuleUnload": [c_void_p],
    "hipModuleGetFunction": [POINTER(c_void_p), c_void_p, c_char_p],
    "hipModuleLaunchKernel": [c_void_p, *[c_uint] * 7, c_void_p, c_void_p, POINTER(c_size_t)],
    "hipDeviceSynchronize": [],
}
_callbacks = []


def library_ir():
    """Each function jumps through a pointer that `install` sets."""
    lines = []
    for name, types in SIGNATURES.items():
        arguments = ", ".join(f"i64 %a{at}" for at in range(len(types)))
        lines += [f"@slot_{name} = global ptr null", f"define i32 @{name}({arguments}) {{"]
        lines += [f"%f = load ptr, ptr @slot_{name}", f"%r = call i32 %f({arguments})", "ret i32 %r", "}"]
    return "\n".join(lines)


class Runtime:
    def __init__(self, options):
        self.options, self.memory, self.modules, self.functions = options, {}, {}, {}
        self.error, self.stack, self.handles = 0, 1024, 0

    def note(self, kind, **facts):
        with open(self.options["log"], "a") as log:
            log.write(json.dumps({"kind": kind, "process": os.getpid(), **facts}) + "\n")

    def allocation(self, address, size=1):
        return next((at for at, data in self.memory.items() if at <= address <= at + len(data) - size), None)

    def hipGetDeviceCount(self, count):
        count[0] = len(self.options["gpus"])
        return 0 if count[0] else NO_DEVICE

    def hipGetDevicePropertiesR0600(self, properties, index):
        ctypes.memmove(properties, b"Stand-in\0", 9)
        arch = self.options["gpus"][index].encode() + b":sramecc+:xnack-\0"
        ctypes.memmove(properties + 1160, arch, len(arch))  # gcnArchName.
        return 0

    def hipSetDevice(self, index):
        return 0 if 0 <= index < len(self.options["gpus"]) else INVALID_DEVICE

    def hipMalloc(self, pointer, size):
        self.handles += 1
        pointer[0] = 0x7F00_0000_0000 + (self.handles << 32)  # The host cannot reach it.
        self.memory[pointer[0]] = bytearray(b"\xcd" * size)
        return 0

    def hipFree(self, address):
        return 0 if self.memory.pop(address, None) is not None else INVALID_VALUE

    def hipMemcpy(self, target, source, size, kind):
        device, host = (target, source) if kind == 1 else (source, target)
        if self.error or kind not in (1, 2) or (base := self.allocation(device, size)) is None or self.allocation(host):
            return self.error or INVALID_VALUE
        if kind == 1:
            self.memory[base][device - base : device - base + size] = ctypes.string_at(host, size)
        else:
            ctypes.memmove(host, bytes(self.memory[base][device - base :][:size]), size)
        return 0

    def hipDeviceSetLimit(self, limit, size):
        self.stack = size
        return INVALID_VALUE if limit else 0

    def hipModuleLoadData(self, module, address):
        from oracles.amdgpu.listing import processor_of  # noqa: PLC0415 (not before the process has its path)

        header = ctypes.string_at(address, 64)
        kind, machine, sections, size, count = struct.unpack("<16xHH20xQ10xHH2x", header)
        if header[:4] != b"\x7fELF" or (kind, machine) != (3, 224):  # A shared object for AMDGPU.
            return INVALID_IMAGE
        text = ctypes.string_at(address, sections + size * count).partition(START)[2].partition(END)[0].decode()
        if processor_of(text) not in self.options["gpus"]:
            return NO_BINARY
        module[0] = self.handles = self.handles + 1
        self.modules[module[0]] = text
        return self.error

    def hipModuleUnload(self, module):
        self.note("unload")
        return self.error or (0 if self.modules.pop(module, None) else INVALID_HANDLE)

    def hipModuleGetFunction(self, function, module, name):
        if f".amdhsa_kernel {name.decode()}\n" not in self.modules[module]:
            return NOT_FOUND
        function[0] = self.handles = self.handles + 1
        self.functions[function[0]] = self.modules[module], name.decode()
        return 0

    def hipModuleLaunchKernel(self, function, *rest):
        from oracles.amdgpu.listing import read_listing  # noqa: PLC0415

        *sizes, shared, stream, parameters, extra = rest
        text, name = self.functions[function]
        metadata = read_listing(text).metadata(name)
        if stream or parameters or not extra or (extra[0], extra[2], extra[4]) != (1, 2, 3) or not all(sizes[:3]):
            return INVALID_VALUE
        if not all(sizes[3:]):
            return INVALID_CONFIGURATION
        if self.options.get("refuses") or sizes[3] * sizes[4] * sizes[5] > metadata.most_threads:
            return LAUNCH_FAILURE
        packed = ctypes.string_at(extra[1], c_size_t.from_address(extra[3]).value)
        if any(slot.offset + slot.size > len(packed) for slot in metadata.parameters):
            return INVALID_VALUE
        self.note("launch", stack=self.stack)
        values = [(packed[slot.offset :][: slot.size], slot.kind) for slot in metadata.parameters]
        self.run(text, name, sizes, shared, values)
        return 0

    def run(self, text, name, sizes, shared, values):
        """A buffer reaches to the next one or to the end of its allocation, so that overruns land in guard bytes."""
        from oracles.amdgpu.emulator import AmdgpuEmulator  # noqa: PLC0415
        from oracles.artifact import Artifact  # noqa: PLC0415
        from oracles.executor import Argument, Job  # noqa: PLC0415
        from warpsmith.case import Launch  # noqa: PLC0415

        pointers = [int.from_bytes(data, "little") if kind == "global_buffer" else 0 for data, kind in values]
        views = {}
        for pointer in filter(None, pointers):
            base = self.allocation(pointer)
            end = min([one for one in pointers if one > pointer] + [pointer + (1 << 18)])
            views[pointer] = memoryview(self.memory[base])[pointer - base : end - base]
        pairs = zip(values, pointers, strict=True)
        arguments = tuple(Argument(bytes(views[at]) if at else data, bool(at)) for (data, _), at in pairs)
        for old, new in self.options.get("edits", []):
            text = text.replace(old, new)
        run = AmdgpuEmulator().run(Job(Artifact(text), name, Launch.of(sizes[:3], sizes[3:], shared), arguments))
        if "runs longer" in run.obstacle:
            time.sleep(600)
        if run.fault and self.options.get("aborts"):
            print("Memory access fault by GPU node-2 on address 0x1000.", file=sys.stderr, flush=True)
            os.abort()
        self.error = ILLEGAL_ADDRESS if run.fault or run.obstacle else 0
        for pointer, buffer in zip(pointers, run.buffers, strict=False):
            if pointer:
                views[pointer][:] = buffer.data.tobytes()

    def hipDeviceSynchronize(self):
        return self.error


def install():
    options = json.loads(os.environ["STAND_IN_HIP"])
    library, runtime = ctypes.CDLL(options["library"]), Runtime(options)
    for name, types in SIGNATURES.items():
        _callbacks.append(ctypes.CFUNCTYPE(c_int, *types)(getattr(runtime, name)))
        c_void_p.in_dll(library, f"slot_{name}").value = ctypes.cast(_callbacks[-1], c_void_p).value
