"""The pools that are of use to one request, and which of them each root is linked to."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from placement.objects.arrays import Ints
from placement.objects.tree import Provider, Tree


class Sharing:
    """Roots with the same links share one set of pools, so most work is done for each set and not each root."""

    def __init__(
        self,
        positions: Ints,
        trees: Sequence[Tree],
        pools: Sequence[Provider],
        sets: Sequence[frozenset[int]],
        set_of_root: Ints,
    ) -> None:
        """`positions` and `trees` are those of every tree that has a pool. `sets` hold ids of pools, useful or not."""
        self.positions, self.pools, self.set_of_root = positions, pools, set_of_root
        self.trees = {tree.id: tree for tree in trees}
        self.classes = frozenset(name for pool in pools for name in pool.inventories)
        self.number_of = {pool.id: number for number, pool in enumerate(pools)}
        self.sets = [[self.number_of[pool] for pool in ids if pool in self.number_of] for ids in sets]
        # Each set also holds one number past the last pool, as numpy cannot reduce an empty stretch.
        self._members = np.array([number for members in self.sets for number in (*members, len(pools))])
        self._starts = np.flatnonzero(np.roll(self._members, 1) == len(pools))
        self.is_useful = np.array([bool(members) for members in self.sets])

    def highest_in_each_set(self, by_pool: NDArray[Any], if_empty: Any) -> NDArray[Any]:
        return np.maximum.reduceat(np.concatenate((by_pool, (if_empty,)))[self._members], self._starts)
