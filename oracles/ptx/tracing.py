"""Runs PTX with subclasses of the emulator's parts that note every register and access. Fuzzing never uses these."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from oracles.emulation.stops import Fault, Unsupported
from oracles.executor import Job
from oracles.ptx import forms
from oracles.ptx.control import Control
from oracles.ptx.forms import Options, Words
from oracles.ptx.loading import Loaded, load
from oracles.ptx.memory import NO_REACH, Memory, Reach, Region
from oracles.ptx.syntax import TYPE_BITS, Function, Instruction, Program, instruction_lines
from oracles.ptx.threads import Frame, Threads, base_and_offset, elements
from oracles.tracing import MOST_STEPS, Initializer, Question, Register, Step, Trace
from oracles.values import Place, Scalar, Span
from warpsmith.ir.types import BFLOAT, DOUBLE, FLOAT, HALF, Type, integer

_FLOATS: dict[str, Type] = {"f16": HALF, "bf16": BFLOAT, "f32": FLOAT, "f64": DOUBLE}
_KEEP_ADDRESSES = ("mov", "add", "cvta", "selp", "or")


class _Access(NamedTuple):
    kind: str
    space: str
    size: int
    addresses: dict[int, int]  # By thread.


@dataclass
class _Moment:
    """An instruction in all the threads that ran it together."""

    frame: Frame
    at: int
    mask: Words
    reads: dict[str, tuple[Words, str]] = field(default_factory=dict)  # With the type that each is read as.
    writes: dict[str, Words] = field(default_factory=dict)
    access: _Access | None = None
    culprit: int | None = None  # The thread whose access faults.


class _Memory(Memory):
    moment: _Moment | None = None

    def reach(self, addresses: Words, lanes: Words, space: str, stack: Words) -> Reach:
        """Without the shortcut, every access comes to `locate`."""
        return NO_REACH

    def locate(self, addresses: Words, lanes: Words, space: str, size: int, kind: str, stack: Words) -> Words:
        if self.moment:
            self.moment.access = _Access(kind, space, size, dict(zip(lanes.tolist(), addresses.tolist(), strict=True)))
        try:
            return super().locate(addresses, lanes, space, size, kind, stack)
        except Fault:
            for at in range(len(lanes)):
                if self.moment:
                    self.moment.culprit = int(lanes[at])
                super().locate(addresses[at : at + 1], lanes[at : at + 1], space, size, kind, stack)
            raise


class _Threads(Threads):
    memory: _Memory

    def __init__(self, job: Job) -> None:
        super().__init__(job.launch, Options())
        self.memory = _Memory(job.launch)

    def read(self, text: str, type_: str) -> Words:
        words, moment = super().read(text, type_), self.memory.moment
        if moment and text not in moment.writes and (text == forms.CARRY or self.frame.function.register_bits(text)):
            moment.reads.setdefault(text, (words, type_))
        return words

    def write(self, name: str, words: Words) -> None:
        if self.memory.moment and name != "_":
            self.memory.moment.writes[name] = words
        super().write(name, words)


class _Control(Control):
    def __init__(self, program: Program, threads: _Threads, job: Job, question: Question) -> None:
        super().__init__(program, threads, job.steps)
        self.plain_action = lambda form: None
        self.moments: list[_Moment] = []
        self.results: dict[int, int] = {}  # From the id of a caller's bytes for a result to that of the callee's.
        self._memory, self._question, self._count = threads.memory, question, 0
        self._returned: list[Words] = []

    def call(self, function: Function, inputs: list[Words]) -> list[Words]:
        self._memory.moment = None
        self._returned = super().call(function, inputs)
        return self._returned

    def _execute(self, instruction: Instruction, at: int) -> list[tuple[int, Words]] | None:
        if len(self.moments) >= MOST_STEPS:
            raise Unsupported("it runs too long to trace")
        threads, (_, thread, patch) = self._threads, self._question
        moment = self._memory.moment = _Moment(threads.frame, at, threads.mask)
        if instruction.guard and not instruction.form.startswith("bra"):
            moment.mask = threads.mask & (threads.read(instruction.guard, "pred") != 0)
        self.moments.append(moment)
        is_patched = patch and moment.mask[thread] and patch.step == self._count
        self._count += int(moment.mask[thread])
        onward = super()._execute(instruction, at)
        self._memory.moment = None
        if instruction.form.startswith("call") and instruction.operands[0][0] == "(":
            for name, returned in zip(elements(instruction.operands[0]), self._returned, strict=False):
                self.results[id(moment.frame.parameters.get(name))] = id(returned)
        for name in moment.writes if is_patched else ():
            if patch and _spelled(name) == patch.register:
                words = moment.frame.registers[name] = moment.frame.registers[name].copy()
                words[thread] = patch.bits
        return onward


def _spelled(name: str) -> str:
    return name.partition("#")[0]


class _Run:
    def __init__(self, program: Program, job: Job, question: Question) -> None:
        threads = _Threads(job)
        self._text, self._memory = job.ptx, threads.memory
        self._loaded: Loaded = load(program, job, threads)
        self._lines, self._source = instruction_lines(job.ptx), job.ptx.split("\n")
        self._names: dict[Region, int | str] = {one: at for at, one in enumerate(self._loaded.buffers) if one}
        self._names |= {region: f"@{variable.name}" for variable, region in self._loaded.variables}
        self._initializers = {
            f"@{variable.name}": Initializer(self._line_of(variable.name), threads.memory.contents(region).tobytes())
            for variable, region in self._loaded.variables
            if region.space != "shared"
        }
        self._addresses: set[tuple[int, str]] = set()  # The registers that hold one, by frame.
        self._control, self._fault = _Control(program, threads, job, question), ""
        try:
            self._control.call(self._loaded.entry, [])
        except Fault as fault:
            self._fault = str(fault)

    def _line_of(self, variable: str) -> int:
        found = re.search(rf"(?m)^[^/\n]*\.(global|const)\s[^=\n]*\s{re.escape(variable)}\s*[\[=;]", self._text)
        return self._text.count("\n", 0, found.start()) + 1 if found else 0

    def _place(self, address: int, space: str) -> Place | None:
        """Any address in an object's slot is told by its distance from that object."""
        region = self._memory.region_at(address)
        offset = address - region.base_in(space) if space == region.space else address - region.base_in("")
        if not region.space or not -(1 << 20) < offset < region.size + (1 << 20):
            return None
        if region.space == "param":
            starts = self._loaded.offsets
            index = max((at for at, start in enumerate(starts) if start <= offset), default=0)
            return (
                Place(index, offset - starts[index]) if not self._loaded.buffers[index] else Place("pointers", offset)
            )
        return Place(self._names.get(region, "the stack" if region.space == "local" else region.space), offset)

    def _span(self, moment: _Moment, thread: int) -> tuple[str, Span | None]:
        """The kind of an instruction's access, and its bytes."""
        form, operands, _ = moment.frame.function.instructions[moment.at]
        if (access := moment.access) and thread in access.addresses:
            address = access.addresses[thread]
            place = self._place(address, access.space) or self._place(address, "local")
            return access.kind, Span(*place, access.size) if place else None
        if not (match := re.fullmatch(r"(ld|st)\.param.*?(?:\.v(\d))?\.(\w+)", form)):
            return "", None
        name, offset = base_and_offset(operands[1 if match[1] == "ld" else 0])
        held, size = id(moment.frame.parameters.get(name)), TYPE_BITS[match[3]] // 8 * int(match[2] or 1)
        span = Span(f"parameter {self._control.results.get(held, held)}", offset, size)
        return "load" if match[1] == "ld" else "store", span

    def _register(self, moment: _Moment, name: str, words: Words, type_: str, thread: int) -> Register:
        width = moment.frame.function.register_bits(name) or 1
        bits = int(words[thread]) & (1 << width) - 1
        real = _FLOATS.get(type_) if TYPE_BITS.get(type_) == width else None
        place = self._place(bits, "") if width == 64 and bits >> 40 and not real else None
        if not place and (id(moment.frame), name) in self._addresses:
            place = self._place(bits, self._memory.region_at(bits).space)
        return Register(_spelled(name), Scalar(real or integer(width), bits, place=place), id(moment.frame))

    def _note_addresses(self, moment: _Moment) -> None:
        """An address in one space is a small number, so it is known by coming from a variable's name."""
        frame = moment.frame
        form, operands, _ = frame.function.instructions[moment.at]
        names = [one.partition("+")[0] for one in operands[1:]]
        is_address = form.startswith(_KEEP_ADDRESSES) and any(
            (id(frame), name) in self._addresses or name in frame.addresses or f"@{name}" in self._names.values()
            for name in names
        )
        for name in moment.writes:
            (self._addresses.add if is_address else self._addresses.discard)((id(frame), name))

    def _step(self, moment: _Moment, thread: int) -> Step:
        function = moment.frame.function
        instruction = function.instructions[moment.at]
        form = forms.lookup(instruction.form)
        result = form.results[0] if form else instruction.form.rpartition(".")[2]
        bases = [base_and_offset(one)[0] for one in instruction.operands if one.startswith("[")]
        reads = {name: self._register(moment, name, *read, thread) for name, read in moment.reads.items()}
        data = [name for one in instruction.operands[1:] if not one.startswith("[") for name in elements(one)]
        kind, span = self._span(moment, thread)
        self._note_addresses(moment)
        line = self._lines[function.name][moment.at]
        text = self._source[line - 1].partition("//")[0].strip()  # A call may take several lines.
        return Step(
            line,
            text if text.endswith(";") and text.count(";") == 1 else f"{instruction};",
            tuple(reads[name] for name in data if name in reads) if bases else tuple(reads.values()),
            tuple(self._register(moment, name, words, result, thread) for name, words in moment.writes.items()),
            tuple(reads[name] for name in bases if name in reads),
            span if kind != "store" else None,
            span if kind != "load" else None,
            instruction.form.startswith(("bra", "brx")) and bool(reads),
        )

    def thread_for(self, question: Question) -> int:
        moments = self._control.moments
        if self._fault and moments:
            return int(moments[-1].mask.argmax()) if moments[-1].culprit is None else moments[-1].culprit
        for moment in reversed(moments) if question.place else ():
            for thread in reversed(moment.access.addresses) if moment.access and moment.access.kind != "load" else ():
                if question.place and (span := self._span(moment, thread)[1]) and span.covers(question.place):
                    return thread
        return question.thread

    def trace(self, thread: int) -> Trace:
        steps = tuple(self._step(moment, thread) for moment in self._control.moments if moment.mask[thread])
        buffers = () if self._fault else self._loaded.contents(self._memory)
        return Trace(thread, steps, buffers, self._fault, self._initializers)


def traced(program: Program, job: Job, question: Question) -> Trace:
    """Raises Unsupported, or Fault if the kernel cannot be launched."""
    with np.errstate(all="ignore"):
        run = _Run(program, job, question)
        return run.trace(question.thread if question.patch else run.thread_for(question))
