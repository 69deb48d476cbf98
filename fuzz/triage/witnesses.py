"""Further opinions on a finding, and whom they blame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from fuzz.triage.peers import judged_quickly
from oracles import host
from oracles.executor import Executor
from oracles.judge import judge, judge_all, wrong_bytes
from oracles.reference import interpret
from oracles.symptom import READ_OFF_THE_TEXT, Kind, Stage, Symptom
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.case import Case

NOT_RUN = "not run"
LLVM, UNKNOWN = "llvm", "unknown"
_RERUNS = 2
_LIKE_THE_COMPILED_CODE = "agrees with the compiled code"

Opinions = dict[Executor, Verdict]


@dataclass(frozen=True)
class Witnesses:
    blame: str  # llvm, unknown, or another tool such as ptxas.
    why: str
    reruns: int
    flaky: bool
    levels: dict[str, Verdict]
    emulator: str  # The verdict on a model of the ISA, or NOT_RUN.
    gpu: str  # Likewise on hardware.
    host_jit: str
    executors: dict[str, Verdict] = field(default_factory=dict)  # On each one that ran it, by name.


def _host_opinion(case: Case, result: Result, release: int) -> str:
    if not host.can_run(case) or not (answers := host.run_on_host([case])):
        return NOT_RUN
    if not any(map(len, wrong_bytes(interpret(case, release), answers[0]))):
        return "agrees with the reference"
    pairs = zip(result.actual, answers[0], strict=False)
    is_alike = any(result.actual) and not any(
        actual.differs_from(mine).any() for actual, mine in pairs if actual and mine
    )
    return _LIKE_THE_COMPILED_CODE if is_alike else "agrees with neither"


def _executors_opinions(tools: Toolchain, case: Case) -> Opinions:
    """An executor that does not take the case has none."""
    results = {executor: judge(tools.using(executor.name), case) for executor in tools.executors(case.target)}
    return {executor: result.verdict for executor, result in results.items() if result.executor == executor.name}


def hear(tools: Toolchain, case: Case, result: Result, right_compilers: Sequence[str] = ()) -> Witnesses:
    """`right_compilers` are other releases that are known to get the case right."""
    assert result.symptom
    tools = tools.on(result.device)
    reruns = 0 if result.verdict is Verdict.HANG else _RERUNS  # Each would take the whole time limit.
    others = [level for level in range(4) if level != case.codegen.level and reruns and tools.has_backend(case.target)]
    cases = [case] * reruns + [replace(case, codegen=replace(case.codegen, level=level)) for level in others]
    results = judge_all(tools, [(one, None) for one in cases])
    flaky = any(again.symptom != result.symptom for again in results[:reruns])
    by_level = {case.codegen.level: result, **dict(zip(others, results[reruns:], strict=True))}
    levels = {f"-O{level}": by_level[level].verdict for level in sorted(by_level)}
    is_wrong = result.verdict is Verdict.WRONG_CODE and result.kind not in READ_OFF_THE_TEXT
    opinions = _executors_opinions(tools, case) if is_wrong and result.symptom.stage is Stage.RUN else {}
    host_jit = _host_opinion(case, result, tools.release) if is_wrong else NOT_RUN
    if result.verdict in (Verdict.CRASH, Verdict.HANG):
        blame = LLVM, "the compiler fails on valid IR" + (", though not the same way each time" if flaky else "")
    elif flaky:
        blame = UNKNOWN, "the result is not the same each time"
    elif result.ir_stage:
        blame = LLVM, "the reference gives the IR one meaning before the passes and another after them"
    elif is_wrong:
        blame = _for_wrong_result(tools, case, result.symptom, opinions, host_jit)
        if blame[0] == LLVM and opinions and all(executor.needs_second_sign for executor in opinions):
            signs = [f"at {level}" for level, verdict in levels.items() if verdict is Verdict.OK]
            blame = _by_second_sign(tools, case, signs + [f"from {name}" for name in right_compilers], blame[1])
    else:
        blame = _for_invalid_output(tools, case, result.symptom)
    on_model = next((verdict for executor, verdict in opinions.items() if executor.is_model()), NOT_RUN)
    on_hardware = next((verdict for executor, verdict in opinions.items() if executor.is_hardware), NOT_RUN)
    by_name = {executor.name: verdict for executor, verdict in opinions.items()}
    return Witnesses(*blame, reruns, flaky, levels, on_model, on_hardware, host_jit, by_name)


def _other_builds(case: Case) -> Iterator[tuple[str, Case]]:
    """The same kernel for another selector or processor, each with the words for it."""
    codegen = case.codegen
    selector = "SelectionDAG" if codegen.global_isel else "GlobalISel"
    yield f"from {selector}", replace(case, codegen=replace(codegen, global_isel=not codegen.global_isel))
    for arch in case.target.architectures:
        if arch != codegen.arch:
            yield f"for {arch}", replace(case, codegen=replace(codegen, arch=arch))


def _by_second_sign(tools: Toolchain, case: Case, signs: list[str], why: str) -> tuple[str, str]:
    """A model that no hardware has vouched for must at least find another compilation of the kernel right."""
    builds = ((words, other) for words, other in _other_builds(case) if tools.accepts(other.codegen))
    more = (words for words, other in builds if judged_quickly(tools.emulated(), other).verdict is Verdict.OK)
    if sign := next(chain(signs, more), ""):
        return LLVM, f"{why}, which gets the right result from the code {sign}"
    return UNKNOWN, f"{why}, but no other level, selector, processor or release gives code that is right on it"


def _for_invalid_output(tools: Toolchain, case: Case, symptom: Symptom) -> tuple[str, str]:
    if symptom.kind is Kind.TOOL_CRASH:
        return symptom.oracle, f"{symptom.oracle} crashes, which it should not even on invalid {case.target.output}"
    validators = (one for one in tools.validators(case.target, symptom.stage) if one.name == symptom.oracle)
    return LLVM, next((one.objection for one in validators), f"{symptom.oracle} rejects its output")


def _titles(executors: list[Executor]) -> str:
    return " and ".join(executor.title or executor.name for executor in executors)


def _for_wrong_result(
    tools: Toolchain, case: Case, symptom: Symptom, opinions: Opinions, host_jit: str
) -> tuple[str, str]:
    output, witness = case.target.output, tools.roster.witness(case.target)
    wrong = [executor for executor, verdict in opinions.items() if verdict is Verdict.WRONG_CODE]
    right = [executor for executor, verdict in opinions.items() if verdict is Verdict.OK]
    if witness and symptom.needs_optimizing:
        unoptimized = f"so does {_titles(wrong)} when {symptom.assembler} does not optimize"
        return symptom.assembler, f"{_titles([witness])} agrees with the reference, and {unoptimized}"
    if witness and symptom.is_hardware_only:
        suspect = symptom.assembler or "its driver"
        return UNKNOWN, f"only {_titles(wrong)} is wrong, so it is {suspect}'s fault or {_titles([witness])}'s"
    if right:
        return UNKNOWN, f"the {output} is wrong on {_titles(wrong)}, but computes the right result on {_titles(right)}"
    if host_jit == _LIKE_THE_COMPILED_CODE:
        return UNKNOWN, "LLVM's host backend does the same, so the bug is in code that they share, or in the reference"
    if witness and witness not in wrong and any(executor.needs_witness for executor in wrong):
        wrong.append(witness)
    return LLVM, f"the {output} computes something other than the IR, on {_titles(wrong)}"
