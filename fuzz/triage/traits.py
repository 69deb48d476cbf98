"""Describes what is particular about a minimized kernel, as words to group findings by and as a pattern to avoid.

Everything in a minimized kernel is needed, but some of it only feeds the bug or shows its result. So each trait has
a rank, and a kernel is described by the traits of the best rank that it has. For example, a kernel that loads an
i128, divides it and stores the result is "wide udiv": the load and the store only transport the value.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from enum import IntEnum
from typing import NamedTuple

from fuzz.triage.patterns import FLOW, Listing, Pattern, operation, uses
from warpsmith.backends.targets import spell_version
from warpsmith.case import Case
from warpsmith.ir.model import Composite, Constant, Expression, Filler, Function, Instruction, Local, Variable
from warpsmith.ir.references import parts_of
from warpsmith.ir.types import (
    VOID,
    ArrayType,
    FloatType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
    is_aggregate,
    scalar,
)

_REGULAR = (8, 16, 32, 64)
_ORDINARY = r"\bi(?:8|16|32|64)\b"
_IRREGULAR = r"\bi(?!(?:8|16|32|64|128|256)\b)\d+\b"
_WIDE = r"\bi(?:6[5-9]|[7-9]\d|\d{3,})\b"
_ODD = r"\bi(?!(?:1|8|16|32)\b)(?:\d|[1-5]\d|6[0-3])\b"
_PLUMBING = ("br", "call", "getelementptr", "addrspacecast", "zext", "sext", "extractvalue", "extractelement", "alloca")
_ENTRANCES = re.compile(r"resource\.(handlefrombinding|getpointer)|sreg\.n?(tid|ctaid)|(thread|group|workitem)\.id")
_ENDS = ("load", "store", "ret", "call")  # Minimizing makes these, so a flow from or to one says nothing.
_NAMED_BY_OPERAND = ("store", "icmp", "fcmp", "sitofp", "uitofp")
_LONG_ARRAY = r"\[\d\d+ x"
_METADATA = "(?=.*!)"
_DENORMAL_MODE = '"denormal-fp-math'
_DEFAULT_LEVEL = 2


class Rank(IntEnum):
    OPERATION = 0  # What the kernel computes or declares.
    TRANSPORT = 1  # Unusual types on their way in and out.
    PLUMBING = 2


class Trait(NamedTuple):
    rank: Rank
    words: str
    parts: tuple[str, ...]  # Expressions that find it, the narrowest first.


class _Kind(NamedTuple):
    """A class of types. The widths within one are left open, so that one bug at several is one bug."""

    words: str
    parts: tuple[str, ...]


def _scalar_kind(type_: Type) -> _Kind:
    if isinstance(type_, FloatType):
        if type_.bits > 64:
            return _Kind("fp128", ("fp128",))
        exact = rf"\b{type_}\b" if type_.bits == 16 else r"\b(?:float|double)\b"
        return _Kind("", (exact, r"\b(?:half|b?float|double)\b"))
    if not isinstance(type_, IntType):
        return _Kind("", (re.escape(type_.text.partition(",")[0]), re.escape(re.split(r"\W", type_.text)[0])))
    if type_.bits in _REGULAR:  # The minimizer prefers i32, so only another width says anything.
        return _Kind("", (_ORDINARY,) if type_.bits == 32 else (rf"\b{type_}\b", _ORDINARY))
    if type_.bits == 1:
        return _Kind("i1", (r"\bi1\b",))
    if type_.bits < 64:
        return _Kind("odd-width", (_ODD,))
    return _Kind("wide", (f"(?={_IRREGULAR}){_WIDE}" if _is_irregular(type_) else rf"\b{type_}\b", _WIDE))


def _is_irregular(type_: Type) -> bool:
    return isinstance(type_, IntType) and type_.bits not in (*_REGULAR, 128, 256)


def _leaves(type_: Type) -> list[Type]:
    inner = type_.fields if isinstance(type_, StructType) else [type_.element] if isinstance(type_, ArrayType) else None
    return [type_] if inner is None else [leaf for member in inner for leaf in _leaves(member)]


def _layout_kind(type_: Type) -> _Kind:
    """For a type that is laid out in memory or in parameters, where its most awkward part decides."""
    leaves = _leaves(type_)
    vectors = [leaf for leaf in leaves if isinstance(leaf, VectorType)]
    if packed := next((one for one in vectors if _is_irregular(one.element)), None):
        return _Kind("packed vector", (rf"<\d+ x {_scalar_kind(packed.element).parts[0]}", rf"<\d+ x {_IRREGULAR}"))
    inside = r"[{\[].*" if is_aggregate(type_) else ""
    if any(one.count & one.count - 1 for one in vectors):
        return _Kind("padded vector", (inside + r"<(?!(?:1|2|4|8|16|32|64) )\d+ x",))
    kinds = [_scalar_kind(scalar(leaf)) for leaf in leaves]
    if unusual := next((kind for kind in kinds if kind.words), None):
        is_field = inside and any(map(_is_irregular, leaves))
        return _Kind("irregular field" if is_field else unusual.words, tuple(inside + part for part in unusual.parts))
    if vectors:
        element = _scalar_kind(vectors[0].element).parts
        return _Kind("vector", (f"<{vectors[0].count} x {element[0]}", *(rf"<\d+ x {part}" for part in element)))
    if inside:
        is_long = re.search(_LONG_ARRAY, type_.text)
        return _Kind("aggregate", (_LONG_ARRAY, r"[{\[]") if is_long else (r"[{\[]",))
    return kinds[0]._replace(words="16-bit float" if isinstance(type_, FloatType) and type_.bits == 16 else "")


def _trait(rank: Rank, kind: _Kind, role: str, before: str, after: str = "") -> Trait:
    return Trait(rank, f"{kind.words} {role}".strip(), tuple(before + part + after for part in kind.parts))


def _of_variable(variable: Variable) -> Trait:
    parts = parts_of(variable.initializer) if variable.initializer else ()
    computed = [part.instruction.op for part in parts if isinstance(part, Expression)]
    if "add" in computed:
        return Trait(Rank.OPERATION, "global with address arithmetic", (r"^@.*\badd \(",))
    kind = _layout_kind(variable.type)
    if computed and kind.words in ("", "aggregate"):
        return Trait(Rank.TRANSPORT, "global with an address", (rf"^@.*\b{computed[0]} .*@", r"^@.*\(.*@"))
    # Vectors that minimizing could neither zero nor turn into scalars are needed.
    is_zeroed_vector = kind.words == "vector" and not isinstance(variable.initializer, Composite)
    is_plain = kind.words in ("", "aggregate") or is_zeroed_vector
    return _trait(Rank.PLUMBING if is_plain else Rank.OPERATION, kind, "global", r"^@.*(?:global|constant) .*")


def _of_signature(function: Function, is_kernel: bool) -> Iterator[Trait]:
    head = rf"^define {'(?=' if is_kernel else '(?!'}\w+_kernel)"
    role = "kernel parameter" if is_kernel else "in a call"
    types = [one.type for one in function.parameters if not one.byval]
    if function.result != VOID:
        types.append(function.result)
    for kind in map(_layout_kind, types):
        if kind.words and not (is_kernel and kind.words == "i1"):
            yield _trait(Rank.TRANSPORT if is_kernel else Rank.OPERATION, kind, role, head + ".*")
    for parameter in function.parameters:
        if parameter.byval:
            kind = _layout_kind(parameter.byval)
            parts = (*(rf"{head}.*byval\(.*{part}" for part in kind.parts), f"{head}.*byval")
            unusual = kind.words if kind.words in ("packed vector", "irregular field") else ""
            yield Trait(Rank.OPERATION, f"{unusual} byval {role}".strip(), parts)
        if "readonly" in parameter.attributes:
            yield Trait(Rank.OPERATION, "readonly parameter", (r"^define .*\(.*readonly",))
    if any("denormal" in text for text in function.attributes):
        yield Trait(Rank.OPERATION, "denormal mode", (_DENORMAL_MODE,))
    if not re.fullmatch(r"[a-zA-Z_]\w*", function.name):
        yield Trait(Rank.OPERATION, "unusual name", (rf'^define .*@"?{re.escape(function.name[0])}',))


def _opening(instruction: Instruction) -> str:
    """An expression for the opcode. It starts with a literal, which is found many times faster than a word boundary."""
    before = "= " if instruction.name else "^"
    return rf"{before}(?:tail )?call\b" if instruction.op == "call" else rf"{before}{instruction.op}\b"


def _flags(instruction: Instruction) -> str:
    return "".join(rf"(?=.*\b{flag}\b)" for flag in instruction.flags)


def _subject(instruction: Instruction) -> Type:
    """The type that says most about an instruction."""
    subject = instruction.operands[0].type if operation(instruction) in _NAMED_BY_OPERAND else instruction.type
    has_arguments = instruction.callee.startswith("llvm.") and len(instruction.operands) > 1
    return instruction.operands[1].type if has_arguments and (subject == VOID or is_aggregate(subject)) else subject


def _of_instruction(instruction: Instruction) -> Trait:
    name, subject, start = operation(instruction), _subject(instruction), _opening(instruction)
    if name == "alloca" and any(isinstance(operand, Local) for operand in instruction.operands):
        return Trait(Rank.OPERATION, "dynamic alloca", (r"= alloca .*, i\d+ %",))
    if name == "call" and not instruction.callee:
        return Trait(Rank.OPERATION, "indirect call", (r"call [^@]*%\w+\(",))
    if name == "getelementptr" and instruction.flags:
        return Trait(Rank.OPERATION, "flagged getelementptr", (start + _flags(instruction), start))
    if name in ("phi", "select") and isinstance(scalar(subject), PointerType):
        return _of_pointer_choice(instruction)
    if name in ("phi", "select") and subject.text.startswith("target("):
        return Trait(Rank.OPERATION, f"handle {name}", (rf"{start}.*\btarget\(",))
    if _ENTRANCES.search(name):
        return Trait(Rank.PLUMBING, name, (rf"@llvm\.{re.escape(name)}",))
    if name in ("load", "store"):
        return _of_access(instruction)
    if name in _PLUMBING:
        kind = _layout_kind(instruction.subject or subject)
        rank = Rank.TRANSPORT if name == "extractelement" and kind.words else Rank.PLUMBING
        return _typed(instruction, rank, kind, _METADATA if instruction.metadata else "")
    return _of_computation(instruction)


def _of_pointer_choice(choice: Instruction) -> Trait:
    start, arms = _opening(choice), choice.operands[1:] if choice.op == "select" else choice.operands
    details = r"(?!.*\], \[)" if len(arms) == 1 else ""
    if any(isinstance(arm, Constant | Filler) for arm in arms):
        details += r"(?=.*\b(?:null|poison|undef)\b)"
    return Trait(Rank.OPERATION, f"pointer {choice.op}", (rf"{start}{details}.*\bptr\b", rf"{start}.*\bptr\b"))


def _of_access(access: Instruction) -> Trait:
    """A plain load or store only moves a value. One with a qualifier is named for that, and not for its type."""
    subject = _subject(access)
    kind, qualifiers, details = _layout_kind(access.subject or subject), list(access.flags), ""
    if access.metadata:
        qualifiers.append("annotated")
        details = _METADATA
    if 0 < 8 * access.align < getattr(scalar(subject), "bits", 0) <= 64:
        qualifiers.append("unaligned")
        details = rf"(?=.*align [1-{access.align}]\b){details}"
    if qualifiers or re.search(_LONG_ARRAY, subject.text) or (access.op, kind.words) == ("load", "i1"):
        rank = Rank.OPERATION
    else:
        rank = Rank.TRANSPORT if kind.words else Rank.PLUMBING
    if qualifiers:
        kind = kind._replace(words=" ".join([*qualifiers, "i1"] if kind.words == "i1" else qualifiers))
    return _typed(access, rank, kind, details)


def _of_computation(instruction: Instruction) -> Trait:
    subject = _subject(instruction)
    kind = _scalar_kind(scalar(subject))
    if kind.words == "odd-width":
        kind = kind._replace(words="")
    if isinstance(subject, VectorType):
        kind = kind._replace(parts=(*(rf"<\d+ x {part}" for part in kind.parts), *kind.parts))
    if instruction.op != "atomicrmw":
        return _typed(instruction, Rank.OPERATION, kind)
    trait = _typed(instruction, Rank.OPERATION, kind, f"(?=.* {instruction.operation} )")
    return trait._replace(words=f"{trait.words} {instruction.operation}")


def _typed(instruction: Instruction, rank: Rank, kind: _Kind, details: str = "") -> Trait:
    """An operation on a kind of type. Its narrowest expressions also ask for its flags and these `details`."""
    name, start = operation(instruction), _opening(instruction)
    callee = rf"(?=.*@llvm\.{re.escape(name)}\b)" if instruction.callee.startswith("llvm.") else ""
    openings = () if _subject(instruction) == VOID else (start + _flags(instruction) + details, start)
    parts = list(dict.fromkeys(f"{opening}{callee}.*{part}" for opening in openings for part in kind.parts))
    if not parts or not kind.words:
        parts.append(start + callee)
    return Trait(rank, f"{kind.words} {name}".strip(), tuple(parts))


def _traits(case: Case) -> list[Trait]:
    found = list(map(_of_variable, case.module.variables))
    for function in case.module.functions:
        if function.blocks:
            found += _of_signature(function, function.name == case.kernel)
            found += [_of_instruction(one) for one in function.instructions() if one.op != "ret"]
    return found


def _best(traits: list[Trait]) -> list[Trait]:
    best = min((trait.rank for trait in traits), default=None)
    return [trait for trait in traits if trait.rank == best]


def words_of(minimized: Case) -> tuple[str, ...]:
    return tuple(sorted({trait.words for trait in _best(_traits(minimized))}))


def _flows(case: Case) -> Iterator[str]:
    for value, user in uses(case):
        names = operation(value), operation(user)
        ranks = _of_instruction(value).rank, _of_instruction(user).rank
        if _ENTRANCES.search(names[0]):
            continue
        if Rank.OPERATION in ranks and names[1] not in _ENDS and (names[0] not in _ENDS or ranks[0] is Rank.OPERATION):
            yield "^" + FLOW.join(map(re.escape, names)) + "$"


def _options(case: Case) -> Iterator[str]:
    """Those that the minimizer could not put back to their defaults."""
    codegen, names = case.codegen, list(case.target.architectures)
    if codegen.arch != case.target.default_arch:
        is_newer = codegen.arch in names[names.index(case.target.default_arch) :]
        yield f"^; --arch (?:{'|'.join(names[names.index(codegen.arch) :] if is_newer else [codegen.arch])})$"
    if codegen.level != _DEFAULT_LEVEL:
        yield "^; -O0$" if codegen.level == 0 else "^; -O[13]$"
    if codegen.ptx:
        yield f"^; --ptx {re.escape(spell_version(codegen.ptx))}$"
    if codegen.global_isel:
        yield "^; --isel global$"
    if codegen.passes:
        yield "^; --passes "


def pattern_of_types(minimized: Case) -> Pattern:
    """For a bug that any operation can have: its unusual types and its options alone. Empty if it has no such type."""
    listing = Listing(minimized)
    types = [part for part in (r"\bbfloat\b", r"\bhalf\b", "fp128", _WIDE) if listing.has(part)]
    return (*types, *filter(listing.has, [_DENORMAL_MODE]), *_options(minimized)) if types else ()


def pattern_of(minimized: Case, original: Case, loose: bool = False, shared: Collection[str] = ()) -> Pattern:
    """The narrowest pattern of the minimized kernel that the kernel it came from has too.

    Minimizing inlines, narrows and folds, and a pattern with what it made would match no generated kernel.
    A `loose` pattern is for a bug that narrower ones have failed to cover. It has only the traits that are
    `shared` by the bug's other shapes, if there are any.
    """
    small, large = Listing(minimized), Listing(original)

    def narrowest(trait: Trait, listings: tuple[Listing, ...]) -> str | None:
        parts = trait.parts[1:] if loose and len(trait.parts) > 1 else trait.parts
        return next((part for part in parts if all(listing.has(part) for listing in listings)), None)

    traits = _best(_traits(minimized))
    traits = [trait for trait in traits if loose and trait.words in shared] or traits
    both: tuple[Listing, ...] = (small, large)
    if not any(narrowest(trait, both) for trait in traits):  # Minimizing has slipped to another bug.
        both = (small,)
    details = [*_options(minimized), *(() if loose else _flows(minimized))]
    parts = [narrowest(trait, both) for trait in traits] + [part for part in details if both[-1].has(part)]
    return tuple(dict.fromkeys(filter(None, parts))) or ("^define ",)  # An empty kernel fails.
