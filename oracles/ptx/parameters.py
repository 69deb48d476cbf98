"""Tells which parameters of a hand-written kernel are pointers, which PTX need not declare."""

from __future__ import annotations

import re

from oracles.ptx.syntax import NAME, Function

_PASSES_ON = ("mov", "add", "selp", "cvta")


def pointer_parameters(entry: Function) -> set[str]:
    """Those declared `.ptr`, converted by `cvta`, or else the first that goes into an address or a call."""
    wide = [one.name for one in entry.parameters if one.size == 8 and not one.is_array and one.type != "f64"]
    sources: dict[str, set[str]] = {}
    pointers = {one.name for one in entry.parameters if one.is_pointer}
    addresses: list[set[str]] = []

    def origins(*operands: str) -> set[str]:
        return {root for name in re.findall(NAME, " ".join(operands)) for root in sources.get(name, ())}

    for instruction in entry.instructions:
        form, operands = instruction.form, instruction.operands
        if form.startswith("ld.param") and operands[1].strip("[]").removesuffix("+0") in wide:
            sources[operands[0]] = {operands[1].strip("[]").removesuffix("+0")}
        elif form.startswith(("mad", "sub")):  # Only the addend or the minuend can be an address.
            sources[operands[0]] = origins(operands[-1] if form.startswith("mad") else operands[1])
        elif form.startswith("st.param"):
            addresses.append(origins(operands[1]))
        elif form.startswith(_PASSES_ON):
            sources[operands[0]] = origins(*operands[1:])
            if form.startswith("cvta"):
                addresses.insert(0, sources[operands[0]])
        else:
            addresses += [origins(operand) for operand in operands if operand.startswith("[")]
    for roots in sorted(filter(None, addresses), key=len):
        if not roots & pointers:
            pointers.add(min(roots, key=wide.index))
    return pointers
