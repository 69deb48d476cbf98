"""Stack objects: static and variable-sized, anywhere in a function, indexed at run time, and escaping."""

from __future__ import annotations

from generators import functions, regions
from generators.builder import Builder, Handle
from generators.families.control import loop, only_if
from generators.family import KERNELS, LARGE_SHARE, Family
from generators.numbers import number
from warpsmith.ir.model import Value
from warpsmith.ir.types import I8, I16, I32, I64, VOID, ArrayType, mangled, pointer

FAMILY = Family("allocas", KERNELS, share=LARGE_SHARE)


def _used(b: Builder, handle: Handle) -> None:
    regions.access(b, regions.keep(b, regions.recast(b, handle) if b.dice.chance(0.15) else handle))


def _static(b: Builder, early: bool = True) -> Handle:
    element = b.palette.any(b.dice)
    return regions.local(b, element, regions.count_for(b, element), early)


def _variable_sized(b: Builder) -> Handle:
    """Its first elements are always there; the rest depend on the thread."""
    dice, element = b.dice, b.palette.any(b.dice)
    least, type_ = min(regions.count_for(b, element), 3), dice.choice((I32, I64, I8, I16))
    extra = b.fresh(type_, 4) if b.careful or not dice.chance(0.4) else b.bounded(b.variable(type_), 4)
    count = b.binary("add", extra, least)
    align = dice.choice((b.alignment(b.layout.align(element)), 16, 8, 64, 4, 1))
    address = b.alloca(element, align, count, early=False)
    handle = regions.private(b, address, element, least, align, b.target.local_space)
    if dice.chance(0.6):  # The last element, which overlaps a neighbour if too little was allocated.
        last, last_align = regions.place(b, handle, b.binary("sub", count, 1))
        b.store(b.operand(element), last, last_align)
        b.at_scope_end(lambda: b.observe(b.load(element, last, last_align)))
    return handle


@FAMILY.feature(4)
def static(b: Builder) -> None:
    _used(b, _static(b))


@FAMILY.feature(2)
def outside_entry(b: Builder) -> None:
    if b.dice.chance(0.5):
        with only_if(b, b.condition()):
            _used(b, _static(b, early=False))
            b.body(2)
    else:
        b.jump(label := b.new_label())
        b.start(label)
        _used(b, _static(b, early=False))


@FAMILY.feature(3)
def variable_sized(b: Builder) -> None:
    _used(b, _variable_sized(b))


@FAMILY.feature(2)
def saved_and_restored(b: Builder) -> None:
    space = b.target.alloca_space
    if not b.kernel.has(f"llvm.stacksave.p{space}"):
        static(b)
        return

    def step(counter: Value, carried: list[Value]) -> list[Value]:
        saved = b.call(f"llvm.stacksave.p{space}", pointer(space))
        with b.scope(uniform=True):
            _used(b, _variable_sized(b) if b.dice.chance(0.7) else _static(b, early=False))
            b.body(2)
            results = [b.variable(value.type) for value in carried]
            b.use(*results)
        b.call(f"llvm.stackrestore.p{space}", VOID, saved)
        return results

    initial = [b.anything()]
    b.offer((loop(b, initial, step) if b.dice.chance(0.7) else step(initial[0], initial))[0])


@FAMILY.feature(2)
def escaping(b: Builder) -> None:
    local = frozenset([b.target.local_space])
    handle = b.find_handle(lambda found: found.spaces == local) or regions.keep(b, _static(b))
    functions.call_with(b, lambda inner: regions.access(inner, functions.lend(inner, handle)))


@FAMILY.feature(1)
def lifetimes(b: Builder) -> None:
    """Objects whose lifetimes do not overlap, which may share a stack slot."""
    for _ in range(2):
        element = b.palette.any(b.dice)
        whole = ArrayType(regions.count_for(b, element), element)
        align, size = b.alignment(b.layout.align(element)), number(I64, b.layout.size(whole))
        address = b.alloca(whole, align)
        b.call(f"llvm.lifetime.start.{mangled(address.type)}", VOID, size, address)
        with b.scope(uniform=True):
            _used(b, regions.private(b, address, element, whole.count, align, b.target.local_space))
            b.body(1)
        b.call(f"llvm.lifetime.end.{mangled(address.type)}", VOID, size, address)


@FAMILY.feature(3)
def reused(b: Builder) -> None:
    handle = b.find_handle(lambda found: b.target.local_space in found.spaces)
    regions.access(b, handle or regions.keep(b, _static(b)))
