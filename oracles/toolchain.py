"""The tools of one run: a compiler, ptxas and an executor, and the options that all three accept."""

from __future__ import annotations

import copy
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from oracles.cuda.executor import Cuda, NoGpu
from oracles.executor import Executor
from oracles.ptx.emulator import Emulator
from warpsmith.backends import catalog
from warpsmith.backends.compiler import Compiler, identity
from warpsmith.backends.ptxas import Ptxas, find_ptxas
from warpsmith.backends.targets import NVPTX, Codegen, PtxVersion, sm_number, spell_version
from warpsmith.errors import UserError

EXECUTORS = ("auto", "cuda", "emulator")


@dataclass(frozen=True)
class Setup:
    """The tools by name, as the command line gives them."""

    compiler: str = "llvmlite"
    opt: str | None = None
    ptxas: str | None = None
    executor: str = "auto"
    folder: Path | None = None  # A private folder through which the workers of one run share the GPUs.
    llc_args: tuple[str, ...] = ()


def open_compiler(setup: Setup) -> Compiler:
    return catalog.open_compiler(setup.compiler, setup.opt, setup.llc_args)


def open_ptxas(setup: Setup) -> Ptxas:
    if not (name := setup.ptxas or find_ptxas()):
        raise UserError("there is no ptxas; install the package nvidia-cuda-nvcc, or name one with --ptxas")
    return Ptxas(name)


def open_executor(setup: Setup, ptxas: Ptxas) -> Executor:
    if setup.executor not in EXECUTORS:
        raise UserError(f"--executor takes {', '.join(EXECUTORS)}, not '{setup.executor}'")
    if setup.executor == "emulator":
        return Emulator()
    try:
        return Cuda(ptxas, setup.folder)
    except NoGpu as missing:
        if setup.executor == "cuda":
            raise UserError(f"--executor cuda needs a GPU, but {missing}") from None
        return Emulator()


def assembler_arch(arch: str) -> str:
    """ptxas has dropped the oldest GPUs, but still reads their PTX when it assembles for a newer one."""
    oldest = next(iter(NVPTX.architectures))
    return oldest if sm_number(arch) < sm_number(oldest) else arch


class Toolchain:
    def __init__(self, setup: Setup | None = None) -> None:
        self.setup = setup or Setup()
        self.baseline: Toolchain | None = None  # A failure that this one shares is of no interest.
        with ExitStack() as stack:
            self.compiler = open_compiler(self.setup)
            stack.callback(self.compiler.close)
            self.ptxas = open_ptxas(self.setup)
            self.executor = open_executor(self.setup, self.ptxas)
            stack.callback(self.executor.close)
            self._stack = stack.pop_all()
        compiler, assembler = self.compiler.capabilities, self.ptxas.capabilities
        newest = self.executor.newest_ptx
        self.ptx_versions: list[PtxVersion] = sorted(
            version for version in compiler.ptx_versions & assembler.ptx_versions if not newest or version <= newest
        )
        if not self.ptx_versions:
            raise UserError(f"{self.compiler.name} and ptxas {self.ptxas.version} have no PTX version in common")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stack.close()

    @property
    def release(self) -> int:
        return self.compiler.release

    @cached_property
    def identity(self) -> str:
        return identity(self.compiler.files())

    def emulated(self) -> Self:
        """The same compiler and ptxas, with the emulator as the executor."""
        twin = copy.copy(self)
        twin.executor = Emulator()
        return twin

    def describe(self) -> dict[str, str]:
        return {
            "compiler": f"{self.compiler.name} (LLVM {self.compiler.version})",
            "ptxas": self.ptxas.version,
            "executor": self.executor.description,
        }

    def accepts(self, codegen: Codegen) -> bool:
        try:
            self.resolve(codegen)
        except UserError:
            return False
        return True

    def resolve(self, codegen: Codegen) -> Codegen:
        """The options with the PTX version filled in. Raises UserError for one that a tool lacks."""
        compiler, arch, version = self.compiler, codegen.arch, codegen.ptx or self.ptx_versions[-1]
        if arch not in compiler.capabilities.architectures:
            known = ", ".join(sorted(compiler.capabilities.architectures, key=lambda name: (sm_number(name), name)))
            raise UserError(f"--arch {arch} does not exist in {compiler.name}, which has {known}")
        if assembler_arch(arch) not in self.ptxas.capabilities.architectures:
            raise UserError(f"--arch {arch} does not exist in ptxas {self.ptxas.version}")
        if version not in self.ptx_versions:
            span = f"{spell_version(self.ptx_versions[0])} to {spell_version(self.ptx_versions[-1])}"
            raise UserError(f"--ptx {spell_version(version)} is not a version that every tool accepts ({span})")
        if version < (needed := NVPTX.architectures.get(arch.rstrip("af"), version)):
            raise UserError(f"--arch {arch} needs PTX {spell_version(needed)} or later, not {spell_version(version)}")
        compiler.check_passes(codegen.passes)
        return replace(codegen, ptx=version)
