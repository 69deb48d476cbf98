"""The pass oracle: IR that passes have changed must refine the IR that they were given.

Both run on the reference, so this finds wrong code where nothing can run the compiler's output.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace

from oracles.comparison import compared
from oracles.executor import Execution
from oracles.reference import AlwaysUndefined, Expectation, Misaligned, Stop, amdgcn_waves, interpret, shader_waves
from oracles.reference.approximations import nominal
from oracles.reference.lanes import Datum, Lanes
from oracles.reference.order import RACE
from oracles.reference.state import State
from oracles.symptom import AFTER, Kind, Stage
from oracles.verdict import Result, Verdict
from warpsmith import limits
from warpsmith.case import Case
from warpsmith.errors import InvalidIR
from warpsmith.ir.edit import map_functions, map_instructions
from warpsmith.ir.layout import Unsized, layout_for
from warpsmith.ir.model import INTEGER_BINARY, Expression, Function, Instruction, Local
from warpsmith.ir.parser import parse_module
from warpsmith.ir.printer import print_instruction
from warpsmith.ir.references import only_what_is_used, parts_of
from warpsmith.ir.types import Type, is_address, pointer, scalar

EXECUTOR = "passes"
_ONE_OF_SEVERAL = amdgcn_waves.ONE_OF_SEVERAL + shader_waves.ONE_OF_SEVERAL
_MOVES = ("select", "phi", "extractelement", "insertelement", "shufflevector", "extractvalue", "insertvalue")
_EXACT = (*INTEGER_BINARY, "icmp", "trunc", "zext", "sext")


def changed_case(case: Case, ir: str) -> Case | None:
    """The case with the IR that a compiler printed for it, unless that cannot be read or has lost the kernel."""
    if space := case.target.parameter_space:  # The backend moves byval arguments there. To the reference it is local.
        ir = ir.replace(f"addrspace({space})", f"addrspace({case.target.local_space})")
    try:
        module = parse_module(ir)
    except InvalidIR:
        return None
    if not any(one.name == case.kernel and one.blocks and one.type == case.entry.type for one in module.functions):
        return None
    return replace(case, module=only_what_is_used(module, case.kernel))


def refine(case: Case, expectation: Expectation, ir: str, release: int, stage: Stage) -> Result:
    """`ok`, `wrong-code`, or `inconclusive` if the reference cannot tell what the changed IR does."""
    when = AFTER[stage]
    if loose := loose_intrinsic(case, release):
        return Result(Verdict.INCONCLUSIVE, f"passes may change what {loose} gives")
    if (changed := changed_case(case, ir)) is None:
        return Result(Verdict.INCONCLUSIVE, f"{when}, the IR cannot be read")
    if type_ := _laid_out_otherwise(case, changed.module.datalayout, release):
        return Result(Verdict.INCONCLUSIVE, f"this LLVM lays out {type_} in a way that the reference does not know")
    changed = replace(changed, module=map_functions(changed.module, _without_fast))
    run = run_ir(changed, release, 5000 + 100 * expectation.work)
    if run.obstacle:
        return Result(Verdict.INCONCLUSIVE, f"{when}, {run.obstacle}")
    result = compared(expectation, run, stage, str(stage), case.parameters)
    if result.verdict is Verdict.WRONG_CODE and (loose := loose_intrinsic(changed, release)):
        return Result(Verdict.INCONCLUSIVE, f"{when}, what {loose} gives depends on where lanes meet again")
    if result.kind is Kind.POISON and not is_poison_sure(changed, release):
        return compared(expectation, replace(run, poison=()), stage, str(stage))
    return result


def loose_intrinsic(case: Case, release: int) -> str:
    """One that has several right results as the case uses it, if any."""
    states: list[State] = []
    if any(instruction.callee.startswith(_ONE_OF_SEVERAL) for instruction in case.module.instructions()):
        with suppress(Stop):
            interpret(case, release, prepare=states.append, with_variants=False)
    return states[0].loose if states else ""


def run_ir(changed: Case, release: int, most_steps: int, barriers: int = 0) -> Execution:
    """Runs what a compiler made of a defined kernel. Only what no compiler may introduce is a fault.

    It may add a load that races, but not a race together with the loss of one of the original's `barriers`.
    """
    runs: list[State] = []
    try:
        after = interpret(
            changed,
            release,
            most_steps=min(limits.REFERENCE_STEPS, most_steps),
            prepare=runs.append,
            with_variants=False,
        )
    except Stop as stop:
        detail = f"{stop.reason}, at `{print_instruction(stop.instruction)}`" if stop.instruction else stop.reason
        if isinstance(stop, Misaligned):
            return Execution(EXECUTOR, fault=_misalignment(changed, stop), kind=Kind.MISALIGNED, detail=detail)
        if isinstance(stop, AlwaysUndefined) and is_poison_sure(changed, release):
            return Execution(EXECUTOR, fault="undefined behaviour", detail=detail)
        if stop.reason == RACE and runs[0].epochs.max() < barriers:
            return Execution(EXECUTOR, fault="has lost a barrier, and its threads race", detail=detail)
        return Execution(EXECUTOR, obstacle=_in_general(stop.reason))
    return Execution(EXECUTOR, after.buffers, poison=after.poison, printed=after.printed)


def _misalignment(case: Case, stop: Stop) -> str:
    operands = stop.instruction.operands if stop.instruction else ()
    is_shared = any(one.type == pointer(case.target.shared_space) for one in operands)
    return "misaligned access to shared memory" if is_shared else "misaligned access"


def _laid_out_otherwise(case: Case, datalayout: str, release: int) -> Type | None:
    """Passes turn types into byte offsets, by the layout of a compiler that may be newer than any known here."""
    ours = case.target.layout(release)
    if datalayout in ("", ours.text):
        return None
    theirs = layout_for(datalayout)
    types = [variable.type for variable in case.module.variables] + [one.type for one in case.entry.parameters]
    for type_ in types + [instruction.subject for instruction in case.module.instructions() if instruction.subject]:
        with suppress(Unsized):
            if (ours.size(type_), ours.offsets(type_)) != (theirs.size(type_), theirs.offsets(type_)):
                return type_
    return None


def _without_fast(function: Function) -> Function:
    """AMDGPU expands integer division into `fast` arithmetic. The exact result is one of those that this allows."""
    return map_instructions(function, lambda one: [nominal(one._replace(flags=()) if "fast" in one.flags else one)])


def _in_general(reason: str) -> str:
    return re.sub(r"(?<![\w.])-?\d+\b", "N", reason)


class _Doubt(Exception):
    """Some poison may be the reference's caution, and not the LangRef's verdict."""


def is_poison_sure(case: Case, release: int) -> bool:
    """The reference calls a value poison if it cannot show otherwise. That is no ground for blaming a pass."""
    runs: list[State] = []
    try:
        interpret(case, release, watcher=_watch, prepare=runs.append, with_variants=False)
    except _Doubt:
        return False
    except Stop:
        pass
    return not any(run.has_feared_poison for run in runs)


def _leaves(value: Datum) -> list[Lanes]:
    return [value] if isinstance(value, Lanes) else [leaf for member in value for leaf in _leaves(member)]


def _watch(state: State, instruction: Instruction, result: Datum) -> None:
    """Poison is sure where integer arithmetic, an inbounds address or a move makes it from what is fully known.

    Loads and bitcasts spread it to neighbouring bits, which LLVM's passes knowingly ignore.
    """

    def is_poison(value: Datum) -> bool:
        return any(state.among_running(leaf.poison) is not None for leaf in _leaves(value))

    if not is_poison(result):
        return
    is_offset = instruction.op == "getelementptr" and instruction.flags[:1] in ((), ("inbounds",))
    if not (instruction.op in _EXACT or is_offset or (instruction.op in _MOVES and not instruction.flags)):
        raise _Doubt
    parameters = {parameter.name for parameter in state.frame.function.parameters}
    for operand in instruction.operands:
        if any(isinstance(part, Expression) or getattr(part, "kind", "") == "undef" for part in parts_of(operand)):
            raise _Doubt
        if isinstance(operand, Local) and (value := state.frame.values.get(operand.name)) is not None:
            may_point = is_address(scalar(operand.type)) and instruction.op not in _EXACT
            leaves = [leaf if may_point else state.memory.numeric(leaf) for leaf in _leaves(value)]
            is_vague = any(state.among_running(leaf.vague) is not None for leaf in leaves)
            if is_vague or (operand.name in parameters and is_poison(value)):
                raise _Doubt
