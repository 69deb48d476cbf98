"""Describes what is particular about a minimized kernel, in words that findings are grouped by.

Everything in a minimized kernel is needed, but some of it only feeds the bug or shows its result. So each trait has
a rank, and a kernel is described by the traits of the best rank that it has. For example, a kernel that loads an
i128, divides it and stores the result is "wide udiv": the load and the store only transport the value.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from fuzz.queries.elements import FUNCTION, KERNEL_PARAMETER, Element, Index
from warpsmith.bounds import is_oversized
from warpsmith.case import Case
from warpsmith.ir.dialect import NEWEST
from warpsmith.ir.model import Composite, Expression, Function, Instruction, Parameter, Variable
from warpsmith.ir.references import parts_of
from warpsmith.ir.types import (
    VOID,
    ArrayType,
    FloatType,
    HandleType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
    is_aggregate,
    scalar,
)

_REGULAR = (8, 16, 32, 64)
_PLUMBING = ("br", "call", "getelementptr", "addrspacecast", "zext", "sext", "extractvalue", "extractelement", "alloca")
_ENTRANCES = re.compile(r"resource\.(handlefrombinding|getpointer)|sreg\.n?(tid|ctaid)|(thread|group|workitem)\.id")
_NAMED_BY_OPERAND = ("store", "icmp", "fcmp", "sitofp", "uitofp")
_SIGNED = ("ashr", "sdiv", "srem", "sitofp", "smin", "smax", "abs")
_ODD, _SIGNED_ODD, _EXTENDED_ODD = (f"{kind}odd-width integer" for kind in ("", "signed ", "sign-extended "))
_LONG_ARRAY = r"\[\d\d+ x"


class Rank(IntEnum):
    OPERATION = 0  # What the kernel computes or declares.
    TRANSPORT = 1  # Unusual types on their way in and out.
    PLUMBING = 2


class Trait(NamedTuple):
    rank: Rank
    words: str
    element: Element


def _scalar_kind(type_: Type) -> str:
    """A class of types, or nothing for an ordinary one. One bug at several widths of a class is one bug."""
    if isinstance(type_, FloatType) and type_.bits > 64:
        return "fp128"
    if not isinstance(type_, IntType) or type_.bits in _REGULAR:
        return ""
    return "i1" if type_.bits == 1 else "odd-width" if type_.bits < 64 else "wide"


def _is_irregular(type_: Type) -> bool:
    return isinstance(type_, IntType) and type_.bits not in (*_REGULAR, 128, 256)


def _leaves(type_: Type) -> list[Type]:
    inner = type_.fields if isinstance(type_, StructType) else [type_.element] if isinstance(type_, ArrayType) else None
    return [type_] if inner is None else [leaf for member in inner for leaf in _leaves(member)]


def _layout_kind(type_: Type) -> str:
    """For a type that is laid out in memory or in parameters, where its most awkward part decides."""
    leaves = _leaves(type_)
    vectors = [leaf for leaf in leaves if isinstance(leaf, VectorType)]
    if any(_is_irregular(one.element) for one in vectors):
        return "packed vector"
    if any(one.count & one.count - 1 for one in vectors):
        return "padded vector"
    if unusual := next(filter(None, (_scalar_kind(scalar(leaf)) for leaf in leaves)), ""):
        return "irregular field" if is_aggregate(type_) and any(map(_is_irregular, leaves)) else unusual
    if vectors:
        return "vector"
    if is_aggregate(type_):
        return "aggregate"
    return "16-bit float" if isinstance(type_, FloatType) and type_.bits == 16 else ""


def _of_variable(variable: Variable) -> tuple[Rank, str]:
    parts = parts_of(variable.initializer) if variable.initializer else ()
    computed = [part.instruction.op for part in parts if isinstance(part, Expression)]
    if "add" in computed:
        return Rank.OPERATION, "global with address arithmetic"
    kind = _layout_kind(variable.type)
    if computed and kind in ("", "aggregate"):
        return Rank.TRANSPORT, "global with an address"
    # Vectors that minimizing could neither zero nor turn into scalars are needed.
    is_zeroed_vector = kind == "vector" and not isinstance(variable.initializer, Composite)
    return Rank.PLUMBING if kind in ("", "aggregate") or is_zeroed_vector else Rank.OPERATION, f"{kind} global"


def _of_function(function: Function) -> Iterator[tuple[Rank, str]]:
    if is_oversized(function):
        yield Rank.OPERATION, "oversized launch bounds"
    if any(text.startswith("!dbg") for text in function.attributes):
        yield Rank.OPERATION, "debug info"
    if any("denormal" in text for text in function.attributes):
        yield Rank.OPERATION, "denormal mode"
    if not re.fullmatch(r"[a-zA-Z_]\w*", function.name):
        yield Rank.OPERATION, "unusual name"


def _of_passed(element: Element) -> Iterator[tuple[Rank, str]]:
    """For a parameter or a result."""
    is_kernel, kind = element.op == KERNEL_PARAMETER, _layout_kind(element.type)
    role, parameter = "kernel parameter" if is_kernel else "in a call", element.source
    if isinstance(parameter, Parameter) and parameter.byval:
        yield Rank.OPERATION, f"{kind if kind in ('packed vector', 'irregular field') else ''} byval {role}"
    elif kind and not (is_kernel and kind == "i1"):
        yield Rank.TRANSPORT if is_kernel else Rank.OPERATION, f"{kind} {role}"
    if isinstance(parameter, Parameter) and "readonly" in parameter.attributes:
        yield Rank.OPERATION, "readonly parameter"


def _subject(instruction: Instruction) -> Type:
    """The type that says most about an instruction."""
    subject = instruction.operands[0].type if instruction.op in _NAMED_BY_OPERAND else instruction.type
    has_arguments = instruction.callee.startswith("llvm.") and len(instruction.operands) > 1
    return instruction.operands[1].type if has_arguments and (subject == VOID or is_aggregate(subject)) else subject


def _of_instruction(instruction: Instruction, name: str) -> tuple[Rank, str]:
    subject = _subject(instruction)
    if name == "call" and not instruction.callee:
        return Rank.OPERATION, "indirect call"
    if name == "getelementptr" and instruction.flags:
        return Rank.OPERATION, "flagged getelementptr"
    if name in ("phi", "select") and isinstance(scalar(subject), PointerType | HandleType):
        return Rank.OPERATION, f"{'handle' if isinstance(subject, HandleType) else 'pointer'} {name}"
    if _ENTRANCES.search(name):
        return Rank.PLUMBING, name
    if name in ("load", "store"):
        return _of_access(instruction)
    if name in _PLUMBING:
        kind = _layout_kind(instruction.subject or subject)
        return Rank.TRANSPORT if name == "extractelement" and kind else Rank.PLUMBING, f"{kind} {name}"
    kind = _scalar_kind(scalar(subject))
    return Rank.OPERATION, f"{'' if kind == 'odd-width' else kind} {name} {instruction.operation}"


def _of_access(access: Instruction) -> tuple[Rank, str]:
    """A plain load or store only moves a value. One with a qualifier is named for that, and not for its type."""
    subject = _subject(access)
    kind, qualifiers = _layout_kind(subject), list(access.flags)
    if access.metadata:
        qualifiers.append("annotated")
    if 0 < 8 * access.align < getattr(scalar(subject), "bits", 0) <= 64:
        qualifiers.append("unaligned")
    if qualifiers:
        return Rank.OPERATION, " ".join([*qualifiers, "i1", access.op] if kind == "i1" else [*qualifiers, access.op])
    is_operation = re.search(_LONG_ARRAY, subject.text) or (access.op, kind) == ("load", "i1")
    return Rank.OPERATION if is_operation else Rank.TRANSPORT if kind else Rank.PLUMBING, f"{kind} {access.op}"


def _has_odd_width(instruction: Instruction) -> bool:
    types = (instruction.type, *(operand.type for operand in instruction.operands))
    return any(_scalar_kind(scalar(type_)) == "odd-width" for type_ in types)


def _of_element(element: Element, is_shader: bool) -> Iterator[tuple[Rank, str]]:
    """A shader's backend widens all integers of odd widths in one place, where only their sign matters."""
    source = element.source
    if isinstance(source, Variable):
        yield _of_variable(source)
    elif element.op == "alloca" and "dynamic" in element.words():
        yield Rank.OPERATION, "dynamic alloca"
    elif isinstance(source, Instruction) and is_shader and _has_odd_width(source):
        is_signed = source.predicate.startswith("s") or element.op.removeprefix("llvm.") in _SIGNED
        yield Rank.OPERATION, _EXTENDED_ODD if element.op == "sext" else _SIGNED_ODD if is_signed else _ODD
    elif isinstance(source, Instruction):
        yield from [] if source.op == "ret" else [_of_instruction(source, element.op.removeprefix("llvm."))]
    else:
        yield from (
            _of_function(source) if isinstance(source, Function) and element.op == FUNCTION else _of_passed(element)
        )


def best_traits(index: Index) -> list[Trait]:
    is_shader = index.case.target.is_shader
    traits = [Trait(rank, words.strip(), one) for one in index.elements for rank, words in _of_element(one, is_shader)]
    if any(trait.words in (_SIGNED_ODD, _EXTENDED_ODD) for trait in traits):  # The others then only make its operands.
        traits = [trait for trait in traits if trait.words != _ODD]
    best = min((trait.rank for trait in traits), default=None)
    return [trait for trait in traits if trait.rank == best]


def words_of(minimized: Case) -> tuple[str, ...]:
    return tuple(sorted({trait.words for trait in best_traits(Index(minimized, NEWEST))}))
