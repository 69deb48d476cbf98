"""Khronos's tools: the judge of whether SPIR-V is valid, and its disassembler."""

from __future__ import annotations

import re
import shutil

from warpsmith.backends.process import Exit, run_tool

HOW_TO_INSTALL = "spirv-val and spirv-dis are not on PATH; install the package spirv-tools"


def are_installed() -> bool:
    return all(map(shutil.which, ("spirv-val", "spirv-dis")))


def version() -> str:
    return run_tool(["spirv-val", "--version"]).output.split()[1]


def validate_command(triple: str, has_entry: bool = True) -> list[str]:
    """The triple names the Vulkan version. LLVM lays out buffers as the scalar block layout allows.

    A module with no entry point is a library, which Vulkan's own rules do not allow for. Nor do they hold where the
    triple does not name Vulkan.
    """
    if triple.startswith(("spirv32", "spirv64")):
        return ["spirv-val"]
    if not has_entry or "vulkan" not in triple:
        return ["spirv-val", "--scalar-block-layout"]
    named = re.search(r"vulkan1\.\d", triple)
    return ["spirv-val", "--target-env", named[0] if named else "vulkan1.3", "--scalar-block-layout"]


def validate(binary: bytes, triple: str, has_entry: bool = True) -> Exit:
    return run_tool([*validate_command(triple, has_entry), "-"], binary)


def disassemble(binary: bytes, *options: str) -> str:
    return run_tool(["spirv-dis", "--no-color", *options, "-"], binary).output
