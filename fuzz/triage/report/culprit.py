"""Finds the part of a kernel that is at fault, by experiment. What no experiment shows is not claimed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from fuzz.triage.cases import is_data
from fuzz.triage.report.markdown import code, listed, shortened
from fuzz.triage.report.observation import Observation
from fuzz.triage.report.probes import Prober, Wrong
from fuzz.triage.report.rules import ARGUMENTS, BYVAL, INITIALIZER, VECTOR_LAYOUT, in_brief, operation_of
from fuzz.triage.report.spelling import spell
from oracles.reference.recording import Event
from oracles.values import Object, Typed
from oracles.verdict import Result
from warpsmith.case import Case
from warpsmith.ir.literals import spell_name
from warpsmith.ir.model import Instruction, Local, Parameter, Symbol, Value, Variable
from warpsmith.ir.types import DOUBLE, FLOAT, I8, I16, I32, I64, HandleType, PointerType, Type, VectorType, scalar

_MOST_NAMED = 3
_MOST_BRANCHES = 3
_MOST_CHARACTERS = 60  # Of a type or an operation in a title.
_ORDINARY = (I8, I16, I32, I64, FLOAT, DOUBLE)
_UNSIGNED = re.compile(r"(llvm\.)?(u|fptoui|zext|lshr|icmp u)")
_PLUMBING = ("load", "store", "getelementptr", "ret", "br")


@dataclass(frozen=True)
class Culprit:
    subject: str  # Markdown that can begin a sentence.
    how: str = ""  # Markdown: the experiment that shows it, or what is known instead.
    is_shown: bool = False
    rules: tuple[str, ...] = ()  # Only for what is shown.
    name: str = ""  # Of the first value that was seen to be wrong, with its sigil.
    wrong: Wrong | None = None  # That value.
    operands: tuple[Typed, ...] = ()
    fault: str = ""  # What a title says of it, if not its wrong value.
    is_enough: bool = True  # It fails by itself, and is not merely the first to go wrong.
    is_unsigned: bool = False
    is_input: bool = False  # That value is a parameter, or comes straight from memory.


def _brief(instruction: Instruction) -> str:
    return code(shortened(in_brief(instruction), _MOST_CHARACTERS))


def _type(type_: Type) -> str:
    return code(shortened(type_.text, _MOST_CHARACTERS))


def _local(name: str) -> str:
    return f"%{spell_name(name)}"


def _is_plumbing(instruction: Instruction) -> bool:
    """Whether it only brings operands in or results out."""
    is_handle = any(isinstance(one.type, HandleType) for one in (instruction, *instruction.operands))
    is_plain = not instruction.ordering and "volatile" not in instruction.flags
    return (instruction.op in _PLUMBING and is_plain) or (is_handle and instruction.op == "call")


def _is_unusual(instruction: Instruction) -> bool:
    """Whether it takes or gives data of a type that is no everyday one. A condition is an everyday i1."""
    types = [one.type for one in instruction.operands[instruction.op in ("select", "br") :]]
    types += [] if instruction.op in ("icmp", "fcmp") else [instruction.type]
    return any(is_data(one) and scalar(one) not in _ORDINARY for one in types)


def _is_named_in(instruction: Instruction, hint: str) -> bool:
    return operation_of(instruction).split(".")[-1] in re.findall(r"[a-z]+", hint.lower())


def _operations(instructions: list[Instruction], hint: str) -> list[str]:
    """First those that a tool's message names, and then those on unusual types."""
    telling = [
        one for one in instructions if not _is_plumbing(one) or (one.op in ("load", "store") and _is_unusual(one))
    ]
    telling.sort(key=lambda one: (not _is_named_in(one, hint), not _is_unusual(one)))
    accesses = [one for one in instructions if one.op in _PLUMBING[:3]]
    return list(dict.fromkeys(map(_brief, telling or accesses)))


def unnamed(case: Case, instructions: list[Instruction] | None = None, how: str = "", hint: str = "") -> Culprit:
    """For a fault that is not pinned on anything: what the kernel has."""
    names, kernel = _operations(instructions or list(case.module.instructions()), hint), _kernel(case)
    if len(names) > _MOST_NAMED + 1:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} other operations"]
    return Culprit(f"A {kernel} with {listed(names)}" if names else f"A {kernel}", how)


def _kernel(case: Case) -> str:
    return "shader" if case.target.is_shader else "kernel"


