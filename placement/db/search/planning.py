"""Choosing which needs the butterfly query tests, by trying each on a sample of the fleet.

The engines' own planners cannot tell how many inventories have room, and join the whole fleet to find ten
hosts. And a need that nearly every anchor meets costs more to test in SQL than it saves: `objects` tests
every anchor in full anyway. So a plan, however old its sample, changes only the speed of a search.
"""

import time
from collections.abc import Sequence
from functools import lru_cache

import sqlalchemy as sa

from placement.db.bulk import listed, values_in
from placement.db.search.butterfly import Butterfly, Plan
from placement.db.search.predicates import ANY_TREE
from placement.db.tables import trees
from placement.objects.request import Group, Request
from placement.objects.search.needs import Need, needs_of

_SAMPLE_SIZE = 64
_SAMPLE_SECONDS = 60
_MOST_TRIED = 16
_MOST_REMEMBERED = 4096
# A need is worth testing if it keeps no more than this share of the anchors that reach it.
_WORTH_TESTING = 0.8
# Looking a need up from its own side costs about as much as walking this share of the fleet.
_WORTH_DRIVING = 0.25


class _Sample:
    def __init__(self, connection: sa.Connection) -> None:
        everyone = values_in(connection.scalar(sa.select(listed(trees.c.root_id))))
        self.fleet_size = len(everyone)
        self.roots = frozenset(map(int, everyone[:: len(everyone) // _SAMPLE_SIZE + 1]))
        self.expires = time.monotonic() + _SAMPLE_SECONDS
        self._meeting: dict[tuple[Butterfly, Need], frozenset[int]] = {}

    @property
    def is_spent(self) -> bool:
        return time.monotonic() > self.expires or len(self._meeting) > _MOST_REMEMBERED or not self.roots

    def meeting(self, connection: sa.Connection, butterfly: Butterfly, need: Need) -> frozenset[int]:
        if (butterfly, need) not in self._meeting:
            root = trees.c.root_id
            trial = sa.select(root).where(root.in_(self.roots), butterfly.is_met_by(need, root))
            self._meeting[butterfly, need] = frozenset(connection.scalars(trial))
        return self._meeting[butterfly, need]


class Planner:
    def __init__(self) -> None:
        self._sample: _Sample | None = None

    def plan(self, connection: sa.Connection, butterfly: Butterfly, request: Request, wanted: int | None) -> Plan:
        if request.in_tree:
            return Plan(butterfly, Need(Group(in_tree=ANY_TREE)))
        sample = self._sample
        if sample is None or sample.is_spent:
            sample = self._sample = _Sample(connection)
        meeting = {need: sample.meeting(connection, butterfly, need) for need in _worth_trying(request)}
        chosen, left = [], sample.roots
        while left:
            need = min(meeting, key=lambda need: len(meeting[need] & left))
            if len(meeting[need] & left) > _WORTH_TESTING * len(left):
                break
            chosen.append(need)
            left &= meeting[need]
        found_by_walking = _WORTH_DRIVING * sample.fleet_size * len(left) / max(len(sample.roots), 1)
        if chosen and (wanted is None or wanted >= found_by_walking):
            return Plan(butterfly, chosen[0], tuple(chosen[1:]))
        return Plan(butterfly, None, tuple(chosen))


@lru_cache(maxsize=512)
def _worth_trying(request: Request) -> Sequence[Need]:
    """Single filters first: they are cheaper, and so win a tie."""
    needs = needs_of(request)
    parts = list(dict.fromkeys(part for need in needs for part in need.parts))
    return list(dict.fromkeys([*parts[:_MOST_TRIED], *needs[:_MOST_TRIED]]))
