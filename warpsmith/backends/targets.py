"""All that is particular to a target, and the code generation options that go with it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from warpsmith.errors import UserError
from warpsmith.ir.layout import Layout, layout_for
from warpsmith.ir.types import PTR, PointerType, pointer

GENERIC = 0
PtxVersion = tuple[int, int]
NO_PTX = (0, 0)


def _as_of(by_release: Mapping[int, str], release: int) -> str:
    return by_release[max(first for first in by_release if first <= release)]


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    title: str  # As LLVM's issues are tagged.
    triple: str
    triple_pattern: str
    datalayouts: Mapping[int, str]  # By the first release that has each.
    output: str  # What the backend emits, in words.
    suffix: str  # And the name of a file with it, as text.
    default_arch: str
    architectures: Mapping[str, PtxVersion]  # Those that campaigns vary, with the oldest PTX for each.
    cpu_prefix: str | tuple[str, ...] = ""  # Of the names that -mcpu takes. With none, the triple says it all.
    convention: str = ""
    shader_prefix: str = ""  # Of a shader's intrinsics. A shader has bindings where a kernel has parameters.
    symbol_pattern: str = ".*"  # The names that can be exported, and those of intrinsics.
    backend_options: tuple[str, ...] = ()
    is_binary: bool = False  # The output is an object file.
    # By release: up to this pass of the backend, the IR still describes one thread.
    lowered_before: Mapping[int, str] = field(default_factory=dict)
    # The spaces are also the kinds of memory that the reference tells apart, where no pointer type has them.
    global_space: int = 1
    shared_space: int = 3
    constant_space: int = 4
    local_space: int = 5
    buffer_pointer: PointerType = PTR  # How a front end points into a buffer.
    alloca_space: int = GENERIC
    private_space: int | None = None  # Of variables that each thread has a copy of.
    argument_spaces: tuple[int, ...] = (GENERIC, 1)  # Those that a kernel's pointer can point into.
    nulls: Mapping[int, int] = field(default_factory=dict)  # What a cast makes of null, where that is fixed.
    one_memory: tuple[int, ...] = ()  # Spaces that are views of the same memory.
    is_exact: bool = True  # Vulkan leaves rounding, special floats and the remainder of negative numbers open.
    thread_id: str = ""
    launch_thread_id: str = ""  # Where one intrinsic counts through all blocks.
    block_id: str = ""
    block_size: str = ""
    barrier: str = ""
    own_flags: tuple[str, ...] = ()  # Those of code generation that other targets refuse.
    can_wrap: bool = True  # A function from a file gets a kernel that calls it.
    parameter_space: int | None = None  # Where the backend's passes put byval arguments.
    has_tools: bool = True  # The validators and executors of its name take its output.
    barrier_scope: str = ""  # Of the fences that a barrier needs around it to order memory.
    llc_arch: str = ""  # What llc compiles for with no -mcpu.
    generic_space: int = GENERIC  # Into which a pointer of any other space may be cast.
    first_of_selection: str = ""  # From this pass on, the IR has the selector's own intrinsics, which nothing models.
    cluster_space: int | None = None  # The shared memory of all the blocks of a cluster.
    backend: str = ""  # Its folder in llvm/lib/Target.

    def layout(self, release: int) -> Layout:
        return layout_for(_as_of(self.datalayouts, release))

    def stop_option(self, release: int) -> str:
        return f"-stop-before={_as_of(self.lowered_before, release)}"

    @property
    def spaces(self) -> set[int]:
        named = {
            GENERIC,
            self.generic_space,
            self.global_space,
            self.shared_space,
            self.constant_space,
            self.local_space,
        }
        return named | {self.private_space or GENERIC, self.cluster_space or GENERIC}

    @property
    def is_shader(self) -> bool:
        return bool(self.shader_prefix)

    def __reduce__(self) -> tuple[object, tuple[str]]:
        """There is one object for each target, in every process."""
        return target_of, (self.triple,)


NVPTX = Target(
    name="nvptx",
    backend="NVPTX",
    title="NVPTX",
    triple="nvptx64-nvidia-cuda",
    triple_pattern=r"nvptx64(-.*)?",
    datalayouts={
        0: "e-i64:64-i128:128-v16:16-v32:32-n16:32:64",
        21: "e-p6:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64",
        22: "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
    },
    output="PTX",
    suffix="ptx",
    default_arch="sm_80",
    architectures={
        "sm_75": (6, 3),
        "sm_80": (7, 0),
        "sm_86": (7, 1),
        "sm_89": (7, 8),
        "sm_90": (7, 8),
        "sm_100": (8, 6),
    },
    cpu_prefix="sm_",
    convention="ptx_kernel",
    llc_arch="sm_30",
    own_flags=("ptx",),
    symbol_pattern=r"[a-zA-Z][\w$]*|[_$][\w$]+|llvm\..*",
    lowered_before={0: "safe-stack"},
    parameter_space=101,
    cluster_space=7,
    thread_id="llvm.nvvm.read.ptx.sreg.tid.x",
    block_id="llvm.nvvm.read.ptx.sreg.ctaid.x",
    block_size="llvm.nvvm.read.ptx.sreg.ntid.x",
    barrier="llvm.nvvm.barrier0",  # Every release reads this name; newer ones upgrade it.
)

_VECTORS = "i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
_AMD_POINTERS = "p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32"
_AMD_REST = f"{_VECTORS}-v2048:2048-n32:64-S32-A5-G1-ni:7"
AMDGPU = Target(
    name="amdgpu",
    backend="AMDGPU",
    title="AMDGPU",
    triple="amdgcn-amd-amdhsa",
    triple_pattern=r"(amdgcn|amdgpu(\d+(\.\w+)?)?)(-.*)?",
    datalayouts={
        0: f"e-{_AMD_POINTERS}-{_AMD_REST}",
        17: f"e-{_AMD_POINTERS}-p7:160:256:256:32-p8:128:128-{_AMD_REST}:8",
        18: f"e-{_AMD_POINTERS}-p7:160:256:256:32-p8:128:128-p9:192:256:256:32-{_AMD_REST}:8:9",
        21: f"e-{_AMD_POINTERS}-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-{_AMD_REST}:8:9",
        22: f"e-m:e-{_AMD_POINTERS}-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-{_AMD_REST}:8:9",
    },
    output="assembly",
    suffix="s",
    default_arch="gfx90a",
    architectures=dict.fromkeys(("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1200"), NO_PTX),
    cpu_prefix="gfx",
    convention="amdgpu_kernel",
    llc_arch="gfx600",
    own_flags=("isel",),
    backend_options=("-verify-machineinstrs",),
    lowered_before={0: "si-annotate-control-flow"},
    first_of_selection="si-annotate-control-flow",
    buffer_pointer=pointer(1),
    alloca_space=5,
    argument_spaces=(GENERIC, 1, 3, 4, 5),
    nulls={GENERIC: 0, 1: 0, 4: 0, 3: 0xFFFFFFFF, 5: 0xFFFFFFFF},
    one_memory=(1, 4),
    thread_id="llvm.amdgcn.workitem.id.x",
    block_id="llvm.amdgcn.workgroup.id.x",
    barrier="llvm.amdgcn.s.barrier",
    barrier_scope="workgroup",
)

SPIRV = Target(
    name="spirv",
    backend="SPIRV",
    title="SPIR-V",
    triple="spirv-unknown-vulkan1.3-compute",
    triple_pattern=r"spirv(\d\.\d)?(-.*)?",
    datalayouts={
        0: f"e-{_VECTORS}-n8:16:32:64-G1",
        21: f"e-{_VECTORS}-n8:16:32:64-G10",
        23: "e-ve-i64:64-n8:16:32:64-G10",
    },
    output="SPIR-V",
    suffix="spvasm",
    default_arch="vulkan",
    architectures={"vulkan": NO_PTX},
    shader_prefix="llvm.spv",
    can_wrap=False,
    is_binary=True,
    lowered_before={0: "emit-intrinsics", 23: "spirv-emit-intrinsics"},
    global_space=11,
    constant_space=12,
    buffer_pointer=pointer(11),
    private_space=10,
    is_exact=False,
    thread_id="llvm.spv.thread.id.in.group.i32",
    launch_thread_id="llvm.spv.thread.id.i32",
    block_id="llvm.spv.group.id.i32",
    barrier="llvm.spv.group.memory.barrier.with.group.sync",
)

_DXIL_LAYOUT = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64"
DXIL = Target(
    name="dxil",
    backend="DirectX",
    title="DirectX",
    triple="dxilv1.2-unknown-shadermodel6.2-compute",
    triple_pattern=r"dxil(v\d\.\d+)?(-.*)?",
    datalayouts={
        0: _DXIL_LAYOUT,
        22: f"{_DXIL_LAYOUT}-v48:16:16-v96:32:32-v192:64:64",
        23: _DXIL_LAYOUT.replace("-p:", "-ve-p:"),
    },
    output="DXIL",
    suffix="dxil",
    default_arch="directx",
    architectures={"directx": NO_PTX},
    shader_prefix="llvm.dx",
    can_wrap=False,
    private_space=GENERIC,
    constant_space=2,
    thread_id="llvm.dx.thread.id.in.group",
    launch_thread_id="llvm.dx.thread.id",
    block_id="llvm.dx.group.id",
    barrier="llvm.dx.group.memory.barrier.with.group.sync",
)

# Only files have OpenCL kernels. Nothing runs their SPIR-V.
OPENCL = Target(
    name="opencl",
    title="SPIR-V",
    triple="spirv64-unknown-unknown",
    triple_pattern=r"spirv64(v\d\.\d)?(-.*)?",
    datalayouts={0: f"e-{_VECTORS}-n8:16:32:64-G1"},
    output="SPIR-V",
    suffix="spvasm",
    default_arch="opencl",
    architectures={"opencl": NO_PTX},
    convention="spir_kernel",
    lowered_before=SPIRV.lowered_before,
    constant_space=2,
    generic_space=4,
    private_space=7,  # Of the built-in variables.
    buffer_pointer=pointer(1),
    argument_spaces=(GENERIC, 1, 2, 3, 4),
    can_wrap=False,
    is_binary=True,
)
_OPENCL_32 = replace(
    OPENCL,
    triple="spirv32-unknown-unknown",
    triple_pattern=r"spirv32(v\d\.\d)?(-.*)?",
    datalayouts={0: f"e-p:32:32-{_VECTORS}-n8:16:32:64-G1"},
)
_OPENCL_AMD = replace(
    OPENCL,
    triple="spirv64-amd-amdhsa",
    triple_pattern=r"spirv64(v\d\.\d)?-amd-amdhsa(-.*)?",
    datalayouts={0: f"e-{_VECTORS}-n32:64-S32-G1-P4-A0"},
)
_OPENCL_INTEL = replace(
    OPENCL,
    triple="spirv64-intel-unknown",
    triple_pattern=r"spirv64(v\d\.\d)?-intel(-.*)?",
    datalayouts={**OPENCL.datalayouts, 22: f"e-{_VECTORS}-n8:16:32:64-G1-P9-A0"},
)

# Only files have these too. CUDA has dropped 32-bit addresses, so no ptxas and no GPU takes such PTX.
_NVPTX_32 = replace(
    NVPTX,
    triple="nvptx-nvidia-cuda",
    triple_pattern=r"nvptx(-.*)?",
    datalayouts={
        0: "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64",
        21: "e-p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64",
        22: "e-p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
    },
    has_tools=False,
)
_R600_LAYOUT = f"p:32:32-{_VECTORS}-v2048:2048-n32:64-S32-A5-G1"
_R600 = replace(
    AMDGPU,
    triple="r600-unknown-unknown",
    triple_pattern=r"r600(-.*)?",
    datalayouts={0: f"e-{_R600_LAYOUT}", 22: f"e-m:e-{_R600_LAYOUT}"},
    default_arch="redwood",
    architectures={"redwood": NO_PTX},
    cpu_prefix=(
        "r6",
        "rs",
        "rv",
        "barts",
        "caicos",
        "cayman",
        "cedar",
        "cypress",
        "juniper",
        "redwood",
        "sumo",
        "turks",
    ),
    llc_arch="r600",
    own_flags=(),
    backend_options=(),
    lowered_before={},
    can_wrap=False,
    has_tools=False,
)
TARGETS = {target.name: target for target in (NVPTX, AMDGPU, SPIRV, DXIL)}
DEFAULT_TARGET = NVPTX
_ALL = (*TARGETS.values(), OPENCL, _OPENCL_32, _NVPTX_32, _R600)
_OF_A_VENDOR = (_OPENCL_AMD, _OPENCL_INTEL)


def target_named(name: str) -> Target:
    if name not in TARGETS:
        raise UserError(f"the target '{name}' is not supported; the targets are: {', '.join(TARGETS)}")
    return TARGETS[name]


def target_of(triple: str) -> Target:
    for target in (*_OF_A_VENDOR, *_ALL):
        if re.fullmatch(target.triple_pattern, triple):
            return target
    supported = ", ".join(target.triple for target in _ALL)
    raise UserError(f"the triple '{triple}' is not supported; the supported triples are: {supported}")


def sm_number(arch: str) -> int:
    """80 for `sm_80`, 90 for `sm_90a`."""
    return int(arch.removeprefix("sm_").rstrip("af"))


def spell_version(version: PtxVersion) -> str:
    return f"{version[0]}.{version[1]}"


@dataclass(frozen=True)
class Codegen:
    """How to compile. With no `ptx`, the newest version that every tool accepts."""

    arch: str = NVPTX.default_arch
    ptx: PtxVersion | None = None
    level: int = 2
    passes: str = ""
    global_isel: bool = False
    mattr: tuple[str, ...] = ()  # Features other than the PTX version, each with its sign.
    options: tuple[str, ...] = ()  # Those of the backend's own that a file may set.

    @property
    def target(self) -> Target:
        """The one that the architecture belongs to."""
        return next((one for one in _ALL if self.arch.startswith(one.cpu_prefix or one.default_arch)), NVPTX)

    @property
    def cpu(self) -> str:
        return self.arch if self.target.cpu_prefix else ""

    @property
    def features(self) -> str:
        return ",".join([f"+ptx{self.ptx[0]}{self.ptx[1]}", *self.mattr] if self.ptx else self.mattr)

    def machine(self, triple: str) -> list[str]:
        """The flags that `opt` and `llc` share."""
        flags = {"mtriple": triple, "mcpu": self.cpu, "mattr": self.features}
        return [f"-{name}={value}" for name, value in flags.items() if value]

    @property
    def backend_options(self) -> tuple[str, ...]:
        selector = ("-global-isel",) if self.global_isel else ()
        return tuple(dict.fromkeys((*self.target.backend_options, *selector, *self.options)))
