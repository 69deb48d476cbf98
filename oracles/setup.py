"""The tools of a run by name, as the command line gives them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from warpsmith.backends import catalog
from warpsmith.backends.compiler import Compiler
from warpsmith.backends.paired import with_library
from warpsmith.backends.ptxas import Ptxas, installed_ptxas
from warpsmith.errors import UserError

AUTO = "auto"  # For each target, the first executor of its list that is here.
EMULATOR = "emulator"  # For each target, the first that is a model of its ISA.

_OLDEST_SPARE_PTXAS = (12, 0)  # An older one would hold every kernel to a version of PTX that lacks too much.
_ptxas_at = cache(Ptxas)


@dataclass(frozen=True)
class Setup:
    compiler: str = "llvmlite"
    opt: str | None = None
    ptxas: str | None = None
    executor: str = AUTO
    folder: Path | None = None  # A private folder through which the workers of one run share the GPUs.
    llc_args: tuple[str, ...] = ()
    is_warm: bool = False  # An llc's library stands in for it, and the caller has llc confirm what that finds.

    @property
    def is_plain(self) -> bool:
        """Whether the compiler runs as it was built, with its own opt and no more flags."""
        return not self.opt and not self.llc_args

    def emulated(self) -> Setup:
        """For work that need not wait for hardware."""
        return replace(self, executor=EMULATOR)


class Unavailable(UserError):
    """An executor or a validator cannot run here. The message says what is missing."""


def open_compiler(setup: Setup) -> Compiler:
    compiler = catalog.open_compiler(setup.compiler, setup.opt, setup.llc_args)
    return with_library(compiler, setup.llc_args) if setup.is_warm and not setup.opt else compiler


def open_ptxas(setup: Setup) -> Ptxas:
    if not (name := setup.ptxas or next(iter(installed_ptxas()), None)):
        raise UserError("there is no ptxas; install the package nvidia-cuda-nvcc, or name one with --ptxas")
    return _ptxas_at(name)


def spare_ptxas(setup: Setup) -> Iterator[Ptxas]:
    """The others that are installed, for a GPU or a driver that the first cannot serve. None if --ptxas names one."""
    for path in [] if setup.ptxas else installed_ptxas()[1:]:
        with suppress(UserError):
            if (ptxas := _ptxas_at(path)).release >= _OLDEST_SPARE_PTXAS:
                yield ptxas
