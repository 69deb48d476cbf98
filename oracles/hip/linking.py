"""Makes a code object of a kernel's assembly, so that a GPU runs the very text that the emulator does."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path

from oracles.setup import Unavailable
from warpsmith.backends.process import run_tool
from warpsmith.ir.dialect import NEWEST, OLDEST

_BEYOND_ANY_RELEASE = 40


def _program(name: str, release: int) -> str | None:
    """That of the compiler's release, or else ROCm's, or else the newest that has a suffix, or else the plain one."""
    in_rocm = f"{os.environ.get('ROCM_PATH', '/opt/rocm')}/llvm/bin/{name}"
    others = (f"{name}-{other}" for other in range(_BEYOND_ANY_RELEASE, OLDEST - 1, -1))
    return next(filter(None, map(shutil.which, (f"{name}-{release}", in_rocm, *others, name))), None)


def require_tools() -> None:
    for name in ("llvm-mc", "ld.lld"):
        if not _program(name, NEWEST):
            raise Unavailable(f"there is no {name} on PATH or in ROCm's folder")


def code_object(text: str, processor: str, release: int) -> bytes | None:
    """None if it calls a library, or if the assembler rejects it, as it does a symbol that starts with a digit."""
    assembler, linker = (_program(name, release) or name for name in ("llvm-mc", "ld.lld"))
    with tempfile.TemporaryDirectory(prefix="warpsmith-") as folder:
        relocatable, linked = f"{folder}/k.o", Path(folder, "k.hsaco")
        machine = "-triple=amdgcn-amd-amdhsa", f"-mcpu={processor}"
        if run_tool([assembler, *machine, "-filetype=obj", "-o", relocatable], text).status != 0:
            return None
        ended = run_tool([linker, "-shared", "--no-undefined", relocatable, "-o", str(linked)])
        return linked.read_bytes() if ended.status == 0 else None
