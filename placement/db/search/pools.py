"""Which sharing pools each root can draw on."""

import threading
from functools import partial

import numpy as np

from placement.db.bulk import values_in
from placement.db.search.butterfly import linked_pools
from placement.db.search.columns import Stale
from placement.db.search.filtering import roots_with_trait
from placement.db.search.fleet import Fleet
from placement.objects.arrays import Flags, Ints
from placement.objects.names import POOL_TRAIT
from placement.objects.request import Request
from placement.objects.search.sharing import Sharing


class _PoolSets:
    """Numbers each different set of pools that some root is linked to. It only grows, so threads may share it."""

    def __init__(self) -> None:
        self.sets: list[frozenset[int]] = [frozenset()]
        self._numbers = {self.sets[0]: 0}
        self._lock = threading.Lock()

    def number_of(self, pools: frozenset[int]) -> int:
        with self._lock:
            if pools not in self._numbers:
                self._numbers[pools] = len(self.sets)
                self.sets.append(pools)
            return self._numbers[pools]


def trees_with_pools(fleet: Fleet) -> Flags:
    return roots_with_trait(fleet, POOL_TRAIT, anywhere_in_tree=True)


def sharing_for(fleet: Fleet, request: Request) -> Sharing | None:
    """None if no pool is of use to the request."""
    positions = np.flatnonzero(trees_with_pools(fleet))
    if not len(positions):
        return None
    trees, classes = fleet.trees(positions), request.totals.keys()
    any_will_do = not all(group.resources for group in request.groups)
    pools = [
        provider
        for tree in trees
        for provider in tree.providers
        if provider.is_pool and (any_will_do or not classes.isdisjoint(provider.inventories))
    ]
    if not pools:
        return None
    # A pool's aggregates decide other trees' links, so a change to any pool's setup outdates them all.
    setup = fleet.revisions.setup[positions].tobytes()
    pool_sets = fleet.value("pool sets", _PoolSets, context=setup)
    links = fleet.column("links", partial(_read_links, pool_sets), follows_use=False, context=pool_sets)
    return Sharing(positions, trees, pools, pool_sets.sets[:], links)


def _read_links(pool_sets: _PoolSets, stale: Stale) -> Ints:
    links = np.zeros(len(stale.roots), np.int64)
    rows = stale.rows(linked_pools(stale.includes))
    numbers = {text: pool_sets.number_of(frozenset(map(int, values_in(text)))) for text in {text for _, text in rows}}
    links[stale.places_of(np.array([root for root, _ in rows], np.int64))] = [numbers[text] for _, text in rows]
    return links
