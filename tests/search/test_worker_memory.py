"""What a worker keeps between searches: that it saves the work, stays in bounds, and never outlives the truth."""

import gc
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import sqlalchemy as sa

from placement.db import bulk
from placement.db.connection import engine
from placement.db.search import columns, filtering
from placement.db.search.revisions import UNREAD, read_revisions
from placement.db.tables import SECTIONS
from placement.objects.names import STANDARD_TRAITS
from tests.support.client import uuid_of
from tests.support.databases import execute
from tests.test_butterfly import trees_read

VM = uuid_of("vm")


def statements_of(client, query):
    sent = []
    database = client.app.service.database

    def note(_connection, _cursor, statement, *_):
        sent.append(statement)

    sa.event.listen(database.engine, "before_cursor_execute", note)
    client.search(query, version="1.101")
    sa.event.remove(database.engine, "before_cursor_execute", note)
    return [statement for statement in sent if "SELECT" in statement]


def test_a_warm_search_reads_only_what_has_changed(client):
    hosts = [client.provider(f"host-{n}", {"VCPU": 8 + n}, traits=["CUSTOM_RED"]) for n in range(30)]
    query = "resources=VCPU:1&required=CUSTOM_RED&order=roomiest&limit=2"
    assert trees_read(client, query) == (set(hosts[-2:]), 2)
    assert len(statements_of(client, query.replace("&required=CUSTOM_RED", ""))) == 1

    client.claim(VM, {hosts[-1]: {"VCPU": 1}})

    assert not [statement for statement in statements_of(client, query) if "provider_traits" in statement]


@pytest.mark.engines("sqlite")
def test_hosts_that_fail_only_in_combination_are_read_once(client):
    for number in range(20):
        host = client.provider(f"host-{number}")
        client.provider(f"cores-{number}", {"VCPU": 8}, parent=host)
        client.provider(f"memory-{number}", {"MEMORY_MB": 8}, parent=host)
    whole = client.provider("whole", {"VCPU": 2, "MEMORY_MB": 2})
    query = "resources1=VCPU:1,MEMORY_MB:1&order=spread&limit=1"
    assert trees_read(client, query) == ({whole}, 21)
    assert trees_read(client, query) == ({whole}, 1)

    client.set_inventories(uuid_of("cores-7"), {"VCPU": 8, "MEMORY_MB": 8})

    assert trees_read(client, query) == ({uuid_of("host-7")}, 2)  # for its new totals, and for the answer


def test_revisions_follow_roots_that_share_a_section_from_any_moment(client, database_url):
    def add_root(key):
        row = f"{key}, '{uuid_of(str(key))}', '{key}', '{key}', 0, {key}, '2020-01-01'"
        execute(
            database_url,
            f"INSERT INTO providers (id, uuid, name, folded_name, generation, root_id, created_at) VALUES ({row})",
        )
        execute(database_url, f"INSERT INTO trees VALUES ({key}, {key}, {key}, {key % SECTIONS})")
        execute(database_url, f"UPDATE sections SET revision = {key} WHERE id = {key % SECTIONS}")

    def read(known):
        return client.app.service.database.snapshot(read_revisions, known)

    moments = [UNREAD]
    for change, key in [
        (add_root, 5),
        (add_root, 5 + SECTIONS),
        (add_root, 2),
        ("delete", 5),
        (add_root, 5 + 2 * SECTIONS),
    ]:
        change(key) if callable(change) else client.delete(f"/resource_providers/{uuid_of(str(key))}")
        client.set_traits(uuid_of(str(5 if len(moments) < 4 else 2)), [f"CUSTOM_{len(moments)}"])
        stored = execute(database_url, "SELECT root_id, state_revision, setup_revision FROM trees ORDER BY 1")
        for known in moments:
            now = read(known)
            assert np.stack([now.roots, now.state, now.setup]).T.tolist() == [list(row) for row in stored]
        moments.append(now)


def test_a_restored_backup_is_seen_at_once(sqlite_client, sqlite_url, tmp_path):
    client, path = sqlite_client, sa.make_url(sqlite_url).database
    small, large = client.provider("small", {"VCPU": 4}), client.provider("large", {"VCPU": 8})
    query = "resources=VCPU:1&order=roomiest&limit=1"
    with closing(sqlite3.connect(path)) as live, closing(sqlite3.connect(tmp_path / "backup.db")) as backup:
        live.backup(backup)
        client.claim(VM, {large: {"VCPU": 7}})
        assert trees_read(client, query)[0] == {small}
        backup.backup(live)
    assert trees_read(client, query)[0] == {large}


def test_the_caches_are_bounded_by_size(make_sqlite_client, monkeypatch):
    monkeypatch.setattr(columns, "_MOST_BYTES", 50_000)
    client = make_sqlite_client({"placement": {"cached_providers": 10}})
    classes = [f"CUSTOM_{number}" for number in range(30)]
    for number in range(6):
        client.provider(f"host-{number}", dict.fromkeys(classes, 100))
    for amount in range(1, 30):
        assert len(client.candidates("resources=" + ",".join(f"{name}:{amount}" for name in classes))) == 6

    cache = client.app.service.cache
    assert len(cache.trees._entries) == 2  # each counts for four plain providers
    assert 1 < len(cache.columns._kept) < 10


def test_replacing_a_consumer_on_many_providers_takes_no_longer_statements(client):
    hosts = [client.provider(f"host-{n}", {"VCPU": 1}) for n in range(40)]
    client.claim(VM, {host: {"VCPU": 1} for host in hosts})
    assert len(client.candidates(f"resources=VCPU:1&replacing={VM}", version="1.101")) == 40
    assert max(map(len, statements_of(client, f"resources=VCPU:2&replacing={VM}"))) < 3000


def test_statements_are_kept_by_size(sqlite_client, monkeypatch):
    monkeypatch.setattr(engine, "_MOST_CHARACTERS_KEPT", 10_000)
    client = sqlite_client
    client.provider("host", {"VCPU": 1})

    def ask(count):
        traits = ",".join(STANDARD_TRAITS[:count])
        assert client.candidates(f"resources1=VCPU:1&required1={traits}") == []
        assert client.read(f"/resource_providers?required={traits}") == {"resource_providers": []}

    def subqueries():
        gc.collect()
        return sum(type(one) is sa.Exists for one in gc.get_objects())

    before = subqueries()
    for count in range(20, 30):
        ask(count)
    assert subqueries() - before < 300  # of about 1,600


def test_no_text_grows_with_the_fleet(sqlite_client, monkeypatch):
    """MariaDB would cut a long one without a word, and so hide hosts."""
    client, lengths, numbers_in = sqlite_client, [], filtering.numbers_in
    monkeypatch.setattr(bulk, "_ROOTS_IN_A_TEXT", 2)
    monkeypatch.setattr(
        filtering, "numbers_in", lambda texts, width: lengths.extend(map(len, texts)) or numbers_in(texts, width)
    )
    for number in range(9):
        client.provider(f"host-{number}", {"VCPU": 1}, traits=["CUSTOM_A", "CUSTOM_B"])
    assert len(client.candidates("resources=VCPU:1&required=in:CUSTOM_A,CUSTOM_B", version="1.39")) == 9
    assert max(lengths) == len("2,2,3,3")
