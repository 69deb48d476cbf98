"""The reference against an implementation that owes it nothing: LLVM's JIT for the host."""

import itertools
import json
import platform
import re
import subprocess
import sys
from pathlib import Path

import pytest

from generators.build import draft, generate
from generators.recipe import Profile, seeded_recipe
from oracles.buffers import Buffer
from oracles.judge import wrong_bytes
from warpsmith.flags import Flags
from warpsmith.ir.printer import print_module
from warpsmith.source import subjects_in

PROFILE = Profile(release=21)  # Whose data layout agrees with the host's.
# What the host lacks or does another way: GPU intrinsics, its own va_list, library calls for 16-bit floats
# and wide conversions, and globals with packed vectors or odd integers, which every backend gets wrong alike.
NOT_FOR_THE_HOST = re.compile(
    r"nvvm|va_start|half|bfloat|imumnum|atomic|cmpxchg|denormal|\\01|^@.*(ptrtoint|x i(?!(8|16|32|64)\b))|itofp|fpto.i.sat",
    re.MULTILINE,
)


def host_cases():
    for index in itertools.count():
        recipe = seeded_recipe(7, index)
        first = draft(recipe, PROFILE)
        if first.case.launch.threads == 1 and not NOT_FOR_THE_HOST.search(first.case.ir()):
            generated = generate(recipe, PROFILE, first)
            if not NOT_FOR_THE_HOST.search(generated.case.ir()):
                yield generated


@pytest.mark.skipif(
    platform.machine() != "x86_64", reason="the kernels are chosen for what the x86-64 backend supports"
)
def test_generated_kernels_compute_the_same_on_the_host():
    cases = list(itertools.islice(host_cases(), 150))
    requests = []
    for generated in cases:
        (subject,) = subjects_in(print_module(generated.case.module).replace("ptx_kernel ", ""), Flags(kernel="k"))
        requests.append(
            [
                print_module(subject.case.module).replace("ptx_kernel ", ""),
                [data.hex() for data in generated.case.arguments],
            ]
        )
    child = [sys.executable, str(Path(__file__).with_name("host_jit.py"))]
    ended = subprocess.run(child, input=json.dumps(requests), capture_output=True, text=True, check=False)
    answers = list(map(json.loads, ended.stdout.splitlines()))
    assert len(answers) == len(cases), ended.stderr + cases[len(answers)].case.text()
    for generated, answer in zip(cases, answers, strict=True):
        actual = tuple(Buffer.known(bytes.fromhex(digits)) for digits in answer)
        assert not any(map(len, wrong_bytes(generated.expectation, actual))), generated.case.text()
    assert sum(one.expectation.written - one.expectation.unknown for one in cases) > 200 * len(cases)
