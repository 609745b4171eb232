"""The column of each tree's totals, from which hosts are ranked without reading them."""

from collections.abc import Sequence
from functools import lru_cache, partial
from operator import itemgetter

import numpy as np
import sqlalchemy as sa
from more_itertools import map_reduce

from placement.db.bulk import listed, numbers_in, part_of_fleet
from placement.db.search.columns import Stale, among
from placement.db.search.fleet import Fleet
from placement.db.tables import inventories
from placement.objects.arrays import Flags, Floats
from placement.objects.search.hosts import CAPACITY, FREE, ROOM
from placement.objects.tree import Tree
from placement.objects.tree import totals_of as totals_of_class

_FEW = 100


def totals_of(fleet: Fleet, classes: Sequence[str], needed: Flags | None = None) -> Floats:
    """By class, then FREE, CAPACITY or ROOM, then root. Roots that are not `needed` may be left at 0."""
    if needed is None or np.count_nonzero(needed) > _FEW:
        return fleet.column(("totals", *classes), partial(_read, fleet, classes))
    totals = np.zeros((len(classes), 3, len(fleet.roots)))
    totals[..., needed] = _from_trees(fleet.trees(np.flatnonzero(needed)), classes)
    return totals


def _from_trees(trees: Sequence[Tree], classes: Sequence[str]) -> Floats:
    by_class = [[totals_of_class(tree.providers, name) for tree in trees] for name in classes]
    return np.array(by_class, float).reshape(len(classes), len(trees), 3).swapaxes(1, 2)


def _read(fleet: Fleet, classes: Sequence[str], stale: Stale) -> Floats:
    # Claims mostly go to hosts that searches offer, so these trees are about to be read again anyway.
    if not stale.is_all and len(stale.roots) <= _FEW and fleet.has_read(stale.roots):
        return _from_trees(fleet.trees(fleet.positions_of(stale.roots)), classes)
    rows = stale.rows(_statement(stale.is_all), classes=list(classes))
    totals = np.zeros((len(classes), 3, len(stale.roots)))
    # Zeros take no memory until they are written, so a class that nobody has costs nothing.
    for name, texts in map_reduce(rows, itemgetter(0), itemgetter(1)).items():
        of_class, (roots, capacity, used, max_unit) = totals[classes.index(name)], numbers_in(texts, width=4)
        places, free = stale.places_of(roots), np.maximum(capacity - used, 0)
        of_class[FREE] = np.bincount(places, free, len(stale.roots))
        of_class[CAPACITY] = np.bincount(places, capacity, len(stale.roots))
        np.maximum.at(of_class[ROOM], places, np.minimum(free, max_unit).astype(float))
    return totals


@lru_cache(maxsize=2)
def _statement(is_all: bool) -> sa.Executable:
    name, root = inventories.c["resource_class", "root_id"]
    wanted = name.in_(sa.bindparam("classes", expanding=True)), among(root, is_all)
    stock = listed(root, *inventories.c["capacity", "used", "max_unit"])
    return sa.select(name, stock).where(*wanted).group_by(name, *([part_of_fleet(root)] if is_all else []))
