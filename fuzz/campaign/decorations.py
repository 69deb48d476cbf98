"""Changes to what stands around a kernel's operations: flags, orderings, metadata, linkage, attributes and options.

Each may make the kernel invalid or undefined. The compiler's verifier and the reference say so.
"""

from __future__ import annotations

import random
import re
from collections.abc import Callable
from dataclasses import replace

from fuzz.campaign.assertions import with_assertion, with_assumption
from fuzz.triage.cases import with_function
from generators.builder import is_real
from generators.families.floats import CHECKABLE_FLAGS
from generators.recipe import Profile
from generators.tuning import TUNING
from oracles.reference.atomics import SCOPED
from warpsmith.backends.targets import NVPTX, sm_number
from warpsmith.bounds import without_bounds
from warpsmith.case import Case
from warpsmith.ir import edit
from warpsmith.ir.debug_info import with_line_numbers
from warpsmith.ir.model import FLOAT_BINARY, Function, Instruction, Symbol, Variable
from warpsmith.ir.types import DOUBLE, FLOAT, I32, I64, PTR, FloatType, IntType, Type, mangled
from warpsmith.shapes import AXES, SINGLE, spell_shape

Change = Callable[[Case, Profile, random.Random], Case]
_ORDERINGS = {
    "load": ("unordered", "monotonic", "acquire", "seq_cst"),
    "store": ("unordered", "monotonic", "release", "seq_cst"),
    "fence": ("acquire", "release", "acq_rel", "seq_cst"),
    "atomicrmw": ("monotonic", "acquire", "release", "acq_rel", "seq_cst"),
}
_HINTS = ("!nontemporal !{i32 1}", "!invariant.load !{}")
_LINKAGES = ((), ("internal",), ("private",), ("weak",), ("weak_odr",), ("linkonce",), ("hidden",), ("protected",))
_DEBUG_KINDS = ("FullDebug", "LineTablesOnly", "DebugDirectivesOnly")
_FIRST_WITH_CLUSTERS, _FIRST_WITH_BOUND_ATTRIBUTES = 90, 21  # A processor, and a release.
_ON_WORDS = ("add", "and", "or", "xor", "xchg", "cmpxchg")
_SCOPED_OPERATIONS: dict[Type, tuple[str, ...]] = {
    I32: (*_ON_WORDS, "uinc_wrap", "udec_wrap"),
    I64: _ON_WORDS,
    FLOAT: ("fadd",),
    DOUBLE: ("fadd",),
}
_INLINING = ("noinline", "alwaysinline")
_OF_ANY_FUNCTION = ("optsize", "minsize", "cold", "nounwind", '"no-jump-tables"="true"', "null_pointer_is_valid")


def _at_some(case: Case, source: random.Random, change: Callable[[Instruction], Instruction]) -> Case:
    """At a few of its instructions, or at all."""
    share = source.choice((0.1, 0.3, 1))

    def changed(one: Instruction) -> list[Instruction]:
        return [change(one) if source.random() < share else one]

    return replace(case, module=edit.map_functions(case.module, lambda one: edit.map_instructions(one, changed)))


def _fast_math(case: Case, profile: Profile, source: random.Random) -> Case:
    flags = tuple(flag for flag in (*CHECKABLE_FLAGS, "afn", "arcp", "reassoc") if source.random() < 0.4)

    def flagged(one: Instruction) -> Instruction:
        is_generic = one.callee.startswith("llvm.") and not one.callee.startswith(("llvm.nvvm.", "llvm.amdgcn."))
        return one._replace(flags=flags) if is_real(one.type) and (one.op in FLOAT_BINARY or is_generic) else one

    return _at_some(case, source, flagged)


def _has_clusters(case: Case) -> bool:
    return case.target is NVPTX and sm_number(case.codegen.arch) >= _FIRST_WITH_CLUSTERS


def _scopes(case: Case) -> list[str]:
    return [one for one in ("", *TUNING[case.target].scopes) if one != "cluster" or _has_clusters(case)]


def _ordering(op: str, scope: str, source: random.Random) -> str:
    return (f'syncscope("{scope}") ' if scope else "") + source.choice(_ORDERINGS[op])


def _orderings(case: Case, profile: Profile, source: random.Random) -> Case:
    scope = source.choice(_scopes(case))

    def reordered(one: Instruction) -> Instruction:
        if one.op == "cmpxchg":
            return one._replace(
                ordering=f"{_ordering('atomicrmw', scope, source)} {source.choice(_ORDERINGS['load'][1:])}"
            )
        return one._replace(ordering=_ordering(one.op, scope, source)) if one.ordering else one

    return _at_some(case, source, reordered)


def _atomic_accesses(case: Case, profile: Profile, source: random.Random) -> Case:
    scope = source.choice(_scopes(case))

    def made_atomic(one: Instruction) -> Instruction:
        if one.op not in ("load", "store") or one.ordering or source.random() < 0.7:
            return one
        type_ = one.type if one.op == "load" else one.operands[0].type
        if (
            not isinstance(type_, IntType | FloatType)
            or type_.bits not in (8, 16, 32, 64)
            or 8 * one.align < type_.bits
        ):
            return one
        flags = ("atomic", "volatile") if source.random() < 0.3 else ("atomic",)
        return one._replace(flags=flags, ordering=_ordering(one.op, scope, source))

    return _at_some(case, source, made_atomic)


