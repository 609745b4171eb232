"""Requests that OpenStack Placement 16.0.0 answers wrongly, each with its right answer."""

import json

import pytest

from tests.search.examples import OTHER_ZONE, ZONE, unordered
from tests.support.client import amounts_of, claim_body, error_of, succeeded, uuid_of

NEWEST_TWO = ["1.39", "1.101"]
VM = uuid_of("vm")


@pytest.mark.engines("sqlite")
def test_a_class_in_both_kinds_of_group_is_summed_once(client):
    a = client.provider("a", {"VCPU": 8})
    b = client.provider("b", {"VCPU": 8}, parent=a)
    query = "resources=VCPU:1&resources1=VCPU:1"
    together, split = [{a: {"VCPU": 2}}, {b: {"VCPU": 2}}], {a: {"VCPU": 1}, b: {"VCPU": 1}}

    assert unordered(client.candidates(query, version="1.28")) == unordered(together)
    assert unordered(client.candidates(query, version="1.33")) == unordered([*together, split])
    for version in NEWEST_TWO:
        found = client.search(query, version=version)["allocation_requests"]
        assert unordered(map(amounts_of, found)) == unordered([*together, split, split])
        mappings = [(*c["mappings"][""], *c["mappings"]["1"]) for c in found]
        assert set(mappings) == {(a, a), (a, b), (b, a), (b, b)}


def test_a_pool_in_the_unsuffixed_group_serves_every_host(client):
    pool = client.pool("pool", {"DISK_GB": 100}, [ZONE])
    hosts = [client.provider(name, {"VCPU": 1}, aggregates=[ZONE]) for name in ("first", "second")]
    each = [{host: {"VCPU": 1}, pool: {"DISK_GB": 1}} for host in hosts]
    query = "resources=DISK_GB:1&resources1=VCPU:1"

    for version in ["1.25", *NEWEST_TWO]:
        assert unordered(client.candidates(query, version=version)) == unordered(each)
    for full, other in ((0, 1), (1, 0)):
        client.claim(VM, each[full])
        assert client.candidates(query) == [each[other]]
        client.release(VM)


def test_a_pool_may_be_a_child(client):
    host = client.provider("host", {"VCPU": 8}, aggregates=[ZONE])
    pool = client.pool("pool", {"DISK_GB": 100}, [ZONE], parent=client.provider("array"))
    for version in ["1.12", "1.29", *NEWEST_TWO]:
        found = client.candidates("resources=VCPU:1,DISK_GB:1", version=version)
        assert found == [{host: {"VCPU": 1}, pool: {"DISK_GB": 1}}]


def test_a_child_is_tested_on_its_aggregates_together_with_its_roots(client):
    root = client.provider("root", aggregates=[ZONE])
    child = client.provider("child", {"VCPU": 8}, parent=root, aggregates=[OTHER_ZONE])
    for version in ["1.24", *NEWEST_TWO]:
        found = client.candidates(f"resources=VCPU:1&member_of={ZONE}&member_of={OTHER_ZONE}", version=version)
        assert found == [{child: {"VCPU": 1}}]


def test_a_group_may_hold_nothing_but_a_forbidden_trait(client):
    host = client.provider("host", {"VCPU": 8})
    client.provider("bad host", {"VCPU": 8}, traits=["CUSTOM_BAD"])
    query = "resources1=VCPU:1&required2=!CUSTOM_BAD&same_subtree=1,2&group_policy=none"
    for version in ["1.36", *NEWEST_TWO]:
        assert client.search(query, version=version)["allocation_requests"] == [
            {"allocations": {host: {"resources": {"VCPU": 1}}}, "mappings": {"1": [host], "2": [host]}}
        ]


def test_a_claim_can_be_handed_over_after_max_unit_has_dropped(client):
    host = client.provider("host", {"VCPU": 8})
    client.claim(VM, {host: {"VCPU": 4}})
    client.set_inventories(host, {"VCPU": {"total": 8, "max_unit": 2}})
    migration = uuid_of("migration")
    handed = {migration: claim_body({host: {"VCPU": 4}}, consumer_type="MIGRATION")}

    assert client.post("/allocations", handed).status_code == 409  # beside the first, it would be worse
    assert client.post("/allocations", handed | {VM: claim_body({}, consumer_generation=1)}).status_code == 204
    assert list(client.read(f"/resource_providers/{host}/allocations")["allocations"]) == [migration]
    assert client.usages(host) == {"VCPU": 4}


def test_a_first_claim_that_is_empty_or_refused_leaves_no_consumer(client):
    host = client.provider("host", {"VCPU": 8})
    for amounts, status in [
        ({}, 204),
        ({uuid_of("nowhere"): {"VCPU": 1}}, 400),
        ({host: {"CUSTOM_UNKNOWN": 1}}, 400),
        ({host: {"VCPU": 9}}, 409),
        ({host: {"DISK_GB": 1}}, 409),
    ]:
        assert client.try_claim(VM, amounts).status_code == status
        assert client.try_claim(VM, {host: {"VCPU": 1}}).status_code == 204
        client.release(VM)


