"""What judges one target, as data. The judge, triage, `doctor` and `--require` all read it."""

from __future__ import annotations

from dataclasses import dataclass, field

from oracles.artifact import Language
from oracles.executor import Executor
from oracles.symptom import Stage
from oracles.validator import Validator


@dataclass(frozen=True)
class Pipeline:
    language: Language = field(default_factory=Language)
    stages: tuple[Stage, ...] = ()  # Those after which the reference runs the IR again.
    validators: tuple[type[Validator], ...] = ()
    executors: tuple[type[Executor], ...] = ()  # The preferred one first.
    needs_backend: bool = True  # Otherwise its passes are worth testing on a compiler that has none.
    runs_on_host: bool = False  # LLVM's JIT for the host can take its kernels, as a witness for the reference.