def _scoped_atomics(case: Case, profile: Profile, source: random.Random) -> Case:
    """NVVM's intrinsics take the place of some, with any operation that fits the type."""

    def respelled(one: Instruction) -> Instruction:
        operations = _SCOPED_OPERATIONS.get(one.type)
        if one.op != "atomicrmw" or one.operands[0].type != PTR or not operations:
            return one
        op, scope = source.choice(operations), source.choice(("cta", "sys"))
        callee = Symbol(PTR, f"llvm.nvvm.atomic.{SCOPED[op]}.{scope}.{mangled(one.type)}.p0")
        return Instruction("call", one.type, (callee, *one.operands, *one.operands[1:] * (op == "cmpxchg")), one.name)

    return _at_some(case, source, respelled) if case.target is NVPTX else case


def _fences(case: Case, profile: Profile, source: random.Random) -> Case:
    def fenced(one: Instruction) -> list[Instruction]:
        scopes = source.choices(_scopes(case), k=source.randint(1, 4)) if one.op == "ret" else []
        return [*(Instruction("fence", ordering=_ordering("fence", scope, source)) for scope in scopes), one]

    return replace(case, module=edit.map_functions(case.module, lambda one: edit.map_instructions(one, fenced)))


def _debug_info(case: Case, profile: Profile, source: random.Random) -> Case:
    return replace(case, module=with_line_numbers(case.module, source.choice(_DEBUG_KINDS)))


def _hints(case: Case, profile: Profile, source: random.Random) -> Case:
    hint = source.choice(_HINTS)
    return _at_some(case, source, lambda one: one._replace(metadata=(hint,)) if one.op == "load" else one)


def _linkages(case: Case, profile: Profile, source: random.Random) -> Case:
    """An exported symbol keeps its name, which the target may be unable to spell."""

    def relinked(one: Variable) -> Variable:
        may_change = one.initializer and one.space != case.target.shared_space and re.fullmatch(r"[a-z]+\d+", one.name)
        return replace(one, prefix=source.choice(_LINKAGES)) if may_change and source.random() < 0.5 else one

    return replace(case, module=replace(case.module, variables=tuple(map(relinked, case.module.variables))))


def _attributes(case: Case, profile: Profile, source: random.Random) -> Case:
    def attributed(function: Function) -> Function:
        own = TUNING[case.target].kernel_attributes if function.is_kernel else ()
        added = tuple(one for one in (*_OF_ANY_FUNCTION, *own) if source.random() < 0.2)
        kept = (one for one in function.attributes if one not in _INLINING or source.random() < 0.5)
        by_value = TUNING[case.target].by_value_attributes if function.is_kernel else ()
        parameters = (
            replace(one, attributes=tuple(dict.fromkeys((*one.attributes, *by_value))))
            if one.byval and source.random() < 0.5
            else one
            for one in function.parameters
        )
        return replace(function, parameters=tuple(parameters), attributes=tuple(dict.fromkeys((*added, *kept))))

    return replace(case, module=edit.map_functions(case.module, attributed))


def _bounds(case: Case, profile: Profile, source: random.Random) -> Case:
    """Some that the launch keeps, as attributes or as the annotations that front ends for older releases write."""
    if case.target is not NVPTX or case.launch.cluster_shape != SINGLE:
        return case
    entry, stated = without_bounds(case.entry), {source.choice(("reqntid", "maxntid")): case.launch.block_shape}
    if _has_clusters(case) and source.random() < 0.5:
        stated["cluster_dim"] = SINGLE
    if profile.release >= _FIRST_WITH_BOUND_ATTRIBUTES and source.random() < 0.7:
        added = (f'"nvvm.{name}"="{spell_shape(shape)}"' for name, shape in stated.items())
        entry = replace(entry, attributes=(*entry.attributes, *added))
    else:
        stems = {"cluster_dim_" if name == "cluster_dim" else name: shape for name, shape in stated.items()}
        sizes = ((stem, *one) for stem, shape in stems.items() for one in zip(AXES, shape, strict=True))
        added = (f'!"{name}{axis}", i32 {size}' for name, axis, size in sizes)
        entry = replace(entry, annotations=(*entry.annotations, *added))
    return with_function(case, entry)


def _reordered(case: Case, profile: Profile, source: random.Random) -> Case:
    """An assembler may need a symbol declared before its use."""
    functions, variables = case.module.functions, case.module.variables
    module = replace(case.module, functions=tuple(source.sample(functions, len(functions))))
    return replace(case, module=replace(module, variables=tuple(source.sample(variables, len(variables)))))


def _asserted(case: Case, profile: Profile, source: random.Random) -> Case:
    return source.choice((with_assertion, with_assumption))(case, source)


def _flushing_by_reflection(case: Case, profile: Profile, source: random.Random) -> Case:
    """The flag that clang sets for libdevice to ask about."""
    if case.target is not NVPTX or case.module.others:
        return case
    nodes = {"!llvm.module.flags": "!{!0}", "!0": f'!{{i32 4, !"nvvm-reflect-ftz", i32 {source.randrange(2)}}}'}
    others = tuple((name, f"{name} = {text}") for name, text in nodes.items())
    return replace(case, module=replace(case.module, others=others))


def _options(case: Case, profile: Profile, source: random.Random) -> Case:
    level = source.randrange(4) if profile.level is None else profile.level
    passes = source.choice(("", *profile.pipelines)) if profile.passes is None else profile.passes
    return replace(case, codegen=replace(case.codegen, level=level, passes=passes))


_CHANGES: tuple[Change, ...] = (
    *(_fast_math, _orderings, _atomic_accesses, _fences, _hints, _asserted, _reordered),
    *(_debug_info, _linkages, _attributes, _bounds, _flushing_by_reflection, _options, _options),
)


def decorated(case: Case, profile: Profile, source: random.Random) -> Case:
    has_atomics = any(one.op == "atomicrmw" for one in case.module.instructions())
    for change in source.sample([*_CHANGES, *[_scoped_atomics] * 4 * has_atomics], source.randint(1, 3)):
        case = change(case, profile, source)
    return case
