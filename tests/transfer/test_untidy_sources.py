"""Each kind of untidy row is carried over or left out, and either way it is named."""

import pytest

from placement.db import tables
from placement.db.admin.transfer import upstream
from placement.db.admin.transfer.notices import Notice
from placement.db.admin.transfer.tidying import derived_uuid
from placement.objects.names import STANDARD_CLASSES, STANDARD_TRAITS
from tests.support.client import amounts_of, error_of, uuid_of
from tests.support.databases import execute
from tests.transfer.legacy import (
    CREATED,
    DISK_GB,
    MEMORY_MB,
    NOBODY,
    UPDATED,
    VCPU,
    Legacy,
    import_into,
    rows_of,
)

HOST, POOL, VM, ODD = map(uuid_of, ("host", "pool", "vm", "odd"))


@pytest.fixture
def imported(legacy, sqlite_url, client_on):
    """Imports, checks that exactly these notices named these things, and returns a client."""

    def run(expected):
        notices = import_into(sqlite_url, legacy.url).notices
        assert set(notices) == set(expected)
        for notice, names in expected.items():
            assert len(notices[notice]) == len(names), notices[notice]
            for name in names:
                assert any(name in subject for subject in notices[notice]), notices[notice]
        return client_on(sqlite_url)

    return run


def test_an_over_committed_provider_is_copied_as_it_is(legacy, imported):
    legacy.consumer(ODD, (5, VCPU, 200))
    client = imported({Notice.OVER_COMMITTED: [f"VCPU on provider 'host' ({HOST}): 203 of 115"]})
    assert client.usages(HOST) == {"VCPU": 203}
    assert client.candidates("resources=VCPU:1") == []


def test_a_consumer_with_no_allocations_may_claim_afresh(legacy, imported):
    legacy.consumer(ODD, generation=0)
    client = imported({Notice.CONSUMER_WITHOUT_ALLOCATIONS: [ODD]})
    assert client.try_claim(ODD, {HOST: {"VCPU": 1}}).status_code == 204


def test_allocations_with_no_inventory_get_one_that_offers_nothing(legacy, imported):
    legacy.consumer(ODD, (5, MEMORY_MB, 512))
    client = imported({Notice.ALLOCATED_WITHOUT_INVENTORY: ["512 MEMORY_MB on provider 'host'"]})
    assert amounts_of(client.read(f"/allocations/{ODD}")) == {HOST: {"MEMORY_MB": 512}}
    without_it = {"resource_provider_generation": 7, "inventories": {"VCPU": {"total": 8}}}
    refusal = client.put(f"/resource_providers/{HOST}/inventories", without_it)
    assert error_of(refusal)["code"] == "placement.inventory.inuse"
    client.release(ODD)
    assert client.candidates("resources=MEMORY_MB:1") == []


def test_allocations_with_no_consumer_or_owner_get_the_configured_owner(legacy, imported):
    legacy.allocate(ODD, (5, VCPU, 4))
    legacy.consumer(uuid_of("no project"), (5, VCPU, 8), project_id=404)
    client = imported({Notice.CONSUMER_WITHOUT_OWNER: [ODD, uuid_of("no project")]})
    consumer = client.read(f"/allocations/{ODD}")
    assert (consumer["project_id"], consumer["user_id"]) == (NOBODY.project_id, NOBODY.user_id)
    assert consumer["consumer_generation"] == 0
    assert client.read(f"/usages?project_id={NOBODY.project_id}", version="1.9") == {"usages": {"VCPU": 12}}


@pytest.mark.parametrize("spelling", [VM.upper(), VM.replace("-", ""), f"{{{VM.replace('-', '')}}}"])
def test_two_spellings_of_a_consumer_become_one_that_holds_it_all(legacy, imported, spelling):
    legacy.inventory(5, MEMORY_MB, 1024)
    legacy.consumer(spelling, (5, VCPU, 10), (5, MEMORY_MB, 64), generation=9)
    client = imported({Notice.RESPELLED_UUID: [spelling], Notice.REPEATED_ALLOCATION: [VM]})
    consumer = client.read(f"/allocations/{VM}")
    assert amounts_of(consumer)[HOST] == {"VCPU": 12, "MEMORY_MB": 64}
    assert consumer["consumer_generation"] == 9


