"""What the generator does differently on each target, beyond the features that the target has."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from warpsmith.backends.targets import AMDGPU, DXIL, NVPTX, SPIRV, Target

DEFAULT_PIPELINES = ("default<O1>", "default<O2>", "default<O3>")
# Parts of the default pipelines that move and merge accesses. Alone, they get code that is not simplified yet.
_MERGING = (
    "simplifycfg<sink-common-insts;hoist-common-insts>",
    "sroa,instcombine<no-verify-fixpoint>",
    "sroa,gvn,jump-threading",
)
_INFERRING = ("infer-address-spaces", "sroa,infer-address-spaces")


@dataclass(frozen=True)
class Tuning:
    """A share is the fraction of the target's kernels that have something."""

    pipelines: tuple[str, ...]
    pipeline_share: float  # Those that go through a pipeline before the backend.
    lowering_share: float = 1.0  # Those whose lowered IR the pass oracle reads.
    older_ptx_share: float = 0.0
    global_isel_share: float = 0.0
    has_generic_variables: bool = True
    space_tests: tuple[str, ...] = ()  # Intrinsics that say whether a generic pointer is in some space.
    device_scope: str = ""  # The syncscope of all the threads on a device.
    has_register_classes: bool = False  # Bindings that can be written are numbered apart from the others.
    scopes: tuple[str, ...] = ()  # Every syncscope of its own.
    kernel_attributes: tuple[str, ...] = ()  # None of them changes what a kernel computes.
    # Beside the target's own architectures. Intrinsics are tried on them in this order, after its default.
    other_architectures: tuple[str, ...] = ()
    odd_widths: tuple[int, ...] = (24, 7, 48, 96)  # Of the integers that are enumerated beside the usual ones.
    tree_weight: int = 3  # Of the enumeration's trees, against about 35 for its other sections.
    needed_passes: str = ""  # The least that the backend needs before it.
    triples: tuple[str, ...] = ()  # Those that kernels vary between. The empty one is the target's own.


TUNING: Mapping[Target, Tuning] = {
    NVPTX: Tuning(
        DEFAULT_PIPELINES,
        pipeline_share=0.1,
        lowering_share=1 / 16,  # An executor runs the PTX, and so checks the lowering of the others.
        older_ptx_share=0.15,
        other_architectures=("sm_100a", "sm_120a", "sm_60", "sm_90a", "sm_103a", "sm_70", "sm_52"),
        space_tests=tuple(f"llvm.nvvm.isspacep.{space}" for space in ("global", "shared", "local")),
        device_scope="device",
        scopes=("block", "cluster", "device"),
        kernel_attributes=('"nvvm.maxnreg"="128"', '"nvvm.minctasm"="1"'),
    ),
    AMDGPU: Tuning(
        (*DEFAULT_PIPELINES, *_INFERRING, "amdgpu-promote-alloca-to-vector"),
        pipeline_share=0.25,
        lowering_share=1 / 4,
        global_isel_share=0.25,
        tree_weight=24,  # It selects whole trees as one instruction.
        other_architectures=("gfx1250", "gfx1030", "gfx908", "gfx900", "gfx803"),
        has_generic_variables=False,
        space_tests=("llvm.amdgcn.is.shared", "llvm.amdgcn.is.private"),
        device_scope="agent",
        scopes=("singlethread", "wavefront", "workgroup", "agent", "one-as", "workgroup-one-as", "agent-one-as"),
    ),
    SPIRV: Tuning((*DEFAULT_PIPELINES, *_MERGING), pipeline_share=0.35, odd_widths=(8, 12, 1, 24, 48)),
    DXIL: Tuning(
        # DXIL has no calls, so clang inlines them at every level.
        (*DEFAULT_PIPELINES, "default<O0>", *(f"always-inline,function({passes})" for passes in _MERGING)),
        pipeline_share=1.0,
        odd_widths=(),
        needed_passes="default<O0>",
        has_register_classes=True,
        # 6.3 brings accesses of 64 bits, and 6.6 another way to make handles.
        triples=("", *(f"dxilv1.{minor}-unknown-shadermodel6.{minor}-compute" for minor in (3, 6, 8))),
    ),
}
