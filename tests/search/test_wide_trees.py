"""Many like devices and many like groups, where trying every arrangement would never end.

Nothing here is timed. A search that wastes more than `max_search_steps` is refused, so a low setting
shows that an answer took little work.
"""

import pytest

from tests.search.examples import host_with_devices, like_groups, unordered
from tests.support.client import error_of, uuid_of

FEW_STEPS = 20_000


@pytest.fixture
def frugal(make_sqlite_client):
    return make_sqlite_client({"placement": {"max_search_steps": FEW_STEPS}})


def count(client, query, version="1.39"):
    found = client.search(query, version=version)["allocation_requests"]
    assert len(set(map(repr, found))) == len(found)
    return len(found)


@pytest.mark.parametrize("policy", ["none", "isolate"])
@pytest.mark.parametrize("groups", [8, 16, 31, 32])
def test_like_groups_on_32_devices(frugal, groups, policy):
    devices = host_with_devices(frugal, "host", 32)
    query = f"{like_groups(groups)}&group_policy={policy}&limit=1000"
    different = {8: 1000, 16: 1000, 31: 32, 32: 1}[groups]

    assert count(frugal, query) == 1000
    assert count(frugal, query, "1.33") == count(frugal, query, "1.101") == different

    frugal.claim(uuid_of("vm"), {device: {"PGPU": 1} for device in devices[groups - 1 :]})
    for version in ("1.33", "1.39", "1.101"):
        assert count(frugal, query, version) == 0


def test_one_candidate_of_six_gpus_in_eight(frugal):
    host_with_devices(frugal, "host", 8)
    [found] = frugal.candidates(f"{like_groups(6)}&group_policy=none&limit=1")
    assert list(found.values()) == [{"PGPU": 1}] * 6


@pytest.mark.parametrize("devices", [8, 31])
def test_more_isolated_groups_than_devices_though_the_units_would_do(frugal, devices):
    host_with_devices(frugal, "host", devices, units=2)
    assert count(frugal, f"{like_groups(devices + 1)}&group_policy=isolate") == 0
    assert count(frugal, f"{like_groups(devices + 1)}&group_policy=none&limit=5") == 5


def test_devices_with_room_left_over_that_no_group_can_use(frugal):
    host_with_devices(frugal, "host", 24, units=3)
    assert count(frugal, f"{like_groups(25, 'PGPU:2')}&group_policy=none") == 0


def test_devices_that_differ_in_what_the_search_does_not_ask_about(frugal):
    host = frugal.provider("host")
    for n in range(24):
        frugal.provider(f"gpu-{n}", {"PGPU": 1, "VGPU": n + 1}, parent=host, traits=[f"CUSTOM_SLOT_{n}"])
    assert count(frugal, f"{like_groups(25)}&group_policy=none") == 0


def test_two_kinds_of_group_that_fit_alone_but_not_together(frugal):
    host_with_devices(frugal, "host", 24, units=2)
    query = f"{like_groups(12)}&{like_groups(13, 'PGPU:2', first=13)}"
    assert count(frugal, f"{query}&group_policy=isolate") == 0
    assert count(frugal, f"{query}&group_policy=none&limit=10") == 10


def test_like_groups_that_must_share_a_numa_node(frugal):
    host = frugal.provider("host")
    for node in ("node-0", "node-1"):
        host_with_devices(frugal, node, 16, parent=host, traits=["HW_NUMA_ROOT"])

    def on_one_node(groups):
        listed = ",".join(["_node", *map(str, range(1, groups + 1))])
        return f"{like_groups(groups)}&required_node=HW_NUMA_ROOT&same_subtree={listed}&group_policy=none"

    assert count(frugal, on_one_node(16), "1.101") == 2
    assert count(frugal, on_one_node(16) + "&limit=1000") == 1000
    assert count(frugal, on_one_node(17)) == 0


def test_23_of_24_devices_is_24_candidates(make_client):
    client = make_client({"placement": {"max_search_steps": FEW_STEPS}})
    devices = host_with_devices(client, "host", 24)
    expected = [{device: {"PGPU": 1} for device in devices if device != spare} for spare in devices]
    assert unordered(client.candidates(like_groups(23), version="1.101")) == unordered(expected)


def test_a_search_that_wastes_more_steps_than_allowed_is_refused(make_sqlite_client):
    client = make_sqlite_client()
    host = client.provider("host")
    for n in range(5):
        client.provider(f"device-{n}", {"PGPU": 21 + 2 * n}, parent=host)
    # Even amounts leave a unit over on each odd device, and only one amount is odd: 123 of the 125 cannot be had.
    amounts = [1, 4, 6, 8, 10, 12, 14, 16, 16, 18, 18]
    query = "&".join(f"resources{n}=PGPU:{amount}" for n, amount in enumerate(amounts, 1)) + "&group_policy=none"
    assert client.candidates(query) == []

    refused = make_sqlite_client({"placement": {"max_search_steps": 10}}).get(f"/allocation_candidates?{query}")
    assert refused.status_code == 400
    assert "limit of 10 steps" in error_of(refused)["detail"]


@pytest.mark.parametrize("policy", ["none", "isolate"])
def test_two_kinds_of_group_on_like_devices_give_one_candidate_while_mappings_are_hidden(frugal, policy):
    host = frugal.provider("host")
    for number in range(20):
        frugal.provider(f"gpu-{number}", {"PGPU": 1}, parent=host, traits=["CUSTOM_A"])
    fussy = "&".join(f"required{number}=CUSTOM_A" for number in range(1, 11))
    groups = "&".join(f"resources{number}=PGPU:1" for number in range(1, 21))

    assert count(frugal, f"{groups}&{fussy}&group_policy={policy}&limit=1000", "1.31") == 1


def test_many_hosts_that_each_take_a_little_backtracking_do_not_add_up_to_a_refusal(make_sqlite_client):
    client = make_sqlite_client({"placement": {"max_search_steps": 300}})
    for number in range(30):
        host = client.provider(f"host-{number}")
        for size in (1000 + number, 900, 700):  # only 600 + 400, 500 + 400 and 700 fit
            client.provider(f"nic-{number}-{size}", {"SRIOV_NET_VF": size}, parent=host)
    sizes = enumerate([700, 600, 500, 400, 400], 1)
    query = "&".join(f"resources{number}=SRIOV_NET_VF:{size}" for number, size in sizes)

    assert count(client, f"{query}&group_policy=none&limit=30") == 30
