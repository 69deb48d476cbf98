"""A case: a module, a launch and argument bytes, stored as one plain `.ll` file."""

from __future__ import annotations

import math
import shlex
from dataclasses import dataclass, field, replace
from functools import lru_cache

from warpsmith import limits
from warpsmith.backends.targets import NVPTX, Codegen, Target, spell_version
from warpsmith.errors import UserError
from warpsmith.flags import MARKER
from warpsmith.ir.dialect import NEWEST
from warpsmith.ir.model import Function, Module, Parameter, attribute
from warpsmith.ir.parser import parse_type
from warpsmith.ir.printer import print_module
from warpsmith.ir.references import keeping_unused
from warpsmith.ir.resources import Slot, in_dialect, slots_of
from warpsmith.ir.types import Type
from warpsmith.links import Link, with_linked
from warpsmith.shapes import SINGLE, Shape, is_flat, shape_of, spell_shape, with_total
from warpsmith.typed import spell_argument


def _as_typed(total: int, shape: Shape) -> str:
    return spell_shape(shape) if math.prod(shape) == total else str(total)


@dataclass(frozen=True)
class Launch:
    """`grid` blocks of `block` threads, with `shared` bytes of dynamic shared memory.

    The totals decide: a shape with another product becomes a row, and clusters that do not tile the grid become single
    blocks.
    """

    grid: int = 1
    block: int = 1
    shared: int = 0
    grid_shape: Shape = SINGLE
    block_shape: Shape = SINGLE
    cluster_shape: Shape = SINGLE  # In blocks.

    def __post_init__(self) -> None:
        if not 1 <= self.block <= limits.BLOCK_THREADS:
            block = _as_typed(self.block, self.block_shape)
            raise UserError(f"--block {block} is outside the limit of 1 to {limits.BLOCK_THREADS} threads")
        if not 1 <= self.threads <= limits.LAUNCH_THREADS:
            launch = (
                f"--grid {_as_typed(self.grid, self.grid_shape)} with --block {_as_typed(self.block, self.block_shape)}"
            )
            raise UserError(f"{launch} is outside the limit of 1 to {limits.LAUNCH_THREADS} threads")
        if not 0 <= self.shared <= limits.DYNAMIC_SHARED_BYTES:
            raise UserError(f"--shared {self.shared} is outside the limit of 0 to {limits.DYNAMIC_SHARED_BYTES} bytes")
        object.__setattr__(self, "grid_shape", with_total(self.grid_shape, self.grid))
        object.__setattr__(self, "block_shape", with_total(self.block_shape, self.block))
        tiles = all(
            part > 0 and not size % part for size, part in zip(self.grid_shape, self.cluster_shape, strict=True)
        )
        object.__setattr__(self, "cluster_shape", shape_of(self.cluster_shape) if tiles else SINGLE)

    @staticmethod
    def of(grid: Shape, block: Shape, shared: int = 0) -> Launch:
        return Launch(math.prod(grid), math.prod(block), shared, grid, block)

    @property
    def threads(self) -> int:
        return self.grid * self.block

    @property
    def is_flat(self) -> bool:
        """Whether the totals say it all."""
        return is_flat(self.grid_shape) and is_flat(self.block_shape) and self.cluster_shape == SINGLE

    @property
    def words(self) -> list[str]:
        """The flags that give it."""
        words = ["--grid", spell_shape(self.grid_shape), "--block", spell_shape(self.block_shape)]
        return [*words, "--shared", str(self.shared)] if self.shared else words


_type_named = lru_cache(256)(parse_type)


def referenced_type(parameter: Parameter) -> Type | None:
    """The type in its `byref` attribute."""
    text = attribute(parameter.attributes, "byref")
    return _type_named(text) if text else None


def parameters_of(function: Function) -> tuple[Parameter, ...]:
    """As a caller passes them. To the host of an AMDGPU kernel, `byref` means what `byval` means elsewhere."""
    if "amdgpu_kernel" not in function.prefix:
        return function.parameters
    return tuple(
        replace(one, byval=type_) if one.attributes and (type_ := referenced_type(one)) else one
        for one in function.parameters
    )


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
    links: tuple[Link, ...] = ()  # Buffers that only these point to follow the parameters' own in `arguments`.

    @property
    def entry(self) -> Function:
        return self.module.function(self.kernel)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """What the arguments are for. A buffer that only links point to has a made-up one."""
        if self.target.is_shader:
            return tuple(slot.parameter for slot in self.slots)
        return with_linked(parameters_of(self.entry), self.links)

    @property
    def triple(self) -> str:
        return self.module.triple or self.target.triple

    def whole(self) -> Case:
        """So that its file, and minimizing, start from all that was compiled, even what the kernel does not use."""
        return replace(self, module=keeping_unused(self.module, self.kernel))

    def with_own_slots(self) -> Case:
        """A shader with one argument for each buffer that its module binds, as a file must have."""
        if not self.target.is_shader:
            return self
        given, slots = dict(zip(self.slots, self.arguments, strict=False)), slots_of(self.module, self.kernel)
        return replace(self, slots=slots, arguments=tuple(given.get(slot, b"") for slot in slots))

    @property
    def size(self) -> int:
        """Instructions in the module."""
        return sum(len(block.instructions) for function in self.module.functions for block in function.blocks)

    def ir(self, release: int = NEWEST) -> str:
        """The module as that release should see it. Its target decides the data layout, as in `llc`."""
        if (key := (self.target, release)) not in self.module.printed:
            module = in_dialect(self.module, release) if self.target.is_shader else self.module
            module = replace(module, triple=self.triple, datalayout=self.target.layout(release).text)
            self.module.printed[key] = print_module(module, release)
        return self.module.printed[key]

    def text(self, release: int = NEWEST) -> str:
        """The case file."""
        codegen = self.codegen
        words = ["--arch", codegen.arch] if codegen.cpu else []
        words += ["--isel", "global"] if codegen.global_isel else []
        words += ["--ptx", spell_version(codegen.ptx)] if codegen.ptx else []
        words += [f"--mattr={','.join(codegen.mattr)}"] if codegen.mattr else []
        words += [f"--backend-option={one}" for one in codegen.options]
        words += [f"-O{codegen.level}"]
        words += ["--passes", codegen.passes] if codegen.passes else []
        has_others = self.module.kept or sum(function.is_kernel for function in self.module.functions) > 1
        words += [f"--kernel={self.kernel}"] if has_others else []
        words += self.launch.words
        lines = [shlex.join(words), *(f"--arg {spell_argument(data)}" for data in self.with_own_slots().arguments)]
        lines += [f"--link {link}" for link in self.links]
        return "".join(f"; {MARKER} {line}\n" for line in lines) + "\n" + self.ir(release)
