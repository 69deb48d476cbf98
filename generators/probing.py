"""Asks a compiler what it and each processor take, by compiling each thing alone."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from generators.build import case_of_calls
from generators.intrinsics import RELEASE, Call
from generators.recipe import Profile
from generators.support import Answer, Support, abilities
from generators.tuning import TUNING
from oracles.building import compile_case, validate_all
from oracles.symptom import Kind
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.backends.targets import Codegen
from warpsmith.case import Case, Launch
from warpsmith.errors import InvalidIR
from warpsmith.ir.parser import parse_module

# What ptxas says where LLVM does not check the processor.
_NOT_HERE = re.compile(r"requires (\.target|PTX ISA)|not supported (on \.target|starting from PTX ISA)")
_INVALID = Result(Verdict.UNSUPPORTED, "LLVM does not have this IR")


def _built(tools: Toolchain, cases: Sequence[Case]) -> list[Result]:
    def compiled(case: Case) -> Result:
        try:
            return compile_case(tools.quick(), case)
        except InvalidIR:
            return _INVALID

    return validate_all(tools, cases, list(map(compiled, cases)))


def _answer(result: Result, release: int) -> Answer:
    """LLVM aborts on an intrinsic that a processor lacks, and does not call that a bug."""
    if result.verdict is Verdict.OK:
        return Answer.TAKEN
    if result.verdict is Verdict.UNSUPPORTED and "does not have" in result.signature:
        return Answer.ABSENT
    if result.verdict is Verdict.INVALID_OUTPUT:
        return Answer.REFUSED if _NOT_HERE.search(result.detail) else Answer.BROKEN
    is_in_words = result.kind is Kind.ERROR and not re.search("Assertion|UNREACHABLE|Bad machine code", result.detail)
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
            self._abilities[name] = all(self._has(one, name) for one in (self._tools, self._tools.baseline) if one)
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
        machine = Codegen(codegen.arch, codegen.ptx, passes=TUNING[self.target].needed_passes)
        if new := [call for call in dict.fromkeys(calls) if (call, machine) not in self._answers]:
            cases = [replace(case_of_calls([call], self._profile), codegen=machine) for call in new]
            found = [[_answer(one, tools.release) for one in _built(tools, cases)] for tools in self._asked]
            for call, *answers in zip(new, *found, strict=True):
                self._answers[call, machine] = Answer.ABSENT if Answer.ABSENT in answers else answers[-1]
        return [self._answers[call, machine] for call in calls]

    @property
    def _asked(self) -> list[Toolchain]:
        return [self._tools, self._tools.baseline] if self._tools.baseline else [self._tools]

    def lacks(self) -> list[str]:
        return [name for name, has in self._abilities.items() if not has]


def probed(profile: Profile, tools: Toolchain) -> Profile:
    return replace(profile, support=Probed(tools, profile))
