"""Profiles as a user of the library writes them."""

import pickle
from dataclasses import fields, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generators.build import generate
from generators.recipe import Profile, seeded_recipe
from generators.strategies import cases
from generators.support import Support
from oracles.judge import judge
from oracles.verdict import Verdict
from warpsmith.backends.targets import AMDGPU, DXIL, NVPTX, OPENCL, SPIRV, TARGETS

every_target = pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)


@every_target
def test_the_cases_of_a_target_can_be_judged(target, tools, request):
    if target is SPIRV:
        request.getfixturevalue("vulkan")
    verdicts = set()

    @settings(max_examples=12)
    @given(cases("mixed", Profile(target=target)))
    def judged(case):
        assert case.target is case.codegen.target is target
        verdicts.add(judge(tools, case).verdict)

    judged()
    assert Verdict.OK in verdicts  # The first example is the empty kernel, which no compiler gets wrong.


@every_target
@settings(max_examples=10)
@given(data=st.data())
def test_a_fixed_option_reaches_every_case(target, data):
    assert data.draw(cases("integers", Profile(target=target, level=1))).codegen.level == 1


@every_target
def test_a_target_can_be_named(target):
    profile = Profile(target=target.name)
    assert profile == Profile(target=target) == Profile.of(target) == Profile(22, target, target.architectures)
    assert profile.target is target
    assert pickle.loads(pickle.dumps(profile)) == profile


def test_fields_are_taken_in_their_order():
    given = {"release": 21, "target": NVPTX, "architectures": {"sm_90a": (8, 0)}, "ptx_versions": ((8, 0),)}
    given |= {"ptx": (8, 0), "level": 3, "passes": "sroa", "pipelines": ("gvn",), "widest": 128, "isel": None}
    given |= {"others": ("sm_120a",), "support": Support(NVPTX, 20)}
    assert [field.name for field in fields(Profile)] == list(given)
    assert vars(Profile(*given.values())) == given


def test_having_no_architectures_is_not_taken_for_the_default():
    """That is how a campaign learns that two compilers have none in common."""
    assert replace(Profile(), architectures={}).architectures == {}


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"target": "metal"}, "no generator for the target 'metal'; the targets are nvptx, amdgpu"),
        ({"target": OPENCL}, "no generator for the target 'opencl'"),
        ({"target": AMDGPU, "architectures": NVPTX.architectures}, "amdgpu has no architecture 'sm_75'"),
        ({"architectures": AMDGPU.architectures}, "nvptx has no architecture 'gfx90a'"),
        ({"target": DXIL, "architectures": SPIRV.architectures}, "dxil has no architecture 'vulkan'"),
        ({"target": SPIRV, "ptx": (8, 0)}, "spirv has no PTX"),
        ({"isel": "global"}, "nvptx has no choice of instruction selector"),
        ({"target": AMDGPU, "isel": "fast"}, "takes 'dag' or 'global', not 'fast'"),
    ],
)
def test_an_option_that_the_target_lacks_is_refused(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        Profile(**options)


def test_a_family_that_the_target_lacks_is_refused_before_anything_is_drawn():
    with pytest.raises(ValueError, match="amdgpu has no family 'nvvm'; its families are mixed, aggregates"):
        cases("nvvm", Profile(target=AMDGPU))
    with pytest.raises(ValueError, match="nvptx has no family 'resources'"):
        cases("resources")
    with pytest.raises(ValueError, match="there is no family 'loops'"):
        cases("loops")
    with pytest.raises(ValueError, match="spirv has no family 'calls'"):
        generate(seeded_recipe(0, 0, "calls"), Profile(target=SPIRV))
