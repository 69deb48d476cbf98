"""Follows a kernel's inputs and its thread indices through the IR, without running it.

The analysis ignores the order of instructions and guesses where it cannot tell. It only steers the search:
the reference decides what is defined.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import IntEnum
from itertools import islice
from math import gcd
from typing import NamedTuple, TypeAlias, TypeVar

from warpsmith.case import Case
from warpsmith.ir.flow import reverse_postorder
from warpsmith.ir.layout import Layout, Unsized
from warpsmith.ir.model import Constant, Expression, Function, Instruction, Local, Symbol, Value, Verbatim
from warpsmith.ir.types import I64, VOID, PointerType, StructType, Type, is_aggregate, member, scalar, width

_MOST_ROUNDS = 8
_MOST_TERMS = 128  # Of one value.
_MOST_LEAVES = 64  # Of one aggregate.
_MOST_HOPS = 3  # From an argument through pointers in memory.
_COPIES = {"phi", "freeze", "bitcast", "addrspacecast", "ptrtoint", "zext", "sext", "trunc"}
_COPIES |= {"extractelement", "insertelement", "shufflevector"}
_THREAD = r"sreg\.tid|%tid|workitem\.id|thread\.id\.in\.group|get_local_id|sreg\.lane|%lane|mbcnt"
_BLOCK = r"sreg\.(?:cluster\.?)?(?:cta)?id|%(?:cluster_?)?(?:cta)?id|workgroup\.id|\.group\.id|get_group_id"
_THREAD += r"|get_local_linear_id|LocalInvocation(?:Id|Index)|read\.tidig"
_BLOCK += r"|WorkgroupId|read\.tgid"
_BOTH = r"\.thread\.id|get_global_(?:linear_)?id|Global(?:Invocation|Linear)Id"
_INDEX = re.compile(rf"(?:(?P<thread>{_THREAD})|(?P<block>{_BLOCK})|{_BOTH})(?:[._](?P<axis>[xyz]))?")

Key = TypeVar("Key")
# Memory: an argument's own bytes or buffer, by its number; a variable or an alloca; or what a field points to.
Region: TypeAlias = "int | str | Field"


class Field(NamedTuple):
    """The input at `offset`, and at every `stride` bytes from there unless that is 0."""

    region: Region
    offset: int
    stride: int
    type: Type


class Index(NamedTuple):
    """A thread's index in its block, or a block's in the grid."""

    of_block: bool
    axis: int


class Tie(IntEnum):
    """How a value was made from a source."""

    COPY = 0
    SUM = 1
    OTHER = 2
    PRODUCT = 3


class Term(NamedTuple):
    source: Field | Index
    tie: Tie


class Address(NamedTuple):
    region: Region
    offset: int = 0
    stride: int = 0


class Facts(NamedTuple):
    """What a value is made from. An aggregate counts as the address of its bytes."""

    terms: frozenset[Term] = frozenset()
    addresses: frozenset[Address] = frozenset()

    def tied(self, tie: Tie) -> Facts:
        return Facts(frozenset(Term(source, max(tie, old)) for source, old in self.terms), self.addresses)

    def moved(self, offset: int, stride: int = 0) -> Facts:
        moved = (Address(one.region, one.offset + offset, gcd(one.stride, stride)) for one in self.addresses)
        return Facts(self.terms, frozenset(moved))


_NOTHING = Facts()


def joined(many: Iterable[Facts]) -> Facts:
    """With one address for each region, so that a pointer that a loop advances comes to rest."""
    parts = [facts for facts in many if facts.terms or facts.addresses]
    if len(parts) < 2:
        return parts[0] if parts else _NOTHING
    terms, addresses = parts[0].terms, dict[Region, Address]()
    for facts in parts:
        if len(terms) < _MOST_TERMS:
            terms |= facts.terms
        for new in facts.addresses:
            old = addresses.setdefault(new.region, new)
            stride = gcd(old.stride, new.stride, old.offset - new.offset)
            addresses[new.region] = Address(new.region, min(old.offset, new.offset), stride)
    return Facts(terms, frozenset(addresses.values()))


def assembly_of(instruction: Instruction) -> str:
    """The text of a call of inline assembly, or nothing."""
    callee = instruction.operands[0] if instruction.op == "call" else None
    return callee.text if isinstance(callee, Verbatim) else ""


def indices_read(instruction: Instruction) -> Iterator[Index]:
    """By a call, or by a load of one of SPIR-V's variables, which counts for x alone."""
    loaded = instruction.operands[0] if instruction.op == "load" else None
    variable = loaded.name if isinstance(loaded, Symbol) and loaded.name.startswith("__spirv_") else ""
    for match in _INDEX.finditer(instruction.callee or assembly_of(instruction) or variable):
        given = instruction.operands[-1]  # OpenCL and shaders name the axis in an argument.
        axis = "xyz".index(match["axis"]) if match["axis"] else given.bits if isinstance(given, Constant) else 0
        axis = axis if axis < 3 else 0
        if not match["block"]:
            yield Index(of_block=False, axis=axis)
        if not match["thread"]:
            yield Index(of_block=True, axis=axis)


