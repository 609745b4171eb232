"""Reading whole trees, and each worker's memory of them. An entry is good only for the revision it was read at."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Collection
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import sqlalchemy as sa
from cachetools import LRUCache, cached
from more_itertools import chunked

from placement import metrics
from placement.db.bulk import KEYS, rows_for, values_in
from placement.db.records.inventories import STOCK_COLUMNS
from placement.db.records.labels import AGGREGATE, TRAIT
from placement.db.search.revisions import Revisions
from placement.db.tables import inventories, providers
from placement.objects.arrays import Ints
from placement.objects.inventory import Stock
from placement.objects.tree import Provider, Tree

_LOADED_AT_ONCE = 2000  # rows take several times the memory of the trees that are made from them
# Memory for a provider and its encoded summary, and what each inventory and each trait or aggregate adds.
_PROVIDER_BYTES, _INVENTORY_BYTES, _LABEL_BYTES = 800, 300, 40
_BYTES_FOR_EACH_PROVIDER_KEPT = 2500

_PROVIDERS = (
    sa.select(*providers.c["root_id", "id", "uuid", "name", "parent_id"], TRAIT.listed, AGGREGATE.listed)
    .where(providers.c.root_id.in_(KEYS))
    .order_by(providers.c.root_id, providers.c.id)
)
_STOCKS = (
    sa.select(inventories.c.provider_id, inventories.c.resource_class, *STOCK_COLUMNS)
    .join_from(providers, inventories, inventories.c.provider_id == providers.c.id)
    .where(providers.c.root_id.in_(KEYS))
)


class _Entry(NamedTuple):
    state: int
    setup: int
    tree: Tree
    size: int


class TreeCache:
    """Threads may share one. When it is full, what was loaded longest ago goes."""

    def __init__(self, providers_kept: int) -> None:
        self.room = providers_kept * _BYTES_FOR_EACH_PROVIDER_KEPT
        self._entries: OrderedDict[int, _Entry] = OrderedDict()
        self._lock = threading.Lock()

    def __contains__(self, root: int) -> bool:
        return root in self._entries

    def get(self, connection: sa.Connection, now: Revisions, positions: Ints) -> list[Tree]:
        """The trees as of `now`, which must be from this connection's snapshot."""
        roots, states = now.roots[positions].tolist(), now.state[positions].tolist()
        entries = list(map(self._entries.get, roots))
        outdated = [n for n, entry in enumerate(entries) if entry is None or entry.state != states[n]]
        for chunk in chunked(outdated, _LOADED_AT_ONCE):
            setups = dict(zip(chunk, now.setup[positions[chunk]].tolist(), strict=True))
            # After a claim, only the inventories need reading again.
            reusable = {roots[n]: old.tree for n in chunk if (old := entries[n]) and old.setup == setups[n]}
            loaded = _load(connection, [roots[n] for n in chunk], reusable)
            with self._lock:
                for n in chunk:
                    entries[n] = self._keep(states[n], setups[n], loaded[roots[n]])
        metrics.TREE_CACHE.labels("hit").inc(len(roots) - len(outdated))
        metrics.TREE_CACHE.labels("miss").inc(len(outdated))
        return [entry.tree for entry in entries if entry]

    def _keep(self, state: int, setup: int, tree: Tree) -> _Entry:
        if outdated := self._entries.pop(tree.id, None):
            self.room += outdated.size
        entry = self._entries[tree.id] = _Entry(state, setup, tree, sum(map(_size_of, tree.providers)))
        self.room -= entry.size
        while self.room < 0:
            self.room += self._entries.popitem(last=False)[1].size
        return entry


def _load(connection: sa.Connection, roots: Collection[int], reusable: dict[int, Tree]) -> dict[int, Tree]:
    stocks: dict[int, dict[str, Stock]] = {}
    for provider, name, *numbers in sorted(map(tuple, rows_for(connection, _STOCKS, roots))):
        stocks.setdefault(provider, {})[sys.intern(name)] = _stock(*numbers)
    trees = {root: tree.with_inventories(stocks) for root, tree in reusable.items()}
    unknown = [root for root in roots if root not in reusable]
    for root, rows in groupby(rows_for(connection, _PROVIDERS, unknown), itemgetter(0)):
        members = [
            Provider(key, uuid, name, parent, root, _labels(traits), _labels(aggregates), stocks.get(key, {}))
            for _, key, uuid, name, parent, traits, aggregates in rows
        ]
        trees[root] = Tree.of(members)
    return trees


def _size_of(provider: Provider) -> int:
    labels = len(provider.traits) + len(provider.aggregates)
    return _PROVIDER_BYTES + _INVENTORY_BYTES * len(provider.inventories) + _LABEL_BYTES * labels


# Providers with the same inventory, or the same traits, share one object.
_stock = lru_cache(maxsize=8192)(Stock)


@cached(LRUCache(200_000, getsizeof=lambda names: 1 + len(names)), key=lambda text: text, lock=threading.Lock())
def _labels(text: str | None) -> frozenset[str]:
    return frozenset(map(sys.intern, values_in(text)))
