"""Turn the JSON of runs into parts of the manual: a table and a chart of the main suite, and a summary of the rest."""

import argparse
import csv
import io
import textwrap
from pathlib import Path
from statistics import median

import matplotlib
import msgspec
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter
from more_itertools import map_reduce
from msgspec.structs import replace

from benchmarks.results import Run, figure, times

_ENGINES = {"postgresql": "PostgreSQL", "mariadb": "MariaDB", "sqlite": "SQLite"}
_COLOURS = {"postgresql": "#2a6fb0", "mariadb": "#e08a2e", "sqlite": "#5b9b5b"}
_VERDICTS = {"goal": "goal", "floor": "floor", "MISSED": "**neither**", "FAILED": "**failed**", "": ""}


def as_rst(runs):
    commands = " and ".join(f"``{run.command}``" for run in runs)
    run = _joined(runs)
    parts = [f"Measured with {commands} on {run.machine}.\n"]
    for engine, version in run.servers.items():
        server = f"{_ENGINES[engine]} {version}"
        judged = [r for r in run.results if r.engine == engine and r.floor is not None and r.verdict]
        costs = [cost for cost in run.costs if cost.engine == engine and cost.limit]
        parts += [
            (_every_case if run.suite == "main" else _summary)(server, judged),
            csv_table(
                f"Costs on {server}",
                ["What", "Fleet", "Measured", "Limit"],
                [[c.title, c.fleet, f"{figure(c.value)} {c.unit}", f"{c.limit:g} {c.unit}"] for c in costs],
            ),
        ]
    return "\n".join(filter(None, parts))


def _joined(runs):
    """Runs of one suite as one. Of a case that was run twice, the later result stands."""
    results = {(result.engine, result.case): result for run in runs for result in run.results}
    costs = sorted((cost for run in runs for cost in run.costs), key=lambda cost: cost.value)
    highest_costs = {(cost.engine, cost.fleet, cost.title): cost for cost in costs}
    servers = {engine: version for run in runs for engine, version in run.servers.items()}
    return replace(runs[0], servers=servers, results=list(results.values()), costs=list(highest_costs.values()))


def _every_case(server, results):
    rows = [
        [
            _escaped(r.title if r.reference_is == "upstream" else f"{r.title}, against {r.reference_is}"),
            *map(figure, (r.reference, r.ours)),
            *map(times, (r.ratio, r.floor, r.goal)),
            _VERDICTS[r.verdict],
        ]
        for r in results
    ]
    heading = ["Case", "Upstream, ms", "Ours, ms", "Ratio", "Floor", "Goal", "Met"]
    return csv_table(f"Median times on {server}", heading, rows)


def _summary(server, results):
    """A row for each topic. Only a case that missed its limit is named."""
    rows = []
    for topic, cases in map_reduce(results, lambda result: result.topic).items():
        timed = [case for case in cases if case.ratio]
        ratios = [case.ratio for case in timed]
        figures = [median(ratios), min(ratios), timed[0].floor] if timed else []
        if all(case.is_against_upstream for case in timed):
            cells = [f"{times(ratio)} as fast as upstream" for ratio in figures]
        else:
            cells = [f"{times(1 / ratio)} as long" for ratio in figures]
        misses = ", ".join(f"``{case.case}``" for case in cases if case.is_miss)
        rows.append([topic, len(cases), *(cells or [""] * 3), misses])
    return csv_table(f"On {server}", ["What", "Cases", "Typical", "Worst", "Limit", "Missed"], rows)


def _escaped(title):
    return title.replace("_", r"\_")


def csv_table(caption, heading, rows):
    if not rows:
        return ""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([heading, *rows])
    return f".. csv-table:: {caption}\n   :header-rows: 1\n\n{textwrap.indent(text.getvalue(), '   ')}"


def draw(run, path):
    results = [result for result in run.results if result.ratio]
    titles = list(dict.fromkeys(result.title for result in results))
    chart = Figure(figsize=(9, 1.2 + 0.3 * len(titles)), layout="constrained")
    axes = chart.subplots()
    thickness = 0.8 / len(run.servers)
    for place, engine in enumerate(run.servers):
        own = [result for result in results if result.engine == engine]
        rows = [titles.index(result.title) - 0.4 + thickness * (place + 0.5) for result in own]
        lengths = [result.ratio - 1 for result in own]  # bars start at upstream's speed
        bars = axes.barh(rows, lengths, thickness, left=1, label=_ENGINES[engine], color=_COLOURS[engine])
        axes.bar_label(bars, [times(result.ratio) for result in own], padding=2, fontsize=7)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda ratio, _: times(ratio)))
    axes.set_xlabel("Upstream's median time divided by ours")
    axes.set_yticks(range(len(titles)), titles, fontsize=9)
    axes.set_ylim(len(titles) - 0.4, -0.6)
    axes.margins(x=0.08)
    axes.spines[["top", "right"]].set_visible(False)
    chart.legend(loc="outside upper right", ncols=len(run.servers), frameon=False)
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "placement"}):
        chart.savefig(path, metadata={"Date": None})


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.report", description=__doc__)
    parser.add_argument("json", nargs="*", type=Path, help="default: every build/benchmarks-*.json")
    parser.add_argument("--into", type=Path, default=Path("docs"), metavar="DIR", help="default: docs")
    options = parser.parse_args()
    paths = options.json or sorted(Path("build").glob("benchmarks-*.json"), key=lambda path: path.stat().st_mtime)
    if not (paths and all(path.is_file() for path in paths)):
        parser.error("there is no such run: run `python -m benchmarks` first")
    every_run = [msgspec.json.decode(path.read_bytes(), type=Run) for path in paths]
    for suite, runs in map_reduce(every_run, lambda run: run.suite).items():
        table = options.into / f"benchmarks-{suite}.inc"
        table.write_text(as_rst(runs))
        print(f"Wrote {table}")
        if suite == "main":
            draw(_joined(runs), options.into / "benchmarks.svg")
            print(f"Wrote {options.into / 'benchmarks.svg'}")


if __name__ == "__main__":
    main()
