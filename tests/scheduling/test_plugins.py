"""The manual's example plug-ins, installed as a package, and the settings that stop start-up."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from placement.objects.errors import BadSetup
from tests.scheduling.scheduler import ONE, Scheduler, placement_body, refusal
from tests.support.client import uuid_of
from tests.support.service import Service, write_config

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "plugins"


def declare(site, group, entry):
    """One more distribution, with these entry points."""
    folder = site / "faulty-1.0.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text("Name: faulty\nVersion: 1.0\n")
    (folder / "entry_points.txt").write_text(f"[{group}]\n{entry}\n")


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    source, site = shutil.copytree(EXAMPLE, folder / "source"), folder / "site"
    offline = ["--offline", "--no-cache", "--no-build-isolation", "--python", sys.executable]
    subprocess.run([sys.executable, "-m", "uv", "pip", "install", *offline, "--target", site, source], check=True)
    (site / "careless.py").write_text("def select(batch):\n    yield from list(batch.ranked())[:1] * 9\n")
    (site / "choosy.py").write_text("def select(batch):\n    yield from list(batch.ranked())[:1]\n")
    declare(site, "placement.selectors", "careless = careless:select\nchoosy = choosy:select")
    config = {"scheduler": {"order": "two_ends", "candidate_order": "two_ends"}}
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("PYTHONPATH", str(site))
        with Service(f"sqlite:///{folder}/placement.db", config) as service:
            client = Scheduler(service.url)
            client.hosts(a=2, b=4, c=8, d=2)
            yield client
            client.close()


def test_the_example_weigher_sends_two_workloads_to_opposite_ends(api):
    assert api.place(ONE, 3, workload="web", dry_run=True) == list("aab")
    assert api.place(ONE, 3, workload="batch", dry_run=True) == list("ddc")
    assert api.ranking(f"{ONE}&workload=batch") == list("dcba")
    assert api.ranking(f"{ONE}&limit=3", version="1.36")[:2] == list("ab")


def test_the_example_selector_fills_each_host_in_turn(api):
    assert api.place(ONE, 13, order="spread", selection="fill_up", dry_run=True) == list("c" * 8 + "bbbba")


def test_a_selector_that_overfills_a_host_places_nothing(api):
    refusal(api.try_place(ONE, 3, selection="careless"), 500)
    assert api.usages(uuid_of("a")) == {"VCPU": 0}


@pytest.mark.parametrize(("count", "is_exact"), [(2, False), (17, True)])
def test_a_selector_that_ends_early_refuses_the_batch(api, count, is_exact):
    body = placement_body(ONE, [uuid_of(str(number)) for number in range(count)], selection="choosy")
    error = refusal(api.post("/placements", body, version="1.102"), 409, "no_valid_host")
    assert (error["fitted"], error["exact"]) == (1, is_exact)
    assert "the selector ended after 1" in error["detail"]


def test_a_plugin_that_cannot_be_loaded_stops_the_server_with_one_line(tmp_path, monkeypatch):
    declare(tmp_path, "placement.weighers", "lost = no_such_module:weigh")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    config = write_config(tmp_path, f"sqlite:///{tmp_path}/placement.db")
    command = [Path(sys.prefix, "bin", "placement-api"), "--config-file", config, "--bind", "127.0.0.1:0"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode
    (line,) = result.stderr.splitlines()
    assert "lost of placement.weighers" in line
    assert "no_such_module" in line


@pytest.mark.parametrize(
    ("option", "value", "says"),
    [
        ("order", "sprad", "'sprad' is not one of dense, pack, random, roomiest, spread"),
        ("candidate_order", "best", "'best' is not one of dense, pack, random, roomiest, spread"),
        ("selection", "first", "'first' is not one of first_hosts, reweigh"),
        ("weighers", "pack:1,ram:2", "'ram' is not one of dense, pack, random, roomiest, spread"),
        ("weighers", "pack:nan", "the weight of pack must be"),
        ("weighers", "pack:1e308", "the weight of pack must be"),
        ("weighers", "pack:", "the weight of pack must be"),
        ("weighers", "pack:heavy", "heavy"),
        ("weighers", "pack", "NAME:VALUE"),
        ("weigh", "VCPU:-1", "the weight of VCPU must be"),
        ("weigh", "CPU:1", "No such resource class 'CPU'"),
        ("weigh", "VCPU:0", "at least one class"),
        ("host_subset_size", "0", "1"),
    ],
)
def test_a_wrong_setting_stops_start_up(make_api, option, value, says):
    with pytest.raises(BadSetup, match=f"{option}.*{says}"):
        make_api(**{option: value})
