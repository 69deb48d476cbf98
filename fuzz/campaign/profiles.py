"""What the kernels of a run may use, given its tools and flags."""

from __future__ import annotations

from dataclasses import replace

from generators.recipe import Profile
from oracles.toolchain import Toolchain
from warpsmith.backends.targets import Codegen, target_named
from warpsmith.errors import UserError
from warpsmith.flags import Flags


def profile_for(tools: Toolchain, flags: Flags) -> Profile:
    """Kernels for these tools. The options that the flags leave out vary from kernel to kernel."""
    target = target_named(flags.target or "nvptx")
    names = (
        [flags.arch]
        if flags.arch
        else [name for name in target.architectures if tools.accepts(Codegen(name, flags.ptx))]
    )
    tools.resolve(Codegen(names[0] if names else target.default_arch, flags.ptx, passes=flags.passes or ""))
    architectures = {name: target.architectures.get(name.rstrip("af"), tools.ptx_versions[-1]) for name in names}
    pipelines = tuple(one for one in Profile().pipelines if tools.accepts(Codegen(names[0], passes=one)))
    return Profile(
        tools.release, target, architectures, tuple(tools.ptx_versions), flags.ptx, flags.level, flags.passes, pipelines
    )


def for_both(first: Profile, second: Profile) -> Profile:
    """Kernels that two compilers can take. Releases disagree on the alignment of integers over 128 bits."""
    both = replace(
        first,
        release=min(first.release, second.release),
        architectures={name: ptx for name, ptx in first.architectures.items() if name in second.architectures},
        ptx_versions=tuple(version for version in first.ptx_versions if version in second.ptx_versions),
        pipelines=tuple(pipeline for pipeline in first.pipelines if pipeline in second.pipelines),
        widest=first.widest if first.release == second.release else 128,
    )
    if not both.architectures or not both.ptx_versions:
        raise UserError("the compiler and the baseline have no architecture and PTX version in common")
    return both
