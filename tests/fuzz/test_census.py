import re
import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pytest

from fuzz.census.__main__ import CENSUS, PAGE, REPORTS
from fuzz.census.measure import measure
from fuzz.census.page import render
from fuzz.census.records import Build, Census, HardwareRun, Lookup, Outcome, Reports, State, repro_digest
from fuzz.triage.bugs import Bug
from fuzz.triage.known import read_list, read_lists, shipped_lists
from oracles.verdict import Verdict
from warpsmith.errors import UserError

KERNEL = "define ptx_kernel void @k() {\n  ret void\n}\n"
LINK = re.compile(r"(?<!\\)\[([^]]*)\]\(([^)]*)\)")
BUILDS = {
    "llc-19": Build("19.1.7", 19, False, "a"),
    "llc-20": Build("20.1.8", 20, False, "b"),
    "llc-21": Build("21.1.8", 21, False, "c"),
    "llvmlite": Build("22.1.0", 22, True, "d"),
    "triton": Build("24.0.0git", 24, True, "e"),
    "nvvm": Build("13.5", 20, False, "f"),
}


class MadeUp:
    def __init__(self, folder):
        self.folder, self.bugs, self.census, self.reports = folder, [], Census(dict(BUILDS)), Reports()

    def add(self, name, verdict="crash", summary="It fails.", message=".", variant_of="", found_on="", **states):
        (repro := self.folder / f"{name}.ll").write_text(KERNEL)
        bug = Bug(name, Verdict(verdict), message, ("ret",), repro, summary, variant_of=variant_of, found_on=found_on)
        entry = self.census.entries[name] = self.census.entry_for(bug)
        entry.outcomes = {by.replace("_", "-"): Outcome(State(state), f"{verdict}: x") for by, state in states.items()}
        self.bugs.append(bug)
        return bug

    def page(self):
        return render(self.bugs, self.census, self.reports, self.folder)

    def row(self, name):
        return rows_of(self.page())[name]


