import re
import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pytest

from fuzz.census.__main__ import CENSUS, PAGE, REPORTS
from fuzz.census.causes import causes_of
from fuzz.census.measure import measure
from fuzz.census.page import render
from fuzz.census.ranking import Tier
from fuzz.census.records import Build, Census, HardwareRun, Lookup, Origin, Outcome, Reports, State, repro_digest
from fuzz.census.tally import Tally
from fuzz.triage.bugs import Bug
from fuzz.triage.known import read_list, read_lists, shipped_lists
from fuzz.triage.symptoms import Symptoms
from oracles.symptom import Kind, Stage, Symptom
from oracles.verdict import Verdict
from warpsmith.errors import UserError

KERNEL = "define ptx_kernel void @k(ptr %out) {\n  store i32 1, ptr %out\n  ret void\n}\n"
LINK = re.compile(r"(?<!\\)\[([^]]*)\]\(([^)]*)\)")
BUILDS = {
    "llc-19": Build("19.1.7", 19, False, "a"),
    "llc-20": Build("20.1.8", 20, False, "b"),
    "llc-21": Build("21.1.8", 21, False, "c"),
    "llvmlite": Build("22.1.0", 22, True, "d"),
    "triton": Build("24.0.0git", 24, True, "e"),
    "nvvm": Build("13.5", 20, False, "f"),
}


SYMPTOMS = {
    "wrong-code": Symptom(Kind.WRONG_BYTES, Stage.RUN, "emulator", "wrong bytes"),
    "wrong-ir": Symptom(Kind.WRONG_BYTES, Stage.LOWERING, Stage.LOWERING, "wrong bytes"),
    "invalid-output": Symptom(Kind.REJECTED, Stage.OUTPUT, "ptxas", "syntax error"),
    "crash": Symptom(Kind.ERROR, Stage.BACKEND, "backend", "assertion"),
    "other": Symptom(Kind.ERROR, Stage.BACKEND, "backend", "another error"),
}
ORDINARY, UNUSUAL = Origin(emitted_by="clang: `x % y`"), Origin(needs="an i79")


class MadeUp:
    def __init__(self, folder):
        self.folder, self.bugs, self.census, self.reports = folder, [], Census(dict(BUILDS)), Reports()

    def add(self, name, verdict="crash", summary="It fails.", message=None, variant_of="", found_on="", **outcomes):
        """An outcome is a state, or the name of a symptom. `shows` stands for the verdict's."""
        (repro := self.folder / f"{name}.ll").write_text(KERNEL)
        message = message or "wrong bytes|syntax error|assertion"
        bug = Bug(
            name,
            Verdict(verdict),
            Symptoms(message=message),
            (),
            repro,
            summary,
            variant_of=variant_of,
            found_on=found_on,
        )
        entry = self.census.entries[name] = self.census.entry_for(bug)
        entry.home = found_on or "llvmlite"
        for compiler, word in outcomes.items():
            symptom = SYMPTOMS.get(verdict if word == "shows" else word)
            outcome = Outcome.of_failure(bug, symptom) if symptom else Outcome(State(word))
            entry.outcomes[compiler.replace("_", "-")] = outcome
        self.bugs.append(bug)
        return bug

    def page(self):
        return render(self.bugs, self.census, self.reports, self.folder)

    def row(self, name):
        return rows_of(self.page())[name]


