"""Racks, zones and caps, through the API."""

import logging
from collections import Counter

import pytest

from tests.scheduling.scheduler import ONE, refusal
from tests.support.client import succeeded, uuid_of

EAST, WEST = uuid_of("east"), uuid_of("west")


@pytest.fixture
def api(api):
    api.version = "1.102"
    return api


def test_a_scope_is_created_replaced_listed_and_deleted(any_api):
    api = any_api
    api.version = "1.102"
    assert api.put("/scopes/rack", {"aggregates": [EAST.upper()]}).status_code == 201
    assert api.put("/scopes/rack", api.read("/scopes/rack")).status_code == 200
    api.scope("rack", "west", "east")
    api.scope("none")
    listed = [{"name": "none", "aggregates": []}, {"name": "rack", "aggregates": sorted([EAST, WEST])}]
    assert api.read("/scopes") == {"scopes": listed}
    api.rule("db", "db", "anti-affinity", "the-rule", scope="rack")
    assert "the-rule" in refusal(api.delete("/scopes/rack"), 409)["detail"]
    api.rule("db", "db", "anti-affinity", "the-rule")
    succeeded(api.delete("/scopes/rack"))
    for method in ("GET", "DELETE"):
        refusal(api.request(method, "/scopes/rack"), 404)


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/scopes/rack", {"aggregates": ["east"]}, "'east' is not a 'uuid'"),
        ("/scopes/rack", {"aggregates": [EAST, EAST.upper()]}, "twice"),
        ("/scopes/rack", {"aggregates": [EAST] * 10_001}, "10000"),
        ("/scopes/two words", {"aggregates": []}, "name"),
        ("/affinity_rules/r", {"workloads": ["a", "a"], "policy": "affinity", "scope": "rak"}, "no scope rak"),
        ("/affinity_rules/r", {"workloads": ["a", "a"], "policy": "affinity", "max_together": 2}, "max_together"),
        ("/affinity_rules/r", {"workloads": ["a", "b"], "policy": "anti-affinity", "max_together": 2}, "max_together"),
        ("/affinity_rules/r", {"workloads": ["a", "a"], "policy": "anti-affinity", "max_together": 0}, "max_together"),
    ],
)
def test_a_mistake_is_named(api, path, body, cause):
    assert cause in refusal(api.put(path, body), 400)["detail"]
    assert (api.read("/scopes")["scopes"], api.read("/affinity_rules")["affinity_rules"]) == ([], [])


def test_a_client_that_knows_no_scopes_neither_sees_nor_drops_them(api):
    api.scope("rack")
    api.rule("db", "db", "soft-anti-affinity", scope="rack", max_together=2)
    old = api.read("/affinity_rules/rule", version="1.101")
    assert not old.keys() & {"scope", "max_together"}
    for policy, cap in (("anti-affinity", 2), ("affinity", 1)):
        succeeded(api.put("/affinity_rules/rule", old | {"policy": policy}, version="1.101"))
        assert api.read("/affinity_rules/rule") == old | {"policy": policy, "scope": "rack", "max_together": cap}


def test_changing_a_scope_or_an_aggregate_moves_nothing_and_binds_the_next_claim(api):
    api.racks(east="ab", west="cd")
    api.rule("db", "db", "anti-affinity", scope="rack")
    api.run("db", "a", "c")
    assert "is in a rack that runs workload db" in refusal(api.try_run("db", "b"), 409, "affinity_violation")["detail"]
    api.set_aggregates(uuid_of("c"), [EAST])
    assert api.read("/affinity_rules/rule")["violating_hosts"] == 2
    api.run("db", "d")
    api.scope("rack", "west")
    assert api.read("/affinity_rules/rule")["violating_hosts"] == 0
    api.run("db", "b")


def test_only_a_roots_aggregates_put_a_host_in_a_rack(api):
    api.racks(east="a")
    api.provider("cell", {"VCPU": 8}, parent=api.provider("b"), aggregates=[EAST])
    api.provider("other cell", {"VCPU": 8}, parent=api.provider("c", aggregates=[EAST]))
    api.rule("db", "db", "anti-affinity", scope="rack")
    api.run("db", "a", "cell")
    refusal(api.try_run("db", "other cell"), 409, "affinity_violation")


