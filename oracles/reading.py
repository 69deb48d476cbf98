"""Reads a user's file with a compiler at hand: picks options that the tools have, and compiles it as it was written.

Each function is judged in a copy of the file that is pruned and printed again, which can hide a bug. So the file's own
text is built too. If only that fails, one function gets the smallest copy that still fails in place of its own.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from oracles.building import build_all, verify
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.errors import InvalidIR, PastLimit
from warpsmith.flags import Flags
from warpsmith.ir.debug_info import has_debug_info, without_debug_info
from warpsmith.ir.model import Function, Module, Written
from warpsmith.ir.parser import parse_module
from warpsmith.ir.references import only_what_is_used, reachable
from warpsmith.ir.respelling import respelled
from warpsmith.ir.types import VOID
from warpsmith.ir.written import as_written, outline, without_header
from warpsmith.source import Source, Subject, sources_in

_MOST_ATTEMPTS = 64  # At cutting down a file that fails.
_QUICK_SIZE = 2000  # In instructions. A larger file may take longer than the limit of one compile without hanging.


def subjects_for(tools: Toolchain, text: str, flags: Flags | None = None) -> list[Subject]:
    """Raises UserError for a file that the compiler does not read, or whose options the tools lack."""
    try:
        module = parse_module(text)
    except PastLimit:
        raise
    except InvalidIR as error:
        return _unparsed(tools, text, flags, error)
    source = _accepted(tools, sources_in(text, respelled(module, tools.release), flags))
    subjects = source.subjects()
    if (
        len(subjects) == 1
        and without_header(subjects[0].case.ir(tools.release)).split() == without_header(text).split()
    ):
        return subjects
    whole = as_written(source.module, text) if source.module == module else _whole(source.module)
    if result := _built(tools, source, whole):
        source = replace(source, module=replace(source.module, written=Written()))
    else:  # It has the syntax of a newer release.
        source = _with_readable_debug_info(tools, source)
        whole = _whole(source.module)
        result = _built(tools, source, whole)
    subjects = source.subjects()
    if result and result.verdict is not Verdict.OK and (hidden := _hidden(tools, source, whole, result)):
        return [hidden if subject.name == hidden.name else subject for subject in subjects]
    complaint = _complaint(tools, source, whole, result)
    return [replace(subject, complaint=complaint) for subject in subjects]


def _complaint(tools: Toolchain, source: Source, whole: Module, result: Result | None) -> str:
    if result:
        return result.signature if result.verdict is Verdict.UNSUPPORTED else ""
    try:
        verify(tools.compiler, source.bare_subject(source.chosen()[0], whole).case)
    except InvalidIR as error:
        return str(error).partition("\n")[0]
    return ""


def _accepted(tools: Toolchain, sources: Sequence[Source]) -> Source:
    """The first whose options the tools have. An architecture that the file does not name must compile it."""
    source = next((one for one in sources if tools.accepts(one.setting.codegen)), None)
    if source and source.setting.is_guess:
        built = _built(tools, source, _whole(source.module))
        source = None if built and built.verdict.is_finding else source
    if source is None:
        tools.resolve(next(one for one in reversed(sources) if not one.setting.is_guess).setting.codegen)
    return source or sources[0]


def _unparsed(tools: Toolchain, text: str, flags: Flags | None, ours: InvalidIR) -> list[Subject]:
    module = outline(text, f"Warpsmith does not read the file, so it was only compiled: {ours}")
    source = _accepted(tools, sources_in(text, module, flags))
    probe = module.functions[0] if module.functions else Function("", VOID, ())
    try:
        verify(tools.compiler, source.bare_subject(probe, module).case)
    except InvalidIR as theirs:
        if theirs.line >= ours.line or not theirs.line:
            raise
        raise InvalidIR(f"{theirs.reason}; and on {ours}", theirs.line) from None  # The first may be newer syntax.
    source = replace(source, flags=replace(source.flags, arguments=None, values=None, links=None))
    return [source.bare_subject(function, module) for function in source.chosen()]


def _whole(module: Module) -> Module:
    return replace(module, kept=tuple(symbol.name for symbol in module.symbols))


def _built(tools: Toolchain, source: Source, module: Module) -> Result | None:
    """None if the compiler does not read it."""
    try:
        return build_all(tools, [source.bare_subject(source.chosen()[0], module).case])[0]
    except InvalidIR:
        return None


def _with_readable_debug_info(tools: Toolchain, source: Source) -> Source:
    """It is left out if the compiler cannot read it."""
    if has_debug_info(source.module):
        try:
            verify(tools.compiler, source.bare_subject(source.chosen()[0], _whole(source.module)).case)
        except InvalidIR:
            return replace(source, module=without_debug_info(source.module))
    return source


def _hidden(tools: Toolchain, source: Source, whole: Module, result: Result) -> Subject | None:
    """A subject that shows a failure of the whole file, if no function's own copy does."""
    if result.verdict.is_finding and (subject := _showing(tools, source, whole, result)):
        return subject
    # A function that fails or is declined must not hide what no function uses.
    module = source.module
    used = reachable(module, [function.name for function in module.functions if function.blocks])
    if unused := tuple(variable.name for variable in module.variables if "@" + variable.name not in used):
        rest = _cut(module, unused)
        if (other := _built(tools, source, rest)) and other.verdict.is_finding:
            return _showing(tools, source, rest, other)
    return None


