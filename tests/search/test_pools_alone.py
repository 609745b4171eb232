"""Candidates that take everything from pools must not cost a search work that its answer does not need."""

import pytest

from placement.objects.search.solutions import Solutions
from tests.support.client import uuid_of
from tests.test_butterfly import trees_read

STORAGE = uuid_of("storage")


@pytest.fixture
def solved(monkeypatch):
    """Gets an entry for each solution that is worked out."""
    entries, describe = [], Solutions._describe
    monkeypatch.setattr(Solutions, "_describe", lambda self, picks: entries.append(picks) or describe(self, picks))
    return entries


def test_ranking_a_host_with_a_pool_of_its_own_does_not_list_its_candidates(sqlite_client, solved):
    client = sqlite_client
    host = client.provider("host")
    client.pool("disk", {"DISK_GB": 100}, [STORAGE], parent=host)
    for number in range(14):
        client.provider(f"gpu-{number}", {"PGPU": 1}, parent=host)
    gpus = "&".join(f"resources{number}=PGPU:1" for number in range(1, 8))  # 3,432 ways

    assert len(client.candidates(f"resources=DISK_GB:1&{gpus}&order=spread&limit=1", version="1.101")) == 1
    assert len(solved) < 10


def test_nor_does_a_group_with_no_resources_make_it(sqlite_client, solved):
    client = sqlite_client
    host = client.provider("host", traits=["CUSTOM_NEAR"], aggregates=[STORAGE])
    client.pool("pool", {"DISK_GB": 1}, [STORAGE])
    for number in range(14):
        client.provider(f"disk-{number}", {"DISK_GB": 1}, parent=host)
    disks = "&".join(f"resources{number}=DISK_GB:1" for number in range(1, 8))
    query = f"{disks}&required_near=CUSTOM_NEAR&same_subtree=_near&order=spread&limit=1"

    assert len(client.candidates(query, version="1.101")) == 1
    assert len(solved) < 10


def test_hosts_that_could_only_repeat_the_pools_are_not_read(sqlite_client):
    client = sqlite_client
    pools = {client.pool(f"pool-{number}", {"DISK_GB": 100}, [STORAGE]) for number in range(2)}
    for number in range(20):
        client.provider(f"host-{number}", {"VCPU": 1}, aggregates=[STORAGE])
    with_disk = client.provider("with-disk", {"DISK_GB": 1}, aggregates=[STORAGE])

    for limit in ("", "&limit=10"):
        roots, count = trees_read(client, f"resources=DISK_GB:1{limit}")
        assert roots == {*pools, with_disk}
        assert count < 10


def test_repeats_between_new_candidates_do_not_add_up_to_a_refusal(make_sqlite_client):
    client = make_sqlite_client({"placement": {"max_search_steps": 100}})
    for number in range(15):  # each is linked to all the others
        client.pool(f"pool-{number}", {"DISK_GB": 100 + number}, [STORAGE])
    assert len(client.candidates("resources=DISK_GB:1&order=spread", version="1.101")) == 15
