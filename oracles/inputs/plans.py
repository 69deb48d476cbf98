"""A plan is a few choices from which all of a case's bytes follow."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from oracles.inputs.numbers import Fill, Style, numbers
from oracles.inputs.usage import Input, Role, Usage
from oracles.reference import cells
from oracles.reference.lanes import Array, Lanes
from warpsmith import limits
from warpsmith.arguments import value_type
from warpsmith.case import Case, Launch
from warpsmith.errors import UserError
from warpsmith.ir.layout import Layout, Unsized, round_up
from warpsmith.ir.model import Parameter, attribute
from warpsmith.ir.types import VectorType, length, scalar, width
from warpsmith.links import Link

_UNWRITTEN = 0x5C  # Fills what the kernel does not read, so that a missing or stray store of zero shows.
_MOST_POINTERS = 8  # In one array. The rest are null.
_MOST_LINKS = 64
_ALIGNMENT = 16  # Of the widest access.


@dataclass(frozen=True)
class Plan:
    launch: Launch
    size: int  # For the integers that bound threads and loops, and for strides.
    length: int  # Of each buffer, in bytes.
    style: Style = Style.PLAIN  # For all other numbers.
    fills: Mapping[Input, Fill] = field(default_factory=dict)  # The exceptions.
    is_aligned: bool = False  # Sizes and strides are multiples of 16, as they are if they count bytes.
    seed: int = 0

    def with_fills(self, fills: Mapping[Input, Fill]) -> Plan:
        return replace(self, fills={**self.fills, **fills})

    def fill(self, one: Input) -> Fill:
        return self.fills[one] if one in self.fills else self._usual(one)

    def _usual(self, one: Input) -> Fill:
        if not one.is_integer:
            is_factor = self.style is Style.PLAIN and not one.is_array
            return Style.POSITIVE if is_factor else self.style
        if one.is_only_stride:
            return int(self.size**one.rank) * (_ALIGNMENT if self.is_aligned else 1)
        if one.is_size:
            return round_up(self.size, _ALIGNMENT) if self.is_aligned else self.size if width(one.type) > 1 else 1
        if Role.INDEX in one.roles:
            return Style.RAMP if Role.BRANCH in one.roles else Style.PERMUTATION
        is_limited = Role.SHIFT in one.roles or (Role.DIVISOR in one.roles and self.style is Style.EDGES)
        return Style.POSITIVE if is_limited else self.style


class Builder:
    """Makes the case for a plan. `given` has the user's own arguments by number, and those stay as they are."""

    def __init__(
        self, case: Case, parameters: tuple[Parameter, ...], given: Mapping[int, bytes], usage: Usage, layout: Layout
    ) -> None:
        self._case, self._parameters, self._given, self._usage, self._layout = case, parameters, given, usage, layout
        self._sizes = {at: _value_size(one, layout) for at, one in enumerate(parameters) if not one.is_buffer}
        self._inputs: dict[int | Input, list[Input]] = {}
        for one in usage.inputs:
            self._inputs.setdefault(one.region, []).append(one)
        pointers = sum(_MOST_POINTERS if one.is_array else 1 for one in usage.inputs if one.is_address)
        buffers = max(1, len(parameters) - len(self._sizes) + min(pointers, _MOST_LINKS))
        room = limits.ARGUMENT_BYTES - sum(self._sizes.values()) - sum(map(len, given.values()))
        self.most_length = max(room // buffers // _ALIGNMENT * _ALIGNMENT, 256)  # So that flags can give it again.

    def case(self, plan: Plan) -> Case:
        source, links = np.random.default_rng(plan.seed), list(self._case.links)
        arguments: list[bytes] = []
        regions: list[int | Input] = [self._usage.region_of(at, links) for at in range(len(self._parameters))]
        for at, region in enumerate(regions):  # It grows as pointers are met.
            if at in self._given:
                arguments.append(self._given[at])
                continue
            data = self._background(region, self._size(at, plan), source)
            for one in self._inputs.get(region, ()):
                offsets = self._offsets(one, len(data))
                self._fill(data, one, offsets, 0 if one.is_address else plan.fill(one), source)
                for offset in offsets[:_MOST_POINTERS].tolist() if one.is_address else ():
                    if len(links) < _MOST_LINKS and self._can_point(one, region):
                        links.append(Link(at, offset, len(regions)))
                        regions.append(one)
            arguments.append(data.tobytes())
        return replace(self._case, launch=plan.launch, arguments=tuple(arguments), links=tuple(links))

    def _can_point(self, pointer: Input, region: int | Input) -> bool:
        """Past the depth that the analysis follows, a pointer stays null. That ends a linked list."""
        space = getattr(scalar(pointer.type), "space", 0)
        is_global = space in (0, self._case.target.global_space) and not isinstance(pointer.type, VectorType)
        return is_global and (isinstance(region, int) or pointer in self._inputs or pointer in self._usage.written)

    def _size(self, at: int, plan: Plan) -> int:
        if at in self._sizes:
            return self._sizes[at]
        return max(min(plan.length, self.most_length), promised_bytes(self._parameters[at : at + 1]))

    def _background(self, region: int | Input, size: int, source: np.random.Generator) -> Array:
        """For the bytes that the kernel is not known to read, though it may copy them."""
        if region in self._sizes or region in self._usage.copied:
            return np.frombuffer(source.bytes(size), np.uint8).copy()
        return np.full(size, _UNWRITTEN, np.uint8)

    def _offsets(self, one: Input, size: int) -> Array:
        end = size - self._layout.store_size(one.type) + 1
        marks = np.zeros(max(end, 0), bool)
        for offset, stride in one.places:
            if stride:
                marks[offset % stride :: stride] = True
            elif 0 <= offset < end:
                marks[offset] = True
        return marks.nonzero()[0]

    def _fill(self, data: Array, one: Input, offsets: Array, fill: Fill, source: np.random.Generator) -> None:
        if not len(offsets) or self._layout.store_size(one.type) > limits.VALUE_BYTES:
            return
        bits = numbers(fill, scalar(one.type), len(offsets) * length(one.type), source).reshape(len(offsets), -1).T
        rows = cells.encode(Lanes(bits), one.type, self._layout, len(offsets)).astype(np.uint8)
        data[offsets[:, None] + np.arange(rows.shape[1])] = rows


def promised_bytes(parameters: tuple[Parameter, ...]) -> int:
    """What a compiler may read of a buffer, whether the kernel does or not."""
    names = ("dereferenceable", "dereferenceable_or_null")
    stated = (attribute(parameter.attributes, name) or "" for parameter in parameters for name in names)
    return min(max((int(text) for text in stated if text.isdigit()), default=0), limits.ARGUMENT_BYTES // 4)


def _value_size(parameter: Parameter, layout: Layout) -> int:
    type_ = value_type(parameter)
    assert type_
    try:
        return min(layout.size(type_), limits.ARGUMENT_BYTES)
    except Unsized:
        return 0  # The reference says what it lacks.


def check_total(parameters: tuple[Parameter, ...], layout: Layout) -> None:
    total = sum(256 if one.is_buffer else _value_size(one, layout) for one in parameters)
    if total > limits.MADE_UP_ARGUMENT_BYTES:
        raise UserError(f"its arguments would be larger than the limit of {limits.MADE_UP_ARGUMENT_BYTES >> 20} MiB")
