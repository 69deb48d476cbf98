"""Every intrinsic of each target, as LLVM's own tables declare it, and the calls of it that are legal.

A row of TARGET.tsv has a name, `pure` or `effects`, the results and the operands. `i32*3` is three of them. `=` marks
an operand that must be a constant, with its range if LLVM states one. `$0` is the first overloaded type, `$0:element`
its element, and `$0:i1` its shape with another element. What LLVM does not state is in rules.toml.
"""

from __future__ import annotations

import itertools
import math
import re
import tomllib
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from importlib import resources
from typing import Any, NamedTuple

from warpsmith.backends.targets import Target
from warpsmith.ir.types import (
    FLOATS,
    I1,
    VOID,
    PointerType,
    StructType,
    Type,
    VectorType,
    integer,
    mangled,
    pointer,
    scalar,
    shaped,
)

RELEASE = 22  # That of the tables.
_FLOATS = {type_.suffix: type_ for type_ in FLOATS.values()}
_LONGEST_RANGE = 4  # Of a longer one, only the ends are used.
_MOST_OPERANDS_TO_FIX = 5
Rule = dict[str, Any]


class Operand(NamedTuple):
    type: Type
    constants: tuple[int, ...] = ()  # If there are any, it must be one of them.
    handle: str = ""  # It stands for a `texture`, a `surface` or a `sampler`.
    example: int = 1  # A legal value, for a call in which it is a constant by choice.


class Intrinsic(NamedTuple):
    name: str  # With its overloaded types.
    result: Type
    operands: tuple[Operand, ...]
    is_pure: bool
    triple: str = ""  # If it needs another than the target's own.
    most_calls: int = 1


class Call(NamedTuple):
    intrinsic: Intrinsic
    immediates: tuple[int, ...] = ()  # For the operands that must be constants.
    fixed: tuple[int, ...] = ()  # The other operands that are constants, or for a handle, a variable's.
    loads_handle: bool = False  # Otherwise that is a parameter.


@cache
def _type(word: str) -> Type:
    if vector := re.fullmatch(r"v(\d+)(\w+)", word):
        return VectorType(int(vector[1]), _type(vector[2]))
    return _FLOATS.get(word) or (pointer if word[0] == "p" else integer)(int(word[1:]))


def _words(column: str) -> list[str]:
    pairs = (word.partition("*") for word in column.split() if word != "-")
    return [word for word, _, count in pairs for _ in range(int(count or 1))]


def _overloads(slots: Sequence[str], rule: Rule) -> Iterator[tuple[Type, ...]]:
    """A rule's `any` and its kin list the choices for each such slot in turn. The last is for all further ones."""
    if "overloads" in rule:
        choices = [[word.split("|") for word in text.split()] for text in rule["overloads"]]
    else:
        seen: Counter[str] = Counter()
        choices = [[]]
        for slot in slots:
            choices[0].append(rule[slot][min(seen[slot], len(rule[slot]) - 1)].split("|"))
            seen[slot] += 1
    choices = [[rule["result"].split("|"), *one] for one in choices] if "result" in rule else choices
    return (tuple(map(_type, words)) for one in choices for words in itertools.product(*one))


def _resolved(word: str, overloads: Sequence[Type]) -> Type:
    if word[0] != "$":
        return _type(word)
    number, _, element = word[1:].partition(":")
    type_ = overloads[int(number)]
    if element == "element":
        return scalar(type_)
    return shaped(type_, _resolved(element, overloads)) if element else type_


def _operand(at: int, type_: Type, word: str, rule: Rule) -> Operand:
    given, (_, is_immediate, span) = rule.get("constants", {}).get(str(at)), word.partition("=")
    low, _, high = span.partition("..")
    allowed = range(int(low), int(high) + 1) if span else range(0 if not is_immediate else 2 if type_ == I1 else 1)
    constants = (allowed[0], allowed[-1]) if len(allowed) > _LONGEST_RANGE else allowed
    handles, example = rule.get("handles", ()), rule.get("examples", {}).get(str(at), 1)
    return Operand(type_, tuple(given or constants), handles[at] if at < len(handles) else "", example)


def _instances(row: str, rules: Sequence[Rule]) -> Iterator[Intrinsic]:
    name, effects, *columns = row.split("\t")
    rule = {key: value for one in rules if re.fullmatch(one["name"], name) for key, value in one.items()}
    if "left_out" in rule:
        return
    results, operands = map(_words, columns)
    words = [word.partition("=")[0] for word in (*results, *operands)]
    slots = [at for at, word in enumerate(words) if word.startswith("any")]
    for overloads in _overloads([words[at] for at in slots], rule):
        chosen = dict(zip(slots, overloads, strict=True))
        types = [chosen.get(at) or _resolved(word, overloads) for at, word in enumerate(words)]
        given, taken = types[: len(results)], zip(types[len(results) :], operands, strict=True)
        yield Intrinsic(
            ".".join([name, *map(mangled, overloads)]),
            StructType(given) if len(given) > 1 else given[0] if given else VOID,
            tuple(_operand(at, *pair, rule) for at, pair in enumerate(taken)),
            effects == "pure",
            rule.get("triple", ""),
            rule["most_calls"],
        )


@cache
def intrinsics_of(target: Target) -> list[Intrinsic]:
    """One for each legal overload."""
    folder = resources.files(__package__)
    rules = tomllib.loads(folder.joinpath("rules.toml").read_text())[target.name]
    rules = [rule | {"name": rf"(?x)llvm\.\w+\.(?:{rule['name']})"} for rule in rules]
    return [
        one for row in folder.joinpath(f"{target.name}.tsv").read_text().splitlines() for one in _instances(row, rules)
    ]


@cache
def intrinsics_named(target: Target, pattern: str) -> list[Intrinsic]:
    return [one for one in intrinsics_of(target) if re.fullmatch(pattern, one.name)]


def calls_of(intrinsic: Intrinsic) -> list[Call]:
    """With each choice of immediates, up to its limit. Then with each set of its few other operands as constants."""
    operands = intrinsic.operands
    choices = list(itertools.product(*(one.constants for one in operands if one.constants)))
    calls = [Call(intrinsic, one) for one in choices[:: math.ceil(len(choices) / intrinsic.most_calls) | 1]]
    free = [at for at, one in enumerate(operands) if one.handle]
    calls += [Call(intrinsic, loads_handle=True)] if free and len(operands) == 1 else []
    if not free and len(operands) <= _MOST_OPERANDS_TO_FIX and intrinsic.most_calls > _MOST_OPERANDS_TO_FIX:
        free = [at for at, one in enumerate(operands) if not one.constants and not isinstance(one.type, PointerType)]
    subsets = (fixed for size in range(1, len(free) + 1) for fixed in itertools.combinations(free, size))
    return calls + [Call(intrinsic, choices[0], fixed) for fixed in subsets]


def company_of(call: Call) -> Hashable:
    """Calls can share a kernel if they agree on this.

    ptxas allows a kernel one size of CTA group, which is in the name or in an operand whose range ends at 2.
    """
    intrinsic = call.intrinsic
    ranges = (one.constants for one in intrinsic.operands if one.constants)
    sizes = tuple(value for value, among in zip(call.immediates, ranges, strict=True) if among[-1] == 2)
    return intrinsic.triple, ".cg2" in intrinsic.name, sizes, intrinsic.name.endswith((".exit", ".endpgm"))
