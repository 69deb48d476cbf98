"""Matrices that a warp holds in its registers: where each element is, and `mma` (PTX ISA 9.7.14.5).

The functions here take each register as one row of 32 words for each warp.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from oracles.emulation import ieee
from oracles.ptx.forms import MASKS, Options, Words, words_of

TRANSPOSE = "movmatrix.sync.aligned.m8n8.trans.b16"
_MMA = re.compile(
    r"mma\.sync\.aligned\.m(8|16)n8k(\d+)\.row\.col(\.satfinite)?(\.r[nzmp])?((?:\.\w+){4})(\.satfinite)?"
)
BITS = {"s4": 4, "u4": 4, "s8": 8, "u8": 8, "f16": 16, "bf16": 16, "tf32": 32, "s32": 32, "f32": 32, "f64": 64}
_SUMS = {**dict.fromkeys(("s4", "u4", "s8", "u8"), ("s32",)), "f16": ("f16", "f32"), "f64": ("f64",)}
_SUMS |= dict.fromkeys(("bf16", "tf32"), ("f32",))
_GROUP, _IN_GROUP = np.divmod(np.arange(32), 4)
_BELOW_TF32 = (1 << 13) - 1


def places_in_8x8(is_transposed: bool) -> list[tuple[Words, Words]]:
    """For each half of a register, the row and the column that each thread of a warp holds there."""
    places = [(_GROUP, 2 * _IN_GROUP + half) for half in (0, 1)]
    return [(column, row) for row, column in places] if is_transposed else places


class Transfer(NamedTuple):
    """A form of `ldmatrix` or `stmatrix`, on matrices of 8 by 8 halves. Thread `8 * m + r` gives row r of matrix m."""

    stores: bool
    is_transposed: bool
    space: str


@cache
def transfer_form(form: str) -> Transfer | None:
    opcode, *words = form.replace("::cta", "").split(".")
    needed = {*words} - {"x1", "x2", "x4", "trans", "shared"}
    if opcode not in ("ldmatrix", "stmatrix") or needed != {"sync", "aligned", "m8n8", "b16"}:
        return None
    return Transfer(opcode == "stmatrix", "trans" in words, "shared" if "shared" in words else "")


class Product(NamedTuple):
    """A form of `mma`, which computes D = A * B + C. B has 8 columns."""

    rows: int
    depth: int
    d: str  # The elements' types.
    a: str
    b: str
    c: str
    saturates: bool

    @property
    def registers(self) -> tuple[int, ...]:
        """How many each thread has of D, A, B and C."""
        sizes = 8 * self.rows, self.rows * self.depth, 8 * self.depth, 8 * self.rows
        types = self.d, self.a, self.b, self.c
        return tuple(size // 32 // _packed(type_) for size, type_ in zip(sizes, types, strict=True))

    @property
    def register_types(self) -> tuple[str, ...]:
        """Of D, A, B and C."""
        return tuple(
            {"tf32": "f32", "f32": "f32", "f64": "f64"}.get(one, "b32") for one in (self.d, self.a, self.b, self.c)
        )


@cache
def product_form(form: str) -> Product | None:
    if not (match := _MMA.fullmatch(form)):
        return None
    d, a, b, c = match[5][1:].split(".")
    if not {d, c} <= {*_SUMS.get(a, ())} & {*_SUMS.get(b, ())} or (match[1] == "8" and a == "f16"):
        return None  # With 8 rows, halves are laid out in another way.
    product = Product(int(match[1]), int(match[2]), d, a, b, c, bool(match[3] or match[6]))
    return product if product.depth in [4 * _packed(a) * steps for steps in (1, 2, 4)] else None


def _packed(type_: str) -> int:
    """Elements in a register."""
    return max(1, 32 // BITS[type_])


def elements_in(registers: Sequence[Words], type_: str) -> list[Words]:
    bits = BITS[type_]
    return [words >> at * bits & (1 << bits) - 1 for words in registers for at in range(_packed(type_))]


def _factor(registers: Sequence[Words], type_: str, rows: int, depth: int) -> Words:
    """A, or the transpose of B. Registers go down by 8 rows first, and then to the right."""
    matrix, packed = np.zeros((len(registers[0]), rows, depth), np.uint64), _packed(type_)
    for index, words in enumerate(elements_in(registers, type_)):
        right, down = divmod(index // packed, rows // 8)
        matrix[:, _GROUP + 8 * down, (_IN_GROUP + 4 * right) * packed + index % packed] = words
    return matrix


def _in_sum(index: int) -> tuple[slice, Words, Words]:
    """Where a thread's element of C or D is."""
    return slice(None), _GROUP + 8 * (index // 2), 2 * _IN_GROUP + index % 2


def _integers(words: Words, type_: str) -> Words:
    sign = 1 << BITS[type_] - 1 if type_[0] == "s" else 0
    return (words.astype(np.int64) ^ sign) - sign


def _reals(words: Words, type_: str) -> tuple[Words, Words]:
    """The numbers, and the largest power of two that divides each: 0 where the ISA does not fix what it stands for."""
    format_ = "f32" if type_ == "tf32" else type_
    numbers = ieee.unpack(words.ravel(), format_).reshape(words.shape)
    is_open = ~np.isfinite(numbers) | (ieee.flush(words, format_) != words)
    if type_ == "tf32":
        is_open |= words & _BELOW_TF32 != 0
    fractions, exponents = np.frexp(np.where(is_open, 0, numbers))
    whole = np.ldexp(fractions, 53).astype(np.int64)
    units = np.where(whole == 0, np.inf, np.ldexp((whole & -whole).astype(float), exponents - 53))
    return numbers, np.where(is_open, 0, units)


def _float_sums(form: Product, options: Options, a: Words, b: Words, c: Words) -> Words:
    """The order and the rounding of the additions are unspecified, so a sum is fixed only if no order rounds."""
    (x, x_units), (y, y_units), (z, z_units) = _reals(a, form.a), _reals(b, form.b), _reals(c, form.c)
    total, magnitude = x @ y + z, abs(x) @ abs(y) + abs(z)
    unit = np.minimum((x_units[:, :, :, None] * y_units[:, None]).min(axis=2), z_units)  # NaN for 0 times infinity.
    fraction = ieee.FRACTION_BITS[form.d]
    least, most = ieee.unpack(np.array([1 << fraction, ieee.infinity(form.d) - 1], np.uint64), form.d)
    is_exact = (magnitude < unit * 2.0 ** (fraction + 1)) & (unit >= least) & (magnitude <= most)
    words = ieee.pack(total.ravel(), form.d).reshape(total.shape)
    words = options.perturbed(words, is_exact & (total == 0), ieee.sign_bit(form.d))
    return options.perturbed(words, ~is_exact, MASKS[form.d])


def sums(form: Product, options: Options, a: Words, b: Words, c: Words) -> Words:
    """D, from whole matrices."""
    if form.d != "s32":
        return _float_sums(form, options, a, b, c)
    total = _integers(a, form.a) @ _integers(b, form.b) + _integers(c, form.c)
    return words_of(np.clip(total, -(1 << 31), (1 << 31) - 1) if form.saturates else total) & MASKS["s32"]


def multiply(
    form: Product, options: Options, a: Sequence[Words], b: Sequence[Words], c: Sequence[Words]
) -> list[Words]:
    """The registers of D."""
    left, right = _factor(a, form.a, form.rows, form.depth), _factor(b, form.b, 8, form.depth).swapaxes(1, 2)
    addend = np.zeros((len(left), form.rows, 8), np.uint64)
    for index, words in enumerate(elements_in(c, form.c)):
        addend[_in_sum(index)] = words
    total = sums(form, options, left, right, addend)
    elements = [total[_in_sum(index)] for index in range(form.rows // 4)]
    if form.d == "f16":
        return [low | high << 16 for low, high in zip(elements[::2], elements[1::2], strict=True)]
    return elements
