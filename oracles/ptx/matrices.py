"""The instructions in which a whole warp loads, stores, transposes or multiplies matrices (PTX ISA 9.7.14.5)."""

from __future__ import annotations

import numpy as np

from oracles.emulation.stops import Fault, Unsupported
from oracles.ptx import fragments
from oracles.ptx.actions import Action, action
from oracles.ptx.collectives import warps_of
from oracles.ptx.movement import addresses_of, space_of, spread
from oracles.ptx.threads import WARP, Threads, base_and_offset, elements


def check_whole_warps(threads: Threads) -> None:
    warps = warps_of(threads)
    if (np.bincount(warps, threads.alive)[warps[threads.lanes]] < WARP).any():
        raise Fault("only some threads of a warp reach a matrix instruction")
    if (np.bincount(warps, threads.mask)[warps[threads.lanes]] < WARP).any():
        raise Unsupported("threads of a warp that reach a matrix instruction apart are not implemented")


@action(r"(mma(?:.\w+)+)")
def _multiply(name: str) -> Action | None:
    if not (form := fragments.product_form(name)):
        return None

    def run(threads: Threads, *operands: str) -> None:
        check_whole_warps(threads)
        if tuple(len(elements(text)) for text in operands) != form.registers:
            raise Unsupported(f"{name} with these operands is not implemented")
        a, b, c = (
            [threads.read(text, type_)[threads.lanes].reshape(-1, WARP) for text in elements(listed)]
            for listed, type_ in zip(operands[1:], form.register_types[1:], strict=True)
        )
        for target, words in zip(
            elements(operands[0]), fragments.multiply(form, threads.options, a, b, c), strict=True
        ):
            threads.write(target, spread(threads, words.ravel()))

    return run


@action(r"((?:ld|st)matrix(?:.[\w:]+)+)")
def _transfer(name: str) -> Action | None:
    if not (form := fragments.transfer_form(name)):
        return None

    def run(threads: Threads, first: str, second: str) -> None:
        check_whole_warps(threads)
        registers, (base, offset) = (
            (second, base_and_offset(first)) if form.stores else (first, base_and_offset(second))
        )
        addresses, space = addresses_of(threads, base, offset).reshape(-1, WARP), space_of(threads, base, form.space)
        memory, kind = threads.memory, "store" if form.stores else "load"
        for matrix, register in enumerate(elements(registers)):
            loaded = np.zeros(len(threads.lanes), np.uint64)
            for half, (rows, columns) in enumerate(fragments.places_in_8x8(form.is_transposed)):
                starts = memory.locate(
                    addresses[:, 8 * matrix + rows].ravel(), threads.lanes, space, 16, kind, threads.stack
                )
                where = (starts.reshape(-1, WARP) + 2 * columns).ravel()
                if form.stores:
                    memory.words[2][where] = threads.read(register, "b32")[threads.lanes] >> 16 * half
                else:
                    loaded |= memory.words[2][where].astype(np.uint64) << 16 * half
            if not form.stores:
                threads.write(register, spread(threads, loaded))

    return run


@action(fragments.TRANSPOSE)
def _transpose() -> Action:
    def run(threads: Threads, target: str, source: str) -> None:
        check_whole_warps(threads)
        held = threads.read(source, "b32")[threads.lanes].reshape(-1, WARP)
        low, high = (
            held[:, 4 * rows + columns // 2] >> 16 * (columns % 2).astype(np.uint64) & 0xFFFF
            for rows, columns in fragments.places_in_8x8(is_transposed=True)
        )
        threads.write(target, spread(threads, (low | high << 16).ravel()))

    return run