def hops(region: Region) -> int:
    return 1 + hops(region.region) if isinstance(region, Field) else 0


class Flow:
    def __init__(self, case: Case, layout: Layout) -> None:
        self._layout = layout
        self._functions = {function.name: function for function in case.module.functions if function.blocks}
        self._values: dict[tuple[str, str], Facts] = {}  # By function and name. A result has the empty name.
        self._stored: dict[Region, dict[int | None, Facts]] = defaultdict(dict)  # By offset, if that is constant.
        self._copies: dict[Region, dict[tuple[int, int], Facts]] = defaultdict(dict)  # By offset and size: from where.
        self._has_changed = True
        self.fields: set[Field] = set()
        self.copied: set[Region] = set()  # Read as a whole, and not only by fields.
        self.written: dict[Region, Type] = {}
        for number, parameter in enumerate(case.entry.parameters):
            own = Facts(addresses=frozenset({Address(number)}))
            with suppress(Unsized):  # The reference names such a type.
                is_pointer = isinstance(parameter.type, PointerType)
                self._values[case.kernel, parameter.name] = own if is_pointer else self._load(own, parameter.type)
        bodies = [
            (function, [one for block in reverse_postorder(function) for one in block.instructions])
            for function in sorted(self._functions.values(), key=lambda function: function.name != case.kernel)
        ]
        for _ in range(_MOST_ROUNDS):
            if not self._has_changed:
                break
            self._has_changed = False
            for function, instructions in bodies:
                for instruction in instructions:
                    self._visit(function, instruction)

    def of(self, function: Function, value: Value) -> Facts:
        if isinstance(value, Local):
            return self._values.get((function.name, value.name), _NOTHING)
        if isinstance(value, Symbol):
            return Facts(addresses=frozenset({Address(f"@{value.name}")}))
        with suppress(Unsized):
            if isinstance(value, Expression):
                return self._result(function, value.instruction)
        return _NOTHING

    def _add(self, table: dict[Key, Facts], key: Key, facts: Facts) -> None:
        old = table.get(key, _NOTHING)
        if facts != old and (new := joined((old, facts))) != old:
            table[key], self._has_changed = new, True

    def _visit(self, function: Function, instruction: Instruction) -> None:
        try:
            facts = self._result(function, instruction)
        except Unsized:
            return
        if instruction.name or instruction.op == "ret":
            self._add(self._values, (function.name, instruction.name), facts)

    def _result(self, function: Function, instruction: Instruction) -> Facts:
        op, operands = instruction.op, [self.of(function, operand) for operand in instruction.operands]
        own = Facts(addresses=frozenset({Address(f"{function.name}%{instruction.name}")}))
        match op:
            case "alloca":
                return own
            case "load":
                indices = Facts(frozenset(Term(index, Tie.COPY) for index in indices_read(instruction)))
                return joined((self._load(operands[0], instruction.type), indices))
            case "store":
                self._store(operands[1], operands[0], instruction.operands[0].type)
                return _NOTHING
            case "atomicrmw" | "cmpxchg":
                self._store(operands[0], _NOTHING, instruction.operands[1].type)
                return self._load(operands[0], instruction.operands[1].type)
            case "getelementptr":
                return self._element(instruction, operands)
            case "extractvalue":
                inner = self._load(operands[0].moved(self._offset(instruction)), instruction.type)
                return joined((inner, Facts(operands[0].terms)))
            case "insertvalue":
                self._store(own.moved(self._offset(instruction)), operands[1], instruction.operands[1].type)
                return joined((operands[0], own))
            case "inttoptr":
                return self._as_pointer(operands[0])
            case "select":
                return joined((Facts(operands[0].terms).tied(Tie.OTHER), *operands[1:]))
            case "call":
                return self._call(instruction, operands[1:])
            case "add" | "sub" | "or":
                return joined(operands).tied(Tie.SUM).moved(0, 1)
        if op in _COPIES or op == "ret":
            return joined(operands)
        is_product = op == "mul" and all(facts.terms for facts in operands)
        return Facts(joined(operands).terms).tied(Tie.PRODUCT if is_product else Tie.OTHER)

    def _offset(self, instruction: Instruction) -> int:
        type_, offset = instruction.operands[0].type, 0
        for index in instruction.indices:
            type_, offset = member(type_, index), offset + self._layout.offsets(type_)[index]
        return offset

    def _element(self, instruction: Instruction, operands: list[Facts]) -> Facts:
        type_, offset, stride = instruction.subject, 0, 0
        assert type_ is not None
        for position, index in enumerate(instruction.operands[1:]):
            sign = 1 << width(index.type) - 1
            amount = (index.bits ^ sign) - sign if isinstance(index, Constant) else None
            if position and isinstance(type_, StructType):
                type_, offset = type_.fields[amount or 0], offset + self._layout.offsets(type_)[amount or 0]
                continue
            type_ = member(type_, 0) if position else type_
            if amount is None:
                stride = gcd(stride, self._layout.size(type_))
            else:
                offset += amount * self._layout.size(type_)
        indices = (Facts(facts.terms).tied(Tie.SUM) for facts in operands[1:])
        return joined((operands[0].moved(offset, stride), *indices))

    def _as_pointer(self, number: Facts) -> Facts:
        """An input of 64 bits that nothing has scaled is taken for the address."""
        bases = [
            source
            for source, tie in number.terms
            if isinstance(source, Field) and source.type == I64 and tie <= Tie.SUM
        ]
        if number.addresses or not bases:
            return number
        base = min(bases, key=repr)
        rest = frozenset(term for term in number.terms if term.source != base)
        return joined((Facts(rest), self._pointee(base).moved(0, 1 if rest else 0)))

    def _pointee(self, field: Field) -> Facts:
        return Facts(addresses=frozenset({Address(field)})) if hops(field) <= _MOST_HOPS else _NOTHING

    def _call(self, instruction: Instruction, arguments: list[Facts]) -> Facts:
        if callee := self._functions.get(instruction.callee):
            for parameter, argument in zip(callee.parameters, arguments, strict=False):
                self._add(self._values, (callee.name, parameter.name), argument)
            return self._values.get((callee.name, ""), _NOTHING)
        if instruction.callee.startswith(("llvm.memcpy", "llvm.memmove")):
            size = instruction.operands[3]
            self._copy(arguments[0], arguments[1], size.bits if isinstance(size, Constant) else 1 << 32)
            return _NOTHING
        if indices := frozenset(Term(index, Tie.COPY) for index in indices_read(instruction)):
            return Facts(indices)
        pointers = joined(facts for facts in arguments if facts.addresses)
        if not pointers.addresses or isinstance(instruction.type, PointerType):
            return joined(arguments).tied(Tie.OTHER)
        # Inline assembly or an intrinsic: one with a result is taken for a load, and one without for a store.
        if instruction.type != VOID:
            return self._load(pointers, instruction.type)
        for operand, facts in zip(instruction.operands[1:], arguments, strict=True):
            if facts.terms and not facts.addresses and width(operand.type) > 1:
                self._store(pointers, facts, operand.type)
        return _NOTHING

    def _load(self, pointer: Facts, type_: Type) -> Facts:
        if not is_aggregate(type_):
            return joined([self._read(address, type_, set()) for address in sorted(pointer.addresses, key=repr)])
        for offset, leaf in islice(self._layout.leaves(type_), _MOST_LEAVES):
            self._load(pointer.moved(offset), leaf)
        return Facts(addresses=pointer.addresses)

    def _read(self, address: Address, type_: Type, seen: set[Region]) -> Facts:
        region, offset, stride = address
        if region in seen:
            return _NOTHING
        seen.add(region)
        stored = self._stored[region]
        found = list(stored.values()) if stride else [stored.get(offset, _NOTHING), stored.get(None, _NOTHING)]
        for (start, size), sources in list(self._copies[region].items()):
            if stride or start <= offset < start + size:
                origins = sorted(sources.moved(offset - start, stride).addresses, key=repr)
                found += [self._read(origin, type_, seen) for origin in origins]
        if not isinstance(region, str):
            size = self._layout.size(type_) or 1
            field = Field(region, offset, stride if stride >= size or not stride else size, type_)
            self.fields.add(field)
            is_pointer = isinstance(scalar(type_), PointerType)
            found.append(self._pointee(field) if is_pointer else Facts(frozenset({Term(field, Tie.COPY)})))
        return joined(found)

    def _store(self, pointer: Facts, value: Facts, type_: Type) -> None:
        for region, offset, stride in pointer.addresses:
            self.written.setdefault(region, type_)
            if not is_aggregate(type_):
                self._add(self._stored[region], None if stride else offset, value)
        if is_aggregate(type_):
            self._copy(pointer, value, self._layout.size(type_))

    def _copy(self, target: Facts, source: Facts, size: int) -> None:
        self.copied.update(address.region for address in source.addresses)
        for region, offset, _ in target.addresses:
            self._add(self._copies[region], (offset, size), Facts(addresses=source.addresses))
