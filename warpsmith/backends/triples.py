"""The other names that LLVM has for triples and processors, and the ones that every release reads."""

from __future__ import annotations

import re

_SUBARCH = re.compile(r"amdgpu(?:(\d\d?)(?:\.([0-9a-f]{1,2}))?)?(?=-|$)")
_NO_VENDOR = re.compile(r"^([^-]+)-(?=(?:vulkan|shadermodel)[\d.]*(?:-|$)|(?:amdhsa|amdpal|mesa3d|cuda|nvcl)(?:-|$))")
_WITH_NO_GENERIC_PROCESSOR = {"6": "gfx600", "7": "gfx700", "8": "gfx801", "10": "gfx10-1-generic"}
_PRODUCTS = {
    "tahiti": "gfx600",
    **dict.fromkeys(("pitcairn", "verde"), "gfx601"),
    **dict.fromkeys(("hainan", "oland"), "gfx602"),
    "kaveri": "gfx700",
    "hawaii": "gfx701",
    **dict.fromkeys(("kabini", "mullins"), "gfx703"),
    "bonaire": "gfx704",
    "carrizo": "gfx801",
    **dict.fromkeys(("iceland", "tonga"), "gfx802"),
    **dict.fromkeys(("fiji", "polaris10", "polaris11"), "gfx803"),
    "tongapro": "gfx805",
    "stoney": "gfx810",
    "generic": "gfx600",
    "generic-hsa": "gfx700",
}


def portable_triple(triple: str) -> str:
    """`amdgcn-amd-amdhsa` for `amdgpu9.42-amd-amdhsa`. Newer releases keep the old name as an alias.

    A vendor that is left out is filled in. llc does that by itself, but a library does not.
    """
    triple = _NO_VENDOR.sub(r"\1-unknown-", triple)
    return _SUBARCH.sub("amdgcn", triple, count=1) if _SUBARCH.match(triple) else triple


def arch_in(triple: str) -> str | None:
    """`gfx942` for `amdgpu9.42`. A family, such as `amdgpu9.4` or `amdgpu11`, stands for its generic processor."""
    if not (match := _SUBARCH.match(triple)) or not match[1]:
        return None
    major, minor = match[1], match[2] or ""
    if len(minor) == 2:
        return f"gfx{major}{minor}"
    return f"gfx{major}-{minor}-generic" if minor else _WITH_NO_GENERIC_PROCESSOR.get(major, f"gfx{major}-generic")


def portable_arch(name: str) -> str:
    """`gfx803` for `fiji`."""
    return _PRODUCTS.get(name, name)
