"""The page docs/api.md is the API. It is true, and it has all that each release offered."""

import importlib
import inspect
import re
import subprocess
import sys
from enum import Enum
from functools import reduce
from pathlib import Path

import pytest

from generators.recipe import Profile
from generators.strategies import cases
from oracles import judge
from oracles.reference import Stop, interpret
from oracles.subject import with_any_arguments
from oracles.verdict import Result, Verdict
from warpsmith.source import subjects_in

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/api.md").read_text()
ENTRY = re.compile(r"([\w.]+)(?:\((.*)\))?")


def declared():
    module = None
    for first, names in re.findall(r"(?m)^\| (?:`([\w.]+)` )?\| (`.*?) \| ", PAGE):
        module = first or module
        yield from ((module, entry) for entry in re.findall(r"`(.*?)`", names))


DECLARED = list(declared())
RELEASED = [
    tuple(line.split(":"))
    for path in sorted(ROOT.glob("tests/data/released/*-api.txt"))
    for line in path.read_text().splitlines()
]


def find(module, entry):
    """The thing, and the parameters that the entry gives it, if any."""
    name, listed = ENTRY.fullmatch(entry).groups()
    thing = reduce(getattr, name.split("."), importlib.import_module(module))
    return thing, None if listed is None else [word for word in listed.split(", ") if word]


def parameters_of(thing):
    parameters = inspect.signature(thing).parameters.values()
    return [one.name + ("" if one.default is one.empty else "=") for one in parameters if one.name != "self"]


@pytest.mark.parametrize(("module", "entry"), DECLARED)
def test_the_page_is_true(module, entry):
    thing, listed = find(module, entry)
    assert listed is None or parameters_of(thing) == listed


@pytest.mark.parametrize(("module", "entry"), RELEASED)
def test_what_was_released_is_declared_and_takes_the_same_arguments(module, entry):
    thing, listed = find(module, entry)
    names = {(one, ENTRY.fullmatch(text)[1]) for one, text in DECLARED}
    assert (module, ENTRY.fullmatch(entry)[1]) in names or isinstance(thing, Enum)
    if listed is not None:
        now = parameters_of(thing)
        assert now[: len(listed)] == listed
        assert all(added.endswith("=") for added in now[len(listed) :])


def test_every_name_in_an_all_is_declared():
    sources = [
        path for package in ("fuzz", "generators", "oracles", "warpsmith") for path in (ROOT / package).rglob("*.py")
    ]
    modules = [
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for path in sources
        if "\n__all__" in path.read_text()
    ]
    offered = {(module, name) for module in modules for name in importlib.import_module(module).__all__}
    assert len(offered) > 20
    assert offered <= {(module, ENTRY.fullmatch(entry)[1]) for module, entry in DECLARED}


def test_the_example_on_the_page_runs(tmp_path):
    example = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1].replace(
        "deadline=None", "deadline=None, max_examples=5, derandomize=True"
    )
    assert (
        subprocess.run([sys.executable, "-c", example + "test_my_patch()"], cwd=tmp_path, check=False).returncode == 0
    )


def test_the_older_names_still_judge(tools):
    text = "; WARPSMITH: --arg zeros:4\ndefine ptx_kernel void @k(ptr %out) {\nstore i32 7, ptr %out\nret void\n}"
    case = with_any_arguments(subjects_in(text)[0], tools.release)
    (built,), expectation = judge.build_all(tools, [case]), interpret(case)
    results = []
    for ptx in (built.ptx, built.ptx.replace(", 7;", ", 8;")):
        job = judge.job_for(case, ptx=ptx, expectation=expectation)
        results.append(judge.compare(expectation, job, tools.executor.run(job)))
    assert [(one.verdict, one.signature) for one in results] == [("ok", ""), ("wrong-code", judge.WRONG_BYTES)]
    assert judge.run_built(tools, case, Result(Verdict.OK, ptx=built.ptx), last="lowering").verdict == "ok"
    instruction = case.entry.blocks[0].instructions[0]
    assert Stop("why", step=instruction).step is Stop("why", None, instruction).instruction is instruction


def test_a_program_can_add_a_feature(tmp_path):
    program = """
from generators.features import feature
from generators.build import generate
from generators.recipe import seeded_recipe
from warpsmith.ir.types import I32

@feature("mine", 2)
def answer(b):
    b.offer(b.emit("add", I32, b.operand(I32), b.operand(I32)))

assert "mine.answer" in generate(seeded_recipe(1, 1, "mine")).draft.features.values()
"""
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=False).returncode == 0


def test_a_profile_with_an_old_ptx_leaves_out_newer_architectures():
    assert list(Profile(ptx=(7, 0)).architectures) == ["sm_75", "sm_80"]
    with pytest.raises(ValueError, match="takes PTX"):
        cases("mixed", Profile(ptx=(3, 0)))
