"""Soft and hard rules, by every route that searches or claims."""

import pytest

from tests.scheduling.scheduler import ONE, refusal
from tests.support.client import claim_body, succeeded, uuid_of

ZONE, VM, OTHER = uuid_of("zone"), uuid_of("vm"), uuid_of("other")
SELECTIONS = ["reweigh", "first_hosts"]
EITHER_WAY = pytest.mark.parametrize(("resident", "newcomer"), [("web", "batch"), ("batch", "web")])


def on(host, workload, **fields):
    return claim_body({uuid_of(host): {"VCPU": 1}}, workload=workload, **fields)


def by_put(api, workload, host):
    return api.put(f"/allocations/{VM}", on(host, workload))


def by_post(api, workload, host):
    return api.post("/allocations", {VM: on(host, workload)})


def by_reshape(api, workload, host):
    provider = uuid_of(host)
    shape = {"resource_provider_generation": api.generation(provider), "inventories": {"VCPU": {"total": 9}}}
    return api.post("/reshaper", {"inventories": {provider: shape}, "allocations": {VM: on(host, workload)}})


@EITHER_WAY
def test_a_soft_rule_outranks_order_and_strands_no_room(api, resident, newcomer):
    api.hosts(crowded=8, shared=3, clean=2)
    api.rule("web", "batch", "soft-anti-affinity")
    api.run(resident, "crowded", "crowded", "shared", project_id="another")
    assert api.ranking(f"{ONE}&order=spread&workload={newcomer}") == ["clean", "shared", "crowded"]
    assert api.ranking(f"{ONE}&workload={newcomer}&limit=1") == ["clean"]
    assert api.ranking(f"{ONE}&order=spread&workload=bystander") == ["crowded", "clean", "shared"]
    assert api.place(ONE, 10, workload=newcomer) == ["clean"] * 2 + ["shared"] * 2 + ["crowded"] * 6


@pytest.mark.parametrize("selection", SELECTIONS)
def test_chance_never_outranks_a_soft_rule(api, selection):
    api.hosts(shared=64, a=4, b=4)
    api.rule("web", "batch", "soft-anti-affinity")
    api.run("web", "shared")
    hosts = api.place(ONE, 9, workload="batch", order="random", host_subset_size=3, selection=selection)
    assert hosts.index("shared") == 8


def test_weights_choose_the_lesser_conflict_and_attraction_never_buys_one(api):
    api.hosts(db=8, webs=8, friend_and_foe=8, empty=8, friend=8)
    api.rule("batch", "db", "soft-anti-affinity", "db", weight=2.5)
    api.rule("batch", "web", "soft-anti-affinity", "web")
    api.rule("cache", "batch", "soft-affinity", "cache", weight=100)
    api.run("db", "db")
    api.run("web", "webs", "webs", "friend_and_foe")
    api.run("cache", "friend", "friend_and_foe")
    assert api.ranking(f"{ONE}&workload=batch") == ["friend", "empty", "friend_and_foe", "webs", "db"]


@pytest.mark.parametrize(
    ("policy", "hosts"), [("soft-anti-affinity", "abcabca"), ("soft-affinity", "aaaaaab")], ids=["apart", "together"]
)
def test_a_soft_group_counts_the_earlier_consumers_of_its_batch(api, policy, hosts):
    api.hosts(a=6, b=3, c=2)
    api.rule("web", "web", policy)
    assert api.place(ONE, 7, workload="web") == list(hosts)


@EITHER_WAY
@pytest.mark.parametrize(("policy", "allowed"), [("anti-affinity", "b"), ("affinity", "a")])
def test_a_hard_rule_filters_searches_and_placements(any_api, resident, newcomer, policy, allowed):
    api = any_api
    api.hosts(a=3, b=2)
    api.rule("web", "batch", policy)
    assert api.ranking(f"{ONE}&workload={newcomer}") == ["a", "b"]
    api.run(resident, "a")
    assert api.ranking(f"{ONE}&workload={newcomer}") == [allowed]
    assert api.ranking(ONE) == ["a", "b"]
    assert refusal(api.try_place(ONE, 3, workload=newcomer), 409, "no_valid_host")["fitted"] == 2
    assert api.place(ONE, 2, workload=newcomer) == [allowed] * 2


