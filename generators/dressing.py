"""Changes to what stands around a whole kernel's code. None changes what it computes."""

from __future__ import annotations

import random
import re
from collections.abc import Callable
from dataclasses import replace

from generators.recipe import Profile
from generators.tuning import TUNING
from warpsmith.backends.targets import NVPTX
from warpsmith.bounds import without_bounds
from warpsmith.case import Case
from warpsmith.ir import edit
from warpsmith.ir.debug_info import with_debug_nodes
from warpsmith.ir.model import Function, Variable
from warpsmith.shapes import AXES, SINGLE, spell_shape

Change = Callable[[Case, Profile, random.Random], Case]
_LINKAGES = ((), ("internal",), ("private",), ("weak",), ("weak_odr",), ("linkonce",), ("hidden",), ("protected",))
_DEBUG_KINDS = ("FullDebug", "FullDebug", "LineTablesOnly", "DebugDirectivesOnly")
_INLINING = ("noinline", "alwaysinline")
_OF_ANY_FUNCTION = ("optsize", "minsize", "cold", "nounwind", '"no-jump-tables"="true"', "null_pointer_is_valid")
_LARGE_BOUNDS = (1024, 1025, 1 << 16, (1 << 16) + 1, (1 << 31) - 1)


def with_debug_info(case: Case, profile: Profile, source: random.Random) -> Case:
    return replace(case, module=with_debug_nodes(case.module, source.choice(_DEBUG_KINDS), source.random() < 0.3))


def relinked(case: Case, profile: Profile, source: random.Random) -> Case:
    """An exported symbol keeps its name, which the target may be unable to spell."""

    def changed(one: Variable) -> Variable:
        is_free = one.space != case.target.shared_space and "private" not in one.prefix  # As reflection's texts are.
        may_change = one.initializer and is_free and re.fullmatch(r"[a-z]+\d+", one.name)
        return replace(one, prefix=source.choice(_LINKAGES)) if may_change and source.random() < 0.5 else one

    return replace(case, module=replace(case.module, variables=tuple(map(changed, case.module.variables))))


def with_attributes(case: Case, profile: Profile, source: random.Random) -> Case:
    def attributed(function: Function) -> Function:
        own = TUNING[case.target].kernel_attributes if function.is_kernel else ()
        added = tuple(one for one in (*_OF_ANY_FUNCTION, *own) if function.blocks and source.random() < 0.2)
        kept = (one for one in function.attributes if one not in _INLINING or source.random() < 0.5)
        return replace(function, attributes=tuple(dict.fromkeys((*added, *kept))))

    return replace(case, module=edit.map_functions(case.module, attributed))


def _on_entry(case: Case, entry: Function) -> Case:
    return replace(case, module=edit.map_functions(case.module, lambda one: entry if one.name == entry.name else one))


def with_bounds(case: Case, profile: Profile, source: random.Random) -> Case:
    """Some that the launch keeps, as attributes or as the annotations that front ends for older releases write."""
    if case.launch.cluster_shape != SINGLE:
        return case
    entry, shape = without_bounds(case.entry), case.launch.block_shape
    if case.target is not NVPTX:
        least, most = source.choice((1, case.launch.block)), source.choice((case.launch.block, 256, 1024))
        bound = f'"amdgpu-flat-work-group-size"="{least},{max(most, case.launch.block)}"'
        return _on_entry(case, replace(entry, attributes=(bound, *entry.attributes)))
    name = source.choice(("reqntid", "maxntid", "maxntid"))
    if name == "maxntid" and source.random() < 0.6:
        large = source.choice(_LARGE_BOUNDS)
        shape = large, source.choice((shape[1], large, large)), shape[2]
    if source.random() < 0.7:
        return _on_entry(case, replace(entry, attributes=(f'"nvvm.{name}"="{spell_shape(shape)}"', *entry.attributes)))
    added = (f'!"{name}{axis}", i32 {size}' for axis, size in zip(AXES, shape, strict=True))
    return _on_entry(case, replace(entry, annotations=(*entry.annotations, *added)))


def reordered(case: Case, profile: Profile, source: random.Random) -> Case:
    """An assembler may need a symbol declared before its use."""
    functions, variables = case.module.functions, case.module.variables
    module = replace(case.module, functions=tuple(source.sample(functions, len(functions))))
    return replace(case, module=replace(module, variables=tuple(source.sample(variables, len(variables)))))


def with_flushing_by_reflection(case: Case, profile: Profile, source: random.Random) -> Case:
    """The flag that clang sets for libdevice to ask about. It changes only the answer to that."""
    if any(name.startswith("!") for name, _ in case.module.others):
        return case
    nodes = {"!llvm.module.flags": "!{!0}", "!0": f'!{{i32 4, !"nvvm-reflect-ftz", i32 {source.randrange(2)}}}'}
    others = tuple((name, f"{name} = {text}") for name, text in nodes.items())
    return replace(case, module=replace(case.module, others=case.module.others + others))
