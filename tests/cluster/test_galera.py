"""Three API nodes, each writing through a Galera node of its own."""

import contextlib

import pytest
import sqlalchemy as sa

from placement.db.tables import metadata
from tests.cluster.servers import GaleraNode, galera_cluster
from tests.stress.node import Node, migrate, opened
from tests.stress.outages import assert_away
from tests.stress.run import IS_LONG, Run, assert_none, fill_a_shared_pool
from tests.stress.test_contention import assert_spoiled_nodes_are_caught
from tests.stress.test_interrupted_sync import sync_at_once
from tests.support.client import uuid_of
from tests.support.processes import wait_until
from tests.transfer.legacy import Legacy, import_into


@pytest.fixture(scope="module")
def cluster():
    if reason := GaleraNode.missing():
        pytest.skip(reason)
    with galera_cluster() as members:
        yield members


@pytest.fixture
def urls(cluster):
    name = sa.make_url(migrate(cluster[0].create_database())).database
    return [member.url(name) for member in cluster]


@pytest.fixture
def nodes(urls):
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(Node(url, workers=2)) for url in urls]


def assert_alike(urls):
    def contents(connection):
        return {table.name: set(connection.execute(sa.select(table))) for table in metadata.sorted_tables}

    copies = []
    for url in urls:
        with opened(url) as database:
            copies.append(database.snapshot(contents))
    assert copies[0]["allocations"]
    assert copies[1:] == copies[:-1]


def test_every_node_can_sync_at_once(cluster):
    name = sa.make_url(cluster[0].create_database()).database
    for member in cluster:
        wait_until(lambda member=member: member.execute(f"SHOW DATABASES LIKE '{name}'"), "the database is there")
    sync_at_once([member.url(name) for member in cluster])


def test_rival_clients_keep_every_invariant(cluster, urls, nodes):
    assert_none(Run(nodes, rounds=8 if IS_LONG else 2).play())
    assert fill_a_shared_pool(nodes, 400, 500) == ({204: 400, "capacity_exceeded": 100}, 400)
    assert_alike(urls)
    assert [member.status("wsrep_cluster_size") for member in cluster] == ["3"] * 3


def test_the_harness_catches_unguarded_racks_and_stale_rankings(urls):
    assert_spoiled_nodes_are_caught(urls, workers=2)


def test_a_node_killed_midway_loses_nothing(cluster, urls, nodes):
    *survivors, victim = cluster

    def bring_back():
        wait_until(lambda: survivors[0].status("wsrep_cluster_size") == "2", "the others carry on")
        victim.rejoin(survivors)

    run = Run(nodes, rounds=8 if IS_LONG else 3, faults_expected=True)
    assert_none(run.play([victim.kill, bring_back]))
    assert any(exchange.status == 503 for exchange in run.history.exchanges)
    assert_alike(urls)


def test_an_import_through_one_node_is_served_by_the_others(urls, sqlite_url, client_on):
    import_into(urls[0], Legacy(sqlite_url).with_a_tidy_fleet().url)
    assert_alike(urls)
    for number, url in enumerate(urls):
        client = client_on(url)
        assert client.usages(uuid_of("host")) == {"VCPU": 3}
        client.provider(f"after the import {number}")  # its id must not collide with an imported one


def test_a_node_that_is_cut_off_answers_503_and_then_catches_up(cluster, urls, client_on):
    near, far = client_on(urls[0]), client_on(urls[2])
    host = far.provider("host", {"VCPU": 1})
    assert far.candidates("resources=VCPU:1")
    cluster[2].set_isolated(True)
    try:
        wait_until(lambda: cluster[2].status("wsrep_ready") == "OFF", "the node knows that it is alone")
        near.claim(uuid_of("vm"), {host: {"VCPU": 1}})
        assert_away(far.get("/allocation_candidates?resources=VCPU:1"))
        assert_away(far.get(f"/resource_providers/{host}/usages"))
        assert_away(far.try_claim(uuid_of("rival"), {host: {"VCPU": 1}}))
    finally:
        cluster[2].set_isolated(False)
    wait_until(lambda: far.get(f"/resource_providers/{host}").is_success, "the node is back")
    assert far.candidates("resources=VCPU:1") == []
