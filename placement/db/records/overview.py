"""The fleet at a glance. No read takes more statements for a larger fleet."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa

from placement.db.bulk import IDS, values_in
from placement.db.records.catalog import TRAITS
from placement.db.records.inventories import SPEC_COLUMNS
from placement.db.records.labels import AGGREGATE, TRAIT
from placement.db.search.predicates import Condition, Key, all_of, any_row, conditions, holders_of, is_pool
from placement.db.tables import inventories, provider_aggregates, providers
from placement.objects.inventory import InventorySpec, Stock
from placement.objects.names import POOL_TRAIT
from placement.objects.records import ClassCapacity, Parts
from placement.objects.request import Group

_INVENTORIES = sa.select(*inventories.c["provider_id", "resource_class", "used"], *SPEC_COLUMNS).where(
    inventories.c.provider_id.in_(IDS)
)
_LABELS = {
    name: sa.select(providers.c.id, kind.listed).where(providers.c.id.in_(IDS))
    for name, kind in {"traits": TRAIT, "aggregates": AGGREGATE}.items()
}
_member = provider_aggregates.c
_AGGREGATES = (
    sa.select(_member.aggregate, sa.func.count(), sa.func.count(_member.root_id.distinct()))
    .group_by(_member.aggregate)
    .order_by(_member.aggregate)
)
# The high and low bits of capacities are summed apart, as a few of the largest would overflow SQLite's integers.
_LOW_BITS = 31


def capacity(connection: sa.Connection, group: Group, root: Group) -> dict[str, ClassCapacity]:
    """By class, over the providers that meet `group` and whose root meets `root`."""
    TRAITS.require(connection, group.traits | root.traits)
    totals: dict[str, ClassCapacity] = {}
    for name, *numbers in sorted(map(tuple, connection.execute(_capacity(group, root)))):
        count, high, low, used, excess, most_free, *units = map(int, numbers)
        total = totals.setdefault(name, ClassCapacity(0, 0, 0, 0, 0))
        amount = (high << _LOW_BITS) + low
        total.capacity += amount
        total.used += used
        total.free += amount - used + excess
        total.largest_free = max(total.largest_free, Stock(most_free, 0, *units).largest_amount)
        total.providers += count
    return totals


def _capacity(group: Group, root: Group) -> sa.Executable:
    """A row for each class and set of unit limits. Within one, the provider with most free grants the most."""
    stock, total = inventories.c, sa.func.sum
    name, *units = stock["resource_class", "min_unit", "max_unit", "step_size"]
    return (
        sa.select(
            name,
            sa.func.count(),
            total(stock.capacity.bitwise_rshift(sa.literal(_LOW_BITS, sa.Integer))),
            total(stock.capacity.bitwise_and(2**_LOW_BITS - 1)),
            total(stock.used),
            total(sa.case((stock.used > stock.capacity, stock.used - stock.capacity), else_=0)),
            sa.func.max(stock.capacity - stock.used),
            *units,
        )
        .where(passes(group, root, stock.provider_id, stock.root_id))
        .group_by(name, *units)
    )


def passes(group: Group, root: Group, provider_id: Key, root_id: Key) -> Condition:
    """That a provider meets `group`, and that its root meets `root`."""
    return all_of([*conditions(group, provider_id, root_id), *conditions(root, root_id, root_id)])


def links_to_pools(connection: sa.Connection, group: Group, root: Group) -> frozenset[str]:
    """The aggregates that join some pool to a host in which a provider passes the filters."""
    pooled = provider_aggregates.alias("pooled")
    has_pool = sa.select(pooled.c.aggregate).where(pooled.c.provider_id.in_(holders_of(frozenset([POOL_TRAIT]))))
    chosen = providers.c.root_id == _member.root_id, passes(group, root, providers.c.id, providers.c.root_id)
    is_host = any_row(providers, *chosen, ~is_pool(providers.c.id))
    links = sa.select(_member.aggregate).where(_member.aggregate.in_(has_pool), is_host)
    return frozenset(connection.scalars(links.distinct()))


def passing(connection: sa.Connection, ids: Sequence[int], group: Group, root: Group) -> set[int]:
    """Those of these providers that pass the filters."""
    wanted = providers.c.id.in_(IDS), passes(group, root, providers.c.id, providers.c.root_id)
    return set(connection.scalars(sa.select(providers.c.id).where(*wanted), {IDS.key: ids}))


def aggregates(connection: sa.Connection) -> Sequence[Any]:
    """Rows of an aggregate, how many providers are directly in it, and in how many trees those are."""
    return connection.execute(_AGGREGATES).all()


def parts_of(connection: sa.Connection, ids: Sequence[int], names: Collection[str]) -> Parts:
    parts: Parts = {}
    if "inventories" in names or "usages" in names:
        specs: dict[int, dict[str, InventorySpec]] = {key: {} for key in ids}
        usages: dict[int, dict[str, int]] = {key: {} for key in ids}
        for key, name, used, *spec in connection.execute(_INVENTORIES, {IDS.key: ids}).all():
            specs[key][name], usages[key][name] = InventorySpec(*spec), used
        parts |= {"inventories": specs, "usages": usages}
    names_in = cache(lambda text: sorted(values_in(text)))  # most hosts have the same ones
    for name in _LABELS.keys() & names:
        parts[name] = {key: names_in(text) for key, text in connection.execute(_LABELS[name], {IDS.key: ids}).all()}
    return {name: parts[name] for name in names}
