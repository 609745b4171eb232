"""The benchmarks run from end to end on a tiny fleet. How fast anything is plays no part here."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from benchmarks.fleets import FLEETS
from benchmarks.results import Result


def run_module(*arguments):
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)


def test_a_run_is_judged_kept_and_drawn(tmp_path):
    kept = tmp_path / "run.json"
    options = ["--engine=sqlite", "--scale=0.001", "--rounds=1", "--case=ranked", f"--json={kept}"]
    run = run_module("benchmarks", *options)

    boot, ranked = json.loads(kept.read_text())["results"]
    assert (boot["case"], boot["failure"], ranked["failure"]) == ("boot", "", ""), run.stdout + run.stderr
    assert boot["count"] == ranked["count"] == 10
    assert ranked["reference"] == boot["reference"]
    assert run.returncode == any(Result(**result).is_miss for result in (boot, ranked))

    run_module("benchmarks.report", kept, "--into", tmp_path).check_returncode()
    assert "Boot, ranked" in (tmp_path / "benchmarks-main.inc").read_text()
    assert "Boot, ranked" in ElementTree.parse(tmp_path / "benchmarks.svg").getroot().itertext()


@pytest.mark.parametrize(("reference", "verdict"), [(59, "MISSED"), (60, "floor"), (100, "goal"), (None, "")])
def test_a_ratio_is_held_against_its_floor_and_goal(reference, verdict):
    result = Result("postgresql", "boot", "Boot", floor=60, goal=100, ours=1, reference=reference)
    assert (result.verdict, result.is_miss) == (verdict, verdict == "MISSED")


def test_a_fleet_follows_from_its_seed():
    def consumers(seed):
        return [FLEETS["nested"].scaled(1, seed).host(number).consumers for number in range(5)]

    assert consumers(1) == consumers(1) != consumers(2)
