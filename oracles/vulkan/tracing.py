"""Traces a shader: the reference runs the IR that it is read back into, and each id stands for a register."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import groupby

from oracles.artifact import Artifact
from oracles.executor import Job
from oracles.reference import AlwaysUndefined, Misaligned
from oracles.reference.lanes import Datum, Lanes
from oracles.reference.recording import Event, Recording
from oracles.tracing import Question, Register, Step, Trace
from oracles.values import Scalar, Typed, paths_in
from oracles.vulkan.listing import Line, lines_of
from oracles.vulkan.reader import Unreadable, read_back
from warpsmith.backends.targets import SPIRV, Codegen
from warpsmith.case import Case
from warpsmith.ir.parser import parse_module
from warpsmith.ir.references import only_what_is_used

_INSTRUCTION = re.compile(r"\s*(?:%\S+ = )?Op(?!Line\b|NoLine\b)")


class _Shader:
    def __init__(self, artifact: Artifact) -> None:
        self.lines: list[Line] = lines_of(artifact.binary)
        ir, self.origins = read_back(self.lines)
        self.module = parse_module(ir)
        # The artifact's text has the same instructions, with names in place of some ids.
        self.texts = [(at, text) for at, text in enumerate(artifact.text.splitlines(), 1) if _INSTRUCTION.match(text)]
        if len(self.texts) != len(self.lines):
            raise Unreadable("a string with several lines")
        self.names = {line.result: text.split()[0] for line, (_, text) in zip(self.lines, self.texts, strict=True)}

    def registers(self, id_: str, values: dict[str, Typed]) -> tuple[Register, ...]:
        if not (value := values.get(id_)):
            return ()
        return tuple(
            Register(self.names[id_] + path, one) for path, one in zip(paths_in(value.type), value.scalars, strict=True)
        )

    def steps(self, events: list[Event]) -> list[tuple[Step, Event]]:
        """Each with the last event of its instruction, which defines its id."""
        values: dict[str, Typed] = {}
        found = []
        for index, grouped in groupby(events, lambda event: self.origins.get(event.instruction.line)):
            if index is None:
                continue
            group, line, (number, text) = list(grouped), self.lines[index], self.texts[index]
            read = [register for word in line.words for register in self.registers(word, values)]
            if line.result and group[-1].result:
                values[line.result] = group[-1].result
            loads = next(filter(None, (event.loads for event in group)), None)
            stores = next(filter(None, (event.stores for event in group)), None)
            address = tuple(one for one in read if one.value.place) if loads or stores else ()
            data = tuple(one for one in read if one not in address)
            step = Step(number, text.strip(), data, self.registers(line.result, values), address, loads, stores)
            found.append((step, group[-1]))
        return found


_shader = lru_cache(4)(_Shader)


def _with_scalar(value: Datum, index: int, thread: int, new: Scalar) -> Datum:
    """A scalar or a vector with one element changed in one thread. An aggregate stays as it is."""
    if not isinstance(value, Lanes):
        return value
    bits = value.bits.copy()
    bits[(index, thread) if bits.ndim > 1 else thread] = new.bits
    return Lanes(bits, value.unknown, value.poison, value.origin)


def traced(job: Job, question: Question) -> Trace | None:
    """Raises Unreadable or InvalidIR."""
    shader, arguments = _shader(job.artifact), tuple(one.data for one in job.arguments)
    if not any(one.name == job.kernel for one in shader.module.functions):
        return None
    module = only_what_is_used(shader.module, job.kernel)
    case = Case(module, job.kernel, job.launch, arguments, Codegen(SPIRV.default_arch), SPIRV, job.slots)
    recording, (place, thread, patch) = Recording(case, job.release), question
    if recording.stop:
        return _faulting(shader, recording)
    writer = recording.last_writer(place) if place and not patch else None
    thread = thread if writer is None else writer
    steps = shader.steps(recording.events(thread))
    if patch:
        step, event = steps[patch.step]
        index = [one.name for one in step.writes].index(patch.register)
        new = step.writes[index].value._replace(bits=patch.bits)

        def change(number: int, value: Datum) -> Datum:
            return _with_scalar(value, index, thread, new) if number == event.number else value

        recording = Recording(case, job.release, change)
        steps = shader.steps(recording.events(thread))
    return Trace(thread, tuple(step for step, _ in steps), recording.buffers)


def _faulting(shader: _Shader, recording: Recording) -> Trace | None:
    stop = recording.stop
    if not isinstance(stop, AlwaysUndefined | Misaligned) or not stop.instruction or stop.lanes is None:
        return None
    if (index := shader.origins.get(stop.instruction.line)) is None:
        return None
    thread = int(stop.lanes.argmax())
    steps = [step for step, _ in shader.steps(recording.events(thread))]
    latest = {one.name: one for step in steps for one in step.writes}
    names = [shader.names.get(word, "") for word in shader.lines[index].words]
    number, text = shader.texts[index]
    last = Step(number, text.strip(), address=tuple(latest[name] for name in names if name in latest))
    return Trace(thread, (*steps, last), fault=stop.reason)
