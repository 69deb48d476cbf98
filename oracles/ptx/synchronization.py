"""What the strong accesses in a program order, by their own qualifiers and by the fences beside them (PTX ISA 8.8)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from oracles.orderings import Ordering
from oracles.ptx.accesses import AccessForm, access_form, fence_form
from oracles.ptx.syntax import Function, Instruction, Program

_Edges = dict[int, list[int]]


class StrongAccess(NamedTuple):
    instruction: Instruction
    form: AccessForm
    own: Ordering
    before: list[Ordering]  # The fences from which it is the next strong write, on some path.
    after: list[Ordering]  # Those that follow it before any other strong access.

    def keeps(self, wanted: Ordering) -> bool:
        """Whether it is at least as strong and as wide. No qualifier of an access is sequentially consistent."""
        before, after = ([one for one in side if one.scope >= wanted.scope] for side in (self.before, self.after))
        releases = self.own.releases or any(fence.releases for fence in before)
        # A reduction returns nothing, and forms no acquire pattern.
        acquires = self.form.opcode != "red" and (self.own.acquires or any(fence.acquires for fence in after))
        is_sequential = any(fence.is_sequential for fence in before)
        has = acquires, releases, is_sequential, self.own.scope
        return all(own >= needed for own, needed in zip(has, wanted, strict=True))


def fences(program: Program) -> list[Ordering]:
    return list(filter(None, map(fence_form, program.forms)))


def strong_accesses(program: Program) -> Iterator[StrongAccess]:
    for function in program.functions.values():
        forms = (access_form(instruction.form) for instruction in function.instructions)
        strong = {at: form for at, form in enumerate(forms) if form and form.ordering}
        if not strong:
            continue
        forward, backward = edges_of(function)
        for at, form in strong.items():
            assert form.ordering
            before = _fences_from(function, at, backward, partial(_is_another_write, function, strong, at))
            after = _fences_from(function, at, forward, strong.__contains__)
            yield StrongAccess(function.instructions[at], form, form.ordering, before, after)


def _is_another_write(function: Function, strong: dict[int, AccessForm], own: int, at: int) -> bool:
    """A loop's first read of its place does not count, although for 128 bits that is a `cas` like the loop's."""
    if at not in strong or strong[at].opcode == "ld":
        return False
    one, other = function.instructions[at], function.instructions[own]
    return strong[at].operation != "cas" or (one.form, one.operands[1]) != (other.form, other.operands[1])


def edges_of(function: Function) -> tuple[_Edges, _Edges]:
    """From each instruction to those that may come next, and back."""
    forward: _Edges = defaultdict(list)
    backward: _Edges = defaultdict(list)
    for at, (form, operands, guard) in enumerate(function.instructions):
        opcode = form.partition(".")[0]
        labels = (
            operands if opcode == "bra" else function.branch_targets.get(operands[-1], []) if opcode == "brx" else []
        )
        targets = [function.labels[label] for label in labels if label in function.labels]
        targets += [at + 1] if guard or opcode not in ("bra", "brx", "ret", "exit", "trap") else []
        for target in targets:
            if target < len(function.instructions):
                forward[at].append(target)
                backward[target].append(at)
    return forward, backward


def _fences_from(function: Function, start: int, edges: _Edges, ends_path: Callable[[int], bool]) -> list[Ordering]:
    found, seen, pending = [], {start}, list(edges[start])
    while pending:
        if (at := pending.pop()) in seen or ends_path(at):
            continue
        seen.add(at)
        pending += edges[at]
        if fence := fence_form(function.instructions[at].form):
            found.append(fence)
    return found
