"""Batches where the plain path is left: exact layouts under soft rules, kept workloads, and disabled hosts."""

from collections import Counter
from uuid import uuid4

import pytest

from placement.objects.scheduling import turns
from placement.objects.scheduling.layouts import packing
from placement.services import place
from tests.scheduling.nova import trait_of
from tests.scheduling.scheduler import ONE, refusal
from tests.support.client import succeeded, uuid_of

LINK = uuid_of("link")


@pytest.fixture
def api(api):
    api.version = "1.102"
    return api


def released(api, workload, host):
    consumer = str(uuid4())
    api.run(workload, host, consumer=consumer)
    api.release(consumer)
    return consumer


@pytest.mark.parametrize("selection", ["reweigh", "first_hosts"])
@pytest.mark.parametrize(("order", "has_soft_rule"), [("pack", True), ("spread", True), ("spread", False)])
def test_a_layout_is_spread_as_the_soft_rule_or_the_order_asks(api, order, has_soft_rule, selection):
    """The first host wins the first consumer, but its rack is too small for all eight."""
    api.racks(small="a", large="bcde")
    api.rule("db", "db", "affinity", scope="rack")
    if has_soft_rule:
        api.rule("db", "db", "soft-anti-affinity", "apart")
    hosts = api.place("resources=VCPU:2", 8, workload="db", order=order, selection=selection)
    assert Counter(hosts) == dict.fromkeys("bcde", 2)


def test_a_layout_that_saves_a_pool_keeps_consumers_apart(api):
    """Under pack, the hosts with disks of their own would use up the pool that the other two need."""
    api.pool("pool", {"DISK_GB": 20}, [LINK])
    for name in "ab":
        api.provider(name, {"VCPU": 3, "DISK_GB": 100}, aggregates=[LINK])
    for name in "cd":
        api.provider(name, {"VCPU": 4}, aggregates=[LINK])
    api.rule("db", "db", "soft-anti-affinity")
    hosts = api.place("resources=VCPU:1,DISK_GB:10", 8, workload="db", order="pack")
    assert Counter(hosts) == {"a": 3, "b": 3, "c": 1, "d": 1}


def test_groups_that_must_be_together_get_true_scores_away_from_a_partner_that_runs(api):
    api.hosts(full=1, free=8)
    api.run("db", "full")
    api.rule("web", "db", "affinity")
    groups = [{"request": ONE, "consumers": [str(uuid4())], "workload": name} for name in ("web", "db")]
    placements = succeeded(api.try_place_groups(groups))["placements"].values()
    assert [(one["root_provider_uuid"], 0 < one["score"] < 1) for one in placements] == [(uuid_of("free"), True)] * 2


def test_a_group_that_must_share_a_host_is_not_tried_on_every_host(api, monkeypatch):
    """The totals of the first hosts promise room for three, but their cells hold two."""
    monkeypatch.setattr(turns, "_MOST_HOSTS_TRIED", 2)
    for name, cells in [*((f"host{n}", (5, 5)) for n in range(6)), ("last", (6, 3))]:
        host = api.provider(name)
        for number, total in enumerate(cells):
            api.provider(f"{name}-{number}", {"VCPU": total}, parent=host)
    api.rule("db", "db", "affinity")
    tried, most_copies = set(), turns._most_copies
    monkeypatch.setattr(turns, "_most_copies", lambda offer: tried.add(offer.tree.id) or most_copies(offer))
    assert api.place("resources=VCPU:3", 3, workload="db") == ["last"] * 3
    assert len(tried) == 2


@pytest.mark.parametrize("dry_run", [True, False])
def test_a_kept_workload_brings_its_soft_rules(any_api, dry_run):
    api = any_api
    api.hosts(best=16, other=4)
    api.run("web", "best")
    api.rule("web", "db", "soft-anti-affinity")
    consumers = [str(uuid4()), released(api, "db", "other"), str(uuid4())]
    assert api.place(consumers=consumers, dry_run=dry_run) == ["best", "other", "best"]
    assert dry_run or list(api.holdings(consumers[1])) == [uuid_of("other")]


def test_null_ends_a_kept_workload_and_its_rules(api):
    api.hosts(best=16, other=4)
    api.run("db", "best")
    api.rule("db", "db", "anti-affinity")
    consumer = released(api, "db", "other")
    assert api.place(consumers=[consumer], workload=None) == ["best"]
    assert api.read(f"/consumers/{consumer}/workload")["workload"] is None
    assert api.drain_plan(hosts=[uuid_of("other")], member_of=None, to=None)["fits"]


def test_a_workload_kept_from_a_hand_label_binds_a_request_from_a_flavor(api):
    api.hosts(best=16, other=4)
    api.run("db", "best")
    api.rule("db", "db", "anti-affinity")
    api.create_custom("traits", [trait_of("WEB")])
    consumer = released(api, "db", "other")
    assert api.place(f"{ONE}&required=!{trait_of('WEB')}", consumers=[consumer]) == ["other"]
    assert api.consumer(consumer)["workload"] == "db"


def test_only_kept_workloads_with_rules_count_towards_the_limit_on_groups(api, monkeypatch):
    monkeypatch.setattr(place, "MOST_SHAPES", 1)
    api.hosts(host=8)
    consumers = [released(api, workload, "host") for workload in ("web", "db")]
    assert api.place(consumers=consumers, dry_run=True) == ["host"] * 2
    api.rule("db", "db", "anti-affinity")
    assert "2 groups, and the limit is 1" in refusal(api.try_place(consumers=consumers), 400)["detail"]


def test_a_drain_that_is_out_of_time_stops_planning_around_those_left_behind(api, monkeypatch):
    monkeypatch.setattr(packing, "MAX_SECONDS", 0)
    old, _ = api.hosts(old=8, new=8)
    api.run("db", "old", "old")
    api.run(None, "old", consumer=uuid_of("plain"))
    api.rule("db", "db", "anti-affinity")
    plan = api.drain_plan(hosts=[old])
    assert (plan["fits"], list(plan["moves"]), len(plan["unplaced"])) == (False, [uuid_of("plain")], 2)
    api.carry_out(plan)


def test_naming_a_pool_does_not_open_disabled_hosts(api):
    pool = api.pool("pool", {"DISK_GB": 100}, [LINK])
    off = api.provider("off", {"VCPU": 16}, aggregates=[LINK], traits=["COMPUTE_STATUS_DISABLED"])
    api.provider("on", {"VCPU": 2}, aggregates=[LINK])
    query = f"resources1=DISK_GB:1&in_tree1={pool}&{ONE}"
    assert api.headroom(query)["count"] == 2
    assert api.place(query) == ["on"]
    assert api.place(f"{query}&in_tree={off}") == ["off"]
