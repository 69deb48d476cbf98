"""More live values than there are registers, so that some are spilled, and the attributes that set the budget."""

from __future__ import annotations

from collections.abc import Callable

from generators.builder import Builder
from generators.family import Family
from generators.numbers import number
from warpsmith.backends.targets import AMDGPU
from warpsmith.case import Case
from warpsmith.ir.model import Value, attribute
from warpsmith.ir.types import I32, I64, Type, VectorType, width

FAMILY = Family("pressure", (AMDGPU,), share=0.06)  # Its kernels are slow to compile.
_WAVES = "amdgpu-waves-per-eu"  # Not at -O0, whose allocator may rightly give up on a budget that is so small.


def _keep_alive(b: Builder, words: int, load: Callable[[Type], Value]) -> None:
    """Loads that many words before some code, and folds them into one value after it."""
    if b.kernel.has_pressure:
        b.offer(load(I32))
        return
    b.kernel.has_pressure, dice = True, b.dice
    type_ = VectorType(dice.choice((16, 8, 16, 4)), dice.choice((I32, I64, I32)))
    values = [load(type_) for _ in range(max(32 * words // width(type_) // type_.count, 2))]
    b.observe(b.variable(I32))  # The loads cannot sink past a store that may change their memory.
    b.body(3)
    total = values.pop(dice.below(len(values)))
    for value in values[:: dice.choice((1, -1))]:
        total = b.binary(dice.choice(("add", "xor", "sub")), total, value)
    if dice.chance(0.5):
        total = b.emit("extractelement", type_.element, total, b.index(type_.count))
    b.observe(total)


@FAMILY.feature(3)
def vector_registers(b: Builder) -> None:
    if b.dice.chance(0.6) and b.kernel.codegen.level:
        b.kernel.attributes[f'"{_WAVES}"'] = '"8,8"'
    _keep_alive(b, b.dice.choice((64, 96, 144)), b.fresh)


@FAMILY.feature(3)
def scalar_registers(b: Builder) -> None:
    def load(type_: Type) -> Value:
        value = b.common(type_)
        return b.binary("add", value, number(type_, b.dice.between(1, 100)))

    _keep_alive(b, b.dice.choice((64, 112)), load)


@FAMILY.feature(2)
def budget(b: Builder) -> None:
    """The size of a block and the waves on a SIMD decide the registers, and whether a barrier is needed at all."""
    if b.dice.chance(0.5) or not b.kernel.codegen.level:
        b.kernel.attributes['"amdgpu-flat-work-group-size"'] = f'"1,{b.dice.choice((b.kernel.launch.block, 64, 256))}"'
    else:
        b.kernel.attributes[f'"{_WAVES}"'] = f'"{b.dice.choice(("8,8", "4,8", "1,2"))}"'
    b.offer(b.anything())


def lowest_level(case: Case) -> int:
    """At which its kernel may be compiled."""
    return 1 if any(attribute(one.attributes, f'"{_WAVES}"') for one in case.module.functions) else 0
