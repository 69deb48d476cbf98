"""What clang, Triton and Numba make of everyday kernels passes with no flags, and a fault planted in it does not."""

import re
from pathlib import Path

import pytest

from oracles.reading import subjects_for
from oracles.subject import judge_subject
from oracles.toolchain import Setup, Toolchain

FILES = sorted((Path(__file__).parents[1] / "data/real-kernels").glob("*.ll"))
FOR_NVPTX = [path for path in FILES if "amdgpu_kernel" not in path.read_text()]
# What the IR must have, and the edit of the PTX.
PLANTS = {
    "no stores": (r"store|atomicrmw|st\.global", r"/^\s*(@!?%p[0-9]+\s+)?(st|atom|red)\.(global|relaxed|b[0-9]|add)/d"),
    "one block": (r"call .*sreg\.ctaid\.x", r"s/%ctaid\.x/0/"),
    "one row": (r"call .*sreg\.tid\.y", r"s/%tid\.y/0/"),
}


def results(compiler, path):
    with Toolchain(Setup(compiler, executor="emulator")) as tools:
        return [judge_subject(tools, subject)[1] for subject in subjects_for(tools, path.read_text())]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_it_is_checked_and_right(path, llc):
    (result,) = results(llc(22), path)
    assert (result.verdict, result.signature) == ("ok", "")
    assert result.checked.bytes_changed or result.checked.messages_compared


@pytest.mark.parametrize(
    ("path", "plant"),
    [
        pytest.param(path, edit, id=f"{path.stem}, {name}")
        for path in FOR_NVPTX
        for name, (needed, edit) in PLANTS.items()
        if re.search(needed, path.read_text())
    ],
)
def test_a_planted_fault_is_caught(path, plant, llc, script):
    compiler = script("llc", f"set -o pipefail; {llc(22)} \"$@\" | sed -E '{plant}'")
    assert [result.verdict for result in results(compiler, path)] == ["wrong-code"]
