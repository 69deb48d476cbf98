"""Compares a GPU with the emulator, and keeps the GPU's answers so that they can be replayed without it.

An answer is a digest of the bits that the emulator claims to know.
"""

from __future__ import annotations

import gzip
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from oracles.artifact import Artifact
from oracles.buffers import Buffer
from oracles.executor import Argument, Doubt, Execution, Executor, Job
from oracles.hardware import probes
from oracles.hardware.probes import RESULT_BYTES, Probe
from oracles.ptx.emulator import Emulator
from warpsmith.case import Launch
from warpsmith.errors import UserError

FORMAT = 1
_PER_LAUNCH = 32
_RECORD_BYTES, _KERNEL_BYTES = 8 << 20, 48 << 10  # Of PTX and arguments, before compression.


@dataclass
class Record:
    hardware: str
    arch: str
    version: str  # Of the PTX ISA.
    forms: dict[str, str] = field(default_factory=dict)
    kernels: list[dict[str, Any]] = field(default_factory=list)
    format: int = FORMAT

    def write(self, path: Path) -> None:
        path.write_bytes(gzip.compress(json.dumps(asdict(self)).encode(), mtime=0))

    @staticmethod
    def read(path: Path) -> Record:
        data = json.loads(gzip.decompress(path.read_bytes()))
        if data["format"] != FORMAT:
            raise UserError(f"{path} has format {data['format']}, and this release reads format {FORMAT}")
        return Record(**data)


def _digest(answer: Iterable[Buffer | None], emulated: Iterable[Buffer | None]) -> str:
    known = (got.data & ~mine.unknown for got, mine in zip(answer, emulated, strict=True) if got and mine)
    return hashlib.blake2b(b"".join(part.tobytes() for part in known), digest_size=8).hexdigest()


def _trouble(run: Execution) -> str:
    return run.detail or run.fault or run.rejection or run.obstacle


def _answers(executor: Executor, batch: Sequence[Probe], record: Record) -> Iterator[Buffer | str]:
    """Each probe's results, or why there are none."""
    for start in range(0, len(batch), _PER_LAUNCH):
        part = batch[start : start + _PER_LAUNCH]
        run = executor.run(probes.job_for(part, record.arch, record.version))
        if run.buffers and (results := run.buffers[0]):
            yield from map(Buffer, results.data.reshape(-1, RESULT_BYTES), results.unknown.reshape(-1, RESULT_BYTES))
        elif len(part) > 1:
            yield from (answer for probe in part for answer in _answers(executor, [probe], record))
        else:
            yield _trouble(run)


def compare_forms(gpu: Executor, batch: Sequence[Probe], record: Record) -> Iterator[str]:
    """Records the GPU's answers, and describes each form on which the emulator gives another."""
    for probe, real, mine in zip(batch, _answers(gpu, batch, record), _answers(Emulator(), batch, record), strict=True):
        if isinstance(real, str) or isinstance(mine, str):
            yield f"{probe.form}: " + (f"the GPU: {real}" if isinstance(real, str) else f"the emulator: {mine}")
            continue
        record.forms[probe.form] = _digest([real], [mine])
        if len(threads := np.flatnonzero(real.differs_from(mine).reshape(probes.THREADS, -1).any(axis=1))):
            inputs = [hex(probes.operand(type_, at)[threads[0]]) for at, type_ in enumerate(probe.sources)]
            got, said = (
                [hex(word) for word in one.data.view(np.uint64).reshape(-1, 2)[threads[0], : len(probe.results)]]
                for one in (real, mine)
            )
            answers = f"the GPU gives {', '.join(got)}, the emulator {', '.join(said)}"
            yield f"{probe.form} {', '.join(inputs)}: {answers} ({len(threads)} inputs differ)"


def compare_kernels(gpu: Executor, jobs: Iterable[Job], record: Record) -> Iterator[tuple[Job, str]]:
    """Each job with how the two disagree on it, if they do. Small kernels with new forms go in the record."""
    covered, room = set(record.forms), _RECORD_BYTES
    for job in filter(gpu.accepts, jobs):
        real, mine = gpu.run(job), Emulator().run(replace(job, doubt=Doubt.EVERYTHING))
        if real.obstacle or mine.obstacle:
            continue
        if _trouble(real) or _trouble(mine):
            differ = bool(_trouble(real)) != bool(_trouble(mine))
            yield (
                job,
                f"the GPU: {_trouble(real) or 'runs'}; the emulator: {_trouble(mine) or 'runs'}" if differ else "",
            )
            continue
        answer, size = _digest(real.buffers, mine.buffers), len(job.ptx) + sum(len(one.data) for one in job.arguments)
        is_agreed = answer == _digest(mine.buffers, mine.buffers)  # Otherwise ptxas may be what is wrong.
        if is_agreed and mine.forms - covered and size < min(room, _KERNEL_BYTES):
            covered, room = covered | mine.forms, room - size
            arguments = [[one.data.hex(), one.is_buffer] for one in job.arguments]
            bounds = {"stack": job.stack, "steps": job.steps}
            launch = {"kernel": job.kernel, "launch": asdict(job.launch), "arguments": arguments}
            record.kernels.append({"ptx": job.ptx} | launch | bounds | {"answer": answer})
        yield job, "" if is_agreed else "the buffers differ"


def replay(record: Record) -> Iterator[str]:
    """The forms and kernels on which the emulator does not give the recorded answer."""
    batch = [probes.candidates()[name] for name in record.forms if name in probes.candidates()]
    yield from (name for name in record.forms if name not in probes.candidates())
    for probe, mine in zip(batch, _answers(Emulator(), batch, record), strict=True):
        if isinstance(mine, str) or _digest([mine], [mine]) != record.forms[probe.form]:
            yield probe.form
    for number, entry in enumerate(record.kernels):
        arguments = tuple(Argument(bytes.fromhex(data), is_buffer) for data, is_buffer in entry["arguments"])
        job = Job(
            Artifact(entry["ptx"]),
            entry["kernel"],
            Launch(**entry["launch"]),
            arguments,
            entry["stack"],
            entry["steps"],
            Doubt.EVERYTHING,
        )
        run = Emulator().run(job)
        if _trouble(run) or _digest(run.buffers, run.buffers) != entry["answer"]:
            yield f"kernel {number}"