@pytest.mark.parametrize(("policy", "barred", "allowed"), [("anti-affinity", "a", "b"), ("affinity", "b", "a")])
def test_a_hard_rule_holds_every_kind_of_write(any_api, policy, barred, allowed):
    api = any_api
    api.hosts(a=8, b=8)
    api.rule("web", "batch", policy, "the-rule")
    api.run("web", "a", project_id="another")
    for write in (by_put, by_post, by_reshape):
        assert "the-rule" in refusal(write(api, "batch", barred), 409, "affinity_violation")["detail"]
        assert api.holdings(VM) == {}
        succeeded(write(api, "batch", allowed))
        api.release(VM)


def test_a_soft_rule_refuses_no_write(api):
    api.hosts(a=8)
    api.rule("web", "batch", "soft-anti-affinity")
    api.run("web", "a")
    for write in (by_put, by_post, by_reshape):
        assert write(api, "batch", "a").status_code == 204
        api.release(VM)


@pytest.mark.parametrize(
    ("policy", "second", "good", "bad"),
    [
        ("anti-affinity", "batch", "b", "a"),
        ("anti-affinity", "web", "b", "a"),
        ("affinity", "batch", "a", "b"),
        ("affinity", "web", "a", "b"),
    ],
)
def test_consumers_of_one_write_are_held_to_the_rule_among_themselves(api, policy, second, good, bad):
    api.hosts(a=8, b=8)
    api.rule("web", second, policy)
    refusal(api.post("/allocations", {VM: on("a", "web"), OTHER: on(bad, second)}), 409, "affinity_violation")
    succeeded(api.post("/allocations", {VM: on("a", "web"), OTHER: on(good, second)}))


def test_two_that_repel_can_swap_hosts_in_one_write(api):
    api.hosts(a=1, b=1)
    api.rule("web", "batch", "anti-affinity")
    succeeded(api.post("/allocations", {VM: on("a", "web"), OTHER: on("b", "batch")}))
    swapped = {VM: on("b", "web", consumer_generation=1), OTHER: on("a", "batch", consumer_generation=1)}
    assert api.post("/allocations", swapped).status_code == 204


def test_children_of_one_root_are_together_and_users_of_one_pool_are_not(any_api):
    api = any_api
    pool = api.pool("pool", {"DISK_GB": 100}, [ZONE])
    for name in "ab":
        host = api.provider(name, aggregates=[ZONE])
        for cell in "01":
            api.provider(name + cell, {"VCPU": 4}, parent=host)
    api.rule("web", "batch", "anti-affinity")
    api.claim(VM, {uuid_of("a0"): {"VCPU": 1}, pool: {"DISK_GB": 1}}, workload="web")
    refusal(api.try_run("batch", "a1"), 409, "affinity_violation")
    assert api.ranking("resources=DISK_GB:1&workload=batch") == ["pool"]
    assert api.place("resources=VCPU:1,DISK_GB:1", 2, workload="batch") == ["b", "b"]


@pytest.mark.parametrize("selection", SELECTIONS)
def test_a_group_that_repels_takes_one_host_each(api, selection):
    api.hosts(a=64, b=4, c=2)
    api.rule("web", "web", "anti-affinity")
    assert refusal(api.try_place(ONE, 4, workload="web", selection=selection), 409)["fitted"] == 3
    assert api.place(ONE, 3, workload="web", selection=selection) == list("abc")


@pytest.mark.parametrize("selection", SELECTIONS)
def test_a_new_group_that_attracts_finds_a_host_for_all_of_it(api, selection):
    api.hosts(small=2, medium=5, large=8)
    api.rule("web", "web", "affinity")
    fields = {"workload": "web", "order": "pack", "selection": selection}
    assert refusal(api.try_place(ONE, 9, **fields), 409)["fitted"] == 8
    assert api.place(ONE, 3, **fields) == ["medium"] * 3
    assert refusal(api.try_place(ONE, 3, **fields), 409)["fitted"] == 2


