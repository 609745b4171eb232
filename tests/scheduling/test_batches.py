"""POST /placements: how a batch is chosen, and that it is claimed whole or not at all."""

from collections import Counter
from uuid import uuid4

import pytest

from tests.scheduling.scheduler import ONE, refusal
from tests.support.client import amounts_of, succeeded, uuid_of

ZONE, VM = uuid_of("zone"), uuid_of("vm")
SELECTIONS = ["reweigh", "first_hosts"]


def test_what_is_answered_is_what_is_claimed(any_api):
    api = any_api
    pool, host = api.pool("pool", {"DISK_GB": 100}, [ZONE]), api.provider("host", aggregates=[ZONE])
    cells = [api.provider(f"cell{n}", {"VCPU": 4}, parent=host) for n in (0, 1)]
    placed = api.placements("resources=DISK_GB:10&resources_cpu=VCPU:3", 2, workload="web")
    for cell, (consumer, placement) in zip(cells, placed.items(), strict=True):
        assert placement["root_provider_uuid"] == host
        assert placement["mappings"] == {"": [pool], "_cpu": [cell]}
        assert amounts_of(placement) == api.holdings(consumer) == {pool: {"DISK_GB": 10}, cell: {"VCPU": 3}}
        assert api.consumer(consumer)["workload"] == "web"
    assert api.usages(pool) == {"DISK_GB": 20}


@pytest.mark.parametrize(
    ("fields", "hosts"),
    [
        ({}, "large large large medium large"),
        ({"order": "pack"}, "small small medium medium medium"),
        ({"selection": "first_hosts"}, "large medium small large medium"),
        ({"selection": "first_hosts", "order": "pack"}, "small medium large small medium"),
    ],
)
def test_order_and_selection_come_from_the_body_or_the_configuration(make_api, fields, hosts):
    plain = make_api()
    plain.hosts(small=2, medium=4, large=13)
    assert plain.place(ONE, 5, dry_run=True, **fields) == hosts.split()
    configured = make_api(**fields)
    configured.names = plain.names
    assert configured.place(ONE, 5) == hosts.split()


def test_first_hosts_passes_over_a_host_that_has_filled(api):
    api.hosts(a=1, b=3, c=2)
    assert api.place(ONE, 6, selection="first_hosts") == list("bcabcb")


@pytest.mark.parametrize("selection", SELECTIONS)
def test_a_batch_moves_on_when_a_pool_runs_out(api, selection):
    other_zone = uuid_of("other zone")
    api.pool("near", {"DISK_GB": 30}, [ZONE])
    api.pool("far", {"DISK_GB": 1000}, [other_zone])
    for name in "ab":
        api.provider(name, {"VCPU": 8}, aggregates=[ZONE])
    api.provider("c", {"VCPU": 8}, aggregates=[other_zone])
    hosts = api.place("resources=VCPU:1,DISK_GB:10", 11, order="pack", selection=selection)
    assert hosts.count("c") == 8
    assert api.usages(uuid_of("near")) == {"DISK_GB": 30}


def test_a_pool_is_still_on_offer_after_the_host_that_found_it_has_changed(api):
    api.pool("pool", {"DISK_GB": 4}, [ZONE])
    api.provider("host", {"DISK_GB": 5}, traits=["CUSTOM_FAST"], aggregates=[ZONE])
    hosts = api.place("resources=DISK_GB:1&root_required=CUSTOM_FAST", 9)
    assert hosts[:7] == ["host", "pool"] * 3 + ["host"]


@pytest.mark.parametrize("selection", SELECTIONS)
def test_a_wide_host_is_filled_to_its_last_device(api, selection):
    host = api.provider("host")
    for number in range(12):
        api.provider(f"gpu{number}", {"PGPU": 1}, parent=host)
    request = "&".join(f"resources{n}=PGPU:1" for n in range(1, 5))
    placed = api.placements(request, 3, selection=selection)
    assert len({gpu for placement in placed.values() for gpu in placement["allocations"]}) == 12


def test_a_batch_reaches_pools_beyond_the_candidates_that_are_weighed(api):
    api.provider("host", {"VCPU": 64}, aggregates=[ZONE])
    for number in range(12):
        api.pool(f"pool{number}", {"DISK_GB": 1}, [ZONE])
    request = ONE + "".join(f"&resources{n}=DISK_GB:1" for n in range(1, 5))
    assert api.place(request, 3) == ["host"] * 3


