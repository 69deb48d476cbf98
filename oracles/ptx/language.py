"""PTX as a backend's output: its versions and its instruction forms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from oracles.artifact import Artifact, Language
from oracles.emulation.stops import Unsupported
from oracles.ptx.control import is_implemented
from oracles.ptx.emulator import parsed
from oracles.setup import Setup, open_ptxas
from warpsmith.backends.compiler import Compiler
from warpsmith.backends.ptxas import assembler_arch
from warpsmith.backends.targets import NVPTX, Codegen, PtxVersion, spell_version
from warpsmith.errors import UserError

_COMMON = (7, 5)  # Every supported release has it.


class Ptx(Language):
    comment = "//"
    terminator = ";"

    def forms(self, artifact: Artifact) -> Sequence[str]:
        try:
            return parsed(artifact.text).forms
        except Unsupported:
            return ()

    def is_modelled(self, form: str) -> bool:
        return is_implemented(form)

    def versions(self, setup: Setup, compiler: Compiler) -> list[PtxVersion]:
        return sorted(compiler.capabilities(NVPTX).ptx_versions & open_ptxas(setup).capabilities.ptx_versions)

    def with_version(self, codegen: Codegen, setup: Setup, versions: Sequence[PtxVersion]) -> Codegen:
        ptxas = open_ptxas(setup)
        if not versions:
            raise UserError(f"{setup.compiler} and ptxas {ptxas.version} have no PTX version in common")
        arch, version = codegen.arch, codegen.ptx or versions[-1]
        if assembler_arch(arch) not in ptxas.capabilities.architectures:
            raise UserError(f"--arch {arch} does not exist in ptxas {ptxas.version}")
        if version not in versions:
            span = f"{spell_version(versions[0])} to {spell_version(versions[-1])}"
            raise UserError(f"--ptx {spell_version(version)} is not a version that every tool accepts ({span})")
        if version < (needed := NVPTX.architectures.get(arch.rstrip("af"), version)):
            raise UserError(f"--arch {arch} needs PTX {spell_version(needed)} or later, not {spell_version(version)}")
        return replace(codegen, ptx=version)

    def portable(self, codegen: Codegen) -> Codegen:
        return replace(codegen, ptx=max(_COMMON, NVPTX.architectures.get(codegen.arch, _COMMON)))
