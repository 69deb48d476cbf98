"""The checks that need no run: the passes and the backend must succeed, and validators must accept the output."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from oracles import bindings
from oracles.refinement import changed_case
from oracles.toolchain import Toolchain, assembler_arch
from oracles.verdict import Result, Verdict
from warpsmith import limits
from warpsmith.backends import diagnostics, spirv_tools
from warpsmith.backends.compiler import Compiler, Task
from warpsmith.backends.process import Exit
from warpsmith.backends.targets import AMDGPU, DXIL, NVPTX, Codegen
from warpsmith.case import Case
from warpsmith.ir.dialect import first_release
from warpsmith.ir.locate import located_error


def build_all(tools: Toolchain, cases: Sequence[Case], seconds: float = limits.COMPILE_SECONDS) -> list[Result]:
    """`ok` here means that there is valid output to run."""
    return validate_all(tools, cases, [compile_case(tools, case, seconds) for case in cases])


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
    if diagnostics.rejects_input(ended):
        raise located_error(case.module, compiler.release, ended.errors)


def compile_case(tools: Toolchain, case: Case, seconds: float = limits.COMPILE_SECONDS) -> Result:
    codegen, optimized = tools.resolve(case.codegen), ""
    for instruction in case.module.instructions():
        if (
            instruction.op in ("call", "atomicrmw")
            and first_release(name := instruction.callee or instruction.operation) > tools.release
        ):
            return Result(Verdict.UNSUPPORTED, f"LLVM {tools.release} does not have {name}")
    if codegen.passes:
        ended = tools.compiler.run(task_for(tools.compiler, case, codegen)._replace(goal="optimize", seconds=seconds))
        if ended.status != 0:
            return _failed(tools, case, ended, is_original=True)
        optimized = ended.output
    has_backend = tools.has_backend(case.target)
    task = backend_task(tools, case, optimized)._replace(goal="compile" if has_backend else "verify", seconds=seconds)
    oracles = ("backend", *("machine-verifier",) * (case.target is AMDGPU)) * has_backend
    ended = tools.compiler.run(task)
    if case.target is DXIL and optimized and not diagnostics.rejects_input(ended):
        oracles += ("bindings",)
        if broken := broken_binding_rule(case, optimized):  # Which explains any failure of the backend.
            return replace(broken, optimized=optimized, oracles=oracles)
    result = (
        output_of(case, ended)
        if ended.status == 0
        else _failed(tools, case, ended, not optimized, case.target.is_shader)
    )
    return replace(result, optimized=optimized, oracles=oracles)


def output_of(case: Case, ended: Exit) -> Result:
    """For a backend that succeeded."""
    if not case.target.is_binary:
        return Result(Verdict.OK, ptx=ended.output)
    binary = bytes.fromhex(ended.output)
    return Result(Verdict.OK, ptx=spirv_tools.disassemble(binary), binary=binary)


def broken_binding_rule(case: Case, optimized: str) -> Result | None:
    changed = changed_case(case, optimized)
    if merge := changed and bindings.new_merge(case.module, changed.module):
        return Result(Verdict.INVALID_OUTPUT, f"the passes make {merge.words} of different bindings", str(merge))
    return None


def _failed(tools: Toolchain, case: Case, ended: Exit, is_original: bool, may_refuse: bool = False) -> Result:
    """A shader's backend may refuse, with any diagnostic, a shader that breaks the rule of one binding."""
    if ended.status is None:
        return Result(Verdict.HANG, "the compiler runs out of time or memory")
    if diagnostics.rejects_input(ended):
        if is_original:
            raise located_error(case.module, tools.release, ended.errors)
        return Result(Verdict.CRASH, "the passes leave IR that is not valid", ended.errors)
    is_refusal = may_refuse and diagnostics.is_diagnostic(ended) and bindings.is_forbidden(case.module)
    is_declared = is_refusal or diagnostics.is_declared_limit(ended, case.target.name)
    return Result(
        Verdict.UNSUPPORTED if is_declared else Verdict.CRASH, diagnostics.crash_signature(ended), ended.errors
    )


def validate_all(tools: Toolchain, cases: Sequence[Case], compiled: Sequence[Result]) -> list[Result]:
    """The results of compiling, after ptxas or spirv-val has read the output in them."""
    results = list(compiled)
    by_arch: dict[str, list[int]] = {}
    for index, (case, result) in enumerate(zip(cases, results, strict=True)):
        if result.verdict is Verdict.OK and case.target is NVPTX:
            by_arch.setdefault(assembler_arch(case.codegen.arch), []).append(index)
        elif result.verdict is Verdict.OK and case.target.is_binary:
            results[index] = _after_spirv_val(case, result)
    for arch, indices in by_arch.items():
        for index, ended in zip(indices, tools.ptxas.validate([results[at].ptx for at in indices], arch), strict=True):
            results[index] = _after_ptxas(cases[index], results[index], ended)
    return results


def _after_spirv_val(case: Case, compiled: Result) -> Result:
    ended = spirv_tools.validate(compiled.binary, case.triple)
    result = replace(compiled, oracles=(*compiled.oracles, "spirv-val"))
    if ended.status == 0:
        return result
    if ended.status is None:
        return replace(result, verdict=Verdict.INCONCLUSIVE, signature="spirv-val runs out of time or memory")
    signature = diagnostics.validator_signature(ended)
    return replace(result, verdict=Verdict.INVALID_OUTPUT, signature=signature, detail=ended.errors)


def _after_ptxas(case: Case, compiled: Result, ended: Exit) -> Result:
    result = replace(compiled, oracles=(*compiled.oracles, "ptxas"))
    if ended.status == 0:
        return result
    if ended.status is None:
        return replace(result, verdict=Verdict.INCONCLUSIVE, signature="ptxas runs out of time or memory")
    if name := _unspellable_export(case):
        reason = f"@{name} must keep its name, which PTX cannot spell"
        return replace(result, verdict=Verdict.UNSUPPORTED, signature=reason, detail=ended.errors)
    verdict = Verdict.UNSUPPORTED if diagnostics.is_declared_limit(ended) else Verdict.INVALID_OUTPUT
    lines = compiled.ptx.splitlines()
    numbers = dict.fromkeys(map(int, re.findall(r", line (\d+);", ended.errors)))
    quoted = [f"line {number}: {lines[number - 1].strip()}\n" for number in numbers if number <= len(lines)]
    signature = diagnostics.ptxas_signature(ended)
    return replace(result, verdict=verdict, signature=signature, detail=ended.errors + "".join(quoted))


def _unspellable_export(case: Case) -> str | None:
    """LLVM may respell only local symbols. A legal name for any other is the front end's duty."""
    for symbol in case.module.symbols:
        if not {"internal", "private"} & set(symbol.prefix) and not re.fullmatch(
            case.target.symbol_pattern, symbol.name
        ):
            return symbol.name
    return None