@pytest.mark.parametrize("selection", SELECTIONS)
def test_a_batch_that_does_not_fit_claims_nothing(any_api, selection):
    hosts = any_api.hosts(a=2, b=3)
    consumers = [str(uuid4()) for _ in range(6)]
    error = refusal(any_api.try_place(consumers=consumers, selection=selection), 409, "no_valid_host")
    assert error["fitted"] == 5
    assert [step["remaining"] for step in error["explanation"]["steps"]] == [2, 0]
    assert [any_api.usages(host) for host in hosts] == [{"VCPU": 0}] * 2
    assert len(any_api.place(consumers=consumers[:5], selection=selection)) == 5


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_consumer_that_holds_allocations_stops_the_whole_batch(any_api, dry_run):
    (host,) = any_api.hosts(host=8)
    any_api.place(consumers=[VM])
    error = refusal(any_api.try_place(consumers=[uuid_of("new"), VM.upper()], dry_run=dry_run), 409)
    assert VM in error["detail"]
    assert "already holds allocations" in error["detail"]
    assert any_api.usages(host) == {"VCPU": 1}


def test_a_dry_run_changes_neither_the_fleet_nor_the_workers_view_of_it(api):
    (host,) = api.hosts(host=2)
    before = api.search(ONE), api.generation(host)
    assert api.place(ONE, 2, dry_run=True) == api.place(ONE, 2, dry_run=True) == ["host"] * 2
    assert (api.search(ONE), api.generation(host)) == before


@pytest.mark.parametrize("selection", SELECTIONS)
@pytest.mark.parametrize(("size", "hosts"), [(1, "a"), (3, "abc"), (100, "abcde")])
def test_host_subset_size_picks_evenly_among_the_best_hosts(api, selection, size, hosts):
    api.hosts(e=2, d=4, c=8, b=16)
    best = api.provider("a")
    for number in range(4):  # four candidates, but one host
        api.provider(f"cell{number}", {"VCPU": 32}, parent=best)
    fields = {"host_subset_size": size, "selection": selection, "dry_run": True}
    picks = Counter(api.place(**fields)[0] for _ in range(15 * len(hosts)))
    assert sorted(picks) == list(hosts)
    assert min(picks.values()) >= 7, picks


def test_host_subset_size_has_a_configured_default(make_api):
    api = make_api(host_subset_size=2)
    api.hosts(a=8, b=4, c=2)
    assert {api.place(dry_run=True)[0] for _ in range(20)} == {"a", "b"}
    assert {api.place(dry_run=True, host_subset_size=1)[0] for _ in range(10)} == {"a"}


def test_first_hosts_with_a_subset_still_uses_every_host_once_a_round(api):
    api.hosts(a=9, b=8, c=7, d=6, e=5)
    hosts = api.place(ONE, 10, selection="first_hosts", host_subset_size=3)
    assert sorted(hosts[:5]) == sorted(hosts[5:]) == list("abcde")


def test_a_random_batch_draws_afresh_for_each_consumer(api):
    api.hosts(**dict.fromkeys("abcd", 1000))
    hosts = api.place(ONE, 800, order="random", dry_run=True)
    assert all(160 <= hosts.count(host) <= 240 for host in "abcd"), Counter(hosts)
    repeats = sum(hosts[n] == hosts[n + 1] for n in range(799))
    assert 160 <= repeats <= 240


def test_the_largest_batch_is_placed_and_one_more_is_refused(api):
    hosts = api.hosts(a=6000, b=6000)
    detail = refusal(api.try_place(ONE, 10_001), 400)["detail"]
    assert "10000" in detail
    assert "consumers" in detail
    assert len(api.place(ONE, 10_000)) == 10_000
    assert [api.usages(host) for host in hosts] == [{"VCPU": 5000}] * 2


def test_reweigh_spreads_over_pools_when_hosts_have_too_many_candidates_to_weigh(api):
    for name in ("first", "second"):
        api.provider(name, {"VCPU": 100}, aggregates=[ZONE])
    for number in range(30):
        api.pool(f"disk-{number}", {"DISK_GB": 1000}, [ZONE])
    subnets = [api.pool(f"subnet-{number}", {"IPV4_ADDRESS": 20}, [ZONE]) for number in range(8)]

    api.place("resources=VCPU:1,DISK_GB:10,IPV4_ADDRESS:1", 16)

    assert [api.usages(subnet)["IPV4_ADDRESS"] for subnet in subnets] == [2] * 8


def test_first_hosts_gives_each_pool_a_turn_when_only_pools_are_asked_for(api):
    for name, total in {"large": 1000, "medium": 900, "small": 100}.items():
        api.pool(name, {"DISK_GB": total}, [ZONE])

    assert api.place("resources=DISK_GB:10", 3, selection="first_hosts") == ["large", "medium", "small"]


