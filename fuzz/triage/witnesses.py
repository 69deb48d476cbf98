"""Further opinions on a finding, and whom they blame."""

from __future__ import annotations

from dataclasses import dataclass, replace

from oracles import host
from oracles.judge import judge, judge_all, wrong_bytes
from oracles.reference import interpret
from oracles.refinement import stage_of
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.backends.targets import NVPTX, SPIRV
from warpsmith.case import Case

NOT_RUN = "not run"
_RERUNS = 2


@dataclass(frozen=True)
class Witnesses:
    blame: str  # llvm, ptxas or unknown.
    why: str
    reruns: int
    flaky: bool
    levels: dict[str, Verdict]
    emulator: str  # A verdict, or NOT_RUN.
    gpu: str
    host_jit: str


def _host_opinion(case: Case, result: Result, release: int) -> str:
    if not host.can_run(case) or not (answers := host.run_on_host([case])):
        return NOT_RUN
    if not any(map(len, wrong_bytes(interpret(case, release), answers[0]))):
        return "agrees with the reference"
    pairs = zip(result.actual, answers[0], strict=False)
    is_alike = any(result.actual) and not any(
        actual.differs_from(mine).any() for actual, mine in pairs if actual and mine
    )
    return "agrees with the compiled code" if is_alike else "agrees with neither"


def hear(tools: Toolchain, case: Case, result: Result) -> Witnesses:
    reruns = 0 if result.verdict is Verdict.HANG else _RERUNS  # Each would take the whole time limit.
    others = [level for level in range(4) if level != case.codegen.level and reruns and tools.has_backend(case.target)]
    cases = [case] * reruns + [replace(case, codegen=replace(case.codegen, level=level)) for level in others]
    results = judge_all(tools, [(one, None) for one in cases])
    flaky = any((again.verdict, again.signature) != (result.verdict, result.signature) for again in results[:reruns])
    by_level = {case.codegen.level: result, **dict(zip(others, results[reruns:], strict=True))}
    levels = {f"-O{level}": by_level[level].verdict for level in sorted(by_level)}
    emulator = gpu = host_jit = NOT_RUN
    if result.verdict is Verdict.WRONG_CODE and case.target is NVPTX and not stage_of(result):
        real = judge(tools, case) if tools.executor.name == "cuda" else None
        emulator, gpu = (
            judge(tools.emulated(), case).verdict,
            real.verdict if real and real.executor == "cuda" else NOT_RUN,
        )
    if result.verdict is Verdict.WRONG_CODE:
        host_jit = _host_opinion(case, result, tools.release)
    if result.executor == "vulkan" and "llvmpipe" not in tools.vulkan.description:
        gpu = result.verdict
    return Witnesses(
        *_blame(case, result, flaky, emulator, gpu, host_jit), reruns, flaky, levels, emulator, gpu, host_jit
    )


def _blame(case: Case, result: Result, flaky: bool, emulator: str, gpu: str, host_jit: str) -> tuple[str, str]:
    if result.verdict in (Verdict.CRASH, Verdict.HANG):
        return "llvm", "the compiler fails on valid IR" + ", though not the same way each time" * flaky
    if flaky:
        return "unknown", "the result is not the same each time"
    if stage_of(result):
        return "llvm", "the reference gives the IR one meaning before the passes and another after them"
    if result.verdict is Verdict.WRONG_CODE and case.target is SPIRV:
        return (
            "llvm",
            "the SPIR-V computes something other than the IR, on the driver and when read by its specification",
        )
    if result.verdict is Verdict.INVALID_OUTPUT and case.target is not NVPTX:
        return (
            "llvm",
            "spirv-val rejects its output" if case.target.is_binary else "DXIL cannot express what the passes leave",
        )
    if result.verdict is Verdict.INVALID_OUTPUT:
        crashed = result.signature.startswith(("ptxas: SIG", "ptxas: exit"))
        return (
            ("ptxas", "ptxas crashes, which it should not even on invalid PTX")
            if crashed
            else ("llvm", "ptxas rejects its output")
        )
    if emulator == Verdict.OK:
        if "right at ptxas -O0" in result.signature:
            return "ptxas", "the emulator agrees with the reference, and so does the GPU when ptxas does not optimize"
        return "unknown", "only the GPU is wrong, so it is ptxas's fault or the emulator's"
    if gpu == Verdict.OK:
        return "unknown", "the PTX is wrong by the emulator's reading of the ISA, but the GPU computes the right result"
    if host_jit == "agrees with the compiled code":
        return (
            "unknown",
            "LLVM's host backend does the same, so the bug is in code that they share, or in the reference",
        )
    return "llvm", "the PTX computes something other than the IR, on " + " and ".join(
        name for name, verdict in (("the emulator", emulator), ("the GPU", gpu)) if verdict == Verdict.WRONG_CODE
    )