def test_a_new_group_picks_at_random_among_the_best_clean_hosts(api):
    api.hosts(shared=64, a=8, b=8, c=4)
    api.rule("mpi", "mpi", "affinity", "together")
    api.rule("mpi", "web", "soft-anti-affinity", "apart")
    api.run("web", "shared")
    batches = {"".join(api.place(ONE, 2, workload="mpi", host_subset_size=4, dry_run=True)) for _ in range(20)}
    assert batches == {"aa", "bb", "cc"}


def test_affinity_lets_go_when_the_other_workload_has_gone(api):
    api.hosts(a=8, b=8)
    api.rule("web", "db", "affinity")
    api.run("db", "a", consumer=VM)
    assert api.ranking(f"{ONE}&workload=web") == ["a"]
    api.release(VM)
    assert api.ranking(f"{ONE}&workload=web") == ["a", "b"]


def test_every_worker_sees_a_change_of_rule_or_workload_at_once(make_api):
    api, reader = make_api(), make_api()
    api.hosts(a=8, b=8)
    reader.names, query = api.names, f"{ONE}&workload=batch"
    api.run("web", "a", consumer=VM)
    assert reader.ranking(query) == ["a", "b"]
    api.rule("web", "batch", "anti-affinity")
    assert reader.ranking(query) == ["b"]
    api.run("db", "a", consumer=VM, consumer_generation=1)
    assert reader.ranking(query) == ["a", "b"]
    api.rule("db", "batch", "affinity")
    assert reader.ranking(query) == ["a"]
    succeeded(api.delete("/affinity_rules/rule"))
    assert reader.ranking(query) == ["a", "b"]


def test_a_new_rule_moves_nothing_and_lets_those_in_breach_stay(api):
    api.hosts(a=8, b=8)
    api.run("web", "a", consumer=VM)
    api.run("batch", "a", "b")
    assert api.rule("web", "batch", "anti-affinity")["violating_hosts"] == 1
    api.run("web", "a", consumer=VM, vcpus=2, consumer_generation=1)
    refusal(api.try_run("web", "b", VM, consumer_generation=2), 409, "affinity_violation")
    refusal(api.try_run("web", "a"), 409, "affinity_violation")


def test_taking_a_workload_is_an_arrival(api):
    api.hosts(a=8)
    api.rule("web", "batch", "anti-affinity")
    api.run("web", "a")
    api.run(None, "a", consumer=VM)
    refusal(api.try_run("batch", "a", VM, consumer_generation=1), 409, "affinity_violation")


def test_reading_a_rule_counts_the_hosts_that_break_it(any_api):
    api = any_api
    api.hosts(a=8, b=8, c=8, d=8)
    api.run("web", "a", "a", "b", "c")
    api.run("db", "a", "d")
    breaches = {
        ("db", "anti-affinity"): 1,
        ("db", "soft-anti-affinity"): 1,
        ("db", "affinity"): 3,
        ("web", "anti-affinity"): 1,
        ("web", "soft-affinity"): 2,
        ("absent", "affinity"): 0,
        ("DB", "anti-affinity"): 0,
    }
    for number, (other, policy) in enumerate(breaches):
        api.rule("web", other, policy, f"r{number}")
    listed = api.read("/affinity_rules")["affinity_rules"]
    assert [rule["violating_hosts"] for rule in listed] == list(breaches.values())


def test_a_resize_takes_its_consumers_rules_and_does_not_conflict_with_itself(any_api):
    any_api.hosts(a=8, b=8, c=8)
    any_api.rule("web", "web", "anti-affinity")
    any_api.run("web", "a", consumer=VM)
    any_api.run("web", "b")
    assert any_api.ranking(f"{ONE}&workload=web") == ["c"]
    assert any_api.ranking(f"{ONE}&replacing={VM}") == ["a", "c"]


def test_a_resize_in_place_is_offered_on_a_host_that_broke_the_rule_before_it_was_made(api):
    api.hosts(shared=8)
    api.run("web", "shared")
    api.run("batch", "shared", consumer=VM)
    api.rule("batch", "web", "anti-affinity")

    assert api.ranking(f"resources=VCPU:4&replacing={VM}") == ["shared"]
    assert api.ranking("resources=VCPU:4&workload=batch") == []
    succeeded(api.try_run("batch", "shared", VM, vcpus=4, consumer_generation=1))
