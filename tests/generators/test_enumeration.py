"""The enumeration has each snippet once, resumes where it stopped, and builds kernels that are defined."""

import itertools
import json
from dataclasses import asdict, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz.campaign.profiles import profile_for
from generators.build import case_of_calls, draft, generate
from generators.enumeration.kernels import Place, kernels_at
from generators.enumeration.progress import Enumeration
from generators.intrinsics import Call, calls_of, intrinsics_named, intrinsics_of
from generators.probing import Trusting, probed
from generators.recipe import Profile, seeded_recipe
from generators.snippets.chains import Chains
from generators.snippets.edges import Role, inputs
from generators.snippets.operations import OPERATIONS
from generators.snippets.sections import sections_of
from generators.stream import cases_from
from generators.support import Answer, abilities
from oracles.judge import verify
from oracles.reference import interpret
from oracles.toolchain import Setup, Toolchain
from warpsmith.backends.targets import AMDGPU, DXIL, NVPTX, SPIRV, TARGETS, Codegen
from warpsmith.flags import Flags
from warpsmith.ir.model import Constant
from warpsmith.ir.types import FLOAT, I32


def test_chains_have_every_pair_of_operations_that_fit_once_for_each_wiring():
    chains = Chains(OPERATIONS, 2, (I32,))
    listed = [tuple(chains.at(index)[1]) for index in range(len(chains))]
    assert len(set(listed)) == len(listed)
    pairs = {(first.operation, second.operation) for first, second in listed}
    fitting = (pair for pair in itertools.product(OPERATIONS, repeat=2) if pair[0].gives is pair[1].takes)
    assert pairs == {pair for pair in fitting if pair[0].takes.name == "INTEGER"}


@given(st.integers(0, 99))
def test_the_kernels_of_a_section_have_each_of_its_snippets_once(seed):
    section = sections_of(NVPTX)["atomics"]
    recipes = (kernels_at(Place("atomics", at), seed, Profile()).to_run[0][0] for at in range(section.kernels))
    numbers = [int.from_bytes(record[4:8], "little") for recipe in recipes for record in recipe.records]
    assert sorted(numbers) == list(range(section.size))


def test_the_first_two_inputs_meet_in_every_pair_of_corners():
    first, second = (inputs(FLOAT, Role.ANY, slot, 128, 0).view("<u4").ravel().tolist() for slot in (0, 1))
    corners = (0, 1 << 31, 0x7F800000, 0xFF800000, 0x7FC00000, 1)
    assert set(itertools.product(corners, repeat=2)) <= set(zip(first, second, strict=True))


def test_a_resumed_enumeration_repeats_only_what_had_not_come_back():
    before = Enumeration()
    done, lost = before.take(NVPTX, 3), before.take(NVPTX, 2)
    before.settle(done)
    counts = before.as_json(NVPTX)
    assert sum(one["done"] for one in counts.values()) == 3 * sections_of(NVPTX)[done[0].section].per_kernel
    after = Enumeration(**json.loads(json.dumps(asdict(before))))
    assert after.take(NVPTX, 8) == lost
    later = [place for _ in range(50) for place in after.take(NVPTX, 4)]
    assert len({*done, *lost, *later}) == len(done) + len(lost) + len(later)


def test_the_enumeration_ends():
    progress = Enumeration()
    while progress.has_more(SPIRV):
        progress.settle(progress.take(SPIRV, 50_000))
    assert all(one["done"] == one["of"] for one in progress.as_json(SPIRV).values())
    assert progress.take(SPIRV, 1) == []


@pytest.mark.parametrize("target", [NVPTX, AMDGPU], ids=lambda target: target.name)
def test_each_section_builds_valid_kernels_whose_outputs_are_mostly_known(target, tools):
    profile = probed(profile_for(tools, Flags(target=target.name)), tools)
    for name, section in sections_of(target).items():
        kernels = kernels_at(Place(name, 0), 1, profile)
        built = [generate(*one) for one in kernels.to_run]
        for case in (*(one.case for one in built), *kernels.to_compile):
            verify(tools.compiler, case)
        assert bool(built) == bool(section.build) != bool(kernels.to_compile), name
        assert sum(one.expectation.written - 2 * one.expectation.unknown for one in built) >= 0, name


def test_the_stream_is_seeded_and_has_both_kinds_of_kernel():
    first, again = ([case.text() for case in itertools.islice(cases_from(4, Profile()), 6)] for _ in range(2))
    assert first == again
    assert first[::2] == [generate(seeded_recipe(4, index)).case.text() for index in range(3)]
    places = [Place("interfaces", 0), Place("views", 0), Place("front ends", 0)]
    assert first[1::2] == [generate(*kernels_at(one, 4, Profile()).to_run[0]).case.text() for one in places]


@pytest.mark.parametrize("target", TARGETS.values(), ids=lambda target: target.name)
def test_every_intrinsic_has_a_call_with_its_immediates(target):
    for intrinsic in intrinsics_of(target):
        allowed = [one.constants for one in intrinsic.operands if one.constants]
        for call in filter(lambda call: not call.loads_handle, calls := calls_of(intrinsic)):
            assert all(value in among for value, among in zip(call.immediates, allowed, strict=True))
        assert calls