def test_spellings_come_together_whatever_the_source_engine_makes_of_case(database_url, sqlite_url):
    source = Legacy(database_url).with_a_tidy_fleet()
    source.allocate(VM.upper(), (5, VCPU, 10))
    source.consumer(VM.replace("-", ""), (5, VCPU, 20))
    source.allocate(VM, (5, VCPU, 40))
    assert len(import_into(sqlite_url, source.url).notices[Notice.REPEATED_ALLOCATION]) == 3
    assert (VM, "VCPU", 72) in rows_of(sqlite_url, tables.allocations, "consumer_uuid", "resource_class", "amount")


def test_two_spellings_of_an_aggregate_become_one(legacy, imported):
    legacy.provider(20, "odd")
    legacy.aggregate(2, uuid_of("zone").upper(), 5, 20)
    client = imported({Notice.RESPELLED_UUID: [uuid_of("zone").upper()]})
    members = client.read(f"/resource_providers?member_of={uuid_of('zone')}")["resource_providers"]
    assert {member["uuid"] for member in members} == {HOST, POOL, ODD}


def test_two_providers_with_one_uuid_stay_two(legacy, imported):
    legacy.provider(1, "twin", uuid=HOST.upper())
    legacy.provider(20, "odd", uuid=ODD.replace("-", ""))
    client = imported({Notice.NEW_UUID: ["twin"], Notice.RESPELLED_UUID: [ODD]})
    names = {p["uuid"]: p["name"] for p in client.read("/resource_providers")["resource_providers"]}
    assert (names[HOST], names[derived_uuid(HOST.upper())], names[ODD]) == ("host", "twin", "odd")


def test_what_is_no_uuid_is_given_one(legacy, imported):
    legacy.consumer("a-b", (5, VCPU, 4))
    legacy.consumer("ab", (5, VCPU, 8))
    legacy.aggregate(2, "rack 1", 9)
    client = imported({Notice.NEW_UUID: ["'a-b'", "'ab'", "'rack 1'"]})
    assert amounts_of(client.read(f"/allocations/{derived_uuid('ab')}")) == {HOST: {"VCPU": 8}}
    assert derived_uuid("rack 1") in client.read(f"/resource_providers/{POOL}/aggregates")["aggregates"]


def test_trees_are_rebuilt_from_their_parents(legacy, imported):
    legacy.provider(20, "rootless", root_provider_id=None, generation=None)
    legacy.provider(21, "misrooted", parent=2, root=9)
    legacy.provider(22, "orphan", parent=404)
    legacy.provider(23, "hen", parent=24, root=23)
    legacy.provider(24, "egg", parent=23, root=23)
    legacy.provider(25, "own parent", parent=25)
    client = imported({Notice.MENDED_PROVIDER: ["rootless", "misrooted", "orphan", "hen", "egg", "own parent"]})
    listed = client.read("/resource_providers")["resource_providers"]
    found = {p["name"]: (p["parent_provider_uuid"], p["root_provider_uuid"], p["generation"]) for p in listed}
    assert found["rootless"] == (None, uuid_of("rootless"), 0)
    assert found["misrooted"] == (uuid_of("device"), HOST, 7)
    assert found["hen"] == (uuid_of("egg"), uuid_of("egg"), 7)
    for name in ("orphan", "egg", "own parent"):
        assert found[name] == (None, uuid_of(name), 7)


def test_text_that_is_missing_or_holds_a_nul_is_mended(legacy, imported):
    legacy.provider(20, "odd", name=None)
    legacy.provider(21, "nul", name="a\0b")
    legacy.add(upstream.projects, {"id": 2, "external_id": "p\0"})
    legacy.consumer(ODD, (5, VCPU, 1), project_id=2)
    client = imported({Notice.MENDED_TEXT: [ODD, "'a\\x00b'", "'p\\x00'"]})
    assert client.read(f"/resource_providers/{ODD}")["name"] == f"unnamed-{ODD}"
    assert client.read(f"/allocations/{ODD}")["project_id"] == "p\N{REPLACEMENT CHARACTER}"


@pytest.mark.parametrize(
    ("stored", "mended"),
    [
        ({"min_unit": 0, "step_size": 0}, {"min_unit": 1, "step_size": 1}),
        ({"allocation_ratio": -1.0}, {"allocation_ratio": 0.0}),
        ({"allocation_ratio": float("inf")}, {"allocation_ratio": 0.0}),
        ({"reserved": 11}, {"reserved": 10}),
    ],
)
def test_an_inventory_is_brought_into_range(legacy, imported, stored, mended):
    legacy.inventory(5, MEMORY_MB, 10, **stored)
    client = imported({Notice.MENDED_INVENTORY: ["MEMORY_MB on provider 'host'"]})
    assert mended.items() <= client.read(f"/resource_providers/{HOST}/inventories/MEMORY_MB").items()


