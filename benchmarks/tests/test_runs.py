"""The benchmarks run from end to end on a tiny fleet. How fast anything is plays no part here."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from benchmarks import main_suite
from benchmarks.fleets import FLEETS
from benchmarks.report import as_rst
from benchmarks.results import Result, Run
from benchmarks.storage import Databases, database_server
from tests.support.databases import execute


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


@pytest.mark.parametrize(("name", "floor"), [("ranked-100", 100), ("boot", 60), ("claim", 5), ("project-usages", 1)])
def test_mariadb_is_held_to_half_of_each_floor_or_to_one_of_its_own(name, floor):
    [case] = (case for case in main_suite.CASES if case.name == name)
    assert case.floor_on("mariadb") == floor


def test_the_other_suite_is_reported_as_a_row_for_each_topic():
    def grown(name, ours):
        return Result("sqlite", name, name, floor=1 / 2, ours=ours, reference=10, reference_is="10k", topic="Growth")

    run = Run("beyond", "command", "machine", {"sqlite": "3"}, [grown("a", 10), grown("b", 15), grown("c", 30)])
    assert (
        as_rst([run])
        .replace("\N{MULTIPLICATION SIGN}", "x")
        .endswith("Growth,3,1.5x as long,3x as long,2x as long,``c``\n")
    )


def test_a_kept_database_is_upgraded_and_not_imported_again(tmp_path):
    fleet = FLEETS["small"].scaled(0.001, seed=1)
    with database_server("sqlite", tmp_path) as server:
        first = Databases(server, fleet)
        # Every migration can run again, so this stands for a database from before the later ones.
        execute(first.ours, "UPDATE alembic_version SET version_num = '0002'")
        assert first.import_seconds and Databases(server, fleet).import_seconds is None
        assert execute(first.ours, "SELECT version_num FROM alembic_version") != [("0002",)]
