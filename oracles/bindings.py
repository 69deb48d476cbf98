"""The rule of DirectX and Vulkan that every access to a resource must lead back to one binding."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from warpsmith.ir.model import Function, Instruction, Local, Module, Symbol, Value
from warpsmith.ir.printer import print_instruction
from warpsmith.ir.references import parts_of
from warpsmith.ir.resources import binding_of, makes_handle
from warpsmith.ir.types import HandleType, is_address, scalars_in

_Node = tuple[str, str]  # A function and a value's name; or with no function, a variable's.
_ADDRESS_AT = {"load": 0, "store": 1, "atomicrmw": 0, "cmpxchg": 0}


class Merge(NamedTuple):
    """An instruction at which several bindings meet, on their way to an access."""

    instruction: Instruction
    bindings: frozenset[str]

    @property
    def is_phi_of_pointers(self) -> bool:
        return self.instruction.op == "phi" and not isinstance(self.instruction.type, HandleType)

    @property
    def words(self) -> str:
        kind = "handles" if isinstance(self.instruction.type, HandleType) else "pointers"
        return (
            f"a {self.instruction.op} of {kind}"
            if self.instruction.op in ("select", "phi")
            else f"a {self.instruction.op}"
        )

    def __str__(self) -> str:
        return f"{', '.join(sorted(self.bindings))} meet at `{print_instruction(self.instruction)}`"


class _Flow:
    """Where each handle or pointer may come from, whatever the order of instructions."""

    def __init__(self, module: Module) -> None:
        self.instructions: dict[_Node, Instruction] = {}
        self.sources: dict[_Node, list[_Node]] = defaultdict(list)
        self._functions = {function.name: function for function in module.functions if function.blocks}
        located = [
            (function, instruction) for function in self._functions.values() for instruction in function.instructions()
        ]
        for function, instruction in located:
            self.instructions[function.name, instruction.name] = instruction
            if instruction.op != "load":
                self._connect(function, instruction)
        self.by_value = {node: list(sources) for node, sources in self.sources.items()}
        stores = [
            (one, instruction)
            for one, instruction in located
            if instruction.op == "store" and _holds_address(instruction.operands[0])
        ]
        for function, load in located:
            if load.op == "load" and _holds_address(load.result):
                objects = self._objects(function, load.operands[0])
                for other, store in stores:
                    if objects & self._objects(other, store.operands[1]):
                        self.sources[function.name, load.name] += _nodes(other, store.operands[:1])

    def _connect(self, function: Function, instruction: Instruction) -> None:
        if callee := self._functions.get(instruction.callee):
            for parameter, argument in zip(callee.parameters, instruction.operands[1:], strict=False):
                self.sources[callee.name, parameter.name] += _nodes(function, (argument,))
            returned = (value for one in callee.instructions() if one.op == "ret" for value in one.operands)
            self.sources[function.name, instruction.name] += _nodes(callee, tuple(returned))
        elif instruction.name and _holds_address(instruction.result) and not makes_handle(instruction):
            operands = instruction.operands[1:] if instruction.op == "call" else instruction.operands
            self.sources[function.name, instruction.name] += _nodes(function, operands)

    def _objects(self, function: Function, pointer: Value) -> set[_Node]:
        reached = self.behind(_nodes(function, (pointer,)), through_memory=False)
        return {node for node in reached if not self.by_value.get(node)}

    def behind(self, nodes: list[_Node], through_memory: bool) -> list[_Node]:
        """The nodes and all that they come from, the nearest first."""
        found = list(dict.fromkeys(nodes))
        for node in found:  # The list grows as it is read.
            sources = (self.sources if through_memory else self.by_value).get(node, [])
            found += [source for source in dict.fromkeys(sources) if source not in found]
        return found

    def bindings(self, nodes: list[_Node], through_memory: bool) -> frozenset[str]:
        instructions = (self.instructions.get(node) for node in self.behind(nodes, through_memory))
        return frozenset(
            name
            for instruction in instructions
            if instruction and makes_handle(instruction)
            for name in _names(instruction)
        )


def _holds_address(value: Value) -> bool:
    return any(map(is_address, scalars_in(value.type)))


def _nodes(function: Function, values: tuple[Value, ...]) -> list[_Node]:
    parts = (part for value in values if _holds_address(value) for part in parts_of(value))
    return [
        (function.name if isinstance(one, Local) else "", one.name) for one in parts if isinstance(one, Local | Symbol)
    ]


def _names(instruction: Instruction) -> list[str]:
    binding = binding_of(instruction)
    return [str(binding)] if binding else ["a binding chosen at run time", "another"]


def _accessed(instruction: Instruction) -> tuple[Value, ...]:
    if instruction.op in _ADDRESS_AT:
        return (instruction.operands[_ADDRESS_AT[instruction.op]],)
    is_access = (
        instruction.callee.startswith("llvm.")
        and ".getpointer" not in instruction.callee
        and not makes_handle(instruction)
    )
    return instruction.operands[1:] if is_access else ()


def merges(module: Module, through_memory: bool) -> Iterator[Merge]:
    """For each access that may lead back to several bindings, the first place where they meet.

    Through memory and calls that is a guess on the safe side: any store to an object may reach any load from it.
    """
    flow = _Flow(module)
    for function in module.functions:
        for instruction in function.instructions():
            for value in _accessed(instruction):
                start = _nodes(function, (value,))
                if len(bindings := flow.bindings(start, through_memory)) > 1:
                    nodes = [node for node in flow.behind(start, through_memory) if node in flow.instructions]
                    mixed = [node for node in nodes if len(flow.bindings([node], through_memory)) > 1]
                    yield Merge(flow.instructions[mixed[-1]] if mixed else instruction, bindings)


def is_forbidden(module: Module) -> bool:
    return any(merges(module, through_memory=True))


def new_merges(before: Module, after: Module) -> Iterator[Merge]:
    """The places where the passes have brought a binding together with others that it was apart from."""
    excused = frozenset().union(*[merge.bindings for merge in merges(before, through_memory=True)])
    return (merge for merge in merges(after, through_memory=False) if not merge.bindings <= excused)


def new_merge(before: Module, after: Module) -> Merge | None:
    return next(new_merges(before, after), None)