@pytest.mark.engines("postgresql")
def test_a_ratio_that_is_no_number_becomes_zero(database_url, sqlite_url):
    source = Legacy(database_url).with_a_tidy_fleet()
    source.inventory(5, MEMORY_MB, 10, allocation_ratio=float("nan"))
    assert list(import_into(sqlite_url, source.url).notices) == [Notice.MENDED_INVENTORY]
    assert ("MEMORY_MB", 0.0) in rows_of(sqlite_url, tables.inventories, "resource_class", "allocation_ratio")


def test_a_class_with_no_row_is_named(legacy, imported):
    execute(legacy.url, "DELETE FROM resource_classes WHERE id < 10000")
    execute(legacy.url, "DELETE FROM traits WHERE name LIKE 'HW%'")
    legacy.inventory(5, 10_404, 3)
    client = imported({Notice.UNNAMED_CLASS: ["CUSTOM_UNNAMED_10404"]})
    assert client.usages(HOST) == {"VCPU": 3, "CUSTOM_UNNAMED_10404": 0}
    assert len(client.read("/resource_classes")["resource_classes"]) == len(STANDARD_CLASSES) + 2
    assert set(client.read("/traits")["traits"]) == {*STANDARD_TRAITS, "CUSTOM_FAST"}


def test_standard_names_from_a_newer_release_are_kept(legacy, imported):
    legacy.add(upstream.traits, {"id": 9000, "name": "HW_NOT_YET_INVENTED"})
    legacy.add(upstream.provider_traits, {"resource_provider_id": 5, "trait_id": 9000})
    execute(legacy.url, "UPDATE alembic_version SET version_num = 'f00'")
    client = imported({Notice.OTHER_REVISION: ["f00"]})
    assert client.candidates("resources=VCPU:1&required=HW_NOT_YET_INVENTED") == [{HOST: {"VCPU": 1}}]


def test_rows_that_no_request_could_show_are_left_out(legacy, imported):
    legacy.inventory(404, DISK_GB, 10)
    legacy.consumer(ODD, (404, DISK_GB, 5), (5, VCPU, 0))
    legacy.add(upstream.provider_traits, {"resource_provider_id": 5, "trait_id": 9404})
    legacy.aggregate(2, uuid_of("of the gone"), 404)
    legacy.aggregate(3, None, 5)
    legacy.aggregate(4, uuid_of("empty"))
    legacy.add(upstream.users, {"id": 2, "external_id": "retired"})
    dangling = ["inventory of DISK_GB", f"5 DISK_GB for consumer {ODD}", "id 9404", uuid_of("of the gone"), "id 3"]
    client = imported(
        {
            Notice.DANGLING_ROW: dangling,
            Notice.EMPTY_ALLOCATION: [ODD],
            Notice.CONSUMER_WITHOUT_ALLOCATIONS: [ODD],
            Notice.UNUSED_RECORD: [uuid_of("empty"), "retired"],
        }
    )
    assert client.read(f"/allocations/{ODD}") == {"allocations": {}}
    assert client.usages(HOST) == {"VCPU": 3}


def test_times_are_whole_seconds_and_never_missing(legacy, sqlite_url):
    legacy.provider(20, "precise", created_at=CREATED.replace(microsecond=999_999), updated_at=None)
    legacy.provider(21, "only updated", created_at=None)
    legacy.provider(22, "timeless", created_at=None, updated_at=None)
    before = tables.now()
    import_into(sqlite_url, legacy.url)
    created = dict(rows_of(sqlite_url, tables.providers, "name", "created_at"))
    assert (created["precise"], created["only updated"]) == (CREATED, UPDATED)
    assert before <= created["timeless"] <= tables.now()


@pytest.mark.engines("mariadb")
def test_a_zero_date_counts_as_missing(database_url, sqlite_url):
    source = Legacy(database_url).with_a_tidy_fleet()
    execute(source.url, "UPDATE IGNORE resource_providers SET created_at = '0000-00-00'")
    import_into(sqlite_url, source.url)
    assert ("host", UPDATED) in rows_of(sqlite_url, tables.providers, "name", "created_at")
