"""Each worker's memory of trees. An entry is good only for the revision that it was read at."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Generic, TypeVar

import sqlalchemy as sa
from more_itertools import chunked

from placement import metrics
from placement.db.bulk import KEYS, rows_for, values_in
from placement.db.records import affinity
from placement.db.records.inventories import STOCK_COLUMNS
from placement.db.records.labels import AGGREGATE, TRAIT
from placement.db.search.planning import Planner
from placement.db.tables import TreeVersion, inventories, providers
from placement.objects.inventory import Stock
from placement.objects.scheduling.affinity import Residents
from placement.objects.tree import Provider, Tree

T = TypeVar("T")
_LOADED_AT_ONCE = 2000  # rows take several times the memory of the trees that are made from them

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


class RevisionCache(Generic[T]):
    """Threads may share one. When it is full, what was loaded longest ago goes."""

    def __init__(
        self,
        load: Callable[[sa.Connection, Collection[int]], Mapping[int, T]],
        size_of: Callable[[T], int],
        capacity: int,
    ) -> None:
        self._load, self._size_of, self._room = load, size_of, capacity
        self._entries: OrderedDict[int, tuple[str, T]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, connection: sa.Connection, versions: Sequence[TreeVersion]) -> tuple[dict[int, T], int]:
        """The values by root, and how many had to be read. The versions must be from this snapshot."""
        found, outdated, entry_of = {}, {}, self._entries.get
        for root, revision in versions:
            entry = entry_of(root)
            if entry is not None and entry[0] == revision:
                found[root] = entry[1]
            else:
                outdated[root] = revision
        for roots in chunked(outdated, _LOADED_AT_ONCE):
            loaded = self._load(connection, roots)
            found.update(loaded)
            with self._lock:
                for root, value in loaded.items():
                    self._keep(root, outdated[root], value)
        return found, len(outdated)

    def _keep(self, root: int, revision: str, value: T) -> None:
        if root in self._entries:
            _, outdated = self._entries.pop(root)
            self._room += self._size_of(outdated)
        self._entries[root] = revision, value
        self._room -= self._size_of(value)
        while self._room < 0:
            _, (_, oldest) = self._entries.popitem(last=False)
            self._room += self._size_of(oldest)


class FleetCache:
    def __init__(self, providers_kept: int) -> None:
        self.planner = Planner()
        self._trees = RevisionCache(load_trees, lambda tree: len(tree.providers), providers_kept)
        self._residents = RevisionCache[Residents](affinity.residents, _size_in_providers, providers_kept)

    def trees(self, connection: sa.Connection, versions: Sequence[TreeVersion]) -> dict[int, Tree]:
        found, misses = self._trees.get(connection, versions)
        metrics.TREE_CACHE.labels("hit").inc(len(found) - misses)
        metrics.TREE_CACHE.labels("miss").inc(misses)
        return found

    def residents(self, connection: sa.Connection, versions: Sequence[TreeVersion]) -> dict[int, Residents]:
        return self._residents.get(connection, versions)[0]


def load_trees(connection: sa.Connection, roots: Collection[int]) -> dict[int, Tree]:
    stocks: dict[int, dict[str, Stock]] = {}
    for provider, name, *stock in sorted(map(tuple, rows_for(connection, _STOCKS, roots))):
        stocks.setdefault(provider, {})[sys.intern(name)] = Stock(*stock)
    trees = {}
    for root, rows in groupby(rows_for(connection, _PROVIDERS, roots), itemgetter(0)):
        members = [
            Provider(key, uuid, name, parent, root, _labels(traits), _labels(aggregates), stocks.get(key, {}))
            for _, key, uuid, name, parent, traits, aggregates in rows
        ]
        trees[root] = Tree.of(members)
    return trees


def _size_in_providers(residents: Residents) -> int:
    return 1 + len(residents) // 10


@lru_cache(maxsize=2048)
def _labels(text: str | None) -> frozenset[str]:
    """Providers with the same traits share one set."""
    return frozenset(map(sys.intern, values_in(text)))
