"""Choosing hosts for a batch and claiming them, through the one search and the one claim path."""

import itertools
import time
from collections.abc import Sequence
from random import Random

import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import replace

from placement import metrics
from placement.db.connection.database import RETRY_SECONDS, Database
from placement.db.records import claims
from placement.db.search.anchors import Query, Search
from placement.db.search.cache import FleetCache
from placement.objects.claims import Claim, check_generation
from placement.objects.errors import BadInput, ClaimRefused, Unavailable
from placement.objects.explain.explanation import NoValidHost
from placement.objects.explain.shortfall import with_shortfall
from placement.objects.scheduling.choosing import Selection, choose
from placement.objects.search.candidates import Candidate
from placement.services.explain import explain

_FREE_RACES = 3


class Order(Struct, frozen=True):
    query: Query
    selection: Selection
    claims: Sequence[Claim]  # of new consumers, with no amounts yet
    dry_run: bool = False


def place(database: Database, cache: FleetCache, order: Order, random: Random) -> list[Candidate]:
    """A candidate for each claim. Choosing holds no lock, so it is done again if a rival takes a host."""
    deadline = time.monotonic() + RETRY_SECONDS
    for is_free_race in itertools.cycle([*[True] * _FREE_RACES, False]):
        try:
            if not is_free_race:
                return _place_unrivalled(database, cache, order, random)
            chosen = database.snapshot(_choose, cache, order, random)
            if not order.dry_run:
                database.write(_claim, order, chosen)
            return chosen
        except ClaimRefused:
            metrics.RETRIES.labels("host_lost").inc()
        if time.monotonic() > deadline:
            break
    raise Unavailable("Rival claims took the chosen hosts again and again. Nothing was placed.")


def _place_unrivalled(database: Database, cache: FleetCache, order: Order, random: Random) -> list[Candidate]:
    """So that a large batch is not outrun for ever by small claims."""
    reruns = itertools.count()

    def while_writers_wait(connection: sa.Connection) -> list[Candidate]:
        # On Galera any write through another node undoes this, so a free race has the better chance.
        if next(reruns):
            raise ClaimRefused("The writers did not wait.")
        # On this same connection: the waiting writers may hold all the others.
        chosen = _choose(connection, cache, order, random)
        _claim(connection, order, chosen)
        return chosen

    return database.write_alone(while_writers_wait)


def _choose(connection: sa.Connection, cache: FleetCache, order: Order, random: Random) -> list[Candidate]:
    search = Search(connection, cache, order.query, random)
    existing = claims.read_holdings(connection, [claim.consumer for claim in order.claims]).consumers
    for claim in order.claims:
        check_generation(claim, existing.get(claim.consumer))
    wanted, anchors = len(order.claims), list(search.anchors())
    chosen = choose(anchors, search.ranker, order.selection, wanted)
    if len(chosen) < wanted:
        explanation, cause = explain(search)
        metrics.EMPTY_SEARCHES.labels(cause or "batch_size").inc()
        raise NoValidHost(with_shortfall(explanation, anchors, search.ranker, chosen, wanted), len(chosen))
    return chosen


def _claim(connection: sa.Connection, order: Order, chosen: Sequence[Candidate]) -> None:
    filled = [
        replace(claim, amounts={(provider.uuid, name): amount for provider, name, amount in candidate.takes})
        for claim, candidate in zip(order.claims, chosen, strict=True)
    ]
    try:
        claims.write(connection, filled)
    except BadInput as error:
        raise ClaimRefused(str(error)) from error  # a chosen provider has been deleted since
