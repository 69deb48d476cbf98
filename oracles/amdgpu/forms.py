"""The table of vector instructions that only compute: from a name to its types and a function of all lanes.

| Type | An operand is |
| --- | --- |
| `u16`, `u24`, `u32`, `i16`, `i24`, `i32`, `i64` | that number, in an int64 |
| `u64` | its bits, in an int64 |
| `f16`, `f32`, `f64` | a double. MODE says whether subnormals are flushed, on the way in and on the way out |
| `F16`, `F32`, `F64` | the bits of such a float, flushed likewise |
| `B16`, `B32`, `B64` | the same, but never flushed |
| `b16`, `b32`, `b64` | any bits. `neg` and `abs` act on the top one |
| `2F16` | as a result, the bits of two halves |
| `mask` | a flag for each lane, which SGPRs hold |

An integer result may be too large for its type. It is then cut, or saturated if the instruction has `clamp`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from oracles.emulation.table import Table

MASK = "mask"


class Form(NamedTuple):
    result: str
    sources: tuple[str, ...]
    compute: Callable[..., Any]
    has_carry: bool = False  # It gives a pair, of which the second is a mask.
    accumulates: bool = False  # Its last source is its result's register, and is not written out.
    flushes: bool = False  # Whatever MODE says.
    options: tuple[str, ...] = ()  # Modifiers whose numbers `compute` gets as keywords.


FORMS = Table[Form]()
row = FORMS.row


def same(type_: str, count: int, compute: Callable[..., Any]) -> Form:
    return Form(type_, (type_,) * count, compute)
