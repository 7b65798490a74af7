"""Figures beside their targets, as a Markdown table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from comparison.measure import Measurement

MEGABYTE = 10**6


@dataclass(frozen=True)
class Row:
    subject: str
    result: str
    target: str = ""
    met: bool | None = None


def megabytes(size: float) -> str:
    return f"{size / MEGABYTE:,.0f} MB"


def timing(subject: str, measured: Measurement) -> Row:
    return Row(subject, f"{measured.seconds:.2f} s, {megabytes(measured.peak_bytes)}")


def at_most(subject: str, ratio: float, limit: float) -> Row:
    return Row(subject, f"{ratio:.3f}", f"≤ {limit:.3g}", ratio <= limit)


def at_least(subject: str, ratio: float, limit: float) -> Row:
    return Row(subject, f"{ratio:.3f}", f"≥ {limit:.3g}", ratio >= limit)


def memory_within(subject: str, measured: Measurement, limit: float) -> Row:
    peak = measured.peak_bytes
    return Row(subject, megabytes(peak), f"≤ {megabytes(limit)}", peak <= limit)


def markdown(results: Mapping[str, Sequence[Row]]) -> str:
    verdicts = {None: "", True: "yes", False: "**no**"}
    lines = ["| Scenario | Measure | Result | Target | Met |", "|---|---|---|---|---|"]
    for scenario, rows in results.items():
        for index, row in enumerate(rows):
            cells = ["" if index else scenario, row.subject.replace("|", r"\|"), row.result,
                     row.target, verdicts[row.met]]
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
