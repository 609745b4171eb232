"""Capacity, expanded providers, consumers and aggregates."""

from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest
import sqlalchemy as sa

from placement.db import tables
from tests.operations.fleet import STORAGE, ZONE
from tests.support.client import amounts_of, error_of, succeeded, uuid_of
from tests.support.databases import execute

EXPAND = "expand=inventories,usages,traits,aggregates"


def pages(client, path, key):
    found = []
    while path:
        answer = client.read(path)
        found.append(answer[key])
        path = next((link["href"] for link in answer.get("links", ()) if link["rel"] == "next"), None)
    return found


def uuids(client, path, key):
    return [item["uuid"] for page in pages(client, path, key) for item in page]


def test_capacity_adds_up_every_provider(fleet):
    assert fleet.read("/capacity")["resources"] == {
        "DISK_GB": {"capacity": 100, "used": 40, "free": 60, "largest_free": 60, "providers": 1},
        "VCPU": {"capacity": 24, "used": 10, "free": 14, "largest_free": 12, "providers": 2},
        "VGPU": {"capacity": 8, "used": 3, "free": 5, "largest_free": 2, "providers": 2},
    }
    fleet.set_inventories(uuid_of("host"), {"VCPU": 1})
    cores = fleet.read("/capacity")["resources"]["VCPU"]
    assert (cores["capacity"], cores["used"], cores["free"]) == (17, 10, 12), "overfull counts as no room"


def test_capacity_takes_the_filters_of_a_search(fleet):
    expected = {
        f"member_of={ZONE}": {"VCPU": 24, "VGPU": 8},
        f"member_of={ZONE}&member_of={STORAGE}": {"VCPU": 8, "VGPU": 8},
        f"member_of=!{STORAGE}": {"VCPU": 16},
        f"in_tree={uuid_of('gpu-1')}": {"VCPU": 8, "VGPU": 8},
        f"in_tree={uuid_of('nothing')}": {},
        "required=in:CUSTOM_FAST,HW_CPU_X86_AVX": {"VCPU": 16, "VGPU": 4},
        "required=!COMPUTE_STATUS_DISABLED": {"VCPU": 16, "VGPU": 8, "DISK_GB": 100},
        "root_required=!COMPUTE_STATUS_DISABLED": {"VCPU": 16, "DISK_GB": 100},
    }
    for query, capacities in expected.items():
        found = fleet.read(f"/capacity?{query}")["resources"]
        assert {name: totals["capacity"] for name, totals in found.items()} == capacities, query


def test_the_largest_free_amount_is_the_largest_that_a_search_finds(fleet):
    fleet.provider("odd", {"PCPU": {"total": 50, "step_size": 8}, "FPGA": {"total": 9, "min_unit": 5}})
    fleet.claim(uuid_of("card"), {uuid_of("odd"): {"FPGA": 5}})
    largest = {name: one["largest_free"] for name, one in fleet.read("/capacity")["resources"].items()}
    assert (largest["PCPU"], largest.pop("FPGA")) == (48, 0)
    for name, amount in largest.items():
        assert fleet.candidates(f"resources={name}:{amount}")
        assert not any(fleet.candidates(f"resources={name}:{amount + more}") for more in (1, 2, 8))


def test_the_largest_capacities_add_up_exactly(client):
    for name in "abc":
        client.provider(name, {"VCPU": {"total": 2**31 - 1, "allocation_ratio": 1e30}})
    client.provider("d", {"VCPU": 2**31 - 1})
    cores = client.read("/capacity", version="1.101")["resources"]["VCPU"]
    assert cores["capacity"] == cores["free"] == 3 * 2**62 + 2**31 - 1


def test_expanded_providers_say_what_their_own_routes_say(fleet):
    fleet.provider("bare")
    listed = fleet.read(f"/resource_providers?{EXPAND}")["resource_providers"]
    assert len(listed) == 6
    for provider in listed:
        path = f"/resource_providers/{provider['uuid']}"
        parts = {part: fleet.read(f"{path}/{part}")[part] for part in EXPAND.partition("=")[2].split(",")}
        assert provider == fleet.read(path) | parts


