"""The health check, and what a scrape shows."""

import os
import socket
import time

import pytest
import sqlalchemy as sa

from placement.db import tables
from placement.db.admin import schema
from placement.objects.inventory import InventorySpec
from placement.services import inventories
from tests.operations.fleet import STORAGE, ZONE, build_fleet
from tests.operations.scraping import put_scope, scrape
from tests.support.client import error_of, uuid_of
from tests.support.databases import ENGINES, execute

NO_TOKEN = {"x-auth-token": None, "x-roles": None}


def health(client):
    return client.get("/healthcheck", version=None, headers=NO_TOKEN)


def test_health_follows_the_schema_after_start_up(client, database_url):
    assert health(client).json() == {"status": "ok"}
    schema.stamp(client.app.service.database, "base")
    assert health(client).status_code == 503
    assert "db sync" in error_of(health(client))["detail"]
    assert scrape(client)["placement_database_up",] == 0
    schema.stamp(client.app.service.database, "head")
    assert health(client).status_code == 200
    execute(database_url, "UPDATE alembic_version SET version_num = 'later'")
    assert health(client).status_code == 503
    assert "newer release" in error_of(health(client))["detail"]


def test_a_database_made_anew_gets_its_standard_names_and_is_not_migrated_unasked(make_sqlite_client, sqlite_url):
    client = make_sqlite_client({"placement_database": {"sync_on_startup": True}})
    database = client.app.service.database
    database.write(tables.metadata.drop_all)
    execute(sqlite_url, "DROP TABLE alembic_version")
    assert [health(client).status_code for _ in range(2)] == [503, 503]
    assert client.get("/traits").status_code == 503
    schema.upgrade(database)
    assert health(client).status_code == 200
    assert "HW_CPU_X86_AVX" in client.read("/traits")["traits"]


@pytest.mark.parametrize("name", ["postgresql", "mariadb"])
def test_monitoring_follows_a_database_that_goes_away(client_on, name):
    if reason := ENGINES[name].missing():
        pytest.skip(reason)
    with ENGINES[name]() as server:
        client = client_on(server.create_database())
        client.provider("host", {"VCPU": 8})
        server.stop()
        assert health(client).status_code == 503
        assert str(server.port) not in health(client).text
        samples = scrape(client)
        assert samples["placement_database_up",] == 0
        assert samples["placement_requests_total", "GET", "/healthcheck", "503"] >= 2
        assert ("placement_resource_capacity", "VCPU") not in samples
        assert client.get("/openapi.json").status_code == 200
        server.start()
        assert health(client).status_code == 200
        assert scrape(client)["placement_resource_capacity", "VCPU"] == 8


def test_a_database_that_takes_no_writes_is_not_healthy(client, engine_name):
    engine, is_read_only = client.app.service.database.engine, True
    switch = {
        "sqlite": "PRAGMA query_only = ON",
        "postgresql": "SET default_transaction_read_only = on",
        "mariadb": "SET SESSION tx_read_only = 1",
    }
    engine.dispose()
    sa.event.listen(engine, "connect", lambda link, _: is_read_only and link.cursor().execute(switch[engine_name]))
    assert client.get("/traits").status_code == 200
    assert health(client).status_code == 503
    assert "does not accept writes" in error_of(health(client))["detail"]
    assert scrape(client)["placement_database_up",] == 0
    is_read_only = False
    engine.dispose()
    assert health(client).status_code == 200


def gauges_in(samples, prefix):
    """Capacity, used, free, largest free and over-committed providers, by labels."""
    fields = "capacity", "used", "free", "largest_free", "overcommitted_providers"
    labels = [key[1:] for key in samples if key[0] == f"placement_{prefix}_capacity"]
    return {key: tuple(samples[f"placement_{prefix}_{field}", *key] for field in fields) for key in labels}


def test_a_scrape_shows_the_fleet_a_scope_and_each_pool(make_client):
    client = build_fleet(make_client({"metrics": {"scope": "zones"}}))
    far, odd_name = uuid_of("far zone"), 'a "pool"\\ é\n'
    shrunk = client.provider("shrunk", {"VCPU": 4}, aggregates=[far])
    client.provider("only a child is in the zone", {"VGPU": 1}, parent=shrunk, aggregates=[ZONE])
    client.claim(uuid_of("squeezed"), {shrunk: {"VCPU": 4}})
    client.set_inventories(shrunk, {"VCPU": 3})
    client.pool(odd_name, {"DISK_GB": 7}, [])
    assert gauges_in(scrape(client), "aggregate") == {}
    put_scope(client, "zones", [ZONE, far])
    put_scope(client, "another", [ZONE, STORAGE])
    samples = scrape(client)
    assert samples["placement_database_up",] == 1
    # The disabled host has 2 VCPU and 5 VGPU left, which no server can get.
    assert gauges_in(samples, "resource") == {
        ("VCPU",): (27, 14, 12, 12, 1),
        ("VGPU",): (9, 3, 1, 1, 0),
        ("DISK_GB",): (107, 40, 67, 60, 0),
    }
    assert gauges_in(samples, "aggregate") == {
        (ZONE, "VCPU"): (24, 10, 12, 12, 0),
        (ZONE, "VGPU"): (8, 3, 0, 0, 0),
        (far, "VCPU"): (3, 4, 0, 0, 1),
        (far, "VGPU"): (1, 0, 1, 1, 0),
    }
    assert gauges_in(samples, "pool") == {
        ("pool", "DISK_GB"): (100, 40, 60, 60, 0),
        (odd_name, "DISK_GB"): (7, 0, 7, 7, 0),
    }


