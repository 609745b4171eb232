import contextlib
from collections import Counter

import pytest

from placement.db.records.catalog import CLASSES
from tests.stress.claiming import Batches, HardRules, LastPlaces, Rewrites
from tests.stress.node import Node, migrate
from tests.stress.rankings import STALE_COLUMNS, STALE_RANKING, Rankings
from tests.stress.rules import BROKEN_RULE, NO_RULE_LOCKS, RackRules
from tests.stress.run import IS_LONG, WORKERS, Run, assert_none, fill_a_shared_pool

# Writers no longer queue for a tree.
NO_LOCKS = "from placement.db.records import locks; locks.lock_trees = lambda connection, roots, **_: frozenset(roots)"


def test_rival_clients_keep_every_invariant(database_url):
    with Node(migrate(database_url), workers=WORKERS) as node:
        assert_none(Run([node], rounds=8 if IS_LONG else 1).play())
        places, surplus = (400, 100) if IS_LONG else (80, 20)
        outcomes, used = fill_a_shared_pool([node], places, places + surplus)
    assert (outcomes, used) == ({204: places, "capacity_exceeded": surplus}, places)


@pytest.mark.engines("postgresql", "mariadb")
def test_batches_that_make_rivals_wait_need_no_second_connection(database_url):
    one_each = {"placement_database": {"max_pool_size": 1, "max_overflow": 0}}
    with Node(migrate(database_url), one_each, workers=WORKERS + 2) as node:
        assert_none(Run([node], rounds=2, scenarios=[Batches]).play())


def test_a_rename_to_a_name_that_a_rival_has_just_taken_is_a_conflict(client, monkeypatch):
    client.provider("host", {"CUSTOM_OLD": 1, "CUSTOM_NEW": 1})

    def from_before_the_rival(_connection, names):
        monkeypatch.undo()
        return names

    monkeypatch.setattr(CLASSES, "unknown", from_before_the_rival)
    response = client.put("/resource_classes/CUSTOM_OLD", {"name": "CUSTOM_NEW"}, version="1.6")
    assert response.status_code == 409, response.text


@pytest.mark.engines("postgresql")
def test_the_harness_catches_a_service_without_locks(database_url):
    with Node(migrate(database_url), workers=WORKERS, prelude=f"{NO_LOCKS}; {NO_RULE_LOCKS}") as node:
        findings = Run([node], rounds=4, scenarios=[LastPlaces, Rewrites, HardRules]).play()
    print(Counter(finding[:21] for finding in findings))
    for kind in ("stale read or lost write", "usages have drifted", "db check: used", "a hard rule is broken"):
        assert any(finding.startswith(kind) for finding in findings), kind


@pytest.mark.engines("postgresql")
def test_the_harness_catches_unguarded_racks_and_stale_rankings(database_url):
    assert_spoiled_nodes_are_caught([migrate(database_url)], WORKERS)


def assert_spoiled_nodes_are_caught(urls, workers):
    with contextlib.ExitStack() as stack:
        prelude = f"{NO_RULE_LOCKS}; {STALE_COLUMNS}"
        nodes = [stack.enter_context(Node(url, workers=workers, prelude=prelude)) for url in urls]
        findings = Run(nodes, rounds=3, scenarios=[RackRules, Rankings]).play()
    kinds = Counter(finding.partition("\n")[0] for finding in findings)
    print(dict(kinds))
    assert kinds.keys() >= {BROKEN_RULE, STALE_RANKING}
