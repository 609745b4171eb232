"""JSON bodies as editors and shells save them."""

import json

import pytest

from tests.support.client import error_of, uuid_of

NAME = "Zürich é 🦋"
BODY = {"name": NAME, "uuid": uuid_of("host")}
TEXT = json.dumps(BODY, indent=2, ensure_ascii=False)


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(TEXT.replace("\n", "\r\n").encode() + b"\r\n", id="Windows line ends"),
        pytest.param(TEXT.encode("utf-8-sig"), id="byte-order mark"),
        pytest.param(TEXT.encode("utf-16"), id="PowerShell's UTF-16"),
        pytest.param(f" \t\n{TEXT.replace(':', ' : ')} \n\n".encode(), id="stray spaces"),
        pytest.param(json.dumps(BODY).encode(), id="escaped accents"),
        pytest.param(TEXT.replace(BODY["uuid"], BODY["uuid"].upper()).encode(), id="upper-case UUID"),
    ],
)
def test_it_works_as_a_clean_one_does(sqlite_client, saved):
    headers = {"content-type": "Application/JSON; charset=utf-8"}
    assert sqlite_client.post("/resource_providers", saved, headers=headers).status_code == 200
    assert sqlite_client.read(f"/resource_providers/{BODY['uuid']}")["name"] == NAME


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        pytest.param('{"name": "Zürich"}'.encode("cp1252"), "'utf-8' codec can't decode byte 0xfc", id="Latin-1"),
        pytest.param("{\u201cname\u201d: \u201ca\u201d}".encode(), "enclosed in double quotes", id="curly quotes"),
        pytest.param(b'{"name": "a",\n}', "line ", id="trailing comma"),
        pytest.param(b'{\n// a host\n"name": "a"}', "line 2 column 1", id="comment"),
        pytest.param(b'{"name": "a", "name": "b"}', "'name' is given twice", id="repeated key"),
        pytest.param(b'{"Name": "a"}', "Name", id="letter case"),
        pytest.param(b'{"name": "a"}{"name": "b"}', "Extra data", id="two documents"),
    ],
)
def test_a_mistake_is_named_and_stores_nothing(sqlite_client, saved, cause):
    response = sqlite_client.post("/resource_providers", saved)
    assert response.status_code == 400 and cause in error_of(response)["detail"]
    assert sqlite_client.read("/resource_providers") == {"resource_providers": []}


def test_accents_and_case_survive_every_engine(client):
    names = [NAME, f"{NAME.upper()}!", "Zurich e 🦋", f"{NAME} "]
    for name in names:
        client.provider(name)
    assert client.post("/resource_providers", {"name": NAME.upper()}).status_code == 409
    assert [one["name"] for one in client.read("/resource_providers")["resource_providers"]] == names
    found = client.read("/resource_providers", params={"name": NAME})["resource_providers"]
    assert [one["uuid"] for one in found] == [uuid_of(NAME)]
