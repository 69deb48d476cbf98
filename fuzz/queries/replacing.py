"""Takes the sites of a bug out of a case, and changes as little else as it can.

The result is valid IR with the same list of arguments. It may compute something else, and may be undefined.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from fuzz.queries import declarations
from fuzz.queries.elements import FLAGS, holds_address
from fuzz.queries.query import Site
from generators.numbers import number
from warpsmith.case import Case
from warpsmith.ir import edit
from warpsmith.ir.layout import Layout, round_up
from warpsmith.ir.model import Block, Function, Instruction, Local, Value
from warpsmith.ir.types import (
    I8,
    ArrayType,
    FloatType,
    HandleType,
    IntType,
    StructType,
    Type,
    integer,
    length,
    scalar,
    shaped,
    width,
)

_RESIZING = ("trunc", "zext", "sext", "bitcast")
_ORDERED = {"acquire", "release", "acq_rel", "seq_cst"}
_OTHER_NUMBERS = (3, 5, 1, 0)


def without(case: Case, layout: Layout, sites: Sequence[Site], thorough: bool = False) -> Case:
    """A site loses a flag or gets another constant, if its line asks for one. Otherwise an operand takes its place.

    If `thorough`, a constant does. That leaves the compiler nothing to rebuild the shape from.
    """
    by_function: dict[str, dict[int, Site]] = defaultdict(dict)
    for site in sites:
        if isinstance(site.element.source, Instruction):
            by_function[site.element.function][site.element.position] = site

    def change(function: Function) -> Function:
        own = by_function.get(function.name)
        return _Replacer(function, thorough, layout, case.target.is_shader).without(own) if own else function

    case = replace(case, module=edit.map_functions(case.module, change))
    others = [site for site in sites if not isinstance(site.element.source, Instruction)]
    return declarations.without(case, layout, others, thorough) if others else case


def can_loosen(site: Site) -> bool:
    return _loosened(site) is not None


def _loosened(site: Site) -> Instruction | None:
    """Its instruction without a flag or a constant that its line asks for."""
    instruction = site.element.source
    if site.line is None or not isinstance(instruction, Instruction):
        return None
    for words in site.line.words:
        if words <= {*FLAGS}:
            return instruction._replace(flags=tuple(one for one in instruction.flags if one not in words))
        if words <= {"annotated", "invariant.load"}:
            return instruction._replace(metadata=())
        if words <= _ORDERED and instruction.op == "atomicrmw":
            return instruction._replace(ordering=" ".join([*instruction.ordering.split()[:-1], "monotonic"]))
        if words == {"atomic"} and instruction.op in ("load", "store"):
            return instruction._replace(ordering="", flags=tuple(one for one in instruction.flags if one != "atomic"))
    for wanted in site.line.operands if instruction.op == "icmp" or instruction.op.endswith(("div", "rem")) else ():
        last = instruction.operands[-1]
        if wanted.has_number(last):
            others = (number(last.type, one) for one in _OTHER_NUMBERS)
            if other := next((one for one in others if not wanted.has_number(one)), None):
                return instruction._replace(operands=(*instruction.operands[:-1], other))
    return None


def _is_number(type_: Type) -> bool:
    return isinstance(scalar(type_), IntType | FloatType)


class _Replacer:
    def __init__(self, function: Function, thorough: bool, layout: Layout, is_shader: bool) -> None:
        self._function, self._thorough, self._layout = function, thorough, layout
        self._is_shader = is_shader
        self._may_retype = not thorough and not is_shader  # A shader has few types, and no bytes.
        self._instructions = list(function.instructions())
        self._new: dict[int, list[Instruction]] = {}  # By position.
        self._values: dict[str, Value] = {}
        self._lost: set[str] = set()  # Values that nothing takes the place of. Most are addresses.

    def without(self, sites: dict[int, Site]) -> Function:
        for position, site in sites.items():
            if not self._thorough and (changed := self._changed(site)):
                self._new[position] = changed
            else:
                self._take_out(position)
        while users := self._users_of_lost_values():
            for position in users:
                self._take_out(position)
        positions = iter(range(len(self._instructions)))
        function = edit.map_instructions(self._function, lambda one: self._new.get(next(positions), [one]))
        function = edit.substitute(function, self._values)
        has_new_edges = any(self._instructions[position].op in ("br", "switch") for position in self._new)
        return edit.with_consistent_phis(function) if has_new_edges else function

    def _changed(self, site: Site) -> list[Instruction]:
        """The site's instruction with another flag, constant or type, if there is such a way."""
        instruction = self._instructions[site.element.position]
        if loosened := _loosened(site):
            return [loosened]
        if instruction.op == "alloca" and self._may_retype and not instruction.operands:
            size = round_up(self._layout.size(site.element.type), max(instruction.align, 1))
            return [instruction._replace(subject=ArrayType(size, I8))]
        wanted = site.line.operands[-1:] if site.line and instruction.op == "getelementptr" else ()
        if wanted and wanted[0].has_number(index := instruction.operands[-1]):  # The same index, but computed.
            name = edit.unused_name(set(edit.local_names(self._function)), f"index.{instruction.name}.")
            computed = Instruction("add", index.type, (index, number(index.type, 0)), name, record=instruction.record)
            return [computed, instruction._replace(operands=(*instruction.operands[:-1], computed.result))]
        return []

    def _users_of_lost_values(self) -> list[int]:
        def is_lost(value: Value) -> bool:
            for _ in self._values:  # What takes a value's place may be replaced in turn.
                value = self._values.get(value.name, value) if isinstance(value, Local) else value
            return isinstance(value, Local) and value.name in self._lost

        pairs = enumerate(self._instructions) if self._lost else ()
        return [at for at, old in pairs if any(is_lost(x) for one in self._new.get(at, [old]) for x in one.operands)]

    def _take_out(self, position: int) -> None:
        instruction = self._instructions[position]
        self._new[position] = []
        if instruction.op in ("br", "switch"):  # The last block is the one that leaves a loop.
            order = [block.label for block in self._function.blocks]
            label = max(instruction.labels, key=order.index)
            self._new[position] = [Instruction("br", labels=(label,), record=instruction.record)]
        elif instruction.op in ("ret", "unreachable"):
            constants = tuple(declarations.some_constant(one.type) for one in instruction.operands)
            self._new[position] = [instruction._replace(operands=constants)]
        elif not instruction.name:
            return
        elif value := self._operand_for(instruction) or self._other_handle(position):
            self._values[instruction.name] = value
        elif holds_address(instruction.type) or (self._is_shader and isinstance(instruction.type, StructType)):
            self._lost.add(instruction.name)
        elif conversion := self._conversion_for(instruction):
            self._new[position] = conversion
        else:
            self._values[instruction.name] = self._earlier(position) or declarations.some_constant(instruction.type)

    def _operand_for(self, instruction: Instruction) -> Value | None:
        """Only a choice between addresses has an operand that is as good an address as its result."""
        is_choice = instruction.op in ("select", "phi")
        is_allowed = is_choice if holds_address(instruction.type) else not self._thorough
        if not is_allowed:
            return None
        operands = [one for one in instruction.operands if isinstance(one, Local) and one.type == instruction.type]
        if instruction.op == "phi":  # Only these are sure to dominate it.
            entry = replace(self._function, blocks=self._function.blocks[:1])
            operands = [one for one in operands if one.name in edit.local_names(entry)]
        return next((one for one in operands if one.name not in self._lost), None)

    def _other_handle(self, position: int) -> Value | None:
        """One of the same type from the entry block."""
        type_ = self._instructions[position].type
        if not isinstance(type_, HandleType) or self._thorough:
            return None
        before = self._function.blocks[0].instructions[:position]
        pairs = enumerate(before)
        return next((one.result for at, one in pairs if one.type == type_ and one.callee and at not in self._new), None)

    def _conversion_for(self, instruction: Instruction) -> list[Instruction]:
        """The bits of an operand at the result's width, so that what feeds it stays alive."""
        result = instruction.type
        sources = (one for one in instruction.operands if isinstance(one, Local) and _is_number(one.type))
        value = next((one for one in sources if length(one.type) == length(result)), None)
        if not (self._may_retype and value and _is_number(result)) or instruction.op in (*_RESIZING, "phi"):
            return []
        resize = "trunc" if width(result) < width(value.type) else "zext"
        steps = [("bitcast", shaped(result, integer(width(value.type))))]
        steps += [(resize, shaped(result, integer(width(result)))), ("bitcast", result)]
        taken, made = set(edit.local_names(self._function)), list[Instruction]()
        for op, type_ in steps:
            if type_ != value.type:
                name = instruction.name if type_ == result else edit.unused_name(taken, f"bits.{instruction.name}.")
                made.append(Instruction(op, type_, (value,), name, record=instruction.record))
                value = made[-1].result
        return made

    def _earlier(self, position: int) -> Value | None:
        """The nearest value of the same type in its block."""
        instruction = self._instructions[position]
        if self._thorough or instruction.op == "phi":
            return None
        start = _start_of_block(self._function.blocks, position)
        before = (self._instructions[at] for at in reversed(range(start, position)) if at not in self._new)
        return next((one.result for one in before if one.name and one.type == instruction.type), None)


def _start_of_block(blocks: Sequence[Block], position: int) -> int:
    start = 0
    for block in blocks:
        if position < start + len(block.instructions):
            break
        start += len(block.instructions)
    return start
