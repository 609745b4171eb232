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
from placement.objects.arrays import Floats
from placement.objects.search.hosts import CAPACITY, FREE, ROOM


def totals_of(fleet: Fleet, classes: Sequence[str]) -> Floats:
    """By class, then FREE, CAPACITY or ROOM, then root."""
    return fleet.column(("totals", *classes), partial(_read, classes))


def _read(classes: Sequence[str], stale: Stale) -> Floats:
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
