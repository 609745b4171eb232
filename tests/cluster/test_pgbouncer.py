"""Two API nodes on PostgreSQL, behind PgBouncer in transaction mode."""

from functools import partial

import pytest
import sqlalchemy as sa

from tests.cluster.servers import PgBouncer
from tests.stress.node import Node, migrate
from tests.stress.outages import crash
from tests.stress.run import IS_LONG, Run, assert_none, fill_a_shared_pool
from tests.support.databases import PostgreSQL


@pytest.fixture(scope="module")
def servers():
    if reason := PgBouncer.missing():
        pytest.skip(reason)
    with PostgreSQL(durable=True) as server, PgBouncer(server) as bouncer:
        yield server, bouncer


@pytest.fixture
def nodes(servers):
    server, bouncer = servers
    url = migrate(bouncer.url(sa.make_url(server.create_database()).database))
    with Node(url, workers=3) as first, Node(url, workers=3) as second:
        yield [first, second]


def test_rival_clients_keep_every_invariant(nodes):
    assert_none(Run(nodes, rounds=8 if IS_LONG else 2).play())
    assert fill_a_shared_pool(nodes, 400, 500) == ({204: 400, "capacity_exceeded": 100}, 400)


def test_killing_either_server_loses_nothing(servers, nodes):
    run = Run(nodes, rounds=8 if IS_LONG else 2, faults_expected=True)
    assert_none(run.play([partial(crash, server) for server in servers]))
    assert any(exchange.status == 503 for exchange in run.history.exchanges)
