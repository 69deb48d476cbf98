"""The checks that need no run: the passes and the backend must succeed, and validators must accept the output."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from oracles import bindings
from oracles.artifact import Artifact
from oracles.symptom import COMPILER, Kind, Stage, Symptom
from oracles.targets import pipeline_for
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith import limits
from warpsmith.backends import diagnostics
from warpsmith.backends.compiler import Compiler, Task
from warpsmith.backends.process import Exit, Limit
from warpsmith.backends.targets import Codegen, Target
from warpsmith.case import Case
from warpsmith.errors import InvalidIR, UserError
from warpsmith.ir.dialect import first_release
from warpsmith.ir.locate import located_error
from warpsmith.ir.model import Written

LACKS = "does not have"  # In the reason for IR that is newer than the release, or that it has dropped.
_EXTERNAL = re.compile(r"(?m)^(?:\.extern \.func|\s*call\b)[^\n]*?(llvm\.[\w.]+)|\b(llvm\.[\w.]+)@(?:gotpc|abs)")


def build_all(tools: Toolchain, cases: Sequence[Case], seconds: float = limits.COMPILE_SECONDS) -> list[Result]:
    """`ok` here means that there is valid output to run."""
    if len(cases) == 1 and (written := cases[0].module.written) and written.obstacle:
        return [_built_outline(tools, cases[0], written, seconds)]
    return validate_all(tools, cases, [_compiled_copy(tools, case, seconds) for case in cases])


def _built_outline(tools: Toolchain, case: Case, written: Written, seconds: float) -> Result:
    """Every function of a file that was not parsed has the whole text, which is built once."""
    key = tools.compiler, written, case.triple, case.codegen
    if tools.last_outline is None or tools.last_outline[0] != key:
        (result,) = validate_all(tools, [case], [compile_case(tools, case, seconds)])
        if result.verdict is Verdict.OK:
            result = replace(result, verdict=Verdict.INCONCLUSIVE, signature=written.obstacle)
        tools.last_outline = key, result
    return tools.last_outline[1]


def _compiled_copy(tools: Toolchain, case: Case, seconds: float) -> Result:
    try:
        return compile_case(tools, case, seconds)
    except InvalidIR as error:
        if not case.module.written or case.module.written.text:
            raise
        return Result(Verdict.INCONCLUSIVE, f"the compiler reads the file, but not Warpsmith's copy of it: {error}")


def task_for(compiler: Compiler, case: Case, codegen: Codegen) -> Task:
    return Task(case.ir(compiler.release), case.triple, codegen)


def backend_task(tools: Toolchain, case: Case, optimized: str) -> Task:
    """What is left to do once the passes, if there are any, have given this IR."""
    return Task(optimized or case.ir(tools.release), case.triple, tools.resolve(replace(case.codegen, passes="")))


def lowering(task: Task, release: int) -> Task:
    """The same task, stopped where the backend's IR passes end."""
    return task._replace(
        goal="lower", backend_options=(*task.backend_options, task.codegen.target.stop_option(release))
    )


def verify(compiler: Compiler, case: Case) -> None:
    """Raises InvalidIR unless the compiler takes the case for valid IR."""
    ended = compiler.run(task_for(compiler, case, Codegen(case.target.default_arch))._replace(goal="verify"))
    if diagnostics.finds_invalid(ended):
        raise located_error(case.module, compiler.release, diagnostics.abridged(ended.errors))
    if ended.was_killed:
        raise UserError(f"{compiler.name} is killed from outside each time that it reads the IR")


def _newer_than(release: int, case: Case) -> str | None:
    names = (one.callee or one.operation for one in case.module.instructions() if one.op in ("call", "atomicrmw"))
    return next((name for name in names if first_release(name) > release), None)


