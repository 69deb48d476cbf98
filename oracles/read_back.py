"""Runs and traces a shader that was read back from a backend's output into IR."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from oracles.executor import Execution, Job
from oracles.guards import guarded, unguarded
from oracles.reference import AlwaysUndefined, Misaligned
from oracles.reference.lanes import Datum, Lanes
from oracles.reference.recording import Event, Recording
from oracles.refinement import is_poison_sure, run_ir
from oracles.tracing import Question, Register, Step, Trace
from oracles.values import Scalar, Typed, paths_in
from warpsmith import limits
from warpsmith.backends.targets import Codegen, Target
from warpsmith.case import Case
from warpsmith.ir.model import Module


class Origin(NamedTuple):
    """An instruction of the output, with the names that it has there."""

    line: int
    text: str
    result: str
    operands: tuple[str, ...]


class Listing(NamedTuple):
    module: Module
    origins: Mapping[int, Origin]  # By the line of each instruction of the IR that came from one.

    def steps(self, events: list[Event]) -> list[tuple[Step, Event]]:
        """Each with the last event of its instruction, which defines its result."""
        values: dict[str, Typed] = {}
        found = []
        for origin, grouped in groupby(events, lambda event: self.origins.get(event.instruction.line)):
            if origin is None:
                continue
            group = list(grouped)
            read = [register for name in origin.operands for register in _registers(name, values)]
            if origin.result and group[-1].result:
                values[origin.result] = group[-1].result
            loads = next(filter(None, (event.loads for event in group)), None)
            stores = next(filter(None, (event.stores for event in group)), None)
            address = tuple(one for one in read if one.value.place) if loads or stores else ()
            data, written = tuple(one for one in read if one not in address), _registers(origin.result, values)
            found.append((Step(origin.line, origin.text.strip(), data, written, address, loads, stores), group[-1]))
        return found


def _registers(name: str, values: Mapping[str, Typed]) -> tuple[Register, ...]:
    if not (value := values.get(name)):
        return ()
    return tuple(Register(name + path, one) for path, one in zip(paths_in(value.type), value.scalars, strict=True))


def _case(module: Module, job: Job, target: Target, arguments: tuple[bytes, ...]) -> Case:
    return Case(module, job.kernel, job.launch, arguments, Codegen(target.default_arch), target, job.slots)


def run_shader(module: Module, job: Job, target: Target) -> Execution:
    case = _case(module, job, target, guarded(job))
    run = run_ir(case, job.release, 2 * (job.steps or limits.REFERENCE_STEPS), job.barriers)
    has_poison = any(one is not None and one.any() for one in run.poison)
    return unguarded(job, replace(run, poison=()) if has_poison and not is_poison_sure(case, job.release) else run)


def _with_scalar(value: Datum, index: int, thread: int, new: Scalar) -> Datum:
    """A scalar or a vector with one element changed in one thread. An aggregate stays as it is."""
    if not isinstance(value, Lanes):
        return value
    bits = value.bits.copy()
    bits[(index, thread) if bits.ndim > 1 else thread] = new.bits
    return Lanes(bits, value.unknown, value.poison, value.origin)


def trace_shader(listing: Listing, job: Job, target: Target, question: Question) -> Trace | None:
    if not any(one.name == job.kernel for one in listing.module.functions):
        return None
    case = _case(listing.module, job, target, tuple(one.data for one in job.arguments))
    recording, (place, thread, patch) = Recording(case, job.release), question
    if recording.stop:
        return _faulting(listing, recording)
    writer = recording.last_writer(place) if place and not patch else None
    thread = thread if writer is None else writer
    steps = listing.steps(recording.events(thread))
    if patch:
        step, event = steps[patch.step]
        index = [one.name for one in step.writes].index(patch.register)
        new = step.writes[index].value._replace(bits=patch.bits)

        def change(number: int, value: Datum) -> Datum:
            return _with_scalar(value, index, thread, new) if number == event.number else value

        recording = Recording(case, job.release, change)
        steps = listing.steps(recording.events(thread))
    return Trace(thread, tuple(step for step, _ in steps), recording.buffers)


def _faulting(listing: Listing, recording: Recording) -> Trace | None:
    stop = recording.stop
    if not isinstance(stop, AlwaysUndefined | Misaligned) or not stop.instruction or stop.lanes is None:
        return None
    if (origin := listing.origins.get(stop.instruction.line)) is None:
        return None
    thread = int(stop.lanes.argmax())
    steps = [step for step, _ in listing.steps(recording.events(thread))]
    latest = {one.name: one for step in steps for one in step.writes}
    last = Step(
        origin.line, origin.text.strip(), address=tuple(latest[name] for name in origin.operands if name in latest)
    )
    return Trace(thread, (*steps, last), fault=stop.reason)
