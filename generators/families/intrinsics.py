"""Any intrinsic of LLVM's table that computes on numbers, if the reference models it and the processor has it."""

from __future__ import annotations

from functools import cache

from generators.builder import Builder
from generators.calling import call_with, is_modelled, parts_of
from generators.families import integers
from generators.family import Family
from generators.intrinsics import Call, Intrinsic, calls_of, intrinsics_of
from warpsmith.backends.targets import Target

FAMILY = Family("intrinsics", share=0.12)


@cache
def _by_kind(target: Target) -> list[list[Intrinsic]]:
    """By the first word of their names, so that an operation with many modes does not crowd out the others."""
    kinds: dict[str, list[Intrinsic]] = {}
    for one in intrinsics_of(target):
        if is_modelled(one) and one.operands and not one.triple:
            kinds.setdefault(one.name.split(".")[2], []).append(one)
    return list(kinds.values())


@FAMILY.feature(1)
def from_the_table(b: Builder) -> None:
    intrinsic = b.dice.choice(b.dice.choice(_by_kind(b.target)))
    call = Call(intrinsic, b.dice.choice(calls_of(intrinsic)).immediates)
    if not b.kernel.takes(call):
        integers.arithmetic(b)
        return
    for part in parts_of(b, call_with(b, call, lambda at, one: b.operand(one.type) if at else b.variable(one.type))):
        b.offer(part)