def _cut(module: Module, names: Sequence[str]) -> Module:
    return only_what_is_used(replace(module, kept=tuple(names), written=None))


def _showing(tools: Toolchain, source: Source, whole: Module, like: Result) -> Subject | None:
    def fails(module: Module) -> bool:
        result = _built(tools, source, module)
        return result is not None and result.symptom == like.symptom

    if like.verdict is Verdict.HANG:  # Each attempt would take the full time.
        if sum(1 for _ in whole.instructions()) > _QUICK_SIZE:
            return None
        failing = whole
    else:
        printed = replace(whole, written=None)
        numbered = replace(printed, unnamed=tuple(name for name in whole.kept if re.fullmatch(r"_+\d+", name)))
        failing = next(filter(fails, [printed, numbered] if numbered.unnamed else [printed]), whole)
        if not failing.written:
            copy = failing
            failing = _cut(copy, _needed(copy.kept, lambda names: fails(_cut(copy, names))))
    return _charged(tools, source, failing, like, fails)


def _needed(names: Sequence[str], fails: Callable[[Sequence[str]], bool]) -> Sequence[str]:
    """Delta debugging: leaves out ever shorter runs of names."""
    size, attempts = len(names), 0
    while size > 1:
        size = (size + 1) // 2
        for start in reversed(range(0, len(names), size)):
            rest = [*names[:start], *names[start + size :]]
            attempts += 1
            if attempts > _MOST_ATTEMPTS:
                return names
            if rest and fails(rest):
                names = rest
        size = min(size, len(names))
    return names


def _charged(
    tools: Toolchain, source: Source, failing: Module, like: Result, fails: Callable[[Module], bool]
) -> Subject | None:
    """The failure goes to a function that uses what it needs, or else to the first."""
    needed = [function for function in failing.functions if function.blocks and function.name in failing.kept]
    chosen = source.chosen()
    owned = {one.name: users for one in needed if (users := _users(source.module, one, chosen))}
    if any(_own_verdict(tools, source, one) is like.verdict for one in needed if one.name in owned):
        return None
    kernels = [function for function in source.module.functions if function.is_kernel]
    if owned:
        owner = next(iter(owned.values()))[0]
    elif any(source.is_narrowed or _users(source.module, one, kernels) for one in needed):  # --kernel leaves it out.
        return None
    else:
        owner = next((one for one in chosen if _own_verdict(tools, source, one) is Verdict.OK), chosen[0])
    if not failing.written:
        failing = _cut(replace(source.module, unnamed=failing.unnamed), [*dict.fromkeys([*failing.kept, owner.name])])
    return source.bare_subject(owner, failing) if failing.written or fails(failing) else None


def _users(module: Module, function: Function, among: Sequence[Function]) -> list[Function]:
    return [one for one in among if "@" + function.name in reachable(module, [one.name])]


def _own_verdict(tools: Toolchain, source: Source, function: Function) -> Verdict | None:
    try:
        return build_all(tools, [source.subject(function).case])[0].verdict
    except InvalidIR:
        return None
