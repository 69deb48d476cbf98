"""The process in which the host's JIT runs kernels: JSON lines of IR and arguments in, the buffers out."""

from __future__ import annotations

import ctypes
import json
import sys
from contextlib import suppress

import numpy as np
from llvmlite import binding as llvm

from oracles.buffers import BUFFER_ALIGNMENT


def _run(ir: str, entry: str, arguments: list[str], links: list[list[int]], parameters: int) -> list[str]:
    module = llvm.parse_assembly(ir)
    module.verify()
    engine = llvm.create_mcjit_compiler(
        module, llvm.Target.from_default_triple().create_target_machine(opt=0, jit=True)
    )
    engine.finalize_object()
    buffers = []
    for data in map(bytes.fromhex, arguments):
        block = np.zeros(len(data) + 2 * BUFFER_ALIGNMENT, np.uint8)
        buffers.append(block[-block.ctypes.data % BUFFER_ALIGNMENT :][: len(data)])
        buffers[-1][:] = np.frombuffer(data, np.uint8)
    for at, offset, target in links:
        buffers[at][offset : offset + 8] = list(buffers[target].ctypes.data.to_bytes(8, sys.byteorder))
    function = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * parameters)(engine.get_function_address(entry))
    function(*[buffer.ctypes.data for buffer in buffers[:parameters]])
    return [buffer.tobytes().hex() for buffer in buffers]


def main() -> None:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    for library in ("libgcc_s.so.1", "libm.so.6"):
        with suppress(RuntimeError):  # A kernel that needs it will end the process, and get no answer.
            llvm.load_library_permanently(library)
    for line in sys.stdin:
        print(json.dumps(_run(*json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
