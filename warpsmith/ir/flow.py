"""Control-flow facts about a function."""

from __future__ import annotations

from warpsmith.ir.model import Block, Function, Instruction, Local


def reverse_postorder(function: Function) -> list[Block]:
    """The reachable blocks, each before its successors except across a loop's back edge."""
    blocks = {block.label: block for block in function.blocks}
    entry = function.blocks[0]
    order, seen = [], {entry.label}
    stack = [(entry, list(entry.successors))]
    while stack:
        block, remaining = stack[-1]
        if not remaining:
            order.append(block)
            stack.pop()
        elif (label := remaining.pop()) not in seen:
            seen.add(label)
            stack.append((blocks[label], list(blocks[label].successors)))
    return order[::-1]


def undominated_use(function: Function) -> Instruction | None:
    """The first instruction with an operand that is not defined on every path to it."""
    blocks = {block.label: block for block in function.blocks}
    at_start = {function.blocks[0].label: frozenset(one.name for one in function.parameters)}
    at_end: dict[str, frozenset[str]] = {}
    pending = list(at_start)
    while pending:
        block = blocks[pending.pop()]
        defined = at_end[block.label] = at_start[block.label] | {one.name for one in block.instructions}
        for label in block.successors:
            if label not in at_start or not at_start[label] <= defined:
                at_start[label] = at_start.get(label, defined) & defined
                pending.append(label)
    for label, names in at_start.items():
        known = set(names)
        for one in blocks[label].instructions:
            for at, operand in enumerate(one.operands):
                before = at_end.get(one.labels[at]) if one.op == "phi" else known
                if isinstance(operand, Local) and before is not None and operand.name not in before:
                    return one
            known.add(one.name)
    return None
