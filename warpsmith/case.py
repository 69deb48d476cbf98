"""A case: a module, a launch and argument bytes, stored as one plain `.ll` file."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, field, replace

from warpsmith import limits
from warpsmith.backends.targets import NVPTX, Codegen, Target, spell_version
from warpsmith.errors import UserError
from warpsmith.flags import MARKER, spell_argument
from warpsmith.ir.dialect import NEWEST
from warpsmith.ir.model import Function, Module, Parameter
from warpsmith.ir.printer import print_module
from warpsmith.ir.resources import Slot, in_dialect, slots_of


@dataclass(frozen=True)
class Launch:
    """A one-dimensional grid of one-dimensional blocks, with `shared` bytes of dynamic shared memory."""

    grid: int = 1
    block: int = 1
    shared: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.block <= limits.BLOCK_THREADS:
            raise UserError(f"--block {self.block} is outside the limit of 1 to {limits.BLOCK_THREADS} threads")
        if not 1 <= self.threads <= limits.LAUNCH_THREADS:
            launch = f"--grid {self.grid} with --block {self.block}"
            raise UserError(f"{launch} is outside the limit of 1 to {limits.LAUNCH_THREADS} threads")
        if not 0 <= self.shared <= limits.DYNAMIC_SHARED_BYTES:
            raise UserError(f"--shared {self.shared} is outside the limit of 0 to {limits.DYNAMIC_SHARED_BYTES} bytes")

    @property
    def threads(self) -> int:
        return self.grid * self.block


@dataclass(frozen=True)
class Case:
    module: Module
    kernel: str
    launch: Launch
    arguments: tuple[bytes, ...]  # For each parameter: a pointer's buffer, or the bytes passed by value.
    codegen: Codegen = field(default_factory=Codegen)
    target: Target = NVPTX
    slots: tuple[Slot, ...] = ()  # A shader has no parameters. Its arguments are the buffers bound here.
    skips_lowering: bool = False  # Spares the pass oracle its second compile. A file cannot ask for that.

    @property
    def entry(self) -> Function:
        return self.module.function(self.kernel)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """What the arguments are for."""
        return tuple(slot.parameter for slot in self.slots) if self.target.is_shader else self.entry.parameters

    @property
    def triple(self) -> str:
        return self.module.triple or self.target.triple

    def with_own_slots(self) -> Case:
        """A shader with one argument for each buffer that its module binds, as a file must have."""
        if not self.target.is_shader:
            return self
        given, slots = dict(zip(self.slots, self.arguments, strict=False)), slots_of(self.module)
        return replace(self, slots=slots, arguments=tuple(given.get(slot, b"") for slot in slots))

    @property
    def size(self) -> int:
        """Instructions in the module."""
        return sum(len(block.instructions) for function in self.module.functions for block in function.blocks)

    def ir(self, release: int = NEWEST) -> str:
        """The module as that release should see it. Its target decides the data layout, as in `llc`."""
        module = in_dialect(self.module, release) if self.target.is_shader else self.module
        return print_module(replace(module, triple=self.triple, datalayout=self.target.layout(release).text), release)

    def text(self, release: int = NEWEST) -> str:
        """The case file."""
        codegen, launch = self.codegen, self.launch
        words = ["--arch", codegen.arch] if codegen.cpu else []
        words += ["--isel", "global"] if codegen.global_isel else []
        words += ["--ptx", spell_version(codegen.ptx)] if codegen.ptx else []
        words += [f"-O{codegen.level}"]
        words += ["--passes", codegen.passes] if codegen.passes else []
        words += (
            [f"--kernel={self.kernel}"] if sum(function.is_kernel for function in self.module.functions) > 1 else []
        )
        words += ["--grid", str(launch.grid), "--block", str(launch.block)]
        words += ["--shared", str(launch.shared)] if launch.shared else []
        lines = [shlex.join(words), *(f"--arg {spell_argument(data)}" for data in self.arguments)]
        return "".join(f"; {MARKER} {line}\n" for line in lines) + "\n" + self.ir(release)