def tiers_of(page):
    """The cells of the index, by heading, bug and column."""
    tiers = {}
    for part in page.partition("\n## Index\n")[2].partition("\n## ")[0].split("\n### ")[1:]:
        title, _, head, _, *lines = part.strip().splitlines()
        columns, *rows = ([cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in (head, *lines))
        tiers[title] = {re.match(r"\[(.*?)\]", cells[0])[1]: dict(zip(columns, cells, strict=True)) for cells in rows}
    return tiers


def rows_of(page):
    return {name: row for rows in tiers_of(page).values() for name, row in rows.items()}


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
    made_up.reports.origins.update(stays=ORDINARY, fixed=ORDINARY, late=UNUSUAL)
    page = made_up.page()
    assert "5 distinct bugs show on LLVM 22 or later, and 1 of them are wrong code" in page
    assert "| All of LLVM | 5 | 1 | 4 | 2 | 3 / 1 / 0 / 1 | 1 |" in page
    assert "| ptxas | 1 | 1 | 0 |" in page
    assert "| NVVM only | 1 | 0 | 1 |" in page
    assert "not been seen on LLVM 22 or later: old." in page
    assert not {"other-half", "twin"} & set(rows_of(page))
    assert made_up.row("half-fixed")["Other repros"] == "[other-half](other-half.ll)"
    assert made_up.row("stays")["Other repros"] == "[twin](twin.ll)"
    assert made_up.row("stays")["Upstream report"].startswith("[llvm#7]")
    fates = [made_up.row(name)["LLVM 24"] for name in ("half-fixed", "fixed", "reworded", "vendor")]
    assert fates == ["remains", "gone", "cannot tell", ""]


def test_every_entry_is_a_bug_a_variant_or_a_twin(made_up):
    made_up.add("first", llvmlite="shows", triton="passes")
    made_up.add("second", variant_of="first", llvmlite="shows")
    made_up.add("third", variant_of="second", llvmlite="shows")
    made_up.add("twin", llvmlite="shows")
    made_up.add("variant-of-twin", variant_of="twin", triton="shows")
    made_up.reports.upstream["twin"] = Lookup(same_cause_as="first")
    tally = Tally.of(causes_of(made_up.bugs, made_up.census, made_up.reports))
    assert (tally.total.bugs, tally.variants, tally.twins) == (1, 3, 1)
    assert made_up.row("first")["LLVM 24"] == "remains"


@pytest.mark.parametrize(("parent", "message"), [("two", "as each other: one, two"), ("none", "in no list")])
def test_an_entry_must_lead_to_a_bug(parent, message, made_up):
    made_up.add("one", variant_of=parent)
    made_up.add("two", variant_of="one")
    with pytest.raises(UserError, match=message):
        made_up.page()


def test_a_bug_is_gone_only_if_an_earlier_release_shows_it(made_up):
    made_up.census.builds["llc-23"] = Build("23.1.0", 23, False, "g")
    made_up.add("late", found_on="triton", llvmlite="passes", llc_23="passes", triton="shows")
    made_up.add("back", llvmlite="shows", llc_23="passes", triton="shows")
    assert [made_up.row(name)["LLVM 23"] for name in ("late", "back")] == ["not yet there", "gone"]
    assert "| All of LLVM | 2 | 2 | 0 | 0 / 1 / 1 / 0 | 2 / 0 / 0 / 0 | 0 |" in made_up.page()


def test_wrong_code_is_counted_by_what_was_run(made_up):
    made_up.census.builds["llc-22"] = Build("22.1.8", 22, False, "g")
    made_up.add("run", "wrong-code", llvmlite="shows")
    made_up.add("in-ir", "wrong-code", llvmlite="wrong-ir")
    made_up.add("asserts", llc_22="wrong-code", llvmlite="crash")
    made_up.add("was-wrong", llc_21="wrong-code", llc_22="crash", llvmlite="crash")
    page = made_up.page()
    effects = {name: row["Effect"] for name, row in rows_of(page).items()}
    assert effects == {"run": "wrong code", "in-ir": "wrong IR", "asserts": "wrong code", "was-wrong": "crash"}
    assert "and 2 of them are wrong code that was run.\nAnother 1 are wrong in the IR alone." in page
    assert "1 of the wrong-code bugs fail an assertion" in page
    assert made_up.row("asserts")["Releases"].startswith("shows on llc-22; shows as crash on llvmlite;")
    assert made_up.row("asserts")["Witnesses and hardware"] == "without assertions, `emulator` gives wrong bytes"


def test_a_right_result_needs_no_assertion_if_the_bug_gives_wrong_ones_without(made_up):
    made_up.census.builds |= {"llc-22": Build("22.1.8", 22, False, "g"), "llc-23": Build("23.1.0", 23, False, "h")}
    made_up.add("wrong", llc_22="wrong-code", llvmlite="crash", llc_23="unchecked")
    made_up.add("lucky", llc_22="crash", llvmlite="crash", llc_23="unchecked")
    assert [made_up.row(name)["LLVM 23"] for name in ("wrong", "lucky")] == ["gone", "cannot tell"]


def test_the_index_starts_with_what_a_maintainer_would_fix_first(made_up):
    made_up.census.builds["llc-23"] = Build("23.1.0", 23, False, "g")
    present, unreported, reported = {"llvmlite": "shows", "triton": "shows"}, Lookup(), Lookup(same=(7,))
    expected = [
        (Tier.FIRST, "wrong-code", ORDINARY, unreported, present),
        (Tier.ORDINARY, "wrong-code", ORDINARY, None, present),
        (Tier.ORDINARY, "wrong-code", ORDINARY, reported, {"llc_23": "shows", "triton": "untold"}),
        (Tier.ORDINARY, "wrong-code", ORDINARY, unreported, {"llvmlite": "shows"}),
        (Tier.UNUSUAL, "wrong-code", UNUSUAL, unreported, present),
        (Tier.UNUSUAL, "wrong-code", None, reported, present),
        (Tier.WRONG_IR, "wrong-code", ORDINARY, unreported, {"llvmlite": "wrong-ir", "llc_23": "wrong-ir"}),
        (Tier.INVALID_OUTPUT, "invalid-output", ORDINARY, unreported, present),
        (Tier.CRASH, "wrong-code", ORDINARY, unreported, {"llvmlite": "shows", "llc_23": "crash"}),
        (Tier.CRASH, "crash", ORDINARY, reported, present),
        (Tier.CRASH, "crash", UNUSUAL, unreported, present),
        (Tier.GONE, "wrong-code", UNUSUAL, unreported, {"llc_23": "shows", "triton": "passes"}),
        (Tier.GONE, "crash", ORDINARY, unreported, {"llvmlite": "shows", "llc_23": "passes", "triton": "untold"}),
    ]
    names = [f"bug-{99 - place}" for place in range(len(expected))]  # Neither their names nor the list orders them.
    for name, (_, verdict, origin, lookup, outcomes) in sorted(zip(names, expected, strict=True)):
        made_up.add(name, verdict, **outcomes)
        made_up.reports.origins[name], made_up.reports.upstream[name] = origin, lookup
    page = made_up.page()
    found = [(title, name) for title, rows in tiers_of(page).items() for name in rows]
    assert found == [(tier, name) for (tier, *_), name in zip(expected, names, strict=True)]
    assert made_up.row(names[8])["Effect"] == "wrong code, now crash"
    assert page.index("\n## Index\n") == page.index("\n## ")


def test_a_hardware_run_is_credited_to_the_variant_that_had_it(made_up):
    made_up.add("a-never-run", "wrong-code", llvmlite="shows")
    made_up.add("one", "wrong-code", llvmlite="shows")
    variant = made_up.add("two", "wrong-code", variant_of="one", llvmlite="shows")
    made_up.reports.hardware["two"] = HardwareRun(repro_digest(variant), "H200", fails=True)
    assert made_up.row("one")["Witnesses and hardware"] == "[two](two.ll) fails on the H200"
    assert "1 have failed on a GPU" in made_up.page()
    assert list(rows_of(made_up.page())) == ["one", "a-never-run"]


@pytest.mark.parametrize("origin", ["{}", '{ emitted_by = "clang", needs = "an i79" }'])
def test_an_origin_names_a_front_end_or_what_none_emits(origin, tmp_path):
    (path := tmp_path / "reports.toml").write_text(f"[origin]\none = {origin}\n")
    with pytest.raises(UserError, match="either `emitted_by` or `needs`"):
        Reports.read(path)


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
    (path := tmp_path / "census.json").write_text('{"format": 2}')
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
    assert wrong.outcomes == {"llvmlite": Outcome(State.SHOWS, symptom=SYMPTOMS["wrong-code"])}
    assert (wrong.witnesses["blame"], wrong.witnesses["emulator"]) == ("llvm", "wrong-code")
    assert crash.culprit == "nvptx-lower-args"
    assert not on_gpu.outcomes

    bugs[0].repro.write_text(KERNEL)
    bugs[1] = replace(bugs[1], symptoms=Symptoms(says=("another message",)))
    bugs.append(replace(bugs[0], name="added"))
    assert [bug.name for bug in measure(census, bugs[:2], ["llvmlite"])] == [bugs[0].name]  # New symptoms need no run.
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


def test_the_records_are_of_listed_entries():
    reports = Reports.read(REPORTS)
    recorded = {*reports.upstream, *reports.hardware, *reports.origins}
    assert recorded <= {bug.name for bug in read_lists(shipped_lists())}


def test_every_entry_links_to_its_repro():
    linked = {
        name: (PAGE.parent / unquote(path)).resolve()
        for row in rows_of(PAGE.read_text()).values()
        for name, path in LINK.findall(row["Bug"] + row["Other repros"])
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
        headings = re.findall(r"(?m)^#+ (.*)", (PAGE.parent / unquote(path or PAGE.name)).read_text())
        assert anchor in ["", *(re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings)], address
