"""Coverage reports, and the corpus that a campaign grows from a build's edges."""

import itertools
import random
import textwrap
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz.campaign.breeding import Breeder
from fuzz.campaign.excerpts import excerpt
from fuzz.campaign.seeds import DIFFERS, ON_TARGET, Aim, Corpus, Seed, packed
from fuzz.campaign.store import read_store
from fuzz.coverage.page import render
from fuzz.coverage.records import FileCoverage, Part, as_lcov, read_lcov
from generators.build import generate
from generators.recipe import seeded_recipe
from oracles.judge import judge
from oracles.reference import interpret
from warpsmith.builds.patterns import patterns_in, with_counted_patterns
from warpsmith.errors import InvalidIR
from warpsmith.source import saved_subject

LINES, COUNTS = st.integers(1, 50), st.integers(0, 9)
DIRECTX = Path(__file__).parents[2] / "fuzz/known_bugs/dxil"


@given(
    st.dictionaries(LINES, COUNTS),
    st.dictionaries(st.tuples(LINES, st.just("0,1")), COUNTS),
    st.dictionaries(LINES, COUNTS),
)
def test_lcov_is_read_as_it_was_written(lines, branches, calls):
    functions = [Part(line, f"f{line}", count) for line, count in sorted(calls.items())]
    file = FileCoverage(Path("/a b/c.cpp"), Counter(lines), Counter(branches), functions)
    assert read_lcov(as_lcov([file, file])) == [file, file]


def test_the_page_keeps_source_as_text(tmp_path):
    (tmp_path / "a.cpp").write_text("<script>alert(1)</script>\n")
    file = FileCoverage(tmp_path / "a.cpp", Counter({1: 0}), functions=[Part(1, "f<b>", 0)])
    page = render("<i>", 1, [file], None)
    assert "&lt;script&gt;alert" in page
    assert not any(markup in page for markup in ("<script>alert", "f<b>", "<i>"))


def test_each_selection_pattern_gets_a_line(tmp_path):
    table = (
        'OPC_Coverage, COVERAGE_IDX_VAL(0),\nINCLUDE_PATH_TABLE[] = {\n"a.td:7",\n};\n'
        'PATTERN_MATCH_TABLE[] = {\n"(add:{ *:[i32] } $a) -> (ADD $a)",\n};\n'
        "COLONCOLON CheckPatternPredicate(unsigned PredNo) {\n  switch (PredNo) {\n}"
    )
    (tmp_path / "a.inc").write_text(counted := with_counted_patterns(table))
    assert list(patterns_in(tmp_path / "a.inc").values()) == [("a.td", 7, "(add:i32 $a) -> (ADD $a)")]
    assert "TARGET_VAL(4096)" in counted


def test_coverage_tells_what_ran_from_what_did_not(counting_directx, warpsmith, tmp_path):
    (report,) = warpsmith("coverage", "--compiler", counting_directx, "--count=20", "--seed=1", "--json").lines
    assert report["kernels"] == 20
    assert 0.2 < report["reached"]["lines"]["reached"] / report["reached"]["lines"]["total"] < 0.8
    files = {one.path.name: one for one in read_lcov((tmp_path / report["lcov"]).read_text())}
    calls = {one.name: one.count for one in files["DXILIntrinsicExpansion.cpp"].functions}
    assert calls["expandCrossIntrinsic"] == 0 < calls["expansionIntrinsics"]
    assert "expandCrossIntrinsic" in (tmp_path / report["page"]).read_text()


def test_a_crash_loses_no_counts(counting_directx, warpsmith):
    crashing = DIRECTX / "select-of-handles.ll"
    (report,) = warpsmith("coverage", crashing, "--compiler", counting_directx, "--json").lines
    (lowering,) = (shares for name, shares in report["files"].items() if name.endswith("DXILOpLowering.cpp"))
    assert lowering["lines"]["reached"] > 50


@pytest.mark.parametrize("compiler", ["llvmlite", "build:dxil-22"])
def test_a_compiler_that_does_not_count_is_refused(directx, warpsmith, compiler):
    ended = warpsmith("coverage", "--compiler", compiler)
    assert (ended.returncode, "--coverage" in ended.stderr) == (2, True)


