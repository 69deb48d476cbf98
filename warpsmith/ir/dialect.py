"""What each LLVM release can read.

LLVM upgrades old spellings by itself, so only newer ones need a row. Every flag and attribute here
is a promise about values, and a module without a promise still computes the same results.
"""

from __future__ import annotations

import re
from functools import lru_cache

from warpsmith.ir.model import FAST_MATH, Attributes

OLDEST = 15
NEWEST = 1000  # Stands for "whatever the model holds".

_FLAG_SINCE = {
    ("or", "disjoint"): 18,
    ("zext", "nneg"): 18,
    ("uitofp", "nneg"): 19,
    ("trunc", "nuw"): 19,
    ("trunc", "nsw"): 19,
    ("getelementptr", "nuw"): 19,
    ("getelementptr", "nusw"): 19,
    ("icmp", "samesign"): 20,
    **{(op, flag): 20 for op in ("fpext", "fptrunc") for flag in FAST_MATH},
}
_ATTRIBUTE_SINCE = {
    "memory": 16,
    "nofpclass": 17,
    "dead_on_unwind": 18,
    "writable": 18,
    "initializes": 19,
    "range": 19,
    "captures": 21,
    "dead_on_return": 21,
    "nocreateundeforpoison": 22,
}
_OLD_NAMES = {
    "llvm.stacksave.p0": (18, "llvm.stacksave"),
    "llvm.stackrestore.p0": (18, "llvm.stackrestore"),
    "llvm.va_start.p0": (19, "llvm.va_start"),
    "llvm.va_end.p0": (19, "llvm.va_end"),
    "llvm.va_copy.p0": (19, "llvm.va_copy"),
}
# Intrinsics and atomicrmw operations with no older spelling.
_OPERATION_SINCE = {
    "uinc_wrap": 16,
    "udec_wrap": 16,
    "usub_cond": 20,
    "usub_sat": 20,
    "fmaximum": 21,
    "fminimum": 21,
    "llvm.vector.reduce.fmaximum": 17,
    "llvm.vector.reduce.fminimum": 17,
    "llvm.ldexp": 17,
    "llvm.stacksave.p5": 18,
    "llvm.vector.reverse": 19,
    "llvm.clmul": 22,
    "llvm.scmp": 19,
    "llvm.ucmp": 19,
    "llvm.minimumnum": 20,
    "llvm.maximumnum": 20,
    "llvm.nvvm.sad.s": 19,
    "llvm.nvvm.sad.us": 19,
    "llvm.nvvm.sad.ll": 19,
    "llvm.nvvm.sad.ull": 19,
    "llvm.nvvm.mulhi.s": 19,
    "llvm.nvvm.mulhi.us": 19,
    "llvm.nvvm.idp4a": 20,
    "llvm.nvvm.idp2a": 20,
    "llvm.nvvm.fshl.clamp": 20,
    "llvm.nvvm.fshr.clamp": 20,
    "llvm.nvvm.flo": 20,
    "llvm.nvvm.bmsk": 21,
    "llvm.nvvm.sext": 21,
    "llvm.nvvm.zext": 21,
    **{f"llvm.nvvm.prmt.{mode}": 21 for mode in ("f4e", "b4e", "rc8", "ecl", "ecr", "rc16")},
}


_LAST_CHANGE = max(*_FLAG_SINCE.values(), *_ATTRIBUTE_SINCE.values(), *(since for since, _ in _OLD_NAMES.values()))


def spelling_of(release: int) -> int:
    """The release whose spelling this one uses. Every release since the last change is printed alike."""
    return min(release, _LAST_CHANGE)


def flags_for(release: int, op: str, flags: tuple[str, ...]) -> list[str]:
    return [flag for flag in flags if _FLAG_SINCE.get((op, flag), OLDEST) <= release]


def attributes_for(release: int, attributes: Attributes) -> list[str]:
    if release >= _LAST_CHANGE:
        return list(attributes)
    return [text for text in attributes if _ATTRIBUTE_SINCE.get(re.split(r"[ (]", text)[0], OLDEST) <= release]


def name_for(release: int, name: str) -> str:
    since, old = _OLD_NAMES.get(name, (OLDEST, name))
    return name if release >= since else old


@lru_cache(4096)
def first_release(operation: str) -> int:
    """The first release with an intrinsic, named with or without its types, or an atomicrmw operation."""
    while operation and operation not in _OPERATION_SINCE:
        operation = operation.rpartition(".")[0]
    return _OPERATION_SINCE.get(operation, OLDEST)
