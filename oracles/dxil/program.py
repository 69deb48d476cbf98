"""A DXIL module, with what its metadata declares."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from warpsmith.ir.model import Composite, Constant, Function, Instruction, Local, Module, Value
from warpsmith.ir.parser import parse_module
from warpsmith.ir.types import PTR, StructType

PREFIX = "dx.op."
HANDLE = StructType([PTR])
CREATE_HANDLE, ANNOTATE_HANDLE, CREATE_HANDLE_FROM_BINDING = 57, 216, 217
UNBOUNDED = (1 << 32) - 1
_OPERAND = re.compile(r'!"[^"]*"|!\d+|null|\bi\d+ (?:-?\d+|true|false)|@(?:"[^"]*"|[-\w$.]+)|\b(?:undef|poison)')
_FLAGS_TAG, _THREADS_TAG, _COMPONENT_TAG, _STRIDE_TAG = 0, 4, 0, 1


class Malformed(Exception):
    """The module breaks a rule that reading it depends on. The message starts with that rule's name."""


class ResourceClass(IntEnum):
    SRV = 0
    UAV = 1
    CBV = 2
    SAMPLER = 3


class Shape(IntEnum):
    """Of those that are buffers. Textures have others."""

    TYPED = 10
    RAW = 11
    STRUCTURED = 12
    CONSTANT = 13


class Resource(NamedTuple):
    kind: ResourceClass
    id: int
    space: int
    lower: int
    count: int  # type: ignore[assignment]
    shape: int
    component: int = 0  # Of a typed buffer.
    size: int = 0  # Of a structured buffer's elements, or of a whole constant buffer.

    def covers(self, register: int) -> bool:
        return self.lower <= register and (self.count == UNBOUNDED or register < self.lower + self.count)


class Handle(NamedTuple):
    resource: Resource
    register: Value  # In the resource's range, and counted from the start of its space.
    properties: Value | None = None  # As annotateHandle states them.


def number(value: Value) -> int | None:
    if isinstance(value, Constant):
        return value.bits
    return 0 if getattr(value, "kind", "") == "zeroinitializer" else None


def numbers(value: Value, count: int) -> list[int | None]:
    """The fields of a constant struct."""
    return list(map(number, value.elements)) if isinstance(value, Composite) else [number(value)] * count


def opcode_of(instruction: Instruction) -> int | None:
    is_operation = instruction.callee.startswith(PREFIX) and instruction.operands[1:]
    return number(instruction.operands[1]) if is_operation else None


@dataclass
class Program:
    """Its properties raise Malformed."""

    module: Module

    def _node(self, name: str, outer: tuple[str, ...] = ()) -> list[Any]:
        """Nested lists of numbers, names and None."""
        if name in outer:
            raise Malformed("META.WELLFORMED: a node contains itself")
        operands = _OPERAND.findall(self._nodes.get(name, "").partition("=")[2])
        return [self._operand(one, (*outer, name)) for one in operands]

    @cached_property
    def _nodes(self) -> dict[str, str]:
        return dict(self.module.others)

    def _operand(self, text: str, outer: tuple[str, ...]) -> Any:
        if re.fullmatch(r"!\d+", text):
            return self._node(text, outer)
        if re.match(r"i\d", text):
            word = text.split()[1]
            return word == "true" if word.isalpha() else int(word) % (1 << int(text[1:].split(maxsplit=1)[0]))
        return text[1:].strip('"') if text[0] in "!@" else None

    @cached_property
    def model(self) -> tuple[int, int]:
        match self._node("!dx.shaderModel"):
            case [[str(), int(major), int(minor)]]:
                return major, minor
        raise Malformed("META.REQUIRED: there is no shader model")

    @property
    def is_library(self) -> bool:
        return bool(self.model) and self._node("!dx.shaderModel")[0][0] == "lib"

    @cached_property
    def _entries(self) -> dict[str | None, dict[int, Any]]:
        """The properties of each entry point. A library has one more, with no function, for all."""
        if not (entries := self._node("!dx.entryPoints")) or any(len(one or ()) != 5 for one in entries):
            raise Malformed("META.ENTRYFUNCTION: there is no entry point")
        return {one[0]: _tagged(one[4]) for one in entries}

    @property
    def flags(self) -> int:
        return int(next(iter(self._entries.values())).get(_FLAGS_TAG, 0))

    def threads(self, entry: str) -> tuple[int, ...]:
        return tuple(self._entries.get(entry, {}).get(_THREADS_TAG, ()))

    @cached_property
    def resources(self) -> list[Resource]:
        lists: list[Any] = next(iter(self._node("!dx.resources")), [])
        return [
            _resource(kind, one) for kind, records in zip(ResourceClass, lists, strict=False) for one in records or ()
        ]

    def handles(self, function: Function) -> dict[Value, Handle]:
        """The values that are surely handles of one resource."""
        found: dict[Value, Handle] = {}
        calls = sorted(function.instructions(), key=lambda one: opcode_of(one) == ANNOTATE_HANDLE)
        for call in calls:
            opcode, operands = opcode_of(call), call.operands[2:]
            if opcode == CREATE_HANDLE:
                wanted = list(map(number, operands[:2]))
                named = (one for one in self.resources if [one.kind, one.id] == wanted)
                found[call.result] = Handle(_only(next(named, None)), operands[2])
            elif opcode == CREATE_HANDLE_FROM_BINDING:
                wanted = numbers(operands[0], 4)
                named = (one for one in self.resources if [one.lower, _upper(one), one.space, one.kind] == wanted)
                found[call.result] = Handle(_only(next(named, None)), operands[1])
            elif opcode == ANNOTATE_HANDLE and isinstance(operands[0], Local) and operands[0] in found:
                found[call.result] = found[operands[0]]._replace(properties=operands[1])
        return found


def _upper(resource: Resource) -> int:
    return UNBOUNDED if resource.count == UNBOUNDED else resource.lower + resource.count - 1


def _only(resource: Resource | None) -> Resource:
    if resource is None:
        raise Malformed("INSTR.RESOURCEMAPTOSINGLEENTRY: a handle is of no resource that the metadata has")
    return resource


def _tagged(node: list[Any] | None) -> dict[int, Any]:
    return dict(zip(node[::2], node[1::2], strict=False)) if node else {}


def _resource(kind: ResourceClass, record: Any) -> Resource:
    match record:
        case [int(id_), _, _, int(space), int(lower), int(count), int(sixth), *_, list() | None as more]:
            if kind is ResourceClass.CBV:
                return Resource(kind, id_, space, lower, count, Shape.CONSTANT, size=sixth)
            tags = _tagged(more)
            return Resource(
                kind, id_, space, lower, count, sixth, tags.get(_COMPONENT_TAG, 0), tags.get(_STRIDE_TAG, 0)
            )
    raise Malformed("META.WELLFORMED: a resource's record is not well-formed")


@lru_cache(4)
def read_program(text: str) -> Program:
    """Raises InvalidIR."""
    return Program(parse_module(text))
