"""The table from an opcode or an intrinsic's name to its semantics."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from oracles.reference import (
    access,
    amdgcn,
    approximations,
    atomics,
    clusters,
    fast_math,
    fixed_point,
    hlsl,
    integers,
    library,
    masked,
    mbarriers,
    nvvm,
    pointers,
    selection,
    shader_waves,
    shaders,
    stack,
    threads,
    wmma,
)
from oracles.reference.lanes import Lanes
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate
from warpsmith.ir.model import Instruction

_TYPE_SUFFIX = re.compile(r"(v\d+)?(i\d+p?|f\d+p?|bf16|b?f16x2|p\d+(i\d+)?)")
_HANDLE_SUFFIX = re.compile(r"\.t(?:dx|spirv)\.")  # The name of a handle's type has dots of its own.
_ANNOTATIONS = (
    *("llvm.dbg.", "llvm.donothing", "llvm.sideeffect", "llvm.experimental.noalias.scope.decl"),
    *("llvm.spv.selection.merge", "llvm.spv.loop.merge", "llvm.amdgcn.wave.barrier"),
)


def _on_plain_numbers(table: dict[str, Semantics]) -> dict[str, Semantics]:
    """The same semantics, for operands that may still be addresses with an origin."""

    def lifted(semantics: Semantics) -> Semantics:
        return lambda state, instruction, *operands: semantics(state, instruction, *map(state.memory.numeric, operands))

    return {name: lifted(semantics) for name, semantics in table.items()}


def _assume(state: State, instruction: Instruction, condition: Lanes) -> None:
    state.require(state.certain(condition, "an assumption") == 0, "breaks an assumption")


def _trap(state: State, instruction: Instruction) -> Any:
    raise Indeterminate("the kernel traps", state.mask)


INSTRUCTIONS = (
    _on_plain_numbers(integers.INSTRUCTIONS | fast_math.INSTRUCTIONS)
    | pointers.INSTRUCTIONS
    | selection.INSTRUCTIONS
    | stack.INSTRUCTIONS
    | atomics.INSTRUCTIONS
)
INTRINSICS: dict[str, Semantics] = (
    _on_plain_numbers(integers.INTRINSICS | fast_math.INTRINSICS | approximations.INTRINSICS)
    | _on_plain_numbers(fixed_point.INTRINSICS | nvvm.INTRINSICS | threads.INTRINSICS)
    | _on_plain_numbers(amdgcn.ON_NUMBERS)
    | amdgcn.ON_ADDRESSES
    | shaders.INTRINSICS
    | _on_plain_numbers(shader_waves.INTRINSICS | hlsl.INTRINSICS)
    | pointers.INTRINSICS
    | selection.INTRINSICS
    | access.INTRINSICS
    | atomics.INTRINSICS
    | stack.INTRINSICS
    | masked.INTRINSICS
    | clusters.INTRINSICS
    | mbarriers.INTRINSICS
    | wmma.INTRINSICS
    | {"llvm.assume": _assume, "llvm.trap": _trap, "llvm.nvvm.reflect": library.reflect}
)
PATIENCE = threads.PATIENCE | dict.fromkeys(amdgcn.BARRIERS | shaders.BARRIERS, threads.FOR_THE_BLOCK)
PATIENCE |= dict.fromkeys(wmma.INTRINSICS, threads.FOR_THE_WARP) | dict.fromkeys(mbarriers.WAITS, threads.FOR_THE_BLOCK)


@lru_cache(4096)
def intrinsic_name(callee: str) -> str:
    """The name without the types that overload it."""
    parts = _HANDLE_SUFFIX.split(callee, maxsplit=1)[0].split(".")
    while len(parts) > 1 and _TYPE_SUFFIX.fullmatch(parts[-1]):
        parts.pop()
    return ".".join(parts)


def is_annotation(instruction: Instruction) -> bool:
    """Whether an instruction only carries information for debuggers and optimizers."""
    return instruction.text.startswith("#dbg_") or instruction.callee.startswith(_ANNOTATIONS)
