"""Whatever the generator emits has a rule of the LangRef for reports."""

from dataclasses import replace

import pytest

from fuzz.triage.report import rules as named
from fuzz.triage.report.rules import operation_of, rules
from generators.build import draft
from generators.features import features_for
from generators.recipe import Profile, seeded_recipe
from oracles.reference.semantics import INSTRUCTIONS, INTRINSICS
from warpsmith.backends.targets import TARGETS

# The LangRef does not describe these.
OF_A_TARGET = ("llvm.nvvm.", "llvm.amdgcn.", "llvm.r600.", "llvm.spv.", "llvm.dx.")


def without_a_rule(operations):
    return sorted(one for one in operations if one not in rules() and not one.startswith(OF_A_TARGET))


def test_every_operation_with_semantics_has_a_rule():
    """The generator keeps only what the reference can run, so this also covers what a sample would miss."""
    assert without_a_rule([*INSTRUCTIONS, *INTRINSICS]) == []


@pytest.mark.parametrize("target", TARGETS.values(), ids=lambda target: target.name)
def test_every_generated_operation_has_a_rule(target):
    """Debug intrinsics compute nothing, and the LangRef does not describe them."""
    operations = set()
    for index, feature in enumerate(features_for(target)):
        recipe = replace(seeded_recipe(5, index), favoured=(feature.name,))
        instructions = draft(recipe, Profile.of(target)).case.module.instructions()
        operations.update(operation_of(one) for one in instructions if not one.callee.startswith("llvm.dbg."))
    assert {"phi", "br", "add"} < operations
    assert without_a_rule(operations) == []


def test_each_rule_is_short_and_links_to_its_own_section():
    topics = {named.BYVAL, named.INITIALIZER, named.VECTOR_LAYOUT, named.ALIGNMENT, named.ARGUMENTS, named.ASSEMBLY}
    assert topics < rules().keys()
    for name, text, link in rules().values():
        assert text.count(". ") <= 1, name
        if name not in topics and ".convergence." not in name:
            assert f"`{name}`" in text
            assert link.startswith(f"{named.LANGREF}#{name.replace('.', '-').replace('_', '-')}-")