@pytest.mark.parametrize("selection", ["reweigh", "first_hosts"])
@pytest.mark.parametrize(("order", "cap"), [("spread", 1), ("pack", 1), ("random", 2)])
def test_soft_anti_affinity_spreads_evenly_over_unequal_racks(api, selection, order, cap):
    racks = {"large": "abcde", "medium": "fg", "small": "h"}
    api.racks(**racks)
    api.rule("db", "db", "soft-anti-affinity", scope="rack", max_together=cap)
    hosts = api.place(ONE, 7, workload="db", order=order, selection=selection, host_subset_size=2)
    hosts += [host for _ in range(2) for host in api.place(ONE, workload="db", order=order)]
    in_racks = [rack for host in hosts for rack in racks if host in racks[rack]]
    assert sorted(Counter(in_racks[:7]).values()) == [2, 2, 3]
    assert set(Counter(in_racks).values()) == {3}


def test_a_batch_fills_each_rack_to_its_cap_and_the_explanation_names_the_rule(any_api):
    api = any_api
    api.racks(east="abc", west="de")
    api.provider("lone", {"VCPU": 8})
    api.rule("db", "db", "anti-affinity", "pairs", scope="rack", max_together=2)
    error = refusal(api.try_place(ONE, 7, workload="db", order="pack"), 409, "no_valid_host")
    assert error["fitted"] == 6 and "pairs" in error["detail"]
    assert api.place(ONE, 6, workload="db", order="pack") == ["a", "a", "d", "d", "lone", "lone"]
    message = api.search(f"{ONE}&workload=db")["explanation"]["message"]
    assert "are in a rack that runs 2 of workload db against the anti-affinity rule pairs" in message


def test_another_worker_sees_at_once_a_host_change_racks_and_a_scope_change(make_api):
    api, reader = make_api(), make_api()
    api.racks(east="ab", west="cd")
    reader.names = api.names
    api.rule("web", "db", "affinity", scope="rack")
    api.run("db", "a")
    changes = [
        (lambda: None, "ab"),
        (lambda: api.set_aggregates(uuid_of("c"), [WEST, EAST]), "abc"),
        (lambda: api.provider("e", {"VCPU": 8}, aggregates=[EAST]), "abce"),
        (lambda: succeeded(api.delete(f"/resource_providers/{uuid_of('b')}")), "ace"),
        (lambda: api.scope("rack", "west"), "a"),
        (lambda: api.set_aggregates(uuid_of("a"), [WEST]), "acd"),
    ]
    for change, hosts in changes:
        change()
        assert sorted(reader.ranking(f"{ONE}&workload=web")) == list(hosts)


def test_a_workload_with_very_many_partners_is_judged_like_any_other(any_api):
    api, tenants = any_api, [f"tenant{number}" for number in range(40)]
    api.racks(east="ab", west="cd")
    for tenant in tenants:
        api.rule("noisy", tenant, "soft-anti-affinity", tenant)
    api.rule("noisy", "db", "anti-affinity", scope="rack")
    api.run(tenants[0], "c", "c", "d")
    api.run("db", "a", consumer=uuid_of("db"))
    assert api.ranking(f"{ONE}&workload=noisy") == ["d", "c"]
    assert api.ranking(f"{ONE}&workload=noisy&replacing={uuid_of('db')}") == ["a", "b", "d", "c"]


def test_each_change_is_logged_once_with_its_old_and_new_values(api, caplog):
    with caplog.at_level(logging.INFO, "placement.audit"):
        for aggregate in ("east", "east", "west"):
            api.scope("rack", aggregate)
        for policy in ("affinity", "affinity", "anti-affinity"):
            api.rule("db", "db", policy)
        succeeded(api.delete("/affinity_rules/rule"))
        succeeded(api.delete("/scopes/rack"))
    lines = [record.getMessage() for record in caplog.records if record.name == "placement.audit"]
    assert len(lines) == 6 and all('user="admin"' in line for line in lines)
    assert f'old=["{EAST}"] new=["{WEST}"]' in lines[1]
    assert lines[3].index('"policy":"affinity"') < lines[3].index(" new=") < lines[3].index('"anti-affinity"')
    assert all(line.endswith("new=null") for line in lines[4:])
