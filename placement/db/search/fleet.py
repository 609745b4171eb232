"""The fleet as one snapshot sees it, drawn from the worker's memory wherever the revisions allow."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from placement.db.search.columns import Columns, Reader, Stale
from placement.db.search.revisions import UNREAD, read_revisions
from placement.db.search.trees import TreeCache
from placement.objects.arrays import Ints
from placement.objects.tree import Tree

T = TypeVar("T")
_READ_AHEAD = 2000


class FleetCache:
    """What a worker keeps of the fleet from one request to the next."""

    def __init__(self, providers_kept: int) -> None:
        self.revisions = UNREAD
        self.columns = Columns()
        self.trees = TreeCache(providers_kept)
        self.values: dict[str, tuple[object, Any]] = {}  # each with its context


class Fleet:
    """Good for one transaction, in which the trees do not change."""

    def __init__(self, connection: sa.Connection, cache: FleetCache) -> None:
        self.connection, self._cache = connection, cache
        self.revisions = cache.revisions = read_revisions(connection, cache.revisions)
        self.roots = self.revisions.roots
        self.everything = Stale(connection, self.roots, is_all=True)

    def column(
        self, key: Hashable | None, read: Reader, follows_use: bool = True, context: object = None
    ) -> NDArray[Any]:
        """As `Columns.get`. One with no key is not worth keeping. Do not write to it: other requests share it."""
        if key is None:
            return read(self.everything)
        return self._cache.columns.get(self.connection, self.revisions, key, read, follows_use, context)

    def value(self, name: str, make: Callable[[], T], context: object) -> T:
        """The worker keeps one value of each name, for as long as it is asked for with an equal context."""
        kept = self._cache.values.get(name)
        if kept is None or kept[0] != context:
            kept = self._cache.values[name] = context, make()
        return kept[1]

    def positions_of(self, roots: Iterable[int]) -> Ints:
        return np.searchsorted(self.roots, np.fromiter(roots, np.int64))

    def trees(self, positions: Ints | Sequence[int]) -> list[Tree]:
        return self._cache.trees.get(self.connection, self.revisions, np.asarray(positions, np.int64))

    def has_read(self, roots: Ints) -> bool:
        """Whether the worker has all these trees, at any revision."""
        return all(map(self._cache.trees.__contains__, roots.tolist()))

    def fill_cache(self) -> list[Tree]:
        """Read trees until all are in memory, or there is no room for more."""
        trees: list[Tree] = []
        for first in range(0, len(self.roots), _READ_AHEAD):
            room = self._cache.trees.room
            trees += self.trees(np.arange(first, min(first + _READ_AHEAD, len(self.roots))))
            left = self._cache.trees.room
            if left <= room - left:  # as many again would not fit
                break
        return trees
