"""Runs a kernel again for a report, and notes one thread's registers and accesses. Fuzzing never uses this."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from oracles.amdgpu.decoding import Operation, Use
from oracles.amdgpu.memory import LOAD, STORE, Bytes
from oracles.amdgpu.operands import scalar_writer
from oracles.amdgpu.registers import NULL, Registers, name_of, registers_named
from oracles.amdgpu.running import Program, Run
from oracles.amdgpu.wave import Wave
from oracles.buffers import Buffers
from oracles.emulation.stops import Fault, Unsupported
from oracles.tracing import MOST_STEPS, Initializer, Question, Register, Step, Trace
from oracles.values import Place, Scalar, Span
from warpsmith import limits
from warpsmith.deadline import Deadline
from warpsmith.ir.types import FLOAT, I1, I32

_ANY_LANE = "v_readlane", "v_readfirstlane", "v_writelane"  # These act whether or not a given lane is on.


class _Watched(Run):
    def __init__(self, program: Program) -> None:
        super().__init__(program, 0, Deadline(limits.EMULATOR_SECONDS))
        self.fault = ""
        self.buffers: Buffers = ()

    def run(self) -> None:
        try:
            self.buffers = self.finish()[0]
        except Fault as fault:
            self.fault = str(fault)

    def span(self, wave: Wave, operation: Operation, lane: int) -> Span | None:
        """The first bytes that a lane reaches. Raises Fault."""
        locate, size, kind = operation.accesses[0]
        lanes, wave.lanes = wave.lanes, np.array([lane])
        try:
            parts = [part for part in locate(wave, size, kind) if len(part.positions)]
        finally:
            wave.lanes = lanes
        return Span(*self._place(wave, parts[0].memory, int(parts[0].positions[0])), size) if parts else None

    def _place(self, wave: Wave, memory: Bytes, position: int) -> Place:
        if memory is wave.lds:
            return Place("shared", position)
        if memory is wave.scratch:
            return Place("the stack", position % (len(memory.bytes) // wave.size))
        region = min(self.dispatch.layout.regions, key=lambda one: max(one.position - position, position - one.end))
        offset = position - region.position
        if region is not self.dispatch.kernarg:
            return Place(region.name, offset)
        starts = self.dispatch.argument_offsets
        index = max((at for at, start in enumerate(starts) if start <= offset), default=None)
        if index is None or self.dispatch.job.arguments[index].is_buffer:
            return Place("the arguments", offset)
        return Place(index, offset - starts[index])


class _Search(_Watched):
    """Finds the thread that faults, or the last to store to a place."""

    def __init__(self, program: Program, question: Question) -> None:
        super().__init__(program)
        self._wanted, self._last = question.place, question.thread
        self._storing = question.thread

    @property
    def thread(self) -> int:
        return self._last if self.fault else self._storing

    def checked(self, wave: Wave, operation: Operation, at: int) -> Operation:
        self._last = wave.first_thread + (int(wave.lanes[0]) if len(wave.lanes) else 0)
        return super().checked(wave, operation, at)

    def execute(self, wave: Wave, operation: Operation, at: int) -> object:
        for lane in wave.lanes.tolist() if operation.accesses else wave.lanes[:1].tolist():
            self._last = wave.first_thread + lane
            span = self.span(wave, operation, lane) if operation.accesses else None
            if span and self._wanted and span.covers(self._wanted) and operation.accesses[0].kind != LOAD:
                self._storing = self._last
        return operation.run(wave)


class _Recording(_Watched):
    def __init__(self, program: Program, question: Question) -> None:
        super().__init__(program)
        self._question = question
        self.steps: list[Step] = []

    def checked(self, wave: Wave, operation: Operation, at: int) -> Operation:
        try:
            return super().checked(wave, operation, at)
        except Fault:
            self.steps.append(self._before(wave, operation, at, self._question.thread % wave.size))
            raise

    def _registers(self, wave: Wave, uses: tuple[Use, ...], lane: int) -> tuple[Register, ...]:
        """One for each word, so that a pair and its halves have the same names."""
        found = []
        for text, type_ in uses:
            if (registers := registers_named(text)) is None:
                found.append(Register(text, Scalar(I1, int(wave.scc))))
                continue
            words = [_value(wave, one, lane) for one in registers.each()]
            for at, (one, word) in enumerate(zip(registers.each(), words, strict=True)):
                pair = words[at & ~1 :][:2]
                place = self._pointed_to(pair[0] | pair[1] << 32) if len(pair) == 2 else None
                if one.is_vector or one.first != NULL:
                    found.append(
                        Register(name_of(one), Scalar(FLOAT if type_.lower() == "f32" else I32, word, place=place))
                    )
        return tuple(dict.fromkeys(found))

    def _pointed_to(self, address: int) -> Place | None:
        region = self.dispatch.layout.region_at(address)
        is_near = region and abs(address - region.address) < limits.MEMORY_BYTES
        return Place(region.name, address - region.address) if region and is_near else None

    def _before(self, wave: Wave, operation: Operation, at: int, lane: int) -> Step:
        line, span = self.program.code[at], None
        kind = operation.accesses[0].kind if operation.accesses else ""
        with suppress(Fault):
            span = self.span(wave, operation, lane) if kind else None
        return Step(
            line.number,
            line.text,
            self._registers(wave, operation.reads, lane),
            address=self._registers(wave, operation.address, lane),
            loads=span if kind != STORE else None,
            stores=span if kind != LOAD else None,
            is_branch=line.text.startswith("s_cbranch"),
        )

    def execute(self, wave: Wave, operation: Operation, at: int) -> object:
        lane, text = self._question.thread - wave.first_thread, self.program.code[at].text
        is_own = 0 <= lane < wave.size and wave.first_thread // self._block == self._question.thread // self._block
        if not is_own or not (wave.active[lane] or text.startswith(("s_", *_ANY_LANE))):
            return operation.run(wave)
        if len(self.steps) >= MOST_STEPS:
            raise Unsupported("it runs too long to trace")
        self.steps.append(self._before(wave, operation, at, lane))
        outcome = operation.run(wave)
        self.steps[-1] = self.steps[-1]._replace(writes=self._registers(wave, operation.writes, lane))
        if (patch := self._question.patch) and patch.step == len(self.steps) - 1:
            _put(wave, patch.register, lane, patch.bits)
        return outcome

    @property
    def _block(self) -> int:
        return self.dispatch.job.launch.block


def _value(wave: Wave, register: Registers, lane: int) -> int:
    return int(wave.vgprs[register.first][lane]) if register.is_vector else wave.sgprs[register.first]


def _put(wave: Wave, name: str, lane: int, bits: int) -> None:
    register = registers_named(name)
    if register is None:
        wave.scc = bool(bits)
    elif register.is_vector:
        wave.vgprs[register.first] = np.where(np.arange(wave.size) == lane, bits, wave.vgprs[register.first])
    else:
        scalar_writer(name, 1)(wave, bits)


def traced(program: Program, question: Question) -> Trace:
    """Of the first way. Raises Unsupported."""
    if not question.patch:
        search = _Search(program, question)
        search.run()
        question = question._replace(thread=search.thread)
    recording = _Recording(program, question)
    recording.run()
    variables = program.dispatch.linker.variables
    initializers = {f"@{one.name}": Initializer(one.line, bytes(one.data)) for one, _ in variables if not one.fixups}
    return Trace(question.thread, tuple(recording.steps), recording.buffers, recording.fault, initializers)