def _of_parameter(parameter: Parameter, how: str) -> Culprit:
    if parameter.byval is not None:
        return Culprit(f"A `byval` kernel parameter of type {_type(parameter.byval)}", how, True, (BYVAL,))
    return Culprit(f"A kernel parameter of type {_type(parameter.type)}", how, True, (ARGUMENTS,))


def of_initializer(variable: Variable, how: str) -> Culprit:
    rules = (INITIALIZER, VECTOR_LAYOUT) if isinstance(variable.type, VectorType) else (INITIALIZER,)
    return Culprit(f"A global variable of type {_type(variable.type)}", how, True, rules)


def _of_unused(case: Case) -> Culprit:
    """A variable comes before the functions, which it may only be listing."""
    how = f"It fails in the same way beside an empty {_kernel(case)}."
    variable = next((one for one in case.module.variables if one.name in case.module.kept), None)
    if variable is None:
        return Culprit("An unused function", how, True)
    if variable.name.startswith("llvm."):
        return Culprit(code(f"@{variable.name}"), how, True)
    return Culprit(f"An unused global variable of type {_type(variable.type)}", how, True)


def _of_copy(type_: Type) -> Culprit:
    rules = (VECTOR_LAYOUT,) if isinstance(type_, VectorType) else ("load", "store")
    how = "The same happens when a value of this type is only loaded and stored."
    return Culprit(f"A `load` and `store` of {_type(type_)}", how, True, rules, is_input=True)


def _rules_of(instruction: Instruction) -> tuple[str, ...]:
    if (operation := operation_of(instruction)) != "call":
        return (operation,)
    is_byval = any(text.startswith("byval") for one in instruction.attributes.arguments for text in one)
    return (BYVAL,) if is_byval else (ARGUMENTS,)


def _alone(prober: Prober, instruction: Instruction, event: Event | None = None) -> Culprit | None:
    """The instruction, if it fails with nothing around it; or the loads and stores of its types, if those do."""
    values, result = (event.operands, event.result) if event else ((None,) * len(instruction.operands), None)
    is_call = _calls_a_function(instruction)
    if not (
        failed := prober.fails(prober.call_alone(instruction) if is_call else prober.alone(instruction, values, result))
    ):
        return None
    pairs = [
        (one.type, value) for one, value in zip(instruction.operands, values, strict=True) if isinstance(one, Local)
    ]
    for type_, value in dict([*pairs, (instruction.type, result)]).items():
        if type_ not in _ORDINARY and (copied := prober.fails(prober.copy_of(type_, value))):
            return replace(_of_copy(type_), wrong=prober.wrong_in(copied, type_))
    how = "It fails in the same way as the only operation of a kernel."
    culprit = Culprit(_brief(instruction), how, True, _rules_of(instruction), is_input=instruction.op == "load")
    if not event or not instruction.name:
        return culprit
    wrong = prober.wrong_in(failed, instruction.type)
    culprit = replace(culprit, is_unsigned=bool(_UNSIGNED.match(in_brief(instruction))))
    return replace(culprit, name=_local(instruction.name), wrong=wrong, operands=_operands(event))


def _operands(event: Event) -> tuple[Typed, ...]:
    return tuple(one for one in event.operands if one and is_data(one.type))


def _calls_a_function(instruction: Instruction) -> bool:
    return operation_of(instruction) == "call"


def _trial_order(instruction: Instruction) -> tuple[bool, bool]:
    """What only loads operands or stores results is seldom the one."""
    return _is_plumbing(instruction), _calls_a_function(instruction)


def of_failure(prober: Prober, case: Case, result: Result) -> Culprit:
    """For a failure that needs no run: the parameter, the variable or the instruction that is enough for it."""
    if prober.fails(prober.with_nothing()):
        return Culprit(f"An empty {_kernel(case)}", "It fails in the same way with no instruction but `ret`.", True)
    if prober.fails(prober.with_only_the_unused()):
        return _of_unused(case)
    for index, parameter in enumerate(case.entry.parameters):
        is_ordinary = parameter.type in _ORDINARY or (
            parameter.type == case.target.buffer_pointer and parameter.is_buffer
        )
        if not is_ordinary and prober.fails(prober.with_only_parameter(index)):
            if prober.fails(prober.copy_of(parameter.type)):
                return _of_copy(parameter.type)
            return _of_parameter(parameter, "It fails in the same way in a kernel with nothing else.")
    for variable in () if case.target.is_shader else case.module.variables[:_MOST_NAMED]:
        if prober.fails(prober.with_only_variable(variable.name)):
            # Its name or its linkage may be what matters, so the rule for its bytes is left out.
            return replace(of_initializer(variable, "It fails in the same way beside an empty kernel."), rules=())
    # A compiler's message often names the operation, which spares a large kernel many probes.
    hint = result.symptom.diagnostic if result.symptom else ""
    distinct = {in_brief(one): one for one in case.module.instructions()}.values()
    for instruction in sorted(distinct, key=lambda one: (not _is_named_in(one, hint), _trial_order(one))):
        if culprit := _alone(prober, instruction):
            return culprit
    return unnamed(case, hint=hint)


