"""Asks the other compilers on this machine whether they fail on a case as the one under test does."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property

from fuzz.queries.elements import Index
from fuzz.triage.grouping import with_twins
from fuzz.triage.problem import HANG_SECONDS
from fuzz.triage.symptoms import Category, SymptomClass, is_failed_assertion
from fuzz.triage.traits import best_traits
from oracles.building import backend_task, build_all, compile_case, lowering
from oracles.judge import run_built
from oracles.symptom import Stage
from oracles.targets import pipeline_for
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.backends.catalog import installed_compilers, release_named
from warpsmith.builds.finished import finished_builds, is_of_a_release
from warpsmith.case import Case
from warpsmith.errors import UserError

_MOST_CHANGED_OPCODES = 3  # With more, two outputs differ for other reasons than one bug.
_NO_CODE = re.compile(r"\.(version|target|reg|ident)\b|(source_filename|target|attributes) |!")
_WORD = re.compile(r"[%!]?\w+")
_RESULT_OR_GUARD = re.compile(r"^(%\S+ = |@!?%\w+ )")


class Opinion(Enum):
    ALIKE = auto()  # The same symptom, and for wrong code the same wrong bytes.
    PASSES = auto()
    DIFFERS = auto()  # It fails in another way.
    NONE = auto()  # It cannot take the case, or only one of the two builds has the assertion that fails.


def judged_quickly(tools: Toolchain, case: Case, validates: bool = True) -> Result:
    """For a case that another compiler got through in time, or that is known to hang."""
    try:
        built = build_all(tools, [case], HANG_SECONDS)[0] if validates else compile_case(tools, case, HANG_SECONDS)
        return run_built(tools, case, built) if built.verdict is Verdict.OK else built
    except UserError as error:
        return Result(Verdict.UNSUPPORTED, str(error))


def is_alike(first: Result, second: Result, anywhere: bool = False) -> bool:
    """If `anywhere`, two signals are alike in whatever pass they come, as with a bug that damages memory."""
    mine, theirs = first.symptom, second.symptom
    if not (mine and theirs) or SymptomClass.of(first) != SymptomClass.of(second):
        return False
    if SymptomClass.of(first).category is Category.SIGNAL:  # A compiler in a library does not name the pass.
        return anywhere or mine.place == theirs.place or not (mine.place and theirs.place)
    if first.verdict is not Verdict.WRONG_CODE:
        return mine.diagnostic == theirs.diagnostic
    triples = zip(first.expected, first.actual, second.actual, strict=False)
    return mine == theirs and not any(
        ((one.data ^ other.data) & ~(expected.unknown | one.unknown | other.unknown)).any()
        for expected, one, other in triples
        if expected and one and other
    )


def _opinion(tools: Toolchain, own: Result, peer: Toolchain, theirs: Result, anywhere: bool) -> Opinion:
    if is_alike(own, theirs, anywhere):
        return Opinion.ALIKE
    pairs = (own, peer), (theirs, tools)
    if any(is_failed_assertion(result) and not other.has_assertions for result, other in pairs):
        return Opinion.NONE
    if theirs.verdict in (Verdict.UNSUPPORTED, Verdict.HANG):  # It had less than the full time.
        return Opinion.NONE
    if theirs.verdict.is_finding:
        return Opinion.DIFFERS
    return Opinion.PASSES if theirs.verdict is Verdict.OK or own.verdict is not Verdict.WRONG_CODE else Opinion.NONE


class Peers:
    """The installed and built releases and llvmlite, apart from the compiler under test. Each opens when needed."""

    def __init__(self, tools: Toolchain) -> None:
        self._tools = tools
        self._opened: dict[str, Toolchain | None] = {}

    @cached_property
    def _names(self) -> list[str]:
        """The nearest release first. llvmlite comes after an llc of its release, which is built more like another."""

        def distance(name: str) -> int:
            return abs(release_named(name) - self._tools.release)

        return sorted(
            installed_compilers() + [one.name for one in finished_builds() if is_of_a_release(one.name)], key=distance
        )

    def __iter__(self) -> Iterator[Toolchain]:
        for name in self._names:
            if name not in self._opened:
                self._opened[name] = self._open(name)
            if peer := self._opened[name]:
                yield peer

    def _open(self, name: str) -> Toolchain | None:
        tools = self._tools
        if name == tools.compiler.name and tools.setup.is_plain:
            return None
        try:
            peer = tools.with_compiler(name).quick()
        except UserError:
            return None
        own, theirs = ({path.resolve() for path in one.compiler.files()} for one in (tools, peer))
        return None if own & theirs and tools.setup.is_plain else peer

    def ask(
        self, peer: Toolchain, case: Case, result: Result, anywhere: bool = False, validates: bool = True
    ) -> Opinion:
        if not peer.can_show(case.target, result):
            return Opinion.NONE
        theirs = judged_quickly(peer.on(result.device).screening(result), case, validates)
        return _opinion(self._tools, result, peer, theirs, anywhere)

    def releases_with(self, case: Case, result: Result) -> tuple[tuple[str, bool], ...]:
        """Each compiler that fails alike or passes, by name, with whether it fails."""
        validates = result.verdict is Verdict.INVALID_OUTPUT or case.target.is_shader  # A driver needs valid input.
        opinions = ((peer.compiler.name, self.ask(peer, case, result, validates=validates)) for peer in self)
        return tuple((name, one is Opinion.ALIKE) for name, one in opinions if one in (Opinion.ALIKE, Opinion.PASSES))

    def changes(self, case: Case, result: Result) -> tuple[str, ...]:
        """What is new against another build of the same release that gets the case right.

        That is what differs in the output. For a crash, it is the place with each operation, whatever its types.
        """
        for peer in self:
            if peer.release != self._tools.release:
                break
            if not peer.can_show(case.target, result):
                continue
            theirs = judged_quickly(peer.on(result.device), case)
            if _opinion(self._tools, result, peer, theirs, anywhere=False) is not Opinion.PASSES:
                continue
            if result.verdict in (Verdict.CRASH, Verdict.HANG):
                traits = best_traits(Index(case, self._tools.release))
                return tuple(sorted({f"{result.signature} {with_twins(trait.element.op)}" for trait in traits}))
            comment = ";" if result.ir_stage else pipeline_for(case.target).language.comment
            pairs = (self._tools, result), (peer, theirs)
            return _changes(*(_code(_output(tools, case, one, result.ir_stage), comment) for tools, one in pairs))
        return ()


def _output(tools: Toolchain, case: Case, result: Result, stage: Stage | None) -> str:
    if stage is Stage.LOWERING:
        return tools.compiler.run(lowering(backend_task(tools, case, result.optimized), tools.release)).output
    return result.optimized if stage is Stage.PASSES or not result.ptx else result.ptx


def _code(text: str, comment: str) -> Counter[tuple[str, ...]]:
    """Each line as its words, with the opcode first."""
    lines = (_RESULT_OR_GUARD.sub("", line.partition(comment)[0].strip()) for line in text.splitlines())
    return Counter(words for line in lines if not _NO_CODE.match(line) and (words := tuple(_WORD.findall(line))))


def _changes(first: Counter[tuple[str, ...]], second: Counter[tuple[str, ...]]) -> tuple[str, ...]:
    """Each opcode with a word that it has gained or lost, such as `cvt uN`. Names and numbers are left open."""

    def words(lines: Counter[tuple[str, ...]]) -> Counter[tuple[str, str]]:
        return Counter((line[0], "%" if word[0] == "%" else word) for line in lines.elements() for word in line)

    mine, theirs = words(first), words(second)
    changed = set((mine - theirs) + (theirs - mine)) or {(line[0], "order") for line in first - second}
    if len({opcode for opcode, _ in changed}) > _MOST_CHANGED_OPCODES:
        return ()
    return tuple(sorted({re.sub(r"\d+", "N", " ".join(pair)) for pair in changed}))
