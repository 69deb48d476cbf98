"""The reference against an implementation that owes it nothing: LLVM's JIT for the host."""

import itertools
import platform
import re

import pytest

from generators.build import draft, generate
from generators.recipe import Profile, seeded_recipe
from oracles.host import run_on_host
from oracles.judge import wrong_bytes

PROFILE = Profile(release=21)  # Whose data layout agrees with the host's.
# What the host lacks or does another way: GPU intrinsics and assembly, its own va_list, library calls for 16-bit floats
# and for wide conversions and funnel shifts, and globals with packed vectors or odd integers, which every backend gets
# wrong alike.
NOT_FOR_THE_HOST = re.compile(
    r"nvvm| asm |va_start|half|bfloat|imumnum|atomic|cmpxchg|denormal|\\01|^@.*(ptrtoint|x i(?!(8|16|32|64)\b))|itofp|fpto.i.sat"
    r"|fsh.\.i(129|1[3-9]\d|2\d\d)",
    re.MULTILINE,
)


def host_cases():
    for index in itertools.count():
        recipe = seeded_recipe(7, index)
        first = draft(recipe, PROFILE)
        if first.case.launch.threads == 1 and not NOT_FOR_THE_HOST.search(first.case.ir()):
            generated = generate(recipe, PROFILE)
            if not NOT_FOR_THE_HOST.search(generated.case.ir()):
                yield generated


@pytest.mark.skipif(
    platform.machine() != "x86_64", reason="the kernels are chosen for what the x86-64 backend supports"
)
def test_generated_kernels_compute_the_same_on_the_host():
    cases = list(itertools.islice(host_cases(), 150))
    answers = run_on_host([generated.case for generated in cases])
    assert len(answers) == len(cases), cases[len(answers)].case.text()
    for generated, actual in zip(cases, answers, strict=True):
        assert not any(map(len, wrong_bytes(generated.expectation, actual))), generated.case.text()
    assert sum(one.expectation.written - one.expectation.unknown for one in cases) > 200 * len(cases)
