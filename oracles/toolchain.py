"""The tools of one run: a compiler, the validators and the executors, and the options that they all accept."""

from __future__ import annotations

import copy
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Self

from oracles.aliases import UNUSED_TOOLS, ToolchainAliases
from oracles.executor import Executor
from oracles.roster import Roster
from oracles.setup import EMULATOR, Setup, open_compiler, open_ptxas
from oracles.symptom import COMPILER, Stage
from oracles.targets import pipeline_for
from oracles.validator import Validator
from oracles.verdict import Result, Verdict
from warpsmith.backends import diagnostics
from warpsmith.backends.compiler import Compiler, Task, has_assertions, identity
from warpsmith.backends.paired import Paired
from warpsmith.backends.screening import would_find
from warpsmith.backends.targets import DEFAULT_TARGET, NO_PTX, Codegen, PtxVersion, Target
from warpsmith.errors import UserError

__all__ = ["Setup", "Toolchain"]


def _complaint(check: Callable[[], object]) -> str:
    try:
        check()
    except UserError as error:
        return str(error)
    return ""


class Toolchain(ToolchainAliases):
    def __init__(self, setup: Setup | None = None) -> None:
        self.setup = setup or Setup()
        self.baseline: Toolchain | None = None  # A failure that this one shares is of no interest.
        self.needs_right_baseline = False  # Then neither is any failure on a case that it does not get right.
        self.validates_wrong_code = True  # While it is minimized. Otherwise the caller checks what is left.
        self.is_screening = False  # Validators may spend their slow checks on a sample.
        self.choice = self.setup.executor
        self.device = ""  # The kind of device that every job runs on, where there are several.
        self.last_outline: tuple[object, Result] | None = None  # A cache of `build_all`.
        self._option_errors: dict[tuple[Compiler, Codegen], str] = {}
        self._resolved: dict[tuple[Compiler, Codegen], Codegen] = {}
        self._versions: dict[Target, list[PtxVersion]] = {}
        self._identities: dict[Compiler, str] = {}
        self._assertions: dict[Compiler, bool] = {}
        self._others: dict[Setup, tuple[Compiler, dict[Target, list[PtxVersion]]]] = {}
        with ExitStack() as stack:
            self.compiler = stack.enter_context(closing(open_compiler(self.setup)))
            self.ptxas = open_ptxas(self.setup)
            self.roster = stack.enter_context(closing(Roster(self.setup)))
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stack.close()

    @property
    def release(self) -> int:
        return self.compiler.release

    @property
    def identity(self) -> str:
        if self.compiler not in self._identities:
            self._identities[self.compiler] = identity(self.compiler.files())
        return self._identities[self.compiler]

    @property
    def has_assertions(self) -> bool:
        if self.compiler not in self._assertions:
            self._assertions[self.compiler] = has_assertions(self.compiler.files())
        return self._assertions[self.compiler]

    def using(self, executor: str) -> Self:
        """The same open tools, with another executor."""
        twin = copy.copy(self)
        twin.choice = executor
        return twin

    def emulated(self) -> Self:
        return self.using(EMULATOR)

    def on(self, device: str) -> Self:
        """The same open tools, held to the kind of device that a failure was seen on."""
        twin = copy.copy(self)
        twin.device = device
        return twin

    def cold(self) -> Self:
        """The same open tools, with llc itself where its library stands in for it."""
        twin = copy.copy(self)
        twin.compiler = self.compiler.llc if isinstance(self.compiler, Paired) else self.compiler
        return twin

    def quick(self) -> Self:
        """The same open tools, where llc does not repeat what its library fails. For steps that report nothing."""
        twin = copy.copy(self)
        twin.compiler = self.compiler.unconfirmed if isinstance(self.compiler, Paired) else self.compiler
        return twin

    def screening(self, like: Result | None = None) -> Self:
        """The same open tools, for a campaign's many kernels. Not if `like` is a failure that screening may miss."""
        twin = copy.copy(self)
        twin.is_screening = like is None or like.verdict is not Verdict.INVALID_OUTPUT or would_find(like.detail)
        return twin

    def with_compiler(self, name: str, llc_args: tuple[str, ...] = ()) -> Self:
        """Another compiler with the same validators and executors. It is opened once, and closed with these tools."""
        twin = copy.copy(self)
        twin.setup, twin.baseline = replace(self.setup, compiler=name, opt=None, llc_args=llc_args), None
        if twin.setup not in self._others:
            self._others[twin.setup] = self._stack.enter_context(closing(open_compiler(twin.setup))), {}
        twin.compiler, twin._versions = self._others[twin.setup]
        return twin

    def rest_others(self) -> None:
        """Ends the processes of the other compilers, of some 100 MB each. They start again when they are asked."""
        for compiler, _ in self._others.values():
            compiler.close()

    def executors(self, target: Target) -> list[Executor]:
        """In the order in which they are offered a job."""
        has_output = target.has_tools and (pipeline_for(target).needs_backend or self.has_backend(target))
        return self.roster.executors(target, self.choice) if has_output else []

    def has_hardware(self, target: Target) -> bool:
        return any(executor.is_hardware for executor in self.executors(target))

    def validators(self, target: Target, stage: Stage) -> list[Validator]:
        """Raises Unavailable if one is missing."""
        return [self.roster.open(kind) for kind in self._validators(target) if kind.stage is stage]

    def _validators(self, target: Target) -> list[type[Validator]]:
        kinds = pipeline_for(target).validators if target.has_tools else ()
        return [kind for kind in kinds if not (kind.replaces_backend and self.has_backend(target))]

    def has_backend(self, target: Target) -> bool:
        return self.compiler.capabilities(target).has_backend

    def can_show(self, target: Target, result: Result) -> bool:
        """Whether it runs the stage at which another compiler failed."""
        return self.has_backend(target) or (result.symptom is not None and result.symptom.stage is Stage.PASSES)

    def oracles(self, target: Target = DEFAULT_TARGET) -> dict[str, str]:
        """Each of the target's oracles, with what it lacks here or else nothing."""
        compiler, pipeline = self.compiler, pipeline_for(target)
        backend = (
            ""
            if self.has_backend(target)
            else f"{compiler.name} has no {target.title} backend; `warpsmith toolchains build {target.name}` builds it"
        )
        by_stage = {
            Stage.PASSES: _complaint(lambda: compiler.check_passes(Codegen(target.default_arch, passes="default<O1>"))),
            Stage.LOWERING: backend or ("" if compiler.takes_options else f"{compiler.name} does not show its IR"),
            Stage.BACKEND: backend,
        }
        found = {COMPILER: backend}
        unmade = "" if pipeline.needs_backend else backend
        for validator in pipeline.validators:
            lack = by_stage.get(validator.stage, unmade) or self.roster.lack(validator)
            found[validator.name] = "the backend decides" if validator.replaces_backend and not backend else lack
        allowed = self.roster.allowed(target, self.choice)
        for kind in pipeline.executors:
            if not kind.is_only_witness:
                lack = self.roster.lack(kind) if kind in allowed else f"--executor {self.choice} leaves it out"
                found[kind.oracle or kind.name] = unmade or lack
        return found | {stage.value: by_stage[stage] for stage in pipeline.stages}

    def describe(self, target: Target = DEFAULT_TARGET) -> dict[str, str]:
        facts = {"compiler": f"{self.compiler.name} (LLVM {self.compiler.version})"} | UNUSED_TOOLS
        for kind in pipeline_for(target).validators:
            if not self.roster.lack(kind) and (version := self.roster.open(kind).version):
                facts[kind.name] = version
        if executors := self.executors(target):
            return facts | {"executor": executors[0].description}
        unrun = f"nothing runs the {target.output}" if self.has_backend(target) else f"no {target.output} is made"
        return facts | {"executor": f"none ({unrun})"}

    def versions(self, target: Target) -> list[PtxVersion]:
        """Those of the target's language that every tool accepts, in order. Twins agree on them."""
        if target not in self._versions:
            versions = pipeline_for(target).language.versions(self.setup, self.compiler)
            for executor in self.roster.executors(target, self.setup.executor) if versions != [NO_PTX] else ():
                versions = [one for one in versions if one <= (executor.newest_version or one)]
            self._versions[target] = versions
        return self._versions[target]

    def accepts(self, codegen: Codegen) -> bool:
        return not _complaint(lambda: self.resolve(codegen))

    def resolve(self, codegen: Codegen) -> Codegen:
        """The options with the language's version filled in. Raises UserError for one that a tool lacks."""
        if (key := (self.compiler, codegen)) not in self._resolved:
            self._resolved[key] = self._resolve(codegen)
        return self._resolved[key]

    def _resolve(self, codegen: Codegen) -> Codegen:
        compiler, target = self.compiler, codegen.target
        pipeline, architectures = pipeline_for(target), compiler.capabilities(target).architectures
        if not self.has_backend(target) and (pipeline.needs_backend or not compiler.takes_options):
            raise UserError(f"--compiler {compiler.name} has no {target.title} backend")
        if codegen.cpu and codegen.cpu not in architectures:
            known = ", ".join(sorted(architectures, key=lambda name: (len(name.rstrip("af")), name)))
            raise UserError(f"--arch {codegen.arch} does not exist in {compiler.name}, which has {known}")
        for validator in pipeline.validators:
            self.roster.open(validator)
        codegen = pipeline.language.with_version(codegen, self.setup, self.versions(target))
        compiler.check_passes(codegen)
        if asked := tuple(one for one in codegen.options if one not in target.backend_options):
            self._check_options(Codegen(target.default_arch, options=asked))
        return codegen

    def _check_options(self, codegen: Codegen) -> None:
        """LLVM's complaint about an option that it lacks would look like a crash."""
        compiler = self.compiler
        if (compiler, codegen) not in self._option_errors:
            ended = compiler.run(Task("", codegen.target.triple, codegen)) if compiler.takes_options else None
            is_refused = ended is None or diagnostics.rejects_options(ended)
            complaint = f"--backend-option: {compiler.name} does not take {' '.join(codegen.options)}"
            self._option_errors[compiler, codegen] = complaint if is_refused else ""
        if complaint := self._option_errors[compiler, codegen]:
            raise UserError(complaint)
