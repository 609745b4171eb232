"""Rules between flavors decide where nova puts servers. Left to itself, it would put them all on host0."""

from collections import Counter

import pytest

from tests.nova.cloud import HOSTS, RACKS

_RACK_OF = {host: rack for rack, hosts in RACKS.items() for host in hosts}


def per_rack(cloud, servers):
    return sorted(Counter(_RACK_OF[host] for host in cloud.hosts_of(servers)).values())


def test_one_soft_rule_binds_both_flavors_in_any_project_and_no_other_flavor(cloud):
    cloud.rule("WEB", "BATCH", "soft-anti-affinity")
    web, batch = cloud.flavor("WEB"), cloud.flavor("BATCH")
    assert cloud.host_of(cloud.boot(web)) == "host0"
    assert cloud.host_of(cloud.boot(batch, project="another")) == "host1"
    assert cloud.host_of(cloud.boot(cloud.flavor())) == "host0"
    cloud.take_down("host0")
    assert cloud.host_of(cloud.boot(web, project="a third")) == "host2"


@pytest.mark.parametrize("settings", [{"plugin": False}, {"butterfly": {"workload_weight_multiplier": 0}}], ids=str)
def test_nova_ignores_a_soft_rule_without_the_weigher(cloud, settings):
    cloud.configure(**settings)
    cloud.rule("WEB", "BATCH", "soft-anti-affinity")
    assert cloud.hosts_of([cloud.boot(cloud.flavor("WEB")), cloud.boot(cloud.flavor("BATCH"))]) == ["host0"] * 2


def test_soft_affinity_follows_the_greater_weight(cloud):
    cloud.rule("WEB", "CACHE", "soft-affinity", weight=0.25)
    cloud.rule("WEB", "DB", "soft-affinity", weight=0.5)
    cloud.rule("WEB", "BATCH", "soft-anti-affinity", weight=1_000_000)
    for workload, host in {"BATCH": "host0", "CACHE": "host1", "DB": "host9"}.items():
        cloud.boot(cloud.flavor(workload), host=host)
    assert cloud.host_of(cloud.boot(cloud.flavor("WEB"))) == "host9"


def test_a_short_list_holds_the_one_host_without_a_conflict_and_others_in_reserve(cloud):
    cloud.rule("WEB", "WEB", "soft-anti-affinity")
    cloud.rule("WEB", "BATCH", "soft-anti-affinity")
    assert cloud.hosts_of(cloud.boot_many(9, cloud.flavor("WEB"))) == list(HOSTS)[:9]

    cloud.configure(scheduler={"max_placement_results": 2})
    batch = cloud.flavor("BATCH")
    assert cloud.host_of(cloud.boot(batch)) == "host9"
    cloud.take_down("host9")
    assert cloud.host_of(cloud.boot(batch)) != "host9"


def test_a_soft_rule_gives_way_when_no_other_host_is_up(cloud):
    cloud.rule("WEB", "WEB", "soft-anti-affinity")
    cloud.take_down(*list(HOSTS)[2:])
    assert cloud.hosts_of(cloud.boot_many(4, cloud.flavor("WEB"))) == ["host0", "host0", "host1", "host1"]


def test_a_soft_rule_gives_way_to_build_failures(cloud):
    cloud.rule("WEB", "DB", "soft-affinity")
    cloud.boot(cloud.flavor("DB"), host="host8")
    web = cloud.flavor("WEB")
    assert cloud.host_of(cloud.boot(web, metadata={"fail_on": "host8"})) == "host0"
    cloud.control("audit_host", "host8")
    cloud.configure(filter_scheduler={"build_failure_weight_multiplier": 1_000_000})  # nova's default
    assert cloud.host_of(cloud.boot(web)) != "host8"


def test_soft_affinity_with_itself_keeps_a_multi_create_together(cloud):
    cloud.take_down(*list(HOSTS)[:5])  # nova would spread servers over the like hosts that are left
    assert len(set(cloud.hosts_of(cloud.boot_many(2, cloud.flavor())))) == 2
    cloud.rule("WEB", "WEB", "soft-affinity")
    assert len(set(cloud.hosts_of(cloud.boot_many(3, cloud.flavor("WEB"))))) == 1


def test_a_soft_rule_over_racks_spreads_a_multi_create_evenly(cloud):
    cloud.racks()
    cloud.rule("DB", "DB", "soft-anti-affinity", scope="rack")
    flavor = cloud.flavor("DB")
    servers = [cloud.boot(flavor), *cloud.boot_many(6, flavor)]
    assert per_rack(cloud, servers) == [2, 2, 3]


def test_a_server_counts_in_its_rack_after_nova_has_filtered_out_its_host(cloud):
    cloud.racks()
    cloud.rule("DB", "DB", "soft-anti-affinity", scope="rack")
    servers = cloud.boot_many(3, cloud.flavor("DB"), {"group": cloud.server_group("anti-affinity")})
    assert per_rack(cloud, servers) == [1, 1, 1]


def test_hard_anti_affinity_needs_no_plugin(cloud):
    cloud.configure(plugin=False)
    cloud.rule("WEB", "BATCH", "anti-affinity")
    cloud.rule("BATCH", "BATCH", "anti-affinity")
    web, batch = cloud.boot(cloud.flavor("WEB")), cloud.flavor("BATCH")
    assert cloud.hosts_of(cloud.boot_many(2, batch, project="another")) == ["host1", "host2"]
    assert cloud.finds_no_host(batch, host="host0")
    with pytest.raises(AssertionError, match=r"No valid host|NoValidHost"):
        cloud.live_migrate(web, "host1", force=True)
    cloud.live_migrate(web)
    assert cloud.host_of(web) == "host3"


def test_hard_affinity_needs_no_plugin(cloud):
    cloud.configure(plugin=False)
    cloud.rule("WEB", "CACHE", "affinity")
    cloud.boot(cloud.flavor("CACHE"), host="host9")
    web = cloud.flavor("WEB")
    assert cloud.host_of(cloud.boot(web)) == "host9"
    assert cloud.finds_no_host(web, host="host0")


def test_a_hard_rule_over_racks_binds_boots_moves_and_evacuations(cloud):
    cloud.racks()
    cloud.rule("DB", "DB", "anti-affinity", scope="rack")
    flavor = cloud.flavor("DB")
    servers = sorted(cloud.boot_many(3, flavor), key=cloud.host_of)
    assert per_rack(cloud, servers) == [1, 1, 1]
    assert cloud.finds_no_host(flavor)

    before = cloud.hosts_of(servers)
    cloud.live_migrate(servers[1])
    cloud.disable(before[2])
    cloud.evacuate(servers[2])
    assert set(cloud.hosts_of(servers)) & set(before) == {"host0"}
    assert per_rack(cloud, servers) == [1, 1, 1]
