"""Instructions that move data: mov, ld, st, cvta, atomics and the stack (PTX ISA 9.7.9, 9.7.13.5, 9.7.17)."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from oracles.emulation import ieee
from oracles.emulation.stops import Fault, Unsupported
from oracles.ptx.accesses import ASYNC_COPY, HINTS, POLICY, AccessForm, access_form, fence_form
from oracles.ptx.actions import Action, action
from oracles.ptx.collectives import check_uniform
from oracles.ptx.float_forms import finished
from oracles.ptx.forms import MASKS, Words, lookup, value_of, words_of
from oracles.ptx.memory import BLOCK_BITS, CLUSTER, UNITS, WINDOWS
from oracles.ptx.syntax import TYPE_BITS
from oracles.ptx.threads import Threads, base_and_offset, elements

_MOST_REACHES = 256


@action("mov.(pred|[bus](?:16|32|64)|b128|f32|f64)")
def _move(type_: str) -> Action:
    def run(threads: Threads, target: str, source: str) -> None:
        if target[0] != "{" and source[0] != "{" and type_ != "b128":
            threads.write(target, threads.read(source, type_))
            return
        targets, sources = elements(target), elements(source)
        part = f"b{TYPE_BITS[type_] // max(len(targets), len(sources))}" if "{" in target + source else type_
        words = threads.read(sources[0], part)
        if type_ == "b128":
            words = words.astype(object)
        for index, text in enumerate(sources[1:], 1):
            words = words | threads.read(text, part).astype(words.dtype) << index * TYPE_BITS[part]
        if len(targets) == 1:
            threads.write(targets[0], words)
            return
        for index, name in enumerate(targets):
            threads.write(name, words_of(words >> index * TYPE_BITS[part]) & MASKS[part])

    return run


def space_of(threads: Threads, name: str, space: str) -> str:
    if not space and (variable := threads.variable(name)):
        space = variable[0]  # A variable's name in a generic access stands for its generic address.
    if space == "param" and not threads.frame.function.is_entry:
        return "local"  # Where a function's parameter goes once its address is taken.
    return space


def addresses_of(threads: Threads, name: str, offset: int) -> Words:
    """The address `name + offset` in each running thread."""
    addresses = threads.read(name, "b64") + (offset & MASKS["b64"]) if offset else threads.read(name, "b64")
    return addresses if threads.everyone else addresses[threads.lanes]


def _locate(threads: Threads, name: str, offset: int, space: str, size: int, kind: str) -> Words:
    if name[0] != "%" or space == "param":
        space = space_of(threads, name, space)
    register = threads.read(name, "b64")
    known = threads.reaches.get((id(register), space))
    if known is None or known[1] is not threads.stack:
        if len(threads.reaches) > _MOST_REACHES:  # A long loop makes new addresses without end.
            threads.reaches.clear()
        found = threads.memory.reach(addresses_of(threads, name, 0), threads.lanes, space, threads.stack)
        known = threads.reaches[id(register), space] = register, threads.stack, found
    if (reach := known[2]).allows(offset, size, kind):
        return reach.indices + offset if offset else reach.indices
    return threads.memory.locate(addresses_of(threads, name, offset), threads.lanes, space, size, kind, threads.stack)


def _from_bytes(data: Words, size: int) -> Words:
    """One row of bytes per thread, as one row of words per element."""
    words = np.ascontiguousarray(data).view(UNITS[min(size, 8)]).T.astype(np.uint64)
    return words if size <= 8 else words[::2].astype(object) | words[1::2].astype(object) << 64


def _to_bytes(rows: list[Words], size: int) -> Words:
    if size > 8:
        rows = [words_of(words.astype(object) >> at) for words in rows for at in (0, 64)]
    return np.stack(rows, axis=1).astype(UNITS[min(size, 8)]).view(np.uint8)


def spread(threads: Threads, words: Words) -> Words:
    """Values for the running threads, placed among all of them."""
    if threads.everyone:
        return words
    spread = np.zeros(threads.count, words.dtype)
    spread[threads.lanes] = words
    return spread


def _parameter_words(held: Words, offset: int, size: int) -> Words:
    """A call's parameters are not in memory: ptxas keeps them in registers, with no alignment to speak of."""
    return held[:, offset : offset + size].view(UNITS[size])[:, 0]


