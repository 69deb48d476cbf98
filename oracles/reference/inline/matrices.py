"""The PTX instructions in which a whole warp loads, stores, transposes or multiplies matrices."""

from __future__ import annotations

import numpy as np

from oracles.ptx import fragments
from oracles.ptx.forms import Options
from oracles.ptx.syntax import TYPE_BITS
from oracles.ptx.threads import elements
from oracles.reference import access
from oracles.reference.access_log import READ, WRITE
from oracles.reference.inline.computing import in_every_way
from oracles.reference.inline.memory import address_in, space_named
from oracles.reference.inline.registers import Handler, Registers, handles
from oracles.reference.lanes import Array, Lanes, either, ones, pick
from oracles.reference.state import State
from oracles.reference.threads import WARP
from warpsmith.ir.types import I16, I32


def _whole_warps(state: State) -> tuple[Array, Array]:
    """Each lane's position in its warp, and the first lane of that warp."""
    return state.threads % WARP, access.whole_warps(state)


def _from(state: State, value: Lanes, lanes: Array) -> Lanes:
    """What each running lane finds in another."""
    return value.map(lambda part: part[lanes * state.mask])


@handles(r"(mma(?:.\w+)+)")
def _multiply(name: str) -> Handler | None:
    if not (form := fragments.product_form(name)):
        return None

    def run(registers: Registers, target: str, a: str, b: str, c: str) -> None:
        state, running = registers.state, registers.state.running
        _whole_warps(state)
        shapes = zip((a, b, c), form.registers[1:], form.register_types[1:], strict=True)
        operands = [
            [registers.number(one, type_) for one in registers.listed(text, count)] for text, count, type_ in shapes
        ]

        def compute(options: Options) -> list[Array]:
            by_warp = [[value.bits[running].reshape(-1, WARP) for value in values] for values in operands]
            results = np.zeros((form.registers[0], state.count), np.uint64)
            results[:, running] = [words.ravel() for words in fragments.multiply(form, options, *by_warp)]
            return list(results)

        # Poison and unknown bits are not followed element by element: they make the whole warp's result unknown.
        doubtful = either(*[either(value.vague, value.poison) for values in operands for value in values])
        warps, type_ = access.warps_of(state), form.register_types[0]
        spoilt = None if doubtful is None else np.isin(warps, warps[doubtful])
        for register, result in zip(
            registers.listed(target, form.registers[0]), in_every_way(registers, compute), strict=True
        ):
            registers.write(register, result.blurred(spoilt, ones(TYPE_BITS[type_])), type_)

    return run


@handles(r"((?:ld|st)matrix(?:.[\w:]+)+)")
def _transfer(name: str) -> Handler | None:
    if not (form := fragments.transfer_form(name)):
        return None

    def run(registers: Registers, first: str, second: str) -> None:
        state, (listed, text) = registers.state, (second, first) if form.stores else (first, second)
        (positions, leaders), space = _whole_warps(state), space_named(state, form.space)
        addresses, kind = address_in(registers, text, space), WRITE if form.stores else READ
        for matrix, register in enumerate(elements(listed)[:4]):
            parts = []
            for rows, columns in fragments.places_in_8x8(form.is_transposed):
                row = _from(state, addresses, leaders + 8 * matrix + rows[positions])
                state.memory.locate(row, state.mask, 16, 16, space, form.stores)
                access.require_in_space(
                    state, row, state.target.shared_space, f"uses {name} on memory that is not shared"
                )
                element = Lanes(row.bits + 2 * columns[positions].astype(np.uint64), origin=row.origin)
                parts.append(access.reach(state, registers.call, element, space, 2, 2, kind))
            if form.stores:
                access.write(state, np.hstack(parts), registers.read(register, "b32"), I32)
            else:
                registers.write(register, access.read(state, np.hstack(parts), I32), "b32")  # type: ignore[arg-type]

    return run


@handles(fragments.TRANSPOSE)
def _transpose() -> Handler:
    def run(registers: Registers, target: str, source: str) -> None:
        state = registers.state
        (positions, leaders), halves = _whole_warps(state), []
        low, high = registers.decoded(registers.encoded([registers.number(source, "b32")], I32), I16)
        for rows, columns in fragments.places_in_8x8(is_transposed=True):
            holders = leaders + (4 * rows + columns // 2)[positions]
            halves.append(pick(columns[positions] % 2 == 1, _from(state, high, holders), _from(state, low, holders)))
        registers.write(target, registers.decoded(registers.encoded(halves, I16), I32)[0], "b32")

    return run
