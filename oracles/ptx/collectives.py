"""Barriers, shuffles, votes and warp reductions (PTX ISA 9.7.9.6 and 9.7.13)."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterator

import numpy as np

from oracles.emulation.stops import Divergence, Fault, Unsupported
from oracles.ptx.actions import Action, action
from oracles.ptx.forms import MASKS, Words, lookup, value_of, words_of
from oracles.ptx.threads import WARP, Threads

_BARRIERS = 16  # Of each block.
_FOR_THE_WARP = (
    "shfl",
    "vote",
    "match",
    "redux",
    "elect",
    "bar.warp",
    "call",
    "mma",
    "wmma",
    "ldmatrix",
    "stmatrix",
    "movmatrix",
)


@functools.cache
def patience(form: str) -> int:
    """How long threads wait for others before an instruction. Those at the lowest number run first."""
    if form.startswith(_FOR_THE_WARP):
        return 1
    return 2 if form.startswith(("bar", "mbarrier.test_wait", "mbarrier.try_wait")) else 0


def warps_of(threads: Threads) -> Words:
    """For each thread, the first thread of its warp."""
    firsts: Words = np.arange(threads.count) - threads.ids % WARP
    return firsts


def check_uniform(threads: Threads, words: Words, what: str) -> None:
    warps, own = warps_of(threads)[threads.lanes], words[threads.lanes]
    if ((warps[1:] == warps[:-1]) & (own[1:] != own[:-1])).any():
        raise Divergence(f"the threads of a warp differ in {what}")


def _arrive(threads: Threads, number: str, count: tuple[str, ...], aligned: bool) -> Words:
    """Gives each thread the number of the group that it meets in."""
    numbers, warps = threads.read(number, "u32"), warps_of(threads)
    groups: Words = threads.blocks * _BARRIERS + (numbers % _BARRIERS).astype(np.int64)
    if count:  # Warps are counted whole.
        arrived = np.bincount(
            groups[threads.lanes[np.unique(warps[threads.lanes], return_index=True)[1]]], minlength=groups.max() + 1
        )
        if (threads.read(count[0], "u32") != WARP * arrived[groups])[threads.lanes].any():
            raise Unsupported("threads that a barrier counts, and that do not arrive together, are not implemented")
    elif len(set(numbers[threads.lanes].tolist())) > 1:
        raise Unsupported("threads that wait at different barriers are not implemented")
    units = warps if count else threads.blocks
    missing = np.isin(units, units[threads.lanes]) & threads.alive & ~threads.mask
    if missing.any():
        # Whole warps may wait at another instruction, and inside a call the others may yet exit.
        if aligned and not threads.depth and np.isin(warps[missing], warps[threads.lanes]).any():
            raise Fault("only some threads of a warp reach an aligned barrier")
        raise Unsupported("threads that reach a barrier by different instructions are not implemented")
    return groups


@action("barrier.cluster.(arrive|wait)(?:.(?:release|relaxed|acquire))?(?:.aligned)?")
def _cluster_barrier(op: str) -> Action:
    def run(threads: Threads) -> None:
        members = np.isin(threads.clusters, threads.clusters[threads.lanes]) & threads.alive
        if op == "wait" and (members & ~threads.mask).any():
            raise Unsupported("threads that wait for their cluster at different instructions are not implemented")

    return run


@action("bar(rier)?(?:.cta)?.sync(.aligned)?")
def _barrier(long_name: str, aligned: str) -> Action:
    def run(threads: Threads, number: str, *count: str) -> None:
        _arrive(threads, number, count, bool(aligned or not long_name))

    return run


@action("bar(rier)?(?:.cta)?.red.(popc|and|or)(.aligned)?.(?:u32|pred)")
def _reducing_barrier(long_name: str, op: str, aligned: str) -> Action:
    def run(threads: Threads, target: str, number: str, *rest: str) -> None:
        groups = _arrive(threads, number, rest[:-1], bool(aligned or not long_name))
        votes = (threads.read(rest[-1], "pred") != 0) & threads.mask
        yes, everyone = (np.bincount(groups, part).astype(np.int64)[groups] for part in (votes, threads.mask))
        threads.write(target, words_of({"popc": yes, "and": yes == everyone, "or": yes != 0}[op]))

    return run


def _groups(threads: Threads, mask: str) -> Iterator[tuple[Words, Words]]:
    """The threads that act together, and their positions in their warp."""
    masks, positions = threads.read(mask, "b32"), threads.ids % WARP
    firsts = warps_of(threads)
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
        _write_both(threads, target, results)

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


def _write_both(threads: Threads, target: str, results: Words) -> None:
    """For a destination `d|p`, whose predicate may be left out."""
    for name, words in zip(target.split("|"), results, strict=False):
        threads.write(name, words)


@action("match.all.sync.(b32|b64)")
def _match_all(type_: str) -> Action:
    def run(threads: Threads, target: str, source: str, mask: str) -> None:
        values, results = threads.read(source, type_), np.zeros((2, threads.count), np.uint64)
        for group, own in _groups(threads, mask):
            if (values[group] == values[group[0]]).all():
                results[0, group], results[1, group] = (1 << own).sum(), 1
        _write_both(threads, target, results)

    return run


@action("redux.sync.(min|max)(.abs)?(.NaN)?.f32")
def _reduce_floats(op: str, absolute: str, keeps_nan: str) -> Action:
    form = lookup(f"{op}{keeps_nan}.f32")
    assert form

    def run(threads: Threads, target: str, source: str, mask: str) -> None:
        values, results = (
            threads.read(source, "f32") & (MASKS["b32"] >> bool(absolute)),
            np.zeros(threads.count, np.uint64),
        )
        for group, _ in _groups(threads, mask):
            terms = values[group, None]
            results[group] = functools.reduce(functools.partial(form.compute, threads.options), terms, terms[0])
        threads.write(target, results)

    return run


@action("elect.sync")
def _elect() -> Action:
    def run(threads: Threads, target: str, mask: str) -> None:
        results = np.zeros((2, threads.count), np.uint64)
        for group, own in _groups(threads, mask):
            leader = own[-1 if threads.options.guess & 1 else 0]  # The ISA does not say which.
            results[0, group], results[1, group] = leader, own == leader
        _write_both(threads, target, results)

    return run


@action("activemask.b32")
def _active_mask() -> Action:
    """The threads that are here together, or in another way each by itself."""

    def run(threads: Threads, target: str) -> None:
        own, warps = (1 << threads.ids % WARP) * threads.mask, warps_of(threads)
        threads.write(target, words_of(own if threads.options.liberty & 1 else np.bincount(warps, own)[warps]))

    return run
