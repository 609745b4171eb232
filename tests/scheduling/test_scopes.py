"""Racks, zones and caps, through the API."""

import logging

import pytest

from tests.scheduling.scheduler import refusal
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
