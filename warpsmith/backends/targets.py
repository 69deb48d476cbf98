"""All that is particular to a target, and the code generation options that go with it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from warpsmith.errors import UserError
from warpsmith.ir.layout import Layout, layout_for

GENERIC = 0
PtxVersion = tuple[int, int]


@dataclass(frozen=True)
class Target:
    name: str
    triple: str
    triple_pattern: str
    datalayouts: Mapping[int, str]  # By the first release that has each.
    convention: str
    symbol_pattern: str  # The names that can be exported, and those of intrinsics.
    global_space: int
    shared_space: int
    constant_space: int
    local_space: int
    thread_id: str
    block_id: str
    block_size: str
    barrier: str
    default_arch: str
    architectures: Mapping[str, PtxVersion]  # Those that campaigns vary, with the oldest PTX for each.

    def layout(self, release: int) -> Layout:
        return layout_for(self.datalayouts[max(first for first in self.datalayouts if first <= release)])


NVPTX = Target(
    name="nvptx",
    triple="nvptx64-nvidia-cuda",
    triple_pattern=r"nvptx64(-.*)?",
    datalayouts={
        0: "e-i64:64-i128:128-v16:16-v32:32-n16:32:64",
        21: "e-p6:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64",
        22: "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
    },
    convention="ptx_kernel",
    symbol_pattern=r"[a-zA-Z][\w$]*|[_$][\w$]+|llvm\..*",
    global_space=1,
    shared_space=3,
    constant_space=4,
    local_space=5,
    thread_id="llvm.nvvm.read.ptx.sreg.tid.x",
    block_id="llvm.nvvm.read.ptx.sreg.ctaid.x",
    block_size="llvm.nvvm.read.ptx.sreg.ntid.x",
    barrier="llvm.nvvm.barrier0",  # Every release reads this name; newer ones upgrade it.
    default_arch="sm_80",
    architectures={
        "sm_75": (6, 3),
        "sm_80": (7, 0),
        "sm_86": (7, 1),
        "sm_89": (7, 8),
        "sm_90": (7, 8),
        "sm_100": (8, 6),
    },
)
TARGETS = {target.name: target for target in (NVPTX,)}


def target_named(name: str) -> Target:
    if name not in TARGETS:
        raise UserError(f"the target '{name}' is not supported; the targets are: {', '.join(TARGETS)}")
    return TARGETS[name]


def target_of(triple: str) -> Target:
    for target in TARGETS.values():
        if re.fullmatch(target.triple_pattern, triple):
            return target
    supported = ", ".join(target.triple for target in TARGETS.values())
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

    @property
    def features(self) -> str:
        return f"+ptx{self.ptx[0]}{self.ptx[1]}" if self.ptx else ""
