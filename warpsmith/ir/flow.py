"""Control-flow facts about a function."""

from __future__ import annotations

from warpsmith.ir.model import Block, Function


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
