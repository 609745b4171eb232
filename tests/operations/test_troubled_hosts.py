"""placement-manage hosts and remove, and the pools that capacity shows."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from placement.db.records import providers
from placement.objects.errors import Unavailable
from tests.operations.fleet import STORAGE, ZONE
from tests.operations.terminal import words
from tests.support.client import amounts_of, uuid_of
from tests.support.service import write_config

FLAT, HOST, GPU, POOL, JOB, WEB = map(uuid_of, ("flat", "host", "gpu-0", "pool", "job", "web"))


def fill(client, name, parent=None, aggregates=(), **classes):
    """A provider with (used, inventory) of each class. Its use may be above its capacity."""
    provider = client.provider(name, dict.fromkeys(classes, 1000), parent=parent, aggregates=aggregates)
    if amounts := {key: used for key, (used, _) in classes.items() if used}:
        client.claim(uuid_of(f"on {name}"), {provider: amounts})
    client.set_inventories(provider, {key: inventory for key, (_, inventory) in classes.items()})
    return provider


def test_hosts_finds_each_kind_of_trouble(client, database_url, manage):
    fill(client, "idle", VCPU=(0, 100), MEMORY_MB=(0, {"total": 2**31 - 1, "allocation_ratio": 1e30}))
    fill(client, "evenly-full", aggregates=[ZONE], VCPU=(96, 100), MEMORY_MB=(90, 100))
    fill(client, "no-memory", VCPU=(10, 100), MEMORY_MB=(99, 100))
    fill(client, "scraps", VCPU=(50, 100), MEMORY_MB=(80, {"total": 100, "min_unit": 30}))
    fill(client, "reserved", VCPU=(2, {"total": 4, "reserved": 4}))
    nested = client.provider("nested", aggregates=[ZONE])
    fill(client, "cell-0", nested, VCPU=(12, 10))
    fill(client, "cell-1", nested, VCPU=(0, 10))

    def listed(*options):
        answer = json.loads(manage(database_url, "hosts", "--json", *options)[1])
        return [(worst["count"], [host["name"] for host in worst["hosts"]]) for worst in answer.values()]

    assert listed() == [
        (5, ["no-memory", "evenly-full", "scraps", "nested", "idle"]),
        (2, ["reserved", "nested"]),
        (2, ["no-memory", "scraps"]),
    ]
    assert listed("--member-of", ZONE) == [(2, ["evenly-full", "nested"]), (1, ["nested"]), (0, [])]
    assert listed("--in-tree", "CELL-1") == [(1, ["nested"]), (1, ["nested"]), (0, [])]
    assert words(manage(database_url, "hosts", "--limit=1")[1]) == [
        "Fullest: 1 of 5",
        "Host Fullest class Use Other classes",
        "no-memory MEMORY_MB 99% VCPU 10%",
        "",
        "Over-committed: 1 of 2",
        "Host Provider Class Used Capacity",
        "reserved reserved VCPU 2 0",
        "",
        "Stranded capacity: 1 of 2",
        "Host Exhausted Still free",
        "no-memory MEMORY_MB VCPU 90 of 100",
    ]


def test_a_zones_capacity_shows_the_pools_of_its_hosts(fleet, database_url, manage):
    def pools(*options):
        found = json.loads(manage(database_url, "capacity", "--json", *options)[1])["pools"]
        return {pool["name"]: pool["in_totals"] for pool in found}

    fleet.pool("far-pool", {"DISK_GB": 50}, [uuid_of("elsewhere")])
    fleet.pool("zone-pool", {"DISK_GB": 10}, [ZONE, uuid_of("elsewhere")])
    assert pools("--member-of", ZONE) == {"pool": False, "zone-pool": True}
    assert pools("--member-of", ZONE, "--root-required=!COMPUTE_STATUS_DISABLED") == {"zone-pool": True}
    assert pools("--in-tree", "gpu-1") == {"pool": False, "zone-pool": False}
    assert pools("--member-of", uuid_of("nowhere")) == {}
    assert "pool DISK_GB 40% 40 100 yes" in words(manage(database_url, "capacity", "--member-of", STORAGE)[1])


def everything(client):
    return client.read("/resource_providers?expand=inventories,usages,traits,aggregates"), client.read("/consumers")


def test_a_host_goes_only_when_its_consumers_may(fleet, database_url, manage):
    evacuated = fleet.claim(uuid_of("moved"), {HOST: {"VCPU": 1}, FLAT: {"VCPU": 1}, POOL: {"DISK_GB": 20}})
    before = everything(fleet)
    for options in ((), ("--dry-run",)):
        status, output, errors = manage(database_url, "remove", "HOST", *options)
        assert (status, errors.count("\n"), "--with-allocations" in errors) == (1, 1, True)
        assert {f"{JOB} lab DISK_GB:40,VCPU:6,VGPU:3", f"{evacuated} project VCPU:1 DISK_GB:20,VCPU:1"} < {
            *words(output)
        }
    assert "part of the host 'host'" in manage(database_url, "remove", "gpu-0", "--with-allocations")[2]
    status, planned, _ = manage(database_url, "remove", "host", "--with-allocations", "--dry-run", "--json")
    assert (status, everything(fleet)) == (0, before)
    assert len(fleet.candidates("resources=VGPU:1")) == 2

    status, done, _ = manage(database_url, "remove", HOST, "--with-allocations", "--json")

    assert (status, json.loads(done)) == (0, json.loads(planned) | {"removed": True})
    providers, consumers = everything(fleet)
    usages = {one["name"]: one["usages"] for one in providers["resource_providers"]}
    assert usages == {"flat": {"VCPU": 5}, "pool": {"DISK_GB": 20}}
    held = {one["uuid"]: amounts_of(one) for one in consumers["consumers"]}
    assert held == {WEB: {FLAT: {"VCPU": 4}}, evacuated: {FLAT: {"VCPU": 1}, POOL: {"DISK_GB": 20}}}
    assert fleet.candidates("resources=VGPU:1") == []
    assert manage(database_url, "db", "check")[0] == 0


def test_a_removal_that_fails_releases_nothing(fleet, database_url, manage, monkeypatch):
    def fail(*_):
        raise Unavailable("The database is not available.")

    before = everything(fleet)
    monkeypatch.setattr(providers, "delete", fail)
    assert manage(database_url, "remove", "host", "--with-allocations")[0] == 1
    assert everything(fleet) == before


@pytest.mark.engines("sqlite")
def test_a_removal_is_written_to_the_services_log(fleet, database_url, tmp_path):
    fleet.release(JOB)
    config = write_config(tmp_path, database_url, {"DEFAULT": {"log_file": tmp_path / "api.log"}})
    command = [Path(sys.prefix, "bin/placement-manage"), f"--config-file={config}", "remove", "host", "--json"]
    done = subprocess.run(command, env={"SUDO_USER": "ann"}, capture_output=True, check=True)

    assert json.loads(done.stdout)["removed"]
    lines = (tmp_path / "api.log").read_text().splitlines()
    assert [line.count('login="ann"') for line in lines] == [1, 1, 1]
    assert all(text in lines[1] for text in (GPU, '"VGPU":{', "CUSTOM_FAST", STORAGE, "new=null"))
