"""Workloads and rules that schema 0001 holds, with moves under way."""

import sqlalchemy as sa
from alembic import command

from placement.db.admin import schema
from placement.db.tables import now
from tests.scheduling.nova import Nova
from tests.scheduling.scheduler import refusal
from tests.stress.node import opened
from tests.support.client import succeeded, uuid_of

# Each consumer's host, workload, project, and the consumer that it stands in for.
CONSUMERS = {
    "waiting migration": ("a", "db", "project", "waiting"),
    "landed migration": ("b", "db", "project", "landed"),
    "landed": ("b", "db", "project", None),
    "preempting": ("c", "db", "other", "preempted"),
    "preempted": ("c", "db", "project", None),
}
HOSTS = {name: number for number, name in enumerate("abcd", 1)}


def fill_as_released(connection):
    command.upgrade(schema._config(connection), "0001")
    tables = sa.MetaData()
    tables.reflect(connection)

    def add(table, **row):
        times = {"created_at": now()} if "created_at" in tables.tables[table].c else {}
        connection.execute(tables.tables[table].insert(), row | times)

    add("resource_classes", name="VCPU")
    for name, key in HOSTS.items():
        add("providers", id=key, uuid=uuid_of(name), name=name, generation=1, root_id=key)
        add("trees", root_id=key, revision=key)
        used = sum(host == name for host, *_ in CONSUMERS.values())
        limits = {"total": 8, "reserved": 0, "min_unit": 1, "max_unit": 8, "step_size": 1, "allocation_ratio": 1}
        add("inventories", provider_id=key, root_id=key, resource_class="VCPU", capacity=8, used=used, **limits)
    for name, (host, workload, project, moving) in CONSUMERS.items():
        uuid, owner = uuid_of(name), {"project_id": project, "user_id": "user"}
        add("consumers", uuid=uuid, workload=workload, stands_in_for=moving and uuid_of(moving), generation=1, **owner)
        add("allocations", consumer_uuid=uuid, provider_id=HOSTS[host], resource_class="VCPU", amount=1, **owner)
    rule = {"first_workload": "db", "second_workload": "db", "policy": "anti-affinity", "weight": 1, "revision": 1}
    add("affinity_rules", name="rule", **rule)


def test_moves_go_on_after_the_upgrade_and_a_stranger_stands_in_no_more(database_url, scheduler_on):
    with opened(database_url) as database:
        database.write(fill_as_released)
    api = scheduler_on(database_url)
    nova, waiting, landed = Nova(api), uuid_of("waiting"), uuid_of("landed")

    rule = api.read("/affinity_rules/rule", version="1.102")
    assert (rule["scope"], rule["max_together"], rule["violating_hosts"]) == (None, 1, 1)  # host c
    refusal(nova.claim(waiting, "b"), 409, "affinity_violation")
    succeeded(nova.claim(waiting, "a", keys=[]))
    nova.hand_over(uuid_of("landed migration"), landed)
    assert nova.label_of(waiting) == nova.label_of(landed) == {"workload": "db", "from_flavor": False}
