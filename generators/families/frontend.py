"""What front ends put around the code and in it, beside what a program computes."""

from __future__ import annotations

import random
from dataclasses import replace

from generators import dressing, functions, regions
from generators.builder import Builder
from generators.families import calls, integers
from generators.families.control import diamond
from generators.family import KERNELS, Family
from generators.numbers import expression, number
from warpsmith.backends.targets import GENERIC, NVPTX
from warpsmith.ir.model import CallAttributes, Composite, Constant, Symbol, Value, Variable, Verbatim
from warpsmith.ir.resources import name_variable
from warpsmith.ir.types import DOUBLE, FLOAT, I1, I16, I32, I64, I128, PTR, VOID, ArrayType, StructType, Type, width

FAMILY = Family("frontend", KERNELS, share=0.25)
_MOVES: dict[str, tuple[Type, str]] = {"b": (I1, "pred"), "c": (I16, "b16"), "h": (I16, "b16"), "r": (I32, "b32")}
_MOVES |= {"l": (I64, "b64"), "N": (I64, "b64"), "f": (FLOAT, "b32"), "d": (DOUBLE, "b64"), "q": (I128, "b128")}
# The text, the constraints, the results and the operands. `n` takes a constant.
_STATEMENTS: list[tuple[str, str, tuple[Type, ...], tuple[Type, ...]]] = [
    ("sub.s32 $0, $1, $2;", "=r,r,r", (I32,), (I32, I32)),
    ("sub.s32 $0, $1, $2;", "=r,r,n", (I32,), (I32, I32)),
    ("mad.lo.s64 $0, $0, $2, $2;", "=l,0,l", (I64,), (I64, I64)),
    ("mov.b64 {$0, $1}, $2;", "=r,=r,l", (I32, I32), (I64,)),
    ("{ .reg .pred p; setp.lt.s16 p, $1, $2; selp.b32 $0, 7, 9, p; }", "=r,h,h", (I32,), (I16, I16)),
    ("mov.b32 $0, $2; xor.b32 $1, $2, $3;", "=&r,=r,r,r", (I32, I32), (I32, I32)),
]
# Assembly that only processors from that one on have.
_NEWER = ((800, "cp.async.commit_group;"), (900, "fence.proxy.async;"), (900, "griddepcontrol.launch_dependents;"))


def _dress(b: Builder, change: dressing.Change) -> None:
    b.kernel.dressings.setdefault(change, random.Random(b.dice.seed))
    integers.arithmetic(b)


@FAMILY.feature(2)
def debug_info(b: Builder) -> None:
    _dress(b, dressing.with_debug_info)


@FAMILY.feature(3)
def symbols(b: Builder) -> None:
    """Their linkage, attributes and order, and a variable that is named as a front end names it."""
    handle = regions.table(
        b, I32, 2, b.target.global_space, b.dice.choice(("k.seed", ".str", "__const.k.a", "_ZZ1kE1a"))
    )
    regions.access(b, handle)
    _dress(b, b.dice.choice((dressing.relinked, dressing.with_attributes, dressing.reordered)))


@FAMILY.feature(2)
def launch_bounds(b: Builder) -> None:
    """They say something about the thread's number, of which the passes make use."""
    b.offer(b.binary(b.dice.choice(("add", "xor", "mul")), b.thread_in_block(), b.operand(I32)))
    _dress(b, dressing.with_bounds)
    if b.kernel.profile.passes is None and b.kernel.profile.pipelines and b.dice.chance(0.5):
        b.kernel.codegen = replace(b.kernel.codegen, passes=b.dice.choice(b.kernel.profile.pipelines))