class _Descent:
    """Goes from the wrong store to a wrong value that it comes from, until all that one comes from is right."""

    def __init__(self, prober: Prober, seen: Observation) -> None:
        self._prober, self._seen, self._case = prober, seen, seen.case
        self._probed: dict[str, Wrong | bool] = {}
        self._latest = {event.instruction.name: event for event in seen.relevant if event.function == seen.case.kernel}
        self._parameters = {one.name: one for one in seen.case.entry.parameters}

    def _base(self, pointer: Local) -> Value | None:
        """The buffer or the variable that a pointer leads into, if that has the pointer's type."""
        result = self._latest[pointer.name].result
        if self._case.target.is_shader or not result or not (place := result.scalars[0].place):
            return None
        bases: dict[Object, Value] = {f"@{one.name}": one.address for one in self._case.module.variables}
        bases |= {at: one.value for at, one in enumerate(self._case.entry.parameters)}  # A linked buffer has no name.
        base = bases.get(place.object)
        return base if base and base.type == pointer.type else None

    def _inputs(self, event: Event) -> Iterator[Local]:
        """Its operands; those behind a pointer that cannot be probed; and for a load, those of the stores it sees."""
        for operand in event.instruction.operands:
            if not isinstance(operand, Local):
                continue
            source = self._latest.get(operand.name)
            if is_data(operand.type):
                yield operand
            elif source and source.number < event.number:
                is_computed = bool(self._seen.origins[source.number])
                is_probed = is_computed and isinstance(operand.type, PointerType) and self._base(operand)
                yield from [operand] if is_probed else self._inputs(source)
        for source in self._seen.sources[event.number] if event.loads else ():
            if source.stores and source.function == self._case.kernel:
                yield from self._inputs(source)

    def _conditions(self, event: Event) -> list[Local]:
        """Those of the last few branches before it, any of which may have led there wrongly."""
        earlier = [one for one in self._seen.conditions if one.number < event.number and one.function == event.function]
        return list(dict.fromkeys(one.instruction.result for one in reversed(earlier)))[:_MOST_BRANCHES]

    def _probe(self, value: Local) -> Wrong | bool:
        if value.name not in self._probed:
            self._probed[value.name] = self._prober.value(value, None if is_data(value.type) else self._base(value))
        return self._probed[value.name]

    def run(self, store: Event) -> Culprit:
        event, wrong, visited = store, None, set()
        while True:
            inputs = [one for one in dict.fromkeys(self._inputs(event)) if one.name in self._latest | self._parameters]
            steering = self._conditions(event) if event is store or event.instruction.op == "phi" else []
            fresh = (one for one in inputs + steering if one.name not in visited)
            if not (value := next((one for one in fresh if isinstance(self._probe(one), Wrong)), None)):
                return self._at(event, wrong, all(self._probe(one) is True for one in inputs))
            found = self._probe(value)
            assert isinstance(found, Wrong)
            if value.name in self._parameters:
                return self._at_parameter(self._parameters[value.name], found)
            event, wrong = self._latest[value.name], found
            visited.add(value.name)

    def _at_parameter(self, parameter: Parameter, wrong: Wrong) -> Culprit:
        name = _local(parameter.name)
        culprit = _of_parameter(parameter, f"{code(name)} is wrong when it is stored as it is.")
        if self._prober.fails(self._prober.copy_of(parameter.type, wrong.expected)):
            culprit = _of_copy(parameter.type)
        return replace(culprit, name=name, wrong=wrong, is_input=True)

    def _at(self, event: Event, wrong: Wrong | None, has_right_inputs: bool) -> Culprit:
        instruction, name = event.instruction, _local(event.instruction.name)
        if not wrong:
            known = "What the last store is given is right when it is stored elsewhere." if has_right_inputs else ""
            return _alone(self._prober, instruction, event) or Culprit("", known if any(self._inputs(event)) else "")
        if not _calls_a_function(instruction) and (culprit := _alone(self._prober, instruction, event)):
            return replace(culprit, name=name, wrong=wrong)
        known = f"Storing values one at a time shows that {code(name)} is wrong"
        writers = [one.instruction for one in self._seen.sources[event.number] if one.stores and event.loads]
        known += ", and that its operands are right." if has_right_inputs and not writers else "."
        subject = f"{_brief(instruction)} after {_brief(writers[-1])}" if writers else _brief(instruction)
        culprit = Culprit(subject, known, name=name, wrong=wrong, is_enough=False, is_input=bool(event.loads))
        runs = sum(one.instruction is instruction for one in self._seen.events)
        if not has_right_inputs or runs > 1:  # A probe sees only the first and the last round of a loop.
            return culprit
        if event.loads:
            return self._at_load(event, culprit)
        if _calls_a_function(instruction):
            return culprit
        if not is_data(instruction.type):
            right, given = (spell(one, is_brief=True) for one in wrong)
            culprit = replace(culprit, fault=f"points to offset {given}, where {right} is right")
        feeding = [one.instruction for one in self._seen.sources[event.number] if not _is_plumbing(one.instruction)]
        names = list(dict.fromkeys(code(operation_of(one)) for one in feeding))[:_MOST_NAMED]
        subject = f"{culprit.subject} of {listed(names)}" if names else culprit.subject
        how = f"{known} It was not seen to fail without the instructions around it."
        return replace(culprit, subject=subject, how=how, is_shown=True, rules=_rules_of(instruction))

    def _at_load(self, event: Event, culprit: Culprit) -> Culprit:
        """A wrong load may come from any earlier store, so only one from untouched memory is pinned down."""
        assert event.loads
        source, case = event.loads.object, self._case
        if any(one.stores for one in self._seen.sources[event.number]):
            return culprit
        if isinstance(source, int) and case.parameters[source].byval is not None:
            found = _of_parameter(
                case.parameters[source], f"{culprit.how} It is loaded from bytes that the host passed."
            )
        elif variable := next((one for one in case.module.variables if f"@{one.name}" == source), None):
            found = of_initializer(variable, f"{culprit.how} It is loaded from bytes that only the initializer sets.")
        elif isinstance(source, int):
            how = f"{culprit.how} Nothing stores to those bytes before it."
            return replace(culprit, how=how, is_shown=True, rules=("load",))
        else:
            return culprit
        return replace(found, name=culprit.name, wrong=culprit.wrong, is_enough=False, is_input=True)


