"""What the kernels of a run may use, given its tools and flags."""

from __future__ import annotations

from dataclasses import replace

from generators.recipe import PIPELINES, Profile
from generators.tuning import TUNING
from oracles.toolchain import Toolchain
from warpsmith.backends.targets import DEFAULT_TARGET, Codegen, target_named
from warpsmith.errors import UserError
from warpsmith.flags import Flags
from warpsmith.ir.resources import FIRST_WITH_BUFFERS


def profile_for(tools: Toolchain, flags: Flags) -> Profile:
    """Kernels for these tools. The options that the flags leave out vary from kernel to kernel."""
    target = target_named(flags.target or DEFAULT_TARGET.name)
    given = flags.codegen(target)
    if target.is_shader and tools.release < FIRST_WITH_BUFFERS:
        raise UserError(f"shaders need the buffers of LLVM {FIRST_WITH_BUFFERS} or later, not {tools.compiler.name}")
    usable = [name for name in target.architectures if tools.accepts(Codegen(name, flags.ptx))]
    names = [flags.arch] if flags.arch else usable or [target.default_arch]
    tools.resolve(replace(given, arch=names[0]))
    versions = tuple(tools.versions(target))
    architectures = {name: target.architectures.get(name.rstrip("af"), versions[-1]) for name in names}
    pipelines = tuple(one for one in PIPELINES[target.name] if tools.accepts(Codegen(names[0], passes=one)))
    if not tools.has_backend(target) and not (pipelines if flags.passes is None else flags.passes):
        raise UserError(f"{tools.compiler.name} has no {target.title} backend, so there must be passes to test")
    more = () if flags.arch or flags.ptx else TUNING[target].other_architectures
    others = tuple(name for name in more if tools.accepts(Codegen(name)))
    options = flags.ptx, flags.level, flags.passes, pipelines
    return Profile(tools.release, target, architectures, versions, *options, isel=flags.isel, others=others)


def for_both(first: Profile, second: Profile) -> Profile:
    """Kernels that two compilers can take. Releases disagree on the alignment of integers over 128 bits."""
    both = replace(
        first,
        release=min(first.release, second.release),
        architectures={name: ptx for name, ptx in first.architectures.items() if name in second.architectures},
        ptx_versions=tuple(version for version in first.ptx_versions if version in second.ptx_versions),
        pipelines=tuple(pipeline for pipeline in first.pipelines if pipeline in second.pipelines),
        others=tuple(name for name in first.others if name in second.others),
        support=min(first.support, second.support, key=lambda one: one.release),
        widest=first.widest if first.release == second.release else 128,
    )
    if not both.architectures or not both.ptx_versions:
        raise UserError("the compiler and the baseline have no architecture and PTX version in common")
    return both
