"""The closing summary of a run, as lines of text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

_MOST_LISTED = 6


def _some(names: Sequence[str]) -> str:
    listed = ", ".join(names[:_MOST_LISTED])
    return f"{listed} and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else listed


def counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items()) or "none"


def spell_duration(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    if hours:
        return f"{hours}h{minute:02}m"
    if minute:
        return f"{minute}m{second:02}s" if second else f"{minute}m"
    return f"{second}s"


def _coverage_lines(coverage: dict[str, Any]) -> list[str]:
    features, lacking = coverage["features"], coverage["forms_not_emulated"]
    unobserved = [name for name, counts in features.items() if not counts["observed"]]
    generated = sum(bool(counts["generated"]) for counts in features.values())
    lines = [f"output bits left uncompared: {coverage['uncompared_bits'] / max(coverage['output_bits'], 1):.1%}"]
    if generated:
        made = f"features: {generated} of {len(features)} generated, {len(features) - len(unobserved)} observed"
        lines.append(f"{made} (not {_some(unobserved)})" if unobserved else made)
    if emitted := coverage["forms_emitted"]:
        forms = f"PTX forms: {len(emitted)} emitted, {len(coverage['forms_executed'])} executed"
        forms += f", {len(lacking)} that the emulator lacks"
        lines.append(f"{forms} ({_some(lacking)})" if lacking else forms)
    return lines


def _known_lines(report: dict[str, Any]) -> list[str]:
    listed = report["known_bugs"]
    met = [f"{finding['name']} ({finding['hits']})" for finding in report["findings"] if finding["known"]]
    unconfirmed = [f"{name} ({reason[:60]})" for name, reason in listed["unconfirmed"].items()]
    rows = {
        "known bugs met": ", ".join(met),
        "known bugs that are fixed in this compiler": ", ".join(listed["fixed"]),
        "known bugs that could not be confirmed, and suppress nothing": _some(unconfirmed),
    }
    return [f"{title}: {names}" for title, names in rows.items() if names]


def summary_lines(report: dict[str, Any]) -> list[str]:
    """`report` is the object that `run --json` prints."""
    executors = ", ".join(f"{count} on {name}" for name, count in report["executed_by"].items())
    lines = [
        "target: {target}; compiler: {compiler}; ptxas {ptxas}; executor: {executor}; seed {seed}".format_map(report),
        f"{report['cases']} cases, {report['executed']} executed and compared"
        + (f" ({executors})" if executors else ""),
        "oracles that ran: " + (", ".join(f"{name} ({n})" for name, n in report["oracles"].items()) or "none"),
        f"verdicts: {counted(report['verdicts'])}",
        *(f"  {count} {reason}" for reason, count in list(report["reasons"].items())[:_MOST_LISTED]),
        *_coverage_lines(report["coverage"]),
    ]
    if corpus := report.get("corpus"):
        lines.append(f"corpus: {corpus['files']} files mutated, {len(corpus['skipped'])} skipped")
        lines += [f"  {name}: {reason}" for name, reason in list(corpus["skipped"].items())[:_MOST_LISTED]]
    for name in report.get("fallbacks", ()):
        if name in report["executed_by"]:
            lines.append(f"Cases that the executor cannot run, such as those for a newer GPU, ran on {name}.")
    lines += [f"damage: {message}" for message in report.get("damage", ())]
    lines += [f"incident ({count}): {reason}" for reason, count in report["incidents"].items()]
    lines += _known_lines(report)
    sections = {"new findings": [finding for finding in report["findings"] if not finding["known"]]}
    if "baseline" in report:
        lines.append(
            "{compiled_differently} of {cases} kernels compiled differently from {baseline}".format_map(report)
        )
        sections["fixed"] = report["fixed"]
    for title, findings in sections.items():
        lines.append(f"{title}: {len(findings)}")
        for finding in findings:
            lines += [f"  {finding['verdict']} ({finding['hits']}): {finding['signature']}", f"    {finding['repro']}"]
    if waiting := report.get("unminimized"):
        lines.append(f"failures that are saved, and will be minimized when the campaign resumes: {len(waiting)}")
    if "out" in report:
        lines.append(f"campaign: {report['out']} ({spell_duration(report['seconds'])})")
    return lines