def rows_of(page):
    """The cells of the index, by bug and column."""
    head, _, *lines = page.partition("\n## Index\n")[2].strip().splitlines()
    columns, *rows = ([cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in (head, *lines))
    return {re.match(r"\[(.*?)\]", cells[0])[1]: dict(zip(columns, cells, strict=True)) for cells in rows}


@pytest.fixture
def made_up(tmp_path):
    return MadeUp(tmp_path)


def test_each_bug_of_llvm_counts_once(made_up):
    made_up.add("stays", "wrong-code", llvmlite="shows", triton="shows")
    made_up.add("twin", "wrong-code", llvmlite="shows", triton="shows")
    made_up.add("fixed", llvmlite="shows", triton="passes")
    made_up.add("half-fixed", llvmlite="shows", triton="passes")
    made_up.add("other-half", variant_of="half-fixed", llvmlite="shows", triton="shows")
    made_up.add("reworded", llvmlite="shows", triton="other")
    made_up.add("late", found_on="triton", llvmlite="passes", triton="shows")
    made_up.add("old", llc_21="shows", llvmlite="passes", triton="passes")
    made_up.add("assembler", "wrong-code", message="wrong bytes on the GPU only")
    made_up.add("vendor", found_on="nvvm", llvmlite="passes", nvvm="shows")
    made_up.reports.upstream.update(twin=Lookup(same=(7,), same_cause_as="stays"), fixed=Lookup(related=(8,)))
    page = made_up.page()
    assert "5 distinct bugs show on LLVM 22 or later, and 1 of them are wrong code." in page
    assert "| All of LLVM | 5 | 1 | 4 | 3 / 1 / 1 | 1 |" in page
    assert "| ptxas | 1 | 1 | 0 |" in page
    assert "| NVVM only | 1 | 0 | 1 |" in page
    assert "not been seen on LLVM 22 or later: old." in page
    assert made_up.row("half-fixed")["Variants"] == "[other-half](other-half.ll)"
    assert "other-half" not in rows_of(page)
    assert made_up.row("twin")["Summary"] == "It fails. It is counted as [stays](stays.ll), which has the same cause."
    fates = [made_up.row(name)["LLVM 24"] for name in ("half-fixed", "fixed", "reworded", "vendor")]
    assert fates == ["remains", "gone", "cannot tell", ""]


def test_releases_tell_a_pass_from_a_missing_assertion(made_up):
    made_up.add("one", llc_19="unchecked", llc_20="unchecked", llc_21="unchecked", llvmlite="shows", triton="passes")
    assert made_up.row("one")["Releases"] == (
        "shows on llvmlite; passes on triton; passes, but has no assertion to fail, on llc-19 to llc-21; not measured on nvvm"
    )


def test_only_a_search_finds_no_report(made_up):
    for name in ("unsought", "sought", "near", "found"):
        made_up.add(name, llvmlite="shows")
    made_up.reports.upstream.update(sought=Lookup(), near=Lookup(related=(8,)), found=Lookup(same=(7,)))
    assert {name: row["Upstream report"] for name, row in rows_of(made_up.page()).items()} == {
        "unsought": "not searched",
        "sought": "none found",
        "near": "none found; related: [llvm#8](https://github.com/llvm/llvm-project/issues/8)",
        "found": "[llvm#7](https://github.com/llvm/llvm-project/issues/7)",
    }


def test_a_changed_repro_loses_its_measurements_and_its_hardware_run(made_up):
    bug = made_up.add("one", llvmlite="shows")
    made_up.reports.hardware["one"] = HardwareRun(repro_digest(bug), "H200", fails=True)
    bug.repro.write_text("; A comment changes nothing.\n" + KERNEL)
    assert made_up.row("one")["Witnesses and hardware"] == "fails on the H200"
    assert "shows on llvmlite" in made_up.row("one")["Releases"]
    bug.repro.write_text("; WARPSMITH: -O0\n" + KERNEL)
    assert made_up.row("one")["Witnesses and hardware"] == ""
    assert "shows on" not in made_up.row("one")["Releases"]


def test_text_from_a_list_stays_text(made_up):
    made_up.add("one", summary="# <img src=x> *a* [b](c)\n| `<2 x i8>` _d_ sm_80 `", llvmlite="shows")
    assert made_up.row("one")["Summary"] == r"\# \<img src=x\> \*a\* \[b\](c) \| `<2 x i8>` \_d\_ sm_80 \`"
    made_up.census.entries["one"].culprit = "a|b"
    assert made_up.row("one")["Pass"] == r"`a\|b`"


def test_a_damaged_census_is_refused(tmp_path):
    (path := tmp_path / "census.json").write_text('{"format": 1}')
    with pytest.raises(UserError, match="not a census"):
        Census.read(path)


def test_measuring_judges_only_what_has_changed(tmp_path):
    listed = {bug.name: bug for bug in read_list()}
    names = ("float-to-i1", "byval-unconvertible-use", "ptxas-alloca-alignment")
    bugs = [replace(listed[name], repro=Path(shutil.copy(listed[name].repro, tmp_path))) for name in names]
    census = Census()
    assert list(measure(census, bugs, ["llvmlite"])) == bugs[:2]
    census.write(tmp_path / "census.json")
    assert Census.read(tmp_path / "census.json") == census
    wrong, crash, on_gpu = census.entries.values()
    assert census.builds["llvmlite"].has_assertions
    assert wrong.outcomes == {"llvmlite": Outcome(State.SHOWS, "wrong-code: wrong bytes")}
    assert (wrong.witnesses["blame"], wrong.witnesses["emulator"]) == ("llvm", "wrong-code")
    assert crash.culprit == "nvptx-lower-args"
    assert not on_gpu.outcomes

    bugs[0].repro.write_text(KERNEL)
    bugs[1] = replace(bugs[1], message="another message")
    bugs.append(replace(bugs[0], name="added"))
    assert [bug.name for bug in measure(census, bugs[:2], ["llvmlite"])] == [bug.name for bug in bugs[:2]]
    assert [entry.outcomes["llvmlite"].state for entry in census.entries.values()] == [State.PASSES, State.OTHER]
    assert list(measure(census, bugs, ["llvmlite"])) == bugs[3:]


def test_a_build_without_assertions_cannot_show_that_one_is_fixed(llc):
    (bug,) = (bug for bug in read_list() if bug.name == "byte-vector-division-by-constant")
    list(measure(census := Census(), [bug], [llc(22)]))
    expected = State.SHOWS if census.builds["llc-22"].has_assertions else State.UNCHECKED
    assert census.entries[bug.name].outcomes["llc-22"].state is expected


def test_the_page_is_what_the_lists_and_their_records_give():
    bugs, reports = read_lists(shipped_lists()), Reports.read(REPORTS)
    page = render(bugs, Census.read(CENSUS), reports, PAGE.parent)
    is_current = page == PAGE.read_text()  # Comparing in the assertion would print a diff of the whole page.
    assert is_current, "run `python -m fuzz.census --compiler llvmlite`, or without the flag to ask every compiler"


def test_every_entry_links_to_its_repro():
    linked = {
        name: (PAGE.parent / unquote(path)).resolve()
        for row in rows_of(PAGE.read_text()).values()
        for name, path in LINK.findall(row["Bug"] + row["Variants"])
    }
    assert linked == {bug.name: bug.repro.resolve() for bug in read_lists(shipped_lists())}


def test_every_link_resolves():
    links = LINK.findall(PAGE.read_text())
    assert len(links) > len(read_lists(shipped_lists()))
    for text, address in links:
        if address.startswith("https:"):
            assert address == f"https://github.com/llvm/llvm-project/issues/{int(text.removeprefix('llvm#'))}"
            continue
        path, _, anchor = address.partition("#")
        headings = re.findall(r"(?m)^#+ (.*)", (PAGE.parent / unquote(path)).read_text())
        assert anchor in ["", *(re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings)], address
