"""From 1.101 an aggregate on a root covers its tree, and a listing counts what a host can reach."""

import pytest

from tests.search.examples import OTHER_ZONE, ZONE, unordered

# gabbits/membership.yaml takes the same rules through every engine.
pytestmark = pytest.mark.engines("sqlite")


@pytest.fixture
def numa_nodes(client):
    host = client.provider("host", aggregates=[ZONE])
    return [client.provider(name, {"VCPU": 4}, parent=host) for name in ("node-0", "node-1")]


def listed(client, query, version):
    return {p["name"] for p in client.read(f"/resource_providers?{query}", version=version)["resource_providers"]}


def test_numa_nodes_are_in_the_aggregate_of_their_host(client, numa_nodes):
    whole = f"resources=VCPU:2&member_of={ZONE}"
    split = f"resources1=VCPU:1&member_of1={ZONE}&resources2=VCPU:1&member_of2={ZONE}"

    found = client.candidates(whole, version="1.101")
    assert unordered(found) == unordered({node: {"VCPU": 2}} for node in numa_nodes)
    assert client.candidates(split, version="1.101") == [{node: {"VCPU": 1} for node in numa_nodes}]
    assert client.candidates(f"{split}&group_policy=isolate", version="1.39") == []


def test_a_forbidden_aggregate_covers_the_tree_too(client, numa_nodes):
    query = f"resources1=VCPU:1&member_of1=!{ZONE}"
    assert len(client.candidates(query, version="1.39")) == len(numa_nodes)
    assert client.candidates(query, version="1.101") == []


def test_a_listing_by_aggregate_takes_in_children_only_from_1_101(client, numa_nodes):
    assert listed(client, f"member_of={ZONE}", "1.39") == {"host"}
    assert listed(client, f"member_of=!{ZONE}", "1.39") == {"node-0", "node-1"}
    assert listed(client, f"member_of={ZONE}", "1.101") == {"host", "node-0", "node-1"}
    assert listed(client, f"member_of=!{ZONE}", "1.101") == set()


def test_a_listing_by_resources_includes_hosts_whose_disk_is_in_a_pool(client):
    client.pool("pool", {"DISK_GB": 100}, [ZONE])
    client.provider("diskless", {"VCPU": 8}, aggregates=[ZONE])
    client.provider("cut off", {"VCPU": 8}, aggregates=[OTHER_ZONE])
    client.provider("local", {"VCPU": 8, "DISK_GB": 100})

    assert listed(client, "resources=VCPU:1,DISK_GB:10", "1.39") == {"local"}
    assert listed(client, "resources=VCPU:1,DISK_GB:10", "1.101") == {"local", "diskless"}
    assert listed(client, "resources=VCPU:1,DISK_GB:101", "1.101") == set()


def test_pages_of_a_listing_by_resources_hold_each_host_once(client):
    client.pool("pool", {"DISK_GB": 100}, [ZONE])
    hosts = [client.provider(f"diskless-{n}", {"VCPU": 8}, aggregates=[ZONE]) for n in range(3)]
    hosts += [client.provider(f"local-{n}", {"VCPU": 8, "DISK_GB": 100}) for n in range(2)]
    client.provider("cut off", {"VCPU": 8})
    path = "/resource_providers?resources=VCPU:1,DISK_GB:10&limit=2"

    pages, marker = [], ""
    for _ in range(3):
        pages.append([p["uuid"] for p in client.read(path + marker, version="1.101")["resource_providers"]])
        marker = f"&marker={pages[-1][-1]}"

    assert pages == [sorted(hosts)[:2], sorted(hosts)[2:4], sorted(hosts)[4:]]


def test_a_listing_by_resources_holds_hosts_on_pools_and_others_to_the_same_traits(client):
    client.pool("pool", {"DISK_GB": 100}, [ZONE])
    for name, traits in (("fast", ["HW_CPU_X86_AVX2"]), ("slow", [])):
        client.provider(f"{name} diskless", {"VCPU": 8}, traits=traits, aggregates=[ZONE])
        host = client.provider(f"{name} parent")
        client.provider(f"{name} child", {"VCPU": 8, "DISK_GB": 100}, traits=traits, parent=host)

    found = listed(client, "resources=VCPU:1,DISK_GB:10&required=in:HW_CPU_X86_AVX2,HW_CPU_X86_SSE", "1.101")
    assert found == {"fast diskless", "fast parent", "fast child"}
