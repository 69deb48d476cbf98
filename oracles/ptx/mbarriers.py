"""`mbarrier` within a block (PTX ISA 9.7.13.15). Its 64 bits hold its phase and its expected and pending counts."""

from __future__ import annotations

import numpy as np

from oracles.emulation.stops import Fault, Unsupported
from oracles.ptx.actions import Action, action
from oracles.ptx.forms import Words
from oracles.ptx.movement import addresses_of, space_of, spread
from oracles.ptx.threads import Threads, base_and_offset

_COUNT_BITS = 20
_COUNT, _PHASE = (1 << _COUNT_BITS) - 1, 1 << 2 * _COUNT_BITS
_ORDER = "(?:.(?:release|acquire|relaxed))?(?:.(?:cta|cluster))?"
_SPACE = "(.shared(?:::cta)?)?.b64"


def _places(threads: Threads, address: str, space: str) -> Words:
    name, offset = base_and_offset(address)
    where = addresses_of(threads, name, offset), threads.lanes, space_of(threads, name, space and "shared")
    return threads.memory.locate(*where, 8, "store", threads.stack)


@action(f"mbarrier.(init|inval){_SPACE}")
def _initialize(op: str, space: str) -> Action:
    def run(threads: Threads, address: str, count: str = "0") -> None:
        counts = threads.read(count, "u32")[threads.lanes] & _COUNT
        threads.memory.words[8][_places(threads, address, space)] = counts << _COUNT_BITS | counts

    return run


@action(f"mbarrier.arrive(_drop)?(?:.noComplete)?{_ORDER}{_SPACE}")
def _arrive(drops: str, space: str) -> Action:
    def run(threads: Threads, target: str, address: str, count: str = "1") -> None:
        words, tokens = threads.memory.words[8], []
        counts = threads.read(count, "u32")[threads.lanes].tolist()
        for place, number in zip(_places(threads, address, space).tolist(), counts, strict=True):
            tokens.append(held := int(words[place]))
            if number > held & _COUNT:
                raise Fault("more arrivals than an mbarrier waits for")
            held -= number + (number << _COUNT_BITS) * bool(drops)
            words[place] = held if held & _COUNT else held + _PHASE + (held >> _COUNT_BITS & _COUNT)
        threads.write(target, spread(threads, np.array(tokens, np.uint64)))

    return run


@action(f"mbarrier.(?:test|try)_wait(.parity)?{_ORDER}{_SPACE}")
def _test(by_parity: str, space: str) -> Action:
    def run(threads: Threads, target: str, address: str, asked: str, *limit: str) -> None:
        phases = threads.memory.words[8][_places(threads, address, space)] // _PHASE
        own = threads.read(asked, "u32" if by_parity else "b64")[threads.lanes]
        if not ((phases ^ (own if by_parity else own // _PHASE)) & 1).all():
            raise Unsupported("threads that wait at an mbarrier before the others arrive are not implemented")
        threads.write(target, threads.filled(1))

    return run
