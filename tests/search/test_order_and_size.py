"""Which candidates come first, and how many there may be."""

import logging
from collections import Counter

import pytest

from tests.search.examples import ZONE, host_with_devices, hosts_of, like_groups, unordered
from tests.support.client import uuid_of


def three_hosts(client):
    """With 3, 1 and 2 devices."""
    for name, count in (("a", 3), ("b", 1), ("c", 2)):
        host_with_devices(client, name, count)
    return map(uuid_of, "abc")


def test_every_host_gives_one_candidate_before_any_gives_a_second(client):
    a, b, c = three_hosts(client)
    assert hosts_of(client.search("resources=PGPU:1")) == [a, b, c, a, c, a]
    assert hosts_of(client.search("resources=PGPU:1&limit=4")) == [a, b, c, a]


@pytest.mark.engines("sqlite")
def test_depth_first_finishes_one_host_before_the_next(make_client):
    client = make_client({"placement": {"allocation_candidates_generation_strategy": "depth-first"}})
    a, b, c = three_hosts(client)
    assert hosts_of(client.search("resources=PGPU:1")) == [a, a, a, b, c, c]
    assert hosts_of(client.search("resources=PGPU:1&limit=4")) == [a, a, a, b]


def test_different_allocations_come_before_rearrangements(sqlite_client):
    host_with_devices(sqlite_client, "host", 5)
    found = sqlite_client.candidates(f"{like_groups(3)}&group_policy=isolate")
    assert len(found) == 5 * 4 * 3
    assert len({frozenset(candidate) for candidate in found[:10]}) == 10


def test_limit_is_filled_from_past_many_hosts_that_fail_only_in_combination(client):
    for number in range(70):
        client.provider(f"small-{number}", {"VCPU": 1})
    large = [client.provider(f"large-{number}", {"VCPU": 2}) for number in range(3)]
    query = "resources=VCPU:1&resources1=VCPU:1"
    assert hosts_of(client.search(f"{query}&limit=1")) == large[:1]
    assert hosts_of(client.search(f"{query}&limit=3")) == large


@pytest.mark.parametrize("count", [11, 12])
def test_a_fleet_that_takes_several_reads_gives_each_host_once_and_in_order(client, monkeypatch, count):
    monkeypatch.setattr("placement.objects.scheduling.offers._MOST_AT_ONCE", 4)
    hosts = [client.provider(f"host-{number}", {"VCPU": 1}) for number in range(count)]
    assert hosts_of(client.search("resources=VCPU:1")) == hosts


@pytest.mark.engines("sqlite")
def test_a_candidate_that_many_hosts_reach_counts_once_towards_limit(client):
    for number in range(5):
        client.provider(f"diskless-{number}", {"VCPU": 1}, aggregates=[ZONE])
    pool = client.pool("pool", {"DISK_GB": 10}, [ZONE])
    local = client.provider("local", {"DISK_GB": 10})
    answer = client.search("resources=DISK_GB:1&limit=2")
    assert sorted(hosts_of(answer)) == sorted(answer["provider_summaries"]) == sorted([pool, local])


@pytest.mark.engines("sqlite")
def test_randomized_answers_sample_all_hosts_fairly(make_client):
    client = make_client({"placement": {"randomize_allocation_candidates": True}})
    hosts = [client.provider(f"host-{number}", {"PGPU": 1}) for number in range(9)]
    host_with_devices(client, "wide", 12)
    picks = Counter(host for _ in range(100) for host in hosts_of(client.search("resources=PGPU:1&limit=5")))
    # Each host expects 50. A fair sample leaves these bounds less than once in a billion runs.
    assert set(picks) == {*hosts, uuid_of("wide")}
    assert all(17 <= count <= 83 for count in picks.values()), picks