def group(request, *names, **fields):
    return {"request": request, "consumers": list(map(uuid_of, names))} | fields


def hosts_of(api, groups, **fields):
    placements = succeeded(api.try_place_groups(groups, **fields))["placements"]
    return [api.names[placement["root_provider_uuid"]] for placement in placements.values()]


def test_a_host_with_its_own_disk_leaves_the_pool_to_one_without(any_api):
    pool = any_api.pool("pool", {"DISK_GB": 150}, [ZONE])
    own = any_api.provider("own", {"VCPU": 4, "DISK_GB": 100}, aggregates=[ZONE])
    any_api.provider("diskless", {"VCPU": 4}, aggregates=[ZONE])
    assert sorted(any_api.place("resources=VCPU:4,DISK_GB:100", 2)) == ["diskless", "own"]
    assert (any_api.usages(own)["DISK_GB"], any_api.usages(pool)["DISK_GB"]) == (100, 100)


@pytest.mark.parametrize("order", ["spread", "pack", "roomiest", "random", "dense"])
@pytest.mark.parametrize(
    ("children", "query", "count"),
    [
        ([{"VCPU": 8}, {"VCPU": 16}], "resources1=VCPU:4&resources2=VCPU:8", 2),
        ([{"VGPU": 2}] * 3, "resources1=VGPU:1&resources2=VGPU:1", 3),
    ],
)
def test_a_batch_that_fits_only_one_way_is_placed(api, order, children, query, count):
    host = api.provider("host")
    for number, inventories in enumerate(children):
        api.provider(f"child{number}", inventories, parent=host)
    assert api.place(query, count, order=order) == ["host"] * count


def test_groups_still_follow_the_order_and_soft_rules_where_they_can(api):
    api.hosts(a=8, b=9, c=10, d=11, large=32)
    api.rule("web", "web", "soft-anti-affinity")
    api.run("web", "d")
    groups = [group("resources=VCPU:2", "w1", "w2", "w3", workload="web"), group("resources=VCPU:32", "db")]
    assert hosts_of(api, groups) == ["c", "b", "a", "large"]


def test_groups_that_attract_each_other_go_where_both_fit(any_api):
    any_api.provider("roomy", {"VCPU": 64})
    any_api.provider("both", {"VCPU": 8, "VGPU": 1})
    any_api.rule("web", "db", "affinity")
    groups = [group(ONE, "w1", "w2", workload="web"), group("resources=VGPU:1", "db", workload="db")]
    assert hosts_of(any_api, groups) == ["both"] * 3


def test_a_group_is_founded_in_a_rack_that_holds_it_all(api):
    api.version, racks = "1.102", [uuid_of("rack-1"), uuid_of("rack-2")]
    for name, size, rack in [("large", 4, racks[0]), ("a", 3, racks[1]), ("b", 3, racks[1])]:
        api.provider(name, {"VCPU": size}, aggregates=[rack])
    succeeded(api.put("/scopes/rack", {"aggregates": racks}))
    api.rule("web", "web", "affinity", scope="rack")
    assert set(api.place(ONE, 5, workload="web")) == {"a", "b"}


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_consumer_that_was_released_is_placed_by_the_rules_of_its_workload(api, dry_run):
    api.hosts(small=4, large=64)
    api.rule("web", "db", "anti-affinity")
    api.run("db", "large")
    api.run("web", "small", consumer=VM)
    api.release(VM)
    assert api.place(consumers=[uuid_of("new"), VM, uuid_of("newer")], dry_run=dry_run) == ["large", "small", "large"]
    assert dry_run or api.consumer(VM)["workload"] == "web"


def test_groups_share_the_limit_on_consumers(api):
    halves = [group(ONE, *(f"{half}{n}" for n in range(5001))) for half in "ab"]
    assert "the limit is 10000" in refusal(api.try_place_groups(halves), 400)["detail"]
    assert "100" in refusal(api.try_place_groups([group(ONE, str(n)) for n in range(101)]), 400)["detail"]


def test_groups_that_need_more_devices_than_there_are_get_an_exact_refusal(api):
    """Each would fit alone, and there are too many ways to choose their devices to try them all."""
    host = api.provider("host")
    for number in range(16):
        api.provider(f"gpu{number}", {"PGPU": 1}, parent=host)
    eight, five = ("&".join(f"resources{n}=PGPU:1" for n in range(1, size + 1)) for size in (8, 5))
    error = refusal(api.try_place_groups([group(eight, "a"), group(five, "b", "c")]), 409, "no_valid_host")
    assert (error["fitted"], error["exact"]) == (2, True)
