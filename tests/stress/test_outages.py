"""One fault at a time, each at a chosen moment."""

import contextlib
import sqlite3
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from placement.db.connection import watchdog
from placement.db.records import providers
from tests.stress.claiming import placement_of
from tests.stress.node import Node, faults_in, migrate, opened
from tests.stress.outages import assert_away, drop_connections, frozen
from tests.stress.relay import Relay
from tests.support.client import Client, error_of, uuid_of
from tests.support.databases import execute
from tests.support.processes import wait_until
from tests.support.service import application

on_servers = pytest.mark.engines("postgresql", "mariadb")
VM = uuid_of("vm")
SEARCH = "/allocation_candidates?resources=VCPU:1"


@pytest.fixture
def url(server):
    return server.create_database()


@pytest.fixture
def worker(url):
    with application(url) as app:
        yield Client(app)


@on_servers
def test_a_service_that_starts_before_its_database_waits_for_it(server, url):
    migrate(url)
    server.stop()
    with Node(url, workers=1) as node:
        assert_away(node.client.get(SEARCH))
        server.start()
        host = node.client.provider("host", {"VCPU": 1})
        assert node.client.candidates("resources=VCPU:1") == [{host: {"VCPU": 1}}]


@on_servers
def test_a_dropped_connection_costs_no_request(server, worker):
    host = worker.provider("host", {"VCPU": 1})
    drop_connections(server)
    worker.claim(VM, {host: {"VCPU": 1}})
    drop_connections(server)
    assert worker.usages(host) == {"VCPU": 1}


@on_servers
def test_a_connection_that_idled_out_costs_no_request(client_on, database_url, engine_name):
    timeout = {
        "postgresql": "options=-c%20idle_session_timeout%3D500",
        "mariadb": "init_command=SET%20wait_timeout%3D1",
    }
    url = sa.make_url(migrate(database_url)).update_query_string(timeout[engine_name])
    client = client_on(url.render_as_string())
    host = client.provider("host", {"VCPU": 1})
    sessions = {
        "postgresql": "SELECT count(*) FROM pg_stat_activity WHERE datname = :name",
        "mariadb": "SELECT count(*) FROM information_schema.processlist WHERE db = :name",
    }
    wait_until(lambda: execute(database_url, sessions[engine_name], name=url.database) == [(1,)], "it idles out")
    client.claim(VM, {host: {"VCPU": 1}})
    assert client.usages(host) == {"VCPU": 1}


@on_servers
def test_a_frozen_database_gives_503_and_not_a_hang(server, worker):
    host = worker.provider("host", {"VCPU": 1})
    with ThreadPoolExecutor() as callers, frozen(server):
        began = time.monotonic()
        # One gets the pooled connection, and the other has to open one.
        calls = [callers.submit(worker.get, SEARCH), callers.submit(worker.try_claim, VM, {host: {"VCPU": 1}})]
        for call in calls:
            assert_away(call.result(timeout=30))
            print(f"\n503 within {time.monotonic() - began:.1f} s")
    worker.claim(VM, {host: {"VCPU": 1}})


@on_servers
def test_a_frozen_server_is_noticed_although_newcomers_are_greeted(monkeypatch, database_url):
    with Relay(database_url) as relay, application(relay.url) as app:
        client = Client(app)
        host = client.provider("host", {"VCPU": 2})
        monkeypatch.setattr(watchdog, "SILENCE_SECONDS", 0.7)
        monkeypatch.setattr(watchdog, "_SUSPICION_SECONDS", 0.1)
        monkeypatch.setattr(watchdog, "_ROUND_SECONDS", 0.1)
        relay.frozen = set(relay.links)  # after a failover, only new connections reach the successor
        client.claim(VM, {host: {"VCPU": 1}})
        relay.frozen = {None}  # behind a proxy, none reaches a server
        assert_away(client.get(SEARCH))
        relay.frozen = set()
        assert client.usages(host) == {"VCPU": 1}


@on_servers
def test_a_commands_long_statement_is_not_cut(monkeypatch, database_url, engine_name):
    """It also fails if PyMySQL stops honouring the private attribute that lifts the greeting's timeout."""
    monkeypatch.setattr(watchdog, "SILENCE_SECONDS", 0.1)
    monkeypatch.setattr(watchdog, "_SUSPICION_SECONDS", 0.1)
    monkeypatch.setattr("placement.db.connection.engine.CONNECT_SECONDS", 1)
    sleep = {"postgresql": "SELECT 7, pg_sleep(1.2)", "mariadb": "SELECT 7, sleep(1.2)"}[engine_name]
    runs = []
    with opened(database_url) as database:
        database.read(lambda connection: runs.append(None) or runs.append(connection.scalar(sa.text(sleep))))
    assert runs == [None, 7]


