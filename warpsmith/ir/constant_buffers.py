"""HLSL's `cbuffer`: clang makes a variable of each member, and metadata lists those of each buffer."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from warpsmith.ir.layout import Layout
from warpsmith.ir.model import Module, Symbol, Variable
from warpsmith.ir.resources import Binding, binding_of, makes_handle
from warpsmith.ir.types import HandleType, PaddingType, View, members

METADATA = "!hlsl.cbs"
ROW_BYTES = 16


class Member(NamedTuple):
    binding: Binding
    offset: int


def field_offsets(handle: HandleType, layout: Layout) -> list[int]:
    """Padding is spelled out as fields, so each starts where the last ends."""
    assert handle.element is not None
    return [*accumulate(map(layout.store_size, members(handle.element)), initial=0)][:-1]


def listed_in(module: Module) -> dict[str, list[str]]:
    """By its node, each buffer's variables: the one that holds the handle, and then the members. Null is empty."""
    nodes = dict(module.others)
    return {
        node: [name.strip('"') for name in re.findall(r'null|@("[^"]*"|[-\w$.]+)', nodes.get(node, ""))]
        for node in re.findall(r"!\d+", nodes.get(METADATA, ""))
    }


def without_buffer(module: Module, node: str) -> Module:
    """Its variables stay while something uses them."""
    rest = [one for one in listed_in(module) if one != node]
    listing = [(METADATA, f"{METADATA} = !{{{', '.join(rest)}}}")] if rest else []
    return replace(module, others=(*listing, *(one for one in module.others if one[0] not in (METADATA, node))))


def members_of(module: Module, layout: Layout) -> dict[str, Member]:
    """By the variable's name."""
    if not (buffers := listed_in(module)):
        return {}
    found: dict[str, Member] = {}
    made = {one.result: one for one in module.instructions() if makes_handle(one)}
    stores = (one.operands for one in module.instructions() if one.op == "store")
    handles = {place.name: made[value] for value, place in stores if isinstance(place, Symbol) and value in made}
    for names in buffers.values():
        if not names or not (call := handles.get(names[0])) or not (binding := binding_of(call)):
            continue
        if isinstance(call.type, HandleType) and call.type.view is View.CONSTANT and call.type.element:
            fields = zip(members(call.type.element), field_offsets(call.type, layout), strict=True)
            offsets = (offset for field, offset in fields if not isinstance(field, PaddingType))
            found |= {name: Member(binding, offset) for name, offset in zip(names[1:], offsets, strict=False) if name}
    return found


def metadata_for(buffers: Sequence[Sequence[Variable]]) -> tuple[tuple[str, str], ...]:
    """For a module with no other metadata. Each buffer is the variable that holds its handle, and then its members."""
    nodes = {f"!{at}": [f"{one.address.type} @{one.name}" for one in variables] for at, variables in enumerate(buffers)}
    listed = {METADATA: list(nodes), **nodes} if nodes else {}
    return tuple((name, f"{name} = !{{{', '.join(operands)}}}") for name, operands in listed.items())
