"""Barriers, shuffles, votes and warp reductions (PTX ISA 9.7.9.6 and 9.7.13)."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterator

import numpy as np

from oracles.ptx.actions import Action, action
from oracles.ptx.forms import MASKS, Words, value_of, words_of
from oracles.ptx.stops import Fault, Unsupported
from oracles.ptx.threads import WARP, Threads


@functools.cache
def patience(form: str) -> int:
    """How long threads wait for others before an instruction. Those at the lowest number run first."""
    if form.startswith(("shfl", "vote", "match", "redux", "bar.warp", "call")):
        return 1
    return 2 if form.startswith("bar") else 0


def _arrive(threads: Threads, number: str, count: tuple[str, ...], aligned: bool) -> None:
    if len(set(threads.read(number, "u32")[threads.lanes].tolist())) > 1:
        raise Unsupported("threads that wait at different barriers are not implemented")
    whole_block = -(-threads.launch.block // WARP) * WARP
    if count and (threads.read(count[0], "u32")[threads.lanes] != whole_block).any():
        raise Unsupported("a barrier for part of a block is not implemented")
    missing = np.isin(threads.blocks, threads.blocks[threads.lanes]) & threads.alive & ~threads.mask
    if missing.any():
        # Whole warps may wait at another instruction, and inside a call the others may yet exit.
        warps = threads.blocks * threads.launch.block + threads.ids // WARP
        if aligned and not threads.depth and np.isin(warps[missing], warps[threads.lanes]).any():
            raise Fault("only some threads of a warp reach an aligned barrier")
        raise Unsupported("threads that reach a barrier by different instructions are not implemented")


@action("bar(rier)?(?:.cta)?.sync(.aligned)?")
def _barrier(long_name: str, aligned: str) -> Action:
    return lambda threads, number, *count: _arrive(threads, number, count, bool(aligned or not long_name))


@action("bar(rier)?(?:.cta)?.red.(popc|and|or)(.aligned)?.(?:u32|pred)")
def _reducing_barrier(long_name: str, op: str, aligned: str) -> Action:
    def run(threads: Threads, target: str, number: str, *rest: str) -> None:
        _arrive(threads, number, rest[:-1], bool(aligned or not long_name))
        votes = (threads.read(rest[-1], "pred") != 0).reshape(threads.launch.grid, -1)
        present = threads.mask.reshape(votes.shape)
        yes, everyone = (votes & present).sum(axis=1), present.sum(axis=1)
        outcome = {"popc": yes, "and": yes == everyone, "or": yes != 0}[op]
        threads.write(target, words_of(outcome[threads.blocks]))

    return run


def _groups(threads: Threads, mask: str) -> Iterator[tuple[Words, Words]]:
    """The threads that act together, and their positions in their warp."""
    masks, positions = threads.read(mask, "b32"), threads.ids % WARP
    firsts = np.arange(threads.count) - positions
    if (masks >> words_of(positions) & 1 == 0)[threads.lanes].any():
        raise Fault("a thread is not in its own member mask")
    for first, named in sorted(set(zip(firsts[threads.lanes].tolist(), masks[threads.lanes].tolist(), strict=True))):
        group = np.flatnonzero((firsts == first) & (named >> positions & 1 == 1) & threads.alive)
        if not threads.mask[group].all() or (masks[group] != named).any():
            raise Unsupported("threads of a member mask that arrive by different instructions are not implemented")
        yield group, positions[group]


@action("bar.warp.sync")
def _warp_barrier() -> Action:
    def run(threads: Threads, mask: str) -> None:
        list(_groups(threads, mask))

    return run


@action("shfl.sync.(up|down|bfly|idx).b32")
def _shuffle(mode: str) -> Action:
    def run(threads: Threads, target: str, a: str, b: str, c: str, mask: str) -> None:
        values, deltas, shapes = (threads.read(text, "b32").view(np.int64) for text in (a, b, c))
        results = np.zeros((2, threads.count), np.uint64)
        for group, own in _groups(threads, mask):
            offered = np.full(WARP, threads.options.junk & MASKS["b32"])
            offered[own] = values[group]
            delta, clamp, segment = deltas[group] & 31, shapes[group] & 31, shapes[group] >> 8 & 31
            lowest = own & segment
            limit = lowest | clamp & ~segment
            sources = {"up": own - delta, "down": own + delta, "bfly": own ^ delta, "idx": lowest | delta & ~segment}
            source = sources[mode]
            in_range = source >= limit if mode == "up" else source <= limit
            results[:, group] = offered[np.where(in_range, source, own)], in_range
        for name, words in zip(target.split("|"), results, strict=False):
            threads.write(name, words)

    return run


def _across_warp(type_: str, decide: Callable[[list[int], list[int]], int | list[int]]) -> Action:
    """`decide` takes a group's values and their positions in the warp."""

    def run(threads: Threads, target: str, source: str, mask: str) -> None:
        values, results = value_of(threads.read(source, type_), type_), np.zeros(threads.count, np.int64)
        for group, own in _groups(threads, mask):
            results[group] = decide(values[group].tolist(), own.tolist())
        threads.write(target, words_of(results) & MASKS["b32"])

    return run


def _matching(values: list[int], positions: list[int], wanted: int) -> int:
    return sum(1 << position for value, position in zip(values, positions, strict=True) if value == wanted)


@action("vote.sync.(all|any|uni|ballot).(?:pred|b32)")
def _vote(mode: str) -> Action:
    decisions: dict[str, Callable[[list[int], list[int]], int]] = {
        "all": lambda votes, positions: all(votes),
        "any": lambda votes, positions: any(votes),
        "uni": lambda votes, positions: len(set(votes)) == 1,
        "ballot": lambda votes, positions: _matching(votes, positions, 1),
    }
    return _across_warp("pred", decisions[mode])


@action("match.any.sync.(b32|b64)")
def _match(type_: str) -> Action:
    return _across_warp(type_, lambda values, positions: [_matching(values, positions, value) for value in values])


@action("redux.sync.(add|min|max|and|or|xor).([bus]32)")
def _reduce(op: str, type_: str) -> Action:
    fold = {"min": min, "max": max}.get(op) or getattr(operator, f"__{op}__")
    return _across_warp(type_, lambda values, positions: functools.reduce(fold, values))
