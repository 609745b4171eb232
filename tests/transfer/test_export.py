"""What an export refuses, and what it says upstream has no place for."""

import pytest

from placement.db.admin.transfer import upstream
from placement.db.admin.transfer.checks import CopyDiffers
from placement.db.admin.transfer.connections import DatabaseFailed
from placement.db.admin.transfer.notices import Notice
from placement.objects.errors import BadSetup
from tests.support.client import succeeded, uuid_of
from tests.support.databases import execute
from tests.transfer.legacy import Legacy, export_from, rows_of, table_names, writing_once


def test_workloads_and_rules_are_named(sqlite_url, sqlite_client, make_database):
    host = sqlite_client.provider("host", {"VCPU": 8})
    sqlite_client.claim(uuid_of("vm"), {host: {"VCPU": 1}}, workload="web", version="1.101")
    rule = {"workloads": ["batch", "web"], "policy": "anti-affinity"}
    succeeded(sqlite_client.put("/affinity_rules/apart", rule, version="1.101"))
    target = Legacy(make_database("sqlite"))
    assert export_from(sqlite_url, target.url).notices == {
        Notice.WORKLOAD: [f"'web' of consumer {uuid_of('vm')}"],
        Notice.AFFINITY_RULE: ["'apart': anti-affinity of 'batch' and 'web', weight 1.0"],
    }
    assert rows_of(target.url, upstream.allocations, "consumer_id", "used") == [(uuid_of("vm"), 1)]


def test_scopes_and_the_workloads_of_released_consumers_are_named(client, database_url, make_database):
    client.version, racks = "1.102", sorted(map(uuid_of, ("rack 1", "rack 2")))
    host = client.provider("host", {"VCPU": 8}, aggregates=racks[:1])
    client.release(client.claim(uuid_of("shelved"), {host: {"VCPU": 1}}, workload="db"))
    succeeded(client.put("/scopes/rack", {"aggregates": racks}))
    rule = {"workloads": ["db", "db"], "policy": "anti-affinity", "scope": "rack", "max_together": 2}
    succeeded(client.put("/affinity_rules/db", rule))
    assert export_from(database_url, Legacy(make_database("sqlite")).url).notices == {
        Notice.WORKLOAD: [f"'db' of consumer {uuid_of('shelved')}"],
        Notice.SCOPE: [f"'rack': {racks[0]}, {racks[1]}"],
        Notice.AFFINITY_RULE: ["'db': anti-affinity of 'db' and 'db', weight 1.0, in scope 'rack', at most 2 together"],
    }


def test_a_claim_during_an_export_is_named_and_nothing_is_kept(client, database_url, make_database):
    host, target = client.provider("host", {"VCPU": 8}), Legacy(make_database("sqlite")).url
    with pytest.raises(CopyDiffers, match=r"changed while it was read: .*allocations \(0 rows, now 1\)"):
        export_from(database_url, target, writing_once(lambda: client.claim(uuid_of("vm"), {host: {"VCPU": 1}})))
    assert rows_of(target, upstream.providers) == []
    assert export_from(database_url, target).counts["allocations"] == 1


def test_a_ratio_is_named_where_it_is_rounded(sqlite_url, sqlite_client, database_url, engine_name):
    sqlite_client.provider("host", {"VCPU": {"total": 8, "allocation_ratio": 1.23456789}})
    rounded = {Notice.ROUNDED_RATIO: ["VCPU on provider 'host': 1.23456789 is 1.23457"]}
    notices = export_from(sqlite_url, Legacy(database_url).url).notices
    assert notices == (rounded if engine_name == "mariadb" else {})


@pytest.mark.engines("mariadb")
@pytest.mark.parametrize("name", ["HOST", "\N{BUTTERFLY}"])
def test_a_name_that_upstreams_table_cannot_hold_is_named(sqlite_url, sqlite_client, database_url, name):
    sqlite_client.provider("host")
    sqlite_client.provider("other")
    # The API refuses a second "host" in another case, but an import or the last release may have stored one.
    execute(sqlite_url, "UPDATE providers SET name = :name WHERE name = 'other'", name=name)
    with pytest.raises(DatabaseFailed, match=f"cannot hold '{name}'"):
        export_from(sqlite_url, Legacy(database_url).url)
    assert rows_of(database_url, upstream.providers) == rows_of(database_url, upstream.traits) == []


def test_a_target_with_no_tables_is_refused(sqlite_url, sqlite_client, make_database):
    target = make_database("postgresql")
    with pytest.raises(BadSetup, match="own `placement-manage db sync`"):
        export_from(sqlite_url, target)
    assert not table_names(target)


def test_a_target_that_holds_a_fleet_is_refused(sqlite_url, sqlite_client, legacy):
    with pytest.raises(BadSetup, match=r"not empty \(resource_providers: 3"):
        export_from(sqlite_url, legacy.url)
    assert len(rows_of(legacy.url, upstream.aggregates)) == 1
