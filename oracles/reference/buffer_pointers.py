"""AMDGPU's buffer pointers, as far as they act like any other: made for a whole object, moved, chosen and accessed."""

from __future__ import annotations

import numpy as np

from oracles.reference.lanes import Lanes
from oracles.reference.memory import SPACE_BITS
from oracles.reference.state import State
from oracles.reference.stops import Indeterminate
from warpsmith.ir.model import Instruction, Local, Module
from warpsmith.ir.types import pointer, space_of

FAT_POINTER = pointer(7)
RAW_FLAGS = 0x0002_0000, 0x3100_4000, 0x0002_7000, 0x3102_7000  # The first is for gfx9, and the second for later ones.
MAKE = "llvm.amdgcn.make.buffer.rsrc"
_ADDRESS_OF = {"load": 0, "store": 1, "atomicrmw": 0, "cmpxchg": 0}  # The operand's index.


def _is_plain(instruction: Instruction) -> bool:
    fat = [(at, one) for at, one in enumerate(instruction.operands) if one.type == FAT_POINTER]
    if not all(isinstance(one, Local) for _, one in fat):
        return False
    if instruction.op in ("getelementptr", "select", "phi") or instruction.callee.startswith(MAKE):
        return True
    return instruction.type != FAT_POINTER and all(at == _ADDRESS_OF.get(instruction.op) for at, _ in fat)


def are_plain(module: Module) -> bool:
    """Whether nothing depends on the bits of one."""
    parameters = (one for function in module.functions if function.blocks for one in function.parameters)
    return all(one.type != FAT_POINTER for one in parameters) and all(map(_is_plain, module.instructions()))


def make(state: State, instruction: Instruction, base: Lanes, *descriptor: Lanes) -> Lanes:
    """The range check of a raw buffer over a whole object passes every access that is defined."""
    stride, extent, flags = (state.certain(one, "a part of a buffer's descriptor") for one in descriptor)
    numbers = np.zeros(state.count, np.int64) if base.origin is None else base.origin >> SPACE_BITS
    sizes, spaces = state.memory.size[numbers], state.memory.space[numbers]
    is_whole = (numbers != 0) & (base.bits == 0) & (extent >= sizes) & (extent >> 32 == 0)
    is_raw = (stride == 0) & np.isin(flags, RAW_FLAGS) & (spaces == state.target.global_space)
    if base.unknown is not None or state.among_running(~(is_whole & is_raw)) is not None:
        raise Indeterminate("a buffer's descriptor is modelled only if it is raw and covers its whole object")
    return state.address(numbers, space_of(instruction.type)).poisoned(base.poison)
