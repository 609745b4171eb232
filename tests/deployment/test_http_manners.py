"""Corners of HTTP in which proxies, browsers and probes meet the service."""

import pytest

BROWSER = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"


@pytest.mark.parametrize(
    ("accept", "status", "error_type"),
    [
        (None, 200, "application/json"),
        ("*/*", 200, "application/json"),
        ("APPLICATION/JSON", 200, "application/json"),
        ("text/html;q=0.9,application/json", 200, "application/json"),
        (BROWSER, 200, "text/html"),
        ("unreadable", 200, "text/html"),
        ("text/html", 406, "text/html"),
        ("application/xml", 406, "text/plain"),
    ],
)
def test_accept_decides_the_type_of_an_error(sqlite_client, accept, status, error_type):
    headers = {"accept": accept}
    assert sqlite_client.get("/traits", headers=headers).status_code == status
    assert sqlite_client.get("/nowhere", headers=headers).headers["content-type"].split(";")[0] == error_type


def test_a_path_with_an_empty_part_names_nothing(sqlite_client):
    for method, path in [("GET", "/allocations/"), ("POST", "/resource_providers/"), ("PUT", "/traits/")]:
        assert sqlite_client.request(method, path).status_code == 404


def test_a_refusal_for_want_of_a_token_has_no_errors_list(sqlite_client):
    body = sqlite_client.get("/traits", headers={"x-auth-token": None}).json()
    assert (set(body), body["code"]) == ({"code", "title", "message"}, "401 Unauthorized")


@pytest.mark.parametrize(("part", "status"), [("inventories", 404), ("aggregates", 404), ("traits", 400)])
def test_a_bad_body_for_a_missing_provider(sqlite_client, part, status):
    assert sqlite_client.put(f"/resource_providers/nobody/{part}", {}).status_code == status
