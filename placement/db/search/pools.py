"""Which sharing pools each anchor can draw on."""

from collections.abc import Callable, Sequence

import sqlalchemy as sa

from placement.db.tables import TreeVersion, inventories, provider_aggregates, provider_traits, trees
from placement.objects.names import POOL_TRAIT
from placement.objects.request import Request, union
from placement.objects.tree import NO_POOLS, Anchor, Pools, Tree

_ANY_POOL = sa.select(sa.exists().where(provider_traits.c.trait == POOL_TRAIT))
_POOLS = (
    sa.select(
        provider_traits.c.provider_id,
        trees.c.root_id,
        sa.cast(trees.c.state_revision, sa.String),
        provider_aggregates.c.aggregate,
        inventories.c.resource_class,
    )
    .join_from(provider_traits, trees, trees.c.root_id == provider_traits.c.root_id)
    .join(provider_aggregates, provider_aggregates.c.provider_id == provider_traits.c.provider_id)
    .outerjoin(inventories, inventories.c.provider_id == provider_traits.c.provider_id)
    .where(provider_traits.c.trait == POOL_TRAIT)
)


class LinkedPools:
    """The pools that are of use to one request. A pool's tree is read once an anchor is linked to it."""

    def __init__(
        self,
        connection: sa.Connection,
        request: Request,
        read_trees: Callable[[Sequence[TreeVersion]], dict[int, Tree]],
    ) -> None:
        self._read_trees = read_trees
        self._trees: dict[int, Tree] = {}
        self._in_aggregate: dict[str, dict[int, TreeVersion]] = {}  # by pool
        self._by_aggregates: dict[frozenset[str], Pools] = {}
        wanted, any_will_do = request.totals, not all(group.resources for group in request.groups)
        stocked = set()
        # Most fleets have none, and planning the join takes longer than asking.
        rows = connection.execute(_POOLS).all() if connection.scalar(_ANY_POOL) else []
        for pool, root, revision, aggregate, name in rows:
            if any_will_do or name in wanted:
                self._in_aggregate.setdefault(aggregate, {})[pool] = root, revision
                stocked.add(name)
        # The requested classes that they have, or None if no pool is of use.
        self.classes = frozenset(stocked.intersection(wanted)) if self._in_aggregate else None

    def with_pools(self, anchors: Sequence[Tree]) -> list[Anchor]:
        if not self._in_aggregate:
            return [(tree, NO_POOLS) for tree in anchors]
        linked = self._linked(union({tree.aggregates for tree in anchors}))
        unread = [(root, revision) for root, revision in set(linked.values()) if root not in self._trees]
        self._trees |= self._read_trees(unread)
        return [(tree, self._pools_of(tree)) for tree in anchors]

    def _linked(self, aggregates: frozenset[str]) -> dict[int, TreeVersion]:
        return {pool: tree for name in aggregates for pool, tree in self._in_aggregate.get(name, {}).items()}

    def _pools_of(self, tree: Tree) -> Pools:
        if tree.has_pool:
            return self._pools_outside(tree)
        if tree.aggregates not in self._by_aggregates:
            self._by_aggregates[tree.aggregates] = self._pools_outside(tree)
        return self._by_aggregates[tree.aggregates]

    def _pools_outside(self, tree: Tree) -> Pools:
        linked = {pool: root for pool, (root, _) in self._linked(tree.aggregates).items() if root != tree.id}
        return Pools.of([self._trees[root] for root in sorted(set(linked.values()))], linked)
