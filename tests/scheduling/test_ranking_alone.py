"""Ranking and batches on plain values, with no database, against scoring every candidate of every host."""

from itertools import islice
from random import Random

import numpy as np
import pytest

from placement.objects.inventory import MAX_AMOUNT, Stock
from placement.objects.names import POOL_TRAIT
from placement.objects.request import Group, Request
from placement.objects.scheduling.batch import Batch
from placement.objects.scheduling.offers import Offers
from placement.objects.scheduling.orders import PACK, SPREAD, Context, Weights
from placement.objects.scheduling.ranking import Ranking
from placement.objects.scheduling.rules.neighbours import StoredNeighbours
from placement.objects.search.budget import Budget
from placement.objects.search.candidates import Candidate, Matcher
from placement.objects.search.hosts import StoredHosts
from placement.objects.search.pending import Pending
from placement.objects.search.sharing import Sharing
from placement.objects.tree import Provider, Tree, totals_of

POOLS = 5
REQUEST = Request((Group("", (("DISK_GB", 3),)), Group("1", (("VCPU", 2),)), Group("2", (("VCPU", 3),))), isolate=True)


def provider(key, root, traits=(), **stocks):
    inventories = {name: Stock(capacity, used, 1, MAX_AMOUNT, 1) for name, (capacity, used) in stocks.items()}
    parent = None if key == root else root
    return Provider(key, str(key), "", parent, root, frozenset(traits), frozenset(), inventories)


def offers_on(seed, hosts, with_pools):
    """Pools, then hosts of two or three cells, some with disks."""
    rng = Random(seed)

    def partly_used(least, most):
        return (capacity := rng.randint(least, most)), rng.randint(0, capacity)

    trees = [Tree.of([provider(n, n, [POOL_TRAIT], DISK_GB=partly_used(20, 90))]) for n in range(POOLS * with_pools)]
    pools = [tree.root for tree in trees]
    for root in range(10, 10 * hosts + 10, 10):
        disk = {"DISK_GB": partly_used(4, 30)} if rng.random() < 0.6 else {}
        cells = [provider(root + n, root, VCPU=partly_used(4, 16)) for n in range(1, rng.randint(3, 4))]
        trees.append(Tree.of([provider(root, root, **disk), *cells]))
    sets = [frozenset(), *(frozenset(rng.sample(range(POOLS), 2)) for _ in range(4))]
    links = np.array([0 if tree.has_pool else rng.randrange(len(sets)) for tree in trees])
    totals = [[totals_of(tree.providers, name) for tree in trees] for name in sorted(REQUEST.totals)]
    roots = np.array([tree.id for tree in trees])
    stored = StoredHosts(
        roots,
        np.ones(len(trees), bool),
        np.array(totals, float).swapaxes(1, 2),
        np.array([tree.has_pool for tree in trees]),
        Sharing(np.arange(POOLS), trees[:POOLS], pools, sets, links) if with_pools else None,
        lambda positions: [trees[position] for position in positions],
        np.zeros(len(trees), bool),
        read_dense=None,
    )
    return Offers(Matcher(REQUEST, Budget(1_000_000)), stored, StoredNeighbours(roots), Pending())


def best_of_each_host(offers, order):
    """Scores and roots, best first."""

    def score(candidate):
        shares = {}
        for giver, name, _ in candidate.takes:
            holders = [giver] if giver.is_pool else candidate.offer.tree.providers
            stocks = [one.inventories[name] for one in holders if name in one.inventories]
            left = sum(stock.capacity - stock.used for stock in stocks) - REQUEST.totals[name]
            shares[name] = left / sum(stock.capacity for stock in stocks)
        share = sum(shares.values()) / len(shares)
        return share if order is SPREAD else 1 - share

    everyone = offers.fork().at(np.arange(len(offers.hosts.roots)))
    best = [max(score(Candidate(offer, one)) for one in offer.solutions) for offer in everyone if offer.solutions.exist]
    return sorted(best, reverse=True)


@pytest.mark.parametrize("order", [SPREAD, PACK], ids=["spread", "pack"])
@pytest.mark.parametrize("with_pools", [False, True])
class TestAgainstEveryCandidate:
    def test_the_ranking_is_exact_and_reads_few_trees(self, order, with_pools):
        offers = offers_on(seed=1, hosts=400, with_pools=with_pools)
        ranking = Ranking(offers, Weights([(order, 1.0)]), Context())

        leaders = list(islice(ranking.best_first(10), 10))

        assert len(offers.hosts.trees_read) < 100
        expected = best_of_each_host(offers, order)
        assert [candidate.score for candidate in leaders] == pytest.approx(expected[:10])
        assert [candidate.score for candidate in ranking.best_first()] == pytest.approx(expected)

    def test_each_consumer_of_a_batch_gets_the_best_that_is_left(self, order, with_pools):
        offers = offers_on(seed=2, hosts=40, with_pools=with_pools)
        batch, placed = Batch(offers, Weights([(order, 1.0)]), Context()), 0
        while expected := best_of_each_host(offers, order):
            best = next(batch.ranked())
            assert best.score == pytest.approx(expected[0])
            batch.place(best)
            placed += 1
        assert placed > 10
        assert not list(batch.ranked())


def test_the_older_host_wins_a_tie():
    offers = offers_on(seed=3, hosts=50, with_pools=False)
    roots = [candidate.host.id for candidate in Ranking(offers, Weights(), Context()).best_first(3)]
    assert roots == sorted(roots) and len(roots) > 3