def _load_parameter(threads: Threads, held: Words, offset: int, size: int) -> Words:
    if not 0 <= offset <= held.shape[1] - size:
        span = np.arange(offset, offset + size)
        inside, junk = (span >= 0) & (span < held.shape[1]), np.uint8(threads.options.junk & 0xFF)
        held, offset = np.where(inside, held.take(span, axis=1, mode="clip"), junk), 0
    return _parameter_words(held, offset, size).astype(np.uint64)


@action(r"((?:ldu?|st|atom|red)(?:.[\w:]+)+)")
def _access(name: str) -> Action | None:
    """One thread runs at a time and memory is always up to date, so ordering, scope and caching change nothing."""
    if not (form := access_form(name)):
        return None
    form = form._replace(space=CLUSTER) if form.is_of_cluster else form
    run = {"ld": _load, "ldu": _uniform_load, "st": _store, "atom": _atomic, "red": _atomic}[form.opcode](form)
    return (lambda threads, *operands: run(threads, *operands[:-1])) if form.has_policy else run


def _uniform_load(form: AccessForm) -> Action:
    load = _load(form)

    def run(threads: Threads, target: str, address: str) -> None:
        check_uniform(threads, threads.read(base_and_offset(address)[0], "b64"), "the address of ldu")
        load(threads, target, address)

    return run


def _load(form: AccessForm) -> Action:
    space, stale, type_ = form.space, form.is_noncoherent, form.type
    size, total = min(form.size, 8), form.size * form.length
    places = range(0, total, size)

    def run(threads: Threads, target: str, address: str) -> None:
        name, offset = base_and_offset(address)
        if space == "param" and (held := threads.frame.parameters.get(name)) is not None:
            rows = [_load_parameter(threads, held, offset + at, size) for at in places]
        else:
            indices = _locate(threads, name, offset, space, total, "load")
            words = (threads.initial if stale and not threads.options.liberty & 1 else threads.memory.words)[size]
            if total == size and target[0] != "{":
                threads.write_extended(target, spread(threads, words[indices].astype(np.uint64)), type_)
                return
            rows = [spread(threads, words[at:][indices].astype(np.uint64)) for at in places]
        if type_ == "b128":
            rows = [
                low.astype(object) | high.astype(object) << 64 for low, high in zip(rows[::2], rows[1::2], strict=True)
            ]
        for register, row in zip(elements(target), rows, strict=True):
            threads.write_extended(register, row, type_)

    return run


