"""The closing summary of a run: what is new, then what was checked, then the rest as counts."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from fuzz.triage.attribution import Certainty

Report = dict[str, Any]
_MOST_LISTED = 6
_MOST_FINDINGS, _MOST_PROBABLE, _MOST_AVOIDED = 6, 3, 3
_WIDTH = 160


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


def _coverage_line(coverage: dict[str, Any]) -> str:
    features, lacking = coverage["features"], coverage["forms_not_emulated"]
    unobserved = [name for name, counts in features.items() if not counts["observed"]]
    generated = sum(bool(counts["generated"]) for counts in features.values())
    parts = [f"output bits left uncompared: {coverage['uncompared_bits'] / max(coverage['output_bits'], 1):.1%}"]
    if generated:
        parts.append(f"features: {generated} of {len(features)} generated, {len(features) - len(unobserved)} observed")
    if emitted := coverage["forms_emitted"]:
        parts.append(f"instruction forms: {len(emitted)} emitted, {len(coverage['forms_executed'])} executed")
        parts[-1] += f", {len(lacking)} that the emulator lacks" if lacking else ""
    return "; ".join(parts)


def _finding_lines(title: str, findings: Sequence[Report], most: int | None) -> list[str]:
    lines = [f"{title}: {len(findings)}"]
    for one in findings[:most]:
        what = f"{one['known']} ({one['hits']}): {one['doubt']}" if one.get("doubt") else ""
        what = what or f"{one['verdict']} ({one['hits']}): {one['signature']}"
        lines += [f"  {textwrap.shorten(what, _WIDTH, placeholder=' ...') if most else what}", f"    {one['repro']}"]
    if most and findings[most:]:
        lines.append(f"  and {len(findings) - most} more, which `warpsmith findings` lists")
    return lines


def _with_certainty(reports: Sequence[Report], certainty: Certainty | None) -> list[Report]:
    return [one for report in reports for one in report["findings"] if one["certainty"] == certainty]


def _news(reports: Sequence[Report], is_whole: bool) -> list[str]:
    lines = _finding_lines("new findings", _with_certainty(reports, None), None if is_whole else _MOST_FINDINGS)
    if probable := _with_certainty(reports, Certainty.PROBABLE):
        title = "probably known, which fails a run only with --strict-known"
        lines += _finding_lines(title, probable, None if is_whole else _MOST_PROBABLE)
    for report in reports:
        if "baseline" in report:
            lines += _finding_lines("fixed", report["fixed"], None if is_whole else _MOST_PROBABLE)
        lines += [f"damage: {message}" for message in report.get("damage", ())]
        lines += [f"incident ({count}): {reason}" for reason, count in report["incidents"].items()]
    if waiting := sum(len(report.get("unminimized", ())) for report in reports):
        lines.append(f"failures that are saved, and will be minimized when the campaign resumes: {waiting}")
    return lines


def _cases_line(report: Report) -> str:
    executors = ", ".join(f"{count} on {name}" for name, count in report["executed_by"].items())
    line = f"{report['target']}: {report['cases']} cases, {report['executed']} executed and compared"
    return f"{line} ({executors})" if executors else line


def _oracles_line(report: Report) -> str:
    return "oracles that ran: " + (", ".join(f"{name} ({n})" for name, n in report["oracles"].items()) or "none")


def _search_lines(report: Report) -> list[str]:
    """Where the cases came from, and how far the enumeration is."""
    sections = {name: one for name, one in report["enumeration"].items() if one["of"]}
    line = f"  sources: {counted(report['sources'])}"
    line += f"; {count} compared again with other options" if (count := report["variants"]["executed"]) else ""
    line += f"; left out, since the compiler lacks them: {len(report['left_out'])}" if report["left_out"] else ""
    if not any(one["done"] for one in sections.values()):
        return [line]
    parts = (f"{name} {'all' if one['done'] == one['of'] else _percent(one)}" for name, one in sections.items())
    return [line, f"  enumerated: {', '.join(parts)}"]


def _percent(section: Mapping[str, int]) -> str:
    """Rounded down, so that 100% is never said too early."""
    return f"{1000 * section['done'] // section['of'] / 10:g}%"


def _checked(report: Report, is_whole: bool) -> list[str]:
    reasons = list(report["reasons"].items())[: _MOST_LISTED if is_whole else 2]
    lines = [
        _cases_line(report),
        "  compiler: {compiler}; ptxas {ptxas}; executor: {executor}; seed {seed}".format_map(report),
        f"  {_oracles_line(report)}",
        f"  {_coverage_line(report['coverage'])}",
        *_search_lines(report),
        f"  verdicts: {counted(report['verdicts'])}",
        *(f"    {count} {reason}" for reason, count in reasons),
    ]
    if "baseline" in report:
        lines.append(
            "  {compiled_differently} of {cases} kernels compiled differently from {baseline}".format_map(report)
        )
    if edges := report.get("edges"):
        lines.append(
            "  edges of the backend: {reached} reached, {compared} by compared kernels; "
            "{kept} kernels kept, and {screened} more only compiled".format_map(edges)
        )
    if corpus := report.get("corpus"):
        lines.append(f"  corpus: {corpus['files']} files mutated, {len(corpus['skipped'])} skipped")
        skipped = list(corpus["skipped"].items())[: _MOST_LISTED if is_whole else 2]
        lines += [f"    {name}: {reason}" for name, reason in skipped]
    for name in report.get("fallbacks", ()):
        if name in report["executed_by"]:
            lines.append(f"  Cases that the executor cannot run, such as those for a newer GPU, ran on {name}.")
    return lines


def _known_line(report: Report) -> str:
    listed, met = report["known_bugs"], _with_certainty([report], Certainty.CONFIRMED)
    probable = sum(one["hits"] for one in _with_certainty([report], Certainty.PROBABLE))
    failures = f"{sum(one['hits'] for one in met)} failures of {len(met)} bugs, and {probable} probable"
    lacked = f"{len(listed['fixed'])} fixed in this compiler, {len(listed['unconfirmed'])} unconfirmed"
    return f"known bugs: {failures}; {lacked}"


def _steering_line(report: Report, most: int | None) -> str:
    steering = report["steering"]
    if not (replaced := steering["replaced"]):
        return "steering: nothing was taken away"
    share = steering["removed"] / max(steering["instructions"], 1)
    changed = f"{sum(replaced.values())} changed in {steering['kernels']} kernels"
    line = f"steering: {share:.1%} of instructions removed, {changed}"
    names = [f"{name} ({count})" for name, count in replaced.items()]
    return f"{line}, {'mostly ' if most and names[most:] else ''}for {', '.join(names[:most])}"


def _names(report: Report) -> list[str]:
    """What the counts stand for."""
    listed, coverage = report["known_bugs"], report["coverage"]
    rows = {
        "known bugs met": [f"{one['name']} ({one['hits']})" for one in _with_certainty([report], Certainty.CONFIRMED)],
        "known bugs that are fixed in this compiler": listed["fixed"],
        "known bugs that could not be confirmed, and suppress nothing": [
            f"{name} ({reason[:60]})" for name, reason in listed["unconfirmed"].items()
        ],
        "features that were not observed": [name for name, one in coverage["features"].items() if not one["observed"]],
        "abilities and intrinsics that the compiler lacks on every processor tried": report["left_out"],
        "forms that the emulator lacks": coverage["forms_not_emulated"],
    }
    return [f"{title}: {', '.join(names)}" for title, names in rows.items() if names]


def _campaign_line(report: Report) -> str:
    return f"campaign: {report['out']} ({spell_duration(report['seconds'])})"


def summary_lines(report: Report, is_whole: bool = False) -> list[str]:
    """One screen, unless it `is_whole`. `report` is the object that `run --json` prints."""
    counts = [_known_line(report), _steering_line(report, None if is_whole else _MOST_AVOIDED)]
    names = _names(report) if is_whole else []
    return [*_news([report], is_whole), *_checked(report, is_whole), *counts, *names, _campaign_line(report)]


def comparison_lines(report: Report, about_patch: Sequence[str]) -> list[str]:
    """For a campaign without lists of known bugs, whose baseline tells what is old."""
    shared = "  a failure that is counted here and is no finding is one that the baseline has too"
    return [*_news([report], False), *_checked(report, False), shared, *about_patch, _campaign_line(report)]


def session_lines(reports: Sequence[Report]) -> list[str]:
    """One screen for the campaigns on several targets."""
    if len(reports) == 1:
        return summary_lines(reports[0])
    lines = _news(reports, is_whole=False)
    lines += dict.fromkeys("compiler: {compiler}; seed {seed}".format_map(report) for report in reports)
    for report in reports:
        lines += [f"{_cases_line(report)}; {_oracles_line(report)}", f"  {_known_line(report)}"]
        lines += [f"  {_steering_line(report, 1)}", f"  {_campaign_line(report)}"]
    return lines
