"""Columns: what a statement says of each root, kept in an array and asked again only for trees that changed."""

import threading
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa
from cachetools import LRUCache
from numpy.typing import NDArray

from placement.db.bulk import IDS
from placement.db.search.predicates import Condition, Key
from placement.db.search.revisions import Revisions
from placement.objects.arrays import Ints

_MOST_BYTES = 96_000_000
_MOST_NAMED = 2000  # with more stale roots than this, reading all is about as quick
_BYTES_PER_CHARACTER = 16  # of a key's repr: what its sets and strings take, roughly


def among(root: Key, is_all: bool) -> Condition:
    """That the root is one of those to read. `Stale.rows` fills in their ids."""
    return sa.true() if is_all else root.in_(IDS)


class Stale(NamedTuple):
    """The roots to read."""

    connection: sa.Connection
    roots: Ints
    is_all: bool

    def includes(self, root: Key) -> Condition:
        return among(root, self.is_all)

    def rows(self, statement: sa.Executable, **values: Any) -> Sequence[Any]:
        """Of a statement that tests `includes`."""
        named = {} if self.is_all else {IDS.key: self.roots.tolist()}
        return self.connection.execute(statement, named | values).all()

    def places_of(self, roots: Ints) -> Ints:
        """Where their values go, in the array that a reader returns."""
        return np.searchsorted(self.roots, roots)


# Gives an array whose last axis has an entry for each stale root.
Reader = Callable[[Stale], NDArray[Any]]


class _Column(NamedTuple):
    values: NDArray[Any]
    roots: Ints
    revisions: Ints
    context: object
    size: int


class Columns:
    """A worker's columns. Threads may share them: an update makes a new array. The least recently used go first."""

    def __init__(self) -> None:
        self._kept: LRUCache[Hashable, _Column] = LRUCache(_MOST_BYTES, getsizeof=lambda column: column.size)
        self._lock = threading.Lock()

    def get(
        self,
        connection: sa.Connection,
        now: Revisions,
        key: Hashable,
        read: Reader,
        follows_use: bool = True,
        context: object = None,
    ) -> NDArray[Any]:
        """The column as of `now`, which must be from this connection's snapshot.

        An entry may depend only on its own tree and on `context`: another context outdates them all.
        Without `follows_use` it may not depend on allocations, and so claims do not outdate it.
        """
        revisions = now.state if follows_use else now.setup
        with self._lock:
            old = self._kept.get(key)
        if old is not None and old.context != context:
            old = None
        if old is not None and old.revisions is revisions:
            return old.values
        values = _brought_up_to_date(connection, old, now.roots, revisions, read)
        # The revisions count too, as the column keeps them in memory after newer ones have replaced them.
        size = values.nbytes + revisions.nbytes + _BYTES_PER_CHARACTER * len(repr(key))
        with self._lock, suppress(ValueError):  # it is larger than the whole cache
            self._kept[key] = _Column(values, now.roots, revisions, context, size)
        return values


def _brought_up_to_date(
    connection: sa.Connection, old: _Column | None, roots: Ints, revisions: Ints, read: Reader
) -> NDArray[Any]:
    if old is None or not len(old.roots):
        return read(Stale(connection, roots, is_all=True))
    earlier = None if old.roots is roots else np.searchsorted(old.roots, roots).clip(max=len(old.roots) - 1)
    if earlier is None:
        stale = np.flatnonzero(old.revisions != revisions)
    else:
        stale = np.flatnonzero((old.revisions[earlier] != revisions) | (old.roots[earlier] != roots))
    if len(stale) > max(_MOST_NAMED, len(roots) // 10):
        return read(Stale(connection, roots, is_all=True))
    values = old.values.copy() if earlier is None else old.values.take(earlier, axis=-1)
    if len(stale):
        values[..., stale] = read(Stale(connection, roots[stale], is_all=False))
    return values
