"""Every recipe builds a valid, defined kernel, and every feature matters to some result."""

import re
from collections import Counter
from dataclasses import replace
from itertools import chain, islice, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz.triage.steering import live_instructions
from generators import build
from generators.build import draft, generate
from generators.drawing import shrink_recipe
from generators.features import families, features_for
from generators.mix import mix_for
from generators.probing import probed
from generators.recipe import Profile, seeded_recipe
from generators.strategies import recipes
from oracles.judge import compile_case, run_built, verify
from oracles.reference import Stop, interpret
from oracles.verdict import Verdict
from warpsmith.backends.llc import Llc
from warpsmith.backends.targets import NVPTX
from warpsmith.ir import edit
from warpsmith.ir.model import Filler

# What each family must leave in the PTX.
IN_PTX = {
    "packed": r"\.v[24]\.|16x2|prmt",
    "aggregates": r"ld\.global.*\n.*ld\.global",
    "allocas": r"\balloca\.|stackrestore",
    "asynchrony": r"mbarrier\.|cp\.async",
    "frontend": r"begin inline asm",
    "intrinsics": r"\bcvt\.r[nzmps]a?\.(relu|sat)|\bprmt\.b32\.|\bsad\.|\bdp[24]a\.|\bmul24\.|\bbmsk\.|\bszext\.",
    "matrices": r"mma\.sync",
    "byval": r"\.param \.align \d+ \.b8 k_param",
    "calls": r"callprototype",
    "control": r"@!?%p\d+ bra",
    "floats": r"fma\.rn\.b?f16",
    "folds": r"\bbfe\.|mul\.wide",
    "globals": r"\.(global|const) .* = \{",
    "handles": r"cvta\.shared[\s\S]*selp\.b64",
    "i1": r"ld\.global\.nc\.[bus]8",
    "integers": r"\bshf\.",
    "memory": r"st\.global\.v4",
    "nvvm": r"\.r[zmp]\.",
    "threads": r"\batom\.|shfl\.sync",
    "vectors": r"\bprmt\.",
    "wide": r"\baddc\.",
}


@given(st.sampled_from(families()).flatmap(recipes))
def test_any_recipe_is_valid_and_defined(tools, recipe):
    generated = generate(recipe)
    verify(tools.compiler, generated.case)
    strict = interpret(generated.case, 22)
    pairs = zip(strict.buffers, generated.expectation.buffers, strict=True)
    assert not any(one.differs_from(other).any() for one, other in pairs if one)


@pytest.mark.parametrize("release", [16, 19])
def test_older_releases_read_their_dialect(release, llc):
    compiler = Llc(llc(release))
    stream = (generate(seeded_recipe(3, index), Profile(release)).case for index in range(2000))
    cases = list(islice(stream, 120))
    with_newer_flag = next(case for case in chain(cases, stream) if " disjoint " in case.ir())
    for case in (*cases, with_newer_flag):
        verify(compiler, case)


def test_a_seed_gives_the_same_kernels_and_another_seed_others():
    first, again, other = (
        [generate(seeded_recipe(seed, index)).case.text() for index in range(8)] for seed in (1, 1, 2)
    )
    assert first == again
    assert len({*first, *other}) == 16


def test_every_feature_is_open_to_many_mixed_kernels():
    """The rarest are in one kernel in seven."""
    mixes = [mix_for(seeded_recipe(5, index), Profile()) for index in range(1000)]
    kernels = Counter(name for mix in mixes for name in {feature.name for feature in mix.features})
    assert min(kernels[feature.name] for feature in features_for(NVPTX)) > len(mixes) / 15


def test_nothing_is_dropped_for_want_of_semantics():
    """A record that the reference cannot run is skipped, which would hide an instruction that it lacks."""
    built, skipped, bits = Counter(), Counter(), Counter()
    names = [feature.name for feature in features_for(NVPTX)]
    for index in range(4 * len(names)):
        recipe = replace(seeded_recipe(5, index), favoured=(names[index % len(names)],))
        features, generated = draft(recipe, Profile()).features, generate(recipe)
        built.update(features.values())
        skipped.update(features[at + 1] for at in generated.recipe.skipped)
        bits.update(written=generated.expectation.written, unknown=generated.expectation.unknown)
    assert set(built) == set(names)
    assert {name: count for name, count in skipped.items() if count > 1 + built[name] / 25} == {}
    assert bits["unknown"] < 0.15 * bits["written"]


def changes_an_output(generated, record):
    """Whether the outputs are others without the record's stores, and with zero for its values."""

    def without(function):
        own = [instruction for instruction in function.instructions() if instruction.record == record]
        values = {
            instruction.name: Filler(instruction.type, "zeroinitializer")
            for instruction in own
            if instruction.name and "ptr" not in instruction.type.text
        }
        stores = [instruction for instruction in own if instruction.op == "store"]
        return edit.substitute(edit.map_instructions(function, lambda one: [] if one in stores else [one]), values)

    try:
        other = interpret(
            replace(generated.case, module=edit.map_functions(generated.case.module, without)), 22, most_steps=5000
        )
    except Stop:
        return False
    return any(
        one.differs_from(changed).any()
        for one, changed in zip(generated.expectation.buffers, other.buffers, strict=True)
        if one
    )


@pytest.mark.parametrize("family", families())
def test_a_family_is_generated_survives_to_the_ptx_and_reaches_an_output(family, tools):
    unseen = {feature.name for feature in features_for(NVPTX) if feature.family == family}
    survives = reaches = False
    profile = probed(Profile(passes=""), tools)
    for index in range(150):
        generated = generate(seeded_recipe(9, index, family), profile)
        built = compile_case(tools, generated.case)
        if (
            built.verdict is Verdict.OK
            and run_built(tools, generated.case, built, generated.expectation).verdict is Verdict.OK
        ):
            own = {record: name for record, name in generated.draft.features.items() if name.startswith(family)}
            unseen -= {own[one.record] for one in live_instructions(generated.case) if one.record in own}
            survives = survives or re.search(IN_PTX[family], built.ptx)
            reaches = reaches or any(changes_an_output(generated, record) for record in own)
        if survives and reaches and not unseen:
            return
    pytest.fail(f"in the PTX: {bool(survives)}; reaches an output: {reaches}; never observed: {unseen}")


@pytest.mark.parametrize(("needle", "most"), [("llvm.stacksave", 1), ("byval", 1), ("addrspacecast", 2)])
def test_hypothesis_shrinks_a_recipe_to_the_record_that_matters(needle, most):
    """A cast may take two records, since it needs a pointer."""

    def has_it(recipe):
        return needle in draft(recipe, Profile()).case.ir()

    large = next(
        recipe for index in range(999) if len((recipe := seeded_recipe(2, index)).records) > 15 and has_it(recipe)
    )
    assert len(shrink_recipe(large, has_it).records) <= most


def test_a_repair_does_not_make_earlier_records_borrow_again(monkeypatch):
    stopped, asked_again = [], 0

    def watched(case, *arguments, **options):
        try:
            return interpret(case, *arguments, **options)
        except Stop as stop:
            stopped.append(stop.instruction.record if stop.instruction else 0)
            raise

    monkeypatch.setattr(build, "interpret", watched)
    repaired = 0
    for seed in range(10, 22):
        stopped.clear()
        records = tuple(chain.from_iterable(seeded_recipe(seed, index).records for index in range(12)))
        generate(replace(seeded_recipe(seed, 0), records=records))
        asked_again += sum(later < earlier for earlier, later in pairwise(stopped))
        repaired += len(set(stopped)) > 3  # More than may borrow.
    assert repaired
    assert not asked_again
