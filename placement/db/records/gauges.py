"""The totals behind the capacity gauges: of the fleet, of a scope's aggregates, and of each pool."""

from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from placement.db.tables import inventories, provider_aggregates, provider_traits, providers, scope_aggregates
from placement.objects.gauges import Amounts, Table, add_to
from placement.objects.inventory import Stock
from placement.objects.names import DISABLED_TRAIT, POOL_TRAIT

_stock, _member, _disabled = inventories.c, provider_aggregates.c, provider_traits.alias("disabled")


def _totals(*part: sa.ColumnElement[str]) -> Any:
    """A row for each class and set of unit limits, so that the fit rule can be applied to the freest provider."""
    keys = [*part, *_stock["resource_class", "min_unit", "max_unit", "step_size"]]
    is_open = _disabled.c.trait.is_(None) & (_stock.used < _stock.capacity)
    free = sa.case((is_open, _stock.capacity - _stock.used), else_=0)
    overcommitted = sa.case((_stock.used > _stock.capacity, 1), else_=0)
    # Summed as floats, which is what Prometheus stores. The largest capacities would overflow SQLite's integers.
    sums = [sa.func.sum(sa.cast(amount, sa.Double)) for amount in (_stock.capacity, _stock.used, free, overcommitted)]
    is_disabled = (_disabled.c.provider_id == _stock.root_id) & (_disabled.c.trait == DISABLED_TRAIT)
    select = sa.select(*([] if part else [sa.literal("")]), *keys, sa.func.max(free), sa.func.count(), *sums)
    return select.outerjoin_from(inventories, _disabled, is_disabled).group_by(*keys)


_FLEET = _totals()
_AGGREGATES = (
    _totals(_member.aggregate)
    .join_from(inventories, provider_aggregates, _member.provider_id == _stock.root_id)
    .join_from(provider_aggregates, scope_aggregates, scope_aggregates.c.aggregate == _member.aggregate)
    .where(scope_aggregates.c.scope == sa.bindparam("scope"))
)
_POOLS = (
    _totals(providers.c.name)
    .join_from(inventories, providers, providers.c.id == _stock.provider_id)
    .join_from(inventories, provider_traits, provider_traits.c.provider_id == _stock.provider_id)
    .where(provider_traits.c.trait == POOL_TRAIT)
)


def of_fleet(connection: sa.Connection) -> Table:
    return _table(connection.execute(_FLEET))


def of_aggregates(connection: sa.Connection, scope: str) -> Table:
    return _table(connection.execute(_AGGREGATES, {"scope": scope}))


def of_pools(connection: sa.Connection) -> Table:
    return _table(connection.execute(_POOLS))


def _table(rows: Iterable[Sequence[Any]]) -> Table:
    table: Table = {}
    for part, name, min_unit, max_unit, step_size, most_free, count, capacity, used, free, overcommitted in rows:
        largest = Stock(int(most_free), 0, min_unit, max_unit, step_size).largest_amount
        add_to(table, (part, name), Amounts(capacity, used, free, largest, overcommitted, count))
    return table
