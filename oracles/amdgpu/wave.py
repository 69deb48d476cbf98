"""The state of one wave: its registers, its mode, and the loads that it has not waited for."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from oracles.amdgpu.memory import Bytes, Global, Lds, Scratch
from oracles.amdgpu.registers import EXEC, INDEXED, NULL, SGPRS, VGPRS, first_in, name_of
from oracles.emulation.ieee import Words
from oracles.emulation.stops import Fault
from oracles.printing import Message

WORD = 0xFFFF_FFFF
WAYS = 2  # Of settling what is left open: junk and its complement, and the order of waves and of lanes.
SCALAR_LOADS, LDS_ACCESSES, VECTOR_LOADS = range(3)  # The queues that a wait counts.


class Lanes(NamedTuple):
    flags: Words
    numbers: Words  # Of those that are set.


@lru_cache(4096)
def lanes_in(mask: int, size: int) -> Lanes:
    flags = np.unpackbits(np.frombuffer(mask.to_bytes(8, "little"), np.uint8), count=size, bitorder="little") != 0
    return Lanes(flags, np.flatnonzero(flags))


def mask_of(flags: Words) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


@lru_cache(2 * WAYS)
def _junk(size: int, way: int) -> tuple[list[int], list[Words]]:
    words = np.random.default_rng(1).integers(0, WORD, (VGPRS + SGPRS, size)) ^ WORD * way
    return words[VGPRS:, 0].tolist(), list(words[:VGPRS])


@dataclass
class Device:
    """What all the waves of a run share."""

    memory: Global
    way: int
    scalar_cache: Bytes  # What scalar loads see. No store updates that cache, so in one way it is stale throughout.
    printed: list[Message] = field(default_factory=list)


class Wave:
    """A VGPR is an array of 32-bit numbers in int64, which is replaced and never changed. An SGPR is an int."""

    def __init__(self, device: Device, lds: Lds, scratch: Scratch, size: int, first_thread: int) -> None:
        self.device, self.lds, self.scratch, self.size, self.first_thread = device, lds, scratch, size, first_thread
        sgprs, vgprs = _junk(size, device.way)
        self.sgprs, self.vgprs = list(sgprs), list(vgprs)
        self.sgprs[NULL] = 0
        self.scc = bool(device.way)
        self.pc = 0  # The index of the next instruction.
        self.steps = 0
        self.mode = 0
        self.active, self.lanes = lanes_in(0, size)
        self.scratch_base = 0  # What the kernel must make of its scratch registers, where that is up to it.
        self.most_counted = 63, 63, 63  # For each queue.
        self.has_ended = self.is_at_barrier = False
        self.undeclared = 0  # The set of registers beyond the descriptor's counts.
        self.indexing = ""  # The operands that M0 indexes.
        self.guarded = 0  # An instruction that uses one of these registers needs a closer look.
        self._queues: tuple[list[int], ...] = ([], [], [])  # For each access in flight, the registers that it loads.

    def mask_at(self, first: int) -> int:
        """A bit for each lane, from one SGPR or two."""
        return self.sgprs[first] | self.sgprs[first + 1] << 32 if self.size == 64 else self.sgprs[first]

    def follow_exec(self) -> None:
        self.active, self.lanes = lanes_in(self.mask_at(EXEC), self.size)

    def set_exec(self, mask: int) -> None:
        self.sgprs[EXEC : EXEC + 2] = mask & WORD, mask >> 32
        self.follow_exec()

    def issue(self, queue: int, registers: int, is_flat: bool = False) -> None:
        """Notes an access. Only a load that returns in order may overwrite a register that another is loading."""
        if registers & self.guarded:
            in_order = (LDS_ACCESSES, VECTOR_LOADS) if is_flat else () if queue == SCALAR_LOADS else (queue,)
            others = (loads for at, loads in enumerate(self._queues) if at not in in_order)
            self._check(registers, _union([one for loads in others for one in loads]))
        self._queues[queue].append(registers)
        self.guarded |= registers
        self.wait(queue, self.most_counted[queue])  # A full counter stalls the wave.

    def wait(self, queue: int, left: int) -> None:
        """Until so many accesses are left. Scalar loads return in any order, so only a wait for all retires one."""
        loads = self._queues[queue]
        if len(loads) > left and not (left and queue == SCALAR_LOADS):
            del loads[: len(loads) - left]
            self.guard()

    def wait_for_all(self) -> None:
        for queue in range(len(self._queues)):
            self.wait(queue, 0)

    def guard(self) -> None:
        self.guarded = self.undeclared | self._pending() | INDEXED * bool(self.indexing)

    def _pending(self) -> int:
        return _union([registers for loads in self._queues for registers in loads])

    def check(self, registers: int) -> None:
        self._check(registers, self._pending())

    def _check(self, registers: int, pending: int) -> None:
        if beyond := registers & self.undeclared:
            raise Fault("a register is beyond those that the kernel declares", detail=name_of(first_in(beyond)))
        if early := registers & pending:
            raise Fault("a register is used before the wait for its load", detail=name_of(first_in(early)))


def _union(sets: list[int]) -> int:
    found = 0
    for one in sets:
        found |= one
    return found
