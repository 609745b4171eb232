"""placement-manage db check, on databases that were edited behind the service's back."""

import pytest
import sqlalchemy as sa

from placement.db.admin import integrity
from tests.stress.claiming import Rewrites
from tests.stress.node import Node, faults_in, migrate, opened
from tests.stress.run import IS_LONG, Run, assert_none
from tests.stress.shaping import Moves
from tests.support.client import uuid_of
from tests.support.databases import ENGINES
from tests.support.service import Service

HOST, CHILD, OTHER = uuid_of("host"), uuid_of("child"), uuid_of("other")
# The fleet's ids are 1, 2 and 3, in that order.
REPAIRABLE = {
    "UPDATE inventories SET used = 0": f"used VCPU of provider {CHILD}: it is 0, and its allocations add up to 3",
    "UPDATE inventories SET capacity = 1 WHERE provider_id = 2": f"capacity VCPU of provider {CHILD}: it is 1,",
    "UPDATE providers SET root_id = 3 WHERE id = 2": f"root of provider {CHILD}: its parents lead to another, {HOST}",
    "UPDATE inventories SET root_id = 3 WHERE provider_id = 2": f"inventories of provider {CHILD}",
    "UPDATE provider_traits SET root_id = 3": f"provider_traits of provider {CHILD}",
    "UPDATE provider_aggregates SET root_id = 3": f"provider_aggregates of provider {CHILD}",
    "DELETE FROM trees WHERE root_id = 1": f"tree of provider {HOST}: it is missing",
    "INSERT INTO trees VALUES (2, 0, 0, 2)": f"tree of provider {CHILD}: it exists",
    "DELETE FROM sections WHERE id = 1": "section 1: it is missing",
    "UPDATE trees SET section = section + 7": "section of provider ",
    "INSERT INTO consumers (uuid, project_id, user_id, generation, created_at) "
    "VALUES ('bare', 'p', 'u', 1, '2020-01-01')": "consumer bare: it holds nothing",
    "UPDATE providers SET folded_name = 'old' WHERE id = 2": f"name of provider {CHILD}: it was edited",
    "UPDATE allocations SET user_id = 'other'": f"allocations of consumer {uuid_of('vm')}: they name another",
}
_WITHOUT_FOREIGN_KEYS = {
    "sqlite": "PRAGMA foreign_keys = OFF",
    "postgresql": "SET session_replication_role = replica",
    "mysql": "SET foreign_key_checks = 0",
}


def edit(url, statement):
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        connection.exec_driver_sql(_WITHOUT_FOREIGN_KEYS[connection.dialect.name])
        connection.exec_driver_sql(statement)


def repair(url):
    with opened(url) as database:
        return integrity.repair(database)


def fill(client):
    client.provider("host", {"DISK_GB": 9})
    stock = {"VCPU": {"total": 100, "allocation_ratio": 1.15}}
    client.provider("child", stock, parent=HOST, traits=["CUSTOM_FAST"], aggregates=[uuid_of("zone")])
    client.provider("other", {"VCPU": 2})
    client.claim(uuid_of("vm"), {CHILD: {"VCPU": 3}})


def test_each_derived_value_is_checked_and_rebuilt(client, database_url):
    fill(client)
    query = f"resources=DISK_GB:1&resources1=VCPU:2&required1=CUSTOM_FAST&member_of1={uuid_of('zone')}"
    right = client.search(query)
    assert right["allocation_requests"] and faults_in(database_url) == []
    for damages in [*([damage] for damage in REPAIRABLE), list(REPAIRABLE)[:3] + list(REPAIRABLE)[6:]]:
        for damage in damages:
            edit(database_url, damage)
        found = faults_in(database_url)
        assert all(any(fault.startswith(REPAIRABLE[damage]) for fault in found) for damage in damages), found
        # So that the worker caches the damage.
        edit(database_url, "UPDATE trees SET state_revision = state_revision / 2, setup_revision = 1")
        edit(database_url, "UPDATE sections SET revision = revision / 2")
        client.get(f"/allocation_candidates?{query}")
        assert repair(database_url)
        assert faults_in(database_url) == []
        assert client.search(query) == right


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("UPDATE providers SET parent_id = 2 WHERE id = 1", f"provider {HOST}: its parents lead to no root"),
        (
            "DELETE FROM traits WHERE name = 'CUSTOM_FAST'",
            "provider_traits with trait CUSTOM_FAST: traits has no such row",
        ),
        ("DELETE FROM inventories", "allocations with provider_id 2, resource_class VCPU: inventories has no such row"),
    ],
)
def test_what_cannot_be_derived_is_named_and_left(sqlite_client, sqlite_url, damage, fault):
    fill(sqlite_client)
    edit(sqlite_url, damage)
    repair(sqlite_url)
    assert fault in faults_in(sqlite_url)
    assert sqlite_client.read(f"/allocations/{uuid_of('vm')}")["allocations"][CHILD]["resources"] == {"VCPU": 3}


@pytest.mark.engines(*(ENGINES if IS_LONG else ["postgresql"]))
def test_it_sees_no_false_fault_and_repairs_rightly_under_load(database_url):
    def check():
        assert faults_in(database_url) == []

    def damage_and_repair():
        edit(
            database_url,
            "UPDATE inventories SET used = used + 7 WHERE resource_class = 'CUSTOM_MOVED' AND provider_id = 1",
        )
        assert len(repair(database_url)) == 1

    with Node(migrate(database_url), workers=2) as node:
        assert_none(Run([node], rounds=2, scenarios=[Moves, Rewrites]).play([check, damage_and_repair, check]))


def test_an_inventory_shrunk_below_its_use_is_no_fault(sqlite_client, sqlite_url):
    fill(sqlite_client)
    sqlite_client.set_inventories(CHILD, {"VCPU": 1})
    assert faults_in(sqlite_url) == []


def test_the_command_tells_faults_by_its_exit_status(sqlite_client, sqlite_url):
    fill(sqlite_client)
    edit(sqlite_url, "UPDATE inventories SET used = 0")
    service = Service(sqlite_url)
    try:
        checked, repaired = service.manage("db", "check", check=False), service.manage("db", "check", "--repair")
    finally:
        service.close()
    assert checked.returncode == 3 and f"Fault in used VCPU of provider {CHILD}" in checked.stdout
    assert repaired.stdout.startswith("Repaired used VCPU") and "is consistent" in repaired.stdout
    assert sqlite_client.usages(CHILD) == {"VCPU": 3}
