"""A run's result as JUnit XML: a test for the run itself, and one for each finding."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from fuzz.campaign.summary import summary_lines
from fuzz.triage.attribution import Certainty
from warpsmith.errors import UserError
from warpsmith.files import is_stream, write_whole

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _suite(report: dict[str, Any], error: str, is_strict: bool) -> Element:
    suite = Element("testsuite", name="warpsmith", time=str(report.get("seconds", 0)))

    def add(name: str, outcome: str, message: str, text: str) -> None:
        test = SubElement(suite, "testcase", classname="warpsmith", name=_NOT_IN_XML.sub("?", name))
        attributes = {"message": _NOT_IN_XML.sub("?", message)} if message else {}
        SubElement(test, outcome, attributes).text = _NOT_IN_XML.sub("?", text)

    add(
        "run",
        "error" if error else "system-out",
        error,
        "\n".join(summary_lines(report, is_whole=True)) if report else error,
    )
    for finding in report.get("findings", ()):
        message, repro = f"{finding['verdict']}: {finding['signature']}", Path(finding["repro"])
        text = f"{repro}\n\n{repro.read_text('utf-8', 'replace') if repro.is_file() else ''}"
        is_probable = finding["certainty"] == Certainty.PROBABLE
        is_failure = is_strict if is_probable else not finding["known"]
        name = f"probably {finding['name']}" if is_probable else finding["name"]
        add(name, "failure" if is_failure else "skipped", message, text)
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()}
    return suite


@contextmanager
def junit_report(path: Path | None, is_strict: bool = False) -> Iterator[dict[str, Any]]:
    """Gives a dictionary for the run's report. A run that is refused is written as an error."""
    report: dict[str, Any] = {}

    def write(error: str) -> None:
        if path:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_whole(
                    path,
                    f"<?xml version='1.0' encoding='utf-8'?>\n{tostring(_suite(report, error, is_strict), 'unicode')}",
                )
            except OSError as problem:
                raise UserError(f"--junit {path}: {problem.strerror}") from None

    if path and not is_stream(path):  # A pipe's reader takes only one report.
        write("the run did not end")
    try:
        yield report
    except UserError as error:
        write(str(error))
        raise
    write("")
