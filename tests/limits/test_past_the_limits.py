"""Past each limit comes a 4xx that names it, from a server under a cap on memory and time."""

import contextlib

import pytest

from tests.limits import requests
from tests.limits.requests import connect, head
from tests.stress.claiming import placement_of
from tests.support.client import error_of, uuid_of

SEARCH = "/allocation_candidates?"


def assert_refused(response, status, cause):
    assert response.status_code == status, response.text[:500]
    assert cause in error_of(response)["detail"]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (requests.groups(257), "257 groups, and the limit is 256"),
        (requests.filters(1025), "1025 filters, and the limit is 1024"),
        (requests.classes(33), "33 classes in resources, and the limit is 32"),
        (requests.traits(129), "129 traits in required, and the limit is 128"),
        (requests.memberships(33), "33 values of member_of, and the limit is 32"),
        (requests.any_aggregate(1001), "1001 aggregates in member_of, and the limit is 1000"),
    ],
    ids=lambda text: text[:20],
)
def test_a_search_with_too_many_parts(capped, query, cause):
    assert_refused(capped.client.get(SEARCH + query), 400, cause)
    assert_refused(capped.client.post("/placements", batch(query)), 400, cause)


def batch(query, count=1, **fields):
    return placement_of(requests.consumers(count), "", request=query, **fields)


@pytest.mark.parametrize("options", ["", "&explain=true&order=pack"])
def test_a_search_that_is_a_hard_packing_problem(capped, options):
    response = capped.client.get(SEARCH + requests.hard_packing() + options)
    assert_refused(response, 400, f"the limit of {requests.SEARCH_STEPS} steps")
    assert error_of(response)["code"] == "placement.query.too_hard"


def test_a_batch_that_is_a_hard_packing_problem(capped):
    assert_refused(capped.client.post("/placements", batch(requests.hard_packing(), 2)), 400, "too hard")


def test_too_many_consumers(capped):
    assert_refused(capped.client.post("/allocations", requests.claims(10_001)), 400, "<= 10000")
    assert_refused(capped.client.post("/placements", batch("resources=VCPU:1", 10_001)), 400, "<= 10000")


def test_too_deep_a_tree(capped):
    client, chain = capped.client, [None]
    for depth in range(64):
        chain.append(client.provider(f"depth {depth}", parent=chain[-1]))
    client.set_inventories(chain[-1], {"CUSTOM_DEEP": 1})
    assert client.candidates("resources=CUSTOM_DEEP:1") == [{chain[-1]: {"CUSTOM_DEEP": 1}}]
    cause = "65 deep, and the limit is 64"
    child = {"name": "one more", "parent_provider_uuid": chain[-1]}
    assert_refused(client.post("/resource_providers", child), 400, cause)
    move = {"name": "depth 0", "parent_provider_uuid": uuid_of("host")}
    assert_refused(client.put(f"/resource_providers/{chain[1]}", move), 400, cause)


@pytest.mark.parametrize("opening", [b"[", b'{"a":'])
def test_a_body_that_is_nested_too_deeply(capped, opening):
    assert_refused(capped.client.post("/allocations", opening * 1_000_000), 400, "nested too deeply")


def test_the_largest_body_of_the_smallest_values(capped):
    body = b"[" + b"[]," * 5_333_332 + b"[]]"
    assert len(body) == 16_000_000
    assert_refused(capped.client.post("/allocations", body), 400, "JSON")


def answer_to(node, start, endless=b""):
    """What the server says to a request that may never end."""
    with connect(node, start) as link:
        with contextlib.suppress(ConnectionError):
            for _ in range(2**31 // len(endless) if endless else 0):  # twice the cap on memory
                link.sendall(endless)
        answer = b""
        with contextlib.suppress(ConnectionError):
            while not answer.endswith((b"}", b"</html>\n")) and (more := link.recv(65536)):
                answer += more
        return answer.decode()


@pytest.mark.parametrize(
    ("start", "endless", "status", "cause"),
    [
        (
            head("GET /allocation_candidates?" + "a" * 65_537, "openstack-api-version: placement 1.39"),
            b"",
            414,
            "65536",
        ),
        (b"GET /?", b"a" * 65_536, 414, "limit of 131072 bytes"),
        (b"GET / HTTP/1.1\r\n", b"a: b\r\n" * 10_000, 431, "headers"),
        (head("POST /resource_providers", "content-length: 16000001"), b"", 413, "16000000 bytes"),
        (
            head("POST /resource_providers", "transfer-encoding: chunked"),
            b"10000\r\n" + b" " * 65_536 + b"\r\n",
            413,
            "16000000 bytes",
        ),
    ],
    ids=[
        "long query",
        "endless line",
        "endless headers",
        "long body",
        "endless body",
    ],
)
def test_a_request_that_is_too_long(capped, start, endless, status, cause):
    answer = answer_to(capped, start, endless)
    assert answer.startswith(f"HTTP/1.1 {status} ") and cause in answer


def test_an_empty_line_first_does_not_lift_the_limit_on_the_request_line(capped):
    """Some releases of gunicorn refuse the empty line itself."""
    assert answer_to(capped, b"\r\nGET /?", b"a" * 65_536).startswith(("HTTP/1.1 414 ", "HTTP/1.1 400 "))
