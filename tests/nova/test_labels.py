"""A flavor names its servers' workload, and the label follows each server through all that nova does to it."""

import pytest

from tests.nova.cloud import trait_of
from tests.support.client import succeeded


def label_by_hand(cloud, server, workload):
    succeeded(cloud.placement.put(f"/consumers/{server}/workload", {"workload": workload}, version="1.102"))


def test_a_boot_takes_its_flavors_workload_with_no_plugin(cloud):
    cloud.configure(plugin=False)
    assert cloud.workload_of(cloud.boot(cloud.flavor("WEB"))) == "WEB"
    assert cloud.workload_of(cloud.boot(cloud.flavor())) is None


def test_a_multi_create_labels_every_server(cloud):
    assert [cloud.workload_of(server) for server in cloud.boot_many(3, cloud.flavor("WEB"))] == ["WEB"] * 3


def test_a_reschedule_labels_the_server_on_its_alternate_host(cloud):
    server = cloud.boot(cloud.flavor("WEB"), metadata={"fail_on": "host0"})
    assert (cloud.host_of(server), cloud.workload_of(server)) == ("host1", "WEB")


def test_a_flavor_that_names_two_workloads_boots_nothing(cloud):
    flavor = cloud.flavor("WEB")
    cloud.name_workload(flavor, "BATCH")
    assert cloud.finds_no_host(flavor)
    assert any(trait_of("WEB") in line and trait_of("BATCH") in line for line in cloud.log.read_text().splitlines())


def test_unshelving_sets_the_flavors_workload_again(cloud):
    server = cloud.boot(cloud.flavor("WEB"))
    succeeded(cloud.placement.delete(f"/consumers/{server}/workload", version="1.102"))
    cloud.act(server, "shelve", then="SHELVED_OFFLOADED")
    cloud.act(server, "unshelve")
    assert cloud.workload_of(server) == "WEB"


def test_a_label_set_by_hand_outlasts_shelving(cloud):
    server = cloud.boot(cloud.flavor())
    label_by_hand(cloud, server, "DB")
    cloud.act(server, "shelve", then="SHELVED_OFFLOADED")
    cloud.act(server, "unshelve")
    assert cloud.workload_of(server) == "DB"


@pytest.mark.parametrize("by_hand", [False, True], ids=["from the flavor", "by hand"])
def test_moves_and_healing_keep_the_label(cloud, by_hand):
    server = cloud.boot(cloud.flavor(None if by_hand else "WEB"))
    if by_hand:
        label_by_hand(cloud, server, "WEB")

    cloud.live_migrate(server)
    assert (cloud.host_of(server), cloud.workload_of(server)) == ("host1", "WEB")
    cloud.live_migrate(server, "host5", force=True)
    assert (cloud.host_of(server), cloud.workload_of(server)) == ("host5", "WEB")
    cloud.evacuate(server)
    assert (cloud.host_of(server), cloud.workload_of(server)) == ("host0", "WEB")
    cloud.placement.release(server)
    assert cloud.control("heal_allocations", server) == 0
    assert cloud.workload_of(server) == "WEB"


@pytest.mark.parametrize(("old", "new"), [("WEB", "BATCH"), ("WEB", None), (None, "BATCH")])
def test_a_resize_takes_the_new_flavors_workload_and_a_revert_the_old(cloud, old, new):
    server, larger = cloud.boot(cloud.flavor(old), host="host1"), cloud.flavor(new, vcpus=2)
    cloud.resize(server, larger)
    assert (cloud.host_of(server), cloud.workload_of(server)) == ("host0", new)
    cloud.act(server, "revertResize")
    assert (cloud.host_of(server), cloud.workload_of(server)) == ("host1", old)
    cloud.resize(server, larger)
    cloud.act(server, "confirmResize")
    assert cloud.workload_of(server) == new


@pytest.mark.parametrize("new", ["BATCH", None])
def test_a_label_set_by_hand_outlasts_a_resize_and_its_revert(cloud, new):
    server = cloud.boot(cloud.flavor())
    label_by_hand(cloud, server, "DB")
    cloud.resize(server, cloud.flavor(new, vcpus=2))
    assert cloud.workload_of(server) == "DB"
    cloud.act(server, "revertResize")
    assert cloud.workload_of(server) == "DB"


def test_hard_anti_affinity_with_itself_allows_a_resize_on_the_same_host(cloud):
    cloud.rule("DB", "DB", "anti-affinity")
    server, larger = cloud.boot(cloud.flavor("DB")), cloud.flavor("DB", vcpus=2)
    cloud.resize(server, larger)
    assert (cloud.host_of(server), cloud.workload_of(server)) == ("host0", "DB")
    cloud.act(server, "revertResize")
    assert (cloud.host_of(server), cloud.workload_of(server)) == ("host0", "DB")


def test_only_hard_rules_bind_the_moves_of_a_server_that_is_older_than_its_flavors_trait(cloud):
    flavor = cloud.flavor()
    old = cloud.boot(flavor, host="host5")
    cloud.name_workload(flavor, "WEB")
    cloud.live_migrate(old, "host6")
    assert (cloud.host_of(old), cloud.workload_of(old)) == ("host6", None)

    label_by_hand(cloud, old, "WEB")
    cloud.boot(cloud.flavor("BATCH"), host="host0")
    cloud.boot(cloud.flavor("CACHE"), host="host1")
    cloud.rule("WEB", "BATCH", "anti-affinity")
    cloud.rule("WEB", "CACHE", "soft-anti-affinity")
    cloud.live_migrate(old)
    assert (cloud.host_of(old), cloud.workload_of(old)) == ("host1", "WEB")