@FAMILY.feature(3)
def promise(b: Builder) -> None:
    """Of the range of a value that is loaded or returned, or of what a pointer is. Each holds."""
    dice, type_ = b.dice, b.dice.choice([one for one in b.palette.integers if one != I1])
    bits = width(type_)
    span = min(dice.choice((2, 3, 16, 200, 256, 1 << 15, 1 << 24, 1 << 31)), 1 << bits - 1)
    low = dice.choice((0, 0, 1, -(span // 2), -span, 1 << bits - 1)) % (1 << bits)
    bounds = [one - (one >> bits - 1 << bits) for one in (low, (low + span) % (1 << bits))]
    handle = regions.buffer(b, type_, 1)
    b.store(b.binary("add", b.fresh(type_, span), low), handle.address, b.layout.align(type_), flags=("volatile",))
    metadata = (
        f"!range !{{{type_} {bounds[0]}, {type_} {bounds[1]}}}",
        *dice.some(("!noundef !{}", "!nontemporal !{i32 1}"), 0.3),
    )
    if b.depth or dice.chance(0.5):
        b.offer(b.load(type_, handle.address, b.layout.align(type_), metadata=metadata))
        return
    inner = b.callee()
    facts = (
        "noundef",
        "nocapture",
        "readonly",
        f"align {b.layout.align(type_)}",
        f"dereferenceable({b.layout.store_size(type_)})",
        "nonnull",
    )
    address = inner.imported(lambda caller: handle.address, dice.some(facts, 0.5))
    function = functions.finish(inner, inner.load(type_, address, b.layout.align(type_)))
    attributes = functions.attributes_for(function)
    attributes = attributes._replace(result=(*attributes.result, f"range({type_} {bounds[0]}, {bounds[1]})"))
    b.offer(b.call(function.name, type_, *inner.arguments, attributes=attributes))


def _assembly(
    b: Builder, text: str, constraints: str, result: Type, *operands: Value, is_volatile: bool = False
) -> Value:
    callee = Verbatim(PTR, f'asm {"sideeffect " if is_volatile else ""}"{text}", "{constraints}"')
    return b.emit("call", result, callee, *operands, attributes=CallAttributes(function=("nounwind",)))


@FAMILY.feature(3)
def inline_assembly(b: Builder) -> None:
    """With no text, it hides a value from the compiler on any target."""
    dice, is_volatile = b.dice, b.dice.chance(0.5)
    if b.target is not NVPTX or dice.chance(0.15):
        type_: Type = dice.choice((I32, I64))
        letter = "v" if b.target is not NVPTX else "r" if type_ == I32 else "l"
        b.offer(_assembly(b, "", f"={letter},0", type_, b.variable(type_), is_volatile=is_volatile))
    elif dice.chance(0.5):
        letter = dice.choice([one for one in _MOVES if one not in "bq" or b.kernel.has(f"constraint-{one}")])
        type_, name = _MOVES["r" if letter == "q" and (b.kernel.ptx < (8, 3) or b.kernel.sm < 70) else letter]
        letter = "r" if type_ == I32 else letter
        b.offer(
            _assembly(
                b, f"mov.{name} $0, $1;", f"={letter},{letter}", type_, b.variable(type_), is_volatile=is_volatile
            )
        )
    elif dice.chance(0.25):
        handle = regions.buffer(b, I32, 1)
        address = b.to_space(handle.address, GENERIC)
        _assembly(b, "st.u32 [$0], $1;", "l,r,~{memory}", VOID, address, b.operand(I32), is_volatile=True)
        b.offer(b.load(I32, handle.address, 4))
    else:
        text, constraints, results, types = dice.choice(_STATEMENTS)
        pairs = zip(types, constraints.split(",")[len(results) :], strict=True)
        operands = [b.constant(type_) if code == "n" else b.operand(type_) for type_, code in pairs]
        result = StructType(results) if results[1:] else results[0]
        b.offer(_assembly(b, text, constraints, result, *operands, is_volatile=is_volatile))


@FAMILY.feature(2, targets=(NVPTX,))
def reflection(b: Builder) -> None:
    """As libraries choose their code. The arm that is ruled out may have what this processor lacks."""
    dice, kernel, value = b.dice, b.kernel, b.anything()
    name = dice.choice(("__CUDA_ARCH", "__CUDA_ARCH", "__CUDA_FTZ", "__CUDA_PREC_SQRT"))
    text = replace(
        name_variable(name), name=kernel.name("g"), space=dice.choice((b.target.constant_space, b.target.global_space))
    )
    kernel.variables.append(text)
    callee = dice.choice(("__nvvm_reflect", "llvm.nvvm.reflect"))
    if callee == "__nvvm_reflect":
        kernel.declare(callee, I32, PTR)
    answer = b.call(callee, I32, expression("addrspacecast", PTR, text.address))
    least, newer = dice.choice(_NEWER) if name == "__CUDA_ARCH" else (1, "")
    if name == "__CUDA_FTZ":
        kernel.dressings.setdefault(dressing.with_flushing_by_reflection, random.Random(dice.seed))

    def for_newer() -> Value:
        if newer and 10 * kernel.sm < least:
            _assembly(b, newer, "", VOID, is_volatile=True)
        return b.operand(value.type)

    holds = b.compare(dice.choice(("sge", "uge")), answer, least)
    b.offer(
        diamond(b, holds, for_newer, lambda: value)
        if dice.chance(0.7)
        else b.select(holds, b.operand(value.type), value)
    )


@FAMILY.feature(1)
def alias(b: Builder) -> None:
    if not b.kernel.has("aliases"):
        calls.direct(b)
        return
    inner = b.callee()
    result = inner.binary("xor", inner.imported(lambda caller: caller.variable(I32)), inner.constant(I32))
    function = functions.finish(inner, result, b.kernel.name("f"), linkages=((), ("internal",)))
    name, linkage = b.kernel.name("f"), b.dice.choice(("", "internal "))
    b.kernel.others.append((f"@{name}", f"@{name} = {linkage}alias i32(i32), ptr @{function.name}"))
    b.offer(functions.invoke(b, function, inner.arguments, Symbol(PTR, name)))


@FAMILY.feature(1)
def listed_symbols(b: Builder) -> None:
    """Constructors, destructors, and what is only marked as used. Nothing runs them, and they do nothing."""
    kernel, list_ = b.kernel, b.dice.choice(("global_ctors", "global_dtors", "used", "compiler.used"))
    is_new = all(one.name != f"llvm.{list_}" for one in kernel.variables)
    if is_new and (list_.endswith("used") or kernel.has("constructors")):
        entry: Value = Symbol(PTR, functions.finish(b.callee(), None, kernel.name("f"), linkages=(("internal",),)).name)
        if list_.startswith("global"):
            entry = Composite(
                StructType([I32, PTR, PTR]), (number(I32, b.dice.choice((65535, 101))), entry, Constant(PTR, 0))
            )
        type_, suffix = ArrayType(1, entry.type), ('section "llvm.metadata"',) if list_.endswith("used") else ()
        kernel.variables.append(
            Variable(f"llvm.{list_}", type_, Composite(type_, (entry,)), prefix=("appending",), suffix=suffix)
        )
    integers.arithmetic(b)
