"""The parts of the enumeration. Each is a numbered list of snippets, which records name."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from generators.builder import Builder, Feature
from generators.calling import call_with, is_modelled, parts_of
from generators.dice import Dice
from generators.families import floats, frontend, operands
from generators.features import features_by_family
from generators.intrinsics import Call, Operand, calls_of, intrinsics_of
from generators.recipe import ENUMERATED, RECORD_BYTES
from generators.snippets import accesses, edges, interfaces, known_bits, trees, views
from generators.snippets.chains import Chains, edge_input
from generators.snippets.edges import Role
from generators.snippets.expanded import EXPANDED
from generators.snippets.operations import OPERATIONS, Kind, Operation
from generators.snippets.selections import ALGEBRAS, CORE
from generators.tuning import TUNING
from warpsmith.backends.targets import Target
from warpsmith.ir.model import Value
from warpsmith.ir.types import (
    BFLOAT,
    DOUBLE,
    FLOAT,
    HALF,
    I1,
    I8,
    I16,
    I32,
    I64,
    I128,
    Type,
    VectorType,
    integer,
    width,
)

T = TypeVar("T")
_NUMBER_BYTES = 4
_OF_ALL, _OF_FEW = 48, 96  # Snippets in a kernel. A selection of operations seldom has one that fails and spoils it.
_OF_FAILING = 6
_DENORMAL_SHARE = 0.25  # Of the kernels. A backend has other patterns for each mode.
_DRAWS = 8  # How often a dense section has each chain, since constants, flags and variants are drawn.
_INTEGERS, _REALS = (I32, I64, I16), (FLOAT, HALF, DOUBLE)
_PACKED = (VectorType(2, I16), VectorType(4, I8))
_PACKED_REALS = (BFLOAT, VectorType(2, HALF), VectorType(2, BFLOAT), VectorType(2, FLOAT))
_RARE_VECTORS = [VectorType(*one) for one in ((2, I8), (8, I8), (3, I16), (4, I16), (4, I32), (2, I64), (4, I1))]
_RARE_VECTORS += [VectorType(*one) for one in ((4, HALF), (3, FLOAT), (2, DOUBLE))]
_SHADER_VECTORS = (VectorType(2, I16), VectorType(3, I32), VectorType(2, HALF), VectorType(4, FLOAT))


class Section(NamedTuple):
    name: str
    size: int  # In snippets.
    per_kernel: int
    weight: int  # Its part of the enumeration's kernels, until it is done.
    build: Callable[[Builder, int], None] | None = None  # None for calls that are only compiled.
    calls: Sequence[Call] = ()  # If its snippets are calls of intrinsics.
    threads: int = 256  # Of its kernels. Edge inputs need many.

    @property
    def kernels(self) -> int:
        return -(-self.size // self.per_kernel)


def _run_call(b: Builder, call: Call) -> None:
    k = edges.place_in(b.dice, 32)

    def operand(at: int, one: Operand) -> Value:
        if at in call.fixed:
            return edges.constant(b.dice, one.type, Role.ANY, b.dice.below(edges.CLASSES), k % width(one.type))
        return edge_input(b, one.type, Role.ANY, at)

    b.kernel.triple = call.intrinsic.triple or b.kernel.triple
    for part in parts_of(b, call_with(b, call, operand)):
        b.observe(part)


def _of_chains(target: Target) -> list[Section]:
    def own(table: Sequence[Operation]) -> list[Operation]:
        return [one for one in table if one.is_for(target)]

    operations, core = own(OPERATIONS), own(CORE)
    usual: tuple[Type, ...] = (*_INTEGERS, *(_SHADER_VECTORS[:1] if target.is_shader else (I8, *_PACKED)))
    reals: tuple[Type, ...] = (*_REALS, *(_SHADER_VECTORS[2:] if target.is_shader else _PACKED_REALS))
    odd = tuple(map(integer, TUNING[target].odd_widths))
    rare = (*odd, _SHADER_VECTORS[1]) if target.is_shader else (*odd, I1, I128, VectorType(2, I32), *_RARE_VECTORS)
    chains = {
        "operations": (Chains(operations, 1, (*usual, *reals, *rare)), 3),
        "common pairs": (Chains(core, 2, (*usual, *_INTEGERS[:2] * 3, I16, *reals, *rare[:3]) * _DRAWS), 5),
        "pairs": (Chains(operations, 2, (*usual, *reals)), 4),
        "common triples": (Chains(core, 3, (*_INTEGERS, *_INTEGERS[:2], *usual[3:], *reals[:2])), 2),
    }
    for name, table in ALGEBRAS.items():
        types = (FLOAT, *reals[:4]) if table[0].takes is Kind.REAL else (I32, I64, *usual)
        chains[f"triples of {name}"] = (
            Chains(own(table), 3, types * _DRAWS),
            1 if name in ("quotients", "float signs") else 2,
        )
    return [
        Section(name, len(one), _OF_ALL if name in ("operations", "pairs") else _OF_FEW, weight, one.build)
        for name, (one, weight) in chains.items()
    ]


def _of_expanded() -> list[Section]:
    types = (*_INTEGERS * 2, I8, I128, integer(24), integer(96), *_PACKED, VectorType(2, I32), VectorType(3, I32))
    chains = {name: Chains(table, 1, types) for name, table in EXPANDED.items()}
    return [Section(name, len(one), _OF_FAILING, 1, one.build) for name, one in chains.items()]


def _listed(
    name: str, entries: Iterable[T], build: Callable[[Builder, T], None], per_kernel: int = 16, weight: int = 2
) -> Section:
    listed = list(entries)
    return Section(name, len(listed), per_kernel, weight, lambda b, index: build(b, listed[index]), threads=16)


def _short(target: Target) -> list[Section]:
    """They have a large part of the kernels, so that the first minutes of a run finish them."""
    around = [one for one in features_by_family(target)[frontend.FAMILY.name] for _ in range(one.weight * _DRAWS)]
    return [
        _listed("interfaces", interfaces.crossings(target), interfaces.build, weight=8),
        _listed("aligned accesses", accesses.aligned_accesses(target), accesses.build, 24, weight=4),
        _listed("views", views.views(target), views.build, 6, weight=6),
        _listed("front ends", around, lambda b, feature: feature(b), 6, weight=6),
    ]


@cache
def sections_of(target: Target) -> Mapping[str, Section]:
    """A record names its section by its place here."""
    sections = _of_chains(target)
    calls = [call for one in intrinsics_of(target) for call in calls_of(one)]
    run, compiled = ([call for call in calls if is_modelled(call.intrinsic) is wanted] for wanted in (True, False))
    sections.append(Section("intrinsics", len(run), 32, 2, lambda b, index: _run_call(b, run[index]), run))
    sections.append(Section("intrinsics that do not run", len(compiled), 64, 3, None, compiled))
    if not target.is_shader:
        sections.append(_listed("accesses", accesses.plain_accesses(target), accesses.build))
        sections.append(_listed("atomics", accesses.atomic_accesses(target), accesses.build))
    size = len(trees.entries(target)) * trees.DRAWS
    sections.append(Section("trees", size, _OF_ALL, TUNING[target].tree_weight, trees.build, threads=64))
    sections += [] if target.is_shader else [*_short(target), *_of_expanded()]
    if target in operands.FAMILY.targets:
        sections.append(_listed("known bits", known_bits.narrow_operations(), known_bits.build, 32, weight=8))
    return {one.name: one for one in sections}


def record_for(target: Target, section: Section, index: int, salt: bytes) -> bytes:
    """The first three bytes are those that any record has, for its feature and its tag."""
    start = bytes([0, 0, 0, list(sections_of(target)).index(section.name)]) + index.to_bytes(_NUMBER_BYTES, "little")
    return (start + salt)[:RECORD_BYTES]


def section_of(target: Target, record: bytes) -> Section:
    sections = list(sections_of(target).values())
    return sections[record[3] % len(sections)]


def snippet(b: Builder) -> None:
    section = section_of(b.target, bytes([0, 0, 0, b.dice.byte()]))
    of_kernel = Dice(b.kernel.recipe.header[-4:-2])
    if of_kernel.chance(_DENORMAL_SHARE) and not b.target.is_shader:
        floats.set_denormal_mode(b, of_kernel)
    if section.build and section.size:
        section.build(b, b.dice.bits(8 * _NUMBER_BYTES) % section.size)


def feature_for(target: Target) -> Feature:
    return Feature(f"{ENUMERATED}.snippet", ENUMERATED, 1, (target,), snippet)