def compile_case(
    tools: Toolchain, case: Case, seconds: float = limits.COMPILE_SECONDS, is_valid: bool = False
) -> Result:
    """Runs the passes and the backend. `is_valid` spares a compiler that has no verifier the use of another's."""
    codegen, target, optimized, doubt = tools.resolve(case.codegen), case.target, "", ""
    if name := _newer_than(tools.release, case):
        return Result(Verdict.UNSUPPORTED, f"LLVM {tools.release} {LACKS} {name}")
    if codegen.passes:
        ended = tools.compiler.run(task_for(tools.compiler, case, codegen)._replace(goal="optimize", seconds=seconds))
        if ended.status != 0:
            return _failed(tools, case, ended, Stage.PASSES, is_original=True)
        optimized = ended.output
    has_backend = tools.has_backend(target)
    task = backend_task(tools, case, optimized)
    ended = tools.compiler.run(
        task._replace(goal="compile" if has_backend else "verify", seconds=seconds, is_valid=is_valid)
    )
    oracles = (COMPILER, *(one.name for one in tools.validators(target, Stage.BACKEND))) if has_backend else ()
    if optimized and not diagnostics.rejects_input(ended):
        for validator in tools.validators(target, Stage.PASSES):
            oracles += (validator.name,)
            (result,) = validator.validate([(case, Artifact(optimized, release=tools.release))])
            if result.verdict is Verdict.INCONCLUSIVE:
                doubt = result.signature
            elif result.verdict is not Verdict.OK:  # Which explains any failure of the backend.
                return replace(result, optimized=optimized, oracles=oracles)
    result = output_of(case, ended) if ended.status == 0 else _failed(tools, case, ended, Stage.BACKEND, not optimized)
    if name := _left_as_call(case, result.ptx):
        result = Result(Verdict.UNSUPPORTED, f"LLVM {tools.release} {LACKS} {name}")
    return replace(result, optimized=optimized, oracles=oracles, doubt=doubt)


def _left_as_call(case: Case, output: str) -> str | None:
    """LLVM takes an intrinsic that it has never heard of for a function of another module."""
    if "llvm." not in output:
        return None
    called = {one.callee for one in case.module.instructions()}
    return next((name for match in _EXTERNAL.finditer(output) if (name := match[1] or match[2]) in called), None)


def output_of(case: Case, ended: Exit) -> Result:
    """For a backend that succeeded."""
    artifact = pipeline_for(case.target).language.artifact(ended.output)
    return Result(Verdict.OK, ptx=artifact.text, binary=artifact.binary)


def _failed(tools: Toolchain, case: Case, ended: Exit, stage: Stage, is_original: bool) -> Result:
    """`is_original` if the compiler was given the case's own IR, and not what the passes made of it."""
    if ended.was_killed:
        return Result(Verdict.INCONCLUSIVE, "the compiler is killed from outside each time, perhaps for its memory")
    if ended.status is None:
        flood = f"prints more than the limit of {limits.TOOL_OUTPUT_BYTES >> 20} MiB"
        excess = flood if ended.limit is Limit.OUTPUT else "runs out of time or memory"
        return Result.of(Symptom(Kind.TIMEOUT, stage, COMPILER, f"the compiler {excess}"))
    errors = diagnostics.abridged(ended.errors)
    if diagnostics.rejects_input(ended):
        if is_original:
            raise located_error(case.module, tools.release, errors)
        return Result.of(Symptom(Kind.ERROR, Stage.PASSES, COMPILER, "the passes leave IR that is not valid"), errors)
    if is_original and diagnostics.BROKEN_MODULE in errors:
        verify(tools.compiler, case)
    message, place, is_signal = diagnostics.of_compiler(ended)
    symptom = Symptom(Kind.SIGNAL if is_signal else Kind.ERROR, stage, COMPILER, message, place)
    # A backend may refuse, with any diagnostic, a shader that breaks the rule of one binding.
    is_refusal = stage is Stage.BACKEND and diagnostics.is_diagnostic(ended) and bindings.is_forbidden(case.module)
    if is_refusal or diagnostics.is_declared_limit(ended, case.target.name, case.ir(tools.release)):
        return Result(Verdict.UNSUPPORTED, symptom.signature, errors)
    return Result.of(symptom, errors)


def validate_all(tools: Toolchain, cases: Sequence[Case], compiled: Sequence[Result]) -> list[Result]:
    """The results of compiling, after each target's validators have read the output in them."""
    results = list(compiled)
    by_target: dict[Target, list[int]] = defaultdict(list)
    for index, (case, _) in enumerate(zip(cases, results, strict=True)):
        by_target[case.target].append(index)
    for target, indices in by_target.items():
        validators = (*tools.validators(target, Stage.BACKEND), *tools.validators(target, Stage.OUTPUT))
        for validator in validators if tools.has_backend(target) else ():
            valid = [at for at in indices if results[at].verdict is Verdict.OK]
            validate = validator.screen if tools.is_screening else validator.validate
            opinions = validate([(cases[at], results[at].artifact) for at in valid])
            for at, opinion in zip(valid, opinions, strict=True):
                results[at] = replace(opinion, oracles=(validator.name,), doubt=results[at].doubt).after(results[at])
    return results
