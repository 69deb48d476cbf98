"""Writes a query for a minimized kernel, by which a run recognizes and avoids its bug in other kernels."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from enum import IntEnum

from fuzz.queries.elements import ATTRIBUTES, FUNCTION, GLOBAL, WORDS, Element, Index
from fuzz.queries.query import MOST_LINES, Query
from fuzz.queries.type_patterns import is_odd, parts_in
from fuzz.triage.traits import best_traits
from warpsmith.backends.targets import spell_version
from warpsmith.case import Case
from warpsmith.ir.model import Expression, Instruction, Local, Parameter
from warpsmith.ir.types import FloatType, HandleType, IntType, PointerType, Type, VectorType, is_aggregate

_DEFAULT_LEVEL = 2
_TYPED_BY_OPERAND = ("store", "icmp", "fcmp", "br", "switch")
# These say what an element is. Other words may be only how the minimizer left it.
_DEFINING = {*ATTRIBUTES, "byval", "denormal", "numbered", "indirect", "single", "atomic", "volatile", "unaligned"}
_DEFINING |= {"bounded", "oversized", "debug", "dynamic"}


class _Detail(IntEnum):
    EXACT = 0  # With its flags, and its types to their widths.
    CLASSES = 1  # With classes of types.
    BARE = 2  # With only its unusual types.


def _scalar_pattern(type_: Type, detail: _Detail) -> str:
    if isinstance(type_, IntType) and (type_.bits == 1 or type_.bits > 64 or is_odd(type_)):
        unusual = "i1" if type_.bits == 1 else "i65.." if type_.bits > 64 else "odd&i2..63"
        return "odd&i65.." if detail is _Detail.EXACT and type_.bits > 64 and is_odd(type_) else unusual
    if isinstance(type_, IntType):  # The minimizer prefers i32, so only another width says anything.
        return type_.text if detail is _Detail.EXACT and type_.bits != 32 else "i8|i16|i32|i64"
    if isinstance(type_, FloatType):
        return type_.text if type_.bits > 64 or (detail is _Detail.EXACT and type_.bits == 16) else "fp"
    return "ptr" if isinstance(type_, PointerType) else "handle" if isinstance(type_, HandleType) else "_"


def _is_unusual(type_: Type) -> bool:
    is_wide = isinstance(type_, IntType | FloatType) and type_.bits > 64
    return is_wide or is_odd(type_) or type_.text == "i1" or isinstance(type_, HandleType)


def _type_pattern(type_: Type, detail: _Detail) -> str:
    """For an aggregate, its most awkward part. Empty if the type is left open."""
    parts = list(parts_in(type_))
    vectors = [one for one in parts if isinstance(one, VectorType)]
    packed = next((one for one in vectors if _is_unusual(one.element)), None)
    padded = next((one for one in vectors if one.count & one.count - 1), None)
    unusual = next(filter(_is_unusual, parts), None)
    if detail is _Detail.BARE:
        return f"with {_scalar_pattern(unusual, detail)}" if unusual else ""
    if vector := packed or padded or (None if unusual else next(iter(vectors), None)):
        count = "npot" if vector is padded and not packed else "n"
        inner = f"<{count} x {_scalar_pattern(vector.element, detail)}>"
    elif is_aggregate(type_):
        inner = _scalar_pattern(unusual, detail) if unusual else "_"
    else:
        inner = _scalar_pattern(type_, detail)
        return "" if inner == "_" else f"with {inner}"
    return f"{{{inner}}}" if is_aggregate(type_) else inner


def _line(element: Element, detail: _Detail, name: str = "", fed_by: tuple[tuple[int, str], ...] = ()) -> str:
    """`fed_by` has the operands that other lines name, by their places."""
    source, all_words = element.source, element.words()
    wanted = {*_DEFINING, *WORDS} - {"aligned", "array", "read-only"} if detail is _Detail.EXACT else _DEFINING
    if isinstance(source, Instruction):
        wanted = {*wanted, source.operation if detail is _Detail.EXACT else ""} - {
            source.predicate,
            *source.ordering.split(),
            "",
        }
    operands = dict(fed_by)
    is_conversion = re.search(r"fp|trunc$|ext$|bitcast|reduce|overflow", element.op)
    if element.operands and element.op != GLOBAL and (element.op in _TYPED_BY_OPERAND or is_conversion):
        operands[0] = f"{_type_pattern(element.operands[0].type, detail)} {operands.get(0, '')}".strip()
    if element.op == "alloca" and any(isinstance(one, Local) for one in element.operands):
        operands.setdefault(0, "variable")
    if element.op == GLOBAL and any(isinstance(one, Expression) for one in element.operands):
        operands[0] = "expression"
    is_typed = element.op not in (*_TYPED_BY_OPERAND, FUNCTION)
    type_ = _type_pattern(element.type, detail) if is_typed else ""
    pieces = [f"{name} =" if name else "", element.op, *sorted(all_words & wanted & {*WORDS})]
    pieces += [", ".join(filter(None, (operands[at] for at in sorted(operands)))), f"-> {type_}" if type_ else ""]
    return " ".join(filter(None, pieces))


def _options(case: Case) -> Iterator[str]:
    """Those that the minimizer could not put back to their defaults."""
    codegen, names = case.codegen, list(case.target.architectures)
    if codegen.arch != case.target.default_arch:
        is_newer = codegen.arch in names[names.index(case.target.default_arch) :]
        yield "|".join(
            f"--arch={name}" for name in (names[names.index(codegen.arch) :] if is_newer else [codegen.arch])
        )
    if codegen.level != _DEFAULT_LEVEL:
        yield "-O0" if codegen.level == 0 else "-O1|-O3"
    if codegen.ptx:
        yield f"--ptx={spell_version(codegen.ptx)}"
    if codegen.global_isel:
        yield "--isel=global"
    if codegen.passes:
        yield "--passes"


def _linked(details: dict[Element, _Detail]) -> list[str]:
    """The lines, with a name for each element whose result another one uses."""
    used = {user.key_of(operand) for user in details for operand in user.operands}
    sources = [one for one in details if one.key in used and isinstance(one.source, Instruction | Parameter)]
    names = {one.key: f"%v{serial}" for serial, one in enumerate(sources, 1)}

    def fed_by(user: Element) -> tuple[tuple[int, str], ...]:
        keys = map(user.key_of, user.operands)
        return tuple((at, names[key]) for at, key in enumerate(keys) if key in names)[:3]

    return [_line(one, detail, names.get(one.key, ""), fed_by(one)) for one, detail in details.items()]


def query_of(minimized: Case, original: Case, release: int, loose: bool = False, shared: Collection[str] = ()) -> Query:
    """The narrowest query for the minimized kernel that the kernel it came from matches too.

    Minimizing inlines, narrows and folds, and a query for what it made would match no generated kernel.
    A `loose` query is for a bug that narrower ones have failed to cover. It has only the traits that are
    `shared` by the bug's other shapes, if there are any.
    """
    small, large = Index(minimized, release), Index(original, release)
    traits = best_traits(small)
    traits = [trait for trait in traits if loose and trait.words in shared] or traits
    levels = list(_Detail)[1:] if loose else list(_Detail)

    def matches(index: Index, *lines: str) -> int:
        return len(Query("\n".join(lines)).sites(index))

    def details_in(index: Index) -> dict[Element, _Detail]:
        fitting = {
            one.element: [level for level in levels if matches(index, _line(one.element, level))] for one in traits
        }
        found = [(element, own[0]) for element, own in fitting.items() if own]
        # The first line is the one that is replaced, so the rarest costs the least.
        return dict(sorted(found, key=lambda pair: matches(index, _line(*pair)))[:MOST_LINES])

    details = details_in(large)
    if not details:  # Minimizing has slipped to another bug.
        details, large = details_in(small), small
    lines = list(dict.fromkeys(_line(*pair) for pair in details.items())) or [FUNCTION]  # An empty kernel fails.
    if details and not loose and matches(large, *_linked(details)):
        lines = _linked(details)
    return Query("\n".join([*lines, *(option for option in _options(minimized) if matches(large, FUNCTION, option))]))
