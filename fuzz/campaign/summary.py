"""The closing summary of a run, as lines of text."""

from __future__ import annotations

from typing import Any

_MOST_LISTED = 6


def _some(names: list[str]) -> str:
    return ", ".join(names[:_MOST_LISTED]) + f" and {len(names) - _MOST_LISTED} more" * (len(names) > _MOST_LISTED)


def summary_lines(report: dict[str, Any]) -> list[str]:
    """`report` is the object that `run --json` prints."""
    coverage, features = report["coverage"], report["coverage"]["features"]
    unobserved = [name for name, counts in features.items() if not counts["observed"]]
    executors = ", ".join(f"{count} on {name}" for name, count in report["executed_by"].items())
    lines = [
        "compiler: {compiler}; ptxas {ptxas}; executor: {executor}; seed {seed}".format_map(report),
        f"{report['cases']} cases, {report['executed']} executed and compared" + f" ({executors})" * bool(executors),
        "verdicts: " + (", ".join(f"{count} {name}" for name, count in report["verdicts"].items()) or "none"),
        *(f"  {count} {reason}" for reason, count in list(report["reasons"].items())[:_MOST_LISTED]),
        f"output bits left uncompared: {coverage['uncompared_bits'] / max(coverage['output_bits'], 1):.1%}",
        f"features: {sum(bool(counts['generated']) for counts in features.values())} of {len(features)} generated, "
        f"{len(features) - len(unobserved)} observed" + f" (not {_some(unobserved)})" * bool(unobserved),
        f"PTX forms: {len(coverage['forms_emitted'])} emitted, {len(coverage['forms_executed'])} executed, "
        f"{len(lacking := coverage['forms_not_emulated'])} that the emulator lacks"
        + f" ({_some(lacking)})"
        * bool(lacking),
    ]
    if report["executor"].startswith("cuda") and "emulator" in report["executed_by"]:
        lines.append("Cases for an architecture newer than the GPU ran on the emulator.")
    if known := [finding for finding in report["findings"] if finding["known"]]:
        lines.append("known bugs met: " + ", ".join(f"{finding['name']} ({finding['hits']})" for finding in known))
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
    return lines