def test_the_largest_capacities_can_be_added_up(client):
    for name in "abc":
        client.provider(name, {"VCPU": {"total": 2**31 - 1, "allocation_ratio": 3e38}})
    capacity = client.read("/capacity", version="1.101")["resources"]["VCPU"]["capacity"]
    assert scrape(client)["placement_resource_free", "VCPU"] == pytest.approx(capacity)


def test_of_many_pools_the_fullest_are_named(sqlite_client, monkeypatch):
    monkeypatch.setattr("placement.objects.gauges.PARTS_NAMED", 2)
    for name, used in {"a": 1, "b": 9, "c": 2, "d": 8, "other": 3}.items():
        sqlite_client.claim(uuid_of(f"on {name}"), {sqlite_client.pool(name, {"DISK_GB": 10}, []): {"DISK_GB": used}})
    assert gauges_in(scrape(sqlite_client), "pool") == {
        ("b", "DISK_GB"): (10, 9, 1, 1, 0),
        ("d", "DISK_GB"): (10, 8, 2, 2, 0),
        ("other", "DISK_GB"): (30, 6, 24, 9, 0),
    }


def test_a_scrape_counts_what_happened(sqlite_fleet):
    client, before = sqlite_fleet, scrape(sqlite_fleet)
    client.search("resources=VCPU:1")
    client.search("resources=VCPU:1")
    client.search("resources=VCPU:99")
    client.search("resources=VCPU:1&required=HW_CPU_X86_SSE")
    client.try_claim(uuid_of("big"), {uuid_of("flat"): {"VCPU": 99}})
    client.get(f"/resource_providers/{uuid_of('nothing')}")
    batch = {"request": "resources=VCPU:12", "consumers": [uuid_of("a"), uuid_of("b")]}
    batch |= {"project_id": "p", "user_id": "u", "consumer_type": "JOB"}
    for dry_run in (False, True):  # only the real one is counted as a refusal
        assert client.post("/placements", batch | {"dry_run": dry_run}).status_code == 409
    grown = {key: value - before.get(key, 0) for key, value in scrape(client).items()}
    assert grown["placement_requests_total", "GET", "/allocation_candidates", "200"] == 4
    assert grown["placement_request_seconds_count", "GET", "/allocation_candidates"] == 4
    assert grown["placement_requests_total", "GET", "/resource_providers/{uuid}", "404"] == 1
    assert grown["placement_empty_searches_total", "resources"] == 1
    assert grown["placement_empty_searches_total", "required"] == 1
    assert grown["placement_empty_searches_total", "batch_size"] == 1
    assert grown["placement_refused_claims_total", "capacity_exceeded"] == 1
    assert grown["placement_refused_claims_total", "no_valid_host"] == 1
    assert grown["placement_tree_cache_total", "miss"] == 3, "each of the three trees is read once"
    assert grown["placement_tree_cache_total", "hit"] >= 2


def test_no_label_takes_a_callers_text(sqlite_client):
    sqlite_client.get("/made-up")
    sqlite_client.get("/traits/made-up")
    sqlite_client.request("MADE-UP", "/traits")
    assert "made-up" not in sqlite_client.get("/metrics").text.lower()


def test_ten_thousand_custom_classes_give_few_labels(sqlite_client):
    names = [f"CUSTOM_NODE_{number}" for number in range(10_000)]
    database, host = sqlite_client.app.service.database, sqlite_client.provider("host")
    rows = [{"name": name, "created_at": tables.now()} for name in names]
    database.write(lambda connection: connection.execute(tables.resource_classes.insert(), rows).close())
    inventories.replace_all(database, host, dict.fromkeys([*names, "VCPU"], InventorySpec(2)), None)
    sqlite_client.provider("another", {names[-1]: 3})
    samples = scrape(sqlite_client)
    capacities = {key[1]: value for key, value in samples.items() if key[0] == "placement_resource_capacity"}
    assert len(capacities) == 52
    assert (capacities["VCPU"], capacities[names[-1]], capacities["other"]) == (2, 5, 2 * 9950)
    assert samples["placement_resource_largest_free", "other"] == 2


@pytest.mark.parametrize("strategy", ["keystone", "noauth2"])
def test_only_opening_its_own_rule_lets_a_scraper_in(make_sqlite_client, tmp_path, strategy):
    policy = tmp_path / "policy.yaml"
    policy.write_text("{}")
    with socket.socket() as silent:  # a request with no token is not taken to Keystone
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        keystone = {"www_authenticate_uri": url, "auth_url": url, "auth_type": "password"}
        options = {"keystone_authtoken": keystone, "oslo_policy": {"policy_file": policy}}
        client = make_sqlite_client(options | {"api": {"auth_strategy": strategy}})
        edits = [
            ("{}", 401),
            ('"placement:metrics": "role:monitor"', 401),
            # Each of these three holds for a caller with no identity, but is meant for callers with one.
            ('"placement:metrics": "not role:guest"', 401),
            ('"placement:metrics": "user_id:%(user_id)s"', 401),
            ('"admin_or_service_api": "@"', 401),
            ('"placement:metrics":', 401),
            ('"placement:metrics": "@"', 200),
            ('"placement:metrics": "unfinished', 200),
            ('"placement:metrics": ""', 200),
            ("{}", 401),
        ]
        for number, (text, status) in enumerate(edits, 1):
            policy.write_text(text)
            os.utime(policy, (time.time() + number,) * 2)
            assert client.get("/metrics", version=None, headers=NO_TOKEN).status_code == status, text
            assert client.get("/capacity", version="1.101", headers=NO_TOKEN).status_code == 401
            assert health(client).status_code == 200
