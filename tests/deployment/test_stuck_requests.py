"""Requests that hang do not do so for ever, and monitoring gets its answers meanwhile."""

import contextlib
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from placement.api.auth import keystone
from placement.db.connection import patience
from placement.db.connection.database import READ_TURNS, WRITE_TURNS
from placement.db.records import providers
from tests.limits.requests import connect
from tests.stress.node import Node, migrate, opened
from tests.stress.outages import assert_away
from tests.support.client import error_of, uuid_of

IMPATIENT = """
from placement.db.connection import engine, patience
engine.LOCK_WAIT_SECONDS, patience.STOPPING_SECONDS = 0.2, 0.5
"""


@contextlib.contextmanager
def holding(transaction, count=1, first=lambda connection: None):
    """Keep this many transactions open."""
    all_in, release = threading.Barrier(count + 1), threading.Event()

    def hold(connection):
        first(connection)
        all_in.wait(30)
        release.wait()

    with ThreadPoolExecutor(count) as threads:
        try:
            held = [threads.submit(transaction, hold) for _ in range(count)]
            all_in.wait(30)
            yield
        finally:
            release.set()
    assert [each.result() for each in held] == [None] * count


@contextlib.contextmanager
def locked(url, host):
    """As by another worker's long write."""
    with opened(url) as rival, holding(rival.write, first=lambda connection: providers.lock(connection, host)):
        yield


def test_monitoring_answers_while_every_turn_is_taken(sqlite_client):
    with holding(sqlite_client.app.service.database.snapshot, READ_TURNS):
        for path in ("/", "/healthcheck", "/openapi.json"):
            assert sqlite_client.get(path).status_code == 200
        assert "placement_database_up 1.0" in sqlite_client.get("/metrics").text


@pytest.mark.parametrize("pool", [{}, {"max_pool_size": 1, "max_overflow": 1}], ids=["usual pool", "small pool"])
def test_reads_do_not_wait_behind_writers(make_client, database_url, pool):
    client = make_client({"placement_database": pool})
    host, count = client.provider("host", {"VCPU": 100}), 2 * (READ_TURNS + WRITE_TURNS)
    with ThreadPoolExecutor(count) as threads:
        with locked(database_url, host):
            claims = [threads.submit(client.claim, uuid_of(f"vm {n}"), {host: {"VCPU": 1}}) for n in range(count)]
            time.sleep(0.3)
            assert client.usages(host) == {"VCPU": 0}
            assert client.candidates("resources=VCPU:100")
            assert client.get("/healthcheck").status_code == 200
            assert not any(claim.done() for claim in claims)
        assert all(claim.result() for claim in claims)
    assert client.usages(host) == {"VCPU": count}


def test_a_write_that_queued_for_its_turn_gets_no_new_minute(make_sqlite_client, sqlite_url, monkeypatch):
    monkeypatch.setattr("placement.db.connection.engine.LOCK_WAIT_SECONDS", 0.1)
    client = make_sqlite_client()
    host, count = client.provider("host", {"VCPU": 100}), 10 * WRITE_TURNS
    monkeypatch.setattr(patience, "WAIT_SECONDS", 1)
    with ThreadPoolExecutor(count) as threads, locked(sqlite_url, host):
        began = time.monotonic()
        for response in threads.map(lambda n: client.try_claim(uuid_of(str(n)), {host: {"VCPU": 1}}), range(count)):
            assert_away(response)
            assert "Nothing was changed" in error_of(response)["detail"]
        assert 1 < time.monotonic() - began < 8, "ten rounds of a second each would take longer"
    assert client.usages(host) == {"VCPU": 0}


def test_a_stopping_server_answers_what_it_has_taken(sqlite_url):
    with Node(migrate(sqlite_url), workers=1, prelude=IMPATIENT) as node, ThreadPoolExecutor(10) as threads:
        host = node.client.provider("host", {"VCPU": 100})
        with locked(sqlite_url, host), connect(node):  # a silent client does not delay the stop
            claims = [threads.submit(node.client.try_claim, uuid_of(str(n)), {host: {"VCPU": 1}}) for n in range(10)]
            time.sleep(1)
            node.process.terminate()
            for claim in claims:
                assert_away(claim.result(20))
            assert node.process.wait(20) == 0
        assert "Traceback" not in node.log.read_text()


def test_a_keystone_that_never_answers_is_given_up_on(make_sqlite_client, absent_keystone, monkeypatch):
    monkeypatch.setattr(keystone, "TIMEOUT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/v3"
        login = absent_keystone | {"auth_url": url, "user_id": "placement", "password": "secret"}
        client = make_sqlite_client({"api": {"auth_strategy": "keystone"}, "keystone_authtoken": login})
        assert client.get("/traits").status_code == 503
