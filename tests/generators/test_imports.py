"""What a module answers does not depend on which others have been imported."""

import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

import generators.families
from generators.features import FAMILIES, FEATURES, families, features_for
from warpsmith.backends.targets import TARGETS

ROOT = Path(__file__).parents[2]
FAMILY_MODULES = [one.name for one in pkgutil.iter_modules(generators.families.__path__, "generators.families.")]
# Forking after the libraries are loaded gives each module an interpreter without any of `generators`, quickly.
EACH_ALONE = """
import importlib, os, sys, hypothesis, numpy, oracles.reference
assert "generators" not in sys.modules
for name in sys.argv[1:]:
    if not os.fork():
        importlib.import_module(name)
        from generators.features import FEATURES
        print(name, *(feature.name for feature in FEATURES), flush=True)
        os._exit(0)
    os.wait()
"""


def printed_by(code, *arguments):
    ended = subprocess.run(
        [sys.executable, "-c", code, *arguments], cwd=ROOT, capture_output=True, text=True, check=False
    )
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout.splitlines()


def test_any_module_can_be_imported_first_and_leaves_the_table_the_same():
    modules = [one.name for one in pkgutil.walk_packages(generators.__path__, "generators.")]
    assert set(FAMILY_MODULES) < set(modules)
    table = " ".join(feature.name for feature in FEATURES)
    assert printed_by(EACH_ALONE, *modules) == [f"{name} {table}" for name in modules]


def test_the_table_is_complete_when_nothing_else_is_imported():
    code = """
from generators.features import families, features_for
from warpsmith.backends.targets import TARGETS
for target in TARGETS.values():
    print(families(target), [feature.name for feature in features_for(target)])
"""
    expected = [f"{families(one)} {[feature.name for feature in features_for(one)]}" for one in TARGETS.values()]
    assert printed_by(code) == expected


def test_the_table_lists_every_module_of_a_family():
    assert {feature.build.__module__ for feature in FEATURES} == set(FAMILY_MODULES)
    assert len(FAMILIES) == len(FAMILY_MODULES)
    assert len({feature.name for feature in FEATURES}) == len(FEATURES)


@pytest.mark.parametrize(
    ("name", "targets"),
    [
        ("integers.arithmetic", ["nvptx", "amdgpu", "spirv", "dxil"]),
        ("integers.freeze", ["nvptx", "amdgpu"]),
        ("calls.direct", ["nvptx", "amdgpu"]),
        ("calls.variadic", ["nvptx"]),
        ("resources.access", ["spirv", "dxil"]),
    ],
)
def test_a_feature_is_for_its_own_targets_or_else_for_its_familys(name, targets):
    assert [one.name for one in TARGETS.values() if name in {feature.name for feature in features_for(one)}] == targets
