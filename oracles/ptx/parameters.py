"""Tells which parameters of a hand-written kernel are pointers, which PTX need not declare."""

from __future__ import annotations

import operator
import re
from functools import reduce

from oracles.ptx.syntax import NAME, Function

_PASSES_ON = ("mov", "add", "selp", "cvta")


def pointer_parameters(entry: Function) -> set[str]:
    """Those declared `.ptr`, converted by `cvta`, or else the first that goes into an address or a call."""
    wide = [one.name for one in entry.parameters if one.size == 8 and not one.is_array and one.type != "f64"]
    # A set of these parameters is an integer with one bit for each, because every register has such a set.
    bits = {name: 1 << index for index, name in enumerate(wide)}
    sources: dict[str, int] = {}
    converted: list[int] = []
    addresses: list[int] = []

    def origins(*operands: str) -> int:
        return reduce(operator.or_, (sources.get(name, 0) for name in re.findall(NAME, " ".join(operands))), 0)

    for form, operands, _ in entry.instructions:
        if form.startswith("ld.param") and (name := operands[1].strip("[]").removesuffix("+0")) in bits:
            sources[operands[0]] = bits[name]
        elif form.startswith(("mad", "sub")):  # Only the addend or the minuend can be an address.
            sources[operands[0]] = origins(operands[-1] if form.startswith("mad") else operands[1])
        elif form.startswith("st.param"):
            addresses.append(origins(operands[1]))
        elif form.startswith(_PASSES_ON):
            sources[operands[0]] = origins(*operands[1:])
            if form.startswith("cvta"):
                converted.append(sources[operands[0]])
        else:
            addresses += [origins(operand) for operand in operands if operand.startswith("[")]
    declared = {one.name for one in entry.parameters if one.is_pointer}
    pointers = sum(bits.get(name, 0) for name in declared)
    for roots in sorted(filter(None, converted[::-1] + addresses), key=int.bit_count):
        if not roots & pointers:
            pointers |= roots & -roots  # The first of them.
    return declared | {name for name, bit in bits.items() if pointers & bit}
