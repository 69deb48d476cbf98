"""A kernel's variants share the reference's answer, and are counted apart."""

import random
from dataclasses import replace

import pytest

from fuzz.campaign.profiles import profile_for
from generators.build import generate
from generators.families.pressure import lowest_level
from generators.recipe import seeded_recipe
from generators.variants import variant_of
from oracles.reference import interpret
from warpsmith.flags import Flags

OPTIONS = ("arch", "level", "passes", "global_isel")


def variants(profile, count):
    for index in range(count):
        generated = generate(seeded_recipe(index, 0), profile)
        if variant := variant_of(
            generated, profile, random.Random(-index).choice([*profile.architectures]), random.Random(index)
        ):
            changed = [one for one in OPTIONS if getattr(variant.codegen, one) != getattr(generated.case.codegen, one)]
            yield generated, variant, changed


def known_bits(expectation):
    return [buffer and (buffer.data & ~buffer.unknown).tobytes() for buffer in expectation.buffers]


@pytest.mark.parametrize(("target", "options"), [("nvptx", OPTIONS[:3]), ("amdgpu", OPTIONS)])
def test_one_option_changes_and_the_answer_does_not(tools, target, options):
    seen = set()
    for generated, variant, (option,) in variants(profile_for(tools, Flags(target=target)), 60):
        seen.add(option)
        assert replace(variant, codegen=generated.case.codegen) == generated.case
        assert known_bits(interpret(variant, tools.release)) == known_bits(interpret(generated.case, tools.release))
    assert seen == set(options)


def test_an_option_that_the_user_gave_is_kept(tools):
    profile = profile_for(tools, Flags(target="amdgpu", arch="gfx90a", passes="", isel="global"))
    assert {option for _, _, (option,) in variants(profile, 12)} == {"level"}


def test_a_campaign_counts_a_program_once(warpsmith):
    report = warpsmith("run", "--out=out", "--jobs=1", "--executor=emulator", "--seed=1", "--json", "--count=32").lines[
        -1
    ]
    assert report["executed"] <= report["cases"] == sum(report["verdicts"].values()) == 32
    assert 0 < report["variants"]["executed"] <= report["variants"]["cases"] < 32
    assert report["variants"]["ptx_instructions"] > 20 * report["variants"]["executed"]


def test_a_budget_of_registers_is_not_compiled_without_optimizing(tools):
    profile = profile_for(tools, Flags(target="amdgpu", arch="gfx90a", passes="", isel="dag"))
    built = [generate(replace(seeded_recipe(index, 0), family="pressure"), profile) for index in range(12)]
    has_budget = ["amdgpu-waves-per-eu" in one.case.ir(tools.release) for one in built]
    assert set(has_budget) == {False, True}
    assert [lowest_level(one.case) for one in built] == has_budget
    assert [variant_of(one, profile, "gfx90a", random.Random(0)) is None for one in built] == has_budget
