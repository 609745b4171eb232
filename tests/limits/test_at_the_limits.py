"""The largest request that each limit allows is served, by every engine."""

import itertools
import string

import pytest

from tests.limits import requests
from tests.limits.requests import AGGREGATES, HOST, TRAITS, build_fleet
from tests.stress.claiming import placement_of
from tests.stress.run import IS_LONG
from tests.support.client import succeeded
from tests.support.databases import ENGINES

LARGEST_SEARCHES = {
    "groups": requests.groups(256),
    "groups in one subtree": requests.groups(256) + "&same_subtree=" + ",".join(map(str, range(1, 257))),
    "filters": requests.filters(1024),
    "classes": requests.classes(32),
    "classes of one provider": requests.classes(32, "1"),
    "traits": requests.traits(128),
    "traits of one provider": requests.traits(128, "1"),
    "traits of the root": "resources=VCPU:1&root_required=" + ",".join(TRAITS[:128]),
    "memberships": requests.memberships(32),
    "aggregates": requests.any_aggregate(1000),
    "all that one group can hold": "&".join(
        [
            requests.classes(32),
            "required=" + ",".join(TRAITS[:128]),
            *(f"member_of=in:{','.join([AGGREGATES[n], *AGGREGATES[40 + 30 * n :][:30]])}" for n in range(32)),
        ]
    ),
}


@pytest.fixture
def fleet(client):
    build_fleet(client)
    client.version = "1.101"
    return client


def test_the_largest_searches_are_answered_and_explained(fleet):
    for name, query in LARGEST_SEARCHES.items():
        assert any(HOST in candidate for candidate in fleet.candidates(f"{query}&order=pack")), name
        if IS_LONG or name in ("groups", "traits"):
            explanation = fleet.search(query.replace(":1", ":2000000000", 1))["explanation"]
            assert explanation["steps"][-1]["remaining"] == 0, name


def test_the_longest_list_of_trait_names(client):
    names = map("".join, itertools.product(string.ascii_letters, repeat=3))
    listed = ",".join([TRAITS[0], *itertools.islice(names, 16_300)])
    assert client.read(f"/traits?name=in:{listed}") == {"traits": [TRAITS[0]]}


@pytest.mark.engines(*(ENGINES if IS_LONG else ["sqlite"]))  # which takes the fewest parameters
def test_the_most_consumers_are_placed_rewritten_and_released(client):
    client.version = "1.101"
    client.provider("host", {"VCPU": 10_000})
    succeeded(client.put("/affinity_rules/close", {"workloads": ["web", "web"], "policy": "affinity"}))
    succeeded(client.post("/placements", placement_of(requests.consumers(10_000), "VCPU:1", workload="web")))
    succeeded(client.post("/allocations", requests.claims(10_000, consumer_generation=1)))
    assert client.usages(HOST) == {"VCPU": 10_000}
    succeeded(client.post("/allocations", requests.claims(10_000, consumer_generation=2, allocations={})))
    assert client.usages(HOST) == {"VCPU": 0}
