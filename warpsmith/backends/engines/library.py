"""Any libLLVM shared library, through the C API."""

from __future__ import annotations

import ctypes
import itertools
import re
from collections.abc import Sequence
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

from warpsmith.backends.compiler import Task
from warpsmith.backends.engines import (
    BROKEN_INPUT,
    BROKEN_OUTPUT,
    BaseEngine,
    Facts,
    Failure,
    check_needs_no_backend,
    features_of,
)
from warpsmith.ir.dialect import OLDEST

_RETURN_STATUS, _ASSEMBLY, _OBJECT, _DEFAULT = 2, 0, 1, 0
_BACKENDS = ("NVPTX", "AMDGPU", "SPIRV", "DirectX")


class Engine(BaseEngine):
    def __init__(self, path: str, options: list[str]) -> None:
        self._library = ctypes.CDLL(path)
        for backend, part in itertools.product(_BACKENDS, ("TargetInfo", "Target", "TargetMC", "AsmPrinter")):
            if hasattr(self._library, f"LLVMInitialize{backend}{part}"):
                self._call(f"Initialize{backend}{part}")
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
            raise Failure(complaint, (message.value or b"").decode(errors="replace"))

    def _machine(self, task: Task) -> c_void_p:
        """Without the target's backend it is null, and the passes run as in an `opt` that lacks it."""
        codegen, target = task.codegen, c_void_p()
        if self._call("GetTargetFromTriple", task.triple, byref(target), None):
            check_needs_no_backend(task)
            return c_void_p()
        options = codegen.cpu, features_of(task), codegen.level, _DEFAULT, _DEFAULT
        return self._new("CreateTargetMachine", target, task.triple, *options)

    def _printed(self, module: c_void_p, complaint: str) -> str:
        self._checked(complaint, "VerifyModule", module, _RETURN_STATUS)
        return str(self._call("PrintModuleToString", module, result=c_char_p).decode())

    def run(self, task: Task) -> str:
        codegen, ir = task.codegen, task.ir.encode()
        machine, module, emitted = self._machine(task), c_void_p(), c_void_p()
        with ExitStack() as stack:
            stack.callback(self._call, "DisposeTargetMachine", machine)
            context = self._new("ContextCreate")
            stack.callback(self._call, "ContextDispose", context)  # Which frees the module.
            source = self._new("CreateMemoryBufferWithMemoryRangeCopy", ir, c_size_t(len(ir)), "<stdin>")
            self._checked(BROKEN_INPUT, "ParseIRInContext", context, source, byref(module))
            if machine:
                self._call("SetModuleDataLayout", module, self._new("CreateTargetDataLayout", machine))
            self._checked(BROKEN_INPUT, "VerifyModule", module, _RETURN_STATUS)
            if task.goal == "verify":
                return ""
            if codegen.passes:
                self._set(task.pass_options)
                if error := self._new(
                    "RunPasses", module, codegen.passes, machine, self._new("CreatePassBuilderOptions")
                ):
                    raise Failure(self._call("GetErrorMessage", error, result=c_char_p).decode())
            if task.goal == "optimize":
                return self._printed(module, "LLVM ERROR")
            self._set(task.all_backend_options)
            kind = _OBJECT if task.makes_object else _ASSEMBLY
            self._checked(
                "LLVM ERROR", "TargetMachineEmitToMemoryBuffer", machine, module, kind, after=(byref(emitted),)
            )
            stack.callback(self._call, "DisposeMemoryBuffer", emitted)
            if task.goal == "lower":  # The backend has worked on the module itself.
                return self._printed(module, BROKEN_OUTPUT)
            if task.verifies_after:
                self._checked(BROKEN_OUTPUT, "VerifyModule", module, _RETURN_STATUS)
            size = self._call("GetBufferSize", emitted, result=c_size_t)
            data = ctypes.string_at(self._new("GetBufferStart", emitted), size)
            return data.hex() if task.makes_object else data.decode(errors="replace")
