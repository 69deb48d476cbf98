"""The generator on AMDGPU, Vulkan and DirectX: valid and defined kernels, in which every feature matters."""

from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generators.build import generate
from generators.features import families, features_for
from generators.recipe import HEADER_BYTES, RECORD_BYTES, Profile, Recipe, seeded_recipe
from generators.strategies import recipes
from oracles.bindings import is_forbidden
from oracles.buffers import as_hex
from oracles.judge import verify
from oracles.reference import interpret
from oracles.subject import with_any_arguments
from warpsmith.backends.llc import Llc
from warpsmith.backends.targets import AMDGPU, DXIL, SPIRV
from warpsmith.ir.edit import without_dead_code
from warpsmith.source import subjects_in

every_target = pytest.mark.parametrize("target", [AMDGPU, SPIRV, DXIL], ids=lambda target: target.name)


@every_target
@settings(max_examples=25)
@given(data=st.data())
def test_any_recipe_is_valid_and_means_the_same_as_a_file(tools, target, data):
    case = generate(data.draw(st.sampled_from(families(target)).flatmap(recipes)), Profile.of(target)).case
    verify(tools.compiler, case)
    (subject,) = subjects_in(case.text(22))
    again = with_any_arguments(subject, 22)
    assert (again.target, again.codegen, again.launch) == (target, case.codegen, case.launch)
    assert as_hex(interpret(again, 22).buffers) == as_hex(interpret(case, 22).buffers)


def test_llvm_16_reads_amdgpu_kernels(llc):
    compiler = Llc(llc(16))
    for index in range(25):
        verify(compiler, generate(seeded_recipe(3, index), Profile.of(AMDGPU, 16)).case)


def test_handles_are_spelled_for_each_release():
    one_addition = Recipe(bytes(HEADER_BYTES), (bytes(RECORD_BYTES),))
    case = generate(one_addition, Profile.of(SPIRV)).case
    older = subjects_in(case.text(21))[0].case
    assert ", i1 false, ptr @" in older.ir(21)
    assert ", i1 false, ptr @" not in older.ir(22)


@every_target
def test_every_feature_is_observed_and_few_are_dropped(target):
    built, observed, bits, forbidden = Counter(), Counter(), Counter(), 0
    wanted = {feature.name for feature in features_for(target)}
    for index in range(600):
        if index >= (240 if target.is_shader else 120) and wanted <= set(observed):
            break
        recipe, profile = seeded_recipe(5, index, families(target)[index % len(families(target))]), Profile.of(target)
        generated = generate(recipe, profile)
        module, features = generated.case.module, generated.draft.features
        live = {
            instruction.record
            for function in module.functions
            for instruction in without_dead_code(function).instructions()
        }
        built.update(records=len(recipe.records), skipped=len(generated.recipe.skipped))
        observed.update(features[record] for record in live if record in features)
        bits.update(written=generated.expectation.written, unknown=generated.expectation.unknown)
        forbidden += target.is_shader and is_forbidden(module)
    assert wanted - set(observed) == set()
    assert built["skipped"] < (0.25 if target.is_shader else 0.02) * built["records"]
    assert bits["unknown"] < 0.15 * bits["written"]
    assert forbidden < index / 4


@pytest.mark.parametrize("target", [SPIRV, DXIL], ids=lambda target: target.name)
def test_some_shaders_merge_bindings_on_purpose(target):
    aimed = [replace(seeded_recipe(5, index), favoured=("resources.forbidden",)) for index in range(30)]
    assert sum(is_forbidden(generate(recipe, Profile.of(target)).case.module) for recipe in aimed) > 15
