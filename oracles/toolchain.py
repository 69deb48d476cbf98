"""The tools of one run: a compiler, the validators and the executors, and the options that they all accept."""

from __future__ import annotations

import copy
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from oracles.cuda.executor import Cuda, NoGpu
from oracles.executor import Executor
from oracles.ptx.emulator import Emulator
from oracles.vulkan.executor import Vulkan
from warpsmith.backends import catalog, spirv_tools
from warpsmith.backends.compiler import Compiler, identity
from warpsmith.backends.ptxas import Ptxas, find_ptxas
from warpsmith.backends.targets import DXIL, NVPTX, SPIRV, Codegen, PtxVersion, Target, sm_number, spell_version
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
        self.validates_wrong_code = True  # While it is minimized. Otherwise the caller checks what is left.
        with ExitStack() as stack:
            self.compiler = open_compiler(self.setup)
            stack.callback(self.compiler.close)
            self.ptxas = open_ptxas(self.setup)
            self.executor = open_executor(self.setup, self.ptxas)
            stack.callback(self.executor.close)
            self._stack = stack.pop_all()
        newest = self.executor.newest_ptx
        common = self.compiler.capabilities(NVPTX).ptx_versions & self.ptxas.capabilities.ptx_versions
        self.ptx_versions: list[PtxVersion] = sorted(version for version in common if not newest or version <= newest)
        self._opened: dict[str, Vulkan] = {}  # Shared with every twin.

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

    @property
    def vulkan(self) -> Vulkan:
        if not self._opened:
            self._opened["vulkan"] = self._stack.enter_context(closing(Vulkan()))
        return self._opened["vulkan"]

    def has_backend(self, target: Target) -> bool:
        return self.compiler.capabilities(target).has_backend

    def oracles(self, target: Target = NVPTX) -> dict[str, str]:
        """Each of the target's oracles, with what it lacks here or else nothing."""
        backend = "" if self.has_backend(target) else f"{self.compiler.name} has no {target.title} backend"
        lowering = backend or ("" if self.compiler.takes_options else f"{self.compiler.name} does not show its IR")
        passes = self._complaint(lambda: self.compiler.check_passes(Codegen(target.default_arch, passes="default<O1>")))
        if target is NVPTX:
            gpu = "" if self.executor.name == "cuda" else "the executor is not a CUDA GPU"
            own = {"ptxas": "", "emulator": "", "gpu": gpu}
        elif target.is_binary:
            own = {"spirv-val": "" if spirv_tools.are_installed() else spirv_tools.HOW_TO_INSTALL}
            if target is not SPIRV:
                return {"backend": backend, **own}
            own["vulkan"] = self.vulkan.missing
        else:
            own = {"bindings": passes} if target is DXIL else {"machine-verifier": backend}
        return {"backend": backend, **own, "passes": passes} | ({"lowering": lowering} if target.lowered_before else {})

    def describe(self, target: Target = NVPTX) -> dict[str, str]:
        facts = {"compiler": f"{self.compiler.name} (LLVM {self.compiler.version})", "ptxas": "not used"}
        if target is NVPTX:
            return facts | {"ptxas": self.ptxas.version, "executor": self.executor.description}
        if target.is_binary and spirv_tools.are_installed():
            facts["spirv-val"] = spirv_tools.version()
        if target is SPIRV and not self.vulkan.missing:
            return facts | {"executor": f"vulkan ({self.vulkan.description})"}
        unrun = f"nothing runs the {target.output}" if self.has_backend(target) else f"no {target.output} is made"
        return facts | {"executor": f"none ({unrun})"}

    @staticmethod
    def _complaint(check: Callable[[], object]) -> str:
        try:
            check()
        except UserError as error:
            return str(error)
        return ""

    def accepts(self, codegen: Codegen) -> bool:
        return not self._complaint(lambda: self.resolve(codegen))

    def resolve(self, codegen: Codegen) -> Codegen:
        """The options with the PTX version filled in. Raises UserError for one that a tool lacks."""
        compiler, target = self.compiler, codegen.target
        architectures = compiler.capabilities(target).architectures
        can_do_without = target is DXIL and compiler.takes_options  # Its passes are worth testing alone.
        if not self.has_backend(target) and not can_do_without:
            raise UserError(f"--compiler {compiler.name} has no {target.title} backend")
        if codegen.cpu and codegen.cpu not in architectures:
            known = ", ".join(sorted(architectures, key=lambda name: (len(name.rstrip("af")), name)))
            raise UserError(f"--arch {codegen.arch} does not exist in {compiler.name}, which has {known}")
        if target.is_binary and not spirv_tools.are_installed():
            raise UserError(spirv_tools.HOW_TO_INSTALL)
        codegen = self._with_ptx(codegen) if target is NVPTX else codegen
        compiler.check_passes(codegen)
        return codegen

    def _with_ptx(self, codegen: Codegen) -> Codegen:
        if not self.ptx_versions:
            raise UserError(f"{self.compiler.name} and ptxas {self.ptxas.version} have no PTX version in common")
        arch, version = codegen.arch, codegen.ptx or self.ptx_versions[-1]
        if assembler_arch(arch) not in self.ptxas.capabilities.architectures:
            raise UserError(f"--arch {arch} does not exist in ptxas {self.ptxas.version}")
        if version not in self.ptx_versions:
            span = f"{spell_version(self.ptx_versions[0])} to {spell_version(self.ptx_versions[-1])}"
            raise UserError(f"--ptx {spell_version(version)} is not a version that every tool accepts ({span})")
        if version < (needed := NVPTX.architectures.get(arch.rstrip("af"), version)):
            raise UserError(f"--arch {arch} needs PTX {spell_version(needed)} or later, not {spell_version(version)}")
        return replace(codegen, ptx=version)
