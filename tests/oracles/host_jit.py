"""Runs functions on LLVM's JIT for this machine: a JSON list of [IR, arguments] in, the buffers out."""

import ctypes
import ctypes.util
import json
import sys

import numpy as np
from llvmlite import binding as llvm

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
llvm.load_library_permanently("libgcc_s.so.1")
llvm.load_library_permanently(ctypes.util.find_library("m"))

for ir, arguments in json.load(sys.stdin):
    module = llvm.parse_assembly(ir)
    module.verify()
    engine = llvm.create_mcjit_compiler(
        module, llvm.Target.from_default_triple().create_target_machine(opt=0, jit=True)
    )
    engine.finalize_object()
    buffers = []
    for digits in arguments:
        block = np.zeros(len(digits) // 2 + 256, np.uint8)
        buffers.append(block[-block.ctypes.data % 256 :][: len(digits) // 2])
        buffers[-1][:] = list(bytes.fromhex(digits))
    function = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(buffers))(engine.get_function_address("wrapper"))
    function(*[buffer.ctypes.data for buffer in buffers])
    print(json.dumps([buffer.tobytes().hex() for buffer in buffers]), flush=True)
