"""The butterfly query: which roots can meet a need, on either wing.

          own wing                              pool wing
    provider ──── ROOT ──── provider ──── aggregate ──── pool

It tests needs one by one. Whether groups also fit together is for `objects` to find, in the trees that pass.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import replace

from placement.db.bulk import listed, part_of_fleet
from placement.db.search.predicates import Condition, Key, all_of, can_give, conditions, is_pool, one_of, stock_of
from placement.db.tables import inventories, provider_aggregates, provider_traits, providers
from placement.objects.names import POOL_TRAIT
from placement.objects.request import Group
from placement.objects.search.needs import Need

# The condition that a root is one of those asked about.
Among = Callable[[Key], Condition]

_stock, _provider = inventories.alias("stock"), providers.alias("provider")
_trait, _pool = provider_traits.alias("trait"), provider_traits.alias("pool")
_near, _far = provider_aggregates.alias("near"), provider_aggregates.alias("far")


class _Wing(NamedTuple):
    rows: sa.FromClause
    root: Key
    where: list[Condition]

    def select(self, among: Among, *columns: Any) -> sa.Select[Any]:
        return sa.select(*columns).select_from(self.rows).where(*self.where, among(self.root))


class Butterfly(Struct, frozen=True):
    """Builds the statements of one search."""

    # The requested classes that some pool has, or None if no pool can be of use. Others need no pool wing.
    pooled: frozenset[str] | None = None
    replacing: str | None = None  # a consumer whose allocations count as free

    def has_pool_wing(self, need: Need) -> bool:
        classes = (name for name, _ in need.group.resources)
        return not need.at_root and self.pooled is not None and self.pooled.issuperset(classes)

    def roots_meeting(self, need: Need, among: Among) -> sa.Executable:
        """Rows of their ids, `listed`. An id may come many times."""
        own, *across = self._wings(need)
        linked = [wing.select(among, wing.root).distinct().subquery() for wing in across]
        # DISTINCT would put the own wing in a subquery, where MariaDB tests a forbidden trait provider by provider.
        parts = [] if need.group.in_tree else [part_of_fleet(own.root)]
        owners = own.select(among, listed(own.root)).group_by(*parts)
        return sa.union_all(owners, *(sa.select(listed(*rows.c)) for rows in linked))

    def stock_within_reach(self, filters: Group, name: str, among: Among) -> sa.Executable:
        """Rows of a free amount and unit limits, and the `listed` roots that can draw on such an inventory."""
        rows = _stock
        provider, stock = rows.c.provider_id, stock_of(rows, self.replacing)
        passing = all_of(conditions(filters, provider, rows.c.root_id, self.replacing))
        where = [rows.c.resource_class == name, passing]
        wings = [_Wing(rows, rows.c.root_id, where)]
        if self.pooled and name in self.pooled:
            wings.append(_across_aggregates(_Wing(rows, rows.c.root_id, [*where, is_pool(provider)]), provider))
        kind = ((stock.capacity - stock.used).label("free"), stock.min_unit, stock.max_unit, stock.step_size)
        return sa.union_all(
            *(wing.select(among, *kind, listed(wing.root)).group_by(sa.text("1, 2, 3, 4")) for wing in wings)
        )

    def _wings(self, need: Need) -> list[_Wing]:
        own, provider = self._own_wing(need.group)
        if need.at_root:
            return [own._replace(where=[*own.where, provider == own.root])]
        if not self.has_pool_wing(need):
            return [own]
        return [own, _pool_wing(all_of(conditions(need.group, _pool.c.provider_id, _pool.c.root_id, self.replacing)))]

    def _own_wing(self, group: Group) -> tuple[_Wing, Key]:
        """The providers that meet the group, from the table whose index narrows them first."""
        if group.resources:
            rows = _stock
            first = can_give(rows, *group.resources[0], self.replacing)
            rest = replace(group, resources=group.resources[1:])
        elif group.required:
            rows = _trait
            first, rest = one_of(rows.c.trait, group.required[0]), replace(group, required=group.required[1:])
        elif group.member_of and group.filter_count == 1:
            rows = _near
            first, rest = one_of(rows.c.aggregate, group.member_of[0]), Group()
        else:
            rows = _provider
            first, rest = sa.true(), group
        provider = rows.c.id if "id" in rows.c else rows.c.provider_id
        others = all_of(conditions(rest, provider, rows.c.root_id, self.replacing))
        return _Wing(rows, rows.c.root_id, [first, others]), provider


def linked_pools(among: Among) -> sa.Executable:
    """A row for each root that is linked to pools of other trees: the root, and those pools `listed`."""
    wing = _pool_wing(_pool.c.root_id != _far.c.root_id)
    return wing.select(among, wing.root, listed(_pool.c.provider_id)).group_by(wing.root)


def _pool_wing(condition: Condition) -> _Wing:
    pools = _Wing(_pool, _pool.c.root_id, [_pool.c.trait == POOL_TRAIT, condition])
    return _across_aggregates(pools, _pool.c.provider_id)


def _across_aggregates(wing: _Wing, provider: Key) -> _Wing:
    """From the wing's providers, which are pools, to every root whose tree shares an aggregate with one."""
    rows = wing.rows.join(_near, _near.c.provider_id == provider).join(_far, _far.c.aggregate == _near.c.aggregate)
    return _Wing(rows, _far.c.root_id, wing.where)
