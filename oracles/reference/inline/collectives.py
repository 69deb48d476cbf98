"""The PTX instructions in which threads meet. Most have the semantics of the intrinsic that stands for them."""

from __future__ import annotations

import numpy as np

from oracles.ptx.forms import lookup
from oracles.ptx.syntax import TYPE_BITS
from oracles.reference import access, threads
from oracles.reference.inline.computing import computed
from oracles.reference.inline.registers import Handler, Registers, handles, type_of
from oracles.reference.lanes import Array, Lanes, ones, wrap
from oracles.reference.stops import Indeterminate
from oracles.reference.threads import WARP
from warpsmith.ir.types import I1, I32, StructType


def _write_both(registers: Registers, target: str, number: Lanes, flag: Lanes) -> None:
    """For a destination `d|p`, whose predicate may be left out."""
    for name, value, type_ in zip(target.split("|"), (number, flag), ("b32", "pred"), strict=False):
        registers.write(name, value, type_)


@handles("shfl.sync.(up|down|bfly|idx).b32")
def _shuffle(mode: str) -> Handler:
    def run(registers: Registers, target: str, a: str, b: str, c: str, mask: str) -> None:
        values = [registers.number(text, "b32") for text in (mask, a, b, c)]
        both = registers.operate(f"llvm.nvvm.shfl.sync.{mode}", StructType([I32, I1]), *values, source=I32)
        _write_both(registers, target, *both)  # type: ignore[misc]

    return run


@handles("vote.sync.(all|any|uni|ballot).(pred|b32)")
def _vote(mode: str, type_: str) -> Handler:
    def run(registers: Registers, target: str, vote: str, mask: str) -> None:
        values = registers.number(mask, "b32"), registers.number(vote, "pred")
        registers.write(target, registers.operate(f"llvm.nvvm.vote.{mode}.sync", type_of(type_), *values), type_)

    return run


@handles("match.(any|all).sync.(b32|b64)")
def _match(mode: str, type_: str) -> Handler:
    def run(registers: Registers, target: str, value: str, mask: str) -> None:
        named, state = registers.number(mask, "b32"), registers.state
        equal = registers.operate("llvm.nvvm.match.any.sync", I32, named, registers.number(value, type_))
        if mode == "any":
            registers.write(target, equal, "b32")
            return
        is_all = equal.bits == registers.operate("llvm.nvvm.vote.ballot.sync", I32, named, state.full(I1, 1)).bits
        _write_both(registers, target, Lanes(equal.bits * is_all), Lanes(wrap(is_all, 1)))

    return run


@handles("redux.sync.(add|min|max|and|or|xor).([bus]32)")
def _reduce(op: str, type_: str) -> Handler:
    name = f"llvm.nvvm.redux.sync.{'u' if op[0] == 'm' and type_[0] == 'u' else ''}{op}"

    def run(registers: Registers, target: str, value: str, mask: str) -> None:
        total = registers.operate(name, I32, registers.number(value, type_), registers.number(mask, "b32"))
        registers.write(target, total, type_)

    return run


@handles("redux.sync.(min|max)(.abs)?(.NaN)?.f32")
def _reduce_floats(op: str, absolute: str, keeps_nan: str) -> Handler:
    form = lookup(f"{op}{keeps_nan}.f32")
    assert form

    def run(registers: Registers, target: str, value: str, mask: str) -> None:
        lanes, members = threads.members_of(registers.state, registers.number(mask, "b32"))
        bits = registers.certain(value, "f32", "a term of a warp reduction") & ones(31 if absolute else 32)
        total = result = Lanes(bits)
        for others, takes_part in zip(lanes, members, strict=True):  # A thread's own term may count twice.
            (result,) = computed(registers, form, [total, Lanes(np.where(takes_part, bits[others], bits))])
            total = Lanes(result.bits)  # Only a NaN's payload is unknown, and that changes no later step.
        registers.write(target, result, "f32")

    return run


