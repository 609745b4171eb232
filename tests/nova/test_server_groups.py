"""With the filter, the claim enforces hard server groups."""

import pytest

from tests.nova.cloud import HOSTS

# A host checks the group again before it builds, and has nova try another. Without that check, as in a cell that
# cannot reach the API database, the scheduler's first choice is what is left to see.
NO_LATE_CHECK = {"workarounds": {"disable_group_policy_check_upcall": True}}
AT_RANDOM = {"filter_scheduler": {"host_subset_size": len(HOSTS)}}


def test_stock_nova_sends_parallel_boots_of_an_anti_affinity_group_to_one_host(cloud):
    cloud.configure(plugin=False, **NO_LATE_CHECK)
    assert cloud.hosts_of(cloud.race(3, cloud.flavor(), cloud.server_group("anti-affinity"))) == ["host0"] * 3


@pytest.mark.parametrize("settings", [NO_LATE_CHECK, {"scheduler": {"max_attempts": 1}}], ids=["no check", "no retry"])
def test_parallel_boots_of_an_anti_affinity_group_take_a_host_each(cloud, settings):
    cloud.configure(**settings)
    servers = cloud.race(3, cloud.flavor(), cloud.server_group("anti-affinity"))
    assert cloud.hosts_of(servers) == ["host0", "host1", "host2"]


def test_parallel_boots_honour_max_server_per_host_and_keep_their_workload(cloud):
    cloud.configure(**NO_LATE_CHECK)
    servers = cloud.race(5, cloud.flavor("WEB"), cloud.server_group("anti-affinity", max_server_per_host=2))
    assert cloud.hosts_of(servers) == ["host0", "host0", "host1", "host1", "host2"]
    assert {cloud.workload_of(server) for server in servers} == {"WEB"}


def test_parallel_boots_of_an_affinity_group_share_a_host_whichever_each_prefers(cloud):
    cloud.configure(**NO_LATE_CHECK, **AT_RANDOM)
    assert len(set(cloud.hosts_of(cloud.race(4, cloud.flavor(), cloud.server_group("affinity"))))) == 1


def test_groups_bind_neither_each_other_nor_when_they_are_soft_or_boundless(cloud):
    flavor = cloud.flavor()
    groups = [cloud.server_group("anti-affinity"), cloud.server_group("anti-affinity")]
    groups += [cloud.server_group("anti-affinity", max_server_per_host=10**30)] * 2
    servers = [cloud.boot(flavor, {"group": group}) for group in groups]
    soft = {"group": cloud.server_group("soft-anti-affinity")}
    servers += [cloud.boot(flavor, soft, host="host0") for _ in range(2)]
    assert cloud.hosts_of(servers) == ["host0"] * 6


def test_members_move_as_they_do_in_stock_nova_and_count_where_they_end_up(cloud):
    cloud.configure(**NO_LATE_CHECK)
    flavor, group = cloud.flavor(), cloud.server_group("anti-affinity")
    first, second = (cloud.boot(flavor, {"group": group}) for _ in range(2))
    cloud.resize(first, cloud.flavor(vcpus=2))
    cloud.act(first, "confirmResize")
    assert cloud.hosts_of([first, second]) == ["host0", "host1"]

    cloud.live_migrate(first)
    assert cloud.host_of(first) == "host2"
    cloud.live_migrate(second, "host2", force=True)
    assert cloud.host_of(second) == "host2"
    cloud.evacuate(second)
    assert cloud.host_of(second) == "host0"
    # With nova's own filter out of the way, only the claim knows where the members are.
    cloud.configure(filter_scheduler={"enabled_filters": ["ComputeFilter", "ServerGroupFilter"]}, **NO_LATE_CHECK)
    assert cloud.host_of(cloud.boot(flavor, {"group": group})) == "host1"


def test_a_member_that_leaves_frees_its_host(cloud):
    flavor, hints = cloud.flavor(), {"group": cloud.server_group("anti-affinity")}
    first = cloud.boot(flavor, hints)
    cloud.act(first, "shelve", then="SHELVED_OFFLOADED")
    assert cloud.host_of(cloud.boot(flavor, hints)) == "host0"
    cloud.act(first, "unshelve")
    assert cloud.host_of(first) == "host1"


def test_an_affinity_group_can_be_rescheduled_resized_rebuilt_and_forced_apart(cloud):
    cloud.configure(**NO_LATE_CHECK)
    flavor, hints = cloud.flavor(), {"group": cloud.server_group("affinity")}
    first = cloud.boot(flavor, hints, metadata={"fail_on": "host0"})
    second = cloud.boot(flavor, hints)
    cloud.resize(second, cloud.flavor(vcpus=2))
    cloud.act(second, "confirmResize")
    # Another image makes nova run its filters and weighers, with no candidates.
    cloud.act(first, "rebuild", {"imageRef": "76fa36fc-c930-4bf3-8c8a-ea2a2420deb6"})
    assert cloud.hosts_of([first, second]) == ["host1", "host1"]

    cloud.live_migrate(second, "host0", force=True)
    assert cloud.host_of(cloud.boot(flavor, hints)) == "host0"