def test_pages_of_providers_hold_what_one_listing_holds(fleet):
    for query in ("", f"member_of={STORAGE}", "resources=VCPU:1,DISK_GB:20", "resources=VGPU:1", "name=none"):
        path = f"/resource_providers?{EXPAND}&{query}"
        whole = sorted(fleet.read(path)["resource_providers"], key=lambda provider: provider["uuid"])
        for limit in (1, 2, 5):
            expected = [whole[start : start + limit] for start in range(0, len(whole), limit)] or [[]]
            assert pages(fleet, f"{path}&limit={limit}", "resource_providers") == expected, query


def test_paging_goes_on_when_the_marker_is_deleted(client):
    client.version = "1.101"
    created = sorted(client.provider(f"host-{number}") for number in range(5))
    first = client.read("/resource_providers?limit=2")
    succeeded(client.delete(f"/resource_providers/{created[1]}"))
    assert uuids(client, first["links"][0]["href"], "resource_providers") == created[2:]


def test_the_next_link_keeps_the_filters(sqlite_client):
    sqlite_client.version, project = "1.101", "a&b=é +%"
    host = sqlite_client.provider("host", {"VCPU": 8})
    owned = sorted(sqlite_client.claim(uuid_of(n), {host: {"VCPU": 1}}, project_id=project) for n in "abc")
    sqlite_client.claim(uuid_of("other"), {host: {"VCPU": 1}})
    assert uuids(sqlite_client, f"/consumers?limit=1&{urlencode({'project_id': project})}", "consumers") == owned


@pytest.mark.parametrize("part", ["inventories:list", "usages", "traits:list", "aggregates:list"])
def test_expanding_needs_the_rule_of_each_part(make_sqlite_client, part):
    client = make_sqlite_client(policy={f"placement:resource_providers:{part}": "!"})
    for name in EXPAND.partition("=")[2].split(","):
        response = client.get(f"/resource_providers?expand={name}", version="1.101")
        assert response.status_code == (403 if part.startswith(name) else 200)


def test_consumers_say_what_their_own_route_says(fleet):
    listed = fleet.read("/consumers")["consumers"]
    assert [consumer["uuid"] for consumer in listed] == sorted([uuid_of("web"), uuid_of("job")])
    for consumer in listed:
        single = fleet.read(f"/allocations/{consumer['uuid']}")
        assert amounts_of(consumer) == amounts_of(single)
        assert all(consumer[key] == single[key] for key in single.keys() - {"allocations"})
        for key in ("created_at", "updated_at"):
            assert datetime.now(UTC) - datetime.fromisoformat(consumer[key]) < timedelta(minutes=5)
    assert pages(fleet, "/consumers?limit=1", "consumers") == [[consumer] for consumer in listed]


def test_consumers_are_filtered(fleet, database_url):
    untyped = {"allocations": {uuid_of("flat"): {"resources": {"VCPU": 1}}}, "project_id": "p", "user_id": "u"}
    succeeded(fleet.put(f"/allocations/{uuid_of('old')}", untyped, version="1.12"))
    yesterday = (datetime.now(UTC) - timedelta(days=1)).strftime("%Y-%m-%d %H:%M:%S")
    aging = "UPDATE consumers SET created_at = :then, updated_at = NULL WHERE user_id <> 'ann'"
    execute(database_url, aging, then=yesterday)
    fleet.claim(uuid_of("web"), {uuid_of("flat"): {"VCPU": 2}}, consumer_generation=1)
    expected = {
        "project_id=lab": "job",
        "project_id=LAB": "",
        "project_id=lab&user_id=user": "",
        "user_id=user": "web",
        "consumer_type=MIGRATION": "job",
        "consumer_type=unknown": "old",
        "consumer_type=all": "old web job",
        "workload=web": "web",
        f"in_tree={uuid_of('gpu-1')}": "job",
        f"in_tree={uuid_of('flat').upper()}": "old web",
        f"in_tree={uuid_of('nothing')}": "",
        "older_than=0": "old web job",
        "older_than=3600": "old web",
        "older_than=90000": "",
        "unchanged_for=3600": "old",
    }
    for query, names in expected.items():
        assert uuids(fleet, f"/consumers?{query}", "consumers") == sorted(map(uuid_of, names.split())), query
    on_pool = fleet.read(f"/consumers?in_tree={uuid_of('pool')}")["consumers"][0]
    assert len(on_pool["allocations"]) == 3


