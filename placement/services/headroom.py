"""Counting how many more consumers of one request would fit."""

from random import Random
from typing import Annotated

import sqlalchemy as sa
from msgspec import Meta, Struct

from placement.db.connection.database import Database
from placement.db.search.batches import flat_hosts
from placement.db.search.fleet import Fleet, FleetCache
from placement.objects.explain.explanation import Explanation
from placement.objects.explain.shortfall import obstacles_in, with_shortfall
from placement.objects.scheduling.layouts.counting import room_for
from placement.objects.scheduling.layouts.packing import Work
from placement.services.place import without_disabled_hosts
from placement.services.search import Query, Search


class Headroom(Struct):
    count: Annotated[int, Meta(description="How many would fit together.")]
    hosts: Annotated[int, Meta(description="How many hosts could take at least one.")]
    exact: Annotated[bool, Meta(description="If false, at least this count would fit.")]
    explanation: Explanation


def headroom(database: Database, cache: FleetCache, query: Query) -> Headroom:
    def read(connection: sa.Connection) -> Headroom:
        fleet = Fleet(connection, cache)
        search = Search(fleet, without_disabled_hosts(fleet, query), Random())
        room = room_for(search.offers, flat_hosts(fleet), Work())
        explanation, _ = search.explain()
        is_exact = room.count >= room.bound
        if room.hosts:
            outcome = f"{'' if is_exact else 'at least '}{room.count} would fit"
            explanation = with_shortfall(explanation, obstacles_in(room), room.count + 1, outcome)
        return Headroom(room.count, room.hosts, is_exact, explanation)

    return database.snapshot(read)
