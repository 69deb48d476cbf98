"""`wmma` (PTX ISA 9.7.14.4). The ISA does not say which thread holds which element, so the order here is made up."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from oracles.emulation.stops import Fault
from oracles.ptx import fragments
from oracles.ptx.actions import Action, action
from oracles.ptx.forms import Words
from oracles.ptx.matrices import check_whole_warps
from oracles.ptx.movement import addresses_of, space_of, spread
from oracles.ptx.threads import WARP, Threads, base_and_offset, elements

_TYPES = ("f16", "bf16", "tf32", "f32", "f64", "s8", "u8", "s32")


def _extent(name: str, role: str) -> tuple[int, int] | None:
    if not (match := re.search(r"\.m(\d+)n(\d+)k(\d+)", name)):
        return None
    m, n, k = map(int, match.groups())
    return {"a": (m, k), "b": (k, n)}.get(role, (m, n))


def _register_type(type_: str) -> str:
    return {"f32": "f32", "f64": "f64"}.get(type_, "b32")


def _gathered(threads: Threads, text: str, type_: str, extent: tuple[int, int]) -> Words:
    """A matrix for each warp. A fragment of halves holds some elements twice."""
    registers = [threads.read(one, _register_type(type_))[threads.lanes].reshape(-1, WARP) for one in elements(text)]
    flat = np.concatenate(fragments.elements_in(registers, type_), axis=1)
    return flat[:, : extent[0] * extent[1]].reshape(-1, *extent)


def _scatter(threads: Threads, text: str, type_: str, matrix: Words) -> None:
    bits, flat = fragments.BITS[type_], matrix.reshape(len(matrix), -1)
    packed = max(1, 32 // bits)
    for at, register in enumerate(elements(text)):
        parts = (
            flat[:, (at * packed + part) * WARP % flat.shape[1] :][:, :WARP] << part * bits for part in range(packed)
        )
        threads.write(register, spread(threads, sum(parts, np.zeros((len(flat), WARP), np.uint64)).ravel()))


@action(r"(wmma.(load|store).([abcd])(?:.[\w:]+)+)")
def _transfer(name: str, op: str, role: str) -> Action | None:
    words, extent = name.replace("::cta", "").split("."), _extent(name, role)
    if not extent or words[-1] not in _TYPES:
        return None
    type_, size, is_by_row = words[-1], fragments.BITS[words[-1]] // 8, "row" in words
    named_space = next((word for word in words if word in ("global", "shared")), "")

    def run(threads: Threads, first: str, second: str, stride: str = str(extent[is_by_row])) -> None:
        check_whole_warps(threads)
        registers, (base, offset) = (
            (second, base_and_offset(first)) if op == "store" else (first, base_and_offset(second))
        )
        starts, strides = (
            addresses_of(threads, base, offset)[::WARP],
            threads.read(stride, "u32")[threads.lanes][::WARP],
        )
        if (starts % 32).any():
            raise Fault("a matrix of wmma is not aligned")
        row, column = (one.astype(np.uint64) for one in np.indices(extent))
        major, minor = (row, column) if is_by_row else (column, row)
        addresses = starts[:, None, None] + (major * strides[:, None, None] + minor) * np.uint64(size)
        lanes, memory = threads.lanes[::WARP].repeat(row.size), threads.memory
        where = memory.locate(addresses.ravel(), lanes, space_of(threads, base, named_space), size, op, threads.stack)
        if op == "store":
            memory.words[size][where] = _gathered(threads, registers, type_, extent).ravel()
        else:
            _scatter(threads, registers, type_, memory.words[size][where].astype(np.uint64).reshape(-1, *extent))

    return run


def _operand_types(named: Sequence[str]) -> Sequence[str]:
    """Of D, A, B and C. With factors of halves, the name has only the first and the last."""
    return (named[0], "f16", "f16", named[1]) if len(named) == 2 else named


@action(r"(wmma.mma(?:.\w+)+)")
def _multiply(name: str) -> Action | None:
    types = _operand_types([word for word in name.split(".") if word in _TYPES])
    extents = [extent for role in "abc" if (extent := _extent(name, role))]
    if len(types) != 4 or not extents or types[1] == "s32":
        return None
    form = fragments.Product(extents[0][0], extents[0][1], types[0], types[1], types[2], types[3], ".satfinite" in name)

    def run(threads: Threads, target: str, *operands: str) -> None:
        check_whole_warps(threads)
        a, b, c = (_gathered(threads, *one) for one in zip(operands, types[1:], extents, strict=True))
        _scatter(threads, target, form.d, fragments.sums(form, threads.options, a, b, c))

    return run
