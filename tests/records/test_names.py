"""Providers' names in any letter case."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest
from alembic import command

from placement.db.admin import schema
from placement.db.connection.database import Database
from placement.db.connection.engine import Settings
from placement.db.records import providers
from tests.support.client import error_of, succeeded, uuid_of
from tests.support.databases import execute
from tests.transfer.legacy import Legacy, import_into

STORED = ["Host", "host", "HOST", "Ünï-Straße", "ΐ" * 200]


def named(client, name, **filters):
    found = client.read("/resource_providers", params={"name": name, **filters})["resource_providers"]
    return [provider["name"] for provider in found]


def rename(client, old, new):
    return client.put(f"/resource_providers/{uuid_of(old)}", {"name": new})


def test_a_name_is_found_in_any_case_and_a_twin_is_refused(client):
    holder = client.provider("Straße-1.Example")
    client.provider("other")
    for spelling in ("Straße-1.Example", "straße-1.example", "STRASSE-1.EXAMPLE"):
        assert named(client, spelling) == named(client, f" {spelling} ") == ["Straße-1.Example"]
        for refused in (client.post("/resource_providers", {"name": spelling}), rename(client, "other", spelling)):
            error = error_of(refused)
            assert (error["status"], error["code"]) == (409, "placement.duplicate_name")
            assert f"Conflicting resource provider name: {spelling} already exists" in error["detail"]
            assert holder in error["detail"]
    assert named(client, "straße-1") == named(client, "") == []
    assert succeeded(rename(client, "other", "OTHER"))["name"] == "OTHER"
    succeeded(rename(client, "other", "Renamed"))
    assert (named(client, "renamed"), named(client, "other")) == (["Renamed"], [])


@pytest.mark.engines("postgresql", "mariadb")  # SQLite lets one writer in at a time
def test_one_of_two_racing_twins_is_refused(client, monkeypatch):
    both_have_looked, refuse_name = Barrier(2, timeout=20), providers._refuse_name

    def wait_for_the_rival(name, rivals):
        refuse_name(name, rivals)
        both_have_looked.wait()

    monkeypatch.setattr(providers, "_refuse_name", wait_for_the_rival)
    with ThreadPoolExecutor(2) as threads:
        answers = threads.map(lambda name: client.post("/resource_providers", {"name": name}), ["twin", "TWIN"])
    assert sorted(answer.status_code for answer in answers) == [200, 409]
    assert len(named(client, "Twin")) == 1


def stored_by_the_first_release(url, _source):
    with closing(Database(Settings(url))) as database:
        database.write(lambda connection: command.upgrade(schema._config(connection), "0001"))
    for key, name in enumerate(STORED, 101):
        columns = "providers (id, uuid, name, generation, root_id, created_at)"
        values = {"key": key, "uuid": uuid_of(name), "name": name}
        execute(url, f"INSERT INTO {columns} VALUES (:key, :uuid, :name, 0, :key, '2026-01-01 00:00:00')", **values)
        execute(url, "INSERT INTO trees (root_id, revision) VALUES (:key, 1)", key=key)


def imported(url, source):
    legacy = Legacy(source)
    for key, name in enumerate(STORED, 1):
        legacy.provider(key, name)
    import_into(url, source)


@pytest.mark.parametrize("fill", [stored_by_the_first_release, imported])
def test_twins_that_exist_stay_and_can_be_updated(fill, database_url, make_database, client_on):
    fill(database_url, make_database("sqlite"))
    client = client_on(database_url)

    assert [named(client, name) for name in STORED] == [[name] for name in STORED]
    assert named(client, "hOsT") == ["Host", "host", "HOST"]
    assert named(client, "ÜNÏ-STRASSE") == ["Ünï-Straße"]
    assert named(client, "host", uuid=uuid_of("HOST")) == []
    succeeded(client.put(f"/resource_providers/{uuid_of('HOST')}", {"name": "HOST", "parent_provider_uuid": None}))
    client.set_inventories(uuid_of("host"), {"VCPU": 4})
    assert rename(client, "HOST", "host").status_code == 409
    succeeded(rename(client, "HOST", "hosT"))
    succeeded(client.delete(f"/resource_providers/{uuid_of('Host')}"))
    assert client.post("/resource_providers", {"name": "Host"}).status_code == 409
    succeeded(rename(client, "HOST", "third"))
    assert named(client, "HOST") == ["host"]
