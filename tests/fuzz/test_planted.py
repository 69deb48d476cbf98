"""Miscompiles planted in the PTX by a script around llc. Random kernels must catch each as wrong code."""

import pytest

from fuzz.campaign.profiles import profile_for
from fuzz.triage.known import read_list
from fuzz.triage.steering import Steering
from generators.build import generate
from generators.recipe import seeded_recipe
from oracles.judge import judge
from oracles.toolchain import Setup, Toolchain
from oracles.verdict import Verdict
from warpsmith.backends.process import run_tool
from warpsmith.flags import Flags

PLANTS = {
    "swapped selp": r"s/(selp\.b32\s+%\w+), (%\w+), (%\w+),/\1, \3, \2,/",
    "swapped selp of pointers": r"s/(selp\.b64\s+%\w+), (%\w+), (%\w+),/\1, \3, \2,/",
    "shr.u for shr.s": r"s/shr\.s/shr.u/",
    "dropped cvta.shared": r"s/cvta\.shared\.u64/mov.u64/",
    "dropped cvta.local": r"s/cvta\.local\.u64/mov.u64/",
    "shifted offset": r"s/(ld\.global\.b32.*)\+8\]/\1+12]/",
    "shifted byval offset": r"s/(ld\.param.*k_param_[0-9]+)\+4\]/\1]/",
    "le for lt": r"s/setp\.lt\.s32/setp.le.s32/",
    "zero for sign extension": r"s/ld\.global\.s8/ld.global.u8/",
    "inverted branch": r"s/@(%p[0-9]+) bra/@!\1 bra/",
    "unsigned wide multiply": r"s/mul\.wide\.s16/mul.wide.u16/",
    "short alloca": r"s/(alloca\.u64\s+%\w+), %\w+,/\1, 8,/",
    "dropped carry": r"s/addc\.cc/add.cc/",
    "rounding toward zero": r"s/add\.rn\.f32/add.rz.f32/",
    "dropped narrow store": r"/st\.local\.b8/d",
    "atomic or for xor": r"s/(atom\S*)\.xor/\1.or/",
}
MOST_CASES = 500  # About a minute's worth on one core.


@pytest.fixture(scope="module")
def honest(llc):
    with Toolchain(Setup(llc(22), executor="emulator")) as tools:
        yield tools


@pytest.fixture(scope="module")
def kernel(honest):
    """The same seeded kernels for every plant, each with its verdict on the real llc."""
    profile, made = profile_for(honest, Flags(passes="")), {}
    shapes = [(shape, bug.name) for bug in read_list() for shape in bug.avoided]

    def at(index):
        if index not in made:
            generated = generate(seeded_recipe(0, index), profile, Steering(shapes, 22))
            made[index] = generated, judge(honest, generated.case, generated.expectation)
        return made[index]

    return at


@pytest.mark.parametrize("plant", PLANTS)
def test_caught(plant, honest, kernel, script):
    editor = script("editor", f"sed -E '{PLANTS[plant]}'")
    with Toolchain(
        Setup(script("llc", f'set -o pipefail; {honest.compiler.name} "$@" | {editor}'), executor="emulator")
    ) as planted:
        for index in range(MOST_CASES):
            generated, result = kernel(index)
            is_edited = result.verdict is Verdict.OK and run_tool([editor], result.ptx).output != result.ptx
            if is_edited and judge(planted, generated.case, generated.expectation).verdict is Verdict.WRONG_CODE:
                return
    pytest.fail(f"not caught in {MOST_CASES} kernels")