@handles("elect.sync")
def _elect() -> Handler:
    """The ISA does not say which member is elected."""

    def run(registers: Registers, target: str, mask: str) -> None:
        state = registers.state
        has_rivals = threads.members_of(state, registers.number(mask, "b32"))[1].sum(axis=0) > 1
        leader = Lanes(wrap(state.threads % WARP, 32)).blurred(has_rivals, WARP - 1)
        _write_both(registers, target, leader, state.full(I1, 1).blurred(has_rivals, 1))

    return run


@handles("activemask.b32")
def _active_mask() -> Handler:
    """Where threads reconverge is the compiler's choice. Only a thread's own bit, and those of no thread, are known."""

    def run(registers: Registers, target: str) -> None:
        state = registers.state
        own = 1 << state.threads % WARP
        present = np.minimum(state.case.launch.block - state.threads // WARP * WARP, WARP)
        others = wrap((1 << present) - 1 ^ own, 32)
        registers.write(target, Lanes(wrap(own, 32), others if others.any() else None), "b32")

    return run


@handles("bar.warp.sync")
def _warp_barrier() -> Handler:
    def run(registers: Registers, mask: str) -> None:
        registers.operate("llvm.nvvm.bar.warp.sync", I32, registers.number(mask, "b32"))

    return run


def _meet(registers: Registers, number: str, counts: tuple[str, ...]) -> Array:
    """Gives each lane the number of the group that it meets in."""
    state = registers.state
    if not counts:
        threads.barrier(state, registers.call, registers.number(number, "u32"))
        return state.blocks
    barriers = registers.certain(number, "u32", "a barrier's number")
    state.require(barriers > 15, "waits at a barrier that does not exist")
    groups: Array = state.blocks * 16 + (barriers & 15).astype(np.int64)
    counted, warps = registers.certain(counts[0], "u32", "a barrier's count"), access.warps_of(state)
    for group in np.unique(groups[state.running]):
        members = state.mask & (groups == group)
        arrived = np.unique(warps[members])
        if (counted[members] != WARP * len(arrived)).any() or (np.isin(warps, arrived) & state.alive & ~members).any():
            raise Indeterminate("the threads that a barrier counts do not arrive together", members)
    state.order.meet(state.running, groups)
    return groups


@handles("bar(?:rier)?(?:.cta)?.sync(?:.aligned)?")
def _barrier() -> Handler:
    def run(registers: Registers, number: str, *count: str) -> None:
        _meet(registers, number, count)

    return run


@handles("bar(?:rier)?(?:.cta)?.red.(popc|and|or)(?:.aligned)?.(u32|pred)")
def _reducing_barrier(op: str, type_: str) -> Handler:
    def run(registers: Registers, target: str, number: str, first: str, *rest: str) -> None:
        *count, vote = first, *rest
        groups, mask = _meet(registers, number, tuple(count)), registers.state.mask
        votes = (registers.certain(vote, "pred", "a barrier's predicate") != 0) & mask
        yes, present = (np.bincount(groups, part).astype(np.int64)[groups] for part in (votes, mask))
        outcome = {"popc": yes, "and": yes == present, "or": yes != 0}[op]
        registers.write(target, Lanes(wrap(outcome, TYPE_BITS[type_])), type_)

    return run


@handles("barrier.cluster.(arrive|wait)(?:.release|.acquire|(.relaxed))?(?:.aligned)?")
def _cluster_barrier(op: str, relaxed: str) -> Handler:
    def run(registers: Registers) -> None:
        state, lasting = registers.state, registers.lasting
        if op == "arrive":
            state.require(lasting.has_arrived, "arrives twice at its cluster's barrier")
            lasting.has_arrived = lasting.has_arrived | state.mask
            if not relaxed:
                state.order.arrive(state.running)
            return
        members = np.isin(state.clusters, state.clusters[state.running]) & state.alive
        if (members & ~(state.mask & lasting.has_arrived)).any():
            raise Indeterminate("only some threads of a cluster reach its barrier", state.mask)
        lasting.has_arrived, state.strayed = lasting.has_arrived & ~state.mask, state.strayed & ~state.mask
        state.order.wait(state.running, state.clusters)

    return run
