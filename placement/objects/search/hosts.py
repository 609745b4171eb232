"""Every root as one request sees it: totals in columns, and whole trees only for those that are asked for."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from msgspec import Struct

from placement.objects.arrays import Flags, Floats, Ints
from placement.objects.lazy import lazy
from placement.objects.scheduling.dense.order import Dense
from placement.objects.search.demand import Demand
from placement.objects.search.pending import Pending
from placement.objects.search.sharing import Sharing
from placement.objects.tree import NO_POOLS, Anchor, Pools, Tree, totals_of

# The rows of one class's totals, in the order of `totals_of`.
FREE, CAPACITY, ROOM = range(3)
# Some positions, or all of them.
Where = Ints | slice
ALL = slice(None)


class StoredHosts(Struct, frozen=True):
    """What the database says, for one request."""

    roots: Ints
    passing: Flags  # by the request's filters
    totals: Floats  # by requested class in alphabetical order, then FREE, CAPACITY or ROOM, then root
    has_pool: Flags
    sharing: Sharing | None
    read_trees: Callable[[Ints], list[Tree]]
    # Trees that had room by their totals and yet no candidate. Searches add to it, for later ones to pass over.
    misfits: Flags
    read_dense: Callable[[], tuple[Dense, Floats]]  # that order, and each root's score by it


class Hosts:
    """The stored hosts with pending use laid over them. Call `catch_up` when there is more of it."""

    def __init__(self, demand: Demand, stored: StoredHosts, pending: Pending) -> None:
        self.stored, self.pending = stored, pending
        self.roots, self.totals, self.sharing = stored.roots, stored.totals, stored.sharing
        self.amounts = dict(sorted(demand.request.totals.items()))
        asked = [[n for b in demand.bundles for name, n in b.group.resources if name == one] for one in self.amounts]
        # By class, the least and the most that any one group asks for.
        self.smallest, self._largest = list(map(min, asked)), list(map(max, asked))
        self.has_empty_group = not all(group.resources for group in demand.request.groups)
        self.trees_read: dict[int, Tree] = {}  # by position, as stored
        self._pools_of_set: dict[int, Pools] = {0: NO_POOLS}
        pools = self.sharing.pools if self.sharing else ()
        by_class = [[totals_of([pool], name) for pool in pools] for name in self.amounts]
        self.pool_totals = np.array(by_class, float).reshape(len(self.amounts), len(pools), 3).swapaxes(1, 2)
        self._changes_seen = 0
        self.catch_up()

    def positions_of(self, roots: Iterable[int]) -> Ints:
        return self.roots.searchsorted(np.fromiter(roots, np.int64))

    def _has_own_room(self, number: int, name: str, where: Where) -> Flags:
        """For all that is asked of the class with this number."""
        totals, amount = self.totals[number], self.amounts[name]
        has_room: Flags = totals[ROOM, where] >= self._largest[number]
        return has_room if amount == self._largest[number] else has_room & (totals[FREE, where] >= amount)

    def is_linked(self, where: Where) -> Flags:
        """Whether a host can draw on some pool, its own included."""
        if not self.sharing:
            return np.zeros(len(self.roots[where]), bool)
        has_links: Flags = self.sharing.is_useful[self.sharing.set_of_root[where]]
        return self.stored.has_pool[where] | has_links

    @lazy
    def finds_pools(self) -> Flags:
        """The hosts to ask for candidates of pools alone. Those with the same links have the same, so one will do."""
        if not self.sharing:
            return np.zeros(len(self.roots), bool)
        finds = self.stored.passing & self.stored.has_pool
        if self.sharing.classes.issuperset(self.amounts):
            linked = np.flatnonzero(self.stored.passing & self.is_linked(ALL))
            _, firsts = np.unique(self.sharing.set_of_root[linked], return_index=True)
            # A group with no resources can name a host that gives nothing, so then each host must be asked.
            finds[linked if self.has_empty_group else linked[firsts]] = True
        return finds

    def can_give(self, where: Where) -> Flags:
        """Whether a host's own tree has room for any part of the request."""
        can_give: Flags = np.logical_or.reduce(self.totals[:, ROOM, where] >= np.array(self.smallest)[:, None])
        return can_give

    def may_fit(self, where: Where = ALL) -> Flags:
        """A host that fails this has no candidate."""
        return self._all_that_may_fit.copy() if where is ALL else self._may_fit(where)

    @lazy
    def _all_that_may_fit(self) -> Flags:
        return self._may_fit(ALL)

    def _may_fit(self, where: Where) -> Flags:
        may_fit = self.stored.passing[where].copy()
        for number, name in enumerate(self.amounts):
            has_room = self._has_own_room(number, name, where)
            if self.sharing and name in self.sharing.classes:
                by_set = self.sharing.highest_in_each_set(self.pool_totals[number, ROOM], 0) >= self.smallest[number]
                has_room |= by_set[self.sharing.set_of_root[where]]
            may_fit &= has_room
        return may_fit

    def read(self, positions: Ints) -> None:
        """Fetch these hosts' trees together, ahead of their use."""
        if unread := [position for position in positions.tolist() if position not in self.trees_read]:
            self.trees_read.update(zip(unread, self.stored.read_trees(np.array(unread)), strict=True))

    def anchors(self, positions: Ints) -> list[Anchor]:
        self.read(positions)
        trees: Sequence[Tree] = [self.trees_read[position] for position in positions.tolist()]
        if changed := self.pending.trees:
            trees = [changed.get(tree.id, tree) for tree in trees]
        if not self.sharing:
            return [(tree, NO_POOLS) for tree in trees]
        return list(zip(trees, map(self._pools, self.sharing.set_of_root[positions].tolist()), strict=True))

    def catch_up(self) -> tuple[list[int], Ints]:
        """Returns the positions of the trees that have changed, and of those that are linked to a pool that has."""
        roots = list(dict.fromkeys(self.pending.changed_roots[self._changes_seen :]))
        self._changes_seen = len(self.pending.changed_roots)
        if roots:
            vars(self).pop("_all_that_may_fit", None)
            if self.totals is self.stored.totals:  # which other requests share
                self.totals = self.totals.copy()
        positions, changed_pools = self.positions_of(roots).tolist(), []
        for root, position in zip(roots, positions, strict=True):
            tree = self.pending.trees[root]
            self.totals[:, :, position] = [totals_of(tree.providers, name) for name in self.amounts]
            for provider in tree.providers if tree.has_pool and self.sharing else ():
                if (number := self.sharing.number_of.get(provider.id)) is not None:  # type: ignore[union-attr]
                    self.pool_totals[:, :, number] = [totals_of([provider], name) for name in self.amounts]
                    changed_pools.append(number)
        return positions, self._linked_to(changed_pools)

    def _linked_to(self, changed_pools: list[int]) -> Ints:
        if not (self.sharing and changed_pools):
            return np.zeros(0, np.int64)
        is_changed = np.zeros(len(self.sharing.pools), bool)
        is_changed[changed_pools] = True
        changed_sets = self.sharing.highest_in_each_set(is_changed, False)
        self._pools_of_set = {number: kept for number, kept in self._pools_of_set.items() if not changed_sets[number]}
        return np.flatnonzero(changed_sets[self.sharing.set_of_root])

    def _pools(self, number: int) -> Pools:
        if number not in self._pools_of_set:
            assert self.sharing
            pools, stored = [self.sharing.pools[pool] for pool in self.sharing.sets[number]], self.sharing.trees
            trees = [self.pending.trees.get(root, stored[root]) for root in sorted({pool.root_id for pool in pools})]
            self._pools_of_set[number] = Pools.of(trees, [pool.id for pool in pools]) if pools else NO_POOLS
        return self._pools_of_set[number]
