"""A run's folder of findings. A file there is whole, whenever the process is killed or the disk fills up."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fuzz.queries.query import Query
from fuzz.triage.bugs import Bug, kin_of
from fuzz.triage.grouping import Fingerprint
from fuzz.triage.symptoms import Symptoms
from oracles.verdict import Verdict
from warpsmith.errors import UserError
from warpsmith.files import read_text

PATTERNS = "patterns.json"
FACTS = "finding.json"
FORMAT = 2
MALFORMED = (ValueError, KeyError, TypeError, AttributeError, re.error)  # From decoding what is not as it was saved.
_FACTS_SHOWN = ("evidence", "command", "pass", "witnesses", "pass_evidence", "blame", "hardware")
_MOST_ENTRIES = 24  # Of one finding.
_MOST_ASIDE = 20  # Cases of each kind that are kept although they are no findings.
_LARGE_REPRO = 12


@dataclass(frozen=True)
class Discovery:
    """A minimized failure that is not listed, in a form that can come from another machine."""

    verdict: Verdict
    summary: str
    symptoms: Symptoms
    query: Query
    fingerprint: Fingerprint
    files: dict[str, str]  # A whole export, or for a variant only repro.ll.
    culprit: str = ""  # The pass.
    recorded_on: tuple[str, ...] = ()


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def file_name(name: str) -> str:
    """For a listed bug, whose name can be any text."""
    return name if re.fullmatch(r"\w[\w.-]{0,99}", name) else digest(name)


def deserves_a_better_repro(finding: Bug, fingerprint: Fingerprint) -> bool:
    return finding.fingerprint is not None and finding.fingerprint.size > max(fingerprint.size, _LARGE_REPRO)


def remove_staging(out: Path) -> None:
    """What a process that was killed in `write_files` has left."""
    for folder in out.glob(".staging-*"):
        if re.fullmatch(r"\.staging-\d+", folder.name) and folder.is_dir() and not folder.is_symlink():
            shutil.rmtree(folder)


def write_files(out: Path, folder: str, files: dict[str, str]) -> None:
    """Writes them all aside first. A new folder then appears in one step."""
    staging, target = out / f".staging-{os.getpid()}", out / folder
    staging.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        with (staging / name).open("w", encoding="utf-8", errors="replace") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if text.startswith("#!"):
            (staging / name).chmod(0o755)
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        staging.rename(target)
        return
    for name in files:
        (staging / name).replace(target / name)
    staging.rmdir()


def set_aside(out: Path, kind: str, text: str, suffix: str = ".ll") -> None:
    """Keeps a case for a person to look at, unless there are enough of its kind."""
    if len(list((out / kind).glob("*"))) < _MOST_ASIDE:
        write_files(out, kind, {digest(text) + suffix: text})


def _unused_name(stem: str, fingerprint: Fingerprint, bugs: list[Bug]) -> str:
    """The same on every machine, unless only the releases that have them tell two findings apart."""
    cause = {"symptom": fingerprint.symptom.stored(), "blamed": fingerprint.blamed, "traits": fingerprint.traits}
    name = f"{stem}-{digest(repr(cause | {'size': 0}))}"
    return name if all(bug.name != name for bug in bugs) else f"{stem}-{digest(repr(fingerprint.as_json()))}"


def file_discovery(out: Path, discovery: Discovery, bugs: list[Bug]) -> tuple[str, list[Bug]]:
    """Saves it as a new finding or as a variant of one. Gives the finding's name, and its new or changed entries."""
    fingerprint, kin = discovery.fingerprint, kin_of(discovery.fingerprint, bugs)
    words = "-".join(re.findall(r"[a-z0-9]+", re.sub(r" \[.*\]", "", discovery.summary).lower()))[:56].strip("-")
    name = kin[0].name if kin else _unused_name(f"{discovery.verdict}-{words}", fingerprint, bugs)
    repro, files = out / name / "repro.ll", discovery.files
    trigger = discovery.symptoms, (discovery.query,)
    entry = Bug(name, discovery.verdict, *trigger, repro, discovery.summary, known=False, fingerprint=fingerprint)
    passes = (discovery.culprit,) if discovery.culprit else ()
    entry = replace(entry, avoided=entry.shapes, passes=passes, recorded_on=discovery.recorded_on)

    def as_variant(bug: Bug) -> Bug:
        serial = len(kin) + 1
        return replace(bug, name=f"{name}-{serial}", repro=repro.with_name(f"variant-{serial}.ll"), variant_of=name)

    if not kin or (len(files) > 1 and not repro.is_file()):
        changed = [entry]
    elif len(files) > 1 and deserves_a_better_repro(kin[0], fingerprint):
        changed = [entry, as_variant(kin[0])]
        files = files | {changed[1].repro.name: read_text(repro)}
    elif len(kin) < _MOST_ENTRIES and all((bug.symptoms, bug.shapes) != trigger for bug in kin):
        changed = [as_variant(entry)]
        files = {changed[0].repro.name: files["repro.ll"]}
    else:
        return name, []
    entries = [bug.as_json(repro.parent) for bug in {bug.name: bug for bug in (*kin, *changed)}.values()]
    write_files(out, name, files | {PATTERNS: json.dumps({"format": FORMAT, "entries": entries}, indent=1) + "\n"})
    return name, changed


def read_entries(folder: Path) -> list[Bug]:
    """The finding in a folder, with its variants."""
    try:
        data = json.loads(read_text(folder / PATTERNS))
        if data["format"] not in (1, FORMAT):
            raise UserError(f"it has format {data['format']}, and this release reads formats 1 to {FORMAT}")
        if not data["entries"]:
            raise UserError("it has no entries")
        return [Bug.from_json(entry, folder) for entry in data["entries"]]
    except UserError as error:
        raise UserError(f"{folder / PATTERNS}: {error}") from None
    except MALFORMED as error:
        raise UserError(f"{folder / PATTERNS}: it is damaged ({error!r})") from None


def read_facts(folder: Path) -> dict[str, Any]:
    """What `export` has recorded about the finding in a folder."""
    try:
        facts = json.loads(read_text(folder / FACTS))
        if missing := {*_FACTS_SHOWN} - facts.keys() or {"why", "levels"} - facts["witnesses"].keys():
            raise UserError(f"it lacks the key `{min(missing)}`")
        return dict(facts)
    except UserError as error:
        raise UserError(f"{folder / FACTS}: {error}") from None
    except MALFORMED as error:
        raise UserError(f"{folder / FACTS}: it is damaged ({error!r})") from None
