"""One worker of placement-api goes on serving beside slow clients and a slow search."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.limits.requests import build_fleet, connect, hard_packing, head
from tests.stress.node import Node, migrate

STALLS = {
    "silent": b"",
    "in the request line": b"GET /resource_pro",
    "in the headers": b"GET / HTTP/1.1\r\nhost: te",
    "in the body": head("POST /resource_providers", "content-length: 100") + b'{"na',
    "after its answer": head("GET /", "connection: close"),
}


@pytest.mark.parametrize("stall", STALLS)
def test_stalled_clients_hold_up_nobody(capped, stall):
    with contextlib.ExitStack() as stack:
        for _ in range(40):
            stack.enter_context(connect(capped, STALLS[stall]))
        # If each held a worker's thread or its main loop for even two seconds, this would time out.
        for _ in range(3):
            assert capped.client.get("/resource_providers", headers={"connection": "close"}, timeout=8).is_success


def test_no_connection_is_left_idle_for_the_server_to_close_under_a_client(capped):
    with connect(capped, head("GET /", "connection: keep-alive")) as link, link.makefile("rb") as stream:
        answer = stream.read()
    assert answer.startswith(b"HTTP/1.1 200 ") and b"\r\nConnection: close\r\n" in answer


def test_a_slow_search_holds_up_nobody(sqlite_url):
    # With the default limit on work, the search lasts long enough for others to pass it on a busy machine too.
    with Node(migrate(sqlite_url), workers=1) as node, ThreadPoolExecutor() as background:
        build_fleet(node.client)
        slow = background.submit(node.client.get, f"/allocation_candidates?{hard_packing()}")
        served_meanwhile = 0
        while not slow.done():
            assert node.client.candidates("resources=VCPU:1")
            served_meanwhile += 1
    assert slow.result().status_code == 400
    assert served_meanwhile > 3


def test_a_client_that_never_finishes_is_dropped(sqlite_url):
    impatient = "from placement.cmd import server; server.CLIENT_SECONDS = 1"
    with Node(migrate(sqlite_url), workers=1, prelude=impatient) as node, contextlib.ExitStack() as stack:
        links = {stall: stack.enter_context(connect(node, sent)) for stall, sent in STALLS.items()}
        assert links["in the body"].recv(100).startswith(b"HTTP/1.1 400 ")
        for link in links.values():
            while link.recv(65536):  # raises if the server keeps it open
                pass
        assert node.client.read("/resource_providers") == {"resource_providers": []}
        assert "Traceback" not in node.log.read_text()
