from functools import partial

from tests.stress.node import Node, migrate
from tests.stress.outages import crash, drop_connections, kill_workers
from tests.stress.run import IS_LONG, WORKERS, Run, assert_none


def test_kills_in_mid_load_lose_and_tear_nothing(server):
    with Node(migrate(server.create_database()), workers=WORKERS) as node:
        faults = [partial(kill_workers, node, 1), partial(kill_workers, node)]
        if server.name != "sqlite":
            faults += [partial(drop_connections, server), partial(crash, server)]
        run = Run([node], rounds=6 if IS_LONG else 1, faults_expected=True)
        assert_none(run.play(faults * (3 if IS_LONG else 1)))
    statuses = {exchange.status for exchange in run.history.exchanges}
    assert None in statuses, "no kill met a request"
    assert 503 in statuses or server.name == "sqlite", "no outage met a request"
