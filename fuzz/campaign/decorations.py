"""Changes to what stands around a kernel's operations: flags, orderings, metadata, linkage, attributes and options.

Each may make the kernel invalid or undefined. The compiler's verifier and the reference say so.
"""

from __future__ import annotations

import random
from collections.abc import Callable
from dataclasses import replace

from generators import dressing
from generators.builder import is_real
from generators.dressing import Change
from generators.families.floats import CHECKABLE_FLAGS
from generators.families.pressure import lowest_level
from generators.recipe import Profile
from generators.tuning import TUNING
from warpsmith.backends.targets import NVPTX, sm_number
from warpsmith.case import Case
from warpsmith.ir import edit
from warpsmith.ir.model import FLOAT_BINARY, Instruction
from warpsmith.ir.types import FloatType, IntType

_ORDERINGS = {
    "load": ("unordered", "monotonic", "acquire", "seq_cst"),
    "store": ("unordered", "monotonic", "release", "seq_cst"),
    "fence": ("acquire", "release", "acq_rel", "seq_cst"),
    "atomicrmw": ("monotonic", "acquire", "release", "acq_rel", "seq_cst"),
}
_HINTS = ("!nontemporal !{i32 1}", "!invariant.load !{}")
_FIRST_WITH_CLUSTERS = 90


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


def _fences(case: Case, profile: Profile, source: random.Random) -> Case:
    def fenced(one: Instruction) -> list[Instruction]:
        scopes = source.choices(_scopes(case), k=source.randint(1, 4)) if one.op == "ret" else []
        return [*(Instruction("fence", ordering=_ordering("fence", scope, source)) for scope in scopes), one]

    return replace(case, module=edit.map_functions(case.module, lambda one: edit.map_instructions(one, fenced)))


def _hints(case: Case, profile: Profile, source: random.Random) -> Case:
    hint = source.choice(_HINTS)
    return _at_some(
        case, source, lambda one: one._replace(metadata=(hint,)) if one.op == "load" and not one.metadata else one
    )


def _options(case: Case, profile: Profile, source: random.Random) -> Case:
    level = source.randrange(lowest_level(case), 4) if profile.level is None else profile.level
    passes = source.choice(("", *profile.pipelines)) if profile.passes is None else profile.passes
    return replace(case, codegen=replace(case.codegen, level=level, passes=passes))


_CHANGES: tuple[Change, ...] = (
    *(_fast_math, _orderings, _atomic_accesses, _fences, _hints, _options, _options),
    *(dressing.reordered, dressing.with_debug_info, dressing.relinked, dressing.with_attributes, dressing.with_bounds),
)


def decorated(case: Case, profile: Profile, source: random.Random) -> Case:
    for change in source.sample(_CHANGES, source.randint(1, 3)):
        case = change(case, profile, source)
    return case
