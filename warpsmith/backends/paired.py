"""An `llc` with the libLLVM that it is linked with. The library compiles a small kernel in a tenth of llc's time."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from warpsmith.backends.compiler import Capabilities, Compiler, Task
from warpsmith.backends.engines import BROKEN_OUTPUT_STATUS
from warpsmith.backends.llc import Llc
from warpsmith.backends.process import Exit
from warpsmith.backends.targets import Codegen, Target
from warpsmith.backends.warm import Warm
from warpsmith.errors import UserError


class Paired:
    """Every failure is llc's own, since it repeats each task that the library fails.

    The library may take a flag that only llc acts on, so with flags it answers only where it is `unconfirmed`.
    """

    def __init__(self, llc: Llc, files: list[Path], flags: Sequence[str] = ()) -> None:
        self.llc, self.library, self._files = llc, Warm(llc.name, "library", str(files[1]), flags), files
        self.name, self.version, self.release, self.takes_options = llc.name, llc.version, llc.release, True
        self._confirms, self._has_flags = True, bool(flags)

    @cached_property
    def unconfirmed(self) -> Paired:
        """The same pair, where a failure in the library is taken for llc's."""
        twin = copy.copy(self)
        twin._confirms = False
        return twin

    def capabilities(self, target: Target) -> Capabilities:
        return self.llc.capabilities(target)

    def files(self) -> list[Path]:
        return self._files

    def check_passes(self, codegen: Codegen) -> None:
        self.llc.check_passes(codegen)

    def run(self, task: Task) -> Exit:
        """A file's options may be llc's own, which the library would ignore. A hang is not waited for twice."""
        if task.codegen.options or task.symbolize or (self._has_flags and self._confirms):
            return self.llc.run(task)
        ended = self.library.run(task._replace(verifies_after=True))
        is_in_doubt = task.goal == "compile" and ended.status == BROKEN_OUTPUT_STATUS
        return self.llc.run(task) if is_in_doubt or (ended.status and self._confirms) else ended

    def take_edges(self) -> int:
        return 0

    def close(self) -> None:
        self.library.close()


def with_library(compiler: Compiler, flags: Sequence[str] = ()) -> Compiler:
    """The same compiler if it is no llc, or has no library that loads and takes its flags."""
    with suppress(UserError):
        if isinstance(compiler, Llc) and (files := compiler.files())[1:]:
            return Paired(compiler, files, flags)
    return compiler
