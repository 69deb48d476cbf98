"""`warpsmith execute`."""

from __future__ import annotations

import json
import random
import re
from contextlib import closing
from dataclasses import replace

import typer

from fuzz.cli import options
from fuzz.cli.showing import typed_buffers
from oracles.artifact import Artifact
from oracles.buffers import Buffers, as_hex
from oracles.emulation.stops import Unsupported
from oracles.executor import Argument, Doubt, Job
from oracles.judge import no_answer, verify
from oracles.ptx.directives import bounds_in
from oracles.ptx.emulator import parsed
from oracles.ptx.parameters import pointer_parameters
from oracles.ptx.syntax import Function
from oracles.reference import Stop, interpret
from oracles.roster import Roster
from oracles.setup import Setup, open_compiler, open_ptxas
from oracles.subject import as_given, with_any_arguments
from oracles.verdict import Result, Verdict
from warpsmith.backends.ptxas import assembler_arch
from warpsmith.backends.targets import NVPTX
from warpsmith.errors import UserError
from warpsmith.files import read_input
from warpsmith.flags import Flags
from warpsmith.source import subjects_in

_BUFFER_BYTES = 4096


@options.for_files
def execute(
    file: options.File,
    *,
    setup: Setup,
    flags: Flags,
    as_json: options.Json = False,
) -> None:
    """Run a .ll file on the reference, or a .ptx file on the executor, and print the buffers."""
    try:
        text = read_input(file)
        is_ptx = file.suffix.lower() == ".ptx"
        result, values = (_run_ptx(text, setup, flags), {}) if is_ptx else _run_ir(text, setup, flags)
    except UserError as error:
        raise UserError(f"{file}: {error}") from None
    buffers, reason = as_hex(result.actual), " ".join(filter(None, (result.signature, result.detail)))
    if as_json:
        facts = {"verdict": result.verdict, "buffers": buffers, "reason": reason, "ran_on": result.executor or None}
        print(json.dumps(facts | {"values": dict(values.values())}))
    else:
        print(f"{result.verdict}: {reason}" if reason else result.verdict)
        for number, digits in enumerate(buffers, 1):
            if digits is not None:
                print(f"argument {number}: {digits}")
            if number - 1 in values:
                print("    {}={}".format(*values[number - 1]))
    raise typer.Exit(result.verdict.exit_code)


def _run_ir(text: str, setup: Setup, flags: Flags) -> tuple[Result, dict[int, tuple[str, str]]]:
    """With its buffers as typed values. The compiler only verifies the IR, and gives the data layout."""
    subjects = subjects_in(text, flags)
    subject, *others = [one for one in subjects if not one.is_wrapped] or subjects
    if others:
        raise UserError(
            f"it has several kernels; choose one with --kernel: {', '.join(one.name for one in (subject, *others))}"
        )
    with closing(open_compiler(setup)) as compiler:
        verify(compiler, subject.case)
    case = with_any_arguments(subject, compiler.release)
    try:
        buffers = interpret(case, compiler.release).buffers
    except Stop as stop:
        return replace(no_answer(stop), actual=as_given(subject, ())), {}
    result = Result(Verdict.OK, actual=as_given(subject, buffers), executor="reference")
    return result, typed_buffers(subject, case, result.actual, compiler.release)


def _run_ptx(text: str, setup: Setup, flags: Flags) -> Result:
    text = re.sub(r"[^\x00-\x7f]", " ", text)  # ptxas takes only ASCII, even in comments; pasted spaces are not.
    if flags.values or flags.links:
        raise UserError("for PTX, give each --arg in order, with its type and without a name; --link is for IR")
    ptxas, arch = open_ptxas(setup), re.search(r"\.target\s+(sm_\d+[af]?)", text)
    (ended,) = ptxas.validate([text], assembler_arch(arch[1] if arch else "sm_0"))
    if ended.status != 0:
        complaint = re.search(r"(?:(line \d+); )?(?:error|fatal)\s*: (.*)", ended.errors)
        raise UserError(
            f"{complaint[1] or 'the file'}: ptxas rejects it: {complaint[2]}" if complaint else "ptxas fails on it"
        )
    nothing: Buffers = (None,) * len(flags.arguments or ())
    with closing(Roster(setup)) as roster:
        try:
            entry = _entry(text, flags.kernel)
        except Unsupported as gap:
            return Result(Verdict.INCONCLUSIVE, str(gap), actual=nothing)
        launch = bounds_in(entry).launch_for(flags)
        job = Job(Artifact(text), entry.name, launch, _arguments(entry, flags.arguments), doubt=Doubt.EVERYTHING)
        run = next(one for one in roster.executors(NVPTX, setup.executor) if one.takes(job)).run(job)
    if run.rejection:
        raise UserError(f"{run.rejected_by}: {run.rejection}" if run.rejected_by else run.rejection)
    if run.fault or run.obstacle:  # With no IR to hold it to, PTX that faults is itself undefined.
        return Result(
            Verdict.UNDEFINED if run.fault else Verdict.INCONCLUSIVE,
            run.detail or run.fault or run.obstacle,
            actual=nothing,
        )
    return Result(Verdict.OK, actual=run.buffers, executor=run.executor)


def _entry(text: str, name: str | None) -> Function:
    entries = parsed(text).entries
    chosen = [entry for entry in entries if name in (None, entry.name)]
    if len(chosen) != 1:
        names = ", ".join(entry.name for entry in entries)
        raise UserError(f"choose one of its kernels with --kernel: {names}" if entries else "it has no kernel")
    return chosen[0]


def _arguments(entry: Function, given: tuple[bytes, ...] | None) -> tuple[Argument, ...]:
    pointers, source = pointer_parameters(entry), random.Random(0)
    if given is None:
        given = tuple(
            source.randbytes(_BUFFER_BYTES) if one.name in pointers else b"\1".ljust(one.size, b"\0")
            for one in entry.parameters
        )
    if len(given) != len(entry.parameters):
        raise UserError(f"{entry.name} takes {len(entry.parameters)} arguments, but --arg gives {len(given)}")
    arguments = []
    for number, (one, data) in enumerate(zip(entry.parameters, given, strict=True), 1):
        could_point = one.size == 8 and not one.is_array and one.type != "f64"
        is_buffer = one.name in pointers or (could_point and len(data) != 8)
        if not is_buffer and len(data) != one.size:
            raise UserError(f"argument {number} takes {one.size} bytes, but --arg gives {len(data)}")
        arguments.append(Argument(data, is_buffer))
    return tuple(arguments)
