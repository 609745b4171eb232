"""The benchmark of nova's scheduler runs from end to end on a small fleet. How fast anything is plays no part here."""

import csv
import subprocess
import sys
from pathlib import Path


def test_nova_picks_the_best_host_from_a_short_list_and_the_table_says_so(tmp_path):
    table = tmp_path / "table.inc"
    options = ["--engine=sqlite", "--hosts=10000", "--scale=0.015", "--rounds=1", f"--table={table}"]
    command = [sys.executable, "-m", "benchmarks.nova", *options]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)

    assert run.returncode == ("MISSED" in run.stdout), run.stdout + run.stderr
    rows = list(csv.DictReader(line.strip() for line in table.read_text().splitlines()[3:]))
    best = {(row["Service"], row["Limit"]): row["Best host"] for row in rows if row["Boot"] == "1 server"}
    assert best == dict.fromkeys([("Upstream", "1,000"), ("Ours", "1,000"), ("Ours", "100")], "1 of 1")
