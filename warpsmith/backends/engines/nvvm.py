"""NVIDIA's own IR compiler, libNVVM. It reads modern IR only for sm_100 and later, and has one PTX version."""

from __future__ import annotations

import ctypes
import importlib.util
import re
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path

from warpsmith.backends.compiler import Capabilities, Task
from warpsmith.backends.engines import BaseEngine, Facts, Failure
from warpsmith.backends.targets import NVPTX, Codegen

_DIALECT = 20  # The oldest LLVM that CUDA 13's NVVM is built on.
_ARCHITECTURES = frozenset({"sm_100", "sm_103", "sm_110", "sm_120", "sm_121"})
_DATALAYOUT = (  # It takes only its own spelling.
    "e-p:64:64:64-p6:32:32:32-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64"
    "-f128:128:128-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64-a:8:8"
)
_EMPTY = "define ptx_kernel void @k() {\nret void\n}"


def _complaint(log: str) -> str:
    """The first one, without the function, block and instruction that come before it."""
    lines = re.sub(r"(?:error: )?Error: .*': *|^\s*context:.*", "", log, flags=re.MULTILINE).strip().splitlines()
    return lines[0].strip() if lines else log.strip()


class Engine(BaseEngine):
    def __init__(self, path: str, options: list[str]) -> None:
        package = importlib.util.find_spec("nvidia")
        folders = package.submodule_search_locations or [] if package else []
        library = next((str(found) for folder in folders for found in Path(folder).glob("cu13/lib/libnvvm.so*")), None)
        if not library:
            raise Failure("libNVVM is not installed; install the package nvidia-nvvm")
        self._library = ctypes.CDLL(library)
        ptx = self.run(Task(f'target triple = "{NVPTX.triple}"\n{_EMPTY}', NVPTX.triple, Codegen("sm_100")))
        (build,), (isa,) = re.findall(r"\bV(\d+\.[\d.]+)", ptx), re.findall(r"\.version (\d+)\.(\d)", ptx)
        capabilities = Capabilities(_ARCHITECTURES, frozenset([(int(isa[0]), int(isa[1]))]))
        self.facts = Facts(
            f"{_DIALECT} dialect, NVVM {build}", _DIALECT, library, False, False, capabilities, (NVPTX.name,)
        )

    def lasting_state(self, task: Task) -> set[str]:
        """After a compile at -O0, the process gets other levels wrong."""
        return set() if task.codegen.level else {"-O0"}

    def _text(self, kind: str, program: c_void_p) -> str:
        size = c_size_t()
        getattr(self._library, f"nvvmGet{kind}Size")(program, byref(size))
        text = ctypes.create_string_buffer(size.value + 1)
        getattr(self._library, f"nvvmGet{kind}")(program, text)
        return text.value.decode(errors="replace")

    def run(self, task: Task) -> str:
        if task.codegen.passes:
            raise Failure("NVVM runs only its own passes, at every level but -O0")
        ir = re.sub(r"(?m)^target datalayout.*", "", task.ir)
        version = "" if "!nvvmir.version" in ir else "\n!nvvmir.version = !{!999999}\n!999999 = !{i32 2, i32 0}\n"
        source = f'target datalayout = "{_DATALAYOUT}"\n{ir}{version}'.encode()
        # Its default is to fuse every multiply and add, which the IR does not allow.
        words = [
            f"-arch={task.codegen.arch.replace('sm', 'compute')}",
            f"-opt={3 if task.codegen.level else 0}",
            "-fma=0",
        ]
        options, program = (c_char_p * len(words))(*map(str.encode, words)), c_void_p()
        self._library.nvvmCreateProgram(byref(program))
        try:
            self._library.nvvmAddModuleToProgram(program, source, c_size_t(len(source)), b"module")
            if self._library.nvvmVerifyProgram(program, len(words), options):
                log = self._text("ProgramLog", program)
                raise Failure(f"error: NVVM does not take this IR: {_complaint(log)}\n{log}")
            if self._library.nvvmCompileProgram(program, len(words), options):
                raise Failure(f"error: {self._text('ProgramLog', program)}")
            return self._text("CompiledResult", program)
        finally:
            self._library.nvvmDestroyProgram(byref(program))
