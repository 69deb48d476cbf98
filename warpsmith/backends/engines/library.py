"""Any libLLVM shared library, through the C API."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Sequence
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

from warpsmith.backends.compiler import Task
from warpsmith.backends.engines import BROKEN_INPUT, Facts, Failure, features_of
from warpsmith.ir.dialect import OLDEST

_RETURN_STATUS, _ASSEMBLY, _DEFAULT = 2, 0, 0


class Engine:
    def __init__(self, path: str, options: list[str]) -> None:
        self._library = ctypes.CDLL(path)
        for part in ("TargetInfo", "Target", "TargetMC", "AsmPrinter"):
            self._call(f"InitializeNVPTX{part}")
        self._call("EnablePrettyStackTrace")  # Names the running pass after a crash, as llc does.
        self._set(options)
        numbers = [c_uint(), c_uint(), c_uint()]
        if hasattr(self._library, "LLVMGetVersion"):
            self._call("GetVersion", *map(byref, numbers))
        elif str(OLDEST) in re.findall(r"\d+", Path(path).resolve().name)[:1]:  # The function came with 16.
            numbers = [c_uint(OLDEST)]
        else:
            raise Failure(f"it is older than LLVM {OLDEST}")
        self.facts = Facts(".".join(str(number.value) for number in numbers), numbers[0].value, path)

    def _call(self, name: str, *arguments: Any, result: Any = ctypes.c_int) -> Any:
        function = getattr(self._library, f"LLVM{name}")
        function.restype = result
        return function(*[one.encode() if isinstance(one, str) else one for one in arguments])

    def _new(self, name: str, *arguments: Any) -> c_void_p:
        return c_void_p(self._call(name, *arguments, result=c_void_p))

    def _set(self, options: Sequence[str]) -> None:
        if options:
            words = (c_char_p * (1 + len(options)))(b"llc", *map(str.encode, options))
            self._call("ParseCommandLineOptions", len(words), words, None)

    def _checked(self, complaint: str, name: str, *arguments: Any, after: tuple[Any, ...] = ()) -> None:
        message = c_char_p()
        if self._call(name, *arguments, byref(message), *after):
            raise Failure(f"{complaint}: {(message.value or b'').decode(errors='replace')}")

    def run(self, task: Task) -> str:
        codegen, ir = task.codegen, task.ir.encode()
        target, module, assembly = c_void_p(), c_void_p(), c_void_p()
        with ExitStack() as stack:
            self._checked("LLVM ERROR", "GetTargetFromTriple", task.triple, byref(target))
            machine = self._new(
                "CreateTargetMachine",
                target,
                task.triple,
                codegen.arch,
                features_of(task),
                codegen.level,
                _DEFAULT,
                _DEFAULT,
            )
            stack.callback(self._call, "DisposeTargetMachine", machine)
            context = self._new("ContextCreate")
            stack.callback(self._call, "ContextDispose", context)  # Which frees the module.
            source = self._new("CreateMemoryBufferWithMemoryRangeCopy", ir, c_size_t(len(ir)), "<stdin>")
            self._checked(BROKEN_INPUT, "ParseIRInContext", context, source, byref(module))
            self._call("SetModuleDataLayout", module, self._new("CreateTargetDataLayout", machine))
            self._checked(BROKEN_INPUT, "VerifyModule", module, _RETURN_STATUS)
            if codegen.passes and task.goal != "verify":
                self._set(task.pass_options)
                if error := self._new(
                    "RunPasses", module, codegen.passes, machine, self._new("CreatePassBuilderOptions")
                ):
                    raise Failure(self._call("GetErrorMessage", error, result=c_char_p).decode())
                self._checked("LLVM ERROR", "VerifyModule", module, _RETURN_STATUS)
            if task.goal != "compile":
                return (
                    str(self._call("PrintModuleToString", module, result=c_char_p).decode())
                    if task.goal == "optimize"
                    else ""
                )
            self._set(task.backend_options)
            self._checked(
                "LLVM ERROR", "TargetMachineEmitToMemoryBuffer", machine, module, _ASSEMBLY, after=(byref(assembly),)
            )
            stack.callback(self._call, "DisposeMemoryBuffer", assembly)
            size = self._call("GetBufferSize", assembly, result=c_size_t)
            return ctypes.string_at(self._new("GetBufferStart", assembly), size).decode(errors="replace")
