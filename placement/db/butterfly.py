"""The butterfly query: which roots can meet each group, in their own tree or across an aggregate.

    root ── its providers ── aggregate ── pools
         ╰─ left wing ────╯           ╰─ right wing

It tests groups one by one. Whether they also fit together is for `objects` to find, in the trees that pass.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import replace

from placement.db.predicates import (
    Condition,
    Freed,
    Key,
    all_of,
    any_row,
    can_give,
    conditions,
    is_pool,
)
from placement.db.tables import inventories, provider_aggregates, provider_traits, providers, trees
from placement.objects.demand import essence
from placement.objects.names import POOL_TRAIT
from placement.objects.request import Group, Request


class Butterfly(Struct, frozen=True):
    request: Request
    # The requested classes that some pool has, or None if no pool can be of use. The rest need no right wing.
    pooled: frozenset[str] | None = None
    freed: Freed = ()

    def admits(self, root: Key) -> Condition:
        request = self.request
        anchor = replace(request.root, not_member_of=request.unsuffixed.not_member_of, spans_root=False)
        wings = [self._wings(need, root) for need in dict.fromkeys(_needs(request))]
        return all_of([*wings, *conditions(anchor, root, root)])

    def reaches(self, provider: Key, root: Key) -> Condition:
        """That the provider is within reach of some root that this admits."""
        anchor = trees.alias()
        own = any_row(anchor, anchor.c.root_id == root, self.admits(anchor.c.root_id))
        if self.pooled is None:
            return own
        left, right = provider_aggregates.alias(), provider_aggregates.alias()
        linking = sa.select(left.c.aggregate).where(self.admits(left.c.root_id))
        linked = any_row(right, right.c.provider_id == provider, right.c.aggregate.in_(linking))
        return own | (is_pool(provider) & linked)

    def _wings(self, need: Group, root: Key) -> Condition:
        own = self._met_in_tree(need, root)
        if self.pooled is None or not self.pooled.issuperset(name for name, _ in need.resources):
            return own
        left, right = provider_aggregates.alias(), provider_aggregates.alias()
        pool = right.c.provider_id
        offering = sa.select(right.c.aggregate).where(
            is_pool(pool), all_of(conditions(need, pool, right.c.root_id, self.freed))
        )
        return any_row(left, left.c.root_id == root, left.c.aggregate.in_(offering)) | own

    def _met_in_tree(self, need: Group, root: Key) -> Condition:
        """Starts from the table that the need is most likely to narrow."""
        if need.resources:
            rows = inventories.alias()
            first = can_give(rows, *need.resources[0], self.freed)
            rest, provider = replace(need, resources=need.resources[1:]), rows.c.provider_id
        else:
            rows = providers.alias()
            first, rest, provider = sa.true(), need, rows.c.id
        others = all_of(conditions(rest, provider, rows.c.root_id, self.freed))
        return any_row(rows, rows.c.root_id == root, first, others)


def _needs(request: Request) -> Iterator[Group]:
    """Groups that one provider each must meet. The unsuffixed group may use one per class and per trait."""
    for group in request.groups:
        if group.suffix:
            yield essence(group)
            continue
        filters = replace(group, resources=(), required=())
        yield from (replace(filters, required=(any_of,)) for any_of in group.required)
        yield from (replace(filters, resources=(resource,)) for resource in group.resources)
        if not group.resources and not group.required:
            yield filters


@lru_cache(maxsize=256)
def roots_after(butterfly: Butterfly, paged: bool) -> sa.Select[Any, Any]:
    """The id and revision of each root that passes, in id order, from `after` on and `page` at a time."""
    passing = sa.select(trees.c.root_id, trees.c.revision).where(butterfly.admits(trees.c.root_id))
    passing = passing.order_by(trees.c.root_id)
    return (
        passing.where(trees.c.root_id > sa.bindparam("after")).limit(sa.bindparam("page"))
        if paged
        else passing
    )


def count_of(butterfly: Butterfly) -> sa.Select[int]:
    return sa.select(sa.func.count()).select_from(trees).where(butterfly.admits(trees.c.root_id))


# Every pool: its id, its tree's id and revision, an aggregate that it is in, and a class that it has.
POOLS = (
    sa.select(
        provider_traits.c.provider_id,
        trees.c.root_id,
        trees.c.revision,
        provider_aggregates.c.aggregate,
        inventories.c.resource_class,
    )
    .join_from(provider_traits, trees, trees.c.root_id == provider_traits.c.root_id)
    .join(provider_aggregates, provider_aggregates.c.provider_id == provider_traits.c.provider_id)
    .outerjoin(inventories, inventories.c.provider_id == provider_traits.c.provider_id)
    .where(provider_traits.c.trait == POOL_TRAIT)
)