def _store(form: AccessForm) -> Action:
    space, type_ = form.space, form.type
    size, total = min(form.size, 8), form.size * form.length
    places = range(0, total, size)

    def run(threads: Threads, address: str, source: str) -> None:
        name, offset = base_and_offset(address)
        texts = elements(source)
        rows = [threads.read("0" if text == "_" else text, type_) for text in texts]
        if type_ == "b128":
            rows = [words_of(words.astype(object) >> at) for words in rows for at in (0, 64)]
        if not threads.everyone:
            rows = [words[threads.lanes] for words in rows]
        if space == "param" and (held := threads.frame.parameters.get(name)) is not None:
            if not 0 <= offset <= held.shape[1] - total:
                raise Fault("store past the end of a parameter")
            for at, words in zip(places, rows, strict=True):
                _parameter_words(held, offset + at, size)[... if threads.everyone else threads.lanes] = words
            return
        has_gaps = "_" in texts  # Then the whole must be aligned, and only the rest in bounds.
        indices = _locate(threads, name, offset, space, total, "load" if has_gaps else "store")
        memory = threads.memory.words[size]
        for at, words in zip(places, rows, strict=True):
            if has_gaps and texts[at * len(texts) // total] == "_":
                continue
            if has_gaps:
                _locate(threads, name, offset + at, space, size, "store")
            if threads.options.liberty & 1:  # The last of several racing stores stays.
                memory[indices[::-1] + at] = words[::-1]
            else:
                memory[indices + at if at else indices] = words

    return run


@action("cvta(.to)?.(global|shared|local|const|param)(?:::(?:cta|entry)|(::cluster))?.u64")
def _convert_address(to_space: str, space: str, of_cluster: str) -> Action:
    bits = 40 if of_cluster else 32

    def run(threads: Threads, target: str, source: str) -> None:
        words = threads.read(source, "u64")
        words = words - WINDOWS[space] if to_space else words + WINDOWS[space]
        if space != "global":  # Outside its window, an address has no counterpart.
            words = threads.options.perturbed(
                words, (words if to_space else words - WINDOWS[space]) >> bits != 0, MASKS["b64"]
            )
        threads.write(target, words)

    return run


@action("isspacep.(global|shared|local|const|param)(?:::(?:cta|entry))?")
def _is_in_space(space: str) -> Action:
    def run(threads: Threads, target: str, source: str) -> None:
        window = threads.read(source, "u64") >> 32 << 32
        others = [WINDOWS[name] for name in ("shared", "local", "const")]  # The param window lies in global space.
        threads.write(target, words_of(~np.isin(window, others) if space == "global" else window == WINDOWS[space]))

    return run


@action("mapa(?:.shared::cluster)?.u64")
def _map_address() -> Action:
    def run(threads: Threads, target: str, source: str, rank: str) -> None:
        blocks, ranks = threads.geometry.blocks_by_rank(), threads.read(rank, "u32") * threads.mask
        if threads.launch.grid >= BLOCK_BITS >> 32:
            raise Unsupported("mapa in a grid of so many blocks is not implemented")
        if (ranks >= blocks.shape[1]).any():
            raise Fault("mapa of a block that the cluster lacks")
        threads.memory.is_distributed = True
        own = threads.read(source, "u64") & ~np.uint64(BLOCK_BITS)
        named = np.where(blocks[threads.clusters, ranks] == threads.blocks, 0, blocks[threads.clusters, ranks] + 1)
        threads.write(target, own | words_of(named) << 32)

    return run


@action("getctarank(?:.shared::cluster)?.u64")
def _rank_of_address() -> Action:
    def run(threads: Threads, target: str, source: str) -> None:
        named = (threads.read(source, "u64") >> 32 & BLOCK_BITS >> 32).astype(np.int64)
        blocks = np.where(named, named - 1, threads.blocks) % threads.launch.grid
        threads.write(target, words_of(threads.geometry.rank_in_cluster()[blocks * threads.launch.block]))

    return run


def _float_sum(threads: Threads, type_: str, in_global: Words) -> Callable[[Words, Words], Words]:
    def add(old: Words, new: Words, element: str) -> Words:
        def flushed(words: Words) -> Words:  # Only f32 flushes, and only in global memory.
            return np.where(in_global & (element == "f32"), ieee.flush(words, element), words)

        total = ieee.unpack(flushed(old), element) + ieee.unpack(flushed(new), element)
        return flushed(finished(threads.options, total, element))

    if type_.endswith("x2"):
        return lambda a, b: add(a & 0xFFFF, b & 0xFFFF, type_[:-2]) | add(a >> 16, b >> 16, type_[:-2]) << 16
    return lambda a, b: add(a, b, type_)


_UPDATES: dict[str, Callable[..., Any]] = {
    "add": lambda type_, old, b: old + b,
    "and": lambda type_, old, b: old & b,
    "or": lambda type_, old, b: old | b,
    "xor": lambda type_, old, b: old ^ b,
    "exch": lambda type_, old, b: b,
    "cas": lambda type_, old, b, c: np.where(old == b, c, old),
    "inc": lambda type_, old, b: (old + 1) * (old < b),
    "dec": lambda type_, old, b: np.where((old == 0) | (old > b), b, old - 1),
    "min": lambda type_, old, b: np.where(value_of(old, type_) < value_of(b, type_), old, b),
    "max": lambda type_, old, b: np.where(value_of(old, type_) > value_of(b, type_), old, b),
}


def _atomic(form: AccessForm) -> Action:
    """Each element of a vector is an operation of its own."""
    space, type_, size = form.space, form.type, form.size
    extreme = lookup(f"{form.operation}.{type_}") if "f" in type_ and form.operation != "add" else None

    def update(threads: Threads, indices: Words, in_global: Words, values: list[Words]) -> Words:
        memory, seen = threads.memory, np.zeros(len(indices), object if size > 8 else np.uint64)
        waiting = np.arange(len(indices))[:: -1 if threads.options.liberty & 1 else 1]
        while len(waiting):  # In each round, the first thread that waits for each address.
            first = np.unique(indices[waiting], return_index=True)[1]
            turn, waiting = waiting[first], np.delete(waiting, first)
            where = indices[turn, None] + np.arange(size)
            old = seen[turn] = _from_bytes(memory.bytes[where], size)[0]
            if extreme:
                new = extreme.compute(threads.options, old, values[0][turn])
            elif "f" in type_:
                new = _float_sum(threads, type_, in_global[turn])(old, values[0][turn])
            else:
                new = _UPDATES[form.operation](type_, old, *[value[turn] for value in values])
            memory.bytes[where] = _to_bytes([new], size)
        return seen

    def run(threads: Threads, *operands: str) -> None:
        address, *sources = operands[1:] if form.opcode == "atom" else operands
        name, offset = base_and_offset(address)
        memory, indices = threads.memory, _locate(threads, name, offset, space, size * form.length, "atomic")
        in_global = memory.table.spaces[memory.slots_of(addresses_of(threads, name, offset))] == "global"
        columns = [[threads.read(text, type_)[threads.lanes] for text in elements(source)] for source in sources]
        for at, values in enumerate(zip(*columns, strict=True)):
            seen = update(threads, indices + at * size, in_global, list(values))
            if form.opcode == "atom" and operands[0] != "_":
                threads.write(elements(operands[0])[at], spread(threads, seen))

    return run


@action(ASYNC_COPY)
def _copy_asynchronously(policy: str) -> Action:
    """It completes at once, which is one of the legal times."""

    def run(threads: Threads, target: str, source: str, size_text: str, *rest: str) -> None:
        size, mask = int(threads.read(size_text, "u32")[0]), threads.mask
        lengths = threads.filled(size)
        for text in rest[:-1] if policy else rest:
            is_flag = threads.frame.function.register_bits(text.lstrip("!")) == 1
            lengths = (threads.read(text, "pred") == 0) * lengths if is_flag else threads.read(text, "u32")
        if (lengths[threads.lanes] > size).any():
            raise Fault("cp.async of more bytes than its size")
        data = np.zeros((threads.count, size), np.uint8)
        threads.select(mask & (lengths != 0))
        if len(threads.lanes):
            data[threads.lanes] = threads.memory.spans(size)[
                _locate(threads, *base_and_offset(source), "global", size, "load")
            ]
        threads.select(mask)
        data *= np.arange(size, dtype=np.uint64) < lengths[:, None]
        threads.memory.spans(size)[_locate(threads, *base_and_offset(target), "shared", size, "store")] = data[
            threads.lanes
        ]

    return run


def _nothing(threads: Threads, *operands: str) -> None:
    pass


@action(f"{HINTS}|cp.async.(?:commit_group|wait_group|wait_all)")
def _hint() -> Action:
    return _nothing


@action(r"((?:membar|fence)(?:.\w+)*)")
def _fence(name: str) -> Action | None:
    return _nothing if fence_form(name) else None


@action(POLICY)
def _create_policy() -> Action:
    return lambda threads, target, *operands: threads.write(target, threads.filled(threads.options.junk))


@action("alloca.(u32|u64)")
def _alloca(type_: str) -> Action:
    def run(threads: Threads, target: str, size: str, align: str = "8") -> None:
        sizes = np.minimum(threads.read(size, type_), 1 << 40).view(np.int64)
        threads.write(target, threads.push(sizes, max(8, int(threads.read(align, "u32")[0]))))

    return run


@action("stacksave.u(?:32|64)")
def _save_stack() -> Action:
    return lambda threads, target: threads.write(target, threads.stack)


@action("stackrestore.(u32|u64)")
def _restore_stack(type_: str) -> Action:
    def run(threads: Threads, source: str) -> None:
        saved = threads.read(source, type_)
        if ((saved < threads.stack) | (saved > threads.frame.floor))[threads.lanes].any():
            raise Fault("stackrestore of an address that is not in the frame")
        threads.stack = np.where(threads.mask, saved, threads.stack)

    return run
