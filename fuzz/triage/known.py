"""Reads known-bug lists, and adds to them. docs/known-bugs.md describes the format."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from fuzz.queries.patterns import Pattern
from fuzz.queries.query import Query
from fuzz.triage.bugs import Bug
from fuzz.triage.symptoms import SYMPTOM_NAMES, Symptoms
from oracles.verdict import Verdict
from warpsmith.errors import UserError
from warpsmith.files import read_text, write_whole

SHIPPED = Path(__file__).parents[1] / "known_bugs" / "list.toml"
CENSUS = SHIPPED.with_name("census.json")
FORMAT = 2
_REQUIRED = ("name", "summary", "verdict")
_OPTIONAL = ("repro", "variant_of", "found_on", "note")
_WITH_QUERIES = ("match", "avoid", "symptoms", "says", "pass", "recorded_on", "every_target")
_WITH_PATTERNS = ("message", "pattern", "minimized", "avoid")
_FORMAT_LINE = re.compile(r"^(\s*[\"']?format[\"']?\s*=\s*)\S+?(?=\s|#|$)", re.MULTILINE)


def shipped_lists() -> list[Path]:
    return [SHIPPED, *sorted(SHIPPED.parent.glob("*/list.toml"))]


def read_list(path: Path = SHIPPED) -> list[Bug]:
    try:
        data = tomllib.loads(read_text(path))
        if data.get("format") not in (1, FORMAT):
            found = f"has format {data['format']!r}" if "format" in data else "has no `format` line"
            raise UserError(f"it {found}, and this release reads `format = {FORMAT}` and format 1")
        entries, terms = data.get("bug", []), data.get("terms", {})
        if unknown := set(data) - {"format", "terms", "bug"}:
            raise UserError(f"`{min(unknown)}` is not a key of a list; each entry starts with [[bug]]")
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise UserError("each entry must start with [[bug]]")
        if not isinstance(terms, dict):
            raise UserError("`terms` must be a table")
        bugs = []
        for number, entry in enumerate(entries, 1):
            try:
                bugs.append(_entry(entry, data["format"], terms, path.absolute().parent))
            except UserError as error:
                raise UserError(f"bug {entry.get('name', number)}: {error}") from None
    except (UserError, tomllib.TOMLDecodeError) as error:
        raise UserError(f"{path}: {error}") from None
    if path not in shipped_lists():
        return bugs
    return [replace(bug, recorded_on=_measured_builds()) for bug in bugs]


@cache
def _measured_builds() -> tuple[str, ...]:
    """The shipped lists are recorded on each compiler of the census."""
    builds = json.loads(read_text(CENSUS))["builds"]
    return (*builds, *(build["identity"] for build in builds.values()))


def _entry(entry: dict[str, Any], format_: int, terms: dict[str, str], folder: Path) -> Bug:
    has_patterns = format_ == 1 or "pattern" in entry
    needed = (*_REQUIRED, "message", "pattern") if has_patterns else (*_REQUIRED, "match")
    if format_ == 1 and "match" in entry:
        raise UserError(f"`match` needs `format = {FORMAT}`")
    if missing := [key for key in needed if key not in entry]:
        raise UserError(f"`{missing[0]}` is missing")
    if unknown := set(entry) - {*_REQUIRED, *_OPTIONAL, *(_WITH_PATTERNS if has_patterns else _WITH_QUERIES)}:
        raise UserError(f"`{min(unknown)}` is not a key of an entry with `{needed[-1]}`")
    if wrong := [key for key in (*_REQUIRED, *_OPTIONAL, "message") if not isinstance(entry.get(key, ""), str)]:
        raise UserError(f"`{wrong[0]}` must be a string")
    if entry["verdict"] not in (findings := [verdict.value for verdict in Verdict if verdict.is_finding]):
        raise UserError(f"`verdict` must be one of {', '.join(findings)}")
    return Bug(
        name=entry["name"],
        verdict=Verdict(entry["verdict"]),
        repro=folder / entry.get("repro", f"{entry['name']}.ll"),
        summary=entry["summary"],
        variant_of=entry.get("variant_of", ""),
        found_on=entry.get("found_on", ""),
        **(_with_patterns(entry, terms) if has_patterns else _with_queries(entry)),
    )


def _texts(entry: dict[str, Any], key: str) -> tuple[str, ...]:
    value = entry.get(key, [])
    texts = value if isinstance(value, list) else [value]
    if not all(isinstance(text, str) and text for text in texts):
        raise UserError(f"`{key}` must be a string that is not empty, or a list of them")
    return tuple(texts)


def _with_queries(entry: dict[str, Any]) -> dict[str, Any]:
    symptoms = Symptoms(_texts(entry, "symptoms"), _texts(entry, "says"))
    if unknown := [name for name in symptoms.names if name not in SYMPTOM_NAMES]:
        raise UserError(f"`symptoms` takes {', '.join(map(repr, SYMPTOM_NAMES))}, not {unknown[0]!r}")
    if symptoms == Symptoms():
        raise UserError("`symptoms` or `says` is missing")
    if not (shapes := tuple(map(Query, _texts(entry, "match")))):
        raise UserError("`match` has no query")
    if not isinstance(every_target := entry.get("every_target", False), bool):
        raise UserError("`every_target` must be true or false")
    avoid = entry.get("avoid", True)
    avoided = (shapes if avoid else ()) if isinstance(avoid, bool) else tuple(map(Query, _texts(entry, "avoid")))
    return {
        "symptoms": symptoms,
        "shapes": tuple(dict.fromkeys(avoided + shapes)),
        "avoided": avoided,
        "passes": _texts(entry, "pass"),
        "recorded_on": _texts(entry, "recorded_on"),
        "every_target": every_target,
    }


def _with_patterns(entry: dict[str, Any], terms: dict[str, str]) -> dict[str, Any]:
    if not isinstance(entry.get("avoid", True), bool):
        raise UserError("`avoid` must be true or false")
    shapes = []
    try:
        re.compile(entry["message"])
        for key in filter(entry.__contains__, ("pattern", "minimized")):
            parts = entry[key]
            if not isinstance(parts, list) or not parts or not all(isinstance(part, str) and part for part in parts):
                raise UserError(f"`{key}` must be a list of one or more regular expressions")
            spelled = (re.sub(r"\{([a-z_]+)\}", lambda match: f"(?:{terms[match[1]]})", part) for part in parts)
            shapes.append(Pattern(tuple(spelled)))
    except KeyError as error:
        raise UserError(f"[terms] does not define {error}") from None
    except re.error as error:
        raise UserError(f"{error.pattern!r} is not a regular expression: {error}") from None
    avoided = shapes[:1] if entry.get("avoid", True) else []
    symptoms = Symptoms(message=entry["message"] or "^")  # An empty one takes any failure.
    return {"symptoms": symptoms, "shapes": tuple(shapes), "avoided": tuple(avoided)}


def read_lists(paths: Iterable[Path]) -> list[Bug]:
    """Of two entries with one name, the later counts."""
    return list({bug.name: bug for path in paths for bug in read_list(path)}.values())


def _repro_of(bug: Bug) -> str:
    try:
        return read_text(bug.repro)
    except UserError as error:
        raise UserError(f"{bug.repro}: {error}") from None


def _keys_of(bug: Bug) -> dict[str, Any]:
    """Those that say which failures are the bug."""
    if bug.is_of_format_1:
        (pattern, *_) = (shape.parts for shape in bug.shapes if isinstance(shape, Pattern))
        return {"message": bug.symptoms.message, "pattern": pattern}
    queries = tuple(shape.text for shape in bug.shapes if isinstance(shape, Query))
    keys = {"symptoms": bug.symptoms.names, "says": bug.symptoms.says, "pass": bug.passes, "match": queries}
    keys["recorded_on"] = bug.recorded_on
    return {key: texts if texts[1:] else texts[0] for key, texts in keys.items() if texts}


def add_to_list(path: Path, entries: Sequence[Bug], name: str, summary: str) -> None:
    """Appends a bug with its variants, and copies their repros beside the list.

    What the list has stays as typed, but for its `format` line.
    """
    import tomli_w  # noqa: PLC0415 (fuzzing works without it)

    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise UserError(f"a bug's name is its repro's file name, so it takes letters, digits, . and -, not '{name}'")
    names = [name, *(f"{name}-{serial}" for serial in range(2, len(entries) + 1))]
    listed = {bug.name for bug in read_list(path)} if path.exists() else set()
    if taken := [one for one in names if one in listed or path.with_name(f"{one}.ll").exists()]:
        raise UserError(f"there is already a bug or a file called {taken[0]} at {path}; choose another --name")
    text = read_text(path).rstrip() + "\n" if path.exists() else f"format = {FORMAT}\n"
    text = _FORMAT_LINE.sub(rf"\g<1>{FORMAT}", text, count=1)
    repros = list(map(_repro_of, entries))
    path.parent.mkdir(parents=True, exist_ok=True)
    for own, bug, repro in zip(names, entries, repros, strict=True):
        entry = {"name": own, "summary": summary, "verdict": bug.verdict.value}
        variant = {"variant_of": name} if own != name else {}
        keys = _keys_of(bug)
        query = {"match": keys.pop("match")} if "match" in keys else {}
        text += "\n[[bug]]\n" + tomli_w.dumps(entry | variant | keys) + tomli_w.dumps(query, multiline_strings=True)
        write_whole(path.with_name(f"{own}.ll"), repro)
    write_whole(path, text)
