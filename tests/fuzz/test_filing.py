"""The reports that are ready to file are of bugs that deserve it, and their kernels show them."""

import subprocess

import pytest

from fuzz.census.causes import causes_of
from fuzz.census.filing import sources
from fuzz.census.ranking import Tier, ranked
from fuzz.census.records import REPORTS, Census, Reports
from fuzz.triage.known import CENSUS, read_lists, shipped_lists

SOURCES = sources()
BUGS = {bug.name: bug for bug in read_lists(shipped_lists())}


def test_each_is_ordinary_wrong_code_that_remains_and_has_no_report():
    first = ranked(causes_of(list(BUGS.values()), Census.read(CENSUS), Reports.read(REPORTS)))[Tier.FIRST]
    assert len(SOURCES) == 10
    assert SOURCES.keys() <= {cause.main.bug.name for cause in first}
    for source in SOURCES.values():
        assert source.path.read_text().split("\n", 1)[1] in source.path.with_name("issue.md").read_text()


@pytest.mark.parametrize("name", [name for name in SOURCES if not BUGS[name].found_on])
def test_its_kernel_goes_wrong(name, llc, warpsmith, tmp_path):
    source, compiler = SOURCES[name], llc(22)
    unoptimized = ["-emit-llvm", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names", "-o", tmp_path / "k.ll"]
    subprocess.run(["clang-22", *source.clang_flags, *unoptimized, source.path], check=True)
    flags = [f"--compiler={compiler}", "--executor=emulator", "--passes=default<O3>", "-O3", "--json"]
    (facts,) = warpsmith("check", "k.ll", *flags, *source.flags).lines
    assert facts["verdict"] == "wrong-code"