def test_a_reader_can_be_let_into_its_own_projects_consumers(make_sqlite_client):
    client = make_sqlite_client(policy={"placement:consumers:list": "rule:project_reader_api"})
    reader = {"x-auth-token": "someone:home", "x-roles": "reader"}
    expected = {"project_id=home": 200, "project_id=other": 403, "": 403, "project_id=home&project_id=x": 400}
    for query, status in expected.items():
        assert client.get(f"/consumers?{query}", version="1.101", headers=reader).status_code == status


def test_aggregates_are_counted(fleet):
    expected = [{"uuid": ZONE, "members": 2, "trees": 2}, {"uuid": STORAGE, "members": 3, "trees": 2}]
    assert fleet.read("/aggregates")["aggregates"] == sorted(expected, key=lambda one: one["uuid"])


def test_a_limit_past_the_largest_names_it(sqlite_client):
    response = sqlite_client.get("/consumers?limit=10001", version="1.101")
    assert response.status_code == 400
    assert "at most 10000" in error_of(response)["detail"]


def test_the_number_of_statements_does_not_grow_with_the_fleet(fleet):
    engine, statements = fleet.app.service.database.engine, []
    paths = {
        f"/capacity?member_of={ZONE}": lambda answer: answer["resources"]["VCPU"]["providers"],
        f"/resource_providers?{EXPAND}": lambda answer: len(answer["resource_providers"]),
        f"/resource_providers?{EXPAND}&limit=4000": lambda answer: len(answer["resource_providers"]),
        "/consumers?limit=10000": lambda answer: len(answer["consumers"]),
        "/aggregates": lambda answer: sum(one["members"] for one in answer["aggregates"]),
    }
    sa.event.listen(engine, "before_cursor_execute", lambda *arguments: statements.append(arguments[2]))

    def measure():
        for path, size_of in paths.items():
            statements.clear()
            yield size_of(fleet.read(path)), sum("SELECT" in statement for statement in statements)

    before = list(measure())
    added = 2500  # more than a statement takes when keys are sent in chunks
    fleet.app.service.database.write(_clone_flat_host, added)
    assert list(measure()) == [(size + added, count) for size, count in before]
    assert all(1 <= count <= 4 for _, count in before)


def _clone_flat_host(connection, copies):
    flat = connection.scalar(sa.select(tables.providers.c.id).where(tables.providers.c.name == "flat"))
    keys = range(100, 100 + copies)

    def clone(table, condition, changes):
        row = connection.execute(sa.select(table).where(condition)).mappings().one()
        connection.execute(table.insert(), [{**row, **changes(key, uuid_of(str(key)))} for key in keys])

    def identity(key, uuid):
        return {"id": key, "root_id": key, "uuid": uuid, "name": uuid, "folded_name": uuid}

    clone(tables.providers, tables.providers.c.id == flat, identity)
    for table in (tables.inventories, tables.provider_traits, tables.provider_aggregates):
        clone(table, table.c.provider_id == flat, lambda key, _: {"provider_id": key, "root_id": key})
    clone(tables.consumers, tables.consumers.c.workload == "web", lambda _, uuid: {"uuid": uuid})
    held = tables.allocations
    clone(held, held.c.provider_id == flat, lambda key, uuid: {"provider_id": key, "consumer_uuid": uuid})
