"""A traced run is the same run, with each step of one thread at its line."""

import pytest

from generators.build import generate
from generators.recipe import Profile, seeded_recipe
from oracles.buffers import as_hex
from oracles.building import compile_case
from oracles.comparison import job_of
from oracles.ptx.emulator import Emulator
from oracles.reference.recording import Recording
from oracles.tracing import Patch, Question
from oracles.values import Place
from oracles.verdict import Verdict


@pytest.fixture(scope="module")
def launches(tools):
    found = []
    for index in range(12):
        generated = generate(seeded_recipe(11, index), Profile(22))
        if (built := compile_case(tools, generated.case)).verdict is Verdict.OK:
            job = job_of(generated.case, built.artifact, generated.expectation)
            found += [(generated.case, job, run)] if (run := Emulator().run(job)).buffers else []
    assert len(found) >= 6
    return found


def test_tracing_changes_no_result_and_each_step_is_at_its_line(launches):
    for _, job, run in launches:
        trace, lines = Emulator().trace(job, Question(thread=job.launch.threads - 1)), job.ptx.split("\n")
        assert as_hex(trace.buffers) == as_hex(run.buffers)
        assert all(lines[step.line - 1].split()[0] == step.text.split()[0] for step in trace.steps)


def test_the_trace_and_the_reference_agree_on_who_stores_a_byte(launches):
    compared = 0
    for case, job, _ in launches:
        recording, thread = Recording(case, 22), case.launch.threads - 1
        plain = (one.stores for one in recording.events(thread) if one.instruction.op == "store")
        if span := next(
            (one for one in plain if isinstance(one.object, int) and case.parameters[one.object].is_buffer), None
        ):
            trace = Emulator().trace(job, Question(span.start))
            assert trace.thread == recording.last_writer(span.start)
            assert any(step.stores and step.stores.covers(span.start) for step in trace.steps)
            compared += 1
    assert compared >= 4


def test_a_patch_changes_one_register_of_one_thread(launches):
    _, job, _ = next(one for one in launches if one[1].launch.threads > 1)
    steps = Emulator().trace(job, Question(thread=1)).steps
    at, store = next(
        (at, one)
        for at, one in reversed(list(enumerate(steps)))
        if one.stores and isinstance(one.stores.object, int) and len(one.reads) == 1
    )
    (register,), place = store.reads, Place(*store.stores[:2])
    writer = max(index for index in range(at) if register in steps[index].writes)
    patch = Patch(writer, register.name, register.value.bits ^ 1)
    again = Emulator().trace(job, Question(thread=1, patch=patch))
    assert again.buffers[place.object].data[place.offset] == (register.value.bits ^ 1) & 0xFF
