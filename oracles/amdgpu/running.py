"""Runs the waves of a launch in turns."""

from __future__ import annotations

from collections import deque

from oracles.amdgpu import externals
from oracles.amdgpu.decoding import Jump, Operation
from oracles.amdgpu.dispatch import Dispatch
from oracles.amdgpu.instructions import decode, decode_indexed
from oracles.amdgpu.registers import INDEXED
from oracles.amdgpu.wave import Wave
from oracles.buffers import Buffers
from oracles.emulation.stops import Fault, Stop, Unsupported
from oracles.printing import Printed, in_order
from oracles.symptom import Kind
from warpsmith import limits
from warpsmith.deadline import Deadline

_TURN = 5000  # Instructions. A block that has not ended by then may be waiting for another, so one more starts.
_DIVERGENCE = 16  # A wave runs the paths of all its lanes, and a loop of compare-and-swap serves one at a time.
_RETURN_ADDRESS = 30


class Program:
    """The instructions of a dispatch, each decoded when it first runs."""

    def __init__(self, dispatch: Dispatch) -> None:
        self.dispatch, self.code = dispatch, dispatch.listing.code
        self.operations: list[Operation | None] = [None] * (len(self.code) + 1)

    def decoded(self, at: int) -> Operation:
        if at == len(self.code):
            raise Fault("it runs past the end of its code")
        operation = self.operations[at] = decode(self.dispatch.linker.linked(self.code[at]), self.dispatch.processor)
        return operation

    @property
    def forms(self) -> frozenset[str]:
        """The mnemonics that have run."""
        return frozenset(
            line.text.split(None, 1)[0] for line, one in zip(self.code, self.operations, strict=False) if one
        )


class Run:
    def __init__(self, program: Program, way: int, deadline: Deadline) -> None:
        self.program, self.dispatch, self.device = program, program.dispatch, program.dispatch.device(way)
        self._deadline, steps = deadline, program.dispatch.job.steps
        self._most_steps = limits.EMULATOR_STEPS if steps is None else _DIVERGENCE * steps

    def finish(self) -> tuple[Buffers, Printed]:
        """Raises Stop."""
        order = -1 if self.device.way else 1
        waiting, running = deque(range(self.dispatch.job.launch.grid)[::order]), deque[list[Wave]]()
        while waiting or running:
            if waiting:
                number = waiting.popleft()
                running.appendleft(self.dispatch.block(self.device, number)[::order])
                for wave in running[0]:
                    self._jump(wave, self.dispatch.entry)
                if number == 0:
                    first_lds = running[0][0].lds
            for _ in range(len(running)):
                if waves := self._turn(running.popleft()):
                    running.append(waves)
        return self.dispatch.contents(self.device, first_lds), in_order(self.device.printed)

    def _turn(self, waves: list[Wave]) -> list[Wave]:
        """Runs a block until a wave uses up its turn. Gives the waves that have not ended."""
        while waves:
            for wave in waves:
                if not wave.is_at_barrier:
                    self._advance(wave)
            waves = [wave for wave in waves if not wave.has_ended]
            if not all(wave.is_at_barrier for wave in waves):
                break
            for wave in waves:
                wave.is_at_barrier = False
        return waves

    def _advance(self, wave: Wave) -> None:
        if wave.steps > self._most_steps:
            if self.dispatch.job.steps is None:
                raise Unsupported(f"it runs longer than the limit of {self._most_steps} instructions")
            raise Fault("it never ends", Kind.ENDLESS)
        if self._deadline.has_passed():
            raise Unsupported(f"it runs longer than the emulator's limit of {self._deadline.seconds:g} seconds")
        operations, at = self.program.operations, wave.pc
        try:
            for count in range(1, _TURN + 1):  # noqa: B007 (it is read after the loop)
                at = wave.pc
                operation = operations[at] or self.program.decoded(at)
                wave.pc = at + 1
                if operation.uses & wave.guarded:
                    operation = self.checked(wave, operation, at)
                if (outcome := self.execute(wave, operation, at)) is not None:
                    if isinstance(outcome, Jump):
                        self._jump(wave, outcome.target)
                    if wave.has_ended or wave.is_at_barrier:
                        break
        except Stop as stop:
            stop.instruction = self.program.code[min(at, len(self.program.code) - 1)].text
            raise
        wave.steps += count

    def execute(self, wave: Wave, operation: Operation, at: int) -> object:
        """Tracing overrides this and `checked`."""
        return operation.run(wave)

    def checked(self, wave: Wave, operation: Operation, at: int) -> Operation:
        if operation.uses & wave.guarded & INDEXED:
            operation = decode_indexed(self.program.code[at].text, self.dispatch.processor, wave.indexing)
        wave.check(operation.uses)
        return operation

    def _jump(self, wave: Wave, target: str | int) -> None:
        listing = self.dispatch.listing
        address = listing.labels.get(target, 0) if isinstance(target, str) else target
        if name := self.dispatch.linker.stubs.get(address):
            externals.call(wave, name, self.dispatch.processor, self.dispatch.geometry)
            address = wave.sgprs[_RETURN_ADDRESS] | wave.sgprs[_RETURN_ADDRESS + 1] << 32
        if address not in listing.index_of:
            raise Fault("it jumps to an address that has no instruction")
        wave.pc = listing.index_of[address]
