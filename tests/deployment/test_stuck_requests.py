"""Requests that hang do not do so for ever, and monitoring gets its answers meanwhile."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor

from placement.api.auth import keystone
from placement.cmd import server


def test_monitoring_answers_while_every_turn_is_taken():
    all_stuck, release = threading.Barrier(server.TURNS + 1), threading.Event()

    def application(environ, _start_response):
        if environ["PATH_INFO"] == "/traits":
            all_stuck.wait(10)
            release.wait()
        return [b"answer"]

    serve = server._taking_turns(application)
    with ThreadPoolExecutor(server.TURNS + 1) as threads:

        def ask(path):
            return threads.submit(serve, {"PATH_INFO": path, "wsgi.input": None}, None)

        try:
            for _ in range(server.TURNS):
                ask("/traits")
            all_stuck.wait(10)
            for path in ("", "/", "/healthcheck", "/metrics"):
                assert ask(path).result(10) == [b"answer"]
        finally:
            release.set()


def test_a_keystone_that_never_answers_is_given_up_on(make_sqlite_client, absent_keystone, monkeypatch):
    monkeypatch.setattr(keystone, "TIMEOUT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/v3"
        login = absent_keystone | {"auth_url": url, "user_id": "placement", "password": "secret"}
        client = make_sqlite_client({"api": {"auth_strategy": "keystone"}, "keystone_authtoken": login})
        assert client.get("/traits").status_code == 503