def test_the_corpus_survives_a_resume_and_is_mutated(counting_directx, warpsmith, tmp_path):
    def campaign(count):
        warpsmith(
            "run", "--target=dxil", "--compiler", counting_directx, "--seed=1", "--jobs=1", "--out=c", "--count", count
        )
        return read_store(tmp_path / "c").corpus

    first, second = campaign(32), campaign(100)
    assert first.seeds
    assert [one.text for one in second.seeds[: len(first.seeds)]] == [one.text for one in first.seeds]
    assert all("define" in one.text and len(one.packed) < len(one.text) for one in second.seeds)
    assert first.reach.compared | second.reach.compared == second.reach.compared > first.reach.compared
    assert sum(one.tries for one in second.seeds) > sum(one.tries for one in first.seeds)
    (report,) = warpsmith("coverage", "c", "--json").lines
    assert 0 < report["compared"]["branches"]["reached"] <= report["reached"]["branches"]["reached"]


def test_only_news_is_kept():
    corpus = Corpus()
    offers = [(False, 0b011), (False, 0b001), (True, 0b001), (True, 0b001), (False, 0b100)]
    assert [corpus.admit(Seed(b"", None, is_compared), edges) for is_compared, edges in offers] == [1, 0, 1, 0, 1]
    assert corpus.reach == (0b111, 0b001)


def test_nearness_grows_toward_the_changed_lines():
    aim = Aim(lines=0b0001, functions=0b1111)
    nearness = [aim.nearness(*one) for one in ((0b10000, False), (0b0110, False), (0b0001, False), (0, True))]
    assert nearness == [0, 0.5, ON_TARGET, DIFFERS]


def test_new_near_and_small_seeds_come_first():
    far = [Seed(b"", None, True, tries=3), Seed(b"", None, True), Seed(b"", None, True, 0.5)]
    at_aim = [Seed(b"", None, True, DIFFERS, size, shows_much=much) for size in (100, 20) for much in (False, True)]
    for weights in ([one.weight for one in seeds] for seeds in (far, at_aim)):
        assert weights == sorted(set(weights))


def test_a_founder_with_many_descendants_leaves_room_for_another():
    seeds = [Seed(b"", None, True, DIFFERS, founder=founder) for founder in (1, *[2] * 50)]
    founders = Counter(
        one.founder for one in Corpus(seeds=[*seeds, Seed(b"", None, True)]).parents(random.Random(1), 600)
    )
    assert 50 < founders[0] < 150 < founders[1] < 1.3 * founders[2] < 1.7 * founders[1]


@pytest.fixture(scope="module")
def seeds(tools, profile):
    cases = (generate(seeded_recipe(1, index), profile).case for index in itertools.count())
    return list(itertools.islice((one for one in cases if judge(tools, one).verdict == "ok"), 40))


def test_most_mutants_are_new_and_can_be_compared(tools, profile, seeds):
    breeder, source, verdicts = Breeder(tools, profile, False), random.Random(1), Counter()
    for case, nearness in itertools.product(seeds, (0, ON_TARGET)):
        mutant = breeder.mutant(Seed(packed(case.text()), None, True, nearness), source)
        try:
            verdicts[judge(tools, mutant).verdict if mutant.text() != case.text() else "same"] += 1
        except InvalidIR:
            verdicts["invalid"] += 1
    assert verdicts["ok"] > 40, verdicts


def test_an_excerpt_meets_the_value_that_its_kernel_never_has():
    kernel = saved_subject(
        "; WARPSMITH: --arg zeros:4 --arg zeros:4\ndefine ptx_kernel void @k(ptr %out, i32 %x) {\n"
        "%odd = or i32 %x, 1\n%q = udiv i32 -1, %odd\nstore i32 %q, ptr %out\nret void\n}"
    ).case
    excerpts = [excerpt(kernel, 22, random.Random(seed)) for seed in range(20)]
    outputs = [interpret(one).buffers[-1].hex() for one in excerpts if "udiv i32" in one.ir()]
    assert len(outputs) > 5
    assert all({"01000000", "ffffffff"} <= set(textwrap.wrap(one, 8)) for one in outputs)