def _of_calls(prober: Prober, case: Case) -> Culprit | None:
    """A call that fails with an empty callee; or one that fails with nothing around it, but not once it is inlined."""
    defined = {one.name for one in case.module.functions if one.blocks and not one.variadic}
    for call in (one for one in case.entry.instructions() if one.callee in defined):
        passed = next(filter(None, (one.byval for one in case.module.function(call.callee).parameters)), None)
        subject = f"A call with a `byval` {_type(passed)}" if passed else _brief(call)
        if prober.fails(prober.call_alone(call)):
            return Culprit(subject, "It fails in the same way alone, with an empty callee.", True, _rules_of(call))
        is_opaque = all(isinstance(one, Local | Symbol) for one in call.operands)  # Or inlining may fold the callee.
        if is_opaque and prober.fails(prober.alone(call)) and prober.passes(prober.inlined(call)):
            how = "It fails with nothing around it, and inlining it cures that."
            return Culprit(subject, how, True, _rules_of(call), is_enough=False)
    return None


def of_wrong_result(prober: Prober, seen: Observation) -> Culprit:
    case, store = seen.case, seen.store
    can_descend = store and store.function == case.kernel and case.launch.threads == 1
    found = _Descent(prober, seen).run(store) if store and can_descend else None
    if found and found.is_shown:
        return found
    events = {id(event.instruction): event for event in reversed(seen.relevant)}.values()
    for event in sorted(events, key=lambda one: (_trial_order(one.instruction), one.number)):
        if not _calls_a_function(event.instruction) and (culprit := _alone(prober, event.instruction, event)):
            return culprit
    if call := _of_calls(prober, case):
        return replace(call, name=found.name, wrong=found.wrong) if found and found.wrong else call
    vague = unnamed(case, [event.instruction for event in seen.relevant], "No one operation was shown to be at fault.")
    if not found:
        return vague
    return replace(found, subject=found.subject or vague.subject, how=f"{found.how} {vague.how}".strip())
