"""Turn a run's JSON into a table for the docs, and for the main suite a chart."""

import argparse
import csv
import io
import textwrap
from pathlib import Path

import matplotlib
import msgspec
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from benchmarks.results import Run, figure, times

_ENGINES = {"postgresql": "PostgreSQL", "mariadb": "MariaDB", "sqlite": "SQLite"}
_COLOURS = {"postgresql": "#2a6fb0", "mariadb": "#e08a2e", "sqlite": "#5b9b5b"}
_VERDICTS = {"goal": "goal", "floor": "floor", "MISSED": "**neither**", "FAILED": "**failed**", "": ""}


def as_rst(run):
    parts = [f"Measured with ``{run.command}`` on {run.machine}.\n"]
    for engine, version in run.servers.items():
        server = f"{_ENGINES[engine]} {version}"
        results = [result for result in run.results if result.engine == engine]
        compared = [r for r in results if r.reference_is.startswith("upstream") and r.floor is not None]
        grown = [r for r in results if not r.reference_is.startswith("upstream") and r.ratio]
        costs = [cost for cost in run.costs if cost.engine == engine and cost.limit]
        parts += [
            csv_table(
                f"Median times on {server}",
                ["Case", "Upstream, ms", "Ours, ms", "Ratio", "Floor", "Goal", "Met"],
                [
                    [
                        _escaped(r.title if r.reference_is == "upstream" else f"{r.title}, against {r.reference_is}"),
                        *map(figure, (r.reference, r.ours)),
                        *map(times, (r.ratio, r.floor, r.goal)),
                        _VERDICTS[r.verdict],
                    ]
                    for r in compared
                ],
            ),
            csv_table(
                f"Ten times the hosts, on {server}",
                ["Case", "10,000 hosts, ms", "100,000 hosts, ms", "Growth", "Limit"],
                [
                    [_escaped(r.title), figure(r.reference), figure(r.ours), times(1 / r.ratio), times(1 / r.floor)]
                    for r in grown
                ],
            ),
            csv_table(
                f"Costs on {server}",
                ["What", "Fleet", "Measured", "Limit"],
                [[c.title, c.fleet, f"{figure(c.value)} {c.unit}", f"{c.limit:g} {c.unit}"] for c in costs],
            ),
        ]
    return "\n".join(filter(None, parts))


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
    parser.add_argument("json", nargs="?", type=Path, default=Path("build/benchmarks-main.json"))
    parser.add_argument("--into", type=Path, default=Path("docs"), metavar="DIR", help="default: docs")
    options = parser.parse_args()
    if not options.json.is_file():
        parser.error(f"there is no {options.json}: run `python -m benchmarks` first")
    run = msgspec.json.decode(options.json.read_bytes(), type=Run)
    table = options.into / f"benchmarks-{run.suite}.inc"
    table.write_text(as_rst(run))
    print(f"Wrote {table}")
    if run.suite == "main":
        draw(run, options.into / "benchmarks.svg")
        print(f"Wrote {options.into / 'benchmarks.svg'}")


if __name__ == "__main__":
    main()
