"""How full each host is. The database does the adding up, so only one short row for each host is fetched."""

from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from placement.db.bulk import KEYS, rows_for
from placement.db.records.overview import passes
from placement.db.search.predicates import Condition, is_pool
from placement.db.tables import inventories, providers
from placement.objects.request import Group

_stock = inventories.c
# As floats, since a few of the largest capacities would overflow SQLite's integers.
_capacity, _used = sa.cast(_stock.capacity, sa.Double), sa.cast(_stock.used, sa.Double)
# A remainder that is smaller than min_unit cannot be claimed.
_FREE = sa.case((_stock.capacity - _stock.used >= _stock.min_unit, _stock.capacity - _stock.used), else_=0)
_ROOTS = sa.select(*providers.c["id", "uuid", "name"], is_pool(providers.c.id)).where(providers.c.id.in_(KEYS))


def of_hosts(connection: sa.Connection, group: Group, root: Group) -> Sequence[Any]:
    """A row for each tree that has an inventory which passes the filters.

    Its columns are the root's id; the worst excess of use over capacity on one provider, as a share of that capacity;
    and over the tree's classes, the highest share that is used and the lowest, highest and mean share that is free.
    """
    whole = sa.func.nullif(sa.func.sum(_capacity), 0, type_=sa.Double)
    excess = (_used - _capacity) / sa.case((_stock.capacity > 0, _capacity), else_=1)
    classes = (
        sa.select(
            _stock.root_id,
            sa.func.max(sa.case((_stock.used > _stock.capacity, excess))).label("excess"),
            (sa.func.sum(_used) / whole).label("used"),
            (sa.func.sum(sa.cast(_FREE, sa.Double)) / whole).label("free"),
        )
        .where(_wanted(group, root))
        .group_by(_stock.resource_class, _stock.root_id)  # as in the index, which spares MariaDB a table on disk
        .subquery()
    )
    key, over, used, free = classes.c
    shares = sa.func.max(over), sa.func.max(used), sa.func.min(free), sa.func.max(free), sa.func.avg(free)
    return connection.execute(sa.select(key, *shares).group_by(key)).all()


def roots(connection: sa.Connection, ids: Iterable[int]) -> list[Any]:
    """Rows of id, UUID, name, and whether it is a pool."""
    return rows_for(connection, _ROOTS, ids)


def inventories_in(connection: sa.Connection, ids: Iterable[int], group: Group, root: Group) -> list[Any]:
    """For these trees, rows of the root's id, the provider's name, class, capacity, amount used and amount free."""
    statement = (
        sa.select(providers.c.root_id, providers.c.name, *_stock["resource_class", "capacity", "used"], _FREE)
        .join_from(providers, inventories, _stock.provider_id == providers.c.id)
        .where(providers.c.root_id.in_(KEYS), _wanted(group, root))
        .order_by(_stock.resource_class, providers.c.id)
    )
    return rows_for(connection, statement, ids)


def _wanted(group: Group, root: Group) -> Condition:
    return passes(group, root, _stock.provider_id, _stock.root_id)
