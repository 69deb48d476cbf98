"""Edits that keep a module valid: replacing instructions and values, and tidying up after that."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from warpsmith.ir.flow import reverse_postorder
from warpsmith.ir.model import TERMINATORS, Block, Function, Instruction, Local, Module, Value

_EFFECTFUL = (*TERMINATORS, "store", "atomicrmw", "cmpxchg", "fence", "va_arg", "verbatim")


def map_functions(module: Module, change: Callable[[Function], Function]) -> Module:
    return replace(
        module, functions=tuple(change(function) if function.blocks else function for function in module.functions)
    )


def map_instructions(function: Function, change: Callable[[Instruction], Iterable[Instruction]]) -> Function:
    """Each instruction becomes those that `change` gives for it."""
    blocks = (
        Block(block.label, tuple(new for instruction in block.instructions for new in change(instruction)))
        for block in function.blocks
    )
    return replace(function, blocks=tuple(blocks))


def substitute(function: Function, values: Mapping[str, Value]) -> Function:
    """Deletes the instructions of these names, and uses the given values in their place."""

    def resolved(value: Value) -> Value:
        for _ in range(len(values)):  # One replacement may be replaced in turn, but phis can form a cycle.
            if not isinstance(value, Local) or value.name not in values:
                break
            value = values[value.name]
        return value

    def change(instruction: Instruction) -> list[Instruction]:
        if instruction.name in values:
            return []
        return [instruction._replace(operands=tuple(map(resolved, instruction.operands)))]

    return map_instructions(function, change) if values else function


def used_names(function: Function) -> set[str]:
    return {
        operand.name
        for instruction in function.instructions()
        for operand in instruction.operands
        if isinstance(operand, Local)
    }


def has_effect(instruction: Instruction) -> bool:
    if instruction.op == "call":
        return not instruction.name or not instruction.callee.startswith("llvm.")
    return instruction.op in _EFFECTFUL


def without_dead_code(function: Function) -> Function:
    definitions = {instruction.name: instruction for instruction in function.instructions() if instruction.name}
    if any(instruction.op == "verbatim" for instruction in function.instructions()):  # What it uses is not known.
        return function
    pending, live = list(filter(has_effect, function.instructions())), set()
    while pending:
        for operand in pending.pop().operands:
            if isinstance(operand, Local) and operand.name not in live and operand.name in definitions:
                live.add(operand.name)
                pending.append(definitions[operand.name])
    return map_instructions(function, lambda one: [one] if has_effect(one) or one.name in live else [])


def with_consistent_phis(function: Function) -> Function:
    """Drops unreachable blocks, and the arms of phis for edges that are gone."""
    reachable = {block.label for block in reverse_postorder(function)}
    kept = [block for block in function.blocks if block.label in reachable]
    edges = Counter((block.label, successor) for block in kept for successor in block.successors)

    def repaired(instruction: Instruction, label: str) -> Instruction:
        if instruction.op != "phi":
            return instruction
        incoming = dict(zip(instruction.labels, instruction.operands, strict=True))
        sources = tuple(source for source in incoming for _ in range(edges[source, label]))
        return instruction._replace(labels=sources, operands=tuple(incoming[source] for source in sources))

    blocks = (Block(block.label, tuple(repaired(one, block.label) for one in block.instructions)) for block in kept)
    return replace(function, blocks=tuple(blocks))


def relabel(function: Function, labels: Mapping[str, str], only_phis: bool = False) -> Function:
    def change(instruction: Instruction) -> list[Instruction]:
        if not instruction.labels or (only_phis and instruction.op != "phi"):
            return [instruction]
        return [instruction._replace(labels=tuple(labels.get(label, label) for label in instruction.labels))]

    return map_instructions(function, change)


def merge_into_predecessor(function: Function, label: str) -> Function:
    """Joins a block to the only one that leads to it, if that leads nowhere else."""
    sources = [block for block in function.blocks if label in block.successors]
    if len(sources) != 1 or sources[0].successors != (label,) or sources[0].label == label:
        return function
    source, target = sources[0], next(block for block in function.blocks if block.label == label)
    joined = Block(source.label, source.instructions[:-1] + target.instructions)
    blocks = tuple(joined if block is source else block for block in function.blocks if block is not target)
    phis = {instruction.name: instruction.operands[0] for instruction in target.instructions if instruction.op == "phi"}
    return relabel(substitute(replace(function, blocks=blocks), phis), {label: source.label})


def rename(function: Function, names: Mapping[str, str]) -> Function:
    """Renames parameters, values and blocks."""

    def change(instruction: Instruction) -> list[Instruction]:
        operands = tuple(
            Local(one.type, names.get(one.name, one.name)) if isinstance(one, Local) else one
            for one in instruction.operands
        )
        return [instruction._replace(name=names.get(instruction.name, instruction.name), operands=operands)]

    function = relabel(map_instructions(function, change), names)
    return replace(
        function,
        parameters=tuple(replace(one, name=names.get(one.name, one.name)) for one in function.parameters),
        blocks=tuple(Block(names.get(block.label, block.label), block.instructions) for block in function.blocks),
    )


def local_names(function: Function) -> list[str]:
    names = [parameter.name for parameter in function.parameters] + [block.label for block in function.blocks]
    return names + [instruction.name for instruction in function.instructions() if instruction.name]


def unused_name(taken: set[str], stem: str) -> str:
    """A name that is not in `taken`, which it is then added to."""
    name = next(name for serial in itertools.count() if (name := f"{stem}{serial or ''}") not in taken)
    taken.add(name)
    return name


def inline(function: Function, call: Instruction, callee: Function) -> Function:
    """Puts the callee's body in place of a call. A byval argument is used where it is, with no copy."""
    taken = set(local_names(function))
    body = rename(callee, {name: unused_name(taken, name) for name in local_names(callee)})
    body = substitute(body, {one.name: value for one, value in zip(body.parameters, call.operands[1:], strict=False)})
    after = unused_name(taken, "after")
    returns = [(block.label, block.instructions[-1]) for block in body.blocks if block.instructions[-1].op == "ret"]
    body = map_instructions(body, lambda one: [Instruction("br", labels=(after,)) if one.op == "ret" else one])
    at, block = next((at, block) for at, block in enumerate(function.blocks) if call in block.instructions)
    split = block.instructions.index(call)
    result = Instruction("phi", call.type, tuple(one for _, ret in returns for one in ret.operands), call.name)
    result = result._replace(labels=tuple(label for label, _ in returns))
    function = relabel(function, {block.label: after}, only_phis=True)
    instructions = function.blocks[at].instructions
    head = Block(block.label, (*instructions[:split], Instruction("br", labels=(body.blocks[0].label,))))
    rest = instructions[split + 1 :]
    tail = Block(after, (result, *rest) if call.name else rest)
    function = replace(function, blocks=(*function.blocks[:at], head, *body.blocks, tail, *function.blocks[at + 1 :]))
    return merge_into_predecessor(merge_into_predecessor(function, after), body.blocks[0].label)
