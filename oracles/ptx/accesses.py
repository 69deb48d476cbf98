"""Reads the modifiers of instructions that reach or order memory. ptxas takes them in any order."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from oracles.orderings import Ordering, Scope, scope_named
from oracles.ptx.syntax import TYPE_BITS

_CACHING = r"ca|cg|cs|lu|cv|wb|wt|L[12]::(?:evict_[a-z]+|no_allocate|\d+B)"
_MODIFIER = re.compile(
    rf"""(?P<space>global|shared|local|const|param)(?:::(?:cta|cluster|entry|func))?
       | (?P<semantics>weak|volatile|relaxed|acquire|release|acq_rel)
       | (?P<scope>cta|cluster|gpu|sys)
       | (?P<operation>add|and|or|xor|exch|cas|inc|dec|min|max)
       | v(?P<count>[248])
       | (?P<type>[bus](?:8|16|32|64)|b128|f32|f64|b?f16(?:x2)?)
       | (?P<nc>nc) | (?P<policy>L2::cache_hint) | (?P<noftz>noftz) | mmio | {_CACHING}""",
    re.VERBOSE,
)
_FENCE = re.compile(r"membar\.(cta|gl|sys)|fence(?:\.(?:sc|acq_rel|acquire|release|cta|cluster|gpu|sys))*")
# These change no value, and order nothing that is modelled: the other proxies are those of bulk copies and textures.
HINTS = (
    r"prefetchu?(?:.(?:global|local|const|param|L1|L2|L2::evict_[a-z]+|tensormap))+|applypriority(?:.global)?.L2::evict_normal"
    r"|nanosleep.u32|pmevent(?:.mask)?|griddepcontrol.(?:wait|launch_dependents)|setmaxnreg.(?:inc|dec).sync.aligned.u32"
    r"|(?:fence|membar).proxy(?:.[\w:]+)+|fence.mbarrier_init.release.cluster"
)
POLICY = r"createpolicy(?:.[\w:]+)+.b64"
ASYNC_COPY = r"cp.async.c[ag].shared(?:::cta)?.global(?:.L2::\d+B)?(.L2::cache_hint)?(?:.L2::\d+B)?"


class AccessForm(NamedTuple):
    opcode: str  # ld, ldu, st, atom or red.
    space: str  # Nothing for a generic address.
    type: str
    length: int  # In elements.
    operation: str  # Of atom and red.
    ordering: Ordering | None  # None for a weak access.
    is_noncoherent: bool
    has_policy: bool  # The last operand is a cache policy.
    is_of_cluster: bool = False  # The shared address may be another block's.

    @property
    def size(self) -> int:
        """Of one element, in bytes."""
        return TYPE_BITS[self.type] // 8


@cache
def access_form(form: str) -> AccessForm | None:
    """None for another instruction, or for a modifier that is not known."""
    opcode, *words = form.split(".")
    if opcode not in ("ld", "ldu", "st", "atom", "red"):
        return None
    found: dict[str, str] = {}
    for word in words:
        if not (match := _MODIFIER.fullmatch(word)) or match.lastgroup in found:
            return None
        if match.lastgroup:
            found[match.lastgroup] = match[match.lastgroup]
    type_, is_atomic = found.get("type", ""), opcode in ("atom", "red")
    if not type_ or is_atomic != ("operation" in found) or ("noftz" in found) != ("f16" in type_):
        return None
    semantics = found.get("semantics", "relaxed" if is_atomic else "weak")
    # The ISA counts a volatile access as a relaxed one for the whole system.
    scope = scope_named(found.get("scope", "gpu" if is_atomic else "sys"))
    ordering = None if semantics == "weak" else Ordering.of([semantics], scope)
    parts = found.get("space", ""), type_, int(found.get("count", 1)), found.get("operation", "")
    return AccessForm(opcode, *parts, ordering, "nc" in found, "policy" in found, "shared::cluster" in words)


@cache
def fence_form(form: str) -> Ordering | None:
    """What a fence among threads orders. From sm_70 on, `membar` is `fence.sc`."""
    if not _FENCE.fullmatch(form):
        return None
    opcode, *words = form.split(".")
    scopes = [word for word in words if word in ("cta", "cluster", "gpu", "gl", "sys")]
    semantics = [word for word in words if word not in scopes] or ["sc" if opcode == "membar" else "acq_rel"]
    return Ordering.of(semantics, scope_named(scopes[0]) if scopes else Scope.SYSTEM)