@on_servers
def test_a_silent_worker_loses_its_trees_and_a_waiting_one_is_not_cut(monkeypatch, client, database_url):
    host = client.provider("host", {"VCPU": 1})
    # Long enough for the watchdog to look in on the claim that waits.
    monkeypatch.setattr("placement.db.connection.engine.ABANDONED_WRITE_SECONDS", 4)
    has_lock, may_go_on = threading.Event(), threading.Event()

    def go_silent(connection):
        if has_lock.is_set():
            return
        if connection.dialect.name == "postgresql":
            assert connection.scalar(sa.text("SHOW idle_in_transaction_session_timeout")) == "45s"
            connection.execute(sa.text("SET LOCAL idle_in_transaction_session_timeout = '4s'"))
        providers.lock(connection, host)
        has_lock.set()
        may_go_on.wait(60)
        providers.lock(connection, host)

    with opened(database_url) as database, ThreadPoolExecutor() as other_worker:
        silent = other_worker.submit(database.write, go_silent)
        assert has_lock.wait(30), silent.result()
        try:
            client.claim(VM, {host: {"VCPU": 1}})
            assert not silent.done()
        finally:
            may_go_on.set()


@on_servers
@pytest.mark.parametrize("lost", ["commit", "answer"])
def test_a_commit_of_unknown_outcome_is_never_replayed(database_url, lost):
    with Relay(database_url) as relay, application(relay.url) as app:
        client = Client(app, version="1.101")
        host = client.provider("host", {"VCPU": 8})
        batch = placement_of([VM, uuid_of("other")], "VCPU:1")
        relay.loses = lost
        response = client.post("/placements", batch)
        assert_away(response)
        assert "read it back" in error_of(response)["detail"]
        assert client.usages(host) == {"VCPU": 2 if lost == "answer" else 0}
        assert client.post("/placements", batch).status_code == (409 if lost == "answer" else 200)
        assert client.usages(host) == {"VCPU": 2}


@on_servers
def test_a_connection_that_turned_read_only_is_replaced(client, engine_name):
    """As after a failover, when only a new connection reaches the new primary."""
    switch = {"postgresql": "SET default_transaction_read_only = on", "mariadb": "SET SESSION tx_read_only = 1"}
    client.app.service.database.read(sa.Connection.exec_driver_sql, switch[engine_name])
    assert_away(client.put("/traits/CUSTOM_AFTER"))
    assert client.put("/traits/CUSTOM_AFTER").status_code == 201


def _backup_of(server, url):
    """Take a backup with the engine's own tools, and return a function that restores it."""
    name = sa.make_url(url).database
    if server.name == "sqlite":
        saved = sqlite3.connect(":memory:")
        with contextlib.closing(sqlite3.connect(name)) as live:
            live.backup(saved)

        def restore():
            with contextlib.closing(sqlite3.connect(name)) as live, contextlib.closing(saved):
                saved.backup(live)

        return restore
    address = ["--host=127.0.0.1", f"--port={server.port}"]
    if server.name == "postgresql":
        dump, load = ["pg_dump", "--clean", "-Upostgres"], ["psql", "-Upostgres", "--set=ON_ERROR_STOP=1"]
    else:
        dump, load = ["mariadb-dump", "--no-defaults", "-uroot"], ["mariadb", "--no-defaults", "-uroot"]

    def run(command, **options):
        program = server.program(command[0])
        return subprocess.run([program, *command[1:], *address, name], capture_output=True, check=True, **options)

    script = run(dump).stdout
    return lambda: run(load, input=script)


def test_a_restored_backup_gives_the_restored_answers(shared_server, engine_name, database_url, client):
    host = client.provider("host", {"VCPU": 8}, traits=["CUSTOM_OLD"])
    before = client.read(SEARCH)
    restore = _backup_of(shared_server(engine_name), database_url)
    client.claim(VM, {host: {"VCPU": 3}})
    client.provider("later", {"VCPU": 4}, traits=["CUSTOM_NEW"])
    assert client.read(SEARCH) != before

    restore()
    assert client.get(f"{SEARCH}&required=CUSTOM_NEW").status_code == 400
    # As many writes again, so that a counter of revisions, and a provider's id, would come round.
    client.claim(VM, {host: {"VCPU": 5}})
    other = client.provider("other", {"VCPU": 2}, traits=["CUSTOM_OLD"])
    summaries = client.read(SEARCH)["provider_summaries"]
    assert {uuid: summary["resources"]["VCPU"] for uuid, summary in summaries.items()} == {
        host: {"capacity": 8, "used": 5},
        other: {"capacity": 2, "used": 0},
    }
    restore = _backup_of(shared_server(engine_name), database_url)
    before = client.read(SEARCH)
    client.release(VM)
    assert client.read(SEARCH) != before
    restore()
    assert client.read(SEARCH) == before
    assert faults_in(database_url) == []
