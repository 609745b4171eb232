"""`replacing` counts what one consumer holds as free, for a resize in place."""

import pytest

from tests.search.examples import ZONE
from tests.support.client import uuid_of

VM = uuid_of("vm")


def test_only_that_consumers_claim_is_free_and_only_for_that_search(client):
    pool = client.pool("pool", {"DISK_GB": 10}, [ZONE])
    host = client.provider("host", {"VCPU": 8}, aggregates=[ZONE])
    client.claim(VM, {host: {"VCPU": 4}, pool: {"DISK_GB": 10}})
    client.claim(uuid_of("neighbour"), {host: {"VCPU": 2}})

    def find(query):
        return client.candidates(query, version="1.101")

    assert find(f"resources=VCPU:6,DISK_GB:10&replacing={VM}") == [{host: {"VCPU": 6}, pool: {"DISK_GB": 10}}]
    assert find(f"resources=VCPU:7,DISK_GB:10&replacing={VM}") == []
    assert find("resources=VCPU:3") == []
    assert find(f"resources=VCPU:3&replacing={uuid_of('stranger')}") == []
    assert find(f"resources=VCPU:2&replacing={uuid_of('stranger')}") == [{host: {"VCPU": 2}}]


@pytest.mark.engines("sqlite")
def test_an_overcommitted_host_has_no_more_room_than_its_capacity(client):
    host = client.provider("host", {"VCPU": 8})
    client.claim(VM, {host: {"VCPU": 8}})
    client.set_inventories(host, {"VCPU": 4})
    assert client.candidates(f"resources=VCPU:4&replacing={VM}", version="1.101") == [{host: {"VCPU": 4}}]
    assert client.candidates(f"resources=VCPU:5&replacing={VM}", version="1.101") == []
