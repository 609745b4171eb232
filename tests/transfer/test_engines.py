"""Any engine's database goes into any other's, and back out."""

import pytest

from placement.db import tables
from placement.db.admin.transfer import upstream
from tests.support.client import SHARES, uuid_of
from tests.support.databases import ENGINES
from tests.transfer.legacy import CREATED, UPDATED, Legacy, contents, export_from, import_into, rows_of

HOST, DEVICE, POOL, VM = map(uuid_of, ("host", "device", "pool", "vm"))


@pytest.mark.parametrize("theirs", ENGINES)
def test_a_fleet_survives_the_way_in_and_the_way_out(theirs, database_url, make_database):
    source = Legacy(make_database(theirs)).with_a_tidy_fleet()
    report = import_into(database_url, source.url)

    assert not report.notices
    assert report.copied_rows == report.expected_rows == sum(report.counts.values())
    ours = contents(database_url)
    assert set(ours["providers"]) == {
        (1, DEVICE, 'd\xe9vice\t"1"', 0, 2, 2, CREATED, None, 'd\xe9vice\t"1"', 0),
        (2, HOST, "host", 7, None, 2, CREATED, UPDATED, "host", 0),
        (3, POOL, "pool", 7, None, 3, CREATED, UPDATED, "pool", 0),
    }
    assert rows_of(database_url, tables.trees, "root_id") == [(2,), (3,)]
    assert ours["inventories"] == [
        (1, 2, "CUSTOM_GOLD", 8, 0, 2, 4, 2, 1.0, 8, 4, CREATED, UPDATED),
        (2, 2, "VCPU", 108, 8, 1, 1024, 1, 1.15, 115, 3, CREATED, UPDATED),
        (3, 3, "DISK_GB", 1000, 0, 1, 1024, 1, 1.0, 1000, 20, CREATED, UPDATED),
    ]
    assert ours["provider_traits"] == [(1, 2, "CUSTOM_FAST"), (3, 3, SHARES)]
    assert ours["provider_aggregates"] == [(2, 2, uuid_of("zone")), (3, 3, uuid_of("zone"))]
    described = ("uuid", "project_id", "user_id", "consumer_type", "generation", "created_at", "updated_at")
    assert set(rows_of(database_url, tables.consumers, *described)) == {
        (VM, "project", "o'user \\ 100%", "INSTANCE", 3, CREATED, UPDATED),
        (uuid_of("untyped"), "project", "o'user \\ 100%", None, 3, CREATED, UPDATED),
    }
    assert set(rows_of(database_url, tables.allocations, "consumer_uuid", "resource_class", "amount")) == {
        (VM, "CUSTOM_GOLD", 4),
        (VM, "VCPU", 2),
        (VM, "DISK_GB", 20),
        (uuid_of("untyped"), "VCPU", 1),
    }

    way_back, again = Legacy(make_database(theirs)), make_database("sqlite")
    assert not export_from(database_url, way_back.url).notices
    assert rows_of(way_back.url, upstream.resource_classes) == rows_of(source.url, upstream.resource_classes)
    assert not import_into(again, way_back.url).notices
    assert contents(again) == ours


def test_the_service_carries_on_from_an_import(legacy, database_url, make_client):
    client = make_client()  # started before the import, as a deployment tool may do
    import_into(database_url, legacy.url)

    newcomer = client.provider("newcomer", {"CUSTOM_NEW": 1}, parent=HOST)
    client.claim(VM, {HOST: {"VCPU": 114}, newcomer: {"CUSTOM_NEW": 1}}, consumer_generation=3)
    assert client.usages(HOST) == {"VCPU": 115}
    assert client.candidates("resources=CUSTOM_GOLD:4,DISK_GB:1000") == [
        {DEVICE: {"CUSTOM_GOLD": 4}, POOL: {"DISK_GB": 1000}}
    ]
