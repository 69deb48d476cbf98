"""What a call and its callee must agree on, and what a tail call takes out of the callee's reach."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from oracles.reference.state import Frame, State
from oracles.reference.stops import Indeterminate, Undefined
from warpsmith.ir.model import Attributes, Function, Instruction, attribute

CONVENTION = re.compile(r"\w*cc(\(\d+\))?|cc ?\d+|(ptx|spir|amdgpu|aarch64)_\w+")
# LLVM's CallingConv.h. Of the others, only the same spelling is known to be the same convention.
_NUMBERS = {"ccc": 0, "fastcc": 8, "coldcc": 9, "ptx_kernel": 71, "ptx_device": 72, "spir_func": 75}
_NUMBERS |= {"spir_kernel": 76, "amdgpu_kernel": 91, "amdgpu_gfx": 100}
_ABI = ("zeroext", "signext", "inreg", "sret", "alignstack", "byref", "inalloca", "preallocated")


def _convention(attributes: Attributes) -> str:
    word = next(filter(CONVENTION.fullmatch, attributes), "ccc")
    return f"cc{_NUMBERS[word]}" if word in _NUMBERS else word.replace(" ", "")


def check_call(call: Instruction, callee: Function) -> None:
    if not callee.blocks:
        raise Indeterminate(f"it calls @{callee.name}, which is defined in another module")
    passed = tuple(operand.type for operand in call.operands[1:])
    expected = callee.type.parameters
    matches = call.subject == callee.type if callee.variadic else call.subject is None and passed == expected
    if not matches or call.type != callee.result:
        raise Indeterminate(f"a call does not have the type of @{callee.name}")
    if _convention(call.attributes.result) != _convention(callee.prefix) or callee.is_kernel:
        raise Undefined(f"a call does not use the calling convention of @{callee.name}")
    for index in range(len(passed)):
        byval = callee.parameters[index].byval if index < len(expected) else None
        if attribute(call.attributes.of_argument(index), "byval") != (byval and byval.text):
            raise Indeterminate(f"a call and @{callee.name} disagree about byval")
    sides = [(call.attributes.result, callee.prefix)]
    sides += [(call.attributes.of_argument(index), one.attributes) for index, one in enumerate(callee.parameters)]
    for stated, declared in sides:
        if stated != declared and (name := _disagreement(stated, declared, is_direct=bool(call.callee))):
            raise Indeterminate(f"a call and @{callee.name} disagree about {name}")


def _disagreement(stated: Attributes, declared: Attributes, is_direct: bool) -> str:
    """The LangRef wants ABI attributes on both sides. A direct call gets those that it lacks from the callee."""
    names = (*_ABI, "align") if not is_direct and attribute(stated, "byval") else _ABI
    for name in names:
        own = attribute(stated, name)
        if own != attribute(declared, name) and not (is_direct and own is None):
            return name
    return ""


@contextmanager
def tail_call(state: State, call: Instruction, caller: Frame) -> Iterator[None]:
    """While the callee of a `tail` or `musttail` call runs, its caller's allocas and arguments in memory are dead."""
    if not caller.allocas or not ("tail" in call.flags or "musttail" in call.flags):
        yield
        return
    memory, numbers = state.memory, np.concatenate(caller.allocas)
    numbers = numbers[state.mask[memory.owner[numbers]]]
    readable, writable = memory.readable[numbers], memory.writable[numbers]
    memory.revoke(numbers)
    yield
    memory.readable[numbers], memory.writable[numbers] = readable, writable
