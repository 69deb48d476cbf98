"""The LLVM snapshot inside Triton, through a private API. It always compiles at -O3."""

from __future__ import annotations

import mmap
import re
from pathlib import Path

from warpsmith.backends.compiler import Task
from warpsmith.backends.engines import BaseEngine, Facts, Failure, features_of

_PARENTHESES = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_HEADER = re.compile(
    rf'^define (?!.*\b(?:always|no)inline\b)[^@]*@(?:"[^"]*"|[^("]*){_PARENTHESES}(?: \w*unnamed_addr)?', re.MULTILINE
)


def with_noinline(ir: str) -> str:
    """Triton inlines every function that does not say otherwise, which would leave no call to test."""
    return _HEADER.sub(r"\g<0> noinline", ir)


class Engine(BaseEngine):
    def __init__(self, path: str, options: list[str]) -> None:
        try:
            from triton._C import libtriton  # noqa: PLC0415 (optional)
        except ImportError:
            raise Failure("Triton is not installed; install Warpsmith with the extra `triton`") from None
        self._llvm = libtriton.llvm
        self._llvm.init_targets()
        with Path(libtriton.__file__).open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as image:
            version = re.search(rb"LLVM version ((\d+)\.[\w.]+)", image)
            if not version or "canonicalize_gep" not in self._llvm.translate_to_asm.__doc__:
                raise Failure("this Triton's private API is not known; install Triton 3.9")
            number, release = version[1].decode(), int(version[2])
            del version  # It holds on to the mapping.
        self.facts = Facts(
            f"{number}, always at -O3", release, libtriton.__file__, False, False, None, ("nvptx", "amdgpu")
        )

    def run(self, task: Task) -> str:
        if task.codegen.passes:
            raise Failure("Triton cannot run passes on LLVM IR")
        no_fusing = {"enable_fp_fusion": False, "is_object": False, "canonicalize_gep": False}
        ir = with_noinline(task.ir) or f'target triple = "{task.triple}"'
        switches = [option.lstrip("-") for option in task.codegen.backend_options]  # It can only turn options on.
        machine = task.triple, task.codegen.arch, features_of(task)
        return str(self._llvm.translate_to_asm(ir, *machine, switches, **no_fusing))
