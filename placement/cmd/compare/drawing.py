"""A comparison's report, for a person to read."""

from rich.console import RenderableType

from placement.cmd import drawing
from placement.cmd.compare.survey import Finding, Report

_MOST_SHOWN = 20


def draw(report: Report) -> None:
    headings = ("Requests", "Old median", "New median", "Old slowest", "New slowest")
    times = drawing.table(drawing.name("Route (times in ms)"), *map(drawing.number, headings))
    for route, row in report.routes.items():
        figures = (row.old_median_ms, row.new_median_ms, row.old_slowest_ms, row.new_slowest_ms)
        times.add_row(drawing.text(route), f"{row.requests:,}", *(f"{figure:,.1f}" for figure in figures))
    parts: list[RenderableType] = [times, f"Of these requests, {report.replayed:,} came from access logs."]
    for reason, found in report.deliberate.items():
        parts += ["", drawing.text(f'Deliberate, see "{reason}" in the manual: {len(found):,}, such as', "bold")]
        parts += _lines(found[0])
    if report.unexplained:
        more = f". The first {_MOST_SHOWN} follow, and --json gives all" if report.unexplained[_MOST_SHOWN:] else ""
        parts += ["", drawing.text(f"Unexplained: {len(report.unexplained):,}{more}", "bold red")]
        parts += [line for finding in report.unexplained[:_MOST_SHOWN] for line in _lines(finding)]
    deliberate, unexplained = sum(map(len, report.deliberate.values())), len(report.unexplained)
    same = sum(row.requests for row in report.routes.values()) - deliberate - unexplained
    verdict = (
        f"Answers that are the same: {same:,}. Deliberate differences: {deliberate:,}. Unexplained: {unexplained:,}."
    )
    drawing.put(*parts, "", drawing.text(verdict, "bold red" if unexplained else "bold green"))


def _lines(finding: Finding) -> list[RenderableType]:
    return [
        drawing.text(f"- {finding.request} at {finding.microversion}"),
        drawing.text(f"> {finding.difference}", "dim"),
    ]
