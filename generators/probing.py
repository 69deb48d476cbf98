"""Asks a compiler what it and each processor take, by compiling each thing alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from generators.build import case_of_calls
from generators.intrinsics import RELEASE, Call
from generators.recipe import Profile
from generators.support import Answer, Support, abilities
from generators.tuning import TUNING
from oracles.building import LACKS, compile_case, validate_all
from oracles.symptom import Kind
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.backends.diagnostics import is_internal_error
from warpsmith.backends.ptxas import NEEDS_ANOTHER_TARGET
from warpsmith.backends.targets import Codegen
from warpsmith.case import Case, Launch
from warpsmith.errors import InvalidIR
from warpsmith.ir.parser import parse_module

_INVALID = Result(Verdict.UNSUPPORTED, f"LLVM {LACKS} this IR")


def _compiled(tools: Toolchain, case: Case) -> Result:
    try:
        return compile_case(tools.quick(), case)
    except InvalidIR:
        return _INVALID


def _built(tools: Toolchain, cases: Sequence[Case]) -> list[Result]:
    return validate_all(tools, cases, [_compiled(tools, case) for case in cases])


def _answer(result: Result, release: int) -> Answer:
    """LLVM aborts on an intrinsic that a processor lacks, and does not call that a bug."""
    if result.verdict is Verdict.OK:
        return Answer.TAKEN
    if result.verdict is Verdict.UNSUPPORTED and LACKS in result.signature:
        return Answer.ABSENT
    if result.verdict is Verdict.INVALID_OUTPUT:
        return Answer.REFUSED if NEEDS_ANOTHER_TARGET.search(result.detail) else Answer.BROKEN
    is_in_words = result.kind is Kind.ERROR and not is_internal_error(result.detail)
    # An older release may want other operands than the tables say.
    return Answer.REFUSED if is_in_words or not result.verdict.is_finding or release < RELEASE else Answer.BROKEN


class Probed(Support):
    """Asks when it is first asked. With a baseline, that one says what should compile, so a loss is a finding."""

    def __init__(self, tools: Toolchain, profile: Profile) -> None:
        super().__init__(profile.target, profile.release)
        self._tools, self._profile = tools, profile
        self._abilities: dict[str, bool] = {}
        self._answers: dict[tuple[Call, Codegen], Answer] = {}

    def has(self, name: str) -> bool:
        if name not in abilities() or not abilities()[name].code or self.target.is_shader:
            return super().has(name)
        if name not in self._abilities:
            self._abilities[name] = all(self._has(one, name) for one in self._asked)
        return self._abilities[name]

    def _has(self, tools: Toolchain, name: str) -> bool:
        """From the tables' release on, a crash does not count as a lack. Kernels then show it as the bug that it is."""
        ability, target = abilities()[name], self.target
        codegen = Codegen(ability.arch or target.default_arch)
        if codegen.target is not target or not tools.accepts(codegen):
            return False
        text = f"{ability.symbols}\ndefine {target.convention} void @k(PTR %p) {{\n{ability.code}\nret void\n}}"
        module = parse_module(
            text.replace("PTR", target.buffer_pointer.text).replace("SCOPE", TUNING[target].device_scope)
        )
        kept = replace(module, kept=tuple(one.name for one in module.symbols))
        (result,) = _built(tools, [Case(kept, "k", Launch(), (b"",), codegen, target)])
        return result.verdict is Verdict.OK or (result.verdict.is_finding and tools.release >= RELEASE)

    def answers(self, calls: Sequence[Call], codegen: Codegen) -> list[Answer]:
        if not self._tools.has_backend(self.target):
            return super().answers(calls, codegen)
        machine = self._machine(codegen)
        if new := [call for call in dict.fromkeys(calls) if (call, machine) not in self._answers]:
            cases = [self._probe(call, machine) for call in new]
            found = [[_answer(one, tools.release) for one in _built(tools, cases)] for tools in self._asked]
            for call, *answers in zip(new, *found, strict=True):
                self._answers[call, machine] = Answer.ABSENT if Answer.ABSENT in answers else answers[-1]
        return [self._answers[call, machine] for call in calls]

    def _machine(self, codegen: Codegen) -> Codegen:
        return Codegen(codegen.arch, codegen.ptx, passes=TUNING[self.target].needed_passes)

    def _probe(self, call: Call, machine: Codegen) -> Case:
        return replace(case_of_calls([call], self._profile), codegen=machine)

    @property
    def _asked(self) -> list[Toolchain]:
        return [self._tools, self._tools.baseline] if self._tools.baseline else [self._tools]

    def lacks(self) -> list[str]:
        return [name for name, has in self._abilities.items() if not has]


class Trusting(Probed):
    """For a campaign. It takes the compiler's word for a single call, since a start of ptxas costs five compiles.

    ptxas hardly ever disagrees, and is asked once it has rejected a kernel.
    """

    def __init__(self, tools: Toolchain, profile: Profile) -> None:
        super().__init__(tools, profile)
        self._compiles: dict[Codegen, dict[Call, bool]] = defaultdict(dict)

    def takes(self, call: Call, codegen: Codegen) -> bool:
        machine = self._machine(codegen)
        if (call, machine) in self._answers or self._tools.baseline or not self._tools.has_backend(self.target):
            return super().takes(call, codegen)
        if call not in (known := self._compiles[machine]):
            known[call] = _compiled(self._tools, self._probe(call, machine)).verdict is Verdict.OK
        return known[call]

    def mistaken_in(self, case: Case) -> str:
        machine, called = self._machine(case.codegen), {one.callee for one in case.module.instructions()}
        trusted = [call for call, is_ok in self._compiles[machine].items() if is_ok and call.intrinsic.name in called]
        answers = zip(trusted, self.answers(trusted, machine), strict=True)
        return next((call.intrinsic.name for call, answer in answers if answer is Answer.REFUSED), "")


def probed(profile: Profile, tools: Toolchain) -> Profile:
    return replace(profile, support=Probed(tools, profile))
