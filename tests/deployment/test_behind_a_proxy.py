"""CORS, forwarded headers, a URL prefix and request ids."""

import re

import pytest

from tests.support.client import Client, error_of, uuid_of

ORIGIN = "https://dashboard.example"
HOST = uuid_of("host")
FORWARDED = {
    "x-forwarded-proto": "https",
    "x-forwarded-host": "cloud.example",
    "x-forwarded-prefix": "/placement",
}


def create_host(client, headers=None):
    return client.post("/resource_providers", {"name": "host", "uuid": HOST}, headers=headers)


def preflight(client, origin):
    asked = {"access-control-request-method": "PUT", "access-control-request-headers": "x-auth-token"}
    return client.request("OPTIONS", "/traits/CUSTOM_A", headers={"origin": origin, "x-auth-token": None, **asked})


def test_cors_is_off_until_an_origin_is_configured(sqlite_client):
    assert "access-control-allow-origin" not in sqlite_client.get("/traits", headers={"origin": ORIGIN}).headers
    assert "access-control-allow-origin" not in preflight(sqlite_client, ORIGIN).headers


def test_cors_admits_the_configured_origin_only(make_sqlite_client):
    client = make_sqlite_client({"cors": {"allowed_origin": ORIGIN, "allow_headers": "x-auth-token"}})
    allowed = preflight(client, ORIGIN)
    assert (allowed.status_code, allowed.headers["access-control-allow-origin"]) == (200, ORIGIN)
    assert "access-control-allow-origin" not in preflight(client, "https://other.example").headers
    for token in ("admin", None):  # a browser must be able to read a refusal too
        response = client.get("/traits", headers={"origin": ORIGIN, "x-auth-token": token})
        assert response.headers["access-control-allow-origin"] == ORIGIN


def test_an_origin_is_all_that_a_browser_needs(make_sqlite_client):
    client = make_sqlite_client({"cors": {"allowed_origin": ORIGIN}})
    own = "x-auth-token,x-openstack-request-id,openstack-api-version"
    for names, is_allowed in [(own + ",x-roles,content-type", True), ("x-unheard-of", False)]:
        asked = {"origin": ORIGIN, "access-control-request-method": "PUT", "access-control-request-headers": names}
        answer = client.request("OPTIONS", "/traits", headers=asked)
        assert answer.headers.get("access-control-allow-headers") == (names if is_allowed else None)
    exposed = client.get("/traits", headers={"origin": ORIGIN}).headers["access-control-expose-headers"]
    assert set(exposed.lower().split(",")) == {*own.split(","), "x-subject-token", "x-service-token"}


def test_forwarded_headers_are_ignored_by_default(sqlite_client):
    assert create_host(sqlite_client, FORWARDED).headers["location"] == f"http://127.0.0.1/resource_providers/{HOST}"


@pytest.mark.parametrize(
    ("headers", "prefix"), [(FORWARDED, "/placement"), ({"forwarded": "proto=https;host=cloud.example"}, "")]
)
def test_forwarded_headers_shape_links_once_enabled(make_sqlite_client, headers, prefix):
    response = create_host(make_sqlite_client({"oslo_middleware": {"enable_proxy_headers_parsing": True}}), headers)
    assert response.headers["location"] == f"https://cloud.example{prefix}/resource_providers/{HOST}"
    assert response.json()["links"][0]["href"] == f"{prefix}/resource_providers/{HOST}"


def test_a_prefix_reaches_every_link(sqlite_client):
    def mounted(environ, start_response):
        path = environ["PATH_INFO"].removeprefix("/placement")
        return sqlite_client.app(environ | {"SCRIPT_NAME": "/placement", "PATH_INFO": path}, start_response)

    client = Client(mounted)
    assert "versions" in client.read("/placement", headers={"x-auth-token": None})
    for method, path, body, created in [
        ("POST", "/resource_providers", {"name": "host", "uuid": HOST}, f"/{HOST}"),
        ("POST", f"/resource_providers/{HOST}/inventories", {"resource_class": "VCPU", "total": 1}, "/VCPU"),
        ("POST", "/resource_classes", {"name": "CUSTOM_A"}, "/CUSTOM_A"),
        ("PUT", "/traits/CUSTOM_A", None, ""),
    ]:
        response = client.request(method, f"/placement{path}", body)
        assert response.headers["location"] == f"http://127.0.0.1/placement{path}{created}"
    for collection in ("resource_providers", "resource_classes"):
        links = [link["href"] for item in client.read(f"/placement/{collection}")[collection] for link in item["links"]]
        assert links and all(link.startswith(f"/placement/{collection}/") for link in links)


def test_every_answer_has_a_request_id_of_its_own(sqlite_client):
    inbound = f"req-{uuid_of('caller')}"
    headers = {"x-openstack-request-id": inbound}
    answers = [
        sqlite_client.get("/", headers=headers),
        sqlite_client.get("/traits", headers=headers | {"x-auth-token": None}),
        sqlite_client.get("/traits", headers=headers, version="9.9"),
        sqlite_client.get("/nowhere", headers=headers),
    ]
    ids = [answer.headers["x-openstack-request-id"] for answer in answers]
    assert all(re.fullmatch(r"req-[-0-9a-f]{36}", value) for value in ids)
    assert len({inbound, *ids}) == 5
    assert [error_of(answer)["request_id"] for answer in answers[2:]] == ids[2:]
