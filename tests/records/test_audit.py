"""The log says who changed what."""

import json
import logging
import re

import pytest

from tests.support.client import succeeded, uuid_of

HOST, ZONE = uuid_of("host"), uuid_of("zone")
PATH = f"/resource_providers/{HOST}"


@pytest.fixture
def logged(sqlite_client, caplog):
    """`logged(method, path, body)` sends a write as ann, and gives the fields of each audit line."""
    sqlite_client.provider("host", {"VCPU": 8, "DISK_GB": 100}, traits=["HW_CPU_X86_AVX"])
    caplog.set_level(logging.INFO, "placement.audit")

    def send(method, path, body=None, token="ann:lab"):
        caplog.clear()
        sqlite_client.request(method, path, body, headers={"x-auth-token": token})
        lines = [record.getMessage() for record in caplog.records if record.name == "placement.audit"]
        assert all(line.isprintable() for line in lines)
        fields = r'(\w+)=((?:"(?:\\.|[^"\\])*"|[^ "])+)'
        return [{key: json.loads(value) for key, value in re.findall(fields, line)} for line in lines]

    return send


def totals(line):
    return tuple({name: spec and spec["total"] for name, spec in line[side].items()} for side in ("old", "new"))


def test_each_write_of_inventories_shows_the_classes_that_changed(sqlite_client, logged):
    def current(**fields):
        return {"resource_provider_generation": sqlite_client.generation(HOST), **fields}

    def stock(cores):
        return current(inventories={"VCPU": {"total": cores}, "DISK_GB": {"total": 100}})

    def changes(*call):
        return [totals(line) for line in logged(*call)]

    (line,) = logged("PUT", f"{PATH}/inventories", stock(16))
    assert (line["uuid"], line["user"], line["project"]) == (HOST, "ann", "lab")
    assert totals(line) == ({"VCPU": 8}, {"VCPU": 16})
    assert changes("PUT", f"{PATH}/inventories", stock(16)) == []
    assert changes("PUT", f"{PATH}/inventories", stock(2) | {"resource_provider_generation": 0}) == []
    assert changes("PUT", f"{PATH}/inventories/VCPU", current(total=4)) == [({"VCPU": 16}, {"VCPU": 4})]
    for expected in ([({"VCPU": 4}, {"VCPU": 6})], []):
        assert changes("POST", "/reshaper", {"inventories": {HOST: stock(6)}, "allocations": {}}) == expected
    assert changes("DELETE", f"{PATH}/inventories/VCPU") == [({"VCPU": 6}, {"VCPU": None})]
    added = {"resource_class": "VGPU", "total": 1}
    assert changes("POST", f"{PATH}/inventories", added) == [({"VGPU": None}, {"VGPU": 1})]
    assert changes("DELETE", f"{PATH}/inventories") == [({"DISK_GB": 100, "VGPU": 1}, {"DISK_GB": None, "VGPU": None})]


@pytest.mark.parametrize(
    ("part", "old", "new"), [("traits", ["HW_CPU_X86_AVX"], ["HW_NUMA_ROOT"]), ("aggregates", [], [ZONE])]
)
def test_traits_and_aggregates_are_logged_only_when_they_change(sqlite_client, logged, part, old, new):
    def put():
        body = {"resource_provider_generation": sqlite_client.generation(HOST), part: new}
        return logged("PUT", f"{PATH}/{part}", body)

    assert put() == [
        {"uuid": HOST, "added": new, "removed": old, "user": "ann", "project": "lab", "old": old, "new": new}
    ]
    assert put() == []


def test_a_callers_text_cannot_forge_a_line_or_a_field(sqlite_client, logged):
    name, user = "x\n\x1b[2J\u2028\x7f %s", 'eve" user="root'
    succeeded(sqlite_client.put(PATH, {"name": name}))
    (line,) = logged("DELETE", PATH, token=user)
    assert (line["user"], line["old"]["name"], line["old"]["traits"]) == (user, name, ["HW_CPU_X86_AVX"])