@pytest.mark.parametrize(
    ("limit", "count", "truncated"),
    [("", 4, True), ("&limit=5", 4, True), ("&limit=4", 4, False), ("&limit=2", 2, False)],
)
def test_the_configured_cap_cuts_an_answer_and_says_so(make_sqlite_client, caplog, limit, count, truncated):
    client = make_sqlite_client({"placement": {"max_allocation_candidates": 4}})
    a, b, c = three_hosts(client)
    caplog.set_level(logging.INFO)

    answer = client.search(f"resources=PGPU:1{limit}", version="1.101")
    assert hosts_of(answer) == ([a, b, c, a] if count == 4 else [a, c])  # with two places, the shortlist
    assert answer.get("truncated", False) is truncated
    assert ("max_allocation_candidates" in caplog.text) is truncated
    assert set(client.search(f"resources=PGPU:1{limit}")) == {"allocation_requests", "provider_summaries"}


def test_an_answer_that_just_fills_the_cap_is_not_truncated(make_sqlite_client):
    client = make_sqlite_client({"placement": {"max_allocation_candidates": 6}})
    three_hosts(client)
    answer = client.search("resources=PGPU:1", version="1.101")
    assert len(answer["allocation_requests"]) == 6
    assert "truncated" not in answer


def test_the_default_cap_is_100000_candidates(sqlite_client):
    host_with_devices(sqlite_client, "host", 60)
    response = sqlite_client.get(f"/allocation_candidates?{like_groups(3)}&group_policy=isolate")
    assert response.content.count(b'"mappings"') == 100_000  # of 60 * 59 * 58


@pytest.mark.parametrize("strategy", ["breadth-first", "depth-first"])
def test_the_default_cap_keeps_an_answer_near_64_mb_and_loses_no_host(make_sqlite_client, strategy):
    client = make_sqlite_client({"placement": {"allocation_candidates_generation_strategy": strategy}})
    devices = [host_with_devices(client, name, 16)[0] for name in "abc"]
    groups = "&".join(f"resources{uuid_of('port')}-{number}=PGPU:1" for number in range(16))
    content = client.get(f"/allocation_candidates?{groups}&group_policy=none").content
    assert 40e6 < len(content) < 80e6
    assert all(f'["{device}"]'.encode() in content for device in devices)


def test_three_repeats_keep_their_old_meaning_until_the_version_that_ends_it(sqlite_client):
    client = sqlite_client
    red = client.provider("red", {"VCPU": 2}, traits=["CUSTOM_RED"])
    blue = client.provider("blue", {"VCPU": 2}, traits=["CUSTOM_BLUE"])
    policies = f"{like_groups(2, 'VCPU:1')}&group_policy=none&group_policy=isolate"
    limits = "resources=VCPU:1&limit=1&limit=2"
    traits = "resources=VCPU:1&required=CUSTOM_RED&required=CUSTOM_BLUE"

    assert unordered(client.candidates(policies)) == unordered([{red: {"VCPU": 2}}, {blue: {"VCPU": 2}}])
    assert len(client.candidates(limits)) == 1
    assert client.candidates(traits, version="1.38") == [{blue: {"VCPU": 1}}]
    assert client.candidates(traits, version="1.39") == []
    for query in (policies, limits):
        assert client.get(f"/allocation_candidates?{query}", version="1.101").status_code == 400


def test_white_space_around_values_is_ignored(sqlite_client):
    host = sqlite_client.provider("host", {"VCPU": 2, "DISK_GB": 2}, traits=["CUSTOM_RED"], aggregates=[ZONE])
    values = {
        "resources": "VCPU:1, DISK_GB:1",
        "required": "CUSTOM_RED , !HW_NUMA_ROOT",
        "root_required": "CUSTOM_RED",
        "member_of": ZONE,
        "in_tree": host,
        "group_policy": "none",
        "limit": "1",
    }
    padded = {name: f" {value}\t" for name, value in values.items()}
    assert hosts_of(sqlite_client.read("/allocation_candidates", params=padded)) == [host]
