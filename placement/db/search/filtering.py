"""Columns that say which roots meet a need, each from the butterfly query."""

from collections.abc import Hashable
from functools import cache, partial
from typing import Any

import numpy as np
import sqlalchemy as sa
from msgspec.structs import replace
from numpy.typing import NDArray

from placement.db.bulk import numbers_in
from placement.db.search.butterfly import Butterfly
from placement.db.search.columns import Reader, Stale
from placement.db.search.fleet import Fleet
from placement.db.search.predicates import ANY_TREE
from placement.db.tables import inventories
from placement.objects.arrays import Flags, Floats
from placement.objects.explain.explanation import NearMiss
from placement.objects.inventory import Stock
from placement.objects.request import Group, Request
from placement.objects.search.needs import Need, needs_of
from placement.objects.search.sharing import Sharing


class Filtering:
    """For one request, and the parts of it that an explanation tries."""

    def __init__(self, fleet: Fleet, sharing: Sharing | None, request: Request, replacing: str | None) -> None:
        self._fleet, self._sharing = fleet, sharing
        pooled = frozenset(request.totals).intersection(sharing.classes) if sharing else None
        self._butterfly = Butterfly(pooled, replacing)
        self._known: dict[Need, Flags] = {}

    def passing_filters(self, request: Request) -> Flags:
        """The roots that may have a candidate, going by all but amounts. Claims do not change this."""
        passing = np.ones(len(self._fleet.roots), bool)
        if request.in_tree:
            statement = _in_any_tree(self._butterfly.pooled is not None)
            passing = _flags(self._fleet.everything, statement, **{ANY_TREE: request.in_tree})
        for need in needs_of(request):
            filters = replace(need.group, resources=(), in_tree=None)
            if filters.filter_count:
                passing &= self.meeting(Need(filters, need.at_root))
        return passing

    def meeting(self, need: Need) -> Flags:
        if need not in self._known:
            self._known[need] = self._column(need, partial(_read_meeting, self._butterfly, need), need)
        return self._known[need]

    def near_misses(self, filters: Group, name: str, amount: int) -> Floats:
        """For each root, the best of each of a NearMiss's facts among the inventories that pass the filters."""

        def read(stale: Stale) -> Floats:
            best = np.full((len(NearMiss._fields), len(stale.roots)), -np.inf)
            for free, *units, text in stale.rows(self._butterfly.stock_within_reach(filters, name, stale.includes)):
                places = stale.places_of(numbers_in([text], width=1)[0])
                facts = np.array(NearMiss.of(Stock(int(free), 0, *units), amount))
                best[:, places] = np.maximum(best[:, places], facts[:, None])
            return best

        need = Need(Group(resources=((name, amount),), in_tree=filters.in_tree))
        return self._column(("near misses", filters, need), read, need)

    def is_stocked(self, name: str) -> bool:
        """Whether any provider has an inventory of the class."""
        return bool(self._fleet.connection.scalar(sa.select(sa.exists().where(inventories.c.resource_class == name))))

    def _column(self, key: Hashable, read: Reader, need: Need) -> NDArray[Any]:
        follows_use = bool(need.group.resources)
        if need.group.in_tree or (follows_use and self._butterfly.replacing):
            return self._fleet.column(None, read)  # seldom asked twice
        if not (self._sharing and self._butterfly.has_pool_wing(need)):
            return self._fleet.column(key, read, follows_use)
        # Through the pool wing, an entry depends on the pools' trees too.
        revisions = self._fleet.revisions.state if follows_use else self._fleet.revisions.setup
        return self._fleet.column((key, "pools"), read, follows_use, revisions[self._sharing.positions].tobytes())


def roots_with_trait(fleet: Fleet, trait: str, anywhere_in_tree: bool = False) -> Flags:
    need = Need(Group(required=(frozenset([trait]),)), at_root=not anywhere_in_tree)
    return fleet.column(need, partial(_read_meeting, Butterfly(), need), follows_use=False)


def _read_meeting(butterfly: Butterfly, need: Need, stale: Stale) -> Flags:
    return _flags(stale, butterfly.roots_meeting(need, stale.includes))


def _flags(stale: Stale, statement: sa.Executable, **values: str) -> Flags:
    flags = np.zeros(len(stale.roots), bool)
    (roots,) = numbers_in([text for (text,) in stale.rows(statement, **values)], width=1)
    flags[stale.places_of(roots)] = True
    return flags


@cache
def _in_any_tree(has_pools: bool) -> sa.Executable:
    butterfly = Butterfly(frozenset() if has_pools else None)
    return butterfly.roots_meeting(Need(Group(in_tree=ANY_TREE)), lambda _: sa.true())
