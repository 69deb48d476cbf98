"""What an atomic access or a fence orders, and for which threads, as the IR and PTX spell it."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple


class Scope(IntEnum):
    THREAD = 0
    WARP = 1
    BLOCK = 2
    CLUSTER = 3
    DEVICE = 4
    SYSTEM = 5


_SCOPES = {
    "singlethread": Scope.THREAD,
    **dict.fromkeys(("wavefront", "subgroup"), Scope.WARP),
    **dict.fromkeys(("block", "workgroup", "cta"), Scope.BLOCK),
    "cluster": Scope.CLUSTER,
    **dict.fromkeys(("device", "agent", "gpu", "gl"), Scope.DEVICE),
}


def scope_named(name: str) -> Scope:
    """From a `syncscope` of any target, or a PTX scope. Any other name is taken for the whole system."""
    return _SCOPES.get(name.removesuffix("-one-as"), Scope.SYSTEM)


class Ordering(NamedTuple):
    acquires: bool = False
    releases: bool = False
    is_sequential: bool = False
    scope: Scope = Scope.SYSTEM

    @staticmethod
    def of(words: list[str], scope: Scope) -> Ordering:
        is_sequential = "seq_cst" in words or "sc" in words
        both = is_sequential or "acq_rel" in words
        return Ordering(both or "acquire" in words, both or "release" in words, is_sequential, scope)

    @property
    def is_relaxed(self) -> bool:
        return not self.acquires and not self.releases


@lru_cache(256)
def ordering_of(text: str) -> Ordering:
    """From the text in an IR instruction. A `cmpxchg` has two orderings, and gets the stronger."""
    named = re.match(r'syncscope\("([^"]*)"\)', text)
    return Ordering.of(text[named.end() if named else 0 :].split(), scope_named(named[1] if named else ""))