def test_usages_are_grouped_by_consumer_type_on_every_engine(client):
    host = client.provider("host", {"VCPU": 8})
    client.claim(VM, {host: {"VCPU": 2}})
    client.claim(uuid_of("second"), {host: {"VCPU": 3}})
    usages = client.read("/usages?project_id=project", version="1.38")
    assert usages == {"usages": {"INSTANCE": {"VCPU": 5, "consumer_count": 2}}}


def test_creating_the_same_provider_twice_is_a_uuid_clash(client):
    host = client.provider("host")
    again = client.post("/resource_providers", {"name": "host", "uuid": host})
    assert again.status_code == 409
    assert host in error_of(again)["detail"]
    assert "Conflicting resource provider name:" not in again.text


@pytest.mark.parametrize("spell", [str.upper, lambda uuid: uuid.replace("-", "")], ids=["upper", "undashed"])
def test_a_uuid_is_one_identity_however_it_is_spelled(client, spell):
    host = client.provider("host", {"VCPU": 8}, aggregates=[spell(ZONE)])
    child = client.provider("child", parent=spell(host))

    assert client.read(f"/resource_providers/{spell(child)}")["parent_provider_uuid"] == host
    assert client.read(f"/resource_providers/{spell(host)}/aggregates")["aggregates"] == [ZONE]
    assert client.post("/resource_providers", {"name": "twin", "uuid": spell(host)}).status_code == 409
    for query in (f"uuid={spell(host)}", f"member_of={spell(ZONE)}", f"in_tree={spell(child)}&name=host"):
        assert [p["uuid"] for p in client.read(f"/resource_providers?{query}")["resource_providers"]] == [host]
    for zone in (ZONE, spell(ZONE)):
        assert client.candidates(f"resources=VCPU:1&member_of=!{zone}") == []
        assert client.candidates(f"resources=VCPU:1&member_of={zone}&in_tree={spell(host)}") == [{host: {"VCPU": 1}}]

    succeeded(client.post("/allocations", {spell(VM): claim_body({spell(host): {"VCPU": 2}})}))
    assert client.try_claim(VM, {host: {"VCPU": 1}}).status_code == 409
    assert amounts_of(client.read(f"/allocations/{spell(VM)}")) == {host: {"VCPU": 2}}
    twice = {host: {"VCPU": 1}, spell(host): {"VCPU": 1}}
    assert client.try_claim(uuid_of("other"), twice).status_code == 400
    client.release(spell(VM))
    assert client.usages(host) == {"VCPU": 0}


@pytest.mark.parametrize("route", ["allocation_candidates", "resource_providers"])
def test_a_repeat_that_would_drop_part_of_the_request_is_refused(sqlite_client, route):
    for version in ["1.31", *NEWEST_TWO]:
        for query, named in [
            ("resources=VCPU:100,VCPU:1", "VCPU"),
            ("resources=VCPU:100&resources=DISK_GB:1", "resources"),
            (f"resources=VCPU:1&in_tree={uuid_of('a')}&in_tree={uuid_of('b')}", "in_tree"),
        ]:
            response = sqlite_client.get(f"/{route}?{query}", version=version)
            assert response.status_code == 400, query
            assert named in error_of(response)["detail"]


def test_impossible_values_are_refused_by_name_and_not_stored(client):
    host = client.provider("host", {"VCPU": 8})
    inventories = f"/resource_providers/{host}/inventories"
    before = client.read(inventories), client.read("/resource_providers")

    def inventory(value):
        return "PUT", inventories, {"resource_provider_generation": 1, "inventories": value}

    for (method, path, body), named in [
        (inventory({"VCPU": {"total": 8, "allocation_ratio": float("nan")}}), "allocation_ratio"),
        (inventory({"VCPU": {"total": 8, "allocation_ratio": -1.0}}), "allocation_ratio"),
        (inventory({"VCPU": {"total": 8, "reserved": 8, "allocation_ratio": -1.0}}), "allocation_ratio"),
        (inventory({"vcpu": 8}), "inventories"),
        (("PUT", f"/allocations/{VM}", claim_body({host: {"VCPU": 2**63}})), "resources"),
        (("PUT", f"/allocations/{VM}", claim_body({host: {"VCPU": 1}}, project_id="a\0b")), "project_id"),
        (("GET", f"/allocation_candidates?resources=VCPU:{2**63}", None), "resources"),
        (("GET", f"/resource_providers?resources=VCPU:{2**63}", None), "resources"),
        (("GET", "/allocation_candidates?resources=VCPU:1&limit=x&limit=1", None), "limit"),
        (("GET", "/resource_providers?name=a%00b", None), "name"),
        (("POST", "/resource_providers", {"name": "a\0b"}), "name"),
        (("POST", "/resource_providers", {"name": "a\ud800b"}), "name"),
    ]:
        response = client.request(method, path, body and json.dumps(body).encode())
        assert response.status_code == 400, (path, body, response.text)
        assert named in error_of(response)["detail"], (path, body)
    assert (client.read(inventories), client.read("/resource_providers")) == before
    assert client.usages(host) == {"VCPU": 0}
