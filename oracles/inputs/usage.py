"""What a kernel uses each of its inputs for: as a size, a stride, an index, a float or a pointer."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Flag, auto

from oracles.inputs.flow import Facts, Field, Flow, Index, Region, Tie, assembly_of, hops, indices_read, joined
from warpsmith.case import Case
from warpsmith.ir.layout import Layout
from warpsmith.ir.model import DIVISIONS, Constant, Function, Instruction
from warpsmith.ir.types import (
    FLOAT,
    HALF,
    I32,
    FloatType,
    IntType,
    PointerType,
    Type,
    VectorType,
    length,
    scalar,
    width,
)
from warpsmith.links import Link

_TOGETHER = re.compile(r"barrier|bar\.|shfl|vote|match|redux|mma|matrix|permute|dpp|ballot|read(first)?lane")
_EXTREMA = ("llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax")


class Role(Flag):
    NONE = 0
    INDEX = auto()  # It is part of an address, or a length.
    STRIDE = auto()  # It multiplies an index.
    COMPARED = auto()
    BOUND = auto()  # It is compared with a thread's index.
    COUNT = auto()  # It is compared with another value, such as a loop's counter.
    BRANCH = auto()
    DIVISOR = auto()
    SHIFT = auto()  # Or the number of a vector's element.


@dataclass(eq=False)
class Input:
    """One value in memory, or all the elements of one type in an array."""

    region: int | Input  # An argument's number, or the pointer that leads here.
    type: Type
    places: set[tuple[int, int]]  # Offsets, each with its stride or 0.
    roles: Role = Role.NONE
    constants: set[int] = field(default_factory=set)  # What it is compared with.
    rank: int = 1  # Of a stride: 0 for the innermost of several in one address.
    is_address: bool = False

    def is_at(self, offset: int) -> bool:
        return any((offset - start) % stride == 0 if stride else offset == start for start, stride in self.places)

    @property
    def is_array(self) -> bool:
        return any(stride for _, stride in self.places)

    @property
    def is_integer(self) -> bool:
        return isinstance(scalar(self.type), IntType) and not self.is_address

    @property
    def is_size(self) -> bool:
        """Whether it is one integer that may say how far the kernel goes."""
        return self.is_integer and not self.is_array and bool(self.roles & (Role.INDEX | Role.BOUND | Role.BRANCH))

    @property
    def is_only_stride(self) -> bool:
        return self.is_size and Role.STRIDE in self.roles and not self.roles & (Role.COMPARED | Role.DIVISOR)


def _order(one: Field) -> tuple[int, int, bool, int, str]:
    return hops(one), one.region if isinstance(one.region, int) else 0, not one.stride, one.offset, repr(one)


class Usage:
    def __init__(self, case: Case, layout: Layout) -> None:
        self._flow, self._parameters = Flow(case, layout), len(case.entry.parameters)
        self._inputs: dict[Field, Input] = {}
        self._functions = {id(one): function for function in case.module.functions for one in function.instructions()}
        self.inputs: list[Input] = []  # A pointer comes before what it points to, and an array before a lone value.
        self.indices: set[Index] = set()
        self.tiles: dict[int, int] = {}  # By axis: the least constant that a block's index is multiplied by.
        self.threads_meet = False
        for one in sorted(self._flow.fields, key=_order):
            self._inputs[one] = self._merged(one)
        self.written = {self._region(region): type_ for region, type_ in self._written()}
        self.copied = {self._region(region) for region in self._flow.copied if not isinstance(region, str)}
        for function in case.module.functions:
            for instruction in function.instructions():
                self._note(function, instruction)
        self._rank_strides(case)
        used = {one.region for one in self.inputs} | set(self.written) | self.copied
        unseen = [at for at, parameter in enumerate(case.parameters) if parameter.is_buffer and at not in used]
        self._assumed = [Input(at, I32, {(0, 4)}) for at in unseen]  # A shader reaches its buffers through handles.
        self.inputs += self._assumed

    def _rank_strides(self, case: Case) -> None:
        """The strides of one address get the ranks of a row-major array, so that threads share no element."""
        if sum(one.is_only_stride for one in self.inputs) < 2:
            return
        for instruction in case.module.instructions():
            if instruction.op in ("getelementptr", "inttoptr"):
                strides = [one for one in self.behind(instruction, every=True) if one.is_only_stride]
                for rank, one in enumerate(reversed(strides) if len(strides) > 1 else ()):
                    one.rank = rank

    def _written(self) -> list[tuple[int | Field, Type]]:
        regions = sorted(self._flow.written, key=repr)
        return [(region, self._flow.written[region]) for region in regions if not isinstance(region, str)]

    def _region(self, region: Region) -> int | Input:
        assert not isinstance(region, str)
        if isinstance(region, int):
            return region
        self._inputs[region].is_address = True
        return self._inputs[region]

    def _merged(self, new: Field) -> Input:
        region, place = self._region(new.region), (new.offset, new.stride)
        for old in self.inputs:
            if old.region == region and old.type == new.type:
                starts = [offset for offset, stride in old.places if stride]
                if place in old.places or (starts and (new.stride or new.offset >= min(starts))):
                    old.places.add(place)
                    return old
        self.inputs.append(Input(region, new.type, {place}, is_address=isinstance(scalar(new.type), PointerType)))
        return self.inputs[-1]

    def _among(self, facts: Facts, *ties: Tie) -> list[Input]:
        found = {self._inputs[one] for one, tie in facts.terms if isinstance(one, Field) and (not ties or tie in ties)}
        return [one for one in self.inputs if one in found] if found else []

    def behind(self, instruction: Instruction, every: bool = False) -> list[Input]:
        """The inputs that an instruction's operands are made from. Unless `every`, addresses alone if it has any."""
        if (function := self._functions.get(id(instruction))) is None:
            return []
        operands = [self._flow.of(function, operand) for operand in instruction.operands]
        return self._among(joined([facts for facts in operands if facts.addresses and not every] or operands))

    def region_of(self, at: int, links: Sequence[Link]) -> int | Input:
        """What the kernel knows an argument as: by its own number, or as the target of a pointer in another."""
        link = next((link for link in links if link.target == at and link.argument < at), None)
        if at < self._parameters or link is None:
            return at
        holder = self.region_of(link.argument, links)
        return next(
            (one for one in self.inputs if one.region == holder and one.is_address and one.is_at(link.offset)), at
        )

    def element_of(self, at: int, links: Sequence[Link] = ()) -> Type | None:
        """The scalar type that an argument's buffer is read or written as, if it is only one."""
        region = self.region_of(at, links)
        types = {scalar(one.type) for one in self.inputs if one.region == region and one not in self._assumed}
        types = types or {scalar(type_) for one, type_ in self.written.items() if one == region}
        return types.pop() if len(types) == 1 else None

    def _give(self, role: Role, facts: Facts, *ties: Tie) -> None:
        for one in self._among(facts, *ties):
            one.roles |= role

    def _note(self, function: Function, instruction: Instruction) -> None:
        op, operands = instruction.op, [self._flow.of(function, operand) for operand in instruction.operands]
        self.indices.update(indices_read(instruction))
        if op in ("getelementptr", "inttoptr", "alloca"):
            self._note_address(joined(operands))
        elif op in ("icmp", "switch") or instruction.callee.startswith(_EXTREMA):
            self._note_comparison(instruction, joined(operands))
        elif op in DIVISIONS:
            self._give(Role.DIVISOR, operands[1])
        elif op in ("shl", "lshr", "ashr", "extractelement", "insertelement"):
            self._give(Role.SHIFT, operands[-1], Tie.COPY)
        elif op == "bitcast" and isinstance(scalar(instruction.type), FloatType):
            self._retype(operands[0], scalar(instruction.type))
        elif op == "call":
            self._note_call(instruction, operands)
        if op in ("br", "switch") and operands:
            self._give(Role.BRANCH, operands[0])
        if op in ("mul", "shl"):
            self._note_tile(instruction, joined(operands))

    def _note_address(self, address: Facts) -> None:
        self._give(Role.INDEX, address)
        self._give(Role.STRIDE, address, Tie.PRODUCT)

    def _note_comparison(self, instruction: Instruction, operands: Facts) -> None:
        is_bound = any(isinstance(source, Index) for source, _ in operands.terms)
        self._give(Role.COMPARED | (Role.BOUND if is_bound else Role.NONE), operands)
        if not is_bound and not any(isinstance(operand, Constant) for operand in instruction.operands):
            self._give(Role.COUNT, operands)
        for one in self._among(operands, Tie.COPY, Tie.SUM):
            one.constants |= {operand.bits for operand in instruction.operands if isinstance(operand, Constant)}

    def _note_call(self, instruction: Instruction, operands: list[Facts]) -> None:
        text = instruction.callee or assembly_of(instruction)
        self.threads_meet |= bool(_TOGETHER.search(text))
        if text.startswith(("llvm.memcpy", "llvm.memmove", "llvm.memset")):
            self._give(Role.INDEX, operands[3])
        elif "mma" in text and "f32" in text:
            self._retype(joined(operands), HALF if "f16" in text else FLOAT)

    def _note_tile(self, instruction: Instruction, operands: Facts) -> None:
        factors = [one.bits for one in instruction.operands if isinstance(one, Constant)]
        if len(operands.terms) == len(factors) == 1:
            ((source, tie),) = operands.terms
            factor = factors[0] if instruction.op == "mul" else 1 << min(factors[0], 63)
            if isinstance(source, Index) and source.of_block and tie is Tie.COPY and factor > 1:
                self.tiles[source.axis] = min(factor, self.tiles.get(source.axis, factor))

    def _retype(self, facts: Facts, element: Type) -> None:
        """Integers that only carry floats."""
        for one in self._among(facts, Tie.COPY):
            count, rest = divmod(length(one.type) * width(one.type), width(element))
            if one.is_integer and not rest:
                one.type = element if count == 1 else VectorType(count, element)
