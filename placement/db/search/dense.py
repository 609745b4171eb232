"""What the `dense` order reads: the mix of consumers, each host's state, and the scores that follow from them."""

import time
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from placement.db.bulk import listed, numbers_in
from placement.db.search.columns import Stale, among
from placement.db.search.fleet import Fleet
from placement.db.search.totals import totals_of
from placement.db.tables import allocations, consumers, inventories, provider_traits, providers
from placement.objects.arrays import Floats, Ints
from placement.objects.names import POOL_TRAIT
from placement.objects.scheduling.dense.mix import Mix, Supply, code_of, commonest_kinds
from placement.objects.scheduling.dense.order import INVENTORY_BYTES, NO_INVENTORIES, Dense
from placement.objects.search.demand import Demand
from placement.objects.search.hosts import CAPACITY, FREE

_SAMPLE = 1000
_MOST_ROWS = 20 * _SAMPLE
# A new mix outdates every score. So one is kept until it is this old, or a class has moved by this share.
_MOST_SECONDS = 300
_MOST_DRIFT = 0.1
# With no more hosts and consumers together than this, learning is so cheap that it follows every change.
_SMALL_FLEET = 200
_RARE = 0.9  # the share of hosts that lack a class
_ROOTS_IN_A_TEXT = 512  # so that it stays short enough for MariaDB

_FREE = sa.case((inventories.c.capacity > inventories.c.used, inventories.c.capacity - inventories.c.used), else_=0)
_POOLS = sa.select(provider_traits.c.provider_id).where(provider_traits.c.trait == POOL_TRAIT).subquery()
# UUIDs are random, so the lowest are a fair sample, and every worker takes the same one from the head of an index.
_SAMPLED = sa.select(consumers.c.uuid).order_by(consumers.c.uuid).limit(_SAMPLE).subquery()
_HELD = (
    sa.select(*allocations.c["consumer_uuid", "provider_id", "resource_class", "amount"])
    .where(allocations.c.consumer_uuid <= sa.select(sa.func.max(_SAMPLED.c.uuid)).scalar_subquery())
    .order_by(*allocations.primary_key)
    .limit(_MOST_ROWS)
)
_IS_POOL = _POOLS.c.provider_id.is_not(None)
_SUPPLIES = (
    sa.select(
        inventories.c.resource_class,
        _IS_POOL,
        sa.func.count(inventories.c.root_id.distinct()),
        sa.func.sum(sa.cast(inventories.c.capacity, sa.Double)),
        sa.func.sum(sa.cast(_FREE, sa.Double)),
    )
    .outerjoin(_POOLS, _POOLS.c.provider_id == inventories.c.provider_id)
    .group_by(inventories.c.resource_class, _IS_POOL)
)


class _Lesson(NamedTuple):
    mix: Mix
    totals: dict[str, Floats]  # by class: capacity and use, pools included
    revisions: Ints
    is_small: bool
    learned_at: float


def dense_for(fleet: Fleet, demand: Demand) -> tuple[Dense, Floats]:
    """The order, and each root's score. A request like an earlier one weighs only the hosts that have changed."""
    latest: list[_Lesson] = fleet.value("mix", lambda: [_learn(fleet)], context=None)
    if _is_outdated(latest[0], fleet, sorted(demand.request.totals)):
        latest[0] = _learn(fleet)
    dense = Dense(latest[0].mix, demand)

    def read(stale: Stale) -> Floats:
        return dense.scores(fleet.column("states", _read_states)[fleet.roots.searchsorted(stale.roots)])

    return dense, fleet.column(("dense", dense.key), read, context=dense.mix)


def _is_outdated(lesson: _Lesson, fleet: Fleet, classes: Sequence[str]) -> bool:
    if lesson.revisions is fleet.revisions.state:
        return False
    if lesson.is_small or time.monotonic() - lesson.learned_at > _MOST_SECONDS:
        return True
    for name, sums in zip(classes, totals_of(fleet, classes).sum(axis=2), strict=True):
        # A single claim can move a rare class a long way.
        is_watched = name not in lesson.totals or lesson.mix.rarities.get(code_of(name), 1) < _RARE
        now, then = np.array([sums[CAPACITY], sums[CAPACITY] - sums[FREE]]), lesson.totals.get(name, 0)
        if is_watched and (abs(now - then) > _MOST_DRIFT * then).any():
            return True
    return False


def _learn(fleet: Fleet) -> _Lesson:
    connection = fleet.connection
    pools = set(connection.scalars(_POOLS.select()))
    held: dict[str, dict[int, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for consumer, provider, name, amount in connection.execute(_HELD):
        if provider not in pools:
            held[consumer][provider][name] = amount
    supplies: dict[str, Supply] = {}
    totals: dict[str, Floats] = {}
    for name, is_pool, hosts, capacity, free in connection.execute(_SUPPLIES):
        totals[name] = totals.get(name, 0) + np.array([capacity, capacity - free])
        if not is_pool:
            supplies[name] = Supply(hosts, capacity, capacity - free)
    mix = Mix(commonest_kinds(held.values()), supplies, len(fleet.roots))
    return _Lesson(mix, totals, fleet.revisions.state, len(held) + mix.hosts <= _SMALL_FLEET, time.monotonic())


def _read_states(stale: Stale) -> NDArray[Any]:
    by_class = [(code_of(name), numbers_in([text], width=3)) for name, text in stale.rows(_stocks(stale.is_all))]
    stocks = np.hstack([np.zeros((4, 0), np.int64), *(np.insert(rows, 2, code, axis=0) for code, rows in by_class)])
    roots, givers, codes, free = stocks[:, np.lexsort(stocks[2::-1])]
    packed = np.stack([np.diff(givers, prepend=-1) != 0, codes, free], axis=1).tobytes()
    starts = np.append(roots.searchsorted(stale.roots), len(roots)) * INVENTORY_BYTES
    return np.array([packed[start:end] or NO_INVENTORIES for start, end in pairwise(starts.tolist())], object)


@lru_cache(maxsize=2)
def _stocks(is_all: bool) -> sa.Executable:
    name, root, provider = inventories.c["resource_class", "root_id", "provider_id"]
    statement = sa.select(name, listed(root, provider, _FREE))
    if is_all:
        return statement.group_by(name, root // _ROOTS_IN_A_TEXT)
    # No index of inventories begins with the root.
    members = sa.select(providers.c.id).where(among(providers.c.root_id, is_all))
    return statement.where(provider.in_(members)).group_by(name)