@pytest.mark.parametrize(("arch", "answer"), [("sm_75", Answer.REFUSED), ("sm_80", Answer.TAKEN)])
@pytest.mark.parametrize("name", ["ff2bf16x2.rn.relu", "fmin.nan.f"])
def test_an_intrinsic_that_a_processor_lacks_is_no_bug(tools, name, arch, answer):
    (intrinsic,) = intrinsics_named(NVPTX, f"llvm.nvvm.{name}")
    assert probed(Profile(), tools).support.answers([Call(intrinsic)], Codegen(arch)) == [answer]


def test_a_probe_tells_a_broken_intrinsic_from_one_that_is_lacking(tools, llc):
    broken, newer = (Call(intrinsics_named(NVPTX, f"llvm.nvvm.{name}")[0]) for name in ("lg2.approx.d", "bmsk.wrap"))
    assert probed(Profile(), tools).support.answers([broken], Codegen("sm_80")) == [Answer.BROKEN]
    with Toolchain(Setup(llc(16), executor="emulator")) as old:
        (answer,) = probed(Profile(16), old).support.answers([newer], Codegen("sm_80"))
        assert answer in (Answer.ABSENT, Answer.REFUSED)


@pytest.mark.parametrize("release", [16, 19, 22])
def test_probes_find_at_least_what_is_assumed_without_a_compiler(release, llc):
    with Toolchain(Setup(llc(release), executor="emulator")) as tools:
        support = probed(profile_for(tools, Flags()), tools).support
        own = {name: one for name, one in abilities().items() if Codegen(one.arch or "sm_80").target is NVPTX}
        assert {name for name in own if own[name].since <= release} <= {name for name in own if support.has(name)}
        assert ("frexp" in support.lacks()) == (release == 16)


def test_a_compiler_without_the_backend_is_not_probed(tools):
    support = probed(profile_for(tools, Flags(target="dxil")), tools).support
    assert not support.takes(Call(intrinsics_named(DXIL, "llvm.dx.saturate.f32")[0]), Codegen(DXIL.default_arch))


def one_kernel(section, target=NVPTX):
    return kernels_at(Place(section, 0), 1, Profile(target=target)).to_run[0]


def test_a_snippet_is_the_same_alone_as_among_others():
    def code(built, record):
        own = (one for one in built.case.module.instructions() if one.record == record)
        kept = (one for one in own if one.op not in ("load", "store", "getelementptr", "call"))
        return [(one.op, one.type, [two for two in one.operands if isinstance(two, Constant)]) for one in kept]

    recipe, profile = one_kernel("triples of sums")
    recipe = replace(recipe, header=recipe.header[:-2] + bytes([3, 0]))  # Its snippets share their inputs.
    whole, everything = draft(recipe, profile), frozenset(range(len(recipe.records)))
    for at in range(20, 40):
        assert code(draft(replace(recipe, skipped=everything - {at}), profile), at + 1) == code(whole, at + 1) != []


def test_many_undefined_snippets_are_repaired_together(monkeypatch):
    sizes = []

    def counted(case, *arguments, **options):
        sizes.append(case.size)
        return interpret(case, *arguments, **options)

    monkeypatch.setattr("generators.build.interpret", counted)
    generated = generate(*one_kernel("triples of quotients", SPIRV))
    assert len(generated.draft.features) > 80
    assert 1 < sum(size > generated.case.size // 2 for size in sizes) < 8


def test_some_kernels_have_a_denormal_mode():
    recipes = (kernels_at(Place("operations", at), 1, Profile()).to_run[0] for at in range(24))
    assert 0 < sum("denormal-fp-math" in draft(*one).case.ir() for one in recipes) < 16


def test_a_campaign_takes_fewer_of_the_kernels_that_need_probes():
    by_kernels, by_cost = (Enumeration().take(NVPTX, 600, by_cost) for by_cost in (False, True))
    fewer, more = (sum(one.section.startswith("intrinsics") for one in places) for places in (by_cost, by_kernels))
    assert 0 < fewer < more / 2


def test_an_older_release_takes_the_kernels_of_every_section_for_valid_ir(llc):
    with Toolchain(Setup(llc(16), executor="emulator")) as tools:
        profile = probed(profile_for(tools, Flags()), tools)
        for name, section in sections_of(NVPTX).items():
            for kernel in range(min(section.kernels, 30 if name == "atomics" else 2)):
                for recipe, own in kernels_at(Place(name, kernel), 1, profile).to_run:
                    verify(tools.compiler, draft(recipe, own).case)


def test_a_campaign_asks_ptxas_about_a_call_only_once_a_kernel_is_rejected(tools):
    profile, old, new = Profile(), Codegen("sm_75"), Codegen("sm_90")
    call, support = Call(*intrinsics_named(NVPTX, "llvm.nvvm.ff2f16x2.rn.relu")), Trusting(tools, profile)
    assert [support.takes(call, codegen) for codegen in (old, new)] == [True, True]
    cases = [replace(case_of_calls([call], profile), codegen=codegen) for codegen in (old, new)]
    assert list(map(support.mistaken_in, cases)) == [call.intrinsic.name, ""]
    assert [support.takes(call, codegen) for codegen in (old, new)] == [False, True]
