"""The table of instructions that only compute: from an opcode with its modifiers to a function.

A row's pattern must match a whole form, so a modifier that no row knows is never ignored. Values are
`uint64` arrays with one entry per thread, zero above their type's width; predicates are 0 or 1.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oracles.emulation.table import Table
from oracles.ptx.syntax import TYPE_BITS

Words: TypeAlias = NDArray[Any]
CARRY = "carry"  # The type of the implicit operand of the extended-precision instructions.
MASKS = {name: (1 << bits) - 1 for name, bits in TYPE_BITS.items()} | {CARRY: 1}
_PATTERNS = (0xA5A5A5A5A5A5A5A5, 0x5A5A5A5A5A5A5A5A, 0, 0xFFFFFFFFFFFFFFFF)
WAYS = len(_PATTERNS)
_EITHER_ORDER = ((".ftz", ".NaN"), (".ftz", ".sat"), (".relu", ".satfinite"))  # ptxas takes both, and both are written.
_SIGNED = {"s8": np.int8, "s16": np.int16, "s32": np.int32}
_WORD = np.dtype(np.uint64)


@dataclass
class Options:
    """One way of settling all that the ISA leaves open. Bits that differ between ways are unknown."""

    liberty: int = 0  # Chooses among legal behaviours: uninitialized data, fusing, approximations, thread order.
    guess: int = 0  # Varies what hardware fixes but the ISA does not state, such as the bits of a NaN.
    products: list[tuple[str, Words, Words, Words]] = field(default_factory=list)

    @property
    def junk(self) -> int:
        """What an uninitialized register or byte holds."""
        return _PATTERNS[self.liberty]

    def perturbed(self, words: Words, where: Words | bool, bits: int) -> Words:
        """The likeliest result in the first way; in the others, with `bits` changed."""
        flips = (0, _PATTERNS[0], _PATTERNS[1], _PATTERNS[3])[self.guess] & bits
        return np.where(where, words ^ flips, words) if flips else words


class Form(NamedTuple):
    results: tuple[str, ...]  # The operands' types.
    sources: tuple[str, ...]
    compute: Callable[..., Any]  # From the options and the sources to a result, or a tuple of them.


_FORMS = Table[Form | None]()
row, patterns = _FORMS.row, _FORMS.patterns


@cache
def lookup(form: str) -> Form | None:
    for first, second in _EITHER_ORDER:
        form = form.replace(second + first + ".", first + second + ".")
    return _FORMS.build(form)


def same(type_: str, count: int, compute: Callable[..., Words]) -> Form:
    """A form whose result and `count` sources have one type, and that does not depend on the options."""
    return Form((type_,), (type_,) * count, lambda options, *sources: compute(*sources))


def value_of(words: Words, type_: str) -> Words:
    """The numbers that the words stand for: `int64` for a signed type."""
    if type_[0] != "s":
        return words
    return words.astype(_SIGNED[type_]).astype(np.int64) if type_ != "s64" else words.view(np.int64)


def words_of(numbers: Words) -> Words:
    """Any integers or booleans, modulo 2**64."""
    if numbers.dtype is _WORD:
        return numbers
    return (numbers & MASKS["b64"] if numbers.dtype == object else numbers).astype(np.uint64, copy=False)


def paired(half: Form, type_: str) -> Form:
    """The form that applies another to both halves of its operands."""
    bits, mask = TYPE_BITS[half.results[0]], MASKS[half.results[0]]

    def compute(options: Options, *sources: Words) -> Words:
        low, high = (half.compute(options, *[source >> at & mask for source in sources]) for at in (0, bits))
        packed: Words = words_of(low) & mask | words_of(high) << bits
        return packed

    return Form((type_,), (type_,) * len(half.sources), compute)
