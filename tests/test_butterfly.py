"""The butterfly query spares a search the trees that cannot serve it. Work is counted in trees read."""

import pytest

from placement import metrics
from tests.support.client import uuid_of

ZONE, STORAGE = uuid_of("zone"), uuid_of("storage")
HOSTS = 60


@pytest.fixture
def fleet(client):
    """Sixty hosts with a NUMA cell each. Only the last three have anything out of the ordinary."""
    for number in range(HOSTS):
        host = client.provider(f"host-{number}", {"MEMORY_MB": 1024})
        client.provider(f"cell-{number}", {"VCPU": 4}, parent=host)
    client.set_inventories(uuid_of("cell-57"), {"VCPU": 64})
    client.set_traits(uuid_of("cell-58"), ["CUSTOM_RARE"])
    client.set_traits(uuid_of("host-58"), ["CUSTOM_OLD"])
    client.set_aggregates(uuid_of("host-59"), [ZONE])
    client.set_aggregates(uuid_of("cell-59"), [STORAGE])
    client.pool("pool", {"DISK_GB": 100}, [STORAGE])
    return client


def trees_read(client, query):
    """The roots in the answer, and how many trees the search looked at."""

    def lookups():
        samples = (sample for family in metrics.TREE_CACHE.collect() for sample in family.samples)
        return sum(sample.value for sample in samples if sample.name.endswith("_total"))

    before = lookups()
    summaries = client.search(query, version="1.101")["provider_summaries"]
    return {summary["root_provider_uuid"] for summary in summaries.values()}, lookups() - before


def test_only_trees_that_can_serve_are_read(fleet):
    cases = {
        "resources=VCPU:32": ["host-57"],
        "resources=VCPU:1&required=CUSTOM_RARE": ["host-58"],
        "resources=VCPU:1&root_required=CUSTOM_OLD": ["host-58"],
        f"resources=VCPU:1&member_of={ZONE}": ["host-59"],
        f"resources1=VCPU:1&member_of1={ZONE}": ["host-59"],
        f"resources=VCPU:1&in_tree={uuid_of('cell-30')}": ["host-30"],
        "resources=VCPU:1,DISK_GB:10": ["host-59", "pool"],
    }
    for query, roots in cases.items():
        for limit in ("", "&limit=1"):
            found, read = trees_read(fleet, query + limit)
            assert found == set(map(uuid_of, roots)), query
            assert read <= 3, query


def test_limit_ends_the_walk(fleet):
    found, read = trees_read(fleet, "resources=VCPU:1&limit=2")

    assert found == {uuid_of("host-57"), uuid_of("host-0")}  # the roomiest, and the first of the spread
    assert read < HOSTS / 4


def test_columns_read_from_yesterdays_fleet_still_give_todays_answer(fleet):
    query = "resources=VCPU:32"
    assert trees_read(fleet, query)[0] == {uuid_of("host-57")}

    for number in range(0, HOSTS, 2):
        fleet.set_inventories(uuid_of(f"cell-{number}"), {"VCPU": 32})

    assert trees_read(fleet, query)[0] == {uuid_of(f"host-{number}") for number in (57, *range(0, HOSTS, 2))}
