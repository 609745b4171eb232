"""The butterfly query: which anchors can meet a need, on either wing.

          own wing                              pool wing
    provider ──── ROOT ──── provider ──── aggregate ──── pool

It tests needs one by one. Whether groups also fit together is for `objects` to find, in the trees that pass.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import replace

from placement.db.bulk import listed, values_in
from placement.db.search.predicates import (
    ANY_TREE,
    Condition,
    Freed,
    Key,
    all_of,
    can_give,
    conditions,
    is_pool,
    one_of,
    stock_of,
)
from placement.db.tables import TreeVersion, inventories, provider_aggregates, provider_traits, providers, trees
from placement.objects.names import POOL_TRAIT
from placement.objects.request import Group
from placement.objects.search.needs import Need

_LONGEST_READ = 30_000  # roots that, `listed`, stay under a megabyte

_stock, _provider = inventories.alias("stock"), providers.alias("provider")
_trait, _pool = provider_traits.alias("trait"), provider_traits.alias("pool")
_near, _far = provider_aggregates.alias("near"), provider_aggregates.alias("far")


class _Wing(NamedTuple):
    rows: sa.FromClause
    anchor: Key
    where: list[Condition]

    def select(self, *columns: Any) -> sa.Select[Any]:
        return sa.select(*columns).select_from(self.rows).where(*self.where).correlate_except(self.rows)


class Butterfly(Struct, frozen=True):
    """Builds the statements of one search."""

    # The requested classes that some pool has, or None if no pool can be of use. Others need no pool wing.
    pooled: frozenset[str] | None = None
    freed: Freed = ()

    def anchors_meeting(self, need: Need) -> sa.Subquery:
        """With repeats. They are found from the need's side, which suits one that few meet."""
        return sa.union_all(*(wing.select(wing.anchor.label("root_id")) for wing in self._wings(need))).subquery()

    @lru_cache(maxsize=2048)  # noqa: B019 (equal butterflies share entries)
    def all_meeting(self, need: Need) -> sa.Executable:
        """The same, `listed` in a row for each wing. Pools add no repeats, which could overflow the text."""
        own, *across = self._wings(need)
        linked = [wing.select(wing.anchor).distinct().subquery() for wing in across]
        # The own wing is in no subquery, where MariaDB would test a forbidden trait provider by provider.
        return sa.union_all(own.select(listed(own.anchor)), *(sa.select(listed(*rows.c)) for rows in linked))

    def is_met_by(self, need: Need, anchor: Key) -> Condition:
        """Tested from the anchor's side. Planners would turn an EXISTS into a join of the whole fleet."""
        own, *across = self._wings(need)
        is_met: Condition = (
            own.select(sa.literal(1)).where(own.anchor == anchor).limit(1).scalar_subquery().is_not(None)
        )
        return sa.or_(*(anchor.in_(wing.select(wing.anchor).distinct()) for wing in across), is_met)

    def stock_within_reach(self, filters: Group, name: str) -> sa.CompoundSelect[*tuple[Any, ...]]:
        """Rows of free amount, unit limits, and the anchors that reach such an inventory, joined by commas."""
        rows = _stock
        provider, stock = rows.c.provider_id, stock_of(rows, self.freed)
        where = [rows.c.resource_class == name, all_of(conditions(filters, provider, rows.c.root_id, self.freed))]
        wings = [_Wing(rows, rows.c.root_id, where)]
        if self.pooled and name in self.pooled:
            wings.append(_across_aggregates(_Wing(rows, rows.c.root_id, [*where, is_pool(provider)]), provider))
        kind = ((stock.capacity - stock.used).label("free"), stock.min_unit, stock.max_unit, stock.step_size)
        return sa.union_all(
            *(wing.select(*kind, listed(wing.anchor)).group_by(sa.text("1, 2, 3, 4")) for wing in wings)
        )

    def _wings(self, need: Need) -> list[_Wing]:
        own, provider = self._own_wing(need.group)
        if need.at_root:
            return [own._replace(where=[*own.where, provider == own.anchor])]
        if self.pooled is None or not self.pooled.issuperset(name for name, _ in need.group.resources):
            return [own]
        key, root = _pool.c.provider_id, _pool.c.root_id
        pools = _Wing(_pool, root, [_pool.c.trait == POOL_TRAIT, all_of(conditions(need.group, key, root, self.freed))])
        return [own, _across_aggregates(pools, key)]

    def _own_wing(self, group: Group) -> tuple[_Wing, Key]:
        """The providers that meet the group, from the table whose index narrows them first."""
        if group.resources:
            rows = _stock
            first, rest = can_give(rows, *group.resources[0], self.freed), replace(group, resources=group.resources[1:])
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
        others = all_of(conditions(rest, provider, rows.c.root_id, self.freed))
        return _Wing(rows, rows.c.root_id, [first, others]), provider


def _across_aggregates(wing: _Wing, provider: Key) -> _Wing:
    """From the wing's providers, which are pools, to every anchor that shares an aggregate with one."""
    rows = wing.rows.join(_near, _near.c.provider_id == provider).join(_far, _far.c.aggregate == _near.c.aggregate)
    return _Wing(rows, _far.c.root_id, wing.where)


class Plan(Struct, frozen=True):
    """Where a search's walk starts from, and what it tests on the way."""

    butterfly: Butterfly
    driver: Need | None = None  # None: every root
    tests: tuple[Need, ...] = ()


def walk_roots(
    connection: sa.Connection, plan: Plan, in_tree: str | None, first: int | None
) -> Iterator[list[TreeVersion]]:
    """The roots that pass, in id order: so many at `first`, and then ever more."""
    after, most = 0, first or _LONGEST_READ
    while True:
        text = connection.scalar(_roots_after(plan), {ANY_TREE: in_tree, "after": after, "most": most})
        values = values_in(text)
        page = sorted(zip(map(int, values[::2]), values[1::2], strict=True))
        yield page
        if len(page) < most:
            return
        (after, _), most = page[-1], min(2 * most, _LONGEST_READ)


@lru_cache(maxsize=512)
def _roots_after(plan: Plan) -> sa.Select[str]:
    walk = sa.select(trees.c.root_id, trees.c.state_revision).order_by(trees.c.root_id).limit(sa.bindparam("most"))
    root: Key = trees.c.root_id
    if plan.driver:
        driver = sa.select(plan.butterfly.anchors_meeting(plan.driver)).distinct().subquery()
        walk, root = walk.join_from(driver, trees, trees.c.root_id == driver.c.root_id), driver.c.root_id
    walk = walk.where(root > sa.bindparam("after"), *(plan.butterfly.is_met_by(need, root) for need in plan.tests))
    return sa.select(listed(*walk.subquery().c))
