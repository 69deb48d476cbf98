"""Which calls ask about the launch, on any target, and what they ask."""

from __future__ import annotations

from collections.abc import Callable

from oracles.geometry import Geometry, Numbers
from oracles.reference import amdgcn, shaders, threads
from oracles.reference.semantics import intrinsic_name
from oracles.work_items import query_named
from warpsmith.ir.model import Constant, Instruction
from warpsmith.ir.types import IntType
from warpsmith.shapes import AXES

_WITH_NO_OPERAND = threads.OF_THE_LAUNCH | amdgcn.OF_THE_LAUNCH


def query_of(call: Instruction) -> Callable[[Geometry], Numbers] | None:
    """How to work out the call's result, if the launch alone decides it."""
    name = intrinsic_name(call.callee)
    query = query_named(call.callee) if isinstance(call.type, IntType) else None
    if query and not query.takes_axis:
        return query.read
    if not (read := query.read if query else shaders.ALONG_AN_AXIS.get(name)):
        return _WITH_NO_OPERAND.get(name)
    axis = call.operands[-1]
    if not isinstance(axis, Constant) or axis.bits >= len(AXES):
        return None
    return lambda geometry: read(geometry, axis.bits)
